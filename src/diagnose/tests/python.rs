//! Python environments, each with the one finding that it must give and words of its fix.

use super::POLICY;
use super::machines::*;
use crate::catalog::python::frameworks;
use crate::catalog::targets::Arch;
use crate::diagnose::{Machines, Question, answer, causes};
use crate::report::library::{FoundBy, LoadProblem};
use crate::report::python::*;
use crate::report::*;

const SITE: &str = "/env/lib/python3.11/site-packages";
const USER_SITE: &str = "/home/user/.local/lib/python3.11/site-packages";

fn package(name: &str, version: &str) -> Distribution {
    let (name, version) = (name.into(), version.into());
    Distribution { name, version, directory: SITE.into(), installer: Installer::Pip }
}

fn framework(name: &str, version: &str, stack: Stack, toolkit: &str, code: &str) -> Framework {
    let gpu = FrameworkDevice { id: "cuda:0".into(), is_gpu: true, outcome: Outcome::Passed };
    let build = Build {
        stack,
        toolkit: Some(toolkit.to_owned()).filter(|it| !it.is_empty()),
        architectures: code.split_whitespace().map(str::to_owned).collect(),
        gravest: (name == "triton").then_some(Severity::Warning),
    };
    Framework {
        name: name.into(),
        outcome: Outcome::Passed,
        reason: None,
        package: package(name, version),
        build: Some(build),
        related: Vec::new(),
        hidden_copy: None,
        hidden_by: None,
        is_removed: false,
        replaced: None,
        unmet: Vec::new(),
        dependencies: Vec::new(),
        absent_dependencies: Vec::new(),
        lost_files: Vec::new(),
        libraries: Vec::new(),
        missing_libraries: Vec::new(),
        attempt: Some(Attempt { devices: Some(vec![gpu]), ..Attempt::default() }),
    }
}

const TORCH: usize = 0;
const JAX: usize = 1;
const TRITON: usize = 2;

/// PyTorch, JAX and Triton, all working on an A100.
fn healthy() -> Report {
    let python = Python {
        interpreter: "/env/bin/python".into(),
        version: "3.11.7".into(),
        machine: "x86_64".into(),
        prefix: "/env".into(),
        user_site: Some(USER_SITE.into()),
        is_environment: true,
        ..Python::default()
    };
    let frameworks = vec![
        framework("torch", "2.5.1", Stack::Cuda, "12.4", "sm_50 sm_60 sm_70 sm_80 sm_90"),
        framework("jax", "0.10.2", Stack::Cuda, "12", ""),
        framework("triton", "3.1.0", Stack::Cuda, "", ""),
    ];
    let mut report = Report { python: Some(python), frameworks, ..nvidia() };
    report.devices[0].properties.arch = Some("sm_80".into());
    report
}

impl Framework {
    fn loses_gpu(&mut self) -> &mut Self {
        (self.outcome, self.attempt) =
            (Outcome::Skipped, Some(Attempt { devices: Some(Vec::new()), ..Attempt::default() }));
        self
    }

    fn raises(&mut self, step: Step, message: &str) -> &mut Self {
        let call = if step == Step::Open { "the import" } else { "the computation on cuda:0" };
        let output =
            format!("Traceback (most recent call last):\n  File \"a.py\", line 1\n{message}");
        let attempt = self.attempt.as_mut().unwrap();
        attempt.fault =
            Some(Fault::new(step, call, FaultKind::Exception { message: message.into() }));
        attempt.log = Some(super::VOCABULARY.scan("its output", output.as_bytes()).unwrap());
        attempt.devices.take_if(|_| step == Step::Open);
        (attempt.output, self.outcome) = (output, Outcome::Failed);
        self
    }

    fn rebuilt(&mut self, version: &str, stack: Stack, toolkit: &str, code: &str) -> &mut Self {
        *self = framework(&self.name, version, stack, toolkit, code);
        self.loses_gpu()
    }

    fn meets(&mut self, directory: &str, name: &str, found_by: FoundBy) -> &mut FrameworkLibrary {
        self.libraries.push(FrameworkLibrary {
            name: name.into(),
            path: format!("{directory}/{name}"),
            found_by: Some(found_by),
            is_loaded: true,
            shadows: Some(format!("{SITE}/lib/{name}")),
            problems: Vec::new(),
        });
        self.libraries.last_mut().unwrap()
    }

    fn lacks(&mut self, by: Distribution, wanted: (&str, &str), installed: &str) -> &mut Self {
        let (name, specifier, installed) =
            (wanted.0.into(), wanted.1.into(), Some(installed.into()));
        self.unmet.push(UnmetRequirement { required_by: by, name, specifier, installed });
        self
    }
}

fn set(report: &mut Report, name: &str, value: &str) {
    report.python.as_mut().unwrap().variables.insert(name.into(), value.into());
}

fn only_torch(report: &mut Report) -> &mut Framework {
    report.frameworks.truncate(1);
    &mut report.frameworks[TORCH]
}

/// The finding as it is headed, words in its fix, the `--target` if any, and the fault.
type Case = (&'static str, &'static str, &'static str, fn(&mut Report));

const CASES: &[Case] = &[
    ("error[visible-devices-hides-gpu]", "unset CUDA_VISIBLE_DEVICES", "", |r| {
        r.refuse(Backend::Cuda, 100).set("CUDA_VISIBLE_DEVICES", "");
        r.frameworks.iter_mut().for_each(|it| _ = it.loses_gpu());
    }),
    ("warning[no-gpu-on-this-node]", "--target a100", "", |r| {
        r.frameworks.iter_mut().for_each(|it| _ = it.loses_gpu());
        *r = Report { python: r.python.take(), frameworks: r.frameworks.clone(), ..bare() };
    }),
    ("error[cuda-library-shadowed]", "module unload cuda/12.1", "", |r| {
        set(r, "LOADEDMODULES", "gcc/12.2:cuda/12.1:openmpi/4.1");
        let torch = r.frameworks[TORCH].raises(Step::Open, "ImportError: undefined symbol");
        let library =
            torch.meets("/sw/gcc-12.2/cuda-12.1/lib", "libnvJitLink.so.12", FoundBy::LdLibraryPath);
        let (symbol, needed_by) = ("__nvJitLinkComplete_12_4".into(), "libcusparse.so.12".into());
        library.problems.push(LoadProblem::UndefinedSymbol { symbol, version: None, needed_by });
        r.frameworks[TRITON].raises(Step::Query, "ImportError: undefined symbol");
    }),
    ("note[cuda-library-shadowed]", "export LD_PRELOAD=libother.so", "", |r| {
        set(r, "LD_PRELOAD", "/sw/libnccl.so.2 libother.so");
        r.frameworks
            .iter_mut()
            .for_each(|it| _ = it.meets("/sw", "libnccl.so.2", FoundBy::Preload));
    }),
    ("warning[two-torch-installations]", "unset LD_LIBRARY_PATH", "", |r| {
        set(r, "LD_LIBRARY_PATH", "/sw/libtorch/lib/");
        r.frameworks[TORCH].meets("/sw/libtorch/lib", "libc10.so", FoundBy::LdLibraryPath);
    }),
    (
        "error[package-built-for-wrong-backend]",
        "/env/bin/python -m pip install torch==2.7.1 torchvision==0.22.1",
        "",
        |r| {
            only_torch(r)
                .rebuilt("2.5.1+cpu", Stack::Cpu, "", "")
                .related
                .push(package("torchvision", "0.20.1"));
        },
    ),
    (
        "error[package-built-for-wrong-backend]",
        "uv pip install --python /env/bin/python --force-reinstall torch==2.8.0",
        "h100",
        |r| {
            only_torch(r).rebuilt("2.8.0+cpu", Stack::Cpu, "", "").package.installer =
                Installer::Uv;
        },
    ),
    ("warning[package-built-for-wrong-backend]", "install 'jax[cuda13]==0.10.2'", "h100", |r| {
        r.frameworks[TORCH].rebuilt("2.11.0", Stack::Cuda, "13.0", "sm_90");
        r.frameworks[JAX].rebuilt("0.10.2", Stack::Cpu, "", "");
    }),
    (
        "error[package-built-for-wrong-backend]",
        "torch==2.9.1+rocm6.4 --index-url https://download.pytorch.org/whl/rocm6.4",
        "mi250x",
        |r| {
            only_torch(r).loses_gpu();
        },
    ),
    ("error[amd-gfx-not-in-binary]", "knows no pip build of torch for gfx950", "gfx950", |r| {
        only_torch(r).rebuilt("2.5.1+rocm6.2", Stack::Rocm, "6.2", "gfx90a gfx942");
    }),
    ("error[cuda-arch-not-in-binary]", "torch==2.11.0+cu126", "v100", |r| {
        only_torch(r).rebuilt("2.11.0", Stack::Cuda, "13.0", "sm_75 sm_80 compute_120");
    }),
    ("error[cuda-arch-not-in-binary]", "knows no pip build", "sm_120", |r| {
        only_torch(r).loses_gpu();
        r.python.as_mut().unwrap().version = "3.8.10".into();
    }),
    ("error[cuda-driver-older-than-toolkit]", "uninstall -y jax-cuda13-plugin", "", |r| {
        let jax = r.frameworks[JAX].rebuilt("0.10.2", Stack::Cuda, "13", "");
        jax.related.push(package("jax-cuda13-plugin", "0.10.2"));
    }),
    ("warning[cuda-wheels-mixed]", "uninstall -y jax-cuda12-plugin jax-cuda13-plugin", "", |r| {
        r.frameworks[JAX].related =
            ["jax-cuda12-plugin", "jax-cuda13-plugin"].map(|it| package(it, "0.10.2")).into();
    }),
    ("error[cuda-wheels-mixed]", "install nvidia-nccl-cu12==2.21.5", "", |r| {
        let torch = r.frameworks[TORCH].raises(
            Step::Open,
            "ImportError: libtorch_cuda.so: undefined symbol: ncclCommRegister",
        );
        torch.lacks(package("torch", "2.5.1"), ("nvidia-nccl-cu12", "==2.21.5"), "2.18.1");
    }),
    ("error[jax-packages-mismatched]", "install jax-cuda12-plugin==0.10.2", "", |r| {
        let plugin = package("jax-cuda12-plugin", "0.9.0");
        r.frameworks[JAX].lacks(plugin, ("jax-cuda12-pjrt", "==0.9.0"), "0.10.2");
        r.frameworks[JAX].loses_gpu().lacks(
            package("jax", "0.10.2"),
            ("jax-cuda12-plugin", "==0.10.2"),
            "0.9.0",
        );
    }),
    ("warning[torch-companions-mismatched]", "install torch==2.5.1 torchvision", "", |r| {
        r.frameworks[TORCH].lacks(package("torchvision", "0.21.0"), ("torch", "==2.6.0"), "2.5.1");
    }),
    ("warning[triton-does-not-fit-torch]", "install triton==3.1.0", "", |r| {
        r.frameworks[TRITON].lacks(package("torch", "2.5.1"), ("triton", "==3.1.0"), "3.3.0");
    }),
    ("warning[framework-installed-twice]", "export PYTHONNOUSERSITE=1", "", |r| {
        r.frameworks[TORCH].package.directory = USER_SITE.into();
        r.frameworks[TORCH].hidden_copy = Some(package("torch", "2.8.0"));
    }),
    ("error[framework-lacks-cuda-libraries]", "install 'jax[cuda12]==0.10.2'", "", |r| {
        r.frameworks[JAX].loses_gpu().missing_libraries.push("libcudnn.so".into());
    }),
    ("error[framework-sees-no-gpu]", "unset JAX_PLATFORMS", "", |r| {
        set(r, "JAX_PLATFORMS", "cpu");
        r.frameworks[JAX].loses_gpu();
    }),
    ("error[framework-sees-no-gpu]", "unset JAX_PLATFORMS", "", |r| {
        set(r, "JAX_PLATFORMS", "cuda");
        let mut jax = framework("jax", "0.10.2", Stack::Cpu, "", "");
        jax.raises(Step::Query, "AssertionError: ").attempt.as_mut().unwrap().devices = None;
        *r = Report { python: r.python.take(), frameworks: vec![jax], ..bare() };
    }),
    ("error[framework-sees-no-gpu]", "unset NUMBA_ENABLE_CUDASIM", "", |r| {
        set(r, "NUMBA_ENABLE_CUDASIM", "1");
        r.frameworks = vec![framework("numba", "0.68.0", Stack::Cuda, "", "")];
        r.frameworks[0].loses_gpu();
    }),
    (
        "error[conda-icd-dir-empty]",
        "conda install -c conda-forge -p /env ocl-icd-system",
        "",
        |r| {
            r.python.as_mut().unwrap().hides_system_opencl = true;
            r.devices.push(Device {
                id: "opencl/0".into(),
                backend: Backend::Opencl,
                ..r.devices[0].clone()
            });
            r.frameworks = vec![framework("pyopencl", "2025.1", Stack::Opencl, "", "")];
            r.frameworks[0].loses_gpu().package.installer = Installer::Conda;
        },
    ),
    ("error[package-built-for-wrong-backend]", "--upgrade 'tensorflow[and-cuda]'", "h100", |r| {
        r.frameworks = vec![framework("tensorflow", "2.23.0.dev20261201", Stack::Cpu, "", "")];
        r.frameworks[0].package.name = "tf-nightly-cpu".into();
    }),
    ("error[cuda-arch-not-in-binary]", "-m venv --system-site-packages ~/gpu-env", "sm_120", |r| {
        only_torch(r);
        r.python.as_mut().unwrap().is_externally_managed = true;
    }),
    ("error[framework-installed-twice]", "export PYTHONNOUSERSITE=1", "", |r| {
        let old = Distribution { directory: USER_SITE.into(), ..package("numpy", "1.24.4") };
        let hides = Some(package("numpy", "2.4.6"));
        for it in &mut r.frameworks[..TRITON] {
            it.raises(Step::Open, "AttributeError: module 'numpy' has no attribute 'dtypes'");
            it.dependencies.push(Dependency {
                package: old.clone(),
                unmet_specifier: None,
                hides: hides.clone(),
            });
        }
    }),
    ("error[framework-fails]", "install 'numpy>=2.0'", "", |r| {
        let jax = r.frameworks[JAX].raises(Step::Open, "ImportError: numpy.core.multiarray failed");
        jax.missing_libraries.push("libcudnn.so".into());
        for (name, wanted) in [("ml-dtypes", ">=0.5"), ("numpy", ">=2.0")] {
            let unmet_specifier = Some(wanted.into());
            jax.dependencies.push(Dependency {
                package: package(name, "0.4"),
                unmet_specifier,
                hides: None,
            });
        }
    }),
    ("error[framework-fails]", "--force-reinstall --no-deps jax==0.10.2", "h100", |r| {
        r.frameworks[JAX].is_removed = true;
    }),
    ("warning[cuda-wheels-mixed]", "'nvidia-cudnn-cu12<10,>=9.8'", "h100", |r| {
        r.frameworks[JAX].lacks(
            package("jax", "0.10.2"),
            ("nvidia-cudnn-cu12", "<10,>=9.8"),
            "9.1.0",
        );
    }),
    ("error[cuda-arch-not-in-binary]", "unset PYTHONPATH", "sm_120", |r| {
        set(r, "PYTHONPATH", "/sw/torch");
        only_torch(r).package.directory = "/sw/torch".into();
    }),
    ("error[cuda-arch-not-in-binary]", "go back to /project/uv.lock", "sm_120", |r| {
        only_torch(r);
        r.python.as_mut().unwrap().lock_file = Some("/project/uv.lock".into());
    }),
    ("error[cuda-arch-not-in-binary]", "/env/bin/python -m pip install torch", "sm_120", |r| {
        only_torch(r).package.installer = Installer::Conda;
    }),
    ("error[framework-fails]", "--verbose", "", |r| {
        r.frameworks[TORCH].raises(Step::Launch, "RuntimeError: it broke");
        // What builds on it is not why.
        r.frameworks[TORCH].lacks(package("torchvision", "0.21.0"), ("torch", "==2.6.0"), "2.5.1");
    }),
    ("warning[jit-lacks-host-compiler]", "export CC=gcc", "", |r| {
        let message =
            "RuntimeError: Failed to find C compiler. Please specify via CC environment variable.";
        r.frameworks[TRITON].raises(Step::Launch, message);
    }),
    ("warning[jit-lacks-host-compiler]", "export CC=gcc", "", |r| {
        let message = "  File \"/env/triton/runtime/build.py\", line 51, in _build\n\
            \x20 File \"/usr/lib/python3.12/subprocess.py\", line 1955, in _execute_child\n\
            FileNotFoundError: [Errno 2] No such file or directory: 'nvc'";
        r.frameworks[TRITON].raises(Step::Launch, message);
    }),
    ("error[cuda-arch-not-in-binary]", "unset CUDA_FORCE_PTX_JIT", "", |r| {
        r.set("CUDA_FORCE_PTX_JIT", "1");
        only_torch(r).raises(Step::Launch, "AcceleratorError: CUDA error");
    }),
    ("error[framework-fails]", "-m pip install 'numpy<2.1'", "", |r| {
        r.python.as_mut().unwrap().conda = Some("conda".into());
        let torch = only_torch(r).raises(Step::Open, "ImportError: it needs NumPy 2.0 or less");
        torch.package.installer = Installer::Conda;
        let (package, unmet_specifier) = (package("numpy", "2.2.6"), Some("<2.1".into()));
        torch.dependencies.push(Dependency { package, unmet_specifier, hides: None });
    }),
    ("error[numpy-abi-mismatch]", "install \"numpy<2\" jax==0.10.2", "", |r| {
        r.frameworks[JAX].raises(Step::Open, "AttributeError: _ARRAY_API not found");
    }),
    ("error[oneapi-wheels-conflict]", "install 'intel-sycl-rt>=2026.0'", "", |r| {
        let mut dpctl = framework("dpctl", "0.22.1", Stack::Sycl, "2025.1", "");
        dpctl.raises(Step::Open, "ImportError: libsycl.so.9: cannot open shared object file");
        dpctl.lacks(package("dpctl", "0.22.1"), ("intel-sycl-rt", ">=2026.0"), "2025.1.1");
        dpctl.missing_libraries.push("libsycl.so.9".into());
        r.frameworks = vec![dpctl];
    }),
    ("note[python-packages-mismatched]", "/env/bin/python -m pip check", "", |r| {
        let mut numba = framework("numba", "0.68.0", Stack::Cuda, "", "");
        numba.raises(Step::Launch, "AttributeError: module 'numpy' has no attribute 'row_stack'");
        r.frameworks.push(numba);
    }),
    ("error[python-packages-mismatched]", "an older NumPy", "", |r| {
        let torch = only_torch(r)
            .raises(Step::Launch, "AttributeError: module 'numpy' has no attribute 'row_stack'");
        torch.meets("/sw", "libnccl.so.2", FoundBy::Preload);
    }),
];

fn diagnose(target: &str, fault: fn(&mut Report)) -> Vec<Finding> {
    let mut report = healthy();
    fault(&mut report);
    let named = Vec::from_iter(Arch::parse(target).map(|arch| arch.device(target)));
    for framework in report.frameworks.iter_mut().filter(|_| !named.is_empty()) {
        (framework.outcome, framework.attempt) = (Outcome::Skipped, Some(Attempt::default()));
    }
    let machines =
        if named.is_empty() { Machines::Here(Vec::new()) } else { Machines::Named(&named) };
    let saved = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
    answer(Question::WillItRun, saved, machines, &POLICY).findings
}

pub fn findings() -> impl Iterator<Item = Vec<Finding>> {
    CASES.iter().map(|&(_, _, target, fault)| diagnose(target, fault))
}

#[test]
fn each_fault_gives_one_finding_with_its_fix() {
    let is_wrong = |((heading, words, ..), findings): &(&Case, Vec<Finding>)| match &findings[..] {
        [only] => {
            format!("{}[{}]", only.severity, only.id) != *heading
                || !only.fix.iter().any(|line| String::from(line.clone()).contains(words))
        }
        _ => true,
    };
    let wrong: Vec<_> = CASES.iter().zip(findings()).filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_works_gives_no_finding() {
    assert_eq!(diagnose("", |_| {}), []);
    assert_eq!(diagnose("sm_89", |_| {}), []);
    let with_ptx =
        |r: &mut Report| _ = only_torch(r).rebuilt("2.5.1", Stack::Cuda, "12.4", "compute_90");
    assert_eq!(diagnose("sm_120", with_ptx), []);
    let with_newer_nccl = |r: &mut Report| {
        r.frameworks[TORCH].lacks(
            package("torch", "2.5.1"),
            ("nvidia-nccl-cu12", "==2.21.5"),
            "2.27.3",
        );
    };
    assert_eq!(diagnose("", with_newer_nccl), []);
    // As under cuda-compat.
    let beyond_the_driver =
        |r: &mut Report| r.frameworks[JAX] = framework("jax", "0.10.2", Stack::Cuda, "13", "");
    assert_eq!(diagnose("", beyond_the_driver), []);
}

#[test]
fn each_cause_that_a_framework_names_is_in_the_source() {
    let mut named = frameworks().iter().flat_map(|definition| &definition.mismatch);
    assert!(named.all(|id| causes::find(id).is_some()));
}
