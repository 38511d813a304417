//! The table of matrix instructions, and the rules that spell their names.

use std::sync::OnceLock;

use super::Element::{self, Bf8, Bf8Fnuz, Bf16, F16, F32, F64, Fp4, Fp8, Fp8Fnuz, I8, I32, Xf32};
use super::{Family, Inputs, MatrixOp, Shape};
use crate::Arch::{self, Cdna1, Cdna2, Cdna3, Cdna4, Cdna5, Rdna3, Rdna4};
use crate::Target;
use Kind::{Dense, Scaled, Sparse};
use Types::{Both, F8Pairs, One};

/// The basic instructions come first.
pub(super) fn of(arch: Arch) -> &'static [MatrixOp] {
    static OPS: [OnceLock<Vec<MatrixOp>>; Target::EXEMPLARS.len()] = [const { OnceLock::new() }; _];
    OPS[arch as usize].get_or_init(|| {
        let rows = ROWS.iter().filter(|row| row.archs.contains(&arch));
        let mut ops = Vec::from_iter(rows.flat_map(|row| row.expand(arch)));
        ops.sort_by_key(|op| !op.is_basic());
        ops
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Dense,
    Sparse,
    /// With one scale for so many values along K.
    Scaled(u32),
}

#[derive(Clone, Copy)]
enum Types {
    /// A and B have this type.
    Both(Element),
    /// One instruction for each pairing of the architecture's two 8-bit float types.
    F8Pairs,
    One(Inputs),
}

/// A set of instructions that differ only in architecture, shape and pairing of 8-bit floats.
struct Row {
    archs: &'static [Arch],
    kind: Kind,
    types: Types,
    /// The types of C and D.
    results: [Element; 2],
    /// M, K and the number of blocks, then the passes.
    shapes: &'static [([u32; 3], u32)],
}

const fn row(
    archs: &'static [Arch],
    kind: Kind,
    types: Types,
    result: Element,
    shapes: &'static [([u32; 3], u32)],
) -> Row {
    Row { archs, kind, types, results: [result; 2], shapes }
}

const CDNA: &[Arch] = &[Cdna1, Cdna2, Cdna3, Cdna4];
const CDNA_1_2: &[Arch] = &[Cdna1, Cdna2];
const CDNA_2_UP: &[Arch] = &[Cdna2, Cdna3, Cdna4];
const CDNA_3_UP: &[Arch] = &[Cdna3, Cdna4];
const RDNA: &[Arch] = &[Rdna3, Rdna4];

const IU8: Types = One(Inputs::Iu8);
const IU4: Types = One(Inputs::Iu4);
const F8F6F4: Types = One(Inputs::F8f6f4);

/// The multi-block shapes with K = 4.
const BLOCKS_K4: &[([u32; 3], u32)] = &[([32, 4, 2], 16), ([16, 4, 4], 8), ([4, 4, 16], 2)];

#[rustfmt::skip]
const ROWS: &[Row] = &[
    row(CDNA, Dense, Both(F32), F32, &[([32, 1, 2], 16), ([16, 1, 4], 8), ([4, 1, 16], 2)]),
    row(CDNA, Dense, Both(F32), F32, &[([32, 2, 1], 16), ([16, 4, 1], 8)]),
    row(CDNA, Dense, Both(F16), F32, BLOCKS_K4),
    row(CDNA, Dense, Both(I8), I32, BLOCKS_K4),
    row(CDNA_1_2, Dense, Both(F16), F32, &[([32, 8, 1], 16), ([16, 16, 1], 8)]),
    row(CDNA_1_2, Dense, Both(I8), I32, &[([32, 8, 1], 16), ([16, 16, 1], 8)]),
    row(CDNA_1_2, Dense, Both(Bf16), F32, &[([32, 2, 2], 16), ([16, 2, 4], 8), ([4, 2, 16], 2)]),
    row(CDNA_1_2, Dense, Both(Bf16), F32, &[([32, 4, 1], 16), ([16, 8, 1], 8)]),
    row(CDNA_2_UP, Dense, Both(Bf16), F32, BLOCKS_K4),
    row(CDNA_2_UP, Dense, Both(F64), F64, &[([4, 4, 4], 4)]),
    row(&[Cdna2], Dense, Both(Bf16), F32, &[([32, 8, 1], 16), ([16, 16, 1], 8)]),
    row(&[Cdna2, Cdna3], Dense, Both(F64), F64, &[([16, 4, 1], 8)]),

    row(CDNA_3_UP, Dense, Both(F16), F32, &[([32, 8, 1], 8), ([16, 16, 1], 4)]),
    row(CDNA_3_UP, Dense, Both(Bf16), F32, &[([32, 8, 1], 8), ([16, 16, 1], 4)]),
    row(CDNA_3_UP, Dense, Both(I8), I32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(CDNA_3_UP, Dense, F8Pairs, F32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(CDNA_3_UP, Sparse, Both(F16), F32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(CDNA_3_UP, Sparse, Both(Bf16), F32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(CDNA_3_UP, Sparse, Both(I8), I32, &[([32, 32, 1], 8), ([16, 64, 1], 4)]),
    row(CDNA_3_UP, Sparse, F8Pairs, F32, &[([32, 32, 1], 8), ([16, 64, 1], 4)]),
    row(&[Cdna3], Dense, Both(Xf32), F32, &[([32, 4, 1], 8), ([16, 8, 1], 4)]),

    row(&[Cdna4], Dense, Both(F64), F64, &[([16, 4, 1], 16)]),
    row(&[Cdna4], Dense, Both(F16), F32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(&[Cdna4], Dense, Both(Bf16), F32, &[([32, 16, 1], 8), ([16, 32, 1], 4)]),
    row(&[Cdna4], Dense, Both(I8), I32, &[([32, 32, 1], 8), ([16, 64, 1], 4)]),
    row(&[Cdna4], Dense, F8F6F4, F32, &[([32, 64, 1], 16), ([16, 128, 1], 8)]),
    row(&[Cdna4], Scaled(32), F8F6F4, F32, &[([32, 64, 1], 16), ([16, 128, 1], 8)]),
    row(&[Cdna4], Sparse, Both(F16), F32, &[([32, 32, 1], 8), ([16, 64, 1], 4)]),
    row(&[Cdna4], Sparse, Both(Bf16), F32, &[([32, 32, 1], 8), ([16, 64, 1], 4)]),
    row(&[Cdna4], Sparse, Both(I8), I32, &[([32, 64, 1], 8), ([16, 128, 1], 4)]),
    row(&[Cdna4], Sparse, F8Pairs, F32, &[([32, 64, 1], 8), ([16, 128, 1], 4)]),

    row(RDNA, Dense, Both(F16), F32, &[wmma(16)]),
    row(RDNA, Dense, Both(F16), F16, &[wmma(16)]),
    row(RDNA, Dense, Both(Bf16), F32, &[wmma(16)]),
    row(RDNA, Dense, Both(Bf16), Bf16, &[wmma(16)]),
    row(RDNA, Dense, IU8, I32, &[wmma(16)]),
    row(RDNA, Dense, IU4, I32, &[wmma(16)]),

    row(&[Rdna4], Dense, IU4, I32, &[wmma(32)]),
    row(&[Rdna4], Dense, F8Pairs, F32, &[wmma(16)]),
    row(&[Rdna4], Sparse, Both(F16), F32, &[wmma(32)]),
    row(&[Rdna4], Sparse, Both(F16), F16, &[wmma(32)]),
    row(&[Rdna4], Sparse, Both(Bf16), F32, &[wmma(32)]),
    row(&[Rdna4], Sparse, Both(Bf16), Bf16, &[wmma(32)]),
    row(&[Rdna4], Sparse, F8Pairs, F32, &[wmma(32)]),
    row(&[Rdna4], Sparse, IU8, I32, &[wmma(32)]),
    row(&[Rdna4], Sparse, IU4, I32, &[wmma(32), wmma(64)]),

    row(&[Cdna5], Dense, Both(F32), F32, &[wmma(4)]),
    row(&[Cdna5], Dense, Both(F16), F32, &[wmma(32)]),
    row(&[Cdna5], Dense, Both(F16), F16, &[wmma(32)]),
    row(&[Cdna5], Dense, Both(Bf16), F32, &[wmma(32)]),
    row(&[Cdna5], Dense, Both(Bf16), Bf16, &[wmma(32)]),
    Row { results: [F32, Bf16], ..row(&[Cdna5], Dense, Both(Bf16), F32, &[wmma(32)]) },
    row(&[Cdna5], Dense, F8Pairs, F32, &[wmma(64), wmma(128)]),
    row(&[Cdna5], Dense, F8Pairs, F16, &[wmma(64), wmma(128)]),
    row(&[Cdna5], Dense, IU8, I32, &[wmma(64)]),
    row(&[Cdna5], Dense, F8F6F4, F32, &[wmma(128)]),
    row(&[Cdna5], Scaled(32), F8F6F4, F32, &[wmma(128)]),
    row(&[Cdna5], Scaled(16), F8F6F4, F32, &[wmma(128)]),
    row(&[Cdna5], Dense, Both(Fp4), F32, &[([32, 128, 1], 0)]),
    row(&[Cdna5], Scaled(32), Both(Fp4), F32, &[([32, 128, 1], 0)]),
    row(&[Cdna5], Scaled(16), Both(Fp4), F32, &[([32, 128, 1], 0)]),
    row(&[Cdna5], Sparse, Both(F16), F32, &[wmma(64)]),
    row(&[Cdna5], Sparse, Both(F16), F16, &[wmma(64)]),
    row(&[Cdna5], Sparse, Both(Bf16), F32, &[wmma(64)]),
    row(&[Cdna5], Sparse, Both(Bf16), Bf16, &[wmma(64)]),
    Row { results: [F32, Bf16], ..row(&[Cdna5], Sparse, Both(Bf16), F32, &[wmma(64)]) },
    row(&[Cdna5], Sparse, F8Pairs, F32, &[wmma(128)]),
    row(&[Cdna5], Sparse, F8Pairs, F16, &[wmma(128)]),
    row(&[Cdna5], Sparse, IU8, I32, &[wmma(128)]),
];

/// The shape 16x16x`k`.
const fn wmma(k: u32) -> ([u32; 3], u32) {
    ([16, k, 1], 0)
}

impl Row {
    fn expand(&self, arch: Arch) -> Vec<MatrixOp> {
        let inputs = match self.types {
            Both(element) => vec![Inputs::Fixed(element, element)],
            One(inputs) => vec![inputs],
            F8Pairs => {
                let formats = if arch == Cdna3 { [Fp8Fnuz, Bf8Fnuz] } else { [Fp8, Bf8] };
                formats.iter().flat_map(|&a| formats.map(|b| Inputs::Fixed(a, b))).collect()
            }
        };
        let family = if CDNA.contains(&arch) { Family::Mfma } else { Family::Wmma };
        let build = |&([m, k, blocks], passes): &([u32; 3], u32), inputs| MatrixOp {
            arch,
            mnemonic: String::new(),
            aliases: Vec::new(),
            family,
            shape: Shape { m, n: if family == Family::Mfma { m } else { 16 }, k, blocks },
            sparse: self.kind == Sparse,
            scale_block: if let Scaled(block) = self.kind { Some(block) } else { None },
            inputs,
            c: self.results[0],
            d: self.results[1],
            passes,
            intrinsic: String::new(),
        };
        self.shapes.iter().flat_map(|shape| inputs.iter().map(move |&i| named(build(shape, i)))).collect()
    }
}

/// Fills in an instruction's mnemonic, aliases and intrinsic.
fn named(op: MatrixOp) -> MatrixOp {
    let Shape { m, n, k, blocks } = op.shape;
    let stem = match (op.family, op.sparse, op.scale_block) {
        (Family::Mfma, true, _) => "smfmac",
        (Family::Mfma, false, None) => "mfma",
        (Family::Mfma, false, Some(_)) => "mfma_scale",
        (Family::Wmma, true, _) => "swmmac",
        (Family::Wmma, false, None) => "wmma",
        (Family::Wmma, false, Some(16)) => "wmma_scale16",
        (Family::Wmma, false, Some(_)) => "wmma_scale",
    };
    let accumulator = if op.c == op.d { "" } else { op.c.name() };
    let head = format!("{stem}_{}{accumulator}_{m}x{n}x{k}", op.d.name());
    let is_f8_pair = matches!(op.inputs, Inputs::Fixed(a, _) if a.bits() == 8 && !a.is_integer());
    let types = match op.inputs {
        Inputs::Fixed(a, b) if is_f8_pair => format!("{}_{}", a.name(), b.name()),
        Inputs::Fixed(a, _) => a.name().to_owned(),
        Inputs::Iu8 => "iu8".to_owned(),
        Inputs::Iu4 => "iu4".to_owned(),
        Inputs::F8f6f4 => "f8f6f4".to_owned(),
    };
    let block_count = if blocks > 1 { format!("_{blocks}b") } else { String::new() };
    let modern = format!("{head}{block_count}_{types}");

    // Before CDNA3 names ran the shape and the type together, and `_1k` marked the bf16
    // instructions that hold four values in a lane. Their intrinsics keep that spelling.
    let per_lane = m * k * blocks / 64;
    let is_1k = types == "bf16" && !op.sparse && per_lane == 4;
    let squashed = format!("{head}{types}");
    let legacy = if is_1k { format!("{squashed}_1k") } else { squashed.clone() };
    let predates_cdna3 = op.family == Family::Mfma && !op.sparse && types != "xf32" && per_lane <= 4;
    let intrinsic = if predates_cdna3 { &legacy } else { &modern }.replace('_', ".");

    let mut aliases = Vec::new();
    let is_on_cdna3 =
        matches!(op.inputs, Inputs::Fixed(a, _) if op.stored_k() * m * blocks * a.bits() <= 64 * 64);
    if CDNA_3_UP.contains(&op.arch) && is_on_cdna3 && !is_f8_pair {
        aliases.push(format!("v_{squashed}"));
        aliases.extend(is_1k.then(|| format!("v_{legacy}")));
    }
    let mnemonic = format!("v_{}", if CDNA_1_2.contains(&op.arch) { legacy } else { modern });
    MatrixOp { mnemonic, aliases, intrinsic, ..op }
}
