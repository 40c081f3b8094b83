use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::framework;
use crate::needs;
use crate::support::rigs::{installed, skip};
use crate::support::*;

const CUPY: &str = include_str!("../../fixtures/python/stand_in_cupy.py");

/// A virtual environment in `env`, with nothing in it.
struct Venv {
    shell: Shell,
    /// Its `site-packages`, as the shell's files are named.
    site: String,
}

impl Venv {
    fn new() -> Option<Self> {
        let (shell, python) = (Shell::new(), installed("python3", "/usr/bin/python3")?);
        shell.run_program(python, &["-m", "venv", "--without-pip", "env"]).expect(0, &[]);
        let version = shell.path("env/lib").read_dir().unwrap().next()?.unwrap().file_name();
        Some(Self { site: format!("env/lib/{}/site-packages", version.to_str()?), shell })
    }

    /// With the stand-in for CuPy, on a node with one GPU.
    fn with_cupy(driver_script: &str) -> Option<Self> {
        let mut venv = Self::new()?;
        venv.install("cupy_cuda12x-13.3.0", &[], &[("cupy.py", CUPY)]);
        let compiler = ("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "");
        venv.install("nvidia_cuda_nvrtc_cu12-12.4.127", &[], &[compiler]);
        venv.shell.nvidia_node(1);
        venv.shell.stand_in(StandIn::Cuda, driver_script)?;
        Some(venv)
    }

    fn install(&self, package: &str, requires: &[&str], files: &[(&str, &str)]) {
        install(&self.shell, &self.site, package, requires, files);
    }

    fn report(&self, arguments: &[&str]) -> Report {
        self.shell.report(&[&["python", "env"], arguments].concat())
    }

    fn failing(&mut self, how: &str, arguments: &[&str]) -> Report {
        self.shell.set("STANDIN_CUPY", how);
        self.report(arguments)
    }

    fn faulty_library(&self) -> PathBuf {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/python/faulty.c");
        let options = ["-shared", "-fPIC", "-Wall", "-Werror", source, "-o", "libfaulty.so"];
        self.shell.run_program("cc", &options).expect(0, &[]);
        self.shell.path("libfaulty.so")
    }
}

fn install(shell: &Shell, site: &str, package: &str, requires: &[&str], files: &[(&str, &str)]) {
    let write = |name: &str, text: &str| shell.write(&format!("{site}/{name}"), text);
    let requires = requires.iter().map(|line| format!("Requires-Dist: {line}\r\n"));
    write(&format!("{package}.dist-info/METADATA"), &String::from_iter(requires));
    write(&format!("{package}.dist-info/INSTALLER"), "pip\n");
    let record = files.iter().map(|(name, text)| format!("{name},sha256=0,{}\r\n", text.len()));
    write(&format!("{package}.dist-info/RECORD"), &String::from_iter(record));
    files.iter().for_each(|(name, text)| _ = write(name, text));
}

#[test]
fn a_healthy_environment_takes_a_few_lines_and_is_left_as_it_was() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        venv.shell.write("json.py", "raise SystemExit('the working directory was imported from')");
        let temporary = venv.shell.write("tmp/kept", "").parent()?.to_owned();
        venv.shell.set("TMPDIR", temporary);
        let files = || venv.shell.run_program("find", &["env", "tmp"]).stdout;
        let before = files();
        let run = venv.shell.run(&["python", "env"]);
        let run = run.expect(0, &["cupy 13.3.0 CUDA 12 passed on cuda:0", "No problem found."]);
        assert_eq!((run.stdout.lines().count(), files()), (6, before));

        venv.shell.write("saved.json", venv.report(&[]).to_string());
        assert_eq!(venv.shell.run(&["show", "saved.json"]).stdout, run.stdout);
        Some(())
    });
}

#[test]
fn an_environment_is_found_by_any_of_its_names() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        let prefix = venv.shell.path("env");
        venv.shell.write("train", format!("#!{}/bin/python\n", prefix.display()));
        for name in ["env/", "env/bin", "env/bin/python3", &venv.site, "train"] {
            venv.shell.run(&["python", name]).expect(0, &["passed on cuda:0"]);
        }
        venv.shell.run(&["inspect", "train"]).expect(2, &["sycl-doctor python train"]);
        venv.shell.run(&["inspect", "env"]).expect(0, &["sycl-doctor python env"]);
        venv.shell.set("VIRTUAL_ENV", prefix).run(&["python"]).expect(0, &["passed on cuda:0"]);
        Some(())
    });
}

#[test]
fn what_is_no_working_environment_gets_a_clear_message() {
    needs(|| {
        let mut shell = Venv::new()?.shell;
        shell.run(&["python", "env"]).expect(0, &["No GPU framework is installed", "torch"]);
        shell.run(&["python", "nowhere"]).expect(2, &["nowhere: No such file"]);
        shell.run(&["python", "home"]).expect(2, &["home is not a Python environment"]);
        shell.run(&["python", "/bin/true"]).expect(2, &["is not a Python environment"]);
        shell.link("moved/bin/python", "/opt/gone/python3.9");
        shell.run(&["python", "moved"]).expect(2, &["/opt/gone/python3.9, which does not exist"]);
        shell.write("damaged/bin/python", "text");
        shell.run(&["python", "damaged"]).expect(2, &["cannot be started"]);
        shell.set("PYTHONHOME", "/opt/gone");
        shell.run(&["python", "env"]).expect(2, &["encodings", "unset PYTHONHOME"]);
        Some(())
    });
}

#[test]
fn a_crash_or_a_hang_names_its_library() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        let library = venv.faulty_library();
        for (how, timeout, outcome) in [("crash", "60", "crashed"), ("hang", "4", "timed_out")] {
            let report =
                venv.failing(&format!("{how} {}", library.display()), &["--timeout", timeout]);
            assert_eq!(framework(&report, "cupy")["outcome"], outcome);
            assert_eq!(report.findings(), ["framework-fails"]);
            report.assert_first("framework-fails", &["on cuda:0, in libfaulty.so"]);
        }
        eventually("no process is left", || venv.shell.processes().is_empty());
        Some(())
    });
}

#[test]
fn frameworks_are_imported_side_by_side() {
    needs(|| {
        let venv = Venv::with_cupy("")?;
        let waiting_for = |other: &str| {
            let here = venv.shell.path("").display().to_string();
            format!(
                "import os, time\nos.mkdir('{here}/' + __name__)\nwhile not os.path.exists('{here}/{other}'): time.sleep(0.01)\n"
            )
        };
        venv.shell.write(&format!("{}/cupy.py", venv.site), waiting_for("numba") + CUPY);
        venv.install("numba-0.60.0", &[], &[("numba.py", &waiting_for("cupy"))]);
        assert_eq!(framework(&venv.report(&["--timeout", "30"]), "cupy")["outcome"], "passed");
        Some(())
    });
}

#[test]
fn each_way_of_failing_gets_its_own_finding() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        for (how, outcome, id) in [
            ("wrong", "failed", "framework-fails"),
            ("full", "busy", "device-busy"),
            ("none", "skipped", "framework-sees-no-gpu"),
            (
                "raise libcublas.so.12: cannot open shared object file",
                "failed",
                "framework-lacks-cuda-libraries",
            ),
            (
                "raise no libcublas.so.12\nonly libnvrtc.so.12",
                "failed",
                "framework-lacks-cuda-libraries",
            ),
            ("raise /lib/libc.so.6: version `GLIBC_2.99' not found", "failed", "glibc-too-old"),
        ] {
            let report = venv.failing(how, &[]);
            assert_eq!(report.findings(), [id], "{how}");
            assert_eq!(framework(&report, "cupy")["outcome"], outcome, "{how}");
        }
        let no_driver = "raise libcuda.so.1: cannot open shared object file";
        assert_eq!(venv.failing(no_driver, &["--target", "a100"]).findings(), [""; 0]);
        Some(())
    });
}

#[test]
fn an_absent_dependency_counts_once_it_is_the_module_that_is_not_found() {
    needs(|| {
        let venv = Venv::with_cupy("")?;
        let requires = ["Fast_RLock>=0.5", "colorama; sys_platform == 'win32'"];
        let with_code = |code: &str| {
            venv.install("cupy_cuda12x-13.3.0", &requires, &[("cupy.py", code)]);
            venv.shell
                .write(&format!("{}/cupy_cuda12x-13.3.0.dist-info/INSTALLER", venv.site), "uv");
            venv.shell.run(&["python", "env"])
        };
        with_code(CUPY).expect(0, &["No problem found"]);
        with_code("import fast_rlock").expect(1, &["lacks fast-rlock", " cupy-cuda12x==13.3.0"]);
        let reworded = "try: import fast_rlock\nexcept ImportError: raise ImportError('it broke')";
        with_code(reworded).expect(1, &["lacks fast-rlock"]);
        with_code("import undeclared").expect(1, &["python-module-missing", "uv pip"]);
        Some(())
    });
}

#[test]
fn a_device_that_fails_without_the_framework_too_is_to_blame() {
    needs(|| {
        let report = Venv::with_cupy("wrong=1")?.failing("wrong", &[]);
        assert_eq!(report.findings(), ["wrong-results"]);
        Some(())
    });
}

#[test]
fn a_framework_that_found_an_exclusive_gpu_taken_is_tried_again() {
    needs(|| {
        let mut venv = Venv::with_cupy("mode=3")?;
        let report =
            venv.failing(&format!("exclusive {}", venv.shell.path("taken").display()), &[]);
        assert!(report.findings().is_empty() && framework(&report, "cupy")["outcome"] == "passed");
        Some(())
    });
}

#[test]
fn a_copy_on_pythonpath_is_put_out_of_the_way() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;

        let other = "module/site-packages";
        install(&venv.shell, other, "cupy_cuda11x-12.0.0", &[], &[("cupy.py", "raise OSError")]);
        let path = venv.shell.path(other);
        venv.shell.set("PYTHONPATH", path);
        let report = venv.report(&[]);
        assert_eq!(report.findings(), ["framework-installed-twice"]);
        venv.shell.apply_fix(&report);
        assert_eq!(venv.report(&[]).findings(), [""; 0]);
        Some(())
    });
}

#[test]
fn a_conda_environment_is_tried_as_the_active_one() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        venv.shell.write("env/conda-meta/history", "");
        let check = "import os, sys\nassert os.environ['CONDA_PREFIX'] == sys.prefix\n";
        venv.shell.write(&format!("{}/cupy.py", venv.site), format!("{check}{CUPY}"));
        venv.shell.set("CONDA_PREFIX", "/opt/base");
        assert_eq!(framework(&venv.report(&[]), "cupy")["outcome"], "passed");
        Some(())
    });
}

#[test]
fn a_safe_path_changes_nothing() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        venv.shell
            .set("PYTHONSAFEPATH", "1")
            .run(&["python", "env"])
            .expect(0, &["passed on cuda:0"]);
        Some(())
    });
}

#[test]
fn packages_for_another_python_are_named_once_an_import_fails_in_them() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        let module = venv.shell.write("sw/lib/python3.4/site-packages/numpy.py", "import _umath");
        venv.shell.set("PYTHONPATH", module.parent()?);
        assert_eq!(venv.report(&[]).findings(), [""; 0]);
        venv.shell.write(&format!("{}/numpy.py", venv.site), "");
        venv.shell.write(&format!("{}/cupy.py", venv.site), format!("import numpy\n{CUPY}"));
        let report = venv.report(&[]);
        report.assert_first("framework-fails", &["packages for Python 3.4"]);
        venv.shell.apply_fix(&report);
        assert_eq!(venv.report(&[]).findings(), [""; 0]);
        Some(())
    });
}

#[test]
fn a_file_with_a_frameworks_name_is_found_beside_the_script_and_on_the_path() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        let stray = venv.shell.write("project/cupy.py", "");
        venv.shell.write(
            "project/train.py",
            format!("#!{}\n", venv.shell.path("env/bin/python").display()),
        );
        let (id, words) = ("framework-installed-twice", ["a file named cupy.py"]);
        venv.shell.report(&["python", "project/train.py"]).assert_first(id, &words);
        venv.shell.write("project/fit.py", "import cupy\ncupy.ones(4)\n");
        let failed = venv.shell.run(&["run", "--", "env/bin/python", "project/fit.py"]);
        assert!(failed.stderr.contains(words[0]), "{}", failed.stderr);
        venv.shell.set("PYTHONPATH", stray.parent()?);
        let report = venv.report(&[]);
        report.assert_first(id, &words);
        venv.shell.apply_fix(&report);
        assert_eq!(venv.report(&[]).findings(), [""; 0]);
        Some(())
    });
}

#[test]
fn a_build_that_the_files_do_not_tell_is_not_cleared() {
    needs(|| {
        let venv = Venv::new()?;
        venv.install("torch-2.9.0a0", &[], &[("torch.py", "")]);
        let for_h100 = || venv.shell.run(&["python", "env", "--target", "h100"]);
        assert!(!for_h100().expect(0, &["Not judged"]).stdout.contains("No problem"));
        let files = [("torch/version.py", "\ncuda = '11.7'"), ("torch/lib/libtorch_cuda.so", "")];
        venv.install("torch-2.9.0a0", &[], &files);
        for_h100().expect(0, &["CUDA 11.7", "Not judged"]);
        // Before release 2.0, the kernels are in further libraries.
        let code = include_bytes!("../../fixtures/programs/bare/fill-sm_80.cubin");
        venv.shell.write(&format!("{}/torch/lib/libtorch_cuda_cu.so", venv.site), code);
        for_h100().expect(1, &["has no code for sm_90"]);
        Some(())
    });
}

#[test]
fn the_installers_records_show_what_was_mixed() {
    needs(|| {
        let venv = Venv::with_cupy("")?;
        let (cudnn, target) = ("nvidia/cudnn/lib/libcudnn.so.9", ["--target", "a100"]);
        let requires = ["nvidia-cudnn-cu12 (==9.1.0)"];
        venv.install("cupy_cuda12x-13.3.0", &requires, &[]);
        venv.install("nvidia_cudnn_cu12-9.1.0", &[], &[(cudnn, "twelve")]);
        assert_eq!(venv.report(&target).findings(), [""; 0]);

        venv.shell.write("env/conda-meta/cupy-13.0.0-py311_0.json", "{}");
        venv.report(&target)
            .assert_first("framework-installed-twice", &["over conda's cupy 13.0.0"]);
        std::fs::remove_dir_all(venv.shell.path("env/conda-meta")).unwrap();

        venv.install("nvidia_cudnn_cu13-9.19.0", &[], &[(cudnn, "thirteen")]);
        let report = venv.report(&target);
        assert_eq!(report.findings(), ["cuda-wheels-mixed"]);
        let words = ["uninstall -y nvidia-cudnn-cu13", "--no-deps nvidia-cudnn-cu12==9.1.0"];
        report.assert_first("cuda-wheels-mixed", &words);
        Some(())
    });
}

#[test]
fn a_plugin_must_be_of_jaxs_release_or_of_jaxlibs() {
    needs(|| {
        let venv = Venv::new()?;
        let requires =
            ["jaxlib<=0.10.2,>=0.10.1", "jax-cuda12-plugin==0.10.2; extra == \"cuda12\""];
        venv.install("jax-0.10.2", &requires, &[]);
        venv.install("jaxlib-0.10.1", &[], &[]);
        let unmet = || framework(&venv.report(&["--target", "a100"]), "jax")["unmet"].clone();
        venv.install("jax_cuda12_plugin-0.9.0", &[], &[]);
        assert_eq!(unmet()[0]["installed"], "0.9.0");
        venv.install("jax_cuda12_plugin-0.10.1", &[], &[]);
        assert!(unmet().is_null());
        Some(())
    });
}

#[test]
fn a_ticket_holds_the_frameworks_without_private_paths() {
    needs(|| {
        let mut venv = Venv::with_cupy("")?;
        let prefix = venv.shell.link("home/secret-project", venv.shell.path("env"));
        venv.shell.set("STANDIN_CUPY", format!("raise cannot read {}/x", prefix.display()));
        let run = venv.shell.run(&["ticket", "--python", prefix.to_str()?]);
        let run = run.expect(1, &["## Python", "cupy 13.3.0 CUDA 12 failed at import"]);
        assert!(!run.stdout.contains("secret-project"), "{}", run.stdout);
        let run = venv.shell.set("VIRTUAL_ENV", prefix).run(&["ticket"]);
        run.expect(0, &["cupy 13.3.0 CUDA 12 not tried"]);
        Some(())
    });
}

#[test]
fn neither_root_nor_check_runs_what_it_should_not() {
    needs(|| {
        let venv = Venv::with_cupy("")?;
        let mark = venv.shell.path("ran");
        let line = format!("import os; os.makedirs({:?}, exist_ok=True)\n", mark.to_str()?);
        let startup = venv.shell.write(&format!("{}/startup.pth", venv.site), line);
        venv.shell.report(&["check", "--python", "env/bin/python"]);
        assert!(!mark.exists());
        if !rustix::process::geteuid().is_root() {
            return skip("root");
        }
        let hidden =
            venv.shell.write(&format!("{}/.hidden.pth", venv.site), "../../../../added\r\n");
        let added = venv.shell.write("added/sitecustomize.py", "");
        for (open, mode) in
            [(startup, 0o644), (hidden, 0o644), (added, 0o644), (venv.shell.path("env/bin"), 0o755)]
        {
            set_permissions(&open, Permissions::from_mode(0o777)).unwrap();
            venv.shell.run(&["python", "env"]).expect(0, &["CUDA 12", "root only read the files"]);
            assert!(!mark.exists());
            set_permissions(&open, Permissions::from_mode(mode)).unwrap();
        }
        assert!(framework(&venv.report(&[]), "cupy")["outcome"] == "passed" && mark.exists());
        Some(())
    });
}
