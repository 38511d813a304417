//! Whole-wave and whole-quad mode, in which inactive lanes run too.
//!
//! As in LLVM's `SIWholeQuadMode`, all that `llvm.amdgcn.strict.wwm` depends on runs in every lane, back to
//! each `llvm.amdgcn.set.inactive`. That has a meaning only for operations without effects. Any other, and
//! whole-quad mode, settles nothing unless the lanes in question are active anyway.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use wavecheck_ir::{self as ir, Function, InstId, Module};

use super::intrinsic::{Found, Site};
use super::{Lowered, Lowerer, Slots};
use crate::code::{Company, Op, Slot};
use crate::value::{Scalar, Value};

/// The intrinsics, besides those of arithmetic, that mean the same in whichever lanes they run.
const LANE_BLIND: [&str; 10] = [
    "update.dpp",
    "mov.dpp",
    "permlane",
    "ds.swizzle",
    "ds.bpermute",
    "readlane",
    "writelane",
    "mbcnt",
    "strict.wwm",
    "wwm",
];
const SET_INACTIVE: &str = "llvm.amdgcn.set.inactive";

/// How each value of a function that runs in every lane gets there.
pub(super) type WholeWave = FxHashMap<ir::Value, Reach>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// It is computed in every lane.
    Computed,
    /// Something has to be true of inactive lanes that the IR does not say.
    Unknown,
}

pub(super) fn whole_wave_values(module: &Module, function: &Function) -> WholeWave {
    let name = |inst: InstId| function[inst].as_call().and_then(|call| module.intrinsic(call));
    let is_root = |&inst: &InstId| matches!(name(inst), Some("llvm.amdgcn.strict.wwm" | "llvm.amdgcn.wwm"));
    let mut pending = Vec::from_iter(function.insts().filter(is_root).map(ir::Value::from));
    let mut values = WholeWave::default();
    while let Some(value) = pending.pop() {
        let ir::Value::Inst(inst) = value else {
            values.insert(value, Reach::Computed);
            continue;
        };
        let is_pure = match (&function[inst].op, name(inst)) {
            (_, Some(SET_INACTIVE)) => true,
            (_, Some(name)) => match name.strip_prefix("llvm.amdgcn.") {
                Some(name) => LANE_BLIND.iter().any(|start| name.starts_with(start)),
                None => !name.starts_with("llvm.masked."),
            },
            (op, None) => {
                use ir::Op::{Alloca, AtomicRmw, Call, CmpXchg, Load, Phi};
                !matches!(
                    op,
                    Call(_) | Load { .. } | AtomicRmw { .. } | CmpXchg { .. } | Alloca { .. } | Phi(_)
                )
            }
        };
        if values.insert(value, if is_pure { Reach::Computed } else { Reach::Unknown }).is_none() {
            let skipped = usize::from(name(inst) == Some(SET_INACTIVE));
            pending.extend(function[inst].op.operands().into_iter().skip(skipped));
        }
    }
    values
}

impl Lowerer<'_> {
    /// Lowers an instruction for the lanes that it runs in.
    pub(super) fn in_its_lanes(&mut self, id: InstId) -> Lowered<Slots> {
        let name = || self.scope.function[id].as_call().and_then(|call| self.module.intrinsic(call));
        match self.scope.whole_wave.get(&id.into()).filter(|_| name() != Some(SET_INACTIVE)) {
            Some(Reach::Computed) => {
                self.emit(Op::AllLanes);
                let result = self.instruction(id);
                self.emit(Op::OwnLanes);
                return result;
            }
            Some(Reach::Unknown) => self.emit(Op::GuessUnless(Company::WholeWave)),
            None => {}
        }
        self.instruction(id)
    }

    /// Makes the parameters that inactive lanes read undefined there.
    pub(super) fn widen_parameters(&mut self) {
        for index in 0..self.scope.params.len() {
            if self.scope.whole_wave.contains_key(&ir::Value::Param(index as u32)) {
                let own = self.scope.params[index].take();
                self.scope.params[index] = own.map(|own| self.only_in_active_lanes(&own));
            }
        }
    }

    pub(super) fn only_in_active_lanes(&mut self, value: &[Slot]) -> Slots {
        let widen = |&own: &Slot| {
            let undefined = self.constant(own.ty, Value::UNDEF);
            self.set_inactive(own, undefined)
        };
        value.iter().map(widen).collect()
    }

    pub(super) fn set_inactive(&mut self, active: Slot, inactive: Slot) -> Slot {
        self.emit(Op::AllLanes);
        let result = self.copy_of(inactive);
        self.emit(Op::OwnLanes);
        self.assign(result, active);
        result
    }

    pub(super) fn mode_intrinsic(&mut self, site: &Site) -> Found {
        let company = match &site.name["amdgcn.".len()..] {
            "set.inactive" => {
                let operands = [site.arg(0)?.clone(), site.arg(1)?.clone()];
                return self.each(&operands, |this, pair| this.set_inactive(pair[0], pair[1])).map(Some);
            }
            "strict.wwm" | "wwm" => return site.arg(0).cloned().map(Some),
            "strict.wqm" => Company::WholeQuads,
            "wqm" | "softwqm" => Company::LiveQuads,
            _ => return Ok(None),
        };
        self.emit(Op::GuessUnless(company));
        site.arg(0).cloned().map(Some)
    }

    /// The arguments of a whole-wave function. The first says which lanes called it.
    pub(super) fn whole_wave_arguments(&mut self, others: &[Slot]) -> Slots {
        let [no, yes] = [0, 1].map(|bit| self.number(Scalar::BOOL, bit));
        let mut all: Slots = smallvec![self.set_inactive(yes, no)];
        all.extend(self.only_in_active_lanes(others));
        all
    }
}
