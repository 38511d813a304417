//! The choice of VGPRs to hold spilled scalar values.

use wavecheck_isa::{Reg, RegFile};

use super::Budget;
use super::pool::Pool;
use crate::mir::{Bank, Function, RegSet};
use crate::{Error, ErrorKind};

/// Enough VGPRs for `slots` lanes. Those that an instruction demands or clobbers come last, since
/// they must be stashed around it.
pub fn choose_vgprs(function: &Function, budget: Budget, slots: u32) -> Result<Vec<Reg>, Error> {
    let count = slots.div_ceil(function.machine.lanes()) as usize;
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut demanded = RegSet::default();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        inst.clobbers.iter().for_each(|clobbers| demanded.insert_all(clobbers));
        inst.operands.iter().filter_map(|operand| operand.place.fixed()).for_each(|reg| demanded.insert(reg));
    }
    let mut vgprs: Vec<Reg> = Pool::new(function, Bank::Vector, budget, &[]).in_file(RegFile::Vgpr).collect();
    if vgprs.len() <= count {
        let message = format!("{slots} spilled SGPRs leave none of the {} VGPRs free", vgprs.len());
        return Err(Error::new(ErrorKind::DoesNotFit, message));
    }
    vgprs.sort_by_key(|&reg| demanded.overlaps(reg));
    vgprs.truncate(count);
    Ok(vgprs)
}
