//! Random machine IR that is well formed, and whose instructions each fit the budget.

use fastrand::Rng;
use wavecheck_isa::{self as isa, Control, Machine, Reg, RegFile};

use crate::mir::{Bank, BlockId, Dword, Function, Inst, Op, Operand, Phi, Pin, Place, RegSet, Role, Tuple};
use crate::regalloc::Budget;

/// A function of about `size` instructions, and a budget that is often tight.
pub fn function(seed: u64, size: usize) -> (Function, Budget) {
    let mut rng = Rng::with_seed(seed);
    let machine = rng.choice(Machine::exemplars().collect::<Vec<_>>()).unwrap();
    let [sgprs, vgprs, agprs] = [(); 3].map(|()| rng.choice([16, 20, 32, 64, 100]).unwrap());
    let agprs = if machine.target.has_agprs() && rng.u8(..5) > 0 { agprs } else { 0 };
    let budget =
        Budget { sgprs, vgprs, agprs, pin_vgprs: 128, pin_agprs: 128, pin_total: vgprs + agprs + 32 };
    let mut function = Function::new(machine);
    function.reserved.insert(Reg::sgprs(0, rng.u8(..=4)));
    let block = function.blocks.push(Default::default());
    let window = rng.choice([8, 40, 200]).unwrap();
    let mut builder = Builder { rng, function, budget, block, scope: Vec::new(), window, depth: 0, pins: 0 };
    builder.entry();
    while builder.function.blocks.values().map(|block| block.insts.len()).sum::<usize>() < size {
        builder.region(3);
    }
    builder.exit();
    (builder.function, budget)
}

struct Builder {
    rng: Rng,
    function: Function,
    budget: Budget,
    block: BlockId,
    /// The values whose definitions dominate the current point.
    scope: Vec<Dword>,
    /// How far back in the scope uses reach, which sets the pressure.
    window: usize,
    depth: u32,
    pins: u32,
}

impl Builder {
    fn entry(&mut self) {
        let operands =
            [Reg::sgprs(4, 6), Reg::vgprs(0, 3)].map(|reg| self.def(Place::Fixed(reg), reg.dwords));
        self.push(Inst::new(Op::Entry, operands.into()));
    }

    fn exit(&mut self) {
        let result = self.usage(Place::Fixed(Reg::vgprs(0, 4)), 4);
        self.push(Inst::new(Op::Exit, vec![result]));
    }

    fn region(&mut self, levels: u32) {
        for _ in 0..self.rng.u32(..6) {
            match self.rng.u32(..16) {
                0 if levels > 0 => self.diamond(levels - 1, false),
                1 if levels > 0 => self.diamond(levels - 1, true),
                2 if levels > 0 => self.cycle(levels - 1),
                3 | 4 => self.pin(),
                5 => self.call(),
                kind => self.operation(kind < 9),
            }
        }
    }

    /// Two arms and a join. The wave runs both arms of a divergent one, in turn.
    fn diamond(&mut self, levels: u32, is_divergent: bool) {
        let (head, outer) = (self.block, self.scope.len());
        let banks = self.phi_banks(is_divergent);
        let mut wave_at = head;
        let arms = [(); 2].map(|()| {
            let gap = is_divergent.then(|| self.start_block(&[wave_at], &[]));
            self.start_block(&[gap.unwrap_or(head)], &[head]);
            self.region(levels);
            let inputs: Vec<Dword> = banks.iter().map(|&bank| self.any_dword(bank)).collect();
            self.scope.truncate(outer);
            let end = self.block;
            wave_at = gap.map_or(end, |gap| self.start_block(&[gap, end], &[]));
            (end, inputs)
        });
        let ends = [arms[0].0, arms[1].0];
        let join = self.start_block(&if is_divergent { [wave_at; 2] } else { ends }, &ends);
        for (index, &bank) in banks.iter().enumerate() {
            let result = self.function.new_dword(bank);
            let inputs = arms.iter().map(|(end, inputs)| (*end, inputs[index])).collect();
            self.function.blocks[join].phis.push(Phi { result, inputs });
            self.scope.push(result);
        }
    }

    fn cycle(&mut self, levels: u32) {
        let (before, banks) = (self.block, self.phi_banks(false));
        let initial: Vec<Dword> = banks.iter().map(|&bank| self.any_dword(bank)).collect();
        self.depth += 1;
        let header = self.start_block(&[before], &[before]);
        let results: Vec<Dword> = banks.iter().map(|&bank| self.function.new_dword(bank)).collect();
        self.scope.extend(&results);
        self.region(levels);
        let test = self.block;
        let latch = self.start_block(&[test], &[test]);
        self.link(&[latch], &[latch], header);
        for ((bank, result), initial) in banks.into_iter().zip(results).zip(initial) {
            let inputs = [(before, initial), (latch, self.any_dword(bank))].into();
            self.function.blocks[header].phis.push(Phi { result, inputs });
        }
        self.depth -= 1;
        self.start_block(&[test], &[test]);
    }

    fn phi_banks(&mut self, vector_only: bool) -> Vec<Bank> {
        (0..self.rng.u32(..12))
            .map(|_| if vector_only || self.rng.bool() { Bank::Vector } else { Bank::Scalar })
            .collect()
    }

    fn start_block(&mut self, linear: &[BlockId], logical: &[BlockId]) -> BlockId {
        self.block = self.function.blocks.push(Default::default());
        self.function.blocks[self.block].loop_depth = self.depth;
        self.link(linear, logical, self.block);
        self.block
    }

    fn link(&mut self, linear: &[BlockId], logical: &[BlockId], to: BlockId) {
        for &from in linear {
            let succs = &mut self.function.blocks[from].linear_succs;
            succs.extend((!succs.contains(&to)).then_some(to));
        }
        logical.iter().for_each(|&from| self.function.blocks[from].logical_succs.push(to));
    }

    /// An instruction or inline asm whose operands fit side by side, with room for alignment.
    fn operation(&mut self, is_asm: bool) {
        let mut room = RegFile::ALL.map(|file| self.budget.of(file).saturating_sub(4));
        let mut operands = Vec::new();
        for _ in 0..self.rng.u32(1..7) {
            let file = self.rng.choice([RegFile::Sgpr, RegFile::Vgpr, RegFile::Vgpr, RegFile::Agpr]).unwrap();
            let width = self.rng.choice([1, 1, 1, 1, 2, 2, 3, 4, 5, 8, 16, 32]).unwrap();
            let Some(left) = room[file as usize].checked_sub(u16::from(width).next_multiple_of(4)) else {
                continue;
            };
            room[file as usize] = left;
            let place = if file == RegFile::Vgpr && self.rng.u8(..3) == 0 {
                Place::AnyVector
            } else {
                Place::In(file)
            };
            if self.rng.bool() {
                operands.push(self.usage(place, width));
                continue;
            }
            let role = if self.rng.u8(..4) == 0 { Role::EarlyDef } else { Role::Def };
            operands.push(Operand { role, ..self.def(place, width) });
            if self.rng.u8(..3) == 0 {
                let role = Role::TiedUse(operands.len() as u8 - 1);
                operands.push(Operand { role, ..self.usage(place, width) });
            }
        }
        let mut inst = Inst::new(if is_asm { Op::Asm(Vec::new()) } else { nop() }, operands);
        if is_asm && self.rng.u8(..4) == 0 {
            let files = RegFile::ALL.into_iter().filter(|&file| self.budget.of(file) > 0);
            inst.clobbers = Some(Box::new(files.map(|file| Reg::new(file, 0, 4)).collect()));
        }
        self.push(inst);
    }

    /// Fixed arguments and results, and clobbers that leave few registers or none.
    fn call(&mut self) {
        let (arguments, results) = (Reg::vgprs(0, self.rng.u8(1..12)), Reg::vgprs(0, self.rng.u8(1..6)));
        let operands = vec![
            self.usage(Place::Fixed(arguments), arguments.dwords),
            self.usage(Place::Fixed(Reg::sgprs(4, 4)), 4),
            self.usage(Place::SGPR, 2),
            self.def(Place::Fixed(results), results.dwords),
            self.def(Place::Fixed(Reg::VCC), 2),
        ];
        let mut clobbers = RegSet::default();
        for (file, end) in [(RegFile::Sgpr, 30), (RegFile::Vgpr, 40), (RegFile::Agpr, 32)] {
            clobbers.insert_range(file, 0..end);
        }
        self.push(Inst { clobbers: Some(Box::new(clobbers)), ..Inst::new(nop(), operands) });
    }

    fn pin(&mut self) {
        let width = self.rng.choice([1, 2, 4, 8, 16]).unwrap();
        let file = if self.rng.u8(..3) == 0 { RegFile::Agpr } else { RegFile::Vgpr };
        let first = self.rng.choice([0, 0, 4, 8, 16, 48, 96, 3, -1, 2000]).unwrap();
        let source = self.usage(Place::AnyVector, width).dwords;
        let result = self.function.new_tuple(Bank::Vector, width.into());
        self.pins += 1;
        self.push(Inst::pin(Pin { id: self.pins - 1, file, first }, result, source));
    }

    fn def(&mut self, place: Place, width: u8) -> Operand {
        Operand::new(Role::Def, self.function.new_tuple(place.bank(), width.into()), place)
    }

    /// Neighbours in the scope, as a slice of a tuple would be, or any dwords at all.
    fn usage(&mut self, place: Place, width: u8) -> Operand {
        let start = if self.rng.bool() { self.recent_index() } else { self.scope.len() };
        let neighbours =
            self.scope[start..].iter().copied().filter(|dword| dword.bank() == Some(place.bank()));
        let mut dwords: Tuple = neighbours.take(width.into()).collect();
        dwords.resize_with(width.into(), || self.any_dword(place.bank()));
        Operand::new(Role::Use, dwords, place)
    }

    fn any_dword(&mut self, bank: Bank) -> Dword {
        let index = self.recent_index();
        match self.scope[index] {
            _ if self.rng.u8(..20) == 0 => Dword::Undef,
            dword @ Dword::Vector(_) if bank == Bank::Vector => dword,
            dword @ Dword::Scalar(_) if bank == Bank::Scalar || self.rng.u8(..4) == 0 => dword,
            _ => Dword::Const(self.rng.choice([0, 1, 0xdead_beef]).unwrap()),
        }
    }

    fn recent_index(&mut self) -> usize {
        self.rng.usize(self.scope.len().saturating_sub(self.window)..self.scope.len())
    }

    fn push(&mut self, inst: Inst) {
        self.scope.extend(inst.defs());
        self.function.blocks[self.block].insts.push(inst);
    }
}

pub fn nop() -> Op {
    Op::Machine(isa::Inst::new(Control::Nop, [isa::Operand::Imm(0)]))
}
