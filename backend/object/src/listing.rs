//! Writes a code object as assembly.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use wavecheck_isa::Machine;

use crate::code::{self, Instruction, Part, Reference};
use crate::descriptor::{self, Kernel};
use crate::image::{CodeObject, OFFSET_TABLE, Section};
use crate::names::{Names, spelled};
use crate::places::{FIRST_LINE, SEPARATOR};
use crate::{Decoder, Result};

/// The relocations that put an address in data: the `R_AMDGPU_*` number, the size in bytes, and the directive.
const DATA_RELOCATIONS: [(u32, u64, &str); 3] = [(3, 8, ".quad"), (6, 4, ".long"), (13, 8, ".quad")];
const BYTES_PER_LINE: u64 = 32;

impl CodeObject {
    /// The object as assembly for `machine`. Its kernels say which wave size they have; other functions are
    /// taken to have that of the first kernel, or else the machine's.
    pub fn listing(&self, machine: Machine, decoder: &dyn Decoder) -> Result<String> {
        let kernels = descriptor::kernels(self, machine.target)?;
        let mut listing = Listing {
            object: self,
            machine: kernels.first().map_or(machine, |kernel| kernel.machine),
            names: Names::new(self),
            functions: BTreeMap::new(),
            code: BTreeMap::new(),
            labels: BTreeSet::new(),
        };
        listing.name_symbols(&kernels);
        listing.decode(decoder)?;
        listing.find_nameless_functions();
        listing.find_labels();
        Ok(fmt::from_fn(|out| listing.write(out, &kernels)).to_string())
    }
}

struct Listing<'a> {
    object: &'a CodeObject,
    machine: Machine,
    names: Names<'a>,
    /// By address. Where one has no instructions, the next starts at the same address.
    functions: BTreeMap<u64, Vec<Function>>,
    code: BTreeMap<u64, Instruction<'a>>,
    /// The addresses in code that get a local label.
    labels: BTreeSet<u64>,
}

struct Function {
    name: String,
    /// As its symbol declares it, which may be 0.
    size: u64,
    is_global: bool,
    /// The machine that its descriptor names, if it is a kernel.
    kernel: Option<Machine>,
}

impl<'a> Listing<'a> {
    fn name_symbols(&mut self, kernels: &[Kernel]) {
        let object = self.object;
        for (index, section) in object.sections.iter().enumerate().filter(|(_, it)| !it.is_code) {
            self.names.define(&format!(".Lsection{index}"), section.address);
        }
        let mut unplaced = BTreeMap::from_iter(kernels.iter().map(|kernel| (kernel.name, kernel)));
        // Global symbols choose their names first, since the IR and the metadata know those.
        let (global, local): (Vec<_>, Vec<_>) = object.symbols.iter().partition(|symbol| symbol.is_global);
        for symbol in global.into_iter().chain(local) {
            let kernel = unplaced.get(symbol.name.as_str()).copied();
            let is_code = object.section_at(symbol.address).is_some_and(|it| object.sections[it].is_code);
            if !is_code {
                self.names.define(&symbol.name, symbol.address);
            } else if kernel.map_or(symbol.is_function, |kernel| kernel.entry == symbol.address) {
                unplaced.remove(symbol.name.as_str());
                let (name, size, is_global) = (symbol.name.clone(), symbol.size, symbol.is_global);
                let kernel = kernel.map(|kernel| kernel.machine);
                self.add_function(symbol.address, Function { name, size, is_global, kernel });
            }
        }
        // Hardware starts where the descriptor says, whatever the symbols do.
        for (name, kernel) in unplaced {
            let function =
                Function { name: name.into(), size: 0, is_global: true, kernel: Some(kernel.machine) };
            self.add_function(kernel.entry, function);
        }
    }

    fn add_function(&mut self, address: u64, function: Function) {
        let (name, here) =
            (self.names.define(&function.name, address), self.functions.entry(address).or_default());
        here.push(Function { name, ..function });
        here.sort_by_key(|function| (function.size, function.kernel.is_some()));
    }

    /// Adds a function that has no symbol, as one with private linkage has none.
    fn add_nameless_function(&mut self, address: u64) {
        let name = format!(".Lfunction_{address:x}");
        self.add_function(address, Function { name, size: 0, is_global: false, kernel: None });
    }

    fn decode(&mut self, decoder: &dyn Decoder) -> Result<()> {
        let object = self.object;
        for section in object.sections.iter().filter(|section| section.is_code && section.size > 0) {
            if !self.functions.contains_key(&section.address) {
                self.add_nameless_function(section.address);
            }
            let mut functions = self.functions.range(section.address..section.end()).peekable();
            while let Some((&start, here)) = functions.next() {
                let end = functions.peek().map_or(section.end(), |(next, _)| **next);
                let machine = here.iter().find_map(|function| function.kernel).unwrap_or(self.machine);
                let decoded = code::decode(object, start..end, machine, decoder)?;
                self.code.extend(decoded.into_iter().map(|instruction| (instruction.address, instruction)));
            }
        }
        Ok(())
    }

    /// Adds a function wherever a call, or an address in data, leads to code that no symbol covers.
    fn find_nameless_functions(&mut self) {
        let code = Vec::from_iter(self.code.values());
        let taken = code.iter().enumerate().filter_map(|(index, instruction)| match instruction.reference {
            Some((_, Reference::Distance { .. })) if code::ends_in_a_jump(&code[index..]) => None,
            Some((_, Reference::Branch(_))) | None => None,
            Some((_, ref reference)) => reference.target(),
        });
        let is_in_data =
            |address| self.object.section_at(address).is_some_and(|it| !self.object.sections[it].is_code);
        let stored = self.object.relocations.iter().filter(|(address, it)| {
            is_in_data(**address) && DATA_RELOCATIONS.iter().any(|(kind, ..)| *kind == it.kind)
        });
        let is_uncovered = |address: &u64| {
            let before = self.functions.range(..=address).next_back();
            before.is_some_and(|(start, here)| {
                start != address && here.iter().all(|it| start + it.size <= *address)
            })
        };
        let addresses = taken.chain(stored.filter_map(|(_, relocation)| relocation.address()));
        let nameless =
            BTreeSet::from_iter(addresses.filter(|it| self.code.contains_key(it) && is_uncovered(it)));
        nameless.into_iter().for_each(|address| self.add_nameless_function(address));
    }

    /// Puts a label wherever a branch leads.
    fn find_labels(&mut self) {
        for (_, reference) in self.code.values().filter_map(|instruction| instruction.reference.as_ref()) {
            match *reference {
                Reference::Branch(target) if self.can_label(target) => _ = self.labels.insert(target),
                Reference::Distance { target, base, .. } if self.is_inside_a_function(target) => {
                    self.labels.extend([target, base]);
                }
                _ => {}
            }
        }
    }

    /// Whether an instruction starts or ends at an address.
    fn can_label(&self, address: u64) -> bool {
        let before = self.code.range(..=address).next_back();
        before.is_some_and(|(_, it)| it.address == address || it.end() == address)
    }

    fn is_inside_a_function(&self, address: u64) -> bool {
        self.can_label(address) && !self.functions.contains_key(&address)
    }

    fn write(&self, out: &mut fmt::Formatter, kernels: &[Kernel]) -> fmt::Result {
        let (object, target) = (self.object, self.machine.target);
        // The spelling of the triple, and the symbols that count registers, tell which LLVM made the object.
        let written = object.metadata.as_ref().and_then(|metadata| metadata["amdhsa.target"].as_str());
        let arch = if written.is_some_and(|id| id.starts_with("amdgpu")) { "amdgpu" } else { "amdgcn" };
        writeln!(
            out,
            "{FIRST_LINE}\n\t.amdgcn_target \"{arch}-amd-amdhsa--{target}{}\"",
            object.target_features()
        )?;
        writeln!(out, "\t.amdhsa_code_object_version {}\n\t.text", object.version)?;
        self.write_code(out)?;
        for (index, section) in object.sections.iter().enumerate() {
            if !section.is_code && section.name != OFFSET_TABLE {
                self.write_data(out, index, section)?;
            }
        }
        for kernel in kernels {
            let (name, descriptor) = (spelled(kernel.name), &kernel.descriptor);
            for line in descriptor.display(&name, target).to_string().lines() {
                writeln!(out, "{line}{SEPARATOR}{name}{}", descriptor::SUFFIX)?;
            }
        }
        for (name, value) in object.constants.iter().filter(|(name, _)| name.ends_with(".num_vgpr")) {
            writeln!(out, "\t.set {}, {value}", spelled(name))?;
        }
        // JSON is YAML too.
        let mut metadata = object.metadata.iter();
        metadata.try_for_each(|it| writeln!(out, "\t.amdgpu_metadata\n{it:#}\n\t.end_amdgpu_metadata"))
    }

    fn write_code(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (mut functions, mut labels) = (self.functions.iter().peekable(), self.labels.iter().peekable());
        let mut write_labels_up_to = |out: &mut fmt::Formatter, address: u64| {
            let mut reached = std::iter::from_fn(|| labels.next_if(|&&label| label <= address));
            reached.try_for_each(|&label| writeln!(out, "{}:", local_label(label)))
        };
        while let Some((&start, here)) = functions.next() {
            let Some(main) = here.last() else { continue };
            writeln!(out, "\t.p2align {}", if main.kernel.is_some() { 8 } else { 2 })?;
            for Function { name, size, is_global, .. } in here {
                is_global.then(|| writeln!(out, "\t.globl {name}")).transpose()?;
                match *name != main.name && *size == main.size && *size > 0 {
                    true => writeln!(out, "\t.set {name}, {}", main.name)?,
                    false => writeln!(out, "\t.type {name},@function\n{name}:{SEPARATOR}{name}+0x0")?,
                }
            }
            let end = functions.peek().map_or(u64::MAX, |(next, _)| **next);
            let mut code = Vec::from_iter(self.code.range(start..end).map(|(_, it)| it));
            while code.pop_if(|last| last.is_padding() && last.address >= start + main.size).is_some() {}
            for instruction in code {
                write_labels_up_to(out, instruction.address)?;
                let offset = instruction.address - start;
                writeln!(out, "\t{}{SEPARATOR}{}+{offset:#x}", self.text(instruction), main.name)?;
            }
            write_labels_up_to(out, end)?;
        }
        Ok(())
    }

    /// What cannot be decoded or named gets a mnemonic that no target has, so the oracles call it unknown.
    fn text(&self, instruction: &Instruction) -> String {
        let text = match &instruction.reference {
            Some((position, reference)) => match self.operand(instruction, reference) {
                Some(operand) => {
                    let mut operands = instruction.operands();
                    operands[*position] = &operand;
                    Some(format!("{} {}", instruction.mnemonic(), operands.join(", ")))
                }
                // A distance that leads nowhere is still what the instruction holds.
                None if !matches!(reference, Reference::Relocation { .. }) => instruction.text.clone(),
                None => None,
            },
            None => instruction.text.clone(),
        };
        let dword = crate::number_at(instruction.bytes, 0, 4).unwrap_or(0);
        text.unwrap_or_else(|| format!("undecoded_{dword:#010x}"))
    }

    /// An operand as LLVM prints it.
    fn operand(&self, instruction: &Instruction, reference: &Reference) -> Option<String> {
        match *reference {
            Reference::Branch(target) => self.labels.contains(&target).then(|| local_label(target)),
            Reference::Relocation { relocation, specifier, bias } => {
                self.names.of_relocation(relocation, specifier, bias)
            }
            Reference::Distance { target, base, part } if self.is_inside_a_function(target) => {
                let distance = format!("{}-{}", local_label(target), local_label(base));
                Some(match part {
                    Part::Low => format!("({distance})&4294967295"),
                    Part::High => format!("({distance})>>32"),
                    Part::Whole => distance,
                })
            }
            Reference::Distance { target, base, part } => {
                let (direct, through_table) = match part {
                    Part::Low => ("@rel32@lo", "@gotpcrel32@lo"),
                    Part::High => ("@rel32@hi", "@gotpcrel32@hi"),
                    Part::Whole => ("@rel64", "@gotpcrel"),
                };
                // The literal follows the instruction's first dword.
                let bias = (instruction.address + 4).wrapping_sub(base) as i64;
                match self.names.slot_at(target) {
                    Some(slot) => self.names.of_slot(slot, through_table, bias),
                    None => self.names.of_address(target, direct, bias),
                }
            }
        }
    }

    fn write_data(&self, out: &mut fmt::Formatter, index: usize, section: &Section) -> fmt::Result {
        let (kind, flags) = if section.is_writable { (".data", "aw") } else { (".rodata", "a") };
        writeln!(out, "\t.section {kind}.{index},\"{flags}\"")?;
        let (mut address, addresses) = (section.address, section.address..section.end());
        let symbols =
            self.object.symbols.iter().map(|symbol| symbol.address).filter(|it| addresses.contains(it));
        let relocated = self.object.relocations.range(addresses.clone()).map(|(&address, _)| address);
        let stops = BTreeSet::from_iter(symbols.chain(relocated).chain([addresses.end]));
        while address < addresses.end {
            self.names.at(address).iter().try_for_each(|name| writeln!(out, "{name}:"))?;
            let pointer = self.object.relocations.get(&address).and_then(|relocation| {
                let &(_, size, directive) = DATA_RELOCATIONS.iter().find(|it| it.0 == relocation.kind)?;
                Some((size, directive, self.names.of_relocation(relocation, "", 0)?))
            });
            let length = stops.range(address + 1..).next().map_or(0, |stop| stop - address);
            address += match pointer {
                Some((size, directive, value)) => writeln!(out, "\t{directive} {value}").map(|()| size)?,
                None if section.bytes.is_empty() => writeln!(out, "\t.zero {length}").map(|()| length)?,
                None => {
                    let bytes = &self.object.bytes_from(address)[..length.min(BYTES_PER_LINE) as usize];
                    let mut line = String::new();
                    bytes.iter().try_for_each(|byte| write!(line, ",{byte}"))?;
                    writeln!(out, "\t.byte {}", &line[1..]).map(|()| bytes.len() as u64)?
                }
            };
        }
        Ok(())
    }
}

/// Compilers' labels of blocks start so too, and the verifier takes no such label for a function.
fn local_label(address: u64) -> String {
    format!(".LBB_{address:x}")
}
