//! The lines of a log that are not records, and a log that lacks its middle or its end.

use std::fmt;

use serde::Serialize;

use crate::text::count;
use crate::trace::record::Json;

/// How many lines of each kind are located. All are counted.
const LOCATED: usize = 10;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Damage {
    /// Lines that hold a part of a record.
    pub torn: Skipped,
    /// Lines that something else wrote.
    pub foreign: Skipped,
    /// The first torn line in the chosen run.
    #[serde(skip)]
    pub(super) lost: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Skipped {
    pub count: usize,
    /// The first few, as `file:line`.
    pub at: Vec<String>,
}

/// Why a line was skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Torn,
    Foreign,
}

impl Fault {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Torn => "torn line",
            Self::Foreign => "foreign line",
        }
    }
}

impl Damage {
    /// One sentence for each kind that was found.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let torn = self.torn.describe(Fault::Torn);
        let foreign = self.foreign.describe(Fault::Foreign);
        torn.into_iter().chain(foreign)
    }

    pub(super) fn add(&mut self, fault: Fault, at: &str) {
        let skipped = match fault {
            Fault::Torn => &mut self.torn,
            Fault::Foreign => &mut self.foreign,
        };
        skipped.count += 1;
        if skipped.at.len() < LOCATED {
            skipped.at.push(at.into());
        }
    }
}

impl Skipped {
    fn describe(&self, fault: Fault) -> Option<String> {
        if self.count == 0 {
            return None;
        }
        let lines = count(self.count, fault.noun());
        let places = self.at.join(", ");
        let more = if self.count > LOCATED { ", …" } else { "" };
        Some(format!("skipped {lines}: {places}{more}"))
    }
}

/// Where the middle of a run was taken out.
#[derive(Clone, Debug, Serialize)]
pub struct Gap {
    /// `file:line`.
    pub at: String,
    #[serde(flatten)]
    pub size: GapSize,
}

/// The `data` of a `gap` record.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct GapSize {
    pub records: u64,
}

impl GapSize {
    pub fn of(data: Json<'_>) -> Self {
        Self {
            records: data.get("records").and_then(Json::as_u64).unwrap_or(0),
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records = count(self.size.records as usize, "record");
        write!(f, "the log has a gap of {records} at {}", self.at)
    }
}

/// Why the end of a run is missing.
#[derive(Clone, Debug, Serialize)]
pub struct Truncation {
    pub cause: Cause,
    /// `file:line`.
    pub at: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    SizeLimit,
    CutShort,
}

impl fmt::Display for Truncation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.cause {
            Cause::SizeLimit => "it reached its size limit",
            Cause::CutShort => "the file breaks off",
        };
        write!(f, "the log is truncated: {how} at {}", self.at)
    }
}
