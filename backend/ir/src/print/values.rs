//! Writes types, constants and metadata.

use std::fmt::{self, Display, Write};

use super::{Name, Printer, Quoted};
use crate::{AddrSpace, Attachments, Const, ConstId, Flags, Metadata, Op, Type, TypeId, Value, float_text};

impl Printer<'_, '_> {
    pub(super) fn ty(&mut self, ty: TypeId) -> fmt::Result {
        let module = self.module;
        match &module[ty] {
            Type::Void => self.write_str("void"),
            Type::Int(bits) => write!(self, "i{bits}"),
            Type::Float(kind) => self.write_str(kind.keyword()),
            Type::Ptr(AddrSpace::FLAT) => self.write_str("ptr"),
            Type::Ptr(space) => write!(self, "ptr addrspace({})", space.0),
            Type::Vector { len, element } => write!(self, "<{len} x {}>", module.display_type(*element)),
            Type::Array { len, element } => write!(self, "[{len} x {}]", module.display_type(*element)),
            Type::Struct(body) => match &body.name {
                Some(name) => write!(self, "%{}", Name::global(name)),
                None => self.braced(body.packed, body.fields.iter().copied(), Self::ty),
            },
            Type::Function { ret, params, variadic } => self.signature(*ret, params, *variadic),
            Type::Metadata => self.write_str("metadata"),
            Type::Token => self.write_str("token"),
            Type::Opaque(spelling) => self.write_str(spelling),
        }
    }

    pub(super) fn signature(&mut self, ret: TypeId, params: &[TypeId], variadic: bool) -> fmt::Result {
        self.ty(ret)?;
        self.write_str(" (")?;
        self.list(params.iter().copied(), Self::ty)?;
        self.close_params(params.len(), variadic)
    }

    pub(super) fn close_params(&mut self, count: usize, variadic: bool) -> fmt::Result {
        self.write_str(match (variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        })
    }

    /// Prints the members of a struct type or constant.
    pub(super) fn braced<T>(
        &mut self,
        packed: bool,
        members: impl Iterator<Item = T>,
        print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        self.write_str(if packed { "<{ " } else { "{ " })?;
        self.list(members, print)?;
        self.write_str(if packed { " }>" } else { " }" })
    }

    pub(super) fn constant(&mut self, id: ConstId) -> fmt::Result {
        let module = self.module;
        let ty = module[id].ty;
        match (&module[id].kind, &module[ty]) {
            (Const::Int(bits), Type::Int(1)) => write!(self, "{}", *bits != 0),
            (Const::Int(_), _) => write!(self, "{}", module.as_int(id).ok_or(fmt::Error)?),
            (Const::WideInt(words), _) => {
                self.write_str("u0x")?;
                words.iter().rev().try_for_each(|word| write!(self, "{word:016X}"))
            }
            (Const::Float(bits), _) => {
                float_text::write(self, module.types.float_kind(ty).ok_or(fmt::Error)?, *bits)
            }
            (Const::Zero, Type::Ptr(_)) => self.write_str("null"),
            (Const::Zero, Type::Token) => self.write_str("none"),
            (Const::Zero, _) => self.write_str("zeroinitializer"),
            (Const::Undef, _) => self.write_str("undef"),
            (Const::Poison, _) => self.write_str("poison"),
            (Const::Aggregate(members), _) => self.aggregate(ty, members),
            (Const::Bytes(bytes), _) => write!(self, "c{}", Quoted(bytes)),
            (Const::Global(global), _) => write!(self, "@{}", Name::global(&module[*global].name)),
            (Const::Function(func), _) => write!(self, "@{}", Name::global(&module[*func].name)),
            (Const::Expr(op, flags), _) => self.expression(op, *flags, ty),
            (Const::Metadata(node), _) => self.metadata(node),
        }
    }

    fn aggregate(&mut self, ty: TypeId, members: &[ConstId]) -> fmt::Result {
        let module = self.module;
        let is_zero =
            |&member: &ConstId| matches!(module[member].kind, Const::Int(0) | Const::Float(0) | Const::Zero);
        let values = members.iter().map(|&member| Value::Const(member));
        let (open, close) = match &module[ty] {
            Type::Struct(body) => return self.braced(body.packed, values, Self::typed_value),
            Type::Vector { .. } if members.iter().all(is_zero) => return self.write_str("zeroinitializer"),
            Type::Vector { .. } => ("<", ">"),
            _ => ("[", "]"),
        };
        self.write_str(open)?;
        self.list(values, Self::typed_value)?;
        self.write_str(close)
    }

    fn expression(&mut self, op: &Op, flags: Flags, ty: TypeId) -> fmt::Result {
        self.opcode(op, flags)?;
        self.write_str(" (")?;
        if let Op::GetElementPtr { source, .. } = op {
            write!(self, "{}, ", self.module.display_type(*source))?;
        }
        self.list(op.operands(), Self::typed_value)?;
        if let Op::Cast { .. } = op {
            write!(self, " to {}", self.module.display_type(ty))?;
        }
        self.write_str(")")
    }

    pub(super) fn metadata(&mut self, node: &Metadata) -> fmt::Result {
        let prefix = |distinct: bool| if distinct { "distinct " } else { "" };
        match node {
            Metadata::Ref(number) => write!(self, "!{number}"),
            Metadata::String(bytes) => write!(self, "!{}", Quoted(bytes)),
            Metadata::Const(constant) => self.typed_value((*constant).into()),
            Metadata::Local(value) => self.typed_value(*value),
            Metadata::Literal(text) => self.write_str(text),
            Metadata::Tuple { distinct, operands } => {
                write!(self, "{}!{{", prefix(*distinct))?;
                self.list(operands, Self::metadata)?;
                self.write_str("}")
            }
            Metadata::Specialized { distinct, name, fields } => {
                write!(self, "{}!{name}(", prefix(*distinct))?;
                self.list(fields, |printer, (name, value)| {
                    name.iter().try_for_each(|name| write!(printer, "{name}: "))?;
                    printer.metadata(value)
                })?;
                self.write_str(")")
            }
        }
    }

    pub(super) fn metadata_definition(&mut self, name: &dyn Display, node: &Metadata) -> fmt::Result {
        write!(self, "!{name} = ")?;
        self.metadata(node)?;
        writeln!(self)
    }

    pub(super) fn attachments(&mut self, separator: &str, attachments: &Attachments) -> fmt::Result {
        attachments.0.iter().try_for_each(|(kind, node)| {
            write!(self, "{separator}!{kind} ")?;
            self.metadata(node)
        })
    }
}
