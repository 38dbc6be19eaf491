//! Fisher's exact test, one-sided: how likely chance is to make something this common among the
//! failing runs.

use std::collections::BTreeMap;

use statrs::function::factorial::ln_binomial;

use super::by_result::Split;
use super::stats::Tally;

/// Two p-values within this factor of each other differ only by rounding.
const ROUNDING: f64 = 1.0 + 1e-9;

/// The p-value of the claim that the command behind `high` fails more often than that behind `low`.
pub fn fails_more_by_chance(high: Tally, low: Tally) -> f64 {
    let runs = Split {
        failing: (high.failures + low.failures) as usize,
        passing: (high.passes() + low.passes()) as usize,
    };
    let more_extreme = low.failures.min(high.passes());
    tails(runs, high.trials as usize)
        .nth(more_extreme as usize)
        .unwrap_or(1.0)
}

/// Draws `drawn` of the runs at random, and gives the probability that `k` or more of those fail,
/// for each `k` from the most that can fail down to 0.
fn tails(runs: Split, drawn: usize) -> impl Iterator<Item = f64> {
    let ln_ways = |of: usize, chosen: usize| ln_binomial(of as u64, chosen as u64);
    let all_ways = ln_ways(runs.total(), drawn);
    let mut sum = 0.0;
    (0..=runs.failing.min(drawn)).rev().map(move |failing| {
        let ways = ln_ways(runs.failing, failing) + ln_ways(runs.passing, drawn - failing);
        sum += (ways - all_ways).exp();
        sum
    })
}

/// The tests of many predicates on the same runs, corrected for how many were tried.
pub struct Family {
    runs: Split,
    /// By the number of runs in which a predicate holds.
    sizes: BTreeMap<usize, Size>,
}

/// The predicates that hold in the same number of runs, and so share their possible p-values.
struct Size {
    tried: usize,
    /// At `k`: the probability that chance puts `k` or more of those runs among the failing ones.
    tails: Vec<f64>,
}

impl Family {
    pub fn new(runs: Split) -> Self {
        Self {
            runs,
            sizes: BTreeMap::new(),
        }
    }

    /// Counts a predicate that holds in this many runs. The caller counts predicates that hold in
    /// the very same runs once.
    pub fn add(&mut self, holds_in: usize) {
        self.size(holds_in).tried += 1;
    }

    /// The p-value of a predicate, had it been the only one tried.
    pub fn alone(&mut self, split: Split) -> f64 {
        self.size(split.total()).tails[split.failing]
    }

    /// A bound on the probability that chance gives any predicate of the family a p-value this
    /// small.
    ///
    /// This is Bonferroni's sum, in which each predicate adds only the p-value that it can attain.
    /// One that holds in a single run can never be convincing, and so costs the others nothing.
    pub fn corrected(&self, alone: f64) -> f64 {
        let mut sum = 0.0;
        for Size { tried, tails } in self.sizes.values() {
            let first_as_small = tails.partition_point(|&tail| tail > alone * ROUNDING);
            if let Some(attainable) = tails.get(first_as_small) {
                sum += *tried as f64 * attainable;
            }
        }
        sum.max(alone).min(1.0)
    }

    fn size(&mut self, holds_in: usize) -> &mut Size {
        self.sizes.entry(holds_in).or_insert_with(|| {
            let mut tails: Vec<_> = tails(self.runs, holds_in).collect();
            tails.reverse();
            Size { tried: 0, tails }
        })
    }
}

/// `docs/figures/trials.md` names the source of the published value.
#[cfg(test)]
mod tests {
    use super::*;

    fn split(failing: usize, passing: usize) -> Split {
        Split { failing, passing }
    }

    fn tally(failures: u64, trials: u64) -> Tally {
        Tally { failures, trials }
    }

    #[test]
    fn the_tea_taster_has_the_published_p_value() {
        let mut cups = Family::new(split(4, 4));
        assert!((cups.alone(split(3, 1)) - 0.2429).abs() < 5e-5);
        assert!((fails_more_by_chance(tally(3, 4), tally(1, 4)) - 0.2429).abs() < 5e-5);
    }

    #[test]
    fn against_no_failure_the_p_value_is_the_chance_that_all_fall_on_one_side() {
        for trials in (2..=300).chain([1000, 100_000]) {
            let mut exact = 1.0;
            for failures in 1..trials.min(300) {
                let earlier = failures - 1;
                exact *= (trials - earlier) as f64 / (2 * trials - earlier) as f64;
                let found = fails_more_by_chance(tally(failures, trials), tally(0, trials));
                assert!((found / exact - 1.0).abs() < 1e-8, "{failures} of {trials}");
                assert_eq!(found > 0.05, exact > 0.05, "{failures} of {trials}");
            }
        }
    }

    #[test]
    fn only_predicates_that_could_do_as_well_add_to_the_correction() {
        let mut family = Family::new(split(4, 4));
        for holds_in in [4, 4, 4, 1, 1, 7] {
            family.add(holds_in);
        }
        let perfect = family.alone(split(4, 0));
        assert!((family.corrected(perfect) - 3.0 / 70.0).abs() < 1e-12);
    }
}
