//! Reads a module's entities: targets, globals and function headers.

use super::lexer::{Kind, Token};
use super::types::NamedType;
use super::{Parser, Result, Symbol};
use crate::{
    AddrSpace, Attachments, Attributes, CallingConv, Function, Global, GlobalKind, Linkage, Param, TypeId,
};

/// Whether this word starts something at the top level.
pub fn starts_entity(word: &str) -> bool {
    matches!(word, "define" | "declare" | "attributes" | "target" | "source_filename" | "module")
        || word.starts_with("uselistorder")
        || word.starts_with('$')
}

/// Whether this word starts one of the clauses that follow a function's attributes.
pub fn is_placement_keyword(word: &str) -> bool {
    matches!(
        word,
        "section"
            | "partition"
            | "comdat"
            | "align"
            | "prefalign"
            | "gc"
            | "prefix"
            | "prologue"
            | "personality"
    )
}

fn is_qualifier(word: &str) -> bool {
    matches!(word, "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected")
        || matches!(word, "dllimport" | "dllexport" | "thread_local" | "unnamed_addr" | "local_unnamed_addr")
}

/// The conventions that can be written `cc N`.
const NUMBERED_CONVENTIONS: [(u32, CallingConv); 11] = [
    (0, CallingConv::C),
    (8, CallingConv::Fast),
    (9, CallingConv::Cold),
    (87, CallingConv::AmdgpuVs),
    (88, CallingConv::AmdgpuGs),
    (89, CallingConv::AmdgpuPs),
    (90, CallingConv::AmdgpuCs),
    (91, CallingConv::AmdgpuKernel),
    (93, CallingConv::AmdgpuHs),
    (95, CallingConv::AmdgpuLs),
    (96, CallingConv::AmdgpuEs),
];

impl Parser<'_> {
    pub(super) fn module(&mut self) -> Result<()> {
        self.find_definitions()?;
        while self.peek().kind != Kind::End {
            self.entity()?;
        }
        // A directive's line or an unknown attribute's brackets can swallow what looked like a definition.
        if let Some(&token) = self.awaited.values().next() {
            return Err(self.malformed(token, format!("`{}` cannot be defined here", self.text(token))));
        }
        self.check_metadata_uses()
    }

    /// Gives an id to every function and global, finds the named types and reads the attribute groups.
    fn find_definitions(&mut self) -> Result<()> {
        let mut groups = Vec::new();
        let mut in_function_header = false;
        while self.peek().kind != Kind::End {
            let token = self.next();
            match token.kind {
                Kind::Word => in_function_header |= matches!(self.text(token), "define" | "declare"),
                Kind::Global if in_function_header || self.is_at(b'=') => {
                    self.add_symbol(token, std::mem::take(&mut in_function_header))?;
                }
                Kind::Local if self.eat(b'=') && self.eat_word("type") => {
                    let earlier = self.named_types.insert(self.name(token)?, NamedType::Unread(self.at));
                    earlier.map_or(Ok(()), |_| Err(self.defined_twice(token)))?;
                }
                Kind::Hash if self.eat(b'=') => groups.push((self.bare(token), self.at)),
                _ => {}
            }
        }
        for (number, start) in groups {
            self.at = start;
            let attributes = self.attribute_group()?;
            self.groups.insert(number, attributes);
        }
        self.at = 0;
        Ok(())
    }

    pub(super) fn defined_twice(&self, token: Token) -> crate::Error {
        self.malformed(token, format!("`{}` is defined twice", self.text(token).trim_end_matches(':')))
    }

    fn add_symbol(&mut self, token: Token, is_function: bool) -> Result<()> {
        let name = self.name(token)?;
        self.awaited.insert(token.start, token);
        let symbol = match is_function {
            true => {
                Symbol::Function(self.module.functions.push(Function::declaration(&name, TypeId::VOID, &[])))
            }
            false => Symbol::Global(self.module.globals.push(external_global(&name, token.line))),
        };
        self.symbols.insert(name, symbol).map_or(Ok(()), |_| Err(self.defined_twice(token)))
    }

    fn entity(&mut self) -> Result<()> {
        let start = self.peek();
        match (start.kind, self.peek_word()) {
            (Kind::Global, _) => self.global()?,
            (Kind::Metadata, _) => self.metadata_definition()?,
            (Kind::Local, _) => {
                self.next();
                self.expect(b'=')?;
                self.expect_word("type")?;
                (_, self.at) = self.named_type(start)?;
            }
            (_, "define" | "declare") => self.function()?,
            (_, "attributes") => {
                self.next();
                self.expect_kind(Kind::Hash, "a group's number")?;
                self.expect(b'=')?;
                self.bracketed()?;
            }
            (_, "source_filename") => self.module.source_filename = Some(self.setting()?),
            (_, "target") => {
                self.next();
                match self.peek_word() {
                    "triple" => self.module.triple = Some(self.setting()?),
                    "datalayout" => self.module.data_layout = Some(self.setting()?),
                    _ => return Err(self.expected("`triple` or `datalayout`")),
                }
            }
            (_, word) if word == "module" || word.starts_with('$') => {
                self.skip_line();
                self.module.directives.push(self.text_since(start).into());
            }
            // Summaries and use-list orders do not change what a module means.
            (Kind::Punct(b'^'), _) | (_, "uselistorder" | "uselistorder_bb") => self.skip_line(),
            _ => return Err(self.expected("a function, a global, a type, attributes or metadata")),
        }
        Ok(())
    }

    /// `word = "string"`
    fn setting(&mut self) -> Result<String> {
        self.next();
        self.expect(b'=')?;
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// Words for which `belongs` holds, each with any `(...)`, as written.
    fn clauses(&mut self, belongs: fn(&str) -> bool) -> Result<Vec<Box<str>>> {
        let mut clauses = Vec::new();
        while belongs(self.peek_word()) {
            clauses.push(self.clause()?);
        }
        Ok(clauses)
    }

    fn clause(&mut self) -> Result<Box<str>> {
        let start = self.expect_kind(Kind::Word, "a keyword")?;
        match self.text(start) {
            "section" | "partition" | "gc" | "code_model" => _ = self.bytes()?,
            "align" => _ = self.alignment()?,
            "prefix" | "prologue" | "personality" => _ = self.typed_constant()?,
            _ if self.is_at(b'(') => _ = self.bracketed()?,
            _ => {}
        }
        Ok(self.text_since(start).into())
    }

    fn global(&mut self) -> Result<()> {
        let token = self.next();
        self.expect(b'=')?;
        let name = self.name(token)?;
        let Some(&Symbol::Global(id)) = self.symbols.get(&name) else {
            return Err(self.defined_twice(token));
        };
        self.awaited.remove(&token.start);
        let mut global = external_global(&name, token.line);
        let linkage = self.eat_keyword(Linkage::from_keyword);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.qualifiers = self.clauses(is_qualifier)?;
        global.addr_space = self.addr_space()?;
        global.externally_initialized = self.eat_word("externally_initialized");
        if self.peek_word() == "ifunc" {
            return Err(self.unsupported(self.peek(), "`ifunc`"));
        }
        global.kind = self.keyword(GlobalKind::from_keyword, "`global` or `constant`")?;
        global.ty = self.ty()?;
        if global.kind == GlobalKind::Alias {
            self.expect(b',')?;
            let aliasee = self.aliasee()?;
            global.addr_space = self.module.types.addr_space(self.module[aliasee].ty).unwrap_or_default();
            global.initializer = Some(aliasee);
        } else if !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak)) {
            global.initializer = Some(self.constant(global.ty)?);
        }
        while self.eat(b',') {
            if self.peek().kind == Kind::Metadata {
                global.metadata.0.push(self.attachment()?);
            } else if self.eat_word("align") {
                global.align = Some(self.alignment()?);
            } else if self.eat_word("section") {
                global.section = Some(self.string()?.into_owned());
            } else {
                global.placement_clauses.push(self.clause()?);
            }
        }
        global.attrs = self.global_attributes()?;
        self.module.globals[id] = global;
        Ok(())
    }

    /// An alias's target. An expression stands there without its type.
    fn aliasee(&mut self) -> Result<crate::ConstId> {
        if super::constants::starts_constant(self.peek_word()) {
            return Err(self.unsupported(self.peek(), "an alias of an expression"));
        }
        self.typed_constant()
    }

    pub(super) fn calling_conv(&mut self) -> Result<CallingConv> {
        let start = self.peek();
        if let Some(convention) = self.eat_keyword(CallingConv::from_keyword) {
            return Ok(convention);
        }
        let number = match self.peek_word() {
            _ if self.eat_word("cc") => Some(self.number()?),
            word if word.ends_with("cc") || word.starts_with("ptx_") => None,
            _ => return Ok(CallingConv::C),
        };
        let known = NUMBERED_CONVENTIONS.iter().find(|&&(known, _)| Some(known) == number);
        known
            .map(|&(_, convention)| convention)
            .ok_or_else(|| self.unsupported(start, "this calling convention"))
    }

    fn function(&mut self) -> Result<()> {
        let start = self.next();
        let mut function = Function::declaration("", TypeId::VOID, &[]);
        function.line = start.line;
        function.metadata = self.attachments()?;
        function.linkage = self.eat_keyword(Linkage::from_keyword).unwrap_or(Linkage::External);
        function.qualifiers = self.clauses(is_qualifier)?;
        function.calling_conv = self.calling_conv()?;
        function.ret_attrs = self.return_attributes()?;
        function.ret = self.ty()?;
        let token = self.expect_kind(Kind::Global, "the function's name")?;
        function.name = self.name(token)?.into_owned();
        let Some(&Symbol::Function(id)) = self.symbols.get(&*function.name) else {
            return Err(self.defined_twice(token));
        };
        self.awaited.remove(&token.start);
        let names = self.params(&mut function)?;
        function.address_clauses =
            self.clauses(|word| word == "addrspace" || word.ends_with("unnamed_addr"))?;
        function.attrs = self.function_attributes()?;
        function.placement_clauses = self.clauses(is_placement_keyword)?;
        // LLVM also reads `align` as one of the attributes, so that more of them may follow it.
        if self.peek().kind == Kind::Hash {
            function.attrs =
                function.attrs.iter().chain(self.function_attributes()?.iter()).cloned().collect();
        }
        if self.text(start) == "define" {
            function.metadata = self.attachments()?;
            function = self.function_body(function, &names)?;
        }
        self.module.functions[id] = function;
        Ok(())
    }

    /// Reads the parameters into `function`, and gives the token of each one's name.
    fn params(&mut self, function: &mut Function) -> Result<Vec<Option<Token>>> {
        let mut names = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if parser.eat_word("...") {
                function.variadic = true;
                return Ok(());
            }
            let (ty, attrs) = (parser.value_type()?, parser.param_attributes()?);
            function.params.push(Param { ty, attrs, name: None });
            names.push((parser.peek().kind == Kind::Local).then(|| parser.next()));
            Ok(())
        })?;
        Ok(names)
    }
}

fn external_global(name: &str, line: u32) -> Global {
    Global {
        name: name.to_owned(),
        line,
        kind: GlobalKind::Variable,
        linkage: Linkage::External,
        addr_space: AddrSpace::FLAT,
        ty: TypeId::I8,
        initializer: None,
        align: None,
        section: None,
        externally_initialized: false,
        attrs: Attributes::default(),
        metadata: Attachments::default(),
        qualifiers: Vec::new(),
        placement_clauses: Vec::new(),
    }
}
