//! Measures the oracles: how many random one-instruction changes to a compiler's assembly they catch.

use crate::cases::{Effort, subject_of};
use fastrand::Rng;
use wavecheck_case::Compiler;
use wavecheck_findings::Verdict;
use wavecheck_generate::{Config, from_seed};
use wavecheck_isa::{self as isa, Inst, Machine, Opcode, Operand, Reg, Role};
use wavecheck_judge::{Judge, JudgeError};

use crate::batch::case_seeds;

const MUTANTS_PER_CASE: usize = 5;
/// A survivor is tried on so many input sets, and as many steered launches, to see whether it is harmless.
const DEEP_LAUNCHES: u16 = 200;
/// Instructions that affect only speed, so that no change to one could be caught.
const HINTS: [&str; 4] = ["s_delay_alu", "s_clause", "s_code_end", "s_sendmsg"];

/// The instruction that a mutation changes, and the code around it.
struct Site<'a> {
    inst: &'a Inst,
    module: &'a isa::Module,
}

/// Gives the changed instruction, `Some(None)` to delete it, or `None` if it does not apply.
type Mutation = fn(&Site, &mut Rng) -> Option<Option<Inst>>;

const MUTATIONS: [(&str, Mutation); 5] = [
    ("delete", |_, _| Some(None)),
    ("source", |site, rng| change_register(site, rng, false).map(Some)),
    ("destination", |site, rng| change_register(site, rng, true).map(Some)),
    ("constant", |site, rng| change_constant(site, rng).map(Some)),
    ("opcode", |site, rng| change_opcode(site, rng).map(Some)),
];

pub struct Mutant {
    pub case_seed: u64,
    pub mutation: &'static str,
    pub line: u32,
    pub before: String,
    pub after: String,
    pub verdict: Verdict,
    /// Whether some launch shows that it changes behaviour: one that a campaign would run, or one of many more.
    pub is_harmful: bool,
}

/// Judges `count` mutants, each of a case on which the compiler is clean. Every mutant is a valid
/// instruction, at a uniformly chosen place.
pub fn survey(compiler: &dyn Compiler, seed: u64, count: usize) -> Result<Vec<Mutant>, JudgeError> {
    let (mut mutants, mut rng) = (Vec::new(), Rng::with_seed(seed));
    for case_seed in case_seeds(seed).take(count) {
        let subject = subject_of(&from_seed(case_seed, &Config::default()), Effort::Thorough);
        let judge = Judge::new(&subject)?;
        let judgement = judge.judge(compiler)?;
        let was_run = judgement.verdict() == Verdict::Clean && judgement.reference_steps > 0;
        let Some(text) = judgement.assembly.filter(|_| was_run) else { continue };
        let module = isa::parse(&text, Some(subject.machine.target)).map_err(JudgeError::Assembly)?;
        let mut deep = subject.clone();
        (deep.header.inputs, deep.header.steered) =
            (Some((0..DEEP_LAUNCHES.into()).collect()), DEEP_LAUNCHES);
        let deep_judge = Judge::new(&deep)?;
        let attempts = std::iter::repeat_with(|| mutate(&module, &mut rng)).take(100 * MUTANTS_PER_CASE);
        for (mutation, line, after) in attempts.flatten().take(MUTANTS_PER_CASE) {
            let mut lines: Vec<&str> = text.lines().collect();
            let before = std::mem::replace(&mut lines[line as usize - 1], &after).trim().to_owned();
            let verdict_of =
                |judge: &Judge| judge.judge_assembly("mutant", &lines.join("\n")).map(|it| it.verdict());
            let verdict = verdict_of(&judge)?;
            let is_harmful = verdict == Verdict::Finding || verdict_of(&deep_judge)? == Verdict::Finding;
            mutants.push(Mutant { case_seed, mutation, line, before, after, verdict, is_harmful });
            if mutants.len() == count {
                return Ok(mutants);
            }
        }
    }
    Ok(mutants)
}

/// A mutation's name, the line that it changes, and that line's new text.
fn mutate(module: &isa::Module, rng: &mut Rng) -> Option<(&'static str, u32, String)> {
    let index = rng.usize(..module.insts.len());
    let inst = &module.insts[index];
    // The body of an asm is the program's, and no compiler would change it.
    if inst.info().unit == isa::Unit::Pseudo
        || module.asm_region_of(index).is_some()
        || HINTS.contains(&inst.opcode.mnemonic(module.machine.target))
    {
        return None;
    }
    let (name, mutation) = MUTATIONS[rng.usize(..MUTATIONS.len())];
    let changed = mutation(&Site { inst, module }, rng)?;
    let on_line: Vec<_> =
        module.insts.iter().enumerate().filter(|(_, other)| other.line == inst.line).collect();
    if changed.as_ref().map_or(on_line.len() > 1, |changed| changed.check(module.machine).is_err()) {
        return None;
    }
    let insts = on_line
        .into_iter()
        .filter_map(|(other, inst)| if other == index { changed.as_ref() } else { Some(inst) });
    let text = match Vec::from_iter(insts)[..] {
        [] => String::new(),
        [only] => only.display(module.machine, &module.exprs).to_string(),
        [first, second] => first.display_pair(second, module.machine, &module.exprs).to_string(),
        _ => return None,
    };
    is_known(&text, module.machine).then_some((name, inst.line, text))
}

fn is_known(text: &str, machine: Machine) -> bool {
    text.contains(".L") || isa::parse_body(text, machine).is_ok_and(|body| body.unknown.is_empty())
}

/// Puts in another register that the code uses, so that the descriptor still covers it.
fn change_register(site: &Site, rng: &mut Rng, destination: bool) -> Option<Inst> {
    let operands =
        site.inst.specs().enumerate().filter(|(_, (_, spec))| (spec.role == Role::Dst) == destination);
    let (position, old) = rng.choice(
        operands.filter_map(|(position, (operand, _))| Some((position, operand.reg()?))).collect::<Vec<_>>(),
    )?;
    let used =
        site.module.insts.iter().flat_map(|inst| inst.operands.iter().filter_map(|operand| operand.reg()));
    let is_alike =
        |reg: &Reg| (reg.file, reg.dwords, reg.half.is_some()) == (old.file, old.dwords, old.half.is_some());
    let mut changed = site.inst.clone();
    changed.operands[position] =
        Operand::Reg(rng.choice(used.filter(|reg| is_alike(reg) && *reg != old).collect::<Vec<_>>())?);
    Some(changed)
}

/// Flips one of the low bits of a constant that an arithmetic instruction reads, or moves an offset.
fn change_constant(site: &Site, rng: &mut Rng) -> Option<Inst> {
    let mut changed = site.inst.clone();
    match changed.info().unit {
        isa::Unit::Control => return None,
        isa::Unit::Smem | isa::Unit::Lds | isa::Unit::Vmem => changed.mods.offset ^= 4 << rng.u8(..3),
        _ => {
            let constants: Vec<_> =
                changed.operands.iter_mut().filter(|operand| operand.imm().is_some()).collect();
            let constant = rng.choice(constants)?;
            *constant = Operand::Imm(constant.imm()? ^ 1 << rng.u8(..4));
        }
    }
    Some(changed)
}

/// Puts in another opcode of the same family that takes operands of the same types.
fn change_opcode(site: &Site, rng: &mut Rng) -> Option<Inst> {
    let old = site.inst.opcode;
    let shape = |opcode: Opcode| opcode.info().operands.iter().map(|spec| (spec.role, spec.ty));
    let is_alike = |opcode: &Opcode| {
        let is_kin =
            std::mem::discriminant(opcode) == std::mem::discriminant(&old) && opcode.space() == old.space();
        *opcode != old
            && is_kin
            && opcode.exists_on(site.module.machine.target)
            && shape(*opcode).eq(shape(old))
    };
    let opcode = rng
        .choice(Opcode::all().filter(is_alike).collect::<Vec<_>>())
        .filter(|_| old.info().unit != isa::Unit::Control)?;
    Some(Inst { opcode, ..site.inst.clone() })
}

#[cfg(test)]
mod tests {
    use wavecheck_compilers::Embedded;

    use super::*;

    #[test]
    fn most_mutants_of_our_own_assembly_are_caught() {
        let mutants = survey(&Embedded::default(), 1, 200).unwrap();
        let caught = mutants.iter().filter(|mutant| mutant.verdict == Verdict::Finding).count();
        let harmful = mutants.iter().filter(|mutant| mutant.is_harmful).count();
        assert!(
            mutants.len() == 200 && caught > 150 && 100 * caught >= 97 * harmful,
            "{caught} of {harmful}"
        );
        assert!(mutants.iter().all(|mutant| mutant.before != mutant.after));
    }
}
