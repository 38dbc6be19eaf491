//! The closing checklist. An item passes only on evidence from the code as it is now.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{has_failed, newest_proof};
use crate::hunt::chain::Link;
use crate::hunt::claim::wording::code;
use crate::hunt::claim::{Claim, Finding, Purpose};
use crate::runs::run::Run;
use crate::text::count;

/// The most runs that are asked of a reproduction that fails only sometimes.
const MOST_RUNS: u64 = 300;

#[derive(Debug, Serialize)]
pub struct Item {
    pub item: Topic,
    pub state: State,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
    pub fn passed(&self) -> bool {
        self.state == State::Passed
    }
}

pub struct Record<'a> {
    pub claims: &'a [Claim],
    pub chain: &'a [Link],
    pub reproduction: Option<&'a Run>,
    /// The stored runs of the code as it is now.
    pub current_runs: Vec<&'a Run>,
    pub leftovers: usize,
}

/// One time that the reproduction was run again.
struct Attempt {
    when: DateTime<Utc>,
    runs: u64,
    failed: bool,
    by: String,
}

impl Record<'_> {
    pub fn checklist(&self) -> Vec<Item> {
        let leftovers = match self.leftovers {
            0 => (
                State::Passed,
                "`check` finds nothing in the work tree.".into(),
            ),
            n => (
                State::Failed,
                format!("`check` finds {}.", count(n, "leftover")),
            ),
        };
        let items = [
            (Topic::ReproductionClean, self.reproduction_clean()),
            (Topic::TestProven, self.test_proven()),
            (Topic::NoProbeLeft, leftovers),
            (Topic::ProjectCheck, self.project_check()),
        ];
        items
            .map(|(item, (state, detail))| Item {
                item,
                state,
                detail,
            })
            .into()
    }

    fn reproduction_clean(&self) -> (State, String) {
        let Some(run) = self.reproduction else {
            return (State::NotChecked, "No reproduction was recorded.".into());
        };
        if !has_failed(run) {
            return (
                State::NotChecked,
                "Its exit status does not show the bug, so a person has to judge it.".into(),
            );
        }
        let (command, needed) = (
            code(&run.command_line()),
            clean_runs_needed(self.claims, run),
        );
        let mut attempts = self.attempts(run);
        attempts.sort_by_key(|attempt| attempt.when);
        let since_failure = || attempts.iter().rev().take_while(|attempt| !attempt.failed);
        match (
            since_failure().max_by_key(|attempt| attempt.runs),
            attempts.last(),
        ) {
            // The same code that failed has not been mended by passing later.
            (_, Some(_)) if needed > 1 && attempts.iter().any(|attempt| attempt.failed) => {
                (State::Failed, format!("{command} still fails sometimes."))
            }
            (Some(best), _) if best.runs >= needed => (
                State::Passed,
                format!(
                    "{command} passed in {} ({}).",
                    count(best.runs as usize, "run"),
                    best.by
                ),
            ),
            (Some(best), _) => {
                let passed = count(best.runs as usize, "run");
                (
                    State::NotChecked,
                    format!(
                        "{command} passed in {passed}, but at its old failure rate it takes {needed}."
                    ),
                )
            }
            (None, Some(last)) => (
                State::Failed,
                format!("{command} still fails ({}).", last.by),
            ),
            (None, None) => (
                State::NotChecked,
                format!("{command} was not run after the last edit."),
            ),
        }
    }

    fn attempts(&self, reproduction: &Run) -> Vec<Attempt> {
        let command = reproduction.command_line();
        let mut attempts = Vec::new();
        for run in self
            .current_runs
            .iter()
            .filter(|run| run.command == reproduction.command && run.cwd == reproduction.cwd)
        {
            if has_failed(run) || run.end.as_ref().is_some_and(|end| end.status.success()) {
                attempts.push(Attempt {
                    when: run.started,
                    runs: 1,
                    failed: has_failed(run),
                    by: format!("run {}", code(&run.name)),
                });
            }
        }
        for (claim, finding) in self.current_findings() {
            let mut note = |runs, failed| {
                attempts.push(Attempt {
                    when: claim.recorded,
                    runs,
                    failed,
                    by: claim.id.to_string(),
                })
            };
            for rate in finding
                .rates()
                .iter()
                .filter(|rate| rate.command == command)
            {
                note(rate.trials, rate.failures > 0);
            }
            match finding {
                Finding::Check(check) if check.command == command => {
                    note(check.runs, !check.status.success())
                }
                Finding::Proof(proof) if proof.command == command => {
                    let side = proof.with_fix.iter().filter(|side| side.obstacle.is_none());
                    side.for_each(|side| note(side.runs, side.failures > 0));
                }
                _ => {}
            }
        }
        attempts
    }

    fn test_proven(&self) -> (State, String) {
        match newest_proof(self.claims).and_then(|(claim, _)| self.link(claim)) {
            None => (State::NotChecked, "`prove` was not run.".into()),
            Some(link) => outcome(link),
        }
    }

    fn project_check(&self) -> (State, String) {
        let is_check = |claim: &&Claim| matches!(claim.finding(), Some(Finding::Check(check)) if check.purpose == Purpose::Project);
        match self
            .claims
            .iter()
            .rfind(is_check)
            .and_then(|claim| self.link(claim))
        {
            None => (State::NotChecked, "It was not run.".into()),
            Some(link) => outcome(link),
        }
    }

    fn link(&self, claim: &Claim) -> Option<&Link> {
        self.chain.iter().find(|link| link.id == claim.id)
    }

    fn current_findings(&self) -> impl Iterator<Item = (&Claim, &Finding)> {
        let current = self
            .claims
            .iter()
            .filter(|claim| self.link(claim).is_some_and(|link| link.current));
        current.filter_map(|claim| Some((claim, claim.finding()?)))
    }
}

fn outcome(link: &Link) -> (State, String) {
    if !link.current {
        return (
            State::NotChecked,
            format!("The code was edited after {}.", link.id),
        );
    }
    (
        if link.verified {
            State::Passed
        } else {
            State::Failed
        },
        format!("{} ({})", link.statement, link.id),
    )
}

/// How many clean runs in a row the bug would give less than one time in twenty, at the rate that
/// `trials` measured.
pub fn clean_runs_needed(claims: &[Claim], reproduction: &Run) -> u64 {
    let command = reproduction.command_line();
    let rates = claims
        .iter()
        .filter_map(Claim::finding)
        .flat_map(Finding::rates);
    let mut intermittent =
        rates.filter(|rate| rate.command == command && (1..rate.trials).contains(&rate.failures));
    // The interval's low end allows for the rate having been measured on a bad day.
    let needed =
        |low: f64| ((0.05_f64.ln() / (1.0 - low.max(1e-6)).ln()).ceil() as u64).clamp(2, MOST_RUNS);
    intermittent
        .next_back()
        .map_or(1, |rate| needed(rate.interval[0]))
}
