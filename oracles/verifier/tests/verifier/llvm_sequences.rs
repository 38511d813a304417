//! Deletes each wait, write-back and invalidation from LLVM's code for every fence and atomic.

use std::collections::BTreeMap;

use wavecheck_isa::{Control, Counter, Features, Inst, Module, Opcode, Operand, Target, Unit, Waits};
use wavecheck_testkit::{has_tools, pipe};
use wavecheck_verifier::{Facts, verify};

use crate::llvm_faults::skips_wait_for_write_back;

const SCOPES: [&str; 6] = ["", "agent", "cluster", "workgroup", "agent-one-as", "workgroup-one-as"];

/// Each operation, with its orderings. `PTR` is its pointer, and `ORDER` its scope and ordering.
const OPERATIONS: [(&str, &[&str]); 6] = [
    ("fence ORDER", &["acquire", "release", "acq_rel", "seq_cst"]),
    ("%v = load atomic i32, PTR ORDER, align 4", &["monotonic", "acquire", "seq_cst"]),
    ("store atomic i32 %t, PTR ORDER, align 4", &["monotonic", "release", "seq_cst"]),
    ("%v = atomicrmw xchg PTR, i32 %t ORDER", &["monotonic", "acquire", "release", "acq_rel", "seq_cst"]),
    ("atomicrmw or PTR, i32 %t ORDER", &["acquire", "release", "seq_cst"]),
    ("cmpxchg PTR, i32 0, i32 %t ORDER monotonic", &["acquire", "acq_rel"]),
];

/// A kernel for each operation, which stands between stores to global memory and LDS, and a load and a store.
/// A workgroup that is split over compute units has no LDS.
fn kernels(has_lds: bool) -> String {
    let mut text = String::from("target triple = \"amdgcn-amd-amdhsa\"\n");
    let lds_store = if has_lds { "store i32 %t, ptr addrspace(3) %l" } else { "" };
    for (number, (operation, orderings)) in OPERATIONS.into_iter().enumerate() {
        let spaces: &[u8] =
            if operation.contains("PTR") { &[0, 1, 3][..2 + usize::from(has_lds)] } else { &[1] };
        for (scope, ordering, space) in SCOPES
            .iter()
            .flat_map(|s| orderings.iter().flat_map(move |o| spaces.iter().map(move |a| (s, o, a))))
        {
            let name = format!("op{number}_{ordering}_{}_{space}", scope.replace('-', "_"));
            let operation = operation.replace("PTR", &format!("ptr addrspace({space}) %flag"));
            let operation = operation.replace("ORDER", &format!("syncscope(\"{scope}\") {ordering}"));
            let result = if operation.starts_with("%v") { "%v" } else { "%t" };
            text += &format!(
                "define amdgpu_kernel void @{name}(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(3) %l, ptr addrspace({space}) %flags) {{
                   %t = call i32 @llvm.amdgcn.workitem.id.x()
                   %flag = getelementptr i32, ptr addrspace({space}) %flags, i32 %t
                   %out = getelementptr i32, ptr addrspace(1) %a, i32 %t
                   %in = getelementptr i32, ptr addrspace(1) %b, i32 %t
                   store i32 %t, ptr addrspace(1) %out
                   {lds_store}
                   {operation}
                   %x = load i32, ptr addrspace(1) %in
                   %y = add i32 %x, {result}
                   store i32 %y, ptr addrspace(1) %out
                   ret void
                 }}\n"
            );
        }
    }
    text
}

/// The waits and cache instructions of a function, from its first store to its last load.
fn sequence(module: &Module, function: usize) -> Vec<usize> {
    let (insts, target) = (module.functions[function].insts.clone(), module.machine.target);
    let first = insts.clone().find(|&inst| matches!(module.insts[inst].opcode, Opcode::Store(_))).unwrap();
    let last = insts.clone().rfind(|&inst| matches!(module.insts[inst].opcode, Opcode::Load(_))).unwrap();
    let is_part = |inst: &Inst| {
        matches!(inst.opcode, Opcode::Mem(_) | Opcode::Control(Control::WaitSamplecnt | Control::WaitBvhcnt))
            || Waits::of(inst, target).is_some()
    };
    (first..last).filter(|&inst| is_part(&module.insts[inst])).collect()
}

/// Why AMDGPUUsage shows that the code is right without this instruction, if it does.
fn why_harmless(module: &Module, function: usize, inst: usize) -> Option<&'static str> {
    let (target, name) = (module.machine.target, &module.functions[function].name);
    let Some(waits) = Waits::of(&module.insts[inst], target) else {
        let is_of_images = !matches!(module.insts[inst].opcode, Opcode::Mem(_));
        return is_of_images.then_some("no image instruction is outstanding");
    };
    let only = |class: Counter| waits.iter().all(|(counter, _)| counter == class.on(target));
    let is_access = |inst: &&Inst| inst.opcode.space().is_some() && inst.info().unit != Unit::Smem;
    let (before, after) = (&module.insts[..inst], &module.insts[inst + 1..]);
    let (last, next) = (before.iter().rfind(is_access).unwrap(), after.iter().find(is_access).unwrap());
    let drains = |inst: &Inst, class: Counter| {
        Waits::of(inst, target).is_some_and(|it| it.get(class.on(target)) == Some(0))
    };
    let mut neighbours = before
        .iter()
        .rev()
        .take_while(|it| !is_access(it))
        .chain(after.iter().take_while(|it| !is_access(it)));
    let before_next_store = || after.iter().take_while(|inst| !matches!(inst.opcode, Opcode::Store(_)));
    let is_in_one_cache = module.kernels.iter().all(|kernel| !kernel.descriptor.workgroup_processor_mode)
        && target.has(Features::WGP_MODE);
    let reasons = [
        (name.starts_with("op0_acquire"), "an acquire fence waits for an atomic, and there is none"),
        (
            name.starts_with("op0_release")
                && waits.iter().all(|(class, _)| before_next_store().any(|it| drains(it, class))),
            "the same wait comes before any store that the fence could pair with",
        ),
        (only(Counter::Lds) && next.info().unit == Unit::Lds, "LDS keeps its operations in order"),
        (
            only(Counter::Translation)
                && neighbours.any(|it| drains(it, Counter::Load) || drains(it, Counter::Store)),
            "a wait for memory is one for translations too",
        ),
        (
            is_in_one_cache
                && name.contains("workgroup")
                && matches!(last.opcode, Opcode::Atomic(_) | Opcode::Load(_)),
            "an acquire within one compute unit needs no wait for global memory",
        ),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

#[test]
fn every_part_of_a_sequence_is_needed_or_shown_to_be_harmless() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let modes = [
        (Target::GFX90A, "+tgsplit"),
        (Target::GFX942, "+tgsplit"),
        (Target::GFX1100, "+cumode"),
        (Target::GFX1201, "+cumode"),
    ];
    let (mut outcomes, mut missed) = (BTreeMap::<_, u32>::new(), Vec::new());
    for (target, features) in Target::EXEMPLARS.map(|target| (target, "")).into_iter().chain(modes) {
        let source = kernels(features != "+tgsplit");
        let facts = Facts::from_ir(&wavecheck_ir::parse(&source).unwrap());
        let flags = [format!("-mcpu={target}"), format!("-mattr={features}")];
        let assembly = pipe("llc-22", &flags.each_ref().map(String::as_str), &source).unwrap();
        let module = wavecheck_isa::parse(&assembly, None).unwrap();
        let own = verify(&module, &facts);
        assert_eq!(
            own.iter().find(|it| !skips_wait_for_write_back(it, &module)),
            None,
            "{target} {features}"
        );
        let sequences =
            Vec::from_iter((0..module.functions.len()).map(|function| sequence(&module, function)));
        // Functions are judged apart, so each mutant can lose one instruction from every function.
        for position in 0..sequences.iter().map(Vec::len).max().unwrap() {
            let deleted = sequences
                .iter()
                .enumerate()
                .filter_map(|(function, insts)| Some((function, *insts.get(position)?)));
            let mut mutant = module.clone();
            deleted
                .clone()
                .for_each(|(_, inst)| mutant.insts[inst] = Inst::new(Control::Nop, [Operand::Imm(0)]));
            let found = verify(&mutant, &facts);
            for (function, inst) in deleted {
                let is_caught = found
                    .iter()
                    .any(|it| it.function == Some(function) && !it.only_llvm_asks && !own.contains(it));
                match is_caught.then_some("caught").or_else(|| why_harmless(&module, function, inst)) {
                    Some(outcome) => *outcomes.entry(outcome).or_default() += 1,
                    None => missed.push(format!(
                        "{target} {features} {}: {}",
                        module.functions[function].name,
                        assembly
                            .lines()
                            .skip(module.insts[inst].line as usize - 4)
                            .take(7)
                            .collect::<String>()
                    )),
                }
            }
        }
    }
    println!("{outcomes:#?}");
    assert!(missed.is_empty(), "{} missed:\n{}", missed.len(), missed.join("\n"));
}
