//! Whether a run followed a flow, and the first place where it did not.

use std::fmt;

use serde::Serialize;

use crate::text::{count, inert};
use crate::trace::record::Time;

#[derive(Serialize)]
pub struct FlowVerdict {
    pub answer: FlowAnswer,
    /// How many lines of the flow were checked.
    pub lines: usize,
    /// Where the answer is inconclusive, this is the line that the log stops short of.
    pub departure: Option<Departure>,
    /// Why the answer is inconclusive.
    pub incomplete: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlowAnswer {
    Followed,
    Departed,
    Inconclusive,
}

#[derive(Serialize)]
pub struct Departure {
    /// The line of the flow file, and its text.
    pub line: usize,
    pub expected: String,
    pub why: String,
    pub found: Option<CitedRecord>,
    /// The last record that followed the flow.
    pub after: Option<CitedRecord>,
}

#[derive(Serialize)]
pub struct CitedRecord {
    pub event: String,
    /// The start of the record's data.
    pub data: String,
    pub at: Option<String>,
    pub process: String,
    pub ts: Time,
    /// The record's own `file:line`.
    pub log: String,
}

impl fmt::Display for FlowVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "flow: ")?;
        match (&self.incomplete, &self.departure) {
            (Some(why), Some(Departure { line, .. })) => {
                writeln!(f, "inconclusive at line {line}: {}", inert(why))?;
            }
            (Some(why), None) => writeln!(f, "inconclusive: {}", inert(why))?,
            (None, Some(Departure { line, .. })) => {
                writeln!(f, "the run departs from it at line {line}")?;
            }
            (None, None) => writeln!(f, "the run follows it ({})", count(self.lines, "line"))?,
        }
        let Some(departure) = &self.departure else {
            return Ok(());
        };
        writeln!(f, "  expected: {}", inert(&departure.expected))?;
        writeln!(f, "       but: {}", inert(&departure.why))?;
        if let Some(found) = &departure.found {
            writeln!(f, "    record: {found}")?;
        }
        if let Some(after) = &departure.after {
            writeln!(f, "     after: {after}")?;
        }
        Ok(())
    }
}

impl fmt::Display for CitedRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} (", inert(&self.event), inert(&self.data))?;
        if let Some(at) = &self.at {
            write!(f, "{}, ", inert(at))?;
        }
        write!(f, "{}, {})", inert(&self.process), inert(&self.log))
    }
}
