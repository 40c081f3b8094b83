//! The rules on real compilers' output, changed in one fact where no fixture has it.

use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::catalog::targets::Arch;
use crate::report::image::{Aspect, Image, Problem, Version};
use crate::report::program::{DeviceLibrary, Verdict};
use crate::report::{FixLine, Severity};
use crate::testing::seeded;

fn program(name: &str) -> Program {
    let path = format!("{}/tests/fixtures/programs/{name}", env!("CARGO_MANIFEST_DIR"));
    Program {
        file: crate::observe::image::read(Path::new(&path)).unwrap(),
        path,
        ..Program::default()
    }
}

fn device(arch: &str) -> Device {
    Arch::parse(arch).unwrap().device(arch)
}

fn judged(program: &Program, device: Device) -> Judgement {
    let node = Report { devices: vec![device], ..Report::default() };
    judge(program, &Destination { node: &node, place: Place::Named, asked: &[], label: None })
}

/// The verdict, and the cause if there is one.
fn answer(program: &Program, device: Device) -> String {
    let verdict = judged(program, device).verdicts.remove(0);
    let cause =
        verdict.obstacles.first().and_then(|obstacle| Some(obstacle.cause.as_ref()?.as_str()));
    crate::text::join([verdict.verdict.to_string().as_str()].into_iter().chain(cause), " ")
}

#[test]
fn each_architecture_takes_what_its_rules_say() {
    const NO_CUDA: &str = "fails cuda-arch-not-in-binary";
    const NO_AMD: &str = "fails amd-gfx-not-in-binary";
    for (name, arch, expected) in [
        ("cuda/sm_80", "sm_89", "runs"),
        ("cuda/sm_80", "sm_87", "unknown"),
        ("cuda/sm_80", "sm_75", NO_CUDA),
        ("cuda/sm_80", "gfx90a", "fails package-built-for-wrong-backend"),
        ("cuda/compute_80", "sm_120", "runs"),
        ("cuda/compute_80", "sm_75", NO_CUDA),
        ("cuda/compute_90a", "sm_100", NO_CUDA),
        ("cuda/sm_100f", "sm_103", "runs"),
        ("cuda/sm_100f", "sm_120", NO_CUDA),
        ("cuda/one-object-sm_80", "sm_75", NO_CUDA),
        ("cuda/triple-separable.o", "sm_80", "unknown"),
        ("bare/fill-sm_100a.cubin", "sm_103", NO_CUDA),
        ("bare/fill-sm_100.cubin", "sm_103", "runs"),
        ("bare/fill.ptx", "sm_90", "runs"),
        ("sycl-2025/sm_80", "sm_70", NO_CUDA),
        ("sycl-2025/sm_80-sm_90", "sm_80", "unknown cuda-arch-not-in-binary"),
        ("sycl-2025/gfx90a", "gfx90a", "runs"),
        ("sycl-2025/gfx90a", "gfx942", NO_AMD),
        ("hip/libplain.so", "gfx90a:xnack-", "runs"),
        ("hip/libplain.so", "gfx90a:xnack+", NO_AMD),
        ("hip/libplain.so", "gfx1101", NO_AMD),
        ("hip/libaarch64.so", "gfx90a", "unknown"),
        ("hip/libgeneric.so", "gfx1102", "runs"),
        ("hip/libgeneric.so", "gfx1030", NO_AMD),
        ("hip/libcompressed.so", "gfx942", "runs"),
        ("hip/libcompressed.so", "gfx90a", "unknown amd-gfx-not-in-binary"),
        ("intel-gpu/pvc", "pvc", "runs"),
        ("intel-gpu/pvc", "dg1", "fails intel-gpu-not-in-binary"),
        ("intel-gpu/dg1-pvc", "dg1", "runs"),
        ("intel-gpu/dg1-no-ir-spir64", "pvc", "fails intel-gpu-not-in-binary"),
        ("bare/fill-pvc.zebin", "dg1", "unknown intel-gpu-not-in-binary"),
        ("bare/fill-pvc-no-ir.zebin", "dg1", "fails intel-gpu-not-in-binary"),
        ("sycl-2025/fp64", "pvc", "runs"),
        ("sycl-2025/fp64", "a770", "fails device-lacks-fp64"),
        ("sycl-2025/esimd", "pvc", "runs"),
        ("sycl-2025/triple-new-driver.o", "sm_80", "fails sycl-target-missing"),
        ("openmp/libgfx90a.so", "gfx942", "unknown amd-gfx-not-in-binary"),
        ("adaptivecpp/generic", "sm_80", "runs"),
    ] {
        assert_eq!(answer(&program(name), device(arch)), expected, "{name} on {arch}");
    }
}

#[test]
fn a_driver_must_know_the_ptx_only_if_no_cubin_fits() {
    let with_driver = |arch, version: &str| {
        let mut device = device(arch);
        device.properties.api_version = Some(version.to_owned());
        device
    };
    let fatbin = program("bare/fill.fatbin");
    assert_eq!(answer(&fatbin, with_driver("sm_80", "12.4")), "runs");
    assert_eq!(answer(&fatbin, with_driver("sm_120", "12.9")), "runs");
    let too_old = "fails cuda-driver-older-than-toolkit";
    assert_eq!(answer(&fatbin, with_driver("sm_120", "12.8")), too_old);
    assert_eq!(answer(&program("cuda/sm_80"), with_driver("sm_80", "11.8")), too_old);
    let oldest = |name| judged(&program(name), device("sm_80")).verdicts.remove(0).oldest_driver;
    assert_eq!(oldest("cuda/compute_80").unwrap(), "driver 575 (CUDA 12.9)");
    assert_eq!(oldest("cuda/sm_80").unwrap(), "driver 525 (CUDA 12.0)");
}

#[test]
fn a_cubin_that_a_variable_rules_out_needs_no_rebuild() {
    let mut node = Report { devices: vec![device("sm_80")], ..Report::default() };
    node.host.environment.insert("CUDA_FORCE_PTX_JIT".into(), "1".into());
    let destination = Destination { node: &node, place: Place::Named, asked: &[], label: None };
    let fix = |name| judge(&program(name), &destination).verdicts[0].obstacles[0].fix.clone();
    assert_eq!(fix("cuda/sm_80"), super::nvidia::allow_cubins());
    assert_ne!(fix("cuda/sm_90"), super::nvidia::allow_cubins());
}

#[test]
fn another_vendors_spirv_driver_leaves_it_open() {
    let mut device = device("cpu");
    device.platform = "Portable Computing Language".to_owned();
    device.properties.spirv_versions = Some(vec!["1.6".to_owned()]);
    let mut program = program("bare/fill.spv");
    let module = program.file.images[0].spirv.as_mut().unwrap();
    module.extensions = vec!["SPV_INTEL_subgroups".to_owned()];
    assert_eq!(answer(&program, device.clone()), "unknown");
    let module = program.file.images[0].spirv.as_mut().unwrap();
    module.extensions.clear();
    assert_eq!(answer(&program, device.clone()), "runs");
    program.file.images[0].spirv.as_mut().unwrap().version = Version { major: 1, minor: 7 };
    assert_eq!(answer(&program, device), "unknown driver-cannot-consume-ir");
}

#[test]
fn a_kernel_with_a_requirement_beside_one_without_may_be_guarded() {
    let mut program = program("sycl-2025/fp64");
    let mut plain = self::program("sycl-2025/libtriple-spir64.so").file.images.remove(0);
    plain.group = 99;
    program.file.images.push(plain);
    assert_eq!(answer(&program, device("a770")), "unknown device-lacks-fp64");
}

#[test]
fn an_aspect_that_no_property_tells_is_unknown() {
    let mut program = program("sycl-2025/spir64");
    program.file.images[0].dpcpp.as_mut().unwrap().aspects.push(Aspect { id: 999, name: None });
    assert_eq!(answer(&program, device("pvc")), "unknown");
}

#[test]
fn damage_turns_a_missing_image_and_a_clean_pass_into_unknown() {
    let mut program = program("sycl-2025/spir64");
    program.file.problems.push(Problem { message: "cut short".into(), ..Problem::default() });
    for arch in ["pvc", "sm_80"] {
        assert_eq!(answer(&program, device(arch)), "unknown device-image-unreadable");
    }
}

#[test]
fn a_2023_program_whose_targets_are_split_differently_is_unknown() {
    let mut program = program("sycl-2025/nvptx64-spir64");
    program.file.needed = vec!["libsycl.so.6".to_owned()];
    assert_eq!(answer(&program, device("pvc")), "runs");
    for image in program.file.images.iter_mut().filter(|image| image.target == Target::Spir64) {
        image.kernels.push("_ZTS5Other".to_owned());
    }
    assert_eq!(answer(&program, device("pvc")), "unknown sycl-targets-split-differently");
}

#[test]
fn adaptivecpp_needs_the_backend_among_its_targets() {
    let (cuda, omp) = (program("adaptivecpp/cuda-sm_90"), program("adaptivecpp/omp"));
    assert_eq!(answer(&cuda, device("sm_90")), "runs");
    assert_eq!(answer(&cuda, device("gfx90a")), "fails acpp-target-mismatch");
    assert_eq!(answer(&omp, device("sm_90")), "fails acpp-target-mismatch");
}

#[test]
fn a_dropped_target_is_a_warning_where_another_serves() {
    let mut program = program("sycl-2025/library-only-spir64");
    program.file.images.retain(|image| image.target == Target::Spir64);
    let on_intel = judged(&program, device("pvc"));
    assert_eq!(on_intel.verdicts[0].verdict, Verdict::Runs);
    let found = &on_intel.findings[0];
    assert_eq!((found.id.as_str(), found.severity), ("sycl-target-not-linked", Severity::Warning));
    let flags = "-fsycl-targets=nvptx64-nvidia-cuda,spir64";
    assert!(matches!(&found.fix[0], FixLine::Text(text) if text.ends_with(flags)));
    assert_eq!(answer(&program, device("sm_80")), "fails sycl-target-not-linked");
}

#[test]
fn a_library_can_steer_the_default_selector_to_a_device_without_an_image() {
    let node = Report { devices: vec![device("sm_80"), device("cpu")], ..Report::default() };
    let destination = Destination { node: &node, place: Place::Here, asked: &[], label: None };
    let outcome = |program: &Program| {
        let judgement = judge(program, &destination);
        let default = judgement.verdicts.into_iter().find(|verdict| verdict.is_default).unwrap();
        (default.device, judgement.findings.iter().map(|found| found.severity).min())
    };
    let mut own = program("sycl-2025/spir64");
    assert_eq!(outcome(&own), ("cpu".to_owned(), Some(Severity::Warning)));
    let Program { path, file, .. } = program("sycl-2025/libtriple-nvptx64.so");
    own.libraries.push(DeviceLibrary { path, file });
    assert_eq!(outcome(&own), ("sm_80".to_owned(), Some(Severity::Error)));
}

#[test]
fn a_library_that_only_another_library_needs_does_not_soften_the_verdict() {
    let library = |name, path: &str| DeviceLibrary { path: path.into(), file: program(name).file };
    let mut launcher = program("host/no-device-code");
    launcher.libraries =
        vec![library("cuda/sm_80", "/libapp.so"), library("cuda/sm_90", "/libfft.so")];
    assert_eq!(answer(&launcher, device("sm_90")), "unknown cuda-arch-not-in-binary");
    launcher.libraries[0].file.needed.push("libfft.so".to_owned());
    assert_eq!(answer(&launcher, device("sm_90")), "fails cuda-arch-not-in-binary");
}

#[test]
fn a_library_for_many_gpus_may_have_kernels_for_only_some() {
    let mut library = program("cuda/one-object-sm_80");
    library.file.kind = crate::report::image::FileKind::SharedLibrary;
    assert_eq!(answer(&library, device("sm_90")), "unknown cuda-arch-not-in-binary");
    let last = library.file.images.last().unwrap().clone();
    let more =
        ["sm_70", "sm_75", "sm_100"].map(|arch| Image { arch: Some(arch.into()), ..last.clone() });
    library.file.images.extend(more);
    assert_eq!(answer(&library, device("sm_90")), "runs");
}

#[test]
fn each_group_of_nodes_is_named_in_its_verdicts_and_findings() {
    let program = program("cuda/sm_80");
    let on = |label, devices| {
        let node = Report { devices, ..Report::default() };
        judge(
            &program,
            &Destination { node: &node, place: Place::Saved, asked: &[], label: Some(label) },
        )
    };
    let hopper = on("gpu[1-4]", vec![device("sm_90")]);
    assert_eq!(hopper.verdicts[0].device, "gpu[1-4]:sm_90");
    assert!(hopper.findings[0].summary.contains("fails on gpu[1-4]:sm_90"));
    let empty = &on("cpu[1-9]", Vec::new()).findings[0];
    assert!(empty.severity == Severity::Error && empty.summary.ends_with("(on cpu[1-9])"));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_architecture_name_gets_a_verdict_and_a_failure_gets_an_error(
        name in prop::sample::select(&["bare/fill.fatbin", "hip/libplain.so", "intel-gpu/dg1-pvc", "sycl-2025/sm_80"][..]),
        label in "(sm_|gfx|12\\.|\\PC)?[0-9af:.]{0,12}",
        ptx: (u16, u16),
        arch in prop::sample::select(&["sm_90", "gfx90a", "pvc", "cpu"][..]),
    ) {
        let mut program = program(name);
        for image in &mut program.file.images {
            image.arch = Some(label.clone());
            image.ptx_version = Some(Version { major: ptx.0, minor: ptx.1 });
        }
        let judgement = judged(&program, device(arch));
        let has_error = judgement.findings.iter().any(|found| found.severity == Severity::Error);
        prop_assert_eq!(judgement.verdicts[0].verdict == Verdict::Fails, has_error);
    }
}
