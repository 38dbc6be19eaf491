//! The closing checklist. An item passes only on evidence from the code as it is now.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::select;
use crate::hunt::chain::Link;
use crate::hunt::claim::{Claim, Finding, Purpose};
use crate::runs::run::Run;
use crate::text::count;
use crate::text::markdown::code;

/// The most runs that are asked of a reproduction that fails only sometimes.
const MOST_RUNS: u64 = 300;
/// The chance that we accept of a bug that is still there passing every run.
const CHANCE_OF_MISSING: f64 = 0.05;
/// Stands in for a failure rate of zero, at which no number of runs would do.
const LEAST_RATE: f64 = 1e-6;

#[derive(Serialize)]
pub struct Item {
    #[serde(rename = "item")]
    pub topic: Topic,
    pub state: State,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    ReproductionClean,
    TestProven,
    NoProbeLeft,
    ProjectCheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Passed,
    Failed,
    NotChecked,
}

impl Item {
    fn new(topic: Topic, (state, detail): (State, String)) -> Self {
        Self {
            topic,
            state,
            detail,
        }
    }

    pub fn passed(&self) -> bool {
        self.state == State::Passed
    }
}

/// What the items are judged by.
pub(super) struct Checklist<'a> {
    pub claims: &'a [Claim],
    pub chain: &'a [Link],
    pub reproduction: Option<&'a Run>,
    /// The stored runs of the code as it is now.
    pub current_runs: Vec<&'a Run>,
    pub leftovers: usize,
}

/// One time that the reproduction was repeated, for one run or for several.
struct Attempt {
    when: DateTime<Utc>,
    runs: u64,
    failed: bool,
    /// The run or the claim that recorded it.
    by: String,
}

impl Checklist<'_> {
    pub fn items(&self) -> Vec<Item> {
        vec![
            Item::new(Topic::ReproductionClean, self.reproduction_clean()),
            Item::new(Topic::TestProven, self.test_proven()),
            Item::new(Topic::NoProbeLeft, self.no_probe_left()),
            Item::new(Topic::ProjectCheck, self.project_check()),
        ]
    }

    fn reproduction_clean(&self) -> (State, String) {
        let Some(run) = self.reproduction else {
            return (State::NotChecked, "No reproduction was recorded.".into());
        };
        if !run.failed() {
            let detail = "Its exit status does not show the bug, so a person has to judge it.";
            return (State::NotChecked, detail.into());
        }
        let needed = clean_runs_needed(self.claims, run);
        let (state, predicate) = judge_attempts(&self.attempts(run), needed);
        (state, format!("{} {predicate}.", code(&run.command_line())))
    }

    /// The repeats of the reproduction on the code as it is now, oldest first.
    fn attempts(&self, reproduction: &Run) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        for run in &self.current_runs {
            let is_repeat = run.command == reproduction.command && run.cwd == reproduction.cwd;
            if is_repeat && (run.passed() || run.failed()) {
                attempts.push(Attempt {
                    when: run.started,
                    runs: 1,
                    failed: run.failed(),
                    by: format!("run {}", code(&run.name)),
                });
            }
        }
        let command = reproduction.command_line();
        for claim in self.claims {
            if self.link(claim).is_some_and(|link| link.current) {
                attempts.extend(attempts_in(claim, &command));
            }
        }
        attempts.sort_by_key(|attempt| attempt.when);
        attempts
    }

    fn test_proven(&self) -> (State, String) {
        match select::newest_proof(self.claims).and_then(|(claim, _)| self.link(claim)) {
            None => (State::NotChecked, "`prove` was not run.".into()),
            Some(link) => judge_link(link),
        }
    }

    fn no_probe_left(&self) -> (State, String) {
        if self.leftovers == 0 {
            return (
                State::Passed,
                "`check` finds nothing in the work tree.".into(),
            );
        }
        let leftovers = count(self.leftovers, "leftover");
        (State::Failed, format!("`check` finds {leftovers}."))
    }

    fn project_check(&self) -> (State, String) {
        let newest = self.claims.iter().rfind(|claim| match claim.finding() {
            Some(Finding::Check(check)) => check.purpose == Purpose::Project,
            _ => false,
        });
        match newest.and_then(|claim| self.link(claim)) {
            None => (State::NotChecked, "It was not run.".into()),
            Some(link) => judge_link(link),
        }
    }

    fn link(&self, claim: &Claim) -> Option<&Link> {
        self.chain.iter().find(|link| link.id == claim.id)
    }
}

/// The times that `trials`, `prove` or a closing check ran this command, as one claim has them.
fn attempts_in(claim: &Claim, command: &str) -> Vec<Attempt> {
    let attempt = |runs, failed| Attempt {
        when: claim.recorded,
        runs,
        failed,
        by: claim.id.to_string(),
    };
    match claim.finding() {
        Some(Finding::Check(check)) if check.command == command => {
            vec![attempt(check.runs, !check.status.success())]
        }
        Some(Finding::Proof(proof)) if proof.command == command => match &proof.with_fix {
            Some(side) if side.obstacle.is_none() => vec![attempt(side.runs, side.failures > 0)],
            _ => Vec::new(),
        },
        Some(finding) => finding
            .rates()
            .iter()
            .filter(|rate| rate.command == command)
            .map(|rate| attempt(rate.trials, rate.failures > 0))
            .collect(),
        None => Vec::new(),
    }
}

/// Whether the attempts, oldest first, hold the clean runs that are needed. The words complete a
/// sentence that starts with the command.
fn judge_attempts(attempts: &[Attempt], needed: u64) -> (State, String) {
    let Some(last) = attempts.last() else {
        return (State::NotChecked, "was not run after the last edit".into());
    };
    // All attempts are of the same code, so a later pass does not undo an intermittent failure.
    let is_intermittent = needed > 1;
    if is_intermittent && attempts.iter().any(|attempt| attempt.failed) {
        return (State::Failed, "still fails sometimes".into());
    }
    let since_last_failure = attempts.iter().rev().take_while(|attempt| !attempt.failed);
    let Some(longest) = since_last_failure.max_by_key(|attempt| attempt.runs) else {
        return (State::Failed, format!("still fails ({})", last.by));
    };
    let runs = count(longest.runs as usize, "run");
    if longest.runs >= needed {
        (State::Passed, format!("passed in {runs} ({})", longest.by))
    } else {
        let words = format!("passed in {runs}, but at its old failure rate it takes {needed}");
        (State::NotChecked, words)
    }
}

/// Judges an item by the one claim that answers it.
fn judge_link(link: &Link) -> (State, String) {
    if !link.current {
        let detail = format!("The code was edited after {}.", link.id);
        return (State::NotChecked, detail);
    }
    let state = if link.verified {
        State::Passed
    } else {
        State::Failed
    };
    (state, format!("{} ({})", link.statement, link.id))
}

/// How many clean runs in a row show that the bug is gone, at the failure rate that `trials` last
/// measured. One is enough for a bug that is not known to be intermittent.
pub(super) fn clean_runs_needed(claims: &[Claim], reproduction: &Run) -> u64 {
    let command = reproduction.command_line();
    let intermittent = select::rates(claims)
        .into_iter()
        .rfind(|rate| rate.command == command && 0 < rate.failures && rate.failures < rate.trials);
    let Some(rate) = intermittent else {
        return 1;
    };
    // The interval's low end allows for trials that happened to fail more often than usual.
    let [lowest_rate, _] = rate.interval;
    let chance_of_passing = 1.0 - lowest_rate.max(LEAST_RATE);
    let runs = CHANCE_OF_MISSING.ln() / chance_of_passing.ln();
    (runs.ceil() as u64).clamp(2, MOST_RUNS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passing(runs: u64) -> Attempt {
        Attempt {
            when: Utc::now(),
            runs,
            failed: false,
            by: "c1".into(),
        }
    }

    fn failing() -> Attempt {
        Attempt {
            failed: true,
            ..passing(1)
        }
    }

    fn state(attempts: &[Attempt], needed: u64) -> State {
        judge_attempts(attempts, needed).0
    }

    #[test]
    fn a_bug_that_always_showed_is_judged_by_the_last_attempt() {
        assert_eq!(state(&[], 1), State::NotChecked);
        assert_eq!(state(&[failing(), passing(1)], 1), State::Passed);
        assert_eq!(state(&[passing(1), failing()], 1), State::Failed);
    }

    #[test]
    fn an_intermittent_bug_needs_enough_runs_and_no_failure() {
        assert_eq!(state(&[passing(29)], 30), State::NotChecked);
        assert_eq!(state(&[passing(30), passing(1)], 30), State::Passed);
        assert_eq!(state(&[failing(), passing(30)], 30), State::Failed);
    }
}
