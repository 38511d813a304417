//! Inline assembly.

use wavecheck_ir::{self as ir, Constraint, InlineAsm, InstId, TypeId};
use wavecheck_isa::{Reg, RegFile};

use super::Selector;
use super::constraint::{self, LOW_VGPRS, invalid};
use super::value::{Packing, Value};
use crate::build::Int;
use crate::error::{Error, ErrorKind, Result};
use crate::mir::{AsmPiece, Bank, Dword, Inst, Op, Operand, Place, RegSet, Role, Tuple};

/// Stands on both sides of an operand's number while the body is expanded.
const MARK: char = '\0';

/// What a constraint's number stands for in the body.
#[derive(Clone, Copy)]
enum Binding {
    /// The registers of the operand with this index.
    Operand(usize),
    Immediate(i64),
}

/// The operands of one statement, each beside its constraint.
#[derive(Default)]
struct Statement<'a> {
    operands: Vec<Operand>,
    constraints: Vec<&'a Constraint>,
    bindings: Vec<Binding>,
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, id: InstId, asm: &InlineAsm, call: &ir::Call) -> Result<Value> {
        let (mut statement, mut clobbers) = (Statement::default(), RegSet::default());
        let mut types = self.module.asm_operand_types(self.function, id).into_iter();
        let mut args = call.args.iter().map(|arg| arg.value);
        let mut results = Tuple::new();
        for constraint in &asm.constraints.0 {
            match (constraint.role, types.next()) {
                _ if constraint.indirect => {
                    return Err(Error::unsupported(format!("the indirect constraint `{constraint}`")));
                }
                (ir::Role::Output { .. }, Some(ty)) => {
                    let operand = self.output(constraint, ty)?;
                    results.extend_from_slice(&operand.dwords);
                    statement.add(constraint, operand);
                }
                (ir::Role::Input, _) => {
                    let value = args.next().ok_or_else(|| invalid(constraint, "has no argument"))?;
                    self.input_to_asm(&mut statement, constraint, value)?;
                }
                _ => constraint::clobber(constraint, self.context.options)?
                    .into_iter()
                    .for_each(|reg| clobbers.insert(reg)),
            }
        }
        statement.check_overlaps()?;
        let pieces = statement.expand(asm, self.context.asm_uid(self.id, id))?;
        self.b.push(Inst {
            clobbers: Some(Box::new(clobbers)),
            ..Inst::new(Op::Asm(pieces), statement.operands)
        });
        self.unpack(&results, self.function[id].ty, Packing::Dense)
    }

    fn output(&mut self, constraint: &Constraint, ty: TypeId) -> Result<Operand> {
        let dwords = self.dword_count(ty, Packing::Dense)?;
        let place = self.place(constraint, ty, dwords)?;
        let role = if constraint.is_early_clobber() { Role::EarlyDef } else { Role::Def };
        Ok(Operand::new(role, self.b.fresh(place.bank(), dwords), place))
    }

    fn input_to_asm<'c>(
        &mut self,
        statement: &mut Statement<'c>,
        constraint: &'c Constraint,
        value: ir::Value,
    ) -> Result<()> {
        let ty = self.type_of(value);
        let mut dwords = self.packed(value, Packing::Dense)?;
        let (role, place) = match constraint::chosen(constraint, value.as_const().is_some()) {
            ir::Place::Immediate(code) => {
                statement
                    .bindings
                    .push(Binding::Immediate(self.immediate(constraint, code, value, &dwords)?));
                return Ok(());
            }
            &ir::Place::Tied(index) => match statement.operands.get(index as usize) {
                Some(output) if output.role.is_def() && output.dwords.len() == dwords.len() => {
                    (Role::TiedUse(index as u8), output.place)
                }
                _ => {
                    return Err(invalid(constraint, "is unsatisfiable: it is tied to no output of its size"));
                }
            },
            _ => (Role::Use, self.place(constraint, ty, dwords.len())?),
        };
        if place.bank() == Bank::Scalar {
            dwords.iter_mut().for_each(|dword| *dword = self.b.first_lane(*dword));
        }
        statement.add(constraint, Operand::new(role, dwords, place));
        Ok(())
    }

    fn place(&self, constraint: &Constraint, ty: TypeId, dwords: usize) -> Result<Place> {
        if self.module.types.int_bits(ty) == Some(1) {
            return Err(Error::unsupported("an `i1` in a register of inline asm"));
        }
        let place = constraint::place(
            constraint,
            constraint::chosen(constraint, false),
            dwords,
            self.context.options,
        )?;
        match place {
            Place::Fixed(reg) if self.frame.depends_on(reg) => Err(invalid(
                constraint,
                "is unsatisfiable: it names a register that is reserved for the stack",
            )),
            _ => Ok(place),
        }
    }

    fn immediate(
        &self,
        constraint: &Constraint,
        code: &str,
        value: ir::Value,
        dwords: &[Dword],
    ) -> Result<i64> {
        let bits = self.module.types.bits(self.type_of(value)) as u32;
        let known = (1..=64).contains(&bits).then(|| Int::new(dwords, bits).as_constant()).flatten();
        let known =
            known.ok_or_else(|| invalid(constraint, "is unsatisfiable: its operand is not a constant"))?;
        let unused = if bits == 1 { 0 } else { 64 - bits };
        let extended = (known as i64) << unused >> unused;
        match constraint::accepts(code, extended, bits) {
            true => Ok(extended),
            false => Err(invalid(constraint, format!("is out of range: it cannot take {extended}"))),
        }
    }
}

impl<'a> Statement<'a> {
    fn add(&mut self, constraint: &'a Constraint, operand: Operand) {
        let is_free = matches!(operand.place, Place::In(RegFile::Vgpr) | Place::AnyVector);
        self.bindings.push(Binding::Operand(self.operands.len()));
        self.operands.push(if is_free { operand.below(LOW_VGPRS) } else { operand });
        self.constraints.push(constraint);
    }

    /// Refuses physical operands that need one register at the same time.
    fn check_overlaps(&self) -> Result<()> {
        let fixed = || {
            self.operands.iter().enumerate().filter_map(|(index, operand)| match operand.place {
                Place::Fixed(reg) => Some((index, reg, operand)),
                _ => None,
            })
        };
        for (later, reg, operand) in fixed() {
            let clashes = |&(earlier, other_reg, other): &(usize, Reg, &Operand)| {
                let same_contents = || {
                    let held = |reg: Reg, operand: &Operand, index: u16| {
                        operand.dwords[usize::from(index - reg.index)]
                    };
                    let mut shared = reg.indices().filter(|index| other_reg.indices().contains(index));
                    shared.all(|index| held(reg, operand, index) == held(other_reg, other, index))
                };
                reg.overlaps(other_reg)
                    && match other.role {
                        Role::Def => operand.role.is_def(),
                        Role::EarlyDef => operand.role != Role::TiedUse(earlier as u8),
                        Role::Use | Role::TiedUse(_) => !same_contents(),
                    }
            };
            if let Some((earlier, ..)) = fixed().take_while(|&(earlier, ..)| earlier < later).find(clashes) {
                let reason = format!("is unsatisfiable: it overlaps `{}`", self.constraints[earlier]);
                return Err(invalid(self.constraints[later], reason));
            }
        }
        Ok(())
    }

    fn expand(&self, asm: &InlineAsm, uid: u32) -> Result<Vec<AsmPiece>> {
        if asm.text.contains(MARK) {
            return Err(Error::unsupported("a NUL character in inline asm"));
        }
        let spell = |number: usize, modifier| match (*self.bindings.get(number)?, modifier) {
            (Binding::Operand(index), None | Some('r')) => Some(format!("{MARK}{index}{MARK}")),
            (Binding::Immediate(value @ -16..=64), None | Some('r'))
            | (Binding::Immediate(value), Some('c')) => Some(value.to_string()),
            (Binding::Immediate(value), None | Some('r')) => Some(format!("{value:#x}")),
            (Binding::Immediate(value), Some('n')) => Some(value.wrapping_neg().to_string()),
            _ => None,
        };
        let text =
            asm.expand(uid, spell).map_err(|message| Error::new(ErrorKind::InvalidConstraint, message))?;
        let piece = |(position, text): (usize, &str)| match text.parse() {
            Ok(index) if position % 2 == 1 => AsmPiece::Operand(index),
            _ => AsmPiece::Text(text.to_owned()),
        };
        Ok(text.split(MARK).enumerate().map(piece).collect())
    }
}
