//! Each target's arithmetic, caveats, refusals and undefined inputs.

use wavecheck_isa::Machine;
use wavecheck_isa::Target;
use wavecheck_isa::matrix::{MatrixOp, Modifiers, Role};
use wavecheck_numerics::{Caveat, Format, Layout, Place, Product, ProductMode, Refusal, Register};

/// One instruction, with operands that start as zeros.
struct Bench {
    op: &'static MatrixOp,
    modifiers: Modifiers,
    mode: ProductMode,
    operands: Box<[[Register; 32]; 7]>,
}

impl Bench {
    fn new(target: Target, mnemonic: &str) -> Self {
        let op = MatrixOp::find(target, mnemonic).unwrap();
        Self {
            op,
            modifiers: Modifiers::default(),
            mode: ProductMode::default(),
            operands: Box::new([[[0; 64]; 32]; 7]),
        }
    }

    fn product(&self) -> Result<Product, Refusal> {
        Product::new(self.op, Machine::new(self.op.arch.exemplar()), &self.modifiers)
    }

    fn layout(&self, role: Role) -> Layout {
        Layout::of(self.op, Machine::new(self.op.arch.exemplar()), &self.modifiers, role)
    }

    fn set(&mut self, role: Role, row: u32, column: u32, bits: u64) {
        let layout = self.layout(role);
        let Place { lane, bit } = layout.place(0, row, column);
        for copy in 0..layout.copies {
            self.operands[role as usize][bit as usize / 32][(lane + 16 * copy) as usize] |=
                (bits as u32) << (bit % 32);
        }
    }

    fn get(&self, d: &[Register], row: u32, column: u32) -> u32 {
        let Place { lane, bit } = self.layout(Role::D).place(0, row, column);
        d[bit as usize / 32][lane as usize] >> (bit % 32)
    }

    /// The first result's bits.
    fn run(&self) -> (u32, Option<Caveat>) {
        let mut d = [[0; 64]; 32];
        let read = |role, i: usize, out: &mut Register| *out = self.operands[role as usize][i];
        let caveat = self.product().unwrap().run(self.mode, read, |i, new| d[i] = *new);
        (self.get(&d, 0, 0), caveat)
    }

    /// Takes the operands as masks of undefined bits, and lists the undefined results.
    fn undefined(&self) -> Vec<(u32, u32)> {
        let mut d = [[0; 64]; 32];
        self.product()
            .unwrap()
            .undefined(|role, i, out| *out = self.operands[role as usize][i], |i, new| d[i] = *new);
        let results =
            (0..self.op.shape.m).flat_map(|row| (0..self.op.shape.n).map(move |column| (row, column)));
        results.filter(|&(row, column)| self.get(&d, row, column) != 0).collect()
    }
}

/// `c` plus the products of `terms`, at K = 0, 1 and so on.
fn sum(target: Target, mnemonic: &str, c: f64, terms: &[(f64, f64)]) -> (f64, Option<Caveat>) {
    let mut bench = Bench::new(target, mnemonic);
    let op = bench.op;
    let [a, b] = op.elements(&bench.modifiers);
    let [a, b, c_format, d_format] = [a, b, op.c, op.d].map(|element| Format::of(element).unwrap());
    bench.set(Role::C, 0, 0, c_format.encode(c));
    for (k, &(x, y)) in (0..).zip(terms) {
        bench.set(Role::A, 0, k, a.encode(x));
        bench.set(Role::B, k, 0, b.encode(y));
    }
    let (bits, caveat) = bench.run();
    (d_format.decode(bits.into()), caveat)
}

fn two_to(power: i32) -> f64 {
    2_f64.powi(power)
}

const F16_MFMA: &str = "v_mfma_f32_16x16x16f16";
const F16_WMMA: &str = "v_wmma_f32_16x16x16_f16";

#[test]
fn targets_differ_on_a_small_product_between_two_that_cancel() {
    let terms = [(4096.0, 4096.0), (0.25, 1.0), (-4096.0, 4096.0)];
    assert_eq!(sum(Target::GFX908, F16_MFMA, 0.0, &terms), (0.25, None));
    assert_eq!(sum(Target::GFX90A, F16_MFMA, 0.0, &terms), (0.0, None));
    // A negative one is cut up to 0 on gfx942, and floored to -1 on gfx1201.
    let terms = [(4096.0, 4096.0), (-0.25, 1.0), (-4096.0, 4096.0)];
    assert_eq!(sum(Target::GFX942, F16_MFMA, 0.0, &terms), (0.0, None));
    assert_eq!(sum(Target::GFX1201, F16_WMMA, 0.0, &terms), (-1.0, None));
    assert_eq!(sum(Target::GFX950, F16_MFMA, 0.0, &terms), (-0.25, Some(Caveat::UnverifiedArithmetic)));
}

#[test]
fn gfx908_rounds_the_exact_sum_once() {
    let terms = [(two_to(-24), 1.0), (two_to(-100), 1.0)];
    assert_eq!(sum(Target::GFX908, "v_mfma_f32_16x16x8bf16", 1.0, &terms).0, 1.0 + two_to(-23));
    assert_eq!(sum(Target::GFX908, "v_mfma_f32_16x16x8bf16", 1.0, &terms[..1]).0, 1.0);
}

#[test]
fn subnormals_follow_the_target() {
    let terms = [(two_to(-20), 2.0)];
    assert_eq!(sum(Target::GFX90A, F16_MFMA, 0.0, &terms).0, 0.0);
    assert_eq!(sum(Target::GFX942, F16_MFMA, 0.0, &terms).0, two_to(-19));
    assert_eq!(sum(Target::GFX1100, F16_WMMA, two_to(-130), &[]).0, 0.0);
    assert_eq!(sum(Target::GFX1201, F16_WMMA, two_to(-130), &[]).0, two_to(-130));
}

#[test]
fn narrow_types_lose_bits_as_described() {
    assert_eq!(
        sum(Target::GFX942, "v_mfma_f32_16x16x8_xf32", 0.0, &[(1.0 + two_to(-10) + two_to(-11), 1.0)]).0,
        1.0 + two_to(-10)
    );
    assert_eq!(sum(Target::GFX1201, "v_wmma_bf16_16x16x16_bf16", 256.0, &[(1.0, 3.0)]).0, 258.0);
    assert_eq!(sum(Target::GFX1201, "v_wmma_f16_16x16x16_f16", 2048.0, &[(1.0, 3.0)]).0, 2052.0);
    // A C far below the products counts as 0, rather than being floored.
    assert_eq!(sum(Target::GFX942, "v_mfma_f32_16x16x32_fp8_fp8", -two_to(-30), &[(1.0, 1.0)]).0, 1.0);
    assert_eq!(sum(Target::GFX942, F16_MFMA, -two_to(-30), &[(1.0, 1.0)]).0, 1.0 - two_to(-24));
}

#[test]
fn infinities_and_nans_reach_the_result() {
    assert!(sum(Target::GFX942, F16_MFMA, 0.0, &[(f64::INFINITY, 0.0)]).0.is_nan());
    assert!(sum(Target::GFX1201, F16_WMMA, f64::NEG_INFINITY, &[(f64::INFINITY, 1.0)]).0.is_nan());
    let huge = [(two_to(64), two_to(64)), (-two_to(64), two_to(63))];
    assert_eq!(sum(Target::GFX942, "v_mfma_f32_16x16x16_bf16", 0.0, &huge).0, f64::INFINITY);
}

#[test]
fn integers_wrap_unless_clamped() {
    let mut bench = Bench::new(Target::GFX1201, "v_wmma_i32_16x16x16_iu8");
    bench.set(Role::A, 0, 0, 0xff);
    bench.set(Role::B, 0, 0, 2);
    bench.set(Role::C, 0, 0, 0x7fff_ffff);
    assert_eq!(bench.run(), (0x8000_01fd, None));
    bench.modifiers.clamp = true;
    assert_eq!(bench.run(), (0x7fff_ffff, Some(Caveat::UnverifiedArithmetic)));
    bench.modifiers.neg_lo[0] = true;
    assert_eq!(bench.run().0, 0x7fff_fffd);
}

#[test]
fn mode_flushes_f32_factors_and_saturates_overflow() {
    let results = |target, a: f32, b: f32, mode| {
        let mut bench = Bench::new(target, "v_mfma_f32_16x16x4f32");
        bench.set(Role::A, 0, 0, a.to_bits().into());
        bench.set(Role::B, 0, 0, b.to_bits().into());
        [ProductMode::default(), mode].map(|mode| {
            bench.mode = mode;
            f32::from_bits(bench.run().0)
        })
    };
    let flushing = ProductMode { flush_f32: true, saturate: false };
    let saturating = ProductMode { flush_f32: false, saturate: true };
    assert_eq!(results(Target::GFX942, 1e-40, 1.0, flushing), [1e-40, 0.0]);
    assert_eq!(results(Target::GFX942, 1e30, -1e30, saturating), [f32::NEG_INFINITY, f32::MIN]);
    assert_eq!(results(Target::GFX942, f32::INFINITY, 1.0, saturating), [f32::INFINITY; 2]);
    assert_eq!(results(Target::GFX90A, 1e30, 1e30, saturating), [f32::INFINITY; 2]);
}

#[test]
fn broken_operand_rules_are_caveats() {
    let mut bench = Bench::new(Target::GFX1100, F16_WMMA);
    assert_eq!(bench.run().1, None);
    bench.operands[Role::B as usize][3][20] = 1;
    assert_eq!(bench.run().1, Some(Caveat::UnequalCopies));

    let mut bench = Bench::new(Target::GFX942, "v_smfmac_f32_16x16x32_f16");
    bench.operands[Role::Index as usize][0] = [0xe4; 64];
    assert_eq!(bench.run().1, None);
    bench.operands[Role::Index as usize][0][5] = 0xe5;
    assert_eq!(bench.run().1, Some(Caveat::UnorderedIndices));
}

#[test]
fn forms_without_one_meaning_are_refused() {
    let refusal =
        |target, mnemonic, modifiers| Bench { modifiers, ..Bench::new(target, mnemonic) }.product().err();
    let none = Modifiers::default();
    let negated = Modifiers { neg_lo: [true, false, false], ..none };
    assert_eq!(refusal(Target::GFX1201, F16_WMMA, negated), None);
    assert!(matches!(
        refusal(Target::GFX1250, "v_wmma_f32_16x16x32_f16", negated),
        Some(Refusal::Disputed(_))
    ));
    assert_eq!(refusal(Target::GFX90A, F16_MFMA, Modifiers { blgp: 1, ..none }), None);
    assert!(matches!(
        refusal(Target::GFX942, F16_MFMA, Modifiers { blgp: 1, ..none }),
        Some(Refusal::Undefined(_))
    ));
    assert!(refusal(Target::GFX90A, F16_MFMA, Modifiers { cbsz: 1, ..none }).is_some());
    assert!(refusal(Target::GFX950, "v_mfma_f32_16x16x128_f8f6f4", Modifiers { cbsz: 5, ..none }).is_some());
    assert!(
        refusal(
            Target::GFX1250,
            "v_wmma_scale_f32_16x16x128_f8f6f4",
            Modifiers { scale_format: [1, 0], ..none }
        )
        .is_some()
    );
}

#[test]
fn undefined_inputs_reach_only_their_row_column_or_element() {
    let row = |row| (0..16).map(move |column| (row, column)).collect::<Vec<_>>();
    let column = |column| (0..16).map(move |row| (row, column)).collect::<Vec<_>>();
    let (scaled, sparse) = ("v_mfma_scale_f32_16x16x128_f8f6f4", "v_smfmac_f32_16x16x32_f16");
    let cases = [
        (scaled, Role::A, row(2)),
        (scaled, Role::B, column(3)),
        (scaled, Role::C, vec![(2, 3)]),
        (scaled, Role::ScaleA, row(2)),
        (scaled, Role::ScaleB, column(3)),
        (sparse, Role::Index, row(2)),
    ];
    for (mnemonic, role, expected) in cases {
        let mut bench = Bench::new(Target::GFX950, mnemonic);
        bench.set(role, 2, 3, 1);
        assert_eq!(bench.undefined(), expected, "{role:?}");
    }
    let mut bench = Bench::new(Target::GFX950, scaled);
    bench.operands[Role::ScaleA as usize][0] = [0xffff_ff00; 64];
    assert_eq!(bench.undefined(), []);
}
