//! Reads one ELF code object: its sections, symbols, relocations and metadata.
//!
//! The format is that of "ELF Code Object" in LLVM's AMDGPUUsage.

use std::collections::BTreeMap;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};
use wavecheck_isa::{Target, UnknownTarget};

use crate::{Error, Result, malformed};

const OS_HSA: u8 = 64;
const NOTE_OWNER: &[u8] = b"AMDGPU";
const METADATA_NOTE: u32 = 32;
/// No address or size comes near this, so sums of a few cannot overflow.
const ADDRESS_LIMIT: u64 = 1 << 48;
/// The gap that is left between the sections of an object that is not linked yet.
const SECTION_GAP: u64 = 1 << 16;
/// The global offset table: a slot with the address of each symbol that the loader may have to find.
pub(crate) const OFFSET_TABLE: &str = ".got";

type Header = FileHeader64<LE>;

/// A code object, linked or not. In one that is not, each section has been given an address of its own.
pub struct CodeObject {
    flags: u32,
    /// The code object version: 3 or more.
    pub(crate) version: u32,
    /// The code and the data, in order of address.
    pub(crate) sections: Vec<Section>,
    /// Those that name something in a section, in order of address.
    pub(crate) symbols: Vec<Symbol>,
    /// The symbols that stand for a number.
    pub(crate) constants: Vec<(String, u64)>,
    /// By the address that each one fills in.
    pub(crate) relocations: BTreeMap<u64, Relocation>,
    pub(crate) metadata: Option<serde_json::Value>,
}

pub(crate) struct Section {
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// Empty if the section starts as zeros.
    pub bytes: Vec<u8>,
    pub is_code: bool,
    pub is_writable: bool,
}

pub(crate) struct Symbol {
    pub name: String,
    pub address: u64,
    /// Hand-written assembly often leaves this 0.
    pub size: u64,
    pub is_function: bool,
    pub is_global: bool,
}

pub(crate) struct Relocation {
    /// One of the `R_AMDGPU_*` numbers.
    pub kind: u32,
    pub base: Base,
    pub addend: i64,
}

/// What a relocation's addend is added to.
pub(crate) enum Base {
    Address(u64),
    /// A symbol that another object defines.
    External(String),
}

impl CodeObject {
    pub(crate) fn parse(data: &[u8]) -> Result<Self> {
        let header = Header::parse(data)?;
        let (ident, table) = (header.e_ident(), header.sections(header.endian()?, data)?);
        // For HSA the ABI version counts from code object version 2, whose descriptors have another form.
        let version = if ident.os_abi == OS_HSA { u32::from(ident.abi_version) + 2 } else { 3 };
        if version < 3 {
            return malformed("it is of code object version 2, and wavecheck reads version 3 and later");
        }
        let is_linked = header.e_type(LE) != elf::ET_REL;
        let mut reader = Reader { data, table, is_linked, addresses: BTreeMap::new() };
        let mut object = Self {
            flags: header.e_flags(LE),
            version,
            sections: reader.sections()?,
            symbols: Vec::new(),
            constants: Vec::new(),
            relocations: reader.relocations()?,
            metadata: reader.metadata()?,
        };
        reader.add_symbols(&mut object)?;
        Ok(object)
    }

    /// The name of the processor that it is for.
    pub fn processor(&self) -> String {
        let number = format!("{:02x} ", self.flags & 0xff);
        let name = include_str!("processors.txt").lines().find_map(|line| line.strip_prefix(&number));
        name.map_or_else(|| format!("EF_AMDGPU_MACH 0x{}", number.trim_end()), Into::into)
    }

    pub fn target(&self) -> Result<Target, UnknownTarget> {
        self.processor().parse()
    }

    /// Whether it has code under this name.
    pub fn defines(&self, function: &str) -> bool {
        self.symbols.iter().any(|symbol| symbol.is_function && symbol.name == function)
    }

    /// The end of the target id, such as `:sramecc+:xnack-`. A feature that may be on or off is left out.
    pub(crate) fn target_features(&self) -> String {
        // Version 3 has one bit for each feature. Later ones have two: unsupported, any, off or on.
        let setting = |old_bit: u32, shift: u32| match (self.version, self.flags >> shift & 3) {
            (3, _) => (self.flags >> old_bit & 1 == 1).then_some('+'),
            (_, 2) => Some('-'),
            (_, 3) => Some('+'),
            _ => None,
        };
        let features = [("sramecc", setting(9, 10)), ("xnack", setting(8, 8))];
        features.into_iter().filter_map(|(name, sign)| Some(format!(":{name}{}", sign?))).collect()
    }

    /// The index of the section that holds an address, or ends at it.
    pub(crate) fn section_at(&self, address: u64) -> Option<usize> {
        let index = self.sections.partition_point(|section| section.address <= address).checked_sub(1)?;
        (address <= self.sections[index].end()).then_some(index)
    }

    /// The bytes from an address to the end of its section.
    pub(crate) fn bytes_from(&self, address: u64) -> &[u8] {
        let section = self.section_at(address).map(|index| &self.sections[index]);
        section.and_then(|it| it.bytes.get((address - it.address) as usize..)).unwrap_or_default()
    }
}

impl Section {
    pub fn end(&self) -> u64 {
        self.address + self.size
    }
}

impl Relocation {
    /// The symbol's address plus the addend, unless the symbol is external.
    pub fn address(&self) -> Option<u64> {
        match self.base {
            Base::Address(address) => Some(address.wrapping_add_signed(self.addend)),
            Base::External(_) => None,
        }
    }
}

struct Reader<'a> {
    data: &'a [u8],
    table: SectionTable<'a, Header>,
    is_linked: bool,
    /// The address of each section that is kept, by its number in the file.
    addresses: BTreeMap<usize, u64>,
}

impl<'a> Reader<'a> {
    fn sections(&mut self) -> Result<Vec<Section>> {
        let (mut sections, mut next, mut total) = (Vec::<Section>::new(), SECTION_GAP, 0);
        for (index, header) in self.table.enumerate() {
            let has = |flag: u32| header.sh_flags(LE) & u64::from(flag) != 0;
            let is_contents = matches!(header.sh_type(LE), elf::SHT_PROGBITS | elf::SHT_NOBITS);
            let name = String::from_utf8_lossy(self.table.section_name(LE, header)?).into_owned();
            if !has(elf::SHF_ALLOC) || !is_contents || name == ".relro_padding" {
                continue;
            }
            let (address, size) =
                (if self.is_linked { header.sh_addr(LE) } else { next }, header.sh_size(LE));
            let bytes = header.data(LE, self.data)?;
            total += bytes.len();
            if address.max(size) >= ADDRESS_LIMIT || total > self.data.len() {
                return malformed(format!("its section `{}` is out of bounds", name.escape_debug()));
            }
            next = (address + size + SECTION_GAP).next_multiple_of(SECTION_GAP);
            self.addresses.insert(index.0, address);
            let (is_code, is_writable) = (has(elf::SHF_EXECINSTR), has(elf::SHF_WRITE));
            let size = if is_code { bytes.len() as u64 } else { size };
            sections.push(Section { name, address, size, bytes: bytes.into(), is_code, is_writable });
        }
        sections.sort_by_key(|section| (section.address, section.size));
        if sections.windows(2).any(|pair| pair[0].end() > pair[1].address) {
            return malformed("its sections overlap");
        }
        Ok(sections)
    }

    /// A symbol's address, if it is in a section that is kept.
    fn address(&self, symbols: &SymbolTable<'a, Header>, index: SymbolIndex) -> Result<Option<u64>> {
        let symbol = symbols.symbol(index)?;
        let start = symbols.symbol_section(LE, symbol, index)?.and_then(|it| self.addresses.get(&it.0));
        Ok(start.map(|&start| symbol.st_value(LE).wrapping_add(if self.is_linked { 0 } else { start })))
    }

    fn add_symbols(&self, object: &mut CodeObject) -> Result<()> {
        // A stripped object keeps only the symbols that the loader needs.
        let all = self.table.symbols(LE, self.data, elf::SHT_SYMTAB)?;
        let symbols = if all.is_empty() { self.table.symbols(LE, self.data, elf::SHT_DYNSYM)? } else { all };
        for (index, symbol) in symbols.enumerate().skip(1) {
            let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?).into_owned();
            let address = self.address(&symbols, index)?.filter(|&it| object.section_at(it).is_some());
            match address {
                _ if name.is_empty() || matches!(symbol.st_type(), elf::STT_SECTION | elf::STT_FILE) => {}
                Some(address) => object.symbols.push(Symbol {
                    name,
                    address,
                    size: symbol.st_size(LE).min(ADDRESS_LIMIT),
                    is_function: symbol.st_type() == elf::STT_FUNC,
                    is_global: !symbol.is_local(),
                }),
                None if symbol.is_absolute(LE) => object.constants.push((name, symbol.st_value(LE))),
                None => {}
            }
        }
        object.symbols.sort_by_key(|symbol| (symbol.address, symbol.size));
        Ok(())
    }

    fn relocations(&self) -> Result<BTreeMap<u64, Relocation>> {
        let mut relocations = BTreeMap::new();
        for header in self.table.iter() {
            if header.sh_type(LE) == elf::SHT_REL && header.sh_size(LE) > 0 {
                return malformed("its relocations have no addends, as only those for graphics do");
            }
            let Some((entries, link)) = header.rela(LE, self.data)? else { continue };
            // In a linked object only the loader's relocations are still to be applied.
            let start = match self.is_linked {
                true => (header.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0).then_some(0),
                false => self.addresses.get(&(header.sh_info(LE) as usize)).copied(),
            };
            let Some(start) = start else { continue };
            let symbols = self.symbol_table(link)?;
            for entry in entries {
                let base = match entry.symbol(LE, false) {
                    Some(index) => self.base(&symbols, index)?,
                    None => Base::Address(0),
                };
                let relocation =
                    Relocation { kind: entry.r_type(LE, false), base, addend: entry.r_addend(LE) };
                relocations.insert(start.wrapping_add(entry.r_offset(LE)), relocation);
            }
        }
        Ok(relocations)
    }

    fn symbol_table(&self, link: SectionIndex) -> Result<SymbolTable<'a, Header>> {
        Ok(if link.0 == 0 {
            SymbolTable::default()
        } else {
            self.table.symbol_table_by_index(LE, self.data, link)?
        })
    }

    fn base(&self, symbols: &SymbolTable<'a, Header>, index: SymbolIndex) -> Result<Base> {
        let name = symbols.symbol_name(LE, symbols.symbol(index)?)?;
        let external = || Base::External(String::from_utf8_lossy(name).into_owned());
        Ok(self.address(symbols, index)?.map_or_else(external, Base::Address))
    }

    fn metadata(&self) -> Result<Option<serde_json::Value>> {
        for header in self.table.iter() {
            let Some(mut notes) = header.notes(LE, self.data)? else { continue };
            while let Some(note) = notes.next()? {
                if note.name() == NOTE_OWNER && note.n_type(LE) == METADATA_NOTE {
                    return read_message_pack(note.desc()).map(Some);
                }
            }
        }
        Ok(None)
    }
}

fn read_message_pack(bytes: &[u8]) -> Result<serde_json::Value> {
    rmp_serde::from_slice(bytes)
        .map_err(|error| Error::Malformed(format!("cannot read its metadata: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_has_a_number() {
        for target in Target::ALL {
            let names_it = |line: &str| line.split(' ').nth(1) == Some(target.name());
            assert!(include_str!("processors.txt").lines().any(names_it), "{target}");
        }
    }
}
