//! The `llvm.amdgcn.cvt` intrinsics for floats of 8 bits or fewer, but for the stochastic ones.
//!
//! A name reads `[scale|scalef32.][pkN.]to.from`, and the arguments follow from it.

use super::intrinsic::{Found, Site};
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, Pick, Shuffle, Slot};
use crate::format::Format;
use crate::scalar::small::{FORMATS, NARROW, WIDEN};
use crate::value::{Scalar, Value};
use wavecheck_isa::Features;

const BYTE: Scalar = Scalar::Int(8);

/// What a name says.
struct Conversion<'a> {
    /// `scale`, `scalef32` or nothing.
    scaling: &'a str,
    count: u32,
    /// Whether two arguments supply the values by turns.
    has_two_sources: bool,
    widens: bool,
    wide: Scalar,
    /// The small format's position in [`FORMATS`].
    small: usize,
}

impl<'a> Conversion<'a> {
    fn parse(name: &'a str, is_fnuz: bool) -> Option<Self> {
        let (name, is_e5m3) = name.strip_suffix(".e5m3").map_or((name, false), |name| (name, true));
        let mut words = name.strip_prefix("amdgcn.cvt.")?.split('.').peekable();
        let scaling = words.next_if(|word| word.starts_with("scale")).unwrap_or("");
        let packing = words.next_if(|word| word.contains("pk"));
        let count = match packing {
            None => 1,
            Some("pk") => 2,
            Some("2xpk16") => 32,
            Some(word) => word.strip_prefix("pk")?.parse().ok().filter(|count| (8..=32).contains(count))?,
        };
        let (to, from) = (words.next()?, words.next()?);
        let widens = wide_type(to).is_some();
        let (wide, small) = if widens { (wide_type(to)?, from) } else { (wide_type(from)?, to) };
        let small = match (is_e5m3, is_fnuz) {
            (true, _) => "e5m3".to_owned(),
            (_, true) => format!("{small}.fnuz"),
            _ => small.to_owned(),
        };
        let has_two_sources = packing == Some("2xpk16") || (count == 2 && from == "f32");
        let small = FORMATS.iter().position(|&(name, _)| name == small)?;
        Some(Self { scaling, count, has_two_sources, widens, wide, small })
    }
}

fn wide_type(name: &str) -> Option<Scalar> {
    let formats = [("f32", Format::Single), ("f16", Format::Half), ("bf16", Format::BFloat)];
    formats.into_iter().find_map(|(spelling, format)| (spelling == name).then_some(Scalar::Float(format)))
}

impl Lowerer<'_> {
    pub(super) fn small_float_intrinsic(&mut self, site: &Site) -> Found {
        let Some(conversion) = Conversion::parse(site.name, self.code.machine.has(Features::FP8_FNUZ)) else {
            return Ok(None);
        };
        let Conversion { scaling, count, widens, wide, .. } = conversion;
        let small = Scalar::Int(FORMATS[conversion.small].1.bits() as u8);
        let (from, to, function) = if widens { (small, wide, WIDEN) } else { (wide, small, NARROW) };
        // A result that fills only part of a dword takes the rest from an argument.
        let is_partial = count * to.bits() < self.module.types.bits(site.inst.ty) as u32;

        let mut positions = 0..;
        let mut next = || positions.next().unwrap_or_default();
        let old_first = (is_partial && !scaling.is_empty()).then(&mut next);
        let mut values = self.fields(site.arg(next())?, from);
        if conversion.has_two_sources {
            values = values
                .into_iter()
                .zip(self.fields(site.arg(next())?, from))
                .flat_map(<[_; 2]>::from)
                .collect();
        }
        let scale = match scaling {
            "" => self.number(BYTE, 127),
            "scalef32" => self.join(BYTE, &[(site.scalar(next())?, 23, 8)]),
            _ => self.selected_scale(site.scalar(next())?, self.immediate(site, next())? as u32, small)?,
        };
        let old = old_first.or_else(|| is_partial.then(&mut next));
        let part = if values.len() > count as usize { self.immediate(site, next())? as usize } else { 0 };
        let Some(values) = values.chunks_exact(count as usize).nth(part) else { return site.malformed() };

        let (flags, format) = (self.float_flags(site.inst.flags), self.number(BYTE, conversion.small as u8));
        let mut results: Slots =
            values.iter().map(|&x| self.compute(function, flags, to, &[x, scale, format])).collect();
        if let Some(old) = old {
            let (mut all, part) = (self.fields(site.arg(old)?, to), self.immediate(site, next())? as usize);
            let Some(replaced) = all.chunks_exact_mut(results.len()).nth(part) else {
                return site.malformed();
            };
            replaced.copy_from_slice(&results);
            results = all;
        }
        self.reinterpret(&results, site.inst.ty).map(Some)
    }

    /// Cuts a value into fields of one type.
    fn fields(&mut self, value: &[Slot], ty: Scalar) -> Slots {
        let bits: u32 = value.iter().map(|slot| slot.ty.bits()).sum();
        self.repack(value, (0..bits / ty.bits()).map(|_| ty))
    }

    /// The scale of `cvt.scale`: a byte of `scales` in one half of the wave. For 6- and 4-bit floats,
    /// the upper 16 lanes use a later byte than the lower.
    fn selected_scale(&mut self, scales: Slot, selector: u32, small: Scalar) -> Lowered<Slot> {
        let bit = |index: u32| selector >> index & 1;
        let (byte, step) = match (small == BYTE, bit(2)) {
            (true, _) if bit(3) == 1 => return unsupported("scaling 8-bit floats in blocks of 16"),
            (true, odd) => (2 * bit(1) + odd, 0),
            (false, 0) => (2 * bit(1), 1),
            (false, _) => (bit(1), 2),
        };
        let [lower, upper] = [byte, byte + step].map(|byte| self.join(BYTE, &[(scales, 8 * byte, 8)]));
        let (first_lane, open) = (self.number(Scalar::I32, 16 * bit(0)), self.constant(BYTE, Value::UNDEF));
        let mut gather = |source, old, pick| {
            let result = self.fresh(BYTE);
            let (controls, if_inactive) = ([first_lane; 4], Pick::Open);
            self.emit(Op::Shuffle(Box::new(Shuffle { result, source, old, pick, controls, if_inactive })));
            result
        };
        let for_lower = gather(lower, open, |lane, [first, ..]| Pick::Lane(first + lane % 16));
        Ok(gather(
            upper,
            for_lower,
            |lane, [first, ..]| if lane < 16 { Pick::Old } else { Pick::Lane(first + lane % 16) },
        ))
    }
}
