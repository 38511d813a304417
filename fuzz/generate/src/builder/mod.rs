//! Adds instructions to an `ir::Module`, and works out their types and spreads. It makes no choices of its own.

mod calls;
mod instructions;
mod memory;
mod ty;
mod value;

use wavecheck_ir::{
    self as ir, AddrSpace, Attributes, BlockId, Const, FuncId, Function, Global, GlobalKind, Inst, InstId,
    Linkage, Metadata, Module, Op, Param, TypeId,
};

pub use instructions::Operation;
pub use memory::Access;
pub use ty::{BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Scalar, Ty};
pub use value::{Name, Spread, Value, spread_of};

/// A module, with at most one function open.
pub struct Builder {
    pub module: Module,
    body: Option<Body>,
    values: u32,
}

/// An open function.
pub struct Body {
    function: FuncId,
    /// The block being written.
    block: BlockId,
    /// The blocks up to that one, and those that an existing function has after it.
    earlier: Vec<BlockId>,
    later: Vec<BlockId>,
    /// The block that was split, and its instructions that have yet to be put back.
    rest: Option<(BlockId, Vec<InstId>)>,
    /// The length of the start of the entry block that can grow at any time.
    prologue: usize,
    is_in_prologue: bool,
}

impl Body {
    fn new(function: FuncId, block: BlockId) -> Self {
        let (earlier, later) = (vec![block], Vec::new());
        Self { function, block, earlier, later, rest: None, prologue: 0, is_in_prologue: false }
    }
}

impl Builder {
    pub fn new(module: Module) -> Self {
        Self { module, body: None, values: 0 }
    }

    /// Opens a new function, and gives the one that was open.
    pub fn begin_function(&mut self, name: &str, results: &[Ty]) -> Option<Body> {
        let mut function = Function::declaration(name, self.result_type(results), &[]);
        let entry = function.create_block();
        self.body.replace(Body::new(self.module.functions.push(function), entry))
    }

    /// Opens an existing function before an instruction, which is not a PHI.
    pub fn split_before(&mut self, id: FuncId, inst: InstId) {
        let function = &mut self.module[id];
        let (block, position) = function.position(inst).expect("the instruction is in the function");
        let (mut before, mut earlier) = (function[block].insts().to_vec(), function.blocks().to_vec());
        let rest = Some((block, before.split_off(position)));
        function.set_insts(block, before);
        let later = earlier.split_off(earlier.iter().take_while(|&&other| other != block).count() + 1);
        self.body = Some(Body { earlier, later, rest, ..Body::new(id, block) });
    }

    /// Puts back the next so many instructions of the block that was split, or all that are left.
    pub fn resume(&mut self, count: usize) {
        let Some(Body { function, block, rest: Some((_, rest)), .. }) = &mut self.body else { return };
        let function = &mut self.module[*function];
        let all =
            function[*block].insts().iter().copied().chain(rest.drain(..count.min(rest.len()))).collect();
        function.set_insts(*block, all);
    }

    /// Closes the open function, and opens `outer` again. It gives the closed one.
    pub fn end_function(&mut self, outer: Option<Body>) -> &mut Function {
        self.resume(usize::MAX);
        let body = std::mem::replace(&mut self.body, outer).expect("a function is open");
        let function = &mut self.module[body.function];
        function.set_blocks([body.earlier, body.later].concat());
        if let Some((split, _)) = body.rest {
            function.take_over_edges(split, body.block);
        }
        function
    }

    fn body(&mut self) -> &mut Body {
        self.body.as_mut().expect("a function is open")
    }

    /// The open function.
    pub fn function(&mut self) -> &mut Function {
        let id = self.body().function;
        &mut self.module[id]
    }

    /// The address of the open function.
    pub fn own_address(&mut self) -> Value {
        let id = self.body().function;
        self.address(AddrSpace::FLAT, Const::Function(id))
    }

    fn address(&mut self, space: AddrSpace, of: Const) -> Value {
        let ty = self.module.types.ptr(space);
        Value::new(Ty::pointer(space), self.module.constants.intern(ty, of), Spread::Group)
    }

    /// Adds a parameter to the open function.
    pub fn parameter(&mut self, ty: Ty, spread: Spread, attrs: Attributes) -> Value {
        let ty_id = ty.intern(&mut self.module);
        Value::new(ty, self.add_parameter(ty_id, attrs), spread)
    }

    /// Adds a struct as a parameter, and gives its fields.
    pub fn struct_parameter(&mut self, fields: &[Ty], spread: Spread) -> Vec<Value> {
        let types = Vec::from_iter(fields.iter().map(|field| field.intern(&mut self.module)));
        let ty = self.module.types.literal_struct(&types);
        let whole = self.add_parameter(ty, Attributes::default());
        self.fields(whole, fields, spread)
    }

    fn add_parameter(&mut self, ty: TypeId, attrs: Attributes) -> ir::Value {
        let params = &mut self.function().params;
        params.push(Param { ty, attrs, name: None });
        ir::Value::Param(params.len() as u32 - 1)
    }

    /// Adds an uninitialised LDS variable. One of no bytes is the launch's dynamic LDS.
    pub fn lds(&mut self, bytes: u32) -> Value {
        let ty = self.bytes_type(bytes);
        let contents = (bytes > 0).then(|| self.module.const_poison(ty));
        self.global(GlobalKind::Variable, AddrSpace::LOCAL, ty, contents)
    }

    /// Adds a constant with these contents.
    pub fn table(&mut self, contents: Value) -> Value {
        let (ty, contents) = (contents.ty.intern(&mut self.module), self.operand(contents).as_const());
        self.global(GlobalKind::Constant, AddrSpace::CONSTANT, ty, contents)
    }

    fn global(
        &mut self,
        kind: GlobalKind,
        space: AddrSpace,
        ty: TypeId,
        contents: Option<ir::ConstId>,
    ) -> Value {
        let (section, externally_initialized, attrs, metadata, qualifiers, placement_clauses) =
            Default::default();
        let id = self.module.globals.push(Global {
            name: format!("g{}", self.module.globals.len()),
            line: 0,
            kind,
            linkage: if contents.is_some() { Linkage::Internal } else { Linkage::External },
            addr_space: space,
            ty,
            initializer: contents,
            align: Some(16),
            section,
            externally_initialized,
            attrs,
            metadata,
            qualifiers,
            placement_clauses,
        });
        self.address(space, Const::Global(id))
    }

    fn bytes_type(&mut self, bytes: u32) -> TypeId {
        self.module.types.intern(ir::Type::Array { len: bytes.into(), element: TypeId::I8 })
    }

    /// The return type of a function with these results.
    fn result_type(&mut self, results: &[Ty]) -> TypeId {
        match Vec::from_iter(results.iter().map(|ty| ty.intern(&mut self.module)))[..] {
            [] => TypeId::VOID,
            [only] => only,
            ref fields => self.module.types.literal_struct(fields),
        }
    }

    /// Has `emit` write at the start of a new function's entry block, where its results dominate every use.
    pub fn in_prologue<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let body = self.body();
        let outer = std::mem::replace(&mut body.is_in_prologue, body.rest.is_none());
        let result = emit(self);
        self.body().is_in_prologue = outer;
        result
    }

    /// How many values have been added.
    pub fn size(&self) -> u32 {
        self.values
    }

    /// The operand that a value is.
    pub fn operand(&mut self, value: Value) -> ir::Value {
        value.intern(&mut self.module)
    }

    fn push(&mut self, op: Op, ty: TypeId) -> InstId {
        self.values += u32::from(ty != TypeId::VOID);
        let body = self.body.as_mut().expect("a function is open");
        let function = &mut self.module[body.function];
        let (block, position) = match body.is_in_prologue {
            true => (body.earlier[0], body.prologue),
            false => (body.block, function[body.block].insts().len()),
        };
        body.prologue += usize::from(body.is_in_prologue);
        function.insert_inst(block, position, Inst::new(op, ty, 0))
    }

    /// Writes an instruction that has a result.
    pub fn assign(&mut self, ty: Ty, spread: Spread, op: Op) -> Value {
        let ty_id = ty.intern(&mut self.module);
        Value::new(ty, self.push(op, ty_id), spread)
    }

    /// Writes an instruction that has no result.
    fn effect(&mut self, op: Op) -> InstId {
        self.push(op, TypeId::VOID)
    }

    /// Gives flags to the instruction that has just made a value.
    pub fn with_flags(&mut self, value: Value, flags: ir::Flags) -> Value {
        value.inst().into_iter().for_each(|inst| self.function()[inst].flags |= flags);
        value
    }

    /// Gives an instruction metadata, which is a tuple of constants.
    pub fn attach(&mut self, inst: InstId, kind: &str, operands: &[Value]) {
        let operands =
            operands.iter().filter_map(|&it| self.operand(it).as_const()).map(Metadata::Const).collect();
        let (node, nodes) = (Metadata::Tuple { distinct: false, operands }, &mut self.module.metadata);
        let unused = nodes.last_key_value().map_or(0, |(last, _)| last + 1);
        let number = nodes.iter().find(|(_, other)| **other == node).map_or(unused, |(&number, _)| number);
        nodes.insert(number, node);
        self.function()[inst].metadata.0.push((kind.into(), Metadata::Ref(number)));
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function().create_block()
    }

    /// The block being written.
    pub fn block(&mut self) -> BlockId {
        self.body().block
    }

    /// Starts a block. The one before must have its terminator.
    pub fn start_block(&mut self, block: BlockId) {
        let body = self.body();
        body.block = block;
        body.earlier.push(block);
    }

    /// Starts a PHI, to which [`Self::add_incoming`] adds edges.
    pub fn phi(&mut self, ty: Ty, spread: Spread) -> Value {
        self.assign(ty, spread, Op::Phi(Vec::new()))
    }

    pub fn add_incoming(&mut self, phi: Value, value: Value, from: BlockId) {
        let (phi, value) = (phi.inst().expect("a PHI is an instruction"), self.operand(value));
        if let Op::Phi(incoming) = &mut self.function()[phi].op {
            incoming.push((from, value));
        }
    }
}
