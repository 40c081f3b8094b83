use crate::diagnose::prelude::*;
use crate::report::FixLine::{self, Command, Text};
use crate::report::opencl::POCL;

pub static CAUSE: Cause = Cause {
    id: CauseId::new("cpu-opencl-runtime-missing"),
    layer: Layer::Loader,
    owner: Owner::User,
    title: "there is no CPU device",
    explanation: "SYCL's CPU device comes from an OpenCL CPU runtime, which is a separate install: a \
        self-built DPC++ has none. Programs for it are built with the target spir64 or \
        spir64_x86_64.",
    remedy: &[
        "install Intel's CPU runtime, which needs no root and also runs on AMD processors:",
        "$ python3 -m venv ~/opencl-cpu && ~/opencl-cpu/bin/pip install intel-opencl-rt intel-cmplr-lib-rt",
        "then name ~/opencl-cpu/lib/libintelocl.so in OCL_ICD_FILENAMES, or in an .icd file \
            that your loader reads",
    ],
    needs: &[Opencl],
    check: Check::Once(check),
};

const DRIVER: &str = "~/opencl-cpu/lib/libintelocl.so";

fn check(facts: &Facts) -> Option<Observation> {
    let listing = facts.listing(Backend::Opencl).filter(|listing| listing.is_conclusive())?;
    let is_wanted = facts.selector_names(Backend::Opencl, DeviceType::Cpu)
        && facts.sycl.listing.is_empty()
        && facts.report.devices_of(Backend::Opencl).next().is_none();
    let has_no_device = facts.report.devices.is_empty()
        && !Vendor::ALL.into_iter().any(|vendor| facts.has_hardware(vendor));
    let has_cpu_adapter = facts
        .runtime()
        .is_some_and(|runtime| runtime.adapters.iter().any(|adapter| adapter.backend.is_none()));
    if facts.has_device_of(DeviceType::Cpu)
        || facts.report.sycl.runtimes.adaptive_cpp().is_some()
        || !(is_wanted || has_no_device || (facts.runtime().is_some() && !has_cpu_adapter))
    {
        return None;
    }
    let setup = &facts.host.opencl;
    let looked = match &setup.loader {
        Some(loader) => format!(
            "{} shows {} and no CPU device",
            loader.path,
            count(listing.platforms.len(), "platform")
        ),
        None => "the dynamic linker finds no libOpenCL.so.1".to_owned(),
    };
    let observation = Observation::new(
        if is_wanted || (has_no_device && facts.sycl_lists_nothing()) {
            Severity::Error
        } else {
            Severity::Note
        },
        match facts.is_platform_empty(POCL) {
            true => "there is no CPU device: PoCL is installed, and offers none",
            false => "there is no CPU device, because no OpenCL CPU runtime is installed",
        },
    )
    .seen(looked)
    .explains(Topic::NoCpuDevice)
    .last_resort();
    Some(match facts.host.machine.as_str() {
        "x86_64" => observation.fix(install(facts)),
        _ => observation.advise("Intel's CPU runtime is for x86-64 only; install PoCL, from conda-forge or the distribution"),
    })
}

fn install(facts: &Facts) -> Vec<FixLine> {
    let mut lines = vec![
        Text("install Intel's, which needs no root:".to_owned()),
        Command("python3 -m venv ~/opencl-cpu".to_owned()),
        // The runtime links to the compiler's libraries, and its wheel does not ask for them.
        Command("~/opencl-cpu/bin/pip install intel-opencl-rt intel-cmplr-lib-rt".to_owned()),
        // Last on the path, where its libraries displace none of the user's own SYCL runtime.
        // A shell does not expand a `~` that follows `}`.
        Command(
            "export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$HOME/opencl-cpu/lib"
                .to_owned(),
        ),
    ];
    // The wheel brings the Khronos loader, which then comes ahead of the system's.
    let keeps_loader = facts
        .host
        .opencl
        .loader
        .as_ref()
        .is_some_and(|loader| loader.found_by.precedes_end_of_library_path());
    if keeps_loader && facts.host.opencl.kind != Some(LoaderKind::Khronos) {
        let words = facts.working_drivers().into_iter().map(quote).chain([DRIVER.to_owned()]);
        lines.extend(fixes::own_vendors_directory(&words.collect::<Vec<_>>()));
    } else {
        lines.push(Command(format!("export {FILENAMES}={DRIVER}${{{FILENAMES}:+:${FILENAMES}}}")));
    }
    lines
}
