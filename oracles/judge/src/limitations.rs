//! What LLVM's AMDGPU back end declines on purpose.
//!
//! Its words alone excuse nothing: a pass can make an operation that the back end then calls unsupported. So each
//! row also names what the program itself must hold.

use wavecheck_case::constraints::asm_calls;
use wavecheck_ir::{AddrSpace, Call, Flags, FloatKind, Function, Inst, Module, Op, RmwOp, Type, TypeId};

struct Limitation {
    /// Any of these, in LLVM's message in lower case.
    words: &'static [&'static str],
    what: &'static str,
    is_in: fn(&Module) -> bool,
}

/// The messages are those of `DiagnosticInfoUnsupported` and `DiagnosticInfoResourceLimit` in `lib/Target/AMDGPU`,
/// and of the code that lowers inline asm.
const LIMITATIONS: [Limitation; 15] = [
    Limitation {
        words: &["only available on code object version"],
        what: "it asks for an older version of code objects",
        is_in: |module| module.int_flag("amdhsa_code_object_version").is_some_and(|version| version < 600),
    },
    Limitation {
        words: &["local memory"],
        what: "it has variables in LDS",
        is_in: |module| module.globals.values().any(|global| global.addr_space == AddrSpace::LOCAL),
    },
    Limitation {
        words: &["stack frame size", "dynamic alloca"],
        what: "it has a large or dynamic `alloca`",
        is_in: |module| {
            any_inst(module, |function, inst| match inst.op {
                Op::Alloca { allocated, count, .. } => {
                    count.is_some()
                        || inst.block() != Some(function.entry())
                        || module.types.alloc_size(allocated) >= 1 << 12
                }
                _ => false,
            })
        },
    },
    Limitation {
        words: &["scalar registers", "user sgprs", "not preloaded"],
        what: "it names SGPRs, limits them or asks for arguments in them",
        is_in: |module| {
            let takes_sgprs = |function: &Function| function.params.iter().any(|it| it.attrs.has("inreg"));
            has_asm(module)
                || module.definitions().any(|(_, it)| takes_sgprs(it) || it.attrs.has("amdgpu-num-sgpr"))
        },
    },
    Limitation {
        words: &[
            "invalid operand for inline asm",
            "invalid operand in inline asm",
            "invalid operand number",
            "constraint 'n' expects",
            "can't parse",
            "requires an immediate",
        ],
        what: "it has inline asm",
        is_in: has_asm,
    },
    Limitation {
        words: &["call to variadic function"],
        what: "it calls a variadic function",
        is_in: |module| any_call(module, |_, call| call.fixed_args.is_some()),
    },
    Limitation {
        words: &["required tail call"],
        what: "it asks for a tail call",
        is_in: |module| any_inst(module, |_, inst| inst.flags.intersects(Flags::TAIL | Flags::MUSTTAIL)),
    },
    Limitation {
        words: &["unsupported call to function", "unsupported calling convention"],
        what: "it calls a function",
        is_in: |module| {
            any_call(module, |_, call| call.as_asm().is_none() && module.intrinsic(call).is_none())
        },
    },
    Limitation {
        words: &["libcall", "unsupported external symbol", "unsupported call to function"],
        what: "it has an operation that only a library has",
        is_in: needs_a_library,
    },
    Limitation {
        words: &["non-compute shaders with hsa"],
        what: "it has a shader",
        is_in: |module| module.definitions().any(|(_, function)| function.calling_conv.is_graphics()),
    },
    Limitation {
        words: &["hsa intrinsic", "not supported on this gpu", "ds_ordered_count", "debugtrap handler"],
        what: "it calls an intrinsic that not every target and system has",
        is_in: |module| {
            let is_special = |name: &str| {
                ["llvm.amdgcn.", "llvm.r600.", "llvm.debugtrap"].iter().any(|it| name.starts_with(it))
            };
            any_call(module, |_, call| module.intrinsic(call).is_some_and(is_special))
        },
    },
    Limitation {
        words: &["initializer for address space"],
        what: "it gives a variable in LDS a value",
        is_in: |module| {
            let is_shared = |space| matches!(space, AddrSpace::LOCAL | AddrSpace::REGION);
            module.globals.values().any(|global| is_shared(global.addr_space) && global.initializer.is_some())
        },
    },
    Limitation {
        words: &["buffer resources", "fat pointer"],
        what: "it has a fat pointer in a variable, or an atomic that buffers lack",
        is_in: |module| {
            let is_lacking = |op| {
                matches!(
                    op,
                    RmwOp::FSub
                        | RmwOp::FMaximum
                        | RmwOp::FMinimum
                        | RmwOp::Nand
                        | RmwOp::UIncWrap
                        | RmwOp::UDecWrap
                )
            };
            let in_variable = module.globals.values().any(|it| {
                it.addr_space == AddrSpace::BUFFER_FAT_POINTER
                    || module.types.addr_space(it.ty) == Some(AddrSpace::BUFFER_FAT_POINTER)
            });
            in_variable
                || any_inst(module, |_, inst| matches!(inst.op, Op::AtomicRmw { op, .. } if is_lacking(op)))
        },
    },
    Limitation {
        words: &["synchronization scope"],
        what: "it names a scope that the target lacks",
        is_in: |module| {
            any_inst(module, |_, inst| scope_of(&inst.op).is_some_and(|scope| !is_common_scope(scope)))
        },
    },
    Limitation {
        words: &["atomic address space"],
        what: "it has an atomic in memory that takes none",
        is_in: |module| {
            let is_unusual =
                |ty| module.types.addr_space(ty).is_some_and(|space| space.0 > AddrSpace::LOCAL.0);
            any_inst(module, |function, inst| {
                scope_of(&inst.op).is_some()
                    && inst.op.operands().iter().any(|&it| is_unusual(module.type_of(function, it)))
            })
        },
    },
];

/// What the program holds that a refusal with this message is about, if anything.
pub(crate) fn limitation(module: &Module, message: &str) -> Option<&'static str> {
    let message = message.to_lowercase();
    let fits =
        |row: &&Limitation| row.words.iter().any(|words| message.contains(words)) && (row.is_in)(module);
    LIMITATIONS.iter().find(fits).map(|row| row.what)
}

fn any_inst(module: &Module, test: impl Fn(&Function, &Inst) -> bool) -> bool {
    module.definitions().any(|(_, function)| function.insts().any(|inst| test(function, &function[inst])))
}

fn any_call(module: &Module, test: impl Fn(&Function, &Call) -> bool) -> bool {
    any_inst(module, |function, inst| inst.as_call().is_some_and(|call| test(function, call)))
}

fn has_asm(module: &Module) -> bool {
    module.definitions().any(|(_, function)| asm_calls(function).next().is_some())
}

/// The back end links no runtime library, so it lacks arithmetic on floats past `double`, the elementary functions
/// of `double`, and the rarer ones of any type.
fn needs_a_library(module: &Module) -> bool {
    const OF_DOUBLE: [&str; 10] =
        ["sin", "cos", "sincos", "pow", "exp", "exp2", "exp10", "log", "log2", "log10"];
    const OF_ANY: [&str; 10] =
        ["tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "modf", "sincospi"];
    let scalar = |ty: TypeId| &module[module.types.scalar(ty)];
    let is_wide = |ty| matches!(scalar(ty), Type::Float(kind) if kind.bits() > 64);
    any_inst(module, |function, inst| {
        let mut types = inst.op.operands().into_iter().map(|operand| module.type_of(function, operand));
        match &inst.op {
            Op::Call(call) => {
                module.intrinsic(call).and_then(|name| name.strip_prefix("llvm.")).is_some_and(|name| {
                    let is_of_double = OF_DOUBLE.contains(&name);
                    OF_ANY.contains(&name)
                        || types.any(|ty| {
                            is_wide(ty) || (is_of_double && *scalar(ty) == Type::Float(FloatKind::Double))
                        })
                })
            }
            Op::Binary { .. } | Op::FCmp { .. } | Op::Cast { .. } => is_wide(inst.ty) || types.any(is_wide),
            // An atomic that is too wide or misaligned for the hardware becomes a call too.
            &Op::AtomicRmw { align, .. }
            | &Op::CmpXchg { align, .. }
            | &Op::Load { align, atomic: Some(_), .. }
            | &Op::Store { align, atomic: Some(_), .. } => {
                let sizes = types
                    .chain([inst.ty])
                    .filter(|&ty| module.types.addr_space(ty).is_none() && !module.types.is_aggregate(ty));
                sizes.map(|ty| module.types.store_size(ty)).any(|size| size > align.min(8))
            }
            _ => false,
        }
    })
}

fn scope_of(op: &Op) -> Option<&str> {
    match op {
        Op::Load { atomic, .. } | Op::Store { atomic, .. } => atomic.as_ref().map(|it| &*it.scope),
        Op::AtomicRmw { atomic, .. } | Op::CmpXchg { atomic, .. } | Op::Fence(atomic) => Some(&atomic.scope),
        _ => None,
    }
}

/// The scopes of AMDGPUUsage's "Memory Scopes" that every version and target has.
fn is_common_scope(scope: &str) -> bool {
    let scope = scope.trim_end_matches("one-as").trim_end_matches('-');
    ["", "agent", "workgroup", "wavefront", "singlethread"].contains(&scope)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_excuse_only_a_program_that_holds_what_they_name() {
        let module = |outside: &str, body: &str| {
            wavecheck_ir::parse(&format!(
                "{outside}\ndefine void @f(ptr %p, double %d) {{\n{body}\nret void\n}}"
            ))
            .unwrap()
        };
        let plain = module(
            "",
            "%x = call double @llvm.sqrt.f64(double %d)\n%y = atomicrmw add ptr %p, i32 1 seq_cst",
        );
        for (message, outside, body) in [
            ("local memory (70000) exceeds limit", "@g = addrspace(3) global [70000 x i8] poison", ""),
            ("stack frame size (1000004) exceeds limit", "", "%a = alloca [1000000 x i8], addrspace(5)"),
            ("addressable scalar registers (104) exceeds limit", "", "call void asm \"\", \"~{s103}\"()"),
            ("invalid operand for inline asm constraint 'I'", "", "call void asm \"\", \"I\"(i32 99)"),
            ("unsupported call to variadic function g", "declare void @g(...)", "call void (...) @g()"),
            ("unsupported required tail call to function g", "declare void @g()", "tail call void @g()"),
            ("unsupported call to function g", "declare void @g()", "call void @g()"),
            ("unsupported libcall legalization", "", "%x = call double @llvm.exp.f64(double %d)"),
            ("unsupported libcall legalization", "", "%x = fpext double %d to fp128"),
            ("unsupported libcall legalization", "", "%x = atomicrmw add ptr %p, i32 1 seq_cst, align 1"),
            ("unsupported non-compute shaders with HSA", "define amdgpu_ps void @s() { ret void }", ""),
            ("non-hsa intrinsic with hsa target", "", "%x = call i32 @llvm.r600.read.ngroups.x()"),
            ("unsupported initializer for address space", "@g = addrspace(3) global i32 1", ""),
            (
                "atomic nand not supported for buffer resources",
                "",
                "%x = atomicrmw nand ptr %p, i32 1 seq_cst",
            ),
            ("Unsupported atomic synchronization scope", "", "fence syncscope(\"galaxy\") acquire"),
            (
                "Unsupported atomic address space",
                "",
                "%x = load atomic i32, ptr addrspace(9) null acquire, align 4",
            ),
        ] {
            assert!(limitation(&module(outside, body), message).is_some(), "{message}");
            assert_eq!(limitation(&plain, message), None, "{message}");
        }
        assert_eq!(limitation(&module("declare void @g()", "call void @g()"), "unsupported operand"), None);
    }
}
