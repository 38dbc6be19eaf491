//! `diff`'s answer for the two runs that `bisect` or `reduce` has made.

use std::fmt;

use serde::Serialize;

use super::diff;
use crate::compare::{Comparison, Pair, Suspect};
use crate::text::limit::Limit;

pub struct Compared<'a> {
    pub comparison: Comparison<'a>,
    /// Their names.
    pub runs: Pair<&'a str>,
    pub limit: Limit,
}

/// The keys that both summaries have.
#[derive(Serialize)]
pub struct Keys<'a> {
    compared: Option<Pair<&'a str>>,
    suspects: &'a [Suspect<'a>],
}

impl<'a> Keys<'a> {
    pub fn of(compared: Option<&'a Compared<'a>>) -> Self {
        Self {
            compared: compared.map(|it| it.runs),
            suspects: compared.map_or(&[], |it| &it.comparison.suspects),
        }
    }
}

impl Compared<'_> {
    pub fn write(&self, out: &mut String) -> fmt::Result {
        out.push('\n');
        diff::human::write(&self.comparison, self.limit, out)
    }

    /// `None` where the runs do not diverge.
    pub fn next_step(&self) -> Option<String> {
        self.comparison.first_divergence()?;
        Some(diff::next_step(&self.comparison, self.runs.bad))
    }
}
