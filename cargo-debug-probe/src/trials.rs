//! A set of trials: the plan made before the first run, every run, and what they show.

pub mod build;
pub mod experiment;
mod fact;
pub mod fisher;
mod observe;
mod predicate;
pub mod rank;
mod replay;
pub mod result;
pub mod runner;
mod stats;
pub mod store;
mod values;
mod vocabulary;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use self::experiment::{Conclusion, Design, Hypothesis, MOST_TRIALS};
pub use self::observe::{Observations, Trace};
use self::rank::Ranking;
use self::result::Rate;
use self::result::{Experiment, Suspect};
pub use self::stats::Tally;
use crate::host::process::Status;

/// How many suspects go into the evidence chain.
const TOP_SUSPECTS: usize = 5;

/// Nothing in it holds a credential: commands are redacted before they get here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trials {
    pub name: String,
    pub registered: DateTime<Utc>,
    pub plan: Plan,
    /// In the order in which they ran.
    pub runs: Vec<Trial>,
    /// For one command, once its trials have ended.
    pub ranking: Option<Ranking>,
    /// The names of the runs that were kept for `diff`.
    pub passing_run: Option<String>,
    pub failing_run: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// One, or two with a hypothesis.
    pub arms: Vec<Arm>,
    pub hypothesis: Option<Hypothesis>,
    /// The most that are run, in each arm.
    pub trials: u64,
    pub until_fail: bool,
    /// The confidence, such as 0.95.
    pub level: f64,
    pub timeout_ms: u64,
    pub reset: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub name: String,
    pub command: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// An index into the plan's arms.
    pub arm: usize,
    pub status: Status,
    pub duration_ms: u64,
    /// The folder of its record and its log, relative to the state folder.
    pub dir: String,
}

impl Plan {
    /// The arm of each run, without end.
    pub fn order(&self) -> Box<dyn Iterator<Item = usize>> {
        match &self.hypothesis {
            Some(hypothesis) => Box::new(hypothesis.order()),
            None => Box::new(std::iter::repeat(0)),
        }
    }

    pub fn most_runs(&self) -> u64 {
        self.trials * self.arms.len() as u64
    }

    fn design(&self) -> Option<Design<'_>> {
        Some(Design {
            hypothesis: self.hypothesis.as_ref()?,
            trials: self.trials,
            level: self.level,
        })
    }
}

impl Trials {
    pub fn new(name: String, registered: DateTime<Utc>, plan: Plan) -> Self {
        Self {
            name,
            registered,
            plan,
            runs: Vec::new(),
            ranking: None,
            passing_run: None,
            failing_run: None,
        }
    }

    /// Whether this could have been recorded. A file that was edited by hand may say anything.
    pub fn is_consistent(&self) -> bool {
        let Plan {
            arms,
            hypothesis,
            trials,
            level,
            ..
        } = &self.plan;
        arms.len() == 1 + hypothesis.iter().count()
            && (1..=MOST_TRIALS).contains(trials)
            && (0.5..1.0).contains(level)
            && self.runs.iter().all(|trial| trial.arm < arms.len())
    }

    /// Whether the plan's stopping rule is met.
    pub fn is_complete(&self) -> bool {
        match self.plan.design() {
            Some(design) => design.stops_at([self.tally(0), self.tally(1)]),
            None => {
                self.runs.len() as u64 >= self.plan.trials
                    || self.plan.until_fail && self.failures() > 0
            }
        }
    }

    pub fn failures(&self) -> usize {
        self.runs
            .iter()
            .filter(|trial| !trial.status.success())
            .count()
    }

    pub fn rates(&self) -> Vec<Rate> {
        let level = self.plan.level;
        let rate = |(index, arm): (usize, &Arm)| {
            let tally @ Tally { failures, trials } = self.tally(index);
            let Arm { name, command } = arm.clone();
            Rate {
                name,
                command,
                failures,
                trials,
                interval: tally.interval(level),
                level,
            }
        };
        self.plan.arms.iter().enumerate().map(rate).collect()
    }

    /// For an experiment.
    pub fn conclusion(&self) -> Option<Conclusion> {
        Some(self.plan.design()?.conclude([self.tally(0), self.tally(1)]))
    }

    /// The best few suspects.
    pub fn top_suspects(&self) -> Vec<Suspect> {
        let suspects = self.ranking.iter().flat_map(|ranking| &ranking.suspects);
        suspects
            .take(TOP_SUSPECTS)
            .map(|suspect| suspect.seen.clone())
            .collect()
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

    fn tally(&self, arm: usize) -> Tally {
        let runs = self.runs.iter().filter(|trial| trial.arm == arm);
        let failures = runs.clone().filter(|trial| !trial.status.success()).count() as u64;
        Tally {
            failures,
            trials: runs.count() as u64,
        }
    }
}
