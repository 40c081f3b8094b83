use super::*;

const COMPILER: &str = "aarch64-linux-gnu-gcc";

/// A shell in which QEMU runs programs on Debian's AArch64 libraries, with PoCL registered.
fn emulated() -> Shell {
    let (mut shell, rig) = (Shell::new(), rig("pocl-aarch64").unwrap());
    let libraries = rig.join("usr/lib/aarch64-linux-gnu");
    compile(&shell, COMPILER, "platforms/emulated_exec.c", "exec.so", &["-shared", "-fPIC"]);
    // PoCL links each kernel, with the host's cross linker here.
    let libgcc = format!("$(dirname $({COMPILER} -print-libgcc-file-name))");
    shell.write("tools/ld", format!("#!/bin/sh\nexec aarch64-linux-gnu-ld \"$@\" -L{libgcc}\n"));
    shell.run_program("chmod", &["+x", "tools/ld"]);
    shell.register(libraries.join("libpocl.so.2"));
    let (preload, tools) = (shell.path("exec.so"), shell.path("tools"));
    shell.set("QEMU_LD_PREFIX", &rig).set("QEMU_CPU", "neoverse-n1").set("COMPILER_PATH", tools);
    shell.set("QEMU_SET_ENV", format!("LD_PRELOAD={}", preload.display()));
    shell.add_libraries(libraries);
    shell
}

fn doctor(shell: &Shell, arguments: &[&str]) -> Run {
    Run::of(shell.command("qemu-aarch64").arg(built("SYCL_DOCTOR_AARCH64")).args(arguments))
}

fn record(shell: &Shell, command: &str) -> Run {
    let emulate = "recorder=$LD_PRELOAD; LD_PRELOAD= exec qemu-aarch64 -E LD_PRELOAD=$recorder";
    doctor(shell, &["run", "--record", "--", "sh", "-c", &format!("{emulate} {command}")])
}

#[test]
#[ignore = "scripts/test-platforms runs it"]
fn pocl_runs_a_kernel_and_the_report_travels() {
    let shell = emulated();
    let run = doctor(&shell, &["check", "--json", "--timeout", "240"]);
    let report = Report::from_run(&run);
    report.assert_problems(&[]);
    assert_eq!(report["host"]["machine"], "aarch64");
    assert_eq!(report.outcomes("opencl/0")[0], "passed");
    assert_reports_travel(&shell, &run, |arguments| doctor(&shell, arguments));
}

#[test]
#[ignore = "scripts/test-platforms runs it"]
fn a_driver_that_crashes_or_hangs_is_named() {
    let mut shell = emulated();
    compile(
        &shell,
        COMPILER,
        "drivers/opencl.c",
        "libbad.so",
        &["-shared", "-fPIC", "-DNAME=\"BAD\"", "-Wl,-Bsymbolic"],
    );
    shell.register(shell.path("libbad.so"));
    for (action, id) in [("segv", "driver-crashed"), ("hang", "driver-hung")] {
        shell.set("STANDIN_BAD", format!("clIcdGetPlatformIDsKHR={action}"));
        let report = Report::from_run(&doctor(&shell, &["list", "--json", "--timeout", "20"]));
        report.assert_first(id, &["libbad.so"]);
        assert_eq!(report.devices().len(), 1);
    }
}

#[test]
#[ignore = "scripts/test-platforms runs it"]
fn a_program_for_the_other_processor_is_told() {
    let program = format!("{ROOT}/tests/fixtures/programs/sycl-2025/spir64");
    doctor(&emulated(), &["inspect", &program]).expect(1, &["built for x86_64", "aarch64"]);
}

#[test]
#[ignore = "scripts/test-platforms runs it"]
fn the_recorder_sees_a_call_that_failed() {
    let shell = emulated();
    let headers = format!("-isystem{}/usr/include", rig("headers").unwrap().display());
    let loader = rig("pocl-aarch64").unwrap().join("usr/lib/aarch64-linux-gnu/libOpenCL.so.1");
    compile(&shell, COMPILER, "unchecked/opencl.c", "app", &[&headers, loader.to_str().unwrap()]);
    record(&shell, "app group").expect(0, &["work-group-size-invalid", "the kernel is smooth"]);
}

#[test]
#[ignore = "scripts/test-platforms runs it"]
fn a_recorded_call_keeps_its_arguments_result_and_errno() {
    let (shell, source) = (emulated(), "unchecked/fibre.c");
    compile(&shell, COMPILER, source, "libcuda.so.1", &["-DDRIVER", "-shared", "-fPIC"]);
    compile(&shell, COMPILER, source, "app", &["-O2", "./libcuda.so.1"]);
    assert_eq!(record(&shell, "app").expect(0, &["cuLaunchKernel"]).stdout, "96\n");
}
