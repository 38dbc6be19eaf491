//! Merges the lines of several inputs by their times.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;

use super::damage::{Cause, Truncation};
use super::intake::{FileState, Intake, Item, trim_start};
use super::lines::Lines;
use super::{Input, Reading};
use crate::trace::record::{Line, Place, Time, Unescaped};

pub struct Stream<'a> {
    sources: Vec<Source<'a>>,
    /// The sources that have a line waiting, by its time.
    waiting: BinaryHeap<Reverse<(Time, usize)>>,
    /// The source whose line was read last. It moves on only when asked, since that may block.
    current: Option<usize>,
    room: Unescaped,
    intake: Intake,
}

struct Source<'a> {
    lines: Lines<'a>,
    state: FileState,
}

impl<'a> Stream<'a> {
    /// `only` says which processes to read, by the order in which they appear. `None` reads all.
    pub fn new(inputs: Vec<Input<'a>>, only: Option<Vec<bool>>) -> Result<Self> {
        let names = inputs.iter().map(|input| input.name.clone()).collect();
        let mut stream = Self {
            sources: Vec::new(),
            waiting: BinaryHeap::new(),
            current: None,
            room: Unescaped::default(),
            intake: Intake::new(names, only),
        };
        for input in inputs {
            stream.sources.push(Source {
                lines: Lines::new(input)?,
                state: FileState::default(),
            });
        }
        for index in 0..stream.sources.len() {
            if stream.sources[index].lines.advance()? {
                stream.queue(index);
            }
        }
        Ok(stream)
    }

    /// Reads one line, if there is one.
    pub fn advance(&mut self, visit: &mut dyn FnMut(Item<'_>)) -> Result<bool> {
        self.current = self.next_source()?;
        let Some(index) = self.current else {
            return Ok(false);
        };
        let Source { lines, state } = &mut self.sources[index];
        let place = Place {
            file: index as u32,
            line: lines.number,
        };
        let line = text(lines.line());
        self.intake
            .take_line(&line, place, state, &mut self.room, visit)?;
        Ok(true)
    }

    pub fn finish(self) -> Result<Reading> {
        let mut reading = self.intake.finish()?;
        for Source { lines, state } in &self.sources {
            let breaks_off = state.ends_torn || lines.cut_short;
            if breaks_off && !state.in_other_run {
                reading.truncated.get_or_insert(Truncation {
                    cause: Cause::CutShort,
                    at: format!("{}:{}", lines.name, lines.number),
                });
            }
        }
        Ok(reading)
    }

    /// The source whose line is the earliest.
    #[inline]
    fn next_source(&mut self) -> Result<Option<usize>> {
        if let Some(index) = self.current
            && self.sources[index].lines.advance()?
        {
            if self.waiting.is_empty() {
                return Ok(Some(index));
            }
            self.queue(index);
        }
        Ok(self.waiting.pop().map(|Reverse((_, index))| index))
    }

    /// Queues a source by the time of its line. A line with no time keeps its place behind the one
    /// before.
    fn queue(&mut self, index: usize) {
        let Source { lines, state } = &self.sources[index];
        let time = leading_time(lines.line()).unwrap_or_else(|| {
            let text = text(lines.line());
            Line::parse(
                trim_start(&text),
                &mut self.room,
                state.now,
                Place::default(),
            )
            .map_or(state.now, |line| line.ts)
        });
        self.waiting.push(Reverse((time, index)));
    }
}

/// The runtime writes the time first, so most lines need no parse to be queued.
fn leading_time(line: &[u8]) -> Option<Time> {
    let rest = line.strip_prefix(b"{\"ts\":\"")?;
    let time = &rest[..memchr::memchr(b'"', rest)?];
    Time::parse(str::from_utf8(time).ok()?)
}

/// The strict check is much quicker than the lossy conversion, and nearly always passes.
#[inline]
fn text(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed)
}
