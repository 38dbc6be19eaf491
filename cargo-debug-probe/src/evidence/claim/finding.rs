//! What `verify`, `diff`, `trials` and `prove` add to the evidence chain.

use serde::{Deserialize, Serialize};

use crate::evidence::proof::Proof;
use crate::evidence::run::Status;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// How many probes fired, and each `--expect` or `--never` that did not hold, in words.
    Probes {
        fired: usize,
        silent: usize,
        unmet: Vec<String>,
    },
    /// Where a run first departs from the flow in this file, in words.
    Flow {
        file: String,
        departure: Option<String>,
    },
    /// Its logs are the good one, then the bad one.
    Divergence {
        first: Option<Divergence>,
    },
    /// The suspects are those that chance does not explain, best first.
    Trials {
        rate: Rate,
        suspects: Vec<Suspect>,
    },
    Experiment(Experiment),
    Proof(Box<Proof>),
    Check(Check),
}

/// A command that `report` ran for its closing checklist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub purpose: Purpose,
    pub command: String,
    pub runs: u64,
    /// How the last run ended. The runs stop at the first failure.
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Reproduction,
    Project,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Divergence {
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// What differs, such as "the return value".
    pub what: String,
    pub good: String,
    pub bad: String,
}

/// How often one command failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rate {
    pub name: String,
    pub command: String,
    pub failures: u64,
    pub trials: u64,
    pub interval: [f64; 2],
    /// The interval's confidence, such as 0.95.
    pub level: f64,
}

/// Something that failing runs show and passing runs do not, or the reverse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// A phrase, such as "two calls of `deposit` overlap".
    pub what: String,
    /// In how many runs it was seen, and of how many.
    pub failing: [u64; 2],
    pub passing: [u64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub hypothesis: String,
    pub arms: [Rate; 2],
    /// The difference between the failure rates, from -1 to 1; positive is the direction of the
    /// hypothesis.
    pub effect: f64,
    pub interval: [f64; 2],
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Supported,
    Contradicted,
    Inconclusive,
}

impl Finding {
    /// The commands that it repeated, with how often each failed.
    pub fn rates(&self) -> &[Rate] {
        match self {
            Self::Trials { rate, .. } => std::slice::from_ref(rate),
            Self::Experiment(experiment) => &experiment.arms,
            _ => &[],
        }
    }

    /// The `path:line` that it points at.
    pub fn place(&self) -> Option<&str> {
        match self {
            Self::Divergence { first } => first.as_ref()?.at.as_deref(),
            Self::Trials { suspects, .. } => suspects.first()?.at.as_deref(),
            _ => None,
        }
    }
}
