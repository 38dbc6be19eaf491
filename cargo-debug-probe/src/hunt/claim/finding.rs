//! What our commands add to the evidence chain.

use serde::{Deserialize, Serialize};

pub use crate::compare::Divergence;
use crate::explain::Answer;
use crate::explain::suspect::Line;
use crate::failure::Failure;
use crate::host::process::Status;
use crate::prove::proof::{self, Proof};
use crate::trials::Trials;
use crate::trials::rank::RankFinding;
use crate::trials::result::{Experiment, Rate, Suspect};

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
        /// Why there is no suspect, where there is none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        ranking: Option<RankFinding>,
    },
    Experiment(Experiment),
    Proof(Box<Proof>),
    Check(Check),
    Bisection(Bisection),
    Reduction(Reduction),
    Explanation(Box<Explanation>),
}

/// The command that recorded a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Claim,
    Verify,
    Diff,
    Trials,
    Prove,
    Report,
    Bisect,
    Reduce,
    Why,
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
    /// The command that showed the bug, repeated.
    Reproduction,
    /// The project's own tests or lints.
    Project,
}

/// The commit that `bisect` found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bisection {
    pub command: String,
    /// The full hash.
    pub commit: String,
    pub subject: String,
    pub probability: f64,
    pub runs: usize,
    /// Where it departs from its parent.
    pub first: Option<Divergence>,
}

/// The input that `reduce` ended with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub command: String,
    /// The file that holds it.
    pub output: String,
    pub bytes_before: usize,
    pub bytes_after: usize,
    /// Where its run departs from that of the nearest input that passed.
    pub first: Option<Divergence>,
}

/// What `why` made of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    pub failure: Failure,
    /// Best first.
    pub suspects: Vec<Suspicion>,
    pub is_guess: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspicion {
    pub function: String,
    /// `path:line`
    pub at: String,
    pub reason: String,
    /// The most telling is first.
    pub lines: Vec<Line>,
}

impl Explanation {
    /// `None` unless the run has come to its end, and failed.
    pub fn of(answer: &Answer) -> Option<Self> {
        let suspects = answer.suspects.iter().map(|suspect| Suspicion {
            function: suspect.function.clone(),
            at: suspect.at.clone(),
            reason: suspect.reason.clone(),
            lines: suspect.lines.clone(),
        });
        Some(Self {
            failure: answer.failure.clone().filter(|it| !it.is_unfinished)?,
            suspects: suspects.collect(),
            is_guess: answer.is_guess,
        })
    }
}

impl Finding {
    /// Where the two runs that it compared first part.
    pub fn divergence(&self) -> Option<&Divergence> {
        match self {
            Self::Divergence { first }
            | Self::Bisection(Bisection { first, .. })
            | Self::Reduction(Reduction { first, .. }) => first.as_ref(),
            _ => None,
        }
    }

    pub fn of_trials(trials: &Trials) -> Option<Self> {
        Some(match trials.experiment() {
            Some(experiment) => Self::Experiment(experiment),
            None => Self::Trials {
                rate: trials.rates().pop()?,
                suspects: trials.top_suspects(),
                ranking: trials.ranking.as_ref().map(|ranking| ranking.finding),
            },
        })
    }

    pub fn origin(&self) -> Origin {
        match self {
            Self::Probes { .. } | Self::Flow { .. } => Origin::Verify,
            Self::Divergence { .. } => Origin::Diff,
            Self::Trials { .. } | Self::Experiment(_) => Origin::Trials,
            Self::Proof(_) => Origin::Prove,
            Self::Check(_) => Origin::Report,
            Self::Bisection(_) => Origin::Bisect,
            Self::Reduction(_) => Origin::Reduce,
            Self::Explanation(_) => Origin::Why,
        }
    }

    /// Whether it put a cause or a fix to the test, rather than observe a run.
    pub fn is_test(&self) -> bool {
        matches!(self, Self::Experiment(_) | Self::Proof(_))
    }

    pub fn is_inconclusive_proof(&self) -> bool {
        matches!(self, Self::Proof(proof) if proof.verdict() == proof::ProofVerdict::Inconclusive)
    }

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
            Self::Trials { suspects, .. } => suspects.first()?.at.as_deref(),
            _ => self.divergence()?.at.as_deref(),
        }
    }
}
