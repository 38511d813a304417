//! Reads types.

use super::lexer::{Kind, Token};
use super::{Parser, Result};
use crate::print::Name;
use crate::{AddrSpace, FloatKind, StructType, Type, TypeId, limits};

/// A `%name = type ...`, which is read where it is first used.
#[derive(Clone, Copy)]
pub enum NamedType {
    /// Its body starts at the token with this index.
    Unread(usize),
    Reading,
    /// `end` is the index of the token after its body.
    Read {
        ty: TypeId,
        end: usize,
    },
}

/// Whether a type can start with this word.
pub fn starts_type(word: &str) -> bool {
    matches!(word, "void" | "ptr" | "metadata" | "token" | "label" | "target")
        || FloatKind::from_keyword(word).is_some()
        || int_width(word).is_some()
}

fn int_width(word: &str) -> Option<u64> {
    word.strip_prefix('i')?.parse().ok().filter(|&bits| bits > 0)
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let mut ty = self.type_without_suffix()?;
        loop {
            ty = match self.peek().kind {
                Kind::Punct(b'(') => self.nested(|parser| parser.function_type(ty))?,
                Kind::Punct(b'*') | Kind::Word if self.is_at_pointer_suffix() => {
                    let space = self.addr_space()?;
                    self.expect(b'*')?;
                    self.module.types.ptr(space)
                }
                _ => return Ok(ty),
            };
        }
    }

    /// A type that a value can have.
    pub(super) fn value_type(&mut self) -> Result<TypeId> {
        let start = self.peek();
        let ty = self.ty()?;
        match self.module[ty] {
            Type::Void | Type::Function { .. } => {
                Err(self
                    .malformed(start, format!("no value has the type `{}`", self.module.display_type(ty))))
            }
            _ => Ok(ty),
        }
    }

    /// An optional `addrspace(N)`.
    pub(super) fn addr_space(&mut self) -> Result<AddrSpace> {
        if self.eat_word("addrspace") { self.addr_space_number() } else { Ok(AddrSpace::FLAT) }
    }

    pub(super) fn addr_space_number(&mut self) -> Result<AddrSpace> {
        self.expect(b'(')?;
        let space = match self.text(self.peek()) {
            "\"A\"" => AddrSpace::PRIVATE,
            "\"G\"" => AddrSpace::GLOBAL,
            "\"P\"" => AddrSpace::FLAT,
            number => AddrSpace(number.parse().map_err(|_| self.expected("an address space"))?),
        };
        self.next();
        self.expect(b')')?;
        Ok(space)
    }

    /// Whether the `*` or `addrspace(N)*` of a typed pointer comes next.
    fn is_at_pointer_suffix(&self) -> bool {
        self.is_at(b'*') || self.peek_word() == "addrspace"
    }

    fn type_without_suffix(&mut self) -> Result<TypeId> {
        let start = self.peek();
        let ty = match (start.kind, self.peek_word()) {
            (Kind::Word, word) if starts_type(word) => return self.word_type(word),
            (Kind::Local, _) => {
                self.next();
                return self.named_type(start).map(|(ty, _)| ty);
            }
            (Kind::Punct(b'[' | b'<' | b'{'), _) => self.nested(|parser| parser.compound_type())?,
            _ => return Err(self.expected("a type")),
        };
        self.intern_compound(ty)
    }

    fn word_type(&mut self, word: &str) -> Result<TypeId> {
        let start = self.next();
        let ty = match word {
            "i1" => return Ok(TypeId::I1),
            "i32" => return Ok(TypeId::I32),
            "i64" => return Ok(TypeId::I64),
            "void" => return Ok(TypeId::VOID),
            "ptr" => Type::Ptr(self.addr_space()?),
            "metadata" => Type::Metadata,
            "token" => Type::Token,
            "target" if self.is_at(b'(') => {
                self.bracketed()?;
                Type::Opaque(self.text_since(start).into())
            }
            _ => match (int_width(word), FloatKind::from_keyword(word)) {
                (Some(bits), _) => {
                    self.within_limit("an integer's width", bits, limits::INT_BITS.into())?;
                    Type::Int(bits as u32)
                }
                (_, Some(kind)) => Type::Float(kind),
                _ => return Err(self.malformed(start, format!("`{word}` is not allowed here"))),
            },
        };
        Ok(self.module.types.intern(ty))
    }

    fn intern_compound(&mut self, ty: Type) -> Result<TypeId> {
        let ty = self.module.types.intern(ty);
        self.within_limit("nesting", self.module.types.depth(ty).into(), limits::NESTING.into())?;
        Ok(ty)
    }

    fn compound_type(&mut self) -> Result<Type> {
        if self.eat(b'[') {
            let (len, element) = self.length_and_element()?;
            self.expect(b']')?;
            return Ok(Type::Array { len, element });
        }
        let packed = self.eat(b'<');
        let ty = match self.eat(b'{') {
            true => Type::Struct(StructType {
                name: None,
                fields: self.list(b'}', Self::value_type)?.into(),
                packed,
            }),
            false => self.vector_type()?,
        };
        if packed {
            self.expect(b'>')?;
        }
        Ok(ty)
    }

    fn vector_type(&mut self) -> Result<Type> {
        let start = self.peek();
        if self.peek_word() == "vscale" {
            return Err(self.unsupported(start, "a scalable vector"));
        }
        let (len, element) = self.length_and_element()?;
        self.within_limit("a vector's length", len, limits::VECTOR_LEN.into())?;
        if len == 0 || !matches!(self.module[element], Type::Int(_) | Type::Float(_) | Type::Ptr(_)) {
            return Err(self.malformed(start, "a vector holds one or more integers, floats or pointers"));
        }
        Ok(Type::Vector { len: len as u32, element })
    }

    fn length_and_element(&mut self) -> Result<(u64, TypeId)> {
        let len = self.number()?;
        self.expect_word("x")?;
        Ok((len, self.value_type()?))
    }

    fn function_type(&mut self, ret: TypeId) -> Result<TypeId> {
        let open = self.next();
        if matches!(self.module[ret], Type::Function { .. }) {
            return Err(self.malformed(open, "a function cannot return a function"));
        }
        let params =
            self.list(b')', |parser| (!parser.eat_word("...")).then(|| parser.value_type()).transpose())?;
        let variadic = params.contains(&None);
        Ok(self.module.types.intern(Type::Function {
            ret,
            params: params.into_iter().flatten().collect(),
            variadic,
        }))
    }

    /// The type that a name stands for, and the index of the token after its definition.
    pub(super) fn named_type(&mut self, token: Token) -> Result<(TypeId, usize)> {
        let name = self.name(token)?;
        let body = match self.named_types.get(&name) {
            Some(&NamedType::Read { ty, end }) => return Ok((ty, end)),
            // What a typed pointer points to is dropped, so it need not be read.
            Some(_) if self.is_at_pointer_suffix() => return Ok((TypeId::I8, self.at)),
            Some(&NamedType::Unread(body)) => body,
            Some(NamedType::Reading) => {
                return Err(self.malformed(token, format!("`%{name}` contains itself")));
            }
            None => return Err(self.malformed(token, format!("the type `%{name}` is not defined"))),
        };
        self.named_types.insert(name.clone(), NamedType::Reading);
        let resume = std::mem::replace(&mut self.at, body);
        let ty = self.nested(|parser| parser.type_definition(&name))?;
        let end = std::mem::replace(&mut self.at, resume);
        self.named_types.insert(name, NamedType::Read { ty, end });
        Ok((ty, end))
    }

    fn type_definition(&mut self, name: &str) -> Result<TypeId> {
        if self.eat_word("opaque") {
            return Ok(self.module.types.intern(Type::Opaque(format!("%{}", Name::global(name)).into())));
        }
        let is_struct =
            self.is_at(b'{') || (self.is_at(b'<') && self.peek_second().kind == Kind::Punct(b'{'));
        if !is_struct {
            return self.value_type();
        }
        let mut ty = self.compound_type()?;
        if let Type::Struct(body) = &mut ty {
            body.name = Some(name.into());
        }
        self.intern_compound(ty)
    }
}
