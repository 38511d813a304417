//! Float instructions on one lane. The sweeps against the interpreter cover plain arithmetic; these
//! cover what IR cannot express.

use wavecheck_isa::Target;
use wavecheck_isa::{AtomicOp, Flags, Inst, Machine, Modifiers, Omod, Opcode, VFloat};
use wavecheck_numerics::Format;

use crate::alu::{MAX_SOURCES, Ty};
use crate::mode::Mode;
use crate::vreg::Vreg;
use crate::word::{Word, low_bits};

/// An instruction and the mode it runs in.
#[derive(Clone, Copy)]
struct Case {
    target: Target,
    mnemonic: &'static str,
    mods: Modifiers,
    mode: Mode,
}

fn on(target: Target, mnemonic: &'static str) -> Case {
    Case { target, mnemonic, mods: Modifiers::default(), mode: Mode::DEFAULT }
}

impl Case {
    fn with(mut self, change: impl FnOnce(&mut Modifiers)) -> Self {
        change(&mut self.mods);
        self
    }

    fn mode(self, offset: u32, width: u32, value: u32) -> Self {
        Self { mode: Mode(self.mode.0 & !((low_bits(width) as u32) << offset) | value << offset), ..self }
    }

    fn inst(self) -> Inst {
        Inst::new(Opcode::find(self.target, self.mnemonic).expect(self.mnemonic), []).with_mods(self.mods)
    }

    fn words(self, sources: &[Word]) -> (Word, Word) {
        let alu = super::alu(&self.inst(), Machine::new(self.target)).expect(self.mnemonic);
        let mut words = [Word::ZERO; MAX_SOURCES];
        words[..sources.len()].copy_from_slice(sources);
        let (value, flag) = alu.apply(self.mode, &words);
        (value.low(alu.result.bits()), flag)
    }

    fn bits<const N: usize>(self, sources: [u64; N]) -> u64 {
        self.words(&sources.map(Word::known)).0.bits
    }

    fn singles<const N: usize>(self, sources: [f32; N]) -> f32 {
        f32::from_bits(self.bits(sources.map(f)) as u32)
    }

    /// Runs a vector conversion with every lane alike.
    fn tuples(self, sources: &[&[u32]], dwords: usize) -> Vec<u32> {
        let register = |&dword: &u32| {
            let mut register = Vreg::UNDEFINED;
            register.fill(Word::known(dword.into()));
            register
        };
        let sources: Vec<Vec<_>> = sources.iter().map(|tuple| tuple.iter().map(register).collect()).collect();
        let mut result = vec![Vreg::UNDEFINED; dwords];
        let whole = super::whole(&self.inst(), Machine::new(self.target)).unwrap();
        (whole.function)(self.mode, &sources.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut result);
        result.iter().map(|register| register.get(17).defined().unwrap() as u32).collect()
    }
}

fn f(value: f32) -> u64 {
    value.to_bits().into()
}

const SIGNALLING: u64 = 0x7f80_0001;
const QUIET: u64 = 0x7fc0_0001;

#[test]
fn every_float_opcode_has_a_meaning() {
    for machine in Machine::exemplars() {
        for opcode in Opcode::all().filter(|opcode| opcode.exists_on(machine.target)) {
            let name = opcode.mnemonic(machine.target);
            let is_alu = !opcode.info().unit.is_memory() && !matches!(opcode, Opcode::Matrix(_));
            let names_a_float = ["f16", "f32", "f64", "fp8", "bf8"].iter().any(|ty| name.contains(ty));
            let is_float = is_alu && names_a_float && opcode != VFloat::PackB32F16.into();
            let inst = Inst::new(opcode, []);
            let is_known = super::alu(&inst, machine).is_some() || super::whole(&inst, machine).is_some();
            assert_eq!(is_known, is_float, "{name} on {machine}");
        }
    }
}

#[test]
fn mode_chooses_rounding_and_denormals() {
    let add = on(Target::GFX942, "v_add_f32");
    let sums = [0, 1, 2, 3].map(|rounding| add.mode(Mode::ROUND, 2, rounding).singles([-1.0, -1e-20]));
    assert_eq!(sums, [-1.0, -1.0, (-1.0_f32).next_down(), -1.0]);
    assert_eq!(add.mode(Mode::ROUND, 2, 2).bits([f(1.0), f(-1.0)]), f(-0.0));

    let mul = |denormals| on(Target::GFX942, "v_mul_f32").mode(Mode::DENORM, 2, denormals);
    assert_eq!([0, 1, 2, 3].map(|d| mul(d).bits([0x40_0000, f(2.0)])), [0, 0x80_0000, 0, 0x80_0000]);
    assert_eq!([0, 1, 2, 3].map(|d| mul(d).bits([0x80_0000, f(0.5)])), [0, 0, 0x40_0000, 0x40_0000]);
    assert_eq!(on(Target::GFX90A, "v_mad_f32").bits([0x80_0000, f(0.5), 0]), 0);
    assert_eq!(on(Target::GFX942, "v_cmp_eq_f32").mode(Mode::DENORM, 2, 0).bits([1, 0]), 1);

    let narrow = on(Target::GFX942, "v_cvt_f16_f32");
    assert_eq!(narrow.bits([f(1e6)]), 0x7c00);
    assert_eq!(
        [1e6, f32::INFINITY].map(|x| narrow.mode(Mode::FP16_OVERFLOW, 1, 1).bits([f(x)])),
        [0x7bff, 0x7c00]
    );
}

#[test]
fn output_modifiers() {
    let doubled = |target| on(target, "v_add_f32").with(|mods| mods.omod = Omod::Mul2);
    assert_eq!(doubled(Target::GFX942).singles([1.0, 2.0]), 3.0);
    assert_eq!(
        doubled(Target::GFX942).mode(Mode::IEEE, 1, 0).mode(Mode::DENORM, 2, 0).singles([1.0, 2.0]),
        6.0
    );
    assert_eq!(doubled(Target::GFX1201).singles([1.0, 2.0]), 6.0);
    assert_eq!(doubled(Target::GFX1201).bits([f(-0.0), f(-0.0)]), 0);

    let clamped = on(Target::GFX942, "v_mul_f32").with(|mods| mods.flags = Flags::CLAMP);
    assert_eq!([-3.0, 0.25, 7.0, f32::NAN].map(|x| clamped.singles([x, 1.0])), [0.0, 0.25, 1.0, 0.0]);
    assert!(clamped.mode(Mode::DX10_CLAMP, 1, 0).singles([f32::NAN, 1.0]).is_nan());
}

#[test]
fn minima_treat_nans_by_flavour() {
    let results = |case: Case| [SIGNALLING, QUIET].map(|nan| case.bits([f(1.0), nan]));
    assert_eq!(results(on(Target::GFX942, "v_min_f32")), [QUIET, f(1.0)]);
    assert_eq!(results(on(Target::GFX942, "v_min_f32").mode(Mode::IEEE, 1, 0)), [f(1.0); 2]);
    assert_eq!(results(on(Target::GFX1201, "v_min_num_f32")), [f(1.0); 2]);
    assert_eq!(results(on(Target::GFX1201, "s_minimum_f32")), [QUIET; 2]);
    assert_eq!(on(Target::GFX942, "v_min_f32").bits([f(0.0), f(-0.0)]), f(-0.0));
    assert_eq!(on(Target::GFX942, "v_med3_f32").singles([5.0, -1.0, 2.0]), 2.0);
    assert_eq!(on(Target::GFX942, "v_med3_f32").singles([5.0, f32::NAN, 2.0]), 2.0);
    assert_eq!(on(Target::GFX1100, "v_minmax_f32").singles([5.0, 3.0, 4.0]), 4.0);
    assert_eq!(super::atomic(AtomicOp::Max, Ty::F32, Target::GFX1201, false, SIGNALLING, f(2.0)), f(2.0));
    assert_eq!(
        super::atomic(AtomicOp::Add, Ty::PairF16, Target::GFX942, true, 0x3c00_0001, 0x3c00_0001),
        0x4000_0000
    );
}

#[test]
fn classes() {
    let values = [0x7c01, 0x7e00, 0xfc00, 0xbc00, 0x8001, 0x8000, 0x0000, 0x0001, 0x3c00, 0x7c00];
    for (class, value) in values.into_iter().enumerate() {
        let test = |mask| on(Target::GFX942, "v_cmp_class_f16").bits([value, mask]);
        assert_eq!([test(1 << class), test(0x3ff ^ 1 << class)], [1, 0]);
    }
}

/// The sequence that LLVM emits for a division.
fn divide(format: Format, numerator: u64, denominator: u64) -> u64 {
    let names = match format {
        Format::F32 => {
            ["v_div_scale_f32", "v_rcp_f32", "v_fma_f32", "v_mul_f32", "v_div_fmas_f32", "v_div_fixup_f32"]
        }
        _ => ["v_div_scale_f64", "v_rcp_f64", "v_fma_f64", "v_mul_f64", "v_div_fmas_f64", "v_div_fixup_f64"],
    };
    let [scale, rcp, fma, mul, fmas, fixup] = names.map(|name| on(Target::GFX942, name));
    let d = scale.bits([denominator, denominator, numerator]);
    let (n, flag) = scale.words(&[numerator, denominator, numerator].map(Word::known));
    let refine = |r| fma.bits([fma.bits([d ^ format.sign_bit(), r, format.one()]), r, r]);
    let residue = |q| fma.bits([d ^ format.sign_bit(), q, n.bits]);
    let r = refine(rcp.bits([d]));
    let r = if format == Format::F64 { refine(r) } else { r };
    let q = mul.bits([n.bits, r]);
    let q = if format == Format::F32 { fma.bits([residue(q), r, q]) } else { q };
    fixup.bits([fmas.bits([residue(q), r, q, flag.bits]), denominator, numerator])
}

#[test]
fn the_division_sequence_rounds_correctly() {
    let mut rng = fastrand::Rng::with_seed(1);
    for format in [Format::F32, Format::F64] {
        let (fraction, top) = (format.fraction_bits(), (format.largest() >> format.fraction_bits()) + 1);
        for _ in 0..30_000 {
            let [n, d] = [(); 2].map(|()| {
                let exponent = [rng.u64(..=top), rng.u64(..60), top - rng.u64(..4), top / 2 + rng.u64(..60)]
                    [rng.usize(..4)];
                let bits = [0, rng.u64(..), rng.u64(..), rng.u64(..8), !rng.u64(..8)][rng.usize(..5)];
                exponent << fraction | bits & low_bits(fraction) | rng.u64(..) & format.sign_bit()
            });
            let (actual, expected) =
                (divide(format, n, d), format.encode(format.decode(n) / format.decode(d)));
            assert!(
                actual == expected || (format.is_nan(actual) && format.is_nan(expected)),
                "{n:#x} / {d:#x}: {actual:#x}"
            );
        }
    }
}

#[test]
fn elementary_functions() {
    assert_eq!(
        [0.25, 0.5, -0.25, 1e9].map(|x| on(Target::GFX942, "v_sin_f32").singles([x])),
        [1.0, 0.0, -1.0, 0.0]
    );
    assert_eq!([0.25, 0.5, -1.0].map(|x| on(Target::GFX942, "v_cos_f32").singles([x])), [0.0, -1.0, 1.0]);
    assert_eq!(on(Target::GFX942, "v_exp_f32").singles([-130.0]), 0.0);
    assert_eq!(on(Target::GFX942, "v_log_f32").bits([1]), f(f32::NEG_INFINITY));
    assert_eq!(on(Target::GFX942, "v_fract_f32").bits([f(-1e-20)]), 0x3f7f_ffff);
    assert_eq!(on(Target::GFX942, "v_frexp_exp_i32_f32").bits([1]) as i32, -148);
    assert_eq!(on(Target::GFX942, "v_cubetc_f32").singles([1.0, -5.0, 2.0]), -2.0);
    let segment = |i| f64::from_bits(on(Target::GFX942, "v_trig_preop_f64").bits([1.0_f64.to_bits(), i]));
    assert_eq!(segment(0) + segment(1), std::f64::consts::FRAC_2_PI);
}

#[test]
fn integer_conversions_saturate() {
    assert_eq!(
        [-1e20, f32::NAN, -1.9].map(|x| on(Target::GFX942, "v_cvt_i32_f32").bits([f(x)]) as i32),
        [i32::MIN, 0, -1]
    );
    assert_eq!(on(Target::GFX942, "v_cvt_rpi_i32_f32").bits([f(-2.5)]) as i32, -2);
    assert_eq!(on(Target::GFX942, "v_cvt_pknorm_i16_f32").bits([f(-7.0), f(0.5)]), 0x4000_8001);
    assert_eq!(on(Target::GFX942, "v_cvt_pk_u8_f32").bits([f(300.0), 1, 0x1122_3344]), 0x1122_ff44);
    assert_eq!(on(Target::GFX942, "v_cvt_off_f32_i4").bits([9]), f(-0.4375));
}

#[test]
fn small_floats() {
    assert_eq!(
        [Target::GFX942, Target::GFX950].map(|target| on(target, "v_cvt_f32_fp8").bits([0x40])),
        [f(1.0), f(2.0)]
    );
    assert_eq!(
        on(Target::GFX1201, "v_cvt_f32_bf8").with(|mods| mods.byte_sel = 2).bits([0x00c0_0000]),
        f(-2.0)
    );
    let pack = on(Target::GFX950, "v_cvt_pk_fp8_f32");
    assert_eq!(pack.bits([f(1.0), f(1e3)]), 0x7f38);
    assert_eq!(pack.mode(Mode::FP16_OVERFLOW, 1, 1).bits([f(f32::NEG_INFINITY), f(1e3)]), 0x7efe);
    let stochastic = on(Target::GFX950, "v_cvt_sr_fp8_f32").with(|mods| mods.op_sel = 0b0100);
    assert_eq!(
        [0x7fff_ffff, 0x8000_0000].map(|seed| stochastic.bits([f(1.0625), seed, 0xaa])),
        [0x38aa, 0x39aa]
    );

    let widen = on(Target::GFX950, "v_cvt_scalef32_pk_f16_fp4").with(|mods| mods.op_sel = 1);
    assert_eq!(widen.bits([0xa300, f(5.0)]), 0xc400_4600);
    let narrow = on(Target::GFX950, "v_cvt_scalef32_pk_fp4_f32").with(|mods| mods.op_sel = 0b1100);
    assert_eq!(narrow.bits([f(6.0), f(-99.0), f(4.0), 0x1111_1111]), 0xf311_1111);
}

#[test]
fn vectors_of_small_floats() {
    let values: Vec<u32> = (0..16).map(|i| (i as f32 - 8.0).to_bits()).collect();
    let packed =
        on(Target::GFX1250, "v_cvt_scalef32_pk16_fp6_f32").tuples(&[&values, &[2.0_f32.to_bits()]], 3);
    let unpack = on(Target::GFX1250, "v_cvt_scale_pk16_f32_fp6").with(|mods| mods.scale_sel = 2);
    assert_eq!(unpack.tuples(&[&packed, &[0x8000_0000]], 16), values);

    let one = 1.0_f32.to_bits();
    let interleaved =
        on(Target::GFX950, "v_cvt_scalef32_2xpk16_fp6_f32").tuples(&[&[one; 16], &[0; 16], &[one]], 6);
    assert_eq!(interleaved[..2], [0x0800_8008, 0x8008_0080]);
}

#[test]
fn only_the_parts_that_are_read_must_be_defined() {
    let byte_one = Word { bits: 0x0700, undefined: 0xffff_00ff };
    assert_eq!(on(Target::GFX942, "v_cvt_f32_ubyte1").words(&[byte_one]).0, Word::known(f(7.0)));
    assert!(on(Target::GFX942, "v_cvt_f32_ubyte2").words(&[byte_one]).0.defined().is_none());
    let one = Word::known(f(1.0));
    assert_eq!(
        on(Target::GFX942, "v_cvt_pkrtz_f16_f32").words(&[one, Word::UNDEFINED]).0.undefined,
        0xffff_0000
    );
    let (mixed, _) = on(Target::GFX942, "v_fma_mixhi_f16").words(&[one, one, one, Word::UNDEFINED]);
    assert_eq!((mixed.bits >> 16, mixed.undefined), (0x4000, 0xffff));
}
