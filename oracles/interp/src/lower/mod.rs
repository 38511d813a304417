//! Lowers a kernel or another function, and all that it can reach, to [`Code`].

mod asm;
mod asm_body;
mod buffer;
mod call;
mod caller;
mod cdna5;
mod constant;
mod constrained;
mod dynamic_lds;
mod emit;
mod fat_pointer;
mod float;
mod function;
mod graphics;
mod inst;
mod intrinsic;
mod lanes;
mod matrix;
mod memory;
mod promises;
mod small;
mod steering;
mod types;
mod vector;
mod whole_wave;

use std::collections::VecDeque;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{self as ir, ConstId, FuncId, GlobalId, InstId, Module};
use wavecheck_isa::Machine;
use wavecheck_isa::matrix::{MatrixOp, Modifiers};
use wavecheck_numerics::Product;

use crate::code::{Code, Slot, Slots};
use crate::coverage::Sites;
use crate::scalar::{Flags, rounded};
use crate::stop::{Cause, Stop};
use crate::value::{Scalar, Value};
use crate::{Reading, Undef};

/// The most rows that a register file may have.
const MAX_ROWS: u32 = 1 << 19;

/// A feature that the interpreter lacks. `None` follows from one that has been reported.
struct Unsupported(Option<String>);

type Lowered<T> = Result<T, Unsupported>;

#[cold]
fn unsupported<T>(feature: impl ToString) -> Lowered<T> {
    Err(Unsupported(Some(feature.to_string())))
}

pub(crate) fn program(
    module: &Module,
    root: FuncId,
    machine: Machine,
    reading: Reading,
) -> Result<Code, Stop> {
    let is_call = !module[root].calling_conv.is_kernel();
    let undef = match reading {
        Reading::UndefIsZero | Reading::Noundef { undef_is_zero: true } => Undef::Zero,
        _ => Undef::Open,
    };
    let mut lowerer = Lowerer::new(module, root, Code::new(machine, undef, is_call), reading);
    lowerer.read_launch_bounds();
    if is_call {
        let outcome = lowerer.lower_caller(root);
        lowerer.report(outcome);
    } else {
        lowerer.function_address(root);
    }
    while let Some(item) = lowerer.pending.pop_front() {
        let outcome = match item {
            Item::Function(id, index) => lowerer.lower_function(id, index),
            Item::Initializer(id, index) => lowerer.initialize(id, index),
        };
        lowerer.report(outcome);
    }
    if !module[root].calling_conv.is_entry() {
        let outcome = lowerer.refuse_lds_variables();
        lowerer.report(outcome);
    } else if is_call {
        let outcome = lowerer.refuse_lds_variables_in_callees();
        lowerer.report(outcome);
    }
    match lowerer.broken_promise.take().or_else(|| lowerer.call_that_lacks_convergent()) {
        Some(cause) => Err(Stop::Undefined(cause)),
        None if lowerer.causes.is_empty() => Ok(Code { sites: Sites::of(&lowerer.code), ..lowerer.code }),
        None => Err(Stop::Unsupported(lowerer.causes)),
    }
}

/// Something that has an index, and is yet to be lowered.
enum Item {
    Function(FuncId, usize),
    Initializer(GlobalId, usize),
}

struct Lowerer<'m> {
    module: &'m Module,
    root: FuncId,
    code: Code,
    causes: Vec<Cause>,
    /// The first fault that spoils the kernel even if it never runs, such as asm that clobbers a reserved
    /// register.
    broken_promise: Option<Cause>,
    /// Whether the module has a variable in LDS, or the root a parameter that may point there.
    has_lds: bool,
    /// Whether a contract may need to know what each pointer is derived from.
    has_contracts: bool,
    reading: Reading,
    with_convergent_operations: FxHashSet<FuncId>,
    /// Each distinct pair of `!alias.scope` and `!noalias`, function by function.
    alias_scopes: Vec<promises::Scopes<'m>>,
    /// The IR line being lowered.
    line: u32,
    pending: VecDeque<Item>,
    function_indices: FxHashMap<FuncId, usize>,
    global_addresses: FxHashMap<GlobalId, u64>,
    constant_slots: FxHashMap<(Scalar, Value), Slot>,
    /// For each row that starts a constant, its index in the code's list.
    constant_at: Vec<Option<u32>>,
    ir_constants: FxHashMap<ConstId, Slots>,
    signatures: FxHashMap<call::Convention, usize>,
    /// The rows in which calls pass arguments and results.
    mailbox: Vec<u32>,
    products: Vec<(&'static MatrixOp, Modifiers, Arc<Product>)>,
    /// The number of each pin in the module, once one is met.
    pin_numbers: FxHashMap<(FuncId, InstId), u32>,
    /// The denormals that the kernel's mode may flush, in its callees too.
    kernel_flush: Flags,
    /// What the reachable writes to MODE can do to any float result.
    mode_changes: Flags,
    /// The most terms of a sum that `reassoc` can reorder.
    regrouped_terms: u32,
    /// Each lane's set of rounded floats that may yet be contracted, if the code needs one.
    escaped: Option<Slot>,
    scope: Scope<'m>,
}

/// The state of the function being lowered.
struct Scope<'m> {
    id: FuncId,
    function: &'m ir::Function,
    params: Vec<Option<Slots>>,
    values: SecondaryMap<InstId, Option<Slots>>,
    rows: Vec<u32>,
    /// What its attributes add to each float instruction.
    fast_math: ir::Flags,
    flush: Flags,
    origins: float::Origins,
    escapes: float::Escapes,
    in_irreducible_cycle: bool,
    whole_wave: whole_wave::WholeWave,
    /// Which instructions have a use, once that is asked.
    used: Option<SecondaryMap<InstId, bool>>,
}

impl<'m> Scope<'m> {
    fn new(module: &'m Module, id: FuncId) -> Self {
        let function = &module[id];
        Self {
            id,
            function,
            params: Vec::new(),
            values: SecondaryMap::with_capacity(function.inst_id_bound()),
            rows: Vec::new(),
            fast_math: float::fast_math_attributes(&function.attrs),
            flush: float::denormal_attributes(&function.attrs),
            origins: float::Origins::default(),
            escapes: float::Escapes::default(),
            in_irreducible_cycle: false,
            whole_wave: whole_wave::whole_wave_values(module, function),
            used: None,
        }
    }

    fn is_used(&mut self, inst: InstId) -> bool {
        let function = self.function;
        self.used.get_or_insert_with(|| {
            let mut used = SecondaryMap::new();
            let operands = function.insts().flat_map(|user| function[user].op.operands());
            operands.filter_map(ir::Value::as_inst).for_each(|operand| used[operand] = true);
            used
        })[inst]
    }
}

impl<'m> Lowerer<'m> {
    fn new(module: &'m Module, kernel: FuncId, code: Code, reading: Reading) -> Self {
        let scope = Scope::new(module, kernel);
        let functions = float::reachable(module, kernel);
        let mode_changes = float::mode_changes(module, &functions);
        let mut lowerer = Self {
            module,
            root: kernel,
            causes: Vec::new(),
            broken_promise: promises::denied_input(module, &functions, code.machine),
            has_lds: dynamic_lds::has_any_lds(module, &module[kernel]),
            has_contracts: reading == Reading::Strict || promises::has_contracts(module, &functions),
            reading,
            with_convergent_operations: FxHashSet::default(),
            alias_scopes: Vec::new(),
            line: 0,
            pending: VecDeque::new(),
            function_indices: FxHashMap::default(),
            global_addresses: FxHashMap::default(),
            constant_slots: FxHashMap::default(),
            constant_at: Vec::new(),
            ir_constants: FxHashMap::default(),
            signatures: FxHashMap::default(),
            mailbox: Vec::new(),
            products: Vec::new(),
            pin_numbers: FxHashMap::default(),
            kernel_flush: scope.flush | (mode_changes & Flags::FLUSH),
            mode_changes,
            regrouped_terms: float::regrouped_terms(module, &functions),
            escaped: None,
            scope,
            code,
        };
        lowerer.escaped = float::has_escapes(module, &functions).then(|| lowerer.shared_slot(rounded::SET));
        lowerer
    }

    fn read_launch_bounds(&mut self) {
        let (module, kernel) = (self.module, self.scope.function);
        let sizes = kernel.attrs.int_pair("amdgpu-flat-work-group-size");
        self.code.max_block_size = sizes.and_then(|(_, most)| most).unwrap_or(u32::MAX);
        let shape = module.attached(&kernel.metadata, "reqd_work_group_size").unwrap_or_default();
        let shape: Vec<_> =
            shape.iter().filter_map(|size| Some(module.as_uint(size.as_const()?)? as u32)).collect();
        self.code.required_block = shape.try_into().ok();
        let counts = kernel.attrs.get("amdgpu-max-num-workgroups").unwrap_or_default().split(',');
        for (most, count) in self.code.max_grid.iter_mut().zip(counts) {
            *most = count.trim().parse().ok().filter(|&count| count > 0).unwrap_or(u32::MAX);
        }
        self.code.has_lds_at_zero = dynamic_lds::starts_at_zero(module, kernel);
        self.code.cluster = cdna5::cluster_of(module, kernel, self.code.machine);
        self.code.absent_hidden_arguments = promises::absent_hidden_arguments(&kernel.attrs);
    }

    /// Notes an unsupported feature, so that lowering can go on to find the others.
    fn report<T>(&mut self, outcome: Lowered<T>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            Err(Unsupported(Some(message))) if self.causes.iter().all(|cause| cause.message != message) => {
                self.causes.push(Cause { line: self.line, message });
            }
            Err(_) => {}
        }
        None
    }

    fn value(&mut self, value: ir::Value) -> Lowered<Slots> {
        let slots = match value {
            ir::Value::Inst(inst) => self.scope.values[inst].clone(),
            ir::Value::Param(index) => self.scope.params[index as usize].clone(),
            ir::Value::Const(constant) => return self.ir_constant(constant),
        };
        slots.ok_or(Unsupported(None))
    }

    fn scalar(&mut self, value: ir::Value) -> Lowered<Slot> {
        match self.value(value)?[..] {
            [slot] => Ok(slot),
            _ => unsupported("a vector where a scalar belongs"),
        }
    }

    fn type_of(&self, value: ir::Value) -> ir::TypeId {
        self.module.type_of(self.scope.function, value)
    }
}
