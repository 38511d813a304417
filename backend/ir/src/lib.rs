//! LLVM IR text, its validation and its analyses.
//!
//! A [`Module`] owns interned [`Types`] and [`Constants`], globals and [`Function`]s. Everything is
//! named by a typed id, and read by indexing its owner: `module[ty]`, `module[constant]`,
//! `module[func]`, `function[block]`, `function[inst]`.
//!
//! This crate knows nothing of targets or machine instructions.
//!
//! Internal to wavecheck: this API may change in any release.

mod analysis;
mod error;
mod float_text;
pub mod limits;
mod model;
mod parse;
mod print;
mod validate;

pub use analysis::*;
pub use error::{Error, ErrorKind};
pub use model::*;
pub use parse::parse;
pub use validate::validate;
