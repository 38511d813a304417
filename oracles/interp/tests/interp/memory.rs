//! Bounds, uninitialised memory, addresses, races and atomics.

use crate::{Kernel, kernel};

const ALL: u32 = u32::MAX;
const LDS: &str = "--- @lds = addrspace(3) global [256 x i32] poison";

/// Each thread writes its number to LDS, runs `between`, and reads the word of thread `tid ^ peer`.
fn exchange(between: &str, peer: u32) -> String {
    format!(
        "%own = getelementptr i32, ptr addrspace(3) @lds, i32 %tid
         store i32 %tid, ptr addrspace(3) %own
         {between}
         %peer = xor i32 %tid, {peer}
         %theirs = getelementptr i32, ptr addrspace(3) @lds, i32 %peer
         %r = load i32, ptr addrspace(3) %theirs {LDS}"
    )
}

#[test]
fn an_access_must_be_within_its_object_and_aligned() {
    let load_at = |offset: i32| {
        format!(
            "%p = getelementptr i8, ptr addrspace(1) %mem, i32 {offset}\n%r = load i32, ptr addrspace(1) %p"
        )
    };
    kernel(&load_at(1020)).gives(|_| 0);
    kernel(&load_at(1024)).is_undefined("buffer 1, at offset 1024 of 1024");
    kernel(&load_at(-4)).is_undefined("outside");
    kernel(&load_at(2)).is_undefined("aligned");
    kernel(&(load_at(8) + ", align 16")).guesses("aligned");
    kernel(&(load_at(2) + ", align 2")).gives(|_| 0);
    kernel("%r = load i32, ptr null").is_undefined("null");
    kernel(&exchange("", 256)).is_undefined("LDS variable");
    kernel("store i32 1, ptr addrspace(1) @c\n%r = add i32 0, 0 --- @c = addrspace(1) constant i32 0")
        .is_undefined("constant");
}

#[test]
fn a_readonly_argument_may_not_be_written() {
    let promising = |text| Kernel { mem_attributes: "readonly", ..kernel(text) };
    promising("%r = load i32, ptr addrspace(1) %mem").gives(|_| 0);
    promising("store i32 1, ptr addrspace(1) %mem\n%r = add i32 0, 0").is_undefined("readonly");
    promising("%r = atomicrmw add ptr addrspace(1) %mem, i32 1 monotonic").is_undefined("readonly");
}

#[test]
fn an_inbounds_pointer_that_strays_is_poison_even_if_it_returns() {
    let text = "%far = getelementptr FLAG i8, ptr addrspace(1) %mem, i32 1028
        %back = getelementptr i8, ptr addrspace(1) %far, i32 -8
        %r = load i32, ptr addrspace(1) %back";
    kernel(&text.replace("FLAG", "")).gives(|_| 0);
    kernel(&text.replace("FLAG", "inbounds")).is_undefined("address is poison");
    kernel(&text.replace("FLAG", "inbounds").replace("1028", "1024")).gives(|_| 0);
}

#[test]
fn each_lane_has_its_own_bounds_in_an_alloca_of_divergent_size() {
    let with_last = |count: &str, access: &str| {
        format!(
            "%count = {count}, %tid
             %p = alloca i32, i32 %count, addrspace(5)
             %last = sub i32 %count, 1
             {access}"
        )
    };
    let store_at = |index: &str| {
        format!(
            "%q = getelementptr i32, ptr addrspace(5) %p, i32 {index}
             store i32 %tid, ptr addrspace(5) %q
             %r = load i32, ptr addrspace(5) %q"
        )
    };
    // The lane with the least is the first, and then the last.
    for count in ["add i32 1", "sub i32 4"] {
        kernel(&with_last(count, &store_at("%last"))).threads(4).gives(|tid| tid);
        kernel(&with_last(count, &store_at("1"))).threads(4).is_undefined("outside");
        let past_the_end = "%q = getelementptr inbounds i32, ptr addrspace(5) %p, i32 2
                            %back = getelementptr i32, ptr addrspace(5) %q, i32 -2
                            %r = load i32, ptr addrspace(5) %back";
        kernel(&with_last(count, past_the_end)).threads(4).is_undefined("poison");
    }
}

#[test]
fn uninitialised_memory_is_open_byte_by_byte() {
    kernel(
        "%p = alloca i32, addrspace(5)\nstore i8 1, ptr addrspace(5) %p\n%r = load i32, ptr addrspace(5) %p",
    )
    .leaves_open(!0xff);
    kernel(&format!("%r = load i32, ptr addrspace(3) @lds {LDS}")).leaves_open(ALL);
    kernel("store { i8, i16 } zeroinitializer, ptr addrspace(1) %mem\n%r = load i32, ptr addrspace(1) %mem")
        .threads(1)
        .leaves_open(0xff00);
}

#[test]
fn a_poison_initializer_is_poison_until_it_is_overwritten() {
    for space in ["addrspace(1)", "addrspace(3)"] {
        let shifted = |initializer: &str, store: &str| {
            format!(
                "{store}
                 %x = load i32, ptr {space} @g
                 %r = lshr i32 %x, 8
                 --- @g = {space} global i32 {initializer}"
            )
        };
        kernel(&shifted("undef", "")).leaves_open(0xff_ffff);
        kernel(&shifted("poison", "")).leaves_open(ALL);
        kernel(&shifted("poison", &format!("store i32 1, ptr {space} @g"))).threads(1).leaves_open(0);
    }
}

#[test]
fn an_odd_integer_with_stray_padding_spoils_its_extension() {
    let after = |store: &str| {
        format!(
            "%p = alloca i32, addrspace(5)\n%any = freeze i24 poison\n%high = and i24 %any, 15728640
             store {store}, ptr addrspace(5) %p
             %odd = load i20, ptr addrspace(5) %p\n%r = zext i20 %odd to i32"
        )
    };
    kernel(&after("i20 -1")).gives(|_| 0xfffff);
    kernel(&after("i24 5")).gives(|_| 5);
    kernel(&after("i24 -1")).leaves_open(ALL);
    kernel(&after("i24 %high")).leaves_open(ALL);
    kernel(&after("i22 -1")).leaves_open(ALL);
    kernel(&after("i8 0")).leaves_open(ALL);
}

#[test]
fn an_alloca_is_dead_after_its_lifetime() {
    let text = "%p = alloca i32, addrspace(5)
        call void @llvm.lifetime.end(ptr addrspace(5) %p)
        RESTART
        store i32 %tid, ptr addrspace(5) %p
        %r = load i32, ptr addrspace(5) %p";
    kernel(&text.replace("RESTART", "")).is_undefined("lifetime");
    kernel(&text.replace("RESTART", "call void @llvm.lifetime.start(ptr addrspace(5) %p)"))
        .gives(|lane| lane);
}

#[test]
fn the_address_of_an_alloca_is_open_but_still_leads_to_it() {
    let stored = "%p = alloca [2 x i32], addrspace(5)
        %slot = alloca ptr, addrspace(5)
        %flat = addrspacecast ptr addrspace(5) %p to ptr
        store i32 %tid, ptr %flat
        store ptr %flat, ptr addrspace(5) %slot\n";
    let then = |text: &str| format!("{stored}{text}");
    kernel(&then("%q = load ptr, ptr addrspace(5) %slot\n%r = load i32, ptr %q")).gives(|lane| lane);
    kernel(&then("%r = load i32, ptr addrspace(5) %slot")).leaves_open(ALL);
    kernel(&then("%r = ptrtoint ptr addrspace(5) %p to i32")).leaves_open(ALL);
    let distance = "%q = getelementptr i32, ptr %flat, i32 1\n%a = ptrtoint ptr %q to i32\n%b = ptrtoint ptr %flat to i32";
    kernel(&then(&format!("{distance}\n%r = sub i32 %a, %b"))).gives(|_| 4);
    kernel(&then("%c = icmp ult ptr addrspace(5) %p, %slot\n%r = zext i1 %c to i32")).leaves_open(1);
    kernel(&then("%n = ptrtoint ptr %flat to i64\n%q = inttoptr i64 %n to ptr\n%r = load i32, ptr %q"))
        .guesses("address");
}

#[test]
fn lanes_need_a_fence_and_waves_a_barrier() {
    let (fence, barrier) = ("fence syncscope(\"wavefront\") acq_rel", "call void @llvm.amdgcn.s.barrier()");
    let (signal, wait) =
        ("call void @llvm.amdgcn.s.barrier.signal(i32 -1)", "call void @llvm.amdgcn.s.barrier.wait(i16 -1)");
    kernel(&exchange("", 0)).threads(128).gives(|thread| thread);
    kernel(&exchange("", 1)).guesses("no fence");
    kernel(&exchange(fence, 1)).gives(|lane| lane ^ 1);
    for between in [fence, signal] {
        kernel(&exchange(between, 64)).threads(128).is_undefined("waves race");
    }
    for between in [barrier, &format!("{signal}\n{wait}")] {
        kernel(&exchange(between, 64)).threads(128).groups(2).gives(|thread| (thread % 128) ^ 64);
    }
}

#[test]
fn stores_race_only_if_their_values_differ() {
    let store = |value: &str| {
        format!(
            "%group = call i32 @llvm.amdgcn.workgroup.id.x()\nstore i32 {value}, ptr addrspace(1) %mem\n%r = add i32 0, 0"
        )
    };
    assert!(kernel(&store("7")).threads(128).groups(2).run().unwrap().lanes_share_a_store);
    assert!(!kernel(&store("7")).threads(1).run().unwrap().lanes_share_a_store);
    kernel(&store("%tid")).is_undefined("lanes race");
    kernel(&store("%group")).groups(2).is_undefined("workgroups race");
    let own_byte = "%p = getelementptr i8, ptr addrspace(1) %mem, i32 %tid\nstore i8 1, ptr addrspace(1) %p\n%r = add i32 0, 0";
    assert_eq!(kernel(own_byte).threads(66).buffer(1)[16], (0x101, 0));
}

#[test]
fn atomics_are_open_where_their_order_matters() {
    let update =
        |operation: &str| format!("%r = atomicrmw {operation} ptr addrspace(1) %mem, i32 %tid monotonic");
    assert_eq!(kernel(&update("add")).threads(128).buffer(1)[0], (127 * 64, 0));
    assert_eq!(kernel(&update("xchg")).buffer(1)[0].1, ALL);
    // The first workgroup's result is open too, although it ran before any other.
    kernel(&update("add")).threads(1).groups(2).leaves_open(ALL);
    kernel(&update("add")).threads(1).gives(|_| 0);

    let sum = |term: &str| {
        format!("%old = atomicrmw fadd ptr addrspace(1) %mem, float {term} monotonic\n%r = add i32 0, 0")
    };
    assert_eq!(kernel(&sum("0.5")).buffer(1)[0], (32f32.to_bits(), 0));
    let (low, high) = kernel(&sum("0x3FB99999A0000000")).bound(1).unwrap();
    assert!((6.399..6.4).contains(&low) && (6.4..6.401).contains(&high));
    kernel(&(update("add") + "\nfence seq_cst\n%plain = load i32, ptr addrspace(1) %mem"))
        .threads(128)
        .is_undefined("waves race");
}

#[test]
fn a_wave_that_spins_lets_the_others_run() {
    let text = "%is.last = icmp eq i32 %tid, 64
        br i1 %is.last, label %set, label %spin
        set: store atomic i32 1, ptr addrspace(1) %mem release, align 4
          br label %spin
        spin: %r = load atomic i32, ptr addrspace(1) %mem acquire, align 4
          %is.set = trunc i32 %r to i1
          br i1 %is.set, label %done, label %spin
        done:";
    kernel(text).threads(65).guesses("branch");
}

#[test]
fn a_buffer_drops_what_is_out_of_its_range() {
    let text = "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %mem, i16 0, i64 RANGE, i32 159744)
        %offset = mul i32 %tid, 32
        call void @llvm.amdgcn.raw.ptr.buffer.store(i32 9, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
        %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)";
    kernel(&text.replace("RANGE", "100")).gives(|lane| if lane < 4 { 9 } else { 0 });
    kernel(&text.replace("RANGE", "98")).guesses("in range");
    kernel(&text.replace("RANGE", "4096")).is_undefined("outside");
}

#[test]
fn memcpy_carries_open_bits_and_must_not_overlap() {
    let text = "%p = alloca [12 x i8], addrspace(5)
        %q = getelementptr i8, ptr addrspace(5) %p, i32 4
        call void @llvm.memset(ptr addrspace(5) %p, i8 1, i32 2, i1 false)
        call void @llvm.memcpy(ptr addrspace(5) %q, ptr addrspace(5) %p, i32 4, i1 false)
        %r = load i32, ptr addrspace(5) %q";
    assert_eq!(kernel(text).buffer(0)[0], (0x101, !0xffff));
    let overlapping = text.replace("i32 4, i1", "i32 5, i1");
    kernel(&overlapping).is_undefined("overlap");
    kernel(&overlapping.replace("memcpy", "memmove")).leaves_open(!0xffff);
}

#[test]
fn a_write_races_with_an_earlier_read() {
    let text = "%r = load i32, ptr addrspace(1) %mem
        %group = call i32 @llvm.amdgcn.workgroup.id.x()
        %own = getelementptr i32, ptr addrspace(1) %mem, i32 %group
        %other = getelementptr i32, ptr addrspace(1) %own, i32 FIRST
        store i32 %group, ptr addrspace(1) %other";
    kernel(&text.replace("FIRST", "1")).groups(2).gives(|_| 0);
    kernel(&text.replace("i32 FIRST", "i32 0").replace("%mem, i32 %group", "%mem, i32 0"))
        .groups(2)
        .is_undefined("workgroups");
}

#[test]
fn a_masked_access_skips_its_other_elements() {
    let text = "%last = getelementptr i32, ptr addrspace(1) %mem, i32 255
        call void @llvm.masked.store(<2 x i32> splat (i32 5), ptr addrspace(1) %last, <2 x i1> <i1 1, i1 0>)
        %pair = call <2 x i32> @llvm.masked.load(ptr addrspace(1) %last, i32 4, <2 x i1> <i1 1, i1 0>, <2 x i32> splat (i32 2))
        %r = call i32 @llvm.vector.reduce.add(<2 x i32> %pair)";
    kernel(text).gives(|_| 7);
    kernel(&text.replace("i1 0>", "i1 1>")).is_undefined("outside");
}
