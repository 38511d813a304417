//! Memory of every kind, atomics and globals.

use wavecheck_codegen::ErrorKind;
use wavecheck_isa::{Arch, Machine, Target};

use crate::support::{
    HSA, assert_assembles, assert_clean, assert_clean_everywhere, compile, kernel, mnemonics,
};

/// Ways to get `%p`, 64 bytes of the thread's own, and the address space that it is in.
const PLACES: [(&str, u32); 6] = [
    ("%p = getelementptr i8, ptr addrspace(1) %to, i32 128", 1),
    ("%p = getelementptr [64 x i8], ptr addrspace(3) @lds, i32 %id", 3),
    ("%p = alloca [64 x i8], align 16, addrspace(5)", 5),
    (
        "%q = getelementptr i8, ptr addrspace(1) %to, i32 128\n%p = addrspacecast ptr addrspace(1) %q to ptr",
        0,
    ),
    (
        "%q = getelementptr [64 x i8], ptr addrspace(3) @lds, i32 %id\n%p = addrspacecast ptr addrspace(3) %q to ptr",
        0,
    ),
    ("%q = alloca [64 x i8], align 16, addrspace(5)\n%p = addrspacecast ptr addrspace(5) %q to ptr", 0),
];

/// Runs statements on `%p`, whose type is `P`, after filling it; then copies it out.
fn in_each_place(places: &[(&str, u32)], bodies: &[String]) {
    let mut machines = Machine::exemplars().collect::<Vec<_>>().into_iter().cycle();
    for (body, (place, space)) in bodies.iter().flat_map(|body| places.iter().map(move |place| (body, place)))
    {
        let text = format!(
            "{place}
            call void @llvm.memcpy.p{space}.p1.i32(P align 16 %p, ptr addrspace(1) align 16 %from, i32 64, i1 false)
            {body}
            %end = getelementptr i8, ptr addrspace(1) %to, i32 64
            call void @llvm.memmove.p1.p{space}.i32(ptr addrspace(1) align 16 %end, P align 16 %p, i32 64, i1 false)"
        );
        let ir = kernel(&text.replace('P', &format!("ptr addrspace({space})")));
        let ir = format!("@lds = addrspace(3) global [4096 x i8] poison, align 16\n{ir}");
        machines.by_ref().take(2).for_each(|machine| drop(assert_clean(&ir, machine)));
    }
}

#[test]
fn accesses_of_any_size_and_alignment() {
    let types =
        ["i1", "i24", "<7 x i8>", "<3 x half>", "i64", "<5 x i32>", "{i8, [2 x i16], double}", "<{i8, i32}>"];
    let body = |(ty, align)| {
        let value = if ty == "i1" {
            "trunc i32 %x to i1".into()
        } else {
            format!("load {ty}, ptr addrspace(1) %from")
        };
        format!(
            "%at = getelementptr i8, P %p, i32 {align}
            %v = {value}\nstore {ty} %v, P %at, align {align}
            %w = load {ty}, P %at, align {align}\nstore {ty} %w, ptr addrspace(1) %to"
        )
    };
    in_each_place(
        &PLACES,
        &types.into_iter().flat_map(|ty| [(ty, 1), (ty, 2), (ty, 16)]).map(body).collect::<Vec<_>>(),
    );
}

#[test]
fn atomics_of_any_operation_and_width() {
    let on_ints =
        "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat".split(' ');
    let on_ints = on_ints.flat_map(|op| ["i8", "i32", "i64"].map(|ty| (op, ty)));
    let on_floats = ["fadd", "fsub", "fmaximum"]
        .into_iter()
        .flat_map(|op| ["half", "float", "double", "<2 x half>"].map(|ty| (op, ty)));
    let update = |statement: String, ty| {
        format!(
            "%at = getelementptr {ty}, P %p, i32 3\n%source = getelementptr {ty}, ptr addrspace(1) %from, i32 5
            %v = load {ty}, ptr addrspace(1) %source\n{statement}\nstore {ty} %old, ptr addrspace(1) %to"
        )
    };
    let updates = on_ints
        .chain(on_floats)
        .map(|(op, ty)| update(format!("%old = atomicrmw {op} P %at, {ty} %v seq_cst"), ty));
    let exchanges = ["i16", "i32", "i64"].map(|ty| {
        let statement = "%now = load T, P %at\n%odd = trunc i32 %x to i1\n%guess = select i1 %odd, T %now, T 7
            %pair = cmpxchg P %at, T %guess, T %v syncscope(\"agent\") monotonic acquire\n%old = extractvalue {T, i1} %pair, 0";
        update(statement.replace('T', ty), ty)
    });
    in_each_place(&PLACES[..5], &updates.chain(exchanges).collect::<Vec<_>>());
}

#[test]
fn block_operations_of_a_variable_size() {
    let operations = ["memset(P %a, i8 77", "memcpy(P %a, ptr addrspace(1) %from", "memmove(P %a, P %b"];
    let body = |(operation, size)| {
        format!(
            "%i = and i32 %y, 15\n%a = getelementptr i8, P %p, i32 %i\n%b = getelementptr i8, P %p, i32 8
            %size = and i32 {size}, 31\ncall void @llvm.{operation}, i32 %size, i1 false)"
        )
    };
    in_each_place(
        &PLACES,
        &operations.into_iter().flat_map(|op| [(op, "%x"), (op, "%n")]).map(body).collect::<Vec<_>>(),
    );
}

#[test]
fn buffers_drop_what_is_out_of_range() {
    for machine in Machine::exemplars() {
        let flags = match machine.target.arch() {
            Arch::Cdna5 => 0,
            Arch::Rdna1 | Arch::Rdna2 | Arch::Rdna3 | Arch::Rdna4 => 0x3102_7000,
            _ => 0x2_7000,
        };
        let body = format!(
            "%source = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 320, i32 {flags})
            %target = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 400, i32 {flags})
            %at = mul i32 %id, 8
            %v = call i64 @llvm.amdgcn.raw.ptr.buffer.load.i64(ptr addrspace(8) %source, i32 %at, i32 0, i32 0)
            call void @llvm.amdgcn.raw.ptr.buffer.store.i64(i64 %v, ptr addrspace(8) %target, i32 %at, i32 0, i32 1)"
        );
        assert_assembles(&assert_clean(&kernel(&body), machine), machine, HSA);
    }
}

#[test]
fn lanes_that_contend_for_one_address_all_succeed() {
    assert_clean_everywhere(&kernel("%old = atomicrmw add ptr addrspace(1) %out, i16 3 monotonic"));
}

#[test]
fn pointers_keep_their_space_and_their_nullness() {
    let ir = kernel(
        "%slot = alloca i32, addrspace(5)
        %private = addrspacecast ptr addrspace(5) %slot to ptr
        %odd = trunc i32 %x to i1
        %flat = select i1 %odd, ptr %private, ptr addrspacecast (ptr addrspace(3) @cell to ptr)
        %is.private = call i1 @llvm.amdgcn.is.private(ptr %flat)
        %is.shared = call i1 @llvm.amdgcn.is.shared(ptr %flat)
        %back = addrspacecast ptr %private to ptr addrspace(5)
        store i32 %y, ptr addrspace(5) %back
        %read = load i32, ptr %private
        %a = select i1 %is.private, i32 %read, i32 1
        %r = select i1 %is.shared, i32 2, i32 %a
        store i32 %r, ptr addrspace(1) %to",
    );
    assert_clean_everywhere(&format!("@cell = addrspace(3) global i32 poison\n{ir}"));
}

#[test]
fn globals_and_constant_expressions() {
    let ir = kernel(
        "%i = and i32 %x, 3
        %at = getelementptr i16, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 2), i32 %i
        %v = load i16, ptr addrspace(4) %at
        %u = load i32, ptr addrspace(4) @table, align 4
        %w = zext i16 %v to i32
        %r = add i32 %u, %w
        call void @llvm.memset.p1.i32(ptr addrspace(1) %to, i8 7, i32 11, i1 false)
        store i32 %r, ptr addrspace(1) %to",
    );
    assert_clean_everywhere(&format!(
        "@table = addrspace(4) constant [5 x i16] [i16 3, i16 1, i16 4, i16 1, i16 5], align 4\n{ir}"
    ));
}

#[test]
fn kernel_arguments_of_any_alignment() {
    assert_clean_everywhere(
        "define amdgpu_kernel void @k(i8 inreg %a, <3 x i8> inreg %b, ptr addrspace(1) inreg %out, i16 %c, <{i8, i64}> %d) {
          %all.a = insertvalue {i8, <3 x i8>, i16, <{i8, i64}>} poison, i8 %a, 0
          %all.b = insertvalue {i8, <3 x i8>, i16, <{i8, i64}>} %all.a, <3 x i8> %b, 1
          %all.c = insertvalue {i8, <3 x i8>, i16, <{i8, i64}>} %all.b, i16 %c, 2
          %all = insertvalue {i8, <3 x i8>, i16, <{i8, i64}>} %all.c, <{i8, i64}> %d, 3
          store {i8, <3 x i8>, i16, <{i8, i64}>} %all, ptr addrspace(1) %out
          ret void
        }",
    );
}

#[test]
fn a_lane_offset_from_a_uniform_base_needs_no_64_bit_arithmetic() {
    let ir =
        kernel("%at = getelementptr i8, ptr addrspace(1) %to, i32 40\nstore i32 %x, ptr addrspace(1) %at");
    let code = mnemonics(&ir, Target::GFX90A);
    assert!(!code.iter().any(|name| name.contains("add")), "{code:?}");
}

#[test]
fn too_much_lds_or_stack_is_refused() {
    let lds = format!(
        "@big = addrspace(3) global [70000 x i8] poison\n{}",
        kernel("store i8 0, ptr addrspace(3) @big")
    );
    assert!(compile(&lds, Target::GFX950).is_ok());
    for ir in [lds, kernel("%big = alloca [200000 x i8], addrspace(5)")] {
        assert_eq!(compile(&ir, Target::GFX942).unwrap_err().kind, ErrorKind::DoesNotFit);
    }
}
