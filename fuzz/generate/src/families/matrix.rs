//! The `matrix` profile: chains of MFMA or WMMA on inputs whose products are exact.

use wavecheck_ir::BinaryOp::*;
use wavecheck_isa::matrix::{Intrinsic, IrScalar, IrType, Modifiers, Param, Role};
use wavecheck_isa::{Arch, RegFile};
use wavecheck_numerics::ExactInputs;

use super::cfg::graph::{self, Shape};
use super::cfg::region::{self, MAX_TRIPS, Variable, can_loop};
use super::pins::Place;
use super::{Row, cfg, memory, row};
use crate::builder::{BFLOAT, DOUBLE, FLOAT, HALF, I32, I64, Spread, Ty, Value};
use crate::generator::Generator;
use crate::{Feature, Profile};

pub const ROWS: &[Row] = &[
    row(Feature::Matrix, 4, |g| g.has_all_lanes(), |g| chain(g, &[graph::STRAIGHT])),
    row(Feature::Matrix, 2, |g| g.has_all_lanes(), |g| chain(g, &[graph::IF, graph::IF_ELSE])),
    row(Feature::MatrixLoop, 4, |g| g.has_all_lanes() && can_loop(g), |g| chain(g, &cfg::LOOPS)),
];

/// All the magnitude that an accumulator can gain and stay exact, in arbitrary units.
const HEADROOM: u32 = 1 << 16;
/// VGPRs to leave for addresses and the like when judging whether an instruction fits.
const SPARE_VGPRS: u32 = 8;

/// The first LLVM with CDNA5's matrix intrinsics.
const CDNA5_WMMA_SINCE: u32 = 22;

/// An intrinsic with its modifiers.
#[derive(Clone, Copy)]
struct Product {
    intrinsic: &'static Intrinsic,
    modifiers: Modifiers,
}

/// What the products of one chain share.
struct Chain {
    first: Product,
    headroom: u32,
    /// How many times each product may run.
    trips: u32,
    /// Where each accumulator is pinned.
    places: Vec<Option<Place>>,
}

impl Product {
    fn choose(g: &mut Generator, suits: impl Fn(&Intrinsic) -> bool) -> Option<Self> {
        let usable =
            Intrinsic::all(g.target()).iter().filter(|intrinsic| suits(intrinsic) && is_usable(g, intrinsic));
        let usable: Vec<_> = usable.collect();
        let intrinsic = g.dice.among(usable.into_iter())?;
        let is_plain = g.dice.percent(40);
        let below = &mut |bound: u8| if is_plain { 0 } else { g.dice.below(bound.into()) as u8 };
        Some(Self { intrinsic, modifiers: intrinsic.op.choose_modifiers(g.plan.machine, below) })
    }

    fn ty(self, g: &Generator, role: Role) -> Ty {
        ty_of(self.intrinsic.value_type(role, g.plan.machine, &self.modifiers))
    }

    fn exact(self) -> ExactInputs<'static> {
        ExactInputs::new(self.intrinsic.op, &self.modifiers)
    }
}

fn ty_of(ty: IrType) -> Ty {
    let element = match ty.scalar {
        IrScalar::Int(bits) => Ty::int(bits),
        IrScalar::Half => HALF,
        IrScalar::BFloat => BFLOAT,
        IrScalar::Float => FLOAT,
        IrScalar::Double => DOUBLE,
    };
    element.times(ty.count)
}

/// Whether the intrinsic has one known meaning, is in every LLVM under test, and fits the budget
/// with its result apart from its accumulator.
fn is_usable(g: &Generator, intrinsic: &Intrinsic) -> bool {
    let (op, [_, vgprs, agprs]) = (intrinsic.op, RegFile::ALL.map(|file| g.frame.attributes.ceiling(file)));
    let dwords = |role| op.registers(role, g.plan.machine, &Modifiers::default());
    let (inputs, results) = (dwords(Role::A) + dwords(Role::B), dwords(Role::C) + dwords(Role::D));
    let fits = inputs + results + SPARE_VGPRS <= vgprs && (agprs == 0 || results <= agprs);
    fits && !op.has_disputed_result() && (op.arch != Arch::Cdna5 || g.plan.llvm_major >= CDNA5_WMMA_SINCE)
}

/// A few accumulators, updated in each node of a region that whole waves go through together.
fn chain(g: &mut Generator, shapes: &[Shape]) {
    g.spread = Spread::Lane;
    let Some(first) = Product::choose(g, |_| true) else { return };
    let (graph, branching) = (cfg::pick_graph(g, shapes), cfg::pick_branching(g, Spread::Wave));
    let trips = if graph.has_cycle() { MAX_TRIPS } else { 1 };
    let mut chain = Chain { first, headroom: HEADROOM, trips, places: Vec::new() };
    let accumulators: Vec<_> = (0..g.dice.pick(&[1, 1, 2, 3])).map(|_| chain.new_accumulator(g)).collect();
    let mut body = |g: &mut Generator, accumulators: &mut [Variable]| {
        let mut inputs = Vec::new();
        for _ in 0..g.dice.range(1..=3) {
            chain.multiply(g, accumulators, &mut inputs);
            if g.can_nest() && g.dice.percent(25) {
                // Later products need every lane.
                g.frame.flow.may_return = false;
                g.statements(1..=1);
            }
        }
    };
    for result in region::write(g, &graph, branching, &accumulators, &mut body) {
        chain.offer(g, result);
    }
}

impl Chain {
    fn new_accumulator(&mut self, g: &mut Generator) -> Variable {
        let ty = self.first.ty(g, Role::C);
        let place = wants_pin(g).then(|| Place::choose(g, ty.dwords()));
        self.places.push(place);
        let value = if g.dice.percent(35) { Value::zero(ty) } else { exact_operand(g, self.first, Role::C) };
        Variable {
            value: place.map_or(value, |place| place.pin(g, value)),
            spread: Spread::Lane,
            is_owed: true,
        }
    }

    /// The first product again, or another that can add to the same sums.
    fn next_product(&self, g: &mut Generator) -> Option<Product> {
        let first = self.first.intrinsic.op;
        if g.dice.percent(60) {
            return Some(self.first);
        }
        let is_alike = |other: &Intrinsic| {
            (other.op.c, other.op.d, other.op.scale_block.is_some())
                == (first.c, first.d, first.scale_block.is_some())
        };
        let mut product = Product::choose(g, is_alike)?;
        product.modifiers.clamp = self.first.modifiers.clamp;
        product.modifiers.op_sel[2] = self.first.modifiers.op_sel[2];
        g.note_if(product.intrinsic.op.shape != first.shape, Feature::MatrixMixedShapes);
        Some(product)
    }

    /// Writes one product, unless its sums could then be inexact. `inputs` are those it may reuse.
    fn multiply(&mut self, g: &mut Generator, accumulators: &mut [Variable], inputs: &mut Vec<Input>) {
        let Some(product) = self.next_product(g) else { return };
        let cost = (self.trips * HEADROOM).div_ceil(product.exact().longest_chain().max(1));
        let Some(left) = self.headroom.checked_sub(cost) else { return };
        self.headroom = left;

        let to = g.dice.index(accumulators.len());
        let from = if g.dice.percent(20) { g.dice.index(accumulators.len()) } else { to };
        let (mut c, c_type) = (accumulators[from].value, product.ty(g, Role::C));
        g.note_if(from != to || c.ty != c_type, Feature::MatrixSharedAccumulator);
        if c.ty != c_type {
            c = match c.ty.is_vector() {
                true => g.ir.slice(c, g.dice.below(c.ty.len), c_type.len),
                false => g.ir.insert(Value::zero(c_type), c, Value::i32(0)),
            };
        }
        let result = call(g, product, c, inputs);
        if result.ty != accumulators[to].value.ty {
            return self.offer(g, result);
        }
        if from != to {
            self.offer(g, accumulators[to].value);
        }
        accumulators[to].value = self.places[to].map_or(result, |place| place.pin(g, result));
    }

    /// Offers the elements of an accumulator that products define.
    fn offer(&self, g: &mut Generator, mut value: Value) {
        if self.first.intrinsic.op.writes_half_registers() {
            let half = u32::from(self.first.modifiers.op_sel[2]);
            value = g.ir.shuffle(value, Value::poison(value.ty), (half..value.ty.len).step_by(2));
        }
        g.offer(value);
    }
}

/// An operand that is exact for an intrinsic with certain modifiers.
type Input = ((&'static Intrinsic, Modifiers, Role), Value);

fn call(g: &mut Generator, product: Product, c: Value, inputs: &mut Vec<Input>) -> Value {
    let Product { intrinsic, modifiers } = product;
    g.note_if(modifiers != Modifiers::default(), Feature::MatrixModifiers);
    g.note_if(intrinsic.op.sparse, Feature::MatrixSparse);
    g.note_if(intrinsic.op.scale_block.is_some(), Feature::MatrixScaled);
    let argument = |&param: &Param| match param {
        Param::Value(Role::C) => c,
        Param::Value(role) => match inputs.iter().rfind(|(key, _)| *key == (intrinsic, modifiers, role)) {
            Some(&(_, value)) if g.dice.percent(65) => value,
            _ => {
                let value = input(g, product, role);
                inputs.push(((intrinsic, modifiers, role), value));
                value
            }
        },
        _ => {
            let ty = ty_of(intrinsic.param_type(param, g.plan.machine, &modifiers));
            Value::int(ty, param.immediate(&modifiers).unwrap_or(0).into())
        }
    };
    let arguments: Vec<_> = intrinsic.params.iter().map(argument).collect();
    let (name, ty) = (intrinsic.mangled_name(g.plan.machine, &modifiers), product.ty(g, Role::D));
    g.ir.intrinsic(name.trim_start_matches("llvm."), ty, &arguments).at_least(Spread::Lane)
}

fn wants_pin(g: &mut Generator) -> bool {
    let wanted = g.plan.mix.has(Profile::Pins) && g.dice.flip();
    g.note_if(wanted, Feature::PinMatrix);
    wanted
}

/// A, B, a scale or an index, which may come through LDS and may be pinned.
fn input(g: &mut Generator, product: Product, role: Role) -> Value {
    let mut value = exact_operand(g, product, role);
    if !repeats_rows(g, role) && memory::can_exchange(g, value.ty.bytes()) && g.dice.percent(15) {
        g.note(Feature::MatrixFromLds);
        value = memory::exchange(g, value);
    }
    if value.ty.bits() >= 32 && wants_pin(g) {
        Place::choose(g, value.ty.dwords()).pin(g, value)
    } else {
        value
    }
}

/// Whether an operand must be the same in each run of 16 lanes.
fn repeats_rows(g: &Generator, role: Role) -> bool {
    g.target().facts().matrix == Some(Arch::Rdna3) && role != Role::C
}

/// Any bits, masked down to numbers that multiply and add without rounding.
fn exact_operand(g: &mut Generator, product: Product, role: Role) -> Value {
    let ty = product.ty(g, role);
    let words = if ty.element() == DOUBLE { I64.times(ty.len) } else { I32.times(ty.dwords()) };
    let mut bits = match () {
        _ if repeats_rows(g, role) => load_row(g, words),
        // Hardware reads a scale differently from a scalar register or a constant.
        _ if matches!(role, Role::ScaleA | Role::ScaleB) || g.dice.flip() => g.load_input(words),
        _ => g.steering(words),
    };
    let masks = [0, 1, 2].map(|register| product.exact().mask(role, register));
    for (opcode, identity, dwords) in [(And, u32::MAX, masks.map(|m| m.and)), (Or, 0, masks.map(|m| m.or))] {
        let elements = match words.element() {
            I64 => [u64::from(dwords[1]) << 32 | u64::from(dwords[0]); 3],
            _ => dwords.map(u64::from),
        };
        if dwords != [identity; 3] {
            bits = g.ir.binary(opcode, bits, Value::pattern(words, elements));
        }
    }
    g.convert(bits, ty)
}

fn load_row(g: &mut Generator, ty: Ty) -> Value {
    let (input, id) = (g.frame.buffers.input, g.local_id());
    let row = g.ir.with_constant(And, id, 15);
    let base = g.ir.index(input, 32, row);
    let (address, align) = g.input_address(base, ty);
    g.ir.load(ty, address, align)
}
