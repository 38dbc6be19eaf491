//! Whether a run followed a flow, and the first place where it did not.

use std::fmt;

use serde::Serialize;

use crate::text::{count, inert};
use crate::trace::record::Time;

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub answer: Answer,
    /// How many lines of the flow were checked.
    pub lines: usize,
    /// Where the answer is inconclusive, this is the line that the log stops short of.
    pub departure: Option<Departure>,
    /// Why the answer is inconclusive.
    pub incomplete: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Followed,
    Departed,
    Inconclusive,
}

#[derive(Debug, Serialize)]
pub struct Departure {
    /// The line of the flow file, and its text.
    pub line: usize,
    pub expected: String,
    pub why: String,
    pub found: Option<Found>,
    /// The last record that followed the flow.
    pub after: Option<Found>,
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub event: String,
    /// The start of the record's data.
    pub data: String,
    pub at: Option<String>,
    pub process: String,
    pub ts: Time,
    /// The record's own `file:line`.
    pub log: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.incomplete, &self.departure) {
            (Some(why), Some(lack)) => writeln!(
                f,
                "flow: inconclusive at line {}: {}",
                lack.line,
                inert(why)
            )?,
            (Some(why), None) => writeln!(f, "flow: inconclusive: {}", inert(why))?,
            (None, Some(departure)) => writeln!(
                f,
                "flow: the run departs from it at line {}",
                departure.line
            )?,
            (None, None) => writeln!(
                f,
                "flow: the run follows it ({})",
                count(self.lines, "line")
            )?,
        }
        let Some(Departure {
            expected,
            why,
            found,
            after,
            ..
        }) = &self.departure
        else {
            return Ok(());
        };
        writeln!(
            f,
            "  expected: {}\n       but: {}",
            inert(expected),
            inert(why)
        )?;
        for (label, found) in [("record", found), ("after", after)] {
            let Some(Found {
                event,
                data,
                at,
                process,
                log,
                ..
            }) = found
            else {
                continue;
            };
            let at = at.as_ref().map(|at| format!("{at}, ")).unwrap_or_default();
            writeln!(
                f,
                "{label:>10}: {}",
                inert(&format!("{event} {data} ({at}{process}, {log})"))
            )?;
        }
        Ok(())
    }
}
