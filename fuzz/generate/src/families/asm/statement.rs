//! An asm statement under construction, whose body is a probe or is empty.

use std::fmt;

use wavecheck_ir::{Attribute, Callee, Flags, InlineAsm};
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Reg, RegFile};

use crate::Feature;
use crate::builder::{Spread, Ty, Value};
use crate::generator::Generator;

/// Where an operand may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constraint {
    File(RegFile),
    /// `^VA`: a VGPR or an AGPR.
    Vector,
    Physical(Reg),
    Immediate,
}

impl Constraint {
    fn file(self) -> ProbeFile {
        match self {
            Self::File(file) | Self::Physical(Reg { file, .. }) => {
                [ProbeFile::Sgpr, ProbeFile::Vgpr, ProbeFile::Agpr][file as usize]
            }
            Self::Vector => ProbeFile::Vector,
            Self::Immediate => ProbeFile::Immediate,
        }
    }

    /// The most that a value here may vary between threads.
    pub fn spread(self) -> Spread {
        if self.file().is_uniform() { Spread::Wave } else { Spread::Lane }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(file) => file.letter().fmt(f),
            Self::Vector => f.write_str("^VA"),
            Self::Physical(reg) => write!(f, "{{{reg}}}"),
            Self::Immediate => f.write_str("i"),
        }
    }
}

struct Operand {
    role: ProbeRole,
    constraint: Constraint,
    ty: Ty,
}

#[derive(Default)]
pub struct Statement {
    outputs: Vec<Operand>,
    inputs: Vec<(Operand, Value)>,
    clobbers: Vec<Reg>,
    /// Where among the thread's outputs a probe's inputs go, if they are compared.
    pub keep: Option<u16>,
}

impl Statement {
    pub fn output(&mut self, constraint: Constraint, ty: Ty, is_early: bool) {
        let role = if is_early { ProbeRole::EarlyOutput } else { ProbeRole::Output };
        self.outputs.push(Operand { role, constraint, ty });
    }

    /// Adds an input in the registers of the latest output, whose type it has.
    pub fn tie(&mut self, value: Value) {
        let output = self.outputs.len() - 1;
        let role = ProbeRole::Tied(output as u8);
        self.inputs.push((Operand { role, ..self.outputs[output] }, value));
    }

    pub fn input(&mut self, constraint: Constraint, value: Value) {
        self.inputs.push((Operand { role: ProbeRole::Input, constraint, ty: value.ty }, value));
    }

    /// Adds a physical input that the statement destroys once it has read it.
    pub fn clobbered_input(&mut self, reg: Reg, value: Value) {
        let (role, constraint) = (ProbeRole::ClobberedInput, Constraint::Physical(reg));
        self.inputs.push((Operand { role, constraint, ty: value.ty }, value));
        self.clobbers.push(reg);
    }

    pub fn clobber(&mut self, regs: impl IntoIterator<Item = Reg>) {
        for reg in regs {
            if !self.clobbers.contains(&reg) {
                self.clobbers.push(reg);
            }
        }
    }

    /// Whether some output depends on the inputs in vector registers.
    pub fn has_vector_output(&self) -> bool {
        self.outputs.iter().any(|output| output.constraint.spread() == Spread::Lane)
    }

    fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.outputs.iter().chain(self.inputs.iter().map(|(input, _)| input))
    }

    /// Writes the statement as a probe, and gives its outputs.
    pub fn write_probe(mut self, g: &mut Generator, is_volatile: bool) -> Vec<Value> {
        g.note(Feature::Probe);
        g.dice.shuffle(&mut self.inputs);
        let operand =
            |operand: &Operand| ProbeOperand::new(operand.role, operand.constraint.file(), operand.ty.bits());
        let operands = self.operands().map(operand).collect();
        let probe =
            Probe { salt: g.dice.below(100), operands, clobbers: runs(&self.clobbers), keep: self.keep };
        self.write(g, &probe, is_volatile)
    }

    /// Writes the statement with this body, and gives its outputs.
    pub fn write(&self, g: &mut Generator, body: &dyn fmt::Display, is_volatile: bool) -> Vec<Value> {
        self.note_features(g);
        let operands = self.operands().map(|Operand { role, constraint, .. }| match role {
            ProbeRole::Output => format!("={constraint}"),
            ProbeRole::EarlyOutput => format!("=&{constraint}"),
            ProbeRole::Tied(output) => output.to_string(),
            _ => constraint.to_string(),
        });
        let mut constraints: Vec<_> =
            operands.chain(self.clobbers.iter().map(|reg| format!("~{{{reg}}}"))).collect();
        if is_volatile && g.dice.percent(15) {
            constraints.push("~{memory}".to_owned());
        }
        let types: Vec<_> = self.outputs.iter().map(|output| output.ty).collect();
        let arguments: Vec<_> = self.inputs.iter().map(|&(_, value)| value).collect();
        let results = call(g, body, &constraints.join(","), &types, &arguments, is_volatile);
        let with_spread =
            |(result, output): (Value, &Operand)| Value { spread: output.constraint.spread(), ..result };
        let results: Vec<_> = results.into_iter().zip(&self.outputs).map(with_spread).collect();
        g.frame.scalar_outputs.extend(results.iter().filter(|result| result.spread == Spread::Wave));
        results
    }

    fn note_features(&self, g: &mut Generator) {
        g.note_if(self.outputs.len() > 1, Feature::AsmStructResult);
        g.note_if(!self.clobbers.is_empty(), Feature::AsmClobber);
        for &Operand { role, constraint, ty } in self.operands() {
            g.note(match constraint.file() {
                ProbeFile::Sgpr => Feature::AsmSgpr,
                ProbeFile::Vgpr => Feature::AsmVgpr,
                ProbeFile::Agpr => Feature::AsmAgpr,
                ProbeFile::Vector => Feature::AsmEitherFile,
                ProbeFile::Immediate => Feature::AsmImmediate,
            });
            g.note_if(matches!(constraint, Constraint::Physical(_)), Feature::AsmPhysical);
            g.note_if(matches!(role, ProbeRole::Tied(_)), Feature::AsmTied);
            g.note_if(role == ProbeRole::EarlyOutput, Feature::AsmEarlyClobber);
            g.note_if(ty.dwords() > 4, Feature::AsmWide);
            g.note_if(ty.is_pointer(), Feature::AsmPointer);
        }
    }
}

/// Writes an asm call. As clang does, it marks the call convergent, where that is allowed.
pub fn call(
    g: &mut Generator,
    body: &dyn fmt::Display,
    constraints: &str,
    results: &[Ty],
    arguments: &[Value],
    is_volatile: bool,
) -> Vec<Value> {
    let asm = InlineAsm {
        text: body.to_string(),
        constraints: constraints.parse().expect("even the invalid constraints are well formed"),
        side_effects: is_volatile || results.is_empty(),
        align_stack: false,
    };
    let mut call = g.ir.call_to(Callee::Asm(asm), arguments);
    call.attrs = g.allows_convergent().then(|| Attribute::keyword("convergent")).into_iter().collect();
    g.ir.call(call, Flags::empty(), results, Spread::Lane)
}

/// Joins neighbouring registers, to keep a probe's text short.
fn runs(regs: &[Reg]) -> Vec<Reg> {
    let mut runs: Vec<Reg> = Vec::new();
    for &reg in regs {
        match runs.last_mut() {
            Some(last)
                if (last.file, last.end()) == (reg.file, reg.index)
                    && !reg.is_special()
                    && last.dwords + reg.dwords <= Reg::MAX_DWORDS =>
            {
                last.dwords += reg.dwords;
            }
            _ => runs.push(reg),
        }
    }
    runs
}
