//! The things that one run can show and another not.

use rustc_hash::FxHashMap;

use crate::trace::record::{Outcome, Time};

/// The number of a site in the vocabulary.
pub type SiteNumber = usize;
/// The number of a text in the vocabulary.
pub type TextNumber = usize;

/// A site, and for a function whether it is the start or the end of a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub site: SiteNumber,
    pub exit: bool,
}

impl Point {
    /// The start of a call, an event or a branch.
    pub fn entry(site: SiteNumber) -> Self {
        Self { site, exit: false }
    }

    pub fn exit(site: SiteNumber) -> Self {
        Self { site, exit: true }
    }
}

/// A value that a point records, by its path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub point: Point,
    pub path: TextNumber,
}

/// Something that a run shows. It has a number in that run: how often it happened, or the extreme
/// of a value.
///
/// All but `Missing` say that something did happen, so a run cannot acquire one merely by being cut
/// short. Where two separate the runs equally well at the same moment, the one declared first is
/// reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    /// A call ended with `Ok`, with `Err`, in a panic or by being cancelled.
    Ends {
        function: SiteNumber,
        outcome: Outcome,
    },
    Reached(SiteNumber),
    Equals {
        field: Field,
        value: TextNumber,
    },
    Highest(Field),
    /// Its number is negated, so that more is always more extreme.
    Lowest(Field),
    /// Another thread or task reached `intruder` between two steps of one call, or of one thread.
    Between {
        within: Option<SiteNumber>,
        steps: [SiteNumber; 2],
        intruder: SiteNumber,
    },
    /// Another thread or task reached `intruder` during a call of `within`.
    Overlap {
        within: SiteNumber,
        intruder: SiteNumber,
    },
    /// Calls of two functions overlapped, whichever began first.
    Together([SiteNumber; 2]),
    /// Two calls overlapped that were given the same value.
    OverlapOn(Field),
    /// The first `early` came before any `awaited`.
    Before {
        early: SiteNumber,
        awaited: Point,
    },
    /// Some `late` came after the first `mark`.
    After {
        late: SiteNumber,
        mark: SiteNumber,
    },
    /// The arrival with this place, from 0, brought this value. It tells which thread came first.
    Nth {
        place: usize,
        field: Field,
        value: TextNumber,
    },
    /// A call returned without a step that other calls of the function took.
    Skips {
        function: SiteNumber,
        step: SiteNumber,
    },
    /// The run never reached a site that other runs did.
    Missing(SiteNumber),
    /// The run ended in this call, and in no call inside it.
    Unfinished(SiteNumber),
}

impl Fact {
    /// Whether its number is a value, and not a count.
    pub fn is_extreme(self) -> bool {
        matches!(self, Self::Highest(_) | Self::Lowest(_))
    }

    pub fn is_ordering(self) -> bool {
        !self.participants().is_empty()
    }

    /// For an ordering, the sites that a run must reach before their order can mean anything.
    pub fn participants(self) -> Vec<SiteNumber> {
        match self {
            Self::Between {
                steps: [first, second],
                intruder,
                ..
            } => vec![first, second, intruder],
            Self::Overlap { within, intruder } => vec![within, intruder],
            Self::Together(functions) => functions.into(),
            Self::Before { early, awaited } => vec![early, awaited.site],
            Self::After { late, mark } => vec![late, mark],
            Self::OverlapOn(field) | Self::Nth { field, .. } => vec![field.point.site],
            Self::Ends { .. }
            | Self::Reached(_)
            | Self::Equals { .. }
            | Self::Highest(_)
            | Self::Lowest(_)
            | Self::Skips { .. }
            | Self::Missing(_)
            | Self::Unfinished(_) => Vec::new(),
        }
    }

    /// The site that a suspect points the user to.
    pub fn site(self) -> SiteNumber {
        match self {
            Self::Reached(site)
            | Self::Missing(site)
            | Self::Together([site, _])
            | Self::Unfinished(site) => site,
            Self::Ends { function, .. } | Self::Skips { function, .. } => function,
            Self::Equals { field, .. } | Self::Nth { field, .. } => field.point.site,
            Self::Highest(field) | Self::Lowest(field) | Self::OverlapOn(field) => field.point.site,
            Self::Between {
                within,
                steps: [_, second],
                ..
            } => within.unwrap_or(second),
            Self::Overlap { within: site, .. }
            | Self::Before { early: site, .. }
            | Self::After { late: site, .. } => site,
        }
    }
}

/// A fact's number in one run, and when it happened. Only times from one run are compared.
#[derive(Clone, Copy)]
pub struct Seen {
    pub number: f64,
    pub first: Time,
    pub last: Time,
}

impl Seen {
    pub fn once(time: Time) -> Self {
        Self {
            number: 1.0,
            first: time,
            last: time,
        }
    }

    pub fn add(&mut self, more: Self) {
        self.number += more.number;
        self.first = self.first.min(more.first);
        self.last = self.last.max(more.last);
    }

    /// Keeps the greater number, or of two equal ones the earlier.
    fn keep_greater(&mut self, other: Self) {
        let is_equal_and_earlier = other.number == self.number && other.first < self.first;
        if other.number > self.number || is_equal_and_earlier {
            *self = other;
        }
    }

    /// When its number reached a threshold, taking repeats as evenly spaced.
    pub fn onset(self, threshold: f64) -> Time {
        if self.number <= 1.0 {
            return self.first;
        }
        let span = self.last.since(self.first) as f64;
        let delay = span * (threshold - 1.0) / (self.number - 1.0);
        Time(self.first.0.saturating_add(delay as i64))
    }
}

/// The facts of one run, up to a limit that keeps memory bounded.
#[derive(Default)]
pub struct Facts {
    pub seen: FxHashMap<Fact, Seen>,
    pub overflowed: bool,
}

impl Facts {
    const MOST: usize = 20_000;

    pub fn count(&mut self, fact: Fact, time: Time) {
        self.merge(fact, Seen::once(time), Seen::add);
    }

    /// Keeps the greatest number.
    pub fn raise(&mut self, fact: Fact, number: f64, time: Time) {
        let seen = Seen {
            number,
            ..Seen::once(time)
        };
        self.merge(fact, seen, Seen::keep_greater);
    }

    pub fn is_full(&self) -> bool {
        self.seen.len() >= Self::MOST
    }

    fn merge(&mut self, fact: Fact, new: Seen, merge: fn(&mut Seen, Seen)) {
        if let Some(seen) = self.seen.get_mut(&fact) {
            merge(seen, new);
        } else if self.is_full() {
            self.overflowed = true;
        } else {
            self.seen.insert(fact, new);
        }
    }
}
