//! gfx9's wait states around MFMAs. Where LLVM and the guides differ, the figures are LLVM's.

use wavecheck_isa::matrix::{Element, Inputs};
use wavecheck_isa::{Opcode, Reg, RegFile, Target, Unit, VInt};

use super::hazards::{Gap, Pair};
use crate::program::{Step, Use};

pub(super) const LONGEST_GAP: u8 = 20;

/// What the gaps after an MFMA depend on.
#[derive(Clone, Copy)]
struct Mfma {
    passes: u8,
    pipe: Pipe,
    /// The operand that is C, which in a sparse instruction is D.
    c_operand: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Pipe {
    /// Inputs narrower than f32, and xf32.
    Narrow,
    F32,
    F64,
}

fn mfma(step: &Step) -> Option<Mfma> {
    let Opcode::Matrix(id) = step.opcode() else { return None };
    let op = id.op();
    let pipe = match op.inputs {
        Inputs::Fixed(Element::F64, _) => Pipe::F64,
        Inputs::Fixed(Element::F32, _) => Pipe::F32,
        _ => Pipe::Narrow,
    };
    Some(Mfma {
        passes: op.passes(&step.inst.mods.matrix) as u8,
        pipe,
        c_operand: if op.sparse { 0 } else { 3 },
    })
}

/// Whether an MFMA rewrites part of an earlier one's result, after which only its own gaps count.
pub(super) fn shadows(later: &Step, earlier: &Step) -> bool {
    later.unit() == Unit::Matrix
        && earlier.unit() == Unit::Matrix
        && earlier.reg(0).is_some_and(|d| later.writes_to(d))
}

pub(super) fn gap(pair: &Pair) -> Option<Gap> {
    let (earlier, later) = (mfma(pair.earlier), mfma(pair.later));
    if later.is_some() && pair.earlier.unit() == Unit::Valu && pair.earlier.writes_to(Reg::EXEC) {
        return Some((4, Reg::EXEC));
    }
    match (pair.target(), earlier, later) {
        (Target::Gfx908, ..) => on_gfx908(pair, earlier, later.is_some()),
        (_, Some(earlier), Some(later)) => between_mfmas(pair, earlier, later),
        (_, Some(earlier), None) => after_mfma(pair, earlier),
        (_, None, Some(_)) if pair.earlier.unit() == Unit::Valu => {
            pair.after_write(2, |access| access.reads && access.reg.is_vector())
        }
        _ => None,
    }
}

/// The gap before a result can be read, other than as C.
fn result_latency(target: Target, mfma: Mfma, is_16x16: bool) -> u8 {
    match (mfma.pipe, target) {
        (Pipe::F64, _) if !is_16x16 => 6,
        (Pipe::F64, Target::Gfx950) => 19,
        (Pipe::F64, _) => 11,
        (Pipe::F32, Target::Gfx942 | Target::Gfx950) => mfma.passes + 2,
        (_, Target::Gfx950) if mfma.passes > 2 => mfma.passes + 4,
        _ => mfma.passes + 3,
    }
}

/// Tells the two f64 shapes apart.
fn is_16x16(step: &Step) -> bool {
    step.reg(0).is_some_and(|d| d.dwords > 2)
}

fn between_mfmas(pair: &Pair, earlier: Mfma, later: Mfma) -> Option<Gap> {
    let (target, d) = (pair.target(), pair.earlier.reg(0)?);
    let is_input = |access: &Use| {
        access.role != wavecheck_isa::Role::Dst && access.operand != Some(later.c_operand as u8)
    };
    let as_input = pair.after_write(result_latency(target, earlier, is_16x16(pair.earlier)), is_input);
    let as_c = pair.later.reg(later.c_operand).filter(|c| c.overlaps(d)).map(|c| {
        let states = match (earlier.pipe, later.pipe, target) {
            (Pipe::F64, Pipe::F64, _) if !is_16x16(pair.earlier) => 4,
            (_, _, Target::Gfx942 | Target::Gfx950) if c == d && earlier.passes == 2 => 2,
            _ if c == d => 0,
            (Pipe::F64, Pipe::Narrow, _) | (Pipe::F64, Pipe::F32, Target::Gfx90a) => 0,
            (Pipe::F64, ..) if !is_16x16(pair.earlier) => 4,
            (Pipe::F64, _, Target::Gfx950) => 17,
            (Pipe::F64, ..) => 9,
            (_, reader, Target::Gfx90a) => earlier.passes + u8::from(reader == Pipe::F64),
            (Pipe::F32, Pipe::Narrow, _) => 0,
            (Pipe::F32, ..) => earlier.passes,
            (_, reader, Target::Gfx950) if earlier.passes > 2 || reader == Pipe::Narrow => earlier.passes + 2,
            _ => earlier.passes + 1,
        };
        (states, c)
    });
    as_input.max(as_c)
}

fn after_mfma(pair: &Pair, mfma: Mfma) -> Option<Gap> {
    let (target, is_large) = (pair.target(), is_16x16(pair.earlier));
    let latency = result_latency(target, mfma, is_large);
    let (read, overwrite) = match (mfma.pipe, pair.later.unit()) {
        (_, unit) if !unit.is_vector() => return None,
        (Pipe::F64, Unit::Valu) => (latency, latency.min(11)),
        (Pipe::F64, _) => (if is_large { 18 } else { 9 }, latency.min(11)),
        _ => (latency, latency),
    };
    let reads_c_late = mfma.pipe == Pipe::Narrow || mfma.pipe == Pipe::F32 && target == Target::Gfx90a;
    let c = pair.earlier.reg(mfma.c_operand).filter(|_| reads_c_late);
    let by_read = pair.after_write(read, |access| access.reads);
    by_read
        .max(pair.before_overwrite(overwrite, pair.earlier.reg(0)))
        .max(pair.before_overwrite(mfma.passes - 1, c))
}

/// On gfx908, C and D are AGPRs, which only `v_accvgpr_read_b32` and `v_accvgpr_write_b32` also reach.
fn on_gfx908(pair: &Pair, earlier: Option<Mfma>, later_is_mfma: bool) -> Option<Gap> {
    let is = |step: &Step, op: VInt| step.opcode() == op.into();
    let is_c = |access: &Use| later_is_mfma && access.operand == Some(3);
    let reads = |file| move |access: &Use| access.reads && access.reg.file == file;
    match earlier {
        Some(_) if later_is_mfma => {
            let partly_c =
                pair.after_write(2, |access| is_c(access) && pair.earlier.reg(0) != Some(access.reg));
            pair.after_write(4, |access| access.reads && !is_c(access)).or(partly_c)
        }
        Some(Mfma { passes, .. }) => (pair.after_write(passes + 2, reads(RegFile::Agpr)))
            .or(pair.before_overwrite(passes - 1, pair.earlier.reg(0)))
            .or(pair.before_overwrite(passes.saturating_sub(3), pair.earlier.reg(3))),
        None if is(pair.earlier, VInt::AccvgprWrite) => {
            pair.after_write(3, |access| access.reads && !is_c(access)).or(pair.after_write(1, is_c))
        }
        None if pair.earlier.unit() != Unit::Valu => None,
        None if later_is_mfma || is(pair.later, VInt::AccvgprWrite) => {
            pair.after_write(2, reads(RegFile::Vgpr))
        }
        None if is(pair.earlier, VInt::AccvgprRead) && pair.later.unit().is_memory() => {
            pair.after_write(2, reads(RegFile::Vgpr))
        }
        None => None,
    }
}
