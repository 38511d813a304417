//! Runs a launch: one workgroup after another, and the waves of each in turns.

mod access;
mod asm;
mod atomic;
mod buffer;
mod compute;
mod control;
mod kernels;
mod lanes;
mod matrix;
mod named_barrier;
mod outputs;
mod promises;
mod registers;
mod step;
mod tensor;

use wavecheck_launch::{Launch, PinTrace, buffer_address};

use self::atomic::Atomics;
use self::control::Control;
pub(crate) use self::named_barrier::NamedBarrier;
use self::named_barrier::NamedBarriers;
use self::outputs::Writes;
use self::promises::Watch;
use self::registers::Registers;
use crate::code::Code;
use crate::coverage::{Coverage, Stored};
use crate::memory::{Clock, Contents, Memory, ObjectId};
use crate::stop::{Cause, Fault, Stop};
use crate::value::{Value, ones};
use crate::{Options, Run, Undef};

/// The steps after which a wave lets the next one run, in case it is waiting for it.
const TURN_STEPS: u64 = 1 << 16;

pub(crate) fn run(
    code: &Code,
    launch: &Launch,
    options: &Options,
    trace: Option<&mut dyn FnMut(&str)>,
) -> (Result<Run, Stop>, Coverage) {
    let arguments = match Arguments::new(code, launch) {
        Ok(arguments) => arguments,
        Err(stop) => return (Err(stop), Coverage::default()),
    };
    let mut dispatch = Dispatch::new(code, launch, options, &arguments, Atomics::default());
    let mut outcome = dispatch.run();
    // What an atomic returns is open if a later one could have come first, which only hindsight tells.
    if dispatch.atomics.is_mistaken || trace.is_some() {
        dispatch = Dispatch::new(code, launch, options, &arguments, dispatch.atomics.with_hindsight());
        dispatch.trace = trace.map(|print| print as _);
        outcome = dispatch.run();
    }
    let outcome = match (outcome, dispatch.guess.clone()) {
        (Ok(()), guess) => Ok(Run {
            expected: dispatch.take_outputs(),
            steps: dispatch.steps,
            guess,
            open_steering: dispatch.open_steering,
            lanes_share_a_store: dispatch.shares_stores,
            has_contended_lds_store: dispatch.atomics.has_contended_lds_store,
            cluster: code.cluster,
        }),
        (Err(Fault::Undefined(message)), Some(guess)) => {
            Err(Fault::Undefined(format!("after {guess}, {message}")).at(dispatch.line))
        }
        (Err(fault), _) => Err(fault.at(dispatch.line)),
    };
    let entered = code.functions.iter().zip(dispatch.entered).filter_map(|(it, ran)| it.id.filter(|_| ran));
    (outcome, Coverage { entered: entered.collect(), steps: dispatch.steps, ..dispatch.coverage })
}

/// A launch's arguments, as they lie in memory.
struct Arguments {
    kernarg: Vec<u8>,
    call_records: Vec<u8>,
}

impl Arguments {
    fn new(code: &Code, launch: &Launch) -> Result<Self, Stop> {
        let bad_launch = |error: wavecheck_launch::LaunchError| Stop::BadLaunch(error.to_string());
        launch
            .check_limits()
            .and_then(|()| launch.check_kind(code.is_call, code.machine.lanes()))
            .map_err(bad_launch)?;
        let sizes: Vec<_> = code.parameters.iter().map(|range| range.len()).collect();
        let laid_out = |thread: usize, size: usize| {
            let values = launch.argument_bytes(&sizes, thread, &|number| Memory::place(code, launch, number));
            let mut bytes = vec![0; size];
            for (range, value) in code.parameters.iter().zip(values.map_err(bad_launch)?) {
                bytes[range.clone()].copy_from_slice(&value);
            }
            Ok(bytes)
        };
        let (mut kernarg, mut call_records) = (Vec::new(), Vec::new());
        if code.is_call {
            for thread in 0..launch.block_size() as usize {
                call_records.extend(laid_out(thread, code.call_record_size() - 8)?);
                let slot = launch
                    .result_slot(thread)
                    .map(|(number, slot)| buffer_address(number) + slot.start as u64);
                call_records.extend(slot.unwrap_or(0).to_le_bytes());
            }
        } else {
            kernarg = laid_out(0, code.hidden_argument_offset())?;
        }
        kernarg.extend(launch.hidden_arguments());
        let has_other_shape = code.required_block.is_some_and(|block| block != launch.block) && !code.is_call;
        if launch.block_size() > code.max_block_size || has_other_shape {
            let message = format!("the kernel does not allow a workgroup of {:?}", launch.block);
            return Err(Fault::Undefined(message).at(0));
        }
        if launch.grid.iter().zip(code.max_grid).any(|(&count, most)| count > most) {
            return Err(
                Fault::Undefined(format!("the kernel does not allow a grid of {:?}", launch.grid)).at(0)
            );
        }
        Ok(Self { kernarg, call_records })
    }
}

/// The state that all waves of a launch share.
struct Dispatch<'a> {
    code: &'a Code,
    launch: &'a Launch,
    options: &'a Options,
    memory: Memory,
    atomics: Atomics,
    named_barriers: NamedBarriers,
    pins: PinTrace,
    coverage: Coverage,
    writes: Writes,
    /// The running wave's contracts, oldest first.
    watches: Vec<Watch>,
    /// Whether each of the code's functions has run.
    entered: Vec<bool>,
    has_returned: bool,
    /// The running workgroup.
    group: [u32; 3],
    /// The waves of the workgroups before it.
    earlier_waves: u32,
    steps: u64,
    /// The IR line being run, whenever something could go wrong.
    line: u32,
    guess: Option<Cause>,
    open_steering: Option<u32>,
    shares_stores: bool,
    trace: Option<&'a mut dyn FnMut(&str)>,
    /// Register files that ended waves have left.
    spare_registers: Vec<Registers>,
}

struct Wave {
    registers: Registers,
    control: Control,
    /// The live allocas.
    stack: Vec<ObjectId>,
    clock: Clock,
    /// Its contracts, while another wave runs.
    watches: Vec<Watch>,
}

enum Progress {
    NotStarted,
    Ready(Box<Wave>),
    AtBarrier(Box<Wave>),
    Ended,
}

/// Why a wave gave up its turn.
enum Pause {
    Turn,
    Barrier,
    End,
}

impl<'a> Dispatch<'a> {
    fn new(
        code: &'a Code,
        launch: &'a Launch,
        options: &'a Options,
        arguments: &Arguments,
        atomics: Atomics,
    ) -> Self {
        let mut packet = Contents::exact(launch.dispatch_packet().into());
        // The segment sizes and the addresses of the code and its arguments.
        packet.forget(24..48);
        let mut queue = Contents::default();
        queue.reset(wavecheck_launch::QUEUE_BYTES, Undef::Open);
        let [mut kernarg, records] =
            [&arguments.kernarg, &arguments.call_records].map(|it| Contents::exact(it.clone()));
        let hidden = code.hidden_argument_offset();
        code.absent_hidden_arguments.iter().for_each(|it| kernarg.forget(hidden + it.start..hidden + it.end));
        let coverage = Coverage {
            taken: vec![false; code.sites.sides.len()],
            stores: vec![Stored::default(); code.sites.stores.len()],
            ..Coverage::default()
        };
        Self {
            code,
            launch,
            options,
            memory: Memory::new(code, launch, [kernarg, packet, queue, records]),
            atomics,
            named_barriers: NamedBarriers::default(),
            pins: PinTrace::default(),
            coverage,
            writes: Writes::default(),
            watches: Vec::new(),
            entered: (0..code.functions.len()).map(|index| index == 0).collect(),
            has_returned: false,
            group: [0; 3],
            earlier_waves: 0,
            steps: 0,
            line: 0,
            guess: None,
            open_steering: None,
            shares_stores: false,
            trace: None,
            spare_registers: Vec::new(),
        }
    }

    fn run(&mut self) -> Result<(), Fault> {
        let [width, height, depth] = self.launch.grid;
        let mut phase = 1;
        for index in 0..width * height * depth {
            self.group = [index % width, index / width % height, index / width / height];
            self.memory.reset_lds();
            self.named_barriers = NamedBarriers::default();
            phase = self.run_group(phase)? + 1;
        }
        Ok(())
    }

    /// Runs a workgroup that starts in the given phase, and returns its last.
    fn run_group(&mut self, start: u32) -> Result<u32, Fault> {
        let count = self.launch.block_size().div_ceil(self.code.machine.lanes());
        let mut waves: Vec<_> = (0..count).map(|_| Progress::NotStarted).collect();
        let mut last_phase = start;
        while !waves.iter().all(|wave| matches!(wave, Progress::Ended)) {
            let steps_before = self.steps;
            for index in 0..waves.len() {
                let phases = waves.iter().filter_map(|wave| wave.phase(start));
                let signalled_by_all = phases.min().unwrap_or(start);
                let mut wave = match std::mem::replace(&mut waves[index], Progress::Ended) {
                    Progress::NotStarted => self.start_wave(index as u8, start),
                    Progress::Ready(wave) => wave,
                    Progress::AtBarrier(mut wave) if wave.clock.passed < signalled_by_all => {
                        wave.clock.passed += 1;
                        wave
                    }
                    idle => {
                        waves[index] = idle;
                        continue;
                    }
                };
                self.watches = std::mem::take(&mut wave.watches);
                let pause = self.run_turn(&mut wave)?;
                wave.watches = std::mem::take(&mut self.watches);
                last_phase = last_phase.max(wave.clock.phase);
                match pause {
                    Pause::Turn => waves[index] = Progress::Ready(wave),
                    Pause::Barrier => waves[index] = Progress::AtBarrier(wave),
                    Pause::End => self.spare_registers.push(wave.registers),
                }
            }
            if self.steps == steps_before {
                return Err(Fault::Undefined("every wave waits for a barrier that none will signal".into()));
            }
        }
        self.earlier_waves += count;
        Ok(last_phase)
    }

    fn start_wave(&mut self, index: u8, phase: u32) -> Box<Wave> {
        let (code, lanes) = (self.code, self.code.machine.lanes());
        let launched = ones((self.launch.block_size() - u32::from(index) * lanes).min(lanes)) as u64;
        let (launched, stack) =
            (launched & self.launch.exec.unwrap_or(u64::MAX), self.memory.callers_stack());
        let mut registers =
            self.spare_registers.pop().unwrap_or_else(|| Registers::new(code.rows as usize, &code.constants));
        registers.set_exec(launched);
        let clock = Clock { start: phase, phase, passed: phase, epoch: 0, wave: index };
        Box::new(Wave {
            registers,
            control: Control::new(code, launched, stack.len()),
            stack,
            clock,
            watches: Vec::new(),
        })
    }

    /// Notes whether some lane takes this side of the running op.
    #[inline(always)]
    fn note_side(&mut self, wave: &Wave, side: usize, is_taken: bool) {
        self.coverage.taken[self.code.sites.first_side[wave.control.pc - 1] as usize + side] |= is_taken;
    }

    /// Notes that the run goes on with one of several outcomes.
    #[cold]
    fn guess(&mut self, message: impl FnOnce() -> String) {
        self.guess.get_or_insert_with(|| Cause { line: self.line, message: message() });
    }

    #[cold]
    fn steer_by_open_value(&mut self) {
        self.open_steering.get_or_insert(self.line);
    }

    /// The bits of a value that decides what the program does next, such as `an address`.
    fn decide(&mut self, value: Value, what: &str) -> Result<u128, Fault> {
        if value.is_surely_poison() {
            return Err(Fault::Undefined(format!("{what} is poison")));
        }
        if value.open != 0 {
            self.guess(|| format!("{what} depends on a value that the IR leaves open"));
        }
        Ok(value.bits)
    }
}

impl Progress {
    /// The phase of a wave that barriers still wait for.
    fn phase(&self, start: u32) -> Option<u32> {
        match self {
            Self::NotStarted => Some(start),
            Self::Ready(wave) | Self::AtBarrier(wave) => Some(wave.clock.phase),
            Self::Ended => None,
        }
    }
}
