//! A set of trials: the plan made before the first run, every run, and what they show.
//!
//! `series` carries out a `plan`, with a `runner` for each run, and `store` keeps the runs.
//! Two arms are judged by `experiment`.
//! With one command, `observe` turns each log into facts, `predicate` tests those against chance,
//! and `rank` orders what is left. `shake` chooses delays for the runs, where the user asks for
//! them. `summary` holds the answer for the user.

mod build;
mod by_result;
mod command;
mod derived;
pub mod experiment;
mod fact;
pub mod fisher;
mod observe;
mod phrase;
pub mod plan;
mod predicate;
pub mod rank;
mod replay;
pub mod result;
pub mod runner;
mod series;
pub mod shake;
mod stats;
pub mod store;
pub mod summary;
mod values;
mod vocabulary;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use self::by_result::TrialResult;
use self::experiment::Conclusion;
use self::plan::{FIRST_ARM, Plan, SECOND_ARM};
use self::rank::Ranking;
use self::result::{Experiment, Rate, Suspect};
use self::shake::Shaken;
pub use self::stats::Tally;
use crate::host::process::Status;

/// How many suspects go into the evidence chain.
const TOP_SUSPECTS: usize = 5;

/// Nothing in it holds a credential: commands are redacted before they get here.
#[derive(Serialize, Deserialize)]
pub struct Trials {
    pub name: String,
    pub registered: DateTime<Utc>,
    pub plan: Plan,
    /// In the order in which they ran.
    pub runs: Vec<Trial>,
    /// For one command, once its trials have ended.
    pub ranking: Option<Ranking>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shaken: Option<Shaken>,
    /// The names of the runs that were kept for `diff`.
    pub passing_run: Option<String>,
    pub failing_run: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    /// An index into the plan's arms.
    pub arm: usize,
    pub status: Status,
    pub duration_ms: u64,
    /// The folder of its record and its log, relative to the state folder.
    pub dir: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub failed_tests: BTreeSet<String>,
    /// A test failed, and the test runner tried it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
    /// It failed merely because a delay outlasted a time limit of the program's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outlasted: bool,
}

impl Trial {
    /// A signal and the time limit are failures too.
    fn result(&self) -> TrialResult {
        if self.status.success() && !self.retried {
            TrialResult::Passed
        } else {
            TrialResult::Failed
        }
    }
}

impl Trials {
    fn new(name: String, registered: DateTime<Utc>, plan: Plan) -> Self {
        Self {
            name,
            registered,
            plan,
            runs: Vec::new(),
            ranking: None,
            shaken: None,
            passing_run: None,
            failing_run: None,
        }
    }

    /// Why the result is not conclusive, for the claim that records it.
    pub fn gap(&self) -> Option<String> {
        if self.is_complete() {
            None
        } else {
            Some("the trials were interrupted".into())
        }
    }

    /// One for each arm.
    pub fn rates(&self) -> Vec<Rate> {
        let level = self.plan.level;
        let mut rates = Vec::new();
        for (index, arm) in self.plan.arms.iter().enumerate() {
            let tally = self.tally(index);
            rates.push(Rate {
                name: arm.name.clone(),
                command: arm.command.clone(),
                failures: tally.failures,
                trials: tally.trials,
                interval: tally.interval(level),
                level,
            });
        }
        rates
    }

    /// How often one of these tests failed in an arm, if that was only sometimes. Where an arm
    /// names no test, `is_same_command` says whether its own failures count.
    pub fn flakiness(
        &self,
        tests: &BTreeSet<String>,
        is_same_command: &dyn Fn(&str) -> bool,
    ) -> Option<Tally> {
        self.plan.arms.iter().enumerate().find_map(|(index, arm)| {
            let runs = || self.runs.iter().filter(|trial| trial.arm == index);
            let mut tally = self.tally(index);
            let has_names = runs().any(|trial| !trial.failed_tests.is_empty());
            if has_names && !tests.is_empty() {
                let failed = runs().filter(|trial| !trial.failed_tests.is_disjoint(tests));
                tally.failures = failed.count() as u64;
            } else if !is_same_command(&arm.command) {
                return None;
            }
            (1..tally.trials).contains(&tally.failures).then_some(tally)
        })
    }

    pub fn top_suspects(&self) -> Vec<Suspect> {
        let Some(ranking) = &self.ranking else {
            return Vec::new();
        };
        let top = ranking.suspects.iter().take(TOP_SUSPECTS);
        top.map(|suspect| suspect.seen.clone()).collect()
    }

    /// `None` for trials of one command.
    pub fn experiment(&self) -> Option<Experiment> {
        let conclusion = self.conclusion()?;
        Some(Experiment {
            hypothesis: self.plan.hypothesis.as_ref()?.statement.clone(),
            arms: self.rates().try_into().ok()?,
            effect: conclusion.effect,
            interval: conclusion.interval,
            verdict: conclusion.verdict,
        })
    }

    /// `None` for trials of one command.
    fn conclusion(&self) -> Option<Conclusion> {
        Some(self.plan.design()?.conclude(self.both_tallies()))
    }

    /// Whether this could have been recorded. A file that was edited by hand may say anything.
    fn is_consistent(&self) -> bool {
        let arms = self.plan.arms.len();
        self.plan.is_runnable() && self.runs.iter().all(|trial| trial.arm < arms)
    }

    /// Whether the plan's stopping rule is met.
    fn is_complete(&self) -> bool {
        if let Some(design) = self.plan.design() {
            return design.stops_at(self.both_tallies());
        }
        let ran_them_all = self.runs.len() as u64 >= self.plan.trials;
        ran_them_all || (self.plan.until_fail && self.failures() > 0)
    }

    /// In all arms together.
    fn failures(&self) -> usize {
        let failed = |trial: &&Trial| trial.result() == TrialResult::Failed;
        self.runs.iter().filter(failed).count()
    }

    fn both_tallies(&self) -> [Tally; 2] {
        [self.tally(FIRST_ARM), self.tally(SECOND_ARM)]
    }

    fn tally(&self, arm: usize) -> Tally {
        let mut tally = Tally::default();
        for trial in self.runs.iter().filter(|trial| trial.arm == arm) {
            tally.trials += 1;
            tally.failures += u64::from(trial.result() == TrialResult::Failed);
        }
        tally
    }
}
