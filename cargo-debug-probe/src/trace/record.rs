//! What a probe wrote on one line of a log, borrowed from the reader's buffer.
//!
//! The values in it stay JSON text until someone asks for them.

mod escape;
mod json;
mod keys;
mod line;
mod payload;
mod scanner;
mod time;
mod wait;

use std::borrow::Cow;

pub use debug_probe::__cli::{Kind, On, Outcome, Step};
pub use json::Json;
pub use line::{Line, Unescaped};
pub use payload::{Branch, Decision, Enter, Event, Exit, How, Local, PANIC, Payload, RESULT};
pub use scanner::{NESTING_LIMIT, Unreadable};
pub use time::Time;
pub use wait::{Visit, Wait};

use super::calls::CallId;

/// A record of format 1, or a plain `{ts,event,data}` line, which reads as an event.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub ts: Time,
    /// The event's name, or the function's path.
    pub event: &'a str,
    /// An index into the reading's processes. Unlike a pid, it is never used twice.
    pub process: usize,
    /// 0 where the line names none.
    pub thread: u64,
    pub seq: Option<u64>,
    /// `path:line` in the source.
    pub at: Option<&'a str>,
    pub test: Option<&'a str>,
    pub place: Place,
    pub payload: Payload<'a>,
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
    /// The line's `data`, whatever its kind.
    pub fn data(&self) -> Json<'a> {
        self.payload.data()
    }

    /// The arguments or fields by name. Data that is not an object is one field, `value`.
    pub fn fields(&self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> + use<'a> {
        self.payload.fields()
    }

    pub fn field(&self, name: &str) -> Option<Json<'a>> {
        match self.payload.as_local() {
            Some(local) => local.value().filter(|_| local.name() == name),
            None => self.data().field(name),
        }
    }

    /// The call that starts or ends here.
    pub fn own_call(&self) -> Option<CallId> {
        let number = match self.payload {
            Payload::Enter(Enter { call, .. }) | Payload::Exit(Exit { call, .. }) => call,
            Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => None,
        };
        self.call_id(number)
    }

    /// The call that made this call, or the one that any other record is in.
    pub fn caller(&self) -> Option<CallId> {
        let number = match self.payload {
            Payload::Enter(Enter { parent, .. }) | Payload::Exit(Exit { parent, .. }) => parent,
            Payload::Event(Event { within, .. })
            | Payload::Branch(Branch { within, .. })
            | Payload::Local(Local { within, .. })
            | Payload::Wait(Wait { within, .. }) => within,
        };
        self.call_id(number)
    }

    /// For the first call of a thread or a task, the call that started that.
    pub fn spawner(&self) -> Option<CallId> {
        self.call_id(self.payload.as_enter()?.spawned_by)
    }

    /// Whether this is the end of a call that returned `Err` or panicked.
    pub fn failed(&self) -> bool {
        self.payload.as_exit().is_some_and(Exit::failed)
    }

    fn call_id(&self, number: Option<u64>) -> Option<CallId> {
        Some(CallId {
            process: self.process,
            number: number?,
        })
    }
}
