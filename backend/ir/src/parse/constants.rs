//! Reads constants.

use smallvec::SmallVec;

use super::lexer::{Kind, Token};
use super::{Parser, Result, Symbol};
use crate::{
    BinaryOp, CastOp, Const, ConstId, Error, Flags, FloatPredicate, IntPredicate, Op, Type, TypeId, Value,
    float_text, limits,
};

/// Whether a constant can start with this word.
pub fn starts_constant(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+')
        || matches!(word.get(..3), Some("f0x" | "u0x" | "s0x"))
        || matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer")
        || matches!(word, "c" | "splat" | "inf" | "nan" | "qnan" | "snan")
        || is_expression_opcode(word)
        || is_unsupported_constant(word)
}

fn is_expression_opcode(word: &str) -> bool {
    matches!(word, "getelementptr" | "icmp" | "fcmp" | "select" | "extractelement" | "insertelement")
        || CastOp::from_keyword(word).is_some()
        || BinaryOp::from_keyword(word).is_some()
}

fn is_unsupported_constant(word: &str) -> bool {
    matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth" | "shufflevector")
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<ConstId> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Result<ConstId> {
        let token = self.peek();
        match (token.kind, self.peek_word()) {
            (Kind::Global, _) => self.address(ty),
            (Kind::Punct(b'<' | b'[' | b'{'), _) => self.nested(|parser| parser.aggregate(ty)),
            (Kind::Word, "splat") => self.nested(|parser| parser.splat(ty)),
            (Kind::Word, word) if is_expression_opcode(word) => self.nested(|parser| parser.expression(ty)),
            (Kind::Word, word) if is_unsupported_constant(word) => {
                Err(self.unsupported(token, &format!("`{word}`")))
            }
            (Kind::Word, _) => self.literal(ty),
            _ => Err(self.expected("a value")),
        }
    }

    fn literal(&mut self, ty: TypeId) -> Result<ConstId> {
        let token = self.next();
        let kind = match (self.text(token), &self.module[ty]) {
            ("undef", _) => Some(Const::Undef),
            ("poison", _) => Some(Const::Poison),
            ("zeroinitializer", _) | ("null", Type::Ptr(_)) | ("none", Type::Token) => {
                self.count_vector_elements(ty)?;
                return Ok(self.module.const_zero(ty));
            }
            ("true", Type::Int(1)) => Some(Const::Int(1)),
            ("false", Type::Int(1)) => Some(Const::Int(0)),
            ("c", &Type::Array { len, element: TypeId::I8 }) => {
                Some(self.bytes()?).filter(|bytes| bytes.len() as u64 == len).map(Const::Bytes)
            }
            (text, &Type::Int(bits)) => parse_int(text, bits),
            (text, &Type::Float(kind)) => {
                if text.ends_with("nan") && self.is_at(b'(') {
                    self.bracketed()?;
                }
                self.module.has_new_literals |= float_text::is_new(kind, text);
                float_text::parse(kind, self.text_since(token)).map(Const::Float)
            }
            _ => None,
        };
        let kind = kind.ok_or_else(|| self.not_of_type(token, ty))?;
        Ok(self.module.constants.intern(ty, kind))
    }

    fn not_of_type(&self, start: Token, ty: TypeId) -> Error {
        let ty = self.module.display_type(ty);
        self.malformed(start, format!("`{:.40}` is not a value of type `{ty}`", self.text_since(start)))
    }

    pub(super) fn count_vector_elements(&mut self, ty: TypeId) -> Result<()> {
        self.vector_elements += u64::from(self.module.types.vector_len(ty).unwrap_or(0));
        self.within_limit(
            "the total of vector constants' elements",
            self.vector_elements,
            limits::VECTOR_ELEMENTS,
        )
    }

    fn address(&mut self, ty: TypeId) -> Result<ConstId> {
        let token = self.next();
        let name = self.name(token)?;
        let kind = match self.symbols.get(&name) {
            _ if !matches!(self.module[ty], Type::Ptr(_)) => return Err(self.not_of_type(token, ty)),
            Some(&Symbol::Function(func)) => Const::Function(func),
            Some(&Symbol::Global(global)) => Const::Global(global),
            None => return Err(self.malformed(token, format!("`@{name}` is not defined"))),
        };
        Ok(self.module.constants.intern(ty, kind))
    }

    fn splat(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.next();
        self.expect(b'(')?;
        let element = self.typed_constant()?;
        self.expect(b')')?;
        if !matches!(self.module[ty], Type::Vector { element: wanted, .. } if wanted == self.module[element].ty)
        {
            return Err(self.not_of_type(start, ty));
        }
        self.count_vector_elements(ty)?;
        Ok(self.module.const_splat(ty, element))
    }

    fn aggregate(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.peek();
        let (open, close): (&[u8], &[u8]) = match &self.module[ty] {
            Type::Vector { .. } => (b"<", b">"),
            Type::Array { .. } => (b"[", b"]"),
            Type::Struct(body) if body.packed => (b"<{", b"}>"),
            Type::Struct(_) => (b"{", b"}"),
            _ => return Err(self.expected(&format!("a value of type `{}`", self.module.display_type(ty)))),
        };
        open.iter().try_for_each(|&punct| self.expect(punct))?;
        let members = self.list(close[0], Self::typed_constant)?;
        close[1..].iter().try_for_each(|&punct| self.expect(punct))?;
        let types = &self.module.types;
        let fits =
            |(&member, index): (&ConstId, u64)| types.member(ty, index) == Some(self.module[member].ty);
        if types.member_count(ty) != Some(members.len() as u64) || !members.iter().zip(0..).all(fits) {
            return Err(self.not_of_type(start, ty));
        }
        Ok(self.module.constants.intern(ty, Const::Aggregate(members.into())))
    }

    /// `opcode flags (operands)`. Whether the types agree is left to validation.
    fn expression(&mut self, ty: TypeId) -> Result<ConstId> {
        let start = self.next();
        let opcode = self.text(start);
        let flags = self.flags();
        let predicate = if opcode.ends_with("cmp") { Some(self.next()) } else { None };
        let predicate = predicate.map_or("", |token| self.text(token));
        if self.eat_word("inrange") {
            self.bracketed()?;
        }
        self.expect(b'(')?;
        if let Some(op) = CastOp::from_keyword(opcode) {
            return self.cast_expression(start, op, ty);
        }
        let source = if opcode == "getelementptr" { Some(self.ty()?) } else { None };
        source.map_or(Ok(()), |_| self.expect(b','))?;
        let operands = self.list(b')', |parser| {
            parser.eat_word("inrange");
            parser.typed_constant().map(Value::Const)
        })?;
        let op = match (opcode, &operands[..]) {
            ("getelementptr", &[base, ref indices @ ..]) => source.map(|source| Op::GetElementPtr {
                source,
                base,
                indices: SmallVec::from_slice(indices),
            }),
            ("icmp", &[lhs, rhs]) => {
                IntPredicate::from_keyword(predicate).map(|predicate| Op::ICmp { predicate, lhs, rhs })
            }
            ("fcmp", &[lhs, rhs]) => {
                FloatPredicate::from_keyword(predicate).map(|predicate| Op::FCmp { predicate, lhs, rhs })
            }
            ("select", &[condition, if_true, if_false]) => Some(Op::Select { condition, if_true, if_false }),
            ("extractelement", &[vector, index]) => Some(Op::ExtractElement { vector, index }),
            ("insertelement", &[vector, element, index]) => {
                Some(Op::InsertElement { vector, element, index })
            }
            (_, &[lhs, rhs]) => BinaryOp::from_keyword(opcode).map(|op| Op::Binary { op, lhs, rhs }),
            _ => None,
        };
        let op = op.ok_or_else(|| self.malformed(start, format!("wrong operands for `{opcode}`")))?;
        Ok(self.module.constants.intern(ty, Const::Expr(Box::new(op), flags)))
    }

    fn cast_expression(&mut self, start: Token, op: CastOp, ty: TypeId) -> Result<ConstId> {
        let value = self.typed_constant()?;
        self.expect_word("to")?;
        let result = self.value_type()?;
        self.expect(b')')?;
        if result != ty {
            return Err(self.not_of_type(start, ty));
        }
        // Such a cast was between typed pointers.
        if op == CastOp::BitCast && self.module[value].ty == ty {
            return Ok(value);
        }
        let cast = Box::new(Op::Cast { op, value: value.into() });
        Ok(self.module.constants.intern(ty, Const::Expr(cast, Flags::empty())))
    }
}

/// Reads a decimal, `u0x` or `s0x` integer, truncating it to the type as LLVM does.
fn parse_int(text: &str, bits: u32) -> Option<Const> {
    let (radix, digits) = match text.strip_prefix("u0x").or(text.strip_prefix("s0x")) {
        Some(hex) => (16, hex),
        None => (10, text.strip_prefix('-').unwrap_or(text)),
    };
    if digits.is_empty() || digits.len() > limits::INT_BITS as usize {
        return None;
    }
    let mut words: SmallVec<[u64; 2]> = smallvec::smallvec![0; bits.div_ceil(64) as usize];
    let multiply_add = |words: &mut [u64], factor: u32, addend: u32| {
        words.iter_mut().fold(u64::from(addend), |carry, word| {
            let wide = u128::from(*word) * u128::from(factor) + u128::from(carry);
            *word = wide as u64;
            (wide >> 64) as u64
        });
    };
    for digit in digits.chars() {
        multiply_add(&mut words, radix, digit.to_digit(radix)?);
    }
    if text.starts_with('-') {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_add(&mut words, 1, 1);
    }
    // The highest bit that is set in a signed hexadecimal number is its sign.
    if let Some(top) = words.iter().rposition(|&word| word != 0).filter(|_| text.starts_with('s')) {
        words[top] |= u64::MAX << words[top].ilog2();
        words[top + 1..].fill(u64::MAX);
    }
    *words.last_mut()? &= u64::MAX >> (bits.next_multiple_of(64) - bits);
    Some(match words[..] {
        [low] => Const::Int(low.into()),
        [low, high] => Const::Int(u128::from(high) << 64 | u128::from(low)),
        _ => Const::WideInt(words.into_boxed_slice()),
    })
}
