//! A place where two runs differ, and how much it weighs.

use serde::Serialize;

use super::Change;
use crate::trace::record::{Record, Time};
use crate::trace::tree::Node;

#[derive(Clone)]
pub struct Finding<'t> {
    /// The call in whose body the runs part, or outside any call the event itself. It is the bad
    /// run's if that has it.
    pub within: Node<'t>,
    /// Whether `within` is a call that both runs made.
    pub in_call: bool,
    /// The record whose source line shows the difference.
    pub place: Node<'t>,
    pub difference: Difference<'t>,
    pub input: Input,
    /// How the input differed, where it did.
    pub given: Option<Change>,
    pub weight: Weight,
    /// In how many tests the runs part in this function first.
    pub tests: usize,
    pub(super) when: Moment,
    pub(super) test: Option<&'t str>,
}

#[derive(Clone)]
pub enum Difference<'t> {
    /// The call was given something else from outside.
    Input(Change),
    /// The call passed something else to `place`.
    Argument(Change),
    /// A field of the event `place`.
    Value(Change),
    Result(Change),
    State(Change),
    /// An `Instant` that the call made is this many nanoseconds further off in the bad run.
    Deadline {
        field: String,
        later: i64,
    },
    Outcome([Node<'t>; 2]),
    Branch([Node<'t>; 2]),
    Missing,
    Extra,
    /// How often `place` occurs in the body, in the good run and in the bad.
    Repeated([usize; 2]),
    /// The call worked on, or returned, a value of this type, which has no `Debug`.
    Unseen(String),
    /// What came first in each run.
    Reordered([Node<'t>; 2]),
}

impl Difference<'_> {
    /// Whether one lost record could make it appear.
    pub fn rests_on_absence(&self) -> bool {
        match self {
            Self::Missing | Self::Extra | Self::Repeated(_) => true,
            Self::Outcome(calls) => calls.iter().any(|call| call.never_returned()),
            _ => false,
        }
    }
}

/// What the two calls were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Same,
    /// The same as far as the log shows it.
    Unknown,
    Different,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    /// Nothing before it explains it.
    Firm,
    /// Scheduling could explain it, but the other run never does the like.
    Lead,
    /// It ran just before the first divergence, and the log does not show what it did.
    Unseen,
    /// The input differed.
    Given,
    /// A result that differs because the input did.
    Carried,
    /// A test or a process that only one run has.
    Unpaired,
    /// An earlier difference explains it.
    Effect,
    /// Scheduling could explain it.
    Doubt,
}

impl Weight {
    /// Whether it alone shows that the runs differ.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Firm | Self::Given | Self::Unpaired)
    }
}

/// A point in the bad run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Time, u64);

impl Moment {
    pub fn of(record: &Record<'_>) -> Self {
        Self(record.ts, record.place.line)
    }

    pub fn after(time: Time) -> Self {
        Self(time, u64::MAX)
    }
}
