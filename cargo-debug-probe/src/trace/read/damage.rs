//! The lines of a log that are not records, and a log that ends too soon.

use std::fmt;

use serde::Serialize;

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

impl Skipped {
    pub(super) fn add(&mut self, line: &str) {
        self.count += 1;
        if self.at.len() < LOCATED {
            self.at.push(line.into());
        }
    }
}

impl Damage {
    /// One sentence for each kind that was found.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let kinds = [(&self.torn, "torn line"), (&self.foreign, "foreign line")];
        kinds
            .into_iter()
            .filter(|(lines, _)| lines.count > 0)
            .map(|(lines, noun)| {
                let more = if lines.count > lines.at.len() {
                    ", …"
                } else {
                    ""
                };
                format!(
                    "skipped {}: {}{more}",
                    crate::text::count(lines.count, noun),
                    lines.at.join(", ")
                )
            })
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
        match self.cause {
            Cause::SizeLimit => write!(
                f,
                "the log is truncated: it reached its size limit at {}",
                self.at
            ),
            Cause::CutShort => write!(
                f,
                "the log is truncated: the file breaks off at {}",
                self.at
            ),
        }
    }
}
