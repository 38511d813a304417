//! The choice of VGPRs to hold spilled scalar values.

use wavecheck_isa::{Reg, RegFile};

use super::Budget;
use super::pool::Pool;
use crate::mir::{Bank, Function, Op, RegSet};
use crate::{Error, ErrorKind};

/// Enough VGPRs for `slots` lanes. Those that an instruction clobbers or demands come last, since
/// they must be stashed around it.
///
/// None holds a result of the function, whose epilogue restores every lane of each. If the results
/// fill the budget, the lanes therefore lie just beyond it.
pub fn choose_vgprs(function: &Function, budget: Budget, slots: u32) -> Result<Vec<Reg>, Error> {
    let count = slots.div_ceil(function.machine.lanes()) as usize;
    if count == 0 {
        return Ok(Vec::new());
    }
    if count >= budget.vgprs.into() {
        let message = format!("{slots} spilled SGPRs leave none of the {} VGPRs free", budget.vgprs);
        return Err(Error::new(ErrorKind::DoesNotFit, message));
    }
    let [mut clobbered, mut demanded, mut returned] = <[RegSet; 3]>::default();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        inst.clobbers.iter().for_each(|clobbers| clobbered.insert_all(clobbers));
        let set = if matches!(inst.op, Op::Exit) { &mut returned } else { &mut demanded };
        inst.operands.iter().filter_map(|operand| operand.place.fixed()).for_each(|reg| set.insert(reg));
    }
    let vgprs = budget.vgprs.max(returned.end(RegFile::Vgpr) + count as u16);
    let pool = Pool::new(function, Bank::Vector, Budget { vgprs, ..budget }, &[]);
    let mut choices: Vec<Reg> = pool.in_file(RegFile::Vgpr).filter(|&reg| !returned.overlaps(reg)).collect();
    choices.sort_by_key(|&reg| (demanded.overlaps(reg), clobbered.overlaps(reg)));
    choices.truncate(count);
    Ok(choices)
}
