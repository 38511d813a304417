//! AMDGPU code objects, as assembly text.
//!
//! The oracles read only assembly, so a code object becomes a *listing*: the text that a compiler would
//! have printed for it, with labels for branches, symbols for relocations, `.amdhsa_kernel` blocks and
//! metadata. A comment on each line gives its symbol and offset, which [`Places`] reads back.
//!
//! `bundle` finds the objects in a file and `image` reads one. `code`, `descriptor` and `listing` write
//! the text, and `compare` holds it to the assembly that a compiler printed. This crate decodes no
//! instruction itself: a [`Decoder`], which is LLVM's, does that.
//!
//! Internal to wavecheck: this API may change in any release.

mod bundle;
mod code;
mod compare;
mod descriptor;
mod image;
mod listing;
mod names;
mod places;

use wavecheck_isa::Machine;

pub use bundle::{code_objects, is_container};
pub use compare::{Difference, differences};
pub use image::CodeObject;
pub use places::Places;

/// Decodes machine code.
pub trait Decoder {
    /// The instructions that make up all of `code`, in order.
    fn decode(&self, machine: Machine, code: &[u8]) -> Result<Vec<Decoded>, String>;
}

/// An instruction's size in bytes and its text. A dword that starts no instruction has no text.
pub type Decoded = (usize, Option<String>);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Malformed(String),
    #[error("its ELF structure is damaged: {0}")]
    Elf(#[from] object::Error),
    #[error("cannot decode its instructions: {0}")]
    Decoder(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn malformed<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::Malformed(why.into()))
}

/// The little-endian number in `size` bytes at `offset`, if `bytes` is that long.
fn number_at(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    let bytes = bytes.get(offset..)?.get(..size)?;
    Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}
