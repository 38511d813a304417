//! gfx9's wait states around MFMAs. An MFMA computes D = A * B + C in a number of passes.

use wavecheck_isa::Arch::{Cdna1, Cdna2, Cdna3, Cdna4};
use wavecheck_isa::matrix::{Element, Inputs};
use wavecheck_isa::{Opcode, Reg, RegFile, Role, TargetSet, Unit, VFloat, VInt};

use super::pipeline::from_valu;
use super::row::Gap::{Fixed, Of};
use super::row::{Hazard, Pair, Source, when};
use crate::program::{Step, Use};

pub(super) const LONGEST_GAP: u8 = 20;

/// The targets on which any vector instruction can reach C and D. On CDNA1 they are AGPRs, which
/// only `v_accvgpr_read_b32` and `v_accvgpr_write_b32` also reach.
const UNIFIED: TargetSet = TargetSet::of(&[Cdna2, Cdna3, Cdna4]);

pub(super) const HAZARDS: &[Hazard] = &[
    // The VALU writes EXEC or a source before an MFMA.
    Hazard {
        targets: TargetSet::of(&[Cdna1, Cdna2, Cdna3, Cdna4]),
        trigger: |pair| {
            when(is_mfma(pair.later) && pair.earlier.unit() == Unit::Valu)?;
            pair.earlier.writes_to(Reg::EXEC).then_some(Reg::EXEC)
        },
        gap: Fixed(4),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(is_mfma(pair.later))?;
            from_valu(pair, |access| access.reads && access.reg.is_vector())
        },
        gap: Fixed(2),
        source: Source::Matrix,
        llvm: None,
    },
    // An f64 multiply-add follows an f64 MFMA, whatever their registers.
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(matches!(pair.later.opcode(), Opcode::VFloat(VFloat::FmaF64 | VFloat::FmacF64)))?;
            is_f64_mfma(pair.earlier).then_some(Reg::NULL)
        },
        gap: Fixed(2),
        source: Source::Llvm("checkMAIVALUHazards"),
        llvm: None,
    },
    // Another MFMA reads D as A, B or an index.
    Hazard { targets: UNIFIED, trigger: d_as_input, gap: Of(latency), source: Source::Matrix, llvm: None },
    // Another MFMA reads D as C.
    Hazard {
        targets: UNIFIED,
        trigger: d_as_c,
        gap: Of(accumulation_by_guide),
        source: Source::Matrix,
        llvm: Some(Of(accumulation)),
    },
    // The VALU reads D, or a memory instruction does.
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(is_mfma(pair.earlier) && pair.later.unit() == Unit::Valu)?;
            pair.written(|access| access.reads)
        },
        gap: Of(latency),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(is_mfma(pair.earlier) && is_vector_memory(pair.later))?;
            pair.written(|access| access.reads)
        },
        gap: Of(latency_for_memory),
        source: Source::Matrix,
        llvm: None,
    },
    // The VALU overwrites D, or a load does.
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(pair.later.unit() == Unit::Valu)?;
            overwritten_d(pair)
        },
        gap: Of(latency),
        source: Source::Matrix,
        llvm: Some(Of(overwrite_by_llvm)),
    },
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(is_vector_memory(pair.later))?;
            overwritten_d(pair)
        },
        gap: Of(load_into_d_by_guide),
        source: Source::Matrix,
        llvm: Some(Of(overwrite_by_llvm)),
    },
    // The VALU overwrites C, or a load does.
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(pair.later.unit() == Unit::Valu)?;
            overwritten_c(pair)
        },
        gap: Of(overwrite_of_c_by_guide),
        source: Source::Matrix,
        llvm: Some(Of(|pair| passes(pair) - 1)),
    },
    Hazard {
        targets: UNIFIED,
        trigger: |pair| {
            when(is_vector_memory(pair.later))?;
            overwritten_c(pair)
        },
        gap: Fixed(0),
        source: Source::Matrix,
        llvm: Some(Of(|pair| passes(pair) - 1)),
    },
    // On CDNA1, `v_accvgpr_write_b32` runs on the matrix unit too, which gets EXEC late.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is(pair.later, VInt::AccvgprWrite) && pair.earlier.unit() == Unit::Valu)?;
            pair.earlier.writes_to(Reg::EXEC).then_some(Reg::EXEC)
        },
        gap: Fixed(4),
        source: Source::Matrix,
        llvm: None,
    },
    // On CDNA1, another MFMA reads D as A or B, or a part of it as C.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: d_as_input,
        gap: Fixed(4),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| d_as_c(pair).filter(|&c| pair.earlier.reg(0) != Some(c)),
        gap: Fixed(2),
        source: Source::Matrix,
        llvm: None,
    },
    // Another instruction reads D, overwrites D, or overwrites C.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is_mfma(pair.earlier) && !is_mfma(pair.later))?;
            pair.written(|access| reads(access, RegFile::Agpr))
        },
        gap: Of(|pair| passes(pair) + 2),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(!is_mfma(pair.later))?;
            overwritten_d(pair)
        },
        gap: Of(|pair| passes(pair) - 1),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is_mfma(pair.earlier) && !is_mfma(pair.later))?;
            pair.overwritten(pair.earlier.reg(3))
        },
        gap: Of(|pair| passes(pair).saturating_sub(3)),
        source: Source::Matrix,
        llvm: None,
    },
    // What `v_accvgpr_write_b32` writes is read as C, or as anything else.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is(pair.earlier, VInt::AccvgprWrite))?;
            pair.written(|access| is_c(pair.later, access))
        },
        gap: Fixed(1),
        source: Source::Matrix,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is(pair.earlier, VInt::AccvgprWrite))?;
            pair.written(|access| access.reads && !is_c(pair.later, access))
        },
        gap: Fixed(3),
        source: Source::Matrix,
        llvm: None,
    },
    // The VALU writes a VGPR that the matrix unit reads.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is_mfma(pair.later) || is(pair.later, VInt::AccvgprWrite))?;
            from_valu(pair, |access| reads(access, RegFile::Vgpr))
        },
        gap: Fixed(2),
        source: Source::Matrix,
        llvm: None,
    },
    // A memory instruction reads what `v_accvgpr_read_b32` writes.
    Hazard {
        targets: TargetSet::of(&[Cdna1]),
        trigger: |pair| {
            when(is(pair.earlier, VInt::AccvgprRead) && pair.later.unit().is_memory())?;
            pair.written(|access| reads(access, RegFile::Vgpr))
        },
        gap: Fixed(0),
        source: Source::Matrix,
        llvm: Some(Fixed(2)),
    },
];

/// The part of the matrix unit that runs an MFMA.
#[derive(Clone, Copy, PartialEq)]
enum Pipe {
    /// Inputs narrower than f32, and xf32. The guides call these XDL.
    Narrow,
    F32,
    /// The 4x4x4 shape in f64.
    SmallF64,
    /// The 16x16x4 shape in f64.
    LargeF64,
}

/// Whether an MFMA rewrites part of an earlier one's result, after which only its own gaps count.
pub(super) fn shadows(later: &Step, earlier: &Step) -> bool {
    later.unit() == Unit::Matrix
        && earlier.unit() == Unit::Matrix
        && earlier.reg(0).is_some_and(|d| later.writes_to(d))
}

fn is_mfma(step: &Step) -> bool {
    step.unit() == Unit::Matrix
}

pub(in crate::sync) fn is_f64_mfma(step: &Step) -> bool {
    matches!(pipe(step), Some(Pipe::SmallF64 | Pipe::LargeF64))
}

fn is(step: &Step, op: VInt) -> bool {
    step.opcode() == op.into()
}

fn is_vector_memory(step: &Step) -> bool {
    matches!(step.unit(), Unit::Vmem | Unit::Lds)
}

fn reads(access: &Use, file: RegFile) -> bool {
    access.reads && access.reg.file == file
}

fn pipe(step: &Step) -> Option<Pipe> {
    let Opcode::Matrix(id) = step.opcode() else { return None };
    Some(match id.op().inputs {
        Inputs::Fixed(Element::F64, _) if id.op().shape.m == 4 => Pipe::SmallF64,
        Inputs::Fixed(Element::F64, _) => Pipe::LargeF64,
        Inputs::Fixed(Element::F32, _) => Pipe::F32,
        _ => Pipe::Narrow,
    })
}

/// The passes of the earlier instruction.
fn passes(pair: &Pair) -> u8 {
    let Opcode::Matrix(id) = pair.earlier.opcode() else { return 0 };
    id.op().passes(&pair.earlier.inst.mods.matrix) as u8
}

/// The operand of an MFMA that is C, which in a sparse instruction is D.
fn c_operand(step: &Step) -> Option<usize> {
    let Opcode::Matrix(id) = step.opcode() else { return None };
    Some(if id.op().sparse { 0 } else { 3 })
}

fn is_c(step: &Step, access: &Use) -> bool {
    c_operand(step).is_some_and(|c| access.operand == Some(c as u8))
}

fn d_as_input(pair: &Pair) -> Option<Reg> {
    when(is_mfma(pair.earlier) && is_mfma(pair.later))?;
    pair.written(|access| access.role != Role::Dst && !is_c(pair.later, access))
}

fn d_as_c(pair: &Pair) -> Option<Reg> {
    when(is_mfma(pair.earlier))?;
    pair.written(|access| is_c(pair.later, access))
}

fn overwritten_d(pair: &Pair) -> Option<Reg> {
    when(is_mfma(pair.earlier))?;
    pair.overwritten(pair.earlier.reg(0))
}

/// XDL instructions go on reading C while they run. On CDNA2, those on f32 count as XDL too.
fn overwritten_c(pair: &Pair) -> Option<Reg> {
    when(matches!((pipe(pair.earlier)?, pair.arch()), (Pipe::Narrow, _) | (Pipe::F32, Cdna2)))?;
    pair.overwritten(pair.earlier.reg(c_operand(pair.earlier)?))
}

/// The gap before D can be read, other than as C.
fn latency(pair: &Pair) -> u8 {
    let passes = passes(pair);
    match (pipe(pair.earlier), pair.arch()) {
        (Some(Pipe::SmallF64), _) => 6,
        (Some(Pipe::LargeF64), Cdna4) => 19,
        (Some(Pipe::LargeF64), _) => 11,
        (Some(Pipe::F32), Cdna3 | Cdna4) => passes + 2,
        (_, Cdna4) if passes > 2 => passes + 4,
        _ => passes + 3,
    }
}

fn latency_for_memory(pair: &Pair) -> u8 {
    match pipe(pair.earlier) {
        Some(Pipe::SmallF64) => 9,
        Some(Pipe::LargeF64) => 18,
        _ => latency(pair),
    }
}

/// LLVM keeps CDNA3's figure for the large f64 shape on CDNA4.
fn overwrite_by_llvm(pair: &Pair) -> u8 {
    if pipe(pair.earlier) == Some(Pipe::LargeF64) { 11 } else { latency(pair) }
}

/// Only the CDNA2 guide's row for XDL covers any overlap with a memory instruction. All others speak of reads.
fn load_into_d_by_guide(pair: &Pair) -> u8 {
    match (pipe(pair.earlier), pair.arch()) {
        (Some(Pipe::Narrow | Pipe::F32), Cdna2) => latency(pair),
        _ => 0,
    }
}

fn overwrite_of_c_by_guide(pair: &Pair) -> u8 {
    match passes(pair) {
        passes @ 8.. if pair.arch() == Cdna2 => passes + 3,
        passes => passes - 1,
    }
}

/// The gap that LLVM leaves before another MFMA reads D as C.
fn accumulation(pair: &Pair) -> u8 {
    use Pipe::{F32, LargeF64, Narrow, SmallF64};
    let (Some(writer), Some(reader)) = (pipe(pair.earlier), pipe(pair.later)) else { return 0 };
    let (passes, is_exact) = (passes(pair), d_as_c(pair) == pair.earlier.reg(0));
    match (writer, reader, pair.arch()) {
        (SmallF64, SmallF64 | LargeF64, _) => 4,
        (_, _, Cdna3 | Cdna4) if is_exact && passes == 2 => 2,
        _ if is_exact => 0,
        (SmallF64 | LargeF64, Narrow, _) | (SmallF64 | LargeF64, F32, Cdna2) => 0,
        (SmallF64, ..) => 4,
        (LargeF64, _, Cdna4) => 17,
        (LargeF64, ..) => 9,
        (_, SmallF64 | LargeF64, Cdna2) => passes + 1,
        (_, _, Cdna2) => passes,
        (F32, Narrow, _) => 0,
        (F32, ..) => passes,
        (_, _, Cdna4) if passes > 2 || reader == Narrow => passes + 2,
        _ => passes + 1,
    }
}

/// The guides part from LLVM where an XDL instruction accumulates onto the result of one on f32.
fn accumulation_by_guide(pair: &Pair) -> u8 {
    let is_exact = d_as_c(pair) == pair.earlier.reg(0);
    match (pipe(pair.earlier), pipe(pair.later), pair.arch()) {
        (Some(Pipe::F32), Some(Pipe::Narrow), Cdna3) if !is_exact => passes(pair),
        (Some(Pipe::F32), Some(Pipe::Narrow), Cdna3 | Cdna4) => 0,
        _ => accumulation(pair),
    }
}
