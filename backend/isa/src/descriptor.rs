//! Kernel descriptors: the `.amdhsa_kernel` block.

use std::fmt;

use crate::{Agprs, Features, Machine, Module, Reg, Target, Wave};

/// A field's value as its directive writes it.
trait Field {
    fn get(&self) -> u32;
    fn set(&mut self, value: u32);
}

impl Field for u32 {
    fn get(&self) -> u32 {
        *self
    }

    fn set(&mut self, value: u32) {
        *self = value;
    }
}

impl Field for bool {
    fn get(&self) -> u32 {
        (*self).into()
    }

    fn set(&mut self, value: u32) {
        *self = value != 0;
    }
}

/// Declares the fields, each with its type, its default and the targets that have its directive.
macro_rules! descriptor {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $default:literal, $exists:expr;)*) => {
        /// What hardware must set up for a kernel. Each field is the directive `.amdhsa_<field>`,
        /// and the defaults are the assembler's.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct KernelDescriptor {
            $($(#[$doc])* pub $name: $ty,)*
        }

        impl Default for KernelDescriptor {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl KernelDescriptor {
            /// Sets the field of that name, if there is one.
            fn set_field(&mut self, name: &str, value: u32) {
                match name {
                    $(stringify!($name) => self.$name.set(value),)*
                    _ => {}
                }
            }

            fn fields(&self, target: Target) -> impl Iterator<Item = (&'static str, u32)> {
                [$((stringify!($name), self.$name.get(), $exists(target)),)*]
                    .into_iter()
                    .filter_map(|(name, value, exists)| exists.then_some((name, value)))
            }
        }
    };
}

descriptor! {
    /// Static LDS, in bytes.
    group_segment_fixed_size: u32 = 0, always;
    /// Stack per lane, in bytes.
    private_segment_fixed_size: u32 = 0, always;
    kernarg_size: u32 = 0, always;
    /// Where the system SGPRs start. The parser, like the assembler, infers it if it is not given.
    user_sgpr_count: u32 = 0, always;
    user_sgpr_private_segment_buffer: bool = false, buffer_scratch;
    user_sgpr_dispatch_ptr: bool = false, always;
    user_sgpr_queue_ptr: bool = false, always;
    user_sgpr_kernarg_segment_ptr: bool = false, always;
    user_sgpr_dispatch_id: bool = false, always;
    user_sgpr_flat_scratch_init: bool = false, buffer_scratch;
    /// In dwords, like the offset.
    user_sgpr_kernarg_preload_length: u32 = 0, preload;
    user_sgpr_kernarg_preload_offset: u32 = 0, preload;
    user_sgpr_private_segment_size: bool = false, always;
    wavefront_size32: bool = false, has_wave32;
    uses_dynamic_stack: bool = false, always;
    /// Also `.amdhsa_system_sgpr_private_segment_wavefront_offset`, which is the same bit.
    enable_private_segment: bool = false, always;
    system_sgpr_workgroup_id_x: bool = true, always;
    system_sgpr_workgroup_id_y: bool = false, always;
    system_sgpr_workgroup_id_z: bool = false, always;
    system_sgpr_workgroup_info: bool = false, always;
    /// 0 for the x id alone, 1 for x and y, 2 for all three.
    system_vgpr_workitem_id: u32 = 0, always;
    /// Where AGPRs are unified, this counts them too.
    next_free_vgpr: u32 = 0, always;
    next_free_sgpr: u32 = 0, always;
    accum_offset: u32 = 0, unified_agprs;
    reserve_vcc: bool = true, always;
    reserve_flat_scratch: bool = true, buffer_scratch;
    float_round_mode_32: u32 = 0, always;
    float_round_mode_16_64: u32 = 0, always;
    float_denorm_mode_32: u32 = 0, always;
    float_denorm_mode_16_64: u32 = 3, always;
    dx10_clamp: bool = true, has_ieee_mode;
    ieee_mode: bool = true, has_ieee_mode;
    fp16_overflow: bool = false, always;
    tg_split: bool = false, unified_agprs;
    workgroup_processor_mode: bool = true, has_wgp_mode;
}

fn always(_: Target) -> bool {
    true
}

fn buffer_scratch(target: Target) -> bool {
    !target.has(Features::ARCHITECTED_FLAT_SCRATCH)
}

fn preload(target: Target) -> bool {
    target.has(Features::KERNARG_PRELOAD)
}

fn unified_agprs(target: Target) -> bool {
    target.facts().agprs == Agprs::Unified
}

fn has_wave32(target: Target) -> bool {
    target.facts().waves.contains(&Wave::W32)
}

fn has_ieee_mode(target: Target) -> bool {
    target.has(Features::IEEE_MODE)
}

fn has_wgp_mode(target: Target) -> bool {
    target.has(Features::WGP_MODE)
}

/// A value that hardware puts in SGPRs before a kernel starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SgprInput {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    PreloadedKernargs,
    /// Along x, y or z.
    WorkgroupId(u8),
    WorkgroupInfo,
    PrivateSegmentWaveOffset,
}

const SGPR_BLOCK: u32 = 8;
const WAVE_OFFSET: &str = "system_sgpr_private_segment_wavefront_offset";

impl KernelDescriptor {
    /// The defaults for a machine.
    pub fn new(machine: Machine) -> Self {
        Self { wavefront_size32: machine.wave == Wave::W32, ..Self::default() }
    }

    /// Applies `.amdhsa_<name> value`. Directives that change nothing we model are ignored.
    pub(crate) fn set(&mut self, name: &str, value: u32) {
        self.set_field(if name == WAVE_OFFSET { "enable_private_segment" } else { name }, value);
    }

    fn user_inputs(&self) -> [(SgprInput, u32); 8] {
        [
            (SgprInput::PrivateSegmentBuffer, 4 * self.user_sgpr_private_segment_buffer.get()),
            (SgprInput::DispatchPtr, 2 * self.user_sgpr_dispatch_ptr.get()),
            (SgprInput::QueuePtr, 2 * self.user_sgpr_queue_ptr.get()),
            (SgprInput::KernargSegmentPtr, 2 * self.user_sgpr_kernarg_segment_ptr.get()),
            (SgprInput::DispatchId, 2 * self.user_sgpr_dispatch_id.get()),
            (SgprInput::FlatScratchInit, 2 * self.user_sgpr_flat_scratch_init.get()),
            (SgprInput::PrivateSegmentSize, self.user_sgpr_private_segment_size.get()),
            (SgprInput::PreloadedKernargs, self.user_sgpr_kernarg_preload_length.min(32)),
        ]
    }

    /// How many user SGPRs the enabled inputs fill.
    pub fn implied_user_sgprs(&self) -> u32 {
        self.user_inputs().iter().map(|(_, dwords)| dwords).sum()
    }

    /// The numbered SGPRs that hardware initialises, in order. Workgroup ids that arrive in `ttmp`
    /// registers are not among them.
    pub fn sgpr_inputs(&self, target: Target) -> Vec<(SgprInput, Reg)> {
        let in_sgprs = !target.has(Features::ARCHITECTED_SGPRS);
        let system = [
            (SgprInput::WorkgroupId(0), self.system_sgpr_workgroup_id_x && in_sgprs),
            (SgprInput::WorkgroupId(1), self.system_sgpr_workgroup_id_y && in_sgprs),
            (SgprInput::WorkgroupId(2), self.system_sgpr_workgroup_id_z && in_sgprs),
            (SgprInput::WorkgroupInfo, self.system_sgpr_workgroup_info),
            (SgprInput::PrivateSegmentWaveOffset, self.enable_private_segment && buffer_scratch(target)),
        ];
        let system = system.map(|(input, enabled)| (input, enabled.get()));
        let mut inputs = Vec::new();
        for (mut next, group) in [(0, &self.user_inputs()[..]), (self.user_sgpr_count.min(64), &system[..])] {
            for &(input, dwords) in group.iter().filter(|(_, dwords)| *dwords > 0) {
                inputs.push((input, Reg::sgprs(next as u16, dwords as u8)));
                next += dwords;
            }
        }
        inputs
    }

    /// The vector registers that the kernel has once it is assembled. The descriptor holds counts in
    /// blocks: on CDNA3, `next_free_vgpr` 5 and 8 assemble to the same bytes, so a kernel that declares
    /// 5 and uses `v7` cannot go wrong on hardware.
    pub fn rounded_vgprs(&self, machine: Machine) -> u32 {
        let facts = machine.facts();
        let block = match facts.agprs {
            Agprs::Unified => 8,
            _ if machine.has(Features::VGPR_MSB) => 16,
            _ if machine.lanes() == 32 => 8,
            _ => 4,
        };
        round_up(self.next_free_vgpr, block)
    }

    /// The same for the numbered SGPRs of a gfx9 kernel. Its blocks also hold VCC, then the XNACK mask,
    /// then `flat_scratch`, and reserving one of those reserves the ones before it.
    pub fn rounded_sgprs(&self, module: &Module, uses_vcc: bool) -> u32 {
        let special = |has_vcc: bool| match () {
            () if self.reserve_flat_scratch || module.machine.has(Features::ARCHITECTED_FLAT_SCRATCH) => 6,
            () if module.xnack != Some(false) => 4,
            () => 2 * u32::from(has_vcc),
        };
        round_up(self.next_free_sgpr.saturating_add(special(self.reserve_vcc)), SGPR_BLOCK)
            - special(uses_vcc)
    }

    /// The lines from `.amdhsa_kernel` to `.end_amdhsa_kernel`, with the directives that the target has.
    pub fn display(&self, kernel: &str, target: Target) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(f, "\t.amdhsa_kernel {kernel}")?;
            for (name, value) in self.fields(target) {
                let name = if name == "enable_private_segment" && buffer_scratch(target) {
                    WAVE_OFFSET
                } else {
                    name
                };
                writeln!(f, "\t\t.amdhsa_{name} {value}")?;
            }
            writeln!(f, "\t.end_amdhsa_kernel")
        })
    }
}

/// A wave has at least one block.
fn round_up(count: u32, block: u32) -> u32 {
    count.max(1).div_ceil(block).saturating_mul(block)
}
