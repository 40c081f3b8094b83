//! SYCL runtimes, selectors and masks, and toolchains.

use super::machines::*;
use super::{Case, case};
use crate::catalog::sycl::adaptive_cpp::MASK;
use crate::catalog::sycl::{ALLOWLIST, SELECTOR};
use crate::report::Backend::{self, Cuda, Hip, LevelZero, Omp, Opencl};
use crate::report::Vendor;
use crate::report::host::CuredFault;
use crate::report::library::LoadProblem;
use crate::report::opencl::POCL;
use crate::report::sycl::{
    Adapter, Clash, Config, Implementation, Release, SyclDevice, SyclLs, SyclProbe,
};
use crate::report::{Fault, FaultKind, Format, Outcome, Platform, Probe, Report, Step};

fn sycl_ls_prints(report: &mut Report, output: &str) {
    report.sycl.sycl_ls =
        Some(SyclLs { path: "/opt/oneapi/bin/sycl-ls".into(), output: output.into(), fault: None });
}

/// The runtime lists the first device, and fails to build the kernel for it.
fn sycl_kernel_fails(report: &mut Report) -> &mut SyclDevice {
    let kind = FaultKind::Exception { message: "The program was built for 1 devices".into() };
    let fault = Some(Fault::new(Step::Build, "sycl::get_kernel_bundle", kind));
    let device = SyclDevice {
        backend: Some(report.devices[0].backend),
        platform: report.devices[0].platform.clone(),
        name: report.devices[0].properties.name.clone(),
        probe: Some(Probe { fault, ..Probe::new(Format::Sycl, Outcome::Failed) }),
        ..SyclDevice::default()
    };
    let probe = SyclProbe { devices: vec![device], ..SyclProbe::default() };
    &mut report.sycl.probe.insert(probe).devices[0]
}

/// An NVIDIA node with AdaptiveCpp.
fn adaptive_cpp() -> Report {
    let (mut report, mut runtime) = (nvidia(), runtime("/opt/acpp/lib", "libacpp-rt.so"));
    (runtime.implementation, runtime.release) = (Implementation::AdaptiveCpp, None);
    for (adapter, backend) in runtime.adapters.iter_mut().zip([Omp, Cuda]) {
        (adapter.name, adapter.backend) = (backend.to_string(), Some(backend));
        adapter.path = format!("/opt/acpp/lib/hipSYCL/librt-backend-{backend}.so");
    }
    report.sycl.runtimes.in_use = Some(runtime);
    report
}

fn plugin(report: &mut Report, backend: Backend) -> &mut Adapter {
    let adapters = &mut report.sycl.runtimes.in_use.as_mut().unwrap().adapters;
    adapters.iter_mut().find(|it| it.backend == Some(backend)).unwrap()
}

fn shadowed_release(report: &mut Report, minor: u8) {
    let own_release = Some(Release { year: 2025, minor });
    report.sycl.runtimes.clashes =
        vec![Clash::Shadowed { own: "/venv/lib/libsycl.so.8".into(), own_release }];
}

fn undefined(symbol: &str) -> Vec<LoadProblem> {
    vec![LoadProblem::UndefinedSymbol {
        symbol: symbol.into(),
        version: None,
        needed_by: "/home/user/app".into(),
    }]
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    case("acpp-does-not-load", adaptive_cpp,
        |r| plugin(r, Cuda).problems = vec![missing("libcudart.so.12")],
        |r| plugin(r, Cuda).problems.clear()),
    case("acpp-jit-compiler-missing", adaptive_cpp,
        |r| plugin(r, Cuda).jit_lacks = vec!["/usr/lib/llvm-18/bin/clang++".into()],
        |r| _ = r.set(MASK, "omp")),
    case("acpp-mask-mistake", adaptive_cpp, |r| _ = r.set(MASK, "hip"), |r| _ = r.set(MASK, "hip;cuda")),
    case("acpp-mask-mistake", adaptive_cpp, |r| _ = r.set(MASK, "cuda,omp"), |r| _ = r.set(MASK, "CUDA;omp")),
    case("acpp-mask-mistake", adaptive_cpp, |r| _ = r.set(MASK, "cuda:0"), |r| _ = r.set(MASK, "cuda:")),
    case("variable-breaks-sycl", oneapi,
        |r| sycl_kernel_fails(r.set("SYCL_PROGRAM_COMPILE_OPTIONS", "-ze-opt-large-register-file")).clues.works_without = vec!["SYCL_PROGRAM_COMPILE_OPTIONS".into()],
        |r| _ = sycl_kernel_fails(r)),
    case("sycl-runtime-fails", oneapi,
        |r| _ = sycl_kernel_fails(r),
        |r| _ = r.probe(Outcome::Failed, Fault::new(Step::Build, "clBuildProgram", FaultKind::Code { code: -11, name: None }))),
    case("mixed-oneapi-runtimes", oneapi,
        |r| shadowed_release(r, 1),
        |r| shadowed_release(r, 3)),
    case("libsycl-soname-mismatch", cpu,
        |r| { r.program(); r.sycl.runtimes.missing = Some("libsycl.so.7".into()); r.sycl.runtimes.others.push(runtime("/opt/2025", "libsycl.so.8")) },
        |r| r.sycl.runtimes.others.push(runtime("/opt/2024", "libsycl.so.7"))),
    case("libsycl-soname-mismatch", oneapi,
        |r| r.program().problems = undefined("_ZN4sycl3_V15queue4waitEv"),
        |r| r.program().problems = undefined("MPI_Init")),
    case("oneapi-env-incomplete", oneapi,
        |r| r.load_oneapi().adapters[0].problems = vec![missing("libumf.so.1")],
        |r| { let adapters = &mut r.load_oneapi().adapters; adapters[1].problems = std::mem::take(&mut adapters[0].problems) }),
    case("sycl-vendor-plugin-missing", nvidia,
        |r| { r.load_oneapi(); r.set(SELECTOR, "cuda:*"); },
        |r| r.load_oneapi().adapters[0].backend = Some(Cuda)),
    case("sycl-conf-hides-device", oneapi,
        |r| r.load_oneapi().config = Some(Config {
            path: "/opt/oneapi/lib/sycl.conf".into(), settings: [(ALLOWLIST.into(), "DeviceType:gpu".into())].into(), malformed_line: None }),
        |r| _ = r.set(ALLOWLIST, "")),
    case("sycl-allowlist-hides-device", oneapi,
        |r| _ = r.set(ALLOWLIST, "DeviceType:gpu"),
        |r| _ = r.set(ALLOWLIST, "DeviceType:gpu|DeviceType:cpu")),
    case("sycl-lacks-device", oneapi,
        |r| sycl_ls_prints(r, "No platforms found"),
        |r| sycl_ls_prints(r, "[opencl:cpu][opencl:0] Intel(R) OpenCL, A CPU OpenCL 3.0 [2025.20]")),
    case("sycl-persistent-cache", intel,
        |r| _ = r.set("SYCL_CACHE_PERSISTENT", "1"),
        |r| _ = r.set("SYCL_CACHE_PERSISTENT", "0")),
    case("driver-cannot-consume-ir", oneapi,
        |r| r.devices[0].properties.spirv_versions = Some(Vec::new()),
        |r| r.devices[0].properties.spirv_versions = None),

    case("amd-double-device-mask", amd,
        |r| _ = r.refuse(Hip, 100).set("ROCR_VISIBLE_DEVICES", "0").set("CUDA_VISIBLE_DEVICES", "1"),
        |r| _ = r.set("HIP_VISIBLE_DEVICES", "0")),
    case("ze-affinity-mask-ignored", intel,
        |r| r.refuse(LevelZero, 0x7800_0001).set("ZE_AFFINITY_MASK", "0.1").last_card().device_id = 0x0bd6,
        |r| _ = r.set("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE")),
    case("visible-devices-hides-gpu", nvidia,
        |r| _ = r.refuse(Cuda, 100).set("CUDA_VISIBLE_DEVICES", "1"),
        |r| _ = r.set("CUDA_VISIBLE_DEVICES", "0,7")),
    case("visible-devices-hides-gpu", nvidia,
        |r| _ = r.refuse(Cuda, 101).set("CUDA_VISIBLE_DEVICES", "0,0"),
        |r| _ = r.refuse(Cuda, 999)),
    case("visible-devices-hides-gpu", intel,
        |r| _ = r.refuse(LevelZero, 0x7800_0001).set("ZE_AFFINITY_MASK", "7"),
        |r| _ = r.set("ZE_AFFINITY_MASK", "")),
    case("stale-hsa-override", amd,
        |r| r.set("HSA_OVERRIDE_GFX_VERSION", "11.0.0").probe(Outcome::Crashed, crash("Memory access fault")).devices[0].properties.arch = Some("gfx1100".into()),
        |r| r.set("HSA_OVERRIDE_GFX_VERSION", "10.3.0").devices[0].properties.arch = Some("gfx1030".into())),
    case("stale-hsa-override", amd,
        |r| _ = r.refuse(Hip, 100).set("HSA_OVERRIDE_GFX_VERSION", "gfx1030").cured(Vendor::Amd, CuredFault::Listing, "HSA_OVERRIDE_GFX_VERSION"),
        |r| r.host.driver_cures.clear()),
    case("variable-breaks-driver", intel,
        |r| _ = r.fail(LevelZero, crash("")).set("ZE_AFFINITY_MASK", "all").cured(Vendor::Intel, CuredFault::Listing, "ZE_AFFINITY_MASK"),
        |r| r.host.driver_cures.clear()),
    case("variable-breaks-driver", amd,
        |r| _ = r.probe(Outcome::Failed, code(Step::Launch, 719)).cured(Vendor::Amd, CuredFault::Kernels, "GPU_MAX_HW_QUEUES"),
        |r| r.host.driver_cures.clear()),
    case("visible-devices-hides-gpu", intel,
        |r| _ = r.refuse(LevelZero, 0x7800_0001).set("ZE_AFFINITY_MASK", "1"),
        |r| r.last_card().device_id = 0x0bd6),
    case("ze-affinity-mask-ignored", intel,
        |r| r.set("ZE_AFFINITY_MASK", "0,0.1").last_card().device_id = 0x0bd6,
        |r| _ = r.set("ZE_AFFINITY_MASK", "0.1")),
    case("pocl-devices-unknown", cpu,
        |r| r.set("POCL_DEVICES", "cpu").state(Opencl).listing.platforms.push(Platform { name: POCL.into(), ..Platform::default() }),
        |r| r.state(Opencl).listing.platforms.last_mut().unwrap().device_count = 1),
    case("cuda-ptx-jit-disabled", nvidia,
        |r| _ = r.probe(Outcome::Failed, code(Step::Load, 223)).set("CUDA_DISABLE_PTX_JIT", "1"),
        |r| _ = r.probe(Outcome::Failed, code(Step::Load, 221))),
    case("oneapi-selector-syntax", oneapi,
        |r| _ = r.set(SELECTOR, "opencl:CPU"),
        |r| r.load_oneapi().release = Some(Release { year: 2025, minor: 1 })),
    case("oneapi-selector-syntax", oneapi,
        |r| _ = r.set(SELECTOR, "ext_oneapi_cuda:*"),
        |r| _ = r.set(SELECTOR, "cuda:*")),
    case("oneapi-selector-syntax", oneapi,
        |r| _ = r.set(SELECTOR, "level_zero:gpu;opencl"),
        |r| _ = r.set(SELECTOR, "level_zero:gpu")),
    case("oneapi-selector-matches-nothing", oneapi,
        |r| _ = r.set(SELECTOR, "opencl:1"),
        |r| _ = r.set(SELECTOR, "opencl:1,0")),

    case("cuda-driver-older-than-toolkit", nvidia,
        |r| r.toolkit().version = Some((13, 0)),
        |r| r.toolkit().version = Some((12, 4))),
    case("toolkit-differs-on-compute-node", nvidia,
        |r| r.program().problems = vec![missing("libcudart.so.11.0")],
        |r| r.program().problems = vec![missing("libhdf5.so.200")]),
    case("cray-gtl-not-linked", amd,
        |r| r.set("MPICH_GPU_SUPPORT_ENABLED", "1").program().libraries = vec!["libmpi_cray.so.12".into()],
        |r| r.program().libraries.push("libmpi_gtl_hsa.so.0".into())),
    case("ocloc-missing", intel,
        |r| _ = r.tool("icpx"),
        |r| _ = r.tool("ocloc")),
    case("cuda-libdevice-not-found", nvidia,
        |r| r.tool("icpx").toolkit().libdevice_root = Some("/usr/lib/cuda".into()),
        |r| r.toolkit().root = "/usr/lib/cuda".into()),
];
