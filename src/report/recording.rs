//! What a program asked of the drivers under `run --record`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Backend, DeviceType, Fault, FaultKind};
use crate::text::file_name;

/// Linux's SIGILL, SIGBUS, SIGFPE and SIGSEGV.
const CRASHES: [i32; 4] = [4, 7, 8, 11];
const SIGABRT: i32 = 6;
/// The status of `timeout`.
const TIMED_OUT: i32 = 124;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recording {
    /// As it was named, without its arguments.
    pub program: String,
    pub ending: Ending,
    /// Somebody had asked it to end, as a scheduler does at the time limit.
    pub was_interrupted: bool,
    pub duration_ms: u64,
    /// How many programs were started with the recorder in them.
    pub processes: u64,
    /// Why some or all of what it did was not recorded.
    pub gaps: Vec<String>,
    /// The GPU libraries that were loaded, in order.
    pub libraries: Vec<String>,
    /// The devices that it saw, once for each backend and rank.
    pub devices: Vec<RecordedDevice>,
    /// The first few kernels that it launched, as their authors named them.
    pub kernels: Vec<String>,
    /// In order, routine ones too. Each function and code is there once, or for up to four
    /// kernels or builds.
    pub failures: Vec<FailedCall>,
    /// The calls that had not returned when it ended, the longest first.
    pub unfinished: Vec<UnfinishedCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ending {
    Exit {
        status: i32,
    },
    Signal {
        signal: i32,
        name: String,
    },
    /// It was still running, some seconds after it had been asked to end.
    #[default]
    Running,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedDevice {
    pub backend: Backend,
    pub name: String,
    #[serde(rename = "type")]
    pub device_type: DeviceType,
    /// Its UUID or PCI address.
    pub uuid: Option<String>,
    pub arch: Option<String>,
    pub memory_bytes: Option<u64>,
    pub max_allocation_bytes: Option<u64>,
    pub max_work_group_size: Option<u64>,
    /// The process's rank on its node, if a launcher gave it one.
    pub rank: Option<u64>,
    /// A graph counts as one.
    pub launches: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedCall {
    pub backend: Backend,
    /// With a part of the build log.
    #[serde(flatten)]
    pub fault: Fault,
    pub count: u64,
    pub pid: u64,
    /// The process later did the same work with success.
    pub has_recovered: bool,
    pub has_launched_since: bool,
    /// Before any other failure, and after its next launch if it made one, it waited for the device
    /// with success.
    #[serde(default)]
    pub has_waited_since: bool,
    /// It looked a kernel up, and found several others with no launch between.
    #[serde(default)]
    pub is_amid_lookups: bool,
    /// The next work that its thread asked of a device.
    pub next_call: Option<String>,
    /// A position in `devices`.
    pub device: Option<usize>,
    #[serde(flatten)]
    pub arguments: Arguments,
}

/// What a failed call was given, and what the driver had to offer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Arguments {
    /// The kernel that was asked for or launched; for a wait, the thread's last.
    pub kernel: Option<String>,
    /// The kernels that the program has, where the driver tells.
    pub kernels: Vec<String>,
    /// Each as a format and perhaps a target, such as `cubin sm_80`.
    pub images: Vec<String>,
    /// The number of a device, or of a kernel's argument.
    pub ordinal: Option<i64>,
    /// It asked for a GPU, and not for any device.
    pub wants_gpu: bool,
    /// The variable that chose the process's devices, as `NAME=value`.
    pub mask: Option<String>,
    pub size_bytes: Option<u64>,
    pub free_bytes: Option<u64>,
    pub is_host_memory: bool,
    /// The work-items of a launch in each dimension: in all, and in one group.
    pub global_size: Vec<u64>,
    pub group_size: Vec<u64>,
    /// The limit for this kernel, or else for the device.
    pub max_work_group_size: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnfinishedCall {
    pub call: String,
    pub pid: u64,
    pub waited_ms: u64,
    /// The last one that its thread launched.
    pub kernel: Option<String>,
}

impl Recording {
    pub fn name(&self) -> &str {
        file_name(&self.program)
    }

    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Exit { status: 0 }
    }

    /// It failed, and nobody had asked it to end.
    pub fn has_failed(&self) -> bool {
        !self.has_succeeded() && !self.was_interrupted
    }

    /// The signal that ended it, or that by its status ended what a shell or launcher had started.
    fn signal(&self) -> Option<i32> {
        match self.ending {
            Ending::Signal { signal, .. } => Some(signal),
            Ending::Exit { status: status @ 129..=159 } => Some(status - 128),
            _ => None,
        }
    }

    /// Programs abort by choice too, but not inside a driver's call.
    pub fn has_crashed(&self) -> bool {
        self.signal().is_some_and(|signal| {
            CRASHES.contains(&signal) || (signal == SIGABRT && !self.unfinished.is_empty())
        })
    }

    /// It did not end by itself.
    pub fn was_cut_short(&self) -> bool {
        self.was_interrupted
            || self.signal().is_some()
            || matches!(self.ending, Ending::Running | Ending::Exit { status: TIMED_OUT })
    }

    /// The devices on which it launched a kernel.
    pub fn used(&self) -> impl Iterator<Item = &RecordedDevice> + Clone {
        self.devices.iter().filter(|device| device.launches > 0)
    }

    pub fn has_used_a_gpu(&self) -> bool {
        self.used().any(|device| device.device_type != DeviceType::Cpu)
    }
}

impl RecordedDevice {
    pub fn is_same_hardware(&self, other: &Self) -> bool {
        (self.backend, &self.name, &self.uuid) == (other.backend, &other.name, &other.uuid)
    }
}

impl FailedCall {
    /// Whether the code's name ends in one of these, given in capitals with no underscores, so that
    /// the APIs' spellings compare.
    pub fn code_ends_in(&self, words: &[&str]) -> bool {
        let FaultKind::Code { name: Some(name), .. } = &self.fault.kind else { return false };
        let name = name.to_ascii_uppercase().replace('_', "");
        words.iter().any(|word| name.ends_with(word))
    }
}

/// The rest of a sentence that starts with the program's name.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit { status } => write!(f, "ended with status {status}"),
            Self::Signal { name, .. } => write!(f, "was killed by {name}"),
            Self::Running => f.write_str("has not ended when told to"),
        }
    }
}
