//! Parses assembly as LLVM writes it, with whatever users put in inline asm.
//!
//! One pass over the lines gathers instructions, data and symbols. [`link`] then gives addresses to
//! the data and values to whatever referred forward.

mod directive;
mod expr;
mod fields;
mod inst;
mod link;
mod metadata;
mod modifiers;
mod repeat;
mod setup;
mod text;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::expr::Failure;
use crate::probe::Probe;
use crate::{
    AsmRegion, Inst, KernelMetadata, Label, Machine, Module, Opcode, Operand, Reg, Target, Unknown, Wave,
};

/// What is wrong with an assembly file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: u32,
    pub message: String,
}

type Result<T, E = ParseError> = std::result::Result<T, E>;

/// Parses a whole file. `target` overrides the file's own `.amdgcn_target`.
///
/// What the opcode table lacks is not an error: it is kept, and listed in [`Module::unknown`].
pub fn parse(text: &str, target: Option<Target>) -> Result<Module> {
    parse_for(text, Machine::new(target.map_or_else(|| declared_target(text), Ok)?))
}

/// Like [`parse`], with the wave size that the code has if the file does not show one.
pub fn parse_for(text: &str, machine: Machine) -> Result<Module> {
    let target = machine.target;
    let wave = declared_wave(text).and_then(|wave| Machine::with_wave(target, wave));
    let mut module = Parser::new(wave.unwrap_or(machine), false).run(text)?;
    if wave.is_none() && uses_wide_masks(&module) {
        module.machine.wave =
            Machine::with_wave(target, Wave::W64).map_or(module.machine.wave, |machine| machine.wave);
    }
    Ok(module)
}

/// Parses the body of one inline asm, with its operands filled in. The result has one function, and
/// no kernel.
pub fn parse_body(text: &str, machine: Machine) -> Result<Module> {
    Parser::new(machine, true).run(text)
}

/// Each line that starts with a directive, with its number and the rest of its text.
fn lines_of<'a>(text: &'a str, directive: &'a str) -> impl Iterator<Item = (u32, &'a str)> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    lines.filter_map(move |(line, text)| {
        Some((line, text.trim_ascii_start().strip_prefix(directive)?.trim_ascii()))
    })
}

/// The target that a file's directives name.
pub fn declared_target(text: &str) -> Result<Target> {
    let declaration = lines_of(text, ".amdgcn_target").chain(lines_of(text, ".amd_amdgpu_isa")).next();
    let (line, id) = declaration.ok_or_else(|| ParseError {
        line: 1,
        message: "the file has no `.amdgcn_target`, so its target must be given".into(),
    })?;
    let id = id.split('"').nth(1).unwrap_or(id);
    let name = id.find("gfx").map_or(id, |start| &id[start..]);
    name.parse().map_err(|error: crate::UnknownTarget| ParseError { line, message: error.to_string() })
}

fn declared_wave(text: &str) -> Option<Wave> {
    let value = |key: &str| text.split_once(key).map(|(_, rest)| text::split_word(rest.trim_ascii_start()).0);
    // PAL's metadata repeats what the front end wrote, which need not be so of each function.
    let is_pal = || text.contains(".amdgpu_pal_metadata");
    match value(".amdhsa_wavefront_size32").or_else(|| value(".wavefront_size:").filter(|_| !is_pal()))? {
        "1" | "32" | "0x20" => Some(Wave::W32),
        "0" | "64" | "0x40" => Some(Wave::W64),
        _ => None,
    }
}

/// Whether the code shows itself to be wave64, which is all that a file without kernels can do.
fn uses_wide_masks(module: &Module) -> bool {
    let is_wide = |(operand, spec): (Operand, &crate::OperandSpec)| {
        operand.reg().is_some_and(|reg| reg == Reg::EXEC || spec.ty == crate::Ty::Mask && reg.dwords == 2)
    };
    let is_wide_saveexec = |inst: &Inst| {
        inst.info().implicit_writes.contains(crate::Implicit::EXEC) && inst.operand_type(0) == crate::Ty::B64
    };
    module.insts.iter().any(|inst| inst.specs().any(is_wide) || is_wide_saveexec(inst))
}

/// What a name stands for.
enum Symbol {
    /// A label in code, with the index of the instruction that follows it.
    Code {
        address: u64,
        inst: usize,
        line: u32,
    },
    /// A label in the segment with this index.
    Data {
        segment: usize,
        offset: u64,
    },
    Absolute(i64),
    /// A `.set` whose value had to wait for later symbols.
    Deferred(String),
    /// Defined, but with no value that a program can use.
    Opaque,
}

/// Where statements go.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    /// All code sections, one after the other.
    Code,
    /// The segment with this index.
    Data(usize),
    /// Debug information and notes.
    Ignored,
}

/// A value in data that is filled in by [`link`].
struct Fixup {
    segment: usize,
    offset: usize,
    size: usize,
    text: String,
}

/// An `.amdhsa_kernel` block, with each directive's line, name and expression.
struct DescriptorBlock {
    name: String,
    line: u32,
    fields: Vec<(u32, String, String)>,
}

struct Parser {
    module: Module,
    line: u32,
    /// The address of the next instruction.
    address: u64,
    section: Section,
    earlier_sections: Vec<Section>,
    sections: FxHashMap<String, Section>,
    /// The size of all segments together.
    data_bytes: u64,
    /// How many lines and instructions repetition has made.
    repeated: u64,
    symbols: FxHashMap<String, Symbol>,
    /// How often each numbered label has been defined.
    local_labels: FxHashMap<i64, u32>,
    function_names: FxHashSet<String>,
    global_names: FxHashSet<String>,
    /// For each expression, the address of the instruction that uses it.
    expr_addresses: Vec<u64>,
    fixups: Vec<Fixup>,
    descriptors: Vec<DescriptorBlock>,
    in_descriptor: bool,
    /// The function whose label came last.
    function: String,
    /// The lines of each function's `Kernel info`.
    setups: FxHashMap<String, Vec<(&'static str, String)>>,
    /// Whether the text is a user's, in which data among the code is an encoded instruction.
    in_asm: bool,
    /// The directive that ends a block which is not interpreted, such as a macro.
    skip_until: Option<&'static str>,
    metadata: Vec<KernelMetadata>,
    files: FxHashMap<i64, Arc<str>>,
}

impl Parser {
    fn new(machine: Machine, in_asm: bool) -> Self {
        Self {
            module: Module::new(machine),
            line: 0,
            address: Module::BASE,
            section: Section::Code,
            earlier_sections: Vec::new(),
            sections: FxHashMap::default(),
            data_bytes: 0,
            repeated: 0,
            symbols: FxHashMap::default(),
            local_labels: FxHashMap::default(),
            function_names: FxHashSet::default(),
            global_names: FxHashSet::default(),
            expr_addresses: Vec::new(),
            fixups: Vec::new(),
            descriptors: Vec::new(),
            in_descriptor: false,
            function: String::new(),
            setups: FxHashMap::default(),
            in_asm,
            skip_until: None,
            metadata: Vec::new(),
            files: FxHashMap::default(),
        }
    }

    fn run(mut self, text: &str) -> Result<Module> {
        self.lines(text.trim_start_matches('\u{feff}').lines(), 0)?;
        if self.in_descriptor {
            return Err(self.error("the file ends inside `.amdhsa_kernel`"));
        }
        self.link()
    }

    /// Parses lines that lie inside so many `.rept` blocks.
    fn lines(&mut self, mut lines: std::str::Lines<'_>, depth: u32) -> Result<()> {
        let mut in_block_comment = false;
        while let Some(line) = lines.next() {
            self.line += 1;
            let (code, comment) = text::split_comment(line, &mut in_block_comment);
            match code.trim_ascii() {
                "" => {}
                start @ (".amdgpu_metadata" | ".amdgpu_pal_metadata") => {
                    self.module.has_metadata = true;
                    self.metadata_block(start, &mut lines)?
                }
                code if code.starts_with(".rept") && self.skip_until.is_none() => {
                    self.repeat(&code[".rept".len()..], &mut lines, depth)?;
                }
                code => self.statement(code)?,
            }
            self.comment(comment.trim_ascii_end(), line)?;
        }
        Ok(())
    }

    fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError { line: self.line, message: message.into() }
    }

    /// Follows inline-asm regions, and reads the comments that mean something.
    fn comment(&mut self, comment: &str, line: &str) -> Result<()> {
        let next = self.module.insts.len();
        if comment == ";;#ASMSTART" {
            self.in_asm = true;
            self.module.asm_regions.push(AsmRegion {
                line: self.line,
                insts: next..next,
                text: String::new(),
            });
        } else if comment == ";;#ASMEND" {
            self.in_asm = false;
        } else if let Some(pin) = comment.strip_prefix("; wavecheck.pin ") {
            let (number, reg) = text::split_word(pin);
            let parts = expr::integer(number).zip(Reg::parse(reg));
            let (number, reg) =
                parts.ok_or_else(|| self.error("a pin comment needs a number and registers"))?;
            self.push(Inst::new(Opcode::PinMark, [Operand::Imm(number), reg.into()]), 0);
        } else if let Some(registers) = comment.strip_prefix("; implicit-def: $") {
            let parts = registers.split('_').filter_map(machine_ir_register);
            self.module
                .implicit_defs
                .extend(parts.filter(|_| !registers.contains(':')).map(|reg| (next, reg)));
        } else if comment.ends_with("Folded Reload") && next > 0 {
            self.module.reloads.push(next - 1);
        } else if self.in_asm {
            if let Some(probe) = Probe::parse(comment).map_err(|error| self.error(error.to_string()))? {
                self.push(Inst::new(Opcode::Probe, [Operand::Imm(self.module.probes.len() as i64)]), 0);
                self.module.probes.push(probe);
            }
            if let Some(region) = self.module.asm_regions.last_mut() {
                region.text.extend([line.trim_ascii(), "\n"]);
                region.insts.end = self.module.insts.len();
            }
        } else {
            self.setup_comment(comment);
        }
        Ok(())
    }

    fn statement(&mut self, mut code: &str) -> Result<()> {
        if let Some(end) = self.skip_until {
            self.skip_until = (text::split_word(code).0 != end).then_some(end);
            return Ok(());
        }
        while let Some((name, rest)) = expr::split_symbol(code) {
            match rest.trim_ascii_start().split_at_checked(1) {
                Some((":", rest)) => {
                    self.label(name)?;
                    code = rest.trim_ascii_start();
                }
                Some(("=", value)) => return self.assign(name, value),
                _ if name.starts_with('.') => return self.directive(name, rest.trim_ascii()),
                _ if self.section == Section::Code => return self.instruction(code),
                _ => return Err(self.error(format!("`{name}` is outside the code sections"))),
            }
        }
        match code.is_empty() || code.starts_with('#') {
            true => Ok(()),
            false => Err(self.error(format!("cannot read `{code}`"))),
        }
    }

    fn label(&mut self, name: &str) -> Result<()> {
        let name = match expr::integer(name) {
            Some(number) => {
                let count = self.local_labels.entry(number).or_default();
                *count += 1;
                local_label(number, *count)
            }
            None => name.into(),
        };
        let symbol = match self.section {
            Section::Code => {
                let inst = self.module.insts.len();
                if self.function_names.contains(&name) {
                    self.function.clone_from(&name);
                }
                self.module.labels.push(Label { name: name.clone(), inst });
                Symbol::Code { address: self.address, inst, line: self.line }
            }
            Section::Data(segment) => {
                Symbol::Data { segment, offset: self.module.segments[segment].bytes.len() as u64 }
            }
            Section::Ignored => Symbol::Opaque,
        };
        if self.symbols.contains_key(&name) {
            return Err(self.error(format!("`{name}` is defined twice")));
        }
        self.symbols.insert(name, symbol);
        Ok(())
    }

    fn assign(&mut self, name: &str, text: &str) -> Result<()> {
        let symbol = match self.evaluate_absolute(text) {
            Ok(value) => Symbol::Absolute(value),
            Err(Failure::Unresolved) => Symbol::Deferred(text.into()),
            Err(Failure::Malformed) => return Err(self.error(format!("cannot read the expression `{text}`"))),
        };
        self.symbols.insert(name.into(), symbol);
        Ok(())
    }

    /// Evaluates an expression that needs no address, and no symbol defined further on.
    fn evaluate_absolute(&self, text: &str) -> Result<i64, Failure> {
        expr::evaluate(text, self.module.machine.target, &mut |name, relocation| match self.symbols.get(name)
        {
            Some(&Symbol::Absolute(value)) if relocation.is_empty() => Some(value),
            _ => None,
        })
    }

    fn absolute(&self, text: &str) -> Option<i64> {
        self.evaluate_absolute(text).ok()
    }

    /// An operand of the next instruction, whose value [`link`] will work out.
    fn symbolic_operand(&mut self, text: &str) -> Operand {
        let local = |suffix, ahead| {
            let number = expr::integer(text.strip_suffix(suffix)?)?;
            Some(local_label(number, self.local_labels.get(&number).unwrap_or(&0) + ahead))
        };
        let text = local('b', 0).or_else(|| local('f', 1)).unwrap_or_else(|| text.into());
        self.expr_addresses.push(self.address);
        self.module.exprs.add(text)
    }

    fn push(&mut self, mut inst: Inst, size: u64) {
        inst.line = self.line;
        self.module.insts.push(inst);
        self.module.addresses.push(self.address);
        self.address += size;
    }

    fn push_unknown(&mut self, name: String, size: u64) {
        self.push(Inst::new(Opcode::Unknown, [Operand::Imm(self.module.unknown.len() as i64)]), size);
        self.module.unknown.push(Unknown { line: self.line, name });
    }
}

/// Reads one register as LLVM's machine IR names it, such as `vgpr3`.
fn machine_ir_register(name: &str) -> Option<Reg> {
    Reg::parse(&name.replacen("gpr", "", 1))
}

/// The symbol for one definition of a numbered label.
fn local_label(number: i64, instance: u32) -> String {
    format!(".Llocal.{number}.{instance}")
}
