//! Calls to intrinsics.

mod amdgcn;
mod buffer;
mod copy;
mod generic;
mod lanes;
mod lds;
mod matrix;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_ir::{self as ir, FuncId, InstId, TypeId};
use wavecheck_isa::matrix::Intrinsic as MatrixIntrinsic;
use wavecheck_isa::{Opcode, Reg, RegFile};

use super::Selector;
use super::value::{Packing, Value};
use crate::error::{Error, Result};
use crate::mir::{Bank, Inst, Pin, Tuple};

/// Intrinsics that need no code, by the start of their names after `llvm.`.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "assume", "dbg.", "donothing", "experimental.convergence.", "experimental.noalias.", "invariant.",
    "fake.use", "lifetime.", "prefetch", "sideeffect", "var.annotation",
    "amdgcn.iglp.opt", "amdgcn.sched.", "amdgcn.unreachable", "amdgcn.wave.barrier",
];

/// One call of an intrinsic.
struct Site<'a> {
    /// Without `llvm.`, or `llvm.amdgcn.`, and without overloaded types.
    name: &'a str,
    call: &'a ir::Call,
    args: SmallVec<[ir::Value; 4]>,
    ty: TypeId,
}

impl Site<'_> {
    /// The first arguments. Later ones are mostly flags that only make more results poison.
    fn first(&self, count: usize) -> Result<&[ir::Value]> {
        self.args.get(..count).ok_or_else(|| self.wrong_signature())
    }

    fn args<const N: usize>(&self) -> Result<[ir::Value; N]> {
        self.args.first_chunk().copied().ok_or_else(|| self.wrong_signature())
    }

    fn wrong_signature(&self) -> Error {
        Error::unsupported(format!("these arguments to the intrinsic `{}`", self.name))
    }
}

/// The row of a table that has a name.
fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(key, _)| *key == name).map(|&(_, row)| row)
}

fn pinned_file(name: &str) -> Option<RegFile> {
    look_up(&[("llvm.amdgcn.pin.vgpr", RegFile::Vgpr), ("llvm.amdgcn.pin.agpr", RegFile::Agpr)], name)
}

/// Gives each pin of a module its rank in the text.
pub fn number_pins(module: &ir::Module) -> FxHashMap<(FuncId, InstId), u32> {
    let pins = module.definitions().flat_map(|(id, function)| {
        let pins =
            function.calls().filter(|(_, call)| module.intrinsic(call).and_then(pinned_file).is_some());
        pins.map(move |(inst, _)| (id, inst))
    });
    pins.zip(0..).collect()
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, id: InstId, name: &str, call: &ir::Call) -> Result<Value> {
        let args = call.args.iter().map(|arg| arg.value).collect();
        let site = Site { name: name.trim_start_matches("llvm."), call, args, ty: self.function[id].ty };
        let value = if ir::known_intrinsic(name).is_none() {
            None
        } else if let Some(file) = pinned_file(name) {
            Some(self.pin(id, file, &site)?)
        } else if HINTS.iter().any(|hint| site.name.starts_with(hint)) {
            Some(self.zeros(site.ty)?)
        } else if MatrixIntrinsic::is_matrix_name(name) {
            Some(self.matrix(&site)?)
        } else if let Some(name) = site.name.strip_prefix("amdgcn.") {
            self.amdgcn(&Site { name, ..site })?
        } else {
            self.generic(&site)?
        };
        match value {
            Some(value) if value.len() == self.part_count(self.function[id].ty)? => Ok(value),
            Some(_) => Err(Error::unsupported(format!("this type of result from the intrinsic `{name}`"))),
            None => Err(Error::unsupported(format!("the intrinsic `{name}`"))),
        }
    }

    /// A pin is only a request. One of a type that fills no tuple has no operands, and is declined.
    fn pin(&mut self, id: InstId, file: RegFile, site: &Site) -> Result<Value> {
        let [value, first] = site.args()?;
        let Some(first) = self.module.as_int(first) else { return self.value(value) };
        let pin = Pin { id: self.context.pin_ids[&(self.id, id)], file, first: first as i64 };
        let source = self.packed(value, Packing::Dense)?;
        let fills_tuple = self.module.types.bits(site.ty) == 32 * source.len() as u64
            && (1..=Reg::MAX_DWORDS.into()).contains(&source.len());
        if !fills_tuple {
            self.b.push(Inst::pin(pin, Tuple::new(), Tuple::new()));
            return self.value(value);
        }
        let result = self.b.fresh(Bank::Vector, source.len());
        self.b.push(Inst::pin(pin, result.clone(), source));
        self.unpack(&result, site.ty, Packing::Dense)
    }

    /// An argument that must be a constant.
    fn constant_argument(&self, site: &Site, position: usize) -> Result<u32> {
        let value = site.args.get(position).and_then(|&value| self.module.as_uint(value));
        value.map(|value| value as u32).ok_or_else(|| site.wrong_signature())
    }

    /// The opcode, if the target has it.
    fn require(&self, site: &Site, opcode: impl Into<Opcode>) -> Result<Opcode> {
        let (opcode, target) = (opcode.into(), self.b.machine.target);
        let error = || Error::unsupported(format!("the intrinsic `{}` on {target}", site.name));
        opcode.exists_on(target).then_some(opcode).ok_or_else(error)
    }
}
