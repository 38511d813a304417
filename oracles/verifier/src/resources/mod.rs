//! Holds each kernel, with everything that it can call, to its descriptor.

mod preload;
mod usage;

use wavecheck_findings::Rule;
use wavecheck_isa::{
    Agprs, Errata, Features, Kernel, RegFile, Resources, occupancy, total_vgprs, waves_per_simd,
};

use self::usage::{Needs, Usage, VCC};
use crate::facts::Lds;
use crate::graph::Graph;
use crate::program::{Program, Step};
use crate::values::Summary;
use crate::{Facts, Violation};

pub(crate) fn check(
    program: &Program,
    summaries: &[Summary],
    calls: &Graph,
    facts: &Facts,
    violations: &mut Vec<Violation>,
) {
    let needs = Needs::of_all(program, summaries, calls);
    for kernel in &program.module.kernels {
        let (summary, needs) = (&summaries[kernel.function], needs[kernel.function]);
        let workgroup_limit = facts.of(&program.module.functions[kernel.function].name).code.workgroup_limit;
        let mut checker = Checker {
            program,
            summary,
            needs,
            is_exact: facts.counts_every_input,
            workgroup_limit,
            kernel,
            violations,
        };
        checker.vector_registers();
        checker.scalar_registers();
        checker.memory();
        checker.launch();
        checker.occupancy();
        checker.errata();
    }
    violations.extend(preload::check(program));
    check_shaders(program, facts, violations);
}

struct Checker<'a> {
    program: &'a Program<'a>,
    summary: &'a Summary,
    needs: Needs,
    /// Whether the compiler promises exact counts, even where hardware does not need them.
    is_exact: bool,
    /// The most threads that the kernel and its callees allow in a workgroup, if the IR says.
    workgroup_limit: Option<u32>,
    kernel: &'a Kernel,
    violations: &'a mut Vec<Violation>,
}

impl Checker<'_> {
    /// Reports at an instruction, or else at the descriptor.
    fn report(&mut self, rule: Rule, inst: Option<usize>, message: String) {
        self.report_count(rule, inst, message, false);
    }

    /// The same for a count that is too low, which may still round up to enough.
    fn report_count(&mut self, rule: Rule, inst: Option<usize>, message: String, rounds_up: bool) {
        let line = inst.map_or(self.kernel.line, |inst| self.program.line(inst));
        let only_llvm_asks = rounds_up && !self.is_exact;
        let excuse =
            if only_llvm_asks { "; LLVM counts exactly, but the descriptor rounds up to enough" } else { "" };
        let message = format!("kernel `{}` {message}{excuse}", self.kernel.name);
        self.violations.push(Violation {
            only_llvm_asks,
            ..Violation::new(rule, Some(self.kernel.function), line, message)
        });
    }

    /// Changes the latest report.
    fn amend(&mut self, change: impl FnOnce(Violation) -> Violation) {
        let latest = self.violations.pop();
        self.violations.extend(latest.map(change));
    }

    /// Says why the latest report is a fault only by LLVM's rules.
    fn excuse(&mut self, why: &str) {
        self.amend(|violation| Violation {
            message: violation.message + why,
            only_llvm_asks: true,
            ..violation
        });
    }

    /// Whether the kernel may have been written by hand, for all that is known.
    fn lacks_ir(&self) -> bool {
        self.program.routines[self.kernel.function].facts.is_entry.is_none()
    }

    fn vector_registers(&mut self) {
        let (descriptor, machine) = (&self.kernel.descriptor, self.program.machine);
        let split = descriptor.accum_offset;
        // The limit of a file if the kernel has `total` vector registers, and the field that sets it.
        let limit = |file, total: u32| match (machine.facts().agprs, file) {
            (Agprs::Unified, RegFile::Agpr) => {
                (total.saturating_sub(split), "next_free_vgpr, less accum_offset,", Rule::PastUnifiedAgprs)
            }
            (Agprs::Unified, _) if split <= total => (split, "accum_offset", Rule::PastAccumOffset),
            _ => (total, "next_free_vgpr", Rule::PastNextFreeVgpr),
        };
        for file in [RegFile::Vgpr, RegFile::Agpr] {
            let (count, inst) = self.needs.registers.0[file as usize];
            let (declared, field, rule) = limit(file, descriptor.next_free_vgpr);
            if count > declared {
                let message = format!("uses {}{}, but its {field} is {declared}", file.letter(), count - 1);
                let rounds_up = count <= limit(file, descriptor.rounded_vgprs(machine)).0;
                self.report_count(rule, Some(inst), message, rounds_up);
                // The registers past the split are the wave's own, and only an AGPR could clash with them.
                let is_harmless = count <= descriptor.rounded_vgprs(machine)
                    && self.needs.registers.count(RegFile::Agpr) == 0;
                if rule == Rule::PastAccumOffset && !rounds_up && is_harmless && self.lacks_ir() {
                    self.excuse("; that is LLVM's rule, but the kernel uses no AGPR");
                }
            }
        }
    }

    fn scalar_registers(&mut self) {
        let (descriptor, machine) = (&self.kernel.descriptor, self.program.machine);
        let (implied, declared) = (descriptor.implied_user_sgprs(), descriptor.user_sgpr_count);
        if implied > declared || declared > machine.facts().max_user_sgprs.into() {
            let message = format!("enables {implied} user SGPRs, but its user_sgpr_count is {declared}");
            self.report(Rule::UserSgprCount, None, message);
        }
        // From gfx10 on, every wave has every SGPR, and the assembler drops the count.
        let has_pool = machine.has(Features::SGPR_POOL);
        if !has_pool && !self.is_exact {
            return;
        }
        let ((count, inst), (vccs, vcc_inst)) =
            (self.needs.registers.0[RegFile::Sgpr as usize], self.needs.registers.0[VCC]);
        let (limit, rounded) =
            (descriptor.next_free_sgpr, descriptor.rounded_sgprs(self.program.module, vccs > 0));
        if count > limit {
            let message = format!("uses s{}, but its next_free_sgpr is {limit}", count - 1);
            self.report_count(Rule::PastNextFreeSgpr, Some(inst), message, count <= rounded);
        }
        if vccs > 0 && !descriptor.reserve_vcc && has_pool {
            self.report_count(
                Rule::VccNotReserved,
                Some(vcc_inst),
                "uses VCC, but does not reserve it".into(),
                count <= rounded,
            );
        }
        // Hardware writes a kernel's inputs whether or not it uses them. LLVM counts unused ones only if
        // some are preloaded arguments, and then only the user SGPRs.
        let initialised = match descriptor.sgpr_inputs(machine.target).last() {
            Some((_, last)) if self.is_exact => last.end().into(),
            _ if descriptor.user_sgpr_kernarg_preload_length > 0 => implied,
            _ => 0,
        };
        if initialised > limit {
            let message = format!("starts with {initialised} SGPRs set, but its next_free_sgpr is {limit}");
            self.report_count(Rule::InputsPastNextFreeSgpr, None, message, initialised <= rounded);
        }
    }

    fn errata(&mut self) {
        const LEAST_INITIAL_SGPRS: u16 = 16;
        let (descriptor, machine) = (&self.kernel.descriptor, self.program.machine);
        let inputs = descriptor.sgpr_inputs(machine.target);
        let set = inputs.last().map_or(0, |(_, last)| last.end()).max(descriptor.user_sgpr_count as u16);
        // The kernels of one file may differ in their wave size.
        let is_wave32 = descriptor.wavefront_size32;
        if machine.facts().errata.contains(Errata::SIXTEEN_INITIAL_SGPRS)
            && is_wave32
            && set < LEAST_INITIAL_SGPRS
        {
            let message = format!(
                "starts with {set} SGPRs set, but the target needs {LEAST_INITIAL_SGPRS} in wave32; see LLVM's `hasUserSGPRInit16Bug`"
            );
            // The fault is in how they are set, which cannot matter to code that reads none.
            let steps =
                &self.program.steps[self.program.module.functions[self.kernel.function].insts.clone()];
            let mut reads = steps.iter().flat_map(Step::reads);
            let matters = !self.summary.calls.is_empty()
                || reads.any(|access| inputs.iter().any(|(_, input)| input.overlaps(access.reg)));
            let excuse =
                if matters { "" } else { "; that is LLVM's rule, but the kernel reads none of them" };
            self.report(Rule::TooFewInitialSgprs, None, message + excuse);
            self.amend(|violation| Violation { only_llvm_asks: !matters, ..violation });
        }
        if let Some((amount, inst)) = self.needs.highest_shift_amount
            && machine.suffers(Errata::SHIFT64_BY_LAST_VGPR)
            && u32::from(amount) + 1 == descriptor.rounded_vgprs(machine)
        {
            let message =
                format!("shifts 64 bits by v{amount}, its last VGPR; see LLVM's `hasShift64HighRegBug`");
            self.report(Rule::Shift64ByLastVgpr, Some(inst), message);
            let module = self.program.module;
            self.amend(|violation| violation.involving(module, &[inst]));
        }
    }

    fn memory(&mut self) {
        let descriptor = &self.kernel.descriptor;
        let (stack, lds) = (descriptor.private_segment_fixed_size, descriptor.group_segment_fixed_size);
        let ((reach, inst), lds_reach) = (self.summary.stack_reach, self.summary.lds_reach);
        let lds_is_static = self.program.routines[self.kernel.function].facts.code.lds == Lds::Static;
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
        } else if self.needs.stacks_frames && is_fixed && self.program.module.code_object_version >= 5 {
            self.report(
                Rule::RecursionOnFixedStack,
                None,
                "can recurse, but does not declare a dynamic stack".into(),
            );
            // The IR may promise with `norecurse` that no run goes round the cycle.
            if self.program.routines[self.kernel.function].facts.may_recurse.is_none() {
                self.amend(|mut violation| {
                    violation.message += "; that is right only if its IR says `norecurse`";
                    Violation { only_llvm_asks: true, ..violation }
                });
            }
        }
        let limit = self.program.machine.facts().lds_bytes;
        if lds > limit {
            self.report(
                Rule::TooMuchLds,
                None,
                format!("needs {lds} bytes of LDS, but a workgroup can have {limit}"),
            );
        } else if lds_reach.0 > lds && lds_is_static && self.summary.calls.is_empty() {
            let message =
                format!("reaches {} bytes of LDS, but its group_segment_fixed_size is {lds}", lds_reach.0);
            self.report(Rule::PastFixedLds, Some(lds_reach.1), message);
        }
    }

    fn launch(&mut self) {
        const DEFAULT_MAX_WORKGROUP_SIZE: u32 = 1024;
        let (machine, vgprs) = (self.program.machine, self.kernel.descriptor.next_free_vgpr);
        let metadata = self.kernel.metadata.as_ref();
        let required = metadata.and_then(|metadata| metadata.reqd_workgroup_size);
        let declared = required.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let workgroup_size =
            declared.or(metadata.map(|metadata| metadata.max_flat_workgroup_size)).unwrap_or(1);
        let workgroup_size = workgroup_size.min(self.workgroup_limit.unwrap_or(u32::MAX));
        let addressable = |file| machine.target.addressable(file).into();
        let limit = total_vgprs(machine, addressable(RegFile::Vgpr), addressable(RegFile::Agpr));
        if vgprs > limit {
            self.report(
                Rule::TooManyVectorRegisters,
                None,
                format!("asks for {vgprs} vector registers, but a wave can have {limit}"),
            );
        } else if workgroup_size > DEFAULT_MAX_WORKGROUP_SIZE {
            // The program asks for a workgroup that no number of registers would allow.
        } else if occupancy(machine, &Resources { vgprs, workgroup_size, ..Resources::default() }) == 0 {
            let (waves, pool) = (waves_per_simd(machine, workgroup_size), machine.vgpr_pool());
            let message = format!(
                "cannot launch at its workgroup size of {workgroup_size}: {waves} waves of {vgprs} vector registers must share {pool}"
            );
            self.report(Rule::CannotLaunch, None, message);
            if declared.is_none() && workgroup_size == DEFAULT_MAX_WORKGROUP_SIZE && self.lacks_ir() {
                self.excuse("; that size is only the default limit, and a smaller workgroup can launch");
            }
        }
    }

    /// Occupancy is a hint, unless every function meets it and only their sum does not.
    fn occupancy(&mut self) {
        let (machine, usage) = (self.program.machine, self.needs.registers);
        let Some(wanted) = self.program.routines[self.kernel.function].facts.waves_per_simd else { return };
        let reached = usage.occupancy(machine);
        if reached < wanted && self.needs.least_occupancy >= wanted {
            let (vgprs, agprs) = (usage.count(RegFile::Vgpr), usage.count(RegFile::Agpr));
            let message = format!(
                "and its callees each allow {wanted} waves per SIMD, but together their {vgprs} VGPRs and {agprs} AGPRs allow {reached}"
            );
            self.report(Rule::CallGraphOccupancy, None, message);
        }
    }
}

/// Holds the register counts of PAL metadata to what each shader uses and is given.
fn check_shaders(program: &Program, facts: &Facts, violations: &mut Vec<Violation>) {
    for stage in &program.module.pal_stages {
        let functions = &program.module.functions;
        let Some(index) =
            functions.iter().position(|function| Some(&function.name) == stage.entry_point.as_ref())
        else {
            continue;
        };
        let (function, usage) = (&functions[index], Usage::of(program, index));
        let given = program.routines[index].facts.shader_inputs;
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
                // The count is in the object, but from gfx10 on hardware has no use for it.
                let is_unused = file == RegFile::Sgpr && !program.machine.has(Features::SGPR_POOL);
                let only_llvm_asks = is_unused && !facts.counts_every_input;
                violations.push(Violation {
                    only_llvm_asks,
                    ..Violation::new(rule, Some(index), function.line, message)
                });
            }
        }
    }
}
