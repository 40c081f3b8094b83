//! The questions about single drivers: which of them work, crash, hang or do not load.

use super::Facts;
use crate::diagnose::observation::Topic;
use crate::report::library::{FoundBy, LoadProblem};
use crate::report::opencl::{Registration, SYSTEM_VENDORS, VENDORS};
use crate::report::{
    Backend, Device, DeviceType, Fault, Listing, LoneDriver, Platform, Severity, Vendor,
};
use crate::text::{file_name, shortened};

pub const ALT_DRIVERS: &str = "ZE_ENABLE_ALT_DRIVERS";

/// A fault met while a driver was being opened, listed or asked about a device.
pub struct DriverFault<'a> {
    pub backend: Backend,
    /// The driver's file, or else the API library.
    pub library: &'a str,
    pub fault: &'a Fault,
    pub device: Option<&'a Device>,
    /// It occurred with all drivers loaded, though no driver fails when alone.
    pub only_together: bool,
}

/// A library that the dynamic linker refuses.
pub struct Refusal<'a> {
    pub library: &'a str,
    pub backend: Backend,
    pub vendor: Option<Vendor>,
    /// The dynamic linker's own words.
    pub message: Option<&'a str>,
    pub problems: &'a [LoadProblem],
    pub severity: Severity,
    pub topics: Vec<Topic>,
}

impl<'a> Facts<'a> {
    pub fn lone_driver(&self, backend: Backend, name: &str) -> Option<&'a LoneDriver> {
        let mut drivers = self.report.backend(backend)?.drivers.iter();
        drivers.find(|driver| self.file_of(&driver.name) == self.file_of(name))
    }

    /// Every crash and hang, traced to one driver where that is possible, and every fault that
    /// occurs only when other drivers are loaded too.
    pub fn crashes_and_hangs(&self) -> Vec<DriverFault<'a>> {
        let is_crash_or_hang = |fault: &&Fault| fault.is_crash() || fault.is_timeout();
        let mut found = Vec::new();
        for state in &self.report.backends {
            let of = |library, fault, only_together| DriverFault {
                backend: state.backend,
                library,
                fault,
                device: None,
                only_together,
            };
            let alone = state.drivers.iter().filter_map(|driver| {
                Some(of(
                    self.file_of(&driver.name),
                    driver.listing.fault.as_ref().filter(is_crash_or_hang)?,
                    false,
                ))
            });
            let before = found.len();
            found.extend(alone);
            if let Some(fault) = state
                .listing
                .fault
                .as_ref()
                .filter(is_crash_or_hang)
                .filter(|_| found.len() == before)
            {
                let library = state
                    .listing
                    .library
                    .as_deref()
                    .unwrap_or(state.backend.sonames(self.host.system)[0]);
                found.push(of(library, fault, state.drivers.len() > 1));
            }
        }
        for device in &self.report.devices {
            let mut faults = device
                .properties
                .failed_queries
                .iter()
                .chain(device.driver_probes().filter_map(|probe| probe.fault.as_ref()));
            found.extend(faults.find(|fault| is_crash_or_hang(fault) || device.works_alone).map(
                |fault| {
                    DriverFault {
                        backend: device.backend,
                        library: device
                            .library
                            .as_deref()
                            .unwrap_or(device.backend.sonames(self.host.system)[0]),
                        fault,
                        device: Some(device),
                        only_together: device.works_alone,
                    }
                },
            ));
        }
        found
    }

    /// The file that a driver's registered name leads to.
    pub fn file_of<'n>(&self, name: &'n str) -> &'n str
    where
        'a: 'n,
    {
        let registered = self
            .host
            .opencl
            .read()
            .find(|entry| entry.name == name)
            .and_then(|entry| entry.library.as_deref());
        registered
            .or_else(|| Some(self.host.copies_of(name).next()?.real_path.as_str()))
            .unwrap_or(name)
    }

    /// The variable without which this driver would not be loaded. `LD_LIBRARY_PATH` is never it,
    /// since that is how a site provides its own runtimes. If `library` is the backend's loader,
    /// the answer is for all of the loader's drivers.
    pub fn variable_that_loads(&self, backend: Backend, library: &str) -> Option<&'a str> {
        let host = self.host;
        let is_set = |name: &&str| host.variable(name).is_some_and(|value| !value.is_empty());
        match backend {
            Backend::Opencl => {
                let is_loader = self.listing(backend)?.library.as_deref() == Some(library);
                let file_is = |entry: &Registration, file| entry.library.as_deref() == Some(file);
                let variable = |entry: &'a Registration| {
                    let file = entry.library.as_deref()?;
                    let mut all = host.opencl.registrations.iter();
                    if all.any(|it| {
                        (it.source.starts_with(SYSTEM_VENDORS) || it.is_in_registry())
                            && file_is(it, file)
                    }) {
                        None
                    } else if entry.is_file() {
                        [VENDORS, "OPENCL_VENDOR_PATH"].into_iter().find(is_set)
                    } else {
                        Some(entry.source.as_str())
                    }
                };
                let entries = host.opencl.read().filter(|entry| {
                    entry.library.as_deref().is_some_and(|file| is_loader || file == library)
                });
                entries.map(variable).collect::<Option<Vec<_>>>()?.first().copied()
            }
            Backend::LevelZero => {
                let is_default = |name: &str| {
                    self.intel_driver().is_some_and(|driver| {
                        [&driver.name, &driver.path, &driver.real_path].iter().any(|it| *it == name)
                    })
                };
                let mut named = host.variable(ALT_DRIVERS)?.split_terminator(',');
                (!is_default(library) && !named.all(is_default)).then_some(ALT_DRIVERS)
            }
            Backend::Omp => None,
            Backend::Cuda | Backend::Hip => {
                let copies = || {
                    backend.sonames(self.host.system).iter().flat_map(|name| host.copies_of(name))
                };
                let is_preloaded = copies()
                    .any(|copy| copy.found_by == FoundBy::Preload && copy.real_path == library);
                // The only copy on a node with such GPUs is the node's own, however it is loaded.
                let is_nodes_own = copies().count() == 1
                    && Vendor::of_backend(backend).is_some_and(|it| self.cards(it).count() > 0);
                Some("LD_PRELOAD").filter(is_set).filter(|_| is_preloaded && !is_nodes_own)
            }
        }
    }

    /// Whether an OpenCL driver of this name loads, and offers no device.
    pub fn is_platform_empty(&self, name: &str) -> bool {
        let listings =
            self.report.backend(Backend::Opencl).into_iter().flat_map(|it| it.listings());
        listings.flat_map(|it| &it.platforms).any(|it| it.name == name && it.device_count == 0)
    }

    /// The registrations that the loader reads and gets no platform from, unless the driver is for
    /// hardware that is absent, or serves anyway under another registration.
    pub fn registrations_without_platform(&self) -> impl Iterator<Item = &'a Registration> {
        let (listing, working) = (self.opencl(), self.working_drivers());
        self.host.opencl.read().filter(move |entry| {
            let is_its =
                |platform: &Platform| entry.library.is_some() && platform.library == entry.library;
            let is_superseded = entry.library.is_none()
                && working.iter().any(|name| file_name(name) == file_name(&entry.clean_name()));
            listing.is_some_and(|listing| !listing.platforms.iter().any(is_its))
                && !is_superseded
                && !entry.is_garbled()
                && self.has_hardware_for(&entry.name)
        })
    }

    /// Drivers that exist and could matter, registered only where the loader in use does not look.
    pub fn unread_drivers(&self) -> impl Iterator<Item = &'a Registration> {
        let setup = &self.host.opencl;
        let was_asked = self.opencl().is_some();
        setup.registrations.iter().filter(move |entry| {
            was_asked
                && entry.library.is_some()
                && self.has_hardware_for(&entry.name)
                && setup.read().all(|read| read.library != entry.library)
        })
    }

    /// False for the OpenCL driver of a vendor that has no GPU in this machine.
    pub fn has_hardware_for(&self, driver: &str) -> bool {
        icd_vendor(driver).is_none_or(|vendor| self.has_hardware(vendor))
    }

    /// A driver with no platform is an error only if it is asked for, or no device is left.
    pub fn severity_if_no_platform(&self, driver: &str) -> Severity {
        let is_wanted = self.sycl.listing.is_empty()
            && [DeviceType::Cpu, DeviceType::Gpu]
                .into_iter()
                .any(|kind| self.selector_names(Backend::Opencl, kind));
        match icd_vendor(driver) {
            _ if is_wanted => Severity::Error,
            // SYCL does not use these vendors' OpenCL, and containers often leave it out.
            Some(Vendor::Nvidia | Vendor::Amd) => Severity::Note,
            _ if self.report.devices.is_empty() => Severity::Error,
            _ => Severity::Warning,
        }
    }

    /// The topics that a driver's absence accounts for.
    pub fn driver_topics(&self, name: &str) -> Vec<Topic> {
        let is_for_cpu = icd_vendor(name).is_none();
        std::iter::once(Topic::Driver(self.file_of(name).to_owned()))
            .chain(is_for_cpu.then_some(Topic::NoCpuDevice))
            .collect()
    }

    /// The drivers and API libraries that are there and do not load, for hardware that is present.
    pub fn refusals(&self) -> Vec<Refusal<'a>> {
        let error_of = |listing: &'a Listing| listing.fault.as_ref()?.load_error();
        let mut found = Vec::new();
        for state in &self.report.backends {
            let (backend, vendor) = (state.backend, Vendor::of_backend(state.backend));
            let names = backend.sonames(self.host.system).iter().copied();
            let own = names
                .clone()
                .find(|name| self.host.load_problems.contains_key(*name))
                .or(names.clone().next());
            let drivers = state
                .drivers
                .iter()
                .filter(|_| vendor.is_some())
                .map(|driver| (driver.name.as_str(), &driver.listing));
            for (library, listing) in
                own.map(|name| (name, &state.listing)).into_iter().chain(drivers)
            {
                let Some(message) =
                    error_of(listing).filter(|_| vendor.is_none_or(|vendor| self.is_lost(vendor)))
                else {
                    continue;
                };
                found.push(Refusal {
                    library,
                    backend,
                    vendor,
                    message: Some(message),
                    problems: self.host.load_problems.get(library).map_or(&[], Vec::as_slice),
                    severity: vendor.map_or_else(
                        || self.severity_if_no_platform(library),
                        |vendor| self.severity_if_lost(vendor),
                    ),
                    topics: vec![Topic::Backend(backend)],
                });
            }
        }
        for entry in self.registrations_without_platform() {
            let alone = self.lone_driver(Backend::Opencl, &entry.name);
            let message = alone.and_then(|driver| error_of(&driver.listing));
            if message.is_some() || (alone.is_none() && !entry.problems.is_empty()) {
                found.push(Refusal {
                    library: self.file_of(&entry.name),
                    backend: Backend::Opencl,
                    vendor: None,
                    message,
                    problems: &entry.problems,
                    severity: self.severity_if_no_platform(&entry.name),
                    topics: self.driver_topics(&entry.name),
                });
            }
        }
        found
    }

    /// The registered OpenCL drivers that give a platform, alone or with the others.
    pub fn working_drivers(&self) -> Vec<&'a str> {
        let listings =
            || self.report.backend(Backend::Opencl).into_iter().flat_map(|state| state.listings());
        let serves = |entry: &&Registration| {
            self.lone_driver(Backend::Opencl, &entry.name)
                .is_some_and(|driver| !driver.listing.platforms.is_empty())
                || listings()
                    .flat_map(|listing| &listing.platforms)
                    .any(|platform| platform.library.is_some() && platform.library == entry.library)
        };
        let mut names: Vec<&str> = Vec::new();
        for entry in self.host.opencl.read().filter(serves) {
            if names.iter().all(|name| self.file_of(name) != self.file_of(&entry.name)) {
                names.push(entry.name.as_str());
            }
        }
        names
    }
}

/// The vendor whose GPUs an OpenCL driver is for, by the driver's file name.
pub fn icd_vendor(driver: &str) -> Option<Vendor> {
    let prefixes = [
        ("libnvidia-opencl", Vendor::Nvidia),
        ("nvopencl", Vendor::Nvidia),
        ("amdocl", Vendor::Amd),
        ("igdrcl", Vendor::Intel),
    ];
    prefixes
        .into_iter()
        .find_map(|(prefix, vendor)| file_name(driver).contains(prefix).then_some(vendor))
}

impl DriverFault<'_> {
    pub fn topics(&self) -> Vec<Topic> {
        match self.device {
            Some(device) => vec![Topic::Kernels(device.id.clone())],
            None if self.backend == Backend::Opencl => vec![Topic::Driver(self.library.to_owned())],
            None => vec![Topic::Backend(self.backend)],
        }
    }

    /// The last lines that the driver printed, as evidence.
    pub fn last_output(&self) -> Vec<String> {
        last_lines(&self.fault.log)
    }
}

pub fn last_lines(log: &str) -> Vec<String> {
    let lines: Vec<&str> = log.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let quoted = lines[lines.len().saturating_sub(3)..].iter();
    // The worker's own runtime prints this when an exception unwinds out of a driver.
    let quote =
        |line: &&str| match line.contains("foreign exceptions") || line.contains("cannot unwind") {
            true => "it threw a C++ exception".to_owned(),
            false => format!("it said: {}", shortened(line, 200)),
        };
    quoted.map(quote).collect()
}
