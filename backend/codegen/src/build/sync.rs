//! The memory model: what each target must wait for, write back and invalidate at each scope.

use wavecheck_isa::{self as isa, Control, Flags, Generation, Mem, Modifiers, Opcode, Scope, Space, Target};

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
    match target {
        Target::Gfx908 => (None, &[(Agent, BufferWbinvl1Vol)]),
        Target::Gfx90a => (Some((System, BufferWbl2)), &[(System, BufferInvl2), (Agent, BufferWbinvl1Vol)]),
        Target::Gfx942 | Target::Gfx950 => (Some((Agent, BufferWbl2)), &[(Agent, BufferInv)]),
        Target::Gfx1100 => (None, &[(Agent, BufferGl1Inv), (Workgroup, BufferGl0Inv)]),
        Target::Gfx1201 => (Some((System, GlobalWb)), &[(Workgroup, GlobalInv)]),
        Target::Gfx1250 => (Some((Agent, GlobalWb)), &[(Agent, GlobalInv)]),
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
        if Opcode::from(Control::WaitXcnt).exists_on(self.machine.target) {
            self.drain(SyncScope::Workgroup);
        }
    }

    pub fn barrier(&mut self) {
        if self.machine.target.generation() < Generation::Gfx12 {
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
        let bypassed_from = match (self.machine.target, opcode) {
            (Target::Gfx908 | Target::Gfx90a, Opcode::Load(_)) => Some(SyncScope::Agent),
            (Target::Gfx1100, Opcode::Load(_)) => Some(SyncScope::Workgroup),
            _ => None,
        };
        if bypassed_from.is_some_and(|from| scope >= from) {
            mods.flags |= Flags::GLC;
        }
        // An atomic's `sc0` says that it returns, and its `sc1` that the scope is the system.
        if matches!(opcode, Opcode::Atomic(_)) {
            mods.flags &= if scope == SyncScope::System { Flags::SC1 } else { Flags::empty() };
        }
        mods
    }

    fn scope_modifiers(&self, scope: SyncScope) -> Modifiers {
        let mut mods = Modifiers::default();
        match self.machine.target {
            Target::Gfx942 | Target::Gfx950 => {
                mods.flags =
                    [Flags::empty(), Flags::GLC, Flags::SC1, Flags::GLC | Flags::SC1][scope as usize];
            }
            Target::Gfx1201 => {
                mods.scope = [Scope::Cu, Scope::Se, Scope::Device, Scope::System][scope as usize]
            }
            Target::Gfx1250 => {
                mods.scope = [Scope::Cu, Scope::Cu, Scope::Device, Scope::System][scope as usize]
            }
            Target::Gfx908 | Target::Gfx90a | Target::Gfx1100 => {}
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
