//! Where a framework's GPU libraries come from, and which of the environment's own they pass over.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files;
use super::packages::{Packages, Wheel};
use crate::catalog::python::Definition;
use crate::catalog::python::libraries::{Family, is_driver};
use crate::observe::linker::{Linker, Process, lossy};
use crate::report::library::{FoundBy, LoadProblem};
use crate::report::python::{Framework, FrameworkLibrary, Python, Stack};
use crate::text::file_name;

pub struct Lookup<'a> {
    pub python: &'a Python,
    pub packages: &'a Packages,
    pub linker: &'a Linker,
}

/// cuDNN's major version is not the toolkit's, and a framework's files do not all say which it is.
const MAJOR_VERSIONS: [&str; 2] = ["9", "8"];

impl Lookup<'_> {
    /// Fills in what the dynamic linker would do when the framework is imported.
    pub fn predict(&self, definition: &Definition, framework: &mut Framework) {
        let entry_points = entry_points(definition, framework);
        let mut process = self.interpreter();
        let (mut libraries, mut missing) = (Vec::new(), Vec::new());
        for entry_point in &entry_points {
            let closure = process.open_and_keep(entry_point, None);
            let found = closure.libraries.into_iter().map(|member| member.library);
            libraries.extend(
                found.map(|it| (file_name(&it.name).to_owned(), it.path, Some(it.found_by))),
            );
            missing.extend(closure.problems.into_iter().filter_map(|problem| match problem {
                LoadProblem::Missing { name, .. } => Some(name),
                _ => None,
            }));
        }
        let build = framework.build.as_ref().filter(|build| build.stack == Stack::Cuda);
        let opens = build.and_then(|it| it.toolkit_major()).into_iter().flat_map(|major| {
            definition.opens.iter().map(move |name| name.replace("{major}", &major.to_string()))
        });
        // Frameworks load a wheel's library by its path if the linker would not find it.
        for wanted in std::mem::take(&mut missing).into_iter().chain(opens) {
            let searched = spellings(&wanted).find_map(|name| {
                let found = process.find(&name, entry_points.last().map(String::as_str))?;
                Some((name, found.path, Some(found.found_by)))
            });
            let own = || {
                let beside = self.own_copies(definition, framework, &wanted).into_iter();
                let roots = definition
                    .toolkit_variables
                    .iter()
                    .filter_map(|it| self.python.variables.get(it));
                let in_toolkit =
                    roots.flat_map(|it| files::matching(Path::new(it), &format!("lib*/{wanted}")));
                let path = lossy(
                    &beside.chain(self.in_wheels(&wanted, |_| true)).chain(in_toolkit).next()?,
                );
                Some((file_name(&path).to_owned(), path, None))
            };
            match searched.or_else(own) {
                Some(library) => libraries.push(library),
                None => missing.push(wanted.trim_end_matches(['*', '.']).to_owned()),
            }
        }
        missing.retain(|name| Family::of_library(name).is_some());
        missing.sort();
        missing.dedup();
        framework.missing_libraries = missing;
        for (name, path, found_by) in libraries {
            self.add(definition, framework, name, path, found_by);
        }
        self.find_problems(&entry_points, &mut framework.libraries);
    }

    /// Puts first what the process was seen to hold, in its order. That overrules a prediction.
    pub fn confirm(&self, definition: &Definition, framework: &mut Framework, loaded: &[String]) {
        let predicted = std::mem::take(&mut framework.libraries);
        for path in loaded.iter().filter(|path| is_of_interest(file_name(path))) {
            let name = self.linker.soname(path).unwrap_or_else(|| file_name(path).to_owned());
            let is_it = |other: &str| is_same_file(Path::new(other), Path::new(path));
            match predicted.iter().find(|it| is_it(&it.path)) {
                Some(known) => framework.libraries.push(known.clone()),
                None => {
                    let found = self.linker.find(&name, None).filter(|it| is_it(&it.path));
                    let path = Path::new(path).canonicalize().map_or(path.clone(), |it| lossy(&it));
                    let (path, step) =
                        found.map_or((path, None), |it| (it.path, Some(it.found_by)));
                    self.add(definition, framework, name, path, step);
                }
            }
        }
        framework.libraries.iter_mut().for_each(|library| library.is_loaded = true);
        let held: Vec<_> = framework.libraries.iter().map(|it| it.name.clone()).collect();
        framework.libraries.extend(predicted.into_iter().filter(|it| !held.contains(&it.name)));
        framework.missing_libraries.retain(|name| !held.iter().any(|it| it.starts_with(name)));
    }

    /// Adds the first library that a failure names, unless a version that it names can be found.
    /// The rest of the message may list what is there instead.
    pub fn add_missing(&self, definition: &Definition, framework: &mut Framework, message: &str) {
        let words = message.split(|c: char| !c.is_ascii_alphanumeric() && !"._-+".contains(c));
        let named = words.map(|word| word.trim_end_matches('.'));
        let named = named.filter(|it| it.contains(".so") && Family::of_library(it).is_some());
        let first = named.clone().next().and_then(|it| it.split(".so").next());
        let named: BTreeSet<_> = named.filter(|it| it.split(".so").next() == first).collect();
        let is_there = |name: &&str| {
            framework.libraries.iter().any(|library| library.name.starts_with(name))
                || self.linker.find(name, None).is_some()
                || !self.own_copies(definition, framework, &format!("{name}*")).is_empty()
        };
        let is_of_a_file = |name: &&str| message.contains(&format!("/{name}"));
        if framework.missing_libraries.is_empty()
            && !named.iter().any(|it| is_there(it) || is_of_a_file(it))
        {
            framework.missing_libraries.extend(named.into_iter().map(str::to_owned));
        }
    }

    /// The interpreter's own RPATH, which conda sets, applies to all that it loads.
    fn interpreter(&self) -> Process<'_> {
        let (process, started) = self.linker.start(Path::new(&self.python.interpreter));
        if started.libraries.is_empty() { self.linker.process() } else { process }
    }

    fn add(
        &self,
        definition: &Definition,
        framework: &mut Framework,
        name: String,
        path: String,
        found_by: Option<FoundBy>,
    ) {
        if !is_of_interest(&name) || framework.libraries.iter().any(|it| it.name == name) {
            return;
        }
        let is_in_other_site = self.python.search_path.iter().any(|directory| {
            Path::new(&path).starts_with(directory)
                && !Path::new(&framework.package.directory).starts_with(directory)
        });
        let is_imposed =
            is_in_other_site || matches!(found_by, Some(FoundBy::LdLibraryPath | FoundBy::Preload));
        let size = |path: &Path| path.metadata().ok().map(|file| file.len());
        let mut own = Vec::new();
        if is_imposed && !is_driver(&name) {
            own = self.own_copies(definition, framework, &name);
        }
        // Another copy of the same release does no harm.
        let differs = own.iter().all(|own| size(own) != size(Path::new(&path)));
        let shadows = own.first().filter(|_| differs).map(|own| lossy(own));
        let (is_loaded, problems) = (false, Vec::new());
        framework.libraries.push(FrameworkLibrary {
            name,
            path,
            found_by,
            is_loaded,
            shadows,
            problems,
        });
    }

    /// The files of that name that were installed with the framework: by wheels, or else by conda.
    fn own_copies(
        &self,
        definition: &Definition,
        framework: &Framework,
        name: &str,
    ) -> Vec<PathBuf> {
        let site = Path::new(&framework.package.directory);
        let mut copies = self.in_wheels(name, |wheel| wheel.directory == site);
        for entry_point in entry_points(definition, framework) {
            copies.extend(files::matching(Path::new(crate::text::directory(&entry_point)), name));
        }
        if copies.is_empty() && self.python.conda.is_some() {
            copies = files::matching(&Path::new(&self.python.prefix).join("lib"), name);
        }
        copies
    }

    fn in_wheels(&self, name: &str, is_wanted: impl Fn(&&Wheel) -> bool) -> Vec<PathBuf> {
        let all = self.packages.runtimes().filter(is_wanted).flat_map(Wheel::libraries);
        let paths = all.map(|(path, _)| path.clone());
        paths.filter(|path| files::fits(file_name(&lossy(path)), name) && path.exists()).collect()
    }

    /// Reads every symbol table, and so only where a library is shadowed.
    fn find_problems(&self, entry_points: &[String], libraries: &mut [FrameworkLibrary]) {
        if libraries.iter().all(|library| library.shadows.is_none()) {
            return;
        }
        let mut process = self.interpreter().checking_symbols();
        let problems = entry_points.iter().flat_map(|it| process.open_and_keep(it, None).problems);
        let problems: Vec<_> = problems.collect();
        for library in libraries {
            let Some(own) = &library.shadows else { continue };
            let is_its = |problem: &&LoadProblem| match problem {
                LoadProblem::UndefinedSymbol { symbol, .. } => self.linker.exports(own, symbol),
                LoadProblem::MissingVersion { found, .. }
                | LoadProblem::MissingExport { found, .. } => *found == library.path,
                LoadProblem::Unusable { path, .. } => *path == library.path,
                LoadProblem::Missing { needed_by, .. } => needed_by.as_ref() == Some(&library.path),
            };
            library.problems = problems.iter().filter(is_its).take(1).cloned().collect();
        }
    }
}

fn entry_points(definition: &Definition, framework: &Framework) -> Vec<String> {
    let site = Path::new(&framework.package.directory);
    let found = definition.loads.iter().flat_map(|it| files::matching(site, it));
    found.map(|path| lossy(&files::without_parents(&path))).collect()
}

/// The names that a `*` at the end may stand for.
fn spellings(wanted: &str) -> impl Iterator<Item = String> {
    let endings: &[&str] = match wanted.strip_suffix('*') {
        Some(start) if start.ends_with('.') => &MAJOR_VERSIONS,
        // CUDA 11 has a minor version in some names.
        Some(_) => &["", ".0", ".2"],
        None => &[""],
    };
    endings.iter().map(move |ending| wanted.replace('*', ending))
}

fn is_of_interest(name: &str) -> bool {
    Family::of_library(name).is_some() || is_driver(name)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
