//! The attributes that set a function's register budget and float mode, and the registers that it can count on.

use wavecheck_ir::{Attribute, Function};
use wavecheck_isa::budget::{self, CURRENT_LLVM, Ceilings, FunctionKind, Request};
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

/// The attributes that flush denormals: those of `float`, or those of every type.
pub const DENORMAL_MODES: [&str; 2] = ["denormal-fp-math-f32", "denormal-fp-math"];

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    work_group_size: Option<(u32, u32)>,
    pub waves_per_eu: Option<Bounds>,
    pub agpr_alloc: Option<Bounds>,
    /// One of [`DENORMAL_MODES`], if the function may flush some.
    pub flushes: Option<&'static str>,
    /// What every compiler grants both this function and those that call it.
    ceilings: Ceilings,
}

fn least(a: Ceilings, b: Ceilings) -> Ceilings {
    Ceilings { sgprs: a.sgprs.min(b.sgprs), vgprs: a.vgprs.min(b.vgprs), agprs: a.agprs.min(b.agprs) }
}

/// The registers that every LLVM from this version on grants, and the embedded back end too.
fn granted(request: &Request, machine: Machine, llvm_major: u32) -> Ceilings {
    let of_version = |major| budget::llvm_ceilings(machine, major, request);
    let mut granted = (llvm_major..CURRENT_LLVM).map(of_version).fold(of_version(CURRENT_LLVM), least);
    if let Some((least, most)) = request.agpr_alloc {
        // To need more AGPRs than the least is undefined, and the most comes out of the VGPRs.
        let reserved = most.unwrap_or(least).saturating_add(3) & !3;
        let left = request.vector_registers(machine, CURRENT_LLVM).saturating_sub(reserved);
        granted.agprs = least.min(granted.agprs.into()) as u16;
        granted.vgprs = granted.vgprs.min(left as u16);
    }
    granted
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
        chosen.ceilings = granted(&chosen.request(FunctionKind::Kernel), machine, llvm_major);
        if machine.facts().agprs == Agprs::Unified && llvm_major >= AGPR_ALLOC_SINCE && dice.percent(30) {
            let total = u32::from(chosen.ceilings.vgprs + chosen.ceilings.agprs);
            chosen.agpr_alloc = Some(choose_agpr_alloc(dice, (total - MIN_VGPRS).min(256)));
            chosen.ceilings = granted(&chosen.request(FunctionKind::Kernel), machine, llvm_major);
        }
        Self { flushes: dice.percent(10).then(|| dice.pick(&DENORMAL_MODES)), ..chosen }
    }

    /// What an existing function's attributes say, as far as new statements need to know.
    pub fn of(function: &Function, machine: Machine, llvm_major: u32) -> Self {
        let flushes = function.attrs.iter().any(|attribute| attribute.name().starts_with("denormal"));
        let ceilings = granted(&wavecheck_passes::request(function), machine, llvm_major);
        Self { flushes: flushes.then_some(DENORMAL_MODES[1]), ceilings, ..Self::default() }
    }

    /// How many registers of a file the function can count on, from 0.
    pub fn ceiling(&self, file: RegFile) -> u32 {
        [self.ceilings.sgprs, self.ceilings.vgprs, self.ceilings.agprs][file as usize].into()
    }

    /// Attributes for a function that this one calls.
    pub fn for_callee(&self, dice: &mut Dice, plan: &Plan) -> Self {
        let mut chosen = *self;
        if dice.percent(25) {
            chosen.waves_per_eu = None;
        }
        let may_split = plan.machine.facts().agprs == Agprs::Unified && plan.llvm_major >= AGPR_ALLOC_SINCE;
        if may_split && dice.percent(if self.agpr_alloc.is_some() { 60 } else { 25 }) {
            chosen.agpr_alloc = Some(choose_agpr_alloc(dice, self.ceilings.agprs.into()));
        }
        let own = granted(&chosen.request(FunctionKind::Callable), plan.machine, plan.llvm_major);
        Self { ceilings: least(own, self.ceilings), ..chosen }
    }

    /// Whether this function may call one that was written for another caller.
    pub fn admits(&self, callee: &Self) -> bool {
        let has_agprs_for_it = match (self.agpr_alloc, callee.agpr_alloc) {
            (Some((own, _)), Some((needed, _))) => needed <= own,
            (own, _) => own.is_none(),
        };
        has_agprs_for_it && least(callee.ceilings, self.ceilings) == callee.ceilings
    }

    /// Whether there are VGPRs to spare once a call has all the argument registers.
    pub fn allows_calls(&self) -> bool {
        self.ceiling(RegFile::Vgpr) >= MIN_VGPRS + 8
    }

    fn request(&self, kind: FunctionKind) -> Request {
        let Self { work_group_size: flat_work_group_size, waves_per_eu, agpr_alloc, .. } = *self;
        Request { kind, flat_work_group_size, waves_per_eu, agpr_alloc, ..Request::default() }
    }

    /// As the IR has them, after these keywords.
    pub fn after(&self, keywords: &[&str]) -> wavecheck_ir::Attributes {
        let size = self.work_group_size.map(|(least, most)| (least, Some(most)));
        let budget = [
            ("amdgpu-flat-work-group-size", size),
            ("amdgpu-waves-per-eu", self.waves_per_eu),
            ("amdgpu-agpr-alloc", self.agpr_alloc),
        ];
        let budget = budget.into_iter().filter_map(|(name, bounds)| {
            let (least, most) = bounds?;
            Some(Attribute::string(name, &most.map_or(least.to_string(), |most| format!("{least},{most}"))))
        });
        let mode = self.flushes.map(flushing);
        keywords.iter().map(|keyword| Attribute::keyword(keyword)).chain(budget).chain(mode).collect()
    }
}

/// One of [`DENORMAL_MODES`], set to flush both operands and results.
pub fn flushing(mode: &str) -> Attribute {
    Attribute::string(mode, "preserve-sign,preserve-sign")
}

fn choose_agpr_alloc(dice: &mut Dice, limit: u32) -> Bounds {
    let least = if dice.percent(35) { 0 } else { dice.range(0..=limit / 4 * 4) };
    (least, dice.percent(30).then(|| dice.range(least..=limit / 4 * 4)))
}
