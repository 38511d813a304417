//! What the runtime and the hardware set up before a kernel's first instruction.

use std::borrow::Cow;

use wavecheck_isa::{Agprs, Features, Kernel, KernelDescriptor, Module, Reg, SgprInput};
use wavecheck_launch::{Arg, DISPATCH_ADDRESS, KERNARG_ADDRESS, Launch, LaunchError, QUEUE_ADDRESS, Space};

use crate::call::{Caller, WORK_ITEM_IDS};
use crate::cluster;
use crate::convention::{Convention, Role, StackSource};
use crate::memory::{MAX_STACK_BYTES, Memory, Region, STACKS_ADDRESS, stack_offset};
use crate::mode::Mode;
use crate::ops::stack_resource;
use crate::program::Options;
use crate::stop::{Stop, Thread};
use crate::vreg::lanes_of;
use crate::wave::{Extent, Wave, slot};
use crate::word::{Word, low_bits};

/// The most bytes of arguments that a kernel may declare.
const MAX_KERNARG_BYTES: usize = 1 << 20;
/// Past any code and its data.
const STACK_TABLE_ADDRESS: u64 = Module::BASE + 0xf000_0000;
/// The launch's regions in LDS start on multiples of this, and none at 0.
const LDS_SPACING: u32 = 64;

/// A launch, and the kernel that it runs.
pub(crate) struct Dispatch<'a> {
    pub launch: &'a Launch,
    module: &'a Module,
    /// For a function without a descriptor, one that its convention gives.
    kernel: Cow<'a, Kernel>,
    convention: Option<&'a Convention>,
    /// Only for a function that is not a kernel.
    pub caller: Option<Caller<'a>>,
    inputs: Vec<(SgprInput, Reg)>,
    needs_no_waits: bool,
    cluster: Option<[u32; 3]>,
}

impl<'a> Dispatch<'a> {
    pub fn new(module: &'a Module, launch: &'a Launch, options: &'a Options) -> Result<Self, Stop> {
        let convention = options.convention.as_ref();
        let called = convention.filter(|it| !matches!(it.role, Role::Kernel { .. }));
        let caller = called.map(|convention| Caller { convention, launch });
        let suits =
            launch.check_limits().and_then(|()| launch.check_kind(caller.is_some(), module.machine.lanes()));
        suits.map_err(|error| Stop::BadLaunch(error.to_string()))?;
        caller.map_or(Ok(()), Caller::check_stack).map_err(Stop::BadLaunch)?;
        let (kernel, inputs) = match convention {
            Some(it) => (Cow::Owned(implied_kernel(module, &launch.kernel, it)?), it.inputs.clone()),
            None => {
                let kernel = named_kernel(module, &launch.kernel)?;
                (Cow::Borrowed(kernel), kernel.descriptor.sgpr_inputs(module.machine.target))
            }
        };
        let needs_no_waits = options.needs_no_waits;
        let dispatch = Self {
            launch,
            module,
            kernel,
            convention,
            caller,
            inputs,
            needs_no_waits,
            cluster: options.cluster,
        };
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
        let last = self.lds_regions().last();
        last.map_or(self.own_lds_bytes(), |(_, start, size)| start.saturating_add(size))
    }

    fn own_lds_bytes(&self) -> u32 {
        self.descriptor().group_segment_fixed_size.saturating_add(self.launch.lds)
    }

    /// The number, address and size of each of the launch's regions in LDS. They follow dynamic LDS.
    pub fn lds_regions(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        let mut end = self.own_lds_bytes();
        let regions = self.launch.numbered_regions().filter(|(_, region)| region.space == Space::Lds);
        regions.map(move |(number, region)| {
            let (start, size) =
                (end.clamp(1, 1 << 30).next_multiple_of(LDS_SPACING), region.bytes.len() as u32);
            end = start + size;
            (number, start, size)
        })
    }

    fn argument_bytes(&self, sizes: &[usize], thread: usize) -> Result<Vec<Vec<u8>>, LaunchError> {
        let place = |number| {
            let in_lds = self.lds_regions().find(|&(other, ..)| other == number).map(|(_, start, _)| start);
            in_lds.or_else(|| self.caller?.stack_address(number)).unwrap_or(0)
        };
        self.launch.argument_bytes(sizes, thread, &place)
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
        Ok(Memory::new(self.launch, self.kernarg().map_err(Stop::BadLaunch)?, packet, self.module))
    }

    /// The offset and size of each explicit argument. Without metadata, each is aligned to its size.
    fn argument_layout(&self) -> Vec<(usize, usize)> {
        if let Some(Convention { role: Role::Kernel { offsets, .. }, arguments, .. }) = self.convention {
            return offsets.iter().zip(arguments).map(|(&offset, &(size, _))| (offset, size)).collect();
        } else if let Some(metadata) = &self.kernel.metadata {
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
        if self.caller.is_some() {
            return Ok(if self.module.code_object_version >= 5 {
                Region::defined(&hidden)
            } else {
                Region::undefined(hidden.len())
            });
        }
        let end = layout.iter().map(|(offset, size)| offset + size).max().unwrap_or(0);
        if end > MAX_KERNARG_BYTES {
            return Err(format!("{end} bytes of arguments are over the limit of {MAX_KERNARG_BYTES}"));
        }
        let sizes: Vec<_> = layout.iter().map(|&(_, size)| size).collect();
        let values = self.argument_bytes(&sizes, 0).map_err(|error| error.to_string())?;
        let hidden_offset = match self.convention {
            Some(&Convention { role: Role::Kernel { hidden_offset, .. }, .. }) => hidden_offset,
            _ => end.next_multiple_of(8),
        };
        let mut region = Region::undefined(hidden_offset + hidden.len());
        if let Some(Convention { role: Role::Kernel { starts_with_grid: true, .. }, .. }) = self.convention {
            let (grid, block) = (self.launch.grid, self.launch.block);
            let threads = [0, 1, 2].map(|dimension| grid[dimension] * block[dimension]);
            let dwords = [grid, threads, block].into_iter().flatten();
            region.define(0, &Vec::from_iter(dwords.flat_map(u32::to_le_bytes)));
        }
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
    pub fn start_wave(&self, thread: Thread, named: Extent, memory: &mut Memory) -> Result<Wave, Stop> {
        let (machine, descriptor) = (self.module.machine, self.descriptor());
        let mut wave = Wave::new(machine, allocation(self.module, descriptor), named, self.stack_bytes());
        let ([x, y, z], [width, height, _]) = (thread.workgroup, self.launch.grid);
        if self.needs_no_waits {
            wave.forgo_waits();
        }
        wave.pc = self.kernel.entry;
        wave.number = thread.wave;
        let group = (z * height + y) * width + x;
        wave.launch_number = group * self.waves_per_workgroup() + thread.wave;
        let first_thread = (group * self.launch.block_size() + thread.wave * machine.lanes()) as usize;
        wave.outputs =
            self.launch.outputs().map(|(first, size)| (first + (first_thread * size) as u64, size));
        if self.caller.is_some_and(Caller::is_shader) {
            wave.shader = self.module.functions[self.kernel.function].insts.clone();
            wave.code_end = wave.shader.end;
        }
        wave.set_mode(initial_mode(descriptor));
        let lanes = low_bits(self.launch.block_size() - thread.wave * machine.lanes()) & wave.all_lanes;
        let lanes = self.caller.map_or(lanes, Caller::lanes);
        wave.poke(Reg::EXEC, Word::known(lanes));
        for &(input, reg) in &self.inputs {
            for (dword, part) in (0..).zip(reg.parts()) {
                let value = self.sgpr_input(input, dword, thread, &wave, memory);
                wave.poke(part, value);
            }
        }
        if machine.has(Features::ARCHITECTED_SGPRS) {
            self.set_trap_temporaries(&mut wave, thread);
        }
        if !matches!(
            self.convention.map(|it| &it.role),
            Some(Role::Shader | Role::Function { takes_ids: false, .. })
        ) {
            self.set_work_item_ids(&mut wave, lanes);
        }
        if let Some(caller) = self.caller {
            let sizes = Vec::from_iter(caller.convention.arguments.iter().map(|&(size, _)| size));
            let threads =
                (0..self.launch.block_size() as usize).map(|thread| self.argument_bytes(&sizes, thread));
            let arguments =
                threads.collect::<Result<Vec<_>, _>>().map_err(|it| Stop::BadLaunch(it.to_string()))?;
            caller
                .enter(&mut wave, machine, &arguments)
                .map_err(|fault| fault.at(self.module, wave.pc, thread))?;
        }
        if let Some(source) = self.convention.and_then(|it| it.stack_source) {
            offer_stack(source, &mut wave, memory);
        }
        Ok(wave)
    }

    fn sgpr_input(&self, input: SgprInput, dword: u32, thread: Thread, wave: &Wave, memory: &Memory) -> Word {
        let value = match input {
            SgprInput::PrivateSegmentBuffer => {
                (stack_resource(self.module.machine) >> (dword / 2 * 64)) as u64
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

    /// `ttmp6` stays undefined, unless the launch has clusters.
    fn set_trap_temporaries(&self, wave: &mut Wave, thread: Thread) {
        let place = self.cluster.map_or(thread.workgroup, |it| cluster::join(wave, thread.workgroup, it));
        let ([x, y, z], descriptor) = (place.map(u64::from), self.descriptor());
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
        for lane in lanes_of(lanes) {
            let item = wave.number * machine.lanes() + lane as u32;
            let id = if item < width {
                [item, 0, 0]
            } else {
                [item % width, item / width % height, item / width / height]
            };
            let mut set = |index: u16, value: u32| {
                wave.vectors[slot(Reg::vgpr(index))].set(lane, Word::known(value.into()));
            };
            let packed = (0..axes).map(|axis| id[axis] << (10 * axis)).sum();
            match machine.has(Features::PACKED_WORKITEM_IDS) {
                _ if self.caller.is_some() => set(WORK_ITEM_IDS, packed),
                true => set(0, packed),
                false => (0..axes).for_each(|axis| set(axis as u16, id[axis])),
            }
        }
    }
}

/// The kernel of this name, which may be empty if there is only one.
fn named_kernel<'a>(module: &'a Module, name: &str) -> Result<&'a Kernel, Stop> {
    match (&module.kernels[..], name) {
        ([only], "") => Ok(only),
        ([], _) => Err(Stop::BadLaunch("the file has no kernel".into())),
        (kernels, name) => module.kernel(name).ok_or_else(|| {
            let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            Stop::BadLaunch(format!("the launch must name one of the file's kernels: {}", names.join(", ")))
        }),
    }
}

/// A kernel whose waves start at a function that has no descriptor, and get every register.
fn implied_kernel(module: &Module, name: &str, convention: &Convention) -> Result<Kernel, Stop> {
    let function = module.function_named(name);
    let function =
        function.ok_or_else(|| Stop::BadLaunch(format!("the assembly has no function `{name}`")))?;
    let descriptor = KernelDescriptor {
        next_free_vgpr: u32::MAX,
        next_free_sgpr: u32::MAX,
        accum_offset: 256,
        ..convention.descriptor.clone()
    };
    let (entry, line) = (module.entry_of(function, &descriptor), module.functions[function].line);
    Ok(Kernel { name: name.into(), function, entry, line, descriptor, metadata: None })
}

/// Puts the resource of the stacks where an entry point will look for it.
fn offer_stack(source: StackSource, wave: &mut Wave, memory: &mut Memory) {
    let resource = stack_resource(wave.machine);
    let address = match source {
        StackSource::Sgprs(reg) => return wave.poke(reg, Word::known(resource as u64)),
        StackSource::Pointer(reg) => {
            wave.poke(reg, Word::known(STACK_TABLE_ADDRESS));
            STACK_TABLE_ADDRESS
        }
        // The SGPR may be an argument too, and then the table is wherever that points.
        StackSource::GlobalTable { low, high } => {
            let given = wave.peek(low).bits & 0xffff_ffff;
            wave.poke(low, Word::known(given));
            high.map_or(Module::BASE >> 32, u64::from) << 32 | given & !3
        }
    };
    // Compute shaders use the table's second entry, and the other stages its first.
    memory.map(address, Region::defined(&[resource.to_le_bytes(); 2].concat()));
}

/// The registers that a descriptor gives a wave, which hardware counts in blocks.
fn allocation(module: &Module, descriptor: &KernelDescriptor) -> Extent {
    let machine = module.machine;
    let (facts, total) = (machine.facts(), descriptor.rounded_vgprs(machine));
    let (vgprs, agprs) = match facts.agprs {
        Agprs::None => (total, 0),
        Agprs::Separate => (total, total),
        Agprs::Unified => (total.min(descriptor.accum_offset), total.saturating_sub(descriptor.accum_offset)),
    };
    let sgprs = if machine.has(Features::SGPR_POOL) {
        descriptor.rounded_sgprs(module, descriptor.reserve_vcc)
    } else {
        u32::MAX
    };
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
