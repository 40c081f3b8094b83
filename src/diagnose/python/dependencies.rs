//! The ordinary packages that a framework needs, such as NumPy.

use super::{Case, install, packages};
use crate::diagnose::causes;
use crate::report::FixLine::{Command, Text};
use crate::report::python::{Dependency, Installer};
use crate::report::{Finding, Severity};

/// Many environments work with such flaws, so one counts only if the failure names the package.
fn named<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Dependency> {
    let attempt = case.framework.attempt.as_ref().filter(|it| it.fault.is_some());
    let output = attempt.map(|it| it.output.to_lowercase().replace('_', "-")).unwrap_or_default();
    let is_in_word = |c: char| c.is_alphanumeric() || c == '-';
    let is_named = move |name: &str| output.split(|c| !is_in_word(c)).any(|word| word == name);
    case.framework.dependencies.iter().filter(move |it| is_named(&it.package.name))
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
