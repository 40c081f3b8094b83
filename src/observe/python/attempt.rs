//! Imports each framework in a process of its own, and computes with it.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::{files, interpreter};
use crate::catalog::python::Definition;
use crate::observe::linker::lossy;
use crate::observe::probe::{self, HostTaskResult, Plan};
use crate::report::python::{Attempt, FrameworkDevice, Python};
use crate::report::{Fault, FaultKind, Outcome, Step, StuckWorker};
use crate::sys::scratch::Scratch;
use crate::text::{file_name, shortened};

const SIGALRM: i32 = 14;
const PROBE: &str = include_str!("../../../probes/python/probe.py");
const KERNEL: &[u8] = include_bytes!("../../../probes/built/probe.spv");
/// A probe whose time is up gets this long to say where it was.
const GRACE: Duration = Duration::from_secs(2);
const OUTPUT_LINES: usize = 60;

/// How the libraries begin that are on every stack, and only carry a fault along.
const BYSTANDERS: &str =
    "libc. libc- libpthread libdl libffi libgcc_s libstdc++ libpython python _ctypes ld- linux-";
/// What frameworks say of a GPU that other processes have filled or taken.
const BUSY: [&str; 4] = ["out of memory", "out_of_memory", "busy or unavailable", "alloc_failed"];

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Depth {
    Import,
    Compute,
}

pub struct Tried {
    pub depth: Depth,
    pub outcome: Outcome,
    pub attempt: Attempt,
    /// Every library that the process held, in load order.
    pub loaded: Vec<String>,
}

/// What `probe.py` last saved.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Progress {
    stage: Stage,
    devices: Option<Vec<DeviceProgress>>,
    exception: Option<String>,
    libraries: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    #[default]
    Import,
    List,
    Compute,
    Done,
}

#[derive(Deserialize)]
struct DeviceProgress {
    id: String,
    is_gpu: bool,
    is_correct: Option<bool>,
    exception: Option<String>,
}

/// Tries them side by side.
pub fn run(
    python: &Python,
    frameworks: &[&Definition],
    depth: Depth,
    timeout: Duration,
    on_slow: &dyn Fn(&str),
) -> Result<(Vec<Tried>, Vec<StuckWorker>), String> {
    let unusable = |error| format!("cannot work in {}: {error}", std::env::temp_dir().display());
    let scratch = Scratch::new().map_err(unusable)?;
    let write = |name: &str, bytes: &[u8]| {
        let path = scratch.path.join(name);
        std::fs::write(&path, bytes).map(|()| lossy(&path)).map_err(unusable)
    };
    let (script, directory) = (write("probe.py", PROBE.as_bytes())?, lossy(&scratch.path));
    write("probe.spv", KERNEL)?;
    let mut plan = Plan { host_tasks_may_collide: true, ..Plan::default() };
    let mut sources = Vec::new();
    for framework in frameworks {
        // Under its own name, the file would be imported in place of the framework.
        let source = write(&format!("try_{}.py", framework.name), framework.source.as_bytes())?;
        let arguments: [&str; 4] =
            [&script, &source, &timeout.as_secs_f64().to_string(), depth.into()];
        let mut variables = vec![("TMPDIR", directory.as_str()), ("PYTHONUNBUFFERED", "1")];
        // Conda's packages find their toolkit by this, and the environment may not be the active one.
        variables.extend(python.conda.as_ref().map(|_| ("CONDA_PREFIX", python.prefix.as_str())));
        plan.host_tasks.push(interpreter::task(&python.interpreter, &arguments, &variables));
        sources.push(source);
    }
    let results = probe::run(plan, Instant::now() + timeout + GRACE, on_slow);
    let tried = (frameworks.iter().zip(sources).zip(results.host_tasks)).map(
        |((framework, source), result)| {
            read(framework.name, Path::new(&source), result, depth, timeout)
        },
    );
    Ok((tried.collect(), results.stuck))
}

fn read(
    name: &str,
    source: &Path,
    result: HostTaskResult,
    depth: Depth,
    timeout: Duration,
) -> Tried {
    let saved = |ending| files::text(&source.with_extension(ending)).unwrap_or_default();
    let progress: Progress = serde_json::from_str(&saved("json")).unwrap_or_default();
    let ending = match (progress.exception, result.fault.map(|fault| fault.kind)) {
        _ if progress.stage == Stage::Done => None,
        (Some(message), _) => Some(exception(&message)),
        (_, Some(FaultKind::Signal { signal: SIGALRM, .. } | FaultKind::OutOfTime)) => {
            Some(FaultKind::Timeout { waited_ms: timeout.as_millis() as u64 })
        }
        (_, kind) => kind,
    };
    let mut faults = Vec::new();
    let mut ending = match progress.stage {
        Stage::Import | Stage::List => {
            let (step, call) = match progress.stage {
                Stage::Import => (Step::Open, format!("import {name}")),
                _ => (Step::Query, "listing the devices".to_owned()),
            };
            faults.extend(ending.map(|kind| Fault::new(step, &call, kind)));
            None
        }
        _ => ending,
    };
    let mut describe = |device: DeviceProgress| {
        let call = format!("the computation on {}", device.id);
        let wrong = FaultKind::BadAnswer { message: format!("{call} gave wrong results") };
        let fault = match (device.is_correct, device.exception) {
            (Some(is_correct), _) => (!is_correct).then(|| Fault::new(Step::Verify, &call, wrong)),
            (_, Some(message)) => Some(Fault::new(Step::Launch, &call, exception(&message))),
            // The process ended on the first device that has no result.
            _ => ending.take().map(|kind| Fault::new(Step::Launch, &call, kind)),
        };
        let otherwise =
            if device.is_correct.is_some() { Outcome::Passed } else { Outcome::Skipped };
        let outcome = fault.as_ref().map_or(otherwise, outcome_of);
        faults.extend(fault);
        FrameworkDevice { id: device.id, is_gpu: device.is_gpu, outcome }
    };
    let devices = progress.devices.map(|all| Vec::from_iter(all.into_iter().map(&mut describe)));
    let fault = faults.into_iter().min_by_key(|fault| outcome_of(fault) == Outcome::Busy);
    let outcome = match &fault {
        Some(fault) => outcome_of(fault),
        None if devices.iter().flatten().next().is_some() => Outcome::Passed,
        None => Outcome::Skipped,
    };
    let is_clean = fault.is_none() && devices.iter().flatten().any(|device| device.is_gpu);
    let output = result.output.replace(&lossy(&source.with_file_name("")), "");
    let lines: Vec<_> = output.lines().filter(|_| !is_clean).collect();
    let lines = lines[lines.len().saturating_sub(OUTPUT_LINES)..].iter();
    let output = crate::text::join(lines.map(|line| shortened(line, 600)), "\n");
    let library_at_fault = library_at_fault(&saved("stack"));
    let attempt = Attempt { devices, fault, library_at_fault, output, log: None };
    Tried { depth, outcome, attempt, loaded: progress.libraries }
}

fn exception(message: &str) -> FaultKind {
    let words = crate::text::join(message.split_whitespace(), " ");
    FaultKind::Exception { message: shortened(&words, 400) }
}

fn outcome_of(fault: &Fault) -> Outcome {
    let is_busy = |message: &str| BUSY.iter().any(|words| message.to_lowercase().contains(words));
    match &fault.kind {
        FaultKind::Exception { message } if fault.step != Step::Open && is_busy(message) => {
            Outcome::Busy
        }
        _ if fault.is_timeout() => Outcome::TimedOut,
        _ if fault.is_crash() => Outcome::Crashed,
        _ => Outcome::Failed,
    }
}

/// Each line of the stack is `PATH(FUNCTION+OFFSET)[ADDRESS]`, the innermost first.
fn library_at_fault(stack: &str) -> Option<String> {
    let is_bystander = |path: &str| BYSTANDERS.split(' ').any(|it| file_name(path).starts_with(it));
    let mut paths = stack.lines().filter_map(|line| Some(line.rsplit_once('(')?.0));
    paths.find(|path| !is_bystander(path)).map(str::to_owned)
}
