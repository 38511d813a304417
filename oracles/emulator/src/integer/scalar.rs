//! Scalar integer and bitwise operations. An operation's flag is SCC.

use wavecheck_isa::Salu::{self, *};
use wavecheck_isa::{Compare, Implicit, Opcode};

use super::compare::comparison;
use super::vector::multiply_high;
use super::{
    bit_field, bit_mask, integer_type, leading_signs, leading_zeros, shift_left, shift_right,
    shift_right_signed,
};
use crate::alu::Ty::{Flag, I16, I32, U16, U32, U64};
use crate::alu::{Alu, Ty};
use crate::word::Word;

/// Those that write EXEC or index registers are not among them.
pub(crate) fn alu(opcode: Opcode) -> Option<Alu> {
    match opcode {
        Opcode::SCmp(Compare { cond, ty }) => comparison(cond, [integer_type(ty)?; 2]),
        Opcode::SCmpk(Compare { cond, ty }) => {
            comparison(cond, [integer_type(ty)?, if ty.is_signed() { I16 } else { U16 }])
        }
        Opcode::Salu(op) if !opcode.info().implicit_writes.contains(Implicit::EXEC) => fixed_width(op)
            .or_else(|| {
                // The type is that of the first source, unless the result is wider.
                let types = opcode.info().operands.iter().take(opcode.info().first_source() + 1);
                let ty = types.filter_map(|spec| integer_type(spec.ty)).max_by_key(|ty| ty.bits())?;
                logic(op, ty).or_else(|| any_width(op, ty))
            }),
        _ => None,
    }
}

/// The two-operand logic that also comes in forms which write EXEC.
pub(crate) fn logic(op: Salu, ty: Ty) -> Option<Alu> {
    Some(match op {
        AndB32 | AndB64 | AndSaveexecB32 | AndSaveexecB64 => tested(ty, [ty; 2], |[a, b]| a & b),
        OrB32 | OrB64 | OrSaveexecB32 | OrSaveexecB64 => tested(ty, [ty; 2], |[a, b]| a | b),
        XorB32 | XorB64 | XorSaveexecB32 | XorSaveexecB64 => tested(ty, [ty; 2], |[a, b]| a ^ b),
        NandB32 | NandB64 | NandSaveexecB32 | NandSaveexecB64 => tested(ty, [ty; 2], |[a, b]| !(a & b)),
        NorB32 | NorB64 | NorSaveexecB32 | NorSaveexecB64 => tested(ty, [ty; 2], |[a, b]| !(a | b)),
        XnorB32 | XnorB64 | XnorSaveexecB32 | XnorSaveexecB64 => tested(ty, [ty; 2], |[a, b]| !(a ^ b)),
        Andn1SaveexecB32 | Andn1SaveexecB64 | Andn1WrexecB32 | Andn1WrexecB64 => {
            tested(ty, [ty; 2], |[a, b]| !a & b)
        }
        Andn2B32 | Andn2B64 | Andn2SaveexecB32 | Andn2SaveexecB64 | Andn2WrexecB32 | Andn2WrexecB64 => {
            tested(ty, [ty; 2], |[a, b]| a & !b)
        }
        Orn1SaveexecB32 | Orn1SaveexecB64 => tested(ty, [ty; 2], |[a, b]| !a | b),
        Orn2B32 | Orn2B64 | Orn2SaveexecB32 | Orn2SaveexecB64 => tested(ty, [ty; 2], |[a, b]| a | !b),
        _ => return None,
    })
}

/// The operations that come in 32 and 64 bits.
fn any_width(op: Salu, ty: Ty) -> Option<Alu> {
    let width = ty.bits();
    let one_at = move |index: Word| shift_left(Word::known(1), index, width);
    Some(match op {
        MovB32 | MovB64 => Alu::exact(ty, [ty], |[a]| a),
        CmovB32 | CmovB64 => Alu::exact(ty, [ty, ty, Flag], |[a, old, scc]| scc.select(a, old)),
        CselectB32 | CselectB64 => Alu::exact(ty, [ty, ty, Flag], |[a, b, scc]| scc.select(a, b)),
        AddU64 => Alu::exact(ty, [ty; 2], |[a, b]| a + b),
        SubU64 => Alu::exact(ty, [ty; 2], |[a, b]| a - b),
        MulI32 | MulU64 => Alu::exact(ty, [ty; 2], |[a, b]| a * b),
        MulHiU32 | MulHiI32 => multiply_high(ty, ty),
        MinI32 | MinU32 => Alu::exact_with_flag(ty, [ty; 2], |[a, b]| (a.min(b), a.less(b))),
        MaxI32 | MaxU32 => Alu::exact_with_flag(ty, [ty; 2], |[a, b]| (a.max(b), a.less(b) ^ 1)),
        NotB32 | NotB64 => tested(ty, [ty], |[a]| !a),
        LshlB32 | LshlB64 => tested(ty, [ty, U32], move |[a, count]| shift_left(a, count, width)),
        LshrB32 | LshrB64 => tested(ty, [ty, U32], move |[a, count]| shift_right(a, count, width)),
        AshrI32 | AshrI64 => tested(ty, [ty, U32], move |[a, count]| shift_right_signed(a, count, width)),
        BfeU32 | BfeI32 | BfeU64 | BfeI64 => {
            tested(ty, [ty, U32], move |[a, field]| bit_field(a, field, field.field(16, 7), ty))
        }
        BfmB32 | BfmB64 => Alu::exact(ty, [U32; 2], move |[size, offset]| bit_mask(size, offset, width)),
        BrevB32 | BrevB64 => Alu::exact(ty, [ty], move |[a]| a.reverse(width)),
        Bitset0B32 | Bitset0B64 => Alu::exact(ty, [U32, ty], move |[index, old]| old & !one_at(index)),
        Bitset1B32 | Bitset1B64 => Alu::exact(ty, [U32, ty], move |[index, old]| old | one_at(index)),
        Bitcmp0B32 | Bitcmp0B64 => {
            Alu::exact(Flag, [ty, U32], move |[a, index]| !shift_right(a, index, width))
        }
        Bitcmp1B32 | Bitcmp1B64 => {
            Alu::exact(Flag, [ty, U32], move |[a, index]| shift_right(a, index, width))
        }
        Bcnt0I32B32 | Bcnt0I32B64 => tested(U32, [ty], move |[a]| (!a).low(width).count_ones()),
        Bcnt1I32B32 | Bcnt1I32B64 => tested(U32, [ty], |[a]| a.count_ones()),
        Ff0I32B32 | Ff0I32B64 => Alu::exact(U32, [ty], move |[a]| (!a).low(width).lowest_one()),
        CtzI32B32 | CtzI32B64 => Alu::exact(U32, [ty], |[a]| a.lowest_one()),
        ClsI32 | ClsI32I64 => Alu::exact(U32, [ty], move |[a]| leading_signs(a, width)),
        ClzI32U32 | ClzI32U64 => Alu::exact(U32, [ty], move |[a]| leading_zeros(a, width)),
        WqmB32 | WqmB64 => tested(ty, [ty], |[a]| per_quad(a, 4)),
        QuadmaskB32 | QuadmaskB64 => tested(ty, [ty], |[a]| per_quad(a, 1)),
        _ => return None,
    })
}

fn fixed_width(op: Salu) -> Option<Alu> {
    let with_carry = |sum: Word| (sum, sum.bit(32));
    let with_overflow = |sum: Word| (sum, sum.bit(32) ^ sum.bit(31));
    Some(match op {
        AddU32 => shift_and_add(0),
        Lshl1AddU32 => shift_and_add(1),
        Lshl2AddU32 => shift_and_add(2),
        Lshl3AddU32 => shift_and_add(3),
        Lshl4AddU32 => shift_and_add(4),
        SubU32 => Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| with_carry(a - b)),
        AddcU32 => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, carry]| with_carry(a + b + carry))
        }
        SubbU32 => {
            Alu::exact_with_flag(U32, [U32, U32, Flag], move |[a, b, borrow]| with_carry(a - b - borrow))
        }
        AddI32 => Alu::exact_with_flag(I32, [I32; 2], move |[a, b]| with_overflow(a + b)),
        SubI32 => Alu::exact_with_flag(I32, [I32; 2], move |[a, b]| with_overflow(a - b)),
        AddkI32 => Alu::exact_with_flag(I32, [I16, I32], move |[a, b]| with_overflow(a + b)),
        MulkI32 => Alu::exact(I32, [I16, I32], |[a, old]| a * old),
        MovkI32 | SextI32I16 => Alu::exact(I32, [I16], |[a]| a),
        SextI32I8 => Alu::exact(I32, [U32], |[a]| a.signed(8)),
        CmovkI32 => Alu::exact(I32, [I16, I32, Flag], |[a, old, scc]| scc.select(a, old)),
        AbsI32 => tested(I32, [I32], |[a]| a.abs()),
        AbsdiffI32 => tested(I32, [I32; 2], |[a, b]| (a - b).signed(32).abs()),
        PackLlB32B16 => pack(0, 0),
        PackLhB32B16 => pack(0, 16),
        PackHlB32B16 => pack(16, 0),
        PackHhB32B16 => pack(16, 16),
        BitreplicateB64B32 => Alu::exact(U64, [U32], |[a]| {
            a.rearrange(|bits| {
                (0..32).fold(0, |doubled, index| doubled | ((bits >> index & 1) * 3) << (2 * index))
            })
        }),
        _ => return None,
    })
}

/// An operation that sets SCC if its result is not zero.
fn tested<const N: usize>(
    result: Ty,
    sources: [Ty; N],
    function: impl Fn([Word; N]) -> Word + Send + Sync + 'static,
) -> Alu {
    let width = result.bits();
    Alu::exact_with_flag(result, sources, move |sources| {
        let value = function(sources).low(width);
        (value, value.is_nonzero())
    })
}

fn shift_and_add(count: u32) -> Alu {
    Alu::exact_with_flag(U32, [U32; 2], move |[a, b]| {
        let sum = (a << count) + b;
        (sum, (sum >> 32).is_nonzero())
    })
}

fn pack(first: u32, second: u32) -> Alu {
    Alu::exact(U32, [U32; 2], move |[a, b]| a.field(first, 16) | b.field(second, 16) << 16)
}

/// Gives `width` ones for each group of four bits that has any set.
fn per_quad(mask: Word, width: u32) -> Word {
    let quad = |index: u32| mask.field(4 * index, 4).is_nonzero().signed(1).low(width);
    (0..16).fold(Word::ZERO, |result, index| result | quad(index) << (width * index))
}
