//! Takes the middle out of a log that keeps its tail.
//!
//! The shorter log has the start of the old one, a `gap` record, those records of the middle that
//! the rest cannot be read without, and the end.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::{Result, ensure};
use debug_probe::__cli::spool::Room;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::host::files;
use crate::trace::read::GapSize;
use crate::trace::record::{Kind, Line, Payload, Place, Record, Step, Time, Unescaped, Wait};

/// The start and the end each get one part in this many of the limit.
const PARTS: u64 = 7;

/// A process's pid and instance.
type Writer = (Option<u64>, u64);

/// Something that one record opens and a later one closes.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Span {
    Process,
    Call(Option<u64>),
    /// In a call, at a place.
    Wait(Option<u64>, String),
    Hold(Option<u64>, String),
    /// Of a lock whose release is not recorded. The next such hold replaces it.
    LastHold(Option<u64>),
}

/// Which spans a record closes and opens.
#[derive(Default)]
struct Effect {
    closes: Option<Span>,
    opens: Option<Span>,
}

/// The lines of the middle that stay.
#[derive(Default)]
struct Carried {
    open_in_start: FxHashSet<(Writer, Span)>,
    /// The number and the text of the line that opened each span.
    open: FxHashMap<(Writer, Span), (u64, String)>,
    /// By number. They close what is open in the start.
    closing: BTreeMap<u64, String>,
    lines: u64,
}

#[derive(Serialize)]
struct GapLine {
    ts: Time,
    event: &'static str,
    kind: &'static str,
    data: GapSize,
}

pub fn make_room(room: Room<'_>) -> Result<(), String> {
    shorten(&room).map_err(|error| format!("{error:#}"))
}

fn shorten(room: &Room<'_>) -> Result<()> {
    let path = dunce::canonicalize(room.path)?;
    ensure!(path.is_file(), "it is not a file");
    let mut log = BufReader::with_capacity(1 << 20, File::open(&path)?);
    let length = log.get_ref().metadata()?.len();
    let part = room.limit / PARTS;
    let mut carried = Carried::default();
    let mut gap = GapLine {
        ts: Time::MIN,
        event: Kind::Gap.as_str(),
        kind: Kind::Gap.as_str(),
        data: GapSize::default(),
    };

    // The start ends at its share of the limit, which is where an earlier gap begins.
    let start_length = read_up_to(&mut log, part, &mut |line, _| {
        carried.see_in_start(line);
        gap.ts = line.ts;
    })?;
    let end_offset = read_up_to(&mut log, length.saturating_sub(part), &mut |line, text| {
        if line.kind == Kind::Gap {
            gap.data.records += GapSize::of(line.data).records;
        } else {
            carried.see_in_middle(line, text);
        }
    })?;
    let mut writers = FxHashSet::default();
    read_up_to(&mut log, length, &mut |line, _| {
        writers.insert(writer_of(line));
    })?;
    for process in room.processes {
        let text = String::from_utf8_lossy(process);
        with_line(&text, &mut |line, _| writers.extend([writer_of(line)]));
    }

    gap.data.records += carried.lines;
    let kept = carried.into_lines(&writers);
    gap.data.records -= kept.len() as u64;
    let middle = serde_json::to_string(&gap)? + "\n" + &kept.concat();
    ensure!(
        start_length + middle.len() as u64 + (length - end_offset) <= room.limit / 3,
        "too many calls are open at once"
    );
    files::write_streamed(&path, &mut |shorter| {
        log.rewind()?;
        io::copy(&mut log.by_ref().take(start_length), shorter)?;
        shorter.write_all(middle.as_bytes())?;
        log.seek(SeekFrom::Start(end_offset))?;
        io::copy(&mut log, shorter)?;
        Ok(())
    })
}

/// Reads the lines that begin before an offset, and gives the offset after them.
fn read_up_to(
    log: &mut BufReader<File>,
    end: u64,
    visit: &mut dyn FnMut(&Line<'_>, &str),
) -> Result<u64> {
    let mut offset = log.stream_position()?;
    let mut bytes = Vec::new();
    while offset < end && log.read_until(b'\n', &mut bytes)? > 0 {
        offset += bytes.len() as u64;
        with_line(str::from_utf8(&bytes).unwrap_or_default(), visit);
        bytes.clear();
    }
    Ok(offset)
}

fn with_line(text: &str, visit: &mut dyn FnMut(&Line<'_>, &str)) {
    let mut room = Unescaped::default();
    if let Ok(line) = Line::parse(text, &mut room, Time::MIN, Place::default()) {
        visit(&line, text);
    }
}

fn writer_of(line: &Line<'_>) -> Writer {
    (line.pid, line.instance)
}

impl Carried {
    fn see_in_start(&mut self, line: &Line<'_>) {
        let Effect { closes, opens } = Effect::of(line);
        if let Some(span) = closes {
            self.open_in_start.remove(&(writer_of(line), span));
        }
        (self.open_in_start).extend(opens.map(|span| (writer_of(line), span)));
    }

    fn see_in_middle(&mut self, line: &Line<'_>, text: &str) {
        self.lines += 1;
        let Effect { closes, opens } = Effect::of(line);
        if let Some(span) = closes.map(|span| (writer_of(line), span))
            && self.open.remove(&span).is_none()
            && self.open_in_start.remove(&span)
        {
            self.closing.insert(self.lines, text.into());
            // What this line opens is now open before the middle, and must be seen to close.
            return self.see_in_start(line);
        }
        if let Some(span) = opens {
            let opening = (self.lines, text.into());
            self.open.insert((writer_of(line), span), opening);
        }
    }

    /// What a process has left open is of no more use once it has ended, and has no later record.
    fn into_lines(self, later_writers: &FxHashSet<Writer>) -> Vec<String> {
        let mut lines = self.closing;
        let open = self.open.into_iter();
        let needed = open.filter(|((writer, _), _)| later_writers.contains(writer));
        lines.extend(needed.map(|(_, opening)| opening));
        lines.into_values().collect()
    }
}

impl Effect {
    fn of(line: &Line<'_>) -> Self {
        let opening = |span| Self {
            closes: None,
            opens: Some(span),
        };
        match line.record(0) {
            Some(record) => match record.payload {
                Payload::Enter(enter) => opening(Span::Call(enter.call)),
                Payload::Exit(exit) => Self {
                    closes: Some(Span::Call(exit.call)),
                    opens: None,
                },
                Payload::Wait(wait) => Self::of_wait(wait, &record),
                Payload::Event(_) | Payload::Branch(_) | Payload::Local(_) => Self::default(),
            },
            None if line.kind == Kind::Process => opening(Span::Process),
            None => Self::default(),
        }
    }

    fn of_wait(wait: Wait<'_>, record: &Record<'_>) -> Self {
        let place = format!("{} {}", record.at.unwrap_or_default(), wait.what());
        let waiting = Some(Span::Wait(wait.within, place.clone()));
        let holding = Some(Span::Hold(wait.within, place));
        let (closes, opens) = match wait.step() {
            Some(Step::Begin) => (None, waiting),
            Some(Step::End | Step::Fail) => (waiting, None),
            Some(Step::Take) => (waiting, holding),
            Some(Step::HandOn) => (waiting, Some(Span::LastHold(wait.lock()))),
            Some(Step::Release) => (holding, None),
            Some(Step::Run) | None => (None, None),
        };
        Self { closes, opens }
    }
}
