use crate::diagnose::prelude::*;
use crate::report::opencl::POCL;

pub static CAUSE: Cause = Cause {
    id: CauseId::new("kernel-cache-unusable"),
    layer: Layer::Device,
    owner: Owner::User,
    title: "PoCL cannot use its kernel cache directory",
    explanation: "PoCL builds every kernel in a directory under the home directory, and loads it from \
        there. If it cannot create that directory it shows no device; if the disk is full or \
        mounted noexec, every kernel fails.",
    remedy: &["give it a directory that works:", "$ export POCL_CACHE_DIR=$(mktemp -d)"],
    needs: &[Opencl, Kernels],
    check: Check::Once(check),
};

fn check(facts: &Facts) -> Option<Observation> {
    let cache = facts.host.kernel_cache.as_ref()?;
    let is_broken = |device: &&Device| {
        device.platform == POCL && device.driver_probes().any(|probe| probe.outcome.is_broken())
    };
    let broken: Vec<&Device> = facts.report.devices.iter().filter(is_broken).collect();
    let observation = match (facts.is_platform_empty(POCL), broken.is_empty()) {
        (true, _) => {
            Observation::warning("PoCL shows no device, because it cannot use its cache directory")
                .explains(Topic::NoCpuDevice)
        }
        (false, false) => {
            Observation::error("PoCL runs no kernel, because it cannot use its cache directory")
                .breaks(&broken)
        }
        (false, true) => return None,
    }
    .seen(format!("{} {}", cache.path, cache.obstacle))
    .excuses_node();
    Some(match &cache.spare {
        Some(spare) => {
            observation.run(format!("export POCL_CACHE_DIR=$(mktemp -d -p {})", quote(spare)))
        }
        None => observation
            .advise("name a directory that you can write to, with free space, in POCL_CACHE_DIR"),
    })
}
