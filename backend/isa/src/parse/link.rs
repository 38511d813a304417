//! Finishes a module: places data, resolves symbols and relocations, and finds functions and kernels.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expr::{self, Failure};
use super::{DescriptorBlock, ParseError, Parser, Result, Symbol};
use crate::{Function, Kernel, KernelDescriptor, Module, Segment};

/// Segments start on a multiple of this, with at least as much unmapped between them.
const SEGMENT_GAP: u64 = 1 << 16;

impl Parser {
    pub(super) fn link(mut self) -> Result<Module> {
        let mut next = self.address;
        let mut place = |size: usize| {
            let address = (next + SEGMENT_GAP).next_multiple_of(SEGMENT_GAP);
            next = address + size as u64;
            address
        };
        for segment in &mut self.module.segments {
            segment.address = place(segment.bytes.len());
        }
        let mut table = OffsetTable { address: place(0), slots: FxHashMap::default(), bytes: Vec::new() };
        self.resolve_deferred();
        self.relocate_operands(&mut table);
        self.find_functions();
        self.relocate_data();
        let data = self.symbols.iter().filter(|(_, symbol)| matches!(symbol, Symbol::Data { .. }));
        self.module.variables =
            data.filter_map(|(name, _)| Some((name.clone(), self.symbol_value(name)? as u64))).collect();
        let OffsetTable { address, bytes, .. } = table;
        self.module.segments.push(Segment { name: ".got".into(), address, bytes, writable: false });
        self.module.segments.retain(|segment| !segment.bytes.is_empty());
        self.find_kernels()?;
        Ok(self.module)
    }

    fn symbol_value(&self, name: &str) -> Option<i64> {
        match *self.symbols.get(name)? {
            Symbol::Code { address, .. } => Some(address as i64),
            Symbol::Data { segment, offset } => Some((self.module.segments[segment].address + offset) as i64),
            Symbol::Absolute(value) => Some(value),
            Symbol::Deferred(_) | Symbol::Opaque => None,
        }
    }

    pub(super) fn evaluate(&self, text: &str) -> Result<i64, Failure> {
        expr::evaluate(text, self.module.machine.target, &mut |name, _| self.symbol_value(name))
    }

    /// Evaluates every deferred `.set`, each after those that it uses. A cycle has no value.
    fn resolve_deferred(&mut self) {
        let is_deferred = |symbol: Option<&Symbol>| matches!(symbol, Some(Symbol::Deferred(_)));
        let names = self.symbols.iter().filter(|(_, symbol)| is_deferred(Some(symbol)));
        let mut stack: Vec<(String, Option<String>)> = names.map(|(name, _)| (name.clone(), None)).collect();
        while let Some((name, ready)) = stack.pop() {
            if let Some(text) = ready {
                let symbol = self.evaluate(&text).map_or(Symbol::Opaque, Symbol::Absolute);
                self.symbols.insert(name, symbol);
            } else if is_deferred(self.symbols.get(&name))
                && let Some(Symbol::Deferred(text)) = self.symbols.insert(name.clone(), Symbol::Opaque)
            {
                stack.push((name, Some(text.clone())));
                let _ = expr::evaluate(&text, self.module.machine.target, &mut |used, _| {
                    stack.extend(is_deferred(self.symbols.get(used)).then(|| (used.into(), None)));
                    None
                });
            }
        }
    }

    /// The instruction that a symbol labels, directly or as an alias.
    fn labelled_inst(&self, name: &str) -> Option<usize> {
        match *self.symbols.get(name)? {
            Symbol::Code { inst, .. } => Some(inst),
            Symbol::Absolute(address) => self.module.inst_at(address as u64),
            _ => None,
        }
    }

    fn relocate_operands(&mut self, table: &mut OffsetTable) {
        let mut exprs = std::mem::take(&mut self.module.exprs);
        for (expr, &address) in exprs.0.iter_mut().zip(&self.expr_addresses) {
            let (mut first, mut relocation) = (None, "");
            let value = expr::evaluate(&expr.text, self.module.machine.target, &mut |name, specifier| {
                first.get_or_insert(name);
                relocation = if specifier.is_empty() { relocation } else { specifier };
                let value = if name == "." { address as i64 } else { self.symbol_value(name)? };
                Some(if specifier.starts_with("gotpcrel") { table.slot(value) } else { value })
            });
            // A literal follows the first dword of its instruction.
            expr.value = value.ok().and_then(|value| relocate(value, relocation, address + 4));
            expr.symbol = first.unwrap_or("").into();
            expr.target = self.labelled_inst(&expr.symbol);
        }
        self.module.exprs = exprs;
    }

    fn relocate_data(&mut self) {
        for fixup in std::mem::take(&mut self.fixups) {
            let Ok(value) = self.evaluate(&fixup.text) else { continue };
            let bytes = &mut self.module.segments[fixup.segment].bytes[fixup.offset..][..fixup.size];
            bytes.copy_from_slice(&value.to_le_bytes()[..fixup.size]);
            if let Some(function) =
                self.module.inst_at(value as u64).and_then(|inst| self.module.function_of(inst))
            {
                self.module.functions[function].is_in_data = true;
            }
        }
    }

    /// A function runs from its label to the next function's. Code before the first is one too.
    fn find_functions(&mut self) {
        let kernels: FxHashSet<&str> = self.descriptors.iter().map(|block| block.name.as_str()).collect();
        let count = self.module.insts.len();
        let function = |name: &str, line, start| Function {
            name: name.into(),
            line,
            insts: start..count,
            is_global: self.global_names.contains(name),
            is_in_data: false,
            setup: self.setup_of(name),
        };
        let mut functions = Vec::new();
        for label in &self.module.labels {
            if let Some(&Symbol::Code { line, .. }) = self.symbols.get(&label.name)
                && (self.function_names.contains(&label.name) || kernels.contains(label.name.as_str()))
            {
                functions.push(function(&label.name, line, label.inst));
            }
        }
        if functions.first().is_none_or(|first| first.insts.start > 0) {
            let name =
                self.module.labels.first().filter(|label| label.inst == 0).map_or("", |label| &label.name);
            functions.insert(0, function(name, 1, 0));
        }
        for index in 1..functions.len() {
            functions[index - 1].insts.end = functions[index].insts.start;
        }
        self.module.function_indices = functions.iter().map(|it| it.name.clone()).zip(0..).collect();
        self.module.functions = functions;
    }

    fn find_kernels(&mut self) -> Result<()> {
        let module = &self.module;
        let mut metadata: FxHashMap<_, _> =
            std::mem::take(&mut self.metadata).into_iter().map(|entry| (entry.name.clone(), entry)).collect();
        let mut kernels = Vec::new();
        for block in &self.descriptors {
            let &function = module.function_indices.get(&block.name).ok_or_else(|| ParseError {
                line: block.line,
                message: format!("the kernel `{}` has a descriptor but no code", block.name),
            })?;
            let descriptor = self.descriptor(block)?;
            let entry = module.entry_of(function, &descriptor);
            let (name, line) = (block.name.clone(), block.line);
            kernels.push(Kernel {
                metadata: metadata.remove(&name),
                name,
                function,
                entry,
                line,
                descriptor,
            });
        }
        self.module.kernels = kernels;
        Ok(())
    }

    fn descriptor(&self, block: &DescriptorBlock) -> Result<KernelDescriptor> {
        let mut descriptor = KernelDescriptor::new(self.module.machine);
        for (line, name, text) in &block.fields {
            let value = self.evaluate(text).map_err(|_| ParseError {
                line: *line,
                message: format!("cannot work out `.amdhsa_{name}` from `{text}`"),
            })?;
            descriptor.set(name, value.try_into().unwrap_or(u32::MAX));
        }
        if block.fields.iter().all(|(_, name, _)| name != "user_sgpr_count") {
            descriptor.user_sgpr_count = descriptor.implied_user_sgprs();
        }
        Ok(descriptor)
    }
}

/// The global offset table, which gains a slot for each address that code loads from it.
struct OffsetTable {
    address: u64,
    slots: FxHashMap<i64, u64>,
    bytes: Vec<u8>,
}

impl OffsetTable {
    fn slot(&mut self, value: i64) -> i64 {
        *self.slots.entry(value).or_insert_with(|| {
            self.bytes.extend(value.to_le_bytes());
            self.address + self.bytes.len() as u64 - 8
        }) as i64
    }
}

/// Applies a specifier such as `rel32@lo` to a value that will be stored at `place`.
fn relocate(value: i64, specifier: &str, place: u64) -> Option<i64> {
    let (kind, half) = specifier.split_once('@').unwrap_or((specifier, ""));
    let value = match kind {
        "" | "abs32" | "abs64" => value,
        "rel32" | "rel64" | "gotpcrel" | "gotpcrel32" => value.wrapping_sub(place as i64),
        _ => return None,
    };
    match half {
        "" => Some(value),
        "lo" => Some(value & 0xffff_ffff),
        "hi" => Some(value >> 32 & 0xffff_ffff),
        _ => None,
    }
}
