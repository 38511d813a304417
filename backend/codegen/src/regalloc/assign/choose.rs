//! Chooses registers for one instruction's operands, at the least cost in copies that it readily finds.

use std::cmp::Reverse;

use smallvec::SmallVec;
use wavecheck_isa::{Reg, RegFile};

use super::claims::{Claims, Request};
use super::exact;
use super::state::State;
use crate::mir::{Dword, Inst, Location, Value};
use crate::regalloc::liveness::Liveness;
use crate::regalloc::plan::Plan;
use crate::regalloc::pool::Pool;
use crate::regalloc::ranges::{Range, Step};
use crate::{Error, ErrorKind};

/// Overwriting a spare copy of a value.
const DROP: u32 = 1;
const COPY: u32 = 2;
/// Using a register above all homes, which raises the function's count.
const GROW: u32 = 3;
/// Sending a value home early, or to a slot that it will need anyway.
const SEND_HOME: u32 = 4;
/// Moving a value out of its home, and later back.
const EVICT: u32 = 8;
const EVICT_PINNED: u32 = 64;

/// How many points ahead a homeless value looks for the rightful occupant of a register.
const LOOKAHEAD: u32 = 32;

pub type Choice = SmallVec<[Reg; 4]>;

pub struct Chooser<'a> {
    pub inst: &'a Inst,
    pub step: Step,
    pub state: &'a State,
    pub liveness: &'a Liveness,
    pub plan: &'a Plan,
    pub pool: &'a Pool,
}

impl Chooser<'_> {
    /// A tuple for each request, all granted in `claims`.
    pub fn choose(&self, requests: &[Request], claims: &mut Claims) -> Result<Choice, Error> {
        self.grant_fixed(requests, claims)?;
        if let Some(choice) = self.choose_greedily(requests, claims) {
            return Ok(choice);
        }
        self.grant_fixed(requests, claims)?;
        let choice =
            exact::pack(requests, self.inst, claims, self.pool).ok_or_else(|| self.too_many(requests))?;
        requests.iter().zip(&choice).for_each(|(request, &tuple)| claims.grant(request, tuple));
        Ok(choice)
    }

    /// Starts `claims` afresh with the fixed operands.
    fn grant_fixed(&self, requests: &[Request], claims: &mut Claims) -> Result<(), Error> {
        claims.clear();
        for request in requests {
            let Some(tuple) = request.fixed() else { continue };
            if !claims.permit(request, tuple) {
                let kind =
                    if self.inst.is_asm() { ErrorKind::InvalidConstraint } else { ErrorKind::Internal };
                return Err(Error::new(kind, format!("`{{{tuple}}}` overlaps another operand's registers")));
            }
            claims.grant(request, tuple);
        }
        Ok(())
    }

    /// Operands that cost nothing where they are stay there. The others choose, widest first.
    fn choose_greedily(&self, requests: &[Request], claims: &mut Claims) -> Option<Choice> {
        let mut choice = Choice::new();
        let mut remaining: SmallVec<[usize; 4]> = SmallVec::new();
        for (index, request) in requests.iter().enumerate() {
            let tuple = request.fixed().or_else(|| {
                let tuple = self.free_tuple(request, claims)?;
                claims.grant(request, tuple);
                Some(tuple)
            });
            remaining.extend(tuple.is_none().then_some(index));
            choice.push(tuple.unwrap_or(Reg::NULL));
        }
        remaining.sort_by_key(|&index| (Reverse(requests[index].width()), requests[index].read.is_empty()));
        for index in remaining {
            choice[index] = self.cheapest_tuple(&requests[index], claims)?;
            claims.grant(&requests[index], choice[index]);
        }
        Some(choice)
    }

    /// The registers that a request is in already or, for a result, that are its home.
    fn free_tuple(&self, request: &Request, claims: &Claims) -> Option<Reg> {
        let is_free = |tuple: &Reg| {
            self.is_possible(request, *tuple, claims) && self.cost(request, *tuple, claims) == 0
        };
        self.obvious_tuples(request).find(is_free)
    }

    /// The tuples that suit the first value that the request writes, or the first that it reads.
    fn obvious_tuples(&self, request: &Request) -> impl Iterator<Item = Reg> {
        let first_value = |dwords: &[Dword]| {
            dwords.iter().zip(0u16..).find_map(|(dword, offset)| Some((dword.value()?, offset)))
        };
        let home = first_value(request.written).map(|(value, offset)| (self.plan.home(value), offset));
        let places = first_value(request.read)
            .into_iter()
            .flat_map(|(value, offset)| self.state.places(value).iter().map(move |&place| (place, offset)));
        let width = request.width();
        home.into_iter().chain(places).filter_map(move |(place, offset)| {
            place.reg().and_then(|reg| Some(Reg::new(reg.file, reg.index.checked_sub(offset)?, width)))
        })
    }

    fn cheapest_tuple(&self, request: &Request, claims: &Claims) -> Option<Reg> {
        let mut best: Option<(u32, Reg)> = None;
        let mut consider = |tuple: Reg| {
            let cost = self.is_possible(request, tuple, claims).then(|| self.cost(request, tuple, claims));
            if let Some(cost) = cost.filter(|&cost| best.is_none_or(|(least, _)| cost < least)) {
                best = Some((cost, tuple));
            }
            cost.is_some()
        };
        self.obvious_tuples(request).for_each(|tuple| _ = consider(tuple));
        for file in self.pool.files_for(request.place) {
            let alignment = self.pool.target.tuple_alignment(file, request.width());
            for index in (0..self.pool.limit(file)).step_by(alignment.into()) {
                let tuple = Reg::new(file, index, request.width());
                if consider(tuple) && self.is_untouched(tuple, claims) {
                    break;
                }
            }
        }
        best.map(|(_, tuple)| tuple)
    }

    /// Whether a tuple is so far up its file that none above it can be cheaper.
    fn is_untouched(&self, tuple: Reg, claims: &Claims) -> bool {
        tuple.index >= self.plan.occupancy.end(tuple.file)
            && tuple.parts().all(|reg| self.state.holder(reg).is_none() && !claims.on(reg).is_taken())
    }

    fn is_possible(&self, request: &Request, tuple: Reg, claims: &Claims) -> bool {
        let minds_clobbers = self.inst.is_asm() || !request.written.is_empty();
        request.place.admits(tuple.file)
            && tuple.index.is_multiple_of(self.pool.target.tuple_alignment(tuple.file, tuple.dwords))
            && tuple.end() <= request.limit
            && self.pool.allows(tuple)
            && !(minds_clobbers
                && self.inst.clobbers.as_ref().is_some_and(|clobbers| clobbers.overlaps(tuple)))
            && claims.permit(request, tuple)
    }

    fn cost(&self, request: &Request, tuple: Reg, claims: &Claims) -> u32 {
        let cost_of_part = |offset: u8| {
            let reg = tuple.part(offset);
            let read = request.read.get(usize::from(offset)).copied();
            let is_loaded =
                read.is_some_and(|dword| !self.state.holds(reg, dword) && claims.on(reg).read != read);
            let result = request.written.get(usize::from(offset)).and_then(|dword| dword.value());
            let home = result.map(|value| self.plan.home(value));
            // Whatever is in the way of a result's home is a guest, and would have to leave anyway.
            if home == Some(Location::Reg(reg)) || (!is_loaded && home.is_none()) {
                return if is_loaded { COPY } else { 0 };
            }
            let copies = u32::from(is_loaded) + u32::from(home.is_some_and(|home| home.reg().is_some()));
            let holder = self
                .state
                .holder(reg)
                .filter(|&value| is_loaded || self.liveness.is_live_after(value, self.step));
            COPY * copies
                + holder.map_or(0, |value| self.cost_of_displacing(value, reg))
                + if reg.index >= self.plan.occupancy.end(reg.file) { GROW } else { 0 }
                + if result.is_some_and(|value| self.is_wanted_soon(reg, value)) { COPY } else { 0 }
        };
        (0..tuple.dwords).map(cost_of_part).sum()
    }

    fn cost_of_displacing(&self, value: Value, reg: Reg) -> u32 {
        if self.plan.home(value) == Location::Reg(reg) {
            return if self.plan.pinned.contains(value) { EVICT_PINNED } else { EVICT };
        }
        if self.state.places(value).len() > 1 { DROP } else { SEND_HOME }
    }

    /// Whether `reg` is about to be someone's home while `value` would still be in it.
    fn is_wanted_soon(&self, reg: Reg, value: Value) -> bool {
        !self.plan.occupancy.is_free_in(reg, stay(self.liveness, value, self.step))
    }

    fn too_many(&self, requests: &[Request]) -> Error {
        let what = if self.inst.is_asm() { "inline asm" } else { "an instruction" };
        let constraints =
            requests.iter().map(|request| format!("{} x {}", request.width(), request.constraint()));
        let limits =
            self.pool.files().iter().map(|&file| format!("{} {}", self.pool.limit(file), plural(file)));
        let (constraints, limits): (Vec<_>, Vec<_>) = (constraints.collect(), limits.collect());
        let (constraints, limits) = (constraints.join(", "), limits.join(" and "));
        let message =
            format!("the operands of {what} ({constraints}) cannot be placed in a budget of {limits}");
        Error::new(ErrorKind::DoesNotFit, message)
    }
}

/// Roughly the points at which a value would occupy a register that it enters at `step`.
pub fn stay(liveness: &Liveness, value: Value, step: Step) -> Range {
    let last = liveness.ranges[value].hull().map_or(0, |hull| hull.end);
    Range { start: step.write(), end: last.clamp(step.end(), step.end() + LOOKAHEAD) }
}

fn plural(file: RegFile) -> &'static str {
    match file {
        RegFile::Sgpr => "SGPRs",
        RegFile::Vgpr => "VGPRs",
        RegFile::Agpr => "AGPRs",
    }
}
