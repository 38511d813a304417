//! Writes functions, and names their values.

use std::fmt::{self, Display, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::{Name, Printer};
use crate::{BlockId, CallingConv, DebugRecord, Function, InstId, Linkage, Metadata, TypeId, Value};

/// The names of one function's values and blocks.
pub struct Scope<'a> {
    function: &'a Function,
    params: Vec<Local<'a>>,
    insts: SecondaryMap<InstId, Local<'a>>,
    blocks: SecondaryMap<BlockId, Local<'a>>,
}

#[derive(Clone, Copy, Default)]
enum Local<'a> {
    Named(&'a str),
    Numbered(u32),
    #[default]
    Removed,
}

impl Display for Local<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => Name::local(name).fmt(f),
            Self::Numbered(number) => number.fmt(f),
            Self::Removed => f.write_str("removed"),
        }
    }
}

impl<'a> Scope<'a> {
    /// Whatever has no name, or one that is taken, gets the next number.
    fn new(function: &'a Function) -> Self {
        let (mut taken, mut numbers) = (FxHashSet::default(), 0..);
        let mut local = |name: &'a Option<Box<str>>| match name.as_deref() {
            Some(name) if taken.insert(name) => Local::Named(name),
            _ => numbers.next().map_or(Local::Removed, Local::Numbered),
        };
        let params = function.params.iter().map(|param| local(&param.name)).collect();
        let mut scope = Self { function, params, insts: SecondaryMap::new(), blocks: SecondaryMap::new() };
        for &block in function.blocks() {
            scope.blocks[block] = local(&function[block].name);
            for &inst in function[block].insts().iter().filter(|&&inst| function[inst].ty != TypeId::VOID) {
                scope.insts[inst] = local(&function[inst].name);
            }
        }
        scope
    }
}

impl<'a> Printer<'a, '_> {
    pub(super) fn function(&mut self, function: &'a Function) -> fmt::Result {
        self.scope = Some(Scope::new(function));
        self.header(function)?;
        if function.is_declaration() {
            return writeln!(self);
        }
        self.attachments(" ", &function.metadata)?;
        self.write_str(" {\n")?;
        for &block in function.blocks() {
            let label = self.scope()?.blocks[block];
            match (block == function.entry(), label) {
                (true, Local::Numbered(_)) => {}
                (true, _) => writeln!(self, "{label}:")?,
                (false, _) => writeln!(self, "\n{label}:")?,
            }
            function[block].insts().iter().try_for_each(|&inst| self.statement(function, inst))?;
        }
        self.write_str("}\n")
    }

    fn header(&mut self, function: &'a Function) -> fmt::Result {
        if function.is_declaration() {
            self.write_str("\ndeclare")?;
            self.attachments(" ", &function.metadata)?;
        } else {
            self.write_str("\ndefine")?;
        }
        if function.linkage != Linkage::External {
            write!(self, " {}", function.linkage)?;
        }
        self.words(&function.qualifiers)?;
        self.calling_conv(function.calling_conv)?;
        self.attributes(&function.ret_attrs)?;
        write!(self, " {} @{}(", self.module.display_type(function.ret), Name::global(&function.name))?;
        self.list(function.params.iter().zip(0..), |printer, (param, index)| {
            printer.ty(param.ty)?;
            printer.attributes(&param.attrs)?;
            if function.is_declaration() {
                return Ok(());
            }
            printer.write_str(" ")?;
            printer.value(Value::Param(index))
        })?;
        self.close_params(function.params.len(), function.variadic)?;
        self.words(&function.address_clauses)?;
        self.group_reference(&function.attrs)?;
        self.words(&function.placement_clauses)
    }

    pub(super) fn calling_conv(&mut self, convention: CallingConv) -> fmt::Result {
        if convention == CallingConv::C { Ok(()) } else { write!(self, " {convention}") }
    }

    fn statement(&mut self, function: &'a Function, id: InstId) -> fmt::Result {
        let inst = &function[id];
        inst.debug_records.iter().try_for_each(|record| self.debug_record(record))?;
        self.write_str("  ")?;
        if inst.ty != TypeId::VOID {
            self.value(id.into())?;
            self.write_str(" = ")?;
        }
        self.instruction(inst)?;
        self.attachments(", ", &inst.metadata)?;
        writeln!(self)
    }

    fn debug_record(&mut self, record: &DebugRecord) -> fmt::Result {
        let Some((location, operands)) = record.operands.split_last().filter(|_| record.as_call) else {
            write!(self, "    #dbg_{}(", record.kind)?;
            self.list(&record.operands, Self::metadata)?;
            return writeln!(self, ")");
        };
        write!(self, "  call void @llvm.dbg.{}(", record.kind)?;
        self.list(operands, |printer, operand| {
            printer.write_str("metadata ").and_then(|()| printer.metadata(operand))
        })?;
        self.write_str(")")?;
        if !matches!(location, Metadata::Literal(_)) {
            self.write_str(", !dbg ")?;
            self.metadata(location)?;
        }
        writeln!(self)
    }

    fn scope(&self) -> Result<&Scope<'a>, fmt::Error> {
        self.scope.as_ref().ok_or(fmt::Error)
    }

    pub(super) fn type_of(&self, value: Value) -> Result<TypeId, fmt::Error> {
        match value {
            Value::Const(constant) => Ok(self.module[constant].ty),
            _ => Ok(self.module.type_of(self.scope()?.function, value)),
        }
    }

    pub(super) fn value(&mut self, value: Value) -> fmt::Result {
        let local = match value {
            Value::Const(constant) => return self.constant(constant),
            Value::Inst(inst) => self.scope()?.insts[inst],
            Value::Param(index) => self.scope()?.params.get(index as usize).copied().unwrap_or_default(),
        };
        match local {
            // A debug record may outlive its value.
            Local::Removed => self.write_str("poison"),
            _ => write!(self, "%{local}"),
        }
    }

    pub(super) fn typed_value(&mut self, value: Value) -> fmt::Result {
        self.ty(self.type_of(value)?)?;
        self.write_str(" ")?;
        self.value(value)
    }

    pub(super) fn further_value(&mut self, value: Value) -> fmt::Result {
        self.write_str(", ")?;
        self.typed_value(value)
    }

    /// Prints `prefix` and a block's name.
    pub(super) fn block_name(&mut self, prefix: &str, block: BlockId) -> fmt::Result {
        let label = self.scope()?.blocks[block];
        write!(self, "{prefix}%{label}")
    }
}
