//! What only shaders do: kills and exports. An export writes to the thread's outputs, as a probe can.

use smallvec::smallvec;
use wavecheck_isa::Features;
use wavecheck_isa::export::{NULL_TARGET, OUTPUT_BYTES, output_offset};

use super::intrinsic::{Found, Site};
use super::memory::Place;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, Query, Slot};
use crate::scalar::{Flags, int};
use crate::value::{Scalar, Space};

/// The intrinsics whose values only a kernel and its callees are given.
const KERNEL_INPUTS: [&str; 6] =
    ["workitem.id.", "dispatch.", "queue.ptr", "kernarg.segment.ptr", "implicitarg.ptr", "lds.kernel.id"];

impl Lowerer<'_> {
    pub(super) fn graphics_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        self.check_input_exists(name)?;
        Ok(Some(match name {
            // A demoted lane goes on only to help its quad, which `Company::LiveQuads` watches for.
            "kill" | "wqm.demote" => {
                self.emit(Op::Kill(site.scalar(0)?));
                Slots::new()
            }
            "live.mask" | "ps.live" => smallvec![self.number(Scalar::BOOL, 1)],
            "wqm.vote" => smallvec![self.any_in_quad(site.scalar(0)?)],
            "exp" | "exp.compr" | "exp.row" => {
                let values = site.args.get(2..if name == "exp.compr" { 4 } else { 6 }).unwrap_or_default();
                self.export(site, &values.concat())?;
                Slots::new()
            }
            _ => return Ok(None),
        }))
    }

    fn check_input_exists(&self, name: &str) -> Lowered<()> {
        let is_architected = self.code.machine.has(Features::ARCHITECTED_SGPRS);
        let is_kernels = KERNEL_INPUTS.iter().any(|input| name.starts_with(input))
            || (name.starts_with("workgroup.id.") && !is_architected);
        let conventions = [self.module[self.root].calling_conv, self.scope.function.calling_conv];
        match conventions.into_iter().find(|it| it.is_graphics() && is_kernels) {
            Some(convention) => unsupported(format!("`llvm.amdgcn.{name}` under `{convention}`")),
            None => Ok(()),
        }
    }

    fn any_in_quad(&mut self, condition: Slot) -> Slot {
        let (votes, lane) = (self.fresh(Scalar::I64), self.query(Query::LaneId));
        self.emit(Op::Ballot { result: votes, condition });
        let (lane, quads) = (self.resize(lane, Scalar::I64), self.number(Scalar::I64, !3));
        let first = self.plain(int::AND, [lane, quads]);
        let own = self.plain(int::LSHR, [votes, first]);
        let own = self.resize(own, Scalar::Int(4));
        self.compare(Flags::UNEQUAL, own, 0)
    }

    fn export(&mut self, site: &Site, channels: &[Slot]) -> Lowered<()> {
        let (target, enabled) = (self.immediate(site, 0)?, self.immediate(site, 1)?);
        if channels.len() != 4 {
            return site.malformed();
        }
        self.code.output_bytes = self.code.output_bytes.max(OUTPUT_BYTES);
        let sent = channels.iter().enumerate().filter(|(channel, _)| enabled >> channel & 1 == 1);
        let sent = sent.map(|(channel, &value)| (output_offset(target as usize, channel), value));
        self.output(sent.filter(|_| target != NULL_TARGET as u128))
    }

    /// Writes scalars to the thread's outputs, each at its offset.
    pub(super) fn output(&mut self, values: impl IntoIterator<Item = (usize, Slot)>) -> Lowered<()> {
        let halves = [0, 1].map(|dword| (self.query(Query::Outputs(dword)), 0, 32));
        let outputs = self.join(Scalar::Pointer(Space::Global), &halves);
        for (offset, value) in values {
            self.code.output_bytes =
                self.code.output_bytes.max((offset + value.ty.bytes()).next_multiple_of(4));
            let place = Place::new(self.offset_by(outputs, offset as i128), 1)?;
            self.store_scalar(place, value);
        }
        Ok(())
    }
}
