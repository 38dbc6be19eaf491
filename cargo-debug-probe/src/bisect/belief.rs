//! How likely each commit is to be the first that can fail, and which to run to learn the most.
//!
//! A commit can fail if it is that one or comes from it, and all such commits fail at one unknown
//! rate. No other ever fails. A commit outside the range stands for a failure that was there before.

use statrs::function::beta::ln_beta;

use crate::failure::symptom::Showing;
use crate::history::range::Commit;

/// Before any run, the chance that the rate is 100%. All lower rates are equally likely.
const STEADY: f64 = 0.9;
/// A run of the commit that is built already is worth this much more than one of another.
const ALREADY_BUILT: f64 = 1.2;
/// A run that would tell less than this, in nats, is not made.
const LEAST_GAIN: f64 = 1e-4;

pub struct Belief<'a> {
    commits: &'a [Commit],
    own: Vec<Tally>,
    /// For each commit, the runs of it and of all that come from it.
    onward: Vec<Tally>,
    failures: usize,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    passes: usize,
    failures: usize,
    others: usize,
}

impl Tally {
    fn add(&mut self, showing: Showing) {
        match showing {
            Showing::Passed => self.passes += 1,
            Showing::Failed => self.failures += 1,
            Showing::Other => self.others += 1,
        }
    }
}

impl<'a> Belief<'a> {
    pub fn new(commits: &'a [Commit]) -> Self {
        Self {
            commits,
            own: vec![Tally::default(); commits.len()],
            onward: vec![Tally::default(); commits.len()],
            failures: 0,
        }
    }

    pub fn observe(&mut self, commit: usize, showing: Showing) {
        self.own[commit].add(showing);
        self.failures += usize::from(showing == Showing::Failed);
        for ancestor in self.lineage(commit) {
            self.onward[ancestor].add(showing);
        }
    }

    /// Whether most of its runs gave no verdict.
    pub fn is_skipped(&self, commit: usize) -> bool {
        let own = self.own[commit];
        own.others > own.passes + own.failures
    }

    /// The commits that may be the first if the failure shows in every run. There are none once it
    /// has been seen not to.
    pub fn steady_candidates(&self) -> Vec<usize> {
        let all = 0..self.commits.len();
        all.filter(|&commit| self.may_be_steady(commit)).collect()
    }

    /// Whether a commit has passed that has failed too, or that comes from one which has.
    pub fn has_seen_it_stay_away(&self) -> bool {
        let mut tallies = self.own.iter().zip(&self.onward);
        tallies.any(|(own, onward)| own.failures > 0 && onward.passes > 0)
    }

    /// For each commit. They add up to 1.
    pub fn probabilities(&self) -> Vec<f64> {
        let failures = self.failures as f64;
        let log_likelihood = |commit: usize| {
            let passes = self.onward[commit].passes as f64;
            let if_flaky = (1.0 - STEADY).ln() + ln_beta(failures + 1.0, passes + 1.0);
            match self.explains_all_failures(commit) {
                true if self.may_be_steady(commit) => (STEADY + if_flaky.exp()).ln(),
                true => if_flaky,
                false => f64::NEG_INFINITY,
            }
        };
        let logs: Vec<_> = (0..self.commits.len()).map(log_likelihood).collect();
        let highest = logs.iter().copied().fold(f64::MIN, f64::max);
        let weights: Vec<_> = logs.iter().map(|log| (log - highest).exp()).collect();
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        weights.iter().map(|weight| weight / total).collect()
    }

    /// The one that halves these best. Of two that do, it is the one that `git bisect` takes.
    pub fn middle(&self, candidates: &[usize]) -> Option<usize> {
        let mut ones = vec![0.0; self.commits.len()];
        for &commit in candidates {
            ones[commit] = 1.0;
        }
        let up_to = self.sums_over_lineages(&ones);
        let chances = self.chances_of_a_verdict();
        let worth = |commit: usize| {
            let smaller_half = up_to[commit].min(candidates.len() as f64 - up_to[commit]);
            smaller_half * chances[commit]
        };
        let mut in_order = candidates.to_vec();
        in_order.sort_by_key(|&commit| up_to[commit] == 1.0);
        best(in_order, worth, 0.0)
    }

    /// The one whose run is expected to tell the most, for a failure that shows only sometimes.
    pub fn most_telling(&self, last_run: Option<usize>) -> Option<usize> {
        let probabilities = self.probabilities();
        let weighted = |of_rate: fn(f64) -> f64| {
            let each = probabilities.iter().enumerate();
            let each = each.map(|(commit, chance)| chance * of_rate(self.rate_from(commit)));
            self.sums_over_lineages(&Vec::from_iter(each))
        };
        let chances_to_fail = weighted(|rate| rate);
        let doubts_that_stay = weighted(entropy);
        let chances = self.chances_of_a_verdict();
        let gain = |commit: usize| {
            let gain = entropy(chances_to_fail[commit]) - doubts_that_stay[commit];
            let is_built = last_run == Some(commit);
            gain * chances[commit] * if is_built { ALREADY_BUILT } else { 1.0 }
        };
        best(0..self.commits.len(), gain, LEAST_GAIN)
    }

    /// How often the failure is expected to show, if it began with this commit.
    fn rate_from(&self, commit: usize) -> f64 {
        (self.failures + 1) as f64 / (self.failures + self.onward[commit].passes + 2) as f64
    }

    fn explains_all_failures(&self, commit: usize) -> bool {
        self.onward[commit].failures == self.failures
    }

    fn may_be_steady(&self, commit: usize) -> bool {
        self.explains_all_failures(commit)
            && self.onward[commit].passes == 0
            && !self.commits[commit].is_outside
    }

    /// Commits that do not build come in rows, so those near a skipped one are avoided.
    fn chances_of_a_verdict(&self) -> Vec<f64> {
        let all = 0..self.commits.len();
        let skipped: Vec<_> = all.clone().filter(|&it| self.is_skipped(it)).collect();
        let chance = |commit: usize| {
            let nearest = skipped.iter().map(|it| it.abs_diff(commit)).min();
            nearest.map_or(1.0, |it| it as f64 / (it + skipped.len()) as f64)
        };
        all.map(chance).collect()
    }

    /// A commit, and all that it comes from.
    fn lineage(&self, commit: usize) -> impl Iterator<Item = usize> + use<> {
        let mut is_in = vec![false; commit + 1];
        is_in[commit] = true;
        for index in (0..=commit).rev() {
            if is_in[index] {
                for &parent in &self.commits[index].parents {
                    is_in[parent] = true;
                }
            }
        }
        (0..=commit).filter(move |&index| is_in[index])
    }

    fn sums_over_lineages(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = Vec::<f64>::new();
        for (index, commit) in self.commits.iter().enumerate() {
            sums.push(match commit.parents[..] {
                [only] => sums[only] + values[index],
                _ => self.lineage(index).map(|it| values[it]).sum(),
            });
        }
        sums
    }
}

/// The first of those with the highest worth, if that is above `least`.
fn best(
    commits: impl IntoIterator<Item = usize>,
    worth: impl Fn(usize) -> f64,
    least: f64,
) -> Option<usize> {
    let worthy = commits.into_iter().filter(|&it| worth(it) > least);
    worthy.min_by(|&a, &b| worth(b).total_cmp(&worth(a)))
}

/// The doubt in an event of this chance.
fn entropy(chance: f64) -> f64 {
    let part = |it: f64| if it > 0.0 { -it * it.ln() } else { 0.0 };
    part(chance) + part(1.0 - chance)
}
