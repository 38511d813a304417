//! Reads the reference tables.

use std::collections::HashMap;

use wavecheck_isa::matrix::{Family, Inputs, MatrixOp, Modifiers};
use wavecheck_isa::{Machine, Wave};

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
