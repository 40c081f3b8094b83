//! Which of a recording's failures matter, and what is said of where its kernels ran.

use super::{POLICY, machines};
use crate::catalog::codes::Api;
use crate::diagnose::{Machines, Question, answer};
use crate::report::recording::{
    Arguments, Ending, FailedCall, RecordedDevice, Recording, UnfinishedCall,
};
use crate::report::{
    Backend, DeviceType, Fault, FaultKind, Finding, FixLine, Report, Severity, Step,
};

pub fn diagnose(recording: Recording) -> Vec<Finding> {
    let report =
        Report { host: machines::nvidia().host, recording: Some(recording), ..Report::default() };
    answer(Question::WhyDidItFail, report, Machines::Unknown, &POLICY).findings
}

fn healthy() -> Recording {
    let gpu = RecordedDevice {
        backend: Backend::Cuda,
        name: "NVIDIA H100".into(),
        device_type: DeviceType::Gpu,
        uuid: Some("a0".into()),
        arch: Some("sm_90".into()),
        memory_bytes: Some(80 << 30),
        max_allocation_bytes: None,
        max_work_group_size: Some(1024),
        rank: Some(0),
        launches: 12,
    };
    let (program, ending) = ("./app".into(), Ending::Exit { status: 0 });
    Recording { program, ending, duration_ms: 90_000, devices: vec![gpu], ..Recording::default() }
}

fn fail<'a>(it: &'a mut Recording, step: Step, call: &str, code: i64) -> &'a mut FailedCall {
    let kind = FaultKind::Code { code, name: Api::CudaDriver.name(code).map(str::to_owned) };
    it.failures.push(FailedCall {
        backend: Backend::Cuda,
        fault: Fault::new(step, call, kind),
        count: 1,
        pid: 1,
        has_recovered: false,
        has_launched_since: false,
        has_waited_since: false,
        is_amid_lookups: false,
        next_call: None,
        device: Some(0),
        arguments: Arguments::default(),
    });
    it.failures.last_mut().unwrap()
}

fn end_in_a_wait(it: &mut Recording, signal: i32, name: &str) {
    let (call, kernel) = ("cuStreamSynchronize".into(), Some("reduce(float*)".into()));
    it.unfinished = vec![UnfinishedCall { call, pid: 1, waited_ms: 80_000, kernel }];
    it.ending = Ending::Signal { signal, name: name.into() };
}

type Edit = fn(&mut Recording);

/// A cause, what makes a healthy recording show it, and what then makes that routine.
#[rustfmt::skip]
const CASES: &[(&str, Edit, Edit)] = &[
    ("device-memory-exhausted",
        |r| fail(r, Step::Allocate, "cuMemAlloc", 2).arguments.size_bytes = Some(3 << 40),
        |r| r.failures[0].has_launched_since = true),
    ("pinned-memory-exhausted",
        |r| fail(r, Step::Allocate, "cuMemHostAlloc", 2).arguments = Arguments { size_bytes: Some(1 << 40), is_host_memory: true, ..Arguments::default() },
        |r| r.failures[0].has_recovered = true),
    ("cuda-arch-not-in-binary",
        |r| fail(r, Step::Load, "cuModuleLoadData", 209).arguments.images = vec!["cubin sm_80".into()],
        |r| r.failures[0].has_recovered = true),
    ("cuda-arch-not-in-binary",
        |r| fail(r, Step::FindKernel, "cuLibraryGetKernel", 209).has_launched_since = true,
        |r| (r.failures[0].is_amid_lookups, r.failures[0].next_call) = (true, Some("cuMemAlloc".into()))),
    ("kernel-name-not-in-program",
        |r| fail(r, Step::FindKernel, "cuModuleGetFunction", 500).arguments.kernel = Some("fill".into()),
        |r| r.failures[0].has_launched_since = true),
    ("kernel-launched-empty",
        |r| fail(r, Step::Launch, "cuLaunchKernel", 1).arguments.global_size = vec![0, 1, 1],
        |r| r.failures[0].has_recovered = true),
    ("kernel-memory-fault",
        |r| _ = fail(r, Step::ReadBack, "cuMemFree", 700),
        |r| { r.failures.clear(); fail(r, Step::ReadBack, "cuMemFree", 4); }),
    ("kernel-assertion-failed", |r| _ = fail(r, Step::ReadBack, "cuCtxSynchronize", 710), |r| r.failures.clear()),
    ("kernels-ran-on-cpu",
        |r| (r.devices[0].device_type, r.devices[0].name) = (DeviceType::Cpu, "Xeon".into()),
        |r| r.devices.extend(healthy().devices)),
    ("no-kernel-launched", |r| r.devices[0].launches = 0, |r| r.ending = Ending::Exit { status: 1 }),
    ("ranks-share-one-gpu",
        |r| r.devices.push(RecordedDevice { rank: Some(1), ..r.devices[0].clone() }),
        |r| r.devices[1].uuid = Some("a1".into())),
    ("stuck-in-driver-call", |r| end_in_a_wait(r, 15, "SIGTERM"), |r| r.unfinished[0].waited_ms = 2000),
    ("crashed-in-driver-call", |r| end_in_a_wait(r, 11, "SIGSEGV"), |r| r.unfinished.clear()),
    ("program-not-recorded", |r| r.gaps = vec!["what srun started may be elsewhere".into()], |r| r.gaps.clear()),
];

fn with(edits: &[Edit]) -> Vec<Finding> {
    let mut recording = healthy();
    edits.iter().for_each(|edit| edit(&mut recording));
    diagnose(recording)
}

pub fn examples() -> impl Iterator<Item = Vec<Finding>> {
    CASES.iter().map(|&(_, fault, _)| with(&[fault]))
}

#[test]
fn each_fault_is_the_only_finding_and_its_routine_twin_gives_none() {
    for &(id, fault, routine) in CASES {
        let ids =
            |edits: &[Edit]| with(edits).iter().map(|it| it.id.to_string()).collect::<Vec<_>>();
        assert_eq!(ids(&[fault]), [id]);
        assert_eq!(ids(&[fault, routine]), [""; 0], "{id}");
    }
}

#[test]
fn the_first_failure_is_blamed_for_those_that_follow_from_it() {
    let findings = with(&[|r| {
        let refused = fail(r, Step::Allocate, "cuMemAlloc", 2);
        (refused.arguments.size_bytes, refused.has_launched_since) = (Some(3 << 40), true);
        fail(r, Step::ReadBack, "cuMemcpyDtoH", 700);
    }]);
    assert_eq!(
        (findings[0].id.as_str(), findings[0].severity),
        ("device-memory-exhausted", Severity::Error)
    );
    assert!(findings[0].evidence.concat().contains("not checked"));
}

#[test]
fn code_that_a_variable_rules_out_is_not_called_missing() {
    let mut recording = healthy();
    fail(&mut recording, Step::FindKernel, "cuLibraryGetKernel", 209).arguments.images =
        vec!["cubin sm_80".into(), "cubin sm_90".into(), "ptx sm_120".into()];
    let mut report = Report { recording: Some(recording), ..Report::default() };
    report.host.environment.insert("CUDA_FORCE_PTX_JIT".into(), "1".into());
    let found = &answer(Question::WhyDidItFail, report, Machines::Unknown, &POLICY).findings[0];
    assert!(found.summary.contains("has code for sm_90"), "{}", found.summary);
    assert_eq!(found.fix, [FixLine::Command("unset CUDA_FORCE_PTX_JIT".into())]);
}
