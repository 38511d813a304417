//! The intrinsics that all of LLVM's targets have.

use wavecheck_ir::IntPredicate::{Sgt, Slt, Ugt, Ult};
use wavecheck_isa::{self as isa, Control, VFloat, VLane};

use super::{Selector, Site, look_up};
use crate::build::Sign::{Signed, Unsigned};
use crate::build::{Base, Bool, Builder, Checked, Float, FloatOp, Format, Int, Logic, Shift, is_vector};
use crate::error::Result;
use crate::mir::{Dword, Tuple};
use crate::select::value::{Elements, Part, Value, whole};

/// The code of `s_trap` that aborts the dispatch.
const TRAP_ABORT: i64 = 2;

/// An operation on one element of each operand, after the number of its operands.
type IntRule = (usize, fn(&mut Builder, &[Int]) -> Result<Int>);
type FloatRule = (usize, fn(&mut Builder, &[&Float]) -> Float);

const INTEGER: &[(&str, IntRule)] = &[
    ("smin", (2, |b, x| Ok(b.extremum(Slt, &x[0], &x[1])))),
    ("smax", (2, |b, x| Ok(b.extremum(Sgt, &x[0], &x[1])))),
    ("umin", (2, |b, x| Ok(b.extremum(Ult, &x[0], &x[1])))),
    ("umax", (2, |b, x| Ok(b.extremum(Ugt, &x[0], &x[1])))),
    ("abs", (1, |b, x| Ok(b.abs(&x[0])))),
    ("ctpop", (1, |b, x| Ok(b.count_ones(&x[0])))),
    ("ctlz", (1, |b, x| Ok(b.leading_zeros(&x[0])))),
    ("cttz", (1, |b, x| Ok(b.trailing_zeros(&x[0])))),
    ("bswap", (1, |b, x| Ok(b.reverse_bytes(&x[0])))),
    ("bitreverse", (1, |b, x| Ok(b.reverse_bits(&x[0])))),
    ("fshl", (3, |b, x| b.funnel_shift(Shift::Left, &x[0], &x[1], &x[2]))),
    ("fshr", (3, |b, x| b.funnel_shift(Shift::Right(Unsigned), &x[0], &x[1], &x[2]))),
    ("uadd.sat", (2, |b, x| Ok(b.saturating(Checked::Add(Unsigned), &x[0], &x[1])))),
    ("usub.sat", (2, |b, x| Ok(b.saturating(Checked::Sub(Unsigned), &x[0], &x[1])))),
    ("sadd.sat", (2, |b, x| Ok(b.saturating(Checked::Add(Signed), &x[0], &x[1])))),
    ("ssub.sat", (2, |b, x| Ok(b.saturating(Checked::Sub(Signed), &x[0], &x[1])))),
    ("ptrmask", (2, |b, x| Ok(b.bitwise(Logic::And, &x[0], &Int::new(&x[1].dwords, x[0].bits))))),
];

/// What only a reduction of this name does. Others take their step from [`INTEGER`].
const REDUCTION_STEPS: &[(&str, IntRule)] = &[
    ("add", (2, |b, x| Ok(b.add(&x[0], &x[1])))),
    ("mul", (2, |b, x| Ok(b.mul(&x[0], &x[1])))),
    ("and", (2, |b, x| Ok(b.bitwise(Logic::And, &x[0], &x[1])))),
    ("or", (2, |b, x| Ok(b.bitwise(Logic::Or, &x[0], &x[1])))),
    ("xor", (2, |b, x| Ok(b.bitwise(Logic::Xor, &x[0], &x[1])))),
];

/// The step of each reduction over a wave, and the value that leaves a total of so many bits as it is.
type WaveRule = (&'static str, fn(u32) -> i128);

const WAVE_REDUCTIONS: &[(&str, WaveRule)] = &[
    ("add", ("add", |_| 0)),
    ("sub", ("add", |_| 0)),
    ("and", ("and", |_| -1)),
    ("or", ("or", |_| 0)),
    ("xor", ("xor", |_| 0)),
    ("umin", ("umin", |_| -1)),
    ("umax", ("umax", |_| 0)),
    ("min", ("smin", |bits| !(-1 << (bits.min(128) - 1)))),
    ("max", ("smax", |bits| -1 << (bits.min(128) - 1))),
];

/// The steps of float reductions. Those of two operands start from the first.
const FLOAT_REDUCTIONS: &[(&str, FloatRule)] = &[
    ("fadd", (2, |b, x| b.float(FloatOp::Add, x))),
    ("fmul", (2, |b, x| b.float(FloatOp::Mul, x))),
    ("fmin", (1, |b, x| b.extreme_number(FloatOp::Min, x[0], x[1]))),
    ("fmax", (1, |b, x| b.extreme_number(FloatOp::Max, x[0], x[1]))),
    ("fminimum", (1, |b, x| b.extreme_or_nan(FloatOp::Min, x[0], x[1]))),
    ("fmaximum", (1, |b, x| b.extreme_or_nan(FloatOp::Max, x[0], x[1]))),
];

const FLOAT: &[(&str, FloatRule)] = &[
    ("fma", (3, |b, x| b.float(FloatOp::Fma, x))),
    ("fmuladd", (3, |b, x| b.float(FloatOp::Fma, x))),
    ("fabs", (1, |b, x| b.copy_sign(x[0], &x[0].like(0.0)))),
    ("copysign", (2, |b, x| b.copy_sign(x[0], x[1]))),
    ("minnum", (2, |b, x| b.extreme_number(FloatOp::Min, x[0], x[1]))),
    ("maxnum", (2, |b, x| b.extreme_number(FloatOp::Max, x[0], x[1]))),
    ("minimumnum", (2, |b, x| b.extreme_number(FloatOp::Min, x[0], x[1]))),
    ("maximumnum", (2, |b, x| b.extreme_number(FloatOp::Max, x[0], x[1]))),
    ("minimum", (2, |b, x| b.extreme_or_nan(FloatOp::Min, x[0], x[1]))),
    ("maximum", (2, |b, x| b.extreme_or_nan(FloatOp::Max, x[0], x[1]))),
    ("floor", (1, |b, x| b.float(FloatOp::Floor, x))),
    ("ceil", (1, |b, x| b.float(FloatOp::Ceil, x))),
    ("trunc", (1, |b, x| b.float(FloatOp::Trunc, x))),
    ("rint", (1, |b, x| b.float(FloatOp::RoundEven, x))),
    ("nearbyint", (1, |b, x| b.float(FloatOp::RoundEven, x))),
    ("roundeven", (1, |b, x| b.float(FloatOp::RoundEven, x))),
    ("round", (1, |b, x| b.round(x[0]))),
    ("sqrt", (1, |b, x| b.sqrt(x[0]))),
    ("canonicalize", (1, |b, x| b.canonicalize(x[0]))),
];

/// These have no form for doubles.
const ELEMENTARY: &[(&str, FloatRule)] = &[
    ("exp2", (1, |b, x| b.exp2(x[0]))),
    ("exp", (1, |b, x| b.exp(Base::E, x[0]))),
    ("exp10", (1, |b, x| b.exp(Base::Ten, x[0]))),
    ("log2", (1, |b, x| b.log2(x[0]))),
    ("log", (1, |b, x| b.log(Base::E, x[0]))),
    ("log10", (1, |b, x| b.log(Base::Ten, x[0]))),
    ("sin", (1, |b, x| b.periodic(VFloat::SinF32, x[0]))),
    ("cos", (1, |b, x| b.periodic(VFloat::CosF32, x[0]))),
    ("pow", (2, |b, x| b.pow(x[0], x[1]))),
];

const OVERFLOWING: &[(&str, Checked)] = &[
    ("uadd.with.overflow", Checked::Add(Unsigned)),
    ("sadd.with.overflow", Checked::Add(Signed)),
    ("usub.with.overflow", Checked::Sub(Unsigned)),
    ("ssub.with.overflow", Checked::Sub(Signed)),
    ("umul.with.overflow", Checked::Mul(Unsigned)),
    ("smul.with.overflow", Checked::Mul(Signed)),
];

/// Intrinsics that give their first argument.
const IDENTITIES: &[&str] = &[
    "expect",
    "expect.with.probability",
    "launder.invariant.group",
    "strip.invariant.group",
    "ptr.annotation",
    "annotation",
];

impl Selector<'_> {
    /// None if there is no such intrinsic.
    pub(super) fn generic(&mut self, site: &Site) -> Result<Option<Value>> {
        let Site { name, ty, .. } = *site;
        if let Some((count, rule)) = look_up(INTEGER, name) {
            return self.map(ty, site.first(count)?, rule).map(Some);
        }
        if let Some((count, rule)) = look_up(FLOAT, name) {
            return self.map_floats(ty, site.first(count)?, rule).map(Some);
        }
        if let Some(op) = look_up(OVERFLOWING, name) {
            return self.with_overflow(op, site).map(Some);
        }
        if let Some(step) = name.strip_prefix("vector.reduce.") {
            return self.reduce(step, site);
        }
        Ok(Some(match name {
            _ if IDENTITIES.contains(&name) => self.value(site.first(1)?[0])?,
            "scmp" | "ucmp" => self.three_way(site)?,
            "ldexp" | "is.fpclass" | "fptosi.sat" | "fptoui.sat" => self.mixed(site)?,
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.block_operation(site)?
            }
            "stacksave" => whole(&[self.save_stack()]),
            "stackrestore" => {
                let saved = self.int(site.first(1)?[0])?.low();
                self.restore_stack(saved);
                Value::new()
            }
            _ if let Some((count, rule)) = look_up(ELEMENTARY, name)
                && self.format(ty)? != Format::Double =>
            {
                self.map_floats(ty, site.first(count)?, rule)?
            }
            "trap" | "ubsantrap" => {
                self.b.effect(isa::Inst::new(Control::Trap, [isa::Operand::Imm(TRAP_ABORT)]));
                Value::new()
            }
            _ => return Ok(None),
        }))
    }

    fn with_overflow(&mut self, op: Checked, site: &Site) -> Result<Value> {
        let operands = site.first(2)?;
        let mut overflows = Value::new();
        let mut value = self.map(self.type_of(operands[0]), operands, |b, x| {
            let (result, overflow) = b.overflowing(op, &x[0], &x[1]);
            overflows.push(Part::Bool(overflow));
            Ok(result)
        })?;
        value.extend(overflows);
        Ok(value)
    }

    /// Each active lane's value is taken in turn, and a difference starts from zero.
    pub(super) fn reduce_wave(&mut self, step: &str, site: &Site) -> Result<Option<Value>> {
        let Some((name, identity)) = look_up(WAVE_REDUCTIONS, step) else { return Ok(None) };
        let (_, combine) = look_up(REDUCTION_STEPS, name).or(look_up(INTEGER, name)).expect("a table has it");
        let (own, b) = (self.int(site.first(1)?[0])?, &mut self.b);
        let lanes = b.lanes_where(Bool::Const(true));
        let active = Int::new(&b.mask_dwords(lanes), b.machine.lanes());
        let start = own.like(identity(own.bits));
        let total = b.fold(Dword::Const(active.bits), &start.dwords, |b, lane, total| {
            let read = |&dword: &Dword| {
                if is_vector(&[dword]) { b.op(VLane::Readlane, &[dword, lane]) } else { dword }
            };
            let term = Int::new(&Tuple::from_iter(own.dwords.iter().map(read)), own.bits);
            let bit = b.shift(Shift::Right(Unsigned), &active, &Int::new(&[lane], active.bits));
            let is_active = b.bool_of(bit.low());
            let terms = [Int::new(total, own.bits), b.select_int(is_active, &term, &start)];
            combine(b, &terms).expect("these steps take any width").dwords
        });
        let total = Int::new(&Tuple::from_iter(total.into_iter().map(|dword| b.first_lane(dword))), own.bits);
        let total = if step == "sub" { b.sub(&start, &total) } else { total };
        Ok(Some(whole(&total.dwords)))
    }

    fn reduce(&mut self, step: &str, site: &Site) -> Result<Option<Value>> {
        let on_ints =
            look_up(REDUCTION_STEPS, step).or(look_up(INTEGER, step)).filter(|&(count, _)| count == 2);
        let on_floats = look_up(FLOAT_REDUCTIONS, step);
        let operands = site.first(on_floats.map_or(1, |(count, _)| count))?;
        let operands: Vec<Elements> =
            operands.iter().map(|&value| self.elements(value)).collect::<Result<_>>()?;
        let terms =
            operands.iter().flat_map(|operand| (0..operand.shape.len).map(move |index| (operand, index)));
        let b = &mut self.b;
        let mut total = operands[0].int(b, 0);
        for (operand, index) in terms.skip(1) {
            let pair = [total, operand.int(b, index)];
            total = match (on_ints, on_floats.zip(operand.shape.format)) {
                (Some((_, step)), _) => step(b, &pair)?,
                (_, Some(((_, step), format))) => {
                    step(b, &pair.map(|x| Float::new(format, &x.dwords)).each_ref()).bits()
                }
                _ => return Ok(None),
            };
        }
        Ok(Some(whole(&total.dwords)))
    }

    fn three_way(&mut self, site: &Site) -> Result<Value> {
        let predicates = if site.name == "scmp" { [Sgt, Slt] } else { [Ugt, Ult] };
        let bits = self.shape(site.ty)?.bits;
        self.map(site.ty, site.first(2)?, |b, x| {
            let [greater, less] = predicates.map(|predicate| {
                let holds = b.compare(predicate, &x[0], &x[1]);
                Int::new(&[b.bit_of(holds)], bits)
            });
            Ok(b.sub(&greater, &less))
        })
    }

    /// Those that take a float, and also take or give an integer.
    fn mixed(&mut self, site: &Site) -> Result<Value> {
        let (format, bits) = (self.format(self.type_of(site.first(1)?[0]))?, self.shape(site.ty)?.bits);
        let float = |int: &Int| Float::new(format, &int.dwords);
        match site.name {
            "is.fpclass" => {
                self.map(site.ty, site.first(2)?, |b, x| Ok(b.is_class(&float(&x[0]), x[1].low())))
            }
            "ldexp" => self.map(site.ty, site.first(2)?, |b, x| {
                let mut exponent = x[1].clone();
                for (predicate, limit) in
                    [(Slt, i32::MAX), (Sgt, i32::MIN)].into_iter().filter(|_| x[1].bits > 32)
                {
                    exponent = b.extremum(predicate, &exponent, &exponent.like(limit.into()));
                }
                let exponent = b.resize(&exponent, Signed, 32).low();
                Ok(b.ldexp(&float(&x[0]), exponent))
            }),
            name => {
                let sign = if name == "fptosi.sat" { Signed } else { Unsigned };
                self.map(site.ty, site.first(1)?, |b, x| b.float_to_int_saturating(&float(&x[0]), sign, bits))
            }
        }
    }
}
