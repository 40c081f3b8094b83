//! Which entry of a fatbin NVIDIA's driver can use.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Display;

use super::fit::{Fit, Pass, fails, may_fail, unknown};
use super::units::Group;
use crate::catalog::nvidia::{
    TEGRA, cuda, driver_for, driver_release, dropped_by, first_release, release_of_ptx,
};
use crate::catalog::targets::{Reach, Sm};
use crate::diagnose::{Cause, causes};
use crate::report::host::Host;
use crate::report::image::{Format, Image, ImageFile};
use crate::report::{Device, FixLine};
use crate::text::some_of;

pub const NO_CODE: &Cause = &causes::cuda_arch_not_in_binary::CAUSE;
pub const OLD_DRIVER: &Cause = &causes::cuda_driver_older_than_toolkit::CAUSE;

fn built_for(image: &Image) -> Option<Sm> {
    Sm::parse(image.arch.as_deref()?)
}

fn suits(image: &Image, gpu: u32) -> bool {
    built_for(image).is_some_and(|sm| match sm.reach {
        Reach::Usual if image.format != Format::Cubin => sm.number <= gpu,
        _ => sm.runs_on(gpu),
    })
}

/// The position of the entry that the driver would take: the nearest cubin, or else the nearest PTX.
pub fn choice(group: &Group, gpu: u32, ptx_only: bool) -> Option<usize> {
    let usable = group
        .images
        .iter()
        .enumerate()
        .filter(|(_, image)| suits(image, gpu) && !(ptx_only && image.format == Format::Cubin));
    let rank = |(_, image): &(usize, &Image)| {
        let number = built_for(image).map(|sm| sm.number);
        (image.format != Format::Cubin, image.format != Format::Ptx, Reverse(number))
    };
    usable.min_by_key(rank).map(|(position, _)| position)
}

pub fn forces_ptx(host: &Host) -> bool {
    host.variable("CUDA_FORCE_PTX_JIT") == Some("1")
}

/// The rest of a sentence that starts with the program's name.
pub fn cubin_ruled_out(gpu: impl Display) -> String {
    format!("has code for {gpu}, but CUDA_FORCE_PTX_JIT=1 allows only PTX, and none fits")
}

pub fn allow_cubins() -> Vec<FixLine> {
    vec![FixLine::Command("unset CUDA_FORCE_PTX_JIT".to_owned())]
}

/// Says so if the toolkit that built the file cannot build for the GPU any more.
pub fn dropped_from_toolkit(file: &ImageFile, gpu: u32) -> Option<String> {
    let last = dropped_by(gpu)?.major - 1;
    let by_ptx =
        || Some(release_of_ptx(file.images.iter().find_map(|it| it.ptx_version)?).major.into());
    let toolkit = file.needs_major("libcudart").or_else(by_ptx).filter(|&it| it > last.into())?;
    Some(format!(
        "it was built with CUDA {toolkit}, which cannot build for sm_{gpu}; use a build made with CUDA {last}, or a newer GPU"
    ))
}

/// The CUDA runtime library refuses a driver of an older major version before any image is loaded.
pub fn runtime_fit(group: &Group, device: &Device) -> Fit {
    match (group.file.needs_major("libcudart"), driver_release(device)) {
        (Some(major), Some(driver)) if major > driver.major.into() => Err(fails(
            OLD_DRIVER,
            format!("it needs libcudart.so.{major}, and the driver supports CUDA {driver}"),
        )
        .showing("CUDA driver version is insufficient for CUDA runtime version")),
        _ => Ok(Pass::default()),
    }
}

pub fn fit(group: &Group, gpu: u32, device: &Device, host: &Host) -> Fit {
    let Some(image) = choice(group, gpu, forces_ptx(host)).map(|at| &group.images[at]) else {
        let name = |image: &Image| {
            format!("{} {}", image.arch.as_deref().unwrap_or("unnamed"), image.format)
        };
        let held: BTreeSet<_> =
            group.images.iter().map(|it| (built_for(it).map(|sm| sm.number), name(it))).collect();
        let held = held.into_iter().map(|(_, name)| name);
        let forced = if forces_ptx(host) { " under CUDA_FORCE_PTX_JIT=1" } else { "" };
        let mut obstacle =
            fails(NO_CODE, format!("no code for sm_{gpu}{forced}, only {}", some_of(held)));
        if choice(group, gpu, false).is_some() {
            obstacle.fix = allow_cubins();
        }
        return Err(
            obstacle.showing("no kernel image is available for execution on the device (209)")
        );
    };
    let driver = driver_release(device);
    let ptx_release = |image: &Image| image.ptx_version.map(release_of_ptx);
    let runtime = group.file.needs_major("libcudart").and_then(|major| u16::try_from(major).ok());
    // A cubin needs only the major version of the toolkit, which any PTX beside it shows.
    let toolkit = group.images.iter().filter_map(ptx_release).map(|it| it.major).max().max(runtime);
    let needed = match image.format {
        Format::Cubin => toolkit.map(|major| cuda(major, 0)),
        Format::Ptx => ptx_release(image).max(runtime.map(|major| cuda(major, 0))),
        _ if image.relocatable => None,
        format => return Err(unknown(format!("the only code for sm_{gpu} is {format}"))),
    };
    if let Some((needed, driver)) = needed.zip(driver).filter(|(needed, driver)| needed > driver) {
        let reason = format!(
            "its {} needs {}, and the driver supports CUDA {driver}",
            image.format,
            driver_for(needed)
        );
        return Err(match image.format {
            Format::Ptx => fails(OLD_DRIVER, reason)
                .showing("the provided PTX was compiled with an unsupported toolchain (222)"),
            _ => may_fail(OLD_DRIVER, reason),
        });
    }
    if image.format == Format::Ptx && host.variable("CUDA_DISABLE_PTX_JIT") == Some("1") {
        return Err(may_fail(
            &causes::cuda_ptx_jit_disabled::CAUSE,
            format!("only PTX fits sm_{gpu}, and with CUDA_DISABLE_PTX_JIT=1 it must be cached"),
        ));
    }
    let number = built_for(image).map_or(gpu, |sm| sm.number);
    let involves_tegra = TEGRA.contains(&gpu) || TEGRA.contains(&number);
    if image.format == Format::Cubin && number != gpu && involves_tegra {
        return Err(unknown(format!("an sm_{number} cubin is not promised to run on sm_{gpu}")));
    }
    let oldest_driver = needed.max(first_release(gpu)).map(|oldest| (oldest, driver_for(oldest)));
    let remark = (needed.is_none() && driver.is_none())
        .then(|| "the driver must also have the major version of the toolkit that built it".into());
    Ok(Pass { oldest_driver, remark, ..Pass::default() })
}
