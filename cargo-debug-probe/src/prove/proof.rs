//! Whether a regression test fails without the fix and passes with it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fixed::FixedFile;
use super::split;
use crate::exit::Exit;
use crate::failure::{Failure, Kind};
use crate::host::process::Status;
use crate::runs::test_output::{Ending, Obstacle};
use crate::trials::{Tally, fisher};

/// A test that fails only sometimes proves nothing if luck gives its result more often than this.
const CHANCE: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub command: String,
    /// The commit that the fix was taken back to.
    pub base: String,
    pub files: Vec<split::Sorted>,
    /// Empty in a proof from the first release.
    #[serde(default)]
    pub fix: Vec<FixedFile>,
    pub without_fix: Side,
    /// `None` where the user stopped us first.
    pub with_fix: Option<Side>,
    pub reaches: Vec<Reach>,
    /// How the test is known to fail only sometimes, as a clause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaky: Option<String>,
}

/// What the command did on one version of the code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Side {
    pub runs: u64,
    pub failures: u64,
    /// How many of the failures were hangs.
    pub timeouts: u64,
    /// Why the last run was neither a pass nor a failure. No run follows such a run.
    pub obstacle: Option<Obstacle>,
    pub failed_tests: BTreeSet<String>,
    /// The end of the output of the first run that did not pass, or else of the last.
    pub output: String,
}

/// The functions matching one `--reaches` that the failing test entered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reach {
    pub glob: String,
    /// `None` where that is not known: the test did not run, or a function got no probe.
    pub entered: Option<BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProofVerdict {
    Proven,
    PassesWithoutFix,
    FailsWithFix,
    DoesNotReach,
    Inconclusive,
}

impl ProofVerdict {
    pub fn exit(self) -> Exit {
        match self {
            Self::Proven => Exit::Yes,
            Self::PassesWithoutFix | Self::FailsWithFix | Self::DoesNotReach => Exit::No,
            Self::Inconclusive => Exit::Inconclusive,
        }
    }
}

impl Proof {
    pub fn verdict(&self) -> ProofVerdict {
        self.judge().0
    }

    /// The reason for the verdict, as a clause.
    pub fn reason(&self) -> String {
        self.judge().1
    }

    /// The files that hold some of the fix.
    pub fn fixed_paths(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter(|it| it.part != split::Part::Test);
        files.map(|file| &*file.path)
    }

    /// How the command failed without the fix, where its output says more than that it did.
    pub fn failure(&self) -> Option<Failure> {
        let failure = Failure::first_in(&self.without_fix.output, Status::Exited(1));
        failure.filter(|failure| failure.kind != Kind::Exit)
    }

    /// Whether the two ran one command, and took the same files for the fix.
    pub fn is_same_question(&self, other: &Self) -> bool {
        self.command == other.command && self.base == other.base && self.files == other.files
    }

    fn judge(&self) -> (ProofVerdict, String) {
        use ProofVerdict::{DoesNotReach, FailsWithFix, Inconclusive, PassesWithoutFix, Proven};

        let stopped = Side {
            obstacle: Some(Obstacle::Interrupted),
            ..Side::default()
        };
        let with = self.with_fix.as_ref().unwrap_or(&stopped);
        let without = &self.without_fix;
        for (side, word) in [(with, "with"), (without, "without")] {
            if let Some(obstacle) = side.obstacle {
                let reason = format!("{word} the fix, {}", obstacle.clause());
                return (Inconclusive, reason);
            }
        }

        let with_tally = with.tally();
        let tally = without.tally();
        if with.failures > 0 {
            return (
                FailsWithFix,
                format!("the test fails with the fix{with_tally}"),
            );
        }
        if without.failures == 0 {
            let reason = format!("the test passes without the fix{tally}");
            return (PassesWithoutFix, reason);
        }
        if without.failures < without.runs && by_chance(without, with) > CHANCE {
            let reason =
                format!("the test fails too rarely without the fix to rule out chance{tally}");
            return (Inconclusive, reason);
        }

        if let Some(flaky) = &self.flaky
            && by_chance(without, with) > CHANCE
        {
            let reason = format!("the test is flaky ({flaky}), so this few runs could be luck");
            return (Inconclusive, reason);
        }

        for Reach { glob, entered } in &self.reaches {
            let Some(entered) = entered else {
                return (Inconclusive, "the test could not be run with probes".into());
            };
            if entered.is_empty() {
                return (DoesNotReach, format!("the test never enters `{glob}`"));
            }
        }
        let reason =
            format!("the test fails without the fix{tally} and passes with it{with_tally}");
        (Proven, reason)
    }
}

/// The probability that chance alone makes the test fail this much more often without the fix.
fn by_chance(without: &Side, with: &Side) -> f64 {
    let tally = |side: &Side| Tally {
        failures: side.failures,
        trials: side.runs,
    };
    fisher::fails_more_by_chance(tally(without), tally(with))
}

impl Side {
    pub fn count(&mut self, ending: Ending, failed_tests: BTreeSet<String>) {
        self.runs += 1;
        self.failures += u64::from(matches!(ending, Ending::Failed | Ending::Hung));
        self.timeouts += u64::from(ending == Ending::Hung);
        match ending {
            Ending::Failed => self.failed_tests.extend(failed_tests),
            Ending::Neither(obstacle) => self.obstacle = Some(obstacle),
            Ending::Passed | Ending::Hung => {}
        }
    }

    fn tally(&self) -> String {
        if self.runs > 1 {
            format!(" ({} of {} runs failed)", self.failures, self.runs)
        } else {
            String::new()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(without: [u64; 2], with: [u64; 2]) -> ProofVerdict {
        let side = |[failures, runs]: [u64; 2]| Side {
            failures,
            runs,
            ..Side::default()
        };
        Proof {
            command: String::new(),
            base: String::new(),
            files: vec![],
            fix: vec![],
            without_fix: side(without),
            with_fix: Some(side(with)),
            reaches: vec![],
            flaky: None,
        }
        .verdict()
    }

    #[test]
    fn a_rare_failure_without_the_fix_is_not_proof() {
        // Fisher's one-sided p is 0.053 for 4 of 20 against 0 of 20, and 0.024 for 5 of 20.
        assert_eq!(verdict([4, 20], [0, 20]), ProofVerdict::Inconclusive);
        assert_eq!(verdict([5, 20], [0, 20]), ProofVerdict::Proven);
        assert_eq!(verdict([1, 1], [0, 1]), ProofVerdict::Proven);
        assert_eq!(verdict([20, 20], [1, 20]), ProofVerdict::FailsWithFix);
        assert_eq!(verdict([0, 20], [0, 20]), ProofVerdict::PassesWithoutFix);
    }
}
