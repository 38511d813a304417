//! The verifier on the reference kernels, and on programs that LLVM is known to get wrong.

use std::fs::{read_dir, read_to_string};

use wavecheck_findings::Kind;
use wavecheck_isa::matrix::{self, MatrixOp, Role};
use wavecheck_isa::{Inst, Machine, Reg, RegFile, Target, Wave};
use wavecheck_testkit::{has_tools, pipe, shared};
use wavecheck_verifier::{Facts, verify};

#[test]
fn reference_kernels_are_silent() {
    for folder in read_dir(shared("kernels")).unwrap().map(|entry| entry.unwrap().path()) {
        let module = wavecheck_isa::parse(&read_to_string(folder.join("kernel.s")).unwrap(), None).unwrap();
        let ir = wavecheck_ir::parse(&read_to_string(folder.join("kernel.ll")).unwrap()).unwrap();
        for facts in [Facts::default(), Facts::from_ir(&ir)] {
            assert_eq!(verify(&module, &facts), [], "{}", folder.display());
        }
    }
}

#[test]
fn known_bugs_are_found() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let bugs = [
        ("call-graph-vgpr-plus-agpr-overflow", "gfx90a", Kind::Resource),
        ("loop-barrier-missing-lds-wait", "gfx942", Kind::Sync),
        ("inreg-arg-register-mismatch", "gfx90a", Kind::Liveness),
        ("asm-s-constraint-gets-vgpr", "gfx90a", Kind::InvalidCode),
    ];
    for (name, target, kind) in bugs {
        let ir = read_to_string(shared(&format!("bugs/{name}.ll"))).unwrap();
        let assembly = pipe("llc-22", &[&format!("-mcpu={target}")], &ir).unwrap();
        let facts = Facts::from_ir(&wavecheck_ir::parse(&ir).unwrap());
        let found = verify(&wavecheck_isa::parse(&assembly, None).unwrap(), &facts);
        assert!(
            !found.is_empty() && found.iter().all(|violation| violation.rule.kind() == kind),
            "{name}: {found:?}"
        );
    }
}

/// The least number of fillers between two lines that the verifier accepts.
fn least_gap(machine: Machine, earlier: &str, later: &str) -> usize {
    let is_enough = |gap: &usize| {
        let text = format!("{earlier}\n{}{later}\ns_endpgm", "v_nop\n".repeat(*gap));
        verify(&wavecheck_isa::parse_body(&text, machine).unwrap(), &Facts::default()).is_empty()
    };
    (0..32).find(is_enough).unwrap_or_else(|| panic!("no gap suits `{earlier}` and `{later}`"))
}

/// A matrix instruction whose D, A, B and third source start at the given registers.
fn matrix_line(op: &MatrixOp, machine: Machine, mods: &matrix::Modifiers, [d, a, b, c]: [u16; 4]) -> String {
    let results = if machine.target == Target::GFX908 { RegFile::Agpr } else { RegFile::Vgpr };
    let operand = |&role: &Role| {
        let (file, index) = match role {
            Role::D => (results, d),
            Role::C => (results, c),
            Role::A => (if a == 0 { results } else { RegFile::Vgpr }, a),
            Role::B => (RegFile::Vgpr, b),
            Role::Index => (RegFile::Vgpr, c),
            Role::ScaleA | Role::ScaleB => (RegFile::Vgpr, 250),
        };
        Reg::new(file, index, op.registers(role, machine, mods) as u8).into()
    };
    let mut inst = Inst::new(op, [Role::D].iter().chain(op.sources()).map(operand));
    inst.mods.matrix = *mods;
    inst.display(machine, &Default::default()).to_string()
}

#[test]
fn matrix_gaps_are_llvms() {
    let table = read_to_string(shared("isa/wait_states.tsv")).unwrap();
    let mut rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let (columns, mut faults) = (rows.next().unwrap(), Vec::new());
    for row in rows {
        let code = |side: usize| {
            row[3].split(' ').nth(side).and_then(|field| field.split_once('=')?.1.parse().ok()).unwrap_or(0)
        };
        let mods = match row[3].starts_with("cbsz") {
            true => matrix::Modifiers { cbsz: code(0), blgp: code(1), ..Default::default() },
            false => matrix::Modifiers { format: [code(0), code(1)], ..Default::default() },
        };
        let wave = if row[1] == "64" { Wave::W64 } else { Wave::W32 };
        let machine = Machine::with_wave(row[0].parse().unwrap(), wave).unwrap();
        let op = MatrixOp::find(machine.target, row[2]).unwrap();
        let line = |registers| matrix_line(op, machine, &mods, registers);
        let (first, has_agprs_only) = (line([0, 64, 96, 32]), machine.target == Target::GFX908);
        let write = |index| {
            format!("{}{index}, 0", if has_agprs_only { "v_accvgpr_write_b32 a" } else { "v_mov_b32 v" })
        };
        for (&column, expected) in columns.iter().zip(&row).skip(4).filter(|(_, cell)| **cell != "-") {
            let (earlier, later) = match column {
                "D_to_load_dest" => (first.clone(), "ds_read_b32 v0, v200".into()),
                "C_to_load_dest" => (first.clone(), "ds_read_b32 v32, v200".into()),
                "D_to_store_data" => (first.clone(), "ds_write_b32 v200, v0".into()),
                "D_to_valu_read" if has_agprs_only => (first.clone(), "v_accvgpr_read_b32 v200, a0".into()),
                "D_to_valu_read" => (first.clone(), "v_mov_b32 v200, v0".into()),
                "D_to_valu_write" => (first.clone(), write(0)),
                "C_to_valu_write" => (first.clone(), write(32)),
                "A_to_valu_write" => (first.clone(), "v_mov_b32 v64, 0".into()),
                "D_to_matrix_A" => (first.clone(), line([128, 0, 96, 160])),
                "D_to_same_op_C_exact" => (first.clone(), line([0, 64, 96, if op.sparse { 32 } else { 0 }])),
                "D_to_same_op_C_partial" => {
                    (first.clone(), line([2, 64, 96, if op.sparse { 40 } else { 2 }]))
                }
                "D_to_sparse_index" => (first.clone(), line([128, 64, 96, 0])),
                "valu_write_to_A" => ("v_mov_b32 v64, 0".into(), first.clone()),
                "valu_write_to_C" => (write(if op.sparse { 0 } else { 32 }), first.clone()),
                "cmpx_to_matrix" => ("v_cmpx_eq_u32 0, v200".into(), first.clone()),
                _ => {
                    let input = column.split('_').nth(2).unwrap();
                    let is_reader = |other: &&MatrixOp| {
                        other.mnemonic.ends_with(input) && other.shape.m == 16 && !other.sparse
                    };
                    let reader = MatrixOp::all(machine.target).iter().find(is_reader).unwrap();
                    (
                        line([8, 64, 96, 128]),
                        matrix_line(reader, machine, &Default::default(), [160, 64, 96, 6]),
                    )
                }
            };
            let found = least_gap(machine, &earlier, &later).to_string();
            if found != *expected {
                faults.push(format!("{machine} {} {column}: {found}, not {expected}", row[2]));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
