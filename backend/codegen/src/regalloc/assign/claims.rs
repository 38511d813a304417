//! What one instruction's operands ask for, and which of them may share registers.

use smallvec::SmallVec;
use wavecheck_isa::Reg;

use crate::mir::{Bank, Dword, Inst, Place, Role};
use crate::regalloc::pool::RegMap;

/// An operand, or a tied pair of them, in need of consecutive registers.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub read: &'a [Dword],
    pub written: &'a [Dword],
    /// The indices of the operand that reads and of the one that writes.
    pub operands: [Option<usize>; 2],
    pub is_early: bool,
    pub place: Place,
    pub limit: u16,
}

pub type Requests<'a> = SmallVec<[Request<'a>; 4]>;

/// The requests of the operands in one bank.
pub fn requests(inst: &Inst, bank: Bank) -> Requests<'_> {
    let mut requests = Requests::new();
    for (index, operand) in inst.operands_in(bank) {
        let (place, limit, is_early) = (operand.place, operand.limit, operand.role == Role::EarlyDef);
        let (read, written, operands) = match operand.role {
            Role::TiedUse(_) => continue,
            Role::Use => (&operand.dwords[..], &[][..], [Some(index), None]),
            Role::Def | Role::EarlyDef => (&[][..], &operand.dwords[..], [None, Some(index)]),
        };
        requests.push(Request { read, written, operands, is_early, place, limit });
    }
    for (index, operand) in inst.operands_in(bank) {
        if let Role::TiedUse(def) = operand.role
            && let Some(request) = requests.iter_mut().find(|request| request.operands[1] == Some(def.into()))
        {
            (request.read, request.operands[0]) = (&operand.dwords, Some(index));
            request.limit = request.limit.min(operand.limit);
            if request.place == Place::AnyVector || operand.place.fixed().is_some() {
                request.place = operand.place;
            }
        }
    }
    requests
}

impl Request<'_> {
    pub fn width(&self) -> u8 {
        self.read.len().max(self.written.len()) as u8
    }

    pub fn fixed(&self) -> Option<Reg> {
        self.place.fixed().map(|reg| Reg { dwords: self.width(), ..reg })
    }

    /// The request as an inline-asm constraint.
    pub fn constraint(&self) -> String {
        let role = match self.operands {
            [_, None] => "",
            [None, _] => "=",
            _ => "+",
        };
        let place = match self.place {
            Place::In(file) => file.letter().to_string(),
            Place::AnyVector => "^VA".to_owned(),
            Place::Fixed(reg) => format!("{{{reg}}}"),
        };
        format!("`{role}{}{place}`", if self.is_early { "&" } else { "" })
    }

    /// What it does to the register at an offset in its tuple.
    pub fn claim(&self, offset: u8) -> Claim {
        let result = self.written.get(usize::from(offset)).filter(|&&dword| dword != Dword::Undef);
        let read = self.read.get(usize::from(offset)).copied();
        Claim { read, is_written: result.is_some(), is_early: self.is_early && result.is_some() }
    }
}

/// What an instruction does to one register.
#[derive(Clone, Copy, Default)]
pub struct Claim {
    /// The dword that must be there beforehand.
    pub read: Option<Dword>,
    pub is_written: bool,
    pub is_early: bool,
}

impl Claim {
    pub fn is_taken(self) -> bool {
        self.read.is_some() || self.is_written
    }

    fn is_compatible(self, other: Claim) -> bool {
        let reads_agree = match (self.read, other.read) {
            (Some(first), Some(second)) => first == second || first == Dword::Undef || second == Dword::Undef,
            _ => true,
        };
        let is_overwritten = |early: Claim, reader: Claim| early.is_early && reader.read.is_some();
        let are_both_written = self.is_written && other.is_written;
        reads_agree && !(are_both_written || is_overwritten(self, other) || is_overwritten(other, self))
    }
}

/// The registers granted so far to the current instruction.
#[derive(Default)]
pub struct Claims {
    by_reg: RegMap<Claim>,
    /// The registers that have a claim.
    pub regs: Vec<Reg>,
}

impl Claims {
    pub fn on(&self, reg: Reg) -> Claim {
        self.by_reg[reg]
    }

    pub fn permit(&self, request: &Request, tuple: Reg) -> bool {
        (0..tuple.dwords).all(|offset| self.by_reg[tuple.part(offset)].is_compatible(request.claim(offset)))
    }

    pub fn grant(&mut self, request: &Request, tuple: Reg) {
        for offset in 0..tuple.dwords {
            let (reg, new) = (tuple.part(offset), request.claim(offset));
            let claim = &mut self.by_reg[reg];
            if !claim.is_taken() {
                self.regs.push(reg);
            }
            claim.read = claim.read.filter(|&dword| dword != Dword::Undef).or(new.read).or(claim.read);
            claim.is_written |= new.is_written;
            claim.is_early |= new.is_early;
        }
    }

    pub fn clear(&mut self) {
        self.regs.drain(..).for_each(|reg| self.by_reg[reg] = Claim::default());
    }
}
