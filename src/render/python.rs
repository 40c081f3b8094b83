//! A Python environment and its frameworks as text.

use std::path::Path;

use super::finding::finding;
use super::page::{BAD, BOLD, DOUBTFUL, GOOD, PLAIN, Page, Row};
use crate::catalog::python::{self, frameworks};
use crate::report::python::{Build, Framework, Stack};
use crate::report::{Outcome, Report, Status, Step};
use crate::text::{join, quote, some_of};

/// The whole output of `python`.
pub fn text(mut page: Page, report: &Report, verbose: bool) -> String {
    facts(&mut page, report, verbose);
    report.findings.iter().for_each(|found| finding(&mut page, found));
    let is_sound = report.frameworks.iter().all(|framework| !framework.outcome.is_broken());
    if report.status == Status::Ok && is_sound && !report.frameworks.is_empty() {
        page.gap();
        let is_untried = report.frameworks.iter().all(|it| it.devices().is_none());
        let gpus = report.distinct_devices().filter(|device| device.gpu_vendor().is_some());
        let unknown = report.frameworks.iter().filter(|it| !is_known(it) && it.devices().is_none());
        let unknown = some_of(unknown.map(|it| &it.name));
        page.paragraph(&match some_of(gpus.map(|device| &device.id)) {
            _ if !unknown.is_empty() => format!(
                "Not judged, since the files do not say what it was built for: {unknown}. Run this where the GPU is."
            ),
            _ if !is_untried => "No problem found.".to_owned(),
            none if none.is_empty() => {
                "No problem found, but nothing was run on a device.".to_owned()
            }
            gpus => format!("No problem found for {gpus}, but nothing was run there."),
        });
    }
    page.finish()
}

/// Its build is known, with its architectures unless it compiles at run time.
fn is_known(framework: &Framework) -> bool {
    let rules = python::framework(&framework.name).into_iter().flat_map(|it| &it.builds);
    let mut precompiled = rules.filter(|it| it.kernels.is_some()).map(|it| it.stack);
    framework.build.as_ref().is_some_and(|build| {
        !build.architectures.is_empty() || !precompiled.any(|it| it == Some(build.stack))
    })
}

/// The environment and its frameworks, with no conclusion.
pub fn facts(page: &mut Page, report: &Report, verbose: bool) {
    let Some(python) = &report.python else { return };
    let name = if python.is_environment { &python.prefix } else { &python.interpreter };
    page.hanging(&format!("{name}: "), BOLD, 2, format!("Python {}", python.version).trim_end());
    page.gap();
    if report.frameworks.is_empty() {
        let known = join(frameworks().iter().map(|definition| definition.name), ", ");
        page.paragraph(&format!("No GPU framework is installed in it. Looked for: {known}."));
    } else {
        let rows: Vec<_> = report.frameworks.iter().map(row).collect();
        page.table(&["FRAMEWORK", "VERSION", "BUILT FOR", "RESULT"], 3, &rows);
    }
    if let Some(file) = &python.untrusted {
        page.gap();
        page.paragraph(&format!(
            "Another user could have written {file}, so root only read the files. To try the frameworks, run this as that user."
        ));
    }
    report.frameworks.iter().filter(|_| verbose).for_each(|framework| details(page, framework));
}

/// The same after a node's report, if that has an environment.
pub fn appendix(mut page: Page, report: &Report, verbose: bool) -> String {
    facts(&mut page, report, verbose);
    report.python.as_ref().map(|_| format!("\n{}", page.finish())).unwrap_or_default()
}

/// What `inspect` says last of a path that belongs to Python.
pub fn referral(mut page: Page, path: &Path) -> String {
    page.paragraph("Python loads these its own way. To try the GPU frameworks:");
    page.verbatim("  ", &format!("sycl-doctor python {}", quote(&path.to_string_lossy())));
    format!("\n{}", page.finish())
}

fn row(framework: &Framework) -> Row {
    let lacks_gpu =
        framework.stack().is_some_and(Stack::needs_gpu) && framework.gpus().next().is_none();
    let style = match framework.outcome {
        outcome if outcome.is_broken() => BAD,
        Outcome::Passed if !lacks_gpu => GOOD,
        _ if framework.devices().is_none() => PLAIN,
        _ => DOUBTFUL,
    };
    let cells = vec![
        vec![framework.name.clone()],
        vec![framework.package.version.clone()],
        vec![framework.build.as_ref().map_or_else(|| "unknown".to_owned(), built_for)],
        results(framework, lacks_gpu),
    ];
    Row { cells, style }
}

fn built_for(build: &Build) -> String {
    let (ptx, native): (Vec<_>, Vec<_>) =
        build.architectures.iter().partition(|it| it.starts_with("compute_"));
    let ptx = if ptx.is_empty() { "" } else { "+PTX" };
    match native.as_slice() {
        [] => build.to_string(),
        [only] => format!("{build}, {only}{ptx}"),
        [first, .., last] => format!("{build}, {first}..{last}{ptx}"),
    }
}

fn results(framework: &Framework, lacks_gpu: bool) -> Vec<String> {
    let outcome = framework.outcome;
    match (&framework.attempt, framework.devices(), framework.fault()) {
        (None, ..) => {
            vec![join(["not tried"].into_iter().chain(framework.reason.as_deref()), ": ")]
        }
        (_, None, Some(fault)) if fault.step == Step::Open => vec![format!("{outcome} at import")],
        (_, None, Some(_)) => vec![format!("{outcome} listing the devices")],
        (_, None, None) => vec!["imports".to_owned()],
        (_, Some([]), _) => vec!["sees no device".to_owned()],
        (_, Some(devices), _) => {
            let alike = devices.chunk_by(|a, b| a.outcome == b.outcome);
            let lines = alike
                .map(|it| format!("{} on {}", it[0].outcome, some_of(it.iter().map(|it| &it.id))));
            lacks_gpu.then(|| "sees no GPU".to_owned()).into_iter().chain(lines).collect()
        }
    }
}

fn details(page: &mut Page, framework: &Framework) {
    let package = &framework.package;
    page.gap();
    page.hanging(
        &format!("{package}: "),
        BOLD,
        2,
        &format!("by {}, in {}", package.installer, package.directory),
    );
    let mut field = |label, lines: Vec<String>| super::program::field(page, label, lines);
    let architectures = framework.build.iter().filter(|build| !build.architectures.is_empty());
    field("code for", architectures.map(|build| build.architectures.join(", ")).collect());
    field("with", framework.related.iter().map(ToString::to_string).collect());
    field("unmet", framework.unmet.iter().map(ToString::to_string).collect());
    for (label, is_loaded) in [("loaded", true), ("will load", false)] {
        let libraries = framework.libraries.iter().filter(|it| it.is_loaded == is_loaded);
        let lines = libraries.map(|library| {
            let own = Path::new(&library.path).strip_prefix(&package.directory);
            let path = own.map_or(library.path.clone(), |path| path.display().to_string());
            library.found_by.map_or(path.clone(), |step| format!("{path}, by {step}"))
        });
        field(label, lines.collect());
    }
    field("not found", framework.missing_libraries.clone());
    let said = framework.attempt.iter().flat_map(|attempt| attempt.output.lines());
    field("it said", said.map(str::to_owned).collect());
}
