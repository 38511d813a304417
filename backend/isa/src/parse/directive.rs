//! Directives: sections, data, symbols, descriptors and source positions.

use super::expr::{Failure, split_symbol};
use super::text::{items, unquote, words};
use super::{DescriptorBlock, Fixup, Parser, Result, Section};
use crate::{Features, Loc, Segment};

/// The most data that a file may define, and the most padding in one place.
const MAX_DATA_BYTES: u64 = 1 << 28;

/// Directives that change nothing that a program or a check can see. So do all that start `.cfi_`.
const IGNORED: [&str; 18] = [
    ".addrsig",
    ".addrsig_sym",
    ".amd_amdgpu_isa",
    ".amd_amdgpu_pal_metadata",
    ".amdgpu_hsa_kernel",
    ".amdgpu_lds",
    ".cg_profile",
    ".extern",
    ".hidden",
    ".ident",
    ".internal",
    ".local",
    ".loc_label",
    ".protected",
    ".reloc",
    ".size",
    ".symver",
    ".weakref",
];

/// Directives whose blocks are not interpreted, each with the one that ends it.
const BLOCKS: [(&str, &str); 3] = [(".macro", ".endm"), (".irp", ".endr"), (".irpc", ".endr")];
/// The size of the header that Mesa's kernels start with. Hardware starts after it.
const MESA_HEADER_BYTES: u64 = 256;

impl Parser {
    pub(super) fn directive(&mut self, name: &str, rest: &str) -> Result<()> {
        if self.in_descriptor {
            return self.descriptor_field(name, rest);
        }
        match name {
            ".loc" => self.loc(rest),
            ".set" | ".equ" => {
                let (symbol, value) = self.symbol_and_rest(rest)?;
                self.module.has_count_symbols |= symbol.ends_with(".num_vgpr");
                self.assign(symbol, value)?;
            }
            ".text" | ".data" | ".bss" | ".rodata" => self.switch_section(name, ""),
            ".section" | ".pushsection" => {
                let mut parts = items(rest).map(|item| item.trim_matches('"'));
                self.module.has_metadata |= rest.starts_with(".AMDGPU.config");
                self.switch_section(parts.next().unwrap_or(""), parts.next().unwrap_or(""));
            }
            ".previous" | ".popsection" => {
                self.section = self.earlier_sections.pop().unwrap_or(Section::Code)
            }
            ".type" => {
                let (symbol, kind) = self.symbol_and_rest(rest)?;
                if kind.contains("function") {
                    self.function_names.insert(symbol.into());
                }
            }
            ".globl" | ".global" | ".weak" => {
                let symbol = self.symbol_and_rest(rest)?.0;
                self.global_names.insert(symbol.into());
            }
            ".amdhsa_kernel" => {
                let name = self.symbol_and_rest(rest)?.0.into();
                self.descriptors.push(DescriptorBlock { name, line: self.line, fields: Vec::new() });
                self.in_descriptor = true;
            }
            ".amdgcn_target" => {
                self.module.xnack = rest.split_once(":xnack").map(|(_, sign)| sign.starts_with('+'));
                self.module.may_have_sramecc =
                    self.module.machine.has(Features::SRAMECC) && !rest.contains(":sramecc-");
                self.module.is_after_llvm_22 = rest.starts_with("\"amdgpu") || rest.contains("-unknown-gfx");
            }
            ".amdhsa_code_object_version" => self.module.code_object_version = self.count(rest)? as u32,
            ".amd_kernel_code_t" => {
                self.skip_until = Some(".end_amd_kernel_code_t");
                self.address += MESA_HEADER_BYTES;
            }
            ".file" => self.file(rest),
            ".comm" | ".lcomm" => self.common(rest)?,
            _ if name.starts_with(".cfi_") || IGNORED.contains(&name) => {}
            _ if self.section == Section::Ignored => {}
            _ => self.data_directive(name, rest)?,
        }
        Ok(())
    }

    fn symbol_and_rest<'a>(&self, text: &'a str) -> Result<(&'a str, &'a str)> {
        let (symbol, rest) = split_symbol(text).ok_or_else(|| self.error("expected a symbol"))?;
        Ok((symbol, rest.trim_start_matches([' ', '\t', ','])))
    }

    /// A size or a count.
    fn count(&self, text: &str) -> Result<u64> {
        let value = self.absolute(text).and_then(|value| u64::try_from(value).ok());
        value.ok_or_else(|| self.error(format!("expected a number that is not negative, found `{text}`")))
    }

    fn descriptor_field(&mut self, name: &str, rest: &str) -> Result<()> {
        match (name.strip_prefix(".amdhsa_"), self.descriptors.last_mut()) {
            _ if name == ".end_amdhsa_kernel" => self.in_descriptor = false,
            (Some(field), Some(block)) => block.fields.push((self.line, field.into(), rest.into())),
            _ => return Err(self.error(format!("`{name}` cannot stand inside `.amdhsa_kernel`"))),
        }
        Ok(())
    }

    fn switch_section(&mut self, name: &str, flags: &str) {
        let named = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let segments = &mut self.module.segments;
        let section = *self.sections.entry(name.into()).or_insert_with(|| {
            if flags.contains('x') || named(&[".text"]) {
                Section::Code
            } else if (flags.contains('a') || named(&[".data", ".bss", ".rodata"])) && !named(&[".note"]) {
                let writable = flags.contains('w') || named(&[".data", ".bss"]);
                segments.push(Segment { name: name.into(), address: 0, bytes: Vec::new(), writable });
                Section::Data(segments.len() - 1)
            } else {
                Section::Ignored
            }
        });
        self.earlier_sections.push(std::mem::replace(&mut self.section, section));
    }

    fn file(&mut self, rest: &str) {
        let mut parts = words(rest);
        let number = parts.next().and_then(|word| self.absolute(word));
        // A directory may come before the name, and a checksum after it.
        if let Some((number, name)) = number.zip(parts.map_while(unquote).last()) {
            self.files.insert(number, String::from_utf8_lossy(&name).into());
        }
    }

    fn loc(&mut self, rest: &str) {
        let mut numbers = rest.split_ascii_whitespace().map_while(|word| word.parse::<u32>().ok());
        let file =
            numbers.next().and_then(|number| self.files.get(&number.into())).cloned().unwrap_or_default();
        let (line, column) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        self.module.locs.push(Loc { first_inst: self.module.insts.len(), file, line, column });
    }

    fn common(&mut self, rest: &str) -> Result<()> {
        let (symbol, rest) = self.symbol_and_rest(rest)?;
        let mut numbers = items(rest);
        let size = self.count(numbers.next().unwrap_or(""))?;
        self.switch_section(".bss", "");
        self.align(numbers.next().map_or(Ok(1), |text| self.count(text))?)?;
        self.symbols.remove(symbol);
        self.label(symbol)?;
        self.emit(&[0], size)?;
        self.directive(".previous", "")
    }

    fn data_directive(&mut self, name: &str, rest: &str) -> Result<()> {
        let argument =
            |index: usize, default| items(rest).nth(index).map_or(Ok(default), |text| self.count(text));
        let size = match name {
            ".p2align" | ".p2alignl" | ".p2alignw" => return self.align(1 << argument(0, 0)?.min(63)),
            ".align" | ".balign" => return self.align(argument(0, 1)?),

            ".zero" | ".space" | ".skip" => return self.emit(&[argument(1, 0)? as u8], argument(0, 0)?),
            ".fill" => {
                let value = items(rest).nth(2).and_then(|text| self.absolute(text)).unwrap_or(0);
                return self.emit(&value.to_le_bytes()[..argument(1, 1)?.min(8) as usize], argument(0, 0)?);
            }
            ".ascii" | ".asciz" | ".string" => return self.strings(rest, name != ".ascii"),
            ".byte" => Some(1),
            ".short" | ".hword" | ".2byte" => Some(2),
            ".long" | ".int" | ".4byte" => Some(4),
            ".quad" | ".8byte" => Some(8),
            _ => None,
        };
        match size {
            Some(size) => items(rest).try_for_each(|item| self.value(item, size))?,
            None => {
                self.skip_until = BLOCKS.iter().find(|(start, _)| *start == name).map(|&(_, end)| end);
                self.push_unknown(name.into(), 0);
            }
        }
        Ok(())
    }

    fn strings(&mut self, rest: &str, is_terminated: bool) -> Result<()> {
        items(rest).try_for_each(|item| {
            let mut bytes = unquote(item).ok_or_else(|| self.error("expected a string"))?;
            bytes.extend(is_terminated.then_some(0));
            self.emit(&bytes, 1)
        })
    }

    fn value(&mut self, text: &str, size: usize) -> Result<()> {
        let value = self.evaluate_absolute(text);
        match (value, self.section) {
            (Err(Failure::Malformed), _) => {
                return Err(self.error(format!("cannot read the expression `{text}`")));
            }
            (Err(Failure::Unresolved), Section::Data(segment)) => {
                let offset = self.module.segments[segment].bytes.len();
                self.fixups.push(Fixup { segment, offset, size, text: text.into() });
            }
            _ => {}
        }
        self.emit(&value.unwrap_or(0).to_le_bytes()[..size], 1)
    }

    fn align(&mut self, alignment: u64) -> Result<()> {
        let offset = match self.section {
            Section::Data(segment) => self.module.segments[segment].bytes.len() as u64,
            _ => self.address,
        };
        self.append(&[0], offset.checked_next_multiple_of(alignment).map_or(0, |aligned| aligned - offset))
    }

    /// Emits so many copies of some bytes. Among a user's instructions, they are instructions too.
    fn emit(&mut self, bytes: &[u8], copies: u64) -> Result<()> {
        match self.section == Section::Code && self.in_asm && copies < MAX_DATA_BYTES {
            true => self.encoded_instructions(bytes, copies),
            false => self.append(bytes, copies),
        }
    }

    /// Appends so many copies of some bytes to the current section. In code they are only padding.
    fn append(&mut self, bytes: &[u8], copies: u64) -> Result<()> {
        let size = copies.saturating_mul(bytes.len() as u64);
        if self.data_bytes.saturating_add(size) > MAX_DATA_BYTES {
            return Err(
                self.error(format!("the file defines more than {} MiB of data", MAX_DATA_BYTES >> 20))
            );
        }
        match self.section {
            Section::Code => self.address += size,
            Section::Data(segment) => {
                self.data_bytes += size;
                self.module.segments[segment].bytes.extend(bytes.iter().cycle().take(size as usize));
            }
            Section::Ignored => {}
        }
        Ok(())
    }
}
