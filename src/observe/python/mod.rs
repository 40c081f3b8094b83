//! A Python environment: what its files say of each framework, and what comes of trying it.

mod attempt;
mod build;
mod files;
mod interpreter;
mod libraries;
pub mod locate;
mod packages;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use self::attempt::{Depth, Tried};
use self::libraries::Lookup;
use self::packages::{Packages, Wheel};
use super::host::Machine;
use super::linker::{Linker, lossy};
use crate::catalog::python::libraries::is_driver;
use crate::catalog::python::requirement::numbers;
use crate::catalog::python::{Definition, framework, frameworks};
use crate::report::python::{Distribution, Framework, Installer, Python};
use crate::report::{FaultKind, Outcome, Step, StuckWorker};
use crate::sys::environment;

pub struct Environment {
    pub python: Python,
    /// That of the script by which it was named, which imports from there first.
    pub script_directory: Option<PathBuf>,
    packages: Packages,
    linker: Linker,
}

/// An installed framework, of which only the quickest facts are known yet.
#[derive(Clone)]
pub struct Installed {
    pub definition: &'static Definition,
    pub framework: Framework,
    /// The library whose device code gives its architectures.
    kernels: Option<&'static str>,
}

impl Environment {
    pub fn open(interpreter: &Path, deadline: Instant) -> Result<Self, String> {
        interpreter::describe(interpreter, deadline).map(Self::of)
    }

    pub fn of(python: Python) -> Self {
        let linker = Machine::new(Path::new("/"), &environment::current()).linker;
        Self { packages: Packages::list(&python), python, script_directory: None, linker }
    }

    pub fn installed(&self) -> Vec<Installed> {
        let mut all: Vec<Installed> = Vec::new();
        for definition in frameworks() {
            let mut copies =
                self.packages.wheels.iter().filter(|it| definition.packages.is_all_of(&it.name));
            let Some(wheel) = copies.next() else { continue };
            let base =
                all.iter().find(|it| Some(it.definition.name) == definition.through.as_deref());
            let inherited = base.and_then(|base| base.framework.stack());
            let build = build::read(definition, &wheel.directory, &self.packages, inherited);
            let (build, kernels) = build.unzip();
            let reason = match (&self.python.untrusted, &definition.through) {
                (Some(_), _) => Some("root does not run it".to_owned()),
                (_, Some(needed)) if base.is_none() => Some(format!("it needs {needed}")),
                _ => None,
            };
            let conda_name = definition.conda.as_deref().unwrap_or(definition.name);
            let replaced = self.replaced_conda_package(conda_name, wheel);
            let mut package = wheel.describe();
            if self.conda_package(conda_name, wheel).is_some() && replaced.is_none() {
                package.installer = Installer::Conda;
            }
            // A companion that is a framework itself has its own finding.
            let replaced = replaced.or_else(|| {
                let is_part =
                    |it: &&Wheel| definition.is_related(&it.name) && framework(&it.name).is_none();
                let mut parts = self.packages.wheels.iter().filter(is_part);
                parts.find_map(|it| {
                    self.replaced_conda_package(&it.name, it).filter(|_| it.is_from_an_index())
                })
            });
            let framework = Framework {
                name: definition.name.to_owned(),
                outcome: Outcome::Skipped,
                reason,
                package,
                build,
                related: Vec::new(),
                hidden_copy: copies.find(|it| it.directory != wheel.directory).map(Wheel::describe),
                hidden_by: self.namesake(definition, wheel),
                is_removed: wheel.has_lost(definition.name),
                replaced,
                unmet: Vec::new(),
                dependencies: Vec::new(),
                absent_dependencies: Vec::new(),
                lost_files: Vec::new(),
                libraries: Vec::new(),
                missing_libraries: Vec::new(),
                attempt: None,
            };
            all.push(Installed { definition, framework, kernels: kernels.flatten() });
        }
        all
    }

    /// All that the files say of it.
    pub fn read(&self, installed: &Installed) -> Framework {
        let Installed { definition, mut framework, kernels } = installed.clone();
        if let Some((build, kernels)) = framework.build.as_mut().zip(kernels) {
            let libraries = files::matching(Path::new(&framework.package.directory), kernels);
            let mut lists = libraries.iter().map(|library| build::architectures(library));
            build.architectures = lists.find(|list| !list.is_empty()).unwrap_or_default();
        }
        let is_own = |wheel: &Wheel| wheel.name == framework.package.name;
        let mut group: Vec<_> = self.packages.imported().collect();
        group.retain(|wheel| is_own(wheel) || definition.is_related(&wheel.name));
        framework.related = group.iter().filter(|it| !is_own(it)).map(|it| it.describe()).collect();
        framework.unmet = self.packages.unmet(&group);
        for wheel in group.iter().filter(|it| is_own(it)) {
            let prefix = Path::new(&self.python.prefix);
            framework.dependencies = self.packages.doubtful_dependencies(wheel, prefix);
            framework.absent_dependencies = self.packages.absent_dependencies(wheel);
        }
        group.retain(|wheel| Some(&wheel.name) != definition.through.as_ref());
        framework.lost_files = self.packages.lost_files(&group);
        self.lookup().predict(definition, &mut framework);
        framework
    }

    pub fn try_all(
        &self,
        frameworks: &[&Definition],
        depth: Depth,
        timeout: Duration,
        on_slow: &dyn Fn(&str),
    ) -> Result<(Vec<Tried>, Vec<StuckWorker>), String> {
        attempt::run(&self.python, frameworks, depth, timeout, on_slow)
    }

    /// Adds what came of trying a framework to what its files said.
    pub fn record(&self, definition: &Definition, framework: &mut Framework, tried: Tried) {
        let Tried { depth, outcome, mut attempt, loaded } = tried;
        let lacks_driver = attempt.fault.as_ref().is_some_and(|fault| match &fault.kind {
            FaultKind::Exception { message } if fault.step != Step::Launch => {
                let before = message.split_once(": cannot open shared object file");
                before.and_then(|it| it.0.rsplit(' ').next()).is_some_and(is_driver)
            }
            _ => false,
        });
        if lacks_driver && depth == Depth::Import {
            framework.reason = Some("it imports only where its driver is".to_owned());
            return;
        }
        framework.outcome = outcome;
        if lacks_driver {
            // Some frameworks have no other way to say that they see no device.
            (framework.outcome, attempt.fault, attempt.devices) =
                (Outcome::Skipped, None, Some(Vec::new()));
        }
        framework.reason = (framework.outcome == Outcome::Skipped).then(|| match attempt.devices {
            Some(_) => "it sees no device".to_owned(),
            None => "it was only imported".to_owned(),
        });
        self.lookup().confirm(definition, framework, &loaded);
        if let Some(FaultKind::Exception { message }) = attempt.fault.as_ref().map(|it| &it.kind) {
            self.lookup().add_missing(definition, framework, message);
        }
        framework.attempt = Some(attempt);
    }

    /// A single file, since a directory of that name may be a checkout that is meant to be used.
    fn namesake(&self, definition: &Definition, wheel: &Wheel) -> Option<String> {
        let searched = self.python.search_path.iter().map(Path::new);
        let searched = self.script_directory.as_deref().into_iter().chain(searched);
        let mut earlier = searched.take_while(|&directory| directory != wheel.directory);
        earlier.find_map(|it| locate::module_file(it, definition.name)).map(|file| lossy(&file))
    }

    fn lookup(&self) -> Lookup<'_> {
        Lookup { python: &self.python, packages: &self.packages, linker: &self.linker }
    }

    /// Conda's record of a package that is inside its prefix.
    fn conda_package(&self, name: &str, wheel: &Wheel) -> Option<Distribution> {
        let found = self.packages.conda.iter().find(|package| package.name == name)?;
        wheel.directory.starts_with(&self.python.prefix).then(|| Distribution {
            name: found.name.clone(),
            version: found.version.clone(),
            installer: Installer::Conda,
            ..wheel.describe()
        })
    }

    fn replaced_conda_package(&self, name: &str, wheel: &Wheel) -> Option<Distribution> {
        let release = |version: &str| Vec::from_iter(numbers(version).into_iter().take(2));
        let differs = |it: &Distribution| release(&it.version) != release(&wheel.version);
        self.conda_package(name, wheel).filter(|it| wheel.is_from_an_index() || differs(it))
    }
}
