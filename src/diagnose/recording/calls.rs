//! The causes that a failed call's arguments prove. Other calls are left to what is known of their codes.

use super::{Culprit, Recorded, last_kernel, refused_allocation};
use crate::catalog::targets::Arch;
use crate::diagnose::verdict::nvidia;
use crate::report::recording::RecordedDevice;
use crate::report::{Backend, Report, Step};
use crate::text::{bytes, count, join, shortened, some_of};

const LOG_LINES: usize = 4;

struct Case<'a> {
    culprit: Culprit<'a>,
    device: Option<&'a RecordedDevice>,
}

pub fn cause(report: &Report, culprit: Culprit) -> Option<Recorded> {
    let device = culprit.call.device.and_then(|at| culprit.recording.devices.get(at));
    let case = Case { culprit, device };
    let by_step = || match culprit.step() {
        _ if culprit.finds_no_device() => case.mask(report).or_else(|| case.no_gpu()),
        Step::Query | Step::Context => case.ordinal(),
        Step::Load | Step::Build => case.build(),
        Step::FindKernel => case.kernel_name().or_else(|| case.unbuilt()),
        Step::Allocate => case.allocation(),
        Step::Launch => case.argument().or_else(|| case.shape()),
        _ => None,
    };
    // These two come to light at whichever call is next.
    case.kernel_fault().or_else(|| case.architecture(report)).or_else(by_step)
}

impl Case<'_> {
    /// `what` follows the program's name.
    fn found(
        &self,
        id: &'static str,
        what: String,
        details: impl IntoIterator<Item = String>,
    ) -> Recorded {
        let summary = format!("{} {what}", self.culprit.recording.name());
        let found = Recorded::new(id, self.culprit.severity(), summary);
        let evidence = self.culprit.evidence(details.into_iter().collect());
        Recorded { confidence: self.culprit.confidence(), ..found }.seen(evidence)
    }

    /// The drivers show GPUs to this command, so the mask was set inside the program or its script.
    fn mask(&self, report: &Report) -> Option<Recorded> {
        let call = self.culprit.call;
        let (variable, value) = call.arguments.mask.as_ref()?.split_once('=')?;
        let gpus = report.devices_of(call.backend).count();
        let details = [format!(
            "without that value, {} shows {}",
            call.backend.title(),
            count(gpus, "device")
        )];
        let found = self.found(
            "visible-devices-hides-gpu",
            format!("saw no GPU, since {variable} hid them all"),
            details,
        );
        let fix =
            format!("remove what sets {variable} in the program, or in the script that starts it");
        (gpus > 0 && report.host.variable(variable) != Some(value)).then(|| found.advise([fix]))
    }

    fn no_gpu(&self) -> Option<Recorded> {
        let what = "asked an OpenCL platform for a GPU, and it has none".to_owned();
        let fix = [
            "check the result, and try each platform, or ask for CL_DEVICE_TYPE_ALL",
            "if this node should have a GPU, `sycl-doctor check` says where it is lost",
        ];
        (self.culprit.call.arguments.wants_gpu && !self.culprit.is_only_a_search()).then(|| {
            self.found("opencl-platform-without-devices", what, [])
                .advise(fix.map(str::to_owned))
                .general()
        })
    }

    fn ordinal(&self) -> Option<Recorded> {
        let call = self.culprit.call;
        let ordinal = call.arguments.ordinal.filter(|_| call.code_ends_in(&["INVALIDDEVICE"]))?;
        let seen = || self.culprit.recording.devices.iter().filter(|it| it.backend == call.backend);
        let most = seen().map(|one| seen().filter(|it| it.rank == one.rank).count()).max();
        let sees =
            most.map(|most| format!(", and sees {}", count(most, "device"))).unwrap_or_default();
        Some(self.found(
            "device-index-out-of-range",
            format!("asked for device {ordinal}{sees}"),
            [],
        ))
    }

    fn image(&self) -> Option<String> {
        let images = &self.culprit.call.arguments.images;
        let arch =
            self.device.and_then(|it| it.arch.as_ref()).map(|it| format!("; the device is {it}"));
        let described = match images.as_slice() {
            [] => return None,
            [only] if only == "unknown" => "is in no known format".to_owned(),
            _ => format!("holds {}", join(images, ", ")),
        };
        Some(format!("the image {described}{}", arch.unwrap_or_default()))
    }

    fn architecture(&self, report: &Report) -> Option<Recorded> {
        let call = self.culprit.call;
        let id = match call.backend {
            _ if !call.code_ends_in(&["NOBINARYFORGPU"]) => return None,
            Backend::Cuda => "cuda-arch-not-in-binary",
            // HIP gives this code for a full GPU too, so it takes the image to tell.
            _ if call.arguments.images.is_empty() => return None,
            _ => "amd-gfx-not-in-binary",
        };
        let arch = self.device.and_then(|it| it.arch.as_deref());
        let processor = arch.and_then(|arch| arch.split(':').next());
        let details = self.culprit.launch().into_iter().chain(self.image());
        if call.arguments.images.iter().any(|image| image.split([' ', ':']).nth(1) == processor) {
            if call.backend != Backend::Cuda || !nvidia::forces_ptx(&report.host) {
                return None;
            }
            let found = self.found(id, nvidia::cubin_ruled_out(processor?), details);
            return Some(Recorded { fix: nvidia::allow_cubins(), ..found });
        }
        let ways = arch.and_then(Arch::parse).map(|it| {
            join(it.vendor_flag().into_iter().chain(it.cmake_setting()), ", or in CMake ")
        });
        let found =
            self.found(id, format!("has no code for {}", processor.unwrap_or("this GPU")), details);
        Some(found.advise(
            ways.map(|ways| format!("install a build for this GPU, or rebuild with {ways}")),
        ))
    }

    fn build(&self) -> Option<Recorded> {
        let call = self.culprit.call;
        let lines = || call.fault.log.lines().map(str::trim).filter(|line| !line.is_empty());
        let has_errors = lines().any(|line| line.contains("error"));
        let quoted = lines().filter(|line| !has_errors || line.contains("error")).take(LOG_LINES);
        let details = self
            .image()
            .into_iter()
            .chain(quoted.map(|line| format!("build log: {}", shortened(line, 200))));
        let is_refused = [
            "BINARY",
            "INVALIDIMAGE",
            "INVALIDPTX",
            "INVALIDVALUE",
            "BUILDFAILURE",
            "PROGRAMFAILURE",
        ];
        let found =
            if call.arguments.images == ["spirv"] && call.code_ends_in(&["INVALIDOPERATION"]) {
                self.found(
                    "driver-cannot-consume-ir",
                    "gave SPIR-V to a device that takes none".to_owned(),
                    details,
                )
            } else if call.arguments.images.is_empty() && call.code_ends_in(&["PROGRAMFAILURE"]) {
                self.found(
                    "kernel-source-rejected",
                    "has a kernel that does not compile".to_owned(),
                    details,
                )
            } else if call.code_ends_in(&is_refused) && !call.arguments.images.is_empty() {
                let fix =
                    "rebuild it for this device and driver; if it comes from a cache, delete that";
                self.found(
                    "driver-rejects-image",
                    "gave the driver a binary that it refuses".to_owned(),
                    details,
                )
                .advise([fix.to_owned()])
            } else {
                return None;
            };
        Some(found.general())
    }

    fn kernel_name(&self) -> Option<Recorded> {
        let call = self.culprit.call;
        let asked = call
            .arguments
            .kernel
            .as_ref()
            .filter(|_| call.code_ends_in(&["KERNELNAME", "NOTFOUND"]))?;
        let kernels = &call.arguments.kernels;
        let mut by_likeness: Vec<_> =
            kernels.iter().map(|it| (strsim::damerau_levenshtein(it, asked), it)).collect();
        by_likeness.sort();
        let holds = by_likeness
            .first()
            .map(|_| format!("the program holds: {}", some_of(by_likeness.iter().map(|it| it.1))));
        let is_mangled = kernels
            .iter()
            .any(|it| it.strip_prefix(asked).is_some_and(|rest| rest.starts_with('(')));
        let fix = match by_likeness.first() {
            _ if is_mangled => {
                Some(format!("declare {asked} extern \"C\", or ask for its mangled name"))
            }
            Some((distance, near)) if *distance <= asked.len().div_ceil(3) => {
                Some(format!("ask for \"{near}\""))
            }
            _ => None,
        };
        let what = format!("asked for the kernel \"{asked}\", which its program does not have");
        Some(self.found("kernel-name-not-in-program", what, holds).advise(fix))
    }

    fn allocation(&self) -> Option<Recorded> {
        let (call, asked) = (self.culprit.call, &self.culprit.call.arguments);
        let size = asked.size_bytes?;
        if size.cast_signed() < 0 {
            let what = format!("asked for {} bytes", size.cast_signed());
            let fix =
                "compute the size in size_t; it has overflowed an int, or is negative".to_owned();
            return Some(self.found("api-call-rejected", what, []).advise([fix]));
        }
        let memory = self.device.and_then(|it| it.memory_bytes).filter(|_| !asked.is_host_memory);
        let largest = self.device.and_then(|it| it.max_allocation_bytes);
        let is_short =
            call.code_ends_in(&["OUTOFMEMORY", "OUTOFDEVICEMEMORY", "ALLOCATIONFAILURE"]);
        let (id, room) = match (asked.free_bytes, memory, largest) {
            _ if asked.is_host_memory && is_short => {
                ("pinned-memory-exhausted", " of pinned host memory".to_owned())
            }
            (Some(free), Some(all), _) if is_short => (
                "device-memory-exhausted",
                format!(", with {} of {} free", bytes(free), bytes(all)),
            ),
            (_, Some(all), _) if size > all => {
                ("device-memory-exhausted", format!(" on a device with {}", bytes(all)))
            }
            (.., Some(largest)) if size > largest || size == 0 => (
                "buffer-exceeds-allocation-limit",
                format!(", and a buffer must have 1 B to {}", bytes(largest)),
            ),
            _ if is_short => {
                ("device-memory-exhausted", ", which the device did not have free".to_owned())
            }
            _ => return None,
        };
        Some(self.found(id, format!("asked for {}{room}", bytes(size)), []))
    }

    fn shape(&self) -> Option<Recorded> {
        let asked = &self.culprit.call.arguments;
        let (global, group) = (&asked.global_size, &asked.group_size);
        let items = group.iter().copied().reduce(u64::saturating_mul);
        let is_uneven =
            global.iter().zip(group).any(|(all, each)| all.checked_rem(*each) != Some(0));
        let (id, what, fix) = match (items, asked.max_work_group_size) {
            _ if global.contains(&0) || items == Some(0) => {
                ("kernel-launched-empty", "launched a kernel with no work-items".to_owned(), None)
            }
            (Some(items), Some(limit)) if items > limit => (
                "work-group-size-invalid",
                format!("asked for work-groups of {items}, and the limit is {limit}"),
                Some(format!("launch it with at most {limit} work-items in a group")),
            ),
            _ if is_uneven && self.culprit.call.code_ends_in(&["GROUPSIZE"]) => (
                "work-group-size-invalid",
                "asked for work-groups that do not divide the range".to_owned(),
                None,
            ),
            (Some(items), _) if self.culprit.call.code_ends_in(&["GROUPSIZE"]) => (
                "work-group-size-invalid",
                format!("asked for work-groups of {items}, which that kernel does not take"),
                Some(
                    "use the size that the kernel requires, as by reqd_work_group_size".to_owned(),
                ),
            ),
            _ => return None,
        };
        Some(self.found(id, what, self.culprit.launch()).advise(fix))
    }

    fn argument(&self) -> Option<Recorded> {
        let call = self.culprit.call;
        let kernel =
            call.arguments.kernel.as_ref().map_or("a kernel".into(), |it| shortened(it, 80));
        let what = match call.arguments.ordinal {
            Some(at) if call.code_ends_in(&["ARGSIZE", "ARGUMENTSIZE"]) => {
                format!("gave argument {at} of {kernel} a value of the wrong size")
            }
            Some(at) if call.code_ends_in(&["ARGINDEX", "ARGUMENTINDEX"]) => {
                format!("set argument {at} of {kernel}, which has none of that number")
            }
            Some(at) if call.code_ends_in(&["ARGVALUE", "INVALIDMEMOBJECT"]) => {
                format!("gave argument {at} of {kernel} a value of the wrong kind")
            }
            _ if call.code_ends_in(&["KERNELARGS"]) => {
                format!("launched {kernel} before all its arguments were set")
            }
            _ => return None,
        };
        Some(self.found("kernel-arguments-wrong", what, []))
    }

    fn unbuilt(&self) -> Option<Recorded> {
        let has_built =
            self.culprit.recording.failures.iter().any(|it| it.fault.step == Step::Build);
        let what = "asked for a kernel of a program that is not built".to_owned();
        let fix = "call clBuildProgram, and wait for its end, before clCreateKernel".to_owned();
        (self.culprit.call.code_ends_in(&["PROGRAMEXECUTABLE"]) && !has_built)
            .then(|| self.found("api-call-rejected", what, []).advise([fix]))
    }

    fn kernel_fault(&self) -> Option<Recorded> {
        let call = self.culprit.call;
        let last = call.arguments.kernel.as_ref().filter(|_| call.fault.step == Step::ReadBack);
        let details = last.map(|kernel| last_kernel(kernel));
        if call.code_ends_in(&["ILLEGALADDRESS", "MISALIGNEDADDRESS", "INVALIDADDRESSSPACE"]) {
            Some(self.found(
                "kernel-memory-fault",
                "ran a kernel that accessed memory that it must not".to_owned(),
                details.into_iter().chain(refused_allocation(self.culprit.recording, call.pid)),
            ))
        } else {
            let what = "ran a kernel in which an assertion failed".to_owned();
            call.code_ends_in(&["ERRORASSERT"])
                .then(|| self.found("kernel-assertion-failed", what, details))
        }
    }
}
