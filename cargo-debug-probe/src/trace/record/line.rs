//! One line of a log, of any kind, and the record that it holds.

use super::escape::unescape;
use super::keys::Keys;
use super::scanner::{Quoted, Unreadable};
use super::{Branch, Enter, Event, Exit, Local, Payload, Wait};
use super::{Json, Kind, Outcome, Place, Record, Time};

/// The lines that probes wrote become [`Record`]s. The reader keeps the others to itself.
pub struct Line<'a> {
    pub ts: Time,
    pub event: &'a str,
    pub kind: Kind,
    pub data: Json<'a>,
    pub pid: Option<u64>,
    /// Tells apart the writers that share a pid. It is 0 for the usual one.
    pub instance: u64,
    pub seq: Option<u64>,
    pub format: Option<&'a str>,
    pub place: Place,
    /// How many bytes of the text it took.
    pub length: usize,
    thread: Option<u64>,
    at: Option<&'a str>,
    test: Option<&'a str>,
    call: Option<u64>,
    parent: Option<u64>,
    spawned_by: Option<u64>,
    outcome: Option<Outcome>,
    ns: Option<u64>,
}

/// Room for the rare name that has escapes, so that a line can borrow it too.
#[derive(Default)]
pub struct Unescaped {
    event: String,
    at: String,
    test: String,
}

impl<'a> Line<'a> {
    /// Reads the line that `text` starts with. If we cannot read its `ts`, it happened at `now`.
    #[inline]
    pub fn parse(
        text: &'a str,
        room: &'a mut Unescaped,
        now: Time,
        place: Place,
    ) -> Result<Self, Unreadable> {
        let keys = Keys::scan(text)?;
        let (Some(ts), Some(event)) = (keys.ts, keys.event) else {
            return Err(Unreadable::Foreign(keys.length));
        };
        // A plain line may have a `kind` of its own, and is still an event. A line of ours with a
        // kind that we do not know must not pass for one.
        let is_ours = keys.pid.is_some() && keys.thread.is_some() && keys.seq.is_some();
        let kind = match keys.kind.map(Kind::parse) {
            Some(Some(kind)) => kind,
            Some(None) if is_ours => return Err(Unreadable::Foreign(keys.length)),
            Some(None) | None => Kind::Event,
        };
        Ok(Self {
            ts: Time::parse(ts).unwrap_or(now),
            event: unescaped(event, &mut room.event),
            kind,
            data: keys.data.unwrap_or(Json::EMPTY),
            pid: keys.pid,
            instance: keys.instance.unwrap_or(0),
            seq: keys.seq,
            format: keys.format,
            place,
            length: keys.length,
            thread: keys.thread,
            at: keys.at.map(|at| unescaped(at, &mut room.at)),
            test: keys.test.map(|test| unescaped(test, &mut room.test)),
            call: keys.call,
            parent: keys.parent,
            spawned_by: keys.spawned_by,
            outcome: keys.outcome.and_then(Outcome::parse),
            ns: keys.ns,
        })
    }

    /// What a probe of this process wrote here. The lines about the log itself hold none.
    #[inline]
    pub fn record(&self, process: usize) -> Option<Record<'a>> {
        let payload = match self.kind {
            Kind::Process | Kind::Truncated | Kind::Gap | Kind::Repeated => return None,
            Kind::Enter => Payload::Enter(Enter {
                call: self.call,
                parent: self.parent,
                spawned_by: self.spawned_by,
                arguments: self.data,
            }),
            Kind::Exit => Payload::Exit(Exit {
                call: self.call,
                parent: self.parent,
                outcome: self.outcome,
                ns: self.ns,
                data: self.data,
            }),
            Kind::Event => Payload::Event(Event {
                within: self.call,
                fields: self.data,
            }),
            Kind::Local => Payload::Local(Local {
                within: self.call,
                data: self.data,
            }),
            Kind::Wait => Payload::Wait(Wait {
                within: self.call,
                data: self.data,
            }),
            Kind::Branch => Payload::Branch(Branch {
                within: self.call,
                data: self.data,
            }),
        };
        Some(Record {
            ts: self.ts,
            event: self.event,
            process,
            thread: self.thread.unwrap_or(0),
            seq: self.seq,
            at: self.at,
            test: self.test,
            place: self.place,
            payload,
        })
    }
}

#[inline]
fn unescaped<'a>(quoted: Quoted<'a>, room: &'a mut String) -> &'a str {
    if !quoted.escaped {
        return quoted.inside;
    }
    *room = unescape(quoted.inside);
    room
}
