//! Instructions and their operands.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{Attachments, Attributes, BlockId, CallingConv, ConstId, DebugRecord, FuncId, InlineAsm, TypeId};

/// An instruction of one function, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

/// An operand. [`Module::type_of`](super::Module::type_of) gives its type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Inst(InstId),
    /// The function's parameter at this position.
    Param(u32),
    Const(ConstId),
}

impl Value {
    pub fn as_inst(self) -> Option<InstId> {
        match self {
            Self::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    pub fn as_const(self) -> Option<ConstId> {
        match self {
            Self::Const(constant) => Some(constant),
            _ => None,
        }
    }
}

impl From<InstId> for Value {
    fn from(inst: InstId) -> Self {
        Self::Inst(inst)
    }
}

impl From<ConstId> for Value {
    fn from(constant: ConstId) -> Self {
        Self::Const(constant)
    }
}

#[derive(Debug, Clone)]
pub struct Inst {
    pub op: Op,
    /// The type of the result, which may be `void`.
    pub ty: TypeId,
    pub flags: Flags,
    /// Without the `%`. A numbered value has none.
    pub name: Option<Box<str>>,
    /// The line of the IR text, or 0.
    pub line: u32,
    pub metadata: Attachments,
    /// The records that stand just before it.
    pub debug_records: Vec<DebugRecord>,
    pub(super) block: Option<BlockId>,
}

impl Inst {
    /// An instruction that is in no block yet.
    pub fn new(op: Op, ty: TypeId, line: u32) -> Self {
        let (metadata, debug_records) = Default::default();
        Self { op, ty, flags: Flags::empty(), name: None, line, metadata, debug_records, block: None }
    }

    /// The block that holds it; none once it is removed.
    pub fn block(&self) -> Option<BlockId> {
        self.block
    }

    pub fn as_call(&self) -> Option<&Call> {
        match &self.op {
            Op::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn as_call_mut(&mut self) -> Option<&mut Call> {
        match &mut self.op {
            Op::Call(call) => Some(call),
            _ => None,
        }
    }
}

/// What an instruction does. Alignments are in bytes, and are filled in where the text has none.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Op {
    Binary {
        op: BinaryOp,
        lhs: Value,
        rhs: Value,
    },
    FNeg(Value),
    Freeze(Value),
    /// The instruction's type is the one cast to.
    Cast {
        op: CastOp,
        value: Value,
    },
    ICmp {
        predicate: IntPredicate,
        lhs: Value,
        rhs: Value,
    },
    FCmp {
        predicate: FloatPredicate,
        lhs: Value,
        rhs: Value,
    },
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// One entry for each edge into the block, so a predecessor can be listed more than once.
    Phi(Vec<(BlockId, Value)>),
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        element: Value,
        index: Value,
    },
    /// A mask element of `None` is poison.
    ShuffleVector {
        lhs: Value,
        rhs: Value,
        mask: Box<[Option<u32>]>,
    },
    ExtractValue {
        aggregate: Value,
        indices: SmallVec<[u32; 2]>,
    },
    InsertValue {
        aggregate: Value,
        element: Value,
        indices: SmallVec<[u32; 2]>,
    },
    /// The instruction's type gives the address space. No count means one.
    Alloca {
        allocated: TypeId,
        count: Option<Value>,
        align: u64,
    },
    GetElementPtr {
        source: TypeId,
        base: Value,
        indices: SmallVec<[Value; 2]>,
    },
    Load {
        ptr: Value,
        align: u64,
        atomic: Option<Atomic>,
    },
    Store {
        value: Value,
        ptr: Value,
        align: u64,
        atomic: Option<Atomic>,
    },
    AtomicRmw {
        op: RmwOp,
        ptr: Value,
        value: Value,
        align: u64,
        atomic: Atomic,
    },
    /// `atomic` has the ordering on success.
    CmpXchg {
        ptr: Value,
        expected: Value,
        new: Value,
        align: u64,
        atomic: Atomic,
        failure: Ordering,
    },
    Fence(Atomic),
    Call(Box<Call>),
    Ret(Option<Value>),
    Br(BlockId),
    CondBr {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    Switch {
        value: Value,
        default: BlockId,
        cases: Vec<(ConstId, BlockId)>,
    },
    Unreachable,
}

/// Calls `$visit` with a reference to each operand. It serves `&Op` and `&mut Op` alike.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $iter:ident $(, $mutable:tt)?) => {
        match $op {
            Op::FNeg(a)
            | Op::Freeze(a)
            | Op::Cast { value: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::Alloca { count: Some(a), .. }
            | Op::Load { ptr: a, .. }
            | Op::Ret(Some(a))
            | Op::CondBr { condition: a, .. }
            | Op::Switch { value: a, .. } => $visit(a),
            Op::Binary { lhs: a, rhs: b, .. }
            | Op::ICmp { lhs: a, rhs: b, .. }
            | Op::FCmp { lhs: a, rhs: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::ShuffleVector { lhs: a, rhs: b, .. }
            | Op::InsertValue { aggregate: a, element: b, .. }
            | Op::Store { value: a, ptr: b, .. }
            | Op::AtomicRmw { ptr: a, value: b, .. } => [a, b].into_iter().for_each($visit),
            Op::Select { condition: a, if_true: b, if_false: c }
            | Op::InsertElement { vector: a, element: b, index: c }
            | Op::CmpXchg { ptr: a, expected: b, new: c, .. } => [a, b, c].into_iter().for_each($visit),
            Op::Phi(incoming) => incoming.$iter().for_each(|(_, value)| $visit(value)),
            Op::GetElementPtr { base, indices, .. } => std::iter::once(base).chain(indices).for_each($visit),
            Op::Call(call) => {
                if let Callee::Indirect(target) = &$($mutable)? call.callee {
                    $visit(target);
                }
                call.args.$iter().for_each(|arg| $visit(&$($mutable)? arg.value));
                call.bundles.$iter().flat_map(|bundle| bundle.operands.$iter()).for_each($visit);
            }
            Op::Alloca { count: None, .. } | Op::Fence(_) | Op::Ret(None) | Op::Br(_) | Op::Unreachable => {}
        }
    };
}

impl Op {
    /// Visits the operands in the order they are written.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, iter);
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, iter_mut, mut);
    }

    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let mut operands = SmallVec::new();
        self.for_each_operand(|value| operands.push(value));
        operands
    }

    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Self::Ret(_) | Self::Br(_) | Self::CondBr { .. } | Self::Switch { .. } | Self::Unreachable
        )
    }

    pub fn is_phi(&self) -> bool {
        matches!(self, Self::Phi(_))
    }

    /// The target of each edge, so a block can be listed more than once. A switch's default is first.
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Self::Br(target) => [*target].into_iter().collect(),
            Self::CondBr { if_true, if_false, .. } => [*if_true, *if_false].into(),
            Self::Switch { default, cases, .. } => {
                std::iter::once(*default).chain(cases.iter().map(|&(_, target)| target)).collect()
            }
            _ => SmallVec::new(),
        }
    }

    pub fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Br(target) => visit(target),
            Self::CondBr { if_true, if_false, .. } => [if_true, if_false].into_iter().for_each(visit),
            Self::Switch { default, cases, .. } => {
                std::iter::once(default).chain(cases.iter_mut().map(|(_, target)| target)).for_each(visit);
            }
            _ => {}
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Callee,
    pub args: Vec<Arg>,
    pub calling_conv: CallingConv,
    /// For a call of a variadic function, how many of the arguments are fixed.
    pub fixed_args: Option<u32>,
    pub ret_attrs: Attributes,
    /// Those of the call itself. The callee has its own.
    pub attrs: Attributes,
    pub bundles: Vec<Bundle>,
}

impl Call {
    /// A call in the C convention, with no attributes.
    pub fn new(callee: Callee, args: &[Value]) -> Self {
        let args = args.iter().map(|&value| Arg { value, attrs: Attributes::default() }).collect();
        let (ret_attrs, attrs, bundles) = Default::default();
        Self { callee, args, calling_conv: CallingConv::C, fixed_args: None, ret_attrs, attrs, bundles }
    }

    pub fn as_asm(&self) -> Option<&InlineAsm> {
        match &self.callee {
            Callee::Asm(asm) => Some(asm),
            _ => None,
        }
    }

    pub fn direct_callee(&self) -> Option<FuncId> {
        match self.callee {
            Callee::Direct(func) => Some(func),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function or intrinsic. As in LLVM, a function's signature may differ from the call's.
    Direct(FuncId),
    Indirect(Value),
    Asm(InlineAsm),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Arg {
    pub value: Value,
    pub attrs: Attributes,
}

/// An operand bundle, such as `"convergencectrl"(token %t)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub tag: Box<str>,
    pub operands: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Atomic {
    pub ordering: Ordering,
    /// The name in `syncscope("workgroup")`. It is empty for the system scope.
    pub scope: Box<str>,
}

bitflags::bitflags! {
    /// The keywords that modify an instruction.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// It implies `NUSW`, which is set only where it is written.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        /// All seven fast-math flags.
        const FAST = 0x7f << 8;
        const WEAK = 1 << 15;
        const VOLATILE = 1 << 16;
        const TAIL = 1 << 17;
        const MUSTTAIL = 1 << 18;
        const NOTAIL = 1 << 19;
        /// The flags that stand before `call`.
        const TAIL_KINDS = 7 << 17;
    }
}

/// The keyword of each flag, in the order they are printed. `fast` comes before its parts.
pub(crate) const FLAG_KEYWORDS: [(&str, Flags); 21] = [
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("weak", Flags::WEAK),
    ("volatile", Flags::VOLATILE),
    ("tail", Flags::TAIL),
    ("musttail", Flags::MUSTTAIL),
    ("notail", Flags::NOTAIL),
];

keywords! {
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem)
    }
}

keywords! {
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FPTrunc = "fptrunc", FPExt = "fpext",
        FPToUI = "fptoui", FPToSI = "fptosi", UIToFP = "uitofp", SIToFP = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

keywords! {
    /// In LLVM's order, so as a number its bits mean equal (1), greater (2), less (4) and unordered (8).
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one",
        Ord = "ord", Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Une = "une", True = "true",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}

keywords! {
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}
