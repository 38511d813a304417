//! Edits to the operands and constraints of inline asm.

use wavecheck_ir::{
    Callee, Constraint, FuncId, InlineAsm, InstId, Module, Op, Place, RegFile, Role, Type, TypeId, Value,
};
use wavecheck_isa::Reg;
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};

use super::{Edit, replace, sites};

/// Every asm, with each of its constraints and that one's position.
fn constraints(module: &Module) -> impl Iterator<Item = (FuncId, InstId, usize, &Constraint)> {
    sites(module).flat_map(|(id, function, inst)| {
        let asm = function[inst].as_call().and_then(|call| call.as_asm());
        asm.into_iter()
            .flat_map(|asm| asm.constraints.0.iter().enumerate())
            .map(move |(n, it)| (id, inst, n, it))
    })
}

/// An edit that changes one asm and then brings its probe, if it is one, into line.
fn edit(id: FuncId, inst: InstId, change: impl Fn(&mut InlineAsm) + 'static) -> Edit {
    Box::new(move |module| {
        asm_mut(module, id, inst).map(&change);
        refresh_probe(module, id, inst);
    })
}

fn asm_mut(module: &mut Module, id: FuncId, inst: InstId) -> Option<&mut InlineAsm> {
    match &mut module[id][inst].as_call_mut()?.callee {
        Callee::Asm(asm) => Some(asm),
        _ => None,
    }
}

pub(super) fn remove_clobbers(module: &Module) -> Vec<Edit> {
    let clobbers = constraints(module).filter(|(.., constraint)| constraint.role == Role::Clobber);
    clobbers
        .map(|(id, inst, position, _)| edit(id, inst, move |asm| _ = asm.constraints.0.remove(position)))
        .collect()
}

/// Makes a constraint ask for less, or empties a body. A body of real instructions may depend on
/// its constraints in ways that we cannot see, so only comments have theirs relaxed.
pub(super) fn relax(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, inst, position, constraint) in constraints(module) {
        let Some(asm) = module[id][inst].as_call().and_then(|call| call.as_asm()) else { continue };
        if position == 0 && !asm.text.is_empty() {
            edits.push(edit(id, inst, |asm| asm.text.clear()));
        }
        let mut relaxed = Vec::new();
        if constraint.is_early_clobber() {
            relaxed.push(Constraint { role: Role::Output { early_clobber: false }, ..constraint.clone() });
        }
        let file = match constraint.place {
            Place::Physical(range) if constraint.role != Role::Clobber => Some(range.file),
            Place::VgprOrAgpr => Some(RegFile::Vgpr),
            _ => None,
        };
        relaxed.extend(file.map(|file| Constraint { place: Place::File(file), ..constraint.clone() }));
        for relaxed in relaxed.into_iter().filter(|_| is_comment(asm)) {
            edits.push(edit(id, inst, move |asm| asm.constraints.0[position] = relaxed.clone()));
        }
    }
    edits
}

fn is_comment(asm: &InlineAsm) -> bool {
    asm.text.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with(';'))
}

pub(super) fn remove_operands(module: &Module) -> Vec<Edit> {
    let operands = constraints(module).filter(|(.., constraint)| constraint.role != Role::Clobber);
    let edit = |(id, inst, position, _)| {
        Box::new(move |module: &mut Module| remove_operand(module, id, inst, position)) as Edit
    };
    operands.map(edit).collect()
}

fn remove_operand(module: &mut Module, id: FuncId, inst: InstId, position: usize) {
    let Some(asm) = asm_mut(module, id, inst) else { return };
    let is_probe = matches!(Probe::parse(&asm.text), Ok(Some(_)));
    let outputs = asm.constraints.outputs().count();
    let tied = asm.constraints.input_tied_to(position as u32);
    let renumbered = |operand: usize, _| {
        (operand != position).then(|| format!("${}", operand - usize::from(operand > position)))
    };
    match asm.expand(0, renumbered) {
        _ if is_probe => {}
        Ok(text) if tied.is_none() => asm.text = text,
        _ => return,
    }
    if let Some(input) = tied {
        remove_operand(module, id, inst, outputs + input);
    }
    let Some(asm) = asm_mut(module, id, inst) else { return };
    asm.constraints.0.remove(position);
    for constraint in &mut asm.constraints.0 {
        match &mut constraint.place {
            Place::Tied(output) if *output as usize > position => *output -= 1,
            _ => {}
        }
    }
    match (position.checked_sub(outputs), module[id][inst].as_call_mut()) {
        (Some(input), Some(call)) => _ = call.args.remove(input),
        _ => remove_result(module, id, inst, position),
    }
    refresh_probe(module, id, inst);
}

/// Takes one field out of a call's result, and makes its uses zero.
fn remove_result(module: &mut Module, id: FuncId, inst: InstId, field: usize) {
    let ty = module[id][inst].ty;
    let Type::Struct(body) = &module[ty] else {
        let zero = module.const_zero(ty).into();
        module[id].replace_uses(inst.into(), zero);
        (module[id][inst].ty, module[id][inst].name) = (TypeId::VOID, None);
        return;
    };
    let mut fields = body.fields.to_vec();
    let zero = module.const_zero(fields.remove(field)).into();
    module[id][inst].ty = if let [only] = fields[..] { only } else { module.types.literal_struct(&fields) };
    let function = &mut module[id];
    for user in function.insts().collect::<Vec<_>>() {
        let Op::ExtractValue { aggregate, indices } = &mut function[user].op else { continue };
        match indices[0] as usize {
            _ if *aggregate != Value::Inst(inst) => {}
            index if index == field => replace(function, user, zero),
            _ if fields.len() == 1 => replace(function, user, inst.into()),
            index => indices[0] -= u32::from(index > field),
        }
    }
}

/// Rewrites a probe's text to match its call's constraints and types.
pub(super) fn refresh_probe(module: &mut Module, id: FuncId, inst: InstId) {
    let types = module.asm_operand_types(&module[id], inst);
    let bits: Vec<u32> = types.iter().map(|&ty| module.types.bits(ty) as u32).collect();
    let Some(asm) = asm_mut(module, id, inst) else { return };
    let Ok(Some(old)) = Probe::parse(&asm.text) else { return };
    let constraints = &asm.constraints;
    let register = |place: &Place| Reg::parse(place.to_string().trim_matches(['{', '}']));
    let clobbers: Vec<Reg> = constraints.clobbers().filter_map(register).collect();
    let operand = |(constraint, bits): (&Constraint, u32)| {
        let is_clobbered =
            register(&constraint.place).is_some_and(|reg| clobbers.iter().any(|it| it.overlaps(reg)));
        let (role, place) = match (constraint.role, &constraint.place) {
            (Role::Output { early_clobber: true }, place) => (ProbeRole::EarlyOutput, place),
            (Role::Output { .. }, place) => (ProbeRole::Output, place),
            (_, &Place::Tied(output)) => {
                (ProbeRole::Tied(output as u8), &constraints.0[output as usize].place)
            }
            (_, place) => (if is_clobbered { ProbeRole::ClobberedInput } else { ProbeRole::Input }, place),
        };
        ProbeOperand::new(role, probe_file(place), bits)
    };
    let operands = constraints.0.iter().zip(bits).map(operand).collect();
    asm.text = Probe { operands, clobbers, ..old }.to_string();
}

fn probe_file(place: &Place) -> ProbeFile {
    let file = match place {
        Place::File(file) => *file,
        Place::Physical(range) => range.file,
        Place::VgprOrAgpr => return ProbeFile::Vector,
        Place::Immediate(_) => return ProbeFile::Immediate,
        _ => RegFile::Sgpr,
    };
    match file {
        RegFile::Sgpr => ProbeFile::Sgpr,
        RegFile::Vgpr => ProbeFile::Vgpr,
        RegFile::Agpr => ProbeFile::Agpr,
    }
}
