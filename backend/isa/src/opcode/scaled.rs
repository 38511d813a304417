//! Conversions between small floats and wide ones, with a scale.

use super::Opcode;
use super::table::{CDNA4, CDNA5, Table, Unit};
use crate::TargetSet;

/// The parameters of a `v_cvt_scale*` instruction. One format is small and the other wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScaledCvt {
    pub from: Format,
    pub to: Format,
    /// How many values each lane converts.
    pub count: u8,
    pub scale: Scale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    F32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Fp6,
    Bf6,
    Fp4,
}

/// Where the scale comes from, and how results are rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    /// `v_cvt_scalef32_*`: the exponent of an f32.
    F32,
    /// `v_cvt_scalef32_sr_*`: the same, rounding stochastically by a seed.
    Stochastic,
    /// `v_cvt_scalef32_2xpk16_*`: the same, from two sources of 16 values each.
    Interleaved,
    /// `v_cvt_scale_*`: a byte that `scale_sel` picks.
    Selected,
}

impl Format {
    pub const fn bits(self) -> u32 {
        [32, 16, 16, 8, 8, 6, 6, 4][self as usize]
    }

    fn name(self) -> &'static str {
        ["f32", "f16", "bf16", "fp8", "bf8", "fp6", "bf6", "fp4"][self as usize]
    }
}

pub(super) fn add_rows(table: &mut Table) {
    for small in [Format::Fp8, Format::Bf8, Format::Fp6, Format::Bf6, Format::Fp4] {
        for wide in [Format::F32, Format::F16, Format::Bf16] {
            let mut add =
                |targets, from, to, count, scale| add(table, ScaledCvt { from, to, count, scale }, targets);
            let (on_950, on_1250) = if small.bits() == 6 { (32, 16) } else { (2, 8) };
            add(CDNA4, small, wide, on_950, Scale::F32);
            if small.bits() == 8 && wide != Format::Bf16 {
                add(CDNA4, small, wide, 1, Scale::F32);
            }
            let scale =
                if small.bits() == 6 && wide == Format::F32 { Scale::Interleaved } else { Scale::F32 };
            add(CDNA4, wide, small, on_950, scale);
            add(CDNA4, wide, small, if small.bits() == 8 { 1 } else { on_950 }, Scale::Stochastic);
            add(CDNA5, small, wide, on_1250, Scale::Selected);
            add(CDNA5, wide, small, on_1250, Scale::F32);
            add(CDNA5, wide, small, on_1250, Scale::Stochastic);
        }
    }
}

fn add(table: &mut Table, cvt: ScaledCvt, targets: TargetSet) {
    let ScaledCvt { from, to, count, scale } = cvt;
    let packing = match (count, scale) {
        (_, Scale::Interleaved) => "_2xpk16".into(),
        (1, _) => String::new(),
        (2, _) => "_pk".into(),
        _ => format!("_pk{count}"),
    };
    let (stem, last_sources) = match scale {
        Scale::F32 | Scale::Interleaved => ("scalef32", "f32"),
        Scale::Stochastic => ("scalef32_sr", "u32 f32"),
        Scale::Selected => ("scale", "u32"),
    };
    let ty = |format: Format| match (format.bits() * u32::from(count), format) {
        (_, Format::F32 | Format::F16 | Format::Bf16) if count <= 2 => {
            format!("{}{}", if count == 2 { "2" } else { "" }, format.name())
        }
        (bits, _) => format!("x{}", bits.div_ceil(32)),
    };
    let values = match (from, count, scale) {
        (_, _, Scale::Interleaved) => "x16 x16".into(),
        (Format::F32, 2, Scale::F32) => "f32 f32".into(),
        _ => ty(from),
    };
    let result_bits = to.bits() * u32::from(count);
    let keeps = if result_bits < 32 { "+" } else { "" };
    let traits = if result_bits == 8 { "sel4" } else { "" };
    let spellings = format!("v_cvt_{stem}{packing}_{}_{}", to.name(), from.name());
    let signature = format!("{keeps}{} = {values} {last_sources}; {traits}", ty(to));
    table.add(Opcode::ScaledCvt(cvt), targets, Unit::Valu, spellings, &signature);
}
