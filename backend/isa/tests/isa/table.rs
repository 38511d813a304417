//! Holds every row of the opcode table to LLVM's assembler.

use wavecheck_isa::{
    Accepts, Arch, Encoding, Exprs, Features, Flags, Inst, InvalidInst, Machine, Mem, Opcode, Operand,
    OperandSpec, Reg, RegFile, Role, Target, Ty, Unit, VInt, parse_body,
};
use wavecheck_testkit::has_tools;

use crate::assembler::{TOOL, assemble, assert_faithful};

/// Every opcode but the two that take only halves of registers, which the assembler wants a flag for.
fn opcodes() -> impl Iterator<Item = Opcode> {
    Opcode::all().filter(|opcode| !matches!(opcode, Opcode::VInt(VInt::MovB16 | VInt::SwapB16)))
}

/// Each machine that the assembler knows, but for those whose facts an earlier one has.
fn machines() -> impl Iterator<Item = Machine> {
    let help = std::process::Command::new(TOOL)
        .args(["-triple=amdgcn", "-mcpu=help", "/dev/null"])
        .output()
        .unwrap();
    let help = String::from_utf8(help.stderr).unwrap();
    let mut seen = std::collections::BTreeSet::new();
    let is_known = move |machine: &Machine| help.contains(&format!("  {} ", machine.target));
    Machine::all()
        .filter(is_known)
        .filter(move |machine| seen.insert(format!("{:?}", (machine.facts(), machine.wave))))
}

/// An instruction with the plainest operands that its row allows, each in registers of its own.
fn sample(opcode: Opcode, machine: Machine) -> Inst {
    let info = opcode.info();
    let operand = |(index, spec): (usize, &OperandSpec)| {
        let is_accumulator =
            info.unit == Unit::Matrix && index % 3 == 0 && machine.target.arch() == Arch::Cdna1;
        let file = match spec.ty {
            Ty::Mask if spec.accepts.contains(Accepts::OFF) && machine.has(Features::NO_SDST_CMPX) => {
                return Operand::Off;
            }
            Ty::Mask => return machine.vcc().into(),
            _ if spec.role == Role::Base && spec.accepts.contains(Accepts::OFF) => return Operand::Off,
            _ if is_accumulator => RegFile::Agpr,
            _ if spec.accepts.contains(Accepts::VGPR) => RegFile::Vgpr,
            _ if spec.accepts.contains(Accepts::AGPR) => RegFile::Agpr,
            _ if info.mnemonic(machine.target).starts_with("s_waitcnt_") && spec.ty == Ty::B32 => {
                return Reg::NULL.into();
            }
            Ty::B32 | Ty::U32 | Ty::I32 if takes_m0(opcode, index, machine) => return Reg::M0.into(),
            _ if spec.accepts.contains(Accepts::SGPR) => RegFile::Sgpr,
            Ty::Imm | Ty::Label => return Operand::Imm(1),
            _ => return Operand::Imm(0x1234),
        };
        let stride = if file == RegFile::Sgpr { 16 } else { 32 };
        Reg::new(file, stride * index as u16, 1).into()
    };
    let mut inst = Inst::new(opcode, info.operands.iter().enumerate().map(operand));
    inst.mods.flags.set(Flags::OFFEN, info.unit == Unit::Vmem && info.position(Role::Offset).is_some());
    let widen = |inst: &mut Inst, reg: Reg, dwords| {
        let operand = inst.operands.iter_mut().find(|operand| operand.reg() == Some(reg)).unwrap();
        *operand = Reg { dwords, ..reg }.into();
    };
    let home =
        if opcode.exists_on(machine.target) { machine } else { info.targets.iter().next().unwrap().into() };
    while let Err(InvalidInst::Width(reg, dwords)) = inst.check(Machine { wave: machine.wave, ..home }) {
        widen(&mut inst, reg, dwords);
    }
    if let Opcode::Mem(op @ (Mem::GlobalLoadTr8B64 | Mem::GlobalLoadTr16B128)) = opcode {
        widen(
            &mut inst,
            Reg::vgpr(0),
            if op == Mem::GlobalLoadTr8B64 { 2 } else { 4 } / machine.wave.mask_dwords(),
        );
    }
    inst
}

/// Named barriers take M0 or a constant, and gfx9's `v_writelane_b32` only one other SGPR.
fn takes_m0(opcode: Opcode, index: usize, machine: Machine) -> bool {
    let name = opcode.mnemonic(machine.target);
    name.contains("barrier") && index >= opcode.info().first_source() && opcode.info().unit == Unit::Control
        || name == "v_writelane_b32" && index == 2
}

fn text(inst: &Inst, machine: Machine) -> String {
    inst.display(machine, &Exprs::default()).to_string()
}

fn stem(line: &str) -> &str {
    line.split_whitespace().next().unwrap().trim_end_matches("_e32").trim_end_matches("_e64")
}

#[test]
fn each_target_has_exactly_the_opcodes_and_names_that_the_table_gives_it() {
    if !has_tools(&[TOOL]) {
        return;
    }
    let mut faults = Vec::new();
    for machine in machines() {
        // Another target's matrix instruction may share a name with one of this target's.
        let is_comparable =
            |opcode: &Opcode| opcode.exists_on(machine.target) || opcode.info().unit != Unit::Matrix;
        let insts: Vec<Inst> =
            opcodes().filter(is_comparable).map(|opcode| sample(opcode, machine)).collect();
        let lines: Vec<String> = insts.iter().map(|inst| text(inst, machine)).collect();
        for ((inst, line), encoded) in insts.iter().zip(&lines).zip(assemble(machine, &lines)) {
            let is_known = encoded.as_ref().is_some_and(|encoded| stem(&encoded.text) == stem(line));
            if is_known != inst.opcode.exists_on(machine.target) {
                faults.push(format!("{machine}: `{line}` gives {:?}", encoded.map(|encoded| encoded.text)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn short_encodings_exist_where_the_table_says() {
    if !has_tools(&[TOOL]) {
        return;
    }
    let mut faults = Vec::new();
    for machine in machines().filter(|it| *it == Machine::new(it.target)) {
        let vector =
            opcodes().filter(|opcode| opcode.exists_on(machine.target) && opcode.info().unit == Unit::Valu);
        let mut insts: Vec<Inst> = vector.map(|opcode| sample(opcode, machine)).collect();
        insts.iter_mut().for_each(|inst| inst.mods.encoding = Encoding::E32);
        let lines: Vec<String> = insts.iter().map(|inst| text(inst, machine)).collect();
        for ((inst, line), encoded) in insts.iter().zip(&lines).zip(assemble(machine, &lines)) {
            // Some instructions take the suffix although they have only the long encoding.
            let has_literal = inst.operands.iter().any(|operand| operand.imm().is_some());
            if encoded.as_ref().is_some_and(|encoded| encoded.bytes.len() == 4 || has_literal)
                != inst.info().short_encoding.contains(machine.target)
            {
                faults.push(format!("{machine}: `{line}` gives {:?}", encoded.map(|encoded| encoded.text)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_opcode_parses_back_and_has_its_encoded_size() {
    let has_assembler = has_tools(&[TOOL]);
    for machine in Machine::exemplars() {
        let insts: Vec<Inst> = opcodes()
            .filter(|opcode| opcode.exists_on(machine.target))
            .map(|opcode| sample(opcode, machine))
            .collect();
        let source: String = insts.iter().map(|inst| text(inst, machine) + "\n").collect();
        let module = parse_body(&source, machine).unwrap();
        assert_eq!(module.unknown, [], "{machine}");
        for (built, parsed) in insts.iter().zip(&module.insts) {
            assert_eq!(
                (built.opcode, text(built, machine)),
                (parsed.opcode, text(parsed, machine)),
                "{machine}"
            );
        }
        if has_assembler {
            assert_faithful(&source, &module);
        }
    }
}

#[test]
fn one_opcode_has_every_generations_name() {
    let add = Opcode::find(Target::GFX90A, "v_add_u32").unwrap();
    assert_eq!(Opcode::find(Target::GFX1201, "v_add_nc_u32"), Some(add));
    assert_eq!(Opcode::find(Target::GFX1201, "v_add_u32"), Some(add));
    assert_eq!(Opcode::find(Target::GFX942, "v_mad_f32"), None);
}
