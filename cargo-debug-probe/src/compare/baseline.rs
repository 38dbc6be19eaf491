//! The ways in which good runs differ from each other, which are no evidence in a bad run.

use rustc_hash::FxHashSet;

use super::discrepancy::Weight;

#[derive(Default)]
pub struct Variation {
    /// Each kind of difference that was seen between good runs, with its weight.
    kinds: FxHashSet<(u64, Weight)>,
    /// Those that fired in some good runs and not in others.
    pub probes: FxHashSet<String>,
}

/// Why the good run is being compared with another.
pub enum Purpose<'v> {
    /// The other is a baseline, so every difference is added to the variation.
    Learn(&'v mut Variation),
    /// The other is the bad run.
    Judge(&'v Variation),
}

impl Purpose<'_> {
    /// Whether good runs also differ in this way, and at least as gravely.
    ///
    /// A difference from a baseline is always excused. The walk then goes on from it just as it
    /// will go on from the same difference in the bad run.
    pub fn excuses(&mut self, kind: u64, weight: Weight) -> bool {
        match self {
            Self::Learn(variation) => {
                variation.kinds.insert((kind, weight));
                true
            }
            Self::Judge(variation) => [Weight::Unexplained, Weight::Likely, weight]
                .into_iter()
                .any(|seen| seen <= weight && variation.kinds.contains(&(kind, seen))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_between_good_runs_excuses_none_that_is_graver() {
        let mut variation = Variation::default();
        assert!(Purpose::Learn(&mut variation).excuses(1, Weight::Likely));
        let mut judge = Purpose::Judge(&variation);
        assert!(judge.excuses(1, Weight::Likely));
        assert!(judge.excuses(1, Weight::Chance));
        assert!(!judge.excuses(1, Weight::Unexplained));
        assert!(!judge.excuses(2, Weight::Likely));
    }
}
