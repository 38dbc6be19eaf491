//! The answer that a set of trials gives: its figures, its exit code and what to do next.

use serde::Serialize;

use super::Trials;
use super::experiment::{Advice, Conclusion};
use super::rank::{RankFinding, Ranking};
use super::result::{ExperimentVerdict, Rate};
use super::shake::Shaken;
use crate::exit::Exit;
use crate::host::process::Status;
use crate::text::limit::Limit;

#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(skip)]
    pub trials: &'a Trials,
    pub name: &'a str,
    /// The path of the file that lists every run.
    pub record: String,
    pub arms: Vec<Rate>,
    pub timeouts: usize,
    /// How many runs failed merely because a delay outlasted a time limit of the program's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlasted: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shake: Option<Shaken>,
    /// The folder of the first run that timed out, relative to `hunt`.
    #[serde(skip)]
    pub first_timeout: Option<&'a str>,
    /// The path of the state folder, or of its archived copy.
    #[serde(skip)]
    pub hunt: String,
    /// Whether the stopping rule was met.
    pub complete: bool,
    pub passing_run: Option<&'a str>,
    pub failing_run: Option<&'a str>,
    /// With only as many suspects as the user asked for.
    #[serde(flatten)]
    pub ranking: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_suspects: Option<usize>,
    #[serde(flatten)]
    pub conclusion: Option<Conclusion>,
}

#[derive(Debug, PartialEq)]
pub enum NextStep<'a> {
    Prove,
    /// With the command that repeats a schedule.
    ProveWith(&'a str),
    RelaxTimeLimit,
    NewExperiment(Advice),
    RankOtherSuspects,
    RaiseTimeout,
    AddProbes,
    ProbeMore,
    Diff {
        passing: &'a str,
        failing: &'a str,
    },
    Show {
        failing: &'a str,
    },
    MoreTrials,
}

/// What more trials could do for an inconclusive experiment, if the true rates are the observed
/// ones.
pub enum Outlook {
    /// This many in each arm would settle the hypothesis.
    Settles {
        trials: u64,
    },
    /// The hypothesis cannot be settled, but a somewhat larger effect can be ruled out.
    RulesOut(Advice),
    OutOfReach,
}

impl<'a> Summary<'a> {
    pub(super) fn new(trials: &'a Trials, hunt: String, record: String, limit: Limit) -> Self {
        let mut ranking = trials.ranking.clone();
        let mut more_suspects = None;
        if let Some(Ranking { suspects, .. }) = &mut ranking {
            more_suspects = Some(limit.hidden(suspects.len()));
            suspects.truncate(limit.most());
        }
        let runs = trials.runs.iter();
        let mut timed_out = runs.filter(|trial| trial.status == Status::TimedOut);
        Self {
            trials,
            name: &trials.name,
            record,
            arms: trials.rates(),
            timeouts: timed_out.clone().count(),
            outlasted: (trials.plan.shake)
                .map(|_| trials.runs.iter().filter(|it| it.outlasted).count()),
            shake: trials.shaken.clone().map(|shaken| Shaken {
                extra_runs: Vec::new(),
                ..shaken
            }),
            first_timeout: timed_out.next().map(|trial| trial.dir.as_str()),
            hunt,
            complete: trials.is_complete(),
            passing_run: trials.passing_run.as_deref(),
            failing_run: trials.failing_run.as_deref(),
            ranking,
            more_suspects,
            conclusion: trials.conclusion(),
        }
    }

    pub fn exit(&self) -> Exit {
        match self.conclusion.map(|conclusion| conclusion.verdict) {
            Some(ExperimentVerdict::Supported) => Exit::Yes,
            Some(ExperimentVerdict::Contradicted) => Exit::No,
            Some(ExperimentVerdict::Inconclusive) => Exit::Inconclusive,
            None if self.has_only_slowed_down() => Exit::Inconclusive,
            // One failure answers the question, even if the trials were interrupted after it.
            None if self.trials.failures() > 0 => Exit::No,
            None if self.complete => Exit::Yes,
            None => Exit::Inconclusive,
        }
    }

    /// Whether all that the delays have shown is that the program minds being slow.
    pub fn has_only_slowed_down(&self) -> bool {
        let Some(shaken) = &self.shake else {
            return false;
        };
        match &shaken.order {
            Some(order) => order.blamed.is_empty() && shaken.first_failure != Some(1),
            None => shaken.first_failure.is_none() && self.outlasted > Some(0),
        }
    }

    pub fn next_step(&self) -> NextStep<'a> {
        let order = self.trials.shaken.as_ref().and_then(|it| it.order.as_ref());
        if self.has_only_slowed_down() {
            return NextStep::RelaxTimeLimit;
        }
        if let Some(order) = order.filter(|it| !it.suspects(self.trials.plan.level).is_empty()) {
            return NextStep::ProveWith(&order.repeat);
        }
        if let Some(conclusion) = self.conclusion {
            return match (conclusion.verdict, conclusion.settled_by) {
                (ExperimentVerdict::Supported, _) => NextStep::Prove,
                (_, Some(advice)) => NextStep::NewExperiment(advice),
                (_, None) => NextStep::RankOtherSuspects,
            };
        }
        let all_timed_out = self.timeouts == self.trials.runs.len() && self.timeouts > 1;
        let finding = self.ranking.as_ref().map(|ranking| ranking.finding);
        match (finding, self.passing_run, self.failing_run) {
            (_, None, Some(_)) if all_timed_out => NextStep::RaiseTimeout,
            (Some(RankFinding::NoProbes), _, _) => NextStep::AddProbes,
            (Some(RankFinding::Chance), _, _) => NextStep::ProbeMore,
            (_, Some(passing), Some(failing)) => NextStep::Diff { passing, failing },
            (_, None, Some(failing)) => NextStep::Show { failing },
            (_, _, None) => NextStep::MoreTrials,
        }
    }

    /// Where one command ran and never failed, the highest failure rate that this leaves room for.
    pub fn possible_rate(&self) -> Option<f64> {
        let [rate] = self.arms.as_slice() else {
            return None;
        };
        let [_, highest] = rate.interval;
        (rate.failures == 0 && rate.trials > 0).then_some(highest)
    }

    pub fn outlook(&self) -> Option<Outlook> {
        let conclusion = self.conclusion?;
        let hypothesis = self.trials.plan.hypothesis.as_ref()?;
        let is_unsettled = conclusion.verdict == ExperimentVerdict::Inconclusive;
        match conclusion.settled_by {
            Some(Advice { trials, min_effect }) if min_effect == hypothesis.min_effect => {
                Some(Outlook::Settles { trials })
            }
            Some(advice) => Some(Outlook::RulesOut(advice)),
            None if is_unsettled && self.complete => Some(Outlook::OutOfReach),
            None => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trials::Trial;
    use crate::trials::plan::{Arm, FIRST_ARM, Plan};

    const PASS: Status = Status::Exited(0);
    const FAIL: Status = Status::Exited(1);
    const HANG: Status = Status::TimedOut;

    /// Three trials of one command were planned, and these have ended.
    fn trials(statuses: &[Status]) -> Trials {
        let plan = Plan {
            shake: None,
            schedule: None,
            arms: vec![Arm {
                name: "command".into(),
                command: "./flaky".into(),
            }],
            hypothesis: None,
            trials: 3,
            until_fail: false,
            level: 0.95,
            timeout_ms: 1000,
            reset: None,
        };
        let mut trials = Trials::new("trials-1".into(), Default::default(), plan);
        for &status in statuses {
            trials.runs.push(Trial {
                outlasted: false,
                failed_tests: Default::default(),
                retried: false,
                arm: FIRST_ARM,
                status,
                duration_ms: 1,
                dir: String::new(),
            });
            if status.success() {
                trials.passing_run = Some("pass".into());
            } else {
                trials.failing_run = Some("fail".into());
            }
        }
        trials
    }

    #[test]
    fn the_runs_of_one_command_decide_the_exit_code_and_the_next_step() {
        let diff = NextStep::Diff {
            passing: "pass",
            failing: "fail",
        };
        let cases: [(&[Status], _, _); 6] = [
            (&[], Exit::Inconclusive, NextStep::MoreTrials),
            (&[PASS, PASS], Exit::Inconclusive, NextStep::MoreTrials),
            (&[PASS, PASS, PASS], Exit::Yes, NextStep::MoreTrials),
            (&[PASS, FAIL], Exit::No, diff),
            (&[HANG], Exit::No, NextStep::Show { failing: "fail" }),
            (&[HANG, HANG, HANG], Exit::No, NextStep::RaiseTimeout),
        ];
        for (statuses, exit, next_step) in cases {
            let trials = trials(statuses);
            let limit = "0".parse().unwrap();
            let summary = Summary::new(&trials, String::new(), String::new(), limit);
            assert_eq!(summary.exit(), exit, "{statuses:?}");
            assert_eq!(summary.next_step(), next_step, "{statuses:?}");
        }
    }
}
