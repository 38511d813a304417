//! Reads instructions. It works out each result's type, and leaves other checks of types to validation.

use smallvec::SmallVec;

use super::lexer::Token;
use super::{Parser, Result};
use crate::model::FLAG_KEYWORDS;
use crate::{
    AddrSpace, Atomic, BinaryOp, CastOp, Const, ConstId, Flags, FloatPredicate, Inst, IntPredicate, Op,
    Ordering, RmwOp, TypeId, Value,
};

/// An operation, and the type of its result.
type Parsed = Result<(Op, TypeId)>;

/// The reader of what follows an opcode and its flags.
fn reader<'a>(opcode: &str) -> Option<fn(&mut Parser<'a>) -> Parsed> {
    Some(match opcode {
        "fneg" => |parser| parser.unary(Op::FNeg),
        "freeze" => |parser| parser.unary(Op::Freeze),
        "icmp" => Parser::icmp,
        "fcmp" => Parser::fcmp,
        "select" => Parser::select,
        "phi" => Parser::phi,
        "extractelement" => Parser::extract_element,
        "insertelement" => Parser::insert_element,
        "shufflevector" => Parser::shuffle_vector,
        "extractvalue" => Parser::extract_value,
        "insertvalue" => Parser::insert_value,
        "alloca" => Parser::alloca,
        "getelementptr" => Parser::get_element_ptr,
        "atomicrmw" => Parser::atomic_rmw,
        "cmpxchg" => Parser::cmpxchg,
        "fence" => |parser| Ok((Op::Fence(parser.atomic()?), TypeId::VOID)),
        "call" => Parser::call,
        "callbr" => Parser::call_that_branches,
        "ret" => Parser::ret,
        "br" => Parser::br,
        "switch" => Parser::switch,
        "unreachable" => |_| Ok((Op::Unreachable, TypeId::VOID)),
        _ => return None,
    })
}

fn is_unsupported_opcode(word: &str) -> bool {
    matches!(word, "invoke" | "indirectbr" | "resume" | "landingpad" | "va_arg")
        || matches!(word, "catchswitch" | "catchret" | "catchpad" | "cleanupret" | "cleanuppad")
}

/// Whether an instruction can start with this word.
pub fn is_opcode(word: &str) -> bool {
    matches!(word, "load" | "store" | "tail" | "musttail" | "notail")
        || reader(word).is_some()
        || BinaryOp::from_keyword(word).is_some()
        || CastOp::from_keyword(word).is_some()
        || is_unsupported_opcode(word)
}

fn flag(word: &str) -> Option<Flags> {
    FLAG_KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, flag)| flag)
}

impl Parser<'_> {
    pub(super) fn instruction(&mut self) -> Result<Inst> {
        let tail = self.eat_keyword(|word| flag(word).filter(|flag| Flags::TAIL_KINDS.contains(*flag)));
        let start = self.peek();
        let opcode = self.peek_word();
        if !is_opcode(opcode) || (tail.is_some() && opcode != "call") {
            return Err(self.expected("an instruction"));
        }
        self.next();
        let atomic = matches!(opcode, "load" | "store") && self.eat_word("atomic");
        let flags = self.flags() | tail.unwrap_or_default();
        let (op, ty) = if let Some(op) = BinaryOp::from_keyword(opcode) {
            let (lhs, rhs) = self.same_typed_pair()?;
            (Op::Binary { op, lhs, rhs }, self.type_of(lhs))
        } else if let Some(op) = CastOp::from_keyword(opcode) {
            let value = self.typed_value()?;
            self.expect_word("to")?;
            (Op::Cast { op, value }, self.value_type()?)
        } else {
            match (opcode, reader(opcode)) {
                ("load", _) => self.load(atomic)?,
                ("store", _) => self.store(atomic)?,
                (_, Some(read)) => read(self)?,
                _ => return Err(self.unsupported(start, &format!("`{opcode}`"))),
            }
        };
        let mut inst = Inst::new(op, ty, start.line);
        inst.flags = flags;
        Ok(inst)
    }

    /// The flags after an opcode.
    pub(super) fn flags(&mut self) -> Flags {
        let after_opcode = |word: &str| flag(word).filter(|flag| !Flags::TAIL_KINDS.contains(*flag));
        std::iter::from_fn(|| self.eat_keyword(after_opcode)).collect()
    }

    /// `T a, b`
    fn same_typed_pair(&mut self) -> Result<(Value, Value)> {
        let lhs = self.typed_value()?;
        self.expect(b',')?;
        Ok((lhs, self.value(self.type_of(lhs))?))
    }

    /// `, T a`
    fn further_value(&mut self) -> Result<Value> {
        self.expect(b',')?;
        self.typed_value()
    }

    /// `scalar`, or a vector of them as long as `shape` if that is a vector.
    fn shaped_like(&mut self, shape: TypeId, scalar: TypeId) -> TypeId {
        self.module.types.vector_len(shape).map_or(scalar, |len| self.module.types.vector(len, scalar))
    }

    fn unary(&mut self, op: fn(Value) -> Op) -> Parsed {
        let value = self.typed_value()?;
        Ok((op(value), self.type_of(value)))
    }

    fn icmp(&mut self) -> Parsed {
        let predicate = self.keyword(IntPredicate::from_keyword, "an integer predicate")?;
        let (lhs, rhs) = self.same_typed_pair()?;
        Ok((Op::ICmp { predicate, lhs, rhs }, self.shaped_like(self.type_of(lhs), TypeId::I1)))
    }

    fn fcmp(&mut self) -> Parsed {
        let predicate = self.keyword(FloatPredicate::from_keyword, "a float predicate")?;
        let (lhs, rhs) = self.same_typed_pair()?;
        Ok((Op::FCmp { predicate, lhs, rhs }, self.shaped_like(self.type_of(lhs), TypeId::I1)))
    }

    fn select(&mut self) -> Parsed {
        let (condition, if_true, if_false) =
            (self.typed_value()?, self.further_value()?, self.further_value()?);
        Ok((Op::Select { condition, if_true, if_false }, self.type_of(if_true)))
    }

    fn phi(&mut self) -> Parsed {
        let ty = self.value_type()?;
        let mut incoming = Vec::new();
        let mut more = self.is_at(b'[');
        while more {
            self.expect(b'[')?;
            let value = self.value(ty)?;
            self.expect(b',')?;
            incoming.push((self.block_name()?, value));
            self.expect(b']')?;
            more = self.eat_operand_comma();
        }
        Ok((Op::Phi(incoming), ty))
    }

    fn extract_element(&mut self) -> Parsed {
        let (vector, index) = (self.typed_value()?, self.further_value()?);
        Ok((Op::ExtractElement { vector, index }, self.module.types.scalar(self.type_of(vector))))
    }

    fn insert_element(&mut self) -> Parsed {
        let (vector, element, index) = (self.typed_value()?, self.further_value()?, self.further_value()?);
        Ok((Op::InsertElement { vector, element, index }, self.type_of(vector)))
    }

    fn shuffle_vector(&mut self) -> Parsed {
        let (lhs, rhs) = (self.typed_value()?, self.further_value()?);
        self.expect(b',')?;
        let start = self.peek();
        let constant = self.typed_constant()?;
        self.count_vector_elements(self.module[constant].ty)?;
        let mask = self.shuffle_mask(constant);
        let mask =
            mask.ok_or_else(|| self.malformed(start, "a shuffle's mask is a constant vector of `i32`"))?;
        let element = self.module.types.scalar(self.type_of(lhs));
        let ty = self.shaped_like(self.module[constant].ty, element);
        Ok((Op::ShuffleVector { lhs, rhs, mask }, ty))
    }

    fn shuffle_mask(&self, constant: ConstId) -> Option<Box<[Option<u32>]>> {
        let mask = &self.module[constant];
        let len = self
            .module
            .types
            .vector_len(mask.ty)
            .filter(|_| self.module.types.scalar(mask.ty) == TypeId::I32)?;
        let element = |&element: &ConstId| match self.module[element].kind {
            Const::Int(index) => Some(Some(index as u32)),
            Const::Undef | Const::Poison => Some(None),
            _ => None,
        };
        match &mask.kind {
            Const::Aggregate(elements) => elements.iter().map(element).collect(),
            Const::Undef | Const::Poison => Some(vec![None; len as usize].into()),
            _ => None,
        }
    }

    /// `, 1, 2`, and the type of the member that they name.
    fn member_path(&mut self, aggregate: Value) -> Result<(SmallVec<[u32; 2]>, TypeId)> {
        let (mut indices, mut ty) = (SmallVec::new(), self.type_of(aggregate));
        self.expect(b',')?;
        while indices.is_empty() || self.eat_operand_comma() {
            let token = self.peek();
            let index: u32 = self.number()?;
            ty = self.member_type(token, ty, index.into())?;
            indices.push(index);
        }
        Ok((indices, ty))
    }

    fn member_type(&self, token: Token, ty: TypeId, index: u64) -> Result<TypeId> {
        let types = &self.module.types;
        let exists = types.is_aggregate(ty) && types.member_count(ty) > Some(index);
        types.member(ty, index).filter(|_| exists).ok_or_else(|| {
            self.malformed(token, format!("`{}` has no member {index}", self.module.display_type(ty)))
        })
    }

    fn extract_value(&mut self) -> Parsed {
        let aggregate = self.typed_value()?;
        let (indices, ty) = self.member_path(aggregate)?;
        Ok((Op::ExtractValue { aggregate, indices }, ty))
    }

    fn insert_value(&mut self) -> Parsed {
        let (aggregate, element) = (self.typed_value()?, self.further_value()?);
        let (indices, _) = self.member_path(aggregate)?;
        Ok((Op::InsertValue { aggregate, element, indices }, self.type_of(aggregate)))
    }

    pub(super) fn alignment(&mut self) -> Result<u64> {
        let power_of_two =
            |word: &str| word.parse().ok().filter(|&n: &u64| n.is_power_of_two() && n <= 1 << 32);
        self.keyword(power_of_two, "an alignment, which is a power of two")
    }

    /// An optional `, align N`.
    fn alignment_or(&mut self, default: u64) -> Result<u64> {
        if self.eat_clause("align") { self.alignment() } else { Ok(default) }
    }

    fn alloca(&mut self) -> Parsed {
        let allocated = self.value_type()?;
        let has_count =
            !matches!(self.text(self.peek_second()), "align" | "addrspace") && self.eat_operand_comma();
        let count = has_count.then(|| self.typed_value()).transpose()?;
        let align = self.alignment_or(self.module.types.align(allocated))?;
        let space = if self.eat_clause("addrspace") { self.addr_space_number()? } else { AddrSpace::FLAT };
        Ok((Op::Alloca { allocated, count, align }, self.module.types.ptr(space)))
    }

    fn get_element_ptr(&mut self) -> Parsed {
        let (source, base) = (self.ty()?, self.further_value()?);
        let (mut indices, mut ty) = (SmallVec::new(), self.type_of(base));
        while self.eat_operand_comma() {
            let index = self.typed_value()?;
            if self.module.types.vector_len(ty).is_none() {
                ty = self.shaped_like(self.type_of(index), ty);
            }
            indices.push(index);
        }
        Ok((Op::GetElementPtr { source, base, indices }, ty))
    }

    /// `syncscope("name") ordering`
    fn atomic(&mut self) -> Result<Atomic> {
        let mut scope = Box::default();
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            scope = self.string()?.into();
            self.expect(b')')?;
        }
        Ok(Atomic { ordering: self.ordering()?, scope })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.keyword(Ordering::from_keyword, "a memory ordering")
    }

    fn load(&mut self, is_atomic: bool) -> Parsed {
        let (ty, ptr) = (self.value_type()?, self.further_value()?);
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        Ok((Op::Load { ptr, align: self.alignment_or(self.module.types.align(ty))?, atomic }, ty))
    }

    fn store(&mut self, is_atomic: bool) -> Parsed {
        let (value, ptr) = (self.typed_value()?, self.further_value()?);
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        let align = self.alignment_or(self.module.types.align(self.type_of(value)))?;
        Ok((Op::Store { value, ptr, align, atomic }, TypeId::VOID))
    }

    /// A read-modify-write is aligned to its size unless it says otherwise.
    fn atomic_alignment(&mut self, ty: TypeId) -> Result<u64> {
        self.alignment_or(self.module.types.store_size(ty).checked_next_power_of_two().unwrap_or(1))
    }

    fn atomic_rmw(&mut self) -> Parsed {
        let op = self.keyword(RmwOp::from_keyword, "an atomic operation")?;
        let (ptr, value, atomic) = (self.typed_value()?, self.further_value()?, self.atomic()?);
        let ty = self.type_of(value);
        Ok((Op::AtomicRmw { op, ptr, value, align: self.atomic_alignment(ty)?, atomic }, ty))
    }

    fn cmpxchg(&mut self) -> Parsed {
        let (ptr, expected, new) = (self.typed_value()?, self.further_value()?, self.further_value()?);
        let (atomic, failure, ty) = (self.atomic()?, self.ordering()?, self.type_of(expected));
        let op = Op::CmpXchg { ptr, expected, new, align: self.atomic_alignment(ty)?, atomic, failure };
        Ok((op, self.module.types.literal_struct(&[ty, TypeId::I1])))
    }

    fn ret(&mut self) -> Parsed {
        let ty = self.ty()?;
        Ok((Op::Ret((ty != TypeId::VOID).then(|| self.value(ty)).transpose()?), TypeId::VOID))
    }

    fn br(&mut self) -> Parsed {
        if self.peek_word() == "label" {
            return Ok((Op::Br(self.label()?), TypeId::VOID));
        }
        let (condition, if_true, if_false) =
            (self.typed_value()?, self.further_label()?, self.further_label()?);
        Ok((Op::CondBr { condition, if_true, if_false }, TypeId::VOID))
    }

    fn further_label(&mut self) -> Result<crate::BlockId> {
        self.expect(b',')?;
        self.label()
    }

    fn switch(&mut self) -> Parsed {
        let (value, default) = (self.typed_value()?, self.further_label()?);
        let mut cases = Vec::new();
        self.expect(b'[')?;
        while !self.eat(b']') {
            cases.push((self.typed_constant()?, self.further_label()?));
        }
        Ok((Op::Switch { value, default, cases }, TypeId::VOID))
    }
}
