//! Casts, but for those between address spaces.

use wavecheck_ir::{self as ir, CastOp, TypeId};

use super::Selector;
use super::value::{Packing, Value};
use crate::build::{Float, Format, Sign};
use crate::error::{Error, Result};

impl Selector<'_> {
    pub(super) fn cast(&mut self, op: CastOp, value: ir::Value, ty: TypeId) -> Result<Value> {
        use CastOp::*;
        let to = self.shape(ty)?;
        let sign = if matches!(op, SExt | FPToSI | SIToFP) { Sign::Signed } else { Sign::Unsigned };
        match op {
            BitCast => Ok(to.unpack(&self.packed(value, Packing::Dense)?, Packing::Dense)),
            AddrSpaceCast => self.cast_address_space(value, ty),
            Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr => {
                self.map(ty, &[value], |b, x| Ok(b.resize(&x[0], sign, to.bits)))
            }
            FPTrunc | FPExt => {
                let format = self.format(ty)?;
                self.map_floats(ty, &[value], |b, x| b.convert_float(x[0], format))
            }
            UIToFP | SIToFP => {
                let format = self.format(ty)?;
                self.map(ty, &[value], |b, x| b.int_to_float(&x[0], sign, format))
            }
            FPToUI | FPToSI => {
                let format = self.format(self.type_of(value))?;
                self.map(ty, &[value], |b, x| {
                    b.float_to_int(&Float::new(format, &x[0].dwords), sign, to.bits)
                })
            }
        }
    }

    pub(super) fn format(&self, ty: TypeId) -> Result<Format> {
        let error = || Error::unsupported(format!("a float operation on {}", self.module.display_type(ty)));
        self.shape(ty)?.format.ok_or_else(error)
    }
}
