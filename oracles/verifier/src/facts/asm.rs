//! The templates and constraints of inline asm that is not a probe.

use rustc_hash::FxHashSet;
use wavecheck_ir::{self as ir, Constraint, InlineAsm, Place, RegRange, Role};
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Reg, RegFile};

/// One inline asm, ready to be matched against the text that a compiler made of it.
#[derive(Clone, Debug)]
pub(crate) struct AsmTemplate {
    pub pieces: Vec<Piece>,
    /// The operands, with no places yet, and the clobbers.
    pub constraints: Probe,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    /// Text without spaces.
    Word(String),
    Operand(usize),
}

/// Every distinct asm of a function, or `None` if one cannot be described.
pub(super) fn templates(function: &ir::Function) -> Option<Vec<AsmTemplate>> {
    let mut seen = FxHashSet::default();
    let bodies = function.calls().filter_map(|(_, call)| call.as_asm()).filter(|asm| !is_probe(asm));
    let distinct = bodies.filter(|asm| seen.insert((&asm.text, &asm.constraints.0)));
    let template =
        |asm: &InlineAsm| Some(AsmTemplate { pieces: pieces(&asm.text)?, constraints: constraints(asm)? });
    distinct.map(template).collect()
}

pub(super) fn is_probe(asm: &InlineAsm) -> bool {
    matches!(Probe::parse(&asm.text), Ok(Some(_)))
}

fn pieces(text: &str) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    for (position, mut part) in text.split('$').enumerate() {
        if position > 0 {
            let (number, rest) = match part.strip_prefix('{') {
                Some(braced) => braced.split_once('}')?,
                None => part.split_at(part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len())),
            };
            pieces.push(Piece::Operand(number.parse().ok()?));
            part = rest;
        }
        pieces.extend(part.split_whitespace().map(|word| Piece::Word(word.into())));
    }
    Some(pieces)
}

fn constraints(asm: &InlineAsm) -> Option<Probe> {
    let all = &asm.constraints.0;
    let clobbered: Vec<RegRange> = asm
        .constraints
        .clobbers()
        .filter_map(|place| if let Place::Physical(range) = place { Some(*range) } else { None })
        .collect();
    let is_fixed = |constraint: &Constraint| matches!(constraint.place, Place::Physical(_) | Place::Named(_));
    let operand = |constraint: &Constraint| {
        let (role, place) = match (constraint.role, &constraint.place) {
            (_, &Place::Tied(output)) => {
                (ProbeRole::Tied(output.try_into().ok()?), &all.get(output as usize)?.place)
            }
            // What the user placed is the user's own affair.
            (_, place) if is_fixed(constraint) => (ProbeRole::ClobberedInput, place),
            (Role::Output { early_clobber: true }, place) => (ProbeRole::EarlyOutput, place),
            (Role::Output { .. }, place) => (ProbeRole::Output, place),
            (_, place) => (ProbeRole::Input, place),
        };
        let file = match place {
            Place::File(file) | Place::Physical(RegRange { file, .. }) => {
                [ProbeFile::Sgpr, ProbeFile::Vgpr, ProbeFile::Agpr][register_file(*file) as usize]
            }
            Place::VgprOrAgpr => ProbeFile::Vector,
            Place::Immediate(_) => ProbeFile::Immediate,
            // Half of a VGPR has a name such as `v0.h`.
            Place::Named(name) if name.contains('.') => return None,
            Place::Named(_) => ProbeFile::Sgpr,
            _ => return None,
        };
        (!constraint.indirect).then_some(ProbeOperand::new(role, file, 1))
    };
    let operands = all
        .iter()
        .filter(|constraint| constraint.role != Role::Clobber)
        .map(operand)
        .collect::<Option<_>>()?;
    let reg = |range: &RegRange| {
        Some(Reg::new(
            register_file(range.file),
            range.first.try_into().ok().filter(|&first| first < 1024)?,
            range.count.try_into().ok()?,
        ))
    };
    Some(Probe { operands, clobbers: clobbered.iter().filter_map(reg).collect(), ..Probe::default() })
}

fn register_file(file: ir::RegFile) -> RegFile {
    match file {
        ir::RegFile::Sgpr => RegFile::Sgpr,
        ir::RegFile::Vgpr => RegFile::Vgpr,
        ir::RegFile::Agpr => RegFile::Agpr,
    }
}
