//! `run`: why did the program that just ended fail, or what did it do?

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::site::Site;
use super::{Error, Tell, check, logs, python};
use crate::catalog::sycl::SELECTOR;
use crate::diagnose::recording::{Culprit, may_have_lost_a_gpu};
use crate::diagnose::{self, Machines, Policy, Question};
use crate::observe::node::Request;
use crate::observe::program;
use crate::report::host::{Host, System};
use crate::report::log::{Log, Outcome, Quote, Setting, Source};
use crate::report::recording::Recording;
use crate::report::{Confidence, FaultKind, Report, Status};

pub fn failure(
    command: &[OsString],
    output: &[u8],
    timeout: Duration,
    tell: Tell,
) -> Result<Report, Error> {
    let policy = Site::load().policy;
    let mut log = logs::scan("output", output, &policy)?;
    if System::NATIVE == System::Windows {
        log.windows.get_or_insert(Quote { source: 0, line: 0, text: "Windows".to_owned() });
    }
    let host = Host { system: System::NATIVE, ..Host::default() };
    diagnose(command, output, log, Report { host, ..Report::default() }, &policy, timeout, tell)
}

/// Whether a GPU did the work and nothing is amiss, whatever the machine's files may say. Reading
/// those takes hundreds of calls, for each rank and often on a shared file system.
pub fn is_plainly_well(recording: &Recording) -> bool {
    let report = Report { recording: Some(recording.clone()), ..Report::default() };
    recording.has_succeeded()
        && recording.has_used_a_gpu()
        && Culprit::of(recording).is_none()
        && diagnose::recording::findings(&report).is_empty()
}

/// For a program that was recorded, however it ended.
pub fn recorded(
    command: &[OsString],
    recording: Recording,
    output: &[u8],
    timeout: Duration,
    tell: Tell,
) -> Result<Report, Error> {
    let policy = Site::load().policy;
    let files_only = Request { backends: Vec::new(), ..Request::everything(false, timeout) };
    let host = check::observe(&files_only, tell)?.host;
    let report = Report { host, recording: Some(recording.clone()), ..Report::default() };
    let is_short_of_gpus = may_have_lost_a_gpu(&report);
    let culprit = Culprit::of(&recording);
    let culprit =
        culprit.filter(|it| !it.is_only_a_search() || is_short_of_gpus || recording.has_failed());
    if culprit.is_none() && !recording.has_failed() && !is_short_of_gpus {
        return Ok(diagnose::answer(Question::WhyDidItFail, report, Machines::Unknown, &policy));
    }
    let mut log = logs::scan_with_call("", output, &policy)?;
    if let Some(culprit) = culprit {
        // Having no GPU, or an error that it got past, is no reason for a failure that has its own.
        let alone = Report { log: Some(log.clone()), ..Report::default() };
        let alone = diagnose::answer(Question::WhyDidItFail, alone, Machines::Unknown, &policy).log;
        if !(culprit.is_only_a_search() || culprit.was_passed())
            || alone.is_none_or(|it| it.outcome != Some(Outcome::NotAboutDevices))
        {
            log = logs::scan_with_call(&culprit.as_log(), output, &policy)?;
        }
    }
    diagnose(command, output, log, report, &policy, timeout, tell)
}

/// The cheap facts first: the output and the file, then the drivers' listings, then kernels.
fn diagnose(
    command: &[OsString],
    output: &[u8],
    mut log: Log,
    known: Report,
    policy: &Policy,
    timeout: Duration,
    tell: Tell,
) -> Result<Report, Error> {
    let deadline = Instant::now() + timeout;
    // The selector that the program inherited is in no line, so it has a source with none.
    if let Ok(value) = std::env::var(SELECTOR) {
        let at = Quote { source: log.sources.len(), line: 0, text: format!("{SELECTOR}={value}") };
        log.sources.push(Source { name: "the environment".to_owned(), lines: 0 });
        log.settings.insert(0, Setting { name: SELECTOR.to_owned(), value, at });
    }
    let answer = |report, machines| {
        let report =
            Report { log: Some(log.clone()), recording: known.recording.clone(), ..report };
        let mut report = diagnose::answer(Question::WhyDidItFail, report, machines, policy);
        let has_failed = known.recording.as_ref().is_none_or(Recording::has_failed);
        // It did fail, even if it said nothing.
        for log in
            report.log.iter_mut().filter(|log| has_failed && log.outcome == Some(Outcome::Clean))
        {
            log.outcome = Some(Outcome::Unrecognised);
        }
        report
    };
    let program = command.first().and_then(|name| program::read(Path::new(name)).ok());
    // Windows prints nothing when a program does not start.
    let is_silent = System::NATIVE == System::Windows;
    let program = program.filter(|read| {
        read.files().any(|(_, file)| file.concerns_devices())
            || (is_silent && !read.load_problems.is_empty())
    });
    let mut best = answer(known.clone(), Machines::Unknown);
    let names_an_api =
        log.events.iter().any(|event| event.api.is_some() || !event.codes.is_empty());
    let is_settled = |report: &Report| {
        report.errors().next().is_some_and(|first| first.confidence == Confidence::Confirmed)
    };
    let is_unrelated = best.status == Status::Ok
        && !names_an_api
        && program.is_none()
        && !python::may_hide_a_framework(command);
    let has_fallen_back =
        may_have_lost_a_gpu(&known) && !known.recording.iter().any(Recording::has_failed);
    if (is_unrelated && !has_fallen_back) || (known.recording.is_some() && is_settled(&best)) {
        return Ok(best);
    }
    let python = python::Facts::of_command(command, output, timeout);
    for probe in [false, true] {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let mut report = check::observe(&Request::everything(probe, timeout), &|_| {})?;
        // So short a wait cannot tell a hung driver from a slow one.
        if report.faults().any(|fault| fault.is_timeout() || fault.kind == FaultKind::OutOfTime) {
            tell("the drivers did not answer in time; `sycl-doctor check` waits longer");
            break;
        }
        let machines = check::add_program(&mut report, program.clone());
        best = answer(python.clone().add_to(report), machines);
        if is_settled(&best) {
            break;
        }
    }
    Ok(best)
}
