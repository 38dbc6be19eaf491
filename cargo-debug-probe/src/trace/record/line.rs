//! Reads the keys of one line of a log, in one pass and with no allocation.

use super::escape::unescape;
use super::scanner::{Quoted, Scanner, Unreadable};
use super::{Branch, Enter, Event, Exit, Json, Kind, Outcome, Payload, Place, Record, Time};

/// A line of any kind, with its keys as they were written. Those of probes become [`Record`]s.
pub struct Line<'a> {
    pub ts: Time,
    pub event: &'a str,
    pub kind: Kind,
    pub data: Json<'a>,
    pub pid: Option<u64>,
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
    ///
    /// Keys may come in any order. Unknown ones are passed over, and so are known ones with a value
    /// of another type.
    #[inline]
    pub fn parse(
        text: &'a str,
        room: &'a mut Unescaped,
        now: Time,
        place: Place,
    ) -> Result<Self, Unreadable> {
        let mut line = Self::empty(now, place);
        let mut ts = None;
        let mut event = None;
        let mut at = None;
        let mut test = None;
        let mut kind = None;

        let mut scanner = Scanner::new(text);
        scanner.expect(b'{')?;
        let mut more = scanner.peek() != b'}';
        while more {
            match scanner.key()?.inside {
                "ts" if scanner.peek() == b'"' => ts = Some(scanner.string()?.inside),
                "ts" => ts = Some(scanner.value()?.raw()),
                "event" => event = scanner.quoted()?,
                "kind" => kind = scanner.word()?,
                "data" => line.data = scanner.value()?,
                "pid" => line.pid = scanner.unsigned()?,
                "thread" => line.thread = scanner.unsigned()?,
                "seq" => line.seq = scanner.unsigned()?,
                "at" => at = scanner.quoted()?,
                "test" => test = scanner.quoted()?,
                "call" => line.call = scanner.unsigned()?,
                "parent" => line.parent = scanner.unsigned()?,
                "outcome" => line.outcome = scanner.word()?.and_then(Outcome::parse),
                "ns" => line.ns = scanner.unsigned()?,
                "format" => line.format = scanner.word()?,
                _ => drop(scanner.value()?),
            }
            more = scanner.eat(b',');
        }
        scanner.expect(b'}')?;
        line.length = scanner.at;

        let (Some(ts), Some(event)) = (ts, event) else {
            return Err(Unreadable::Foreign(line.length));
        };
        // A plain line may have a `kind` of its own, and is still an event. A line of ours with a
        // kind that we do not know must not pass for one.
        let is_ours = line.pid.is_some() && line.thread.is_some() && line.seq.is_some();
        match kind.map(Kind::parse) {
            Some(Some(kind)) => line.kind = kind,
            Some(None) if is_ours => return Err(Unreadable::Foreign(line.length)),
            Some(None) | None => {}
        }
        line.ts = Time::parse(ts).unwrap_or(now);
        line.event = unescaped(event, &mut room.event);
        line.at = at.map(|at| unescaped(at, &mut room.at));
        line.test = test.map(|test| unescaped(test, &mut room.test));
        Ok(line)
    }

    /// What a probe of this process wrote here. The lines that open and close a log hold none.
    #[inline]
    pub fn record(&self, process: usize) -> Option<Record<'a>> {
        let payload = match self.kind {
            Kind::Process | Kind::Truncated => return None,
            Kind::Enter => Payload::Enter(Enter {
                call: self.call,
                parent: self.parent,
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

    #[inline]
    fn empty(ts: Time, place: Place) -> Self {
        Self {
            ts,
            event: "",
            kind: Kind::Event,
            data: Json::EMPTY,
            pid: None,
            seq: None,
            format: None,
            place,
            length: 0,
            thread: None,
            at: None,
            test: None,
            call: None,
            parent: None,
            outcome: None,
            ns: None,
        }
    }
}

fn unescaped<'a>(quoted: Quoted<'a>, room: &'a mut String) -> &'a str {
    if !quoted.escaped {
        return quoted.inside;
    }
    *room = unescape(quoted.inside);
    room
}
