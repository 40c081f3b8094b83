//! Reads the tables of `probes/recorder/record.h`. The program could have written anything there.

use crate::catalog::codes::Api;
use crate::catalog::{demangle, kernel_names};
use crate::report::recording::{Arguments, FailedCall, RecordedDevice, Recording, UnfinishedCall};
use crate::report::{Backend, DeviceType, Fault, FaultKind, Step};

const CALL_NAME: usize = 48;
const KERNEL_NAME: usize = 256;

/// In the order of the recorder's enumerations.
const APIS: [(Backend, Api); 5] = [
    (Backend::Opencl, Api::Opencl),
    (Backend::LevelZero, Api::LevelZero),
    (Backend::Cuda, Api::CudaDriver),
    (Backend::Cuda, Api::CudaRuntime),
    (Backend::Hip, Api::Hip),
];
const STEPS: [Step; 9] = {
    use Step::*;
    [Initialize, Query, Context, Load, Build, FindKernel, Allocate, Launch, ReadBack]
};
const TYPES: [DeviceType; 3] = [DeviceType::Accelerator, DeviceType::Cpu, DeviceType::Gpu];

/// Past the end, every field is zero.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn take(&mut self, length: usize) -> &[u8] {
        let (field, rest) = self.0.split_at_checked(length).unwrap_or_default();
        self.0 = rest;
        field
    }

    fn number(&mut self) -> u64 {
        self.take(8).try_into().map_or(0, u64::from_ne_bytes)
    }

    fn flag(&mut self) -> bool {
        self.number() != 0
    }

    fn known(&mut self) -> Option<u64> {
        Some(self.number()).filter(|&number| number != u64::MAX)
    }

    fn positive(&mut self) -> Option<u64> {
        Some(self.number()).filter(|&number| number > 0)
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(usize::try_from(self.number()).ok()?).copied()
    }

    /// `None` if it is empty.
    fn text(&mut self, room: usize) -> Option<String> {
        let bytes = self.take(room).split(|&byte| byte == 0).next()?;
        Some(String::from_utf8_lossy(bytes).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Every row in its position, and whether more were wanted than there is room for.
    fn table<T>(
        &mut self,
        rows: usize,
        row: impl Fn(&mut Self) -> Option<T>,
    ) -> (Vec<Option<T>>, bool) {
        let is_full = self.number() > rows as u64;
        let read = |_| {
            let is_ready = self.flag();
            row(self).filter(|_| is_ready)
        };
        ((0..rows).map(read).collect(), is_full)
    }
}

/// `now_ms` is the time on the monotonic clock.
pub fn read(bytes: &[u8], now_ms: u64) -> Recording {
    let mut fields = Fields(bytes);
    let [processes, _failures_so_far, lacked_wrappers] = [(); 3].map(|()| fields.number());
    let launcher = fields.text(32);
    let (libraries, _) = fields.table(96, |row| row.text(504));
    let (rows, lacks_devices) = fields.table(1024, device);
    let (kernels, _) = fields.table(16, |row| row.text(KERNEL_NAME));
    let (failures, lacks_failures) = fields.table(64, failure);
    fields.number();
    let mut unfinished: Vec<_> = (0..1021).filter_map(|_| thread(&mut fields, now_ms)).collect();
    unfinished.sort_by_key(|call| std::cmp::Reverse(call.waited_ms));

    let mut devices: Vec<RecordedDevice> = Vec::new();
    let places: Vec<_> = rows.into_iter().map(|row| Some(merge(&mut devices, row?))).collect();
    let mut failures: Vec<_> = failures.into_iter().flatten().collect();
    failures.sort_by_key(|(order, _)| *order);
    let place = |(_, mut failure): (u64, FailedCall)| {
        failure.device = failure.device.and_then(|row| *places.get(row)?);
        let device =
            failure.device.map(|at| &devices[at]).filter(|_| failure.fault.step == Step::Launch);
        let limit = &mut failure.arguments.max_work_group_size;
        *limit = limit.or(device.and_then(|it| it.max_work_group_size));
        failure
    };
    let failures = failures.into_iter().map(place).collect();
    let gaps = [
        (lacked_wrappers != 0)
            .then(|| "it loaded more copies of a GPU library than can be watched".to_owned()),
        (processes == 0).then(|| {
            "the recorder was not loaded, as happens to a static or setuid program".to_owned()
        }),
        launcher
            .map(|name| format!("what {name} started may be on another node or in a container")),
        (lacks_devices || lacks_failures).then(|| {
            "there were more devices or kinds of failure than the record holds".to_owned()
        }),
    ];
    Recording {
        processes,
        gaps: gaps.into_iter().flatten().collect(),
        libraries: libraries.into_iter().flatten().collect(),
        kernels: kernel_names(kernels.iter().flatten().map(String::as_str)),
        devices,
        failures,
        unfinished,
        ..Recording::default()
    }
}

/// Processes that race add a device twice.
fn merge(devices: &mut Vec<RecordedDevice>, new: RecordedDevice) -> usize {
    let Some(at) = devices.iter().position(|it| it.is_same_hardware(&new) && it.rank == new.rank)
    else {
        devices.push(new);
        return devices.len() - 1;
    };
    devices[at].launches = devices[at].launches.saturating_add(new.launches);
    at
}

fn device(row: &mut Fields) -> Option<RecordedDevice> {
    let (launches, api, rank, device_type) =
        (row.number(), row.one_of(&APIS), row.known(), row.one_of(&TYPES));
    let [memory_bytes, max_allocation_bytes, max_work_group_size] =
        [(); 3].map(|()| row.positive());
    let [name, uuid, arch] = [96, 48, 48].map(|room| row.text(room));
    Some(RecordedDevice {
        backend: api?.0,
        name: name.unwrap_or_else(|| "an unnamed device".to_owned()),
        device_type: device_type?,
        uuid,
        arch,
        memory_bytes,
        max_allocation_bytes,
        max_work_group_size,
        rank,
        launches,
    })
}

/// With its place in the order of failures.
fn failure(row: &mut Fields) -> Option<(u64, FailedCall)> {
    let [count, _variant] = [(); 2].map(|()| row.number());
    let (api, step) = (row.one_of(&APIS), row.one_of(&STEPS));
    let [code, pid, order] = [(); 3].map(|()| row.number());
    let [has_recovered, has_launched_since, has_waited_since, is_amid_lookups] =
        [(); 4].map(|()| row.flag());
    let [is_host_memory, wants_gpu] = [(); 2].map(|()| row.flag());
    let [device, ordinal, size_bytes, free_bytes, max_work_group_size] =
        [(); 5].map(|()| row.known());
    let [global_size, group_size] = [(); 2].map(|()| (0..3).filter_map(|_| row.known()).collect());
    let [call, next_call, kernel] = [CALL_NAME, CALL_NAME, KERNEL_NAME].map(|room| row.text(room));
    let image = |_| match (row.text(16), row.text(48)) {
        (Some(format), Some(arch)) => Some(format!("{format} {arch}")),
        (format, _) => format,
    };
    let images = (0..16).filter_map(image).collect();
    let text = row.text(4096);

    let ((backend, api), step, call, code) = (api?, step?, call?, code.cast_signed());
    let kind = match code {
        0 => FaultKind::BadAnswer { message: format!("{call} returned NULL") },
        _ => FaultKind::Code { code, name: api.name(code).map(str::to_owned) },
    };
    let text_of = |steps: &[Step]| text.clone().filter(|_| steps.contains(&step));
    let arguments = Arguments {
        kernel: kernel.as_deref().map(demangle),
        kernels: kernel_names(
            text_of(&[Step::FindKernel]).iter().flat_map(|it| it.split_terminator(';')),
        ),
        images,
        ordinal: ordinal.map(|bits| (bits as i32).into()),
        wants_gpu,
        mask: text_of(&[Step::Initialize, Step::Query]),
        size_bytes,
        free_bytes,
        is_host_memory,
        global_size,
        group_size,
        max_work_group_size,
    };
    let fault = Fault { step, call, kind, log: text_of(&[Step::Build]).unwrap_or_default() };
    let device = device.and_then(|row| usize::try_from(row).ok());
    Some((
        order,
        FailedCall {
            backend,
            fault,
            count,
            pid,
            has_recovered,
            has_launched_since,
            has_waited_since,
            is_amid_lookups,
            next_call,
            device,
            arguments,
        },
    ))
}

fn thread(row: &mut Fields, now_ms: u64) -> Option<UnfinishedCall> {
    let (since_ms, pid) = (row.positive(), row.number());
    let [call, kernel] = [CALL_NAME, KERNEL_NAME].map(|room| row.text(room));
    let waited_ms = now_ms.saturating_sub(since_ms?);
    Some(UnfinishedCall { call: call?, pid, waited_ms, kernel: kernel.as_deref().map(demangle) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::diagnose::tests::recordings::diagnose;

    proptest! {
        #![proptest_config(crate::testing::seeded(12))]

        #[test]
        fn whatever_a_program_scribbles_is_read_and_diagnosed(seed: u64, length in 0..1_usize << 17) {
            let mut random = fastrand::Rng::with_seed(seed);
            let word = |_| {
                let any = random.u64(..);
                *random.choice(&[1, 2, 4, 7, u64::MAX, any]).unwrap()
            };
            let bytes: Vec<u8> = (0..length).map(word).flat_map(u64::to_ne_bytes).collect();
            let recording = read(&bytes, 5000);
            let mut devices = recording.failures.iter().filter_map(|it| it.device);
            prop_assert!(devices.all(|at| at < recording.devices.len()));
            prop_assert!(diagnose(recording).iter().all(|found| !found.summary.is_empty()));
        }
    }
}
