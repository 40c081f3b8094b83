//! A Python environment, and the GPU frameworks in it.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::library::{FoundBy, LoadProblem};
use super::log::Log;
use super::{Backend, Fault, Outcome, Step, Vendor};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Python {
    pub interpreter: String,
    pub version: String,
    /// The processor architecture, such as `x86_64`.
    pub machine: String,
    pub prefix: String,
    /// The directories from which it imports, in its order.
    pub search_path: Vec<String>,
    /// The one of those that is under `~/.local`.
    pub user_site: Option<String>,
    /// The prefix is a virtual or a conda environment, and not the system's.
    pub is_environment: bool,
    /// It is the system's, and pip refuses to change it.
    pub is_externally_managed: bool,
    /// It has conda's OpenCL loader, and lacks the package that adds the system's drivers.
    pub hides_system_opencl: bool,
    /// For a conda environment, the command that made it: `conda`, `mamba` or `micromamba`.
    pub conda: Option<String>,
    /// The file to which the project's tool resets the environment, such as `uv.lock`.
    pub lock_file: Option<String>,
    /// The variables that decide what it loads, on the machine where it was read.
    pub variables: BTreeMap<String, String>,
    /// A file that another user could have written, for which root ran nothing.
    pub untrusted: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Framework {
    /// The name by which it is imported.
    pub name: String,
    /// The worst on any device that it sees; `skipped` if it computed nothing.
    pub outcome: Outcome,
    /// Why it was `skipped`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub package: Distribution,
    /// Null if its files do not say.
    pub build: Option<Build>,
    /// The installed packages that are parts or companions of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Distribution>,
    /// A copy later on the search path, which is not imported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_copy: Option<Distribution>,
    /// A file of its name that is imported in its place, such as a `torch.py` beside the script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_by: Option<String>,
    /// Its record is there and its own files are not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_removed: bool,
    /// The package or companion that conda believes is there, and that pip or uv has replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Distribution>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmet: Vec<UnmetRequirement>,
    /// The other packages that it requires, where they are of the wrong version or place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<Dependency>,
    /// Those that are not installed. Some may be required only on other platforms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent_dependencies: Vec<UnmetRequirement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_files: Vec<LostFile>,
    /// Its GPU libraries, in the order in which it loads them.
    #[serde(default)]
    pub libraries: Vec<FrameworkLibrary>,
    /// The GPU libraries that it needs and that are not found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_libraries: Vec<String>,
    /// Null if it was not imported.
    #[serde(default)]
    pub attempt: Option<Attempt>,
}

/// An installed package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Distribution {
    /// In lower case, with hyphens.
    pub name: String,
    pub version: String,
    /// The directory of the search path that holds it.
    pub directory: String,
    pub installer: Installer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Installer {
    Pip,
    Uv,
    Conda,
}

/// What a framework was built for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "FrameworkBuild")]
pub struct Build {
    pub stack: Stack,
    /// The release of the vendor's toolkit, such as `12.4` or `12`.
    pub toolkit: Option<String>,
    /// Such as `sm_90`, `compute_90` for PTX, or `gfx90a`. Empty if it compiles at run time.
    #[serde(default)]
    pub architectures: Vec<String>,
    /// The gravest that a finding about it can be, for a framework that few use on a GPU.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gravest: Option<super::Severity>,
}

/// The software through which a framework reaches its devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Stack {
    #[strum(to_string = "CPU only")]
    Cpu,
    #[strum(to_string = "CUDA")]
    Cuda,
    #[strum(to_string = "ROCm")]
    Rocm,
    /// Intel's GPUs, through SYCL and Level Zero.
    #[strum(to_string = "XPU")]
    Xpu,
    /// Any device of the SYCL runtime, the CPU included.
    #[strum(to_string = "SYCL")]
    Sycl,
    #[strum(to_string = "OpenCL")]
    Opencl,
}

/// A package that another one requires, and that is absent or of another version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnmetRequirement {
    pub required_by: Distribution,
    pub name: String,
    /// Such as `==12.4.127`.
    pub specifier: String,
    /// The version that is there.
    pub installed: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    /// The copy that is imported.
    pub package: Distribution,
    /// What is required of its version, if it does not meet that.
    pub unmet_specifier: Option<String>,
    /// The environment's own copy, of another version.
    pub hides: Option<Distribution>,
}

/// A library that a package installed, and that is gone or is now another package's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LostFile {
    pub path: String,
    pub package: Distribution,
    pub overwritten_by: Option<Distribution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FrameworkLibrary {
    pub name: String,
    pub path: String,
    /// Null if the framework finds it by a search of its own.
    pub found_by: Option<FoundBy>,
    /// The process was seen to hold it. Otherwise it follows from the files.
    pub is_loaded: bool,
    /// The environment's own copy, which is another file, and is passed over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shadows: Option<String>,
    /// What it lacks that the environment's own copy has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<LoadProblem>,
}

/// What came of importing a framework and computing with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Attempt {
    /// Null if it did not get as far as listing them, or was not asked to.
    pub devices: Option<Vec<FrameworkDevice>>,
    /// The first thing that went wrong. Its step is `open` for the import.
    pub fault: Option<Fault>,
    /// The library in which it crashed or hung.
    pub library_at_fault: Option<String>,
    /// The end of what it printed, unless it passed on a GPU.
    pub output: String,
    /// What was read in that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<Log>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FrameworkDevice {
    /// The framework's own name for it, such as `cuda:0`.
    pub id: String,
    pub is_gpu: bool,
    pub outcome: Outcome,
}

impl Stack {
    /// The one vendor whose GPUs it is for.
    pub fn vendor(self) -> Option<Vendor> {
        match self {
            Self::Cuda => Some(Vendor::Nvidia),
            Self::Rocm => Some(Vendor::Amd),
            Self::Xpu | Self::Sycl => Some(Vendor::Intel),
            Self::Cpu | Self::Opencl => None,
        }
    }

    /// The backends through which it sees devices.
    pub fn backends(self) -> &'static [Backend] {
        match self {
            Self::Cpu => &[],
            Self::Cuda => &[Backend::Cuda],
            Self::Rocm => &[Backend::Hip],
            Self::Xpu => &[Backend::LevelZero],
            Self::Sycl => &[Backend::LevelZero, Backend::Opencl],
            Self::Opencl => &[Backend::Opencl],
        }
    }

    /// Whether a build for it has missed its purpose without a GPU.
    pub fn needs_gpu(self) -> bool {
        matches!(self, Self::Cuda | Self::Rocm | Self::Xpu)
    }
}

impl Build {
    pub fn toolkit_major(&self) -> Option<u16> {
        self.toolkit.as_ref()?.split('.').next()?.parse().ok()
    }
}

impl Framework {
    pub fn stack(&self) -> Option<Stack> {
        self.build.as_ref().map(|build| build.stack)
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.attempt.as_ref()?.fault.as_ref()
    }

    pub fn fails_at_import(&self) -> bool {
        self.outcome.is_broken() && self.fault().is_some_and(|fault| fault.step == Step::Open)
    }

    pub fn devices(&self) -> Option<&[FrameworkDevice]> {
        self.attempt.as_ref()?.devices.as_deref()
    }

    pub fn gpus(&self) -> impl Iterator<Item = &FrameworkDevice> {
        self.devices().into_iter().flatten().filter(|device| device.is_gpu)
    }

    pub fn works_on_gpu(&self) -> bool {
        self.outcome == Outcome::Passed && self.gpus().next().is_some()
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stack)?;
        self.toolkit.iter().try_for_each(|toolkit| write!(f, " {toolkit}"))
    }
}

impl fmt::Display for UnmetRequirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} requires {}{}, ", self.required_by, self.name, self.specifier)?;
        match &self.installed {
            Some(version) => write!(f, "and {version} is installed"),
            None => write!(f, "which is not installed"),
        }
    }
}
