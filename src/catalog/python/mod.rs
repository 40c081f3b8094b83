//! The Python frameworks. Each is one file in `probes/python/frameworks/`: a header in TOML, which
//! is read here, and the code that tries it.

pub mod libraries;
pub mod requirement;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::report::python::Stack;
use crate::report::{CauseId, Severity};
use crate::text::join;

/// Each file's name and text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/frameworks.rs"));

/// Paths are relative to the directory that holds the package, and each part may have one `*`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// The name by which it is imported, which is its file's.
    #[serde(skip)]
    pub name: &'static str,
    #[serde(skip)]
    pub source: &'static str,
    /// The names of the packages that provide it.
    pub packages: Pattern,
    /// Conda's name for it, if that is another.
    pub conda: Option<String>,
    /// The framework on whose devices it computes, and whose build it shares.
    pub through: Option<String>,
    /// The packages whose versions must suit its own.
    pub companions: Option<Pattern>,
    /// The cause that it is if they do not.
    pub mismatch: Option<CauseId>,
    /// The packages that make it one build or another. The first group names the build.
    pub variants: Option<Pattern>,
    /// A version such as `2.9.1+cu126` is at this address followed by `cu126`.
    pub index: Option<String>,
    /// Its own variables that choose devices.
    #[serde(default)]
    pub selectors: Vec<String>,
    /// The libraries that importing it loads, in order.
    #[serde(default)]
    pub loads: Vec<String>,
    /// Those that a CUDA build opens later, by name. `{major}` is the toolkit's major version.
    #[serde(default)]
    pub opens: Vec<String>,
    /// The variables that name a toolkit in which it looks for those too.
    #[serde(default)]
    pub toolkit_variables: Vec<String>,
    /// The first that holds says what it was built for.
    #[serde(default)]
    pub builds: Vec<BuildRule>,
    /// The builds that can be installed on x86-64, the preferred first.
    #[serde(default)]
    pub releases: Vec<Release>,
}

/// It holds if its `package` is installed, or its `file` has what it `says`, or it has neither.
/// The pattern's groups are the parts of the toolkit's release.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildRule {
    /// If absent, that of the framework that it works `through`.
    pub stack: Option<Stack>,
    /// Matches `NAME VERSION`, or conda's `NAME VERSION BUILD`.
    pub package: Option<Pattern>,
    pub file: Option<String>,
    pub says: Option<Pattern>,
    /// Finds the architectures in `file`.
    pub architectures: Option<Pattern>,
    /// The library whose device code gives them: of several, the first that has any.
    pub kernels: Option<String>,
    pub gravest: Option<Severity>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub stack: Stack,
    pub toolkit: Option<String>,
    /// What pip and uv are asked for.
    pub pip: Option<String>,
    /// With no version in `pip`: from this one on, the installed version can stay.
    pub since: Option<String>,
    /// The companions that go with it, of which those that are installed are replaced too.
    #[serde(default)]
    pub with: String,
    /// What conda-forge is asked for.
    pub conda: Option<String>,
    /// The versions of Python that it exists for.
    pub python: String,
    /// If absent, all that its toolkit builds for.
    pub architectures: Option<String>,
}

/// A regular expression over ASCII.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        RegexBuilder::new(&pattern).unicode(false).build().map(Self)
    }
}

impl Pattern {
    pub fn is_all_of(&self, text: &str) -> bool {
        self.groups_of_all(text).is_some()
    }

    /// The groups, if it matches the whole text.
    pub fn groups_of_all(&self, text: &str) -> Option<Vec<String>> {
        let found = self.0.find(text.as_bytes())?;
        (found.len() == text.len()).then(|| self.groups_in(text))?
    }

    /// The groups of its first match.
    pub fn groups_in(&self, text: &str) -> Option<Vec<String>> {
        let groups = self.0.captures(text.as_bytes())?;
        Some(groups.iter().skip(1).flatten().map(|group| lossy(group.as_bytes())).collect())
    }

    pub fn all_in(&self, text: &str) -> Vec<String> {
        self.0.find_iter(text.as_bytes()).map(|found| lossy(found.as_bytes())).collect()
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl Definition {
    fn parse(name: &'static str, source: &'static str) -> Result<Self, toml::de::Error> {
        let header = source.lines().skip(1).take_while(|&line| line != "# ///");
        let header = join(header.map(|line| line.strip_prefix('#').unwrap_or(line)), "\n");
        Ok(Self { name, source, ..toml::from_str(&header)? })
    }

    /// Whether the package is a variant or a companion of it.
    pub fn is_related(&self, package: &str) -> bool {
        self.companions.iter().chain(&self.variants).any(|pattern| pattern.is_all_of(package))
    }
}

/// By name, except that one that works through another comes after all that do not.
pub fn frameworks() -> &'static [Definition] {
    static ALL: LazyLock<Vec<Definition>> = LazyLock::new(|| {
        // The tests see to it that each file parses.
        let mut all: Vec<_> = FILES
            .iter()
            .filter_map(|(name, source)| Definition::parse(name, source).ok())
            .collect();
        all.sort_by_key(|definition| definition.through.is_some());
        all
    });
    &ALL
}

pub fn framework(name: &str) -> Option<&'static Definition> {
    frameworks().iter().find(|definition| definition.name == name)
}
