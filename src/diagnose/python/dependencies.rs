//! The ordinary packages that a framework needs, such as NumPy.

use super::{Case, install, packages};
use crate::catalog::python::requirement::normalized;
use crate::diagnose::causes;
use crate::report::FixLine::{Command, Text};
use crate::report::python::{Dependency, Installer};
use crate::report::{Finding, Severity};

/// What it printed, if it failed.
fn output<'a>(case: &Case<'a>) -> &'a str {
    case.framework.attempt.as_ref().filter(|it| it.fault.is_some()).map_or("", |it| &it.output)
}

fn mentions(text: &str, package: &str) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
    text.split(|c| !is_in_word(c)).any(|word| normalized(word) == package)
}

/// Many environments work with such flaws, so one counts only if the failure names the package.
fn named<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Dependency> {
    let output = output(case);
    case.framework.dependencies.iter().filter(|it| mentions(output, &it.package.name))
}

/// As after `--no-deps`. Conda has its own names for packages, and need not leave Python's record.
pub fn absent(case: &Case) -> Option<Finding> {
    let lines = output(case).lines().filter(|_| case.installer() != Installer::Conda);
    let mut modules = lines.filter_map(|line| Some(line.split_once("No module named")?.1));
    let all = &case.framework.absent_dependencies;
    let unmet = modules.find_map(|module| all.iter().find(|it| mentions(module, &it.name)))?;
    Some(case.suspicion(
        &causes::framework_fails::CAUSE,
        Severity::Error,
        format!("{} lacks {}", case.framework.package, unmet.name),
        vec![unmet.to_string()],
        vec![
            Text("install what it requires:".into()),
            // The installer knows which of the others this platform needs.
            install::pip(case, "install", &[install::pinned(case)]),
        ],
    ))
}

/// The summary names no framework, so that all which meet the package share one finding.
pub fn hidden(case: &Case) -> Option<Finding> {
    named(case).filter(|_| case.python.is_environment).find_map(
        |Dependency { package, hides, .. }| packages::hides_own(case, package, hides.as_ref()?),
    )
}

pub fn mismatched(case: &Case) -> Option<Finding> {
    // Companions have a rule of their own.
    let mut others = named(case).filter(|it| !case.definition.is_related(&it.package.name));
    let (package, specifier) =
        others.find_map(|it| Some((&it.package, it.unmet_specifier.as_ref()?)))?;
    let (framework, wanted) = (&case.framework.package, [format!("{}{specifier}", package.name)]);
    // Conda does not see what pip has put over its package, and would change nothing.
    let command = match (case.installer(), package.installer) {
        (Installer::Conda, Installer::Conda) => {
            Command(install::conda(case, "install -c conda-forge", &wanted))
        }
        _ => install::pip(case, "install", &wanted),
    };
    Some(case.suspicion(
        &causes::framework_fails::CAUSE,
        Severity::Error,
        format!("{package} does not go with {framework}"),
        vec![format!("{framework} requires {}", wanted[0])],
        vec![Text("install a version that it takes:".into()), command],
    ))
}
