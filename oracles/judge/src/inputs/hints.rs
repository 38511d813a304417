//! What a program's text says of the inputs that it wants: which ones steer it, the constants that it
//! compares them with, and the types that it loads.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavecheck_ir::{Attributes, BinaryOp, CastOp, Const, FuncId, Inst, IntPredicate, Op, Value};
use wavecheck_launch::Element;

use super::flow::{Flow, Inputs};
use super::signature::{Leaf, LeafKind, element_of};

/// How many instructions a constant is followed back through, towards the inputs that would give it.
const MAX_STEPS_BACK: u32 = 48;
/// The most constants that are kept for one input.
const MAX_CONSTANTS: usize = 96;

#[derive(Default)]
pub(crate) struct Hints {
    /// For each line, the inputs of its address, condition or divisor if it has one, and all that it reads.
    lines: FxHashMap<u32, (Option<Inputs>, Inputs)>,
    /// The inputs that reach a branch, a mask or an address.
    pub steering: Inputs,
    pub addressing: Inputs,
    /// The inputs that reach a comparison. An integer that only reaches addresses is likely a stride.
    pub compared: Inputs,
    /// All that the program reads.
    pub used: Inputs,
    /// For each leaf.
    pub leaves: Vec<LeafHints>,
}

/// For a pointer, this is about what it points to.
#[derive(Clone, Default)]
pub(crate) struct LeafHints {
    /// Bit patterns that would tip some comparison. One that counts for more is there several times.
    pub constants: Vec<u64>,
    /// How often its bits are used as each type.
    votes: BTreeMap<Element, u32>,
    /// The width of an integer that is loaded from it and does not fill its bytes. The rest must be zero.
    pub narrow: Option<u32>,
}

impl LeafHints {
    /// The likeliest type. Floats often pass through integers on their way, but not the other way round.
    pub fn element(&self) -> Option<Element> {
        let rank =
            |(element, votes): &(&Element, &u32)| (**element == Element::Ptr, element.is_float(), **votes);
        self.votes.iter().max_by_key(rank).map(|(&element, _)| element)
    }

    /// The likeliest type of what lies behind an array of pointers.
    pub fn pointee(&self) -> Option<Element> {
        let mut others = self.clone();
        others.votes.remove(&Element::Ptr);
        others.element()
    }
}

impl Hints {
    pub fn new(flow: &Flow, leaves: &[Leaf]) -> Self {
        let hints = Self { leaves: vec![LeafHints::default(); leaves.len()], ..Self::default() };
        let mut reader = Reader { flow, leaves, hints, function: flow.functions[0], steps_left: 0 };
        for &id in flow.functions {
            let function = &flow.module[id];
            reader.function = id;
            function.insts().for_each(|inst| reader.read(&function[inst], inst.into()));
            for (param, index) in function.params.iter().zip(0..) {
                reader.read_range(&param.attrs, Value::Param(index));
            }
        }
        reader.hints
    }

    /// The inputs of a line's address, condition or divisor.
    pub fn deciding_at(&self, line: u32) -> Option<Inputs> {
        self.lines.get(&line)?.0
    }

    /// The inputs that decide where a line goes, or whether it is defined.
    pub fn steering_at(&self, line: u32) -> Inputs {
        self.deciding_at(line).unwrap_or(self.read_at(line))
    }

    pub fn read_at(&self, line: u32) -> Inputs {
        self.lines.get(&line).map_or(Inputs::NONE, |&(_, all)| all)
    }
}

/// The bounds in `range(i32 0, 1024)`. The second is the first value past the range.
pub(crate) fn range_of(attributes: &Attributes) -> Option<(i128, i128)> {
    let (low, high) = attributes.get("range")?.split_once(',')?;
    Some((low.split_whitespace().last()?.parse().ok()?, high.trim().parse().ok()?))
}

struct Reader<'a> {
    flow: &'a Flow<'a>,
    leaves: &'a [Leaf],
    hints: Hints,
    function: FuncId,
    steps_left: u32,
}

impl Reader<'_> {
    fn read(&mut self, inst: &Inst, result: Value) {
        let (flow, module) = (self.flow, self.flow.module);
        let intrinsic = inst.as_call().and_then(|call| module.intrinsic(call)).unwrap_or_default();
        let operands = inst.op.operands();
        let accesses = ["load", "store", "atomic", "memcpy", "memmove", "memset", "gather", "scatter"];
        let (addresses, conditions): (&[Value], &[Value]) = match &inst.op {
            Op::Load { ptr, .. }
            | Op::Store { ptr, .. }
            | Op::AtomicRmw { ptr, .. }
            | Op::CmpXchg { ptr, .. } => (std::slice::from_ref(ptr), &[]),
            // What a store or an atomic writes comes first.
            Op::Call(_) if accesses.iter().any(|word| intrinsic.contains(word)) => {
                let has_data =
                    ["buffer.store", "buffer.atomic", "masked.s"].iter().any(|it| intrinsic.contains(it));
                (operands.get(usize::from(has_data)..).unwrap_or_default(), &[])
            }
            Op::Binary {
                op: BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem, rhs, ..
            } => (&[], std::slice::from_ref(rhs)),
            Op::CondBr { .. } | Op::Switch { .. } | Op::Alloca { .. } => (&[], &operands),
            Op::Call(_) if intrinsic.ends_with(".assume") => (&[], &operands),
            _ => (&[], &[]),
        };
        let [addressing, deciding, all] = [addresses, conditions, &operands]
            .map(|it| flow.of_all(self.function, it.iter().copied()).depends_on);
        let steering = addressing | deciding;
        let line = self.hints.lines.entry(inst.line).or_default();
        if !addresses.is_empty() || !conditions.is_empty() {
            *line.0.get_or_insert_default() |= steering;
        }
        line.1 |= all;
        self.hints.steering |= steering;
        self.hints.addressing |= addressing;
        self.hints.used |= all;

        self.read_comparison(inst, all);
        self.read_types(inst, result, intrinsic);
        if let Some([low, high, ..]) = module.attached(&inst.metadata, "range") {
            let [low, high] = [low, high].map(|bound| module.as_int(bound.as_const()?));
            low.into_iter().chain(high.map(|high| high - 1)).for_each(|bound| self.wish(result, bound));
        }
    }

    fn read_range(&mut self, attributes: &Attributes, value: Value) {
        if let Some((low, high)) = range_of(attributes) {
            [low, high - 1].into_iter().for_each(|bound| self.wish(value, bound));
        }
    }

    fn read_comparison(&mut self, inst: &Inst, all: Inputs) {
        match inst.op {
            Op::ICmp { predicate, lhs, rhs } => {
                self.hints.compared |= all;
                let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
                for (value, other) in [(lhs, rhs), (rhs, lhs)] {
                    let Some(constant) = self.constant(other) else { continue };
                    let offsets = if is_equality { [0, 0, 1] } else { [-1, 0, 1] };
                    offsets.into_iter().for_each(|offset| self.wish(value, constant.wrapping_add(offset)));
                }
            }
            // An overflow flag compares with the ends of the type's range.
            Op::Call(ref call)
                if self.flow.module.intrinsic(call).is_some_and(|it| it.ends_with(".with.overflow")) =>
            {
                let module = self.flow.module;
                for value in call.args.iter().map(|arg| arg.value) {
                    let bits =
                        module.types.int_bits(module.type_of(&module[self.function], value)).unwrap_or(64);
                    let sign = 1 << (bits.min(64) - 1);
                    [-1, -1, sign - 1, sign].into_iter().for_each(|end| self.wish(value, end));
                }
            }
            Op::FCmp { lhs, rhs, .. } => {
                for (value, other) in [(lhs, rhs), (rhs, lhs)] {
                    let Some(bits) = self.constant(other) else { continue };
                    // The neighbours of zero are denormals, which say little.
                    let near = if bits == 0 { [0; 3] } else { [bits - 1, bits, bits + 1] };
                    near.into_iter().for_each(|bits| self.wish(value, bits));
                }
            }
            Op::Switch { value, ref cases, .. } => {
                self.hints.compared |= all;
                for &(case, _) in cases.iter().take(MAX_CONSTANTS) {
                    self.constant(case.into()).into_iter().for_each(|case| self.wish(value, case));
                }
            }
            _ => {}
        }
    }

    /// Counts a vote for the type as which an instruction takes the bits of a buffer.
    fn read_types(&mut self, inst: &Inst, result: Value, intrinsic: &str) {
        let (flow, module, id) = (self.flow, self.flow.module, self.function);
        let scalar = |value| module.types.scalar(module.type_of(&module[id], value));
        let is_pointer = |value| module.types.addr_space(scalar(value)).is_some();
        let is_copy = flow.of(id, result).copy_of != Inputs::NONE;
        let packed =
            [("bf16", Element::Bf16), ("fp8", Element::F8), ("bf8", Element::F8), ("f8f6f4", Element::F8)];
        let packed =
            packed.into_iter().find(|(name, _)| intrinsic.contains(name)).map(|(_, element)| element);
        let is_narrow =
            |bits: &u32| *bits < 64 && !bits.is_multiple_of(8) && matches!(inst.op, Op::Load { .. });
        if let Some(bits) = module.types.int_bits(inst.ty).filter(is_narrow) {
            self.leaves_among(flow.of(id, result).copy_of).for_each(|(_, hints)| hints.narrow = Some(bits));
        }
        let mut votes = Vec::new();
        match inst.op {
            Op::Load { .. } if is_pointer(result) => votes.push((result, Element::Ptr)),
            Op::Cast { op: CastOp::IntToPtr, value } => votes.push((value, Element::Ptr)),
            Op::Cast { op: CastOp::BitCast, value }
                if element_of(module, scalar(result)) == Some(Element::F32) && !is_copy =>
            {
                votes.extend(self.shifted_short(value).map(|short| (short, Element::Bf16)));
            }
            Op::AtomicRmw { .. } => votes.extend(element_of(module, scalar(result)).map(|it| (result, it))),
            _ if is_copy => votes
                .extend(element_of(module, scalar(result)).filter(|it| it.is_float()).map(|it| (result, it))),
            Op::Store { .. } | Op::Ret(_) => {}
            _ => votes.extend(inst.op.operands().into_iter().filter_map(|operand| {
                let element = element_of(module, scalar(operand))?;
                Some((operand, packed.filter(|_| !element.is_float()).unwrap_or(element)))
            })),
        }
        for (value, element) in votes {
            let copy_of = flow.of(id, value).copy_of;
            for (_, hints) in
                self.leaves_among(copy_of).filter(|(leaf, _)| matches!(leaf.kind, LeafKind::Pointer(_)))
            {
                *hints.votes.entry(element).or_default() += 1;
            }
        }
    }

    /// The `x` in `shl (zext x), 16`, which is how software widens a `bfloat`.
    fn shifted_short(&self, value: Value) -> Option<Value> {
        let op = |value: Value| Some(&self.flow.module[self.function][value.as_inst()?].op);
        let &Op::Binary { op: BinaryOp::Shl, lhs, rhs } = op(value)? else { return None };
        let &Op::Cast { op: CastOp::ZExt, value: short } = op(lhs)? else { return None };
        (self.constant(rhs) == Some(16)).then_some(short)
    }

    /// The numbers among these inputs, and the pointers whose contents are.
    fn leaves_among(&mut self, inputs: Inputs) -> impl Iterator<Item = (&Leaf, &mut LeafHints)> {
        let all = self.leaves.iter().zip(&mut self.hints.leaves).enumerate();
        all.filter(move |(index, (leaf, _))| inputs.meets(leaf.input(*index))).map(|(_, pair)| pair)
    }

    /// The value of an integer constant or the bits of a float one. A vector gives its first element's.
    fn constant(&self, value: Value) -> Option<i128> {
        let (module, id) = (self.flow.module, value.as_const()?);
        match &module[id].kind {
            Const::Float(bits) => Some(*bits as i128),
            Const::Aggregate(members) => self.constant((*members.first()?).into()),
            _ => module.as_int(id),
        }
    }

    /// Notes what the inputs might be for a value to equal `wanted`.
    fn wish(&mut self, value: Value, wanted: i128) {
        self.steps_left = MAX_STEPS_BACK;
        self.follow_back(value, wanted);
    }

    fn follow_back(&mut self, value: Value, wanted: i128) {
        let sources = self.flow.of(self.function, value);
        if self.steps_left == 0 || !sources.depends_on.meets(Inputs::ARGUMENTS) {
            return;
        }
        self.steps_left -= 1;
        let op = value.as_inst().map(|inst| &self.flow.module[self.function][inst].op);
        match op {
            Some(&Op::Binary { op, lhs, rhs }) if !op.is_float() => {
                match (self.constant(lhs), self.constant(rhs)) {
                    (_, Some(constant)) => self.follow_back(lhs, left_operand(op, constant, wanted)),
                    (Some(constant), _) if op == BinaryOp::Sub => {
                        self.follow_back(rhs, constant.wrapping_sub(wanted))
                    }
                    (Some(constant), _) => self.follow_back(rhs, left_operand(op, constant, wanted)),
                    (None, None) => {
                        [lhs, rhs].into_iter().for_each(|operand| self.follow_back(operand, wanted))
                    }
                }
            }
            Some(op) if sources.copy_of == Inputs::NONE || op.is_phi() => {
                op.operands().into_iter().for_each(|operand| self.follow_back(operand, wanted));
            }
            _ => {
                for (_, hints) in self.leaves_among(sources.copy_of) {
                    let times = hints.constants.iter().filter(|&&other| other == wanted as u64).count();
                    if times < 2 && hints.constants.len() < MAX_CONSTANTS {
                        hints.constants.push(wanted as u64);
                    }
                }
            }
        }
    }
}

/// An `x` for which `x OP constant` is `wanted`, or is near it.
fn left_operand(op: BinaryOp, constant: i128, wanted: i128) -> i128 {
    let shift = constant as u32 & 63;
    match op {
        BinaryOp::Add => wanted.wrapping_sub(constant),
        BinaryOp::Sub => wanted.wrapping_add(constant),
        BinaryOp::Xor => wanted ^ constant,
        BinaryOp::Shl => wanted >> shift,
        BinaryOp::LShr | BinaryOp::AShr => wanted.wrapping_shl(shift),
        BinaryOp::Mul => wanted.checked_div(constant).unwrap_or(0),
        BinaryOp::UDiv | BinaryOp::SDiv => wanted.wrapping_mul(constant),
        // A mask is mostly compared with zero, and the other outcome needs one of its bits.
        BinaryOp::And if wanted & !constant != 0 => wanted & constant | constant & constant.wrapping_neg(),
        _ => wanted,
    }
}

impl Leaf {
    /// What the search varies of the leaf with this index: a number's value, or a pointer's contents.
    pub fn input(&self, index: usize) -> Inputs {
        match self.kind {
            LeafKind::Number { .. } => Inputs::value(index),
            LeafKind::Pointer(_) => Inputs::contents(index),
            LeafKind::Fixed { .. } => Inputs::NONE,
        }
    }
}
