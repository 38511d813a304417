//! A kernel's descriptor and its metadata.

use wavecheck_ir::{Function, Module};
use wavecheck_isa::{Features, KernelDescriptor, KernelMetadata, Machine};

use super::arguments::argument_layout;
use super::contract::Launch;
use super::input::Entry;

pub fn describe(
    module: &Module,
    function: &Function,
    machine: Machine,
    entry: &Entry,
    launch: &Launch,
) -> (KernelDescriptor, KernelMetadata) {
    let (inputs, usage) = (&entry.inputs, &launch.usage);
    let arguments = argument_layout(module, function);
    let kernarg_size = arguments.segment_bytes(entry.hidden_arguments);
    let mode = FloatMode::of(function);
    let descriptor = KernelDescriptor {
        group_segment_fixed_size: entry.lds_bytes,
        private_segment_fixed_size: usage.stack_bytes,
        kernarg_size,
        user_sgpr_count: entry.user_sgprs.into(),
        user_sgpr_private_segment_buffer: inputs.private_segment_buffer,
        user_sgpr_dispatch_ptr: inputs.dispatch_ptr,
        user_sgpr_queue_ptr: inputs.queue_ptr,
        user_sgpr_kernarg_segment_ptr: inputs.kernarg_segment_ptr,
        user_sgpr_dispatch_id: inputs.dispatch_id,
        user_sgpr_flat_scratch_init: inputs.flat_scratch_init,
        user_sgpr_kernarg_preload_length: entry.preloaded_dwords.into(),
        uses_dynamic_stack: usage.dynamic_stack,
        enable_private_segment: inputs.private_segment
            || (usage.has_stack() && machine.has(Features::ARCHITECTED_FLAT_SCRATCH)),
        system_sgpr_workgroup_id_x: inputs.workgroup_id[0],
        system_sgpr_workgroup_id_y: inputs.workgroup_id[1],
        system_sgpr_workgroup_id_z: inputs.workgroup_id[2],
        system_vgpr_workitem_id: entry.workitem_dimensions.saturating_sub(1).into(),
        next_free_vgpr: usage.total_vgprs(machine).max(1),
        next_free_sgpr: usage.sgprs,
        accum_offset: usage.vgprs.max(1).next_multiple_of(4),
        reserve_vcc: usage.uses_vcc,
        reserve_flat_scratch: usage.uses_flat_scratch,
        float_denorm_mode_32: mode.denormals_32,
        float_denorm_mode_16_64: mode.denormals_16_64,
        dx10_clamp: mode.dx10_clamp,
        ieee_mode: mode.ieee,
        ..KernelDescriptor::new(machine)
    };
    let metadata = KernelMetadata {
        name: function.name.clone(),
        args: arguments.describe(module, function, entry.hidden_arguments),
        kernarg_segment_size: kernarg_size,
        kernarg_segment_align: arguments.align.max(if entry.hidden_arguments { 8 } else { 4 }),
        group_segment_fixed_size: entry.lds_bytes,
        private_segment_fixed_size: usage.stack_bytes,
        uses_dynamic_stack: usage.dynamic_stack,
        max_flat_workgroup_size: launch.max_workgroup_size,
        reqd_workgroup_size: launch.required_workgroup_size,
        wavefront_size: machine.lanes(),
        sgpr_count: usage.total_sgprs(machine),
        vgpr_count: usage.total_vgprs(machine),
        agpr_count: usage.agprs,
        ..KernelMetadata::default()
    };
    (descriptor, metadata)
}

/// The floating-point mode in which a wave starts.
pub struct FloatMode {
    /// Bit 0 keeps denormal inputs, and bit 1 denormal results.
    pub denormals_32: u32,
    pub denormals_16_64: u32,
    pub dx10_clamp: bool,
    pub ieee: bool,
}

impl FloatMode {
    pub fn of(function: &Function) -> Self {
        let attrs = &function.attrs;
        // After LLVM 22 both settings are one attribute: `denormal_fpenv(ieee, float: preservesign|ieee)`.
        let parts =
            || attrs.get("denormal_fpenv").into_iter().flat_map(|text| text.split(',')).map(str::trim);
        let general = attrs.get("denormal-fp-math").or_else(|| parts().find(|part| !part.contains(':')));
        let single = attrs
            .get("denormal-fp-math-f32")
            .or_else(|| parts().find_map(|part| part.strip_prefix("float:")));
        let flag = |name, default| attrs.get(name).map_or(default, |value| value == "true");
        Self {
            denormals_32: single.or(general).map_or(3, denormal_mode),
            denormals_16_64: general.map_or(3, denormal_mode),
            dx10_clamp: flag("amdgpu-dx10-clamp", true),
            ieee: flag("amdgpu-ieee", !function.calling_conv.is_shader()),
        }
    }
}

/// Reads the treatment of results and then, if it differs, that of inputs.
fn denormal_mode(text: &str) -> u32 {
    let (results, inputs) = text.split_once([',', '|']).unwrap_or((text, text));
    let keeps = |kind: &str| u32::from(!kind.trim().starts_with("preserve"));
    keeps(results) << 1 | keeps(inputs)
}
