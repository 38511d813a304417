//! Holds the operands of inline asm to their constraints.
//!
//! A probe spells its constraints out. For any other body, the IR's template is matched against the
//! text to find the registers, which gives a probe to check in the same way.

use wavecheck_findings::Rule;
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};
use wavecheck_isa::{Module, Operand, Reg};

use crate::Violation;
use crate::facts::{AsmTemplate, Facts, Piece, Undefined};

pub(crate) fn check(module: &Module, facts: &Facts, violations: &mut Vec<Violation>) {
    let mut regions = &module.asm_regions[..];
    for (index, function) in module.functions.iter().enumerate() {
        let undefined = facts.of(&function.name).code.undefined;
        for inst in function.insts.clone() {
            let fault = module.probe(&module.insts[inst]).and_then(|probe| fault(module, probe, undefined));
            violations.extend(fault.map(|(rule, message)| Violation::at(module, inst, rule, message)));
        }
        // A region may hold no instruction, so its function is found by line.
        let end = module.functions.get(index + 1).map_or(u32::MAX, |next| next.line);
        let own;
        (own, regions) = regions.split_at(regions.partition_point(|region| region.line < end));
        let templates = if own.is_empty() { Vec::new() } else { facts.asm_templates(&function.name) };
        for region in own {
            // Several calls may share a template, and the text is at fault only if it suits none.
            let filled = templates.iter().filter_map(|template| fill(template, &region.text));
            let faults: Option<Vec<_>> = filled.map(|probe| fault(module, &probe, undefined)).collect();
            let first = faults.and_then(|faults| faults.into_iter().next());
            violations.extend(
                first.map(|(rule, message)| Violation::new(rule, Some(index), region.line + 1, message)),
            );
        }
    }
}

/// The template's constraints with the places that the text gives its operands, if the text fits it.
fn fill(template: &AsmTemplate, text: &str) -> Option<Probe> {
    let (mut rest, mut places) = (text, Vec::new());
    for piece in &template.pieces {
        rest = rest.trim_start();
        match piece {
            Piece::Word(word) => rest = rest.strip_prefix(word.as_str())?,
            Piece::Operand(index) => {
                let name = rest
                    .find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))
                    .unwrap_or(rest.len());
                let end = if rest[name..].starts_with('[') { rest.find(']')? + 1 } else { name };
                places.push((*index, Reg::parse(&rest[..end]).map_or(Operand::Imm(0), Operand::Reg)));
                rest = &rest[end..];
            }
        }
    }
    let mut probe = rest.trim().is_empty().then(|| template.constraints.clone())?;
    for (index, place) in places {
        probe.operands.get_mut(index)?.place = Some(place);
    }
    Some(probe)
}

/// The first constraint that the chosen places break. Operands with no place are not checked.
fn fault(module: &Module, probe: &Probe, undefined: Undefined) -> Option<(Rule, String)> {
    for (index, operand) in probe.operands.iter().enumerate().filter(|(_, operand)| operand.place.is_some()) {
        let place = operand.reg().map_or("a constant".into(), |reg| reg.to_string());
        if !operand.is_well_placed() {
            let (file, if_register, if_constant) = match operand.file {
                ProbeFile::Sgpr => ("SGPRs", Rule::AsmRegisterNotSgpr, Rule::AsmConstantNotSgpr),
                ProbeFile::Vgpr => ("VGPRs", Rule::AsmRegisterNotVgpr, Rule::AsmConstantNotVgpr),
                ProbeFile::Agpr => ("AGPRs", Rule::AsmRegisterNotAgpr, Rule::AsmConstantNotAgpr),
                ProbeFile::Vector => {
                    ("VGPRs or AGPRs", Rule::AsmRegisterNotVector, Rule::AsmConstantNotVector)
                }
                ProbeFile::Immediate => {
                    ("an immediate", Rule::AsmRegisterNotImmediate, Rule::AsmRegisterNotImmediate)
                }
            };
            return Some((
                if operand.reg().is_some() { if_register } else { if_constant },
                format!("asm operand {index} is {place}, but its constraint asks for {file}"),
            ));
        }
        let Some(reg) = operand.reg() else { continue };
        let alignment = module.machine.target.tuple_alignment(reg.file, reg.dwords);
        if !reg.index.is_multiple_of(alignment) {
            return Some((
                Rule::AsmMisaligned,
                format!("asm operand {index} is {reg}, which must start on a multiple of {alignment}"),
            ));
        }
        if let Some((rule, clash)) = clash(probe, index, operand, reg, undefined) {
            return Some((rule, format!("asm operand {index} is {reg}, {clash}")));
        }
    }
    None
}

fn clash(
    probe: &Probe,
    index: usize,
    operand: &ProbeOperand,
    reg: Reg,
    undefined: Undefined,
) -> Option<(Rule, String)> {
    if let ProbeRole::Tied(output) = operand.role {
        let output = probe.operands.get(usize::from(output))?.reg()?;
        return (!output.overlaps(reg) || output.index != reg.index)
            .then(|| (Rule::AsmTieBroken, format!("but is tied to {output}")));
    }
    // A compiler may put an undefined input anywhere.
    if !operand.role.is_output() && undefined == Undefined::Possible
        || operand.role == ProbeRole::ClobberedInput
    {
        return None;
    }
    let overlaps = |other: Reg| {
        other.overlaps(reg) && (other.half.is_none() || reg.half.is_none() || other.half == reg.half)
    };
    let excludes = |other: &ProbeOperand| {
        other.role == ProbeRole::EarlyOutput || other.role.is_output() && operand.role.is_output()
    };
    let mut others = probe
        .operands
        .iter()
        .enumerate()
        .filter(|&(other_index, other)| other_index != index && excludes(other));
    if let Some((other_index, other)) = others.find(|(_, other)| other.reg().is_some_and(overlaps)) {
        let (rule, kind) = match other.role {
            ProbeRole::EarlyOutput => (Rule::AsmOverlapsEarlyClobber, "early-clobber output"),
            _ => (Rule::AsmOverlapsOutput, "output"),
        };
        return Some((rule, format!("which overlaps {kind} {other_index}")));
    }
    if !operand.role.is_output() && probe.is_read_first(operand) {
        return None;
    }
    probe
        .clobbers
        .iter()
        .find(|&&clobber| overlaps(clobber))
        .map(|clobber| (Rule::AsmOverlapsClobber, format!("which overlaps the clobber {clobber}")))
}
