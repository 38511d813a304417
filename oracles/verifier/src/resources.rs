//! Holds each kernel, with everything that it can call, to its descriptor.

use wavecheck_findings::Rule;
use wavecheck_isa::{
    Agprs, Generation, Kernel, Machine, Reg, RegFile, Resources, occupancy, total_vgprs, waves_per_simd,
};

use crate::program::{Flow, Program};
use crate::values::Summary;
use crate::{Facts, Violation};

/// For each file and then VCC, how many registers some code needs, and an instruction that does.
#[derive(Clone, Copy, Default)]
struct Usage([(u32, usize); 4]);

const VCC: usize = 3;

impl Usage {
    fn of(program: &Program, function: usize) -> Self {
        let mut usage = Self::default();
        for inst in program.module.functions[function].insts.clone() {
            for access in &program.steps[inst].uses {
                let (kind, count) = match access.reg {
                    reg if Reg::VCC.overlaps(reg) => (VCC, 1),
                    reg if reg.is_special() => continue,
                    reg => (reg.file as usize, reg.end().into()),
                };
                if count > usage.0[kind].0 {
                    usage.0[kind] = (count, inst);
                }
            }
        }
        usage
    }

    fn with(self, other: Usage) -> Usage {
        Usage(std::array::from_fn(|kind| self.0[kind].max(other.0[kind])))
    }

    fn count(self, file: RegFile) -> u32 {
        self.0[file as usize].0
    }

    fn occupancy(self, machine: Machine) -> u32 {
        let (vgprs, agprs) = (self.count(RegFile::Vgpr), self.count(RegFile::Agpr));
        occupancy(machine, &Resources { vgprs, agprs, ..Resources::default() })
    }
}

pub(crate) fn check(
    program: &Program,
    summaries: &[Summary],
    facts: &Facts,
    violations: &mut Vec<Violation>,
) {
    let usages: Vec<Usage> = (0..summaries.len()).map(|function| Usage::of(program, function)).collect();
    for kernel in &program.module.kernels {
        let functions = reachable(summaries, kernel.function);
        let mut checker = Checker { program, summaries, facts, kernel, functions: &functions, violations };
        let usage = functions.iter().fold(Usage::default(), |all, &function| all.with(usages[function]));
        checker.registers(usage);
        checker.dispatch_registers();
        checker.memory();
        checker.launch();
        checker.occupancy(usage, &usages);
    }
    check_shaders(program, &usages, facts, violations);
}

/// A function, and those that it can call. An indirect call can reach any whose address is taken.
fn reachable(summaries: &[Summary], root: usize) -> Vec<usize> {
    let (mut functions, mut seen) = (vec![root], rustc_hash::FxHashSet::from_iter([root]));
    let (mut next, mut has_indirect_call) = (0, false);
    while let Some(&function) = functions.get(next) {
        next += 1;
        for &(_, callee) in &summaries[function].calls {
            let is_first_indirect = callee.is_none() && !std::mem::replace(&mut has_indirect_call, true);
            let taken = (0..if is_first_indirect { summaries.len() } else { 0 })
                .filter(|&other| summaries[other].is_address_taken);
            functions.extend(callee.into_iter().chain(taken).filter(|&callee| seen.insert(callee)));
        }
    }
    functions
}

struct Checker<'a> {
    program: &'a Program<'a>,
    summaries: &'a [Summary],
    facts: &'a Facts,
    kernel: &'a Kernel,
    functions: &'a [usize],
    violations: &'a mut Vec<Violation>,
}

impl Checker<'_> {
    /// Reports at an instruction, or else at the descriptor.
    fn report(&mut self, rule: Rule, inst: Option<usize>, message: String) {
        let line = inst.map_or(self.kernel.line, |inst| self.program.line(inst));
        self.violations.push(Violation::new(
            rule,
            Some(self.kernel.function),
            line,
            format!("kernel `{}` {message}", self.kernel.name),
        ));
    }

    fn registers(&mut self, usage: Usage) {
        let (descriptor, facts) = (&self.kernel.descriptor, self.program.machine.facts());
        let total = (descriptor.next_free_vgpr, "next_free_vgpr", Rule::PastNextFreeVgpr);
        let (vgprs, agprs) = match facts.agprs {
            Agprs::Unified => (
                total.min((descriptor.accum_offset, "accum_offset", Rule::PastAccumOffset)),
                (
                    total.0.saturating_sub(descriptor.accum_offset),
                    "next_free_vgpr, less accum_offset,",
                    Rule::PastUnifiedAgprs,
                ),
            ),
            _ => (total, total),
        };
        let limits = [(descriptor.next_free_sgpr, "next_free_sgpr", Rule::PastNextFreeSgpr), vgprs, agprs];
        for (file, (limit, field, rule)) in RegFile::ALL.into_iter().zip(limits) {
            let (count, inst) = usage.0[file as usize];
            if count > limit {
                self.report(
                    rule,
                    Some(inst),
                    format!("uses {}{}, but its {field} is {limit}", file.letter(), count - 1),
                );
            }
        }
        if usage.0[VCC].0 > 0 && !descriptor.reserve_vcc && facts.generation == Generation::Gfx9 {
            self.report(
                Rule::VccNotReserved,
                Some(usage.0[VCC].1),
                "uses VCC, but does not reserve it".into(),
            );
        }
    }

    /// Hardware writes a kernel's inputs whether or not it uses them. LLVM counts unused ones only if
    /// some are preloaded arguments, and then only the user SGPRs.
    fn dispatch_registers(&mut self) {
        let (descriptor, machine) = (&self.kernel.descriptor, self.program.machine);
        let (implied, declared) = (descriptor.implied_user_sgprs(), descriptor.user_sgpr_count);
        if implied > declared || declared > machine.facts().max_user_sgprs.into() {
            self.report(
                Rule::UserSgprCount,
                None,
                format!("enables {implied} user SGPRs, but its user_sgpr_count is {declared}"),
            );
        }
        let initialised = match descriptor.sgpr_inputs(machine.target).last() {
            Some((_, last)) if self.facts.counts_every_input => last.end().into(),
            _ if descriptor.user_sgpr_kernarg_preload_length > 0 => implied,
            _ => 0,
        };
        if initialised > descriptor.next_free_sgpr {
            let count = descriptor.next_free_sgpr;
            self.report(
                Rule::InputsPastNextFreeSgpr,
                None,
                format!("starts with {initialised} SGPRs set, but its next_free_sgpr is {count}"),
            );
        }
    }

    /// Whether a function can call itself while it has a frame.
    fn stacks_frames(&self, function: usize) -> bool {
        let summary = &self.summaries[function];
        let nested = summary.calls.iter().filter(|&&(inst, _)| self.program.steps[inst].flow == Flow::Call);
        summary.is_recursive
            && summary.stack_reach.0 > 0
            && nested
                .filter_map(|&(_, callee)| callee)
                .any(|callee| reachable(self.summaries, callee).contains(&function))
    }

    fn memory(&mut self) {
        let descriptor = &self.kernel.descriptor;
        let (stack, lds) = (descriptor.private_segment_fixed_size, descriptor.group_segment_fixed_size);
        let (reach, inst) = self.summaries[self.kernel.function].stack_reach;
        let summaries = || self.functions.iter().map(|&function| &self.summaries[function]);
        let grows_unbounded = self.functions.iter().any(|&function| self.stacks_frames(function));
        let lds_reach = summaries().map(|summary| summary.lds_reach).max().unwrap_or_default();
        // Before version 5, nothing tells the runtime of a dynamic stack, and LLVM adds a guess.
        let is_fixed = !descriptor.uses_dynamic_stack;
        if reach > 0 && !descriptor.enable_private_segment {
            self.report(
                Rule::StackNotEnabled,
                Some(inst),
                "uses the stack, but does not enable its private segment".into(),
            );
        } else if reach > stack && is_fixed {
            self.report(
                Rule::PastFixedStack,
                Some(inst),
                format!("reaches {reach} bytes of stack, but its private_segment_fixed_size is {stack}"),
            );
        } else if grows_unbounded && is_fixed && self.program.module.code_object_version >= 5 {
            self.report(
                Rule::RecursionOnFixedStack,
                None,
                "can recurse, but does not declare a dynamic stack".into(),
            );
        }
        let limit = self.program.machine.facts().lds_bytes;
        if lds > limit {
            self.report(
                Rule::TooMuchLds,
                None,
                format!("needs {lds} bytes of LDS, but a workgroup can have {limit}"),
            );
        } else if lds_reach.0 > lds && self.facts.lds_is_static && self.functions.len() == 1 {
            let message =
                format!("reaches {} bytes of LDS, but its group_segment_fixed_size is {lds}", lds_reach.0);
            self.report(Rule::PastFixedLds, Some(lds_reach.1), message);
        }
    }

    fn launch(&mut self) {
        let (machine, vgprs) = (self.program.machine, self.kernel.descriptor.next_free_vgpr);
        let metadata = self.kernel.metadata.as_ref();
        let required = metadata.and_then(|metadata| metadata.reqd_workgroup_size);
        let declared = required.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let workgroup_size =
            declared.or(metadata.map(|metadata| metadata.max_flat_workgroup_size)).unwrap_or(1);
        let addressable = |file| machine.target.addressable(file).into();
        let limit = total_vgprs(machine, addressable(RegFile::Vgpr), addressable(RegFile::Agpr));
        if vgprs > limit {
            self.report(
                Rule::TooManyVectorRegisters,
                None,
                format!("asks for {vgprs} vector registers, but a wave can have {limit}"),
            );
        } else if occupancy(machine, &Resources { vgprs, workgroup_size, ..Resources::default() }) == 0 {
            let (waves, pool) = (waves_per_simd(machine, workgroup_size), machine.vgpr_pool());
            let message = format!(
                "cannot launch at its workgroup size of {workgroup_size}: {waves} waves of {vgprs} vector registers must share {pool}"
            );
            self.report(Rule::CannotLaunch, None, message);
        }
    }

    /// Occupancy is a hint, unless every function meets it and only their sum does not.
    fn occupancy(&mut self, usage: Usage, usages: &[Usage]) {
        let machine = self.program.machine;
        let Some(wanted) = self.facts.waves_per_simd(&self.kernel.name) else { return };
        let reached = usage.occupancy(machine);
        if reached < wanted
            && self.functions.iter().all(|&function| usages[function].occupancy(machine) >= wanted)
        {
            let (vgprs, agprs) = (usage.count(RegFile::Vgpr), usage.count(RegFile::Agpr));
            let message = format!(
                "and its callees each allow {wanted} waves per SIMD, but together their {vgprs} VGPRs and {agprs} AGPRs allow {reached}"
            );
            self.report(Rule::CallGraphOccupancy, None, message);
        }
    }
}

/// Holds the register counts of PAL metadata to what each shader uses and is given.
fn check_shaders(program: &Program, usages: &[Usage], facts: &Facts, violations: &mut Vec<Violation>) {
    for stage in &program.module.pal_stages {
        let functions = &program.module.functions;
        let Some(index) =
            functions.iter().position(|function| Some(&function.name) == stage.entry_point.as_ref())
        else {
            continue;
        };
        let (function, usage) = (&functions[index], usages[index]);
        let given = facts.shader_inputs(&function.name);
        for (file, given, count, rule) in [
            (RegFile::Sgpr, given.0, stage.sgpr_count, Rule::ShaderSgprCount),
            (RegFile::Vgpr, given.1, stage.vgpr_count, Rule::ShaderVgprCount),
        ] {
            let needed = usage.count(file).max(given);
            if needed > count {
                let (name, letter) = (&function.name, file.letter());
                let message = format!(
                    "shader `{name}` uses or is given {letter}{}, but its {letter}gpr_count is {count}",
                    needed - 1
                );
                violations.push(Violation::new(rule, Some(index), function.line, message));
            }
        }
    }
}
