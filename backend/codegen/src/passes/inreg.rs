//! Marks a parameter `inreg`, so that it is passed in SGPRs, when every call passes it a uniform value.
//!
//! Parameters start out uniform, and one divergent argument settles the matter; that finds the most
//! through recursion. Those that stay uniform are marked in order, for as long as argument SGPRs last.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Attribute, Call, CallGraph, Callee, CallingConv, CastOp, Cfg, Cycles, Flags, FuncId, Function, Inst,
    InstId, Module, Op, Param, Type, TypeId, Uniformity, Value,
};
use wavecheck_isa::{Features, Machine};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// Whatever the uniformity analysis proves.
    Analysis,
    /// Only constants, uniform parameters and results that are uniform by their nature.
    Trivial,
}

/// For each function, which parameters are uniform.
type Uniform = SecondaryMap<FuncId, Vec<bool>>;

pub fn run(module: &mut Module, machine: Machine, evidence: Evidence) {
    let graph = CallGraph::new(module);
    let is_open = open_functions(module, &graph);
    let mut uniform = Uniform::new();
    for (func, function) in module.definitions() {
        let assumed = |param| !is_open[func] || is_in_sgprs(function, param);
        uniform[func] = function.params.iter().map(assumed).collect();
    }
    let mut work: Vec<_> = graph.sccs().iter().flatten().copied().collect();
    while let Some(caller) = work.pop() {
        for (callee, position) in divergent_arguments(module, caller, &uniform, evidence) {
            let stays = is_in_sgprs(&module[callee], &module[callee].params[position]);
            if !stays && std::mem::take(&mut uniform[callee][position]) && !work.contains(&callee) {
                work.push(callee);
            }
        }
    }
    let mut marked = FxHashMap::default();
    for &func in graph.sccs().iter().flatten().filter(|&&func| !is_open[func]) {
        marked.insert(func, mark(module, func, &uniform[func], machine));
    }
    graph.sccs().iter().flatten().for_each(|&caller| update_calls(module, caller, &marked));
}

/// The functions whose signature must stay as it is, because not every call of them can be changed.
fn open_functions(module: &Module, graph: &CallGraph) -> SecondaryMap<FuncId, bool> {
    let mut is_open = SecondaryMap::with_default(true);
    for (func, function) in module.definitions() {
        is_open[func] = !function.linkage.is_local()
            || !matches!(function.calling_conv, CallingConv::C | CallingConv::Fast | CallingConv::Cold)
            || function.variadic
            || graph.is_address_taken(func)
            || graph.callers(func).is_empty();
    }
    for (caller, function) in module.definitions() {
        for (inst, call) in function.calls() {
            let must_tail = function[inst].flags.contains(Flags::MUSTTAIL);
            is_open[caller] |= must_tail;
            let Some(callee) = call.direct_callee() else { continue };
            let arguments = call.args.iter().map(|arg| module.type_of(function, arg.value));
            is_open[callee] |= must_tail || !arguments.eq(module[callee].params.iter().map(|param| param.ty));
        }
    }
    is_open
}

fn is_in_sgprs(function: &Function, param: &Param) -> bool {
    function.calling_conv.is_kernel() || param.attrs.has("inreg")
}

/// The parameters, still taken for uniform, to which a function may pass a divergent value.
fn divergent_arguments(
    module: &Module,
    caller: FuncId,
    uniform: &Uniform,
    evidence: Evidence,
) -> Vec<(FuncId, usize)> {
    let function = &module[caller];
    let cfg = Cfg::new(function);
    let cycles = Cycles::new(&cfg);
    let divergent_params = uniform[caller].iter().map(|uniform| !uniform).collect();
    let uniformity = Uniformity::with_divergent_params(module, function, &cfg, &cycles, divergent_params);
    let mut found = Vec::new();
    for (inst, call) in function.calls() {
        let (Some(callee), Some(block)) = (call.direct_callee(), function[inst].block()) else { continue };
        // Which lanes run together in an irreducible cycle is each compiler's own choice.
        let is_proven =
            evidence == Evidence::Analysis && cycles.around(block).all(|cycle| cycles[cycle].is_reducible());
        let is_uniform = |value: Value| {
            !uniformity.is_divergent_at(function, value, block)
                && (is_proven
                    || value.as_inst().is_none_or(|def| is_uniform_by_nature(module, function, def)))
        };
        for (position, (arg, &assumed)) in call.args.iter().zip(&uniform[callee]).enumerate() {
            let is_copied = arg.attrs.has("byval") || module[callee].params[position].attrs.has("byval");
            found.extend((assumed && (is_copied || !is_uniform(arg.value))).then_some((callee, position)));
        }
    }
    found
}

/// Whether an instruction, known not to be divergent, is one that leaves its result in SGPRs.
fn is_uniform_by_nature(module: &Module, function: &Function, inst: InstId) -> bool {
    Uniformity::is_always_uniform(module, function, inst)
        || function[inst].as_call().is_some_and(|call| call.args.is_empty())
}

/// How many SGPRs a value of this type is passed in, if it is of a type that `readfirstlane` takes.
fn sgprs(module: &Module, ty: TypeId) -> Option<u64> {
    let types = &module.types;
    let is_passable = match (&module[ty], types.bits(types.scalar(ty))) {
        (Type::Int(..=32), _) | (Type::Int(_) | Type::Float(_) | Type::Ptr(_), 16 | 32 | 64) => true,
        (Type::Vector { len, .. }, bits) => {
            *len > 1 && (bits == 32 || bits == 64 || (bits == 16 && len % 2 == 0))
        }
        _ => false,
    };
    is_passable.then(|| types.bits(ty).div_ceil(32))
}

/// Marks the uniform parameters that fit, and gives their positions.
fn mark(module: &mut Module, func: FuncId, uniform: &[bool], machine: Machine) -> Vec<usize> {
    // Arguments take s16 to s29, and s[0:3] too where those do not hold the scratch descriptor.
    let budget: u64 = if machine.has(Features::ARCHITECTED_FLAT_SCRATCH) { 18 } else { 14 };
    let params = &module[func].params;
    let already = params.iter().filter(|param| param.attrs.has("inreg"));
    let mut left =
        already.fold(budget, |left, param| left.saturating_sub(sgprs(module, param.ty).unwrap_or(budget)));
    let mut fits = |param: &Param| {
        let is_plain = !["inreg", "byval", "byref", "sret", "nest"].iter().any(|name| param.attrs.has(name));
        let count = sgprs(module, param.ty).filter(|&count| is_plain && count <= left);
        left -= count.unwrap_or(0);
        count.is_some()
    };
    let positions: Vec<_> =
        (0..params.len()).filter(|&position| uniform[position] && fits(&params[position])).collect();
    positions
        .iter()
        .for_each(|&position| module[func].params[position].attrs.set(Attribute::keyword("inreg")));
    positions
}

fn update_calls(module: &mut Module, caller: FuncId, marked: &FxHashMap<FuncId, Vec<usize>>) {
    for block in module[caller].blocks().to_vec() {
        let mut insts = Vec::new();
        for inst in module[caller][block].insts().to_vec() {
            let callee = module[caller][inst].as_call().and_then(Call::direct_callee);
            for &position in callee.and_then(|callee| marked.get(&callee)).into_iter().flatten() {
                update_argument(module, caller, inst, position, &mut insts);
            }
            insts.push(inst);
        }
        module[caller].set_insts(block, insts);
    }
}

/// Marks one argument. Unless it is in SGPRs already, it is first read from a lane by new instructions.
fn update_argument(
    module: &mut Module,
    caller: FuncId,
    call: InstId,
    position: usize,
    insts: &mut Vec<InstId>,
) {
    let function = &module[caller];
    let Some(mut value) = function[call].as_call().map(|call| call.args[position].value) else { return };
    let is_scalar = match value {
        Value::Const(_) => true,
        Value::Param(index) => is_in_sgprs(function, &function.params[index as usize]),
        Value::Inst(def) => is_uniform_by_nature(module, function, def),
    };
    if !is_scalar {
        let (ty, line) = (module.type_of(function, value), function[call].line);
        let read = if matches!(module[ty], Type::Int(..32)) { TypeId::I32 } else { ty };
        let name = format!("llvm.amdgcn.readfirstlane.{}", module.types.overload_suffix(read));
        let callee = Callee::Direct(module.declare(&name, read, &[read]));
        let mut add = |op, ty| {
            insts.push(module[caller].create_inst(Inst::new(op, ty, line)));
            Value::Inst(insts[insts.len() - 1])
        };
        value = if read == ty { value } else { add(Op::Cast { op: CastOp::ZExt, value }, read) };
        value = add(Op::Call(Box::new(Call::new(callee, &[value]))), read);
        value = if read == ty { value } else { add(Op::Cast { op: CastOp::Trunc, value }, ty) };
    }
    if let Some(call) = module[caller][call].as_call_mut() {
        call.args[position].value = value;
        call.args[position].attrs.set(Attribute::keyword("inreg"));
    }
}
