//! Separates the banks, by giving each scalar value that is wanted in a vector register a vector copy.

use wavecheck_isa::Agprs;

use crate::mir::{Bank, BlockId, Dword, Function, Inst, Op, Operand, Place, Role, Tuple};

pub fn insert_broadcasts(function: &mut Function) {
    for block in function.blocks.keys() {
        for_operands(function, block);
    }
    for block in function.blocks.keys() {
        for_phis(function, block);
    }
}

fn for_operands(function: &mut Function, block: BlockId) {
    let needs_one = |inst: &Inst| {
        let mut dwords = inst.operands_in(Bank::Vector).flat_map(|(_, operand)| operand.parts());
        dwords.any(|dword| matches!(dword, Dword::Scalar(_)))
    };
    if !function.blocks[block].insts.iter().any(needs_one) {
        return;
    }
    for mut inst in std::mem::take(&mut function.blocks[block].insts) {
        for operand in inst.operands.iter_mut().filter(|operand| operand.place.bank() == Bank::Vector) {
            operand.dwords.iter_mut().for_each(|dword| broadcast(function, block, dword));
        }
        function.blocks[block].insts.push(inst);
    }
}

fn for_phis(function: &mut Function, block: BlockId) {
    let mut phis = std::mem::take(&mut function.blocks[block].phis);
    for phi in phis.iter_mut().filter(|phi| matches!(phi.result, Dword::Vector(_))) {
        phi.inputs.iter_mut().for_each(|(pred, input)| broadcast(function, *pred, input));
    }
    function.blocks[block].phis = phis;
}

/// If `dword` is scalar, replaces it with a copy that is made at the end of `block`.
fn broadcast(function: &mut Function, block: BlockId, dword: &mut Dword) {
    if !matches!(dword, Dword::Scalar(_)) {
        return;
    }
    let scalar = std::mem::replace(dword, function.new_dword(Bank::Vector));
    let place = match function.machine.facts().agprs {
        Agprs::Unified => Place::AnyVector,
        Agprs::None | Agprs::Separate => Place::VGPR,
    };
    let operands = vec![
        Operand::new(Role::Def, Tuple::from_elem(*dword, 1), place),
        Operand::new(Role::Use, Tuple::from_elem(scalar, 1), Place::SGPR),
    ];
    function.blocks[block].insts.push(Inst::new(Op::Broadcast, operands));
}
