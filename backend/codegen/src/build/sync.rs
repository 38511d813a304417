//! The memory model: what each target must wait for, write back and invalidate at each scope.

use wavecheck_isa::{
    self as isa, Arch, Control, Features, Flags, Mem, Modifiers, Opcode, Scope, Space, Target,
};

use super::Builder;
use crate::mir::{Drain, Inst, Op};

/// The barrier that all the waves of a workgroup share, from gfx12 on.
const WORKGROUP_BARRIER: isa::Operand = isa::Operand::Imm(-1);

/// The threads that an operation synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SyncScope {
    Wave,
    Workgroup,
    Agent,
    System,
}

/// A cache operation, with the narrowest scope that needs it.
type CacheRule = (SyncScope, Mem);

/// A target's write-back before a release, and its invalidations after an acquire.
fn cache_rules(target: Target) -> (Option<CacheRule>, &'static [CacheRule]) {
    use {Mem::*, SyncScope::*};
    match target.arch() {
        Arch::Vega | Arch::Cdna1 => (None, &[(Agent, BufferWbinvl1Vol)]),
        Arch::Cdna2 => (Some((System, BufferWbl2)), &[(System, BufferInvl2), (Agent, BufferWbinvl1Vol)]),
        Arch::Cdna3 | Arch::Cdna4 => (Some((Agent, BufferWbl2)), &[(Agent, BufferInv)]),
        Arch::Rdna1 | Arch::Rdna2 | Arch::Rdna3 => {
            (None, &[(Agent, BufferGl1Inv), (Workgroup, BufferGl0Inv)])
        }
        Arch::Rdna4 => (Some((System, GlobalWb)), &[(Workgroup, GlobalInv)]),
        Arch::Cdna5 => (Some((Agent, GlobalWb)), &[(Agent, GlobalInv)]),
    }
}

impl Builder {
    /// Makes earlier accesses visible to the scope.
    pub fn release(&mut self, scope: SyncScope) {
        self.drain(scope);
        if let Some((_, write_back)) = cache_rules(self.machine.target).0.filter(|&(from, _)| scope >= from) {
            self.cache_operation(write_back, scope);
            self.drain(scope);
        }
    }

    /// Makes later loads see what the scope has released.
    pub fn acquire(&mut self, scope: SyncScope) {
        self.drain(scope);
        for &(_, invalidate) in cache_rules(self.machine.target).1.iter().filter(|&&(from, _)| scope >= from)
        {
            self.cache_operation(invalidate, scope);
        }
    }

    /// Keeps an atomic store from being replayed along with the accesses before it, where that can happen.
    pub fn end_replay_group(&mut self) {
        if self.machine.has(Features::TRANSLATION_COUNTER) {
            self.drain(SyncScope::Workgroup);
        }
    }

    pub fn barrier(&mut self) {
        if Opcode::from(Control::Barrier).exists_on(self.machine.target) {
            return self.effect(isa::Inst::new(Control::Barrier, []));
        }
        self.effect(isa::Inst::new(Control::BarrierSignal, [WORKGROUP_BARRIER]));
        self.effect(isa::Inst::new(Control::BarrierWait, [WORKGROUP_BARRIER]));
    }

    /// The modifiers that take an access past the caches which its scope does not share.
    pub(super) fn coherence(&self, opcode: Opcode, scope: Option<SyncScope>) -> Modifiers {
        let Some(scope) =
            scope.filter(|_| matches!(opcode.space(), Some(Space::Global | Space::Flat | Space::Buffer)))
        else {
            return Modifiers::default();
        };
        let mut mods = self.scope_modifiers(scope);
        // Each bit that takes a load past a cache, and the narrowest scope that does not share that cache.
        let bypasses: &[_] = match (self.machine.target.arch(), opcode) {
            (Arch::Vega | Arch::Cdna1 | Arch::Cdna2, Opcode::Load(_)) => &[(Flags::GLC, SyncScope::Agent)],
            (Arch::Rdna1 | Arch::Rdna2, Opcode::Load(_)) => {
                &[(Flags::GLC, SyncScope::Workgroup), (Flags::DLC, SyncScope::Agent)]
            }
            (Arch::Rdna3, Opcode::Load(_)) => &[(Flags::GLC, SyncScope::Workgroup)],
            _ => &[],
        };
        mods.flags.extend(bypasses.iter().filter(|&&(_, from)| scope >= from).map(|&(flag, _)| flag));
        // An atomic's `sc0` says that it returns, and its `sc1` that the scope is the system.
        if matches!(opcode, Opcode::Atomic(_)) {
            mods.flags &= if scope == SyncScope::System { Flags::SC1 } else { Flags::empty() };
        }
        mods
    }

    fn scope_modifiers(&self, scope: SyncScope) -> Modifiers {
        let mut mods = Modifiers::default();
        match self.machine.target.arch() {
            Arch::Cdna3 | Arch::Cdna4 => {
                mods.flags =
                    [Flags::empty(), Flags::GLC, Flags::SC1, Flags::GLC | Flags::SC1][scope as usize];
            }
            Arch::Rdna4 => mods.scope = [Scope::Cu, Scope::Se, Scope::Device, Scope::System][scope as usize],
            Arch::Cdna5 => mods.scope = [Scope::Cu, Scope::Cu, Scope::Device, Scope::System][scope as usize],
            _ => {}
        }
        mods
    }

    fn cache_operation(&mut self, opcode: Mem, scope: SyncScope) {
        self.effect(isa::Inst::new(opcode, []).with_mods(self.scope_modifiers(scope)));
    }

    /// Waits for all earlier accesses, unless only the wave itself is watching.
    pub fn drain(&mut self, scope: SyncScope) {
        if scope > SyncScope::Wave {
            self.push(Inst::new(Op::Drain(Drain { loads: true, stores: true, lds: true }), Vec::new()));
        }
    }
}
