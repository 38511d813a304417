//! What an edge carries: the inputs of its target's PHIs, or the value that a function returns.

use wavecheck_ir::{self as ir, InstId, Op, Type, TypeId};

use super::Selector;
use super::value::{Packing, Part};
use crate::build::{Bool, Mask};
use crate::error::Result;
use crate::flow::{StopId, StopKind};
use crate::mir::{Dword, Tuple};

/// The dwords of all the PHIs of a stop, by the bank that holds them.
#[derive(Default)]
pub struct Cargo {
    pub scalars: Tuple,
    pub vectors: Tuple,
}

/// How a PHI is held.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Scalars,
    /// An `i1`, as a lane mask.
    Mask,
    Vectors,
}

impl<'a> Selector<'a> {
    /// Each PHI that a stop feeds, with its input.
    pub(super) fn phi_inputs(&self, stop: StopId) -> impl Iterator<Item = (InstId, ir::Value)> + use<'a> {
        let stops = &self.plan.stops;
        let edge = match (stops[stop].kind, &stops[stop].edges[..]) {
            (StopKind::Split { from, to }, _) => Some((from, to)),
            (StopKind::Block(from), [edge]) => match stops[edge.target].kind {
                StopKind::Block(to) if self.analyses.cfg.predecessors(to).len() > 1 => Some((from, to)),
                _ => None,
            },
            _ => None,
        };
        let function = self.function;
        edge.into_iter().flat_map(move |(from, to)| {
            function.phis(to).filter_map(move |(phi, incoming)| Some((phi, input_from(incoming, from)?)))
        })
    }

    /// The value of a PHI whose block has one predecessor.
    pub(super) fn only_input(
        &self,
        block: ir::BlockId,
        incoming: &[(ir::BlockId, ir::Value)],
    ) -> Option<ir::Value> {
        match *self.analyses.cfg.predecessors(block) {
            [only] => input_from(incoming, only),
            _ => None,
        }
    }

    /// What the current stop sends to its successor.
    pub(super) fn load_cargo(&mut self, terminator: Option<&Op>) -> Result<Cargo> {
        let mut cargo = Cargo::default();
        match terminator {
            Some(&Op::Ret(Some(value))) => cargo.vectors = self.argument(value, &self.function.ret_attrs)?,
            Some(Op::Unreachable) => {
                cargo.vectors =
                    self.pack(&self.zeros(self.function.ret)?, self.function.ret, Packing::Arguments)?;
            }
            _ => {}
        }
        for (phi, input) in self.phi_inputs(self.stop) {
            match self.carrier(phi) {
                Carrier::Vectors => cargo.vectors.extend(self.packed(input, Packing::Registers)?),
                Carrier::Scalars => {
                    let dwords = self.packed(input, Packing::Registers)?;
                    cargo.scalars.extend(dwords.into_iter().map(|dword| self.b.first_lane(dword)));
                }
                Carrier::Mask => {
                    let truth = self.truth(input)?;
                    let mask = self.b.mask_of(truth);
                    cargo.scalars.extend(self.b.mask_dwords(mask));
                }
            }
        }
        Ok(cargo)
    }

    pub(super) fn define_phis(&mut self, block: ir::BlockId, cargo: Cargo) -> Result<()> {
        let (mut scalars, mut vectors) = (&cargo.scalars[..], &cargo.vectors[..]);
        for (phi, incoming) in self.function.phis(block) {
            let ty = self.function[phi].ty;
            let value = match (self.only_input(block, incoming), self.carrier(phi)) {
                (Some(input), _) => self.value(input)?,
                (None, Carrier::Mask) => {
                    let mask = Mask::new(take(&mut scalars, self.b.machine.wave.mask_dwords().into()));
                    [Part::Bool(Bool::Mask(mask))].into_iter().collect()
                }
                (None, carrier) => {
                    let bank = if carrier == Carrier::Scalars { &mut scalars } else { &mut vectors };
                    let dwords = take(bank, self.dword_count(ty, Packing::Registers)?);
                    self.unpack(dwords, ty, Packing::Registers)?
                }
            };
            self.define(phi, value);
        }
        Ok(())
    }

    /// Floats and vectors stay with the unit that computes them, and a pinned value in its registers.
    fn carrier(&self, phi: InstId) -> Carrier {
        let inst = &self.function[phi];
        let is_wave_join = inst.block().is_some_and(|block| self.plan.is_wave_join(self.plan.stop_of(block)));
        match self.module[inst.ty] {
            _ if !is_wave_join => Carrier::Vectors,
            _ if self.analyses.uniformity.is_divergent(phi) => {
                if inst.ty == TypeId::I1 {
                    Carrier::Mask
                } else {
                    Carrier::Vectors
                }
            }
            Type::Int(_) | Type::Ptr(_) if !self.merges_pin(phi) => Carrier::Scalars,
            _ => Carrier::Vectors,
        }
    }

    fn merges_pin(&self, phi: InstId) -> bool {
        let is_pin = |input: InstId| self.context.pin_ids.contains_key(&(self.id, input));
        !self.context.pin_ids.is_empty()
            && self.function[phi].op.operands().iter().any(|input| input.as_inst().is_some_and(is_pin))
    }
}

fn input_from(incoming: &[(ir::BlockId, ir::Value)], from: ir::BlockId) -> Option<ir::Value> {
    incoming.iter().find(|&&(block, _)| block == from).map(|&(_, value)| value)
}

fn take<'a>(dwords: &mut &'a [Dword], count: usize) -> &'a [Dword] {
    dwords.split_off(..count).expect("every edge carries each PHI's dwords")
}
