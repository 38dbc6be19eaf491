//! Finds the records in each line, whatever else the line holds, and keeps the account of what was
//! read.

use anyhow::Result;
use debug_probe::__cli::FORMAT;

use super::damage::{Cause, Fault, Gap, GapSize, Truncation};
use super::processes::Processes;
use super::{Process, Reading};
use crate::exit::problem;
use crate::trace::record::{Json, Kind, Line, Place, Record, Time};
use crate::trace::record::{NESTING_LIMIT, Unescaped, Unreadable};

/// How our records start, and those of a hand-written helper with its keys sorted or not.
const OPENINGS: [&str; 3] = ["{\"ts\"", "{\"data\"", "{\"event\""];
/// How often one line is searched for another record after damage. Each try may scan all of it.
const MOST_FALSE_STARTS: usize = 32;

/// What a stream meets, as it meets it.
pub enum Item<'a> {
    /// The process that [`Record::process`] will call by the next index.
    Process(&'a Process),
    /// A call, an event or a branch.
    Record(&'a Record<'a>),
    /// Damage or truncation, in words. The final [`Reading`] has it too.
    Warning(&'a str),
}

/// What the lines read so far say about one file.
#[derive(Default)]
pub struct FileState {
    /// The time of its last record.
    pub now: Time,
    /// Whether that record was of a run that is not being read. Damage counts against the run that
    /// it follows.
    pub in_other_run: bool,
    /// Whether a torn line came after that record.
    pub ends_torn: bool,
}

#[derive(Default)]
pub struct Intake {
    processes: Processes,
    /// Which processes to read, by the order in which they appear.
    only: Option<Vec<bool>>,
    /// Each process's index among those that are read.
    indexes: Vec<Option<usize>>,
    processes_read: usize,
    reading: Reading,
}

impl Intake {
    pub fn new(files: Vec<String>, only: Option<Vec<bool>>) -> Self {
        Self {
            only,
            reading: Reading {
                files,
                ..Reading::default()
            },
            ..Self::default()
        }
    }

    /// A line may hold several records: a write that was cut short leaves the next record on the
    /// same line, and racing `writeln!`s leave two there.
    #[inline]
    pub fn take_line(
        &mut self,
        text: &str,
        place: Place,
        file: &mut FileState,
        room: &mut Unescaped,
        visit: &mut dyn FnMut(Item<'_>),
    ) -> Result<()> {
        let mut rest = trim_start(text);
        let mut false_starts = 0;
        while !rest.is_empty() {
            let (fault, length) = match &Line::parse(rest, room, file.now, place) {
                Ok(line) => {
                    let after = trim_start(&rest[line.length..]);
                    // After damage, an object that more JSON follows is a value in the torn record.
                    let is_nested = false_starts > 0 && after.starts_with([',', '}', ']']);
                    if !is_nested {
                        self.take(line, file, visit)?;
                        rest = after;
                        continue;
                    }
                    (Fault::Torn, line.length)
                }
                Err(Unreadable::Foreign(length)) => (Fault::Foreign, *length),
                Err(Unreadable::Malformed) => (fault_of(rest), first_char_length(rest)),
                Err(Unreadable::TooDeep) => return Err(too_deep(self.reading.locate(place))),
            };
            if false_starts == 0 {
                self.note_damage(fault, place, file, visit);
            }
            false_starts += 1;
            match next_opening(&rest[length..]) {
                Some(offset) if false_starts < MOST_FALSE_STARTS => rest = &rest[length + offset..],
                _ => break,
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Reading> {
        let mut reading = self.reading;
        if self.processes.all.is_empty()
            && let Some(line) = reading.damage.foreign.at.first()
        {
            return Err(problem(
                format!("{line}: this is not a debug log: no line holds a record"),
                "a record is one line of JSON with `ts` and `event`; `jq -c .` unfolds indented \
                 JSON, and `jq -c '.[]'` an array",
            ));
        }
        for (process, index) in self.processes.all.into_iter().zip(self.indexes) {
            if index.is_some() {
                reading.processes.push(process);
            }
        }
        Ok(reading)
    }

    #[inline]
    fn take(
        &mut self,
        line: &Line<'_>,
        file: &mut FileState,
        visit: &mut dyn FnMut(Item<'_>),
    ) -> Result<()> {
        file.now = line.ts;
        file.ends_torn = false;
        if line.kind == Kind::Gap {
            let gap = Gap {
                at: self.reading.locate(line.place),
                size: GapSize::of(line.data),
            };
            visit(Item::Warning(&gap.to_string()));
            self.reading.gap.get_or_insert(gap);
            return Ok(());
        }
        let Some(writer) = self.writer_of(line)? else {
            return Ok(());
        };
        if writer == self.indexes.len() {
            self.meet(writer, visit);
        }
        file.in_other_run = self.indexes[writer].is_none();
        let Some(process) = self.indexes[writer] else {
            return Ok(());
        };
        if let Some(record) = line.record(process) {
            self.reading.records += 1;
            visit(Item::Record(&record));
        } else if line.kind == Kind::Repeated {
            let number = |key| line.data.get(key).and_then(Json::as_u64).unwrap_or(0);
            let more = number("records").saturating_mul(number("turns"));
            self.reading.repeated = Some(more.saturating_add(self.reading.repeated.unwrap_or(0)));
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

    /// The process that wrote a line, or `None` if the line was already read from another file.
    #[inline]
    fn writer_of(&mut self, line: &Line<'_>) -> Result<Option<usize>> {
        if line.kind != Kind::Process {
            let file_name = &self.reading.files[line.place.file as usize];
            return Ok(self.processes.attribute(line, file_name));
        }
        match line.format {
            Some(format) if format != FORMAT => {
                Err(unknown_format(self.reading.locate(line.place), format))
            }
            _ => Ok(Some(self.processes.announce(line))),
        }
    }

    /// Decides whether to read a process that has just appeared.
    fn meet(&mut self, process: usize, visit: &mut dyn FnMut(Item<'_>)) {
        let is_read = match &self.only {
            Some(only) => only.get(process) == Some(&true),
            None => true,
        };
        self.indexes.push(is_read.then_some(self.processes_read));
        if is_read {
            self.processes_read += 1;
            visit(Item::Process(&self.processes.all[process]));
        }
    }

    #[cold]
    fn note_damage(
        &mut self,
        fault: Fault,
        place: Place,
        file: &mut FileState,
        visit: &mut dyn FnMut(Item<'_>),
    ) {
        let at = self.reading.locate(place);
        visit(Item::Warning(&format!("skipped a {}: {at}", fault.noun())));
        self.reading.damage.add(fault, &at);
        if fault == Fault::Torn {
            file.ends_torn = true;
            if !file.in_other_run {
                self.reading.damage.lost.get_or_insert(at);
            }
        }
    }
}

/// Passes over white space, and over the BOM that may start any line of files joined with `cat`.
#[inline]
pub fn trim_start(text: &str) -> &str {
    if text.starts_with('{') {
        text
    } else {
        text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }
}

/// Text that is not JSON is a torn record if it looks like the start or the end of one.
fn fault_of(text: &str) -> Fault {
    let starts_a_record = OPENINGS
        .iter()
        .any(|opening| text.starts_with(opening) || opening.starts_with(text));
    let ends_a_record =
        text.trim_end().ends_with('}') && text.contains("\":") && next_opening(text).is_none();
    if starts_a_record || ends_a_record {
        Fault::Torn
    } else {
        Fault::Foreign
    }
}

fn first_char_length(text: &str) -> usize {
    text.chars().next().map_or(1, char::len_utf8)
}

fn next_opening(text: &str) -> Option<usize> {
    let opens = |&at: &usize| OPENINGS.iter().any(|start| text[at..].starts_with(start));
    text.match_indices('{').map(|(at, _)| at).find(opens)
}

fn too_deep(at: String) -> anyhow::Error {
    problem(
        format!("{at}: JSON nests deeper than the limit of {NESTING_LIMIT}"),
        "check that this is a debug log; if it is, remove that line and log the value as text",
    )
}

fn unknown_format(at: String, format: &str) -> anyhow::Error {
    let format = format.escape_debug();
    problem(
        format!("{at}: the log has the format `{format}`, and this version reads `{FORMAT}`"),
        "install a newer cargo-debug-probe",
    )
}
