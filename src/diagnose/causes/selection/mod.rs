//! Selectors, masks and other variables.

pub mod acpp_mask_mistake;
pub mod amd_double_device_mask;
pub mod cuda_ptx_jit_disabled;
pub mod oneapi_selector_matches_nothing;
pub mod oneapi_selector_syntax;
pub mod pocl_devices_unknown;
pub mod stale_hsa_override;
pub mod variable_breaks_driver;
pub mod visible_devices_hides_gpu;
pub mod ze_affinity_mask_ignored;

pub(super) static CAUSES: &[&super::Cause] = &[
    &amd_double_device_mask::CAUSE,
    &ze_affinity_mask_ignored::CAUSE,
    &visible_devices_hides_gpu::CAUSE,
    &stale_hsa_override::CAUSE,
    &variable_breaks_driver::CAUSE,
    &cuda_ptx_jit_disabled::CAUSE,
    &pocl_devices_unknown::CAUSE,
    &oneapi_selector_syntax::CAUSE,
    &oneapi_selector_matches_nothing::CAUSE,
    &acpp_mask_mistake::CAUSE,
];
