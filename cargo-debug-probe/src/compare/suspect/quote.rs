//! Finds the line of source that a record points to.

use crate::logs::sources::{Sources, path_and_line};
use crate::text::name::last_segment;
use crate::trace::address::is_inner;
use crate::trace::record::{How, Payload, Record};

pub struct Quote {
    pub line: usize,
    pub text: String,
}

impl Quote {
    /// Reads the line at `path:line`, without its probes.
    pub(super) fn read(sources: &Sources, at: &str) -> Option<Self> {
        let (path, line) = path_and_line(at)?;
        let source = sources.text(path)?;
        let text = source.lines().nth(line.checked_sub(1)?)?.trim().to_owned();
        Some(Self { line, text })
    }
}

/// A word that the record's line must hold: the first of a decision's condition or of a local, or
/// the name of the function or the event. A loop and a closure have none.
pub fn landmark(record: &Record<'_>) -> String {
    let first_word = |text: &str| text.chars().take_while(|c| c.is_alphanumeric()).collect();
    match record.payload {
        Payload::Branch(branch) if !branch.condition().is_empty() => {
            first_word(&branch.condition())
        }
        Payload::Local(local) if local.how() == How::Turn => String::new(),
        Payload::Local(local) => first_word(&local.name()),
        _ if is_inner(record.event) => String::new(),
        _ => last_segment(record.event).to_owned(),
    }
}
