//! A place where two runs differ, and how much that weighs as evidence.

use serde::Serialize;

use super::Pair;
use super::change::Change;
use crate::trace::record::{Record, Time};
use crate::trace::tree::Node;

#[derive(Clone)]
pub struct Discrepancy<'t> {
    /// The bad run's call in whose body the runs part. Outside any call, it is `place`.
    pub within: Node<'t>,
    /// The good run's call that corresponds to it.
    pub counterpart: Option<Node<'t>>,
    /// The call, event or branch that differs. It is the bad run's, unless that lacks it.
    pub place: Node<'t>,
    pub difference: Difference<'t>,
    /// The further fields that differ in the same record.
    pub other_changes: Vec<Change>,
    /// `None` outside any call.
    pub input: Option<InputMatch>,
    /// The first field of the input that differs.
    pub input_change: Option<Change>,
    pub weight: Weight,
    pub when: Moment,
    /// The test that its scope stands for.
    pub test: Option<&'t str>,
    /// In how many tests the runs first part in this function. Ranking counts them.
    pub tests: usize,
    pub fate: Fate,
    /// Between two versions of the code, ranking sets this.
    pub standing: Option<Standing>,
    /// A call below `within` of a function that the good run's code lacks, and that is to be
    /// suspected in its place.
    pub helper: Option<Node<'t>>,
}

impl<'t> Discrepancy<'t> {
    pub fn suspect(&self) -> Node<'t> {
        self.helper.unwrap_or(self.within)
    }
}

/// How strongly a discrepancy between two versions speaks against its function, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It was given the same and ended otherwise, and no call below it did.
    Answerable,
    /// The same, but it and the new functions that it called cannot be told apart.
    JointlyAnswerable,
    /// It was edited and ended otherwise, for which its input may be to blame.
    EditedAndEndsOtherwise,
    /// It was edited, and the log does not show all that came of it.
    Edited,
    /// An answerable call, above or below it, explains how it ended.
    PassesItOn,
    Unedited,
    /// It, or one of its callers, ended as in the good run.
    Harmless,
}

/// What came of the calls in which two versions of the code part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fate {
    /// Their outcome, their result or what they changed differs.
    EndsOtherwise,
    /// The log does not show all of that, or the runs are of one version.
    Unseen,
    /// They ended alike, or two calls above them did.
    Harmless,
}

#[derive(Clone)]
pub enum Difference<'t> {
    /// The call `place` got other input from outside the program.
    Input(Change),
    /// The body passed another value to the call `place`.
    Argument(Change),
    /// The event `place` has another value in a field.
    Value(Change),
    Result(Change),
    State(Change),
    /// An `Instant` that the call made lies further ahead of the call in the bad run, or less far.
    Deadline {
        field: String,
        later_ns: i64,
    },
    /// These two calls ended in different ways.
    Outcome(Pair<Node<'t>>),
    Branch(Pair<Node<'t>>),
    Missing,
    Extra,
    /// How often `place` occurs in each body.
    Repeated(Pair<usize>),
    /// The call worked on, or returned, a value of this type, which has no `Debug`.
    Unseen(String),
    /// What came first in each run.
    Reordered(Pair<Node<'t>>),
}

impl Difference<'_> {
    /// The field that differs, where it is about one.
    pub fn change(&self) -> Option<&Change> {
        match self {
            Self::Input(change)
            | Self::Argument(change)
            | Self::Value(change)
            | Self::Result(change)
            | Self::State(change) => Some(change),
            _ => None,
        }
    }

    /// Whether one lost record could make it appear.
    pub fn rests_on_absence(&self) -> bool {
        match self {
            Self::Missing | Self::Extra | Self::Repeated(_) => true,
            Self::Outcome(calls) => calls.any(|call| call.never_returned()),
            _ => false,
        }
    }
}

/// Whether two calls were given the same arguments and state.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InputMatch {
    Same,
    /// The same as far as the log shows it.
    Unknown,
    Different,
}

/// What a difference is worth as evidence, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    /// Nothing before it explains it.
    Unexplained,
    /// Scheduling could explain it, but the other run never does the same.
    Likely,
    /// The call ran just before the first divergence, and the log does not show what it did.
    Unseen,
    /// The program's input differed.
    Input,
    /// A result that differs because the input did.
    FromInput,
    /// It is in a test or a process that only one run has.
    Unpaired,
    /// An earlier difference explains it.
    Effect,
    /// Scheduling could explain it.
    Chance,
}

impl Weight {
    /// Whether it alone shows that the runs differ.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Unexplained | Self::Input | Self::Unpaired)
    }
}

/// A point in the bad run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    time: Time,
    /// The line of the log, which orders records that have the same time.
    line: u64,
}

impl Moment {
    pub fn of(record: &Record<'_>) -> Self {
        Self {
            time: record.ts,
            line: record.place.line,
        }
    }

    /// After every record that has this time.
    pub fn after(time: Time) -> Self {
        Self {
            time,
            line: u64::MAX,
        }
    }
}
