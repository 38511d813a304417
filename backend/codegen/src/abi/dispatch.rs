//! The registers that the hardware initialises for a kernel or a shader.
//!
//! They are worked out here alone. Argument lowering reads from this where things are, and the
//! descriptor how many there are.

use wavecheck_ir::{self as ir, CallingConv};
use wavecheck_isa::{Errata, Features, Machine, Reg, Target};

use super::{Input, Needs, STACK_BUFFER};
use crate::finish::Entry;

/// A pixel shader's first arguments in VGPRs are interpolation inputs, each of which can be off.
const PIXEL_INPUTS: u32 = 16;
const PERSPECTIVE_INPUTS: u32 = 0xf;
const INTERPOLATED_INPUTS: u32 = 0x7f;
const POSITION_W_INPUT: u32 = 1 << 11;

#[derive(Clone, Debug, Default)]
pub struct Dispatch {
    pub entry: Entry,
    pub inputs: [Option<Reg>; Input::COUNT],
    pub kernarg_segment: Option<Reg>,
    pub preloaded: Option<Reg>,
    /// On a target whose stack is a buffer, what it is set up from.
    pub stack: Option<StackSource>,
}

#[derive(Clone, Copy, Debug)]
pub enum StackSource {
    /// The buffer arrives in [`STACK_BUFFER`].
    Kernel { wave_offset: Reg, flat_scratch_init: Option<Reg> },
    /// The buffer is in the driver's table, of whose address an SGPR has the low half.
    Shader { wave_offset: Reg, table: Reg, offset_in_table: i32 },
}

/// What the dispatch needs to know of a shader's parameter.
#[derive(Clone, Copy, Debug)]
pub struct ShaderParam {
    pub dwords: u16,
    pub inreg: bool,
    pub is_used: bool,
}

impl Dispatch {
    /// `argument_ends` has the offset at which each explicit argument ends.
    pub fn kernel(machine: Machine, function: &ir::Function, needs: Needs, argument_ends: &[u32]) -> Self {
        let (target, facts) = (machine.target, machine.facts());
        let is_preloadable = |param: &&ir::Param| param.attrs.has("inreg") && !param.attrs.has("byref");
        let preloadable = function.params.iter().take_while(is_preloadable).count();
        let preloadable =
            &argument_ends[..if machine.has(Features::KERNARG_PRELOAD) { preloadable } else { 0 }];
        // How many arguments are preloaded depends on the user SGPRs before them, so such a kernel
        // has all that its attributes do not rule out, as in LLVM.
        let wants =
            |needed: bool, unless: &str| needed || (!preloadable.is_empty() && !function.attrs.has(unless));
        let has_buffer = !machine.has(Features::ARCHITECTED_FLAT_SCRATCH);

        let mut this = Self::default();
        let mut sgprs = if has_buffer { STACK_BUFFER.end() } else { 0 };
        let mut take = |enabled: bool, dwords: u8| {
            enabled.then(|| {
                sgprs += u16::from(dwords);
                Reg::sgprs(sgprs - u16::from(dwords), dwords)
            })
        };
        let dispatch_ptr = take(wants(needs.has(Input::DispatchPtr), "amdgpu-no-dispatch-ptr"), 2);
        let queue_ptr = take(wants(needs.has(Input::QueuePtr), "amdgpu-no-queue-ptr"), 2);
        this.kernarg_segment = take(!argument_ends.is_empty() || needs.has(Input::ImplicitArgs), 2);
        let dispatch_id = take(wants(needs.has(Input::DispatchId), "amdgpu-no-dispatch-id"), 2);
        let flat_scratch_init =
            take(has_buffer && wants(needs.flat_scratch, "amdgpu-no-flat-scratch-init"), 2);
        for (input, reg) in [
            (Input::DispatchPtr, dispatch_ptr),
            (Input::QueuePtr, queue_ptr),
            (Input::DispatchId, dispatch_id),
        ] {
            this.inputs[input as usize] = reg;
        }

        let room = u32::from(facts.max_user_sgprs) - u32::from(sgprs);
        let ends = preloadable.iter().map(|end| end.div_ceil(4));
        let preloaded_dwords = ends.take_while(|&dwords| dwords <= room).last().unwrap_or(0) as u8;
        this.preloaded = (preloaded_dwords > 0).then_some(Reg::sgprs(sgprs, preloaded_dwords));
        let ids = Input::WORKGROUP_IDS.into_iter().filter(|&id| needs.has(id) && id.is_passed_on(target));
        let least =
            if machine.suffers(Errata::SIXTEEN_INITIAL_SGPRS) { 16 - ids.clone().count() as u16 } else { 0 };
        let user_sgprs = (sgprs + u16::from(preloaded_dwords)).max(least);

        let mut sgprs = user_sgprs;
        for input in ids {
            this.inputs[input as usize] = Some(Reg::sgpr(sgprs));
            sgprs += 1;
        }
        this.stack =
            has_buffer.then_some(StackSource::Kernel { wave_offset: Reg::sgpr(sgprs), flat_scratch_init });

        let workitem_dimensions = needs.workitem_dimensions.max(1);
        this.entry = Entry {
            inputs: crate::finish::Inputs {
                private_segment_buffer: has_buffer,
                dispatch_ptr: dispatch_ptr.is_some(),
                queue_ptr: queue_ptr.is_some(),
                kernarg_segment_ptr: this.kernarg_segment.is_some(),
                dispatch_id: dispatch_id.is_some(),
                flat_scratch_init: flat_scratch_init.is_some(),
                workgroup_id: Input::WORKGROUP_IDS.map(|id| needs.has(id)),
                private_segment: false,
            },
            workitem_dimensions,
            preloaded_dwords,
            user_sgprs,
            dispatch_sgprs: sgprs,
            dispatch_vgprs: if machine.has(Features::PACKED_WORKITEM_IDS) {
                1
            } else {
                workitem_dimensions.into()
            },
            hidden_arguments: needs.has(Input::ImplicitArgs),
            ..Entry::default()
        };
        this
    }

    /// Also gives the first register of each parameter, unless it is a pixel input that is off.
    pub fn shader(
        target: Target,
        function: &ir::Function,
        is_pal: bool,
        params: &[ShaderParam],
    ) -> (Self, Vec<Option<Reg>>) {
        let mut entry = Entry { workitem_dimensions: 1, ..Entry::default() };
        let mut is_delivered = vec![true; params.len()];
        if function.calling_conv == CallingConv::AmdgpuPs {
            entry.ps_input_addr = function.attrs.int("InitialPSInputAddr").unwrap_or(0) as u32;
            choose_pixel_inputs(&mut entry, is_pal, params, &mut is_delivered);
        }
        let place = |(param, is_delivered): (&ShaderParam, bool)| {
            let (count, first): (_, fn(u16) -> Reg) = match param.inreg {
                _ if !is_delivered => return None,
                true => (&mut entry.dispatch_sgprs, Reg::sgpr),
                false => (&mut entry.dispatch_vgprs, Reg::vgpr),
            };
            Some(first(std::mem::replace(count, count.saturating_add(param.dwords))))
        };
        let registers = params.iter().zip(is_delivered).map(place).collect();
        entry.user_sgprs = entry.dispatch_sgprs;

        // The hardware merges these two stages with the one before, and puts eight SGPRs first.
        let is_merged = matches!(function.calling_conv, CallingConv::AmdgpuGs | CallingConv::AmdgpuHs);
        let stack = (!target.has(Features::ARCHITECTED_FLAT_SCRATCH)).then_some(StackSource::Shader {
            wave_offset: Reg::sgpr(if is_merged { 5 } else { entry.user_sgprs }),
            table: Reg::sgpr(if is_merged { 8 } else { 0 }),
            offset_in_table: if function.calling_conv == CallingConv::AmdgpuCs { 16 } else { 0 },
        });
        (Self { entry, stack, ..Self::default() }, registers)
    }

    /// One more than the highest SGPR that the hardware may initialise.
    pub fn sgprs_with_stack(&self) -> u16 {
        let last = self.stack.map_or(0, |source| match source {
            StackSource::Kernel { wave_offset, .. } => wave_offset.end(),
            StackSource::Shader { wave_offset, table, .. } => wave_offset.end().max(table.end()),
        });
        self.entry.dispatch_sgprs.max(last)
    }
}

/// An input has registers if it is used or `InitialPSInputAddr` lists it, and is computed if it is used.
fn choose_pixel_inputs(entry: &mut Entry, is_pal: bool, params: &[ShaderParam], is_delivered: &mut [bool]) {
    let in_vgprs = params.iter().zip(is_delivered).filter(|(param, _)| !param.inreg);
    for ((param, is_delivered), number) in in_vgprs.zip(0..PIXEL_INPUTS) {
        entry.ps_input_enable |= u32::from(param.is_used) << number;
        entry.ps_input_addr |= entry.ps_input_enable;
        *is_delivered = entry.ps_input_addr >> number & 1 != 0;
    }
    // The hardware hangs without any interpolation, or with W but no perspective interpolation.
    let would_hang = |inputs: u32| {
        inputs & INTERPOLATED_INPUTS == 0
            || inputs & (PERSPECTIVE_INPUTS | POSITION_W_INPUT) == POSITION_W_INPUT
    };
    if would_hang(entry.ps_input_addr) {
        entry.ps_input_addr |= 1;
        entry.ps_input_enable |= 1;
        entry.dispatch_vgprs = 2;
    }
    if is_pal && would_hang(entry.ps_input_enable) {
        entry.ps_input_enable |= 1 << entry.ps_input_addr.trailing_zeros();
    }
}
