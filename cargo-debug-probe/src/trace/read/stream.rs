//! Merges inputs by time, and finds the records in each line, whatever else the line holds.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use debug_probe::__cli::FORMAT;

use super::damage::{Cause, Truncation};
use super::lines::Lines;
use super::processes::Processes;
use super::{Input, Process, Reading};
use crate::exit::problem;
use crate::trace::record::{Kind, Line, NESTING_LIMIT, Place, Record, Time, Unescaped, Unreadable};

/// How our records start, and those of a hand-written helper with its keys sorted or not.
const OPENINGS: [&str; 3] = ["{\"ts\"", "{\"data\"", "{\"event\""];
/// Each false start may cost a scan of the whole line.
const FALSE_STARTS: usize = 32;

/// What a stream meets, as it meets it.
pub enum Item<'a> {
    /// The process that [`Record::process`] will call by the next index.
    Process(&'a Process),
    /// A call, an event or a branch.
    Record(&'a Record<'a>),
    /// Damage or truncation, in words. The final [`Reading`] has it too.
    Warning(&'a str),
}

pub struct Stream<'a> {
    sources: Vec<Source<'a>>,
    /// The sources that have a line waiting, by its time.
    waiting: BinaryHeap<Reverse<(Time, usize)>>,
    /// The source whose line was read last. It moves on only when asked, since that may block.
    current: Option<usize>,
    unescaped: Unescaped,
    sink: Sink,
}

struct Source<'a> {
    lines: Lines<'a>,
    state: SourceState,
}

struct SourceState {
    now: Time,
    /// Whether the last record was of a chosen run. Damage counts against the run that it follows.
    chosen: bool,
    ends_torn: bool,
}

#[derive(Default)]
struct Sink {
    processes: Processes,
    /// Which processes to read, by the order in which they appear.
    only: Option<Vec<bool>>,
    /// Each process's index among those that are read.
    renumbered: Vec<Option<usize>>,
    chosen: usize,
    reading: Reading,
}

impl<'a> Stream<'a> {
    pub fn new(inputs: Vec<Input<'a>>, only: Option<Vec<bool>>) -> Result<Self> {
        let reading = Reading {
            files: inputs.iter().map(|input| input.name.clone()).collect(),
            ..Reading::default()
        };
        let sink = Sink {
            only,
            reading,
            ..Sink::default()
        };
        let mut stream = Self {
            sources: Vec::new(),
            waiting: BinaryHeap::new(),
            current: None,
            unescaped: Unescaped::default(),
            sink,
        };
        for input in inputs {
            let state = SourceState {
                now: Time::default(),
                chosen: true,
                ends_torn: false,
            };
            stream.sources.push(Source {
                lines: Lines::new(input)?,
                state,
            });
        }
        for index in 0..stream.sources.len() {
            if stream.sources[index].lines.advance()? {
                stream.wait(index);
            }
        }
        Ok(stream)
    }

    /// Reads one line, if there is one.
    #[inline]
    pub fn advance(&mut self, visit: &mut impl FnMut(Item<'_>)) -> Result<bool> {
        if let Some(index) = self.current {
            if !self.sources[index].lines.advance()? {
                self.current = None;
            } else if !self.waiting.is_empty() {
                self.wait(index);
                self.current = None;
            }
        }
        self.current = self
            .current
            .or_else(|| self.waiting.pop().map(|Reverse((_, index))| index));
        let Some(index) = self.current else {
            return Ok(false);
        };
        let Source { lines, state } = &mut self.sources[index];
        let place = Place {
            file: index as u32,
            line: lines.number,
        };
        self.sink.line(
            &text(lines.line()),
            place,
            state,
            &mut self.unescaped,
            visit,
        )?;
        Ok(true)
    }

    pub fn finish(self) -> Result<Reading> {
        let Sink {
            processes,
            renumbered,
            mut reading,
            ..
        } = self.sink;
        if processes.all.is_empty()
            && let Some(line) = reading.damage.foreign.at.first()
        {
            return Err(problem(
                format!("{line}: this is not a debug log: no line holds a record"),
                "a record is one line of JSON with `ts` and `event`; `jq -c .` unfolds indented JSON, and `jq -c '.[]'` an array",
            ));
        }
        for Source { lines, state } in &self.sources {
            if state.chosen && (state.ends_torn || lines.cut_short) {
                let at = format!("{}:{}", lines.name, lines.number);
                reading.truncated.get_or_insert(Truncation {
                    cause: Cause::CutShort,
                    at,
                });
            }
        }
        let chosen = processes.all.into_iter().zip(renumbered);
        reading.processes = chosen
            .filter_map(|(process, index)| index.map(|_| process))
            .collect();
        Ok(reading)
    }

    /// Queues a source by the time of its line. A line with no time keeps its place behind the one
    /// before.
    fn wait(&mut self, index: usize) {
        let Source { lines, state } = &self.sources[index];
        let quick = lines.line().strip_prefix(b"{\"ts\":\"").and_then(|rest| {
            Time::parse(str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()?)
        });
        let time = quick.unwrap_or_else(|| {
            let line = text(lines.line());
            let parsed = Line::parse(
                trim(&line),
                &mut self.unescaped,
                state.now,
                Place::default(),
            );
            parsed.map_or(state.now, |parsed| parsed.ts)
        });
        self.waiting.push(Reverse((time, index)));
    }
}

#[inline]
fn text(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed)
}

/// A BOM may start any line, where files were joined with `cat`.
#[inline]
fn trim(text: &str) -> &str {
    if text.starts_with('{') {
        text
    } else {
        text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }
}

impl Sink {
    /// A write that was cut short leaves the next record on the same line, and racing `writeln!`s
    /// leave two there.
    #[inline]
    fn line(
        &mut self,
        line: &str,
        place: Place,
        state: &mut SourceState,
        unescaped: &mut Unescaped,
        visit: &mut impl FnMut(Item<'_>),
    ) -> Result<()> {
        let (mut rest, mut false_starts) = (trim(line), 0);
        while !rest.is_empty() {
            let (torn, next) = match Line::parse(rest, unescaped, state.now, place) {
                // After a false start this could be a value inside the torn record, which more of
                // that would follow.
                Ok(parsed)
                    if false_starts == 0
                        || !trim(&rest[parsed.length..]).starts_with([',', '}', ']']) =>
                {
                    rest = trim(&rest[parsed.length..]);
                    self.record(&parsed, state, visit)?;
                    continue;
                }
                Ok(parsed) => (true, parsed.length),
                Err(Unreadable::Foreign(length)) => (false, length),
                Err(Unreadable::Malformed) => {
                    let ours = OPENINGS
                        .iter()
                        .any(|start| rest.starts_with(start) || start.starts_with(rest));
                    let its_end = rest.trim_end().ends_with('}')
                        && rest.contains("\":")
                        && opening(rest).is_none();
                    (
                        ours || its_end,
                        rest.chars().next().map_or(1, char::len_utf8),
                    )
                }
                Err(Unreadable::TooDeep) => {
                    return Err(problem(
                        format!(
                            "{}: JSON nests deeper than the limit of {NESTING_LIMIT}",
                            self.reading.locate(place)
                        ),
                        "check that this is a debug log; if it is, remove that line and log the value as text",
                    ));
                }
            };
            if false_starts == 0 {
                self.damaged(torn, place, state, visit);
            }
            false_starts += 1;
            let found = opening(&rest[next..]).filter(|_| false_starts < FALSE_STARTS);
            rest = found.map_or("", |offset| &rest[next + offset..]);
        }
        Ok(())
    }

    #[cold]
    fn damaged(
        &mut self,
        torn: bool,
        place: Place,
        state: &mut SourceState,
        visit: &mut impl FnMut(Item<'_>),
    ) {
        let at = self.reading.locate(place);
        let damage = &mut self.reading.damage;
        if torn {
            &mut damage.torn
        } else {
            &mut damage.foreign
        }
        .add(&at);
        visit(Item::Warning(&format!(
            "skipped a {} line: {at}",
            if torn { "torn" } else { "foreign" }
        )));
        state.ends_torn |= torn;
        if torn && state.chosen {
            damage.lost.get_or_insert(at);
        }
    }

    #[inline]
    fn record(
        &mut self,
        line: &Line<'_>,
        state: &mut SourceState,
        visit: &mut impl FnMut(Item<'_>),
    ) -> Result<()> {
        state.now = line.ts;
        state.ends_torn = false;
        let process = if line.kind == Kind::Process {
            if let Some(format) = line.format.filter(|format| *format != FORMAT) {
                let at = self.reading.locate(line.place);
                let format = format.escape_debug();
                let message = format!(
                    "{at}: the log has the format `{format}`, and this version reads `{FORMAT}`"
                );
                return Err(problem(message, "install a newer cargo-debug-probe"));
            }
            Some(self.processes.announce(line))
        } else {
            let file_name = &self.reading.files[line.place.file as usize];
            self.processes.attribute(line, file_name)
        };
        let Some(process) = process else {
            return Ok(());
        };
        if process == self.renumbered.len() {
            let chosen = self
                .only
                .as_ref()
                .is_none_or(|only| only.get(process) == Some(&true));
            self.renumbered.push(chosen.then_some(self.chosen));
            if chosen {
                self.chosen += 1;
                visit(Item::Process(&self.processes.all[process]));
            }
        }
        state.chosen = self.renumbered[process].is_some();
        let Some(index) = self.renumbered[process] else {
            return Ok(());
        };
        if let Some(record) = line.record(index) {
            self.reading.records += 1;
            visit(Item::Record(&record));
        } else if line.kind == Kind::Truncated {
            let truncation = Truncation {
                cause: Cause::SizeLimit,
                at: self.reading.locate(line.place),
            };
            visit(Item::Warning(&truncation.to_string()));
            self.reading.truncated.get_or_insert(truncation);
        }
        Ok(())
    }
}

fn opening(text: &str) -> Option<usize> {
    text.match_indices('{')
        .map(|(at, _)| at)
        .find(|&at| OPENINGS.iter().any(|start| text[at..].starts_with(start)))
}
