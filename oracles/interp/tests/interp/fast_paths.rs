//! Each vectorised kernel gives what its scalar function does.

use wavecheck_testkit::cases;

use crate::kernel;

const BINARY: [&str; 23] = [
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nsw",
    "mul nuw",
    "and",
    "or",
    "or disjoint",
    "xor",
    "shl",
    "shl nsw",
    "shl nuw",
    "lshr",
    "lshr exact",
    "ashr",
    "ashr exact",
    "call @llvm.umin",
    "call @llvm.smin",
    "call @llvm.smax",
];
const PREDICATES: [&str; 6] = ["eq", "ne", "ult", "sge", "samesign ugt", "samesign slt"];
const WIDTHS: [u32; 8] = [1, 5, 8, 16, 31, 32, 33, 64];

/// Instructions that compute `%c` from `%a` and `%b`, all of type `t`.
fn operations(t: &str, width: u32) -> Vec<String> {
    let binary = BINARY.map(|op| match op.strip_prefix("call ") {
        Some(name) => format!("%c = call {t} {name}({t} %a, {t} %b)"),
        None => format!("%c = {op} {t} %a, %b"),
    });
    let compare = PREDICATES.map(|p| format!("%p = icmp {p} {t} %a, %b\n%c = select i1 %p, {t} %a, {t} %b"));
    let mut operations = [&binary[..], &compare].concat();
    for narrow in WIDTHS.into_iter().filter(|&narrow| narrow < width) {
        let casts = [("trunc", "zext"), ("trunc nuw", "sext"), ("trunc nsw", "zext"), ("trunc", "zext nneg")];
        operations.extend(
            casts.map(|(down, up)| format!("%n = {down} {t} %a to i{narrow}\n%c = {up} i{narrow} %n to {t}")),
        );
    }
    for (space, flag) in [(1, ""), (1, "nuw"), (1, "nusw"), (3, "nuw"), (3, "nusw")] {
        let p = format!("ptr addrspace({space})");
        operations.push(format!(
            "%p = inttoptr {t} %a to {p}\n%q = getelementptr {flag} [3 x i32], {p} %p, {t} %b
             %same = icmp eq {p} %q, %q\n%c = select i1 %same, {t} %a, {t} %b"
        ));
    }
    for cast in ["uitofp", "sitofp", "uitofp nneg"] {
        operations.push(format!("%f = {cast} {t} %a to float\n%c = fptosi float %f to {t}"));
    }
    if width == 32 {
        let floats = [
            "fadd float %x, %y",
            "fsub float %x, %y",
            "fmul float %x, %y",
            "call float @llvm.fmuladd(float %x, float %y, float %x)",
        ];
        let wrap = |op| {
            format!(
                "%x = bitcast i32 %a to float\n%y = bitcast i32 %b to float\n%f = {op}\n%c = bitcast float %f to i32"
            )
        };
        operations.extend(floats.map(wrap));
    }
    operations
}

#[test]
fn fast_and_plain_paths_agree_on_edge_values() {
    let mut rng = fastrand::Rng::with_seed(1);
    for width in (0..cases(1)).flat_map(|_| WIDTHS) {
        let t = format!("i{width}");
        for operation in operations(&t, width) {
            let mut element = |_| match rng.u8(..20) {
                0 => format!("{t} {}", ["undef", "poison"][rng.usize(..2)]),
                1..7 => format!("{t} {}", rng.u64(..=u64::from(width)) & (u64::MAX >> (64 - width))),
                7..14 => format!(
                    "{t} {}",
                    (1u64 << rng.u32(..width)).wrapping_sub(rng.u64(..3)) & (u64::MAX >> (64 - width))
                ),
                _ => format!("{t} {}", rng.u64(..) >> (64 - width)),
            };
            let mut table =
                || format!("<64 x {t}> <{}>", (0..64).map(&mut element).collect::<Vec<_>>().join(", "));
            let text = format!(
                "%a = extractelement {}, i32 %tid\n%b = extractelement {}, i32 %tid\n{operation}
                 %own = getelementptr i64, ptr addrspace(1) %mem, i32 %tid
                 store {t} %c, ptr addrspace(1) %own
                 %r = add i32 0, 0",
                table(),
                table()
            );
            // `run` compares the two.
            assert!(kernel(&text).run().is_ok(), "{text}");
        }
    }
}
