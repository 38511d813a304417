//! Functions and their blocks, and the edits that keep them consistent.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Attachments, Attributes, Call, Inst, InstId, Linkage, Op, TypeId, Value, intrinsic_base_name};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// A definition, or without blocks a declaration.
///
/// The ids of blocks and instructions are dense and survive every edit, so they suit a
/// `SecondaryMap`. They are in no particular order.
#[derive(Debug, Clone)]
pub struct Function {
    /// Without the `@`.
    pub name: String,
    pub line: u32,
    pub linkage: Linkage,
    pub calling_conv: CallingConv,
    pub ret: TypeId,
    pub ret_attrs: Attributes,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub attrs: Attributes,
    pub metadata: Attachments,
    /// Keywords that follow the linkage, such as `dso_local` and `protected`.
    pub qualifiers: Vec<Box<str>>,
    /// What stands between the parameters and the attributes, as written: `local_unnamed_addr`.
    pub address_clauses: Vec<Box<str>>,
    /// What follows the attributes, as written: `section "s"`, `comdat`, `align 4`.
    pub placement_clauses: Vec<Box<str>>,
    /// An intrinsic that the text calls without declaring it. Its signature is that of the first call.
    pub implicit: bool,
    insts: PrimaryMap<InstId, Inst>,
    blocks: PrimaryMap<BlockId, Block>,
    order: Vec<BlockId>,
}

#[derive(Debug, Clone)]
pub struct Param {
    pub ty: TypeId,
    pub attrs: Attributes,
    pub name: Option<Box<str>>,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    pub name: Option<Box<str>>,
    pub line: u32,
    insts: Vec<InstId>,
}

impl Block {
    /// PHIs first, the terminator last.
    pub fn insts(&self) -> &[InstId] {
        &self.insts
    }
}

keywords! {
    CallingConv {
        C = "ccc", Fast = "fastcc", Cold = "coldcc",
        AmdgpuKernel = "amdgpu_kernel", SpirKernel = "spir_kernel", SpirFunc = "spir_func",
        AmdgpuGfx = "amdgpu_gfx", AmdgpuGfxWholeWave = "amdgpu_gfx_whole_wave",
        AmdgpuCs = "amdgpu_cs", AmdgpuPs = "amdgpu_ps", AmdgpuVs = "amdgpu_vs", AmdgpuGs = "amdgpu_gs",
        AmdgpuHs = "amdgpu_hs", AmdgpuEs = "amdgpu_es", AmdgpuLs = "amdgpu_ls",
        AmdgpuCsChain = "amdgpu_cs_chain", AmdgpuCsChainPreserve = "amdgpu_cs_chain_preserve",
    }
}

impl CallingConv {
    pub fn is_kernel(self) -> bool {
        matches!(self, Self::AmdgpuKernel | Self::SpirKernel)
    }

    /// Whether it is a graphics or compute stage that the hardware launches.
    pub fn is_shader(self) -> bool {
        use CallingConv::*;
        matches!(self, AmdgpuCs | AmdgpuPs | AmdgpuVs | AmdgpuGs | AmdgpuHs | AmdgpuEs | AmdgpuLs)
    }

    /// Whether it is a shader, or is made to be called by one. It gets none of a kernel's implicit inputs.
    pub fn is_graphics(self) -> bool {
        use CallingConv::*;
        self.is_shader()
            || matches!(self, AmdgpuGfx | AmdgpuGfxWholeWave | AmdgpuCsChain | AmdgpuCsChainPreserve)
    }

    /// Whether the hardware launches it, so that nothing may call it.
    pub fn is_entry(self) -> bool {
        self.is_kernel() || self.is_shader()
    }
}

impl Function {
    /// An external declaration in the C convention.
    pub fn declaration(name: &str, ret: TypeId, params: &[TypeId]) -> Self {
        Self {
            name: name.to_owned(),
            line: 0,
            linkage: Linkage::External,
            calling_conv: CallingConv::C,
            ret,
            ret_attrs: Attributes::default(),
            params: params.iter().map(|&ty| Param { ty, attrs: Attributes::default(), name: None }).collect(),
            variadic: false,
            attrs: Attributes::default(),
            metadata: Attachments::default(),
            qualifiers: Vec::new(),
            address_clauses: Vec::new(),
            placement_clauses: Vec::new(),
            implicit: false,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            order: Vec::new(),
        }
    }

    pub fn is_declaration(&self) -> bool {
        self.order.is_empty()
    }

    /// Whether it is the definition of a kernel.
    pub fn is_kernel(&self) -> bool {
        self.calling_conv.is_kernel() && !self.is_declaration()
    }

    /// Whether its float instructions quiet signaling NaNs: see `amdgpu-ieee` in AMDGPUUsage.
    pub fn has_ieee_mode(&self) -> bool {
        self.attrs.get("amdgpu-ieee").map_or(!self.calling_conv.is_shader(), |it| it != "false")
    }

    /// An intrinsic's name without its overload suffixes, such as `llvm.fma` for `llvm.fma.v2f32`.
    pub fn intrinsic(&self) -> Option<&str> {
        self.name.starts_with("llvm.").then(|| intrinsic_base_name(&self.name))
    }

    /// The blocks in the order of the text.
    pub fn blocks(&self) -> &[BlockId] {
        &self.order
    }

    /// # Panics
    /// On a declaration.
    pub fn entry(&self) -> BlockId {
        self.order[0]
    }

    /// The instructions in the order of the text.
    pub fn insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.order.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    pub fn calls(&self) -> impl Iterator<Item = (InstId, &Call)> {
        self.insts().filter_map(|inst| Some((inst, self[inst].as_call()?)))
    }

    /// The PHIs at the top of a block, each with its incoming values.
    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = (InstId, &[(BlockId, Value)])> {
        self[block].insts.iter().map_while(|&inst| match &self[inst].op {
            Op::Phi(incoming) => Some((inst, &incoming[..])),
            _ => None,
        })
    }

    /// # Panics
    /// If the block is empty, which no parsed block is.
    pub fn terminator(&self, block: BlockId) -> InstId {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// One more than the highest instruction id, those of removed instructions included.
    pub fn inst_id_bound(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest block id, those of removed blocks included.
    pub(crate) fn block_id_bound(&self) -> usize {
        self.blocks.len()
    }

    /// Makes an instruction that is in no block yet, for [`Self::set_insts`] to place.
    pub fn create_inst(&mut self, inst: Inst) -> InstId {
        self.insts.push(Inst { block: None, ..inst })
    }

    /// Puts an instruction at a position in a block, in time linear in the block's length.
    pub fn insert_inst(&mut self, block: BlockId, position: usize, inst: Inst) -> InstId {
        let id = self.insts.push(Inst { block: Some(block), ..inst });
        self[block].insts.insert(position, id);
        id
    }

    /// An instruction's block and its position there, in time linear in the block's length.
    pub fn position(&self, inst: InstId) -> Option<(BlockId, usize)> {
        let block = self[inst].block?;
        Some((block, self[block].insts.iter().position(|&other| other == inst)?))
    }

    /// Replaces the contents of a block. None of `insts` may be in another block.
    pub fn set_insts(&mut self, block: BlockId, insts: Vec<InstId>) {
        self.blocks[block].insts.iter().for_each(|&old| self.insts[old].block = None);
        insts.iter().for_each(|&new| self.insts[new].block = Some(block));
        self.blocks[block].insts = insts;
    }

    /// Takes an instruction out of its block. Its uses are the caller's to replace.
    pub fn remove_inst(&mut self, inst: InstId) {
        if let Some(block) = self[inst].block.take() {
            self[block].insts.retain(|&other| other != inst);
        }
    }

    /// Removes every instruction that `keep` refuses, in one pass.
    pub fn retain_insts(&mut self, mut keep: impl FnMut(InstId, &Inst) -> bool) {
        for &block in &self.order {
            self.blocks[block].insts.retain(|&inst| {
                let kept = keep(inst, &self.insts[inst]);
                self.insts[inst].block = kept.then_some(block);
                kept
            });
        }
    }

    /// Makes an empty block that is not part of the function until [`Self::set_blocks`] lists it.
    pub fn create_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    /// Sets which blocks the function has, and their order. Those left out are emptied; branches to
    /// them, PHI entries from them and uses of their values are the caller's to mend.
    pub fn set_blocks(&mut self, order: Vec<BlockId>) {
        let mut kept = vec![false; self.blocks.len()];
        order.iter().for_each(|block| kept[block.0 as usize] = true);
        for block in std::mem::replace(&mut self.order, order) {
            if !kept[block.0 as usize] {
                self.set_insts(block, Vec::new());
            }
        }
    }

    /// Removes a block, and the PHI entries that name it.
    pub fn remove_block(&mut self, block: BlockId) {
        if let Some(&last) = self[block].insts.last() {
            for successor in self[last].op.successors() {
                self.remove_phi_entries(successor, block);
            }
        }
        self.set_insts(block, Vec::new());
        self.order.retain(|&other| other != block);
    }

    /// Removes from the PHIs of `block` every entry for `predecessor`.
    pub fn remove_phi_entries(&mut self, block: BlockId, predecessor: BlockId) {
        for &inst in &self.blocks[block].insts {
            let Op::Phi(incoming) = &mut self.insts[inst].op else { break };
            incoming.retain(|&(from, _)| from != predecessor);
        }
    }

    /// Makes the PHIs after `new` name it in place of `old`, whose terminator it has taken over.
    pub fn take_over_edges(&mut self, old: BlockId, new: BlockId) {
        for successor in self[self.terminator(new)].op.successors() {
            for &inst in &self.blocks[successor].insts {
                let Op::Phi(incoming) = &mut self.insts[inst].op else { break };
                incoming.iter_mut().filter(|(from, _)| *from == old).for_each(|(from, _)| *from = new);
            }
        }
    }

    /// Replaces every use of one value, in time linear in the function's size.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.map_operands(|value| if value == old { new } else { value });
    }

    /// Passes every operand, those of debug records included, through `map`.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut update = |value: &mut Value| *value = map(*value);
        for inst in self.insts.values_mut().filter(|inst| inst.block.is_some()) {
            inst.op.for_each_operand_mut(&mut update);
            for operand in inst.debug_records.iter_mut().flat_map(|record| &mut record.operands) {
                operand.for_each_local_mut(&mut update);
            }
        }
    }

    pub(super) fn calls_mut(&mut self) -> impl Iterator<Item = &mut Call> {
        self.insts.values_mut().filter_map(Inst::as_call_mut)
    }
}

impl Index<InstId> for Function {
    type Output = Inst;

    fn index(&self, inst: InstId) -> &Inst {
        &self.insts[inst]
    }
}

impl IndexMut<InstId> for Function {
    fn index_mut(&mut self, inst: InstId) -> &mut Inst {
        &mut self.insts[inst]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.blocks[block]
    }
}
