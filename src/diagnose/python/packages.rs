//! Packages that do not fit each other.

use std::collections::BTreeSet;

use super::{Case, install, libraries, with_fix};
use crate::catalog::python::libraries::Family;
use crate::catalog::python::requirement::{numbers, satisfies};
use crate::diagnose::causes;
use crate::report::FixLine::{Command, Text};
use crate::report::python::{Distribution, Installer, UnmetRequirement};
use crate::report::{Finding, Severity};
use crate::text::{directory, join, quote, some_of};

pub fn hidden_by_a_file(case: &Case) -> Option<Finding> {
    let (framework, file) = (case.framework, case.framework.hidden_by.as_ref()?);
    let summary =
        format!("a file named {}.py is imported in place of {}", framework.name, framework.package);
    let renamed = format!("{}/my_{}.py", directory(file), framework.name);
    let fix = vec![
        Text("give it another name:".to_owned()),
        Command(format!("mv -i {} {}", quote(file), quote(&renamed))),
    ];
    // One on the search path was tried, and may be a wrapper that works.
    let was_tried = case.python.search_path.iter().any(|it| it == directory(file));
    let severity = if was_tried { Severity::Warning } else { Severity::Error };
    let evidence = vec![format!("found first: {file}")];
    Some(case.suspicion(
        &causes::framework_installed_twice::CAUSE,
        severity,
        summary,
        evidence,
        fix,
    ))
}

/// The import failed within packages on `PYTHONPATH` that were installed for another version.
pub fn for_another_python(case: &Case) -> Option<Finding> {
    let (framework, python) = (case.framework, case.python);
    let output = &framework.attempt.as_ref().filter(|_| framework.fails_at_import())?.output;
    let other_version = |entry: &str| {
        let mut versions = entry.rsplit('/').filter_map(|part| part.strip_prefix("python"));
        let version = numbers(versions.find(|it| it.starts_with(['2', '3']))?);
        (version.len() == 2 && !numbers(&python.version).starts_with(&version))
            .then(|| join(version, "."))
    };
    let mut entries = python.variables.get("PYTHONPATH")?.split(':');
    let (entry, version) = entries.find_map(|it| {
        Some((it, other_version(it)?)).filter(|_| output.contains(it.trim_end_matches('/')))
    })?;
    let summary =
        format!("{} fails at import, in packages for Python {version}", framework.package);
    let evidence = vec![format!("this is Python {}, and PYTHONPATH has {entry}", python.version)];
    let fix = vec![
        Text("unload the module that added them, or take them off the path:".to_owned()),
        libraries::without(python, "PYTHONPATH", |it| other_version(it).is_some()),
    ];
    Some(case.suspicion(&causes::framework_fails::CAUSE, Severity::Error, summary, evidence, fix))
}

pub fn removed(case: &Case) -> Option<Finding> {
    let package = &case.framework.package;
    let arguments = ["--force-reinstall", "--no-deps", &install::pinned(case)];
    let arguments =
        arguments.into_iter().map(str::to_owned).chain(install::index_for(case, &package.version));
    case.framework.is_removed.then(|| {
        case.suspicion(
            &causes::framework_fails::CAUSE,
            Severity::Error,
            format!("{package} has lost its files"),
            vec![format!(
                "{}/{} has no __init__.py, as after removing another build of it",
                package.directory, case.framework.name
            )],
            vec![
                Text("install it again:".into()),
                install::pip(case, "install", &Vec::from_iter(arguments)),
            ],
        )
    })
}

/// A copy in the user's site or on `PYTHONPATH` comes before the environment's `own`.
pub fn hides_own(case: &Case, package: &Distribution, own: &Distribution) -> Option<Finding> {
    let command = libraries::off_search_path(case.python, &package.directory)?;
    Some(case.suspicion(
        &causes::framework_installed_twice::CAUSE,
        Severity::Warning,
        format!("{package} is imported in place of the environment's {}", own.version),
        vec![
            format!("found first: {}", package.directory),
            format!("hidden by it: {}", own.directory),
        ],
        vec![Text("to use the environment's own:".to_owned()), command],
    ))
}

pub fn installed_twice(case: &Case) -> Option<Finding> {
    let (framework, python) = (case.framework, case.python);
    let (package, cause) = (&framework.package, &causes::framework_installed_twice::CAUSE);
    let is_inside = |directory: &str| std::path::Path::new(directory).starts_with(&python.prefix);
    // Over the system's own packages, a user's newer copy is the rule.
    let hidden = framework.hidden_copy.as_ref().filter(|hidden| {
        python.is_environment && is_inside(&hidden.directory) && hidden.version != package.version
    });
    if let Some(finding) = hidden.and_then(|own| hides_own(case, package, own)) {
        return Some(finding);
    }
    let replaced = framework.replaced.as_ref()?;
    let package = framework.related.iter().find(|it| it.name == replaced.name).unwrap_or(package);
    let summary = format!("{} has installed {package} over conda's {replaced}", package.installer);
    let evidence = vec![format!("both have a record of it in {}", python.prefix)];
    // mamba cannot reinstall a package that has left its cache.
    let (record, again) = (
        ["--force".to_owned(), replaced.name.clone()],
        [format!("{}={}", replaced.name, replaced.version)],
    );
    let fix = vec![
        Text("go back to conda's, or else use pip's in an environment of its own:".to_owned()),
        install::uninstall(case, package),
        Command(install::conda(case, "remove", &record)),
        Command(install::conda(case, "install -c conda-forge", &again)),
    ];
    Some(case.suspicion(cause, Severity::Warning, summary, evidence, fix))
}

/// Its builds for two CUDA versions are both installed.
pub fn builds_mixed(case: &Case) -> Option<Finding> {
    let (pattern, variants) = (case.definition.variants.as_ref()?, install::variants(case));
    let builds = variants.iter().filter_map(|name| pattern.groups_of_all(name)?.pop());
    let builds: BTreeSet<_> = builds.filter(|build| build.starts_with("cuda")).collect();
    (builds.len() > 1).then(|| {
        let summary =
            format!("{} is installed for more than one CUDA version", case.framework.name);
        let evidence = vec![format!("installed: {}", some_of(&variants))];
        let fix = install::build_for(case, &case.offered());
        case.suspicion(&causes::cuda_wheels_mixed::CAUSE, Severity::Warning, summary, evidence, fix)
    })
}

pub fn files_lost(case: &Case) -> Option<Finding> {
    // Images are often slimmed of libraries that are not used.
    let matters = |path: &str| {
        let name = crate::text::file_name(path);
        case.framework.missing_libraries.iter().any(|missing| name.starts_with(missing))
    };
    let lost = case.framework.lost_files.iter();
    let lost: Vec<_> = lost.filter(|it| it.overwritten_by.is_some() || matters(&it.path)).collect();
    let first = lost.first()?;
    let rivals = lost.iter().filter_map(|it| Some(it.overwritten_by.as_ref()?.name.clone()));
    let rivals: Vec<_> = rivals.collect();
    let (summary, evidence) = match &first.overwritten_by {
        Some(rival) => (
            format!(
                "{} has overwritten {}, which {} needs",
                rival.name, first.package.name, case.framework.name
            ),
            format!("{} is that of {rival}", first.path),
        ),
        None => (
            format!(
                "{}, which {} needs, has lost its libraries",
                first.package.name, case.framework.name
            ),
            format!("{} is gone, as after removing its twin for another CUDA version", first.path),
        ),
    };
    let mut fix = vec![Text("install its own again:".to_owned())];
    if !rivals.is_empty() {
        fix = vec![
            Text(
                "keep one CUDA version here; what needs the other belongs in another environment:"
                    .into(),
            ),
            install::pip(case, "uninstall", &rivals),
        ];
    }
    let own = lost.iter().map(|it| format!("{}=={}", it.package.name, it.package.version));
    let arguments = ["--force-reinstall", "--no-deps"].map(str::to_owned).into_iter().chain(own);
    fix.push(install::pip(case, "install", &arguments.collect::<Vec<_>>()));
    let cause = match Family::of_package(&first.package.name)? {
        Family::Cuda => &causes::cuda_wheels_mixed::CAUSE,
        _ => &causes::gpu_library_missing::CAUSE,
    };
    let severity = if case.framework.works_on_gpu() { Severity::Warning } else { Severity::Error };
    Some(case.suspicion(cause, severity, summary, vec![evidence], fix))
}

pub fn companions_mismatched(case: &Case) -> Option<Finding> {
    let cause = causes::find(case.definition.mismatch.as_ref()?)?;
    let unmet: Vec<_> =
        case.framework.unmet.iter().filter(|it| Family::of_package(&it.name).is_none()).collect();
    let first = unmet.first()?;
    // The framework that the others build on stays as it is.
    let base = case.definition.through.as_ref().unwrap_or(&case.framework.package.name);
    let mut arguments = BTreeSet::new();
    // What a package requires no longer counts once it is itself replaced.
    let is_replaced = |name: &String| name != base && unmet.iter().any(|it| it.name == *name);
    let lasting = unmet.iter().filter(|it| !is_replaced(&it.required_by.name));
    for UnmetRequirement { required_by, name, specifier, installed } in lasting {
        match installed.as_ref().filter(|_| name == base) {
            Some(version) => {
                arguments.extend([format!("{name}=={version}"), required_by.name.clone()])
            }
            None => arguments.extend([format!("{name}{specifier}")]),
        }
    }
    let mut fix = Vec::new();
    // Conda's solver keeps its own packages in step, so pip's command would only mix the two.
    if case.installer() != Installer::Conda {
        let version =
            case.all.iter().find(|it| it.package.name == *base).map(|it| &it.package.version);
        let index = version.into_iter().flat_map(|version| install::index_for(case, version));
        fix.push(Text(format!("install the releases that go with this {base}:")));
        fix.push(install::pip(
            case,
            "install",
            &Vec::from_iter(arguments.into_iter().chain(index)),
        ));
    }
    let (summary, evidence) = describe(&unmet)?;
    // What builds on a framework cannot make the framework itself fail.
    if case.definition.through.is_none() && unmet.iter().all(|it| it.name == *base) {
        return Some(with_fix(cause.seen(Severity::Warning, summary, evidence), fix));
    }
    let is_plugin = install::variants(case).contains(&first.name) && !case.framework.works_on_gpu();
    let severity = if is_plugin { Severity::Error } else { Severity::Warning };
    Some(case.suspicion(cause, severity, summary, evidence, fix))
}

fn describe(unmet: &[&UnmetRequirement]) -> Option<(String, Vec<String>)> {
    let UnmetRequirement { required_by, name, installed, .. } = unmet.first()?;
    let summary = format!("{name} {} does not go with {required_by}", installed.as_ref()?);
    Some((summary, unmet.iter().take(3).map(ToString::to_string).collect()))
}

/// Other versions of its GPU libraries often work, so this counts only after a failure. But cuDNN
/// must be no older than the one that a framework was built with, and no import shows that.
pub fn runtimes_mismatched(case: &Case) -> Option<Finding> {
    let is_untried = case.framework.devices().is_none() && !case.offered().is_empty();
    let is_old_cudnn = |it: &UnmetRequirement, version: &str| {
        let mut bounds = it.specifier.split(',').filter(|clause| clause.starts_with('>'));
        it.name.contains("cudnn") && bounds.any(|bound| !satisfies(version, bound))
    };
    let unmet = case.framework.unmet.iter().filter(|it| {
        it.installed
            .as_ref()
            .is_some_and(|version| case.has_failed() || (is_untried && is_old_cudnn(it, version)))
    });
    let unmet: Vec<_> = unmet.filter(|it| Family::of_package(&it.name).is_some()).collect();
    let first = unmet.first()?;
    let cause = match Family::of_package(&first.name)? {
        Family::Oneapi => &causes::oneapi_wheels_conflict::CAUSE,
        Family::Rocm => &causes::rocm_installations_mixed::CAUSE,
        _ => &causes::cuda_wheels_mixed::CAUSE,
    };
    let wanted: Vec<_> = unmet.iter().map(|it| format!("{}{}", it.name, it.specifier)).collect();
    let fix = vec![
        Text("install the versions that it requires:".into()),
        install::pip(case, "install", &wanted),
    ];
    let (summary, evidence) = describe(&unmet)?;
    Some(case.suspicion(cause, Severity::Warning, summary, evidence, fix))
}
