//! The attributes by which a function says that it needs no dispatch pointer, no AGPRs and so on.
//!
//! A compiler then lays out the function's registers without them. That can move every other input,
//! so a broken attribute spoils the whole kernel, even if the offending call never runs.

use std::ops::Range;

use rustc_hash::FxHashSet;
use wavecheck_ir::{self as ir, AddrSpace, Attributes, Callee, CastOp, FuncId, Module, Place, RegFile};
use wavecheck_isa::{Features, Machine};

use crate::stop::Cause;

/// What follows `amdgpu-no-` in an attribute, and `llvm.amdgcn.` in the intrinsic that it rules out.
const INTRINSICS: [(&str, &str); 10] = [
    ("workitem-id-x", "workitem.id.x"),
    ("workitem-id-y", "workitem.id.y"),
    ("workitem-id-z", "workitem.id.z"),
    ("workgroup-id-x", "workgroup.id.x"),
    ("workgroup-id-y", "workgroup.id.y"),
    ("workgroup-id-z", "workgroup.id.z"),
    ("dispatch-ptr", "dispatch.ptr"),
    ("dispatch-id", "dispatch.id"),
    ("implicitarg-ptr", "implicitarg.ptr"),
    ("queue-ptr", "queue.ptr"),
];

/// A kernel gets these whatever it says, and LLVM itself marks kernels that use them.
const GIVEN_TO_EVERY_KERNEL: [&str; 2] = ["workitem-id-x", "workgroup-id-x"];

/// The hidden arguments that a kernel can do without, with the offset of each one's eight bytes.
const HIDDEN_ARGUMENTS: [(&str, usize); 6] = [
    ("amdgpu-no-hostcall-ptr", 80),
    ("amdgpu-no-multigrid-sync-arg", 88),
    ("amdgpu-no-heap-ptr", 96),
    ("amdgpu-no-default-queue", 104),
    ("amdgpu-no-completion-action", 112),
    ("amdgpu-no-queue-ptr", 200),
];

/// The bytes of the hidden arguments that the runtime need not fill in for this kernel.
pub(in crate::lower) fn absent_hidden_arguments(kernel: &Attributes) -> Vec<Range<usize>> {
    let absent = HIDDEN_ARGUMENTS.iter().filter(|(attribute, _)| kernel.has(attribute));
    let all = kernel.has("amdgpu-no-implicitarg-ptr").then_some(0..256);
    absent.map(|&(_, offset)| offset..offset + 8).chain(all).collect()
}

/// The first use of something that a function or a call on the way to it says is not needed.
/// `functions` are all that can run.
pub(in crate::lower) fn denied_input(
    module: &Module,
    functions: &[FuncId],
    machine: Machine,
) -> Option<Cause> {
    let check = |attributes: &Attributes, is_kernel: bool, start: &[FuncId]| {
        let mut denied = denied_by(attributes);
        denied.retain(|input| !(is_kernel && GIVEN_TO_EVERY_KERNEL.contains(input)));
        if denied.is_empty() {
            return None;
        }
        called_from(module, start, functions).into_iter().find_map(|id| {
            let function = &module[id];
            function.insts().find_map(|inst| {
                let input = needed_by(module, function, &function[inst], machine)?;
                // A function whose own asm lacks AGPRs is refused, which is judged elsewhere.
                let is_refused = input == "agpr" && start == [id];
                (denied.contains(&input) && !is_refused).then(|| Cause {
                    line: function[inst].line,
                    message: match input {
                        "agpr" => "AGPRs are used, although a caller says that it needs none".into(),
                        _ => format!("`amdgpu-no-{input}` is broken"),
                    },
                })
            })
        })
    };
    functions.iter().find_map(|&id| {
        let function = &module[id];
        check(&function.attrs, function.is_kernel(), &[id]).or_else(|| {
            function.calls().find_map(|(_, call)| match call.callee {
                Callee::Direct(callee) => check(&call.attrs, false, &[callee]),
                Callee::Indirect(_) => check(&call.attrs, false, &functions[1..]),
                Callee::Asm(_) => None,
            })
        })
    })
}

fn denied_by(attributes: &Attributes) -> Vec<&str> {
    let named = attributes.iter().filter_map(|attribute| attribute.name().strip_prefix("amdgpu-no-"));
    let needs_no_agprs = attributes.get("amdgpu-agpr-alloc").is_some_and(|it| it == "0" || it == "0,0");
    named.chain(needs_no_agprs.then_some("agpr")).collect()
}

/// The input that an instruction needs, named as in its `amdgpu-no-` attribute.
fn needed_by(
    module: &Module,
    function: &ir::Function,
    inst: &ir::Inst,
    machine: Machine,
) -> Option<&'static str> {
    let casts_the_stack = |value| {
        let space = module.types.addr_space(module.type_of(function, value));
        (space == Some(AddrSpace::PRIVATE) && !machine.has(Features::ARCHITECTED_FLAT_SCRATCH))
            .then_some("flat-scratch-init")
    };
    let call = match &inst.op {
        &ir::Op::Cast { op: CastOp::AddrSpaceCast, value } => return casts_the_stack(value),
        ir::Op::Call(call) => call,
        _ => return None,
    };
    if let Some(asm) = call.as_asm() {
        let is_agpr = |place: &Place| {
            matches!(
                place,
                Place::File(RegFile::Agpr) | Place::Physical(ir::RegRange { file: RegFile::Agpr, .. })
            )
        };
        return asm.constraints.0.iter().any(|constraint| is_agpr(&constraint.place)).then_some("agpr");
    }
    match module.intrinsic(call)?.strip_prefix("llvm.amdgcn.")? {
        "addrspacecast.nonnull" => casts_the_stack(call.args.first()?.value),
        name => INTRINSICS.iter().find(|(_, intrinsic)| *intrinsic == name).map(|&(input, _)| input),
    }
}

/// `start`, and what calls lead to from there. An indirect call may go to any of `all` but a kernel.
fn called_from(module: &Module, start: &[FuncId], all: &[FuncId]) -> Vec<FuncId> {
    let (mut pending, mut seen, mut found) = (start.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(id) = pending.pop() {
        if module[id].is_declaration() || !seen.insert(id) {
            continue;
        }
        found.push(id);
        for (_, call) in module[id].calls() {
            match call.callee {
                Callee::Direct(callee) => pending.push(callee),
                Callee::Indirect(_) => pending.extend(all.iter().filter(|&&id| !module[id].is_kernel())),
                Callee::Asm(_) => {}
            }
        }
    }
    found
}
