//! Finds the code objects in a file: one by itself, an offload bundle, or a host's object with bundles in it.
//!
//! Clang's "Clang Offload Bundler" page describes the plain and the compressed bundle.

use std::io::Read;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use crate::{CodeObject, Error, Result, malformed, number_at};

const ELF: &[u8] = b"\x7fELF";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE: &[u8] = b"CCOB";
/// Where a HIP program or library keeps its bundles, one for each source file.
const HOST_SECTION: &str = ".hip_fatbin";
/// The most that a file's bundles may hold, once they are unpacked.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// Whether a file starts as a code object or a bundle does.
pub fn is_container(bytes: &[u8]) -> bool {
    [ELF, BUNDLE, COMPRESSED_BUNDLE].iter().any(|magic| bytes.starts_with(magic))
}

/// Every code object in a file. There is at least one.
pub fn code_objects(bytes: &[u8]) -> Result<Vec<CodeObject>> {
    let mut unpacker = Unpacker { objects: Vec::new(), bytes_left: MAX_UNPACKED_BYTES };
    if !bytes.starts_with(ELF) {
        unpacker.bundles(bytes)?;
    } else if is_for_amdgpu(bytes) {
        return Ok(vec![CodeObject::parse(bytes)?]);
    } else {
        match ElfFile64::<Endianness>::parse(bytes)?.section_by_name(HOST_SECTION) {
            Some(section) => unpacker.bundles(section.data()?)?,
            None => return malformed(format!("it is not for AMDGPU, and has no `{HOST_SECTION}` section")),
        }
    }
    if unpacker.objects.is_empty() {
        return malformed("it bundles no AMDGPU machine code; with -fgpu-rdc, only the linked program does");
    }
    Ok(unpacker.objects)
}

fn is_for_amdgpu(bytes: &[u8]) -> bool {
    const MACHINE_OFFSET: usize = 18;
    bytes.starts_with(ELF) && number_at(bytes, MACHINE_OFFSET, 2) == Some(object::elf::EM_AMDGPU.into())
}

struct Unpacker {
    objects: Vec<CodeObject>,
    bytes_left: u64,
}

impl Unpacker {
    /// Reads bundles that follow each other, with zeros between them.
    fn bundles(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
            bytes = &bytes[start..];
            let length = if bytes.starts_with(COMPRESSED_BUNDLE) {
                let (unpacked, length) = self.decompress(bytes)?;
                self.bundle(&unpacked)?;
                length
            } else {
                self.bundle(bytes)?
            };
            bytes = &bytes[length..];
        }
        Ok(())
    }

    /// Reads the bundle at the start of `bytes`, and gives its length. After the magic comes the number of
    /// entries, and then each one's offset, size and name.
    fn bundle(&mut self, bytes: &[u8]) -> Result<usize> {
        if !bytes.starts_with(BUNDLE) {
            return malformed("it holds something other than offload bundles");
        }
        let number = |offset| number_at(bytes, offset, 8).map(|it| it as usize).ok_or_else(cut_short);
        let (mut at, mut length) = (BUNDLE.len() + 8, 0);
        for _ in 0..number(BUNDLE.len())? {
            let (offset, size, name_length) = (number(at)?, number(at + 8)?, number(at + 16)?);
            at = (at + 24).checked_add(name_length).filter(|&at| at <= bytes.len()).ok_or_else(cut_short)?;
            let entry = bytes.get(offset..).and_then(|rest| rest.get(..size)).ok_or_else(cut_short)?;
            length = length.max(offset + size);
            if is_for_amdgpu(entry) {
                self.spend(size as u64)?;
                self.objects.push(CodeObject::parse(entry)?);
            }
        }
        Ok(length.max(at))
    }

    /// The contents of the compressed bundle at the start of `bytes`, and that one's own length.
    fn decompress(&mut self, bytes: &[u8]) -> Result<(Vec<u8>, usize)> {
        const HASH_BYTES: usize = 8;
        let number = |offset, size| number_at(bytes, offset, size).ok_or_else(cut_short);
        let (length, size, hash_offset) = match number(4, 2)? {
            1 => (bytes.len() as u64, number(8, 4)?, 12),
            2 => (number(8, 4)?, number(12, 4)?, 16),
            3 => (number(8, 8)?, number(16, 8)?, 24),
            version => return malformed(format!("version {version} of compressed bundles is not supported")),
        };
        self.spend(size)?;
        let packed = bytes.get(hash_offset + HASH_BYTES..length as usize).ok_or_else(cut_short)?;
        let unpacked = match number(6, 2)? {
            0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size as usize).ok(),
            1 => ruzstd::decoding::StreamingDecoder::new(packed).ok().and_then(|stream| {
                let mut unpacked = Vec::new();
                stream.take(size).read_to_end(&mut unpacked).ok().map(|_| unpacked)
            }),
            _ => None,
        };
        match unpacked.filter(|unpacked| unpacked.len() as u64 == size) {
            Some(unpacked) => Ok((unpacked, length as usize)),
            None => malformed("its compressed bundle is damaged"),
        }
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        if bytes > self.bytes_left {
            return malformed(format!("its bundles are over the limit of {} MiB", MAX_UNPACKED_BYTES >> 20));
        }
        self.bytes_left -= bytes;
        Ok(())
    }
}

fn cut_short() -> Error {
    Error::Malformed("its offload bundle is cut short".into())
}
