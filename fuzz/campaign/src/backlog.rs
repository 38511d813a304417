//! Decides which findings are examined, and when.
//!
//! Examining a finding means reducing it and working out its cause, which costs as much as dozens of cases. So
//! findings wait in a backlog, in buckets by their signature. Each batch of cases adds to a budget, and each
//! examination is paid from it. All of this is counted in instructions and in batches, never in seconds, so it comes
//! out the same on any machine and with any number of jobs.

use wavecheck_findings::Kind;
use wavecheck_reports::{Basis, Deferred, Run};

/// About what one examination costs, in the units of [`wavecheck_reduce::Progress::work`]. It is paid in advance.
const DEPOSIT: i64 = 20_000;
/// The budget starts with this, and can be no further than this from zero.
pub(crate) const RESERVE: i64 = 8 * DEPOSIT;
/// The percentage of the cases' work that goes into the budget, at first and in the end. Early findings are mostly
/// of new causes, and late ones mostly of old.
const SHARE: [u64; 2] = [140, 12];
/// After so many cases, half of the difference is left.
const SHARE_HALF_LIFE: u64 = 1_500;
/// A suspect is taken to be new until it has had this many examinations.
const TURNS_OF_A_SUSPECT: u64 = 2;
/// How many findings with one signature and suspect wait, unless all have to be examined.
const BUCKET_SIZE: usize = 4;
/// An examination's result is filed this many batches after it began, so that other work can go on meanwhile. The
/// number grows with the campaign, since a long one may have many jobs.
const DELAYS: [u64; 2] = [4, 256];
/// How many examinations may be under way before any has been filed.
const FIRST_EXAMINATIONS: u64 = 4;

/// How far a campaign has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// There are more cases to come.
    Judging,
    /// The cases are done. Each signature gets one examination, whatever the budget.
    Closing,
    /// The time is up too. A signature that has had none still gets a folder.
    Late,
}

pub(crate) struct Backlog<'a> {
    pub run: &'a mut Run,
    /// Whether the campaign could still pass, so that no finding may be left out.
    pub must_examine_all: bool,
}

impl Backlog<'_> {
    /// Adds to the budget for cases that took so much work.
    pub fn earn(&mut self, work: u64) {
        let [first, last] = SHARE;
        let halvings = (self.run.tally.cases / SHARE_HALF_LIFE).min(16);
        self.pay(-((work * (last + ((first - last) >> halvings)) / 100) as i64));
    }

    /// Lets a finding wait, unless enough like it do.
    pub fn admit(&mut self, finding: Deferred) -> bool {
        let is_alike =
            |it: &&Deferred| (&it.signature, &it.suspect) == (&finding.signature, &finding.suspect);
        let alike = || self.run.backlog.iter().filter(|it| it.due.is_none()).filter(is_alike);
        let has_room = self.must_examine_all || alike().count() < BUCKET_SIZE;
        self.run.backlog.extend(has_room.then_some(finding));
        has_room
    }

    /// Lets go of the findings that were kept only because all had to be examined.
    pub fn trim(&mut self) {
        for finding in std::mem::take(&mut self.run.backlog) {
            match finding.due {
                Some(_) => self.run.backlog.push_back(finding),
                None => _ = self.admit(finding),
            }
        }
    }

    /// Marks the most pressing finding as under way, if its time has come. Those under way are at the front.
    pub fn begin_next(&mut self, stage: Stage) -> Option<Deferred> {
        let run = &*self.run;
        let (under_way, waiting): (Vec<_>, Vec<_>) = run.backlog.iter().partition(|it| it.due.is_some());
        let begun = || run.signatures.values().map(|it| it.examined).sum::<u64>();
        if waiting.is_empty()
            || 2 * under_way.len() as u64 >= FIRST_EXAMINATIONS + begun().max(FIRST_EXAMINATIONS)
        {
            return None;
        }
        let examined = |it: &Deferred| run.signatures.get(&it.signature).map_or(0, |it| it.examined);
        let may_begin = |it: &Deferred| match stage {
            // The one that is under way may stand for all that have its message.
            _ if it.basis == Basis::Message
                && under_way.iter().any(|other| other.signature == it.signature) =>
            {
                false
            }
            Stage::Closing | Stage::Late if examined(it) == 0 => true,
            Stage::Late => false,
            _ => self.must_examine_all || (run.budget > 0 && examined(it) < limit(it.basis, run.tally.cases)),
        };
        // Compilers fail with scores of different messages, so wrong values get every other turn.
        let is_turn_of_values = 2 * run.suspects.values().sum::<u64>() <= begun();
        let urgency = |it: &Deferred| {
            let of_suspect =
                |suspect| run.suspects.get(suspect).map_or(0, |turns| turns / TURNS_OF_A_SUSPECT);
            let turns = it.suspect.as_ref().map_or_else(|| examined(it), of_suspect);
            let kind = (it.kind != Some(Kind::WrongCode), it.kind == Some(Kind::Rejected));
            (it.suspect.is_some() != is_turn_of_values, turns, kind)
        };
        let candidates = waiting.iter().enumerate().filter(|(_, it)| may_begin(it));
        let (front, (position, _)) = (under_way.len(), candidates.min_by_key(|(_, it)| urgency(it))?);

        let mut finding = self.run.backlog.remove(front + position)?;
        let [least, most] = DELAYS;
        finding.due = Some(self.run.next_batch + most.min(least + self.run.next_batch / 16));
        self.run.signatures.entry(finding.signature.clone()).or_default().examined += 1;
        if let Some(suspect) = &finding.suspect {
            *self.run.suspects.entry(suspect.clone()).or_default() += 1;
        }
        self.run.backlog.insert(front, finding.clone());
        self.pay(DEPOSIT);
        Some(finding)
    }

    /// Takes out the finding that has been under way for longest, which took so much work.
    pub fn settle(&mut self, work: u64) -> Option<Deferred> {
        self.pay(work as i64 - DEPOSIT);
        self.run.backlog.pop_front()
    }

    fn pay(&mut self, work: i64) {
        self.run.budget = (self.run.budget - work).clamp(-RESERVE, RESERVE);
    }
}

/// How many findings with one signature are examined in so many cases. The less a signature tells, the more. The
/// number grows, so that a rare cause cannot hide for ever behind a common one.
fn limit(basis: Basis, cases: u64) -> u64 {
    match basis {
        Basis::Message => 1,
        Basis::Shortage | Basis::Rule => 2 + (cases / 2048).isqrt(),
        Basis::Value => 8 + cases / 64,
    }
}

#[cfg(test)]
mod tests {
    use wavecheck_reports::{Known, Length, Origin};

    use super::*;
    use crate::plan_for;

    /// Each finding's name is a letter for its signature, and then its suspect.
    fn run_with(findings: &[(&str, Kind, Basis)]) -> Run {
        let mut run = Run::new(plan_for(&[], None, &Known::default()), 0, Length { cases: None, time: None });
        run.backlog.extend(findings.iter().zip(0..).map(|(&(signature, kind, basis), number)| Deferred {
            number,
            signature: signature[..1].into(),
            suspect: (basis == Basis::Value).then(|| signature[1..].into()),
            basis,
            kind: Some(kind),
            compiler: 0,
            origin: Origin::default(),
            due: None,
        }));
        run
    }

    /// The signatures in the order in which they are examined, if each takes this much work.
    fn examined(run: &mut Run, must_examine_all: bool, stage: Stage, work: u64) -> String {
        let mut backlog = Backlog { run, must_examine_all };
        let mut next = || backlog.begin_next(stage).and_then(|_| backlog.settle(work));
        std::iter::from_fn(|| next().map(|it| it.signature + &it.suspect.unwrap_or_default())).collect()
    }

    const MIXED: [(&str, Kind, Basis); 7] = [
        ("r", Kind::Rejected, Basis::Message),
        ("c", Kind::Crash, Basis::Message),
        ("c", Kind::Crash, Basis::Message),
        ("w", Kind::WrongCode, Basis::Value),
        ("w", Kind::WrongCode, Basis::Value),
        ("w", Kind::WrongCode, Basis::Value),
        ("w", Kind::WrongCode, Basis::Value),
    ];

    #[test]
    fn wrong_code_comes_first_but_does_not_starve_the_rest() {
        let mut run = Run { budget: RESERVE, ..run_with(&MIXED) };
        assert_eq!(examined(&mut run, false, Stage::Judging, 0), "wcwrww");
    }

    #[test]
    fn a_rare_suspect_does_not_wait_behind_a_common_one() {
        let findings = ["w1", "w1", "w1", "w1", "w2"].map(|name| (name, Kind::WrongCode, Basis::Value));
        let mut run = Run { budget: RESERVE, ..run_with(&findings) };
        assert_eq!(examined(&mut run, false, Stage::Judging, 0), "w1w1w2w1w1");
    }

    #[test]
    fn examinations_wait_for_the_budget() {
        let mut run = run_with(&MIXED);
        assert_eq!(examined(&mut run, false, Stage::Judging, 1000), "");
        Backlog { run: &mut run, must_examine_all: false }.earn(1500 * 100 / SHARE[0]);
        assert_eq!(examined(&mut run, false, Stage::Judging, 1000), "wc");
        assert_eq!(examined(&mut run, false, Stage::Closing, 1000), "r");
    }

    #[test]
    fn a_campaign_that_could_still_pass_examines_everything_in_time() {
        assert_eq!(examined(&mut run_with(&MIXED), true, Stage::Judging, 1000).len(), MIXED.len());
        assert_eq!(examined(&mut run_with(&MIXED), true, Stage::Late, 1000), "wcr");
    }
}
