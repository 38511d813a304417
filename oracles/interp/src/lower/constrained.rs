//! `llvm.experimental.constrained.*`. Exceptions are never observed here, so each is its ordinary operation.

use wavecheck_ir::{self as ir, BinaryOp, CastOp, Const, FloatPredicate};

use super::float::Written;
use super::intrinsic::{Found, Site};
use super::{Lowerer, unsupported};

impl Lowerer<'_> {
    pub(super) fn constrained_intrinsic(&mut self, site: &Site) -> Found {
        let Some(name) = site.name.strip_prefix("experimental.constrained.") else { return Ok(None) };
        let (module, all) = (self.module, site.inst.op.operands());
        let text = |value: &ir::Value| match &module[value.as_const()?].kind {
            Const::Metadata(metadata) => metadata.as_str(),
            _ => None,
        };
        let (words, values) =
            (Vec::from_iter(all.iter().filter_map(text)), all.iter().take_while(|it| text(it).is_none()));
        // A rounding is a promise that the mode is so, which only the default one keeps by itself.
        let is_default = |word: &str| ["round.tonearest", "round.dynamic"].contains(&word);
        if let Some(rounding) = words.iter().find(|word| word.starts_with("round.") && !is_default(word)) {
            return unsupported(format!("`{rounding}`"));
        }
        let values = Vec::from_iter(values.copied());
        let predicate = words.first().and_then(|word| FloatPredicate::from_keyword(word));
        let op = match (&values[..], BinaryOp::from_keyword(name), CastOp::from_keyword(name), predicate) {
            (&[lhs, rhs], Some(op), ..) => ir::Op::Binary { op, lhs, rhs },
            (&[value], _, Some(op), _) => ir::Op::Cast { op, value },
            (&[lhs, rhs], .., Some(predicate)) => ir::Op::FCmp { predicate, lhs, rhs },
            _ => return self.arithmetic_intrinsic(&Site { name, args: &site.args[..values.len()], ..*site }),
        };
        self.pure(&op, Written::on(module, site.inst), site.inst.ty).map(Some)
    }
}
