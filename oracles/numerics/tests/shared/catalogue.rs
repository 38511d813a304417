//! The catalogue of instructions and intrinsics.

use std::collections::HashSet;

use wavecheck_isa::matrix::{Element, Family, Inputs, Intrinsic, MatrixOp, Param, Role, Shape};
use wavecheck_isa::{Machine, Target};

use crate::table::{self, index_modifiers, with_widths};

#[test]
fn instructions_match_the_index() {
    let mut listed = HashSet::new();
    for row in table::read("layouts/index.tsv") {
        let (op, modifiers) = (row.op(), index_modifiers(&row));
        listed.insert((row.machine(), op));
        assert_eq!(op.mnemonic, row.text("mnemonic"));
        let [m, n, k, blocks] = ["M", "N", "K", "blocks"].map(|column| row.number(column));
        assert_eq!((op.shape, op.sparse), (Shape { m, n, k, blocks }, row.number("sparse") == 1));
        assert_eq!([op.c.name(), op.d.name()], [row.text("c_type"), row.text("d_type")], "{op:?}");
        let types = op.elements(&modifiers).map(|element| match (op.inputs, element) {
            (Inputs::F8f6f4, _) => format!("f{}", element.bits()),
            (Inputs::Iu8 | Inputs::Iu4, _) => format!("iu{}", element.bits()),
            (_, Element::Fp8Fnuz | Element::Bf8Fnuz) => format!("{}_fnuz", element.name()),
            _ => element.name().to_owned(),
        });
        assert_eq!(types, [row.text("a_type"), row.text("b_type")], "{op:?}");
        assert_eq!(op.passes(&modifiers), row.text("passes").parse().unwrap_or(0), "{op:?}");

        let fields: Vec<_> = row.text("modifiers").split(' ').collect();
        assert_eq!(op.permutes_b(), fields.contains(&"blgp"), "{op:?}");
        assert_eq!(op.negates_by_blgp(), fields.contains(&"neg"), "{op:?}");
        assert_eq!(op.broadcasts_a(), fields.contains(&"abid") && !op.sparse, "{op:?}");

        let roles = std::iter::once(&Role::D).chain(op.sources());
        let widths: Vec<_> = roles.map(|&role| op.registers(role, row.machine(), &modifiers)).collect();
        assert_eq!(widths, operand_widths(row.text("example")), "{}", row.text("example"));
    }
    let ours = Machine::exemplars().flat_map(|machine| MatrixOp::all(machine.target)).count();
    assert_eq!(ours, listed.len());
}

fn operand_widths(line: &str) -> Vec<u32> {
    let width = |operand: &str| {
        let Some((first, last)) = operand[1..].trim_matches(['[', ']']).split_once(':') else { return 1 };
        last.parse::<u32>().unwrap() + 1 - first.parse::<u32>().unwrap()
    };
    let operands = line.split_once(' ').unwrap().1.split(", ");
    operands.map(|operand| width(operand.split(' ').next().unwrap())).collect()
}

#[test]
fn intrinsics_match_their_table() {
    let mut listed = HashSet::new();
    for row in table::read("intrinsics.tsv") {
        let (machine, name) = (row.machine(), row.text("intrinsic"));
        let arguments: Vec<_> = row.text("arguments").split(' ').collect();
        let intrinsic = Intrinsic::find(machine.target, name, arguments.len()).expect(name);
        listed.insert((machine, &intrinsic.name));
        assert!(intrinsic.op == row.op() || intrinsic.unscaled == Some(row.op()), "{name}");

        let widths = [8, 6, 4].into_iter().flat_map(|a| [[a, 8], [a, 6], [a, 4]]);
        let mut candidates = widths.map(|bits| with_widths(intrinsic.op, bits));
        let modifiers = candidates.find(|m| intrinsic.mangled_name(machine, m) == name).expect(name);
        let declare = |&param: &Param| {
            let attribute = if matches!(param, Param::Value(_)) { "" } else { " immarg" };
            format!("{}{attribute}", intrinsic.param_type(param, machine, &modifiers))
        };
        let params: Vec<_> = intrinsic.params.iter().map(declare).collect();
        let signature =
            format!("{} ({})", intrinsic.value_type(Role::D, machine, &modifiers), params.join(", "));
        assert_eq!(signature, row.text("signature"), "{name}");
        let meanings: Vec<_> = intrinsic.params.iter().map(|&param| label(intrinsic.op, param)).collect();
        assert_eq!(meanings, arguments, "{name}");
    }
    let ours = Machine::exemplars().flat_map(|machine| Intrinsic::all(machine.target)).count();
    assert_eq!(ours, listed.len());
}

/// What the table calls an argument.
fn label(op: &MatrixOp, param: Param) -> String {
    let of = |i: usize, what: &str| format!("{}_{what}", ["A", "B"][i]);
    let holds_formats = op.family == Family::Mfma && op.inputs == Inputs::F8f6f4;
    match param {
        Param::Value(Role::Index) => "index".into(),
        Param::Value(Role::ScaleA) => of(0, "scale"),
        Param::Value(Role::ScaleB) => of(1, "scale"),
        Param::Value(role) => format!("{role:?}"),
        Param::Cbsz if holds_formats => "cbsz(A_fmt)".into(),
        Param::Blgp if holds_formats => "blgp(B_fmt)".into(),
        Param::Cbsz | Param::Abid | Param::Blgp | Param::Clamp => format!("{param:?}").to_lowercase(),
        Param::Sign(i) => of(i, if op.d.is_integer() { "signed" } else { "neg" }),
        Param::SignOfC => "C_mod".into(),
        Param::HighHalf => "opsel_hi_half".into(),
        Param::Format(i) => of(i, "fmt"),
        Param::ScaleByte(i) => of(i, "scale_byte"),
        Param::ScaleRow(i) => of(i, "scale_half"),
        Param::ScaleFormat(i) => of(i, "scale_fmt"),
        Param::Reuse(i) => format!("reuse_{}", ["A", "B"][i]),
    }
}

#[test]
fn the_assembler_reads_each_alias_as_its_instruction() {
    if !wavecheck_testkit::has_tools(&["llvm-mc-22"]) {
        return;
    }
    for target in [Target::GFX942, Target::GFX950] {
        let (mut source, mut expected) = (String::new(), Vec::new());
        for row in table::read("layouts/index.tsv").iter().filter(|row| row.machine().target == target) {
            for alias in &row.op().aliases {
                source += &format!("{}\n", row.text("example").replace(row.text("mnemonic"), alias));
                expected.push(row.op().mnemonic.as_str());
            }
        }
        let arguments = ["-triple=amdgcn", &format!("-mcpu={target}")];
        let output = wavecheck_testkit::pipe("llvm-mc-22", &arguments, &source).unwrap();
        let mnemonics: Vec<_> = output.split_whitespace().filter(|word| word.starts_with("v_")).collect();
        assert_eq!(mnemonics, expected);
    }
}
