//! The attributes that set a function's register budget, and the registers that it can count on.

use std::fmt;

use wavecheck_isa::budget::{self, CURRENT_LLVM, FunctionKind, Request};
use wavecheck_isa::{Agprs, Machine, RegFile};

use crate::Profile;
use crate::dice::Dice;
use crate::families::Mix;
use crate::plan::Plan;

/// The first LLVM that knows `amdgpu-agpr-alloc`.
const AGPR_ALLOC_SINCE: u32 = 21;
/// The calling convention needs v0 to v31.
const MIN_VGPRS: u32 = 32;

/// A least value and perhaps a greatest.
type Bounds = (u32, Option<u32>);

/// A function's budget attributes, which print with a space before each.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    work_group_size: Option<(u32, u32)>,
    pub waves_per_eu: Option<Bounds>,
    pub agpr_alloc: Option<Bounds>,
    /// What every compiler grants both this function and those that call it.
    pub ceilings: Ceilings,
}

/// How many registers of each file, counting from 0.
#[derive(Clone, Copy, Default)]
pub struct Ceilings {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
}

impl Ceilings {
    pub fn of(self, file: RegFile) -> u32 {
        match file {
            RegFile::Sgpr => self.sgprs,
            RegFile::Vgpr => self.vgprs,
            RegFile::Agpr => self.agprs,
        }
    }

    fn min(self, other: Self) -> Self {
        let [sgprs, vgprs, agprs] = RegFile::ALL.map(|file| self.of(file).min(other.of(file)));
        Self { sgprs, vgprs, agprs }
    }
}

impl Attributes {
    pub fn for_kernel(dice: &mut Dice, machine: Machine, threads: u32, mix: &Mix, llvm_major: u32) -> Self {
        let sizes = [None, Some((threads, threads)), Some((1, 256)), Some((1, 512)), Some((1, 1024))];
        let mut chosen = Self { work_group_size: dice.pick(&sizes), ..Self::default() };
        // Small budgets are the cheapest to fill.
        if dice.percent(if mix.has(Profile::Pressure) { 75 } else { 25 }) {
            let most = u32::from(machine.facts().max_waves_per_simd);
            let most = most.min(machine.vgpr_pool() / MIN_VGPRS);
            let least = if dice.flip() { most } else { dice.range(1..=most) };
            chosen.waves_per_eu = Some((least, dice.flip().then_some(least)));
            // Compilers differ on an occupancy that the workgroup size rules out.
            if chosen.request(FunctionKind::Kernel).waves(machine, CURRENT_LLVM).0 != least {
                chosen.waves_per_eu = None;
            }
        }
        chosen.ceilings = chosen.granted(machine, llvm_major, FunctionKind::Kernel);
        if machine.facts().agprs == Agprs::Unified && llvm_major >= AGPR_ALLOC_SINCE && dice.percent(30) {
            let total = chosen.ceilings.vgprs + chosen.ceilings.agprs;
            chosen.agpr_alloc = Some(choose_agpr_alloc(dice, (total - MIN_VGPRS).min(256)));
            chosen.ceilings = chosen.granted(machine, llvm_major, FunctionKind::Kernel);
        }
        chosen
    }

    /// Attributes for a function that this one calls.
    pub fn for_callee(&self, dice: &mut Dice, plan: &Plan) -> Self {
        let mut chosen = *self;
        if dice.percent(25) {
            chosen.waves_per_eu = None;
        }
        let may_split = plan.machine.facts().agprs == Agprs::Unified && plan.llvm_major >= AGPR_ALLOC_SINCE;
        if may_split && dice.percent(if self.agpr_alloc.is_some() { 60 } else { 25 }) {
            chosen.agpr_alloc = Some(choose_agpr_alloc(dice, self.ceilings.agprs));
        }
        let granted = chosen.granted(plan.machine, plan.llvm_major, FunctionKind::Callable);
        Self { ceilings: granted.min(self.ceilings), ..chosen }
    }

    /// Whether this function may call one that was written for another caller.
    pub fn admits(&self, callee: &Self) -> bool {
        let has_agprs_for_it = match (self.agpr_alloc, callee.agpr_alloc) {
            (Some((own, _)), Some((needed, _))) => needed <= own,
            (own, _) => own.is_none(),
        };
        has_agprs_for_it
            && RegFile::ALL.iter().all(|&file| callee.ceilings.of(file) <= self.ceilings.of(file))
    }

    /// Whether there are VGPRs to spare once a call has all the argument registers.
    pub fn allows_calls(&self) -> bool {
        self.ceilings.vgprs >= MIN_VGPRS + 8
    }

    fn request(&self, kind: FunctionKind) -> Request {
        let Self { work_group_size: flat_work_group_size, waves_per_eu, agpr_alloc, .. } = *self;
        Request { kind, flat_work_group_size, waves_per_eu, agpr_alloc, ..Request::default() }
    }

    /// The registers that every LLVM from this version on grants, and the embedded back end too.
    fn granted(&self, machine: Machine, llvm_major: u32, kind: FunctionKind) -> Ceilings {
        let request = self.request(kind);
        let of_version = |major| {
            let budget::Ceilings { sgprs, vgprs, agprs } = budget::llvm_ceilings(machine, major, &request);
            Ceilings { sgprs: sgprs.into(), vgprs: vgprs.into(), agprs: agprs.into() }
        };
        let mut granted =
            (llvm_major..CURRENT_LLVM).map(of_version).fold(of_version(CURRENT_LLVM), Ceilings::min);
        if let Some((least, most)) = self.agpr_alloc {
            // To need more AGPRs than the least is undefined, and the most comes out of the VGPRs.
            let reserved = most.unwrap_or(least).next_multiple_of(4);
            granted.agprs = granted.agprs.min(least);
            granted.vgprs = granted.vgprs.min(request.vector_registers(machine, CURRENT_LLVM) - reserved);
        }
        granted
    }
}

fn choose_agpr_alloc(dice: &mut Dice, limit: u32) -> Bounds {
    let least = if dice.percent(35) { 0 } else { dice.range(0..=limit / 4 * 4) };
    (least, dice.percent(30).then(|| dice.range(least..=limit / 4 * 4)))
}

impl fmt::Display for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = self.work_group_size.map(|(least, most)| (least, Some(most)));
        let named = [
            ("flat-work-group-size", size),
            ("waves-per-eu", self.waves_per_eu),
            ("agpr-alloc", self.agpr_alloc),
        ];
        named.into_iter().try_for_each(|(name, bounds)| match bounds {
            None => Ok(()),
            Some((least, None)) => write!(f, " \"amdgpu-{name}\"=\"{least}\""),
            Some((least, Some(most))) => write!(f, " \"amdgpu-{name}\"=\"{least},{most}\""),
        })
    }
}
