//! Reads the comment `; Kernel info:`, which LLVM prints after each entry point on any OS.

use super::Parser;
use crate::KernelDescriptor;

/// Each line that matters, and the directive of a descriptor that says the same.
const FIELDS: [(&str, &str); 9] = [
    ("ScratchSize", "private_segment_fixed_size"),
    ("LDSByteSize", "group_segment_fixed_size"),
    ("IeeeMode", "ieee_mode"),
    ("COMPUTE_PGM_RSRC2:SCRATCH_EN", "enable_private_segment"),
    ("COMPUTE_PGM_RSRC2:USER_SGPR", "user_sgpr_count"),
    ("COMPUTE_PGM_RSRC2:TGID_X_EN", "system_sgpr_workgroup_id_x"),
    ("COMPUTE_PGM_RSRC2:TGID_Y_EN", "system_sgpr_workgroup_id_y"),
    ("COMPUTE_PGM_RSRC2:TGID_Z_EN", "system_sgpr_workgroup_id_z"),
    ("COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", "system_vgpr_workitem_id"),
];
/// The low byte of MODE.
const FLOAT_MODE: &str = "FloatMode";

impl Parser {
    pub(super) fn setup_comment(&mut self, comment: &str) {
        if comment == "; Kernel info:" {
            self.setups.insert(self.function.clone(), Vec::new());
        } else if let Some((key, value)) = comment.strip_prefix("; ").and_then(|it| it.split_once(": "))
            && let Some(key) = FIELDS.iter().map(|it| it.0).chain([FLOAT_MODE]).find(|it| *it == key)
            && let Some(fields) = self.setups.get_mut(&self.function)
        {
            fields.push((key, value.split(" bytes").next().unwrap_or(value).into()));
        }
    }

    /// `None` unless each line is there, and has a value.
    pub(super) fn setup_of(&self, function: &str) -> Option<KernelDescriptor> {
        let fields = self.setups.get(function)?;
        let value = |key| self.evaluate(&fields.iter().find(|it| it.0 == key)?.1).ok()?.try_into().ok();
        let mode: u32 = value(FLOAT_MODE)?;
        // Before LLVM 20 there are no such symbols, and any stack may grow.
        let holds = |symbol| self.evaluate(&format!("\"{function}.{symbol}\"")) != Ok(0);
        let mut descriptor = KernelDescriptor {
            float_round_mode_32: mode & 3,
            float_round_mode_16_64: mode >> 2 & 3,
            float_denorm_mode_32: mode >> 4 & 3,
            float_denorm_mode_16_64: mode >> 6 & 3,
            uses_dynamic_stack: holds("has_dyn_sized_stack") || holds("has_recursion"),
            ..KernelDescriptor::new(self.module.machine)
        };
        FIELDS.iter().try_for_each(|&(key, field)| value(key).map(|value| descriptor.set(field, value)))?;
        Some(descriptor)
    }
}
