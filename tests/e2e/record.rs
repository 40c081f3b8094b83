//! `run --record`, on the programs of `tests/unchecked/`.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use crate::needs;
use crate::support::rigs::rig;
use crate::support::slurm::Slurm;
use crate::support::{
    ARC_A770, BINARY, Report, Run, Shell, StandIn, intel_cpu, pocl, system_opencl_loader,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const THREE_TIB: &str = "3298534883328";

#[track_caller]
fn sh(shell: &Shell, line: &str) -> Run {
    let run = shell.run_program("/bin/sh", &["-c", line]);
    assert_eq!(run.status, Some(0), "{line}: {}", run.stderr);
    run
}

/// Builds `NAME.c` as `./NAME`.
fn build(shell: &Shell, name: &str, options: &str) -> Option<()> {
    let headers = rig("headers")?.join("usr/include");
    let source = format!("{ROOT}/tests/unchecked/{name}.c");
    sh(
        shell,
        &format!("cc -Wall -Werror -isystem {} {source} -o {name} {options}", headers.display()),
    );
    Some(())
}

fn with_pocl() -> Option<Shell> {
    let mut shell = Shell::new();
    system_opencl_loader()?;
    shell.register(pocl()?);
    build(&shell, "opencl", "-l:libOpenCL.so.1").map(|()| shell)
}

fn saved(shell: &Shell) -> Report {
    let report = Report::parse(&std::fs::read_to_string(shell.path("why.json")).unwrap());
    std::fs::rename(shell.path("why.json"), shell.path("last.json")).unwrap();
    report
}

fn record(shell: &Shell, command: &str) -> Report {
    let options = ["run", "--record", "--output", "why.json", "--"];
    shell.run(&[&options[..], &command.split(' ').collect::<Vec<_>>()].concat());
    saved(shell)
}

fn launches(report: &Report) -> u64 {
    let devices = report["recording"]["devices"].as_array().unwrap();
    devices.iter().map(|device| device["launches"].as_u64().unwrap()).sum()
}

#[track_caller]
fn assert_healthy(report: &Report, kernels: u64) {
    assert_eq!(
        (report.findings(), launches(report)),
        (vec![], kernels),
        "{:#}",
        report["recording"]
    );
}

#[test]
fn each_unchecked_mistake_is_the_one_alarm_under_two_real_drivers() {
    needs(|| {
        let (under_pocl, mut under_intel) = (with_pocl()?, Shell::new());
        under_intel.load_oneapi("oneapi-2025")?;
        build(&under_intel, "opencl", "-l:libOpenCL.so.1 -fno-plt -Wl,-z,now")?;
        for shell in [under_pocl, under_intel] {
            for (mistake, cause, words) in [
                ("name", "kernel-name-not-in-program", &["smoothe", "ask for", "not checked"][..]),
                ("build", "kernel-source-rejected", &["widht"]),
                ("binary", "driver-rejects-image", &["no known format"]),
                ("group", "work-group-size-invalid", &["65536", "ignored"]),
                ("memory", "device-memory-exhausted", &["3 TiB"]),
                ("null-buffer", "device-memory-exhausted", &["3 TiB", "a crash came after it"]),
                ("argument", "kernel-arguments-wrong", &["argument 0 of smooth", "wrong size"]),
                ("gpu-only", "opencl-platform-without-devices", &["CL_DEVICE_NOT_FOUND"]),
                ("fallback", "kernels-ran-on-cpu", &["asked for a GPU"]),
            ] {
                let report = record(&shell, &format!("./opencl {mistake}"));
                report.assert_first(cause, words);
                report.assert_problems(&[cause]);
                assert_eq!(report["findings"][0]["confidence"], "confirmed");
            }
        }
        Some(())
    });
}

#[test]
fn a_healthy_run_gets_one_line_though_it_retries_forks_or_is_killed() {
    needs(|| {
        let shell = with_pocl()?;
        for way in ["cache-miss", "back-off", "forked"] {
            assert_healthy(&record(&shell, &format!("./opencl {way}")), 1);
        }
        let run = shell.run(&["run", "--record", "--", "sh", "-c", "./opencl; ./opencl none 2000"]);
        assert_eq!((run.stdout.as_str(), run.stderr.lines().count()), ("7\n7\n", 1));
        assert!(run.stderr.contains("launched 2001 kernels (smooth) on "), "{}", run.stderr);

        let report = record(&shell, "./opencl group 1 killed");
        report.assert_first("work-group-size-invalid", &[]);
        assert_eq!(report["recording"]["ending"]["name"], "SIGKILL");
        assert!(report["recording"]["libraries"].to_string().contains("libpocl"));
        Some(())
    });
}

#[test]
fn a_script_hides_neither_a_crash_nor_its_own_failure() {
    needs(|| {
        let shell = with_pocl()?;
        let missing = "echo \"ModuleNotFoundError: No module named 'yaml'\" >&2; exit 1";
        for (script, cause, severity) in [
            ("./opencl stray; exit", "crashed-in-driver-call", "error"),
            ("./opencl stray; echo done", "crashed-in-driver-call", "note"),
            ("timeout 6 ./opencl endless", "stuck-in-driver-call", "error"),
            (&format!("./opencl tuner; {missing}"), "python-module-missing", "note"),
            ("export LD_PRELOAD=libm.so.6; ./opencl", "program-not-recorded", "note"),
        ] {
            shell.write("job", script);
            let report = record(&shell, "sh job");
            report.assert_first(cause, &[]);
            assert_eq!(report["findings"][0]["severity"], severity, "{script}");
        }
        Some(())
    });
}

#[test]
fn a_refused_allocation_is_seen_through_sycl() {
    needs(|| {
        let mut shell = Shell::new();
        shell.load_oneapi("oneapi-2025")?;
        let system = "--no-default-config --gcc-toolchain=/usr --sysroot=/";
        sh(&shell, &format!("icpx -fsycl {system} {ROOT}/tests/unchecked/sycl.cpp -o sycl"));
        let report = record(&shell, "./sycl");
        assert_healthy(&report, 1);
        assert_eq!(report["recording"]["kernels"][0], "Fill");
        record(&shell, "./sycl large").assert_first("device-memory-exhausted", &["3 TiB"]);
        Some(())
    });
}

#[test]
fn amds_and_intels_real_drivers_are_recorded_through_dlopen_in_a_thread() {
    needs(|| {
        let (mut amd, mut intel) = (Shell::new(), Shell::new());
        amd.real_hip(&["gfx90a"])?;
        intel.real_intel_driver("ocloc", &[ARC_A770])?;
        for (shell, api, image) in [(&amd, "hip", "gfx90a.hsaco"), (&intel, "ze", "probe.spv")] {
            build(shell, "loaded", "")?;
            let run = |rest: &str| {
                record(shell, &format!("./loaded {api} {ROOT}/probes/built/{image} {rest}"))
            };
            assert_healthy(&run("probe 0 1024 64"), 1);
            run("prob 0 1024 64").assert_first("kernel-name-not-in-program", &[]);
            run("probe 0 1024 65536").assert_first("work-group-size-invalid", &["65536"]);
            run(&format!("probe 0 {THREE_TIB} 64"))
                .assert_first("device-memory-exhausted", &["3 TiB"]);
        }
        let run =
            |rest: &str| record(&amd, &format!("./loaded hip {ROOT}/probes/built/{rest} 1024 64"));
        run("gfx90a.hsaco probe 3").assert_first("device-index-out-of-range", &["sees 1 device"]);
        run("gfx1100.hsaco probe 0").assert_first("amd-gfx-not-in-binary", &["gfx1100", "gfx90a"]);
        Some(())
    });
}

#[test]
fn it_works_under_old_glibcs_however_the_program_is_bound() {
    needs(|| {
        for release in ["glibc-2.17", "glibc-2.28"] {
            let (mut shell, oneapi) = (Shell::new(), rig("oneapi-2024")?.join("lib"));
            let root = rig(release)?.join("x86_64-conda-linux-gnu/sysroot").display().to_string();
            let old = format!(
                "--sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 -L{root}/lib64 \
                 -Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,--disable-new-dtags \
                 -Wl,-rpath={root}/lib64:{}:{}",
                oneapi.display(),
                shell.path("").display()
            );
            shell.write("sys/random.h", "#define getrandom(...) syscall(318, __VA_ARGS__)\n");
            let stand_in = format!("-I. -DNAME='\"CUDA\"' {ROOT}/tests/drivers/cuda.c -ldl -lm");
            sh(&shell, &format!("cc {old} -shared -fPIC {stand_in} -o libcuda.so.1"));
            build(&shell, "loaded", &format!("{old} -pthread -ldl"))?;
            let loaded = sh(&shell, "LD_TRACE_LOADED_OBJECTS=1 ./loaded").stdout;
            assert!(loaded.contains(&format!("{root}/lib64/libc.")), "{loaded}");
            let command = format!("./loaded cuda {ROOT}/probes/probe.ptx probe 0 1024 64");
            assert_healthy(&record(shell.script("CUDA", ""), &command), 1);

            shell.script("CUDA", "cuMemAlloc_v2=2");
            shell.write(
                "linked.c",
                "int cuMemAlloc_v2(); long at; int main() { cuMemAlloc_v2(&at, 3ul << 40); }",
            );
            for binding in ["-Wl,-z,lazy", "-fno-plt -Wl,-z,now"] {
                sh(&shell, &format!("cc {old} {binding} linked.c libcuda.so.1 -o linked"));
                record(&shell, "./linked").assert_first("device-memory-exhausted", &["3 TiB"]);
            }
            // The oldest that Intel's runtime takes.
            if release == "glibc-2.28" {
                build(&shell, "opencl", &format!("{old} {}/libOpenCL.so.1", oneapi.display()))?;
                record(shell.register(intel_cpu("oneapi-2024")?), "./opencl group")
                    .assert_first("work-group-size-invalid", &["65536"]);
            }
        }
        Some(())
    });
}

#[test]
fn a_job_that_is_ended_gets_the_call_that_it_was_stuck_in() {
    needs(|| {
        let mut shell = Shell::new();
        shell.stand_in(StandIn::Cuda, "cuLaunchKernel=hang;log=calls")?;
        build(&shell, "loaded", "")?;
        let program = format!("exec ./loaded cuda {ROOT}/probes/probe.ptx probe 0 1024 64");
        // The second outlives SIGTERM, and is reported before a scheduler would kill everything.
        for (script, ending) in
            [(program.clone(), "signal"), (format!("trap '' TERM; {program}"), "running")]
        {
            let _ = std::fs::remove_file(shell.path("calls"));
            let mut command = shell.command(BINARY);
            command.args(["run", "--record", "--json", "-o", "why.json", "sh", "-c", &script]);
            let mut job = command.process_group(0).spawn().unwrap();
            let calls = || std::fs::read_to_string(shell.path("calls")).unwrap_or_default();
            crate::support::eventually("the launch", || calls().contains("cuLaunchKernel"));
            std::thread::sleep(Duration::from_millis(1500));
            sh(&shell, &format!("kill -TERM -{}", job.id()));
            crate::support::eventually("the report", || shell.path("why.json").exists());
            sh(&shell, &format!("kill -KILL -{}", job.id()));
            job.wait().unwrap();
            let report = saved(&shell);
            report.assert_first("stuck-in-driver-call", &["cuLaunchKernel"]);
            assert_eq!(report["recording"]["ending"]["kind"], ending);
        }
        Some(())
    });
}

#[test]
fn ranks_that_share_a_gpu_are_named_inside_and_outside_mpirun() {
    needs(|| {
        let mut shell = Shell::new();
        shell.stand_in(StandIn::Cuda, "devices=2;cuInit=sleep 500")?;
        build(&shell, "loaded", "")?;
        let mpirun = rig("openmpi")?.join("bin/mpirun");
        let mpirun = format!("{} --allow-run-as-root --oversubscribe -n 2", mpirun.display());
        for (ordinal, is_shared) in [("0", true), ("$OMPI_COMM_WORLD_LOCAL_RANK", false)] {
            let rank =
                format!("exec ./loaded cuda {ROOT}/probes/probe.ptx probe {ordinal} 1024 64");
            shell.write("rank", rank);
            let doctor = format!("{BINARY} run --record --");
            for line in [format!("{doctor} {mpirun} sh rank"), format!("{mpirun} {doctor} sh rank")]
            {
                let said = sh(&shell, &line).stderr;
                assert!(said.contains("(probe)"), "{line}: {said}");
                assert_eq!(
                    said.contains("warning[ranks-share-one-gpu]"),
                    is_shared,
                    "{line}: {said}"
                );
            }
        }
        Some(())
    });
}

#[test]
fn under_srun_each_task_is_recorded_and_other_nodes_are_left_alone() {
    needs(|| {
        let slurm = Slurm::start(false)?;
        build(&slurm.shell, "loaded", "")?;
        let program = format!("./loaded cuda {ROOT}/probes/probe.ptx probe 0 1024 64");
        let said = slurm.sh(&format!("srun -N2 sycl-doctor run --record -- {program}")).stderr;
        for node in ["n1", "n2"] {
            assert!(said.contains(&format!("on {node}; it launched 1 kernel (probe)")), "{said}");
        }
        let job = format!("sycl-doctor run --record -- srun -O -n2 {program}");
        let said =
            slurm.sh(&format!("sbatch -W -N1 -o job.out --wrap '{job}' && cat job.out")).stdout;
        assert!(said.contains("warning[ranks-share-one-gpu]"), "{said}");

        let run = slurm.sh("sycl-doctor run --record -- srun -N2 printenv LD_PRELOAD");
        assert!(run.stdout.trim().is_empty() && run.stderr.contains("note[program-not-recorded]"));
        Some(())
    });
}

#[test]
fn a_mask_is_blamed_wherever_it_was_set_but_not_for_another_failure() {
    needs(|| {
        let mut shell = Shell::new();
        shell.nvidia_node(1);
        shell.stand_in(StandIn::Cuda, "cuInit=100;only_with=CUDA_VISIBLE_DEVICES")?;
        shell.write("start.c", "int cuInit(int); int main(void) { cuInit(0); }");
        sh(&shell, "cc start.c CUDA/libcuda.so.1 -o start");
        record(&shell, "env CUDA_VISIBLE_DEVICES=-1 ./start").assert_first(
            "visible-devices-hides-gpu",
            &["the process had CUDA_VISIBLE_DEVICES=-1"],
        );
        record(&shell, "./start").assert_first("no-kernel-launched", &[]);

        shell.set("CUDA_VISIBLE_DEVICES", "");
        record(&shell, "./start").assert_first("visible-devices-hides-gpu", &["unset"]);
        shell.write(
            "job",
            "./start; echo \"ModuleNotFoundError: No module named 'yaml'\" >&2; exit 1",
        );
        record(&shell, "sh job").assert_first("python-module-missing", &[]);
        Some(())
    });
}

#[test]
fn a_kernel_for_another_gpu_is_a_fault_unless_a_library_only_tries_its_list() {
    needs(|| {
        let mut shell = Shell::new();
        shell.nvidia_node(1);
        shell.stand_in(StandIn::Cuda, "")?;
        build(&shell, "lookups", "CUDA/libcuda.so.1")?;
        let problems = |steps| record(&shell, &format!("./lookups {steps}")).problems().join(" ");
        for steps in ["x", "fx!", "flxfl", "flxfl!", "ffxxxxxxlxfl!"] {
            assert_eq!(problems(steps), "cuda-arch-not-in-binary", "{steps}");
        }
        for steps in ["ffxfl", "xxffl", "ffxxxxxxf!"] {
            assert_eq!(problems(steps), "", "{steps}");
        }
        Some(())
    });
}

#[test]
fn a_call_keeps_its_arguments_result_and_errno_at_the_end_of_a_stack() {
    needs(|| {
        let shell = Shell::new();
        build(&shell, "fibre", "-DDRIVER -shared -fPIC && mv fibre libcuda.so.1")?;
        build(&shell, "fibre", "-O2 ./libcuda.so.1")?;
        let run = shell.run(&["run", "--record", "--output", "why.json", "--", "./fibre"]);
        assert_eq!(run.stdout, "96\n");
        assert_eq!(saved(&shell)["recording"]["failures"][0]["count"], 16);
        Some(())
    });
}

#[test]
fn the_program_runs_all_the_same_where_it_cannot_be_followed() {
    let shell = Shell::new();
    // It must not find an API that is not there, or a descriptor that it did not open.
    let source = "#include <stdio.h>\n#include <unistd.h>\nint cuInit(int) __attribute__((weak));\n\
        int main(void) { printf(\"%d %d\\n\", !cuInit, dup(0)); return 3; }";
    shell.write("plain.c", source);
    sh(
        &shell,
        "cc plain.c -o plain && cc -static plain.c -o static && cc -fsanitize=address plain.c -o checked",
    );
    for (program, limit, is_recorded) in [
        ("plain", "", true),
        ("checked", "", true),
        ("static", "", false),
        ("plain", "ulimit -f 100;", false),
    ] {
        let line = format!("{limit} TMPDIR=/nowhere {BINARY} run --record ./{program}");
        let run = shell.run_program("/bin/sh", &["-c", &line]);
        assert_eq!((run.status, run.stdout.as_str()), (Some(3), "1 3\n"), "{line}: {}", run.stderr);
        assert_eq!(
            run.stderr.contains("program-not-recorded"),
            !is_recorded,
            "{line}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_recording_shows_again_and_goes_into_a_ticket_redacted() {
    needs(|| {
        let mut shell = with_pocl()?;
        shell
            .set("USER", "jwhitcombe")
            .link("home/jwhitcombe/lib/libOpenCL.so.1", system_opencl_loader()?);
        shell.add_libraries(shell.path("home/jwhitcombe/lib"));
        assert!(record(&shell, "./opencl group")["recording"].to_string().contains("jwhitcombe"));
        shell
            .run(&["show", "-v", "last.json"])
            .expect(1, &["Libraries loaded", "work-group-size-invalid"]);
        let ticket = shell
            .run(&["ticket", "--from", "last.json"])
            .expect(1, &["## Recording", "libOpenCL.so.1"]);
        assert!(!ticket.stdout.contains("jwhitcombe"));
        Some(())
    });
}

#[test]
fn the_recorders_source_compiles_without_a_warning() {
    needs(|| {
        let includes = [
            rig("headers")?.join("usr/include"),
            rig("cuda")?.join("targets/x86_64-linux/include"),
        ];
        let [api, cuda] = includes.map(|it| it.display().to_string());
        // Clang builds it, and GCC has no forced tail call before release 15.
        let options =
            format!("-Wall -Werror -fsyntax-only -DTAIL_CALL= -isystem {api} -isystem {cuda}");
        sh(&Shell::new(), &format!("cc {options} {ROOT}/probes/recorder/*.c"));
        Some(())
    });
}
