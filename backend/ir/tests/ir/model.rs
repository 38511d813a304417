//! Layout, queries and edits.

use wavecheck_ir::{Attribute, TypeId, intrinsic_base_name, known_intrinsic, validate};

use crate::{block, first_definition, valid, value};

#[test]
fn sizes_follow_the_amdgpu_layout() {
    let cases = [
        ("i1", 1, 1, 1),
        ("i24", 3, 4, 4),
        ("i128", 16, 16, 8),
        ("<3 x float>", 12, 16, 16),
        ("<9 x i1>", 2, 2, 2),
        ("ptr addrspace(3)", 4, 4, 4),
        ("ptr addrspace(7)", 20, 32, 32),
        ("{ i8, <3 x i16>, i8 }", 24, 24, 8),
        ("<{ i8, i32 }>", 5, 5, 1),
        ("[3 x i24]", 12, 12, 4),
    ];
    for (text, store, alloc, align) in cases {
        let module = valid(&format!("@g = external global {text}"));
        let (types, ty) = (&module.types, module.globals.values().next().unwrap().ty);
        assert_eq!(
            (types.store_size(ty), types.alloc_size(ty), types.align(ty)),
            (store, alloc, align),
            "{text}"
        );
    }
}

#[test]
fn overload_suffixes_are_stripped() {
    let cases = [
        ("llvm.fma", ".v2bf16"),
        ("llvm.memcpy", ".p3i8.p1i8.i64"),
        ("llvm.amdgcn.workitem.id.x", ""),
        ("llvm.amdgcn.mul.i24", ".i32"),
        ("llvm.amdgcn.cvt.pk.fp8.f32", ""),
        ("llvm.amdgcn.fdot2.f32.bf16", ""),
        ("llvm.amdgcn.ds.read.tr16.b64", ".v4i16"),
        ("llvm.amdgcn.mfma.i32.16x16x16i8", ""),
        ("llvm.amdgcn.swmmac.f32.16x16x32.f16", ".v8f32.v8f16.v16f16.i16"),
        ("llvm.amdgcn.pin.agpr", ".v2p1"),
        ("llvm.fabs", ".float"),
        ("llvm.fabs", ""),
        ("llvm.memcpy.inline", ".anything.at.all"),
        ("llvm.amdgcn.rsq.clamp", ".f32"),
    ];
    for (base, suffix) in cases {
        assert_eq!(intrinsic_base_name(&format!("{base}{suffix}")), base);
    }
}

#[test]
fn attributes_and_metadata_can_be_queried() {
    let module = valid(include_str!("everything.ll"));
    let kernel = module.kernels().next().unwrap().1;
    assert_eq!(kernel.attrs.int_pair("amdgpu-waves-per-eu"), Some((2, Some(4))));
    assert_eq!(kernel.attrs.get("memory"), Some("argmem: readwrite, inaccessiblemem: read"));
    assert_eq!(module.int_flag("amdhsa_code_object_version"), Some(500));
    let load = &kernel[value(kernel, "v").as_inst().unwrap()];
    let range = module.attached(&load.metadata, "range").unwrap();
    assert_eq!(module.as_uint(range[1].as_const().unwrap()), Some(64));

    let mut attrs = kernel.attrs.clone();
    attrs.set(Attribute::string("amdgpu-waves-per-eu", "8"));
    assert_eq!((attrs.int("amdgpu-waves-per-eu"), attrs.iter().len()), (Some(8), kernel.attrs.iter().len()));
}

#[test]
fn edits_leave_a_valid_module() {
    let mut module = valid(
        "define i32 @f(i32 %x) {
         entry: %y = call i32 @g() br label %end
         dead: br label %end
         end: %z = phi i32 [ %y, %entry ], [ 1, %dead ] %w = add i32 %z, %x ret i32 %w
         }
         declare i32 @g()",
    );
    let function = first_definition(&module);
    let (dead, sum) = (block(function, "dead"), value(function, "w"));
    let (func, minus_one) = (module.function_named("f").unwrap(), module.const_int(TypeId::I32, -1));
    module[func].remove_block(dead);
    module[func].remove_inst(sum.as_inst().unwrap());
    assert!(validate(&module).is_err());
    module[func].replace_uses(sum, minus_one.into());
    module.retain_functions(|id, _| id == func);
    validate(&module).unwrap();
    let expected = "define i32 @f(i32 %x) {
         entry: %y = call i32 poison() br label %end
         end: %z = phi i32 [ %y, %entry ] ret i32 -1
         }";
    assert_eq!(module.to_string(), valid(expected).to_string());
}

#[test]
fn an_unknown_intrinsic_is_not_taken_for_a_shorter_one() {
    let unknown = [
        "llvm.amdgcn.future",
        "llvm.amdgcn.future.f32",
        "llvm.fabsolute.f32",
        "llvm.trap.i32",
        "llvm.amdgcn.s.barrier.future",
        "llvm.amdgcn.workitem.id",
        "llvm.memcpy.element.future",
        "fabs",
    ];
    for name in unknown {
        assert_eq!((known_intrinsic(name), intrinsic_base_name(name)), (None, name));
    }
}
