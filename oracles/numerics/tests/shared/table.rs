//! Reads the reference tables.

use std::collections::HashMap;

use wavecheck_isa::matrix::{Family, Inputs, MatrixOp, Modifiers, Role};
use wavecheck_isa::{Machine, Wave};
use wavecheck_numerics::Place;

/// A line of a tab-separated file, by column name.
pub struct Row(HashMap<String, String>);

pub fn read(path: &str) -> Vec<Row> {
    let text = std::fs::read_to_string(wavecheck_testkit::shared(&format!("isa/{path}"))).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let header = lines.next().unwrap();
    lines.map(|cells| Row(header.clone().zip(cells).collect())).collect()
}

impl Row {
    pub fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    pub fn number(&self, column: &str) -> u32 {
        let text = self.text(column);
        text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).unwrap()
    }

    pub fn machine(&self) -> Machine {
        let is_wave64 = self.0.get("wave").is_some_and(|wave| wave == "64");
        Machine {
            target: self.text("arch").parse().unwrap(),
            wave: if is_wave64 { Wave::W64 } else { Wave::W32 },
        }
    }

    pub fn op(&self) -> &'static MatrixOp {
        let mnemonic = self.text("mnemonic");
        MatrixOp::find(self.machine().target, mnemonic).unwrap_or_else(|| panic!("{mnemonic} is missing"))
    }
}

/// Modifiers that give an f8f6f4 instruction elements of these widths.
pub fn with_widths(op: &MatrixOp, bits: [u32; 2]) -> Modifiers {
    if op.inputs != Inputs::F8f6f4 {
        return Modifiers::default();
    }
    let format = bits.map(|bits| 8 - bits as u8);
    match op.family {
        Family::Mfma => Modifiers { cbsz: format[0], blgp: format[1], ..Modifiers::default() },
        Family::Wmma => Modifiers { format, ..Modifiers::default() },
    }
}

/// The modifiers that a row of `index.tsv` stands for.
pub fn index_modifiers(row: &Row) -> Modifiers {
    with_widths(row.op(), ["a_type", "b_type"].map(|column| row.text(column)[1..].parse().unwrap_or(0)))
}

/// Reads modifiers as the tables write them, such as `cbsz:1 abid:0` or `neg_lo:[1,0,0]`.
pub fn parse_modifiers(text: &str) -> Modifiers {
    let mut modifiers = Modifiers::default();
    for (name, value) in text.split(' ').map(|field| field.split_once(':').unwrap()) {
        let flags = || [1, 3, 5].map(|i| value.as_bytes()[i] == b'1');
        match name {
            "cbsz" => modifiers.cbsz = value.parse().unwrap(),
            "abid" => modifiers.abid = value.parse().unwrap(),
            "blgp" => modifiers.blgp = value.parse().unwrap(),
            "index_key" => modifiers.index_key = value.parse().unwrap(),
            "neg" => modifiers.blgp = (0..3).map(|i| u8::from(flags()[i]) << i).sum(),
            "neg_lo" => modifiers.neg_lo = flags(),
            "neg_hi" => modifiers.neg_hi = flags(),
            "op_sel" => modifiers.op_sel = flags(),
            _ => panic!("unknown modifier {name}"),
        }
    }
    modifiers
}

/// A line of a layout map.
pub struct Entry {
    /// The block, row and column.
    pub element: [u32; 3],
    pub place: Place,
    pub bits: u32,
}

pub fn read_map(name: &str) -> Vec<Entry> {
    let entry = |row: Row| Entry {
        element: ["block", "row", "col"].map(|column| row.number(column)),
        place: Place { lane: row.number("lane"), bit: 32 * row.number("reg") + row.number("lo") },
        bits: row.number("hi") + 1 - row.number("lo"),
    };
    read(&format!("layouts/maps/{name}")).into_iter().map(entry).collect()
}

/// The columns of `index.tsv` that name maps.
pub const MAP_COLUMNS: [(Role, &str); 7] = [
    (Role::A, "a_map"),
    (Role::B, "b_map"),
    (Role::C, "c_map"),
    (Role::D, "d_map"),
    (Role::Index, "index_map"),
    (Role::ScaleA, "a_scale_map"),
    (Role::ScaleB, "b_scale_map"),
];
