//! `why --good`: what the same command did at an earlier commit, and what has been edited since.

use anyhow::Result;
use serde::Serialize;

use super::pass::Pass;
use super::request::Request;
use super::{Caveat, Recorded};
use crate::compare::{Divergence, InputMatch, LoadedRuns, Pair, Standing, Suspect, SuspectKind};
use crate::exit::problem;
use crate::failure::symptom::{Showing, Symptom};
use crate::history::{self, Errand, History};
use crate::runs::provisional::Provisional;
use crate::runs::test_output::{Ending, Obstacle};
use crate::source::counterparts::{Counterparts, Hunk};
use crate::text::limit::Limit;

/// A commit at which the user says that the command passed.
pub struct Good<'a> {
    pub history: &'a History<'a>,
    pub commit: &'a str,
}

/// How a failing run differs from that commit's.
#[derive(Serialize)]
pub struct Since {
    pub commit: String,
    /// The first difference in the best suspect that has one.
    pub divergence: Option<Divergence>,
    /// One for each function in which the runs part, best first.
    #[serde(skip)]
    pub partings: Vec<Parting>,
    #[serde(skip)]
    pub versions: Counterparts,
}

pub struct Parting {
    pub divergence: Divergence,
    pub standing: Option<Standing>,
    /// The edit that is nearest to it.
    pub hunk: Option<Hunk>,
}

impl Since {
    /// Chooses the divergence to show, given the names of the suspects in their order.
    pub fn led_by<'a>(mut self, mut suspects: impl Iterator<Item = &'a str>) -> Self {
        let parting_in = |name| (self.partings.iter()).find(|it| it.divergence.function == name);
        let best = suspects.find_map(parting_in).or(self.partings.first());
        self.divergence = best.map(|it| it.divergence.clone());
        self
    }
}

impl Parting {
    /// `None` where nothing came of it, or another function explains it.
    fn of(suspect: &Suspect<'_>) -> Option<Self> {
        let standing = suspect.standing;
        let is_cleared = match standing {
            _ if suspect.kind == SuspectKind::Unseen => true,
            Some(Standing::Harmless | Standing::PassesItOn) => true,
            Some(Standing::Unedited) => suspect.input == Some(InputMatch::Different),
            _ => false,
        };
        (!is_cleared).then(|| Self {
            divergence: Divergence::of(suspect),
            standing,
            hunk: suspect.hunk.clone(),
        })
    }
}

impl Good<'_> {
    /// Runs the command of a failing run at this commit, with the same probes. Where it does not
    /// pass there, the caveat says why.
    pub fn compare(
        &self,
        request: &Request<'_>,
        command: &[String],
        pass: &Pass,
        bad: &Recorded,
    ) -> Result<Result<Since, Caveat>> {
        let symptom = bad.failures.first().cloned().map(Symptom::of_failure);
        let what = format_args!("it at {:.12}, where it is to pass", self.commit);
        request.console.status("Rerunning", what);
        let visit = self.history.visit(&Errand {
            commit: self.commit,
            command,
            symptom: symptom.as_ref(),
            prefers_todays_test: true,
            probes: Some(&pass.plan),
        })?;
        let why = match (visit.attempt.ending, &visit.recording) {
            (Ending::Neither(Obstacle::Interrupted), _) => {
                return Err(problem("the command was interrupted", "run `why` again"));
            }
            (Ending::Neither(obstacle), _) => history::clause(obstacle),
            (_, Some(good)) if visit.showing == Showing::Passed => {
                return self.since(request, good, bad).map(Ok);
            }
            (Ending::Passed, _) if visit.showing == Showing::Other => "the test does not run",
            _ => "the command fails too",
        };
        Ok(Err(Caveat::NoGoodRun(why)))
    }

    fn since(&self, request: &Request<'_>, good: &Provisional, bad: &Recorded) -> Result<Since> {
        let mut loaded =
            LoadedRuns::of_stored(Pair::new(&good.0, bad.stored()), request.workspace)?;
        let comparison = loaded.compare(Limit::new(super::SUSPECTS));
        let partings = comparison.suspects.iter().filter_map(Parting::of).collect();
        Ok(Since {
            commit: self.commit.into(),
            divergence: None,
            partings,
            versions: loaded.versions.take().unwrap_or_default(),
        })
    }
}
