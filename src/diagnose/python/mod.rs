//! What keeps a Python framework from the devices. Each gets one finding: the first of the gravest.

mod dependencies;
mod devices;
mod failure;
mod install;
mod libraries;
mod packages;

use super::verdict::{Destination, Place};
use super::{Cause, Policy, causes};
use crate::catalog::python::{self, Definition};
use crate::report::python::{Framework, Installer, Python};
use crate::report::{
    Confidence, Device, DeviceType, FaultKind, Finding, FixLine, Report, Severity,
};

/// One framework, and the devices that it is meant for.
struct Case<'a> {
    python: &'a Python,
    all: &'a [Framework],
    framework: &'a Framework,
    definition: &'static Definition,
    destination: &'a Destination<'a>,
    policy: &'a Policy,
}

type Rule = fn(&Case) -> Option<Finding>;

/// Proof comes first, then what the framework itself said, then what is merely amiss.
const WHEN_IMPORT_FAILS: &[Rule] = &[
    packages::hidden_by_a_file,
    packages::removed,
    libraries::shadowed_and_lacking,
    packages::installed_twice,
    packages::for_another_python,
    dependencies::hidden,
    packages::builds_mixed,
    packages::files_lost,
    libraries::missing,
    dependencies::absent,
    dependencies::mismatched,
    failure::stated_in_output,
    packages::companions_mismatched,
    libraries::shadowed,
    packages::runtimes_mismatched,
    failure::unexplained,
];

/// No library is to blame for an exception of these kinds.
const PYTHONS_OWN: [&str; 5] =
    ["AttributeError", "ModuleNotFoundError", "NameError", "SyntaxError", "TypeError"];

const WHEN_PYTHON_CODE_FAILS: &[Rule] = &[
    packages::hidden_by_a_file,
    packages::removed,
    packages::installed_twice,
    packages::for_another_python,
    dependencies::hidden,
    packages::builds_mixed,
    packages::companions_mismatched,
    dependencies::absent,
    dependencies::mismatched,
    failure::unexplained,
];

const OTHERWISE: &[Rule] = &[
    packages::hidden_by_a_file,
    packages::removed,
    devices::lost_by_node,
    libraries::shadowed_and_lacking,
    packages::installed_twice,
    packages::builds_mixed,
    devices::other_vendor,
    devices::driver_too_old,
    devices::no_code,
    devices::only_ptx_allowed,
    failure::device_at_fault,
    failure::deselected,
    devices::hidden_by_conda,
    packages::companions_mismatched,
    packages::files_lost,
    libraries::missing,
    failure::stated_in_output,
    libraries::shadowed,
    packages::runtimes_mismatched,
    failure::unexplained,
];

pub fn judge(report: &Report, destination: &Destination, policy: &Policy) -> Vec<Finding> {
    let Some(python) = &report.python else { return Vec::new() };
    let (mut findings, mut in_trouble) = (Vec::new(), Vec::new());
    for framework in &report.frameworks {
        let Some(definition) = python::framework(&framework.name) else { continue };
        // What stops a framework stops those that work through it.
        if definition.through.as_ref().is_some_and(|base| in_trouble.contains(&base)) {
            continue;
        }
        let all = &report.frameworks;
        let case = Case { python, all, framework, definition, destination, policy };
        let rules = match framework.fault().map(|fault| &fault.kind) {
            Some(FaultKind::Exception { message })
                if PYTHONS_OWN.iter().any(|it| message.starts_with(it)) =>
            {
                WHEN_PYTHON_CODE_FAILS
            }
            _ if framework.fails_at_import() => WHEN_IMPORT_FAILS,
            _ => OTHERWISE,
        };
        let found = rules.iter().filter_map(|rule| rule(&case));
        let goes_without_saying =
            |it: &Finding| it.is_among(&[&causes::no_gpu_on_this_node::CAUSE]);
        let best = found.min_by_key(|finding| (finding.severity, goes_without_saying(finding)));
        let Some(mut finding) = best else { continue };
        if finding.severity == Severity::Error || case.has_failed() {
            in_trouble.push(&framework.name);
        }
        let gravest = framework.build.as_ref().and_then(|build| build.gravest);
        let gravest = gravest.filter(|_| all.len() > 1 || !framework.fails_at_import());
        finding.severity = finding.severity.max(gravest.unwrap_or(Severity::Error));
        finding.fix = install::made_to_last(&case, finding.fix);
        findings.push(finding);
    }
    findings
}

impl<'a> Case<'a> {
    /// Conda cannot install into a virtual environment that lies over its own.
    fn installer(&self) -> Installer {
        match self.framework.package.installer {
            Installer::Conda if self.python.conda.is_none() => Installer::Pip,
            installer => installer,
        }
    }

    fn is_here(&self) -> bool {
        self.destination.place == Place::Here
    }

    /// The GPUs that the drivers offer to a build of this kind, each once.
    fn offered(&self) -> Vec<&'a Device> {
        let Some(stack) = self.framework.stack() else { return Vec::new() };
        let mut offered: Vec<&Device> = Vec::new();
        for device in &self.destination.node.devices {
            let is_offered = device.properties.device_type == DeviceType::Gpu
                && stack.backends().contains(&device.backend)
                && stack.vendor().is_none_or(|vendor| device.gpu_vendor() == Some(vendor));
            if is_offered && offered.iter().all(|known| !device.same_as.contains(&known.id)) {
                offered.push(device);
            }
        }
        offered
    }

    /// It was asked, and sees none of the GPUs that its driver shows.
    fn misses_gpus(&self) -> bool {
        self.framework.devices().is_some()
            && self.framework.gpus().next().is_none()
            && !self.offered().is_empty()
    }

    fn has_failed(&self) -> bool {
        self.framework.outcome.is_broken() || self.misses_gpus()
    }

    /// A fact of the files. It is the likely cause if the framework failed, and else has `severity`.
    fn suspicion(
        &self,
        cause: &Cause,
        severity: Severity,
        summary: String,
        mut evidence: Vec<String>,
        fix: Vec<FixLine>,
    ) -> Finding {
        if !self.has_failed() {
            return with_fix(cause.seen(severity, summary, evidence), fix);
        }
        evidence.extend(self.symptom());
        let finding = cause.seen(Severity::Error, summary, evidence);
        Finding { confidence: Confidence::Likely, ..with_fix(finding, fix) }
    }

    /// How it failed, as a line of evidence.
    fn symptom(&self) -> Option<String> {
        match self.framework.fault() {
            Some(fault) => Some(fault.to_string()),
            None => self.misses_gpus().then(|| {
                let offered = crate::text::count(self.offered().len(), "GPU");
                format!("the driver shows {offered}, and {} sees none", self.framework.name)
            }),
        }
    }
}

fn with_fix(finding: Finding, fix: Vec<FixLine>) -> Finding {
    if fix.is_empty() { finding } else { Finding { fix, ..finding } }
}
