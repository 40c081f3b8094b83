//! `explain`: logs as people have them, codes, and the facts that settle a doubt.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::needs;
use crate::support::{BINARY, Report, Run, Shell, StandIn};

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// `explain` exits with 0 whatever it finds.
fn explain_in(shell: &Shell, arguments: &[&str]) -> Report {
    let run = shell.run(&[&["explain", "--json"], arguments].concat());
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    Report::parse(&run.stdout)
}

fn explain(name: &str) -> Report {
    explain_in(&Shell::new(), &[&fixture(name)])
}

fn explain_bytes(log: impl AsRef<[u8]>) -> Report {
    let shell = Shell::new();
    shell.write("job.log", log);
    explain_in(&shell, &["job.log"])
}

#[test]
fn what_went_well_gives_no_finding_and_no_error() {
    for entry in fs::read_dir(fixture("clean")).unwrap() {
        let path = entry.unwrap().path();
        let report = explain_bytes(fs::read(&path).unwrap());
        assert_eq!(report.findings(), [""; 0], "{path:?}");
        assert_eq!(report["log"]["errors"], serde_json::json!([]), "{path:?}");
    }
}

#[test]
fn case_a_is_a_target_that_was_not_linked() {
    explain("cases/a.log")
        .assert_first("sycl-target-not-linked", &["score = 500", "sycl-doctor inspect"]);
    let both = explain_in(&Shell::new(), &[&fixture("cases/a-build.log"), &fixture("cases/a.log")]);
    both.assert_first(
        "sycl-target-not-linked",
        &["confirmed", "a-build.log:5", "-fsycl -fsycl-targets=nvptx64-nvidia-cuda"],
    );
}

#[test]
fn the_failing_trace_alone_puts_a_dropped_target_just_ahead_of_a_missing_one() {
    let text = fs::read_to_string(fixture("cases/a.log")).unwrap();
    let report = explain_bytes(&text[text.rfind("$ SYCL_PI_TRACE").unwrap()..]);
    report.assert_first(
        "sycl-target-not-linked",
        &["possible", "score = 500", "sycl-doctor inspect"],
    );
    assert_eq!(report.findings()[1], "sycl-target-missing");
}

#[test]
fn a_listing_with_no_gpu_warns_only_if_a_gpu_is_expected() {
    let listing = "$ sycl-ls\n[opencl:cpu][opencl:0] Intel(R) OpenCL, AMD EPYC 7742 64-Core Processor \
        OpenCL 3.0 (Build 0) [2025.19.1.0.22_160000]\n";
    let alone = explain_bytes(listing);
    alone.assert_problems(&[]);
    assert_eq!(alone.findings().first(), Some(&"render-group-missing"));

    let card = "$ lspci | grep VGA\n03:00.0 VGA compatible controller: Intel Arc A770\n";
    assert!(explain_bytes(format!("{card}{listing}")).problems().contains(&"render-group-missing"));
}

#[test]
fn case_b_is_a_compiler_bug_on_a_node_with_two_more_faults() {
    let report = explain("cases/b.log");
    report.assert_first("sycl-mixed-targets-bug", &["likely", "one binary per target"]);
    for also in ["duplicate-oneapi-installs", "level-zero-not-installed"] {
        assert!(report.problems().contains(&also), "{:?}", report.findings());
    }
}

#[test]
fn case_c_is_an_invalid_target_and_no_cpu_runtime() {
    let report = explain("cases/c.log");
    report.assert_first("sycl-target-invalid", &["spir64_x86_64"]);
    report.assert_problems(&["sycl-target-invalid", "cpu-opencl-runtime-missing"]);
    let fix = report["findings"][1]["fix"].to_string();
    assert!(
        fix.contains("$LD_LIBRARY_PATH:}$HOME/opencl-cpu/lib") && !fix.contains("sudo"),
        "{fix}"
    );
}

#[test]
fn case_d_gets_no_linux_command_and_no_advice_that_was_tried() {
    let report = explain("cases/d.log");
    report.assert_first(
        "driver-cannot-consume-ir",
        &["which device was really selected", "AdaptiveCpp"],
    );
    assert!(report.findings().contains(&"computecpp-discontinued"));
    for finding in report["findings"].as_array().unwrap() {
        let fix = finding["fix"].to_string();
        assert!(
            ["ptx64", "export", "sudo", "sycl-doctor"].iter().all(|word| !fix.contains(word)),
            "{fix}"
        );
    }
    explain("corpus/072.log").assert_first("sycl-target-missing", &["ptx64"]);
}

#[test]
fn case_e_is_the_binding() {
    let report = explain("cases/e.log");
    report.assert_problems(&["julia-package-skew"]);
}

#[test]
fn a_numpy_that_is_absent_is_not_of_the_wrong_version() {
    let without = |module| {
        explain_bytes(format!(
            "ModuleNotFoundError: No module named '{module}'\n\
             ImportError: numpy._core.multiarray failed to import\n"
        ))
    };
    without("numpy").assert_first("python-module-missing", &[]);
    without("numpy._core").assert_first("numpy-abi-mismatch", &[]);
}

#[test]
fn a_command_that_was_tried_is_not_offered_again() {
    let error = "failed call to cuInit: CUDA_ERROR_UNKNOWN\n";
    explain_bytes(error).assert_first("nvidia-uvm-broken", &["$ sudo nvidia-modprobe"]);
    let again = explain_bytes(format!("$ sudo nvidia-modprobe -c 0 -u\n{error}"));
    again.assert_first("nvidia-uvm-broken", &["line 1 shows that this was already tried", "rmmod"]);
    assert!(!again["findings"].to_string().contains("$ sudo nvidia-modprobe"));
}

#[test]
fn a_mangled_log_gives_the_same_causes() {
    for name in ["cases/a.log", "cases/c.log", "corpus/034.log", "corpus/050.log", "corpus/052.log"]
    {
        let text = fs::read_to_string(fixture(name)).unwrap();
        let prefixed = |text: &str, prefix: &str| -> String {
            text.lines().map(|line| format!("{prefix}{line}\n")).collect()
        };
        let wrapped = textwrap::fill(&text, 60);
        let utf16 = std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
        let forms: [Vec<u8>; 7] = [
            text.replace('\n', "\r\n").into(),
            utf16.collect(),
            text.replace(' ', " \x1b[1;31m").into(),
            [b"\xff\xc3 \xe9t\xe9\n", text.as_bytes()].concat(),
            prefixed(&wrapped, "2025-01-31T09:00:00.5Z [rank3]: ").into(),
            prefixed(&wrapped, "> ").into(),
            format!("Hello, I get this: {} Any idea?", text.replace('\n', " ")).into(),
        ];
        let first = explain(name)["findings"][0]["id"].clone();
        for (number, form) in forms.iter().enumerate() {
            assert_eq!(explain_bytes(form)["findings"][0]["id"], first, "{name}, form {number}");
        }
    }
}

#[test]
fn a_thousand_ranks_give_one_finding_with_a_count() {
    let ranks: String =
        (0..1000).map(|rank| format!("{rank}: Error 802: system not yet initialized\n")).collect();
    let report = explain_bytes(format!("starting\n{ranks}"));
    report.assert_problems(&["fabric-manager-missing"]);
    report.assert_first("fabric-manager-missing", &["line 2 (first of 1000)"]);
}

#[test]
fn an_unknown_error_is_called_unknown_whatever_harmless_lines_precede_it() {
    let shell = Shell::new();
    let harmless = fs::read_to_string(fixture("corpus/060.log")).unwrap();
    shell.write("job.log", harmless + "FATAL: the wibbler wobbled \u{202e}\x07\n");
    assert_eq!(explain_in(&shell, &["job.log"]).findings(), [""; 0]);
    let text = shell.run(&["explain", "job.log"]).stdout;
    assert!(text.starts_with("It failed") && text.contains("line 4"), "{text}");
    assert!(!text.contains(['\u{202e}', '\x07']));
}

#[test]
fn it_takes_a_code_a_message_an_id_and_standard_input() {
    let shell = Shell::new();
    for code in ["-42", "INVALID_BINARY", "pi_error_invalid_binary"] {
        let text = shell.run(&["explain", code]).stdout;
        assert!(
            text.contains("PI_ERROR_INVALID_BINARY") && text.contains("[sycl-target-missing]"),
            "{text}"
        );
    }
    explain_in(&shell, &["0x78000001"])
        .assert_first("level-zero-not-installed", &["sycl-doctor check"]);
    explain_in(&shell, &["cudaErrorNoKernelImageForDevice"])
        .assert_first("cuda-arch-not-in-binary", &[]);
    explain_in(&shell, &["CUDA", "driver", "is", "a", "stub", "library"])
        .assert_first("cuda-stub-library", &[]);
    assert!(shell.run(&["explain", "error[ocloc-missing]"]).stdout.contains("llvm-foreach"));

    let mut command = shell.command(BINARY);
    let mut child = command
        .args(["explain", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"GTL library is not linked").unwrap();
    assert!(child.wait_with_output().unwrap().stdout.starts_with(b"error[cray-gtl-not-linked]"));
}

#[test]
fn input_that_is_no_log_is_refused_with_the_reason() {
    let shell = Shell::new();
    shell.write("job.log.gz", b"\x1f\x8b\x08");
    let refusals = [
        ("absent.log", "No such file"),
        ("home", "directory"),
        ("job.log.gz", "zcat"),
        (BINARY, "inspect"),
        ("/dev/zero", "device"),
        ("-123456", "no API"),
        ("ocloc", "did you mean ocloc-missing"),
    ];
    for (argument, reason) in refusals {
        let Run { status, stdout, stderr } = shell.run(&["explain", argument]);
        assert!(
            status == Some(2) && stdout.is_empty() && stderr.contains(reason),
            "{argument}: {stderr}"
        );
    }
}

#[test]
fn the_node_confirms_one_cause_and_rules_out_its_rivals() {
    needs(|| {
        let mut shell = Shell::new();
        shell.nvidia_node(1);
        shell.stand_in(StandIn::Cuda, "")?;
        fs::remove_file(shell.path("root/proc/driver/nvidia/version")).unwrap();
        fs::remove_file(shell.path("root/sys/bus/pci/devices/0000:10:00.0/driver")).unwrap();
        shell.script("CUDA", "devices=0");
        let log = "CUDA error: no CUDA-capable device is detected";
        explain_in(&shell, &[log]).assert_first("visible-devices-hides-gpu", &["possible"]);

        shell.write("node.json", shell.run(&["check", "--json"]).stdout);
        for facts in [&["--here"][..], &["--against", "node.json"]] {
            let report = explain_in(&shell, &[&[log], facts].concat());
            report.assert_problems(&["nvidia-module-not-loaded"]);
            report.assert_first("nvidia-module-not-loaded", &["line 1", "confirmed"]);
            assert!(report["log"]["ruled_out"].to_string().contains("visible-devices-hides-gpu"));
        }
        Some(())
    });
}

#[test]
fn the_program_decides_between_a_missing_and_a_dropped_target() {
    let program =
        |name: &str| format!("{}/tests/fixtures/programs/{name}", env!("CARGO_MANIFEST_DIR"));
    let (shell, log) = (Shell::new(), "what(): No kernel named _ZTS4Fill was found");
    let dropped = explain_in(&shell, &[log, "--program", &program("sycl-2025/target-not-linked")]);
    dropped.assert_problems(&["sycl-target-not-linked"]);
    dropped.assert_first("sycl-target-not-linked", &["line 1", "confirmed", "nvptx64"]);

    let sound = explain_in(&shell, &[log, "--program", &program("sycl-2025/spir64")]);
    sound.assert_first("sycl-target-missing", &["possible"]);
    assert!(sound["log"]["ruled_out"].to_string().contains("sycl-target-not-linked"));
}

#[test]
fn the_program_is_judged_against_the_devices_of_the_node() {
    needs(|| {
        let mut shell = Shell::new();
        shell.nvidia_node(1);
        shell.stand_in(StandIn::Cuda, "")?;
        shell.write("node.json", shell.run(&["check", "--json"]).stdout);
        let log = "what(): No kernel named _ZTS4Fill was found";
        for facts in [&["--here"][..], &["--against", "node.json"]] {
            let explained = |name: &str| {
                let program = fixture(&format!("../programs/sycl-2025/{name}"));
                explain_in(&shell, &[&[log, "--program", &program], facts].concat())
            };
            let missing = explained("spir64");
            missing
                .assert_first("sycl-target-missing", &["line 1", "confirmed", "nvidia_gpu_sm_80"]);
            assert!(missing["log"]["ruled_out"].to_string().contains("sycl-target-not-linked"));
            explained("target-not-linked")
                .assert_first("sycl-target-not-linked", &["line 1", "confirmed"]);
        }
        Some(())
    });
}

#[test]
fn a_real_runtime_is_understood_when_it_works_and_when_it_fails() {
    needs(|| {
        let mut shell = Shell::new();
        shell.load_oneapi("oneapi-2025")?;
        shell.set("SYCL_UR_TRACE", "1");
        let explained = |program: &str, arguments: &[&str]| {
            let run = shell.run_program(program, arguments);
            explain_bytes(run.stdout + &run.stderr)
        };
        let listing = explained("sycl-ls", &["--verbose"]);
        assert_eq!(listing["log"]["listed"][0]["type"], "cpu");
        assert_ne!(listing["status"], "error", "{:#}", listing["findings"]);

        let program = |name| fixture(&format!("../programs/sycl-2025/{name}"));
        assert_eq!(explained(&program("spir64"), &[]).findings(), [""; 0]);
        explained(&program("target-not-linked"), &[])
            .assert_first("sycl-target-not-linked", &["No kernel named"]);
        explained(&program("sub-group-3"), &[]).assert_problems(&["kernel-exceeds-device-limits"]);
        Some(())
    });
}

#[test]
fn text_and_json_tell_clean_unrecognised_unrelated_and_explained_apart() {
    let shell = Shell::new();
    for (log, outcome, words) in [
        ("all is well", "clean", "No failure found"),
        ("FATAL: the wibbler wobbled", "unrecognised", "is not recognised. line 1: FATAL"),
        ("ModuleNotFoundError: No module named 'yaml'", "not_about_devices", "not about devices"),
        ("CUDA driver is a stub library", "explained", "error[cuda-stub-library]"),
    ] {
        let report = explain_in(&shell, &[log]);
        assert_eq!(report["log"]["outcome"], outcome);
        assert_eq!(
            report["log"]["errors"][0]["text"].as_str(),
            Some(log).filter(|_| outcome != "clean")
        );
        assert_eq!(report.problems().is_empty(), outcome != "explained");
        shell.run(&["explain", log]).expect(0, &[words]);
    }
    assert!(!shell.run(&["explain", "-42"]).stdout.contains("line 1"));
}

#[test]
fn a_site_adds_its_own_cause_and_is_told_of_a_bad_one() {
    let manual = include_str!("../../docs/knowledge.md");
    let entries = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let mut shell = Shell::new();
    shell.set("SYCL_DOCTOR_SITE", shell.write("site.toml", entries));
    let log = "solver: cannot read cached kernel /scratch/$(id)/k.bin";
    explain_in(&shell, &[log]).assert_first("scratch-purged", &["$ rm -r '/scratch/$(id)'"]);
    shell.run(&["explain", "scratch-purged"]).expect(0, &["30 days"]);

    for (right, wrong, complaint) in [
        ("\"decides\"", "\"sure\"", "site.toml:12: unknown variant `sure`"),
        (
            "[{ id = \"scratch-purged\"",
            "[{ id = \"purged\"",
            "site.toml:7: there is no cause called purged",
        ),
        ("kernel {file}\"", "kernels {file}\"", "is not in its example"),
        ("\"/scratch/\"]", "\"@scratch\"]", "nothing here is called @scratch"),
    ] {
        shell.write("site.toml", entries.replace(right, wrong));
        shell
            .run(&["explain", "GTL library is not linked"])
            .expect(0, &[complaint, "cray-gtl-not-linked"]);
        shell.run(&["check", "--backend", "cuda"]).expect(0, &["site-file-mistake", complaint]);
    }
}

#[test]
fn a_failure_under_run_has_one_alarm_on_an_untidy_node() {
    needs(|| {
        let mut shell = Shell::new();
        let oneapi = shell.load_oneapi("oneapi-2025")?;
        shell.register("/opt/removed/libgone.so");
        let run = |shell: &Shell, name: &str, alarm: &str| {
            let program = fixture(&format!("../programs/sycl-2025/{name}"));
            shell.run(&["run", "--json", "--timeout=60", "--output=why.json", "--", &program]);
            let report = Report::parse(&fs::read_to_string(shell.path("why.json")).unwrap());
            report.assert_problems(&[alarm]);
            assert!(report.findings().contains(&"icd-library-missing"));
            assert!(!report["findings"].to_string().contains("sycl-doctor run"));
        };
        run(&shell, "target-not-linked", "sycl-target-not-linked");
        run(&shell, "sub-group-3", "kernel-exceeds-device-limits");
        shell.set("ONEAPI_DEVICE_SELECTOR", "opencl:7");
        run(&shell, "spir64", "oneapi-selector-matches-nothing");
        shell.unset("ONEAPI_DEVICE_SELECTOR").unset("LD_LIBRARY_PATH").set("ONEAPI_ROOT", oneapi);
        run(&shell, "spir64", "oneapi-env-incomplete");
        Some(())
    });
}

#[test]
fn run_blames_a_malformed_selector_that_a_script_inherited() {
    let mut shell = Shell::new();
    shell.set("ONEAPI_DEVICE_SELECTOR", "opencl:cpux");
    let script = "echo 'SyclDeviceCreationError: Default device is unavailable.' >&2; exit 1";
    let run = shell.run(&["run", "--json", "--timeout=60", "--output=-", "--", "sh", "-c", script]);
    Report::parse(&run.stdout).assert_problems(&["oneapi-selector-syntax"]);
}
