//! What a recording shows: the call that mattered, and what the program made of its devices.

mod calls;
mod usage;

pub use self::usage::may_have_lost_a_gpu;
use crate::report::recording::{FailedCall, Recording};
use crate::report::{Backend, Confidence, FixLine, Report, Severity, Step};
use crate::text::{bytes, join, shortened};

/// A finding, before it is joined to what else is known of its cause.
pub struct Recorded {
    /// Most of these causes are in `knowledge/`.
    pub id: &'static str,
    pub severity: Severity,
    pub confidence: Confidence,
    pub summary: String,
    pub evidence: Vec<String>,
    /// Empty for the cause's own.
    pub fix: Vec<FixLine>,
    /// A more exact cause, from a build log or the node, takes its place.
    pub is_general: bool,
    /// It accounts for the failed call, so the guesses from that call's code can go.
    pub is_of_call: bool,
}

impl Recorded {
    fn new(id: &'static str, severity: Severity, summary: String) -> Self {
        let (confidence, evidence, fix) = (Confidence::Confirmed, Vec::new(), Vec::new());
        Self {
            id,
            severity,
            confidence,
            summary,
            evidence,
            fix,
            is_general: false,
            is_of_call: false,
        }
    }

    fn seen(mut self, facts: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(facts);
        self
    }

    fn advise(mut self, text: impl IntoIterator<Item = String>) -> Self {
        self.fix.extend(text.into_iter().map(FixLine::Text));
        self
    }

    fn general(self) -> Self {
        Self { is_general: true, ..self }
    }
}

/// The failed call that mattered.
#[derive(Clone, Copy)]
pub struct Culprit<'a> {
    recording: &'a Recording,
    pub call: &'a FailedCall,
    /// A later call that failed for want of this one's result.
    fallout: Option<&'a FailedCall>,
}

impl<'a> Culprit<'a> {
    /// The first failure that the program did not get past, or else the first that it carried on from.
    pub fn of(recording: &'a Recording) -> Option<Self> {
        let each = recording.failures.iter().enumerate().map(|(at, call)| {
            let later = recording.failures[at + 1..].iter().filter(|it| it.pid == call.pid);
            let fallout = later.clone().find(|it| lacks_result_of(it, call));
            // Of several such failures, the one nearest to the fallout accounts for it.
            let mut between = later.clone().take_while(|it| !lacks_result_of(it, call));
            let is_displaced =
                fallout.is_some() && between.any(|it| it.fault.call == call.fault.call);
            let this = Self { recording, call, fallout };
            (!is_displaced && !this.is_routine(later.count() == 0)).then_some(this)
        });
        each.flatten().min_by_key(|it| (it.is_only_a_search(), it.severity()))
    }

    /// Runtimes try each API and each platform, so that says little unless the result was used.
    pub fn is_only_a_search(&self) -> bool {
        self.finds_no_device() && self.fallout.is_none()
    }

    /// The device worked for the program afterwards, so a later failure may have another cause.
    pub fn was_passed(&self) -> bool {
        self.call.has_waited_since && self.fallout.is_none()
    }

    /// CUDA loads an image only when a kernel of it is first asked for, and may refuse it then.
    fn is_lazy_load(&self) -> bool {
        const OF_IMAGE: [&str; 6] = [
            "NOBINARYFORGPU",
            "INVALIDIMAGE",
            "INVALIDPTX",
            "PTXVERSION",
            "COMPILERNOTFOUND",
            "COMPILATIONDISABLED",
        ];
        self.call.fault.step == Step::FindKernel && self.call.code_ends_in(&OF_IMAGE)
    }

    fn step(&self) -> Step {
        if self.is_lazy_load() { Step::Load } else { self.call.fault.step }
    }

    fn has_led_to_crash(&self) -> bool {
        self.recording.has_crashed() && !self.call.has_waited_since
    }

    fn finds_no_device(&self) -> bool {
        let is_ordinal =
            self.call.arguments.ordinal.is_some() && self.call.code_ends_in(&["INVALIDDEVICE"]);
        (matches!(self.call.fault.step, Step::Initialize | Step::Query) && !is_ordinal)
            || self.call.code_ends_in(&["DEVICENOTFOUND"])
    }

    fn is_routine(&self, is_last: bool) -> bool {
        let (call, recording) = (self.call, self.recording);
        match self.step() {
            // Destructors call into a driver that has shut down.
            _ if call.code_ends_in(&["DEINITIALIZED", "UNLOADING", "CONTEXTISDESTROYED"]) => true,
            _ if self.fallout.is_some() => false,
            _ if self.finds_no_device() => {
                let has_run = recording.used().next().is_some() && recording.has_failed();
                let has_device = recording.devices.iter().any(|it| it.backend == call.backend);
                let is_content =
                    !call.arguments.wants_gpu || (call.has_recovered && recording.has_crashed());
                recording.has_used_a_gpu() || has_run || (has_device && is_content)
            }
            // Runtimes look for optional variants of a kernel.
            Step::FindKernel => call.has_recovered || call.has_launched_since || !is_last,
            // NCCL and cuDNN go through all their kernels, those for other GPUs too.
            Step::Load if call.is_amid_lookups && call.next_call.is_some() => true,
            // Libraries ask for a large workspace, and do without.
            Step::Allocate => {
                call.has_recovered || (call.has_launched_since && !self.has_led_to_crash())
            }
            Step::Query => call.has_recovered && call.has_launched_since,
            // A copy that succeeds is no second try at one that failed.
            Step::ReadBack => false,
            // The build that went well may have been another program's.
            Step::Build => {
                call.has_recovered && (call.has_launched_since || !recording.has_failed())
            }
            _ => call.has_recovered,
        }
    }

    pub fn severity(&self) -> Severity {
        // A program that tunes its launches ends with one that is refused.
        let has_done_its_work = self.recording.has_succeeded()
            && self.recording.used().next().is_some()
            && self.call.fault.step != Step::ReadBack;
        // CUDA's runtime keeps a refused image's error for the next check, which may follow a launch.
        let has_ended_it = self.has_led_to_crash()
            || (self.is_lazy_load() && self.recording.has_failed() && !self.call.has_waited_since);
        let has_carried_on = (self.call.has_launched_since && !has_ended_it) || has_done_its_work;
        if has_carried_on && self.fallout.is_none() { Severity::Warning } else { Severity::Error }
    }

    /// Less than certain where the program may only have been trying something.
    pub fn confidence(&self) -> Confidence {
        let may_be_a_try = self.call.has_recovered
            || self.step() == Step::FindKernel
            || (self.was_passed() && self.recording.has_failed());
        let has_shown = self.fallout.is_some() || self.has_led_to_crash();
        if may_be_a_try && !has_shown { Confidence::Likely } else { Confidence::Confirmed }
    }

    /// The failure as a program that checks it would print it, for what is known of messages.
    pub fn as_log(&self) -> String {
        format!("error: {}\n{}\n", self.call.fault, self.call.fault.log)
    }

    /// The kernel that was to be loaded or launched, and a launch's range.
    pub fn launch(&self) -> Vec<String> {
        let asked = &self.call.arguments;
        let kernel =
            asked.kernel.as_ref().filter(|_| matches!(self.step(), Step::Load | Step::Launch));
        let (global, group) = (join(&asked.global_size, " x "), join(&asked.group_size, " x "));
        let range = (!global.is_empty() && !group.is_empty())
            .then(|| format!("the range is {global}, in groups of {group}"));
        kernel
            .map(|it| format!("the kernel is {}", shortened(it, 80)))
            .into_iter()
            .chain(range)
            .collect()
    }

    /// The call, and what the program did about it.
    pub fn evidence(&self, details: Vec<String>) -> Vec<String> {
        let (call, recording) = (self.call, self.recording);
        let device = call.device.and_then(|at| recording.devices.get(at));
        let place = device.map(|it| format!(" on {}", it.name)).unwrap_or_default();
        let times = if call.count > 1 { format!(", {} times", call.count) } else { String::new() };
        let handling =
            if self.severity() == Severity::Error { "ignored" } else { "ignored or worked around" };
        let sequel = match (self.fallout, &call.next_call) {
            _ if self.is_only_a_search() => None,
            (Some(later), _) => Some(format!("the result was not checked: later, {}", later.fault)),
            (_, Some(next)) if recording.has_succeeded() => Some(format!(
                "the error was {handling}: the program went on to {next}, and ended with status 0"
            )),
            _ if recording.has_succeeded() => {
                Some("the program ended with status 0 all the same".to_owned())
            }
            _ if self.has_led_to_crash() => {
                Some("the result was not checked: a crash came after it".to_owned())
            }
            _ if self.was_passed() && recording.has_failed() => {
                Some("the program went on using the device, and failed later".to_owned())
            }
            _ => None,
        };
        let mask = call.arguments.mask.as_ref().map(|mask| format!("the process had {mask}"));
        [format!("{}{place}{times}", call.fault)]
            .into_iter()
            .chain(details)
            .chain(mask)
            .chain(sequel)
            .collect()
    }
}

/// A framework's kernel has a name of many lines.
fn last_kernel(name: &str) -> String {
    format!("the last kernel launched before it was {}", shortened(name, 80))
}

/// A bad pointer may have come of an allocation that the program seemed to do without.
fn refused_allocation(recording: &Recording, pid: u64) -> Option<String> {
    let is_open = |it: &&FailedCall| it.pid == pid && !it.has_recovered;
    let refused =
        recording.failures.iter().filter(is_open).rfind(|it| it.fault.step == Step::Allocate)?;
    let size = bytes(refused.arguments.size_bytes?);
    Some(format!(
        "earlier, {} was refused {size}; see that its result is checked",
        refused.fault.call
    ))
}

/// Whether `later` was refused for a handle or pointer that `earlier` should have given.
fn lacks_result_of(later: &FailedCall, earlier: &FailedCall) -> bool {
    let codes: &[&str] = match earlier.fault.step {
        // Other APIs number their devices, so there a search gives no handle.
        Step::Initialize | Step::Query
            if earlier.backend == Backend::Opencl
                && !earlier.has_recovered
                && later.fault.step == Step::Context =>
        {
            &["INVALIDDEVICE", "INVALIDPLATFORM", "INVALIDVALUE"]
        }
        Step::Context => &["INVALIDCONTEXT", "INVALIDCOMMANDQUEUE"],
        Step::Load | Step::Build => {
            &["INVALIDPROGRAM", "PROGRAMEXECUTABLE", "INVALIDKERNEL", "HANDLE"]
        }
        Step::FindKernel => &["INVALIDKERNEL", "HANDLE"],
        Step::Allocate if earlier.has_recovered => &[],
        Step::Allocate if earlier.has_waited_since || earlier.fault.call == "clCreateBuffer" => {
            &["INVALIDMEMOBJECT", "NULLPOINTER"]
        }
        Step::Allocate => &["INVALIDMEMOBJECT", "ILLEGALADDRESS", "INVALIDVALUE", "NULLPOINTER"],
        Step::Launch => &["INVALIDKERNELARGS"],
        _ => &[],
    };
    later.backend == earlier.backend && later.code_ends_in(codes)
}

/// The best first.
pub fn findings(report: &Report) -> Vec<Recorded> {
    let Some(recording) = &report.recording else { return Vec::new() };
    let culprit = Culprit::of(recording);
    let of_call = culprit.and_then(|culprit| calls::cause(report, culprit));
    let of_call = of_call.map(|it| Recorded { is_of_call: true, ..it });
    let has_fault =
        culprit.is_some_and(|it| !it.is_only_a_search() && it.severity() == Severity::Error);
    let of_use = usage::placement(report, recording).filter(|_| !has_fault);
    // A program that found no device crashes on the handle that it did not get.
    let has_fault =
        has_fault || (culprit.is_some_and(|it| it.is_only_a_search()) && recording.has_crashed());
    let is_over = culprit.is_some_and(|it| it.was_passed());
    let of_end = usage::ending(recording).filter(|_| !has_fault || is_over);
    let [first, second] = if is_over { [of_end, of_call] } else { [of_call, of_end] };
    [first, second, of_use, usage::gap(recording)].into_iter().flatten().collect()
}
