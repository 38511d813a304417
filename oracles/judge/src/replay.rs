//! Gives back the launch that showed a finding.

use wavecheck_case::{Compiler, Header};
use wavecheck_emulator::Program;
use wavecheck_findings::{Breach, Counterexample, Finding, Kind, Reason, ReasonId, ShownBy};
use wavecheck_interp::{Options, Reading, Stop};
use wavecheck_ir::FuncId;
use wavecheck_isa::{self as isa, Machine};
use wavecheck_launch::LaunchSpec;

use crate::counterexample;
use crate::execution::Execution;
use crate::inputs::Source;
use crate::judge::Judge;
use crate::maker::Maker;
use crate::reference::Answer;

impl Judge<'_> {
    /// The function whose launch showed a finding, and that launch with its right results.
    fn launch_of(&self, finding: &Finding, machine: Machine) -> Option<(FuncId, Answer)> {
        let function = self.source.as_ref()?.module.function_named(finding.function.as_ref()?)?;
        Some((function, self.answer_to(function, machine, finding.evidence.launch.as_ref()?)?))
    }

    fn answer_to(&self, function: FuncId, machine: Machine, launch: &ShownBy) -> Option<Answer> {
        match launch {
            ShownBy::Numbered(index) => self.reference(function, machine).ok()?.answers.get(*index).cloned(),
            ShownBy::Steered(spec) => {
                self.with_runner(function, machine, |runner| runner.answer((**spec).clone(), u64::MAX).0)?
            }
        }
    }

    /// Why a wrong value may be the program's own fault: its launch breaks a promise that is checked only now.
    pub(crate) fn own_fault(
        &self,
        function: FuncId,
        machine: Machine,
        breaches: &[Breach],
    ) -> Option<Reason> {
        let launch = breaches.iter().find(|it| is_about_a_value(it))?.evidence.launch.as_ref()?;
        let (module, answer) = (&self.source.as_ref()?.module, self.answer_to(function, machine, launch)?);
        let options = Options { max_steps: u64::MAX, ..Options::default() };
        let breach_under = |reading| {
            wavecheck_interp::Program::load_with(module, function, machine, reading)
                .and_then(|program| program.run(&answer.trial.launch, &options))
                .err()
                .filter(|it| matches!(it, Stop::Undefined(_)))
        };
        let noundef = |undef_is_zero| breach_under(Reading::Noundef { undef_is_zero });
        let stop = breach_under(Reading::Strict).or_else(|| {
            self.subject.text.contains("noundef").then(|| noundef(false))?.filter(|_| noundef(true).is_none())
        })?;
        Some(
            ReasonId::UndefinedBehaviour
                .because(format_args!("the code gives another result, and may: {stop}")),
        )
    }

    /// The launch that showed a finding, if one did.
    pub fn launch_spec(&self, finding: &Finding) -> Option<LaunchSpec> {
        Some(self.launch_of(finding, self.subject.machine)?.1.trial.spec())
    }

    /// The subject's header, with only the launch that showed a finding. A static finding needs just one.
    pub fn replay_header(&self, finding: &Finding) -> Header {
        let mut header = Header { steered: 0, ..self.subject.header.clone() };
        match self.launch_of(finding, self.subject.machine).map(|(_, answer)| answer.trial.source) {
            _ if self.subject.launch_file.is_some() => {}
            Some(Source::Set(index)) => header.inputs = Some(vec![index]),
            Some(Source::Spec(spec)) => header.launches = vec![spec],
            None => header.inputs.iter_mut().for_each(|inputs| inputs.truncate(1)),
        }
        header
    }

    /// The launch that showed a finding, and what went wrong in it.
    pub fn counterexample(
        &self,
        compiler: &dyn Compiler,
        assembly: &str,
        finding: &Finding,
    ) -> Option<Counterexample> {
        let assembly = isa::parse_for(assembly, self.subject.machine).ok()?;
        let (function, answer) = self.launch_of(finding, assembly.machine)?;
        let program = Program::load(&assembly);
        let convention = Maker::Compiler(compiler).convention(self, function, &program).ok()?;
        let execution = Execution::new(&program, &answer, convention.as_ref(), &[]);
        Some(counterexample::of(&execution, &answer, finding))
    }
}

pub(crate) fn is_about_a_value(breach: &Breach) -> bool {
    matches!(breach.rule.kind(), Kind::WrongCode | Kind::Liveness)
}
