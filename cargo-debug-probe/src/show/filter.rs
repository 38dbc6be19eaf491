//! `show`'s filters, and the test that each of them makes.

use std::str::FromStr;

use anyhow::Result;

use crate::exit::problem;
use crate::text::glob::Glob;
use crate::text::time::nanos;
use crate::trace::condition::Condition;
use crate::trace::read::Process;
use crate::trace::record::{Json, Payload, Record, Time};
use crate::trace::tree::Node;

/// An event whose name ends in one of these words reports an error.
const ERROR_WORDS: [&str; 6] = ["err", "error", "fail", "failed", "failure", "panic"];
/// So does an event that sets one of these fields.
const ERROR_FIELDS: [&str; 2] = ["err", "error"];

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
    /// Only the last N calls and events that pass the other filters, and their callers
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "50", value_parser = clap::value_parser!(u32).range(1..))]
    pub tail: Option<u32>,
    /// Also show what happened inside the calls that match
    #[arg(long)]
    pub inside: bool,
}

/// The value of `--since` or `--until`.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    At(Time),
    /// Nanoseconds into the run.
    After(i64),
}

impl Filter {
    /// Takes out the condition that names the value for a flow diagram to follow. That one is no
    /// filter, since the value is also looked for under other names.
    pub fn take_subject(&mut self) -> Result<Option<Condition>> {
        if self.conditions.is_empty() {
            return Ok(None);
        }
        match self.conditions.iter().position(Condition::is_equality) {
            Some(first) => Ok(Some(self.conditions.remove(first))),
            None => Err(problem(
                "`--format flow` follows one value, and no `--where` names one",
                "pass it with `=`, as in `--where pane_id=7`",
            )),
        }
    }

    pub(super) fn skips_name(&self, event: &str) -> bool {
        any_matches(&self.skip, event)
    }

    pub(super) fn takes_name(&self, event: &str) -> bool {
        self.events.is_empty() || any_matches(&self.events, event)
    }

    /// Judges a node by `--errors` and `--where`. A condition may hold on entry or on exit.
    pub(super) fn takes_values(&self, node: Node<'_>) -> bool {
        let holds = |condition: &Condition| {
            condition.holds(&node.record())
                || node.exit().is_some_and(|exit| condition.holds(&exit))
        };
        (!self.errors || went_wrong(node)) && self.conditions.iter().all(holds)
    }

    /// Judges one record by its name and values, for a run whose calls have not ended yet.
    pub(super) fn takes_record(&self, record: &Record<'_>) -> bool {
        self.takes_name(record.event)
            && (!self.errors || is_error(record))
            && self.conditions.iter().all(|test| test.holds(record))
    }

    pub(super) fn takes_process(&self, process: &Process) -> bool {
        let is_wanted = |name: &str| any_matches(&self.processes, name);
        self.processes.is_empty()
            || is_wanted(process.name())
            || process.program().is_some_and(is_wanted)
            || process.pid.is_some_and(|pid| is_wanted(&pid.to_string()))
    }

    pub(super) fn takes_depth(&self, depth: usize) -> bool {
        self.depth.is_none_or(|levels| (depth as u64) < levels)
    }

    /// Whether any time from `first` to `last` is in the window, in a run that began at `start`.
    pub(super) fn takes_span(&self, start: Time, first: Time, last: Time) -> bool {
        self.since.is_none_or(|since| last >= since.in_run(start))
            && self.until.is_none_or(|until| first <= until.in_run(start))
    }
}

/// Whether `--errors` takes it.
pub fn went_wrong(node: Node<'_>) -> bool {
    node.never_returned() || is_error(&node.exit().unwrap_or_else(|| node.record()))
}

fn any_matches(globs: &[Glob], name: &str) -> bool {
    globs.iter().any(|glob| glob.matches(name))
}

/// An event has no outcome, so it reports an error by the end of its name or by a field.
fn is_error(record: &Record<'_>) -> bool {
    match record.payload {
        Payload::Exit(exit) => exit.failed(),
        Payload::Event(_) => {
            let last_word = record.event.rsplit(['.', '_', ':', '-', ' ']).next();
            last_word.is_some_and(|word| ERROR_WORDS.contains(&word))
                || record
                    .fields()
                    .any(|(name, value)| is_error_field(&name, value))
        }
        Payload::Enter(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => false,
    }
}

fn is_error_field(name: &str, value: Json<'_>) -> bool {
    let is_unset = value.is_none() || matches!(value.raw(), "null" | "false" | "0" | "\"\"");
    value.is_err() || (ERROR_FIELDS.contains(&name) && !is_unset)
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
        if let Some(offset) = nanos(text) {
            return Ok(Self::After(offset.round() as i64));
        }
        // A log may give a time as a bare number, but here that is an offset without its unit.
        match Time::parse(text) {
            Some(time) if text.contains(':') => Ok(Self::At(time)),
            _ => Err("expected an offset with a unit, such as `1.5s`, \
                      or a time such as `2025-03-01T12:00:00Z`"),
        }
    }
}
