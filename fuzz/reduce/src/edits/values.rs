//! Edits that remove instructions, or put simpler values in their place.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    AddrSpace, Arg, Attributes, Cfg, DomTree, FuncId, Function, Inst, InstId, Module, Op, Param, Type,
    TypeId, Value,
};

use super::functions::{edit_calls_to, has_editable_signature};
use super::{Edit, replace, sites};
use crate::sweep::{EXPENDABLE, has_effect};

/// How many earlier values are tried in the place of one instruction.
const STAND_INS: usize = 3;
/// How many dwords past an existing load new ones may read.
const LOAD_SLOTS: i128 = 1024;
/// How many of a stored value's sources are tried in its place.
const OBSERVED_SOURCES: usize = 64;
/// For how many stores that is done, since each takes a walk over its function.
const OBSERVING_STORES: usize = 16;

/// Lets go of each instruction that has an effect or no use. One whose value is needed stays.
pub(super) fn remove_unused(module: &Module) -> Vec<Edit> {
    let operands = sites(module)
        .flat_map(|(id, function, inst)| function[inst].op.operands().into_iter().map(move |v| (id, v)));
    let used: FxHashSet<(FuncId, Value)> = operands.collect();
    sites(module)
        .filter(|&(id, function, inst)| {
            !function[inst].op.is_terminator()
                && (has_effect(module, &function[inst]) || !used.contains(&(id, inst.into())))
        })
        .map(|(id, _, inst)| Box::new(move |module: &mut Module| module[id][inst].line = EXPENDABLE) as Edit)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect()
}

/// Stores one of a stored value's sources instead. One that still shows the fault cuts off everything
/// after it, so the middle one is tried first, then the middle of the rest, and so on.
pub(super) fn observe_earlier(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    let stores = sites(module).filter_map(|(id, function, store)| match function[store].op {
        Op::Store { value: Value::Inst(stored), .. } => Some((id, function, store, stored)),
        _ => None,
    });
    for (id, function, store, stored) in stores.take(OBSERVING_STORES) {
        let sources = sources(function, stored);
        let dominators = DomTree::new(&Cfg::new(function));
        let reaches_store = |inst: InstId| {
            let blocks = function[inst].block().zip(function[store].block());
            blocks.is_some_and(|(from, to)| dominators.dominates(from, to))
        };
        let is_storable = |inst: InstId| {
            let ty = function[inst].ty;
            module.types.addr_space(ty).is_none()
                && !module.types.is_aggregate(ty)
                && module.types.bits(ty).is_multiple_of(8)
        };
        let earlier = function.insts().filter(|inst| sources.contains(inst) && *inst != stored);
        let earlier: Vec<_> = earlier.filter(|&inst| is_storable(inst) && reaches_store(inst)).collect();
        let count = earlier.len();
        let halving = (1..=count.checked_ilog2().unwrap_or(0)).map(|step| count - (count >> step));
        let evenly = (0..count).step_by(count.div_ceil(OBSERVED_SOURCES).max(1));
        for source in halving.chain(evenly).map(|index| earlier[index]) {
            edits.push(Box::new(move |module: &mut Module| store_instead(module, id, store, source)) as Edit);
        }
    }
    edits
}

fn store_instead(module: &mut Module, id: FuncId, store: InstId, source: InstId) {
    let Op::Store { value, ptr, .. } = module[id][store].op else { return };
    let ty = module[id][source].ty;
    // A wider value needs a wider slot for each lane.
    let grows = module.types.store_size(ty) > module.types.store_size(module.type_of(&module[id], value));
    if grows
        && let Some(address) = ptr.as_inst()
        && let Op::GetElementPtr { source: element, indices, .. } = &mut module[id][address].op
    {
        *element = ty;
        indices.truncate(1);
    }
    if let Op::Store { value, .. } = &mut module[id][store].op {
        *value = source.into();
    }
}

/// An instruction and all those from which it is computed.
fn sources(function: &Function, inst: InstId) -> FxHashSet<InstId> {
    let (mut found, mut pending) = (FxHashSet::from_iter([inst]), vec![inst]);
    while let Some(inst) = pending.pop() {
        let operands = function[inst].op.operands().into_iter().filter_map(Value::as_inst);
        pending.extend(operands.filter(|&operand| found.insert(operand)));
    }
    found
}

/// Loads a value where it was computed. That keeps it opaque to the compiler, and as varied as the
/// inputs. Each load has an offset of its own, so that values which differed still do.
pub(super) fn replace_with_input(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function) in module.definitions() {
        let is_global = |ptr: Value| module[module.type_of(function, ptr)] == Type::Ptr(AddrSpace::GLOBAL);
        let entry = function[function.entry()].insts().iter();
        let loaded = entry.filter_map(|&inst| match function[inst].op {
            Op::Load { ptr, align, .. } => Some((ptr, align, LOAD_SLOTS)),
            _ => None,
        });
        // Around a store's address lie other lanes' outputs, so only that address itself will do.
        let stored = function.insts().filter_map(|inst| match function[inst].op {
            Op::Store { ptr, align, .. } => Some((ptr, align, 1)),
            _ => None,
        });
        let mut bases = loaded.chain(stored).filter(|(ptr, ..)| ptr.as_inst().is_some() && is_global(*ptr));
        let Some((ptr, align, slots)) = bases.next() else { continue };
        let later = function.insts().skip_while(|&inst| Value::Inst(inst) != ptr);
        for (inst, slot) in later.zip((0..slots).cycle()) {
            let ty = function[inst].ty;
            // A type that does not fill its bytes cannot be loaded from random ones.
            let bits = module.types.bits(module.types.scalar(ty));
            let is_data = bits > 0 && bits.is_multiple_of(8) && module.types.addr_space(ty).is_none();
            if is_data && !module.types.is_aggregate(ty) && !matches!(function[inst].op, Op::Load { .. }) {
                edits.push(Box::new(move |module: &mut Module| {
                    load_instead(module, id, inst, ptr, align.min(4), slot)
                }) as Edit);
            }
        }
    }
    edits.reverse();
    edits
}

fn load_instead(module: &mut Module, id: FuncId, inst: InstId, base: Value, align: u64, slot: i128) {
    let Some((block, position)) = module[id].position(inst) else { return };
    let offset = module.const_int(TypeId::I32, slot).into();
    let (pointer_type, ty) = (module.type_of(&module[id], base), module[id][inst].ty);
    let function = &mut module[id];
    let position = position.max(function.phis(block).count());
    let address = Op::GetElementPtr { source: TypeId::I32, base, indices: [offset].into_iter().collect() };
    let ptr = function.insert_inst(block, position, Inst::new(address, pointer_type, 0)).into();
    let load =
        function.insert_inst(block, position + 1, Inst::new(Op::Load { ptr, align, atomic: None }, ty, 0));
    replace(function, inst, load.into());
}

pub(super) fn replace_with_zero(module: &Module) -> Vec<Edit> {
    let values = sites(module).filter(|&(_, function, inst)| function[inst].ty != TypeId::VOID);
    let edit = |(id, _, inst): (FuncId, _, InstId)| {
        Box::new(move |module: &mut Module| {
            let zero = module.const_zero(module[id][inst].ty);
            replace(&mut module[id], inst, zero.into());
        }) as Edit
    };
    let mut edits: Vec<_> = values.map(edit).collect();
    edits.reverse();
    edits
}

/// Skips an instruction, or a short chain of them, in favour of an operand of the same type.
pub(super) fn replace_with_operand(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function, inst) in sites(module) {
        let near = function[inst].op.operands();
        let far = near
            .iter()
            .filter_map(|value| value.as_inst())
            .flat_map(|operand| function[operand].op.operands());
        let takes_constants =
            function[inst].op.is_phi() || module.types.addr_space(function[inst].ty).is_some();
        for value in near.iter().copied().chain(far) {
            if module.type_of(function, value) == function[inst].ty
                && (takes_constants || value.as_const().is_none())
            {
                edits
                    .push(Box::new(move |module: &mut Module| replace(&mut module[id], inst, value)) as Edit);
            }
        }
    }
    edits.reverse();
    edits
}

/// Reuses one of the first values of the same type, or makes the value a parameter, a one or a NaN.
pub(super) fn replace_with_earlier(module: &Module) -> Vec<Edit> {
    let is_editable = has_editable_signature(module);
    let mut edits = Vec::new();
    for (id, function) in module.definitions() {
        let mut firsts: FxHashMap<TypeId, Vec<Value>> = FxHashMap::default();
        for (param, index) in function.params.iter().zip(0..) {
            firsts.entry(param.ty).or_default().push(Value::Param(index));
        }
        for inst in function.insts().filter(|&inst| function[inst].ty != TypeId::VOID) {
            let (ty, scalar) = (function[inst].ty, module.types.scalar(function[inst].ty));
            let earlier = firsts.entry(ty).or_default();
            for &value in earlier.iter().take(STAND_INS) {
                edits
                    .push(Box::new(move |module: &mut Module| replace(&mut module[id], inst, value)) as Edit);
            }
            earlier.push(inst.into());
            if module.types.int_bits(ty).is_some() {
                edits.push(Box::new(move |module: &mut Module| {
                    let one = module.const_int(ty, 1);
                    replace(&mut module[id], inst, one.into());
                }));
            } else if matches!(module[scalar], Type::Float(_)) && module.types.bits(scalar) <= 64 {
                edits.extend([1.0, f64::NAN].map(|number| {
                    Box::new(move |module: &mut Module| {
                        let constant = module.const_float(ty, number);
                        replace(&mut module[id], inst, constant.into());
                    }) as Edit
                }));
            }
            if is_editable(id) {
                edits.push(Box::new(move |module: &mut Module| parameter_instead(module, id, inst)));
            }
        }
    }
    edits.reverse();
    edits
}

fn parameter_instead(module: &mut Module, id: FuncId, inst: InstId) {
    if module[id][inst].block().is_none() {
        return;
    }
    let ty = module[id][inst].ty;
    let value = module.const_zero(ty).into();
    let param = Value::Param(module[id].params.len() as u32);
    module[id].params.push(Param { ty, attrs: Attributes::default(), name: None });
    replace(&mut module[id], inst, param);
    edit_calls_to(module, id, |args| args.push(Arg { value, attrs: Attributes::default() }));
}

/// Turns single operands into zero or one, which frees what else uses them from keeping them.
pub(super) fn simplify_operands(module: &Module) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (id, function, inst) in sites(module) {
        for (position, value) in function[inst].op.operands().into_iter().enumerate() {
            let ty = module.type_of(function, value);
            let choices: &[i128] = match module.types.int_bits(ty) {
                Some(_) if module.as_uint(value).is_some_and(|constant| constant < 10) => &[],
                Some(_) => &[0, 1],
                None if module.types.bits(ty) == 0 => &[],
                None => &[0],
            };
            for &choice in choices {
                edits.push(Box::new(move |module: &mut Module| {
                    let constant =
                        if choice == 0 { module.const_zero(ty) } else { module.const_int(ty, choice) };
                    let mut positions = 0..;
                    module[id][inst].op.for_each_operand_mut(|operand| {
                        if positions.next() == Some(position) {
                            *operand = constant.into();
                        }
                    });
                }) as Edit);
            }
        }
    }
    edits
}
