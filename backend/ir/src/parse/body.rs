//! Reads a function's blocks, and resolves the names of its values.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::{Parser, Result};
use crate::{BlockId, DebugRecord, Function, Inst, InstId, Op, TypeId, Value};

pub struct Body<'a> {
    function: Function,
    locals: FxHashMap<LocalName<'a>, Local>,
    /// The lowest number that an unnamed value or block may take.
    next_number: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum LocalName<'a> {
    Number(u32),
    Word(Cow<'a, str>),
}

#[derive(Clone, Copy)]
struct Local {
    entity: Entity,
    /// Its first use, for as long as it has no definition.
    forward_use: Option<Token>,
}

#[derive(Clone, Copy)]
enum Entity {
    Value(Value),
    Block(BlockId),
}

impl LocalName<'_> {
    fn word(&self) -> Option<Box<str>> {
        match self {
            Self::Word(word) => Some(word.as_ref().into()),
            Self::Number(_) => None,
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn function_body(&mut self, function: Function, params: &[Option<Token>]) -> Result<Function> {
        let locals = FxHashMap::with_capacity_and_hasher(64, Default::default());
        self.body = Some(Body { function, locals, next_number: 0 });
        for (&token, index) in params.iter().zip(0..) {
            let (name, _) = self.new_name(token)?;
            self.body().function.params[index as usize].name = name.word();
            self.define(name, Entity::Value(Value::Param(index)));
        }
        self.expect(b'{')?;
        let mut order = vec![self.block()?];
        while !self.eat(b'}') {
            match self.peek_word() {
                "uselistorder" => self.skip_line(),
                _ => order.push(self.block()?),
            }
        }
        let Body { mut function, locals, .. } = self.body.take().expect("the body was just read");
        if let Some(token) =
            locals.values().filter_map(|local| local.forward_use).min_by_key(|token| token.start)
        {
            return Err(self.malformed(token, format!("`{}` is not defined", self.text(token))));
        }
        function.set_blocks(order);
        Ok(function)
    }

    fn body(&mut self) -> &mut Body<'a> {
        self.body.as_mut().expect("only a function's body holds local names")
    }

    fn block(&mut self) -> Result<BlockId> {
        let start = self.peek();
        let label = (start.kind == Kind::Label).then(|| self.next());
        let (name, earlier) = self.new_name(label)?;
        let block = match earlier {
            Some(Entity::Block(block)) => block,
            Some(Entity::Value(_)) => return Err(self.malformed(start, "this block was used as a value")),
            None => self.body().function.create_block(),
        };
        let header = &mut self.body().function[block];
        (header.name, header.line) = (name.word(), start.line);
        self.define(name, Entity::Block(block));
        let mut insts = Vec::new();
        loop {
            let mut inst = self.statement()?;
            insts.push(inst);
            if self.body().function[inst].as_call().is_some() && self.eat_word("to") {
                let branch = self.labels_of_call()?;
                inst = self.body().function.create_inst(branch);
                insts.push(inst);
            }
            let function = &mut self.body().function;
            if function[inst].op.is_terminator() {
                function.set_insts(block, insts);
                return Ok(block);
            }
        }
    }

    /// An instruction, with its name and the debug records before it.
    fn statement(&mut self) -> Result<InstId> {
        let mut records = Vec::new();
        loop {
            let start = self.peek();
            if start.kind == Kind::Hash {
                records.push(self.debug_record()?);
            } else if let Some(record) = self.debug_call()? {
                records.push(record);
            } else {
                return self.named_instruction(start, records);
            }
        }
    }

    fn named_instruction(&mut self, start: Token, debug_records: Vec<DebugRecord>) -> Result<InstId> {
        let token = (start.kind == Kind::Local).then(|| self.next());
        token.map_or(Ok(()), |_| self.expect(b'='))?;
        let mut inst = self.instruction()?;
        (inst.line, inst.debug_records) = (start.line, debug_records);
        while self.eat(b',') {
            inst.metadata.0.push(self.attachment()?);
        }
        if inst.ty == TypeId::VOID {
            token.map_or(Ok(()), |token| {
                Err(self.malformed(token, "this instruction gives no value to name"))
            })?;
            return Ok(self.body().function.create_inst(inst));
        }
        let (name, earlier) = self.new_name(token)?;
        inst.name = name.word();
        let id = match earlier {
            None => self.body().function.create_inst(inst),
            Some(Entity::Value(Value::Inst(id))) => {
                let used_as = self.body().function[id].ty;
                self.check_type(start, inst.ty, used_as)?;
                self.body().function[id] = inst;
                id
            }
            Some(_) => return Err(self.malformed(start, "this value was used as a block")),
        };
        self.define(name, Entity::Value(id.into()));
        Ok(id)
    }

    fn local_name(&self, token: Token) -> Result<LocalName<'a>> {
        let text = self.bare(token);
        let number = text.as_bytes()[0].is_ascii_digit().then(|| text.parse().ok()).flatten();
        number.map_or_else(|| self.name(token).map(LocalName::Word), |number| Ok(LocalName::Number(number)))
    }

    /// The name of a definition, numbered in turn if it has no token, and what its earlier uses made.
    fn new_name(&mut self, token: Option<Token>) -> Result<(LocalName<'a>, Option<Entity>)> {
        let next_number = self.body().next_number;
        let name = token.map_or(Ok(LocalName::Number(next_number)), |token| self.local_name(token))?;
        let token = token.unwrap_or(self.peek());
        let earlier = self.body().locals.get(&name).copied();
        if earlier.is_some_and(|local| local.forward_use.is_none()) {
            return Err(self.defined_twice(token));
        }
        if let LocalName::Number(number) = name {
            if number < next_number {
                return Err(self.malformed(token, format!("expected a number of at least {next_number}")));
            }
            self.body().next_number = number.saturating_add(1);
        }
        Ok((name, earlier.map(|local| local.entity)))
    }

    fn define(&mut self, name: LocalName<'a>, entity: Entity) {
        self.body().locals.insert(name, Local { entity, forward_use: None });
    }

    /// What the next `%name` stands for. `create` makes a stand-in for one that is not yet defined.
    fn local(&mut self, create: impl FnOnce(&mut Function) -> Entity) -> Result<(Token, Entity)> {
        let token = self.expect_kind(Kind::Local, "a local name")?;
        let name = self.local_name(token)?;
        let Some(Body { function, locals, .. }) = &mut self.body else {
            return Err(self.malformed(token, "a local name is not allowed outside a function"));
        };
        let local = locals
            .entry(name)
            .or_insert_with(|| Local { entity: create(function), forward_use: Some(token) });
        Ok((token, local.entity))
    }

    pub(super) fn block_name(&mut self) -> Result<BlockId> {
        match self.local(|function| Entity::Block(function.create_block()))? {
            (_, Entity::Block(block)) => Ok(block),
            (token, _) => Err(self.malformed(token, format!("`{}` is not a block", self.text(token)))),
        }
    }

    /// `label %name`
    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect_word("label")?;
        self.block_name()
    }

    pub(super) fn value(&mut self, ty: TypeId) -> Result<Value> {
        if self.peek().kind != Kind::Local {
            return self.constant(ty).map(Value::Const);
        }
        let stand_in = |function: &mut Function| function.create_inst(Inst::new(Op::Unreachable, ty, 0));
        match self.local(|function| Entity::Value(stand_in(function).into()))? {
            (token, Entity::Value(value)) => self.check_type(token, self.type_of(value), ty).map(|()| value),
            (token, _) => Err(self.malformed(token, format!("`{}` is not a value", self.text(token)))),
        }
    }

    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    pub(super) fn type_of(&self, value: Value) -> TypeId {
        match (&self.body, value) {
            (_, Value::Const(constant)) => self.module[constant].ty,
            (Some(body), _) => self.module.type_of(&body.function, value),
            (None, _) => TypeId::VOID,
        }
    }

    fn check_type(&self, token: Token, actual: TypeId, used_as: TypeId) -> Result<()> {
        if actual == used_as {
            return Ok(());
        }
        let [actual, used_as] = [actual, used_as].map(|ty| self.module.display_type(ty));
        Err(self.malformed(
            token,
            format!("`{}` has type `{actual}`, but is used as `{used_as}`", self.text(token)),
        ))
    }
}
