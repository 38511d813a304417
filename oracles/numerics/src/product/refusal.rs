//! The forms of matrix instructions that have no single known meaning.

use wavecheck_isa::matrix::{Element, Family, Inputs, MatrixOp, Modifiers};
use wavecheck_isa::{Arch, Machine};

/// Why an instruction cannot be run with the given modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("sources disagree on {0}")]
    Disputed(&'static str),
    #[error("the ISA guide does not define {0}")]
    Undefined(&'static str),
}

pub(super) fn check(op: &MatrixOp, machine: Machine, modifiers: &Modifiers) -> Result<(), Refusal> {
    let has_bad_format = op.inputs == Inputs::F8f6f4
        && op.format_codes(modifiers).iter().any(|&code| usize::from(code) >= Element::BY_FORMAT_CODE.len());
    refuse_if(has_bad_format, Refusal::Undefined("this format code"))?;
    refuse_if(
        !op.allows_scale_formats(modifiers),
        Refusal::Undefined("these scale formats for these inputs"),
    )?;
    match op.family {
        Family::Mfma => check_mfma(op, modifiers),
        Family::Wmma => check_wmma(op, machine, modifiers),
    }
}

fn check_mfma(op: &MatrixOp, modifiers: &Modifiers) -> Result<(), Refusal> {
    let &Modifiers { cbsz, abid, blgp, .. } = modifiers;
    refuse_if(cbsz > 7 || abid > 15 || blgp > 7, Refusal::Undefined("so large a cbsz, abid or blgp"))?;
    if op.sparse || op.inputs == Inputs::F8f6f4 || op.negates_by_blgp() {
        return Ok(());
    }
    refuse_if(blgp != 0 && !op.permutes_b(), Refusal::Undefined("blgp for this instruction"))?;
    let (sharing, blocks) = (1u32 << cbsz, if op.broadcasts_a() { op.shape.blocks } else { 1 });
    let is_out_of_range = sharing > blocks || u32::from(abid) >= sharing;
    refuse_if(is_out_of_range, Refusal::Undefined("this cbsz and abid for this number of blocks"))?;
    refuse_if(
        1 < sharing && sharing < blocks,
        Refusal::Disputed("a cbsz that covers only some of the blocks"),
    )
}

fn check_wmma(op: &MatrixOp, machine: Machine, modifiers: &Modifiers) -> Result<(), Refusal> {
    let &Modifiers { neg_lo, neg_hi, .. } = modifiers;
    let is_cdna5 = op.arch == Arch::Cdna5;
    refuse_if(op.has_disputed_result(), Refusal::Disputed("the type of this instruction's result"))?;

    let negates_inputs = neg_lo[..2] != [false; 2] || neg_hi[..2] != [false; 2];
    let changes_c = neg_lo[2] || neg_hi[2];
    let has_bad_sign = if op.d.is_integer() {
        changes_c || neg_hi != [false; 3]
    } else {
        let is_narrow = op.elements(modifiers)[0].bits() < 16;
        let is_disputed = is_cdna5 && !is_narrow && negates_inputs;
        refuse_if(is_disputed, Refusal::Disputed("negating A or B of 16-bit floats"))?;
        let is_disputed = !is_cdna5 && is_narrow && changes_c;
        refuse_if(is_disputed, Refusal::Disputed("whether the C of 8-bit floats is negated"))?;
        (is_narrow && negates_inputs) || (changes_c && op.sparse)
    };
    refuse_if(has_bad_sign, Refusal::Undefined("this neg_lo or neg_hi for this instruction"))?;
    refuse_if(modifiers.clamp && !op.d.is_integer(), Refusal::Undefined("clamp on a float product"))?;
    let has_bad_half = modifiers.op_sel[2] && !op.writes_half_registers();
    refuse_if(has_bad_half, Refusal::Undefined("op_sel for this instruction"))?;
    let has_bad_key =
        modifiers.index_key != 0 && u32::from(modifiers.index_key) * op.index_bits(machine) >= 32;
    refuse_if(has_bad_key, Refusal::Undefined("this index_key for this instruction"))
}

fn refuse_if(condition: bool, refusal: Refusal) -> Result<(), Refusal> {
    if condition { Err(refusal) } else { Ok(()) }
}
