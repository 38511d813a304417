//! Examines the findings that the gates held back, for as long as all the others are known.

use std::thread;
use std::time::Instant;

use crate::campaign::{CampaignError, Event};
use crate::filing::Filing;
use crate::worker::Worker;

/// Works through the backlog in order, until it is empty, a finding is new, or `is_over`.
pub(crate) fn clear(
    worker: &Worker,
    filing: &mut Filing,
    is_over: &dyn Fn() -> bool,
    observe: &mut impl FnMut(Event),
) -> Result<(), CampaignError> {
    while !filing.run.backlog.is_empty() && !is_over() {
        let (start, chunk) =
            (Instant::now(), Vec::from_iter(filing.run.backlog.iter().take(filing.jobs).cloned()));
        let folders = thread::scope(|scope| {
            let threads =
                Vec::from_iter(chunk.iter().map(|deferred| scope.spawn(|| worker.examine(deferred))));
            Vec::from_iter(threads.into_iter().map(|thread| thread.join().expect("no worker panics")))
        });
        filing.tick();
        for folder in folders {
            // A reduction that was cut short stays in the backlog, and after a new finding that is empty.
            let folder = folder?;
            let is_unfinished = folder.as_ref().is_some_and(|folder| folder.record.is_unreduced());
            let Some(deferred) = filing.run.backlog.pop_front_if(|_| !is_unfinished) else { break };
            // One that does not show again stays unexamined.
            let Some(folder) = folder else { continue };
            let unexamined = &mut filing.run.tally.unexamined;
            unexamined.entry(deferred.signature).and_modify(|count| *count -= 1);
            unexamined.retain(|_, count| *count > 0);
            filing.file_folder(&folder, Some(start.elapsed()), observe)?;
        }
        filing.save()?;
        observe(Event::Progress(&filing.run));
    }
    Ok(())
}
