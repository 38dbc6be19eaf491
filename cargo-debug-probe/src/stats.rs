//! Hard numbers about a run, counted as it streams by and in bounded memory.

mod durations;
mod fields;
pub mod highlights;
pub mod patterns;
mod tally;

use serde::Serialize;

use self::durations::Percentiles;
pub use self::fields::FieldStats;
use self::patterns::PatternFinding;
pub use self::tally::Tally;

pub struct Stats {
    pub records: u64,
    pub duration_ns: u64,
    /// The largest share of the log first.
    pub probes: Vec<ProbeStats>,
    pub patterns: Vec<PatternFinding>,
    /// What was not counted, in words, where a run is past one of the limits.
    pub limits: Vec<String>,
}

/// The numbers of one function, or of the events of one name.
#[derive(Serialize)]
pub struct ProbeStats {
    pub event: String,
    pub at: Option<String>,
    /// How often a function was called, or an event fired.
    pub calls: u64,
    /// `None` for an event.
    pub outcomes: Option<Outcomes>,
    /// Of the calls that ended, the part that ended in `err` or `panic`, from 0 to 1.
    pub error_rate: Option<f64>,
    pub ns: Option<Percentiles>,
    pub records: u64,
    /// Its part of the log's records, from 0 to 1.
    pub share: f64,
    /// The argument for `add --skip`. `None` for an event, which `add` does not write.
    pub skip: Option<String>,
    pub fields: Vec<FieldStats>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Outcomes {
    #[serde(rename = "return")]
    pub returned: u64,
    pub ok: u64,
    pub err: u64,
    pub panic: u64,
    pub cancelled: u64,
    pub never_returned: u64,
}

impl ProbeStats {
    /// How many calls returned `Err`, panicked or never returned.
    pub fn failures(&self) -> u64 {
        let outcomes = self.outcomes.unwrap_or_default();
        outcomes.err + outcomes.panic + outcomes.never_returned
    }
}
