//! Branches, loops and PHIs.

use std::fmt::Write;

use wavecheck_isa::{Machine, Target};
use wavecheck_testkit::cases;

use crate::support::{assert_clean, assert_clean_everywhere, kernel, mnemonics};

#[test]
fn a_uniform_loop_is_scalar() {
    let ir = kernel(
        "br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i32 [%x, %entry], [%more, %loop]
          %more = add i32 %sum, %i
          %next = add i32 %i, 1
          %again = icmp ult i32 %next, %n
          br i1 %again, label %loop, label %done
        done:
          store i32 %more, ptr addrspace(1) %to",
    );
    let code = mnemonics(&ir, Target::GFX90A);
    let branches: Vec<_> = code.iter().filter(|name| name.contains("branch")).collect();
    assert_eq!(branches, [&"s_cbranch_scc1"]);
    assert!(code.contains(&"s_add_i32"), "{code:?}");
    assert_clean_everywhere(&ir);
}

#[test]
fn scalars_and_masks_leave_a_divergent_loop_with_each_lane() {
    assert_clean_everywhere(&kernel(
        "%rounds = and i32 %x, 7
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %square = mul i32 %i, %i
          %bits = lshr i32 %y, %i
          %odd = trunc i32 %bits to i1
          %next = add i32 %i, 1
          %again = icmp ult i32 %i, %rounds
          br i1 %again, label %loop, label %done
        done:
          %r = select i1 %odd, i32 %square, i32 %next
          store i32 %r, ptr addrspace(1) %to",
    ));
}

#[test]
fn lanes_may_end_in_unreachable_blocks_or_never() {
    assert_clean_everywhere(&kernel(
        "%far = add i32 %id, 1000
          switch i32 %far, label %done [i32 1, label %never
                                        i32 2, label %forever]
        never:
          call void @llvm.trap()
          unreachable
        forever:
          br label %forever
        done:
          store i32 %x, ptr addrspace(1) %to",
    ));
}

/// Any graph at all, reducible or not. Each block steps a uniform and a divergent state, and branches
/// on one of them until its fuel runs out.
fn random_graph(rng: &mut fastrand::Rng) -> String {
    let count = rng.usize(1..10);
    let successors: Vec<Vec<usize>> =
        (0..count).map(|_| (0..rng.usize(1..4)).map(|_| rng.usize(0..=count)).collect()).collect();
    let mut text = String::from("br label %b0\n");
    for block in 0..=count {
        writeln!(text, "b{block}:").unwrap();
        for (name, ty, first) in
            [("u", "i32", "%n"), ("d", "i32", "%x"), ("f", "i32", "0"), ("p", "i1", "false")]
        {
            let edges = (0..count)
                .flat_map(|from| successors[from].iter().filter(move |&&to| to == block).map(move |_| from));
            let inputs = edges.map(|from| format!("[%{name}{from}.next, %c{from}]"));
            let tired =
                (0..count).filter(|_| block == count).map(|from| format!("[%{name}{from}.next, %b{from}]"));
            let inputs: Vec<_> =
                inputs.chain(tired).chain((block == 0).then(|| format!("[{first}, %entry]"))).collect();
            match inputs.is_empty() {
                true => writeln!(text, "%{name}{block} = freeze {ty} {first}"),
                false => writeln!(text, "%{name}{block} = phi {ty} {}", inputs.join(", ")),
            }
            .unwrap();
        }
        let Some(targets) = successors.get(block) else { break };
        let cases: String =
            targets[1..].iter().enumerate().map(|(case, to)| format!("i32 {case}, label %b{to} ")).collect();
        let step = format!(
            "%u#.mixed = mul i32 %u#, 1664525\n%u#.next = add i32 %u#.mixed, {}
             %d#.mixed = mul i32 %d#, 22695477\n%d#.salt = select i1 %p#, i32 %u#, i32 %y
             %d#.next = add i32 %d#.mixed, %d#.salt\n%p#.next = icmp slt i32 %d#.next, %x
             %f#.next = add i32 %f#, 1\n%tired# = icmp ugt i32 %f#, 20\nbr i1 %tired#, label %b{count}, label %c#
             c#:\n%way# = lshr i32 %{}#.next, 30\nswitch i32 %way#, label %b{} [{cases}]\n",
            rng.u32(..),
            if rng.bool() { 'u' } else { 'd' },
            targets[0]
        );
        text += &step.replace('#', &block.to_string());
    }
    let end =
        "%e = select i1 %p#, i32 %u#, i32 %f#\n%r = xor i32 %e, %d#\nstore i32 %r, ptr addrspace(1) %to";
    kernel(&(text + &end.replace('#', &count.to_string())))
}

#[test]
fn random_graphs_are_clean() {
    for (seed, machine) in (0..cases(300)).zip(Machine::exemplars().collect::<Vec<_>>().into_iter().cycle()) {
        assert_clean(&random_graph(&mut fastrand::Rng::with_seed(seed)), machine);
    }
}
