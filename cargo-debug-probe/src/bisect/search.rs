//! Which run to make next, and when to stop.

use serde::{Deserialize, Serialize};

use super::belief::Belief;
use crate::failure::symptom::Showing;
use crate::history::range::Range;

/// How often the bad commit may pass before it is taken not to fail.
pub const TRIES_TO_FAIL: usize = 20;
/// How often a commit is run with probes, for a recording that ends as it should.
const TRIES_TO_RECORD: usize = 12;
/// Further runs, after a failure that has never been seen to stay away is down to one commit.
const CONFIRMATIONS: usize = 2;
/// The probability at which a failure that shows only sometimes is put down to a commit.
const SURE: f64 = 0.995;
const MOST_RUNS: usize = 500;
/// With no more candidates than this, a run may be the last, and so one of the two to compare.
const CLOSING_CANDIDATES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// An index into the range.
    pub commit: usize,
    pub has_probes: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Observation {
    #[serde(flatten)]
    pub run: Run,
    pub showing: Showing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion {
    Found(usize),
    NeverFails,
    /// This commit is the good one or from before it, and fails in the same way.
    FailedBefore(usize),
    /// This end of the range gives no verdict.
    EndUntestable(usize),
    /// No run that can be made would tell the candidates apart.
    Hidden,
    TooRare,
    Interrupted,
}

pub enum Step {
    Run(Run),
    Stop(Conclusion),
}

pub struct Search<'a> {
    range: &'a Range,
    pub belief: Belief<'a>,
    pub observations: Vec<Observation>,
    confirmations: usize,
}

impl<'a> Search<'a> {
    pub fn new(range: &'a Range) -> Self {
        Self {
            range,
            belief: Belief::new(&range.commits),
            observations: Vec::new(),
            confirmations: 0,
        }
    }

    pub fn observe(&mut self, observation: Observation) {
        let Observation { run, showing } = observation;
        let candidates = self.belief.steady_candidates().len();
        let counts = match showing {
            _ if !run.has_probes => true,
            Showing::Failed => true,
            // Probes may hide a race. That matters only once failures are counted.
            Showing::Passed => candidates > 0,
            Showing::Other => false,
        };
        if counts {
            let is_past_the_ends = self.showings_of(self.range.good).next().is_some();
            self.confirmations += usize::from(candidates == 1 && is_past_the_ends);
            self.belief.observe(run.commit, showing);
        }
        self.observations.push(observation);
    }

    /// `is_recorded` tells whether there is a recording of a commit that ended in a given way.
    pub fn next(&self, is_recorded: &dyn Fn(usize, Showing) -> bool) -> Step {
        if let Some(step) = self.confirm_the_ends() {
            return step;
        }
        let steady = self.belief.steady_candidates();
        let Some(culprit) = self.culprit(&steady) else {
            return self.narrow(&steady);
        };
        let parent = self.range.commits[culprit].parents.first();
        let wanted = [(culprit, Showing::Failed)].into_iter();
        for (commit, showing) in wanted.chain(parent.map(|&it| (it, Showing::Passed))) {
            if !is_recorded(commit, showing) && self.may_record(commit) {
                return run(commit, true);
            }
        }
        if !steady.is_empty() && self.confirmations < CONFIRMATIONS {
            return run(culprit, false);
        }
        Step::Stop(Conclusion::Found(culprit))
    }

    fn confirm_the_ends(&self) -> Option<Step> {
        let bad = self.range.bad();
        for (end, wanted) in [(bad, Showing::Failed), (self.range.good, Showing::Passed)] {
            let is_outside = |it: &&Observation| self.range.commits[it.run.commit].is_outside;
            let mut outside = self.observations.iter().filter(is_outside);
            if let Some(failed) = outside.find(|it| it.showing == Showing::Failed) {
                return Some(Step::Stop(Conclusion::FailedBefore(failed.run.commit)));
            }
            if self.showings_of(end).any(|it| it == wanted) {
                continue;
            }
            return Some(if self.belief.is_skipped(end) {
                Step::Stop(Conclusion::EndUntestable(end))
            } else if self.showings_of(end).count() >= TRIES_TO_FAIL {
                Step::Stop(Conclusion::NeverFails)
            } else {
                run(end, false)
            });
        }
        None
    }

    fn culprit(&self, steady: &[usize]) -> Option<usize> {
        match *steady {
            [only] => Some(only),
            [] => (self
                .belief
                .probabilities()
                .iter()
                .position(|&it| it >= SURE))
            .filter(|&commit| !self.range.commits[commit].is_outside),
            _ => None,
        }
    }

    fn narrow(&self, steady: &[usize]) -> Step {
        if self.observations.len() >= MOST_RUNS {
            return Step::Stop(Conclusion::TooRare);
        }
        let last = self.observations.last().map(|it| it.run.commit);
        let chosen = match steady {
            [] => self.belief.most_telling(last),
            _ => self.belief.middle(steady),
        };
        let is_closing = (1..=CLOSING_CANDIDATES).contains(&steady.len());
        match chosen {
            Some(commit) => run(commit, is_closing && self.may_record(commit)),
            None => Step::Stop(Conclusion::Hidden),
        }
    }

    fn may_record(&self, commit: usize) -> bool {
        let is_a_try = |it: &&Observation| it.run.has_probes && it.run.commit == commit;
        let mut tries = self.observations.iter().filter(is_a_try);
        tries.clone().count() < TRIES_TO_RECORD && tries.all(|it| it.showing != Showing::Other)
    }

    fn showings_of(&self, commit: usize) -> impl Iterator<Item = Showing> {
        let own = (self.observations.iter()).filter(move |it| it.run.commit == commit);
        own.map(|it| it.showing)
    }
}

fn run(commit: usize, has_probes: bool) -> Step {
    Step::Run(Run { commit, has_probes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::range::Commit;

    /// The good commit is 0, and these many follow it in a line.
    fn line(length: usize) -> Range {
        let commit = |index: usize| Commit {
            id: String::new(),
            subject: String::new(),
            parents: Vec::from_iter(index.checked_sub(1)),
            is_outside: index == 0,
        };
        Range {
            commits: (0..=length).map(commit).collect(),
            good: 0,
        }
    }

    /// The conclusion, and how many runs it took.
    fn search(range: &Range, mut outcome: impl FnMut(Run) -> Showing) -> (Conclusion, usize) {
        let mut search = Search::new(range);
        loop {
            let is_recorded = |commit, showing| {
                let mut probed = search.observations.iter().filter(|it| it.run.has_probes);
                probed.any(|it| it.run.commit == commit && it.showing == showing)
            };
            match search.next(&is_recorded) {
                Step::Stop(conclusion) => return (conclusion, search.observations.len()),
                Step::Run(run) => search.observe(Observation {
                    run,
                    showing: outcome(run),
                }),
            }
        }
    }

    fn fails_if(fails: bool) -> Showing {
        if fails {
            Showing::Failed
        } else {
            Showing::Passed
        }
    }

    #[test]
    fn a_steady_failure_takes_the_ends_the_halvings_and_two_more() {
        for length in [1, 2, 3, 64, 100] {
            let range = line(length);
            let halvings = length.next_power_of_two().ilog2() as usize;
            for culprit in 1..=length {
                let (found, runs) = search(&range, |run| fails_if(run.commit >= culprit));
                assert_eq!(found, Conclusion::Found(culprit));
                assert!(runs <= halvings + 4, "{runs} for {culprit} of {length}");
            }
        }
    }

    #[test]
    fn a_failure_in_three_runs_of_ten_is_put_down_to_the_right_commit() {
        let range = line(100);
        let mut random = fastrand::Rng::with_seed(1);
        let is_right = |_: &_| {
            let culprit = random.usize(1..=100);
            let outcome = |run: Run| fails_if(run.commit >= culprit && random.f64() < 0.3);
            search(&range, outcome).0 == Conclusion::Found(culprit)
        };
        let right = (0..200).filter(is_right).count();
        assert!(right >= 190, "{right}");
    }

    #[test]
    fn a_failure_that_was_always_there_has_no_commit() {
        let mut random = fastrand::Rng::with_seed(1);
        let (found, _) = search(&line(30), |_| fails_if(random.f64() < 0.3));
        assert_eq!(found, Conclusion::FailedBefore(0));
    }

    #[test]
    fn commits_that_do_not_build_are_passed_over_unless_they_hide_the_first() {
        let with_culprit = |culprit| {
            search(&line(100), |run| match run.commit {
                40..60 => Showing::Other,
                commit => fails_if(commit >= culprit),
            })
        };
        let (found, runs) = with_culprit(80);
        assert_eq!(found, Conclusion::Found(80));
        assert!(runs <= 16, "{runs}");
        assert_eq!(with_culprit(50).0, Conclusion::Hidden);
    }

    #[test]
    fn probes_that_hide_the_failure_do_not_move_the_blame() {
        for culprit in 1..=9 {
            let outcome = |run: Run| fails_if(run.commit >= culprit && !run.has_probes);
            assert_eq!(search(&line(9), outcome).0, Conclusion::Found(culprit));
        }
    }
}
