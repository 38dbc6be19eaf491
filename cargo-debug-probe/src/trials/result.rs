//! What trials found, in the form that the evidence chain keeps.

use serde::{Deserialize, Serialize};

use super::stats::Tally;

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

impl Rate {
    pub fn tally(&self) -> Tally {
        Tally {
            failures: self.failures,
            trials: self.trials,
        }
    }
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
    pub verdict: ExperimentVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExperimentVerdict {
    Supported,
    Contradicted,
    Inconclusive,
}
