//! Passing and failing runs, by name.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialResult {
    Passed,
    Failed,
}

/// One value for the passing runs, and one for the failing runs.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ByResult<T> {
    pub passing: T,
    pub failing: T,
}

impl<T> Index<TrialResult> for ByResult<T> {
    type Output = T;

    fn index(&self, result: TrialResult) -> &T {
        match result {
            TrialResult::Passed => &self.passing,
            TrialResult::Failed => &self.failing,
        }
    }
}

impl<T> IndexMut<TrialResult> for ByResult<T> {
    fn index_mut(&mut self, result: TrialResult) -> &mut T {
        match result {
            TrialResult::Passed => &mut self.passing,
            TrialResult::Failed => &mut self.failing,
        }
    }
}

/// In how many passing and failing runs something holds, or how many of each there are.
pub type Split = ByResult<usize>;

impl Split {
    pub fn total(self) -> usize {
        self.failing + self.passing
    }

    /// The phi coefficient: 1 where it holds in exactly the failing `runs`, 0 where it tells
    /// nothing.
    pub fn strength(self, runs: Self) -> f64 {
        let excess = (self.failing * runs.passing) as f64 - (self.passing * runs.failing) as f64;
        let lacking = runs.total() - self.total();
        let spread = (runs.failing * runs.passing) as f64 * (self.total() * lacking) as f64;
        if spread == 0.0 {
            0.0
        } else {
            excess / spread.sqrt()
        }
    }
}
