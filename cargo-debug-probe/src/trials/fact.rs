//! The things that one run can show and another not.

use rustc_hash::FxHashMap;

use crate::trace::record::Outcome;

/// The number of a site in the vocabulary.
pub type SiteId = usize;
/// The number of a text in the vocabulary.
pub type TextId = usize;
/// Nanoseconds. Only times from one run are compared.
pub type Time = i64;

/// A site, and for a function which of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub site: SiteId,
    pub exit: bool,
}

/// A value that a point records, by its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub point: Point,
    pub path: TextId,
}

/// Each has a number in a run that shows it: how often it happened, or the extreme of a value.
///
/// All but `Missing` say that something did happen, so a run cannot acquire one merely by being cut
/// short. Where two separate the runs equally well at the same moment, the one declared first is
/// reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    Ends {
        function: SiteId,
        outcome: Outcome,
    },
    Reached(SiteId),
    Equals {
        field: Field,
        value: TextId,
    },
    Highest(Field),
    /// Its number is negated, so that more is always more extreme.
    Lowest(Field),
    /// Another thread or task reached `intruder` between two steps of one call, or of one thread.
    Between {
        within: Option<SiteId>,
        steps: [SiteId; 2],
        intruder: SiteId,
    },
    Overlap {
        within: SiteId,
        intruder: SiteId,
    },
    /// Calls of two functions overlapped, whichever began first.
    Together([SiteId; 2]),
    /// Two calls overlapped that were given the same value.
    OverlapOn(Field),
    /// The first `early` came before any `awaited`.
    Before {
        early: SiteId,
        awaited: Point,
    },
    /// Some `late` came after the first `mark`.
    After {
        late: SiteId,
        mark: SiteId,
    },
    /// Which thread got there first, told by the value that it brought.
    Nth {
        place: usize,
        field: Field,
        value: TextId,
    },
    Skips {
        function: SiteId,
        step: SiteId,
    },
    Missing(SiteId),
    /// The run ended in this call, and in no call inside it.
    Unfinished(SiteId),
}

impl Fact {
    pub fn is_ordering(self) -> bool {
        !self.participants().is_empty()
    }

    /// For an ordering, the sites that a run must reach before their order can mean anything.
    pub fn participants(self) -> Vec<SiteId> {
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
            _ => Vec::new(),
        }
    }

    /// Where to look.
    pub fn site(self) -> SiteId {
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

/// A fact in one run.
#[derive(Clone, Copy, Debug)]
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
        *self = Self {
            number: self.number + more.number,
            first: self.first.min(more.first),
            last: self.last.max(more.last),
        };
    }

    /// When its number reached a threshold, taking repeats as evenly spaced.
    pub fn onset(self, threshold: f64) -> Time {
        if self.number <= 1.0 {
            return self.first;
        }
        let span = self.last.saturating_sub(self.first) as f64;
        self.first
            .saturating_add((span * (threshold - 1.0) / (self.number - 1.0)) as Time)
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
        self.merge(
            fact,
            Seen {
                number,
                ..Seen::once(time)
            },
            |seen, new| {
                if new.number > seen.number || new.number == seen.number && new.first < seen.first {
                    *seen = new;
                }
            },
        );
    }

    pub fn is_full(&self) -> bool {
        self.seen.len() >= Self::MOST
    }

    fn merge(&mut self, fact: Fact, new: Seen, merge: impl FnOnce(&mut Seen, Seen)) {
        if let Some(seen) = self.seen.get_mut(&fact) {
            merge(seen, new);
        } else if self.is_full() {
            self.overflowed = true;
        } else {
            self.seen.insert(fact, new);
        }
    }
}
