//! Constants, global variables and their initial contents.

use smallvec::smallvec;
use wavecheck_ir::{AddrSpace, Const, ConstId, FuncId, GlobalId, GlobalKind};

use super::float::Written;
use super::{Item, Lowered, Lowerer, Slots, unsupported};
use crate::Undef;
use crate::code::{Function, Static};
use crate::memory::address::{LOCAL_WINDOW, MAX_LOCAL_OBJECTS, Window};
use crate::memory::{Contents, LdsVariable, Sharing};
use crate::value::{Scalar, Value};

/// The largest variable in global memory.
const MAX_STATIC_BYTES: u64 = 64 << 20;

impl Lowerer<'_> {
    pub(super) fn ir_constant(&mut self, id: ConstId) -> Lowered<Slots> {
        if let Some(slots) = self.ir_constants.get(&id) {
            return Ok(slots.clone());
        }
        let constant = &self.module[id];
        let slots = match &constant.kind {
            Const::Aggregate(members) => {
                self.leaves(constant.ty)?;
                let mut slots = Slots::new();
                members
                    .iter()
                    .try_for_each(|&member| self.ir_constant(member).map(|more| slots.extend(more)))?;
                slots
            }
            Const::Bytes(bytes) => {
                self.leaves(constant.ty)?;
                bytes.iter().map(|&byte| self.number(Scalar::Int(8), byte)).collect()
            }
            Const::Expr(op, flags) => {
                let slots = self.pure(op, Written { flags: *flags, fpmath: None }, constant.ty)?;
                if slots.iter().any(|&slot| self.known(slot).is_none()) {
                    return unsupported("a constant expression of this kind");
                }
                slots
            }
            Const::Global(global) => {
                let address = Value::exact(self.global_address(*global)?.into());
                smallvec![self.constant(self.element_type(constant.ty)?, address)]
            }
            Const::Function(function) if self.module[*function].is_declaration() => {
                return unsupported(format!("`@{}`, which has no body", self.module[*function].name));
            }
            Const::Function(function) => {
                let address = Value::exact(self.function_address(*function).into());
                self.filled(constant.ty, address)?
            }
            Const::Undef | Const::Poison if self.code.undef == Undef::Zero => {
                self.filled(constant.ty, Value::default())?
            }
            kind => self.filled(constant.ty, literal(kind).unwrap_or(Value::UNDEF))?,
        };
        self.ir_constants.insert(id, slots.clone());
        Ok(slots)
    }

    /// The address of a definition, which will be lowered.
    pub(super) fn function_address(&mut self, id: FuncId) -> u64 {
        let index = *self.function_indices.entry(id).or_insert_with(|| {
            self.pending.push_back(Item::Function(id, self.code.functions.len()));
            self.code.functions.push(Function::default());
            self.code.functions.len() - 1
        });
        Window::Function(index).base()
    }

    fn global_address(&mut self, id: GlobalId) -> Lowered<u64> {
        if let Some(&address) = self.global_addresses.get(&id) {
            return Ok(address);
        }
        let global = &self.module[id];
        let size = self.module.types.alloc_size(global.ty);
        let address = match (global.addr_space, global.initializer) {
            (_, Some(target)) if global.kind == GlobalKind::Alias => match self.module[target].kind {
                Const::Function(function) if !self.module[function].is_declaration() => {
                    self.function_address(function)
                }
                Const::Global(other) if self.module[other].kind != GlobalKind::Alias => {
                    self.global_address(other)?
                }
                _ => return unsupported(format!("the alias `@{}`", global.name)),
            },
            (AddrSpace::LOCAL, _) if size == 0 => {
                self.code.has_dynamic_lds = true;
                Window::DYNAMIC_LDS.base()
            }
            (AddrSpace::LOCAL, initializer)
                if size < LOCAL_WINDOW && self.code.lds.len() + 1 < MAX_LOCAL_OBJECTS =>
            {
                let is_poison = initializer.is_some_and(|id| matches!(self.module[id].kind, Const::Poison));
                self.code.lds.push(LdsVariable { size: size as usize, is_poison });
                Window::Local(self.code.lds.len()).base()
            }
            (AddrSpace::FLAT | AddrSpace::GLOBAL | AddrSpace::CONSTANT, Some(_))
                if size <= MAX_STATIC_BYTES =>
            {
                let index = self.code.statics.len();
                self.code.statics.push(Default::default());
                self.pending.push_back(Item::Initializer(id, index));
                Window::Static(Window::RUNTIME_STATICS + index).base()
            }
            _ => {
                return unsupported(format!(
                    "`@{}`, which is external, too large or in an unknown space",
                    global.name
                ));
            }
        };
        self.global_addresses.insert(id, address);
        Ok(address)
    }

    pub(super) fn initialize(&mut self, id: GlobalId, index: usize) -> Lowered<()> {
        let global = &self.module[id];
        self.line = global.line;
        let mut contents = Contents::default();
        contents.reset(self.module.types.alloc_size(global.ty) as usize, self.code.undef);
        if let Some(initializer) = global.initializer {
            self.write_constant(&mut contents, 0, initializer)?;
        }
        let is_constant = global.kind == GlobalKind::Constant || global.addr_space == AddrSpace::CONSTANT;
        let sharing = if is_constant { Sharing::ReadOnly } else { Sharing::Shared };
        self.code.statics[index] = Static { name: global.name.clone(), contents, sharing };
        Ok(())
    }

    fn write_constant(&mut self, contents: &mut Contents, offset: usize, id: ConstId) -> Lowered<()> {
        let (types, constant) = (&self.module.types, &self.module[id]);
        let range = offset..offset + types.store_size(constant.ty) as usize;
        match &constant.kind {
            Const::Undef => {}
            Const::Poison => contents.poison(range),
            Const::Zero => _ = contents.make_exact(range),
            Const::Bytes(bytes) => {
                contents.make_exact(range.clone());
                contents.bytes[range].copy_from_slice(bytes);
            }
            Const::Aggregate(members) => {
                for (index, &member) in members.iter().enumerate() {
                    let bits = self.member_offset(constant.ty, index as u64);
                    if !bits.is_multiple_of(8) {
                        return unsupported("an initializer with a vector of partial bytes");
                    }
                    self.write_constant(contents, offset + bits as usize / 8, member)?;
                }
            }
            kind => {
                let value = match literal(kind) {
                    Some(value) => value,
                    None => self.scalar(id.into()).map(|slot| self.known(slot).unwrap_or(Value::UNDEF))?,
                };
                contents.write(offset, self.element_type(constant.ty)?, value);
            }
        }
        Ok(())
    }
}

/// The value in every scalar of a simple constant.
fn literal(kind: &Const) -> Option<Value> {
    match *kind {
        Const::Int(bits) | Const::Float(bits) => Some(Value::exact(bits)),
        Const::Zero => Some(Value::default()),
        Const::Undef => Some(Value::UNDEF),
        Const::Poison => Some(Value::POISON),
        _ => None,
    }
}
