//! Text to a [`Record`], in one pass and with no allocation.

pub use super::json::Unreadable;
use super::json::{Quoted, Scanner, unescape};
use super::{Json, Kind, Outcome, Place, Record, Time};

/// Room for the rare name that has escapes, so that a record can borrow it too.
#[derive(Default)]
pub struct Scratch {
    event: String,
    at: String,
    test: String,
}

/// A record, with the keys that only the reader needs.
pub struct Parsed<'a> {
    pub record: Record<'a>,
    pub pid: Option<u64>,
    pub format: Option<&'a str>,
    /// How many bytes of the text it took.
    pub length: usize,
}

/// Reads the record that `text` starts with. One whose `ts` is no time that we know happened at
/// `now`.
///
/// Keys may come in any order. Unknown ones are passed over, and so are known ones with a value of
/// another type.
#[inline]
pub fn parse<'a>(
    text: &'a str,
    scratch: &'a mut Scratch,
    now: Time,
    place: Place,
) -> Result<Parsed<'a>, Unreadable> {
    let mut scanner = Scanner::new(text);
    let (mut ts, mut event, mut kind, mut data) = (None, None, None, Json::EMPTY);
    let (mut pid, mut thread, mut seq, mut at, mut test) = (None, None, None, None, None);
    let (mut call, mut parent, mut outcome, mut ns, mut format) = (None, None, None, None, None);
    scanner.expect(b'{')?;
    let mut more = scanner.peek() != b'}';
    while more {
        match scanner.key()?.inside {
            "ts" if scanner.peek() == b'"' => ts = Some(scanner.string()?.inside),
            "ts" => ts = Some(scanner.value()?.raw()),
            "event" => event = scanner.quoted()?,
            "kind" => kind = scanner.quoted()?.map(|word| Kind::parse(word.inside)),
            "data" => data = scanner.value()?,
            "pid" => pid = scanner.unsigned()?,
            "thread" => thread = scanner.unsigned()?,
            "seq" => seq = scanner.unsigned()?,
            "at" => at = scanner.quoted()?,
            "test" => test = scanner.quoted()?,
            "call" => call = scanner.unsigned()?,
            "parent" => parent = scanner.unsigned()?,
            "outcome" => {
                outcome = scanner
                    .quoted()?
                    .and_then(|word| Outcome::parse(word.inside))
            }
            "ns" => ns = scanner.unsigned()?,
            "format" => format = scanner.quoted()?.map(|word| word.inside),
            _ => drop(scanner.value()?),
        }
        more = scanner.eat(b',');
    }
    scanner.expect(b'}')?;
    let (Some(ts), Some(event)) = (ts, event) else {
        return Err(Unreadable::Foreign(scanner.at));
    };
    // A plain line may have a `kind` of its own. On a line of ours, one that we do not know must
    // not pass for an event.
    if kind == Some(None) && pid.and(thread).and(seq).is_some() {
        return Err(Unreadable::Foreign(scanner.at));
    }
    let record = Record {
        ts: Time::parse(ts).unwrap_or(now),
        event: plain(event, &mut scratch.event),
        kind: kind.flatten().unwrap_or(Kind::Event),
        data,
        process: 0,
        thread: thread.unwrap_or(0),
        seq,
        at: at.map(|at| plain(at, &mut scratch.at)),
        test: test.map(|test| plain(test, &mut scratch.test)),
        call,
        parent,
        outcome,
        ns,
        place,
    };
    Ok(Parsed {
        record,
        pid,
        format,
        length: scanner.at,
    })
}

fn plain<'a>(quoted: Quoted<'a>, room: &'a mut String) -> &'a str {
    if !quoted.escaped {
        return quoted.inside;
    }
    *room = unescape(quoted.inside);
    room
}
