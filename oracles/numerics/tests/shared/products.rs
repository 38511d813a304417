//! Whole products, with operands packed by the reference maps.

use std::collections::HashMap;

use wavecheck_isa::Target;
use wavecheck_isa::matrix::{Element, Inputs, Modifiers, Role};
use wavecheck_numerics::{Caveat, Format, Product, ProductMode, Register, dot2};

use crate::table::{self, Entry, MAP_COLUMNS, Row};

/// The block, row and column of an element.
type At = [u32; 3];

/// Runs an instruction of `index.tsv` on the encodings that `input` gives.
fn run(
    row: &Row,
    modifiers: &Modifiers,
    input: impl Fn(Role, At) -> u64,
) -> (HashMap<At, u64>, Option<Caveat>) {
    let mut operands: HashMap<Role, [Register; 32]> = HashMap::new();
    for (role, column) in MAP_COLUMNS {
        if role == Role::D || row.text(column) == "-" {
            continue;
        }
        let registers = operands.entry(role).or_insert([[0; 64]; 32]);
        for Entry { element, place, bits } in table::read_map(row.text(column)) {
            let value = input(role, element);
            for (i, bit) in (place.bit..place.bit + bits).enumerate() {
                registers[bit as usize / 32][place.lane as usize] |= ((value >> i & 1) as u32) << (bit % 32);
            }
        }
    }
    let mut d = [[0; 64]; 32];
    let product = Product::new(row.op(), row.machine(), modifiers).unwrap();
    let caveat =
        product.run(ProductMode::default(), |role, i, out| *out = operands[&role][i], |i, new| d[i] = *new);
    let read = |Entry { element, place, bits }| {
        let bit = |i: u32| {
            u64::from(d[(place.bit + i) as usize / 32][place.lane as usize] >> ((place.bit + i) % 32) & 1)
        };
        (element, (0..bits).map(|i| bit(i) << i).sum())
    };
    (table::read_map(row.text("d_map")).into_iter().map(read).collect(), caveat)
}

fn encode(element: Element, value: f64) -> u64 {
    Format::of(element).map_or(value as i64 as u64, |format| format.encode(value))
}

fn decode(element: Element, bits: u64) -> f64 {
    Format::of(element).map_or((bits as i32).into(), |format| format.decode(bits))
}

/// An arbitrary but fixed number under `limit`.
fn scramble(role: Role, [block, row, column]: At, limit: u32) -> u32 {
    fastrand::Rng::with_seed((role as u32 + 8 * (block + 16 * (row + 128 * column))).into()).u32(..limit)
}

#[test]
fn every_instruction_multiplies_matrices() {
    for row in table::read("layouts/index.tsv").iter().filter(|row| row.text("confidence") != "low") {
        let op = row.op();
        let mut modifiers = table::index_modifiers(row);
        modifiers.neg_lo[0] = matches!(op.inputs, Inputs::Iu8 | Inputs::Iu4);
        let [a, b] = op.elements(&modifiers);
        let value = |role, at: At| match role {
            Role::Index => (scramble(role, at, 2) + at[2] % 2 * 2).into(),
            Role::ScaleA | Role::ScaleB => f64::from(1 << scramble(role, at, 3)),
            Role::A if op.arch.exemplar() != Target::GFX1100 => f64::from(scramble(role, at, 3)) - 1.0,
            _ => scramble(role, at, 3).into(),
        };
        let (d, caveat) = run(row, &modifiers, |role, at| match role {
            Role::A => encode(a, value(role, at)),
            Role::B => encode(b, value(role, at)),
            Role::C | Role::D => encode(op.c, value(role, at)),
            Role::Index => value(role, at) as u64,
            Role::ScaleA | Role::ScaleB => 127 + value(role, at).log2() as u64,
        });
        assert_eq!(caveat, None, "{}", op.mnemonic);
        for (at @ [block, i, j], bits) in d {
            let term = |p: u32| {
                let k = if op.sparse { p / 2 * 4 + value(Role::Index, [0, i, p]) as u32 } else { p };
                let scale =
                    |size| value(Role::ScaleA, [0, i, k / size]) * value(Role::ScaleB, [0, k / size, j]);
                value(Role::A, [block, i, p])
                    * value(Role::B, [block, k, j])
                    * op.scale_block.map_or(1.0, scale)
            };
            let expected = value(Role::C, at) + (0..op.stored_k()).map(term).sum::<f64>();
            assert_eq!(decode(op.d, bits), expected, "{} on {} at {at:?}", op.mnemonic, row.machine());
        }
    }
}

fn index_rows(arch: &str, mnemonic: &str) -> Vec<Row> {
    let mut rows = table::read("layouts/index.tsv");
    rows.retain(|row| row.text("arch") == arch && row.text("mnemonic") == mnemonic);
    assert!(!rows.is_empty(), "{mnemonic}");
    rows
}

#[test]
fn negation_matches_the_samples() {
    for sample in table::read("layouts/negation.tsv") {
        let modifiers = table::parse_modifiers(sample.text("modifier"));
        let sign = |column: String| if sample.text(&column).starts_with('-') { -1.0 } else { 1.0 };
        let signs = |parity: &str| sign(format!("a_{parity}_k")) * sign(format!("b_{parity}_k"));
        let c = sign("c_term".into()) * if sample.text("c_term").contains("abs") { 1000.0 } else { -1000.0 };
        for row in index_rows(sample.text("arch"), sample.text("mnemonic")) {
            let op = row.op();
            let (d, _) = run(&row, &modifiers, |role, [_, _, column]| match role {
                Role::A => encode(op.elements(&modifiers)[0], f64::from(1 + 2 * (column % 2))),
                Role::B => encode(op.elements(&modifiers)[1], 1.0),
                _ => encode(op.c, -1000.0),
            });
            let expected = c + f64::from(op.shape.k / 2) * (signs("even") + 3.0 * signs("odd"));
            let is_right = d.values().all(|&bits| decode(op.d, bits).round() == expected);
            assert!(is_right, "{} {}", op.mnemonic, sample.text("modifier"));
        }
    }
}

#[test]
fn gfx1100_products_equal_the_captures() {
    let captures = table::read("hardware/gfx1100_wmma_f32_16x16x16_f16.tsv");
    assert_eq!(captures.len(), 256);
    let capture = |[_, row, column]: At| &captures[(16 * row + column) as usize];
    for (mnemonic, element) in
        [("v_wmma_f32_16x16x16_f16", Element::F16), ("v_wmma_f32_16x16x16_bf16", Element::Bf16)]
    {
        for row in index_rows("gfx1100", mnemonic) {
            let (d, caveat) = run(&row, &Modifiers::default(), |role, at| {
                let value = capture(at).text(&format!("{role:?}")).parse().unwrap();
                encode(if role == Role::C { Element::F32 } else { element }, value)
            });
            assert_eq!((d.len(), caveat), (256, None));
            for (at, bits) in d {
                assert_eq!(bits, capture(at).number("hardware_D_bits").into(), "{mnemonic} at {at:?}");
            }
        }
    }
}

#[test]
fn gfx1100_dot_products_equal_the_captures() {
    let captures = table::read("hardware/gfx1100_dot2_f32_f16.tsv");
    assert_eq!(captures.len(), 16);
    for row in captures {
        let [a, b, c, d] =
            ["a_packed", "b_packed", "c_bits", "hardware_d_bits"].map(|column| row.number(column));
        assert_eq!(dot2(Target::GFX1100, Element::F16, a, b, f32::from_bits(c)).to_bits(), d);
    }
}
