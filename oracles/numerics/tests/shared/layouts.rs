//! The layout rules.

use std::collections::BTreeSet;

use wavecheck_isa::matrix::{Modifiers, Role};
use wavecheck_numerics::{Layout, Place, Product, Refusal};

use crate::table::{self, MAP_COLUMNS, Row};

fn assert_matches(row: &Row, modifiers: &Modifiers, role: Role, map: &str) {
    let layout = Layout::of(row.op(), row.machine(), modifiers, role);
    let context = format!("{} on {}, {map}", row.text("mnemonic"), row.machine());
    let entries = table::read_map(map);
    for entry in &entries {
        let [block, row, column] = entry.element;
        let lane = if layout.copies > 1 { entry.place.lane % 16 } else { entry.place.lane };
        assert_eq!(layout.place(block, row, column), Place { lane, ..entry.place }, "{context}");
        assert_eq!(layout.bits, entry.bits, "{context}");
    }
    let copies = entries.iter().filter(|entry| entry.element == [0; 3]).count();
    assert_eq!(copies, layout.copies as usize, "{context}");
}

#[test]
fn every_map_is_matched_or_refused_as_disputed() {
    let mut seen = BTreeSet::new();
    for row in table::read("layouts/index.tsv") {
        let modifiers = table::index_modifiers(&row);
        for (role, column) in MAP_COLUMNS.into_iter().filter(|(_, column)| row.text(column) != "-") {
            assert_matches(&row, &modifiers, role, row.text(column));
            seen.insert(row.text(column).to_owned());
        }
        let refusal = Product::new(row.op(), row.machine(), &modifiers).err();
        assert_eq!(refusal.is_some(), row.text("confidence") == "low", "{}", row.text("mnemonic"));
    }
    for row in table::read("layouts/modifiers.tsv") {
        let modifiers = table::parse_modifiers(row.text("modifier"));
        let refusal = Product::new(row.op(), row.machine(), &modifiers).err();
        assert_eq!(matches!(refusal, Some(Refusal::Disputed(_))), row.text("note").starts_with("DISPUTED"));
        let roles: &[Role] = match row.text("operand") {
            "A" => &[Role::A],
            "B" => &[Role::B],
            "index" => &[Role::Index],
            _ => &[Role::C, Role::D],
        };
        roles.iter().for_each(|&role| assert_matches(&row, &modifiers, role, row.text("map")));
        seen.insert(row.text("map").to_owned());
    }
    let files = std::fs::read_dir(wavecheck_testkit::shared("isa/layouts/maps")).unwrap();
    assert_eq!(seen, files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect());
}
