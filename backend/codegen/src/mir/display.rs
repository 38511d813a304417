//! The machine IR as text, for people to read.
//!
//! ```text
//! bb1: depth 1, wave -> [bb2], lanes -> [bb3]
//!     %v4 = phi bb0: 0x0, bb3: %v9
//!     v_add_nc_u32 v0, v0, v0 | def %v5:v, use %s1:s, use %v4:v
//! ```
//!
//! A machine instruction shows its template, and then the operands that fill it.

use std::fmt::{Display, Formatter, Result};

use wavecheck_isa as isa;

use super::{AsmPiece, Dword, Function, Inst, Op, Operand, Phi, Place, Role};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (id, block) in &self.blocks {
            let (depth, linear, logical) = (block.loop_depth, &block.linear_succs, &block.logical_succs);
            writeln!(f, "{id}: depth {depth}, wave -> {linear:?}, lanes -> {logical:?}")?;
            block.phis.iter().try_for_each(|phi| writeln!(f, "    {phi}"))?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "    {inst}"))?;
            block.terminators.iter().try_for_each(|inst| writeln!(f, "    {}", Template(inst)))?;
        }
        Ok(())
    }
}

impl Display for Phi {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} = phi ", self.result)?;
        separated(f, ", ", self.inputs.iter().map(|(block, input)| format!("{block}: {input}")))
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} | ", self.op)?;
        separated(f, ", ", &self.operands)?;
        self.clobbers.iter().try_for_each(|clobbers| write!(f, " clobbers {clobbers:?}"))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Machine(inst) => Template(inst).fmt(f),
            Self::Entry => f.write_str("entry"),
            Self::Exit => f.write_str("exit"),
            Self::Broadcast => f.write_str("broadcast"),
            Self::Drain(drain) => write!(f, "{drain:?}"),
            Self::Address(symbol) => write!(f, "address of {symbol:?}"),
            Self::Pin(pin) => write!(f, "pin {} at {}{}", pin.id, pin.file.letter(), pin.first),
            Self::Asm(pieces) => {
                f.write_str("asm \"")?;
                pieces.iter().try_for_each(|piece| match piece {
                    AsmPiece::Text(text) => write!(f, "{}", text.escape_debug()),
                    AsmPiece::Operand(index) => write!(f, "${index}"),
                })?;
                f.write_str("\"")
            }
        }
    }
}

/// An instruction by its newest name, without its modifiers.
struct Template<'a>(&'a isa::Inst);

impl Display for Template<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let info = self.0.info();
        write!(f, "{} ", info.targets.iter().last().map_or("?", |target| info.mnemonic(target)))?;
        let operands = self.0.operands.iter().map(|operand| match operand {
            isa::Operand::Reg(reg) => reg.to_string(),
            isa::Operand::Imm(bits) => bits.to_string(),
            other => format!("{other:?}"),
        });
        separated(f, ", ", operands)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.role {
            Role::Use => f.write_str("use ")?,
            Role::TiedUse(def) => write!(f, "tied({def}) ")?,
            Role::Def => f.write_str("def ")?,
            Role::EarlyDef => f.write_str("early ")?,
        }
        separated(f, "+", &self.dwords)?;
        match self.place {
            Place::In(file) => write!(f, ":{}", file.letter()),
            Place::AnyVector => f.write_str(":va"),
            Place::Fixed(reg) => write!(f, ":{{{reg}}}"),
        }
    }
}

impl Display for Dword {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Scalar(value) => write!(f, "%s{}", value.as_u32()),
            Self::Vector(value) => write!(f, "%v{}", value.as_u32()),
            Self::Const(bits) => write!(f, "{bits:#x}"),
            Self::Undef => f.write_str("undef"),
        }
    }
}

fn separated(
    f: &mut Formatter<'_>,
    separator: &str,
    items: impl IntoIterator<Item = impl Display>,
) -> Result {
    items
        .into_iter()
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
}
