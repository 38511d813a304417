//! The `calls` profile: call graphs, and all that crosses a call.

use std::fmt;
use std::rc::Rc;

use super::memory::{self, Cell};
use super::{Row, row};
use crate::Feature;
use crate::buffers::Buffers;
use crate::generator::{Convergence, Flow, Frame, Generator};
use crate::registers::Attributes;
use crate::text::{I1, I32, Name, Space, Spread, Ty, Value, list, result_type};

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
    signature: Rc<Signature>,
    attributes: Attributes,
    /// What its body assumes of the threads that call it.
    flow: Flow,
    /// An estimate of the statements that a call executes, once its body is written.
    work: Option<u32>,
}

struct Signature {
    convention: &'static str,
    parameters: Vec<Parameter>,
    results: Vec<Ty>,
}

#[derive(Clone, Copy)]
struct Parameter {
    purpose: Purpose,
    ty: Ty,
    inreg: bool,
    extension: &'static str,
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
        Self { purpose, ty, inreg: false, extension: "" }
    }

    fn spread(self) -> Spread {
        if self.inreg { Spread::Wave } else { Spread::Lane }
    }

    /// A value as this parameter, or as the argument for it.
    fn holding(self, value: Value) -> impl fmt::Display {
        let inreg = if self.inreg { " inreg" } else { "" };
        fmt::from_fn(move |f| write!(f, "{}{inreg}{} {}", self.ty, self.extension, value.bare()))
    }
}

impl Signature {
    fn choose(g: &mut Generator, results: Vec<Ty>, allows_cell: bool) -> Rc<Self> {
        let inreg_percent = if g.plan.allows(Feature::Inreg) { g.dice.pick(&[30, 30, 90]) } else { 0 };
        let (count, width) = g.dice.pick(&[(1, 2), (2, 2), (2, 4), (3, 4), (4, 4), (3, 32), (8, 8)]);
        let mut parameters: Vec<_> = (0..count).map(|_| data_parameter(g, width, inreg_percent)).collect();
        let pointer = Ty::pointer(Space::Global);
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
                Ty::pointer(g.dice.pick(&[Space::Private, Space::Flat])),
            ));
        }
        g.dice.shuffle(&mut parameters);
        g.note_if(parameters.iter().any(|parameter| parameter.inreg), Feature::Inreg);
        let vector_dwords: u32 = parameters.iter().filter(|p| !p.inreg).map(|p| p.ty.dwords()).sum();
        g.note_if(vector_dwords > 32, Feature::StackArguments);
        Rc::new(Self { convention: g.dice.pick(&["", "", "fastcc "]), parameters, results })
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
    let extension = if is_narrow { g.dice.pick(&["", " signext", " zeroext"]) } else { "" };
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
    call_and_offer(g, &signature, address(callee));
}

fn call_again(g: &mut Generator) {
    let candidates: Vec<_> = reusable(g).collect();
    let callee = g.dice.pick(&candidates);
    let Function { signature, work, .. } = &g.calls.functions[callee];
    let signature = Rc::clone(signature);
    g.frame.work += work.unwrap_or(0) * g.frame.flow.repeats;
    call_and_offer(g, &signature, address(callee));
}

fn call_indirectly(g: &mut Generator) {
    let (signature, condition) = (any_signature(g), g.condition());
    let [a, b] = [(); 2].map(|()| address(define(g, &signature, condition.spread.max(Spread::Wave))));
    let callee = g.ir.select(condition, a, b);
    call_and_offer(g, &signature, callee);
}

fn address(function: usize) -> Value {
    Value { ty: Ty::pointer(Space::Flat), name: Name::Function(function), spread: Spread::Group }
}

/// Writes a function to be called from the current point by threads chosen with this spread.
fn define(g: &mut Generator, signature: &Rc<Signature>, chosen_by: Spread) -> usize {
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
    g.calls.functions.push(Function { signature: Rc::clone(signature), attributes, flow, work: None });

    let outer_body = g.ir.begin_function();
    let frame = Frame::new(attributes, Buffers::new(Spread::Lane, Spread::Lane), flow);
    let caller = std::mem::replace(&mut g.frame, Frame { results: signature.results.clone(), ..frame });
    let values: Vec<_> = signature.parameters.iter().map(|&parameter| receive(g, parameter)).collect();
    g.with_spread(Spread::Lane, write_body);
    let work = std::mem::replace(&mut g.frame, caller).work * if has_fuel { 8 } else { 1 };
    g.calls.functions[number].work = Some(work);
    g.frame.work += work;

    let linkage = g.dice.pick(&["internal ", "internal ", "internal ", "hidden "]);
    let inlining = g.dice.pick(&[" noinline", " noinline", " noinline", ""]);
    let (convention, result, name) =
        (signature.convention, result_type(&signature.results), address(number).bare());
    let parameters = list(signature.parameters.iter().zip(&values).map(|(p, &value)| p.holding(value)));
    // Merging calls from both arms of a branch could make an `inreg` argument divergent.
    let header = format_args!(
        "{linkage}{convention}{result} {name}({parameters}) convergent nomerge nounwind{inlining}{attributes}"
    );
    g.ir.end_function(header, outer_body);
    number
}

/// Brings a parameter into scope.
fn receive(g: &mut Generator, parameter: Parameter) -> Value {
    let value = g.ir.fresh(parameter.ty, parameter.spread());
    match parameter.purpose {
        Purpose::Data(_) => g.offer(value),
        Purpose::Fuel => g.frame.recursion_fuel = Some(value),
        Purpose::Cell => {
            g.frame.cells.push(Cell { pointer: value, bytes: CELL_BYTES, allows_atomics: false })
        }
        Purpose::Output => return g.frame.buffers.output,
        Purpose::Input => {
            g.frame.buffers.input.spread = parameter.spread();
            return g.frame.buffers.input;
        }
    }
    value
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
    let results = call(g, "tail call", &signature, address(callee), &arguments);
    g.ir.ret(&results);
}

/// While fuel lasts, calls this function or one that is calling it.
fn recurse(g: &mut Generator, fuel: Value) {
    let is_open = |function: &&Function| function.work.is_none() && function.signature.has(Purpose::Fuel);
    let open = g.calls.functions.iter().enumerate().filter(|(_, function)| is_open(function));
    let Some((callee, function)) = g.dice.among(open) else { return };
    let signature = Rc::clone(&function.signature);
    g.calls.recursive_calls += 1;
    g.note(Feature::Recursion);

    let (more, less) = (g.ir.compare("ne", fuel, Value::i32(0)), g.ir.with_constant("sub", fuel, 1));
    let (arguments, cell) = arguments(g, &signature, Some(less));
    let (before, deeper, after) = (g.ir.block(), g.ir.new_label(), g.ir.new_label());
    g.ir.branch(more, deeper, after);
    g.ir.start_block(deeper);
    let results = call(g, "call", &signature, address(callee), &arguments);
    g.ir.jump(after);
    g.ir.start_block(after);
    for result in results {
        let ((joined, phi), otherwise) = (g.ir.phi(result.ty, Spread::Lane), g.constant(result.ty));
        g.ir.add_incoming(phi, otherwise, before);
        g.ir.add_incoming(phi, result, deeper);
        g.offer(joined);
    }
    cell.into_iter().for_each(|cell| memory::read_back(g, cell));
}

fn call_and_offer(g: &mut Generator, signature: &Signature, callee: Value) {
    let (arguments, cell) = arguments(g, signature, g.frame.recursion_fuel);
    let results = call(g, "call", signature, callee, &arguments);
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
            g.ir.with_constant("add", extra, g.dice.below(2).into())
        }),
        Purpose::Cell => {
            let cell = *lent.insert(memory::new_private_cell(g, CELL_BYTES));
            g.ir.cast("addrspacecast", cell.pointer, parameter.ty)
        }
    };
    let arguments = signature.parameters.iter().map(argument).collect();
    (arguments, lent)
}

fn call(
    g: &mut Generator,
    opcode: &str,
    signature: &Signature,
    callee: Value,
    arguments: &[Value],
) -> Vec<Value> {
    let Signature { convention, parameters, results } = signature;
    let (result, callee) = (result_type(results), callee.bare());
    let arguments =
        list(parameters.iter().zip(arguments).map(|(parameter, &value)| parameter.holding(value)));
    let instruction = format_args!("{opcode} {convention}{result} {callee}({arguments}) convergent");
    g.ir.assign_all(results, Spread::Lane, instruction)
}
