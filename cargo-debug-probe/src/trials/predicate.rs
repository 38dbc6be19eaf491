//! Tries every predicate that the observations allow, and keeps those that failing runs show more
//! often than chance explains.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::by_result::Split;
use super::derived;
use super::fact::Fact;
use super::fisher::Family;
use super::observe::{Observations, ObservedRun, Sample};
use crate::trace::record::Time;

/// A value that rises or falls through this many runs without exception is a clock or a counter.
const RUNS_OF_A_CLOCK: usize = 8;
/// Where the promising predicates could hold more onsets than this, the weaker half is dropped.
const MOST_ONSETS: usize = 10_000_000;

/// The statement that a fact's number is at least a threshold.
pub struct Predicate {
    pub fact: Fact,
    pub threshold: f64,
    /// In how many runs it holds.
    pub split: Split,
    pub strength: f64,
    /// Once the screening has ended, this is corrected for all the predicates tried.
    pub p_value: f64,
    /// The runs in which it holds, and from when.
    pub onsets: BTreeMap<usize, Time>,
}

pub struct Screening {
    /// Strongest first.
    pub significant: Vec<Predicate>,
    /// How many different ways of dividing the runs were tried.
    pub tried: usize,
    /// Whether a predicate that held in exactly the failing runs would have counted.
    pub could_tell: bool,
}

struct Screen<'a> {
    runs: &'a [ObservedRun],
    run_counts: Split,
    /// The largest p-value that counts.
    alpha: f64,
    family: Family,
    /// A random tag for each run. A set of runs is known by the xor of its tags.
    tags: Vec<u64>,
    /// The sets of runs in which some predicate holds.
    tried: FxHashSet<u64>,
    /// The predicates that would count if each were the only one tried.
    promising: Vec<Predicate>,
}

/// One threshold on a fact, and how well it divides the runs.
struct Threshold {
    number: f64,
    split: Split,
    p_value: f64,
}

/// Which predicates are tried never depends on which runs failed. The correction relies on that.
pub fn screen(observations: &Observations, alpha: f64) -> Screening {
    let mut random = fastrand::Rng::with_seed(0);
    let mut screen = Screen {
        runs: &observations.runs,
        run_counts: observations.run_counts,
        alpha,
        family: Family::new(observations.run_counts),
        tags: observations.runs.iter().map(|_| random.u64(..)).collect(),
        tried: FxHashSet::default(),
        promising: Vec::new(),
    };
    for (&fact, samples) in &observations.facts {
        screen.consider(fact, samples.clone());
    }
    derived::each_fact(observations, &mut |fact, samples| {
        screen.consider(fact, samples);
    });
    screen.finish()
}

impl Screen<'_> {
    /// Keeps the best predicate on one fact, if that is promising. `samples` are in the order of
    /// the runs.
    fn consider(&mut self, fact: Fact, mut samples: Vec<Sample>) {
        if fact.is_extreme() && is_a_clock(&samples) {
            return;
        }
        samples.sort_by(|a, b| b.seen.number.total_cmp(&a.seen.number));
        let Some(best) = self.best_threshold(fact, &samples) else {
            return;
        };
        // If every run that shows the fact passes the threshold, what matters is that it happens.
        let holds_in = best.split.total();
        let threshold = if holds_in == samples.len() {
            1.0
        } else {
            best.number
        };
        let onset = |sample: &Sample| (sample.run, sample.seen.onset(threshold));
        self.promising.push(Predicate {
            fact,
            threshold,
            split: best.split,
            strength: best.split.strength(self.run_counts),
            p_value: best.p_value,
            onsets: samples[..holds_in].iter().map(onset).collect(),
        });
        if self.promising.len() * self.runs.len() > MOST_ONSETS {
            sort_strongest_first(&mut self.promising);
            self.promising.truncate(self.promising.len() / 2);
        }
    }

    /// Tries the number of each sample as a threshold. `samples` have the greatest number first.
    fn best_threshold(&mut self, fact: Fact, samples: &[Sample]) -> Option<Threshold> {
        let mut best: Option<Threshold> = None;
        let mut split = Split::default();
        let mut set_of_runs = 0;
        for equals in samples.chunk_by(|a, b| a.seen.number == b.seen.number) {
            for sample in equals {
                split[self.runs[sample.run].result] += 1;
                set_of_runs ^= self.tags[sample.run];
            }
            let holds_in_every_run = split == self.run_counts;
            // The mildest extreme says only that the field was recorded.
            let is_mildest_extreme = fact.is_extreme() && split.total() == samples.len();
            if holds_in_every_run || is_mildest_extreme {
                break;
            }
            if self.tried.insert(set_of_runs) {
                self.family.add(split.total());
            }
            let p_value = self.family.alone(split);
            if p_value <= best.as_ref().map_or(self.alpha, |best| best.p_value) {
                best = Some(Threshold {
                    number: equals[0].seen.number,
                    split,
                    p_value,
                });
            }
        }
        best
    }

    fn finish(mut self) -> Screening {
        for predicate in &mut self.promising {
            predicate.p_value = self.family.corrected(predicate.p_value);
        }
        let mut significant = self.promising;
        significant.retain(|predicate| predicate.p_value <= self.alpha);
        sort_strongest_first(&mut significant);

        let perfect = self.family.alone(Split {
            passing: 0,
            failing: self.run_counts.failing,
        });
        Screening {
            significant,
            tried: self.tried.len(),
            could_tell: self.family.corrected(perfect) <= self.alpha,
        }
    }
}

/// Whether a value only rises, or only falls, from each run to the next.
fn is_a_clock(samples: &[Sample]) -> bool {
    let rises = samples.is_sorted_by(|a, b| a.seen.number < b.seen.number);
    let falls = samples.is_sorted_by(|a, b| a.seen.number > b.seen.number);
    samples.len() >= RUNS_OF_A_CLOCK && (rises || falls)
}

fn sort_strongest_first(predicates: &mut [Predicate]) {
    predicates.sort_by(|a, b| b.strength.total_cmp(&a.strength).then(a.fact.cmp(&b.fact)));
}
