//! Percentiles of any number of durations in a few kilobytes: exact for a few, within 1% for many.

use serde::Serialize;

const EXACT: usize = 256;
/// Each doubling of a duration is split into 2⁶ buckets.
const BITS: u32 = 6;

/// Nearest-rank percentiles, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Percentiles {
    pub p50: u64,
    pub p90: u64,
    pub p99: u64,
    pub max: u64,
    pub total: u64,
}

#[derive(Default)]
pub struct Durations {
    few: Vec<u64>,
    /// Counts, from the bucket `lowest` up.
    buckets: Vec<u32>,
    lowest: usize,
    count: u64,
    max: u64,
    total: u64,
}

impl Durations {
    #[inline]
    pub fn add(&mut self, ns: u64) {
        (self.count, self.max, self.total) = (
            self.count + 1,
            self.max.max(ns),
            self.total.saturating_add(ns),
        );
        if self.count <= EXACT as u64 {
            return self.few.push(ns);
        } else if !self.few.is_empty() {
            self.lowest = bucket(ns);
            std::mem::take(&mut self.few)
                .into_iter()
                .for_each(|ns| self.count_in(bucket(ns)));
        }
        self.count_in(bucket(ns));
    }

    #[inline]
    fn count_in(&mut self, bucket: usize) {
        if bucket < self.lowest {
            self.buckets
                .splice(..0, std::iter::repeat_n(0, self.lowest - bucket));
            self.lowest = bucket;
        } else if bucket - self.lowest >= self.buckets.len() {
            self.buckets.resize(bucket - self.lowest + 1, 0);
        }
        let count = &mut self.buckets[bucket - self.lowest];
        *count = count.saturating_add(1);
    }

    pub fn finish(mut self) -> Option<Percentiles> {
        self.few.sort_unstable();
        let percentile = |percent: u64| {
            let rank = (self.count * percent).div_ceil(100);
            self.few.get(rank as usize - 1).copied().unwrap_or_else(|| {
                let mut below = 0;
                let found = self.buckets.iter().position(|&count| {
                    below += u64::from(count);
                    below >= rank
                });
                found.map_or(self.max, |index| middle(self.lowest + index).min(self.max))
            })
        };
        let (max, total) = (self.max, self.total);
        (self.count > 0).then(|| Percentiles {
            p50: percentile(50),
            p90: percentile(90),
            p99: percentile(99),
            max,
            total,
        })
    }
}

fn bucket(ns: u64) -> usize {
    let shift = (ns | 1).ilog2().saturating_sub(BITS);
    ((u64::from(shift) << BITS) + (ns >> shift)) as usize
}

fn middle(bucket: usize) -> u64 {
    let shift = (bucket >> BITS).saturating_sub(1);
    (((bucket - (shift << BITS)) as u64) << shift) + (1 << shift) / 2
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
}
