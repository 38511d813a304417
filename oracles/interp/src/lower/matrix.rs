//! Matrix intrinsics.

use std::sync::Arc;

use wavecheck_isa::matrix::{Family, Intrinsic, MatrixOp, Modifiers, Param, Role};
use wavecheck_numerics::{Product, ProductMode};

use super::intrinsic::{Found, Site};
use super::{Lowered, Lowerer, unsupported};
use crate::code::{Matrix, Op, Slot};
use crate::scalar::Flags;
use crate::value::{Scalar, Value};

/// What a WMMA's scale of 0 means if the compiler encodes it inline, which it need not: 1.0 in every byte.
const UNIT_SCALES: u32 = 0x7f7f_7f7f;

impl Lowerer<'_> {
    pub(super) fn matrix_intrinsic(&mut self, site: &Site) -> Found {
        let machine = self.code.machine;
        let name =
            site.inst.as_call().and_then(|call| call.direct_callee()).map_or("", |id| &self.module[id].name);
        let Some(intrinsic) = Intrinsic::find(machine.target, name, site.args.len()) else {
            return unsupported(format!(
                "`llvm.{}` with {} arguments on {}",
                site.name,
                site.args.len(),
                machine.target
            ));
        };
        let modifiers = intrinsic
            .modifiers(|position| self.immediate(site, position).map_or(u64::MAX, |bits| bits as u64));
        let is_literal_zero = |role| {
            intrinsic.position(role).is_some_and(|at| self.immediate(site, at).is_ok_and(|bits| bits == 0))
        };
        let zero_scales: Vec<_> =
            [Role::ScaleA, Role::ScaleB].into_iter().filter(|&role| is_literal_zero(role)).collect();
        let op = intrinsic.unscaled.filter(|_| zero_scales.len() == 2).unwrap_or(intrinsic.op);

        let mut operands = Vec::new();
        for (position, &param) in intrinsic.params.iter().enumerate() {
            let Param::Value(role) = param else { continue };
            let mut dwords = self.dwords(site.arg(position)?).into_vec();
            if op.family == Family::Wmma && zero_scales.contains(&role) {
                dwords.fill(self.constant(Scalar::I32, Value::guess(UNIT_SCALES.into())));
            }
            if dwords.len() < intrinsic.op.registers(role, machine, &modifiers) as usize {
                return site.malformed();
            }
            operands.push((role, dwords));
        }
        let results: Vec<Slot> =
            (0..op.registers(Role::D, machine, &modifiers)).map(|_| self.fresh(Scalar::I32)).collect();
        let (product, keeps_c) = (self.product(op, &modifiers)?, intrinsic.tied);
        let mode =
            ProductMode { flush_f32: self.kernel_flush.contains(Flags::FLUSH_SINGLE), saturate: false };
        if self.mode_changes.contains(Flags::SATURATE) && op.d.bits() == 16 {
            self.emit(Op::Guess("`FP16_OVFL` may change a matrix operation's result"));
        }
        self.emit(Op::RequireAllLanes("a matrix operation runs in only some lanes"));
        self.emit(Op::Matrix(Box::new(Matrix {
            product,
            mode,
            operands,
            results: results.clone(),
            keeps_c,
        })));
        self.reinterpret(&results, site.inst.ty).map(Some)
    }

    fn product(&mut self, op: &'static MatrixOp, modifiers: &Modifiers) -> Lowered<Arc<Product>> {
        if let Some((.., product)) =
            self.products.iter().find(|known| std::ptr::eq(known.0, op) && known.1 == *modifiers)
        {
            return Ok(product.clone());
        }
        let product = Product::new(op, self.code.machine, modifiers);
        let product =
            Arc::new(product.or_else(|refusal| unsupported(format!("`{}`, since {refusal}", op.mnemonic)))?);
        self.products.push((op, *modifiers, product.clone()));
        Ok(product)
    }
}
