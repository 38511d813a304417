//! Reads calls.

use super::lexer::{Kind, Token};
use super::{Parser, Result, Symbol};
use crate::{
    Arg, Bundle, Call, Callee, Const, DebugRecord, FuncId, Function, InlineAsm, Inst, Metadata, Op, Place,
    Type, TypeId, Value,
};

impl Parser<'_> {
    /// What follows `call` and its flags.
    pub(super) fn call(&mut self) -> Result<(Op, TypeId)> {
        let calling_conv = self.calling_conv()?;
        let ret_attrs = self.return_attributes()?;
        let space = self.addr_space()?;
        let written = self.ty()?;
        let (ret, fixed_args) = match &self.module[written] {
            Type::Function { ret, params, variadic } => (*ret, variadic.then_some(params.len() as u32)),
            _ => (written, None),
        };
        let start = self.peek();
        let callee = if self.eat_word("asm") {
            Some(Callee::Asm(self.inline_asm()?))
        } else if self.is_undeclared_intrinsic(start)? {
            self.next();
            None
        } else {
            let pointer = self.module.types.ptr(space);
            let target = self.value(pointer)?;
            Some(match target.as_const().map(|constant| &self.module[constant].kind) {
                Some(&Const::Function(func)) => Callee::Direct(func),
                _ => Callee::Indirect(target),
            })
        };
        self.expect(b'(')?;
        let args = self.list(b')', Self::argument)?;
        self.check_arguments(start, written, &args)?;
        let callee = match callee {
            Some(callee) => callee,
            None => Callee::Direct(self.declare_intrinsic(start, ret, &args)?),
        };
        let attrs = self.call_attributes()?;
        let bundles = if self.eat(b'[') { self.list(b']', Self::bundle)? } else { Vec::new() };
        Ok((
            Op::Call(Box::new(Call { callee, args, calling_conv, fixed_args, ret_attrs, attrs, bundles })),
            ret,
        ))
    }

    /// The call in a `callbr`. Only those are read that always go on to their first label: `llvm.amdgcn.kill`, whose
    /// other label stands for the lanes that have ended, and asm without an instruction.
    pub(super) fn call_that_branches(&mut self) -> Result<(Op, TypeId)> {
        let start = self.peek();
        let (mut op, ty) = self.call()?;
        let Op::Call(call) = &mut op else { return Ok((op, ty)) };
        match &mut call.callee {
            Callee::Asm(asm) if asm.is_comment() && !asm.text.contains('$') => {
                let is_label = |place: &Place| matches!(place, Place::Choice(codes) if codes[0] == Place::Other("!".into()));
                asm.constraints.0.retain(|constraint| !is_label(&constraint.place));
            }
            &mut Callee::Direct(callee) if self.module[callee].name == "llvm.amdgcn.kill" => {}
            _ => return Err(self.unsupported(start, "a `callbr` that may jump")),
        }
        Ok((op, ty))
    }

    /// The labels of a `callbr`, as a `switch` that has the same edges and takes the first.
    pub(super) fn labels_of_call(&mut self) -> Result<Inst> {
        let (line, default) = (self.peek().line, self.label()?);
        self.expect(b'[')?;
        let others = self.list(b']', Self::label)?;
        let cases = (1..).map(|number| self.module.const_int(TypeId::I32, number)).zip(others).collect();
        let value = self.module.const_int(TypeId::I32, 0).into();
        let mut inst = Inst::new(Op::Switch { value, default, cases }, TypeId::VOID, line);
        while self.eat(b',') {
            inst.metadata.0.push(self.attachment()?);
        }
        Ok(inst)
    }

    fn is_undeclared_intrinsic(&self, token: Token) -> Result<bool> {
        if token.kind != Kind::Global {
            return Ok(false);
        }
        let name = self.name(token)?;
        Ok(name.starts_with("llvm.") && !self.symbols.contains_key(&name))
    }

    fn declare_intrinsic(&mut self, token: Token, ret: TypeId, args: &[Arg]) -> Result<FuncId> {
        let name = self.name(token)?;
        let params: Vec<_> = args.iter().map(|arg| self.type_of(arg.value)).collect();
        let mut function = Function::declaration(&name, ret, &params);
        (function.line, function.implicit) = (token.line, true);
        let func = self.module.functions.push(function);
        self.symbols.insert(name, Symbol::Function(func));
        Ok(func)
    }

    /// Holds the arguments to the function type, where the call spells one out.
    fn check_arguments(&self, callee: Token, written: TypeId, args: &[Arg]) -> Result<()> {
        let Type::Function { params, variadic, .. } = &self.module[written] else { return Ok(()) };
        let count_fits = args.len() == params.len() || (*variadic && args.len() > params.len());
        if count_fits && args.iter().zip(params).all(|(arg, &param)| self.type_of(arg.value) == param) {
            return Ok(());
        }
        Err(self
            .malformed(callee, format!("the arguments do not match `{}`", self.module.display_type(written))))
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let (side_effects, align_stack) = (self.eat_word("sideeffect"), self.eat_word("alignstack"));
        if let word @ ("inteldialect" | "unwind") = self.peek_word() {
            return Err(self.unsupported(self.peek(), &format!("`asm {word}`")));
        }
        let text = self.string()?.into_owned();
        self.expect(b',')?;
        let token = self.peek();
        let constraints =
            self.string()?.parse().map_err(|error| self.malformed(token, format!("{error}")))?;
        Ok(InlineAsm { text, constraints, side_effects, align_stack })
    }

    fn argument(&mut self) -> Result<Arg> {
        let ty = self.value_type()?;
        if ty != TypeId::METADATA {
            let attrs = self.param_attributes()?;
            return Ok(Arg { value: self.value(ty)?, attrs });
        }
        let start = self.peek();
        let node = self.metadata()?;
        if matches!(node, Metadata::Local(_)) {
            return Err(self.unsupported(start, "a local value as metadata, outside debug information,"));
        }
        let value = Value::Const(self.module.constants.intern(ty, Const::Metadata(Box::new(node))));
        Ok(Arg { value, attrs: Default::default() })
    }

    fn bundle(&mut self) -> Result<Bundle> {
        let tag = self.string()?.into();
        self.expect(b'(')?;
        Ok(Bundle { tag, operands: self.list(b')', Self::typed_value)? })
    }

    /// Reads a call of `llvm.dbg.*`, if that is what comes next.
    pub(super) fn debug_call(&mut self) -> Result<Option<DebugRecord>> {
        let start = self.at;
        self.eat_word("tail");
        let callee = if self.eat_word("call") && self.eat_word("void") { self.text(self.peek()) } else { "" };
        let Some(kind) = callee.strip_prefix("@llvm.dbg.") else {
            self.at = start;
            return Ok(None);
        };
        self.next();
        self.expect(b'(')?;
        let mut operands =
            self.list(b')', |parser| parser.expect_word("metadata").and_then(|()| parser.metadata()))?;
        self.call_attributes()?;
        let mut location = Metadata::Literal("null".into());
        while self.eat(b',') {
            let (name, node) = self.attachment()?;
            if &*name == "dbg" {
                location = node;
            }
        }
        operands.push(location);
        Ok(Some(DebugRecord { kind: kind.into(), operands, as_call: true }))
    }
}
