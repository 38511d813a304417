//! Lays out the initial contents of global variables.

use std::fmt;

use wavecheck_ir::{CastOp, Const, ConstId, Module, Op, Type, TypeId, Value};

use super::text::symbol_name;

/// The directives that spell a constant.
#[derive(Default)]
pub struct Contents {
    pieces: Vec<Piece>,
    size: u64,
}

enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    /// A symbol and an offset from it.
    Address(String, i64),
}

impl Contents {
    /// `None` if the constant holds an expression that a relocation cannot express.
    pub fn of(module: &Module, constant: ConstId) -> Option<Self> {
        let mut contents = Self::default();
        contents.add(module, constant)?;
        contents.pad_to(module.types.alloc_size(module[constant].ty).max(1));
        Some(contents)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn is_zero(&self) -> bool {
        self.pieces.iter().all(|piece| matches!(piece, Piece::Zeros(_)))
    }

    pub fn has_addresses(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Address(..)))
    }

    fn add(&mut self, module: &Module, constant: ConstId) -> Option<()> {
        let (types, ty) = (&module.types, module[constant].ty);
        let size = types.store_size(ty) as usize;
        match &module[constant].kind {
            Const::Zero | Const::Undef | Const::Poison => {}
            Const::Int(bits) | Const::Float(bits) => {
                self.push_bytes(bits.to_le_bytes().into_iter().take(size))
            }
            Const::WideInt(words) => {
                self.push_bytes(words.iter().flat_map(|word| word.to_le_bytes()).take(size))
            }
            Const::Bytes(bytes) => self.push_bytes(bytes.iter().copied()),
            Const::Aggregate(members) if !types.bits(types.scalar(ty)).is_multiple_of(8) => {
                self.push_bytes(packed(module, members, types.bits(types.scalar(ty)) as usize));
            }
            Const::Aggregate(members) => {
                let start = self.size;
                for (&member, index) in members.iter().zip(0..) {
                    self.pad_to(start.saturating_add(member_offset(module, ty, index)?));
                    self.add(module, member)?;
                }
            }
            _ => match address(module, constant)? {
                (None, value) => self.push_bytes(value.to_le_bytes().into_iter().take(size)),
                (Some(symbol), offset) if size == 8 => {
                    self.pieces.push(Piece::Address(symbol_name(symbol).into_owned(), offset));
                    self.size += 8;
                }
                _ => return None,
            },
        }
        Some(())
    }

    fn push_bytes(&mut self, bytes: impl IntoIterator<Item = u8>) {
        if !matches!(self.pieces.last(), Some(Piece::Bytes(_))) {
            self.pieces.push(Piece::Bytes(Vec::new()));
        }
        if let Some(Piece::Bytes(run)) = self.pieces.last_mut() {
            let before = run.len();
            run.extend(bytes);
            self.size += (run.len() - before) as u64;
        }
    }

    fn pad_to(&mut self, size: u64) {
        if size > self.size {
            self.pieces.push(Piece::Zeros(size - self.size));
            self.size = size;
        }
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Zeros(count) => writeln!(f, "\t.zero {count}"),
            Piece::Address(symbol, offset) => writeln!(f, "\t.quad {symbol}{offset:+}"),
            Piece::Bytes(bytes) => bytes.chunks(16).try_for_each(|row| {
                write!(f, "\t.byte {}", row[0])?;
                row[1..].iter().try_for_each(|byte| write!(f, ", {byte}"))?;
                writeln!(f)
            }),
        })
    }
}

/// The bytes of a vector whose elements are not whole bytes.
fn packed(module: &Module, elements: &[ConstId], width: usize) -> Vec<u8> {
    let mut bytes = vec![0; (elements.len() * width).div_ceil(8)];
    for (index, &element) in elements.iter().enumerate() {
        let value = module.as_uint(element).unwrap_or(0);
        for at in (0..width.min(128)).filter(|bit| value >> bit & 1 != 0).map(|bit| index * width + bit) {
            bytes[at / 8] |= 1 << (at % 8);
        }
    }
    bytes
}

fn member_offset(module: &Module, ty: TypeId, index: u64) -> Option<u64> {
    match module[ty] {
        Type::Struct(_) => module.types.field_offsets(ty).get(index as usize).copied(),
        Type::Vector { element, .. } => Some(module.types.store_size(element).wrapping_mul(index)),
        _ => Some(module.types.alloc_size(module.types.member(ty, index)?).wrapping_mul(index)),
    }
}

/// An address as an offset, from a symbol or from 0.
pub fn address(module: &Module, constant: ConstId) -> Option<(Option<&str>, i64)> {
    let is_wide = |constant: ConstId| module.types.bits(module[constant].ty) == 64;
    let op = match &module[constant].kind {
        Const::Function(func) => return Some((Some(&module[*func].name), 0)),
        Const::Global(global) if is_wide(constant) => return Some((Some(&module[*global].name), 0)),
        Const::Zero => return Some((None, 0)),
        Const::Int(value) => return Some((None, *value as i64)),
        Const::Expr(op, _) => op,
        _ => return None,
    };
    match &**op {
        Op::Cast { op: CastOp::IntToPtr, value: Value::Const(value) } => address(module, *value),
        Op::Cast { op: CastOp::AddrSpaceCast | CastOp::PtrToInt, value: Value::Const(value) } => {
            address(module, *value).filter(|_| is_wide(*value) && is_wide(constant))
        }
        Op::GetElementPtr { source, base, indices } => {
            let (symbol, mut offset) = address(module, base.as_const()?)?;
            let mut indices = indices.iter().map(|&index| module.as_int(index).map(|index| index as u64));
            let first = indices.next().unwrap_or(Some(0))?;
            offset = offset.wrapping_add_unsigned(first.wrapping_mul(module.types.alloc_size(*source)));
            indices.try_fold(*source, |ty, index| {
                offset = offset.wrapping_add_unsigned(member_offset(module, ty, index?)?);
                module.types.member(ty, index?)
            })?;
            Some((symbol, offset))
        }
        _ => None,
    }
}
