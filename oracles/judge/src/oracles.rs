//! Runs the emulator and the verifier on one module of assembly, and gives each function its verdict.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_case::{Compiler, Os, feature_in};
use wavecheck_emulator::{Convention, Program};
use wavecheck_findings::{Breach, FunctionJudgement, Judgement, Kind, Reason, ReasonId, Witness};
use wavecheck_interp::Reach;
use wavecheck_ir::{FuncId, Linkage};
use wavecheck_isa::budget::CURRENT_LLVM;
use wavecheck_isa::{self as isa, Features, Opcode};
use wavecheck_launch::Space;
use wavecheck_verifier::{self as verifier, Facts, Violation};

use crate::convention::{Abi, conventions};
use crate::execution::{Execution, cannot_emulate};
use crate::hardware::other_hardware;
use crate::judge::{Judge, JudgeError, Parsed};
use crate::reference::Reference;

const FLAT_SCRATCH: &str = "enable-flat-scratch";

/// What made the assembly.
#[derive(Clone, Copy)]
pub(crate) enum Maker<'a> {
    Compiler(&'a dyn Compiler),
    /// It was compiled elsewhere, and has this name.
    Unknown(&'a str),
}

impl<'a> Maker<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Compiler(compiler) => compiler.name(),
            Self::Unknown(name) => name,
        }
    }

    fn compiler(self) -> Option<&'a dyn Compiler> {
        if let Self::Compiler(compiler) = self { Some(compiler) } else { None }
    }

    pub fn is_llvm(self) -> bool {
        self.compiler().is_some_and(|compiler| compiler.llvm_major().is_some())
    }

    /// How to start a function, unless it has a descriptor. The error says why it cannot be started.
    pub fn convention(
        self,
        judge: &Judge,
        id: FuncId,
        program: &Program,
    ) -> Result<Option<Convention>, String> {
        let (subject, source) = (judge.subject, judge.parsed().map_err(|error| error.to_string())?);
        let (assembly, function) = (program.module(), &source.module[id]);
        let machine = assembly.machine;
        let code = assembly.function_named(&function.name).ok_or("the assembly has no code for it")?;
        let feature = |name| {
            let in_attribute = function.attrs.get("target-features").and_then(|list| feature_in(list, name));
            subject.feature(name).or(in_attribute) == Some(true)
        };
        // LLVM knows of clusters from version 22 on.
        let is_too_old = self.compiler().and_then(|it| it.llvm_major()).is_some_and(|major| major < 22);
        let dims =
            function.attrs.get("amdgpu-cluster-dims").filter(|dims| !["0,0,0", "1,1,1"].contains(dims));
        if dims.is_some() && (is_too_old || !function.is_kernel()) {
            return Err("it has to run in a cluster of workgroups, which takes a kernel and LLVM 22".into());
        } else if let Some(why) = other_hardware(subject, source, id, machine) {
            return Err(why);
        } else if assembly.kernels.iter().any(|kernel| kernel.function == code) {
            return Ok(None);
        } else if function.linkage.is_local() && !function.calling_conv.is_entry() && subject.has_ir_passes()
        {
            return Err("IR passes may have specialised it for its callers".into());
        }
        let llvm_major = self.compiler().map_or(Some(CURRENT_LLVM), |compiler| compiler.llvm_major());
        let abi = Abi {
            machine,
            os: Os::of(&subject.triple),
            has_flat_scratch: machine.has(Features::ARCHITECTED_FLAT_SCRATCH)
                || (llvm_major.is_some() && feature(FLAT_SCRATCH)),
            llvm_major,
            has_ir_passes: subject.has_ir_passes(),
            setup: assembly.functions[code].setup.as_ref(),
        };
        let mut all = conventions(&source.module, function, abi)?;
        let reference =
            (all.len() > 1).then(|| judge.reference(id, machine).ok()).flatten().unwrap_or_default();
        let suits = |convention: &Convention| {
            let run = |answer| Execution::new(program, answer, Some(convention), &[]).breaches();
            reference.answers.iter().all(|answer| run(answer).map_or(true, |breaches| breaches.is_empty()))
        };
        Ok(Some(all.swap_remove(all.iter().position(suits).unwrap_or(0))))
    }
}

pub(crate) struct Oracles<'a> {
    judge: &'a Judge<'a>,
    source: &'a Parsed<'a>,
    maker: Maker<'a>,
    assembly: &'a isa::Module,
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
    ) -> Result<Judgement, JudgeError> {
        let (program, (rows, undefined)) = (Program::load(assembly), Default::default());
        let mut oracles =
            Self { judge, source, maker, assembly, program, rows, undefined, reference_steps: 0 };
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
        if reference.is_undefined_by_itself {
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
                for (index, answer) in reference.answers.iter().enumerate() {
                    self.reference_steps = self.reference_steps.max(answer.run.steps);
                    let execution = Execution::new(
                        &self.program,
                        answer,
                        convention.as_ref(),
                        self.judge.expectations(id),
                    );
                    match execution.breaches() {
                        Ok(found) => breaches.extend(found.into_iter().map(|mut breach: Breach| {
                            breach.evidence.launch = Some(index);
                            breach
                        })),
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
                self.credit_callees(id, &own, &reference, own.reasons.is_empty() && breaches.is_empty());
            }
        }
        let row = self.rows.entry(id).or_default();
        (row.own, row.breaches) = (Some(own), breaches);
        Ok(())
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
        let (module, target) = (&self.source.module, self.assembly.machine.target);
        let mut facts = Facts::from_ir(module);
        facts.counts_every_input = self.maker.compiler().is_some_and(|it| it.counts_every_input());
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
            let own = code.and_then(|code| violations.remove(&Some(code))).unwrap_or_default();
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
            } else if violation.only_llvm_asks && (!is_llvm || violation.is_users) {
                remarks
                    .extend((!std::mem::replace(&mut is_remarked, true)).then(|| breach(violation).message));
            } else if !(is_undefined && violation.rule.may_follow_from_undefined_behaviour()) {
                breaches.push(breach(violation));
            }
        }
        breaches
    }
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
