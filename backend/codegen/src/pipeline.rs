//! The passes of the back end, in order.

use wavecheck_ir as ir;

use crate::error::{Error, Result};
use crate::options::{Options, Output};

/// Compiles a valid module to assembly.
pub fn compile(_: &ir::Module, _: &Options) -> Result<Output> {
    Err(Error::unsupported("instruction selection"))
}
