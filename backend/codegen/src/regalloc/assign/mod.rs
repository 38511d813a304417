//! Walks each block, giving operands their registers and inserting the copies that this takes.
//!
//! Every live value is at home when a block starts and when it ends. In between, it stays wherever
//! it was last put, until something else needs that register. This splits live ranges around calls,
//! clobbers and crowded instructions, and lets one reload serve several uses.

mod choose;
mod claims;
mod exact;
mod state;

use smallvec::SmallVec;
use wavecheck_isa::Reg;

use super::liveness::{BlockLiveness, Liveness};
use super::parallel_copy::{self, Copy, Scratch};
use super::plan::Plan;
use super::pool::Pool;
use super::ranges::Step;
use crate::mir::{
    Allocation, Block, BlockAllocation, Dword, Edit, Function, Inst, InstAllocation, Location, RegSet,
    Source, Value,
};
use crate::{Error, ErrorKind};
use choose::{Choice, Chooser};
use claims::{Claims, Request};
use state::State;

/// Fills in the pool's bank of `allocation`, and returns the number of spill slots that it uses.
pub fn assign(
    function: &Function,
    liveness: &Liveness,
    pool: &Pool,
    plan: &Plan,
    allocation: &mut Allocation,
) -> Result<u32, Error> {
    let state = State::new(function.value_count(), plan.slots);
    let mut walker =
        Walker { liveness, pool, plan, state, claims: Claims::default(), copies: Vec::new(), slots: 0 };
    for (id, block) in &function.blocks {
        walker.block(block, &liveness.blocks[id], &mut allocation.blocks[id])?;
    }
    Ok(walker.slots)
}

struct Walker<'a> {
    liveness: &'a Liveness,
    pool: &'a Pool,
    plan: &'a Plan,
    state: State,
    claims: Claims,
    /// The parallel copy that is being put together.
    copies: Vec<Copy>,
    /// One more than the highest slot written.
    slots: u32,
}

/// Values that have lost a register, each with that register.
type Displaced = SmallVec<[(Value, Reg); 8]>;

impl Walker<'_> {
    fn block(&mut self, block: &Block, live: &BlockLiveness, out: &mut BlockAllocation) -> Result<(), Error> {
        for (phi, location) in block.phis.iter().zip(&mut out.phis) {
            if let Some(result) = phi.result.value().filter(|_| phi.result.bank() == Some(self.pool.bank)) {
                *location = self.plan.home(result);
            }
        }
        let first = live.step(0).read();
        for &value in live.live_in.iter().filter(|&&value| self.liveness.ranges[value].contains(first)) {
            self.state.put(value, self.plan.home(value));
        }
        for (index, (inst, out)) in block.insts.iter().zip(&mut out.insts).enumerate() {
            self.inst(inst, live.step(index), out).map_err(|error| error.at_line(inst.line))?;
        }
        self.go_home(live, &mut out.exit);
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, step: Step, out: &mut InstAllocation) -> Result<(), Error> {
        let requests = claims::requests(inst, self.pool.bank);
        if requests.is_empty() && inst.clobbers.is_none() {
            return Ok(());
        }
        let choice = self.choose(inst, step, &requests)?;
        for (request, tuple) in requests.iter().zip(&choice) {
            for index in request.operands.into_iter().flatten() {
                out.regs[index] = tuple.slice(0, inst.operands[index].dwords.len() as u8);
            }
        }
        let clobbers = inst.clobbers.as_deref();
        let stashed: SmallVec<[u32; 2]> = (self.pool.lane_vgprs.iter().zip(0..))
            .filter(|&(&reg, _)| self.is_needed(reg, clobbers))
            .map(|(_, index)| index)
            .collect();
        out.before.extend(stashed.iter().map(|&index| Edit::Stash(index)));
        self.make_way(&requests, clobbers, step);
        self.flush(&mut out.before);
        self.record_results(&requests, &choice, step);

        let mut after = Vec::new();
        self.leave_other_duties(step);
        self.flush(&mut after);
        after.extend(stashed.iter().map(|&index| Edit::Unstash(index)));
        // Scalar edits, which are there already, may need the lane VGPRs back.
        after.append(&mut out.after);
        out.after = after;
        Ok(())
    }

    fn choose(&mut self, inst: &Inst, step: Step, requests: &[Request]) -> Result<Choice, Error> {
        let Self { liveness, pool, plan, ref state, ref mut claims, .. } = *self;
        let chooser = Chooser { inst, step, state, liveness, plan, pool };
        match chooser.choose(requests, claims) {
            Err(error) if error.kind == ErrorKind::DoesNotFit && !pool.lane_vgprs.is_empty() => {
                Chooser { pool: &pool.with_lane_vgprs_free(), ..chooser }.choose(requests, claims)
            }
            result => result,
        }
    }

    /// Whether the current instruction reads, writes or clobbers a register.
    fn is_needed(&self, reg: Reg, clobbers: Option<&RegSet>) -> bool {
        self.claims.on(reg).is_taken() || clobbers.is_some_and(|clobbers| clobbers.overlaps(reg))
    }

    /// Gathers the copies that bring the uses to their registers, and that rescue the values which
    /// these copies or the instruction would destroy. The state becomes that after the instruction,
    /// but for its results.
    fn make_way(&mut self, requests: &[Request], clobbers: Option<&RegSet>, step: Step) {
        for &reg in &self.claims.regs {
            let (to, read) = (Location::Reg(reg), self.claims.on(reg).read);
            self.copies.extend(
                read.and_then(|dword| self.state.source_for(dword, to)).map(|from| Copy { to, from }),
            );
        }
        let mut displaced = Displaced::new();
        for &reg in &self.claims.regs {
            let claim = self.claims.on(reg);
            let is_loaded = claim.read.is_some_and(|dword| !self.state.holds(reg, dword));
            if is_loaded || claim.is_written {
                displaced.extend(self.state.vacate(reg).map(|value| (value, reg)));
            }
            let survives = !claim.is_written && !clobbers.is_some_and(|clobbers| clobbers.overlaps(reg));
            if let Some(value) = claim.read.and_then(Dword::value).filter(|_| is_loaded && survives) {
                self.state.put(value, Location::Reg(reg));
            }
        }
        for reg in
            clobbers.into_iter().flat_map(|set| self.pool.files().iter().flat_map(|&file| set.in_file(file)))
        {
            displaced.extend(self.state.vacate(reg).map(|value| (value, reg)));
        }
        for dword in requests.iter().flat_map(|request| request.read) {
            if let Some(value) = dword.value().filter(|&value| !self.liveness.is_live_after(value, step)) {
                self.state.forget(value);
            }
        }
        displaced.retain(|&mut (value, _)| self.liveness.is_live_after(value, step));
        self.rescue(displaced, clobbers, step);
    }

    /// Finds a new place for each value that has none left.
    fn rescue(&mut self, displaced: Displaced, clobbers: Option<&RegSet>, step: Step) {
        for (value, from) in displaced {
            if self.state.places(value).is_empty() {
                let to = self.refuge(value, clobbers, step);
                self.state.put(value, to);
                self.copies.push(Copy { to, from: Source::At(Location::Reg(from)) });
            }
        }
    }

    /// A vacant place that the current instruction leaves alone: the value's home if possible, else a
    /// register that is nobody's home for a while, else any register, else a slot.
    fn refuge(&mut self, value: Value, clobbers: Option<&RegSet>, step: Step) -> Location {
        let is_vacant = |&reg: &Reg| self.state.holder(reg).is_none() && !self.is_needed(reg, clobbers);
        let home = self.plan.home(value);
        if home.reg().is_none_or(|reg| is_vacant(&reg)) {
            return home;
        }
        let stay = choose::stay(self.liveness, value, step);
        let vacant = || self.pool.files().iter().flat_map(|&file| self.pool.in_file(file)).filter(is_vacant);
        let is_quiet = |&reg: &Reg| {
            reg.index < self.plan.occupancy.end(reg.file) && self.plan.occupancy.is_free_in(reg, stay)
        };
        match vacant().find(is_quiet).or_else(|| vacant().next()) {
            Some(reg) => Location::Reg(reg),
            None => Location::slot(self.pool.bank, self.state.lend_slot()),
        }
    }

    fn record_results(&mut self, requests: &[Request], choice: &Choice, step: Step) {
        for (request, tuple) in requests.iter().zip(choice) {
            for (dword, reg) in request.written.iter().zip(tuple.parts()) {
                if let Some(value) = dword.value().filter(|&value| self.liveness.is_live_after(value, step)) {
                    self.state.put(value, Location::Reg(reg));
                }
            }
        }
    }

    /// Gathers the copies that take values out of registers that were only lent to the instruction.
    fn leave_other_duties(&mut self, step: Step) {
        let lent = self.claims.regs.iter().filter(|&&reg| self.pool.has_other_duty(reg));
        let displaced: Displaced = lent.filter_map(|&reg| Some((self.state.vacate(reg)?, reg))).collect();
        self.claims.clear();
        self.rescue(displaced, None, step);
    }

    /// Sends every live value home, and gives the successor's PHIs their inputs.
    fn go_home(&mut self, live: &BlockLiveness, edits: &mut Vec<Edit>) {
        let kept = live.live_out.iter().map(|&value| (value, Dword::new(self.pool.bank, value)));
        let moves = kept.chain(live.copies.iter().copied());
        for (result, input) in moves.clone() {
            let to = self.plan.home(result);
            self.copies.extend(self.state.source_for(input, to).map(|from| Copy { to, from }));
        }
        moves.clone().filter_map(|(_, input)| input.value()).for_each(|value| self.state.forget(value));
        if !self.copies.is_empty() {
            moves.clone().for_each(|(result, _)| self.state.put(result, self.plan.home(result)));
            self.flush(edits);
            moves.for_each(|(result, _)| self.state.forget(result));
        }
    }

    /// Turns the gathered copies into edits. The state must be that after them.
    fn flush(&mut self, edits: &mut Vec<Edit>) {
        if self.copies.is_empty() {
            return;
        }
        let sources: RegSet = self.copies.iter().filter_map(|copy| copy.from.location()?.reg()).collect();
        let file = self.pool.files()[0];
        let is_free = |&reg: &Reg| {
            self.state.holder(reg).is_none() && !self.claims.on(reg).is_taken() && !sources.overlaps(reg)
        };
        let scratch = Scratch {
            free: self.pool.in_file(file).filter(is_free).take(2).collect(),
            borrowed: self.pool.in_file(file).next().unwrap_or(Reg::new(file, 0, 1)),
            slots: [0, 1].map(|extra| Location::slot(self.pool.bank, self.state.fresh_slot + extra)),
        };
        let first = edits.len();
        parallel_copy::resolve(&self.copies, self.pool.target, &scratch, edits);
        self.copies.clear();
        let written = edits[first..].iter().filter_map(|edit| match edit {
            Edit::Move { to, .. } => to.slot_number(),
            _ => None,
        });
        self.slots = written.fold(self.slots, |slots, slot| slots.max(slot + 1));
    }
}
