//! The OpenCL loader, and the drivers that are registered for it or could be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::library::{Library, LoadProblem};

pub const VENDORS: &str = "OCL_ICD_VENDORS";
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
/// The name of PoCL's platform.
pub const POCL: &str = "Portable Computing Language";
pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
pub const REGISTRY_VENDORS: &str = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OpenclSetup {
    /// The `libOpenCL.so.1` in use.
    pub loader: Option<Library>,
    /// Null for a vendor's own loader.
    pub kind: Option<LoaderKind>,
    /// The directory of `.icd` files that it reads, if any.
    pub directory: Option<String>,
    pub registrations: Vec<Registration>,
    /// Known drivers that are installed, and that no registration names.
    pub unregistered: Vec<String>,
}

/// The two loaders share a soname and read different settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum LoaderKind {
    Khronos,
    #[strum(to_string = "ocl-icd")]
    OclIcd,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Registration {
    /// The `.icd` file, the registry key, or the name of the variable.
    pub source: String,
    /// Whether the loader in use reads it.
    pub is_read: bool,
    /// The library name as the loader takes it, stray characters and all.
    pub name: String,
    /// The file that the name leads to.
    pub library: Option<String>,
    /// Where it leads nowhere: an existing file that was evidently meant.
    pub intended: Option<String>,
    /// Why the library would not load by itself.
    pub problems: Vec<LoadProblem>,
    pub clash: Option<Clash>,
}

/// Why a driver that loads by itself does not load after another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "DriverClash")]
pub struct Clash {
    /// The other driver, as it is registered.
    pub after: String,
    pub problem: LoadProblem,
}

impl Registration {
    pub fn is_file(&self) -> bool {
        self.source.contains('/')
    }

    pub fn is_in_registry(&self) -> bool {
        self.source.starts_with(r"HKLM\")
    }

    /// The path is not UTF-8, so it was not followed and nothing is known of it.
    pub fn is_garbled(&self) -> bool {
        self.name.contains(char::REPLACEMENT_CHARACTER) && !self.name.contains('\0')
    }

    /// The driver that it would name but for stray characters in its file.
    pub fn spoilt_name(&self) -> Option<&str> {
        self.intended.as_deref().filter(|_| self.is_file() && self.name != self.clean_name())
    }

    /// The name without what an editor added: a byte order mark, line ends, blanks, UTF-16's zeros.
    pub fn clean_name(&self) -> String {
        let text = self.name.replace(['\0', '\u{feff}', '\u{fffd}'], "");
        text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default().to_owned()
    }
}

impl OpenclSetup {
    pub fn read(&self) -> impl Iterator<Item = &Registration> {
        self.registrations.iter().filter(|registration| registration.is_read)
    }
}
