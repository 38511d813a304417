//! Where each element of a matrix operand sits in a wave's registers.
//!
//! Every operand follows one scheme. One axis of the matrix lies *across* neighbouring lanes: A's
//! rows, and the others' columns. The other axis runs *along* a lane's registers, in runs of
//! consecutive elements that are dealt out in turn to the wave's groups of lanes. Targets differ in
//! the length of a run and the order of the groups.

use wavecheck_isa::matrix::{Element, Family, Inputs, MatrixOp, Modifiers, Role, Shape};
use wavecheck_isa::{Arch, Machine};

/// The position of an element's lowest bit. Bit 32 is bit 0 of the operand's second register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub lane: u32,
    pub bit: u32,
}

/// The layout of one operand, with the instruction's modifiers applied.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Whether rows, rather than columns, lie across the lanes.
    rows_across: bool,
    /// How many lanes the across axis takes.
    width: u32,
    /// How many blocks lie side by side in the lanes. Others follow in later registers.
    lane_blocks: u32,
    /// The length of the along axis.
    length: u32,
    run: u32,
    groups: u32,
    /// Whether the four groups are dealt to in the order 0, 2, 1, 3.
    interleaved: bool,
    /// `cbsz` and `abid`: each set of 2^`cbsz` adjacent blocks uses its member number `abid`.
    broadcast: (u8, u8),
    /// The `blgp` pattern.
    lane_pattern: u8,
    first_lane: u32,
    pub(crate) first_bit: u32,
    /// The distance from one of a lane's elements to the next.
    pub(crate) stride: u32,
    /// The size of an element.
    pub bits: u32,
    /// How many elements a lane holds.
    pub(crate) slots: u32,
    /// How many times the operand is repeated, every 16 lanes.
    pub copies: u32,
}

impl Layout {
    /// The layout of an operand. For a sparse A and its indices, columns count stored values; for
    /// scales, the K axis counts scale blocks.
    pub fn of(op: &MatrixOp, machine: Machine, modifiers: &Modifiers, role: Role) -> Self {
        match role {
            Role::A | Role::B => Self::input(op, machine, modifiers, role),
            Role::C => Self::result(op, machine, modifiers, op.c),
            Role::D => Self::result(op, machine, modifiers, op.d),
            Role::Index => Self::index(op, machine, modifiers),
            Role::ScaleA => Self::scale(op, modifiers, 0),
            Role::ScaleB => Self::scale(op, modifiers, 1),
        }
    }

    /// Where an element is, or its first copy.
    pub fn place(&self, block: u32, row: u32, column: u32) -> Place {
        let (lane, slot) = self.lane_and_slot(block, row, column);
        Place { lane, bit: self.first_bit + slot * self.stride }
    }

    /// An element's lane, and its number among that lane's elements.
    pub(crate) fn lane_and_slot(&self, block: u32, row: u32, column: u32) -> (u32, u32) {
        let (across, along) = if self.rows_across { (row, column) } else { (column, row) };
        let (cbsz, abid) = self.broadcast;
        let block = (block >> cbsz << cbsz) + u32::from(abid);
        let (turn, offset) = (along / self.run, along % self.run);
        let group = if self.interleaved { [0, 2, 1, 3][turn as usize % 4] } else { turn % self.groups };
        let lane = across % self.width + self.width * (block % self.lane_blocks + self.lane_blocks * group);
        let lane = match self.lane_pattern {
            0 => lane,
            1 | 2 => lane % 32 + 32 * u32::from(self.lane_pattern - 1),
            3 => (lane + 16) % 64,
            quarter => lane % 16 + 16 * u32::from(quarter - 4),
        };
        // What does not fit side by side follows as a whole further matrix.
        let matrices_before = across / self.width + block / self.lane_blocks;
        let slot = matrices_before * self.length / self.groups + turn / self.groups * self.run + offset;
        (self.first_lane + lane, slot)
    }

    /// A layout that gives each group of lanes one run.
    fn plain(rows_across: bool, width: u32, length: u32, groups: u32, bits: u32) -> Self {
        Self {
            rows_across,
            width,
            lane_blocks: 1,
            length,
            run: length / groups,
            groups,
            interleaved: false,
            broadcast: (0, 0),
            lane_pattern: 0,
            first_lane: 0,
            first_bit: 0,
            stride: bits,
            bits,
            slots: length / groups,
            copies: 1,
        }
    }

    fn input(op: &MatrixOp, machine: Machine, modifiers: &Modifiers, role: Role) -> Self {
        let Shape { m, n, k, blocks } = op.shape;
        let is_a = role == Role::A;
        let bits = op.elements(modifiers)[usize::from(!is_a)].bits();
        let length = if is_a { op.stored_k() } else { k };
        let copies = if op.arch == Arch::Rdna3 { machine.lanes() / 16 } else { 1 };
        // Groups that would get less than a register's worth stay unused.
        let groups = (machine.lanes() / (n * blocks * copies)).min((length * bits).div_ceil(32));
        let mut layout = Self { lane_blocks: blocks, copies, ..Self::plain(is_a, n, length, groups, bits) };
        layout.run = layout.run.min(longest_run(op, bits, role));
        layout.slots *= if is_a { m / n } else { 1 };
        layout.interleaved = op.arch == Arch::Rdna4 && groups == 4 && bits < 16;
        if is_a && op.broadcasts_a() {
            layout.broadcast = (modifiers.cbsz, modifiers.abid);
        }
        if !is_a && op.permutes_b() {
            layout.lane_pattern = modifiers.blgp;
        }
        layout
    }

    fn result(op: &MatrixOp, machine: Machine, modifiers: &Modifiers, element: Element) -> Self {
        let Shape { m, n, blocks, .. } = op.shape;
        let lane_blocks = if n == 4 { blocks } else { 1 };
        let groups = machine.lanes() / (n * lane_blocks);
        let mut layout = Self { lane_blocks, ..Self::plain(false, n, m, groups, element.bits()) };
        layout.run = match op.arch {
            Arch::Rdna3 => 1,
            Arch::Rdna4 | Arch::Cdna5 => 16 / groups,
            _ if element == Element::F64 => 1,
            _ => 4,
        };
        layout.slots *= blocks / lane_blocks;
        layout.interleaved = op.arch == Arch::Rdna4 && groups == 4;
        if op.writes_half_registers() {
            layout.stride = 32;
            layout.first_bit = 16 * u32::from(modifiers.op_sel[2]);
        }
        layout
    }

    fn index(op: &MatrixOp, machine: Machine, modifiers: &Modifiers) -> Self {
        let a = Self::input(op, machine, modifiers, Role::A);
        let set = match op.family {
            Family::Mfma if modifiers.cbsz & 3 == 0 => modifiers.abid,
            Family::Mfma => 0,
            Family::Wmma => modifiers.index_key,
        };
        // An index shares a lane with its value, except on CDNA5, where a lane has half of a row.
        let run = if op.arch == Arch::Cdna5 { a.slots } else { a.run };
        Self { run, bits: 2, stride: 2, first_bit: u32::from(set) * op.index_bits(machine) % 32, ..a }
    }

    /// The scales of A (`side` 0) or B (`side` 1).
    fn scale(op: &MatrixOp, modifiers: &Modifiers, side: usize) -> Self {
        let width = [op.shape.m, op.shape.n][side];
        let length = op.shape.k / op.scale_block.unwrap_or(op.shape.k);
        match op.family {
            Family::Mfma => {
                let byte = u32::from(modifiers.op_sel[side]) + 2 * u32::from(modifiers.op_sel_hi[side]);
                Self { first_bit: 8 * byte, ..Self::plain(side == 0, width, length, length, 8) }
            }
            Family::Wmma => {
                let first_lane = if width == 16 && modifiers.scale_row[side] { 16 } else { 0 };
                Self { first_lane, ..Self::plain(side == 0, width, length, 1, 8) }
            }
        }
    }
}

/// The most consecutive values along K that one lane holds.
fn longest_run(op: &MatrixOp, bits: u32, role: Role) -> u32 {
    let four_registers = (128 / bits).next_power_of_two();
    // A sparse A's run covers twice as much of K, and on RDNA and CDNA5 B's runs follow suit.
    let stretch = if op.sparse && role == Role::B { 2 } else { 1 };
    match op.arch {
        Arch::Rdna3 => 16,
        Arch::Rdna4 => 64 / bits * stretch,
        Arch::Cdna5 if bits == 8 && !op.sparse && op.inputs != Inputs::F8f6f4 => 8,
        Arch::Cdna5 => four_registers * stretch,
        _ => four_registers,
    }
}
