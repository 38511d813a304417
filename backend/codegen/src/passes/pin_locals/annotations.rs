//! Reads and removes what clang makes of `annotate("amdgpu_pin_vgpr", N)`.
//!
//! An annotation has five operands: what is annotated, its name, a file, a line, and a struct of its
//! arguments. They stand in a call for a local or a field, and in `llvm.global.annotations` otherwise.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Const, ConstId, FuncId, InstId, Module, Op, RegFile, Type, Value};

use super::points_to::{Object, PointsTo, Target};
use crate::{Error, ErrorKind};

/// The file and the first register of each pinned variable.
pub type Variables = FxHashMap<Object, (RegFile, u32)>;

const NAMES: [(&str, RegFile); 2] = [("amdgpu_pin_vgpr", RegFile::Vgpr), ("amdgpu_pin_agpr", RegFile::Agpr)];

struct Annotation {
    file: RegFile,
    first: u32,
    /// Such as ``gemm.hip:12: `amdgpu_pin_vgpr` ``.
    label: String,
}

impl Annotation {
    fn ignored(&self, subject: &str) -> String {
        format!("{} is ignored on {subject}; only an automatic local variable can be pinned", self.label)
    }
}

pub fn take(module: &mut Module, points_to: &PointsTo) -> Result<(Variables, Vec<String>), Error> {
    let (mut variables, mut warnings) = (Variables::default(), take_from_globals(module)?);
    for func in module.functions.keys() {
        let mut taken = FxHashMap::default();
        let mut written = FxHashSet::default();
        for inst in module[func].insts() {
            written.extend(
                destination(module, func, inst).and_then(|pointer| points_to.target(func, pointer).object()),
            );
            let Some(call) = module[func][inst].as_call() else { continue };
            let Some(kind @ ("llvm.var.annotation" | "llvm.ptr.annotation")) = module.intrinsic(call) else {
                continue;
            };
            let operands: Vec<_> = call.args.iter().map(|arg| arg.value).collect();
            let Some(annotation) = read(module, &operands)? else { continue };
            taken.insert(inst, operands[0]);
            match points_to.target(func, operands[0]) {
                _ if kind == "llvm.ptr.annotation" => warnings.push(annotation.ignored("a field")),
                // clang annotates a local before it initialises it, but a parameter afterwards.
                Target::Object { object, offset: Some(0) }
                    if object.0 == func && !written.contains(&object) =>
                {
                    variables.insert(object, (annotation.file, annotation.first));
                }
                _ => warnings.push(annotation.ignored("a parameter or a result")),
            }
        }
        module[func].retain_insts(|inst, _| !taken.contains_key(&inst));
        module[func].map_operands(|value| {
            value.as_inst().and_then(|inst| taken.get(&inst).copied()).unwrap_or(value)
        });
    }
    warnings.dedup();
    Ok((variables, warnings))
}

/// The pointer that a store or a copy writes through.
fn destination(module: &Module, func: FuncId, inst: InstId) -> Option<Value> {
    match &module[func][inst].op {
        Op::Store { ptr, .. } => Some(*ptr),
        Op::Call(call) if module.intrinsic(call) == Some("llvm.memcpy") => {
            call.args.first().map(|arg| arg.value)
        }
        _ => None,
    }
}

fn take_from_globals(module: &mut Module) -> Result<Vec<String>, Error> {
    let Some((list, global)) =
        module.globals.iter().find(|(_, global)| global.name == "llvm.global.annotations")
    else {
        return Ok(Vec::new());
    };
    let (mut kept, mut warnings) = (Vec::new(), Vec::new());
    for &entry in global.initializer.map_or(&[][..], |entries| members(module, entries)) {
        let operands: Vec<_> = members(module, entry).iter().map(|&operand| operand.into()).collect();
        match read(module, &operands)? {
            Some(annotation) => warnings.push(annotation.ignored("a global or a static")),
            None => kept.push(entry),
        }
    }
    if let Some(&first) = kept.first() {
        let ty = module.types.intern(Type::Array { len: kept.len() as u64, element: module[first].ty });
        module.globals[list].ty = ty;
        module.globals[list].initializer = Some(module.constants.intern(ty, Const::Aggregate(kept.into())));
    } else {
        module.retain_globals(|global, _| global != list);
    }
    Ok(warnings)
}

/// Reads an annotation's operands, if it is a pin.
fn read(module: &Module, operands: &[Value]) -> Result<Option<Annotation>, Error> {
    let &[_, name, source, line, arguments] = operands else { return Ok(None) };
    let name = string(module, name);
    let Some(&(name, file)) = NAMES.iter().find(|(known, _)| Some(*known) == name.as_deref()) else {
        return Ok(None);
    };
    let (source, line) = (string(module, source).unwrap_or_default(), module.as_int(line).unwrap_or(0));
    let label = format!("{source}:{line}: `{name}`");
    let number = pointee(module, arguments).and_then(|arguments| {
        match (&module[arguments].kind, members(module, arguments)) {
            (Const::Zero, _) => Some(0),
            (_, &[number]) => module.as_int(number),
            _ => None,
        }
    });
    let problem = match number {
        Some(first @ 0..) => {
            return Ok(Some(Annotation { file, first: first.min(u16::MAX.into()) as u32, label }));
        }
        Some(first) => format!("has the negative register number {first}"),
        None => "takes one integer, the number of a register".to_owned(),
    };
    Err(Error::new(ErrorKind::InvalidConstraint, format!("{label} {problem}")))
}

fn members(module: &Module, constant: ConstId) -> &[ConstId] {
    match &module[constant].kind {
        Const::Aggregate(members) => members,
        _ => &[],
    }
}

/// The initializer of the global that a constant points to.
fn pointee(module: &Module, pointer: Value) -> Option<ConstId> {
    match &module[pointer.as_const()?].kind {
        Const::Global(global) => module[*global].initializer,
        Const::Expr(op, _) => pointee(module, *op.operands().first()?),
        _ => None,
    }
}

fn string(module: &Module, pointer: Value) -> Option<String> {
    match &module[pointee(module, pointer)?].kind {
        Const::Bytes(bytes) => Some(String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()),
        _ => None,
    }
}
