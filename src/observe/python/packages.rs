//! The installed packages, by the installers' own records.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::files;
use crate::catalog::python::libraries::Family;
use crate::catalog::python::requirement::{Requirement, normalized, numbers, satisfies};
use crate::observe::linker::lossy;
use crate::report::python::{
    Dependency, Distribution, Installer, LostFile, Python, UnmetRequirement,
};

pub struct Packages {
    /// In the order of the search path.
    pub wheels: Vec<Wheel>,
    pub conda: Vec<CondaPackage>,
}

/// A package with Python's own metadata, whichever tool installed it.
pub struct Wheel {
    pub name: String,
    pub version: String,
    pub directory: PathBuf,
    metadata: PathBuf,
    requirements: OnceLock<Vec<Requirement>>,
    libraries: OnceLock<Vec<(PathBuf, u64)>>,
}

pub struct CondaPackage {
    pub name: String,
    pub version: String,
    pub build: String,
}

impl Packages {
    /// Only lists directories; a package's records are read when they are asked for.
    pub fn list(python: &Python) -> Self {
        let mut wheels = Vec::new();
        let mut seen = Vec::new();
        for directory in python.search_path.iter().map(Path::new) {
            // lib64 is often a link to lib.
            let real = directory.canonicalize().ok();
            if !seen.contains(&real) {
                seen.push(real);
                let records = files::matching(directory, "*-info").into_iter();
                let mut found: Vec<_> = records.filter_map(Wheel::at).collect();
                // An interrupted upgrade leaves the old record behind, and uv leaves conda's.
                let rank = |it: &Wheel| Reverse((it.is_from_an_index(), numbers(&it.version)));
                found.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| rank(a).cmp(&rank(b))));
                found.dedup_by(|a, b| a.name == b.name);
                wheels.extend(found);
            }
        }
        let records = files::matching(Path::new(&python.prefix), "conda-meta/*.json");
        let conda = records.iter().filter_map(|record| {
            let mut parts = record.file_stem()?.to_str()?.rsplitn(3, '-').map(str::to_owned);
            Some(CondaPackage { build: parts.next()?, version: parts.next()?, name: parts.next()? })
        });
        Self { wheels, conda: conda.collect() }
    }

    /// The copy that is imported.
    pub fn named(&self, name: &str) -> Option<&Wheel> {
        self.wheels.iter().find(|wheel| wheel.name == name)
    }

    pub fn imported(&self) -> impl Iterator<Item = &Wheel> {
        let is_first =
            |it: &&Wheel| self.named(&it.name).is_some_and(|first| std::ptr::eq(first, *it));
        self.wheels.iter().filter(is_first)
    }

    /// Those that bring GPU libraries.
    pub fn runtimes(&self) -> impl Iterator<Item = &Wheel> {
        self.wheels.iter().filter(|wheel| Family::of_package(&wheel.name).is_some())
    }

    /// What the members of a group lack of each other, and of the packages with GPU libraries.
    pub fn unmet(&self, group: &[&Wheel]) -> Vec<UnmetRequirement> {
        let mut unmet = Vec::new();
        for wheel in group {
            let all = wheel.requirements();
            let is_required =
                |part: &&&Wheel| all.iter().any(|it| it.name == part.name && !it.is_optional);
            let required_parts: Vec<_> =
                group.iter().filter(is_required).map(|it| &it.version).collect();
            for (place, Requirement { name, specifier, is_optional }) in all.iter().enumerate() {
                let is_member = group.iter().any(|member| member.name == *name);
                let installed = self.named(name).map(|found| found.version.clone());
                // The lines for one package are for different platforms or extras: any one will do.
                let alike = |it: &&Requirement| it.name == *name && it.is_optional <= *is_optional;
                let is_met = match &installed {
                    Some(version) => {
                        all.iter().filter(alike).any(|it| satisfies(version, &it.specifier))
                            // A plugin may go with an older release of a required part.
                            || (*is_optional && is_member && required_parts.contains(&version))
                    }
                    None => *is_optional || wheel.installer() == Installer::Conda,
                };
                let is_repeated = all[..place].iter().any(|it| it.name == *name);
                if (is_member || Family::of_package(name).is_some()) && !is_met && !is_repeated {
                    let (name, specifier) = (name.clone(), specifier.clone());
                    unmet.push(UnmetRequirement {
                        required_by: wheel.describe(),
                        name,
                        specifier,
                        installed,
                    });
                }
            }
        }
        unmet
    }

    /// Those of a package's dependencies that it may fail of.
    pub fn doubtful_dependencies(&self, wheel: &Wheel, prefix: &Path) -> Vec<Dependency> {
        let all = wheel.dependencies();
        // The lines for one package are for different platforms: any one will do.
        let doubt = |lines: &[&Requirement]| {
            let first = lines.first()?;
            let used = self.named(&first.name)?;
            let is_met = lines.iter().any(|it| satisfies(&used.version, &it.specifier));
            let own = self
                .wheels
                .iter()
                .find(|it| it.name == used.name && it.directory.starts_with(prefix));
            let hidden = own.filter(|own| own.version != used.version);
            (!is_met || hidden.is_some()).then(|| Dependency {
                package: used.describe(),
                unmet_specifier: (!is_met).then(|| first.specifier.clone()),
                hides: hidden.map(Wheel::describe),
            })
        };
        all.chunk_by(|a, b| a.name == b.name).filter_map(doubt).collect()
    }

    pub fn absent_dependencies(&self, wheel: &Wheel) -> Vec<UnmetRequirement> {
        let absent = wheel.dependencies().into_iter().filter(|it| self.named(&it.name).is_none());
        let unmet = |it: &Requirement| UnmetRequirement {
            required_by: wheel.describe(),
            name: it.name.clone(),
            specifier: it.specifier.clone(),
            installed: None,
        };
        absent.map(unmet).collect()
    }

    /// For each package of GPU libraries that the group requires, the first that it has lost.
    pub fn lost_files(&self, group: &[&Wheel]) -> Vec<LostFile> {
        let required: Vec<_> = group.iter().flat_map(|wheel| wheel.requirements()).collect();
        let is_required = |wheel: &&Wheel| required.iter().any(|it| it.name == wheel.name);
        let lost = |wheel: &Wheel| {
            wheel.libraries().iter().find_map(|(path, recorded)| {
                let size = path.metadata().ok().map(|file| file.len());
                let has_it = |other: &&Wheel| {
                    other.libraries().iter().any(|it| it.0 == *path && Some(it.1) == size)
                };
                // A file that is nobody's was changed on purpose, as patchelf and strip do.
                let overwritten_by = match size {
                    Some(size) if size == *recorded => return None,
                    Some(_) => Some(self.runtimes().find(has_it)?.describe()),
                    None => None,
                };
                Some(LostFile { path: lossy(path), package: wheel.describe(), overwritten_by })
            })
        };
        self.runtimes().filter(is_required).filter_map(lost).collect()
    }
}

impl Wheel {
    fn at(metadata: PathBuf) -> Option<Self> {
        let file = metadata.file_name()?.to_str()?;
        let stem = file.strip_suffix(".dist-info").or(file.strip_suffix(".egg-info"))?;
        let mut parts = stem.split('-');
        // pip renames a record so while it removes the package.
        let name = normalized(parts.next().filter(|name| !name.starts_with('~'))?);
        let version = parts.next().map(str::to_owned);
        let directory = metadata.parent()?.to_owned();
        let (requirements, libraries) = Default::default();
        let wheel =
            Self { name, version: String::new(), directory, metadata, requirements, libraries };
        Some(Self { version: version.or_else(|| wheel.field("Version:").pop())?, ..wheel })
    }

    pub fn describe(&self) -> Distribution {
        Distribution {
            name: self.name.clone(),
            version: self.version.clone(),
            directory: lossy(&self.directory),
            installer: self.installer(),
        }
    }

    fn installer(&self) -> Installer {
        match files::text(&self.metadata.join("INSTALLER")).unwrap_or_default().trim() {
            "uv" => Installer::Uv,
            "conda" => Installer::Conda,
            _ => Installer::Pip,
        }
    }

    /// Conda's packages are built with pip too, but from a directory, which the record then names.
    pub fn is_from_an_index(&self) -> bool {
        let has = |name| self.metadata.join(name).exists();
        has("INSTALLER") && !has("direct_url.json") && self.installer() != Installer::Conda
    }

    /// Removing another package that provided the same module takes this one's files too.
    pub fn has_lost(&self, module: &str) -> bool {
        let file = format!("{module}/__init__.py");
        let is_recorded =
            |record: String| record.lines().any(|it| it.split(',').next() == Some(&file));
        !self.directory.join(&file).exists()
            && files::text(&self.metadata.join("RECORD")).is_some_and(is_recorded)
    }

    fn field(&self, name: &str) -> Vec<String> {
        let text =
            ["METADATA", "PKG-INFO"].iter().find_map(|it| files::text(&self.metadata.join(it)));
        let headers = text.iter().flat_map(|text| text.lines()).take_while(|line| !line.is_empty());
        headers.filter_map(|line| Some(line.strip_prefix(name)?.trim().to_owned())).collect()
    }

    fn requirements(&self) -> &[Requirement] {
        self.requirements.get_or_init(|| {
            self.field("Requires-Dist:").iter().filter_map(|it| Requirement::parse(it)).collect()
        })
    }

    /// What it requires with no extra and that brings no GPU library, by name.
    fn dependencies(&self) -> Vec<&Requirement> {
        let mut all = Vec::from_iter(self.requirements());
        all.retain(|it| !it.is_optional && Family::of_package(&it.name).is_none());
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The GPU libraries that it installed, each with the size that it had.
    pub fn libraries(&self) -> &[(PathBuf, u64)] {
        self.libraries.get_or_init(|| {
            let record = files::text(&self.metadata.join("RECORD")).unwrap_or_default();
            // Each line is a path, a hash and a size.
            let entries = record.lines().filter(|line| line.contains(".so")).filter_map(|line| {
                let (path, rest) = line.split_once(',')?;
                Family::of_library(crate::text::file_name(path))?;
                Some((
                    files::without_parents(&self.directory.join(path)),
                    rest.rsplit(',').next()?.parse().ok()?,
                ))
            });
            entries.collect()
        })
    }
}
