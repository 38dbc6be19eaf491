//! What the user asks for, and the plan that is written down from it before the first run.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use debug_probe::__cli::{Redactor, Schedule};
use serde::{Deserialize, Serialize};

use super::command::Command;
use super::experiment::{Design, Direction, Hypothesis, MOST_TRIALS, Stop};
use crate::builds::Needs;
use crate::exit::problem;

/// Indexes into a plan's arms. One command is the first arm.
pub const FIRST_ARM: usize = 0;
pub const SECOND_ARM: usize = 1;

const DEFAULT_TRIALS: u64 = 100;
const DEFAULT_TRIALS_UNTIL_FAIL: u64 = 1000;
/// A seed that we pick is short enough to type again.
const SEEDS: u64 = 1_000_000;

/// What the user asked for, secrets included.
pub struct Request {
    pub subject: Subject,
    /// In each arm.
    pub trials: Option<u64>,
    pub until_fail: bool,
    pub level: f64,
    pub timeout: Duration,
    /// A shell line.
    pub reset: Option<String>,
    pub delays: Option<Delays>,
}

pub enum Delays {
    /// They are to be searched for, from this seed.
    Shake(Option<u64>),
    /// Every run has these.
    Fixed(Schedule),
}

pub enum Subject {
    Command(Vec<OsString>),
    Comparison(Comparison),
}

/// Two arms, and what the user expects of them.
pub struct Comparison {
    pub arms: [Arm; 2],
    pub statement: Option<String>,
    pub direction: Direction,
    pub min_effect: f64,
    pub stop: Stop,
    pub seed: Option<u64>,
}

/// A request with its defaults filled in and its secrets taken out.
#[derive(Serialize, Deserialize)]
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
    /// The seed of the search for delays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shake: Option<u64>,
    /// The delays that every run has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub name: String,
    pub command: String,
}

/// Refuses any other number of arms than two, and two of one name.
pub fn two_arms(arms: Vec<Arm>) -> Result<[Arm; 2]> {
    match <[Arm; 2]>::try_from(arms) {
        Ok([first, second]) if first.name == second.name => Err(problem(
            format!("both arms are named `{}`", first.name),
            "give each a name of its own",
        )),
        Ok(arms) => Ok(arms),
        Err(arms) => Err(problem(
            format!("an experiment has two arms, not {}", arms.len()),
            "give `--arm NAME=COMMAND` twice, or one command after `--`",
        )),
    }
}

impl Request {
    pub fn plan(&self, redactor: &Redactor) -> Plan {
        let arm = |name: &str, index| Arm {
            name: name.into(),
            command: self.command(index).shown(redactor),
        };
        let (arms, hypothesis) = match &self.subject {
            Subject::Command(_) => (vec![arm("command", FIRST_ARM)], None),
            Subject::Comparison(comparison) => {
                let [first, second] = &comparison.arms;
                let arms = vec![arm(&first.name, FIRST_ARM), arm(&second.name, SECOND_ARM)];
                (arms, Some(comparison.hypothesis(redactor)))
            }
        };
        let default_trials = if self.until_fail {
            DEFAULT_TRIALS_UNTIL_FAIL
        } else {
            DEFAULT_TRIALS
        };
        let timeout_ms = u64::try_from(self.timeout.as_millis()).unwrap_or(u64::MAX);
        Plan {
            arms,
            hypothesis,
            trials: self.trials.unwrap_or(default_trials),
            until_fail: self.until_fail,
            level: self.level,
            timeout_ms: timeout_ms.max(1),
            reset: self.reset_command().map(|reset| reset.shown(redactor)),
            shake: match self.delays {
                Some(Delays::Shake(seed)) => Some(seed.unwrap_or_else(random_seed)),
                Some(Delays::Fixed(_)) | None => None,
            },
            schedule: self.schedule().map(Schedule::to_string),
        }
    }

    pub(super) fn schedule(&self) -> Option<&Schedule> {
        match &self.delays {
            Some(Delays::Fixed(schedule)) => Some(schedule),
            Some(Delays::Shake(_)) | None => None,
        }
    }

    /// What its commands need of a build.
    pub fn needs(&self, shared_target: bool) -> Needs {
        Needs {
            has_second_lane: self.arms().contains(&SECOND_ARM),
            ..Needs::of(&self.command(FIRST_ARM).launch(None).words(), shared_target)
        }
    }

    /// The indexes of the arms.
    pub(super) fn arms(&self) -> &'static [usize] {
        match self.subject {
            Subject::Command(_) => &[FIRST_ARM],
            Subject::Comparison(_) => &[FIRST_ARM, SECOND_ARM],
        }
    }

    pub(super) fn command(&self, arm: usize) -> Command {
        match &self.subject {
            Subject::Command(words) => Command::Words(words.clone()),
            Subject::Comparison(comparison) => Command::Shell(comparison.arms[arm].command.clone()),
        }
    }

    pub(super) fn reset_command(&self) -> Option<Command> {
        self.reset.clone().map(Command::Shell)
    }
}

fn random_seed() -> u64 {
    fastrand::u64(..SEEDS)
}

impl Comparison {
    fn hypothesis(&self, redactor: &Redactor) -> Hypothesis {
        let [first, second] = &self.arms;
        Hypothesis {
            statement: match &self.statement {
                Some(words) => redactor.text(words).into(),
                None => self.direction.prediction(&first.name, &second.name),
            },
            direction: self.direction,
            min_effect: self.min_effect,
            stop: self.stop,
            seed: self.seed.unwrap_or_else(random_seed),
        }
    }
}

impl Plan {
    pub fn most_runs(&self) -> u64 {
        self.trials * self.arms.len() as u64
    }

    /// Only the runs of one command are ranked. Two arms are compared by their failure rates.
    pub(super) fn is_ranked(&self) -> bool {
        self.hypothesis.is_none()
    }

    /// The arm of each run, without end.
    pub(super) fn order(&self) -> Box<dyn Iterator<Item = usize>> {
        match &self.hypothesis {
            Some(hypothesis) => Box::new(hypothesis.order()),
            None => Box::new(std::iter::repeat(FIRST_ARM)),
        }
    }

    /// `None` for one command.
    pub(super) fn design(&self) -> Option<Design<'_>> {
        Some(Design {
            hypothesis: self.hypothesis.as_ref()?,
            trials: self.trials,
            level: self.level,
        })
    }

    pub(super) fn is_runnable(&self) -> bool {
        let arms = if self.hypothesis.is_some() { 2 } else { 1 };
        self.arms.len() == arms
            && (1..=MOST_TRIALS).contains(&self.trials)
            && (0.5..1.0).contains(&self.level)
    }
}
