//! One line of a log, borrowed from the reader's buffer. Its `data` stays JSON text until someone
//! asks.

mod json;
mod parse;
mod time;

use std::borrow::Cow;

pub use debug_probe::__cli::{Kind, Outcome};
pub use json::{Json, NESTING_LIMIT};
pub use parse::{Parsed, Scratch, Unreadable, parse};
pub use time::Time;

/// A record of format 1, or a plain `{ts,event,data}` line, which reads as an event.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub ts: Time,
    pub event: &'a str,
    pub kind: Kind,
    pub data: Json<'a>,
    /// An index into the reading's processes. Unlike a pid, it is never used twice.
    pub process: usize,
    /// 0 where the line names none.
    pub thread: u64,
    pub seq: Option<u64>,
    pub at: Option<&'a str>,
    pub test: Option<&'a str>,
    /// The call that starts or ends here, or the one that an event or a branch is in.
    pub call: Option<u64>,
    pub parent: Option<u64>,
    pub outcome: Option<Outcome>,
    pub ns: Option<u64>,
    pub place: Place,
}

/// Where a line stands in the files that were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// An index into the reading's files.
    pub file: u32,
    /// From 1.
    pub line: u64,
}

impl<'a> Record<'a> {
    /// The arguments or fields by name. Data that is not an object is one field, `value`.
    pub fn fields(&self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> + use<'a> {
        let bare = (!self.data.is_object() && self.data.raw() != "null")
            .then(|| ("value".into(), self.data));
        self.data.members().chain(bare)
    }

    pub fn field(&self, name: &str) -> Option<Json<'a>> {
        self.fields()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    /// The watched values on an `exit`.
    pub fn watched(&self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> + use<'a> {
        self.data
            .members()
            .filter(|(key, _)| key != "ret" && key != "panic")
    }

    /// Whether this is the end of a call that returned `Err` or panicked.
    pub fn failed(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Err | Outcome::Panic))
    }
}
