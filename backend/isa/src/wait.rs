//! Wait counters, and the instructions that wait on them.

use smallvec::SmallVec;

use crate::{Control, Features, Generation, Inst, Opcode, Operand, Reg, Target};

/// A class of outstanding operations. Older targets count several classes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    /// `vmcnt` or `loadcnt`.
    Load,
    /// `vscnt` or `storecnt`.
    Store,
    /// `lgkmcnt` or `dscnt`.
    Lds,
    /// `kmcnt`: scalar loads and messages.
    Scalar,
    Export,
    Async,
    Tensor,
    /// `xcnt`: address translations.
    Translation,
}

impl Counter {
    pub const ALL: [Counter; 8] = [
        Self::Load,
        Self::Store,
        Self::Lds,
        Self::Scalar,
        Self::Export,
        Self::Async,
        Self::Tensor,
        Self::Translation,
    ];

    /// The counter that counts this class on a target.
    pub fn on(self, target: Target) -> Counter {
        match self {
            Self::Store if !target.has(Features::STORE_COUNTER) => Self::Load,
            Self::Scalar if !target.has(Features::SPLIT_COUNTERS) => Self::Lds,
            _ => self,
        }
    }

    /// The highest count. Waiting for it waits for nothing.
    pub fn limit(self, target: Target) -> u8 {
        match (self.on(target), target.generation()) {
            (Self::Export, _) => 7,
            (Self::Lds, Generation::Gfx9) => 15,
            (Self::Scalar, _) => 31,
            _ => 63,
        }
    }

    /// What the target's assembly calls the counter.
    pub fn name(self, target: Target) -> &'static str {
        let names = match target.has(Features::SPLIT_COUNTERS) {
            true => ["loadcnt", "storecnt", "dscnt", "kmcnt", "expcnt", "asynccnt", "tensorcnt", "xcnt"],
            false => ["vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", "expcnt", "asynccnt", "tensorcnt", "xcnt"],
        };
        names[self.on(target) as usize]
    }
}

/// For each of a target's counters, how many operations may still be outstanding after a wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waits([Option<u8>; Counter::ALL.len()]);

/// The instructions that wait on one counter, which their last operand gives.
const SINGLE: [(Control, Counter); 12] = [
    (Control::WaitLoadcnt, Counter::Load),
    (Control::WaitStorecnt, Counter::Store),
    (Control::WaitDscnt, Counter::Lds),
    (Control::WaitKmcnt, Counter::Scalar),
    (Control::WaitExpcnt, Counter::Export),
    (Control::WaitAsynccnt, Counter::Async),
    (Control::WaitTensorcnt, Counter::Tensor),
    (Control::WaitXcnt, Counter::Translation),
    (Control::WaitcntVscnt, Counter::Store),
    (Control::WaitcntVmcnt, Counter::Load),
    (Control::WaitcntLgkmcnt, Counter::Lds),
    (Control::WaitcntExpcnt, Counter::Export),
];

impl Waits {
    /// What an instruction waits for, if it is a wait on counters.
    pub fn of(inst: &Inst, target: Target) -> Option<Waits> {
        let Opcode::Control(op) = inst.opcode else { return None };
        let imm = inst.operands.last().and_then(|operand| operand.imm()).unwrap_or(0) as u16;
        let mut waits = Waits::default();
        match op {
            Control::Waitcnt => return Some(Self::decode(imm, target)),
            Control::WaitIdle => {
                Counter::ALL.into_iter().for_each(|counter| waits.require(counter, 0, target))
            }
            Control::WaitLoadcntDscnt | Control::WaitStorecntDscnt => {
                let memory = if op == Control::WaitLoadcntDscnt { Counter::Load } else { Counter::Store };
                waits.require(memory, (imm >> 8 & 63).into(), target);
                waits.require(Counter::Lds, (imm & 63).into(), target);
            }
            _ => waits.require(SINGLE.iter().find(|(single, _)| *single == op)?.1, imm.into(), target),
        }
        Some(waits)
    }

    /// Tightens the wait so that at most `count` operations of the class stay outstanding. A count
    /// of [`Counter::limit`] or more asks for nothing.
    pub fn require(&mut self, class: Counter, count: u32, target: Target) {
        if count < class.limit(target).into() {
            let slot = &mut self.0[class.on(target) as usize];
            *slot = Some(slot.map_or(count as u8, |old| old.min(count as u8)));
        }
    }

    /// The count waited for on one of the target's own counters.
    pub fn get(&self, counter: Counter) -> Option<u8> {
        self.0[counter as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.into_iter().filter_map(|counter| Some((counter, self.get(counter)?)))
    }

    /// Instructions that perform the wait.
    pub fn insts(&self, target: Target) -> SmallVec<[Inst; 2]> {
        let imm = |count: u16| Operand::Imm(count.into());
        if target.has(Features::SPLIT_COUNTERS) {
            let single = |counter| {
                SINGLE.iter().find(|(op, of)| *of == counter && Opcode::from(*op).exists_on(target))
            };
            return self
                .iter()
                .filter_map(|(counter, count)| Some(Inst::new(single(counter)?.0, [imm(count.into())])))
                .collect();
        }
        let mut insts = SmallVec::new();
        if Self::COMBINED.into_iter().any(|counter| self.get(counter).is_some()) {
            insts.push(Inst::new(Control::Waitcnt, [imm(self.encode(target))]));
        }
        if let Some(count) = self.get(Counter::Store) {
            insts.push(Inst::new(Control::WaitcntVscnt, [Reg::NULL.into(), imm(count.into())]));
        }
        insts
    }

    /// The counters of `s_waitcnt`, in the order in which it is written.
    pub(crate) const COMBINED: [Counter; 3] = [Counter::Load, Counter::Export, Counter::Lds];
    pub(crate) const COMBINED_NAMES: [&str; 3] = ["vmcnt", "expcnt", "lgkmcnt"];

    /// The immediate of `s_waitcnt`.
    pub(crate) fn encode(&self, target: Target) -> u16 {
        let [vm, exp, lgkm] =
            Self::COMBINED.map(|counter| u16::from(self.get(counter).unwrap_or(counter.limit(target))));
        match target.generation() {
            Generation::Gfx9 | Generation::Gfx10 => (vm & 15) | vm >> 4 << 14 | exp << 4 | lgkm << 8,
            _ => vm << 10 | lgkm << 4 | exp,
        }
    }

    fn decode(imm: u16, target: Target) -> Waits {
        let counts = match target.generation() {
            Generation::Gfx9 => [(imm & 15) | imm >> 14 << 4, imm >> 4 & 7, imm >> 8 & 15],
            Generation::Gfx10 => [(imm & 15) | imm >> 14 << 4, imm >> 4 & 7, imm >> 8 & 63],
            _ => [imm >> 10, imm & 7, imm >> 4 & 63],
        };
        let mut waits = Waits::default();
        for (counter, count) in Self::COMBINED.into_iter().zip(counts) {
            waits.require(counter, count.into(), target);
        }
        waits
    }
}
