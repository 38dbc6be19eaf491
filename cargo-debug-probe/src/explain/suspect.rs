//! A function to suspect, with the reason and the lines that support it.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::rank::{Ranked, Tie};
use super::trail::Trail;
use crate::failure::Stall;
use crate::inspect::Inspector;
use crate::inspect::call::WAITING_IN;
use crate::inspect::listing::Listing;
use crate::inspect::origin::{Hop, Link};
use crate::source::counterparts::Hunk;
use crate::text::count;
use crate::trace::address::Address;
use crate::trace::record::{Outcome, RESULT};

const LINES: usize = 4;
const VALUES_ON_A_LINE: usize = 3;

#[derive(Serialize)]
pub struct Suspect {
    pub function: String,
    /// `path:line`
    pub at: String,
    pub call: Address,
    pub reason: String,
    /// The most telling is first.
    pub lines: Vec<Line>,
    /// What has been edited in it since the good commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunk: Option<Hunk>,
}

/// A line of that call, with one value that it had there. Its first line may come once for each
/// argument.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub line: usize,
    pub source: String,
    /// Empty where the line itself is what tells.
    pub name: String,
    pub value: serde_json::Value,
    pub form: Form,
}

/// What a line's value is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Value,
    /// The arm that the named decision took.
    Arm,
    /// What is inside the `Err` that the call returned.
    Error,
    /// The source text of what the call was waiting in.
    Wait,
}

impl Suspect {
    pub(super) fn of(ranked: &Ranked<'_>, trail: &Trail, inspector: &Inspector) -> Result<Self> {
        let listing = Listing::of(inspector, &ranked.call.clone().into(), false)?;
        let mut hops: Vec<_> = trail
            .hops
            .iter()
            .filter(|hop| hop.call == ranked.call)
            .collect();
        // What it was given says less about it than what it worked out.
        hops.sort_by_key(|hop| (hop.how == Link::Argument, hop.distance));
        let on_trail = hops
            .into_iter()
            .filter(|hop| !hop.name.is_empty() || hop.how == Link::Use);
        let mut lines: Vec<Line> = Vec::new();
        let has_failed = listing
            .ending
            .as_ref()
            .is_some_and(|it| it.outcome == Outcome::Err);
        let wait = last_values(&listing)
            .take(1)
            .filter(|it| it.name == WAITING_IN);
        let arguments = on_trail.clone().filter(|hop| hop.how == Link::Argument);
        let on_trail = on_trail.map(Line::of_hop);
        for mut line in wait.chain(on_trail).chain(last_values(&listing)) {
            if line.name == WAITING_IN {
                line.form = Form::Wait;
            }
            if has_failed && line.name == RESULT {
                line.form = Form::Error;
            }
            if lines.len() < LINES && lines.iter().all(|it| it.line != line.line) {
                lines.push(line);
            }
        }
        // Of `total / people`, either may be the one that matters.
        for argument in arguments.map(Line::of_hop) {
            let beside: Vec<_> = lines.iter().filter(|it| it.line == argument.line).collect();
            let holds =
                |whole: &str, part: &str| format!("{part}.").starts_with(&format!("{whole}."));
            let is_new = |it: &&Line| {
                let overlaps = holds(&it.name, &argument.name) || holds(&argument.name, &it.name);
                matches!(it.form, Form::Value) && !overlaps
            };
            if (1..VALUES_ON_A_LINE).contains(&beside.len()) && beside.iter().all(is_new) {
                lines.push(argument);
            }
        }
        Ok(Self {
            function: ranked.name.into(),
            at: format!("{}:{}", listing.path, listing.line),
            call: ranked.call.clone(),
            reason: reason(ranked, trail),
            lines,
            hunk: ranked.hunk.clone(),
        })
    }
}

impl Line {
    fn of_hop(hop: &Hop) -> Self {
        Self {
            line: hop.line,
            source: hop.source.clone(),
            name: hop.name.clone(),
            value: hop.value.clone(),
            form: if hop.how == Link::Decision {
                Form::Arm
            } else {
                Form::Value
            },
        }
    }
}

/// Newest first. A line with only a closing brace has the state in which the call left.
fn last_values(listing: &Listing) -> impl Iterator<Item = Line> {
    listing.values.iter().rev().filter_map(|value| {
        let row = listing.rows.iter().find(|row| row.number == value.line)?;
        (row.text.trim() != "}").then(|| Line {
            line: value.line,
            source: row.text.trim().into(),
            name: value.name.clone(),
            value: value.value.clone(),
            form: Form::Value,
        })
    })
}

fn reason(ranked: &Ranked<'_>, trail: &Trail) -> String {
    let tie: String = match ranked.tie {
        Tie::Panicked => "The panic began here".into(),
        Tie::MadeTheError => "The error was made here, and not passed on from a probed call".into(),
        Tie::Spun { is_stuck: true } => "Its loop was repeating the same values".into(),
        Tie::Spun { is_stuck: false } => "Its loop was still turning".into(),
        Tie::Repeated => "The loop that did not end calls it over and over".into(),
        Tie::Recursed { open_calls } => format!("It was recursing, with {open_calls} calls open"),
        Tie::Open | Tie::Stalled(Stall::Busy) => {
            "It is the innermost call that had not returned".into()
        }
        Tie::Stalled(Stall::Deadlocked) => {
            "It holds one lock of the deadlock while it waits for the next".into()
        }
        Tie::Stalled(Stall::PerhapsDeadlocked) => {
            "It may hold one lock of a deadlock while it waits for the next".into()
        }
        Tie::Stalled(Stall::Waiting) => "It was still waiting".into(),
        Tie::Stalled(Stall::Holding) => "It holds a lock that another call was waiting for".into(),
        Tie::Trail(_) if trail.is_assumed => {
            "Its work went into what happened last before the failure".into()
        }
        Tie::Trail(0) => "The value at the failure came from it".into(),
        Tie::Trail(distance) => format!(
            "Its work went into the failure, {} earlier",
            count(distance, "step")
        ),
        Tie::Ran => "It ran before the failure, but no recorded value ties it to that".into(),
    };
    let more = match (ranked.diverges, ranked.hunk.is_some()) {
        (true, true) => ". It was edited since the good commit, and the two runs part in it",
        (true, false) => ". The good commit's run parts from this one in it",
        (false, true) => ". It was edited since the good commit",
        _ if ranked.has_own_steps => {
            ", and it did something that it did not do in a passing test or run"
        }
        _ => "",
    };
    format!("{tie}{more}.")
}
