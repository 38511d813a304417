//! Makes mutants: copies of a user's functions, each with a few changes.
//!
//! A change need not keep the function's meaning, since the interpreter works that out anew. It may well bring in
//! undefined behaviour, so the caller keeps only the mutants that still run.

mod edits;
mod expression;
mod intrinsics;
mod prune;
mod site;
mod wrap;

use arbitrary::Unstructured;
use wavecheck_case::Flags;
use wavecheck_case::constraints::gives_asm_a_divergent_scalar;
use wavecheck_ir::{self as ir, Attribute, FuncId, Linkage, Module};
use wavecheck_isa::export::OUTPUT_BYTES;
use wavecheck_isa::probe::Probe;
use wavecheck_isa::{Machine, RegFile};

use self::site::Site;
use crate::builder::Spread;
use crate::dice::Dice;
use crate::families::weighted;
use crate::generator::{Convergence, Flow, Frame, Generator};
use crate::plan::Plan;
use crate::registers::Attributes;
use crate::{Config, Feature, Features, random_bytes};

/// The most mutants of one module, and of one function in it.
const MAX_MUTANTS: usize = 12;
const MAX_OF_ONE_FUNCTION: usize = 3;
/// No further function is copied once the mutants have this many instructions.
const ENOUGH_INSTRUCTIONS: usize = 1000;
/// How many mutations are tried for each one that is wanted, since not all suit every function.
const TRIES: u32 = 6;
/// Added asm needs about this many SGPRs and VGPRs.
const LEAST_REGISTERS: u32 = 32;
/// What a function may no longer promise once it has asm, or reads other lanes.
const PURITY: [&str; 6] = ["memory", "readnone", "readonly", "writeonly", "speculatable", "nosync"];

/// A change to a function, which gives `None` if it finds no place.
type Mutation = fn(&mut Generator, &Site) -> Option<()>;

/// Those that alter an instruction where it stands, with their weights.
const EDITS: &[((Feature, Mutation), u32)] = &[
    ((Feature::MutatedOperation, edits::operation), 14),
    ((Feature::MutatedConstant, edits::constant), 14),
    ((Feature::MutatedOperand, edits::operand), 8),
    ((Feature::MutatedOperand, edits::swap_operands), 4),
    ((Feature::MutatedFlags, edits::flags), 8),
    ((Feature::MutatedFlags, edits::denormal_mode), 1),
    ((Feature::MutatedAccess, edits::access), 6),
    ((Feature::MutatedUniformity, edits::parameter), 4),
];

/// Those that add instructions.
const ADDITIONS: &[((Feature, Mutation), u32)] = &[
    ((Feature::MutatedType, expression::retype), 12),
    ((Feature::Spliced, expression::splice), 6),
    ((Feature::MutatedUniformity, wrap::uniformity), 6),
    ((Feature::InBranch, wrap::in_branch), 6),
    ((Feature::InLoop, wrap::in_loop), 5),
    ((Feature::UnderPressure, wrap::under_pressure), 2),
    ((Feature::Routed, wrap::route), 4),
    ((Feature::NewStatements, wrap::statements), 4),
];

/// A user's module, as it is to be compiled.
pub struct Host<'a> {
    pub module: &'a Module,
    pub machine: Machine,
    pub flags: &'a Flags,
    /// Whether it was written for another target, so that only the functions which any target takes will do.
    pub is_retargeted: bool,
    /// Where expressions come from that are spliced in. It may be the module itself.
    pub donor: &'a Module,
}

pub struct Mutant {
    pub name: String,
    /// The name of the function that it is a copy of.
    pub parent: String,
    pub features: Features,
}

/// A valid module with only mutants, and what they need.
pub struct Mutants {
    pub module: Module,
    pub members: Vec<Mutant>,
}

impl Mutants {
    /// The first seed chooses the functions, and the second their changes.
    pub fn of(host: &Host, config: &Config, [choice, change]: [u64; 2]) -> Self {
        let parents = choose_parents(host, &mut Dice::with_seed(choice));
        let (mut module, mut dice) = (host.module.clone(), Dice::with_seed(change));
        let copy = |(parent, number): (FuncId, u32)| {
            let names = (number..).map(|number| format!("{}.{number}", stem(&module[parent].name)));
            let name =
                names.into_iter().find(|name| module.function_named(name).is_none()).expect("one is free");
            let mut copy = module[parent].clone();
            let parent = std::mem::replace(&mut copy.name, name.clone());
            (copy.linkage, copy.placement_clauses) = (Linkage::External, Vec::new());
            module.functions.push(copy);
            Mutant { name, parent, features: Features::default() }
        };
        let members = parents.into_iter().zip(1..).map(copy).collect();
        let mut mutants = Self { module, members };
        mutants.retain(|_| true);
        for member in &mut mutants.members {
            let before = mutants.module.clone();
            let id = before.function_named(&member.name).expect("the module has each mutant");
            (mutants.module, member.features) = mutate(mutants.module, id, host, config, dice.bits());
            // An old declaration of an intrinsic may have a signature that new calls do not fit.
            if ir::validate(&mutants.module).is_err()
                || gives_asm_a_divergent_scalar(&mutants.module, &mutants.module[id])
            {
                (mutants.module, member.features) = (before, Features::default());
            }
        }
        mutants.retain(|member| member.features != Features::default());
        mutants
    }

    /// Drops the other mutants, and all that only they need.
    pub fn retain(&mut self, keep: impl FnMut(&Mutant) -> bool) {
        self.members.retain(keep);
        let roots =
            Vec::from_iter(self.members.iter().filter_map(|member| self.module.function_named(&member.name)));
        prune::keep_only(&mut self.module, &roots);
    }
}

/// As much of a name as any assembler takes, and makes it no number.
fn stem(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_plain && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        name.into()
    } else {
        "f".into()
    }
}

/// Different functions as far as there are any, and then the same again.
fn choose_parents(host: &Host, dice: &mut Dice) -> Vec<FuncId> {
    let module = host.module;
    let mut all =
        Vec::from_iter(module.definitions().map(|(id, _)| id).filter(|&id| module[id].inst_id_bound() > 1));
    dice.shuffle(&mut all);
    let suits = |&id: &FuncId| {
        let is_portable = |needed: &FuncId| intrinsics::is_portable(module, &module[*needed]);
        !host.is_retargeted || prune::Needs::of(module, &[id]).functions.iter().all(is_portable)
    };
    let chosen = Vec::from_iter(all.into_iter().filter(suits).take(MAX_MUTANTS));
    let mut instructions = 0;
    let has_room = |&id: &FuncId| {
        let before = instructions;
        instructions += module[id].inst_id_bound();
        before < ENOUGH_INSTRUCTIONS
    };
    chosen.repeat(MAX_OF_ONE_FUNCTION).into_iter().take(MAX_MUTANTS).take_while(has_room).collect()
}

fn mutate(module: Module, id: FuncId, host: &Host, config: &Config, seed: u64) -> (Module, Features) {
    let bytes = random_bytes(seed);
    let (bytes, plan) =
        (&mut Unstructured::new(&bytes), Plan::for_mutant(&mut Dice::with_seed(seed), host, config));
    let attributes = Attributes::of(&module[id], host.machine, config.llvm_major);
    let has_room =
        [RegFile::Sgpr, RegFile::Vgpr].iter().all(|&file| attributes.ceiling(file) >= LEAST_REGISTERS);
    let takes_additions =
        has_room && !host.flags.limits_registers() && intrinsics::takes_additions(&module, &module[id]);
    let flow = Flow {
        control: Spread::Lane,
        convergence: Convergence::Loose,
        repeats: 4,
        in_loop: true,
        may_return: false,
    };
    let mut g = Generator::new(bytes, &plan, module, Frame::new(attributes, flow));
    g.output_bytes = first_free_output(&g.ir.module);

    let (site, mut wanted) = (Site { function: id, donor: host.donor }, g.dice.pick(&[1, 1, 1, 2, 2, 3, 4]));
    let table = EDITS.iter().chain(ADDITIONS.iter().filter(|_| takes_additions)).copied();
    for _ in 0..wanted * TRIES {
        let (feature, mutation) =
            weighted(table.clone(), g.dice.bits() as u8).expect("the table has weights");
        if wanted > 0 && mutation(&mut g, &site).is_some() {
            g.note(feature);
            wanted -= 1;
        }
    }
    if g.ir.size() > 0 {
        let attrs = &mut g.ir.module[id].attrs;
        PURITY.iter().for_each(|name| attrs.remove(name));
        attrs.set(Attribute::keyword("convergent"));
    }
    (g.ir.module, g.features)
}

/// The first byte of a thread's outputs that neither an export nor a probe of the user's has.
fn first_free_output(module: &Module) -> u32 {
    let has_exports = module.functions.values().any(|function| function.name.starts_with("llvm.amdgcn.exp."));
    let probes = module
        .definitions()
        .flat_map(|(_, function)| function.calls())
        .filter_map(|(_, call)| Probe::parse(&call.as_asm()?.text).ok().flatten());
    let end = |probe: Probe| {
        Some(u32::from(probe.keep?) + probe.kept().map(|(_, input, _)| 4 * input.dwords()).sum::<u32>())
    };
    probes.filter_map(end).fold(if has_exports { OUTPUT_BYTES as u32 } else { 0 }, u32::max)
}
