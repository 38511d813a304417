//! The register allocator.
//!
//! Scalar values are allocated first, since their spills take VGPRs, and then vector values. Each
//! bank goes through the same stages:
//!
//! 1. [`liveness`] finds the live ranges of every dword.
//! 2. [`plan`] coalesces dwords into groups and gives each dword a *home*, in which it crosses block
//!    boundaries. A plan is only advice within a block, so it cannot be wrong, only wasteful.
//! 3. [`assign`] walks each block, puts operands where their instructions need them, moves other
//!    values out of the way, and sends everything home at the end.
//!
//! Since any dword can be moved alone, allocation fails only if one instruction's own operands do
//! not fit.

mod assign;
mod broadcast;
mod lanes;
mod liveness;
mod lower;
mod parallel_copy;
mod pin_report;
mod pins;
mod plan;
mod pool;
mod ranges;
#[cfg(test)]
pub(crate) mod tests;

use wavecheck_isa::RegFile;

pub use parallel_copy::check_parallel_copy;
pub use pin_report::{PinFate, PinReport};
pub use pins::PinMode;

use crate::faults::Fault;
use crate::mir::{self, Allocated, Allocation, Bank, Function, Op};
use crate::{Error, ErrorKind, checker};
use liveness::Liveness;
use pins::PinPlan;
use pool::Pool;

pub struct Options {
    pub budget: Budget,
    pub pins: PinMode,
    pub fault: Option<Fault>,
}

/// How many registers of each file a function may use. Fixed operands and clobbers may lie beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Numbered SGPRs.
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
    /// How far a pin may raise `vgprs`.
    pub pin_vgprs: u16,
    /// How far a pin may raise `agprs`.
    pub pin_agprs: u16,
    /// The most that the two may then come to. In a unified file, VGPRs count in fours.
    pub pin_total: u16,
}

/// Allocates a function's registers, proves the result right, and reports on its pins.
pub fn allocate(function: &mut Function, options: &Options) -> Result<(Allocated, Vec<PinReport>), Error> {
    let budget = options.fault.map_or(options.budget, |fault| fault.on_budget(options.budget));
    let (mut allocation, mut pins) = solve(function, budget, options.pins)?;
    checker::check(function, &allocation).map_err(|violation| {
        Error::new(ErrorKind::Internal, format!("wrong allocation: {violation}")).at_line(violation.line)
    })?;
    if let Some(fault) = options.fault {
        fault.on_allocation(function, &mut allocation);
    }
    pins.sort_by_key(|pin| pin.id);
    Ok((lower::lower(function, &allocation), pins))
}

/// Prepares the function and finds an allocation, giving up pins rather than failing because of them.
pub(crate) fn solve(
    function: &mut Function,
    budget: Budget,
    mode: PinMode,
) -> Result<(Allocation, Vec<PinReport>), Error> {
    mir::remove_dead_code(function);
    broadcast::insert_broadcasts(function);
    let mut insts = function.blocks.values().flat_map(|block| &block.insts);
    if !insts.any(|inst| matches!(inst.op, Op::Pin(_))) {
        return Ok((allocate_banks(function, budget, &PinPlan::default())?, Vec::new()));
    }
    let liveness = Liveness::new(function, Bank::Vector)?;
    let attempt = |pin_budget| {
        let mut pins = PinPlan::decide(function, &liveness, budget, pin_budget, mode);
        let mut allocation = allocate_banks(&pins.rewrite(function), pins.budget(budget), &pins)?;
        let reports = pins.conclude(&mut allocation);
        Ok((allocation, reports))
    };
    let retry = |error: Error, pin_budget| match error.kind {
        ErrorKind::DoesNotFit => attempt(pin_budget),
        _ => Err(error),
    };
    attempt(budget)
        .or_else(|error| retry(error, budget.with_pin_limits(budget.vgprs, budget.agprs)))
        .or_else(|error| retry(error, budget.with_pin_limits(0, 0)))
}

fn allocate_banks(function: &Function, budget: Budget, pins: &PinPlan) -> Result<Allocation, Error> {
    let mut allocation = Allocation::blank(function);
    let scalars = Pool::new(function, Bank::Scalar, budget, &[]);
    let lane_slots = allocate_bank(function, &scalars, &PinPlan::default(), &mut allocation)?;
    allocation.lane_vgprs = lanes::choose_vgprs(function, budget, lane_slots)?;
    let vectors = Pool::new(function, Bank::Vector, budget, &allocation.lane_vgprs);
    allocate_bank(function, &vectors, pins, &mut allocation)?;
    Ok(allocation)
}

/// Returns the number of spill slots used.
fn allocate_bank(
    function: &Function,
    pool: &Pool,
    pins: &PinPlan,
    allocation: &mut Allocation,
) -> Result<u32, Error> {
    let liveness = Liveness::new(function, pool.bank)?;
    let plan = plan::Plan::new(function, &liveness, pool, pins);
    assign::assign(function, &liveness, pool, &plan, allocation)
}

impl Budget {
    pub(crate) fn of(self, file: RegFile) -> u16 {
        match file {
            RegFile::Sgpr => self.sgprs,
            RegFile::Vgpr => self.vgprs,
            RegFile::Agpr => self.agprs,
        }
    }

    fn with_pin_limits(self, pin_vgprs: u16, pin_agprs: u16) -> Self {
        Self { pin_vgprs, pin_agprs, ..self }
    }
}
