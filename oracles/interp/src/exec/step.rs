//! The loop that runs a wave's ops.

use wavecheck_numerics::simd::vectorised;

use super::registers::Row;
use super::{Dispatch, Pause, TURN_STEPS, Wave, compute};
use crate::code::{Op, Query, Rule, Slot};
use crate::memory::address::Window;
use crate::stop::{Fault, undefined};
use crate::value::{Value, lanes, ones};

/// A matrix product takes about as long as so many other steps.
const MATRIX_STEPS: u64 = 64;

impl Dispatch<'_> {
    pub(super) fn run_turn(&mut self, wave: &mut Wave) -> Result<Pause, Fault> {
        vectorised(
            #[inline(always)]
            || self.run_ops(wave),
        )
    }

    /// The ops of tight loops are inlined here, so that they are compiled for the processor's SIMD.
    #[inline(always)]
    fn run_ops(&mut self, wave: &mut Wave) -> Result<Pause, Fault> {
        let (code, fast_paths) = (self.code, self.options.fast_paths);
        let turn_end = (self.steps + TURN_STEPS).min(self.options.max_steps);
        loop {
            let pc = wave.control.pc;
            wave.control.pc += 1;
            self.steps += 1;
            if self.trace.is_some() {
                self.print_milestones(wave, pc);
            }
            match &code.ops[pc] {
                Op::Compute(op) => compute::run(&mut wave.registers, op, fast_paths),
                Op::Copy(copy) => wave.registers.copy(copy.to, copy.from),
                Op::Gather { result, pieces } => {
                    compute::gather(&mut wave.registers, *result, pieces, fast_paths)
                }
                op => {
                    self.line = code.lines[pc];
                    let pause = match op {
                        Op::Jump(edge) => self.jump(wave, edge),
                        Op::Branch { condition, edges } => self.branch(wave, *condition, edges)?,
                        op => self.run_op(wave, op)?,
                    };
                    if let Some(pause) = pause {
                        return Ok(pause);
                    } else if self.steps > self.options.max_steps {
                        return Err(Fault::Exhausted(format!(
                            "it ran over {} steps",
                            self.options.max_steps
                        )));
                    } else if self.steps > turn_end {
                        return Ok(Pause::Turn);
                    }
                }
            }
        }
    }

    #[inline(never)]
    fn run_op(&mut self, wave: &mut Wave, op: &Op) -> Result<Option<Pause>, Fault> {
        let lanes = self.code.machine.lanes();
        match *op {
            Op::Compute(_) | Op::Copy(_) | Op::Gather { .. } | Op::Jump(_) | Op::Branch { .. } => {
                unreachable!("the caller runs these")
            }
            Op::Query { result, query } => self.query(wave, result, query),
            Op::Require { value, rule, violation } => self.require(wave, value, rule, violation)?,
            Op::InBounds { result, base } => self.check_in_bounds(wave, result, base),
            Op::Claim(claim) => self.check_claim(wave, claim)?,
            Op::Enter(contract) => self.enter_contract(wave, contract),
            Op::RenewScopes => self.renew_scopes(wave),
            Op::Pin { number, ref dwords } => self.record_pin(wave, number, dwords),
            Op::Load(ref access) => self.load(wave, access)?,
            Op::Store(ref access) => self.store(wave, access)?,
            Op::Atomic(ref atomic) => self.atomic(wave, atomic)?,
            Op::Transfer { to, from, length, may_overlap } => {
                self.transfer(wave, [to, from, length], may_overlap)?
            }
            Op::Tensor { ref descriptor, is_load } => self.copy_tensor(wave, descriptor, is_load)?,
            Op::BufferAddress(ref address) => self.buffer_address(wave, address)?,
            Op::Alloca { result, count, size } => self.alloca(wave, result, count, size)?,
            Op::Lifetime { pointer, starts } => self.mark_lifetime(wave, pointer, starts),
            Op::StackRestore(saved) => self.restore_stack(wave, saved)?,
            Op::Fence => wave.clock.epoch = wave.clock.epoch.wrapping_add(1),
            Op::BarrierSignal => self.signal_barrier(wave)?,
            Op::NamedBarrier(op) => self.use_named_barrier(wave, op)?,
            Op::BarrierWait => return Ok(Some(Pause::Barrier)),
            Op::InIrreducibleCycle if wave.control.has_diverged(wave.registers.exec()) => {
                self.guess(|| "a convergent operation runs in a divergent, irreducible cycle".into());
            }
            Op::RequireAllLanes(violation) if wave.registers.exec() != ones(lanes) as u64 => {
                undefined(violation)?
            }
            Op::InIrreducibleCycle | Op::RequireAllLanes(_) => {}
            Op::GuessUnless(company) => self.expect_company(wave, company),
            Op::AllLanes => {
                wave.control.own_lanes.push(wave.registers.exec());
                wave.registers.set_exec(ones(lanes) as u64);
            }
            Op::OwnLanes => wave.registers.set_exec(wave.control.own_lanes.pop().unwrap_or_default()),
            Op::Shuffle(ref shuffle) => wave.registers.shuffle(shuffle),
            Op::Scatter { result, source, address, window } => {
                wave.registers.scatter(result, source, address, window)
            }
            Op::Transpose(ref transpose) => wave.registers.transpose(transpose),
            Op::FirstLane { result, source } => wave.registers.read_first_lane(result, source),
            Op::Ballot { result, condition } => wave.registers.ballot(result, condition),
            Op::Reduce { result, source, start, ref operation } => {
                wave.registers.reduce(result, source, start, operation);
            }
            Op::Matrix(ref matrix) => {
                self.steps += MATRIX_STEPS;
                wave.registers.multiply(matrix);
            }
            Op::Probe(ref probe) => vectorised(
                #[inline(always)]
                || wave.registers.run_probe(probe),
            ),
            Op::Guess(reason) => self.guess(|| reason.into()),
            Op::MaySteer(slot) => {
                if slot.rows().any(|row| wave.registers.inexact(row) != 0) {
                    self.steer_by_open_value();
                }
            }
            Op::Asm(ref asm) => self.run_asm(wave, asm)?,
            Op::Call { target, signature, contract } => {
                self.call(wave, target, signature)?;
                contract.into_iter().for_each(|contract| self.enter_contract(wave, contract));
            }
            Op::Switch { value, ref cases, ref edges } => return self.switch(wave, value, cases, edges),
            Op::Return => return self.check_initialized(wave).map(|()| self.resume(wave)),
            Op::Returned => self.has_returned = true,
            Op::Kill(survives) => return self.kill(wave, survives),
            Op::EndProgram => return Ok(self.end_program(wave)),
        }
        Ok(None)
    }

    fn query(&self, wave: &mut Wave, result: Slot, query: Query) {
        let (index, [width, height, _]) = (u32::from(wave.clock.wave), self.launch.block);
        let item = |lane: usize| index * self.code.machine.lanes() + lane as u32;
        let row = match query {
            Query::WorkitemId(0) if self.launch.block_size() == width => Row::from_fn(item),
            Query::WorkitemId(0) => Row::from_fn(|lane| item(lane) % width),
            Query::WorkitemId(1) => Row::from_fn(|lane| item(lane) / width % height),
            Query::WorkitemId(_) => Row::from_fn(|lane| item(lane) / (width * height)),
            Query::WorkgroupId(axis) => Row::from_fn(|_| self.group[axis]),
            Query::ClusterId(axis, size) => Row::from_fn(|_| self.group[axis] / size),
            Query::IdInCluster(axis, size) => Row::from_fn(|_| self.group[axis] % size),
            Query::WaveId => Row::from_fn(|_| index),
            Query::LaneId => Row::from_fn(|lane| lane as u32),
            Query::NextAlloca => Row::from_fn(|_| Window::Private(wave.stack.len()).base() as u32),
            Query::Outputs(dword) => {
                let ([x, y, z], [columns, rows, _]) = (self.group, self.launch.grid);
                let earlier = ((z * rows + y) * columns + x) * self.launch.block_size();
                let (first, size) = self.launch.outputs().unwrap_or_default();
                let address = |lane| first + u64::from(earlier + item(lane)) * size as u64;
                Row::from_fn(|lane| (address(lane) >> (32 * dword)) as u32)
            }
        };
        wave.registers.put(result.row, &row);
    }

    fn require(&mut self, wave: &Wave, slot: Slot, rule: Rule, violation: &str) -> Result<(), Fault> {
        let registers = &wave.registers;
        let suspects = match rule {
            Rule::True => registers.inexact(slot.row) | (registers.exec() & !registers.row(slot.row).mask()),
            Rule::NotPoison | Rule::Defined => registers.inexact(slot.row),
            Rule::Uniform if registers.is_uniform(slot) => 0,
            Rule::Uniform => registers.exec(),
        };
        let first = registers.get(slot, registers.first_lane());
        for value in lanes(suspects).map(|lane| registers.get(slot, lane)) {
            let (is_broken, is_doubtful) = match rule {
                Rule::True => (value.open == 0, true),
                Rule::NotPoison => (value.is_surely_poison(), value.poison),
                Rule::Defined => (value.undefined_bits() != 0, false),
                Rule::Uniform => {
                    let differ = (value.bits ^ first.bits) & !(value.open | first.open) != 0;
                    let marks = |value: Value| (value.open, value.poison);
                    (differ && !value.poison && !first.poison, marks(value) != marks(first))
                }
            };
            if is_broken {
                return undefined(violation);
            } else if is_doubtful {
                self.guess(|| format!("a value that the IR leaves open decides whether {violation}"));
            }
        }
        Ok(())
    }

    #[cold]
    fn print_milestones(&mut self, wave: &Wave, pc: usize) {
        let (registers, milestones) = (&wave.registers, &self.code.milestones);
        let (index, lane) = (self.earlier_waves + u32::from(wave.clock.wave), registers.first_lane());
        let Some(print) = &mut self.trace else { return };
        let first = milestones.partition_point(|milestone| milestone.pc < pc);
        for milestone in milestones[first..].iter().take_while(|milestone| milestone.pc == pc) {
            let result = milestone.result.map(|slot| format!("  lane {lane}: {}", registers.get(slot, lane)));
            let (line, exec) = (milestone.line, registers.exec());
            print(&format!("wave {index}  line {line}  lanes {exec:#x}{}", result.unwrap_or_default()));
        }
    }

    fn record_pin(&mut self, wave: &Wave, number: u32, dwords: &[Slot]) {
        let (registers, index) = (&wave.registers, self.earlier_waves + u32::from(wave.clock.wave));
        for dword in dwords {
            let (bits, unknown) = (&registers.row(dword.row).0, registers.inexact(dword.row));
            self.pins.record(number, index, registers.exec(), bits, unknown);
        }
    }
}
