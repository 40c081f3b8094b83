//! `python`: why does this environment not see the GPU?

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::inspect::{Devices, summary_of};
use super::site::Site;
use super::{Error, Tell, check, logs, saved};
use crate::catalog::python::frameworks;
use crate::diagnose::{self, Machines, Policy, Question};
use crate::observe::node::{Request, RuntimeUser};
use crate::observe::python::{Depth, Environment, Installed, locate};
use crate::report::host::System;
use crate::report::python::{Framework, Python, Stack};
use crate::report::{Backend, ComputeMode, Outcome, Report};
use crate::text::join;

/// Enough for a first import from a shared file system.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const LONGEST_FOR_DRIVERS: Duration = Duration::from_secs(25);
/// However short the limit for the frameworks is, the interpreter must get to start.
const LEAST_FOR_INTERPRETER: Duration = Duration::from_secs(5);

/// `timeout` is for each framework.
pub fn environment(
    name: Option<&Path>,
    devices: &Devices,
    timeout: Duration,
    tell: Tell,
) -> Result<Report, Error> {
    let nodes = match devices {
        Devices::Saved(path) => saved::nodes(path, &[])?,
        _ => Vec::new(),
    };
    let (policy, environment) = (Site::load().policy, open(name, timeout)?);
    if name.is_none()
        && !environment.python.is_environment
        && locate::is_environment(Path::new(".venv"))
    {
        tell("no environment is active; for the one in .venv, run `sycl-doctor python .`");
    }
    let (report, machines) = match devices {
        Devices::Here => (here(&environment, timeout, tell)?, Machines::Here(Vec::new())),
        Devices::Saved(_) => {
            let elsewhere = || Ok(summary_of(&nodes, &[]));
            (
                attempt(&environment, Depth::Import, timeout, tell, elsewhere)?,
                Machines::Saved(&nodes, &[]),
            )
        }
        Devices::Named(named) => {
            let elsewhere = || Ok(Report { devices: named.clone(), ..Report::default() });
            (
                attempt(&environment, Depth::Import, timeout, tell, elsewhere)?,
                Machines::Named(named),
            )
        }
    };
    let report = with_output_read(report, &policy)?;
    Ok(diagnose::answer(Question::WillItRun, report, machines, &policy))
}

/// An environment and its frameworks, for another command's report.
#[derive(Clone, Default)]
pub struct Facts {
    pub python: Option<Python>,
    pub frameworks: Vec<Framework>,
}

impl Facts {
    /// From the files alone: no framework is imported.
    fn read(interpreter: &Path, script: Option<&Path>, timeout: Duration) -> Result<Self, Error> {
        if System::NATIVE != System::Linux {
            return Ok(Self::default());
        }
        let mut environment = Environment::open(interpreter, Instant::now() + timeout)?;
        environment.script_directory = script.and_then(locate::script_directory);
        let frameworks = environment.installed().iter().map(|it| environment.read(it)).collect();
        Ok(Self { python: Some(environment.python), frameworks })
    }

    /// Those of the files, for the frameworks that a failed command's output names.
    pub fn of_command(command: &[OsString], output: &[u8], timeout: Duration) -> Self {
        let output = String::from_utf8_lossy(output);
        let interpreter = locate::of_command(command, &output);
        let read = interpreter.and_then(|it| Self::read(&it, script_of(command), timeout).ok());
        let (mut facts, output) = (read.unwrap_or_default(), output.to_lowercase());
        facts.frameworks.retain(|framework| output.contains(&framework.name));
        facts
    }

    /// Those of the files; none if it cannot be read or has no framework.
    pub fn of_active_environment() -> Self {
        let read = locate::interpreter(None)
            .ok()
            .and_then(|it| Self::read(&it, None, LEAST_FOR_INTERPRETER).ok());
        read.filter(|facts| !facts.frameworks.is_empty()).unwrap_or_default()
    }

    pub fn tried(name: &Path, depth: Depth, policy: &Policy, tell: Tell) -> Result<Self, Error> {
        let environment = open(Some(name), DEFAULT_TIMEOUT)?;
        let report = attempt(&environment, depth, DEFAULT_TIMEOUT, tell, || Ok(Report::default()))?;
        let Report { python, frameworks, .. } = with_output_read(report, policy)?;
        Ok(Self { python, frameworks })
    }

    pub fn add_to(self, report: Report) -> Report {
        match self.python {
            Some(_) => Report { python: self.python, frameworks: self.frameworks, ..report },
            None => report,
        }
    }
}

fn script_of(command: &[OsString]) -> Option<&Path> {
    command.iter().map(Path::new).find(|it| it.extension() == Some("py".as_ref()))
}

/// A file such as `jax.py` beside the script gives errors that seem to have nothing to do with devices.
pub fn may_hide_a_framework(command: &[OsString]) -> bool {
    script_of(command).and_then(locate::script_directory).is_some_and(|directory| {
        frameworks().iter().any(|it| locate::module_file(&directory, it.name).is_some())
    })
}

/// The first of these paths that is an environment, an interpreter or a script. Nothing is run.
pub fn first_among(paths: &[PathBuf]) -> Option<&Path> {
    let is_python = |path: &&PathBuf| match path.is_dir() {
        true => locate::is_environment(path),
        false => locate::of_program(path).is_some(),
    };
    paths.iter().find(is_python).filter(|_| System::NATIVE == System::Linux).map(PathBuf::as_path)
}

fn open(name: Option<&Path>, timeout: Duration) -> Result<Environment, Error> {
    let deadline = Instant::now() + timeout.max(LEAST_FOR_INTERPRETER);
    let mut environment = Environment::open(&locate::interpreter(name)?, deadline)?;
    environment.script_directory = name.and_then(locate::script_directory);
    Ok(environment)
}

/// The drivers are listed while the frameworks are imported, and run kernels only to explain a failure.
fn here(environment: &Environment, timeout: Duration, tell: Tell) -> Result<Report, Error> {
    let installed = environment.installed();
    let uses = |stack| installed.iter().any(|it| it.framework.stack() == Some(stack));
    let uses_opencl = uses(Stack::Sycl) || uses(Stack::Opencl);
    let is_of_use =
        |backend: &Backend| !installed.is_empty() && (*backend != Backend::Opencl || uses_opencl);
    let request = Request {
        backends: Backend::ALL.into_iter().filter(is_of_use).collect(),
        user: RuntimeUser::Python(environment.python.interpreter.clone().into()),
        ..Request::everything(false, timeout.min(LONGEST_FOR_DRIVERS))
    };
    let mut report =
        attempt(environment, Depth::Compute, timeout, tell, || check::observe(&request, tell))?;

    // An exclusive GPU takes one process at a time.
    let is_exclusive =
        report.devices.iter().any(|it| it.properties.compute_mode == Some(ComputeMode::Exclusive));
    for (installed, framework) in installed.iter().zip(&mut report.frameworks) {
        if is_exclusive && framework.attempt.is_some() && !framework.works_on_gpu() {
            let (tried, _) =
                environment.try_all(&[installed.definition], Depth::Compute, timeout, &|_| {})?;
            tried
                .into_iter()
                .for_each(|it| environment.record(installed.definition, framework, it));
        }
    }
    let has_hardware =
        report.host.gpus.iter().flatten().next().is_some() || !report.host.nodes.is_empty();
    let is_in_doubt = |it: &Framework| {
        let has_failed_on_device = it.fault().is_some() && !it.fails_at_import();
        let has_no_gpu = it.devices().is_some() && it.gpus().next().is_none();
        has_failed_on_device
            || (has_no_gpu && (has_hardware || (it.outcome == Outcome::Skipped && uses_opencl)))
    };
    let is_cleared = |it: &Framework| {
        report.frameworks.iter().any(|other| other.stack() == it.stack() && other.works_on_gpu())
    };
    if report.frameworks.iter().any(|it| is_in_doubt(it) && !is_cleared(it)) {
        let mut node = check::observe(&Request { probe: true, ..request }, tell)?;
        node.stuck_workers.extend(report.stuck_workers);
        report = Report { python: report.python, frameworks: report.frameworks, ..node };
    }
    Ok(report)
}

/// Tries the frameworks and reads their files, while `node` gathers the rest of the report.
fn attempt(
    environment: &Environment,
    depth: Depth,
    timeout: Duration,
    tell: Tell,
    node: impl FnOnce() -> Result<Report, Error>,
) -> Result<Report, Error> {
    let installed = environment.installed();
    let may_try = |it: &&Installed| it.framework.reason.is_none();
    let to_try: Vec<_> = installed.iter().filter(may_try).map(|it| it.definition).collect();
    let (slow, notices) = std::sync::mpsc::channel();
    let (tried, frameworks, report) = std::thread::scope(|scope| {
        let to_try = &to_try;
        let trying = std::thread::Builder::new().spawn_scoped(scope, move || {
            environment.try_all(to_try, depth, timeout, &|_| _ = slow.send(()))
        });
        let report = node();
        let frameworks: Vec<_> = installed.iter().map(|it| environment.read(it)).collect();
        if notices.recv().is_ok() {
            let names = join(to_try.iter().map(|it| it.name), ", ");
            tell(&format!("trying {names}, for up to {:.0} s", timeout.as_secs_f64()));
        }
        (trying.map(|thread| thread.join()), frameworks, report)
    });
    let (tried, stuck) = tried?.map_err(|_| "the frameworks could not be tried")??;
    let mut report = Report { python: Some(environment.python.clone()), frameworks, ..report? };
    report.stuck_workers.extend(stuck);
    let mut unusable = Vec::new();
    let frameworks = report.frameworks.iter_mut().filter(|it| it.reason.is_none());
    for ((framework, definition), tried) in frameworks.zip(to_try).zip(tried) {
        // It imports the other, and so can only fail in the same way.
        match definition.through.as_ref().filter(|&base| unusable.contains(base)) {
            Some(base) => framework.reason = Some(format!("it needs {base}")),
            None => environment.record(definition, framework, tried),
        }
        unusable.extend(framework.fails_at_import().then(|| framework.name.clone()));
    }
    Ok(report)
}

/// Searches the output of those that went wrong for known messages.
fn with_output_read(mut report: Report, policy: &Policy) -> Result<Report, Error> {
    let has_gpu = report.devices.iter().any(|device| device.gpu_vendor().is_some());
    let attempts =
        report.frameworks.iter_mut().filter_map(|it| Some((&it.name, it.attempt.as_mut()?)));
    let mut attempts = attempts
        .filter(|(_, it)| {
            !it.output.is_empty() && (it.fault.is_some() || has_gpu && it.devices.is_some())
        })
        .peekable();
    if attempts.peek().is_some() {
        let vocabulary = logs::vocabulary(policy)?;
        for (name, attempt) in attempts {
            attempt.log =
                Some(vocabulary.scan(&format!("{name}'s output"), attempt.output.as_bytes())?);
        }
    }
    Ok(report)
}
