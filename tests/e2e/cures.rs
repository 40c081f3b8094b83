//! Faults made from real parts: the cause comes first, and pasting its fix cures it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::needs;
use crate::support::rigs::{installed, rig, skip};
use crate::support::*;

/// Checks the diagnosis, applies its fix, and returns the report that follows.
#[track_caller]
fn cure(shell: &mut Shell, arguments: &[&str], cause: &str, evidence: &[&str]) -> Report {
    let report = shell.report(arguments);
    report.assert_first(cause, evidence);
    shell.apply_fix(&report);
    let report = shell.report(arguments);
    assert!(!report.findings().contains(&cause), "{:#}", report["findings"]);
    report
}

/// The loader from Intel's wheel, with just what it needs.
fn use_khronos_loader(shell: &mut Shell) -> Option<()> {
    for name in ["libOpenCL.so.1", "libsvml.so", "libirng.so", "libimf.so", "libintlc.so.5"] {
        shell.link(&format!("loader/{name}"), rig("wheels-2025")?.join("lib").join(name));
    }
    shell.add_libraries(shell.path("loader"));
    Some(())
}

fn sycl_ls(shell: &Shell, prefix: &Path) -> String {
    shell.run_program(prefix.join("bin/sycl-ls"), &[]).stdout
}

/// A copy of a rig's libraries in `prefix/lib`, with those that start with `moved` in `prefix/aside`.
/// They are hard links where possible, since a symbolic one would lead `$ORIGIN` back to the rig.
fn split_copy(shell: &Shell, from: &Path, moved: &str, aside: &str) -> PathBuf {
    for directory in ["prefix/lib", &format!("prefix/{aside}")] {
        std::fs::create_dir_all(shell.path(directory)).unwrap();
    }
    for file in
        std::fs::read_dir(from).unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
    {
        let name = file.file_name().into_string().unwrap();
        let to = shell.path(&format!(
            "prefix/{}/{name}",
            if name.starts_with(moved) { aside } else { "lib" }
        ));
        let real = file.path().canonicalize().unwrap();
        std::fs::hard_link(&real, &to).or_else(|_| std::fs::copy(&real, &to).map(drop)).unwrap();
    }
    shell.path("prefix/lib")
}

#[test]
fn the_toolkits_stub_libcuda() {
    needs(|| {
        let mut shell = Shell::new();
        shell.link(
            "stubs/libcuda.so.1",
            rig("cuda")?.join("targets/x86_64-linux/lib/stubs/libcuda.so"),
        );
        shell.add_libraries(shell.path("stubs")).stand_in(StandIn::Cuda, "")?;
        assert_eq!(
            cure(&mut shell, &["check"], "cuda-stub-library", &["CUDA_ERROR_STUB_LIBRARY"])
                .outcomes("cuda/0"),
            ["passed"; 2]
        );
        Some(())
    });
}

#[test]
fn the_wheels_broken_icd_file() {
    for is_read in [true, false] {
        needs(|| {
            let (mut shell, venv) = (Shell::new(), rig("wheels-2025")?);
            shell.add_libraries(venv.join("lib"));
            if is_read {
                shell.set("OCL_ICD_VENDORS", venv.join("etc/OpenCL/vendors"));
            }
            let report = shell.check();
            report.assert_first("icd-library-missing", &["/opt/anaconda1", "\"error\""]);
            shell.apply_fix(&report);
            let report = shell.check();
            assert_eq!(report.outcomes(INTEL), ["passed"; 3]);
            assert_ne!(report["status"], "error");
            Some(())
        });
    }
}

#[test]
fn an_icd_file_saved_on_windows_under_either_loader() {
    for khronos in [false, true] {
        needs(|| {
            let text = format!("{}\r\n", pocl()?.display());
            let utf16: Vec<u8> =
                format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
            for contents in
                [text.clone().into_bytes(), format!("\u{feff}{}", text.trim()).into_bytes(), utf16]
            {
                let mut shell = Shell::new();
                if khronos {
                    use_khronos_loader(&mut shell)?;
                }
                shell.write("vendors/pocl.icd", contents);
                cure(&mut shell, &["list"], "icd-file-malformed", &["pocl.icd"]).device(POCL);
            }
            Some(())
        });
    }
}

#[test]
fn a_cpu_runtime_without_its_tbb() {
    needs(|| {
        let mut shell = Shell::new();
        let libraries =
            split_copy(&shell, &rig("wheels-2025")?.join("lib"), "libtbb", "tbb/2022.3/lib");
        shell.add_libraries(&libraries).register(libraries.join("libintelocl.so"));
        shell.check().assert_problems(&["icd-dependency-missing"]);
        assert_eq!(
            cure(&mut shell, &["check"], "icd-dependency-missing", &["libtbb.so.12"])
                .outcomes(INTEL),
            ["passed"; 3]
        );
        Some(())
    });
}

#[test]
fn adapters_without_their_umf() {
    needs(|| {
        let (mut shell, venv) = (Shell::new(), rig("wheels-2025")?);
        let libraries = split_copy(&shell, &venv.join("lib"), "libumf", "umf/1.0/lib");
        shell.add_libraries(&libraries).register(libraries.join("libintelocl.so"));
        assert_ne!(shell.run_program(program("spir64"), &[]).status, Some(0));
        assert_eq!(
            cure(&mut shell, &["check"], "oneapi-env-incomplete", &["libumf.so.1"]).device(INTEL)["selector"],
            "opencl:0"
        );
        assert_eq!(shell.run_program(program("spir64"), &[]).status, Some(0));
        Some(())
    });
}

#[test]
fn pocls_libstdcxx_making_intels_runtime_vanish() {
    needs(|| {
        let mut shell = Shell::new();
        // The Khronos loader keeps the order of this list.
        use_khronos_loader(&mut shell)?;
        shell.set(
            "OCL_ICD_FILENAMES",
            format!("{}:{}", pocl()?.display(), intel_cpu("oneapi-2025")?.display()),
        );
        assert_eq!(
            cure(&mut shell, &["check"], "icd-libstdcxx-clash", &["CXXABI", "libpocl"])
                .devices()
                .len(),
            2
        );
        Some(())
    });
}

#[test]
fn ocl_icd_ignoring_the_list_of_file_names() {
    needs(|| {
        let mut shell = Shell::new();
        system_opencl_loader()?;
        shell.register(oclgrind()?).set("OCL_ICD_FILENAMES", pocl()?);
        assert_eq!(
            cure(&mut shell, &["list"], "ocl-icd-filenames-ignored", &["libpocl"]).devices().len(),
            2
        );
        Some(())
    });
}

#[test]
fn condas_loader_passing_over_the_systems_drivers() {
    needs(|| {
        let mut shell = Shell::new();
        pocl()?;
        shell
            .unset("OCL_ICD_VENDORS")
            .unset("SYCL_DOCTOR_HOST_ROOT")
            .add_libraries(rig("oneapi-2025")?.join("lib"));
        // This reads the real machine, where a scheduler's commands would bring a note of their own.
        shell.link("bin/mktemp", "/usr/bin/mktemp");
        shell.link("bin/env", "/usr/bin/env");
        shell.set("PATH", shell.path("bin"));
        let report = cure(&mut shell, &["list"], "conda-icd-dir-empty", &["libpocl"]);
        assert_ne!(report.device(POCL)["id"], report.device(INTEL)["id"]);
        Some(())
    });
}

#[test]
fn pocl_devices_naming_what_pocl_lacks() {
    needs(|| {
        let mut shell = Shell::new();
        shell.register(pocl()?).set("POCL_DEVICES", "none");
        assert!(!shell.check().findings().contains(&"cpu-opencl-runtime-missing"));
        cure(&mut shell, &["list"], "pocl-devices-unknown", &["POCL_DEVICES=none"]).device(POCL);
        Some(())
    });
}

#[test]
fn sycl_conf_hiding_pocl() {
    for release in ["oneapi-2024", "oneapi-2025"] {
        needs(|| {
            let mut shell = Shell::new();
            let prefix = shell.load_oneapi(release)?;
            shell.register(pocl()?).check().assert_problems(&[]);
            assert!(!sycl_ls(&shell, &prefix).contains(POCL));
            cure(&mut shell, &["check"], "sycl-conf-hides-device", &["sycl.conf"]);
            assert!(sycl_ls(&shell, &prefix).contains(POCL));
            Some(())
        });
    }
}

#[test]
fn selectors_that_are_malformed_outdated_or_match_nothing() {
    let (syntax, nothing) = ("oneapi-selector-syntax", "oneapi-selector-matches-nothing");
    let mistakes = [
        ("opencl", syntax),
        ("opencl:cpu:0", syntax),
        ("opencl:CPU", syntax),
        ("opencl:cpu,acc", syntax),
        ("!opencl:1", syntax),
        ("", syntax),
        ("opencl:3", nothing),
    ];
    for (value, cause) in mistakes {
        needs(|| {
            let mut shell = Shell::new();
            let prefix = shell.load_oneapi("oneapi-2025")?;
            shell.set("ONEAPI_DEVICE_SELECTOR", value);
            assert!(!sycl_ls(&shell, &prefix).contains(INTEL), "{value}");
            cure(&mut shell, &["list"], cause, &[]).assert_problems(&[]);
            assert!(sycl_ls(&shell, &prefix).contains(INTEL), "{value}");
            Some(())
        });
    }
}

#[test]
fn a_wheel_runtime_shadowed_by_another_release() {
    needs(|| {
        let (mut shell, venv) = (Shell::new(), rig("wheels-2025")?);
        let (python, other) = (venv.join("bin/python"), rig("wheels-2025.1")?.join("lib"));
        shell
            .register(venv.join("lib/libintelocl.so"))
            .add_libraries(&other)
            .add_libraries(venv.join("lib"));
        assert_ne!(shell.run_program(program("spir64"), &[]).status, Some(0));
        cure(
            &mut shell,
            &["check", "--python", python.to_str()?],
            "mixed-oneapi-runtimes",
            &["2025.1", "2025.3"],
        )
        .assert_problems(&[]);
        assert_eq!(shell.run_program(program("spir64"), &[]).status, Some(0));
        Some(())
    });
}

#[test]
fn a_device_node_that_the_user_may_not_open() {
    needs(|| {
        if !rustix::process::geteuid().is_root() {
            return skip("root, to give a file to another group");
        }
        let mut shell = Shell::new();
        shell.intel_cards(1);
        let node = shell.path("root/dev/dri/renderD128");
        shell.stand_in(StandIn::LevelZero("GPU"), &format!("node={}", node.display()))?;
        std::os::unix::fs::chown(&node, Some(0), Some(109)).unwrap();
        std::fs::set_permissions(&node, std::fs::Permissions::from_mode(0o660)).unwrap();
        shell
            .write("root/etc/passwd", "root:x:0:0::/root:/bin/sh\nuser:x:65534:65534::/:/bin/sh\n");
        shell.write("root/etc/group", "render:x:109:\n");
        let check =
            |mut doctor: std::process::Command| Report::from_run(&Run::of(doctor.arg("--json")));
        let report = check(shell.unprivileged_doctor());
        report.assert_first(
            "render-group-missing",
            &["sudo usermod -aG render user", "\"layer\":\"device_node\",\"lost\":true"],
        );

        // The printed command, aimed at the made-up tree's group file; then a new session with the group.
        let usermod = installed("passwd", "/usr/sbin/usermod")?;
        let run = shell.run_program(
            usermod,
            &["--prefix", shell.path("root").to_str()?, "-aG", "render", "user"],
        );
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        check(shell.unprivileged_doctor()).assert_first("render-group-missing", &["newgrp render"]);
        let mut in_group = shell.unprivileged_doctor();
        std::os::unix::process::CommandExt::gid(&mut in_group, 109);
        assert_eq!(check(in_group).outcomes("level_zero/0"), ["passed"; 2]);
        Some(())
    });
}

/// Two oneAPI releases are registered, and an Intel GPU shows under OpenCL only.
#[test]
fn two_installations_and_no_level_zero() {
    needs(|| {
        let mut shell = Shell::new();
        shell.intel_cards(1);
        system_level_zero_loader()?;
        shell.stand_in(StandIn::Opencl("GPU"), "vendor=0x8086;bus=0x60")?;
        shell.load_oneapi("oneapi-2025")?;
        shell.register(intel_cpu("oneapi-2024")?);
        let mut report = shell.check();
        report.assert_problems(&["level-zero-not-installed", "duplicate-oneapi-installs"]);

        shell.stand_in(StandIn::LevelZero("ZE"), "")?;
        report = cure(&mut shell, &["list"], "duplicate-oneapi-installs", &["2024", "oneapi-2025"]);
        assert!(report.device(INTEL)["library"].as_str()?.contains("oneapi-2025"));
        assert_eq!(report.devices().len(), 3);
        Some(())
    });
}

/// A SYCL runtime with GPUs and no CPU device, and no root.
#[test]
fn no_cpu_device_beside_four_gpus() {
    needs(|| {
        let (mut shell, compiler, wheel) = (Shell::new(), rig("oneapi-2024")?, rig("wheels-2025")?);
        let own = split_copy(&shell, &compiler.join("lib"), "libintelocl", "not-installed");
        shell.nvidia_node(4);
        shell.stand_in(StandIn::Cuda, "devices=4")?;
        shell.add_libraries(&own).set("ONEAPI_DEVICE_SELECTOR", "*:cpu");
        // The rig holds what the printed pip command installs, so these two commands need do nothing.
        shell.link("home/opencl-cpu/lib", wheel.join("lib"));
        shell.link("home/opencl-cpu/bin/pip", "/bin/true");
        shell.link("bin/python3", "/bin/true");
        shell.set("PATH", format!("{}:/usr/bin:/bin", shell.path("bin").display()));
        let report = cure(
            &mut shell,
            &["check"],
            "cpu-opencl-runtime-missing",
            &["pip install intel-opencl-rt intel-cmplr-lib-rt"],
        );
        assert_eq!((report.devices().len(), report.outcomes(INTEL)), (5, vec!["passed"; 3]));
        let path = shell.run_program("printenv", &["LD_LIBRARY_PATH"]).stdout;
        assert!(path.trim_end().ends_with(shell.path("home/opencl-cpu/lib").to_str()?), "{path}");
        assert_eq!(
            report["sycl"]["runtimes"]["in_use"]["library"]["path"],
            own.join("libsycl.so.7").to_str()?
        );
        assert!(sycl_ls(&shell, &compiler).contains(INTEL));
        Some(())
    });
}

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/programs/sycl-2025").join(name)
}
