//! What good runs have been seen to differ in.

use rustc_hash::FxHashSet;

use crate::compare::Weight;

pub struct Lessons {
    seen: FxHashSet<(u64, Weight)>,
    learning: bool,
}

impl Lessons {
    pub fn learning() -> Self {
        Self {
            seen: FxHashSet::default(),
            learning: true,
        }
    }

    pub fn learned(self) -> Self {
        Self {
            learning: false,
            ..self
        }
    }

    /// Whether good runs differ in this way, at least as gravely.
    ///
    /// While learning it excuses everything, so that the walk takes the turns that it will take
    /// later.
    pub fn excuse(&mut self, kind: u64, weight: Weight) -> bool {
        if self.learning {
            self.seen.insert((kind, weight));
        }
        [Weight::Firm, Weight::Lead, weight]
            .into_iter()
            .any(|seen| seen <= weight && self.seen.contains(&(kind, seen)))
    }
}
