//! Libraries that come from the wrong place, or from nowhere.

use super::{Case, install, with_fix};
use crate::catalog::python::libraries::Family;
use crate::diagnose::{Cause, causes, fixes};
use crate::report::FixLine::{self, Command, Text};
use crate::report::host::Host;
use crate::report::library::{FoundBy, LoadProblem};
use crate::report::python::{FrameworkLibrary, Python};
use crate::report::{Actor, Confidence, Finding, Severity};
use crate::text::{directory, file_name, join, quote, some_of};

/// The copy that wins lacks something that is needed of it.
pub fn shadowed_and_lacking(case: &Case) -> Option<Finding> {
    let library = case.framework.libraries.iter().find(|library| !library.problems.is_empty())?;
    // The process is the better witness: it may have loaded the right copy by its path.
    let is_refuted =
        case.framework.attempt.is_some() && !case.framework.fails_at_import() && !library.is_loaded;
    let (cause, summary, mut evidence) = describe(library).filter(|_| !is_refuted)?;
    evidence.extend(library.problems.iter().map(|problem| match problem {
        LoadProblem::UndefinedSymbol { symbol, needed_by, .. } => {
            format!("the first lacks {symbol}, which {} needs", file_name(needed_by))
        }
        other => other.to_string(),
    }));
    let severity = if case.framework.works_on_gpu() { Severity::Warning } else { Severity::Error };
    Some(with_fix(cause.seen(severity, summary, evidence), unshadow(case, library)))
}

pub fn shadowed(case: &Case) -> Option<Finding> {
    let is_used = |it: &&FrameworkLibrary| it.is_loaded || !case.framework.works_on_gpu();
    let library =
        case.framework.libraries.iter().filter(is_used).find(|it| it.shadows.is_some())?;
    let (cause, summary, evidence) = describe(library)?;
    // CUDA's libraries of one major version mostly stand in for each other; the others' do not.
    let is_cuda = Family::of_library(&library.name) == Some(Family::Cuda);
    let severity = if is_cuda { Severity::Note } else { Severity::Warning };
    Some(case.suspicion(cause, severity, summary, evidence, unshadow(case, library)))
}

/// The summary names no framework, so that all which meet the library share one finding.
fn describe(library: &FrameworkLibrary) -> Option<(&'static Cause, String, Vec<String>)> {
    let (cause, what) = match Family::of_library(&library.name)? {
        Family::Cuda => (&causes::cuda_library_shadowed::CAUSE, library.name.as_str()),
        Family::Rocm => (&causes::rocm_installations_mixed::CAUSE, "ROCm"),
        Family::Oneapi => (&causes::mixed_oneapi_runtimes::CAUSE, "oneAPI"),
        Family::Torch => (&causes::two_torch_installations::CAUSE, "PyTorch"),
    };
    let by = library.found_by.map(|step| format!(", by {step}")).unwrap_or_default();
    let evidence = vec![
        format!("found first: {}{by}", library.path),
        format!("hidden by it: {}", library.shadows.as_ref()?),
    ];
    Some((cause, format!("another {what} is found before the environment's own"), evidence))
}

fn unshadow(case: &Case, library: &FrameworkLibrary) -> Vec<FixLine> {
    let python = case.python;
    let in_the_way = case.all.iter().flat_map(|it| &it.libraries).filter(|it| it.shadows.is_some());
    let directories: Vec<_> = in_the_way.map(|library| directory(&library.path)).collect();
    let intro = Text("keep it out of this environment's way, here and in your job scripts:".into());
    let command = match library.found_by {
        Some(FoundBy::Preload) => Some(without(python, "LD_PRELOAD", |entry| {
            *entry == library.path || *entry == library.name
        })),
        Some(FoundBy::LdLibraryPath) => module_of(python, &library.path).or_else(|| {
            let host = Host { environment: python.variables.clone(), ..Host::default() };
            // The linker reports a directory with its `..` resolved.
            fixes::library_path_without(&host, |entry| directories.contains(&entry))
                .or_else(|| Some(fixes::library_path_first(directory(library.shadows.as_ref()?))))
        }),
        _ => off_search_path(python, &library.path),
    };
    command.into_iter().flat_map(|command| [intro.clone(), command]).collect()
}

/// Unloads the toolkit's module whose name and version are both in the path.
fn module_of(python: &Python, path: &str) -> Option<FixLine> {
    // The path may also name the compiler that built it, or the Python that is in use.
    const TOOLKITS: [&str; 7] = ["cuda", "cudnn", "nccl", "nvhpc", "rocm", "oneapi", "torch"];
    let path = path.to_ascii_lowercase();
    let is_its = |module: &&str| {
        module.to_ascii_lowercase().rsplit_once('/').is_some_and(|(name, version)| {
            let is_named = |toolkit: &&str| name.contains(toolkit) && path.contains(toolkit);
            TOOLKITS.iter().any(is_named) && path.contains(version)
        })
    };
    let mut modules = python.variables.get("LOADEDMODULES")?.split(':');
    Some(Command(format!("module unload {}", quote(modules.rfind(is_its)?))))
}

/// Makes Python pass over the directory that holds a file, if it is the user's or on `PYTHONPATH`.
pub fn off_search_path(python: &Python, path: &str) -> Option<FixLine> {
    let holds = |directory: &str| {
        !directory.is_empty() && std::path::Path::new(path).starts_with(directory)
    };
    match python.variables.get("PYTHONPATH") {
        Some(list) if list.split(':').any(holds) => Some(without(python, "PYTHONPATH", holds)),
        _ => python
            .user_site
            .as_deref()
            .filter(|site| holds(site))
            .map(|_| Command("export PYTHONNOUSERSITE=1".to_owned())),
    }
}

pub fn without(python: &Python, variable: &str, is_unwanted: impl Fn(&str) -> bool) -> FixLine {
    let separators: &[char] = if variable == "LD_PRELOAD" { &[':', ' '] } else { &[':'] };
    let entries = python.variables.get(variable).into_iter().flat_map(|it| it.split(separators));
    Command(match join(entries.filter(|it| !it.is_empty() && !is_unwanted(it)), ":").as_str() {
        "" => format!("unset {variable}"),
        rest => format!("export {variable}={}", quote(rest)),
    })
}

pub fn missing(case: &Case) -> Option<Finding> {
    let framework = case.framework;
    let first = framework.missing_libraries.first().filter(|_| !framework.works_on_gpu())?;
    if !case.has_failed() && (case.offered().is_empty() || framework.devices().is_some()) {
        return None;
    }
    // An import does not need those that are opened later.
    let output = framework.attempt.as_ref().map_or("", |it| &it.output);
    let is_named = |name: &String| name.split('.').next().is_some_and(|stem| output.contains(stem));
    if framework.fails_at_import() && !framework.missing_libraries.iter().any(is_named) {
        return None;
    }
    let family = Family::of_library(first)?;
    let absent: Vec<_> = framework.unmet.iter().filter(|it| it.installed.is_none()).collect();
    // Another release of a package has the library under another name, and has a rule of its own.
    let has_other_release =
        framework.unmet.iter().any(|it| Family::of_package(&it.name) == Some(family));
    if framework.fails_at_import() && absent.is_empty() && has_other_release {
        return None;
    }
    let cause = match family {
        Family::Cuda => &causes::framework_lacks_cuda_libraries::CAUSE,
        _ => &causes::gpu_library_missing::CAUSE,
    };
    let summary =
        format!("{} does not find {}", framework.package, some_of(&framework.missing_libraries));
    let mut evidence = vec!["neither the environment nor the library path has a copy".to_owned()];
    evidence.extend(absent.first().map(ToString::to_string));
    let wanted: Vec<_> = absent.iter().map(|it| format!("{}{}", it.name, it.specifier)).collect();
    let command = match wanted.is_empty() {
        true => install::libraries(case),
        false => Some(install::pip(case, "install", &wanted)),
    };
    let fix = command.into_iter().flat_map(|it| [Text("install them with it:".to_owned()), it]);
    let mut fix = Vec::from_iter(fix);
    if fix.is_empty() && family == Family::Oneapi {
        fix.push(Text(format!("load the oneAPI release that has {first}")));
    }
    // A job may yet load a module that has them.
    let found = case.suspicion(cause, Severity::Warning, summary, evidence, fix);
    Some(Finding { confidence: Confidence::Likely, actor: Actor::User, ..found })
}
