//! The addresses of LDS variables.
//!
//! Those that a callable function mentions come first, at addresses that hold in every kernel. Each
//! kernel's own follow, and then the dynamic LDS, which all arrays without a size stand for.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, AddrSpace, Const, ConstId, FuncId, GlobalId};

use super::Needs;
use crate::error::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct LdsLayout {
    shared: Region,
    own: SecondaryMap<FuncId, Region>,
}

/// Variables that are laid out one after another.
#[derive(Clone, Default)]
struct Region {
    addresses: FxHashMap<GlobalId, u64>,
    /// The arrays without a size, which start at the end.
    dynamic: Vec<GlobalId>,
    end: u64,
}

impl LdsLayout {
    pub fn new(module: &ir::Module, needs: &SecondaryMap<FuncId, Needs>, limit: u32) -> Result<Self> {
        let mut layout = Self::default();
        if !module.globals.values().any(|global| global.addr_space == AddrSpace::LOCAL) {
            return Ok(layout);
        }
        let (entries, callables): (Vec<_>, Vec<_>) =
            module.definitions().partition(|(_, function)| function.calling_conv.is_entry());
        layout.shared.extend(module, callables.iter().flat_map(|(_, f)| mentioned(module, f)).collect());
        for &(id, function) in &entries {
            layout.own[id] = if needs[id].makes_calls { layout.shared.clone() } else { Region::default() };
            layout.own[id].extend(module, mentioned(module, function));
        }
        if !layout.shared.dynamic.is_empty() {
            layout.share_dynamic_start(entries.iter().map(|&(id, _)| id).filter(|&id| needs[id].makes_calls));
        }
        match entries.iter().find(|&&(id, _)| layout.own[id].end > limit.into()) {
            Some(&(id, function)) => {
                let message = format!("{} bytes of LDS, where the target has {limit}", layout.own[id].end);
                Err(Error::new(ErrorKind::DoesNotFit, message).in_function(&function.name))
            }
            None => Ok(layout),
        }
    }

    /// The address of a variable that the function mentions.
    pub fn address(&self, function: FuncId, global: GlobalId) -> u32 {
        let region = [&self.own[function], &self.shared].into_iter().find(|region| region.holds(global));
        region.map_or(0, |region| *region.addresses.get(&global).unwrap_or(&region.end)) as u32
    }

    /// The LDS that an entry point allocates statically.
    pub fn bytes(&self, function: FuncId) -> u32 {
        self.own[function].end as u32
    }

    /// A callable function can know only one start of the dynamic LDS, so its callers all use the latest.
    fn share_dynamic_start(&mut self, callers: impl Iterator<Item = FuncId> + Clone) {
        self.shared.end = callers.clone().map(|id| self.own[id].end).fold(self.shared.end, u64::max);
        callers.for_each(|id| self.own[id].end = self.shared.end);
    }
}

impl Region {
    fn holds(&self, global: GlobalId) -> bool {
        self.addresses.contains_key(&global) || self.dynamic.contains(&global)
    }

    fn extend(&mut self, module: &ir::Module, globals: BTreeSet<GlobalId>) {
        let align = |id: GlobalId| module[id].align.unwrap_or(module.types.align(module[id].ty));
        let mut globals: Vec<_> = globals.into_iter().filter(|&id| !self.holds(id)).collect();
        globals.sort_by_key(|&id| std::cmp::Reverse(align(id)));
        for id in globals {
            match module.types.alloc_size(module[id].ty).min(u32::MAX.into()) {
                0 => self.dynamic.push(id),
                size => {
                    let address = self.end.next_multiple_of(align(id));
                    self.addresses.insert(id, address);
                    self.end = address + size;
                }
            }
        }
        self.end = self.end.next_multiple_of(self.dynamic.iter().map(|&id| align(id)).max().unwrap_or(1));
    }
}

fn mentioned(module: &ir::Module, function: &ir::Function) -> BTreeSet<GlobalId> {
    let mut globals = BTreeSet::new();
    for inst in function.insts() {
        function[inst].op.for_each_operand(|value| collect(module, value.as_const(), &mut globals));
    }
    globals
}

fn collect(module: &ir::Module, constant: Option<ConstId>, globals: &mut BTreeSet<GlobalId>) {
    match constant.map(|constant| &module[constant].kind) {
        Some(&Const::Global(id)) if module[id].addr_space == AddrSpace::LOCAL => {
            globals.insert(id);
        }
        Some(Const::Aggregate(members)) => members.iter().for_each(|&id| collect(module, Some(id), globals)),
        Some(Const::Expr(op, _)) => op.for_each_operand(|value| collect(module, value.as_const(), globals)),
        _ => {}
    }
}
