//! Finds places in the function that is being mutated, and opens it there.

use wavecheck_ir::{self as ir, BlockId, Cfg, Cycles, FuncId, Function, InstId, Module, Op, Uniformity};

use super::intrinsics;
use crate::builder::{I1, Spread, Ty, Value};
use crate::generator::{Convergence, Generator};
use crate::pool::Entry;

/// The function to change, and a module to take code from.
pub struct Site<'a> {
    pub function: FuncId,
    pub donor: &'a Module,
}

/// A value of the function after which new code is being written.
pub struct Opened {
    pub value: Value,
    /// The instructions that the function had before.
    old: Vec<InstId>,
}

/// Whether statements can take and make values of a type.
pub fn is_regular(ty: Ty) -> bool {
    let fills_registers = ty.bits() <= 16 || ty.bits().is_multiple_of(32) && ty.dwords() <= 32;
    ty == I1 || fills_registers && [8, 16, 32, 64].contains(&ty.element_bits())
}

/// The type of an operand, if it holds numbers.
pub fn number_type(module: &Module, function: &Function, value: ir::Value) -> Option<Ty> {
    Ty::of_numbers(module, module.type_of(function, value))
}

/// The operands, with their positions, that hold numbers and may be any value of their type.
pub fn free_operands(module: &Module, function: &Function, id: InstId) -> Vec<(usize, ir::Value, Ty)> {
    let inst = &function[id];
    let is_free = |position: usize| match &inst.op {
        // Later indices may choose a struct's field.
        Op::GetElementPtr { .. } => position == 1,
        Op::Alloca { .. } | Op::Phi(_) => false,
        Op::Call(call) => match intrinsics::family_of(module, inst) {
            Some((name, _)) => !intrinsics::is_immediate(name, position),
            None => call.direct_callee().is_some_and(|callee| !module[callee].is_declaration()),
        },
        _ => true,
    };
    let operands = inst.op.operands().into_iter().enumerate().filter(|&(position, _)| is_free(position));
    operands
        .filter_map(|(position, value)| Some((position, value, number_type(module, function, value)?)))
        .collect()
}

pub fn set_operand(op: &mut Op, position: usize, new: ir::Value) {
    let mut positions = 0..;
    op.for_each_operand_mut(|operand| {
        *operand = if positions.next() == Some(position) { new } else { *operand }
    });
}

/// Whether a value may get new users. Some targets have an atomic intrinsic only in the form that returns nothing.
fn may_be_used(module: &Module, function: &Function, value: ir::Value) -> bool {
    let op = value.as_inst().map(|inst| &function[inst].op);
    !matches!(op, Some(Op::Call(call)) if module.intrinsic(call).is_some_and(|name| name.contains(".atomic.")))
}

/// The parameters, and the results of the entry block and of an instruction's own block before it.
pub fn values_before(
    module: &Module,
    function: &Function,
    inst: InstId,
) -> impl Iterator<Item = ir::Value> + Clone {
    let (block, position) = function.position(inst).expect("the instruction is in the function");
    let entry = if block == function.entry() { &[] } else { function[function.entry()].insts() };
    let insts = entry.iter().chain(&function[block].insts()[..position]).map(|&inst| inst.into());
    (0..function.params.len() as u32)
        .map(ir::Value::Param)
        .chain(insts.filter(|&it| may_be_used(module, function, it)))
}

/// The instructions that can run, and before which code can stand. An alloca has to stay in the entry block.
fn points(function: &Function) -> Vec<InstId> {
    let blocks = Cfg::new(function).reverse_postorder().to_vec();
    let of_block = |block: BlockId| {
        let insts = function[block].insts();
        let is_fixed = |&inst: &InstId| matches!(function[inst].op, Op::Phi(_) | Op::Alloca { .. });
        &insts[insts.iter().rposition(is_fixed).map_or(0, |last| last + 1)..]
    };
    blocks.into_iter().flat_map(of_block).copied().collect()
}

impl Site<'_> {
    /// One of the instructions of which `find` has something to say, with that.
    pub fn pick<T>(
        &self,
        g: &mut Generator,
        find: impl Fn(&Module, &Function, InstId) -> Option<T>,
    ) -> Option<(InstId, T)> {
        let (module, function) = (&g.ir.module, &g.ir.module[self.function]);
        let mut found =
            Vec::from_iter(function.insts().filter_map(|id| Some((id, find(module, function, id)?))));
        (!found.is_empty()).then(|| found.swap_remove(g.dice.index(found.len())))
    }

    /// Opens the function before an instruction that suits, and gives that with the rest of its block.
    pub fn open_before(
        &self,
        g: &mut Generator,
        suits: impl Fn(&Module, &Function, InstId) -> bool,
    ) -> Option<Vec<InstId>> {
        let (module, function) = (&g.ir.module, &g.ir.module[self.function]);
        let point =
            g.dice.among(points(function).into_iter().filter(|&inst| suits(module, function, inst)))?;
        let (block, position) = function.position(point)?;
        let rest = function[block].insts()[position..].to_vec();
        self.open(g, point);
        Some(rest)
    }

    /// Opens the function just after a value that suits.
    pub fn open_after(
        &self,
        g: &mut Generator,
        suits: impl Fn(&Function, ir::Value, Ty) -> bool,
    ) -> Option<Opened> {
        let (module, function) = (&g.ir.module, &g.ir.module[self.function]);
        let points = points(function);
        let params = (0..function.params.len() as u32).map(|index| (ir::Value::Param(index), points[0]));
        let results = points.windows(2).map(|pair| (pair[0].into(), pair[1]));
        let results = results.filter(|&(value, _)| may_be_used(module, function, value));
        let candidates = params.chain(results).filter_map(|(value, point)| {
            let ty = number_type(module, function, value).filter(|&ty| suits(function, value, ty))?;
            Some((Value::new(ty, value, Spread::Lane), point))
        });
        let (value, point) = g.dice.among(candidates)?;
        let old = function.insts().collect();
        self.open(g, point);
        let in_pool = g.frame.pool.iter().map(|entry| entry.value).find(|other| other.name == value.name);
        Some(Opened { value: in_pool.unwrap_or(value), old })
    }

    /// Brings the values there into scope, with their spreads.
    fn open(&self, g: &mut Generator, point: InstId) {
        let (module, function) = (&g.ir.module, &g.ir.module[self.function]);
        let (cfg, block) = (Cfg::new(function), function[point].block().expect("a point is in a block"));
        let cycles = Cycles::new(&cfg);
        let uniformity = Uniformity::new(module, function, &cfg, &cycles);
        let entry = |value| {
            let ty = number_type(module, function, value).filter(|&ty| is_regular(ty))?;
            let spread =
                if uniformity.is_divergent_at(function, value, block) { Spread::Lane } else { Spread::Wave };
            Some(Entry { value: Value::new(ty, value, spread), is_owed: false })
        };
        g.frame.pool = values_before(module, function, point).filter_map(entry).collect();
        g.frame.flow.convergence =
            if cycles.is_reducible() { Convergence::Loose } else { Convergence::Unknown };
        g.ir.split_before(self.function, point);
    }
}

/// Keeps what new statements owe, and closes the function.
pub fn close<'g>(g: &'g mut Generator) -> &'g mut Function {
    g.settle(0);
    g.ir.end_function(None)
}

impl Opened {
    /// Closes the function, whose own code then takes `new`, if there is one, in place of the value.
    pub fn close(self, g: &mut Generator, new: Option<Value>) -> Option<()> {
        let (old, new) = (g.ir.operand(self.value), new.map(|new| g.ir.operand(new)));
        replace_in(close(g), &self.old, old, new?);
        Some(())
    }
}

pub fn replace_in(function: &mut Function, users: &[InstId], old: ir::Value, new: ir::Value) {
    for &user in users {
        function[user]
            .op
            .for_each_operand_mut(|operand| *operand = if *operand == old { new } else { *operand });
    }
}
