//! An assembly file, parsed, laid out and relocated.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::probe::Probe;
use crate::{Errata, Exprs, Inst, KernelDescriptor, KernelMetadata, Machine, Operand, PalStage, Reg};

/// An assembly file. Code and data have addresses from [`Module::BASE`] on, with each instruction
/// at its encoded size, so that `s_getpc_b64` arithmetic works out as it does on hardware.
#[derive(Clone, Debug)]
pub struct Module {
    pub machine: Machine,
    /// From `.amdhsa_code_object_version`; 5 without it.
    pub code_object_version: u32,
    /// What the target id says of XNACK replay; `None` means that code must allow for it.
    pub xnack: Option<bool>,
    /// Whether the target id leaves it possible that registers have error correction. Without a
    /// target id they are taken to have none.
    pub may_have_sramecc: bool,
    /// Whether it was compiled for hardware that is not in unaligned mode. The text does not show that.
    pub needs_alignment: bool,
    /// Whether the file has the metadata that a compiler writes.
    pub has_metadata: bool,
    /// Whether it gives register counts as symbols such as `f.num_vgpr`, as LLVM does from version 20.
    pub has_count_symbols: bool,
    /// Whether the target is spelled as in `amdgpu9.42-amd-amdhsa` or `-unknown-gfx942`, as LLVM 22 does not yet.
    pub is_after_llvm_22: bool,
    /// Every instruction, in order of address.
    pub insts: Vec<Inst>,
    /// The address of each instruction. The halves of a dual pair share one, and a
    /// pseudo-instruction shares that of what follows it.
    pub addresses: Vec<u64>,
    pub exprs: Exprs,
    /// In order of address.
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    /// The labels in code, in order of address.
    pub labels: Vec<Label>,
    /// The data sections that a program can reach, and the global offset table.
    pub segments: Vec<Segment>,
    /// The address of each label in them.
    pub(crate) variables: FxHashMap<String, u64>,
    pub(crate) function_indices: FxHashMap<String, usize>,
    /// In order of address.
    pub asm_regions: Vec<AsmRegion>,
    pub probes: Vec<Probe>,
    pub unknown: Vec<Unknown>,
    /// The hardware stages of PAL metadata.
    pub pal_stages: Vec<PalStage>,
    pub has_pal_metadata: bool,
    /// In order of address.
    pub locs: Vec<Loc>,
    /// LLVM's `implicit-def` comments, in order: registers that it leaves undefined on purpose before
    /// the instruction with this index.
    pub implicit_defs: Vec<(usize, Reg)>,
    /// The instructions that LLVM's comments mark as reloads from spill slots, in order.
    pub reloads: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The line of its label.
    pub line: u32,
    pub insts: Range<usize>,
    /// Whether other modules can call it.
    pub is_global: bool,
    /// Whether data holds its address.
    pub is_in_data: bool,
    /// For an entry point, what LLVM's comment `Kernel info` says that hardware must set up. Without an HSA
    /// descriptor nothing else says that for each function. Of the user SGPRs it gives only the count.
    pub setup: Option<KernelDescriptor>,
}

/// A function with a kernel descriptor.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// An index into [`Module::functions`].
    pub function: usize,
    /// The first instruction to run. With preloaded arguments, hardware may skip 256 bytes of code
    /// that load them by hand, and this is the instruction after those.
    pub entry: usize,
    /// The line of `.amdhsa_kernel`.
    pub line: u32,
    pub descriptor: KernelDescriptor,
    pub metadata: Option<KernelMetadata>,
}

impl Kernel {
    /// The code at the start of a kernel that firmware skips if it preloads arguments.
    pub const PRELOAD_PROLOGUE_BYTES: u64 = 256;
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// The instruction that follows it; one past the last if there is none.
    pub inst: usize,
}

/// A range of initialised memory.
#[derive(Clone, Debug)]
pub struct Segment {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
    pub writable: bool,
}

/// What stands between `;;#ASMSTART` and `;;#ASMEND`.
#[derive(Clone, Debug)]
pub struct AsmRegion {
    /// The line of `;;#ASMSTART`.
    pub line: u32,
    /// Its instructions, a probe included. An empty range still says where the region stands.
    pub insts: Range<usize>,
    /// Its lines, comments included.
    pub text: String,
}

/// A statement that was kept although the opcode table lacks it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub line: u32,
    /// The mnemonic or directive, followed by the modifier or operand if that is what is unknown.
    pub name: String,
}

/// A position in the source program, from `.loc`. It holds until the next one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loc {
    pub first_inst: usize,
    pub file: std::sync::Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl Module {
    /// The address of the first instruction.
    pub const BASE: u64 = 0x0000_0c0d_0000_0000;

    pub(crate) fn new(machine: Machine) -> Self {
        Self {
            machine,
            code_object_version: 5,
            xnack: None,
            may_have_sramecc: false,
            needs_alignment: false,
            has_metadata: false,
            has_count_symbols: false,
            is_after_llvm_22: false,
            insts: Vec::new(),
            addresses: Vec::new(),
            exprs: Exprs::default(),
            functions: Vec::new(),
            kernels: Vec::new(),
            labels: Vec::new(),
            segments: Vec::new(),
            variables: FxHashMap::default(),
            function_indices: FxHashMap::default(),
            asm_regions: Vec::new(),
            probes: Vec::new(),
            unknown: Vec::new(),
            pal_stages: Vec::new(),
            has_pal_metadata: false,
            locs: Vec::new(),
            implicit_defs: Vec::new(),
            reloads: Vec::new(),
        }
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The index of the function that has this name in IR.
    pub fn function_named(&self, name: &str) -> Option<usize> {
        by_ir_name(&self.function_indices, name)
    }

    /// The address of the variable that has this name in IR.
    pub fn variable(&self, name: &str) -> Option<u64> {
        by_ir_name(&self.variables, name)
    }

    /// The first instruction that hardware runs of a function that is set up so. See [`Kernel::entry`].
    pub fn entry_of(&self, function: usize, descriptor: &KernelDescriptor) -> usize {
        let skips =
            descriptor.user_sgpr_kernarg_preload_length > 0 && self.machine.suffers(Errata::OPTIONAL_PRELOAD);
        let insts = &self.functions[function].insts;
        let skipped = self
            .addresses
            .get(insts.start)
            .and_then(|start| self.inst_at(start + Kernel::PRELOAD_PROLOGUE_BYTES));
        skipped.filter(|entry| skips && insts.contains(entry)).unwrap_or(insts.start)
    }

    /// The first instruction at exactly this address.
    pub fn inst_at(&self, address: u64) -> Option<usize> {
        let index = self.addresses.partition_point(|&other| other < address);
        (self.addresses.get(index) == Some(&address)).then_some(index)
    }

    /// Where an instruction goes if it jumps to an address. A probe takes no room, so it shares its address with what
    /// follows it. A long branch lands on whichever of them it has just named.
    pub fn jump_target(&self, inst: usize, address: u64) -> Option<usize> {
        /// From `s_getpc_b64` to `s_setpc_b64`, with the waits between.
        const LONG_BRANCH_INSTS: usize = 8;
        let operands =
            self.insts[inst.saturating_sub(LONG_BRANCH_INSTS)..=inst].iter().flat_map(|it| &it.operands);
        let named =
            operands.filter_map(|it| if let &Operand::Expr(id) = it { self.exprs[id].target } else { None });
        named
            .rev()
            .find(|&target| self.addresses.get(target) == Some(&address))
            .or_else(|| self.inst_at(address))
    }

    /// The index of the function that holds an instruction.
    pub fn function_of(&self, inst: usize) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.insts.end <= inst);
        self.functions.get(index)?.insts.contains(&inst).then_some(index)
    }

    /// The inline asm that an instruction came from.
    pub fn asm_region_of(&self, inst: usize) -> Option<&AsmRegion> {
        let index = self.asm_regions.partition_point(|region| region.insts.end <= inst);
        self.asm_regions.get(index).filter(|region| region.insts.contains(&inst))
    }

    pub fn loc_of(&self, inst: usize) -> Option<&Loc> {
        self.locs[..self.locs.partition_point(|loc| loc.first_inst <= inst)]
            .last()
            .filter(|loc| loc.line != 0)
    }

    /// The value of an operand that is a constant or a resolved expression.
    pub fn constant(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Imm(value) => Some(value),
            Operand::Expr(id) => self.exprs[id].value,
            _ => None,
        }
    }

    /// Where `s_branch`, `s_cbranch_*`, `s_call_b64` or `s_add_pc_i64` of a label goes. The result
    /// is `insts.len()` for a label that ends the text.
    pub fn branch_target(&self, inst: usize) -> Option<usize> {
        match *self.insts[inst].operands.last()? {
            Operand::Expr(id) => self.exprs[id].target,
            Operand::Imm(dwords) => {
                self.inst_at(self.addresses[inst].wrapping_add_signed(4 + 4 * i64::from(dwords as i16)))
            }
            _ => None,
        }
    }

    /// The probe that an [`Opcode::Probe`](crate::Opcode::Probe) instruction stands for.
    pub fn probe(&self, inst: &Inst) -> Option<&Probe> {
        let index = inst.operands.first()?.imm().filter(|_| inst.opcode == crate::Opcode::Probe)?;
        self.probes.get(index as usize)
    }
}

/// LLVM puts `.L` before the name of a symbol with private linkage, and drops a leading `\01`.
fn by_ir_name<T: Copy>(symbols: &FxHashMap<String, T>, name: &str) -> Option<T> {
    symbols.get(name.trim_start_matches('\x01')).or_else(|| symbols.get(&format!(".L{name}"))).copied()
}

impl std::fmt::Display for Loc {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
