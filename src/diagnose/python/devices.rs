//! Whether the devices are there, and whether the build suits them and their driver.

use std::collections::BTreeSet;

use super::{Case, install, with_fix};
use crate::catalog::nvidia::{cuda, driver_for, driver_release, dropped_by, first_release};
use crate::catalog::targets::{Arch, Gfx, Reach, Sm};
use crate::diagnose::facts::Facts;
use crate::diagnose::verdict::{Place, nvidia};
use crate::diagnose::{Cause, causes};
use crate::report::FixLine::{Command, Text};
use crate::report::opencl::{SYSTEM_VENDORS, VENDORS};
use crate::report::python::{Framework, Installer, Stack};
use crate::report::{
    Actor, Backend, Device, DeviceType, Finding, Layer, Outcome, Severity, Vendor,
};
use crate::text::{quote, some_of};

/// Why OpenCL may lack a GPU that another backend shows.
const UNREGISTERED: [&Cause; 2] =
    [&causes::opencl_icd_file_missing::CAUSE, &causes::conda_icd_dir_empty::CAUSE];

/// The driver has nothing to offer either, so the cause is the node's.
pub fn lost_by_node(case: &Case) -> Option<Finding> {
    let (node, framework) = (case.destination.node, case.framework);
    let stack = framework.stack()?;
    let was_asked = match case.destination.place {
        Place::Here => framework.devices().is_some() || framework.fault().is_some(),
        place => place == Place::Saved,
    };
    if !was_asked || framework.gpus().next().is_some() || !case.offered().is_empty() {
        return None;
    }
    let is_below = |found: &Finding, top| causes::find(&found.id).is_some_and(|it| it.layer <= top);
    let first =
        |is_it: &dyn Fn(&Finding) -> bool| node.findings.iter().find(|it| is_it(it)).cloned();
    let lost = first(&|it| !it.chain.is_empty())
        .or_else(|| first(&|it| it.severity != Severity::Note && is_below(it, Layer::Job)));
    let as_error = |found| Finding { severity: Severity::Error, ..found };
    let facts = Facts::new(node, &[]);
    let has_gpu = facts.has_device_of(DeviceType::Gpu);
    if !stack.needs_gpu() {
        let has_nothing = stack != Stack::Cpu && framework.devices().is_some_and(<[_]>::is_empty);
        let is_of_loading =
            |it: &Finding| is_below(it, Layer::Selector) && !is_below(it, Layer::Job);
        let unregistered =
            first(&|it| stack == Stack::Opencl && has_gpu && it.is_among(&UNREGISTERED));
        return (lost.filter(|_| !has_gpu || stack == Stack::Opencl))
            .or(unregistered.map(as_error))
            .or_else(|| first(&is_of_loading).filter(|_| has_nothing).map(as_error));
    }
    if !facts.has_hardware(stack.vendor()?) {
        return (!has_gpu).then(|| lost.unwrap_or_else(|| no_gpu(case)));
    }
    let found = lost.or_else(|| first(&|it| is_below(it, Layer::VendorLibrary)));
    Some(as_error(found.unwrap_or_else(|| {
        let summary = format!("the {stack} driver shows no GPU");
        let answers = stack.backends().iter().filter_map(|&backend| facts.answer(backend));
        let found = causes::gpu_not_listed::CAUSE.seen(Severity::Error, summary, answers.collect());
        with_fix(found, vec![Text("examine the node:".into()), Command("sycl-doctor check".into())])
    })))
}

/// The system's OpenCL loader shows devices, and the one that conda's package links does not.
pub fn hidden_by_conda(case: &Case) -> Option<Finding> {
    let (framework, node) = (case.framework, case.destination.node);
    let listed: Vec<_> = node.devices_of(Backend::Opencl).map(Device::label).collect();
    let misses_all = framework.devices()?.is_empty() && !listed.is_empty();
    let is_told = |name: &&str| node.host.variable(name).is_some_and(|it| !it.is_empty());
    let is_so = case.python.hides_system_opencl
        && framework.stack()? == Stack::Opencl
        && framework.package.installer == Installer::Conda
        && (misses_all || case.misses_gpus())
        && ![VENDORS, "OPENCL_VENDOR_PATH"].iter().any(is_told);
    is_so.then(|| {
        let summary = format!("{} does not see the system's OpenCL drivers", framework.package);
        let evidence = vec![
            format!("conda's loader reads only {}{SYSTEM_VENDORS}", case.python.prefix),
            format!("the system's lists {}", some_of(listed)),
        ];
        let install = install::conda(case, "install -c conda-forge", &["ocl-icd-system".into()]);
        let found = causes::conda_icd_dir_empty::CAUSE.seen(Severity::Error, summary, evidence);
        with_fix(found, vec![Text("let it see them too:".into()), Command(install)])
    })
}

fn no_gpu(case: &Case) -> Finding {
    let cause = &causes::no_gpu_on_this_node::CAUSE;
    if !case.is_here() {
        let summary = format!("{} has no GPU", case.destination.label.unwrap_or("that node"));
        return cause.seen(Severity::Error, summary, vec!["its report lists none".to_owned()]);
    }
    let of_node = case.destination.node.findings.iter().find(|found| found.id == cause.id);
    let found = of_node.cloned().unwrap_or_else(|| {
        cause.seen(Severity::Note, cause.title.to_owned(), vec!["no driver lists one".to_owned()])
    });
    let example = match case.framework.stack().and_then(Stack::vendor) {
        Some(Vendor::Amd) => "mi250x",
        Some(Vendor::Intel) => "pvc",
        _ => "a100",
    };
    let fix = vec![
        Text("run this where there is one, or name the GPU that the environment is for:".into()),
        Command(format!(
            "sycl-doctor python {} --target {example}",
            quote(&case.python.interpreter)
        )),
    ];
    Finding { severity: Severity::Warning, fix, ..found }
}

/// The build is for the CPU alone, or for another vendor's GPUs.
pub fn other_vendor(case: &Case) -> Option<Finding> {
    let (framework, node) = (case.framework, case.destination.node);
    let build = framework.build.as_ref().filter(|_| is_own_build(case))?;
    let serves = |framework: &Framework, gpu: &Device| {
        framework.stack().is_some_and(|it| it == Stack::Opencl || it.vendor() == gpu.gpu_vendor())
    };
    let mut gpus: Vec<_> = node.distinct_devices().filter(|it| it.gpu_vendor().is_some()).collect();
    // A machine's other GPUs may be there for other purposes; a named one is not.
    if case.destination.place != Place::Named && gpus.iter().any(|gpu| serves(framework, gpu)) {
        return None;
    }
    gpus.retain(|gpu| !serves(framework, gpu));
    let vendor = gpus.first()?.gpu_vendor();
    gpus.retain(|gpu| gpu.gpu_vendor() == vendor);

    let is_integrated = |gpu: &&Device| {
        let mut cards = node.host.gpus.iter().flatten();
        cards.any(|it| {
            it.is_integrated() && gpu.properties.pci_address.as_ref() == Some(&it.address)
        })
    };
    let is_in_earnest = |it: &&Framework| it.build.as_ref().is_some_and(|it| it.gravest.is_none());
    let has_other_use = case.all.iter().filter(is_in_earnest).any(|it| serves(it, gpus[0]));
    let severity = match build.stack {
        _ if gpus.iter().all(is_integrated) && !build.stack.needs_gpu() => Severity::Note,
        Stack::Sycl if framework.outcome == Outcome::Passed => Severity::Note,
        _ if has_other_use => Severity::Warning,
        _ => Severity::Error,
    };
    let built_for = match build.stack {
        Stack::Cpu => "the CPU alone".to_owned(),
        _ => build.to_string(),
    };
    let summary = format!(
        "{} was built for {built_for}, and cannot use {}",
        framework.package,
        names(case, &gpus)
    );
    let evidence = vec![format!(
        "it is in {}, installed by {}",
        framework.package.directory, framework.package.installer
    )];
    let found = causes::package_built_for_wrong_backend::CAUSE.seen(severity, summary, evidence);
    Some(with_fix(found, install::build_for(case, &gpus)))
}

pub fn driver_too_old(case: &Case) -> Option<Finding> {
    let build =
        case.framework.build.as_ref().filter(|it| it.stack == Stack::Cuda && is_own_build(case))?;
    let (major, gpus) = (build.toolkit_major()?, case.offered());
    let driver =
        gpus.iter().filter_map(|gpu| driver_release(gpu)).min().filter(|it| it.major < major)?;
    let summary = format!(
        "{} was built for {build}, which this driver is too old for",
        case.framework.package
    );
    let mut evidence = vec![format!(
        "the driver of {} supports CUDA {driver}; this build needs {}",
        names(case, &gpus),
        driver_for(cuda(major, 0))
    )];
    evidence.extend(case.symptom());
    let found =
        causes::cuda_driver_older_than_toolkit::CAUSE.seen(Severity::Error, summary, evidence);
    Some(Finding { actor: Actor::User, ..with_fix(found, install::build_for(case, &gpus)) })
}

pub fn no_code(case: &Case) -> Option<Finding> {
    let build = case.framework.build.as_ref().filter(|_| !case.framework.works_on_gpu())?;
    let offered = case.offered();
    let lacks = |gpu: &&&Device| {
        Arch::of(gpu)
            .is_some_and(|it| !has_code_for(&build.architectures, build.toolkit_major(), &it))
    };
    let lacking: Vec<_> = offered.iter().filter(lacks).copied().collect();
    let cause = match lacking.first()?.gpu_vendor()? {
        Vendor::Amd => &causes::amd_gfx_not_in_binary::CAUSE,
        _ => &causes::cuda_arch_not_in_binary::CAUSE,
    };
    let summary = format!("{} has no code for {}", case.framework.package, names(case, &lacking));
    let mut evidence = vec![match build.architectures.as_slice() {
        [] => format!("it was built for {build}, which does not build for that architecture"),
        held => format!("it was built for {build}, with code for {}", held.join(", ")),
    }];
    evidence.extend(case.symptom());
    // Another GPU of the machine will do, such as the one that does not drive the screen.
    let has_another = case.destination.place != Place::Named && lacking.len() < offered.len();
    let severity =
        if has_another && !case.has_failed() { Severity::Warning } else { Severity::Error };
    Some(with_fix(cause.seen(severity, summary, evidence), install::build_for(case, &offered)))
}

/// It has a cubin for the GPU, which the driver has been told to pass over.
pub fn only_ptx_allowed(case: &Case) -> Option<Finding> {
    if !nvidia::forces_ptx(&case.destination.node.host) || case.framework.works_on_gpu() {
        return None;
    }
    let build = case.framework.build.as_ref().filter(|it| it.stack == Stack::Cuda)?;
    let fits = |gpu: &Arch, kind: &str| {
        let mut of_kind = build.architectures.iter().filter(|it| it.starts_with(kind));
        of_kind.any(|it| has_code_for(std::slice::from_ref(it), None, gpu))
    };
    let mut gpus = case.offered().into_iter().filter_map(Arch::of);
    let gpu = gpus.find(|gpu| fits(gpu, "sm_") && !fits(gpu, "compute_"))?;
    let summary = format!("{} {}", case.framework.package, nvidia::cubin_ruled_out(gpu));
    let evidence = vec![format!("it has code for {}", build.architectures.join(", "))];
    let cause = &causes::cuda_arch_not_in_binary::CAUSE;
    Some(case.suspicion(cause, Severity::Error, summary, evidence, nvidia::allow_cubins()))
}

/// With no list of architectures, a build compiles at run time for all that its toolkit knows.
pub fn has_code_for(architectures: &[String], toolkit_major: Option<u16>, gpu: &Arch) -> bool {
    match *gpu {
        Arch::Nvidia(gpu) if architectures.is_empty() => toolkit_major.is_none_or(|major| {
            first_release(gpu).is_none_or(|first| first.major <= major)
                && dropped_by(gpu).is_none_or(|end| major < end.major)
        }),
        Arch::Nvidia(gpu) => architectures.iter().any(|name| match Sm::parse(name) {
            Some(sm) if sm.reach == Reach::Usual && name.starts_with("compute_") => {
                sm.number <= gpu
            }
            sm => sm.is_some_and(|sm| sm.runs_on(gpu)),
        }),
        Arch::Amd(ref gpu) if !architectures.is_empty() => {
            architectures.iter().any(|name| Gfx::parse(name).is_none_or(|code| code.covers(gpu)))
        }
        _ => true,
    }
}

/// Its build is not another framework's, and has not been seen to work.
fn is_own_build(case: &Case) -> bool {
    case.definition.through.is_none() && !case.framework.works_on_gpu()
}

/// The architectures, with the group of nodes if there are several.
fn names(case: &Case, gpus: &[&Device]) -> String {
    let name = |gpu: &&Device| match Arch::of(gpu).map(|arch| arch.to_string()) {
        Some(arch) if arch != gpu.properties.name => format!("{} ({arch})", gpu.properties.name),
        Some(arch) => arch,
        None => gpu.label(),
    };
    let names = some_of(gpus.iter().map(name).collect::<BTreeSet<_>>());
    case.destination.label.map_or(names.clone(), |label| format!("{names} on {label}"))
}
