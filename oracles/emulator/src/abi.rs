//! What the runtime and the hardware set up before a kernel's first instruction.

use wavecheck_isa::{Agprs, Generation, Kernel, KernelDescriptor, Machine, Module, Reg, SgprInput};
use wavecheck_launch::{Arg, DISPATCH_ADDRESS, KERNARG_ADDRESS, Launch, QUEUE_ADDRESS};

use crate::memory::{MAX_STACK_BYTES, Memory, Region, STACKS_ADDRESS, stack_offset};
use crate::mode::Mode;
use crate::ops::STACK_RESOURCE;
use crate::stop::{Stop, Thread};
use crate::vreg::lanes_of;
use crate::wave::{Extent, Wave, slot};
use crate::word::{Word, low_bits};

/// The most bytes of arguments that a kernel may declare.
const MAX_KERNARG_BYTES: usize = 1 << 20;

/// A launch, and the kernel that it runs.
pub(crate) struct Dispatch<'a> {
    pub launch: &'a Launch,
    module: &'a Module,
    kernel: &'a Kernel,
    inputs: Vec<(SgprInput, Reg)>,
}

impl<'a> Dispatch<'a> {
    pub fn new(module: &'a Module, launch: &'a Launch) -> Result<Self, Stop> {
        launch.check_limits().map_err(|error| Stop::BadLaunch(error.to_string()))?;
        let kernel = match (&module.kernels[..], launch.kernel.as_str()) {
            ([only], "") => only,
            ([], _) => return Err(Stop::BadLaunch("the file has no kernel".into())),
            (kernels, name) => module.kernel(name).ok_or_else(|| {
                let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
                Stop::BadLaunch(format!(
                    "the launch must name one of the file's kernels: {}",
                    names.join(", ")
                ))
            })?,
        };
        let dispatch =
            Self { launch, module, kernel, inputs: kernel.descriptor.sgpr_inputs(module.machine.target) };
        dispatch.check_size().map_err(Stop::BadLaunch)?;
        Ok(dispatch)
    }

    fn check_size(&self) -> Result<(), String> {
        let (size, limit) = (self.launch.block_size(), self.module.machine.facts().lds_bytes);
        let largest = self.kernel.metadata.as_ref().map_or(0, |metadata| metadata.max_flat_workgroup_size);
        let required = self.kernel.metadata.as_ref().and_then(|metadata| metadata.reqd_workgroup_size);
        if largest != 0 && size > largest {
            Err(format!("a workgroup of {size} work-items is over the kernel's limit of {largest}"))
        } else if let Some(required) = required.filter(|&required| required != self.launch.block) {
            Err(format!("the kernel requires a block of {required:?}"))
        } else if self.lds_bytes() > limit {
            Err(format!("{} bytes of LDS are over the target's limit of {limit}", self.lds_bytes()))
        } else {
            Ok(())
        }
    }

    fn descriptor(&self) -> &KernelDescriptor {
        &self.kernel.descriptor
    }

    pub fn lds_bytes(&self) -> u32 {
        self.descriptor().group_segment_fixed_size.saturating_add(self.launch.lds)
    }

    pub fn waves_per_workgroup(&self) -> u32 {
        self.launch.block_size().div_ceil(self.module.machine.lanes())
    }

    fn stack_bytes(&self) -> u32 {
        match self.descriptor() {
            KernelDescriptor { enable_private_segment: false, .. } => 0,
            KernelDescriptor { uses_dynamic_stack: true, .. } => MAX_STACK_BYTES,
            descriptor => descriptor.private_segment_fixed_size.min(MAX_STACK_BYTES).next_multiple_of(4),
        }
    }

    pub fn memory(&self) -> Result<Memory<'static>, Stop> {
        let mut packet = Region::defined(&self.launch.dispatch_packet());
        packet.store(
            24,
            8,
            Word::known(u64::from(self.lds_bytes()) << 32 | u64::from(self.stack_bytes())).into(),
        );
        Ok(Memory::new(self.launch, self.kernarg().map_err(Stop::BadLaunch)?, packet, &self.module.segments))
    }

    /// The offset and size of each explicit argument. Without metadata, each is aligned to its size.
    fn argument_layout(&self) -> Vec<(usize, usize)> {
        if let Some(metadata) = &self.kernel.metadata {
            let explicit = metadata.args.iter().filter(|arg| !arg.is_hidden());
            return explicit.map(|arg| (arg.offset as usize, arg.size as usize)).collect();
        }
        let mut end = 0usize;
        let place = |arg: &Arg| {
            let size = if let Arg::Value(bytes) = arg { bytes.len() } else { 8 };
            end = end.next_multiple_of(size.next_power_of_two()) + size;
            (end - size, size)
        };
        self.launch.args.iter().map(place).collect()
    }

    /// The arguments. Padding is undefined, and so is what a widened load finds past their end.
    fn kernarg(&self) -> Result<Region, String> {
        let (layout, hidden) = (self.argument_layout(), self.launch.hidden_arguments());
        let end = layout.iter().map(|(offset, size)| offset + size).max().unwrap_or(0);
        if end > MAX_KERNARG_BYTES {
            return Err(format!("{end} bytes of arguments are over the limit of {MAX_KERNARG_BYTES}"));
        }
        let sizes: Vec<_> = layout.iter().map(|&(_, size)| size).collect();
        let values = self.launch.argument_bytes(&sizes).map_err(|error| error.to_string())?;
        let hidden_offset = end.next_multiple_of(8);
        let mut region = Region::undefined(hidden_offset + hidden.len());
        for ((offset, _), bytes) in layout.into_iter().zip(values) {
            region.define(offset, &bytes);
        }
        if self.module.code_object_version >= 5 {
            let declared = Some(self.descriptor().kernarg_size as usize).filter(|&size| size != 0);
            let length =
                declared.map_or(hidden.len(), |size| size.saturating_sub(hidden_offset).min(hidden.len()));
            region.define(hidden_offset, &hidden[..length]);
        }
        Ok(region)
    }

    /// A wave about to run its first instruction. The program names no register past `named`.
    pub fn start_wave(&self, thread: Thread, named: Extent, memory: &Memory) -> Wave {
        let (machine, descriptor) = (self.module.machine, self.descriptor());
        let mut wave = Wave::new(machine, allocation(machine, descriptor), named, self.stack_bytes());
        let ([x, y, z], [width, height, _]) = (thread.workgroup, self.launch.grid);
        wave.pc = self.kernel.entry;
        wave.number = thread.wave;
        wave.launch_number = ((z * height + y) * width + x) * self.waves_per_workgroup() + thread.wave;
        wave.set_mode(initial_mode(descriptor));
        let lanes = low_bits(self.launch.block_size() - thread.wave * machine.lanes()) & wave.all_lanes;
        wave.poke(Reg::EXEC, Word::known(lanes));
        for &(input, reg) in &self.inputs {
            for (dword, part) in (0..).zip(reg.parts()) {
                let value = self.sgpr_input(input, dword, thread, &wave, memory);
                wave.poke(part, value);
            }
        }
        if machine.facts().architected_sgprs {
            self.set_trap_temporaries(&mut wave, thread);
        }
        self.set_work_item_ids(&mut wave, lanes);
        wave
    }

    fn sgpr_input(&self, input: SgprInput, dword: u32, thread: Thread, wave: &Wave, memory: &Memory) -> Word {
        let value = match input {
            SgprInput::PrivateSegmentBuffer => {
                let [flags, records, format] = STACK_RESOURCE.map(u64::from);
                if dword < 2 { STACKS_ADDRESS | flags << 32 } else { records | format << 32 }
            }
            SgprInput::PreloadedKernargs => {
                let dword = self.descriptor().user_sgpr_kernarg_preload_offset as usize + dword as usize;
                return memory.kernarg().load(4 * dword, 4).word_at(0);
            }
            SgprInput::DispatchPtr => DISPATCH_ADDRESS,
            SgprInput::QueuePtr => QUEUE_ADDRESS,
            SgprInput::KernargSegmentPtr => KERNARG_ADDRESS,
            SgprInput::DispatchId => 0,
            SgprInput::FlatScratchInit => STACKS_ADDRESS,
            SgprInput::PrivateSegmentSize => self.stack_bytes().into(),
            SgprInput::WorkgroupId(axis) => thread.workgroup[usize::from(axis)].into(),
            SgprInput::WorkgroupInfo => {
                (u32::from(thread.wave == 0) << 31 | thread.wave << 20 | self.waves_per_workgroup()).into()
            }
            SgprInput::PrivateSegmentWaveOffset => stack_offset(wave),
        };
        Word::known(value >> (dword % 2 * 32))
    }

    /// `ttmp6` stays undefined, since no launch has clusters.
    fn set_trap_temporaries(&self, wave: &mut Wave, thread: Thread) {
        let ([x, y, z], descriptor) = (thread.workgroup.map(u64::from), self.descriptor());
        wave.poke(Reg::ttmp(9), Word::known(x));
        wave.poke(Reg::ttmp(8), Word::UNDEFINED.with_field(25, 5, Word::known(thread.wave.into())));
        if descriptor.system_sgpr_workgroup_id_z {
            wave.poke(Reg::ttmp(7), Word::known(y & 0xffff | z << 16));
        } else if descriptor.system_sgpr_workgroup_id_y {
            wave.poke(Reg::ttmp(7), Word::known(y & 0xffff));
        }
    }

    fn set_work_item_ids(&self, wave: &mut Wave, lanes: u64) {
        let ([width, height, _], machine) = (self.launch.block, self.module.machine);
        let axes = self.descriptor().system_vgpr_workitem_id.min(2) as usize + 1;
        let first = wave.number * machine.lanes();
        let mut id = [first % width, first / width % height, first / width / height];
        for lane in lanes_of(lanes) {
            let mut set = |index: usize, value: u32| {
                wave.vectors[slot(Reg::vgpr(index as u16))].set(lane, Word::known(value.into()));
            };
            match machine.facts().packed_workitem_ids {
                true => set(0, (0..axes).map(|axis| id[axis] << (10 * axis)).sum()),
                false => (0..axes).for_each(|axis| set(axis, id[axis])),
            }
            id = match id {
                [x, y, z] if x + 1 < width => [x + 1, y, z],
                [_, y, z] if y + 1 < height => [0, y + 1, z],
                [_, _, z] => [0, 0, z + 1],
            };
        }
    }
}

/// The registers that a descriptor asks for, before hardware rounds them up.
fn allocation(machine: Machine, descriptor: &KernelDescriptor) -> Extent {
    let (facts, total) = (machine.facts(), descriptor.next_free_vgpr);
    let (vgprs, agprs) = match facts.agprs {
        Agprs::None => (total, 0),
        Agprs::Separate => (total, total),
        Agprs::Unified => (total.min(descriptor.accum_offset), total.saturating_sub(descriptor.accum_offset)),
    };
    // From gfx10 on, every wave has every SGPR.
    let sgprs =
        if machine.target.generation() == Generation::Gfx9 { descriptor.next_free_sgpr } else { u32::MAX };
    let limited = |count: u32, limit: u16| count.min(limit.into()) as u16;
    Extent {
        sgprs: limited(sgprs, facts.sgprs),
        vgprs: limited(vgprs, facts.vgprs),
        agprs: limited(agprs, 256),
    }
}

fn initial_mode(descriptor: &KernelDescriptor) -> Mode {
    let fields = [
        (Mode::ROUND, descriptor.float_round_mode_32 & 3),
        (Mode::ROUND + 2, descriptor.float_round_mode_16_64 & 3),
        (Mode::DENORM, descriptor.float_denorm_mode_32 & 3),
        (Mode::DENORM + 2, descriptor.float_denorm_mode_16_64 & 3),
        (Mode::DX10_CLAMP, descriptor.dx10_clamp.into()),
        (Mode::IEEE, descriptor.ieee_mode.into()),
        (Mode::FP16_OVERFLOW, descriptor.fp16_overflow.into()),
    ];
    Mode(fields.into_iter().fold(0, |mode, (offset, value)| mode | value << offset))
}
