//! Intrinsics that move data between lanes. A wide value moves one dword at a time.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, IntPredicate};
use wavecheck_isa::{self as isa, Dpp, DppControl, Features, Mem, Modifiers, VInt, VLane};

use super::{Selector, Site};
use crate::build::{Bool, Builder, Int, Mask, PLACEHOLDER, WordOp, is_vector, sources};
use crate::error::{Error, Result};
use crate::mir::{Bank, Dword, Operand, Place, Role, Tuple};
use crate::select::value::{Packing, Part, Value, whole};

impl Selector<'_> {
    /// None if there is no such intrinsic.
    pub(super) fn lane_operation(&mut self, site: &Site) -> Result<Option<Value>> {
        let value = match site.name {
            "readfirstlane" => self.per_dword(site, site.first(1)?, |b, x| b.first_lane(x[0])),
            "readlane" => self.read_lane(site),
            "writelane" => self.write_lane(site),
            "ballot" => self.truth(site.first(1)?[0]).and_then(|vote| self.ballot(site, vote)),
            "icmp" => self.compared(site).and_then(|vote| self.ballot(site, vote)),
            "inverse.ballot" => {
                let bits = self.int(site.first(1)?[0])?;
                let mask =
                    Mask::new(&bits.dwords.iter().map(|&dword| self.b.first_lane(dword)).collect::<Tuple>());
                Ok(smallvec![Part::Bool(Bool::Mask(mask))])
            }
            "ds.bpermute" => self.per_dword(site, site.first(2)?, |b, x| b.op(Mem::DsBpermute, x)),
            "ds.permute" => self.per_dword(site, site.first(2)?, |b, x| b.op(Mem::DsPermute, x)),
            "ds.swizzle" => {
                let mods = Modifiers {
                    offset: (self.constant_argument(site, 1)? & 0xffff) as i32,
                    ..Modifiers::default()
                };
                self.per_dword(site, site.first(1)?, |b, x| {
                    b.alu_with(Mem::DsSwizzle.into(), sources![x[0]], mods)[0]
                })
            }
            "update.dpp" => {
                let dpp = self.dpp(site, 2)?;
                self.per_dword(site, site.first(2)?, |b, x| move_by_dpp(b, x[0], x[1], dpp))
            }
            "mov.dpp" | "mov.dpp8" => {
                let dpp = if site.name == "mov.dpp" { self.dpp(site, 1)? } else { self.dpp8(site)? };
                self.per_dword(site, site.first(1)?, |b, x| move_by_dpp(b, x[0], x[0], dpp))
            }
            "permlane16" => self.permute_rows(site, VLane::Permlane16),
            "permlanex16" => self.permute_rows(site, VLane::Permlanex16),
            "permlane16.swap" => self.swap_lanes(site, VLane::Permlane16Swap),
            "permlane32.swap" => self.swap_lanes(site, VLane::Permlane32Swap),
            "permlane64" => {
                let opcode = self.require(site, VLane::Permlane64)?;
                self.per_dword(site, site.first(1)?, |b, x| b.op(opcode, x))
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// Applies an operation to corresponding dwords of operands that have the result's type.
    fn per_dword(
        &mut self,
        site: &Site,
        operands: &[ir::Value],
        mut operation: impl FnMut(&mut Builder, &[Dword]) -> Dword,
    ) -> Result<Value> {
        if operands.iter().any(|&operand| self.type_of(operand) != site.ty) {
            return Err(site.wrong_signature());
        }
        let operands: SmallVec<[Tuple; 2]> = operands
            .iter()
            .map(|&operand| self.packed(operand, Packing::Registers))
            .collect::<Result<_>>()?;
        let dword = |index: usize| {
            operation(&mut self.b, &operands.iter().map(|dwords| dwords[index]).collect::<Tuple>())
        };
        let dwords: Tuple = (0..operands[0].len()).map(dword).collect();
        self.unpack(&dwords, site.ty, Packing::Registers)
    }

    fn lane_number(&mut self, lane: ir::Value) -> Result<Dword> {
        let lane = self.int(lane)?.low();
        let lane = self.b.first_lane(lane);
        Ok(self.b.word_by(WordOp::And, lane, self.b.machine.lanes() - 1))
    }

    fn read_lane(&mut self, site: &Site) -> Result<Value> {
        let [value, lane] = site.args()?;
        let lane = self.lane_number(lane)?;
        self.per_dword(
            site,
            &[value],
            |b, x| if is_vector(x) { b.op(VLane::Readlane, &[x[0], lane]) } else { x[0] },
        )
    }

    /// `v_writelane` would also write an inactive lane, whose register may hold another value.
    fn write_lane(&mut self, site: &Site) -> Result<Value> {
        let [value, lane, others] = site.args()?;
        let (lane, own) = (self.lane_number(lane)?, self.b.lane_id());
        let is_chosen = self.b.compare_words(IntPredicate::Eq, lane, own);
        self.per_dword(site, &[value, others], |b, x| {
            let value = b.first_lane(x[0]);
            b.select_word(is_chosen, value, x[1])
        })
    }

    /// Two integers, compared by a predicate in LLVM's numbering.
    fn compared(&mut self, site: &Site) -> Result<Bool> {
        use IntPredicate::*;
        let [a, b] = site.args()?;
        let (a, b, number) = (self.int(a)?, self.int(b)?, self.constant_argument(site, 2)?);
        let mut predicates = (32..).zip([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]);
        let (_, predicate) =
            predicates.find(|&(code, _)| code == number).ok_or_else(|| site.wrong_signature())?;
        Ok(self.b.compare(predicate, &a, &b))
    }

    fn ballot(&mut self, site: &Site, vote: Bool) -> Result<Value> {
        let lanes = self.b.lanes_where(vote);
        Ok(whole(&Int::new(&self.b.mask_dwords(lanes), self.shape(site.ty)?.bits).dwords))
    }

    /// The control, row mask, bank mask and bound control that start at a position.
    fn dpp(&self, site: &Site, first: usize) -> Result<Dpp> {
        use DppControl::*;
        let [code, rows, banks, bound_ctrl] =
            [0, 1, 2, 3].map(|offset| self.constant_argument(site, first + offset));
        let (code, target) = (code?, self.b.machine.target);
        let control = DppControl::from_code(code).filter(|control| match control {
            WaveShl | WaveRol | WaveShr | WaveRor | RowBcast15 | RowBcast31 => target.has(Features::WAVE_DPP),
            RowShare(_) => target.has(Features::ROW_SHARE),
            RowXmask(_) => !target.has(Features::WAVE_DPP),
            _ => true,
        });
        let control =
            control.ok_or_else(|| Error::unsupported(format!("the DPP control {code:#x} on {target}")))?;
        Ok(Dpp {
            row_mask: rows? as u8 & 15,
            bank_mask: banks? as u8 & 15,
            bound_ctrl: bound_ctrl? != 0,
            ..Dpp::new(control)
        })
    }

    fn dpp8(&self, site: &Site) -> Result<Dpp> {
        // DPP8 came to the same targets as this instruction.
        self.require(site, VLane::Permlane16)?;
        let selectors = self.constant_argument(site, 1)?;
        Ok(Dpp::new(DppControl::Dpp8(std::array::from_fn(|lane| (selectors >> (3 * lane) & 7) as u8))))
    }

    fn swap_lanes(&mut self, site: &Site, opcode: VLane) -> Result<Value> {
        let (opcode, [a, b]) = (self.require(site, opcode)?, site.args()?);
        if self.constant_argument(site, 2)? | self.constant_argument(site, 3)? != 0 {
            return Err(site.wrong_signature());
        }
        let (a, b) = (self.int(a)?.low(), self.int(b)?.low());
        Ok(whole(&self.b.alu(opcode, sources![a, b])))
    }

    fn permute_rows(&mut self, site: &Site, opcode: VLane) -> Result<Value> {
        let opcode = self.require(site, opcode)?;
        let [old, value, low, high] = site.args()?;
        let (low, high) = (self.int(low)?.low(), self.int(high)?.low());
        let op_sel = (self.constant_argument(site, 4)? | self.constant_argument(site, 5)? << 1) as u8;
        let mods = Modifiers { op_sel, ..Modifiers::default() };
        self.per_dword(site, &[old, value], |b, x| {
            b.alu_with(opcode, sources![x[0], x[1], low, high], mods)[0]
        })
    }
}

/// Lanes that the control leaves unwritten keep `old`.
fn move_by_dpp(b: &mut Builder, old: Dword, value: Dword, dpp: Dpp) -> Dword {
    let result = b.fresh(Bank::Vector, 1)[0];
    let operands = vec![
        Operand::new(Role::Def, smallvec![result], Place::VGPR).in_slot(0),
        Operand::new(Role::TiedUse(0), smallvec![old], Place::VGPR),
        Operand::new(Role::Use, smallvec![value], Place::VGPR).in_slot(1),
    ];
    let mods = Modifiers { dpp: Some(dpp), ..Modifiers::default() };
    b.machine_inst(isa::Inst::new(VInt::MovB32, [PLACEHOLDER; 2]).with_mods(mods), operands, true);
    result
}
