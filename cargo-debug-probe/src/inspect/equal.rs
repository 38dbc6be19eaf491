//! Finds an earlier record with a given value, where nothing else says where that came from.

use anyhow::Result;

use super::Inspector;
use super::call::with_record;
use super::index::{CallNumber, LineNumber};

const LINES_SEARCHED: u32 = 50_000;

/// A call, and the line of the log with one of its records.
pub type Found = Option<(CallNumber, LineNumber)>;

impl Inspector {
    /// The newest record before a line, and of another call than that line's, that has this JSON.
    /// The search is long and many walks ask the same, so its answer is remembered.
    pub(super) fn equal_before(&self, line: LineNumber, json: &str) -> Result<Found> {
        let question = (line, json.to_owned());
        if let Some(&known) = self.equals.borrow().get(&question) {
            return Ok(known);
        }
        let found = self.search(line, json)?;
        self.equals.borrow_mut().insert(question, found);
        Ok(found)
    }

    fn search(&self, before: LineNumber, json: &str) -> Result<Found> {
        let own = self.index.line(before)?.call;
        for logged in (before.saturating_sub(LINES_SEARCHED)..before).rev() {
            let line = self.index.line(logged)?;
            if line.call == own || !line.text.contains(json) {
                continue;
            }
            let holds_it = with_record(&line.text, |record| {
                let is_value = !record.payload.is_turn() && record.payload.as_branch().is_none();
                is_value && record.fields().any(|(_, value)| value.raw() == json)
            });
            if let (Some(call), Some(true)) = (line.call, holds_it) {
                return Ok(Some((call, logged)));
            }
        }
        Ok(None)
    }
}
