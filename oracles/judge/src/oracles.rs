//! Runs the emulator and the verifier on one module of assembly, and gives each function its verdict.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_emulator::{Convention, Decisions, Program};
use wavecheck_findings::{
    Breach, FunctionJudgement, Judgement, Kind, Reason, ReasonId, Rule, ShownBy, Witness,
};
use wavecheck_interp::Reach;
use wavecheck_ir::{FuncId, Linkage};
use wavecheck_isa::{self as isa, Opcode};
use wavecheck_launch::Space;
use wavecheck_verifier::{self as verifier, Facts, Violation};

use crate::execution::{Execution, cannot_emulate};
use crate::hardware::other_hardware;
use crate::inputs::{KILLS, steered_launches};
use crate::judge::{Judge, JudgeError, Parsed};
use crate::maker::{Maker, is_shader_under_hsa};
use crate::reference::{Answer, Reference};
use crate::replay::is_about_a_value;
use crate::stack_misuse::misuses_stack;

pub(crate) struct Oracles<'a> {
    judge: &'a Judge<'a>,
    source: &'a Parsed<'a>,
    maker: Maker<'a>,
    assembly: &'a isa::Module,
    /// Whether the assembly is the listing of a code object, which counts registers only in blocks.
    is_object: bool,
    program: Program<'a>,
    rows: FxHashMap<FuncId, Row>,
    /// The functions whose IR has undefined behaviour of its own, or is called by such IR.
    undefined: FxHashSet<FuncId>,
    reference_steps: u64,
}

/// What is known so far of one function.
#[derive(Default)]
struct Row {
    /// From running it by itself.
    own: Option<FunctionJudgement>,
    breaches: Vec<Breach>,
    /// From the first caller that ran it and was clean.
    through: Option<FunctionJudgement>,
    /// A caller that ran it and was not clean.
    unclean_caller: Option<FuncId>,
    /// The lines of its stores that clean callers reached, and of those that could be outputs.
    reached: BTreeSet<u32>,
    stores: BTreeSet<u32>,
}

impl<'a> Oracles<'a> {
    pub fn run(
        judge: &'a Judge<'a>,
        source: &'a Parsed<'a>,
        maker: Maker<'a>,
        assembly: &'a isa::Module,
        is_object: bool,
    ) -> Result<Judgement, JudgeError> {
        let (program, (rows, undefined)) = (Program::load(assembly), Default::default());
        let mut oracles =
            Self { judge, source, maker, assembly, is_object, program, rows, undefined, reference_steps: 0 };
        let (header, judged) = (&judge.subject.header, source.judged());
        // A header that lists its kernels' inputs is about those kernels, and so is a choice of functions.
        let comes_first = |&id: &FuncId| match &source.chosen[..] {
            [] if header.inputs.is_none() => true,
            [] => {
                let function = &source.module[id];
                let is_listed = header.launches.iter().any(|spec| spec.kernel == function.name);
                function.calling_conv.is_entry() || is_listed || source.launched == Some(id)
            }
            chosen => chosen.contains(&id),
        };
        let (first, others): (Vec<_>, Vec<_>) = judged.iter().copied().partition(comes_first);
        first.into_iter().try_for_each(|id| oracles.execute(id))?;
        // A generated case's functions are parts of its kernel. One that no input reaches is like a branch
        // that none takes, and gets no verdict.
        let is_generated = header.promise.is_some() && source.module.kernels().next().is_some();
        for id in others.into_iter().filter(|_| source.chosen.is_empty() && !is_generated) {
            if oracles.rows.get(&id).is_none_or(|row| row.through.is_none() && row.unclean_caller.is_none()) {
                oracles.execute(id)?;
            }
        }
        Ok(oracles.conclude(&judged, is_generated))
    }

    fn code_of(&self, id: FuncId) -> Option<usize> {
        self.assembly.function_named(&self.source.module[id].name)
    }

    /// Launches or calls one function, up to the first launch with wrong code.
    fn execute(&mut self, id: FuncId) -> Result<(), JudgeError> {
        let (function, machine) = (&self.source.module[id], self.assembly.machine);
        let (mut own, mut breaches) = (FunctionJudgement::new(&function.name), Vec::new());
        let convention = self.maker.convention(self.judge, id, &self.program);
        // An entry point that cannot be launched still needs its reference, which may excuse static findings.
        let reference = match convention {
            Err(_) if !function.calling_conv.is_entry() => Default::default(),
            _ => self.judge.reference(id, machine)?,
        };
        if reference.is_undefined_by_itself || misuses_stack(&self.source.module, function) {
            self.undefined.extend(self.source.reachable(&[id]));
        }
        match &convention {
            Err(why) => own.add_reason(ReasonId::CannotLaunch.because(why)),
            Ok(convention) => {
                own.reasons = reference.reasons();
                own.compared = if reference.answers.is_empty() { 0.0 } else { reference.shares.compared() };
                own.unreached_stores =
                    BTreeSet::from_iter(reference.shares.unreached().map(|it| it.line)).into_iter().collect();
                own.unreached_stores.retain(|_| !reference.answers.is_empty());
                let lacking = self.lacking(id);
                let mut decisions = (steered_launches(self.judge.subject) > 0).then(Decisions::default);
                for (index, answer) in reference.answers.iter().enumerate() {
                    self.reference_steps = self.reference_steps.max(answer.run.steps);
                    let execution = Execution::new(
                        &self.program,
                        answer,
                        convention.as_ref(),
                        self.judge.expectations(id),
                    );
                    match execution.breaches(decisions.as_mut()) {
                        Ok(found) => breaches.extend(shown_by(found, &ShownBy::Numbered(index))),
                        Err(reason) => {
                            own.compared = 0.0;
                            if lacking.is_empty() && own.reasons.iter().all(|other| other.id != reason.id) {
                                own.add_reason(reason);
                            }
                        }
                    }
                    if breaches.iter().any(|breach| breach.rule.kind() == Kind::WrongCode) {
                        break;
                    }
                }
                own.reasons.extend(lacking);
                if let Some(decisions) = decisions.filter(|_| breaches.is_empty() && own.compared > 0.0) {
                    breaches = self.steer(id, &reference, convention.as_ref(), decisions);
                }
                if let Some(reason) = self.judge.own_fault(id, machine, &breaches) {
                    breaches.retain(|breach| !is_about_a_value(breach));
                    own.add_reason(reason);
                }
                self.credit_callees(id, &own, &reference, own.reasons.is_empty() && breaches.is_empty());
            }
        }
        let row = self.rows.entry(id).or_default();
        (row.own, row.breaches) = (Some(own), breaches);
        Ok(())
    }

    /// What the first of the steered launches to break a rule shows. They add to the search's launches, so one
    /// that the emulator cannot decide takes nothing from the verdict.
    fn steer(
        &mut self,
        id: FuncId,
        reference: &Reference,
        convention: Option<&Convention>,
        mut decisions: Decisions,
    ) -> Vec<Breach> {
        let (machine, mut breaches) = (self.assembly.machine, Vec::new());
        let mut examine = |answer: &Answer, decisions: &mut Decisions| {
            let found = Execution::new(&self.program, answer, convention, &[]).breaches(Some(decisions));
            if let Some(found) = found.ok().filter(|found| !found.is_empty()) {
                breaches = shown_by(found, &ShownBy::Steered(Box::new(answer.trial.spec())));
                self.reference_steps = self.reference_steps.max(answer.run.steps);
            }
            breaches.is_empty()
        };
        let mut telling = self.judge.telling.borrow_mut();
        let telling = telling.entry((id, machine.wave)).or_default();
        if telling.iter().all(|answer| examine(answer, &mut decisions)) && decisions.has_goals() {
            let mut examine_and_keep = |answer: &Answer, decisions: &mut Decisions| {
                let passes = examine(answer, decisions);
                telling.extend((!passes).then(|| answer.clone()));
                passes
            };
            self.judge.with_runner(id, machine, |runner| {
                runner.steer(reference.best_candidate.as_ref(), &mut decisions, &mut examine_and_keep);
            });
        }
        breaches
    }

    /// What the emulator lacks of the code that a function can reach.
    fn lacking(&self, id: FuncId) -> Vec<Reason> {
        let functions = self.source.reachable(&[id]).into_iter().filter_map(|id| self.code_of(id));
        let lacking = functions
            .filter_map(|index| self.program.unsupported(self.assembly.functions[index].insts.clone()));
        lacking.map(|what| cannot_emulate(ReasonId::UnknownInstruction, &what)).collect()
    }

    /// Notes which callees ran as part of a function, and so share its verdict.
    fn credit_callees(&mut self, id: FuncId, own: &FunctionJudgement, reference: &Reference, is_clean: bool) {
        for &callee in reference.entered.iter().filter(|&&callee| callee != id) {
            let row = self.rows.entry(callee).or_default();
            if !is_clean {
                row.unclean_caller.get_or_insert(id);
                continue;
            }
            let through = FunctionJudgement {
                compared: own.compared,
                through: Some(own.name.clone()),
                ..FunctionJudgement::new(&self.source.module[callee].name)
            };
            row.through.get_or_insert(through);
            for (store, outcome) in
                reference.shares.stores.iter().filter(|(store, _)| store.function == callee)
            {
                row.stores.extend((store.space != Space::Stack).then_some(store.line));
                row.reached.extend(
                    (outcome.reach != Reach::NeverRan && store.space != Space::Stack).then_some(store.line),
                );
            }
        }
    }

    /// The better of a function's own run and what its callers showed.
    fn settle(&self, id: FuncId, row: &mut Row) -> FunctionJudgement {
        let (function, graph) = (&self.source.module[id], &self.source.graph);
        let through = row.through.take().filter(|_| row.stores.is_empty() || !row.reached.is_empty());
        let may_be_dropped = function.linkage.is_local()
            || matches!(
                function.linkage,
                Linkage::AvailableExternally | Linkage::LinkOnce | Linkage::LinkOnceOdr
            );
        let is_dead = may_be_dropped
            && self.code_of(id).is_none()
            && graph.callers(id).is_empty()
            && !graph.is_address_taken(id);
        match (row.own.take(), through) {
            (Some(own), _) if own.reasons.is_empty() || !row.breaches.is_empty() => own,
            (_, Some(through)) => FunctionJudgement {
                unreached_stores: row.stores.difference(&row.reached).copied().collect(),
                ..through
            },
            _ if is_dead => FunctionJudgement { compared: 1.0, ..FunctionJudgement::new(&function.name) },
            (Some(own), None) => own,
            (None, None) => {
                let reason = match row.unclean_caller.map(|caller| &self.source.module[caller].name) {
                    Some(caller) => {
                        ReasonId::CallerNotClean.because(format_args!("it ran only as part of @{caller}"))
                    }
                    None => ReasonId::NoStoreRan
                        .because("no input that was tried made its callers reach its stores"),
                };
                FunctionJudgement { reasons: vec![reason], ..FunctionJudgement::new(&function.name) }
            }
        }
    }

    /// Adds the verifier's word, and gathers the rows.
    fn conclude(mut self, judged: &[FuncId], is_generated: bool) -> Judgement {
        let (subject, module, target) =
            (self.judge.subject, &self.source.module, self.assembly.machine.target);
        let mut facts = Facts::from_ir(module);
        facts.counts_every_input = self.maker.compiler().is_some_and(|it| it.counts_every_input());
        facts.culls_at_boundaries |= subject.has_switch(Facts::BOUNDARY_CULL);
        let report = verifier::examine(self.assembly, &facts);
        let mut judgement = Judgement { reference_steps: self.reference_steps, ..Judgement::default() };
        let mut violations = FxHashMap::<Option<usize>, Vec<Violation>>::default();
        report.violations.into_iter().for_each(|it| violations.entry(it.function).or_default().push(it));

        let mut witnessed = [false; 2];
        for &id in judged {
            let (mut row, code) = (self.rows.remove(&id).unwrap_or_default(), self.code_of(id));
            let is_unreached = is_generated && row.own.is_none() && row.unclean_caller.is_none();
            let mut function = self.settle(id, &mut row);
            let is_unreached = is_unreached && function.through.is_none();
            let own = code.and_then(|code| violations.remove(&Some(code)));
            let is_foreign = || {
                is_shader_under_hsa(subject, &module[id])
                    || other_hardware(subject, self.source, id, self.assembly.machine).is_some()
            };
            let mut own = own.filter(|_| !is_foreign()).unwrap_or_default();
            own.retain(|it| !self.asks_for(id, it.rule));
            if let Some(hazard) = own.iter().find(|it| subject.is_mutant && it.is_users && !it.only_llvm_asks)
            {
                function.add_reason(ReasonId::UndefinedBehaviour.because(&hazard.message));
                (own, row.breaches) = Default::default();
            }
            let verified =
                self.weigh(own, self.undefined.contains(&id), &mut function, &mut judgement.remarks);
            if code.is_some_and(|code| report.unchecked.binary_search(&code).is_ok())
                && function.reasons.is_empty()
            {
                function.add_reason(
                    ReasonId::UnknownInstruction
                        .because("the verifier cannot follow all the code that it can reach"),
                );
            }
            (witnessed[0], witnessed[1]) =
                (witnessed[0] || !row.breaches.is_empty(), witnessed[1] || !verified.is_empty());
            let breaches = one_of_each_kind(row.breaches, verified);
            function.has_finding = !breaches.is_empty();
            let attributed =
                |breach: Breach| breach.attributed(self.maker.name(), target.name(), Some(&function.name));
            judgement.findings.extend(breaches.into_iter().map(attributed));
            judgement.functions.extend(Some(function).filter(|it| it.has_finding || !is_unreached));
        }
        // What is left is in code that the IR has no name for, unless the user has chosen other functions.
        let mut others = Vec::from_iter(violations.into_iter().filter(|_| self.source.chosen.is_empty()));
        others.sort();
        for (code, violations) in others {
            let name = code.map(|code| self.assembly.functions[code].name.as_str());
            let mut function = FunctionJudgement::new(name.unwrap_or_default());
            let verified =
                self.weigh(violations, !self.undefined.is_empty(), &mut function, &mut judgement.remarks);
            witnessed[1] |= !verified.is_empty();
            let attributed = |breach: Breach| breach.attributed(self.maker.name(), target.name(), name);
            judgement.findings.extend(one_of_each_kind(Vec::new(), verified).into_iter().map(attributed));
        }
        judgement.findings.sort_by_key(|finding| finding.kind);
        judgement
            .reasons
            .extend(judged.is_empty().then(|| ReasonId::NothingToRun.because("there is no function to run")));
        judgement.witnesses = [Witness::Emulator, Witness::Verifier]
            .into_iter()
            .zip(witnessed)
            .filter(|it| it.1)
            .map(|it| it.0)
            .collect();
        judgement.mnemonics = executed_mnemonics(&self.program, target);
        judgement
    }

    /// Whether a function's IR itself does what breaks a rule.
    fn asks_for(&self, id: FuncId, rule: Rule) -> bool {
        let module = &self.source.module;
        let intrinsics: &[&str] = match rule {
            // This can send the message that frees the wave's registers.
            Rule::DeallocationWithoutNop => &["llvm.amdgcn.s.sendmsg"],
            // The lanes that these end stay off in the caller.
            Rule::ExecNotRestored => &KILLS,
            _ => return false,
        };
        module.calls_any(&module[id], intrinsics)
    }

    /// Those of a function's violations that are the compiler's fault.
    fn weigh(
        &self,
        violations: Vec<Violation>,
        is_undefined: bool,
        function: &mut FunctionJudgement,
        remarks: &mut Vec<String>,
    ) -> Vec<Breach> {
        let is_llvm = self.maker.is_llvm();
        let (mut breaches, mut is_remarked) = (Vec::new(), false);
        for violation in violations {
            if violation.is_users && self.judge.subject.header.promise.is_some() {
                let message = format!("the generator's asm is at fault: {}", violation.message);
                function.add_reason(ReasonId::InternalError.because(message));
            } else if violation.only_llvm_asks
                && (!is_llvm
                    || violation.is_users
                    || (self.is_object && violation.rule.kind() == Kind::Resource))
            {
                remarks
                    .extend((!std::mem::replace(&mut is_remarked, true)).then(|| breach(violation).message));
            } else if !(is_undefined && violation.rule.may_follow_from_undefined_behaviour()) {
                breaches.push(breach(violation));
            }
        }
        breaches
    }
}

fn shown_by(mut breaches: Vec<Breach>, launch: &ShownBy) -> Vec<Breach> {
    breaches.iter_mut().for_each(|breach| breach.evidence.launch = Some(launch.clone()));
    breaches
}

pub(crate) fn breach(Violation { line, rule, message, .. }: Violation) -> Breach {
    Breach::at_line(rule, format!("line {line}: {message}"), line)
}

/// The verifier says best which rule is broken, and the emulator where an undefined value came from.
fn one_of_each_kind(executed: Vec<Breach>, verified: Vec<Breach>) -> Vec<Breach> {
    let (undefined, others): (Vec<_>, Vec<_>) =
        verified.into_iter().partition(|it| it.rule.kind() == Kind::Liveness);
    let mut all = Vec::from_iter(others.into_iter().chain(executed).chain(undefined));
    all.sort_by_key(|breach| breach.rule.kind());
    all.dedup_by_key(|breach| breach.rule.kind());
    all
}

fn executed_mnemonics(program: &Program, target: isa::Target) -> Vec<&'static str> {
    let is_real = |opcode: &Opcode| !matches!(opcode, Opcode::Probe | Opcode::PinMark | Opcode::Unknown);
    let opcodes: FxHashSet<Opcode> = program.executed().map(|inst| inst.opcode).filter(is_real).collect();
    let mut mnemonics = Vec::from_iter(opcodes.into_iter().map(|opcode| opcode.mnemonic(target)));
    mnemonics.sort_unstable();
    mnemonics.dedup();
    mnemonics
}
