//! Shrinks everything that goes into a finding: the inputs, the flags, the launch and the program.

use wavecheck_judge::{Compiler, Flags, Header, Judge, Judgement, Subject};

use crate::search::{Control, Progress, shrink};

/// A program that shows a finding.
#[derive(Clone, Debug)]
pub struct Reproducer {
    pub subject: Subject,
    pub judgement: Judgement,
}

/// Ways to ask less of the launch and the compiler.
const SIMPLER_HEADERS: [fn(&mut Header); 8] = [
    |header| header.flags = Flags::default(),
    |header| header.flags.llvm_passes = None,
    |header| header.flags.embedded_passes = None,
    |header| header.flags.verify_machineinstrs = false,
    |header| header.flags.global_isel = false,
    |header| header.flags.opt_level = None,
    |header| header.grid = None,
    |header| header.block = None,
];

/// The smallest program found that still gives a finding with this key. Where the key depends on
/// execution, it is free of undefined behaviour. A program that we cannot parse comes back as it is.
pub fn reduce(
    original: Reproducer,
    compiler: &dyn Compiler,
    key: &str,
    control: Control,
) -> (Reproducer, Progress) {
    let Ok(module) = original.subject.module.clone() else { return (original, Progress::default()) };
    let mut reduction = Reduction { best: original, compiler, key, control };
    let text = module.to_string();
    let launch = reduction.best.judgement.finding(key).and_then(|finding| finding.evidence.launch);
    if let Some(launch) = launch.filter(|_| reduction.best.subject.launch_file.is_none()) {
        reduction.try_header(&text, |header| header.keep_only_input(launch));
    }
    reduction.simplify_header(&text);

    // An edit can make a loop endless, which should not take long to notice.
    let mut base = reduction.best.subject.clone();
    base.max_steps = base.max_steps.min(4 * reduction.best.judgement.reference_steps + 10_000);
    let test = |text: &str| reproduce(base.variant(text, base.header.clone()), compiler, key).is_some();
    let (text, progress) = shrink(module, &test, control);
    if let Some(smallest) = reproduce(base.variant(&text, base.header.clone()), compiler, key) {
        reduction.best = smallest;
        reduction.simplify_header(&text);
    }
    (reduction.best, progress)
}

struct Reduction<'a> {
    best: Reproducer,
    compiler: &'a dyn Compiler,
    key: &'a str,
    control: Control<'a>,
}

impl Reduction<'_> {
    fn simplify_header(&mut self, text: &str) {
        SIMPLER_HEADERS.into_iter().for_each(|simplify| self.try_header(text, simplify));
    }

    fn try_header(&mut self, text: &str, change: impl Fn(&mut Header)) {
        let mut header = self.best.subject.header.clone();
        change(&mut header);
        if header != self.best.subject.header
            && !(self.control.should_stop)()
            && let Some(simpler) = reproduce(self.best.subject.variant(text, header), self.compiler, self.key)
        {
            self.best = simpler;
        }
    }
}

fn reproduce(subject: Subject, compiler: &dyn Compiler, key: &str) -> Option<Reproducer> {
    let judgement = Judge::new(&subject).ok()?.reproduce(compiler, key)?;
    Some(Reproducer { subject, judgement })
}
