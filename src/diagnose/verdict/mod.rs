//! Whether a program will run on a device, by the rules of the runtime that it needs.

mod amd;
mod device;
mod dpcpp;
mod findings;
mod fit;
mod no_kernels;
pub(super) mod nvidia;
mod package;
mod requirements;
mod spir;
mod start;
#[cfg(test)]
mod tests;
mod unit_fit;
mod units;

use std::collections::BTreeSet;

use self::unit_fit::Trial;
use self::units::{Unit, serves};
use super::causes;
use crate::catalog::targets::Arch;
use crate::diagnose::prediction::View;
use crate::report::image::{Runtime, Target};
use crate::report::program::{DeviceVerdict, ImageRef, Program};
use crate::report::sycl::Visibility;
use crate::report::{Backend, Device, DeviceType, Finding, Layer, Report};

/// The devices to judge a program on.
pub struct Destination<'a> {
    /// Its findings must be current: verdicts cite them.
    pub node: &'a Report,
    pub place: Place,
    /// The ids or selectors that were asked for; empty for all.
    pub asked: &'a [String],
    /// Tells this group of nodes from others.
    pub label: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The machine on which the program's libraries were looked up.
    Here,
    /// Another machine, known from its report.
    Saved,
    /// No machine: the devices stand for architectures.
    Named,
}

pub struct Judgement {
    pub verdicts: Vec<DeviceVerdict>,
    pub findings: Vec<Finding>,
    pub built_for_elsewhere: bool,
    /// Another file of its package serves a device that this one does not.
    is_plugin: bool,
}

impl<'a> Destination<'a> {
    pub fn here(node: &'a Report) -> Self {
        Self { node, place: Place::Here, asked: &node.scope.devices, label: None }
    }

    /// A device's id, with the group's label if there is one.
    pub fn name_of(&self, id: &str) -> String {
        self.label.map_or_else(|| id.to_owned(), |label| format!("{label}:{id}"))
    }

    /// Leaves out NVIDIA's and AMD's OpenCL views of GPUs that their own backends show.
    fn devices(&self, units: &[Unit]) -> Vec<&'a Device> {
        let is_bare = units.iter().any(|unit| unit.runtime == Runtime::Bare);
        let is_second_view = |device: &Device| {
            device.backend == Backend::Opencl
                && !(is_bare && units.iter().any(|unit| unit.serves(device)))
                && device.gpu_vendor().is_some_and(|vendor| {
                    matches!(vendor.backend(), Backend::Cuda | Backend::Hip)
                        && self.node.devices_of(vendor.backend()).next().is_some()
                })
        };
        let is_adaptive_cpp = units.iter().any(|unit| unit.runtime == Runtime::AdaptiveCpp);
        let is_foreign = |device: &Device| match device.sycl {
            // AdaptiveCpp has a CPU device of its own, so nobody misses a driver's.
            Some(Visibility::Hidden(_)) if is_adaptive_cpp && device.backend == Backend::Opencl => {
                device.properties.device_type != DeviceType::Gpu
            }
            _ => device.backend == Backend::Omp && !is_adaptive_cpp,
        };
        let is_wanted = |device: &&Device| match self.asked {
            [] => !is_second_view(device) && !is_foreign(device),
            asked => device.is_among(asked),
        };
        self.node.devices.iter().filter(is_wanted).collect()
    }
}

pub fn judge(program: &Program, destination: &Destination) -> Judgement {
    let units = units::of(program);
    let mut devices = destination.devices(&units);
    let is_plugin = devices.iter().any(|device| package::is_left_to_other_files(program, device));
    devices.retain(|device| {
        !package::is_left_to_other_files(program, device)
            && (!units.is_empty() || needs_verdict_without_kernels(program, destination, device))
    });
    let default = default_device(program, &units, destination);
    let judge_one = |device: &&Device| DeviceVerdict {
        is_default: default.is_some_and(|default| default.id == device.id),
        ..device::verdict(program, &units, destination, device)
    };
    let mut judgement = Judgement {
        verdicts: devices.iter().map(judge_one).collect(),
        findings: Vec::new(),
        built_for_elsewhere: !is_plugin && is_built_for_elsewhere(&units, destination),
        is_plugin,
    };
    if judgement.built_for_elsewhere {
        judgement.verdicts.iter_mut().for_each(|verdict| verdict.is_default = false);
    }
    judgement.findings = findings::of(program, &units, destination, &devices, &judgement);
    for verdict in &mut judgement.verdicts {
        verdict.device = destination.name_of(&verdict.device);
    }
    judgement
}

/// Nobody asks how a plain CPU program does on each device that happens to be here.
fn needs_verdict_without_kernels(
    program: &Program,
    destination: &Destination,
    device: &Device,
) -> bool {
    let is_asked = destination.place != Place::Here || !destination.asked.is_empty();
    let may_compile_for_it =
        device.gpu_vendor().is_some() && no_kernels::compilers(program).next().is_some();
    program.file.is_linked() && !program.file.concerns_devices() && (is_asked || may_compile_for_it)
}

pub fn example_target(program: &Program) -> String {
    let archs = program.files().flat_map(|(_, file)| {
        let linked = file.images.iter().map(|image| &image.arch);
        linked.chain(file.compiled.iter().map(|compiled| &compiled.arch))
    });
    match archs.flatten().filter_map(|arch| Arch::parse(arch)).last() {
        // The compiler's default says nothing of the cluster.
        Some(Arch::Nvidia(..70)) => "a100".to_owned(),
        arch => arch.map_or("pvc".to_owned(), |arch| arch.to_string()),
    }
}

/// When a running program meets a cause, earliest first. A faulty link fails everywhere; past
/// that come the libraries that it loads, and then each layer from the lowest.
pub fn order_met(finding: &Finding) -> (bool, bool, Option<Layer>) {
    let is_the_link = finding.is_among(&[dpcpp::NOT_LINKED, dpcpp::LINK_SKIPPED]);
    let is_at_start =
        finding.is_among(&start::LIBRARY_CAUSES) || finding.is_among(&[start::DOES_NOT_START]);
    (!is_the_link, !is_at_start, causes::find(&finding.id).map(|cause| cause.layer))
}

/// For each device, the images that the program's runtime would hand to its driver.
pub fn images_to_load<'a>(program: &Program, node: &'a Report) -> Vec<(&'a Device, Vec<ImageRef>)> {
    let destination = Destination::here(node);
    let units = units::of(program);
    let for_device = |device| {
        let trial = Trial::new(program, destination.node, device);
        let images: BTreeSet<_> =
            units.iter().flat_map(|unit| trial.images_to_load(unit)).collect();
        (device, images.into_iter().collect())
    };
    let devices = destination.devices(&units).into_iter().filter(|_| !units.is_empty());
    devices.map(for_device).collect()
}

fn default_device<'a>(
    program: &Program,
    units: &[Unit],
    destination: &Destination<'a>,
) -> Option<&'a Device> {
    let node = destination.node;
    let first = units.iter().min_by_key(|unit| (unit.library, unit.runtime))?;
    match first.runtime {
        _ if destination.place == Place::Named || !program.file.is_linked() => None,
        // Any file's image earns a device the selector's bonus, even a library's.
        Runtime::Dpcpp => View::of(node).default_device(|device| {
            let mut own = units.iter().filter(|unit| unit.runtime == Runtime::Dpcpp);
            own.any(|unit| !dpcpp::candidates(unit, device, node).is_empty())
        }),
        Runtime::Cuda => node.devices_of(Backend::Cuda).next(),
        Runtime::Hip => node.devices_of(Backend::Hip).next(),
        Runtime::AdaptiveCpp if first.groups.is_empty() => node.devices_of(Backend::Omp).next(),
        Runtime::AdaptiveCpp if node.sycl.runtimes.adaptive_cpp().is_some() => {
            View::of(node).default_device(|device| first.serves(device))
        }
        Runtime::AdaptiveCpp | Runtime::OpenMp | Runtime::Bare => None,
    }
}

/// Nobody chose a device here, and none is of a kind that the program's own code is for. Code for
/// spir64 is for whatever device there is.
fn is_built_for_elsewhere(units: &[Unit], destination: &Destination) -> bool {
    let own = units.iter().filter(|unit| unit.is_main);
    let targets: BTreeSet<Target> = own
        .flat_map(|unit| {
            let linked = unit.groups.iter().map(|group| group.first().target);
            linked.chain(unit.file.compiled.iter().map(|compiled| compiled.target))
        })
        .collect();
    let is_of_its_kind = |device: &Device| {
        targets.iter().any(|&target| target == Target::Spir64 || serves(target, device))
            || (targets.is_empty() && units.iter().any(|unit| unit.runtime == Runtime::AdaptiveCpp))
    };
    let view = View::of(destination.node);
    let is_selected = units.iter().any(Unit::is_sycl)
        && view.prediction.selection.is_some()
        && !view.prediction.listing.is_empty();
    destination.place == Place::Here
        && !units.is_empty()
        && destination.asked.is_empty()
        && !is_selected
        && !destination.node.devices.iter().any(is_of_its_kind)
}
