//! Which calls and events `show` shows.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use crate::text::glob::Glob;
use crate::text::time::nanos;
use crate::trace::condition::Condition;
use crate::trace::read::{Process, Reading};
use crate::trace::record::{Kind, Record, Time};
use crate::trace::tree::{Node, Tree};

/// Filters of different kinds must all pass.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only functions and events with such a name; may be repeated
    #[arg(long = "event", value_name = "GLOB")]
    pub events: Vec<Glob>,
    /// Leave out functions and events with such a name, and all that they call; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub skip: Vec<Glob>,
    /// Only the process with this role, program name or pid; may be repeated
    #[arg(long = "process", value_name = "GLOB")]
    pub processes: Vec<Glob>,
    /// Only where a field passes this test, such as `pane_id=7` (or != < <= > >= ~); all must pass
    #[arg(long = "where", value_name = "FIELD=VALUE")]
    pub conditions: Vec<Condition>,
    /// Only calls that returned an error, panicked or never returned, and events that report an
    /// error
    #[arg(long)]
    pub errors: bool,
    /// Only this many levels of calls
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub depth: Option<u64>,
    /// Only from this time on: RFC 3339, or an offset into the run such as `1.5s` or `200ms`
    #[arg(long, value_name = "TIME")]
    pub since: Option<Moment>,
    /// Only up to this time
    #[arg(long, value_name = "TIME")]
    pub until: Option<Moment>,
    /// Also show what happened inside the calls that match
    #[arg(long)]
    pub inside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    At(Time),
    /// Nanoseconds into the run.
    After(i64),
}

/// The nodes that passed a filter, and the callers that lead to them.
pub struct Selection {
    marks: Vec<Mark>,
    pub matched: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Skipped,
    Out,
    Caller,
    Match,
}

impl Filter {
    pub fn select(&self, tree: &Tree, reading: &Reading) -> Selection {
        let start = reading.span().map(|(start, _)| start).unwrap_or_default();
        let processes: Vec<bool> = reading
            .processes
            .iter()
            .map(|process| self.takes_process(process))
            .collect();
        let mut names = FxHashMap::default();
        let mut marks = Vec::with_capacity(tree.nodes().len());
        for node in tree.nodes() {
            let (record, exit) = (node.record(), node.exit());
            let above = node.parent().map_or(Mark::Out, |parent| marks[parent.id()]);
            let (skipped, named) = *names
                .entry(record.event)
                .or_insert_with(|| (self.skips(record.event), self.names(record.event)));
            let passes = || {
                (named && processes[record.process])
                    && (!self.errors || node.never_returned() || is_error(&exit.unwrap_or(record)))
                    && self.conditions.iter().all(|test| {
                        test.holds(&record) || exit.is_some_and(|exit| test.holds(&exit))
                    })
            };
            marks.push(
                if skipped || above == Mark::Skipped || !self.takes_depth(node.depth()) {
                    Mark::Skipped
                } else if self.takes_span(start, record.ts, node.end())
                    && ((self.inside && above == Mark::Match) || passes())
                {
                    Mark::Match
                } else {
                    Mark::Out
                },
            );
        }
        let matched = marks.iter().filter(|mark| **mark == Mark::Match).count();
        for node in tree.nodes().rev() {
            if let (Mark::Match | Mark::Caller, Some(parent)) = (marks[node.id()], node.parent())
                && marks[parent.id()] == Mark::Out
            {
                marks[parent.id()] = Mark::Caller;
            }
        }
        Selection { marks, matched }
    }

    /// Judges one record by its name and values, for a run whose calls have not ended yet.
    pub fn takes_record(&self, record: &Record<'_>) -> bool {
        self.names(record.event)
            && (!self.errors || is_error(record))
            && self.conditions.iter().all(|test| test.holds(record))
    }

    pub fn takes_process(&self, process: &Process) -> bool {
        let names = [
            Some(process.name().into()),
            process.program().map(String::from),
            process.pid.map(|pid| pid.to_string()),
        ];
        self.processes.is_empty()
            || self
                .processes
                .iter()
                .any(|glob| names.iter().flatten().any(|name| glob.matches(name)))
    }

    pub fn takes_depth(&self, depth: usize) -> bool {
        self.depth.is_none_or(|levels| (depth as u64) < levels)
    }

    /// Whether any time from `first` to `last` is in the window, in a run that began at `start`.
    pub fn takes_span(&self, start: Time, first: Time, last: Time) -> bool {
        self.since.is_none_or(|since| last >= since.in_run(start))
            && self.until.is_none_or(|until| first <= until.in_run(start))
    }

    pub fn skips(&self, event: &str) -> bool {
        self.skip.iter().any(|glob| glob.matches(event))
    }

    fn names(&self, event: &str) -> bool {
        self.events.is_empty() || self.events.iter().any(|glob| glob.matches(event))
    }
}

/// An event has no outcome, so it reports an error by the end of its name or by a field.
fn is_error(record: &Record<'_>) -> bool {
    const WORDS: [&str; 6] = ["err", "error", "fail", "failed", "failure", "panic"];
    let named = || {
        record
            .event
            .rsplit(['.', '_', ':', '-', ' '])
            .next()
            .is_some_and(|word| WORDS.contains(&word))
    };
    let reported = |(key, value): (std::borrow::Cow<'_, str>, crate::trace::record::Json<'_>)| {
        let is_set = !matches!(value.raw(), "null" | "false" | "0" | "\"\"" | "\"None\"");
        (is_set && matches!(&*key, "err" | "error")) || value.raw().starts_with("\"Err(")
    };
    record.failed() || (record.kind() == Kind::Event && (named() || record.fields().any(reported)))
}

impl Selection {
    pub fn matches(&self, node: Node<'_>) -> bool {
        self.marks[node.id()] == Mark::Match
    }

    /// Whether it matches, or leads to a node that does.
    pub fn shows(&self, node: Node<'_>) -> bool {
        matches!(self.marks[node.id()], Mark::Match | Mark::Caller)
    }
}

impl Moment {
    fn in_run(self, start: Time) -> Time {
        match self {
            Self::At(time) => time,
            Self::After(offset) => Time(start.0.saturating_add(offset)),
        }
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let offset = nanos(text).map(|nanos| Self::After(nanos.round() as i64));
        let time = || {
            Time::parse(text)
                .filter(|_| text.contains(':'))
                .map(Self::At)
        };
        offset
            .or_else(time)
            .ok_or("expected an offset with a unit, such as `1.5s`, or a time such as `2025-03-01T12:00:00Z`")
    }
}
