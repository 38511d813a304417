//! Which pins are honoured, what they cost, and that none changes a result.

use wavecheck_codegen::{PinFate, PinMode};
use wavecheck_isa::{Reg, Target};
use wavecheck_launch::{Arg, Launch};

use crate::pinned::{Pinned, TWO_LOOPS};

/// A kernel in which `%from` and `%to` point at 256 bytes for each lane. In `body`, `pin.v` and
/// `pin.a` stand for the pins of a `<4 x i32>`, `V` for that type and `P` for the pointers' type.
fn kernel(body: &str, attributes: &str) -> String {
    expand(&format!(
        "define amdgpu_kernel void @kernel(P %in, P %out) {attributes} {{
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           %from = getelementptr [64 x i32], P %in, i32 %lane
           %to = getelementptr [64 x i32], P %out, i32 %lane
           %from1 = getelementptr V, P %from, i32 1
           %to1 = getelementptr V, P %to, i32 1
           {body}
           ret void
         }}"
    ))
}

fn expand(text: &str) -> String {
    (text.replace("pin.v(", "call V @llvm.amdgcn.pin.vgpr.v4i32(V "))
        .replace("pin.a(", "call V @llvm.amdgcn.pin.agpr.v4i32(V ")
        .replace('V', "<4 x i32>")
        .replace('P', "ptr addrspace(1)")
}

/// Compiles and runs a kernel.
fn check(ir: &str, target: Target, mode: PinMode) -> Pinned {
    let pinned = Pinned::compile(ir, target.into(), mode);
    let mut rng = fastrand::Rng::with_seed(5);
    let args = [(); 2].map(|()| Arg::Buffer((0..1 << 14).map(|_| rng.u8(..)).collect())).into();
    let launch =
        Launch { kernel: "kernel".into(), grid: [1; 3], block: [64, 1, 1], args, ..Launch::default() };
    pinned.assert_agrees_with_the_interpreter(&launch);
    pinned
}

fn fates(pinned: &Pinned) -> Vec<PinFate> {
    pinned.output.pins.iter().map(|pin| pin.fate).collect()
}

fn vgprs(first: u16) -> PinFate {
    PinFate::Honoured(Reg::vgprs(first, 4))
}

fn one_pin(pin: &str, first: i32, attributes: &str) -> String {
    kernel(&format!("%x = load V, P %from\n %p = {pin}(%x, i32 {first})\n store V %p, P %to"), attributes)
}

#[test]
fn a_load_goes_straight_into_its_tuple() {
    for target in Target::EXEMPLARS {
        let pinned = check(&one_pin("pin.v", 40, ""), target, PinMode::Hard);
        assert_eq!((fates(&pinned), pinned.copies()), (vec![vgprs(40)], vec![]), "{target}");
    }
    for target in [Target::GFX908, Target::GFX90A, Target::GFX950] {
        let pinned = check(&one_pin("pin.a", 8, ""), target, PinMode::Hard);
        assert_eq!(pinned.honoured(), [Reg::agprs(8, 4)]);
        assert_eq!(pinned.copies().is_empty(), target != Target::GFX908, "{target}");
    }
}

#[test]
fn a_pin_that_cannot_be_honoured_costs_nothing() {
    let occupancy = r#""amdgpu-waves-per-eu"="8""#;
    for (target, pin, first, attributes, fate) in [
        (Target::GFX942, "pin.v", 41, "", PinFate::Misaligned),
        (Target::GFX942, "pin.v", 254, "", PinFate::OutOfRange),
        (Target::GFX1250, "pin.v", 1022, "", PinFate::OutOfRange),
        (Target::GFX1100, "pin.v", -4, "", PinFate::OutOfRange),
        (Target::GFX1201, "pin.a", 0, "", PinFate::NoAgprs),
        (Target::GFX942, "pin.v", 100, occupancy, PinFate::OverBudget),
    ] {
        let ir = one_pin(pin, first, attributes);
        let pinned = check(&ir, target, PinMode::Hard);
        assert_eq!(fates(&pinned), [fate]);
        assert_eq!(pinned.output.assembly, check(&ir, target, PinMode::Off).output.assembly);
    }
}

#[test]
fn a_pin_raises_the_budget_and_lowers_the_workgroup_size() {
    let pinned = check(&one_pin("pin.v", 200, ""), Target::GFX942, PinMode::Hard);
    assert_eq!(fates(&pinned), [vgprs(200)]);
    assert!(pinned.output.assembly.contains(".max_flat_workgroup_size: 512"), "{}", pinned.output.assembly);
    assert_eq!(pinned.output.remarks.len(), 1);
}

#[test]
fn a_hint_is_taken_only_within_the_budget() {
    for (first, mode, fate) in [
        (40, PinMode::Hint, vgprs(40)),
        (200, PinMode::Hint, PinFate::OverBudget),
        (40, PinMode::Off, PinFate::Off),
    ] {
        assert_eq!(fates(&check(&one_pin("pin.v", first, ""), Target::GFX942, mode)), [fate]);
    }
}

#[test]
fn the_earlier_of_two_live_values_wins() {
    let body = "%x = load V, P %from\n %p = pin.v(%x, i32 8)
                %y = load V, P %from1\n %q = pin.v(%y, i32 10)
                store V %p, P %to\n store V %q, P %to1";
    let ir = kernel(body, "");
    assert_eq!(fates(&check(&ir, Target::GFX942, PinMode::Hard)), [vgprs(8), PinFate::Held(0)]);
    assert_eq!(fates(&check(&ir, Target::GFX942, PinMode::Hint)), [vgprs(8), PinFate::NotPreferred]);
}

#[test]
fn one_value_may_be_pinned_twice_to_the_same_or_other_registers() {
    let body = "%x = load V, P %from\n %p = pin.v(%x, i32 8)\n %q = pin.v(%p, i32 8)\n %r = pin.v(%x, i32 20)
                %s = add V %q, %r\n store V %p, P %to\n store V %s, P %to1";
    assert_eq!(
        fates(&check(&kernel(body, ""), Target::GFX90A, PinMode::Hard)),
        [vgprs(8), vgprs(8), vgprs(20)]
    );
}

#[test]
fn a_tuple_is_taken_over_part_by_part_or_permuted_in_place() {
    let start = "%x = load V, P %from\n %p = pin.v(%x, i32 8)\n";
    for (update, is_in_place) in [
        ("%y = mul V %p, %p", true),
        ("%y = shufflevector V %p, V poison, V <i32 1, i32 2, i32 3, i32 0>", false),
    ] {
        let ir = kernel(&format!("{start}{update}\n %q = pin.v(%y, i32 8)\n store V %q, P %to"), "");
        let pinned = check(&ir, Target::GFX942, PinMode::Hard);
        assert_eq!((fates(&pinned), pinned.copies().is_empty()), (vec![vgprs(8); 2], is_in_place));
    }
}

#[test]
fn the_arms_of_a_divergent_branch_share_a_tuple() {
    let body = "%odd = trunc i32 %lane to i1\n br i1 %odd, label %then, label %else
        then:\n %x = load V, P %from\n %p = pin.v(%x, i32 8)\n br label %join
        else:\n %y = load V, P %from1\n %q = pin.v(%y, i32 8)\n br label %join
        join:\n %r = phi V [%p, %then], [%q, %else]\n store V %r, P %to";
    let pinned = check(&kernel(body, ""), Target::GFX950, PinMode::Hard);
    assert_eq!((fates(&pinned), pinned.copies()), (vec![vgprs(8); 2], vec![]));
}

#[test]
fn a_pinned_value_survives_a_clobber_of_its_registers() {
    let body = r#"%x = load V, P %from
                  %p = pin.v(%x, i32 8)
                  call void asm sideeffect "v_mov_b32 v9, 0", "~{v9}"()
                  store V %p, P %to"#;
    assert_eq!(fates(&check(&kernel(body, ""), Target::GFX942, PinMode::Hard)), [vgprs(8)]);
}

#[test]
fn a_pin_on_the_initial_value_carries_round_nested_loops() {
    let holes = [
        (
            "ENTRY",
            "%from = getelementptr V, P %in, i32 %lane\n %x = load V, P %from\n %p = pin.v(%x, i32 32)",
        ),
        ("OUTER", "%a = phi V [%p, %entry], [%c, %next]"),
        ("INNER", "%b = phi V [%a, %outer], [%c, %inner]\n %c = mul V %b, %b"),
        ("EXIT", "%to = getelementptr V, P %out, i32 %lane\n store V %c, P %to"),
    ];
    let ir =
        holes.into_iter().fold(TWO_LOOPS.to_owned(), |text, (hole, part)| text.replace(hole, &expand(part)));
    let pinned = check(&ir, Target::GFX942, PinMode::Hard);
    assert_eq!((fates(&pinned), pinned.copies()), (vec![vgprs(32)], vec![]));
    assert!(pinned.output.assembly.contains("v_mul_lo_u32 v35, v35, v35"), "{}", pinned.output.assembly);
}

#[test]
fn a_function_without_pins_compiles_the_same_in_every_mode() {
    let ir = kernel("%x = load V, P %from\n %y = mul V %x, %x\n store V %y, P %to", "");
    let [hard, hint, off] =
        [PinMode::Hard, PinMode::Hint, PinMode::Off].map(|mode| check(&ir, Target::GFX942, mode));
    assert_eq!([&hard.output.assembly; 2], [&hint.output.assembly, &off.output.assembly]);
}
