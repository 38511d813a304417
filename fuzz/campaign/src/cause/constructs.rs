//! What stands out in a reduced program. All that is left in one is needed for the finding.

use wavecheck_ir::{BinaryOp, Call, CastOp, Cfg, Cycles, Function, InlineAsm, Module, Op, Place, Value};

const INREG_CALL: &str = "an inreg call";
const IRREDUCIBLE_LOOP: &str = "an irreducible loop";
pub(super) const CONTROL_FLOW: &str = "control flow";
/// Structures that go wrong before any optional pass runs, and then have every symptom there is.
pub(super) const DECISIVE: [&str; 2] = [INREG_CALL, IRREDUCIBLE_LOOP];
/// Operations up to this rank become long sequences, whose instructions say less than they do.
const LAST_EXPANDED_RANK: u8 = 3;

/// Intrinsics that LLVM treats alike: a part of their names, and what to call them.
const INTRINSIC_FAMILIES: [(&str, &str); 8] = [
    (".with.overflow", "a carry"),
    ("add.sat", "saturation"),
    ("sub.sat", "saturation"),
    ("i.sat", "a saturating conversion"),
    ("fsh", "a funnel shift"),
    ("min", "min or max"),
    ("max", "min or max"),
    ("dot", "a dot product"),
];

/// The most telling thing that the program has besides straight-line arithmetic.
pub(super) fn structure(module: &Module) -> Option<&'static str> {
    let has = |test: &dyn Fn(&Op) -> bool| ops(module).any(test);
    let has_call = |test: &dyn Fn(&Call) -> bool| has(&|op| matches!(op, Op::Call(call) if test(call)));
    let is_irreducible = |function: &Function| !Cycles::new(&Cfg::new(function)).is_reducible();
    let found = [
        (INREG_CALL, has_call(&|call| call.args.iter().any(|arg| arg.attrs.has("inreg")))),
        (IRREDUCIBLE_LOOP, module.definitions().any(|(_, function)| is_irreducible(function))),
        ("a call", has_call(&|call| call.as_asm().is_none() && module.intrinsic(call).is_none())),
        ("inline asm", has_call(&|call| call.as_asm().is_some())),
        (CONTROL_FLOW, has(&|op| matches!(op, Op::CondBr { .. } | Op::Switch { .. }))),
        ("the stack", has(&|op| matches!(op, Op::Alloca { .. }))),
    ];
    found.into_iter().find_map(|(name, is_there)| is_there.then_some(name))
}

pub(super) fn has_phi(module: &Module) -> bool {
    ops(module).any(|op| matches!(op, Op::Phi(_)))
}

/// Whether some inline asm ties an input to an output.
pub(super) fn has_tie(module: &Module) -> bool {
    let is_tied =
        |asm: &InlineAsm| asm.constraints.inputs().any(|input| matches!(input.place, Place::Tied(_)));
    ops(module).any(|op| matches!(op, Op::Call(call) if call.as_asm().is_some_and(is_tied)))
}

/// The rarest kind of operation in the program, and whether it says more than any instruction.
pub(super) fn telling_operation(module: &Module) -> (String, bool) {
    let carry = has_written_carry(module).then(|| (0, "a carry".to_owned()));
    let rarest = ops(module).filter_map(|op| operation(module, op)).chain(carry).min();
    rarest.map_or(("moves".into(), false), |(rank, name)| (name, rank <= LAST_EXPANDED_RANK))
}

/// Whether a sum or difference is compared with one of its own terms, as C code finds a carry.
fn has_written_carry(module: &Module) -> bool {
    module.definitions().any(|(_, function)| {
        let has_term = |sum: Value, term: Value| {
            sum.as_inst().is_some_and(|sum| {
                matches!(function[sum].op, Op::Binary { op: BinaryOp::Add | BinaryOp::Sub, lhs, rhs } if [lhs, rhs].contains(&term))
            })
        };
        function.insts().any(|inst| matches!(function[inst].op, Op::ICmp { lhs, rhs, .. } if has_term(lhs, rhs) || has_term(rhs, lhs)))
    })
}

fn ops(module: &Module) -> impl Iterator<Item = &Op> {
    module.definitions().flat_map(|(_, function)| function.insts().map(|inst| &function[inst].op))
}

/// A rank, which is lower for rarer operations, and a name.
fn operation(module: &Module, op: &Op) -> Option<(u8, String)> {
    use BinaryOp::{AShr, LShr, Mul, SDiv, SRem, Shl, UDiv, URem};
    use CastOp::{FPExt, FPToSI, FPToUI, FPTrunc, SIToFP, UIToFP};
    let (rank, name) = match op {
        Op::Call(call) if !call.args.is_empty() => {
            let name = module.intrinsic(call)?;
            (
                0,
                INTRINSIC_FAMILIES
                    .iter()
                    .find(|(part, _)| name.contains(part))
                    .map_or(name, |(_, family)| family),
            )
        }
        Op::AtomicRmw { .. } | Op::CmpXchg { .. } => (1, "an atomic"),
        Op::Binary { op: UDiv | SDiv | URem | SRem, .. } => (2, "division"),
        Op::Cast { op: FPTrunc | FPExt | FPToUI | FPToSI | UIToFP | SIToFP, .. } => (3, "a float conversion"),
        Op::Binary { op, .. } if op.is_float() => (4, "float arithmetic"),
        Op::FNeg(_) | Op::FCmp { .. } => (4, "float arithmetic"),
        Op::Binary { op: Mul, .. } => (5, "multiplication"),
        Op::Select { .. } => (6, "select"),
        Op::ExtractElement { .. } | Op::InsertElement { .. } | Op::ShuffleVector { .. } => {
            (7, "vector elements")
        }
        Op::ICmp { .. } => (8, "comparison"),
        Op::Binary { op: Shl | LShr | AShr, .. } => (9, "shifts"),
        Op::Binary { .. } => (10, "sums and logic"),
        _ => return None,
    };
    Some((rank, name.into()))
}
