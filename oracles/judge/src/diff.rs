//! What two compilers did differently with one program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use similar::TextDiff;
use wavecheck_case::Compiler;
use wavecheck_emulator::{Program, Stop};
use wavecheck_findings::{Judgement, Verdict};
use wavecheck_isa::{self as isa, Reg, Resources, occupancy};
use wavecheck_launch::{Expected, ExpectedBuffer, Observed};

use crate::baseline::is_same_code;
use crate::execution::Execution;
use crate::judge::{Judge, JudgeError};
use crate::maker::Maker;

/// Each figure's name, and the mnemonics that count towards it.
const COUNTED: [(&str, &[&str]); 4] = [
    ("register copies", &["v_mov_b", "v_dual_mov_b", "v_pk_mov_b", "s_mov_b"]),
    ("AGPR copies", &["v_accvgpr_"]),
    ("lane writes", &["v_writelane_"]),
    ("waits and nops", &["s_wait", "s_nop", "v_nop"]),
];

#[derive(Serialize)]
pub struct Diff {
    pub sides: [Side; 2],
    pub results: Results,
    /// A unified diff of the code, with labels and register numbers normalised.
    pub assembly: String,
}

#[derive(Serialize)]
pub struct Side {
    pub compiler: String,
    pub accepted: bool,
    /// Counts over the whole file, and each kernel's resources under `kernel: name`.
    pub figures: BTreeMap<String, u32>,
    #[serde(skip)]
    pub judgement: Judgement,
}

/// Whether the two kernels leave the same bits wherever the IR defines them.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase", tag = "outcome", content = "detail")]
pub enum Results {
    Agree,
    Differ(String),
    Unknown(String),
}

impl Diff {
    pub fn new(judge: &Judge, compilers: [&dyn Compiler; 2]) -> Result<Self, JudgeError> {
        let [first, second] = compilers.map(|compiler| {
            let judgement = judge.judge(compiler)?;
            let module = judgement
                .assembly
                .as_deref()
                .and_then(|text| isa::parse_for(text, judge.subject.machine).ok());
            let (accepted, figures) =
                (judgement.assembly.is_some(), module.as_ref().map(figures).unwrap_or_default());
            Ok((Side { compiler: compiler.name().into(), accepted, figures, judgement }, module))
        });
        let ((first, first_module), (second, second_module)) = (first?, second?);
        let (results, assembly) = match (&first_module, &second_module) {
            (Some(old), Some(new)) => {
                let (old_text, new_text) = (normalised(old), normalised(new));
                let diff = TextDiff::from_lines(&old_text, &new_text);
                (
                    compare(judge, compilers, [old, new])?,
                    diff.unified_diff().header(&first.compiler, &second.compiler).to_string(),
                )
            }
            _ => (
                Results::Unknown("there is code from only one compiler, or from neither".into()),
                String::new(),
            ),
        };
        Ok(Self { sides: [first, second], results, assembly })
    }

    /// Clean if the two behave alike, right or wrong, and a finding if they do not.
    pub fn verdict(&self) -> Verdict {
        let [first, second] = self.sides.each_ref().map(|side| &side.judgement);
        let faults = |it: &Judgement| {
            BTreeSet::from_iter(it.findings.iter().map(|it| (it.function.clone(), it.key.clone())))
        };
        let is_same_code =
            first.assembly.as_ref().zip(second.assembly.as_ref()).is_some_and(|(a, b)| is_same_code(a, b));
        match &self.results {
            _ if is_same_code => Verdict::Clean,
            Results::Differ(_) => Verdict::Finding,
            _ if faults(first) != faults(second) => Verdict::Finding,
            _ if !first.findings.is_empty()
                && (self.results == Results::Agree || first.assembly.is_none()) =>
            {
                Verdict::Clean
            }
            _ => first.verdict().max(second.verdict()).min(Verdict::Inconclusive),
        }
    }
}

fn compare(
    judge: &Judge,
    compilers: [&dyn Compiler; 2],
    modules: [&isa::Module; 2],
) -> Result<Results, JudgeError> {
    let (programs, machine) = (modules.map(Program::load), modules[0].machine);
    let mut results = Results::Unknown("the IR defines no result to compare".into());
    let Ok(source) = judge.parsed() else { return Ok(results) };
    for id in source.judged() {
        let name = &source.module[id].name;
        let [Ok(first), Ok(second)] =
            [0, 1].map(|side| Maker::Compiler(compilers[side]).convention(judge, id, &programs[side]))
        else {
            continue;
        };
        for answer in judge.reference(id, machine)?.answers.iter().filter(|answer| answer.run.guess.is_none())
        {
            let run =
                |side: usize, convention| Execution::new(&programs[side], answer, convention, &[]).run();
            match (run(0, first.as_ref()), run(1, second.as_ref())) {
                (Ok(first), Ok(second)) => {
                    // Two results within a bound agree. One inside and one outside do not.
                    let outside = |observed| {
                        let mut mismatches = answer.run.expected.mismatches(observed).into_iter();
                        mismatches.find(|it| it.outside.is_some())
                    };
                    if let (Some(it), None) | (None, Some(it)) = (outside(&first), outside(&second)) {
                        let (memory, offset) = (answer.trial.launch.describe(it.arg), it.offset);
                        return Ok(Results::Differ(format!(
                            "in @{name}, {memory}, byte {offset}: only one is within the bound"
                        )));
                    }
                    match as_expected(first, &answer.run.expected).mismatches(&second).first() {
                        Some(it) => {
                            let (memory, offset) = (answer.trial.launch.describe(it.arg), it.offset);
                            let (first, second) = (it.expected, it.actual);
                            let how = format!(
                                "in @{name}, {memory}, byte {offset}: {first:#010x} against {second:#010x}"
                            );
                            return Ok(Results::Differ(how));
                        }
                        None => results = Results::Agree,
                    }
                }
                (Err(Stop::Unsupported(_) | Stop::BadLaunch(_)), _)
                | (_, Err(Stop::Unsupported(_) | Stop::BadLaunch(_))) => {
                    return Ok(Results::Unknown(format!("the emulator cannot run both versions of @{name}")));
                }
                (Err(_), Err(_)) => return Ok(Results::Unknown(format!("neither runs @{name} to its end"))),
                (Err(stop), _) | (_, Err(stop)) => {
                    return Ok(Results::Differ(format!("only one runs @{name} to its end: {stop}")));
                }
            }
        }
    }
    Ok(results)
}

/// One compiler's results, with the bits that the reference leaves open.
fn as_expected(observed: Observed, reference: &Expected) -> Expected {
    let buffers = observed.buffers.into_iter().zip(&reference.buffers);
    let buffers = buffers.map(|(it, reference)| ExpectedBuffer {
        arg: it.arg,
        bytes: it.bytes,
        open: reference.open.clone(),
        bounds: Vec::new(),
    });
    Expected { buffers: buffers.collect(), ..Expected::default() }
}

fn figures(module: &isa::Module) -> BTreeMap<String, u32> {
    let mnemonics = || module.insts.iter().map(|inst| inst.opcode.mnemonic(module.machine.target));
    let count = |prefixes: &[&str]| {
        mnemonics().filter(|it| prefixes.iter().any(|prefix| it.starts_with(prefix))).count()
    };
    let counted = COUNTED.iter().map(|(name, prefixes)| (*name, count(prefixes)));
    let mut figures: BTreeMap<String, u32> = counted
        .chain([("instructions", module.insts.len())])
        .map(|(name, count)| (name.into(), count as u32))
        .collect();
    for kernel in &module.kernels {
        let (descriptor, metadata) = (&kernel.descriptor, kernel.metadata.clone().unwrap_or_default());
        let needs = Resources {
            sgprs: metadata.sgpr_count,
            vgprs: descriptor.next_free_vgpr,
            agprs: 0,
            lds_bytes: descriptor.group_segment_fixed_size,
            workgroup_size: metadata.max_flat_workgroup_size,
        };
        let rows = [
            ("next_free_vgpr", descriptor.next_free_vgpr),
            ("next_free_sgpr", descriptor.next_free_sgpr),
            ("accum_offset", descriptor.accum_offset),
            ("user SGPRs", descriptor.user_sgpr_count),
            ("AGPRs", metadata.agpr_count),
            ("LDS bytes", descriptor.group_segment_fixed_size),
            ("stack bytes", descriptor.private_segment_fixed_size),
            ("dynamic stack", descriptor.uses_dynamic_stack.into()),
            ("largest workgroup", metadata.max_flat_workgroup_size),
            ("occupancy", occupancy(module.machine, &needs)),
            ("spilled SGPRs", metadata.sgpr_spill_count),
            ("spilled VGPRs", metadata.vgpr_spill_count),
        ];
        figures.extend(rows.map(|(name, value)| (format!("{}: {name}", kernel.name), value)));
    }
    figures
}

/// The code alone, with one name for all local labels and only file and width for each register.
fn normalised(module: &isa::Module) -> String {
    let mut labels = module.labels.iter().peekable();
    let mut text = String::new();
    for (index, inst) in module.insts.iter().enumerate() {
        while let Some(label) = labels.next_if(|label| label.inst <= index) {
            text += &format!("{}:\n", normalised_word(&label.name));
        }
        let line = inst.display(module.machine, &module.exprs).to_string();
        let words = line.split_inclusive([' ', ',', '|', '(', ')', '-']).map(|piece| {
            let word = piece.trim_end_matches([' ', ',', '|', '(', ')', '-']);
            normalised_word(word) + &piece[word.len()..]
        });
        text += &format!("  {}\n", words.collect::<String>());
    }
    text
}

fn normalised_word(word: &str) -> String {
    match Reg::parse(word).filter(|reg| !reg.is_special()) {
        Some(reg) if reg.dwords == 1 => format!("{}_", reg.file.letter()),
        Some(reg) => format!("{}[x{}]", reg.file.letter(), reg.dwords),
        None if word.starts_with(".L") => ".L".into(),
        None => word.into(),
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = &self.sides;
        match &self.results {
            Results::Agree => writeln!(f, "The results agree."),
            Results::Differ(how) => writeln!(f, "The results differ: {how}."),
            Results::Unknown(why) => writeln!(f, "The results were not compared: {why}."),
        }?;
        let yes_or_no = |side: &Side| if side.accepted { "yes" } else { "no" }.to_owned();
        let mut rows = vec![
            [String::new(), first.compiler.clone(), second.compiler.clone()],
            ["accepted".into(), yes_or_no(first), yes_or_no(second)],
        ];
        let names: BTreeSet<&String> = first.figures.keys().chain(second.figures.keys()).collect();
        for name in names.into_iter().filter(|name| first.figures.get(*name) != second.figures.get(*name)) {
            let cell = |side: &Side| side.figures.get(name).map_or("-".into(), u32::to_string);
            rows.push([name.clone(), cell(first), cell(second)]);
        }
        let [names, firsts, seconds] =
            [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        for [name, first, second] in rows {
            writeln!(f, "{name:names$}  {first:>firsts$}  {second:>seconds$}")?;
        }
        match self.assembly.as_str() {
            "" if first.accepted && second.accepted => {
                writeln!(f, "\nThe code is the same, but for labels and register numbers.")
            }
            "" => Ok(()),
            diff => write!(f, "\n{diff}"),
        }
    }
}
