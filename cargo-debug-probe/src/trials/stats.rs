//! Intervals for a failure rate and for a difference of two.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};
use statrs::function::beta::inv_beta_reg;
use statrs::function::erf::erf_inv;
use statrs::function::factorial::ln_binomial;

/// How many tallies stand for a wide spread of them.
const MOST_TALLIES: u64 = 80;
/// A count is too unlikely to matter if it is further from its mean than this many standard
/// deviations and this many failures more.
const LIKELY_DEVIATIONS: f64 = 5.0;
const LIKELY_SLACK: f64 = 3.0;

/// Failures out of trials.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub failures: u64,
    pub trials: u64,
}

/// A tally that trials may give.
pub struct LikelyTally {
    pub tally: Tally,
    pub probability: f64,
}

/// How far an interval reaches from a rate.
struct Margins {
    below: f64,
    above: f64,
}

impl Tally {
    pub fn passes(self) -> u64 {
        self.trials - self.failures
    }

    pub fn rate(self) -> f64 {
        self.failures as f64 / self.trials.max(1) as f64
    }

    /// The Clopper-Pearson interval. It never covers less than `level`, even when trials stop at
    /// the first failure.
    pub fn interval(self, level: f64) -> [f64; 2] {
        let lowest_share = |seen: u64| {
            if seen == 0 {
                return 0.0;
            }
            let unseen = self.trials - seen;
            inv_beta_reg(seen as f64, (unseen + 1) as f64, (1.0 - level) / 2.0)
        };
        // The highest share of failures is what the lowest share of passes leaves.
        let highest = 1.0 - lowest_share(self.passes());
        [lowest_share(self.failures), highest]
    }

    /// Those of Wilson's score interval, with continuity correction, at `z` standard deviations.
    fn margins(self, z: f64) -> Margins {
        let n = self.trials as f64;
        let margin_below = |seen: u64| {
            if seen == 0 {
                return 0.0;
            }
            let p = (seen as f64 - 0.5) / n;
            let spread = z * (p * (1.0 - p) / n + z * z / (4.0 * n * n)).sqrt();
            let lowest = (p + z * z / (2.0 * n) - spread) / (1.0 + z * z / n);
            seen as f64 / n - lowest
        };
        Margins {
            below: margin_below(self.failures),
            above: margin_below(self.passes()),
        }
    }
}

/// Newcombe's interval, with continuity correction, for the rate of `high` less the rate of `low`.
///
/// Without the correction, two equal arms of two trials each would look different in one experiment
/// of 16.
pub fn difference_interval(high: Tally, low: Tally, level: f64) -> [f64; 2] {
    if high.trials == 0 || low.trials == 0 {
        return [-1.0, 1.0];
    }
    let z = SQRT_2 * erf_inv(level);
    let of_high = high.margins(z);
    let of_low = low.margins(z);
    let difference = high.rate() - low.rate();
    [
        difference - of_high.below.hypot(of_low.above),
        difference + of_high.above.hypot(of_low.below),
    ]
}

/// The tallies that `trials` runs at this rate may give. A wide spread is thinned evenly.
pub fn likely_tallies(rate: f64, trials: u64) -> Vec<LikelyTally> {
    let n = trials as f64;
    let mean = n * rate;
    let likely = |failures, probability| LikelyTally {
        tally: Tally { failures, trials },
        probability,
    };
    if rate <= 0.0 || rate >= 1.0 {
        return vec![likely(mean as u64, 1.0)];
    }

    let reach = LIKELY_DEVIATIONS * (mean * (1.0 - rate)).sqrt() + LIKELY_SLACK;
    let fewest = (mean - reach) as u64;
    let most = trials.min((mean + reach) as u64);
    let step = 1 + (most - fewest) / MOST_TALLIES;
    let mut tallies = Vec::new();
    for failures in (fewest..=most).step_by(step as usize) {
        let ln_probability = ln_binomial(trials, failures)
            + failures as f64 * rate.ln()
            + (n - failures as f64) * (-rate).ln_1p();
        tallies.push(likely(failures, ln_probability.exp()));
    }

    // The tallies that were kept stand for all, so their probabilities must add up to 1.
    let total: f64 = tallies.iter().map(|likely| likely.probability).sum();
    for likely in &mut tallies {
        likely.probability /= total;
    }
    tallies
}

/// `docs/figures/trials.md` names the source of each published value.
#[cfg(test)]
mod tests {
    use super::*;

    fn tally(failures: u64, trials: u64) -> Tally {
        Tally { failures, trials }
    }

    #[track_caller]
    fn assert_to_four_places(found: [f64; 2], published: [f64; 2]) {
        assert!(
            found
                .iter()
                .zip(published)
                .all(|(a, b)| (a - b).abs() < 5.1e-5),
            "{found:?} is not {published:?}"
        );
    }

    #[test]
    fn a_rate_has_the_published_interval() {
        assert_to_four_places(tally(84, 101).interval(0.95), [0.744_242, 0.898_782]);
        assert_to_four_places(tally(81, 263).interval(0.95), [0.2527, 0.3676]);
        assert_to_four_places(tally(15, 148).interval(0.95), [0.0578, 0.1617]);
        assert_to_four_places(tally(0, 20).interval(0.95), [0.0, 0.1684]);
        assert_to_four_places(tally(1, 29).interval(0.95), [0.0009, 0.1776]);
    }

    #[test]
    fn no_failure_is_never_read_as_impossible() {
        assert_eq!(tally(0, 0).interval(0.95), [0.0, 1.0]);
        for trials in [1, 100, 1_000_000] {
            let exact = 1.0 - 0.025_f64.powf(1.0 / trials as f64);
            assert!(
                (tally(0, trials).interval(0.95)[1] / exact - 1.0).abs() < 1e-3,
                "{trials}"
            );
        }
        assert_to_four_places(tally(500_000, 1_000_000).interval(0.95), [0.49902, 0.50098]);
    }

    #[test]
    fn the_interval_covers_the_true_rate() {
        for (rate, trials) in [(0.01, 30), (0.05, 100), (0.3, 7), (0.5, 40), (0.97, 60)] {
            let mut coverage = 0.0;
            for likely in likely_tallies(rate, trials) {
                let [low, high] = likely.tally.interval(0.95);
                if (low..=high).contains(&rate) {
                    coverage += likely.probability;
                }
            }
            assert!(
                (0.95..1.0).contains(&coverage),
                "{coverage} at {rate} in {trials}"
            );
        }
    }

    #[test]
    fn a_difference_has_the_published_interval() {
        for (high, low, published) in [
            (tally(56, 70), tally(48, 80), [0.0428, 0.3422]),
            (tally(9, 10), tally(3, 10), [0.1013, 0.8387]),
            (tally(6, 7), tally(2, 7), [-0.0290, 0.8423]),
            (tally(5, 56), tally(0, 29), [-0.0667, 0.2037]),
            (tally(0, 10), tally(0, 20), [-0.2005, 0.3445]),
            (tally(0, 10), tally(0, 10), [-0.3445, 0.3445]),
            (tally(10, 10), tally(0, 20), [0.6014, 1.0]),
            (tally(10, 10), tally(0, 10), [0.5128, 1.0]),
        ] {
            assert_to_four_places(difference_interval(high, low, 0.95), published);
        }
    }
}
