//! Calls of `llvm.amdgcn.pin.vgpr` and `llvm.amdgcn.pin.agpr`.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Function, InstId, Module, RegFile, RegRange, Value};
use wavecheck_isa::{self as isa, Target};

pub const PIN_VGPR: &str = "llvm.amdgcn.pin.vgpr";
pub const PIN_AGPR: &str = "llvm.amdgcn.pin.agpr";

#[derive(Clone, Copy)]
pub struct Pin {
    pub inst: InstId,
    pub value: Value,
    /// The registers asked for, unless the number is negative or the type is not whole dwords.
    pub range: Option<RegRange>,
}

impl Pin {
    /// The registers asked for, if the target has such a tuple.
    pub fn tuple(&self, target: Target) -> Option<RegRange> {
        self.range.filter(|range| {
            let file = if range.file == RegFile::Agpr { isa::RegFile::Agpr } else { isa::RegFile::Vgpr };
            range.count <= isa::Reg::MAX_DWORDS.into()
                && range.indices().end <= target.addressable(file).into()
                && range.first % u32::from(target.tuple_alignment(file, range.count as u8)) == 0
        })
    }
}

/// The file that an intrinsic pins to, if it is a pin.
fn file_of(callee: &Function) -> Option<RegFile> {
    let files = [(PIN_VGPR, RegFile::Vgpr), (PIN_AGPR, RegFile::Agpr)];
    files.into_iter().find(|(name, _)| callee.name.starts_with(name)).map(|(_, file)| file)
}

/// A function's pins, in the order of the text.
pub fn pins<'a>(module: &'a Module, function: &'a Function) -> impl Iterator<Item = Pin> + 'a {
    function.calls().filter_map(|(inst, call)| {
        let file = file_of(&module[call.direct_callee()?])?;
        let [value, number] = &call.args[..] else { return None };
        let ty = Some(function[inst].ty).filter(|&ty| ty == module.type_of(function, value.value))?;
        let bits = u16::try_from(module.types.bits(ty)).ok().filter(|&bits| bits > 0 && bits % 32 == 0);
        let first = module.as_int(number.value).and_then(|first| u16::try_from(first).ok());
        let range = first.zip(bits).map(|(first, bits)| RegRange {
            file,
            first: first.into(),
            count: (bits / 32).into(),
        });
        Some(Pin { inst, value: value.value, range })
    })
}

/// Replaces every pin by its value.
pub fn drop_pins(module: &mut Module) {
    for func in module.functions.keys() {
        let values: FxHashMap<_, _> = pins(module, &module[func]).map(|pin| (pin.inst, pin.value)).collect();
        if values.is_empty() {
            continue;
        }
        let pinned = |value: &Value| values.get(&value.as_inst()?).copied();
        // In unreachable code, pins may form a ring.
        let source = |value| std::iter::successors(Some(value), pinned).take(values.len() + 1).last();
        module[func].retain_insts(|inst, _| !values.contains_key(&inst));
        module[func].map_operands(|value| source(value).unwrap_or(value));
    }
    module.retain_functions(|_, function| file_of(function).is_none());
}
