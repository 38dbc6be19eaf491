//! Puts a predicate in words. The phrase is stored with the ranking, which outlives the logs.

use super::fact::{Fact, Field, SiteNumber};
use super::vocabulary::{SiteKind, Vocabulary};
use crate::text::name::last_segment;
use crate::trace::record::{Outcome, RESULT};

impl Vocabulary {
    /// Says that a fact's number is at least `threshold`.
    pub fn describe(&self, fact: Fact, threshold: f64) -> String {
        let phrase = self.phrase(fact, threshold);
        if threshold > 1.0 && !fact.is_extreme() {
            format!("{phrase}, {threshold} times or more")
        } else {
            phrase
        }
    }

    fn phrase(&self, fact: Fact, threshold: f64) -> String {
        let name = |site| self.short_name(site);
        let equals =
            |field, value: usize| format!("{} is {}", self.field(field), self.texts[value]);
        match fact {
            Fact::Highest(field) => format!("{} is {threshold} or more", self.field(field)),
            // Plain negation would print zero as `-0`.
            Fact::Lowest(field) => format!("{} is {} or less", self.field(field), 0.0 - threshold),
            Fact::Equals { field, value } => equals(field, value),
            Fact::Nth {
                place,
                field,
                value,
            } => {
                let turn = place + 1;
                format!("in turn {turn} among threads, {}", equals(field, value))
            }
            Fact::Reached(site) => self.happens(site),
            Fact::Missing(site) => self.never_happens(site),
            Fact::Unfinished(function) => format!("{} never returns", name(function)),
            Fact::Ends { function, outcome } => format!("{} {}", name(function), ending(outcome)),
            Fact::Skips { function, step } => {
                format!("{} returns without reaching {}", name(function), name(step))
            }
            Fact::Overlap { within, intruder } if within == intruder => {
                format!("two calls of {} overlap", name(within))
            }
            Fact::Overlap { within, intruder } => {
                let intruder = name(intruder);
                format!("another thread reaches {intruder} during {}", name(within))
            }
            Fact::Together([one, other]) => {
                format!("calls of {} and {} overlap", name(one), name(other))
            }
            Fact::OverlapOn(field) => {
                let function = name(field.point.site);
                let argument = &self.texts[field.path];
                format!("two calls of {function} with the same `{argument}` overlap")
            }
            Fact::Between {
                steps, intruder, ..
            } => {
                let [first, second] = steps.map(name);
                let intruder = name(intruder);
                format!("between {first} and {second}, another thread reaches {intruder}")
            }
            Fact::Before { early, awaited } => {
                let verb = if awaited.exit {
                    "has returned from"
                } else {
                    "reaches"
                };
                let early = self.happens(early);
                let awaited = name(awaited.site);
                format!("{early} before another thread {verb} {awaited}")
            }
            Fact::After { late, mark } => {
                let late = self.happens(late);
                format!("{late} after another thread reached {}", name(mark))
            }
        }
    }

    fn happens(&self, site: SiteNumber) -> String {
        let verb = match self.sites[site].kind {
            SiteKind::Function => "is called",
            SiteKind::Event => "fires",
            SiteKind::Branch { .. } => "is taken",
        };
        format!("{} {verb}", self.short_name(site))
    }

    fn never_happens(&self, site: SiteNumber) -> String {
        let verb = match self.sites[site].kind {
            SiteKind::Function => "is never called",
            SiteKind::Event => "never fires",
            SiteKind::Branch { .. } => "is never taken",
        };
        format!("{} {verb}", self.short_name(site))
    }

    fn field(&self, Field { point, path }: Field) -> String {
        let name = self.short_name(point.site);
        let path = &self.texts[path];
        match self.sites[point.site].kind {
            SiteKind::Function if point.exit && path == RESULT => format!("the result of {name}"),
            SiteKind::Function if point.exit => format!("`{path}` on exit from {name}"),
            SiteKind::Function => format!("`{path}` on entry to {name}"),
            SiteKind::Event | SiteKind::Branch { .. } => format!("`{path}` at {name}"),
        }
    }

    fn short_name(&self, site: SiteNumber) -> String {
        let site = &self.sites[site];
        match &site.kind {
            SiteKind::Function => format!("`{}`", last_segment(&site.name)),
            SiteKind::Event => format!("`{}`", site.name),
            SiteKind::Branch { condition, arm } => format!("the `{arm}` arm of `{condition}`"),
        }
    }
}

fn ending(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Return => "returns",
        Outcome::Ok => "returns `Ok`",
        Outcome::Err => "returns `Err`",
        Outcome::Panic => "panics",
        Outcome::Cancelled => "is cancelled",
    }
}
