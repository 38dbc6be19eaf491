//! Says on which lines of a log each call has its records, so that only those need be read.
//!
//! An index is a line of JSON and then four tables of numbers. It holds no recorded value. That of
//! a large log is kept in our home, until the log changes or newer ones take its place.

mod build;

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::exit::problem;
use crate::host::console::Console;
use crate::host::{files, home};
use crate::logs::Log;
use crate::text::inert;
use crate::trace::address::Address;
use crate::trace::read::decode;

const FORMAT: &str = "debug-probe-index/2";
/// A smaller log is read in a twentieth of a second.
const KEPT_FROM_BYTES: u64 = 16 << 20;
const INDEXES_KEPT: usize = 4;
/// Stands for no call.
const NONE: u32 = u32::MAX;

/// Calls are numbered from 0, in the order of the file. So are lines.
pub type CallNumber = u32;
pub type LineNumber = u32;

pub struct Index {
    header: Header,
    file: File,
    /// Where the tables start in the file.
    start: u64,
    /// The log, as plain text.
    log: File,
    lines_read: Cell<usize>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    /// Identifies the state of the log, and which of its runs was read.
    source: String,
    functions: Vec<Function>,
    /// How many rows each table has.
    rows: [u32; 4],
    warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub calls: u32,
    /// Where its calls start in [`Table::ByFunction`].
    first: u32,
}

#[derive(Clone, Copy)]
enum Table {
    /// For each line, the two halves of its offset, its length, and the call that it belongs to.
    Lines,
    /// For each call, its function, the number in its address, its caller, its spawner, and its
    /// members' range.
    Calls,
    /// The lines of each call in turn: its own records, and the starts of its callees.
    Members,
    /// The calls of each function in turn, by the time at which they began.
    ByFunction,
}

/// How many numbers a row of each table has.
const WIDTHS: [usize; 4] = [4, 6, 1, 1];

pub struct CallRow {
    pub address: Address,
    pub caller: Option<CallNumber>,
    pub spawner: Option<CallNumber>,
    /// To pass to [`Index::members`].
    pub members: Range<u32>,
}

pub struct LogLine {
    pub text: String,
    /// The call that it starts, ends or is in.
    pub call: Option<CallNumber>,
}

impl Index {
    pub fn open(log: &Log, console: &Console) -> Result<Self> {
        let [only] = &log.files[..] else {
            return Err(problem(
                format!(
                    "`inspect` reads one log, and the newest evidence is {}",
                    log.label
                ),
                "name one of them with `--run`",
            ));
        };
        let found = only.open()?.metadata()?;
        let source = format!("{} {:?} {}", found.len(), found.modified()?, log.pick);
        let text = plain_text(only.open()?)?;
        let place = place_for(&only.path).filter(|_| found.len() >= KEPT_FROM_BYTES);
        let kept = place.as_ref().and_then(|place| File::open(place).ok());
        let kept = kept.and_then(|file| Self::read(file, text.try_clone().ok()?).ok());
        if let Some(kept) = kept.filter(|kept| kept.header.source == source) {
            for warning in &kept.header.warnings {
                console.warn(inert(warning));
            }
            return Ok(kept);
        }

        let mut built = tempfile::tempfile().context("cannot create a temporary file")?;
        build::write(log, &text, source, &mut built, console)?;
        if let Some(place) = place {
            // Without a copy, the next look is only slower.
            let _ = keep(&mut built, &place);
        }
        Self::read(built, text)
    }

    pub fn functions(&self) -> &[Function] {
        &self.header.functions
    }

    /// `number` is as in an address.
    pub fn call_of(&self, function: &Function, number: u32) -> Result<CallNumber> {
        let [call] = self.row(Table::ByFunction, function.first + number - 1)?;
        Ok(call)
    }

    pub fn call(&self, call: CallNumber) -> Result<CallRow> {
        let [function, number, caller, spawner, start, end] = self.row(Table::Calls, call)?;
        let function = self.functions().get(function as usize);
        let is_sound = |it: &&Function| (1..=it.calls).contains(&number) && start < end;
        let function = function.filter(is_sound).ok_or_else(damaged)?;
        let function = function.name.clone();
        Ok(CallRow {
            address: Address { function, number },
            caller: (caller != NONE).then_some(caller),
            spawner: (spawner != NONE).then_some(spawner),
            members: start..end,
        })
    }

    pub fn members(&self, members: Range<u32>) -> Result<Vec<LineNumber>> {
        self.rows(Table::Members, members)
    }

    pub fn line(&self, line: LineNumber) -> Result<LogLine> {
        self.lines_read.update(|count| count + 1);
        let [low, high, length, call] = self.row(Table::Lines, line)?;
        let offset = u64::from(high) << 32 | u64::from(low);
        let bytes = read_at(&self.log, offset, length as usize)?;
        Ok(LogLine {
            text: String::from_utf8_lossy(&bytes).into_owned(),
            call: (call != NONE).then_some(call),
        })
    }

    /// How often [`Self::line`] has been called, as a measure of the work done.
    pub fn lines_read(&self) -> usize {
        self.lines_read.get()
    }

    /// It is an error if the file is no whole index of this version.
    fn read(mut file: File, log: File) -> Result<Self> {
        file.rewind()?;
        let mut first_line = String::new();
        let start = BufReader::new(&file).read_line(&mut first_line)? as u64;
        let header = serde_json::from_str(&first_line)?;
        let index = Self {
            header,
            file,
            start,
            log,
            lines_read: Cell::new(0),
        };
        let is_whole = index.file.metadata()?.len() == index.start_of(WIDTHS.len());
        if !is_whole || index.header.format != FORMAT {
            return Err(damaged());
        }
        // To check every row would cost what the index saves. Others are checked when read.
        if let Some(last) = index.header.rows[Table::Calls as usize].checked_sub(1) {
            index.call(0).and(index.call(last))?;
        }
        Ok(index)
    }

    fn row<const WIDTH: usize>(&self, table: Table, row: u32) -> Result<[u32; WIDTH]> {
        let numbers = self.rows(table, row..row.saturating_add(1))?;
        numbers.try_into().map_err(|_| damaged())
    }

    fn rows(&self, table: Table, rows: Range<u32>) -> Result<Vec<u32>> {
        if rows.end > self.header.rows[table as usize] {
            return Err(damaged());
        }
        let row_bytes = 4 * WIDTHS[table as usize];
        let offset = self.start_of(table as usize) + u64::from(rows.start) * row_bytes as u64;
        let bytes = read_at(&self.file, offset, rows.len() * row_bytes)?;
        let (numbers, _) = bytes.as_chunks();
        Ok(numbers.iter().copied().map(u32::from_le_bytes).collect())
    }

    fn start_of(&self, table: usize) -> u64 {
        let before = self.header.rows.into_iter().zip(WIDTHS).take(table);
        let sizes = before.map(|(rows, width)| u64::from(rows) * 4 * width as u64);
        self.start + sizes.sum::<u64>()
    }
}

/// The log itself, unless it is compressed or in another encoding.
fn plain_text(mut log: File) -> Result<File> {
    if read_at(&log, 0, 2).is_ok_and(|start| start == b"{\"") {
        return Ok(log);
    }
    log.rewind()?;
    let mut copy = tempfile::tempfile().context("cannot create a temporary file")?;
    // What comes before any damage is still of use, and the reader reports the rest.
    let _ = decode(Box::new(log)).and_then(|mut text| std::io::copy(&mut text, &mut copy));
    Ok(copy)
}

fn read_at(mut file: &File, offset: u64, length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes).map_err(|_| damaged())?;
    Ok(bytes)
}

fn place_for(log: &Path) -> Option<PathBuf> {
    let name = home::name_for(&dunce::canonicalize(log).ok()?);
    Some(home::places("index".as_ref()).next()?.join(name))
}

fn keep(built: &mut File, place: &Path) -> Result<()> {
    built.rewind()?;
    files::write_streamed(place, &mut |out| Ok(std::io::copy(built, out).map(drop)?))?;
    let mut all = files::entries(&place.with_file_name(""));
    all.sort_by_key(|index| files::modified(index));
    let mut older = all.iter().rev().skip(INDEXES_KEPT);
    older.try_for_each(|index| files::delete(index))
}

fn damaged() -> anyhow::Error {
    problem(
        "the log does not match its index",
        "run the command again; if that does not help, delete `$CARGO_HOME/debug-probe/index`",
    )
}
