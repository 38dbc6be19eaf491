//! Percentiles of any number of durations in a few kilobytes: exact for a few, within 1% for many.

use hdrhistogram::Histogram;
use serde::Serialize;

/// Up to this many durations are kept as they are.
const EXACT: usize = 256;
const SIGNIFICANT_DIGITS: u8 = 2;
/// With those digits, a histogram has its full precision from this many of its units up.
const PRECISE_FROM: u64 = 128;
/// About a second. A histogram refuses a unit near the top of its range.
const LARGEST_UNIT: u64 = 1 << 30;

/// Nearest-rank percentiles, in nanoseconds.
#[derive(Clone, Copy, Serialize)]
pub struct Percentiles {
    pub p50: u64,
    pub p90: u64,
    pub p99: u64,
    pub max: u64,
    pub total: u64,
}

#[derive(Default)]
pub struct Durations {
    samples: Samples,
    max: u64,
    total: u64,
}

enum Samples {
    Few(Vec<u64>),
    Many(Box<Histogram<u32>>),
}

impl Default for Samples {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Durations {
    #[inline]
    pub fn add(&mut self, ns: u64) {
        self.max = self.max.max(ns);
        self.total = self.total.saturating_add(ns);
        match &mut self.samples {
            Samples::Few(few) if few.len() < EXACT => few.push(ns),
            Samples::Many(histogram) if covers(histogram, ns) => histogram.saturating_record(ns),
            Samples::Few(_) | Samples::Many(_) => self.move_to_new_histogram(ns),
        }
    }

    /// Makes a histogram that covers `ns` and all that came before it.
    #[cold]
    fn move_to_new_histogram(&mut self, ns: u64) {
        let mut counted = vec![(ns, 1)];
        match &self.samples {
            Samples::Few(few) => counted.extend(few.iter().map(|&ns| (ns, 1))),
            Samples::Many(coarse) => {
                for bucket in coarse.iter_recorded() {
                    counted.push((bucket.value_iterated_to(), bucket.count_at_value()));
                }
            }
        }
        let shortest = counted.iter().fold(ns, |least, &(ns, _)| least.min(ns));
        let mut histogram = histogram_for(shortest, self.max);
        for (ns, times) in counted {
            histogram.saturating_record_n(ns, times);
        }
        self.samples = Samples::Many(Box::new(histogram));
    }

    /// `None` if there is no duration.
    pub fn finish(mut self) -> Option<Percentiles> {
        if let Samples::Few(few) = &mut self.samples {
            few.sort_unstable();
        }
        Some(Percentiles {
            p50: self.percentile(50)?,
            p90: self.percentile(90)?,
            p99: self.percentile(99)?,
            max: self.max,
            total: self.total,
        })
    }

    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank_among = |count: u64| (count * percent).div_ceil(100);
        match &self.samples {
            Samples::Few(sorted) => {
                let index = rank_among(sorted.len() as u64).checked_sub(1)?;
                Some(sorted[index as usize])
            }
            Samples::Many(histogram) => {
                // Half a rank lower, so that rounding the quantile up cannot pass the rank.
                let count = histogram.len();
                let quantile = (rank_among(count) as f64 - 0.5) / count as f64;
                let top_of_bucket = histogram.value_at_quantile(quantile);
                Some(histogram.median_equivalent(top_of_bucket).min(self.max))
            }
        }
    }
}

/// An empty histogram that covers these durations and little else.
///
/// It takes 512 bytes for each doubling in its range, and a run may have thousands of probes. One
/// that resized itself would start at 1 ns, and reserve room that it never uses.
fn histogram_for(shortest: u64, longest: u64) -> Histogram<u32> {
    let unit = 1 << (shortest / PRECISE_FROM).clamp(1, LARGEST_UNIT).ilog2();
    let end_of_doubling = u64::MAX >> longest.max(PRECISE_FROM).leading_zeros();
    Histogram::new_with_bounds(unit, end_of_doubling, SIGNIFICANT_DIGITS)
        .expect("the unit is from 1 to LARGEST_UNIT, and far below the end of the range")
}

#[inline]
fn covers(histogram: &Histogram<u32>, ns: u64) -> bool {
    let is_precise = histogram.low() == 1 || ns >= histogram.low() * PRECISE_FROM;
    is_precise && ns <= histogram.high()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_one_percent_of_the_sorted_truth() {
        let mut random = fastrand::Rng::with_seed(3);
        for count in [1, 100, EXACT, EXACT + 1, 20_000] {
            let mut all: Vec<u64> = (0..count)
                .map(|_| random.u64(..) >> random.u32(..64))
                .collect();
            let mut durations = Durations::default();
            all.iter().for_each(|&ns| durations.add(ns));
            all.sort_unstable();
            let got = durations.finish().unwrap();
            for (got, percent) in [(got.p50, 50), (got.p90, 90), (got.p99, 99), (got.max, 100)] {
                let truth = all[(count * percent).div_ceil(100) - 1];
                let allowed = if count <= EXACT { 0 } else { truth / 100 };
                assert!(
                    got.abs_diff(truth) <= allowed,
                    "p{percent} of {count}: {got}, not {truth}"
                );
            }
        }
    }

    #[test]
    fn ever_shorter_or_longer_durations_lose_no_precision() {
        let mut rising = vec![0; EXACT + 1];
        rising.extend((0..2_000).map(|step| 1.02_f64.powi(step) as u64));
        rising.extend([u64::MAX; EXACT + 1]);
        let falling = rising.iter().rev().copied().collect();
        for all in [rising.clone(), falling] {
            let mut durations = Durations::default();
            all.iter().for_each(|&ns| durations.add(ns));
            for percent in 1..=100 {
                let truth = rising[(rising.len() * percent).div_ceil(100) - 1];
                let got = durations.percentile(percent as u64).unwrap();
                assert!(
                    got.abs_diff(truth) <= truth / 256,
                    "p{percent}: {got}, not {truth}"
                );
            }
        }
    }

    #[test]
    fn room_depends_on_the_spread_of_the_durations_and_not_on_their_length() {
        for shortest in [1_000, 1_000_000, 1_000_000_000] {
            let mut durations = Durations::default();
            (0..1_000).for_each(|step| durations.add(shortest + shortest * step / 100));
            let Samples::Many(histogram) = durations.samples else {
                panic!("{EXACT} durations at most are kept as they are");
            };
            assert!(histogram.distinct_values() * size_of::<u32>() <= 3 << 10);
        }
    }
}
