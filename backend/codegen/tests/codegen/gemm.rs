//! Tile GEMMs in which every fragment and accumulator is pinned.

use std::fmt::Write;

use wavecheck_codegen::PinMode;
use wavecheck_isa::matrix::{Intrinsic, Modifiers, Param, Role};
use wavecheck_isa::{Machine, Reg, RegFile, Target};
use wavecheck_launch::{Arg, Launch};

use crate::pinned::{Pinned, TWO_LOOPS};

/// A wave multiplies `rows` fragments of A by `columns` of B, four times, in two nested loops.
struct Gemm {
    target: Target,
    intrinsic: &'static str,
    rows: u16,
    columns: u16,
    /// Where the first fragment and the first accumulator are. The others follow without gaps.
    fragments: Reg,
    accumulators: Reg,
}

impl Gemm {
    fn machine(&self) -> Machine {
        self.target.into()
    }

    fn intrinsic(&self) -> &'static Intrinsic {
        let mut all = Intrinsic::all(self.target).iter();
        all.find(|intrinsic| intrinsic.name.ends_with(self.intrinsic)).unwrap()
    }

    fn type_of(&self, role: Role) -> String {
        self.intrinsic().value_type(role, self.machine(), &Modifiers::default()).to_string()
    }

    /// Defines `%{name}` as `value`, pinned to the tuple with this index after `first`.
    fn pin(&self, name: &str, role: Role, value: &str, first: Reg, index: u16) -> String {
        let ty = self.type_of(role);
        let suffix = ty.replace("<", "v").replace(" x ", "").replace("half>", "f16").replace("float>", "f32");
        let file = if first.file == RegFile::Agpr { "agpr" } else { "vgpr" };
        let number = first.index + index * u16::from(first.dwords);
        format!("  %{name} = call {ty} @llvm.amdgcn.pin.{file}.{suffix}({ty} {value}, i32 {number})\n")
    }

    fn product(&self, tile: u16) -> String {
        let (intrinsic, modifiers) = (self.intrinsic(), Modifiers::default());
        let arguments = intrinsic.params.iter().map(|&param| {
            let value = match param {
                Param::Value(Role::A) => format!("%fragment{}", tile / self.columns),
                Param::Value(Role::B) => format!("%fragment{}", self.rows + tile % self.columns),
                Param::Value(_) => format!("%carried{tile}"),
                _ => "0".to_owned(),
            };
            format!("{} {value}", intrinsic.param_type(param, self.machine(), &modifiers))
        });
        let (name, arguments) =
            (intrinsic.mangled_name(self.machine(), &modifiers), Vec::from_iter(arguments));
        format!("  %product{tile} = call {} @{name}({})\n", self.type_of(Role::D), arguments.join(", "))
    }

    fn ir(&self) -> String {
        let (fragment, accumulator) = (self.type_of(Role::A), self.type_of(Role::D));
        let [mut entry, mut outer, mut inner, mut exit] = [const { String::new() }; 4];
        let (tiles, fragments) = (0..self.rows * self.columns, self.rows + self.columns);
        for n in tiles.clone() {
            entry += &self.pin(&format!("zero{n}"), Role::D, "zeroinitializer", self.accumulators, n);
            _ = writeln!(outer, "  %partial{n} = phi {accumulator} [%zero{n}, %entry], [%sum{n}, %next]");
            _ = writeln!(inner, "  %carried{n} = phi {accumulator} [%partial{n}, %outer], [%sum{n}, %inner]");
            let array = format!("[{} x {accumulator}]", tiles.end);
            _ = writeln!(exit, "  %to{n} = getelementptr {array}, ptr addrspace(1) %out, i32 %lane, i32 {n}");
            _ = writeln!(exit, "  store {accumulator} %sum{n}, ptr addrspace(1) %to{n}");
        }
        inner += "  %half = add i32 %i, %i\n  %step = add i32 %half, %j\n";
        for n in 0..fragments {
            let array = format!("[4 x [{fragments} x {fragment}]]");
            _ = writeln!(
                inner,
                "  %from{n} = getelementptr {array}, ptr addrspace(1) %in, i32 %lane, i32 %step, i32 {n}"
            );
            _ = writeln!(inner, "  %loaded{n} = load {fragment}, ptr addrspace(1) %from{n}");
            inner += &self.pin(&format!("fragment{n}"), Role::A, &format!("%loaded{n}"), self.fragments, n);
        }
        for n in tiles {
            inner += &self.product(n);
            inner += &self.pin(&format!("sum{n}"), Role::D, &format!("%product{n}"), self.accumulators, n);
        }
        let parts = [("ENTRY", entry), ("OUTER", outer), ("INNER", inner), ("EXIT", exit)];
        parts.into_iter().fold(TWO_LOOPS.to_owned(), |text, (hole, part)| text.replace(hole, &part))
    }

    /// The inputs are small integers, so that every sum is exact.
    fn launch(&self) -> Launch {
        const HALVES: [u16; 5] = [0x0000, 0x3c00, 0xbc00, 0x4000, 0x4200];
        let mut rng = fastrand::Rng::with_seed(4);
        let input = (0..1 << 16).flat_map(|_| rng.choice(HALVES).unwrap().to_le_bytes()).collect();
        let args = vec![Arg::Buffer(input), Arg::Buffer(vec![0; 1 << 17])];
        Launch {
            kernel: "kernel".into(),
            grid: [1; 3],
            block: [self.machine().lanes(), 1, 1],
            args,
            ..Launch::default()
        }
    }

    fn check(&self) -> Pinned {
        let pinned = Pinned::compile(&self.ir(), self.machine(), PinMode::Hard);
        let pins = 2 * self.rows * self.columns + self.rows + self.columns;
        assert_eq!(pinned.honoured().len(), usize::from(pins), "{:#?}", pinned.output.pins);
        assert_eq!(pinned.copies_in_loops(), [""; 0], "{}", pinned.output.assembly);
        pinned.assert_agrees_with_the_interpreter(&self.launch());
        pinned.assert_assembles();
        pinned
    }
}

#[test]
fn gfx90a_accumulates_in_agprs() {
    let (fragments, accumulators) = (Reg::vgprs(16, 2), Reg::agprs(0, 16));
    Gemm {
        target: Target::GFX90A,
        intrinsic: "f32.32x32x8f16",
        rows: 4,
        columns: 4,
        fragments,
        accumulators,
    }
    .check();
}

#[test]
fn gfx942_feeds_vgpr_accumulators_from_agprs() {
    let (fragments, accumulators) = (Reg::agprs(0, 2), Reg::vgprs(0, 4));
    Gemm {
        target: Target::GFX942,
        intrinsic: "f32.16x16x16f16",
        rows: 6,
        columns: 8,
        fragments,
        accumulators,
    }
    .check();
}

#[test]
fn gfx950_keeps_everything_in_agprs() {
    let (fragments, accumulators) = (Reg::agprs(200, 4), Reg::agprs(4, 4));
    Gemm {
        target: Target::GFX950,
        intrinsic: ".mfma.f32.16x16x32.f16",
        rows: 7,
        columns: 7,
        fragments,
        accumulators,
    }
    .check();
}

#[test]
fn gfx1201_takes_tuples_at_odd_registers() {
    let (fragments, accumulators) = (Reg::vgprs(11, 4), Reg::vgprs(55, 8));
    Gemm {
        target: Target::GFX1201,
        intrinsic: "f32.16x16x16.f16",
        rows: 5,
        columns: 5,
        fragments,
        accumulators,
    }
    .check();
}

#[test]
fn gfx1250_has_218_pins_with_accumulators_across_v255_and_v511() {
    let (fragments, accumulators) = (Reg::vgprs(20, 8), Reg::vgprs(180, 8));
    let gemm = Gemm {
        target: Target::GFX1250,
        intrinsic: "f32.16x16x32.f16",
        rows: 9,
        columns: 11,
        fragments,
        accumulators,
    };
    let honoured = gemm.check().honoured();
    assert_eq!(honoured.len(), 218);
    assert!(honoured.contains(&Reg::vgprs(252, 8)) && honoured.contains(&Reg::vgprs(508, 8)));
}
