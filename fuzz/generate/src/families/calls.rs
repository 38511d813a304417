//! The `calls` profile: call graphs, and all that crosses a call.

use std::rc::Rc;

use wavecheck_ir::BinaryOp::{Add, Sub};
use wavecheck_ir::IntPredicate::Ne;
use wavecheck_ir::{self as ir, AddrSpace, Attribute, CallingConv, CastOp, Flags, Linkage};

use super::memory::{self, Cell};
use super::{Row, row};
use crate::Feature;
use crate::builder::{I1, I32, Spread, Ty, Value};
use crate::generator::{Convergence, Flow, Frame, Generator};
use crate::registers::Attributes;

pub const ROWS: &[Row] = &[
    row(Feature::Call, 8, can_define, call_new),
    row(Feature::SharedCallee, 5, |g| reusable(g).next().is_some(), call_again),
    row(Feature::IndirectCall, 2, can_define, call_indirectly),
];

const MAX_FUNCTIONS: usize = 6;
/// The most statements that a second call of a function may add to a run.
const MAX_REUSED_WORK: u32 = 200;
/// Recursion is exponential in the number of these.
const MAX_RECURSIVE_CALLS: u32 = 2;
const CELL_BYTES: u32 = 16;

/// The functions other than the kernel, by number.
#[derive(Default)]
pub struct CallGraph {
    functions: Vec<Function>,
    recursive_calls: u32,
}

struct Function {
    address: Value,
    signature: Rc<Signature>,
    attributes: Attributes,
    /// What its body assumes of the threads that call it.
    flow: Flow,
    /// An estimate of the statements that a call executes, once its body is written.
    work: Option<u32>,
}

struct Signature {
    convention: CallingConv,
    parameters: Vec<Parameter>,
    results: Vec<Ty>,
}

#[derive(Clone, Copy)]
struct Parameter {
    purpose: Purpose,
    ty: Ty,
    inreg: bool,
    extension: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// A value whose spread is at most this at every call, though only `inreg` says so.
    Data(Spread),
    Input,
    Output,
    /// How many more levels of recursion are allowed.
    Fuel,
    /// A pointer into the caller's stack.
    Cell,
}

impl Parameter {
    fn new(purpose: Purpose, ty: Ty) -> Self {
        Self { purpose, ty, inreg: false, extension: None }
    }

    fn spread(self) -> Spread {
        if self.inreg { Spread::Wave } else { Spread::Lane }
    }

    /// The attributes of this parameter, and of the argument for it.
    fn attributes(self) -> ir::Attributes {
        self.inreg.then_some("inreg").into_iter().chain(self.extension).map(Attribute::keyword).collect()
    }
}

impl Signature {
    fn choose(g: &mut Generator, results: Vec<Ty>, allows_cell: bool) -> Rc<Self> {
        let inreg_percent = if g.plan.allows(Feature::Inreg) { g.dice.pick(&[30, 30, 90]) } else { 0 };
        let (count, width) = g.dice.pick(&[(1, 2), (2, 2), (2, 4), (3, 4), (4, 4), (3, 32), (8, 8)]);
        let mut parameters: Vec<_> = (0..count).map(|_| data_parameter(g, width, inreg_percent)).collect();
        let pointer = Ty::pointer(AddrSpace::GLOBAL);
        parameters.push(Parameter {
            inreg: g.dice.percent(inreg_percent),
            ..Parameter::new(Purpose::Input, pointer)
        });
        parameters.push(Parameter::new(Purpose::Output, pointer));
        let may_recurse = g.calls.recursive_calls < MAX_RECURSIVE_CALLS && !g.flow().in_loop;
        if g.frame.recursion_fuel.is_some() || (may_recurse && g.dice.percent(15)) {
            parameters.push(Parameter::new(Purpose::Fuel, I32));
        }
        if allows_cell && g.dice.percent(20) {
            parameters.push(Parameter::new(
                Purpose::Cell,
                Ty::pointer(g.dice.pick(&[AddrSpace::PRIVATE, AddrSpace::FLAT])),
            ));
        }
        g.dice.shuffle(&mut parameters);
        g.note_if(parameters.iter().any(|parameter| parameter.inreg), Feature::Inreg);
        let vector_dwords: u32 = parameters.iter().filter(|p| !p.inreg).map(|p| p.ty.dwords()).sum();
        g.note_if(vector_dwords > 32, Feature::StackArguments);
        Rc::new(Self {
            convention: g.dice.pick(&[CallingConv::C, CallingConv::C, CallingConv::Fast]),
            parameters,
            results,
        })
    }

    fn has(&self, purpose: Purpose) -> bool {
        self.parameters.iter().any(|parameter| parameter.purpose == purpose)
    }
}

fn data_parameter(g: &mut Generator, width: u32, inreg_percent: u32) -> Parameter {
    let ty = g.any_type(width);
    let inreg = ty != I1 && g.dice.percent(inreg_percent);
    let spread = if inreg || g.dice.percent(30) { Spread::Wave } else { Spread::Lane };
    let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < 32;
    let extension = g.dice.pick(&[None, Some("signext"), Some("zeroext")]).filter(|_| is_narrow);
    Parameter { purpose: Purpose::Data(spread), ty, inreg, extension }
}

fn any_signature(g: &mut Generator) -> Rc<Signature> {
    let results = (0..g.dice.pick(&[0, 1, 1, 1, 1, 1, 2, 3])).map(|_| g.any_type(16)).collect();
    Signature::choose(g, results, true)
}

fn can_call(g: &Generator) -> bool {
    let multiplies_recursion = g.frame.recursion_fuel.is_some() && g.flow().in_loop;
    g.allows_convergent() && !multiplies_recursion && g.frame.attributes.allows_calls()
}

fn can_define(g: &Generator) -> bool {
    can_call(g) && g.can_nest() && g.calls.functions.len() < MAX_FUNCTIONS
}

/// The finished functions that may be called here.
fn reusable<'g>(g: &'g Generator) -> impl Iterator<Item = usize> + Clone + 'g {
    let flow = g.flow();
    (0..g.calls.functions.len()).filter(move |&number| {
        let function = &g.calls.functions[number];
        can_call(g)
            && function.work.is_some_and(|work| work * flow.repeats <= MAX_REUSED_WORK)
            && flow.control <= function.flow.control
            && flow.convergence <= function.flow.convergence
            && g.frame.attributes.admits(&function.attributes)
    })
}

fn call_new(g: &mut Generator) {
    let signature = any_signature(g);
    let callee = define(g, &signature, Spread::Wave);
    call_and_offer(g, &signature, callee);
}

fn call_again(g: &mut Generator) {
    let candidates: Vec<_> = reusable(g).collect();
    let callee = g.dice.pick(&candidates);
    let &Function { address: callee, ref signature, work, .. } = &g.calls.functions[callee];
    let signature = Rc::clone(signature);
    g.frame.work += work.unwrap_or(0) * g.frame.flow.repeats;
    call_and_offer(g, &signature, callee);
}

fn call_indirectly(g: &mut Generator) {
    let (signature, condition) = (any_signature(g), g.condition());
    let [a, b] = [(); 2].map(|()| define(g, &signature, condition.spread.max(Spread::Wave)));
    let callee = g.ir.select(condition, a, b);
    call_and_offer(g, &signature, callee);
}

/// Writes a function to be called from the current point by threads chosen with this spread, and gives its address.
fn define(g: &mut Generator, signature: &Rc<Signature>, chosen_by: Spread) -> Value {
    let mut flow = Flow { in_loop: false, may_return: true, ..g.flow() };
    flow.control = flow.control.max(chosen_by);
    let has_fuel = signature.has(Purpose::Fuel);
    if has_fuel || chosen_by == Spread::Lane || g.dice.percent(30) {
        (flow.control, flow.convergence) = (Spread::Lane, Convergence::Loose);
    }
    let attributes = match g.frame.recursion_fuel {
        Some(_) => g.frame.attributes,
        None => g.frame.attributes.for_callee(&mut g.dice, g.plan),
    };
    let number = g.calls.functions.len();
    let (outer_body, address) =
        (g.ir.begin_function(&format!("f{number}"), &signature.results), g.ir.own_address());
    g.calls.functions.push(Function {
        address,
        signature: Rc::clone(signature),
        attributes,
        flow,
        work: None,
    });

    let frame = Frame::new(attributes, flow);
    let caller = std::mem::replace(&mut g.frame, Frame { results: signature.results.clone(), ..frame });
    signature.parameters.iter().for_each(|&parameter| receive(g, parameter));
    g.with_spread(Spread::Lane, write_body);
    let work = std::mem::replace(&mut g.frame, caller).work * if has_fuel { 8 } else { 1 };
    g.calls.functions[number].work = Some(work);
    g.frame.work += work;

    let function = g.ir.end_function(outer_body);
    if g.dice.percent(75) {
        function.linkage = Linkage::Internal;
    } else {
        function.qualifiers.push("hidden".into());
    }
    // Merging calls from both arms of a branch could make an `inreg` argument divergent.
    let keywords = ["convergent", "nomerge", "nounwind", "noinline"];
    function.attrs = attributes.after(&keywords[..g.dice.pick(&[3, 4, 4, 4])]);
    function.calling_conv = signature.convention;
    address
}

/// Adds a parameter, and brings it into scope.
fn receive(g: &mut Generator, parameter: Parameter) {
    let value = g.ir.parameter(parameter.ty, parameter.spread(), parameter.attributes());
    match parameter.purpose {
        Purpose::Data(_) => g.offer(value),
        Purpose::Fuel => g.frame.recursion_fuel = Some(value),
        Purpose::Cell => g.frame.cells.push(Cell { pointer: value, bytes: CELL_BYTES }),
        Purpose::Output => g.frame.buffers.output = value,
        Purpose::Input => g.frame.buffers.input = value,
    }
}

fn write_body(g: &mut Generator) {
    g.statements(1..=3);
    if let Some(&cell) = g.frame.cells.first() {
        memory::access(g, cell);
    }
    if g.calls.recursive_calls < MAX_RECURSIVE_CALLS
        && let Some(fuel) = g.frame.recursion_fuel
    {
        recurse(g, fuel);
        g.statements(0..=1);
    }
    if !(can_define(g) && g.dice.percent(15)) {
        return g.finish_function();
    }
    g.note(Feature::TailCall);
    let signature = Signature::choose(g, g.frame.results.clone(), false);
    let callee = define(g, &signature, Spread::Wave);
    let (arguments, _) = arguments(g, &signature, g.frame.recursion_fuel);
    g.settle(0);
    let results = call(g, Flags::TAIL, &signature, callee, &arguments);
    g.ir.ret(&results);
}

/// While fuel lasts, calls this function or one that is calling it.
fn recurse(g: &mut Generator, fuel: Value) {
    let is_open = |function: &&Function| function.work.is_none() && function.signature.has(Purpose::Fuel);
    let open = g.calls.functions.iter().filter(is_open);
    let Some(function) = g.dice.among(open) else { return };
    let (callee, signature) = (function.address, Rc::clone(&function.signature));
    g.calls.recursive_calls += 1;
    g.note(Feature::Recursion);

    let (more, less) = (g.ir.compare(Ne, fuel, Value::i32(0)), g.ir.with_constant(Sub, fuel, 1));
    let (arguments, cell) = arguments(g, &signature, Some(less));
    let (before, deeper, after) = (g.ir.block(), g.ir.new_block(), g.ir.new_block());
    g.ir.branch(more, deeper, after);
    g.ir.start_block(deeper);
    let results = call(g, Flags::empty(), &signature, callee, &arguments);
    g.ir.jump(after);
    g.ir.start_block(after);
    for result in results {
        let (phi, otherwise) = (g.ir.phi(result.ty, Spread::Lane), g.constant(result.ty));
        g.ir.add_incoming(phi, otherwise, before);
        g.ir.add_incoming(phi, result, deeper);
        g.offer(phi);
    }
    cell.into_iter().for_each(|cell| memory::read_back(g, cell));
}

fn call_and_offer(g: &mut Generator, signature: &Signature, callee: Value) {
    let (arguments, cell) = arguments(g, signature, g.frame.recursion_fuel);
    let results = call(g, Flags::empty(), signature, callee, &arguments);
    results.into_iter().for_each(|result| g.offer(result));
    cell.into_iter().for_each(|cell| memory::read_back(g, cell));
}

/// The arguments of a call, and the cell that it is lent, if any.
fn arguments(g: &mut Generator, signature: &Signature, fuel: Option<Value>) -> (Vec<Value>, Option<Cell>) {
    let mut lent = None;
    let argument = |parameter: &Parameter| match parameter.purpose {
        Purpose::Data(spread) => g.with_spread(spread, |g| g.operand_or_constant(parameter.ty)),
        Purpose::Input if parameter.inreg => g.uniform_input(),
        Purpose::Input => g.frame.buffers.input,
        Purpose::Output => g.own_output(),
        Purpose::Fuel => fuel.unwrap_or_else(|| {
            let extra = g.masked(I32, 1);
            g.ir.with_constant(Add, extra, g.dice.below(2).into())
        }),
        Purpose::Cell => {
            let cell = *lent.insert(memory::new_private_cell(g, CELL_BYTES));
            g.ir.cast(CastOp::AddrSpaceCast, cell.pointer, parameter.ty)
        }
    };
    let arguments = signature.parameters.iter().map(argument).collect();
    (arguments, lent)
}

fn call(
    g: &mut Generator,
    flags: Flags,
    signature: &Signature,
    callee: Value,
    arguments: &[Value],
) -> Vec<Value> {
    let mut call = g.ir.call_of(callee, arguments);
    call.args
        .iter_mut()
        .zip(&signature.parameters)
        .for_each(|(arg, parameter)| arg.attrs = parameter.attributes());
    call.calling_conv = signature.convention;
    call.attrs.set(Attribute::keyword("convergent"));
    g.ir.call(call, flags, &signature.results, Spread::Lane)
}
