//! Judges one unit on one device: the runtime's choice, its checks, then the driver's answer.

use std::collections::{BTreeSet, HashMap};

use super::fit::{Fit, Pass, fails, may_fail, unknown, verdict_of};
use super::units::{Group, Unit};
use super::{amd, dpcpp, nvidia, requirements, spir};
use crate::catalog::targets::Arch;
use crate::diagnose::{Cause, causes};
use crate::report::image::{Format, Image, Runtime, Target};
use crate::report::program::{Basis, Code, ImageRef, Obstacle, Program, Verdict};
use crate::report::{Device, Fault, FaultKind, Report, Step};
use crate::text::{file_name, join};

pub const UNREADABLE: &Cause = &causes::device_image_unreadable::CAUSE;
pub const WRONG_BACKEND: &Cause = &causes::package_built_for_wrong_backend::CAUSE;

pub struct Trial<'a> {
    node: &'a Report,
    device: &'a Device,
    arch: Option<Arch>,
    loads: HashMap<ImageRef, Option<&'a Fault>>,
    /// Why an image that seems to be missing might be there after all.
    damage: Option<&'a str>,
}

impl<'a> Trial<'a> {
    pub fn new(program: &'a Program, node: &'a Report, device: &'a Device) -> Self {
        let loads = program.loads.iter().filter(|load| load.device == device.id);
        let mut problems = program.files().flat_map(|(_, file)| &file.problems);
        Self {
            node,
            device,
            arch: Arch::of(device),
            loads: loads.map(|load| (load.image, load.fault.as_ref())).collect(),
            damage: problems.next().map(|problem| problem.message.as_str()),
        }
    }

    fn candidates<'u>(&self, unit: &Unit<'u>) -> Vec<Group<'u>> {
        match unit.runtime {
            Runtime::Dpcpp => dpcpp::candidates(unit, self.device, self.node),
            _ => unit.groups.iter().copied().filter(|group| group.serves(self.device)).collect(),
        }
    }

    /// The images that the unit's runtime would hand to this device's driver.
    pub fn images_to_load(&self, unit: &Unit) -> Vec<ImageRef> {
        // These runtimes link or compile their images before a driver sees them.
        if matches!(unit.runtime, Runtime::OpenMp | Runtime::AdaptiveCpp) {
            return Vec::new();
        }
        let mut groups = self.candidates(unit);
        groups.retain(|group| {
            // A large library has thousands of fatbins that are plainly for other GPUs.
            let is_worth_it = !unit.kernels.is_empty() || self.by_rule(group).is_ok();
            !group.first().relocatable
                && is_worth_it
                && verdict_of(&self.requirements(group)) != Verdict::Fails
        });
        groups.iter().filter_map(|group| self.handed_over(group)).collect()
    }

    /// The position of the image that the driver would take.
    fn choice(&self, group: &Group) -> Option<usize> {
        match (group.first().target, &self.arch) {
            // The driver gets the whole fatbin, even one with nothing for it.
            (Target::Nvptx64, &Some(Arch::Nvidia(gpu))) => {
                nvidia::choice(group, gpu, nvidia::forces_ptx(&self.node.host)).or(Some(0))
            }
            (Target::Amdgcn, Some(Arch::Amd(gpu))) => amd::choice(group, gpu),
            (Target::Amdgcn, _) => None,
            _ => Some(0),
        }
    }

    fn handed_over(&self, group: &Group) -> Option<ImageRef> {
        let position = self.choice(group)?;
        let is_refused =
            group.first().format == Format::Spirv && self.device.properties.refuses_spirv();
        (!is_refused).then(|| group.at(position))
    }

    pub fn fit(&self, unit: &Unit) -> Fit {
        let groups = self.candidates(unit);
        let mut fits: Vec<Fit> = groups.iter().map(|group| self.group_fit(unit, group)).collect();
        fits.sort_by_key(verdict_of);
        let is_mixed = fits.first().map(verdict_of) != fits.last().map(verdict_of);
        let takes_any = unit.runtime == Runtime::Dpcpp && !groups.iter().any(is_unlinked);
        let fit = match if takes_any { fits.pop() } else { fits.into_iter().next() } {
            None if unit.serves(self.device) && unit.runtime == Runtime::AdaptiveCpp => {
                Ok(Pass::default())
            }
            None => Err(self.no_image(unit)),
            Some(Err(mut obstacle)) if takes_any && is_mixed => {
                obstacle.verdict = Verdict::Unknown;
                obstacle.reason += ", in one of the images among which the runtime takes any";
                Err(obstacle)
            }
            Some(fit) => fit,
        };
        match fit {
            Ok(_) if groups.iter().any(is_unlinked) => {
                Err(unknown("it has code for this device, and is yet to be linked"))
            }
            Ok(pass) if unit.runtime == Runtime::Dpcpp => {
                dpcpp::split_differently(unit).map_or(Ok(pass), Err)
            }
            Err(mut obstacle) if unit.runtime == Runtime::OpenMp => {
                obstacle.verdict = Verdict::Unknown;
                obstacle.reason += "; OpenMP may run it on the host instead";
                obstacle.shows_as = None;
                Err(obstacle)
            }
            fit => fit,
        }
    }

    fn no_image(&self, unit: &Unit) -> Box<Obstacle> {
        if let Some(damage) = self.damage {
            return may_fail(
                UNREADABLE,
                format!("no image was found for this device, but {damage}"),
            );
        }
        let images = unit.groups.iter().flat_map(|group| group.images);
        let targets: BTreeSet<_> = images.map(|image| image.target).collect();
        if targets.contains(&Target::Unknown) {
            return unknown("an image does not say which devices it is for");
        }
        let reason = match targets.is_empty() && unit.runtime == Runtime::AdaptiveCpp {
            true => "its kernels were built for the OpenMP device only".to_owned(),
            false => format!("no image for this device, only {}", join(targets, ", ")),
        };
        match unit.runtime {
            Runtime::Dpcpp => dpcpp::no_image(unit, Some(self.device)),
            Runtime::AdaptiveCpp => fails(&causes::acpp_target_mismatch::CAUSE, reason)
                .showing("No kernel launcher is present for requested backend"),
            _ => fails(WRONG_BACKEND, reason),
        }
    }

    fn requirements(&self, group: &Group) -> Fit {
        let record = group.first().dpcpp.as_deref();
        record.map_or(Ok(Pass::default()), |record| requirements::fit(record, self.device))
    }

    fn group_fit(&self, unit: &Unit, group: &Group) -> Fit {
        let requirements = self.requirements(group);
        if verdict_of(&requirements) == Verdict::Fails && group.damage().is_none() {
            return requirements;
        }
        if group.first().target == Target::Nvptx64 {
            nvidia::runtime_fit(group, self.device)?;
        }
        let by_rule = match group.damage() {
            Some(damage) => Err(may_fail(UNREADABLE, damage)),
            None => self.by_rule(group).map_err(|obstacle| self.with_flags(obstacle, unit)),
        };
        let load = self.handed_over(group).and_then(|image| self.loads.get(&image));
        let pass = match load {
            None => by_rule,
            Some(None) => Ok(Pass { is_loaded: true, ..Pass::default() }),
            Some(Some(fault)) => refused(group.first(), fault, by_rule),
        }?;
        let code = self.choice(group).map(|position| code_of(&group.images[position]));
        requirements.map(|_| Pass { code, ..pass })
    }

    fn by_rule(&self, group: &Group) -> Fit {
        let (image, device) = (group.first(), self.device);
        match (image.target, &self.arch) {
            (Target::Nvptx64, &Some(Arch::Nvidia(gpu))) => {
                nvidia::fit(group, gpu, device, &self.node.host)
            }
            (Target::Amdgcn, Some(Arch::Amd(gpu))) => amd::fit(group, gpu, device),
            (Target::Nvptx64 | Target::Amdgcn, _) => {
                Err(unknown("the driver does not name the GPU's architecture"))
            }
            _ if image.relocatable => Ok(Pass::default()),
            (Target::Spir64, _) => spir::spirv(image, device),
            (Target::Spir64Gen, _) => spir::gpu_binary(group, device),
            (Target::Spir64X86_64, _) => spir::cpu_binary(device),
            (Target::Generic, _) => self.generic_fit(),
            (target, _) => Err(unknown(format!("{target} images are not judged"))),
        }
    }

    fn generic_fit(&self) -> Fit {
        let runtime = self.node.sycl.runtimes.adaptive_cpp();
        match runtime.and_then(|it| it.adapter(self.device.backend)).map(|it| it.jit_lacks.first())
        {
            Some(Some(file)) => Err(fails(
                &causes::acpp_jit_compiler_missing::CAUSE,
                format!("AdaptiveCpp's run-time compiler lacks {}", file_name(file)),
            )
            .showing("Code object construction failed")),
            Some(None) => Ok(Pass::default()),
            None => {
                Ok(Pass::remarking("AdaptiveCpp must have its run-time compiler for this backend"))
            }
        }
    }

    fn with_flags(&self, mut obstacle: Box<Obstacle>, unit: &Unit) -> Box<Obstacle> {
        let lacks_code = [nvidia::NO_CODE, amd::NO_CODE, spir::WRONG_GPU];
        if !lacks_code.iter().any(|id| obstacle.is(id)) || obstacle.fix == nvidia::allow_cubins() {
            return obstacle;
        }
        if let Some(Arch::Nvidia(gpu)) = self.arch
            && unit.runtime != Runtime::Dpcpp
            && let Some(advice) = nvidia::dropped_from_toolkit(unit.file, gpu)
        {
            return obstacle.advise(advice);
        }
        match (unit.runtime, &self.arch) {
            (Runtime::Dpcpp, _) => {
                obstacle.shows_as = Some(match dpcpp::is_before_2025(unit.file) {
                    true => "a failed build, or PI_ERROR_INVALID_BINARY (-42)".to_owned(),
                    false => "a failed build, or UR_RESULT_ERROR_INVALID_BINARY".to_owned(),
                });
                dpcpp::with_flags(obstacle, unit, self.device)
            }
            (Runtime::AdaptiveCpp, _) => obstacle.advise("rebuild with --acpp-targets=generic"),
            (Runtime::OpenMp, Some(arch)) => {
                obstacle.advise(format!("rebuild with --offload-arch={arch}"))
            }
            (_, Some(arch)) => {
                let ways = arch.vendor_flag().into_iter().chain(arch.cmake_setting());
                obstacle.advise(format!("rebuild with {}", join(ways, ", or in CMake ")))
            }
            (_, None) => obstacle,
        }
    }
}

fn code_of(image: &Image) -> Code {
    match (image.target, image.format) {
        (Target::Generic, _)
        | (_, Format::Ptx | Format::Spirv | Format::LlvmBitcode | Format::LtoIr) => {
            Code::CompiledAtLoad
        }
        _ => Code::Native,
    }
}

fn is_unlinked(group: &Group) -> bool {
    group.first().relocatable
}

/// Why a fault says nothing about the image, if it does not.
fn is_inconclusive(image: &Image, fault: &Fault) -> Option<&'static str> {
    let is_about_the_image = matches!(fault.step, Step::Load | Step::Build | Step::FindKernel);
    let is_short_of_memory = matches!(&fault.kind, FaultKind::Code { name: Some(name), .. }
        if name.to_ascii_uppercase().replace('_', "").contains("OUTOF"));
    let was_answered = (fault.code().is_some() || fault.is_crash()) && !is_short_of_memory;
    if !is_about_the_image || !was_answered {
        return Some("the driver gave no answer");
    }
    let record = image.dpcpp.as_deref()?;
    let names_an_import = record.imported_symbols.iter().any(|name| fault.log.contains(name));
    let is_linked_later = !record.imported_symbols.is_empty() || record.device_library_mask != 0;
    let could_be_the_link =
        names_an_import || fault.log.contains("__devicelib") || fault.log.is_empty();
    (is_linked_later && could_be_the_link && !fault.is_crash())
        .then_some("the runtime links more device code in before it builds this")
}

fn refused(image: &Image, fault: &Fault, by_rule: Fit) -> Fit {
    if let Some(why) = is_inconclusive(image, fault) {
        return by_rule
            .map(|pass| Pass { remark: Some(format!("not loaded: {why} ({fault})")), ..pass });
    }
    let foreseen = by_rule.err().filter(|obstacle| obstacle.cause.is_some() && !fault.is_crash());
    let mut obstacle =
        foreseen.unwrap_or_else(|| fails(&causes::driver_rejects_image::CAUSE, fault));
    obstacle.verdict = Verdict::Fails;
    obstacle.basis = Basis::Loaded;
    obstacle.fault = Some(Box::new(fault.clone()));
    Err(obstacle)
}
