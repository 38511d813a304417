//! Runs a launch: workgroups one after another, and the waves of each in turns.

use wavecheck_findings::{Kind, Rule};
use wavecheck_isa::Module;
use wavecheck_launch::Observed;

use crate::abi::Dispatch;
use crate::code::Code;
use crate::decisions::Decisions;
use crate::memory::{Barriers, Memory};
use crate::ops::Workspace;
use crate::program::Options;
use crate::stop::{Fault, Stop, Thread};
use crate::wave::{Limits, Status, Wave};

/// How many instructions a wave runs before the others get a turn, so that it can wait for them.
const TURN: u64 = 1 << 14;

/// Watches a run, one instruction at a time.
pub(crate) trait Observer {
    /// A global address whose stores are to be reported.
    fn watched_address(&self) -> Option<u64> {
        None
    }

    /// If the wave is to keep a history, the lane whose values go in it.
    fn focus(&self, wave: Thread) -> Option<usize>;

    /// Follows each instruction of a wave that keeps a history, even one that faults.
    fn stepped(&mut self, thread: Thread, wave: &Wave, stored_watched: bool);

    /// Follows each turn of any other wave in which a lane stored to the watched address.
    fn stored(&mut self, _: Thread) {}
}

/// What is to be learnt from a run, besides its results.
pub(crate) enum Watch<'a> {
    Nothing,
    Decisions(&'a mut Decisions),
    Steps(&'a mut dyn Observer),
}

pub(crate) struct Scheduler<'a> {
    module: &'a Module,
    code: &'a Code,
    dispatch: Dispatch<'a>,
    memory: Memory<'static>,
    workspace: Workspace,
    max_steps: u64,
    fuel: u64,
    observer: Option<&'a mut dyn Observer>,
    decisions: Option<&'a mut Decisions>,
}

impl<'a> Scheduler<'a> {
    pub fn run(
        module: &'a Module,
        code: &'a Code,
        dispatch: Dispatch<'a>,
        options: &Options,
        watch: Watch<'a>,
    ) -> Result<Observed, Stop> {
        let (observer, decisions) = match watch {
            Watch::Nothing => (None, None),
            Watch::Decisions(decisions) => (None, Some(decisions)),
            Watch::Steps(observer) => (Some(observer), None),
        };
        let (mut memory, launch) = (dispatch.memory()?, dispatch.launch);
        memory.watched = observer.as_ref().and_then(|observer| observer.watched_address());
        memory.lds.allows_races = options.allows_lds_races;
        memory.barriers.are_for_all = options.barriers_are_for_all;
        memory.seek(&options.sought);
        let (workspace, max_steps) = (Workspace::default(), options.max_steps);
        let mut scheduler = Self {
            module,
            code,
            dispatch,
            memory,
            workspace,
            max_steps,
            fuel: max_steps,
            observer,
            decisions,
        };
        let [width, height, depth] = launch.grid;
        for index in 0..width * height * depth {
            scheduler.run_workgroup([index % width, index / width % height, index / width / height])?;
        }
        Ok(scheduler.memory.into_observed(launch, &options.sought))
    }

    fn run_workgroup(&mut self, workgroup: [u32; 3]) -> Result<(), Stop> {
        let count = self.dispatch.waves_per_workgroup();
        let thread = |wave: u32| Thread { workgroup, wave, lane: None };
        self.memory.lds.renew(self.dispatch.lds_bytes(), count);
        self.memory.barriers =
            Barriers { waves: count, are_for_all: self.memory.barriers.are_for_all, ..Barriers::default() };
        let start = |wave| self.dispatch.start_wave(thread(wave), self.code.named, &mut self.memory);
        let mut waves: Vec<Wave> = (0..count).map(start).collect::<Result<_, _>>()?;
        self.dispatch.lds_regions().for_each(|(number, start, _)| self.memory.copy_to_lds(number, start));
        while !waves.is_empty() {
            for wave in waves.iter_mut().filter(|wave| wave.status != Status::AtBarrier) {
                self.take_turn(wave, thread(wave.number))?;
            }
            // A wave that has ended no longer holds up a barrier, and a lone wave needs none.
            waves.retain(|wave| wave.status != Status::Ended);
            let signalled =
                waves.iter().map(|wave| wave.signalled).min().filter(|_| count > 1).unwrap_or(u32::MAX);
            for wave in
                waves.iter_mut().filter(|wave| wave.status == Status::AtBarrier && wave.passed < signalled)
            {
                (wave.status, wave.passed) = (Status::Running, wave.passed + 1);
            }
            if let Some(wave) =
                waves.first().filter(|_| waves.iter().all(|wave| wave.status == Status::AtBarrier))
            {
                let fault = Fault::breaking(
                    Rule::BarrierDeadlock,
                    "every wave waits at a barrier that not all have signalled",
                );
                return Err(fault.at(self.module, wave.pc - 1, thread(wave.number)));
            }
        }
        self.dispatch.lds_regions().for_each(|(number, start, _)| self.memory.copy_from_lds(number, start));
        Ok(())
    }

    fn take_turn(&mut self, wave: &mut Wave, thread: Thread) -> Result<(), Stop> {
        wave.status = Status::Running;
        let turn = self.fuel.min(TURN);
        let mut left = turn;
        match self.observer.as_ref().and_then(|observer| observer.focus(thread)) {
            Some(lane) => self.run_observed(wave, thread, lane, &mut left)?,
            None => self.run_between_decisions(wave, thread, &mut left)?,
        }
        if let (Some(observer), Some(lane)) = (&mut self.observer, self.memory.watch_hit.take()) {
            observer.stored(Thread { lane: Some(lane as u32), ..thread });
        }
        self.fuel -= turn - left;
        if wave.status == Status::Ended {
            wave.wait(Limits::IDLE, &mut self.memory.lds);
        } else if self.code.is_past_end(wave) {
            let fault = Fault::breaking(Rule::RunsPastEnd, "execution runs past the end of the code");
            return Err(fault.at(self.module, wave.pc.saturating_sub(1), thread));
        } else if self.fuel == 0 {
            return Err(Stop::Exhausted { line: self.module.insts[wave.pc].line, steps: self.max_steps });
        }
        Ok(())
    }

    fn run_between_decisions(&mut self, wave: &mut Wave, thread: Thread, fuel: &mut u64) -> Result<(), Stop> {
        loop {
            let free_steps = self.decisions.as_mut().map_or(u64::MAX, |it| it.look(self.module, wave));
            let mut part = free_steps.min(*fuel);
            *fuel -= part;
            self.run_freely(wave, thread, &mut part)?;
            *fuel += part;
            if *fuel == 0 || wave.status != Status::Running || self.code.is_past_end(wave) {
                return Ok(());
            }
        }
    }

    fn run_freely(&mut self, wave: &mut Wave, thread: Thread, fuel: &mut u64) -> Result<(), Stop> {
        let mut outcome = self.code.run(self.module, wave, &mut self.memory, &mut self.workspace, fuel);
        if let (Ok(()), Some(caller)) = (&outcome, self.dispatch.caller) {
            let is_done = match wave.status {
                _ if caller.ends_the_wave() => wave.status == Status::Ended,
                Status::Running => caller.is_shader() && wave.pc == wave.code_end,
                status => status == Status::Returned,
            };
            if is_done {
                (wave.status, self.memory.has_returned) = (Status::Ended, true);
                outcome = caller.take_results(wave, &mut self.memory);
            }
        }
        outcome.map_err(|mut fault| {
            if wave.has_ignored_bits && fault.rule.map(Rule::kind) == Some(Kind::Liveness) {
                fault = Fault::unsupported("a compare-and-swap of a dword that is only partly initialised");
            }
            fault.at(self.module, wave.pc, thread)
        })
    }

    fn run_observed(
        &mut self,
        wave: &mut Wave,
        thread: Thread,
        lane: usize,
        fuel: &mut u64,
    ) -> Result<(), Stop> {
        while *fuel > 0 && wave.status == Status::Running {
            *fuel -= 1;
            wave.open_record();
            let outcome = self.run_freely(wave, thread, &mut 1);
            wave.close_record(lane);
            if let Some(observer) = &mut self.observer {
                observer.stepped(thread, wave, self.memory.watch_hit.take().is_some());
            }
            outcome?;
            if self.code.is_past_end(wave) {
                break;
            }
        }
        Ok(())
    }
}
