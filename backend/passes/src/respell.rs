//! Respells IR for an LLVM that would not read it as it is.
//!
//! LLVM upgrades the IR of older versions, but nothing does the reverse, and Triton and IREE bring an LLVM
//! newer than any release. What is left here means what the original does, or promises less. Anything else that
//! the reader lacks stays, and the reader then refuses it.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use wavecheck_ir::{
    AddrSpace, Arg, Attribute, Attributes, Call, Callee, CastOp, Flags, FuncId, Function, Inst, InstId,
    Module, Op, TypeId, Value,
};
use wavecheck_isa::matrix::{Intrinsic, Param};
use wavecheck_isa::{Control, Counter, Machine, Opcode, Waits};

/// Attributes that only promise something, and so can be dropped, each with the first version that reads it.
const PROMISES: [(&str, u32); 9] = [
    ("range", 19),
    ("initializes", 19),
    ("captures", 21),
    ("dead_on_return", 21),
    ("nocreateundeforpoison", 22),
    ("nodivergencesource", 20),
    ("nooutline", 23),
    ("flatten", 23),
    ("noipa", 23),
];
/// The same for kinds of memory in `memory(..)`, without which the whole attribute is dropped.
const MEMORY_KINDS: [(&str, u32); 2] = [("errnomem", 21), ("target_mem", 23)];
/// The version that changes the spelling of floats, of denormal modes, and of several intrinsics.
const NEW_SPELLINGS: u32 = 23;

/// The module as LLVM `reader` takes it, or `None` if its text needs no change.
pub fn respelled(module: &Module, machine: Machine, reader: u32) -> Option<Module> {
    let mut respeller = Respeller { module: Cow::Borrowed(module), machine, reader };
    // Our printer writes the floats that every version reads.
    if module.has_new_literals && reader < NEW_SPELLINGS {
        respeller.module.to_mut();
    }
    for (id, function) in module.functions.iter() {
        respeller.signature(id, function);
        function.insts().for_each(|inst| respeller.instruction(id, inst, &function[inst]));
    }
    let Cow::Owned(mut respelled) = respeller.module else { return None };
    // The reader takes both from its command line, and may not know the new ones.
    (respelled.triple, respelled.data_layout) = (None, None);
    drop_unused_intrinsics(&mut respelled);
    Some(respelled)
}

struct Respeller<'a> {
    module: Cow<'a, Module>,
    machine: Machine,
    reader: u32,
}

impl Respeller<'_> {
    fn signature(&mut self, id: FuncId, function: &Function) {
        if let Some(attrs) = self.attributes(&function.attrs) {
            self.module.to_mut()[id].attrs = attrs;
        }
        if let Some(attrs) = self.attributes(&function.ret_attrs) {
            self.module.to_mut()[id].ret_attrs = attrs;
        }
        for (index, param) in function.params.iter().enumerate() {
            if let Some(attrs) = self.attributes(&param.attrs) {
                self.module.to_mut()[id].params[index].attrs = attrs;
            }
        }
    }

    fn instruction(&mut self, function: FuncId, id: InstId, inst: &Inst) {
        let unknown = match inst.op {
            Op::ICmp { .. } if self.reader < 20 => Flags::SAMESIGN,
            Op::Cast { op: CastOp::FPExt | CastOp::FPTrunc, .. } if self.reader < 20 => Flags::FAST,
            Op::Cast { op: CastOp::SIToFP | CastOp::UIToFP, .. } if self.reader < NEW_SPELLINGS => {
                Flags::FAST
            }
            _ => Flags::empty(),
        };
        if inst.flags.intersects(unknown) {
            self.module.to_mut()[function][id].flags -= unknown;
        }
        match &inst.op {
            Op::Alloca { .. } if inst.ty == TypeId::PTR => self.move_to_the_stack(function, id),
            Op::Call(call) => {
                let mut new = Cow::Borrowed(&**call);
                self.call_attributes(call, &mut new);
                self.intrinsic(function, id, &mut new);
                if let Cow::Owned(new) = new {
                    self.module.to_mut()[function][id].op = Op::Call(Box::new(new));
                }
            }
            _ => {}
        }
    }

    /// tinygrad leaves the address space of its variables to LLVM's passes, which remove them. A back end
    /// takes them only in that of the stack.
    fn move_to_the_stack(&mut self, function: FuncId, id: InstId) {
        let module = self.module.to_mut();
        let (ty, flat) = (module.types.ptr(AddrSpace::PRIVATE), module[function][id].op.clone());
        let value = self.insert_before(function, id, flat, ty);
        self.module.to_mut()[function][id].op = Op::Cast { op: CastOp::AddrSpaceCast, value };
    }

    fn insert_before(&mut self, function: FuncId, id: InstId, op: Op, ty: TypeId) -> Value {
        let function = &mut self.module.to_mut()[function];
        let (block, position) = function.position(id).expect("the instruction is in its function");
        function.insert_inst(block, position, Inst::new(op, ty, function[id].line)).into()
    }

    fn call_attributes(&self, call: &Call, new: &mut Cow<Call>) {
        if let Some(attrs) = self.attributes(&call.attrs) {
            new.to_mut().attrs = attrs;
        }
        if let Some(attrs) = self.attributes(&call.ret_attrs) {
            new.to_mut().ret_attrs = attrs;
        }
        for (index, arg) in call.args.iter().enumerate() {
            if let Some(attrs) = self.attributes(&arg.attrs) {
                new.to_mut().args[index].attrs = attrs;
            }
        }
    }

    /// The attributes as the reader takes them, if that differs.
    fn attributes(&self, attributes: &Attributes) -> Option<Attributes> {
        attributes.iter().any(|attribute| self.attribute(attribute).is_some()).then(|| {
            attributes.iter().flat_map(|it| self.attribute(it).unwrap_or_else(|| vec![it.clone()])).collect()
        })
    }

    /// What takes an attribute's place, if the reader does not know it.
    fn attribute(&self, attribute: &Attribute) -> Option<Vec<Attribute>> {
        let lacks = |&(_, version): &(&str, u32)| self.reader < version;
        match attribute {
            Attribute::Keyword { name, argument } => match (&**name, argument.as_deref()) {
                ("denormal_fpenv", Some(modes)) if self.reader < NEW_SPELLINGS => {
                    Some(denormal_attributes(modes))
                }
                ("memory", Some(kinds)) => {
                    MEMORY_KINDS.iter().any(|it| lacks(it) && kinds.contains(it.0)).then(Vec::new)
                }
                ("dead_on_return", Some(_)) if self.reader < NEW_SPELLINGS => Some(Vec::new()),
                (name, _) => PROMISES.iter().any(|it| lacks(it) && it.0 == name).then(Vec::new),
            },
            Attribute::String { key, value } if &**key == "uniform-work-group-size" && value.is_empty() => {
                (self.reader < NEW_SPELLINGS).then(|| vec![Attribute::string(key, "true")])
            }
            _ => None,
        }
    }

    /// Gives a call the reader's form of its intrinsic.
    fn intrinsic(&mut self, function: FuncId, id: InstId, call: &mut Cow<Call>) {
        let Some(callee) = call.direct_callee().filter(|_| self.reader < NEW_SPELLINGS) else { return };
        let Some(base) = self.module[callee].intrinsic().map(str::to_owned) else { return };
        let (mut name, mut args) =
            (self.module[callee].name.clone(), Vec::from_iter(call.args.iter().map(|it| it.value)));
        match (base.strip_prefix("llvm.amdgcn.").unwrap_or_default(), args.len()) {
            // The number of records has 32 bits up to LLVM 21, 64 in LLVM 22, and the hardware's width later.
            ("make.buffer.rsrc", 4) => {
                let (from, to) = (
                    self.type_of(function, args[2]),
                    if self.reader < 22 { TypeId::I32 } else { TypeId::I64 },
                );
                let parts = Vec::from_iter(name.split('.').filter(|part| !part.starts_with('i')));
                // LLVM 22 itself upgrades the form of LLVM 21.
                if parts.join(".") == name && (from == to || from == TypeId::I32) {
                    return;
                }
                name = parts.join(".");
                if from != to {
                    let op = if self.module.types.bits(from) < self.module.types.bits(to) {
                        CastOp::ZExt
                    } else {
                        CastOp::Trunc
                    };
                    args[2] = self.insert_before(function, id, Op::Cast { op, value: args[2] }, to);
                }
            }
            // The fifth group of the descriptor is reserved, and no target reads it.
            ("tensor.load.to.lds" | "tensor.store.from.lds", 6) => _ = args.remove(4),
            // An older LLVM has no marks, and tracks each copy by itself. Waiting for all of them is safe.
            ("asyncmark", 0) => name = "llvm.donothing".into(),
            ("wait.asyncmark", 1) => (name, args) = self.wait_for_every_copy(),
            (copy, _) if copy.ends_with("load.async.lds") || copy == "load.async.to.lds" => {
                name = name.replacen(".async", "", 1);
            }
            _ => match self.with_signs(&name, &args) {
                Some(with_signs) => args = with_signs,
                None => return,
            },
        }
        let (ret, params) =
            (self.module[function][id].ty, Vec::from_iter(args.iter().map(|&it| self.type_of(function, it))));
        let callee = self.declaration(&name, ret, &params);
        let args = args.into_iter().map(|value| Arg { value, attrs: Attributes::default() }).collect();
        *call = Cow::Owned(Call { callee: Callee::Direct(callee), args, ..Call::clone(call) });
    }

    fn wait_for_every_copy(&mut self) -> (String, Vec<Value>) {
        let target = self.machine.target;
        let mut loads = Waits::default();
        loads.require(Counter::Load, 0, target);
        let (name, ty, count) = match Opcode::from(Control::WaitAsynccnt).exists_on(target) {
            true => ("llvm.amdgcn.s.wait.asynccnt", TypeId::I16, 0),
            false => {
                ("llvm.amdgcn.s.waitcnt", TypeId::I32, loads.insts(target)[0].operands[0].imm().unwrap_or(0))
            }
        };
        (name.into(), vec![self.module.to_mut().const_int(ty, count.into()).into()])
    }

    /// The arguments of a matrix product on floats, with the flags that negate A and B. Later versions lack those.
    fn with_signs(&mut self, name: &str, args: &[Value]) -> Option<Vec<Value>> {
        let target = self.machine.target;
        let short = Intrinsic::find(target, name, args.len())?;
        let is_sign = |param: &Param| matches!(param, Param::Sign(_));
        let long =
            Intrinsic::find(target, name, args.len() + 2).filter(|_| !short.params.iter().any(is_sign))?;
        let (mut given, no) = (args.iter().copied(), self.module.to_mut().const_int(TypeId::I1, 0).into());
        long.params.iter().map(|param| if is_sign(param) { Some(no) } else { given.next() }).collect()
    }

    fn type_of(&self, function: FuncId, value: Value) -> TypeId {
        self.module.type_of(&self.module[function], value)
    }

    /// The intrinsic of this name, declared anew if its signature was another.
    fn declaration(&mut self, name: &str, ret: TypeId, params: &[TypeId]) -> FuncId {
        let module = self.module.to_mut();
        let id = module.declare(name, ret, params);
        if !module[id].params.iter().map(|param| param.ty).eq(params.iter().copied()) {
            module[id] = Function::declaration(name, ret, params);
        }
        id
    }
}

/// `denormal_fpenv(ieee, float: preservesign|ieee)` as the two string attributes that it replaced.
fn denormal_attributes(modes: &str) -> Vec<Attribute> {
    let attribute = |mode: &str| {
        let (key, mode) = mode
            .split_once(':')
            .map_or(("denormal-fp-math", mode), |(_, mode)| ("denormal-fp-math-f32", mode));
        let value = mode
            .replace(' ', "")
            .replace('|', ",")
            .replace("preserve", "preserve-")
            .replace("positive", "positive-");
        Attribute::string(key, &value)
    };
    modes.split(',').map(attribute).collect()
}

/// A declaration that the reader knows with another signature fails its verifier, even without a call.
fn drop_unused_intrinsics(module: &mut Module) {
    let calls = module.functions.values().flat_map(Function::calls);
    let called = FxHashSet::from_iter(calls.filter_map(|(_, call)| call.direct_callee()));
    module
        .retain_functions(|id, function| !function.name.starts_with("llvm.amdgcn.") || called.contains(&id));
}
