//! Keeps 64-bit flat atomics off the stack, where hardware drops them.
//!
//! Each gets a test of its address, and a copy for the lanes whose address is private. The selector turns
//! that copy into a load and a store.

use wavecheck_ir::{
    AddrSpace, Call, Callee, CastOp, FuncId, Function, Inst, InstId, Module, Op, TypeId, Value,
};

/// The atomics that need the test.
pub fn find(module: &Module) -> Vec<(FuncId, InstId)> {
    let has_variables =
        |function: &Function| function.insts().any(|it| matches!(function[it].op, Op::Alloca { .. }));
    let mut found = Vec::new();
    for (id, function) in module.definitions() {
        let is_affected = |&inst: &InstId| match function[inst].op {
            Op::AtomicRmw { ptr, value, .. } | Op::CmpXchg { ptr, new: value, .. } => {
                module.types.addr_space(module.type_of(function, ptr)) == Some(AddrSpace::FLAT)
                    && module.types.store_size(module.type_of(function, value)) == 8
            }
            _ => false,
        };
        let mut atomics = function.insts().filter(is_affected).peekable();
        // A kernel's pointers can lead only to the stack that it and its callees fill.
        if atomics.peek().is_some()
            && (!function.is_kernel() || module.definitions().any(|(_, it)| has_variables(it)))
        {
            found.extend(atomics.map(|inst| (id, inst)));
        }
    }
    found
}

pub fn guard(module: &mut Module, id: FuncId, atomic: InstId) {
    let [flat, private] = [AddrSpace::FLAT, AddrSpace::PRIVATE].map(|space| module.types.ptr(space));
    let is_private = module.declare("llvm.amdgcn.is.private", TypeId::I1, &[flat]);
    let function = &mut module[id];
    let (Some((head, position)), Op::AtomicRmw { ptr, .. } | Op::CmpXchg { ptr, .. }) =
        (function.position(atomic), function[atomic].op.clone())
    else {
        return;
    };
    let (original, mut order) = (function[atomic].clone(), function.blocks().to_vec());
    let [on_stack, elsewhere, tail] = [(); 3].map(|()| function.create_block());
    let after_head = order.iter().position(|&block| block == head).map_or(order.len(), |index| index + 1);
    order.splice(after_head..after_head, [on_stack, elsewhere, tail]);
    function.set_blocks(order);

    let mut create = |op, ty| function.create_inst(Inst::new(op, ty, original.line));
    let test = create(Op::Call(Box::new(Call::new(Callee::Direct(is_private), &[ptr]))), TypeId::I1);
    let branch =
        create(Op::CondBr { condition: test.into(), if_true: on_stack, if_false: elsewhere }, TypeId::VOID);
    let cast = create(Op::Cast { op: CastOp::AddrSpaceCast, value: ptr }, private);
    let mut on_private = original.op.clone();
    if let Op::AtomicRmw { ptr, .. } | Op::CmpXchg { ptr, .. } = &mut on_private {
        *ptr = cast.into();
    }
    let copies = [on_private, original.op].map(|op| create(op, original.ty));
    let jumps = [(); 2].map(|()| create(Op::Br(tail), TypeId::VOID));

    // The atomic itself becomes the PHI of its two copies, so that its users stay as they are.
    function[atomic].op = Op::Phi(vec![(on_stack, Value::from(copies[0])), (elsewhere, copies[1].into())]);
    function[atomic].flags = Default::default();
    let mut before = function[head].insts().to_vec();
    let after = before.split_off(position);
    before.extend([test, branch]);
    function.set_insts(head, before);
    function.set_insts(on_stack, vec![cast, copies[0], jumps[0]]);
    function.set_insts(elsewhere, vec![copies[1], jumps[1]]);
    function.set_insts(tail, after);
    function.take_over_edges(head, tail);
}
