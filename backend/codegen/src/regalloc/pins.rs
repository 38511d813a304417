//! Decides which pins are honoured, and turns them into constraints that the later stages know.
//!
//! An honoured pin becomes a tie to fixed registers, and its result gets those as its home. A hint
//! becomes a tie to any registers. Any other pin dissolves: its result is replaced by its source.

use cranelift_entity::SecondaryMap;
use wavecheck_isa::{Agprs, Reg, RegFile, Target};

use super::Budget;
use super::liveness::Liveness;
use super::pin_report::{PinFate, PinReport};
use super::pool::RegMap;
use super::ranges::{Ranges, Step};
use crate::mir::{Allocation, BlockId, Dword, Function, Inst, Op, Pin, Place, Role, Value};

/// VGPRs for addresses and other values, where pins would otherwise fill the budget.
const UNPINNED_VGPRS: u16 = 32;

/// How far pins bind the allocator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PinMode {
    /// Every pin that can be honoured is.
    #[default]
    Hard,
    /// A pin's registers are the first choice for its value, but never raise the budget.
    Hint,
    /// Pins are ignored.
    Off,
}

/// The decision on each pin of a function.
#[derive(Default)]
pub struct PinPlan {
    decisions: Vec<Decision>,
    /// The results of honoured pins, each with its register, earlier pins first.
    pub homes: Vec<(Value, Reg)>,
    /// The same for hints.
    pub hints: Vec<(Value, Reg)>,
    /// What stands in for a pin's result, where that is not a value in its own right.
    replacements: SecondaryMap<Value, Option<Dword>>,
    /// The budget, if honoured pins have had a say in it.
    budget: Option<Budget>,
}

struct Decision {
    block: BlockId,
    index: usize,
    /// The place of the pin's operands, unless it dissolves.
    place: Option<Place>,
    report: PinReport,
}

/// A pin in its function.
struct Site<'a> {
    pin: Pin,
    inst: &'a Inst,
    block: BlockId,
    index: usize,
    step: Step,
}

/// The registers taken by the pins honoured so far.
struct Claims<'a> {
    liveness: &'a Liveness,
    /// The source of each pin's result.
    sources: SecondaryMap<Value, Option<Dword>>,
    /// The results that each register holds, with their pins' ids.
    holders: RegMap<Vec<(Value, u32)>>,
    /// When each register holds any of them.
    busy: RegMap<Ranges>,
    vgprs: u16,
    agprs: u16,
}

impl PinPlan {
    /// Goes through the pins in text order. Only the limits on pins are taken from `pin_budget`.
    pub fn decide(
        function: &Function,
        liveness: &Liveness,
        budget: Budget,
        pin_budget: Budget,
        mode: PinMode,
    ) -> Self {
        let target = function.machine.target;
        let sites = sites(function, liveness);
        let mut claims = Claims::new(liveness, &sites);
        let mut plan = Self::default();
        for site in &sites {
            let verdict = requested_tuple(site, target, mode).and_then(|reg| match mode {
                PinMode::Hard => claims.claim(site, reg, target, pin_budget, &mut plan).map(|()| reg),
                _ if reg.end() > budget.of(reg.file).min(pin_budget.pin_limit(reg.file)) => {
                    Err(PinFate::OverBudget)
                }
                _ => {
                    plan.hints.extend(site.results().map(|(offset, value)| (value, reg.part(offset))));
                    Ok(reg)
                }
            });
            plan.record(site, verdict, mode);
        }
        plan.budget = Some(claims.reshape(budget, pin_budget.pin_vgprs, target));
        plan
    }

    fn record(&mut self, site: &Site, verdict: Result<Reg, PinFate>, mode: PinMode) {
        if verdict.is_err() {
            for (offset, result) in site.results() {
                self.replacements[result] = Some(site.inst.operands[1].dwords[usize::from(offset)]);
            }
        }
        let place =
            verdict.ok().map(|reg| if mode == PinMode::Hard { Place::Fixed(reg) } else { Place::AnyVector });
        let fate = verdict.map_or_else(|fate| fate, PinFate::Honoured);
        let report = PinReport { id: site.pin.id, line: site.inst.line, requested: site.requested(), fate };
        self.decisions.push(Decision { block: site.block, index: site.index, place, report });
    }

    pub fn budget(&self, unpinned: Budget) -> Budget {
        self.budget.unwrap_or(unpinned)
    }

    /// The function with each pin as a tied pair, or as no operands at all.
    pub fn rewrite(&mut self, function: &Function) -> Function {
        let mut function = function.clone();
        for decision in &self.decisions {
            let operands = &mut function.blocks[decision.block].insts[decision.index].operands;
            let (Some(place), [result, source]) = (decision.place, &mut operands[..]) else {
                operands.clear();
                continue;
            };
            (result.place, source.place, source.role) = (place, place, Role::TiedUse(0));
            for (result, source) in result.dwords.iter_mut().zip(&mut source.dwords) {
                // An equal value already holds this register, so the pin only reads it.
                if let Some(holder) = result.value().and_then(|value| self.replacements[value]) {
                    (*result, *source) = (Dword::Undef, holder);
                }
            }
        }
        for block in function.blocks.values_mut() {
            let inputs = block.phis.iter_mut().flat_map(|phi| &mut phi.inputs).map(|(_, input)| input);
            let operands = block.insts.iter_mut().flat_map(|inst| &mut inst.operands);
            for dword in inputs.chain(operands.flat_map(|operand| &mut operand.dwords)) {
                *dword = follow(&mut self.replacements, *dword);
            }
        }
        function
    }

    /// Leaves registers only on the pins whose values are where they asked to be.
    pub fn conclude(self, allocation: &mut Allocation) -> Vec<PinReport> {
        let conclude = |Decision { block, index, mut report, .. }| {
            let regs = &mut allocation.blocks[block].insts[index].regs;
            if matches!(report.fate, PinFate::Honoured(reg) if regs.first() != Some(&reg)) {
                report.fate = PinFate::NotPreferred;
                regs.clear();
            }
            report
        };
        self.decisions.into_iter().map(conclude).collect()
    }
}

fn sites<'a>(function: &'a Function, liveness: &Liveness) -> Vec<Site<'a>> {
    let mut sites = Vec::new();
    for (block, contents) in &function.blocks {
        for (index, inst) in contents.insts.iter().enumerate() {
            if let Op::Pin(pin) = inst.op {
                sites.push(Site { pin, inst, block, index, step: liveness.blocks[block].step(index) });
            }
        }
    }
    sites.sort_by_key(|site| site.pin.id);
    sites
}

fn requested_tuple(site: &Site, target: Target, mode: PinMode) -> Result<Reg, PinFate> {
    let (Pin { file, first, .. }, dwords) = (site.pin, site.dwords());
    if mode == PinMode::Off {
        return Err(PinFate::Off);
    }
    if file == RegFile::Agpr && !target.has_agprs() {
        return Err(PinFate::NoAgprs);
    }
    if !(1..=Reg::MAX_DWORDS.into()).contains(&dwords) {
        return Err(PinFate::NotATuple);
    }
    let last_start = i64::from(target.addressable(file)) - dwords;
    if !(0..=last_start).contains(&first) {
        return Err(PinFate::OutOfRange);
    }
    let reg = Reg::new(file, first as u16, dwords as u8);
    let is_aligned = reg.index.is_multiple_of(target.tuple_alignment(file, reg.dwords));
    if is_aligned { Ok(reg) } else { Err(PinFate::Misaligned) }
}

/// The end of the chain of links that starts at `start`, which is shortened for the next time.
fn follow(links: &mut SecondaryMap<Value, Option<Dword>>, start: Dword) -> Dword {
    let mut end = start;
    while let Some(next) = end.value().and_then(|value| links[value]) {
        end = next;
    }
    if let Some(value) = start.value().filter(|_| end != start) {
        links[value] = Some(end);
    }
    end
}

impl Site<'_> {
    fn dwords(&self) -> i64 {
        self.inst.operands[0].dwords.len() as i64
    }

    fn results(&self) -> impl Iterator<Item = (u8, Value)> {
        self.inst.operands[0].values()
    }

    fn requested(&self) -> String {
        let (letter, first) = (self.pin.file.letter(), self.pin.first);
        match self.dwords() {
            0 | 1 => format!("{letter}{first}"),
            dwords => format!("{letter}[{first}:{}]", first.saturating_add(dwords - 1)),
        }
    }
}

impl<'a> Claims<'a> {
    fn new(liveness: &'a Liveness, sites: &[Site]) -> Self {
        let mut sources = SecondaryMap::new();
        for site in sites {
            for (offset, result) in site.results() {
                sources[result] = Some(site.inst.operands[1].dwords[usize::from(offset)]);
            }
        }
        Self { liveness, sources, holders: RegMap::default(), busy: RegMap::default(), vgprs: 0, agprs: 0 }
    }

    fn claim(
        &mut self,
        site: &Site,
        reg: Reg,
        target: Target,
        budget: Budget,
        plan: &mut PinPlan,
    ) -> Result<(), PinFate> {
        let (vgprs, agprs) = match reg.file {
            RegFile::Agpr => (self.vgprs, self.agprs.max(reg.end())),
            _ => (self.vgprs.max(reg.end()), self.agprs),
        };
        if reg.end() > budget.pin_limit(reg.file) || total(target, vgprs, agprs) > budget.pin_total {
            return Err(PinFate::OverBudget);
        }
        let equals =
            site.results().map(|(offset, result)| self.equal_holder(result, reg.part(offset), site.step));
        let equals: Vec<Option<Value>> = equals.collect::<Result<_, _>>()?;
        for ((offset, result), equal) in site.results().zip(equals) {
            self.holders[reg.part(offset)].push((result, site.pin.id));
            self.busy[reg.part(offset)].insert_all(&self.liveness.ranges[result]);
            match equal {
                Some(holder) => plan.replacements[result] = Some(Dword::Vector(holder)),
                None => plan.homes.push((result, reg.part(offset))),
            }
        }
        (self.vgprs, self.agprs) = (vgprs, agprs);
        Ok(())
    }

    /// Fails if a different value is in `reg` while `result` is live. Otherwise finds an equal value
    /// that is there already when `result` is defined, and stays there.
    fn equal_holder(&mut self, result: Value, reg: Reg, step: Step) -> Result<Option<Value>, PinFate> {
        let ranges = &self.liveness.ranges;
        if !self.busy[reg].overlaps(&ranges[result]) {
            return Ok(None);
        }
        let mut equal = None;
        for &(holder, id) in self.holders[reg].iter().rev() {
            if ranges[holder].overlaps(&ranges[result]) {
                let mut origin = |value| follow(&mut self.sources, Dword::Vector(value));
                if origin(holder) != origin(result) {
                    return Err(PinFate::Held(id));
                }
                equal = equal.or(ranges[holder].contains(step.write()).then_some(holder));
            }
        }
        Ok(equal)
    }

    /// Raises each file's budget to cover its pins, at the other file's expense if need be. If
    /// there is room to spare, it also leaves some VGPRs beside the pinned ones.
    fn reshape(&self, budget: Budget, pin_vgprs: u16, target: Target) -> Budget {
        let (mut vgprs, mut agprs) = (budget.vgprs.max(self.vgprs), budget.agprs.max(self.agprs));
        let is_raised = (vgprs, agprs) != (budget.vgprs, budget.agprs);
        let is_over = |vgprs, agprs| is_raised && total(target, vgprs, agprs) > budget.pin_total;
        while is_over(vgprs, agprs) && agprs > self.agprs {
            agprs -= 1;
        }
        while is_over(vgprs, agprs) && vgprs > self.vgprs {
            vgprs -= 1;
        }
        let pinned = (0..self.vgprs).filter(|&index| !self.busy[Reg::vgpr(index)].is_empty()).count() as u16;
        let wanted = if pinned == 0 { 0 } else { pin_vgprs.min(pinned + UNPINNED_VGPRS) };
        while vgprs < wanted && total(target, vgprs + 1, agprs) <= budget.pin_total {
            vgprs += 1;
        }
        Budget { vgprs, agprs, ..budget }
    }
}

fn total(target: Target, vgprs: u16, agprs: u16) -> u16 {
    match target.facts().agprs {
        Agprs::Unified if agprs > 0 => vgprs.next_multiple_of(4) + agprs,
        _ => vgprs + agprs,
    }
}

impl Budget {
    fn pin_limit(self, file: RegFile) -> u16 {
        if file == RegFile::Agpr { self.pin_agprs } else { self.pin_vgprs }
    }
}
