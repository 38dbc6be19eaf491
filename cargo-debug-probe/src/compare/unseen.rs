//! Counts the values that the log does not hold, in which two runs may differ unnoticed.

use debug_probe::__cli::marker::REDACTED;
use serde::Serialize;

use super::shape;

/// A node counts in `u16`, to keep its digest small, and a run in `usize`.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Unseen<N> {
    pub without_debug: N,
    pub redacted: N,
    /// Locked or borrowed, or their `Debug` panicked.
    pub unreadable: N,
}

impl Unseen<u16> {
    /// Counts this text if it only stands in for a value.
    pub(super) fn count(&mut self, atom: &str) {
        let counter = if shape::marks_a_failed_read(atom) {
            &mut self.unreadable
        } else if atom.contains(REDACTED) {
            &mut self.redacted
        } else if shape::is_surely_a_type_name(atom) {
            &mut self.without_debug
        } else {
            return;
        };
        *counter = counter.saturating_add(1);
    }
}

impl Unseen<usize> {
    pub(super) fn add(&mut self, node: Unseen<u16>) {
        self.without_debug += usize::from(node.without_debug);
        self.redacted += usize::from(node.redacted);
        self.unreadable += usize::from(node.unreadable);
    }

    pub fn total(self) -> usize {
        self.without_debug + self.redacted + self.unreadable
    }
}
