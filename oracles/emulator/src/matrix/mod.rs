//! Matrix instructions: connects registers to the products of `wavecheck_numerics`.

use wavecheck_isa::matrix::{Element, Family, MatrixOp, Role};
use wavecheck_isa::{Inst, Machine, Opcode, Operand, RegFile};
use wavecheck_numerics::{Product, ProductMode, Refusal};

use crate::alu::WholeWave;
use crate::vreg::{LANES, Row, Vreg};

/// The meaning of a matrix instruction, or why this form of it has none.
pub(crate) fn whole(inst: &Inst, machine: Machine) -> Option<Result<WholeWave, Refusal>> {
    let Opcode::Matrix(id) = inst.opcode else { return None };
    let (op, modifiers) = (id.op(), &inst.mods.matrix);
    let product = match Product::new(op, machine, modifiers) {
        Ok(product) => product,
        Err(refusal) => return Some(Err(refusal)),
    };
    let operands = Operands {
        op,
        lanes: u64::MAX >> (64 - machine.lanes()),
        feeds: op
            .sources()
            .iter()
            .zip(inst.sources())
            .map(|(&role, &source)| Feed::new(op, role, source))
            .collect(),
    };
    let mut whole = WholeWave::new(move |mode, sources, result| {
        let mode = ProductMode { flush_f32: mode.denormals(true) & 1 == 0, saturate: mode.fp16_overflow() };
        operands.run(&product, mode, sources, result);
    });
    whole.reads_result = op.sparse || op.writes_half_registers();
    whole.ignores_exec = true;
    Some(Ok(whole))
}

/// How a source supplies its registers.
#[derive(Clone, Copy)]
enum Feed {
    Registers,
    /// A constant: the same even and odd dwords throughout.
    Constant([u32; 2]),
    /// A scale in an SGPR, whose low byte scales everything.
    LowByte,
}

const EVERY_BYTE: u32 = 0x0101_0101;

impl Feed {
    fn new(op: &MatrixOp, role: Role, source: Operand) -> Self {
        let is_scale = matches!(role, Role::ScaleA | Role::ScaleB);
        let bits = match source {
            Operand::Imm(bits) => bits as u64,
            Operand::Reg(reg) if is_scale && reg.file == RegFile::Sgpr => return Self::LowByte,
            _ => return Self::Registers,
        };
        let low = bits as u32;
        let repeated = match (is_scale, op.family) {
            (false, _) if op.c == Element::F64 => return Self::Constant([low, (bits >> 32) as u32]),
            (false, _) if op.c.bits() == 16 => (low & 0xffff) * 0x1_0001,
            (false, _) => low,
            // The constant is a float, of which only the exponent is used.
            (true, Family::Mfma) => (low >> 23 & 0xff) * EVERY_BYTE,
            (true, Family::Wmma) if bits == 0 => 0x7f * EVERY_BYTE,
            (true, Family::Wmma) => (low & 0xff) * EVERY_BYTE,
        };
        Self::Constant([repeated; 2])
    }
}

struct Operands {
    op: &'static MatrixOp,
    /// The lanes of the wave.
    lanes: u64,
    feeds: Vec<Feed>,
}

impl Operands {
    /// `sources` are the written ones, then the destination if the instruction reads it.
    fn run(&self, product: &Product, mode: ProductMode, sources: &[&[Vreg]], result: &mut [Vreg]) {
        product.run(
            mode,
            #[inline(always)]
            |role, index, row| match self.find(role, sources) {
                (Feed::Registers, registers) => *row = registers[index].bits,
                (Feed::LowByte, registers) => *row = low_bytes(&registers[0].bits),
                (Feed::Constant(dwords), _) => *row = [dwords[index % 2]; LANES],
            },
            #[inline(always)]
            |index, row| {
                result[index].bits = *row;
                result[index].set_tainted(0);
            },
        );
        if sources.iter().copied().flatten().any(|register| register.tainted() & self.lanes != 0) {
            self.mark_undefined(product, sources, result);
        }
        if self.op.writes_half_registers() {
            for (new, old) in result.iter_mut().zip(sources[self.feeds.len()]) {
                new.merge(self.lanes, !product.written_bits(), &old.bits, Some(&old.undefined()));
            }
        }
    }

    fn mark_undefined(&self, product: &Product, sources: &[&[Vreg]], result: &mut [Vreg]) {
        product.undefined(
            |role, index, row| match self.find(role, sources) {
                (Feed::Registers, registers) => *row = registers[index].undefined(),
                (Feed::LowByte, registers) => *row = low_bytes(&registers[0].undefined()),
                (Feed::Constant(_), _) => *row = [0; LANES],
            },
            |index, undefined| {
                let bits = result[index].bits;
                result[index].merge(self.lanes, u32::MAX, &bits, Some(undefined));
            },
        );
    }

    /// The source that has a role. A sparse instruction's C is its destination.
    #[inline(always)]
    fn find<'a>(&self, role: Role, sources: &[&'a [Vreg]]) -> (Feed, &'a [Vreg]) {
        match self.op.sources().iter().position(|&other| other == role) {
            Some(position) => (self.feeds[position], sources[position]),
            None => (Feed::Registers, sources[self.feeds.len()]),
        }
    }
}

fn low_bytes(row: &Row) -> Row {
    row.map(|dword| (dword & 0xff) * EVERY_BYTE)
}
