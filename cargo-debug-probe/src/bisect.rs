//! Finds the commit with which a command began to fail, and records it beside its parent.
//!
//! `search` chooses the runs by what `belief` makes of those so far. This file makes them.

mod belief;
pub mod search;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::belief::Belief;
use self::search::{Conclusion, Observation, Run, Search, Step};
use crate::compare::Pair;
use crate::explain::alone;
use crate::explain::pass::Pass;
use crate::failure::Failure;
use crate::failure::symptom::{Showing, Symptom};
use crate::history::range::Range;
use crate::history::{self, Errand, History, Setup, Visit};
use crate::host::files::Stored;
use crate::host::process;
use crate::resume::Checkpoint;
use crate::runs::build::runs_tests;
use crate::runs::provisional::Provisional;
use crate::runs::test_output::{Attempt, Ending, Obstacle, tail};
use crate::text::{clip, count, inert};

const SUBJECT_WIDTH: usize = 50;
const OUTPUT_LINES: usize = 12;

pub struct Request<'a> {
    pub setup: &'a Setup<'a>,
    pub range: &'a Range,
    /// Never empty.
    pub command: &'a [String],
    /// A text by which the user knows the failure.
    pub wrong: Option<&'a str>,
}

pub struct Bisected {
    pub conclusion: Conclusion,
    /// How the bad commit fails.
    pub failure: Option<Failure>,
    /// For each commit of the range, how likely it is to be the first that fails.
    pub probabilities: Vec<f64>,
    pub skipped: Vec<usize>,
    /// The newest commit that has passed, or for a flaky failure the good one.
    pub last_good: usize,
    pub runs: usize,
    /// It passed without probes on a commit that can fail.
    pub is_flaky: bool,
    /// The commit that was found fails with another message than the bad one.
    pub is_worded_otherwise: bool,
    /// Why the last run gave no verdict, and the end of what it printed.
    pub last_obstacle: Option<String>,
    /// The runs of the commit that was found and of its parent.
    pub recordings: Option<Pair<Provisional>>,
}

/// What an interrupted search has learnt.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    symptom: Option<Symptom>,
    observations: Vec<Observation>,
    runs: usize,
    /// Today's version of the test fails at the good commit too, so each commit runs its own.
    #[serde(default)]
    keeps_own_tests: bool,
}

impl Stored for Progress {
    const FORMAT: &'static str = "debug-probe-bisect/1";
}

struct Bisector<'a> {
    request: &'a Request<'a>,
    history: History<'a>,
    /// With all its tests, since an older failure must not keep ours from running.
    whole_command: Vec<String>,
    /// What the bad commit printed when it failed.
    failing_output: String,
    progress: Progress,
    pass: Pass,
    recordings: BTreeMap<usize, (Showing, Provisional)>,
    /// The commits that fail with another message than the bad one.
    worded_otherwise: BTreeSet<usize>,
    last_obstacle: Option<String>,
}

impl Request<'_> {
    /// `pass` has the probes for the two runs that are compared.
    pub fn answer(&self, pass: Pass) -> Result<Bisected> {
        let Self { setup, range, .. } = *self;
        let [good, bad] = [range.good, range.bad()].map(|end| &range.commits[end].id);
        let question = format!("bisect {good} {bad} {:?} {:?}", self.wrong, setup.timeout);
        let checkpoint = Checkpoint::of(setup.workspace, self.command, &question)?;
        let mut progress: Progress = checkpoint.load(setup.console);
        (progress.observations).retain(|it| it.run.commit < range.commits.len());
        let mut search = Search::new(range);
        for &observation in &progress.observations {
            search.observe(observation);
        }
        if progress.runs > 0 {
            let runs = count(progress.runs, "run");
            setup.console.status("Resuming", format!("after {runs}"));
        }
        let mut bisector = Bisector {
            request: self,
            history: History::open(setup, self.command)?,
            whole_command: without_failing_fast(self.command),
            failing_output: String::new(),
            progress,
            pass,
            recordings: BTreeMap::new(),
            worded_otherwise: BTreeSet::new(),
            last_obstacle: None,
        };
        let conclusion = match bisector.search(&mut search, &checkpoint) {
            // Ctrl-C at a terminal also ends any git or cargo that we are asking.
            _ if process::interrupted() => Conclusion::Interrupted,
            concluded => concluded?,
        };
        if conclusion != Conclusion::Interrupted {
            checkpoint.discard()?;
        }
        Ok(bisector.outcome(conclusion, &search))
    }
}

impl Bisector<'_> {
    fn search(&mut self, search: &mut Search<'_>, checkpoint: &Checkpoint) -> Result<Conclusion> {
        loop {
            let is_recorded =
                |commit, showing| (self.recordings.get(&commit)).is_some_and(|it| it.0 == showing);
            let run = match search.next(&is_recorded) {
                Step::Stop(conclusion) => return Ok(conclusion),
                Step::Run(run) => run,
            };
            self.announce(run, search);
            let Some(showing) = self.make(run)? else {
                return Ok(Conclusion::Interrupted);
            };
            search.observe(Observation { run, showing });
            (self.progress.observations).clone_from(&search.observations);
            checkpoint.save(&self.progress)?;
        }
    }

    /// `None` if it was interrupted.
    fn make(&mut self, run: Run) -> Result<Option<Showing>> {
        let Visit {
            attempt,
            showing,
            recording,
        } = self.visit(run)?;
        if attempt.ending == Ending::Neither(Obstacle::Interrupted) {
            return Ok(None);
        }
        let showing = match self.progress.symptom {
            Some(_) => showing,
            None => self.learn_symptom(&attempt),
        };
        let is_unbuilt = attempt.ending.obstacle() == Some(Obstacle::BuildFailed);
        self.progress.runs += usize::from(!is_unbuilt || showing == Showing::Failed);
        if showing == Showing::Failed && self.doubts_todays_test(run) {
            self.progress.keeps_own_tests = true;
            let how = "it with its own tests, since today's fails there";
            self.request.setup.console.status("Retrying", how);
            return self.make(run);
        }
        if let Some(symptom) = &self.progress.symptom
            && showing == Showing::Failed
            && symptom.is_worded_otherwise_in(&attempt)
        {
            self.worded_otherwise.insert(run.commit);
        }
        if let Some(recording) = recording.filter(|_| showing != Showing::Other) {
            if self.pass.make_room_in(&recording.0)? {
                // Two runs are best compared if they have the same probes.
                self.recordings.clear();
                return self.make(run);
            }
            self.recordings.insert(run.commit, (showing, recording));
        }
        self.announce_result(showing, &attempt);
        Ok(Some(showing))
    }

    fn announce_result(&mut self, showing: Showing, attempt: &Attempt) {
        let console = self.request.setup.console;
        match showing {
            Showing::Passed => console.status("Passed", "at that commit"),
            Showing::Failed => console.status("Failed", "at that commit"),
            Showing::Other => {
                let why = match attempt.ending {
                    Ending::Neither(obstacle) => history::clause(obstacle),
                    Ending::Passed => "the command does not run the test that fails",
                    Ending::Failed | Ending::Hung => "the command fails in another way",
                };
                console.status("Skipped", format_args!("since {why}"));
                let output = tail(&attempt.output, OUTPUT_LINES);
                self.last_obstacle = Some(format!("{why}:\n{output}"));
            }
        }
    }

    /// A commit's own version of the test may lack the assertion that fails.
    fn prefers_todays_test(&self) -> bool {
        let range = self.request.range;
        let has_a_test =
            (self.progress.symptom.as_ref()).is_some_and(|it| it.failure.test.is_some());
        has_a_test
            && !self.progress.keeps_own_tests
            && self.history.is_today(&range.commits[range.bad()].id)
    }

    /// Whether a failure of this run may mean that an edit of the test is the bug.
    fn doubts_todays_test(&self, run: Run) -> bool {
        let mut earlier = self.progress.observations.iter();
        run.commit == self.request.range.good
            && self.prefers_todays_test()
            && earlier.all(|it| it.run.commit != run.commit)
    }

    fn visit(&self, run: Run) -> Result<Visit> {
        let symptom = self.progress.symptom.as_ref();
        let test = symptom.and_then(|it| it.failure.test.clone());
        // Other tests would only fill the log.
        let tests = Vec::from_iter(test.filter(|_| run.has_probes));
        let alone = alone::words(self.request.command, &self.failing_output, &tests);
        self.history.visit(&Errand {
            commit: &self.request.range.commits[run.commit].id,
            command: alone.as_ref().unwrap_or(&self.whole_command),
            symptom,
            prefers_todays_test: self.prefers_todays_test(),
            probes: run.has_probes.then_some(&self.pass.plan),
        })
    }

    /// The first failure, which is that of the bad commit, is the one to look for.
    fn learn_symptom(&mut self, attempt: &Attempt) -> Showing {
        let source = |path: &str| self.history.source(path);
        let symptom = Symptom::of(attempt, self.request.wrong);
        self.progress.symptom = symptom.map(|it| it.for_other_versions(&source));
        match attempt.ending {
            _ if self.progress.symptom.is_some() => {
                self.failing_output.clone_from(&attempt.output);
                Showing::Failed
            }
            Ending::Passed => Showing::Passed,
            Ending::Failed | Ending::Hung | Ending::Neither(_) => Showing::Other,
        }
    }

    fn announce(&self, run: Run, search: &Search<'_>) {
        let commit = &self.request.range.commits[run.commit];
        let left = match search.belief.steady_candidates().len() {
            0 => {
                let likeliest = search
                    .belief
                    .probabilities()
                    .into_iter()
                    .fold(0.0, f64::max);
                format!("it fails only sometimes; {:.0}% sure", 100.0 * likeliest)
            }
            candidates => format!("{} left", count(candidates, "commit")),
        };
        let subject = clip(&commit.subject, SUBJECT_WIDTH);
        let how = if run.has_probes { ", with probes" } else { "" };
        let what = format!("{:.12} {}{how} ({left})", commit.id, inert(&subject));
        self.request.setup.console.status("Testing", what);
    }

    fn outcome(mut self, conclusion: Conclusion, search: &Search<'_>) -> Bisected {
        let commits = &self.request.range.commits;
        let mut take = |commit: usize, wanted| {
            let (showing, recording) = self.recordings.remove(&commit)?;
            (showing == wanted).then_some(recording)
        };
        let recordings = match conclusion {
            Conclusion::Found(commit) => {
                let parent = commits[commit].parents.first();
                let good = parent.and_then(|&it| take(it, Showing::Passed));
                Pair::new(good, take(commit, Showing::Failed)).both()
            }
            _ => None,
        };
        let mut without_probes = Belief::new(commits);
        for seen in search.observations.iter().filter(|it| !it.run.has_probes) {
            without_probes.observe(seen.run.commit, seen.showing);
        }
        let is_flaky = without_probes.has_seen_it_stay_away();
        let passes = (search.observations.iter()).filter(|it| it.showing == Showing::Passed);
        let last_good = passes.map(|it| it.run.commit).max().filter(|_| !is_flaky);
        let all = 0..commits.len();
        Bisected {
            conclusion,
            probabilities: search.belief.probabilities(),
            skipped: all.filter(|&it| search.belief.is_skipped(it)).collect(),
            runs: self.progress.runs,
            last_good: last_good.unwrap_or(self.request.range.good),
            is_flaky,
            is_worded_otherwise: match conclusion {
                Conclusion::Found(commit) => self.worded_otherwise.contains(&commit),
                _ => false,
            },
            failure: self.progress.symptom.map(|it| it.failure),
            last_obstacle: self.last_obstacle,
            recordings,
        }
    }
}

fn without_failing_fast(command: &[String]) -> Vec<String> {
    let mut words = command.to_vec();
    if runs_tests(command) && !command.iter().any(|word| word.contains("-fail")) {
        let end_of_cargos = command.iter().take_while(|word| *word != "--").count();
        words.insert(end_of_cargos, "--no-fail-fast".into());
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_of_format_1_opens() {
        let sample = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/samples/bisect-1/search.json"
        );
        let progress: Progress = crate::host::files::load(sample.as_ref()).unwrap().unwrap();
        assert_eq!(progress.observations.len(), progress.runs);
        assert_eq!(progress.observations[0].showing, Showing::Failed);
        assert!(progress.symptom.unwrap().failure.test.is_some());
    }
}
