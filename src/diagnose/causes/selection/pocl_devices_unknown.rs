use crate::diagnose::prelude::*;
use crate::report::opencl::POCL;

pub static CAUSE: Cause = Cause {
    id: CauseId::new("pocl-devices-unknown"),
    layer: Layer::Selector,
    owner: Owner::User,
    title: "POCL_DEVICES names no device that this PoCL has",
    explanation: "PoCL shows only the kinds of device that POCL_DEVICES names, and passes over a name \
        that it does not know. The names differ between its releases and builds: 3.1 knows the \
        CPU as pthread, and not as cpu.",
    remedy: &["let PoCL choose:", "$ unset POCL_DEVICES"],
    needs: &[Opencl],
    check: Check::Once(check),
};

fn check(facts: &Facts) -> Option<Observation> {
    // Without its cache, PoCL shows no device whatever is named.
    let value =
        facts.host.variable("POCL_DEVICES").filter(|_| facts.host.kernel_cache.is_none())?;
    facts.is_platform_empty(POCL).then(|| {
        Observation::warning(CAUSE.title)
            .likely()
            .seen(format!("POCL_DEVICES={}", quote(value)))
            .seen(format!("the platform \"{POCL}\" has no device"))
            .explains(Topic::NoCpuDevice)
    })
}
