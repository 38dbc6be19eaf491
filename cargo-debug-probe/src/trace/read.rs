//! Streams the records of one run out of one or more logs, in bounded memory, and accounts for
//! every other line.

mod damage;
pub mod decode;
mod intake;
mod lines;
mod order;
mod processes;
mod runs;
mod stream;

use std::io::Read;

use anyhow::Result;
pub use damage::{Damage, Gap, GapSize, Truncation};
pub use decode::decode;
pub use intake::Item;
pub use lines::LINE_LIMIT_MIB;
pub use order::InOrder;
pub use processes::Process;
pub use runs::Pick;
use serde::Serialize;
pub use stream::Stream;

use super::record::{Place, Record, Time};
use crate::exit::problem;
use crate::text::count;

/// The bytes of one log, in any encoding that we read, and its name for messages.
pub struct Input<'a> {
    pub name: String,
    pub bytes: Box<dyn Read + 'a>,
}

/// What was read, besides the records.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Reading {
    pub files: Vec<String>,
    /// How many records probes wrote in the chosen run.
    pub records: u64,
    /// The chosen run's processes, which [`Record::process`] indexes.
    pub processes: Vec<Process>,
    /// How many runs the files hold.
    pub runs: usize,
    /// The runs that were read, from 1.
    pub chosen: Vec<usize>,
    pub damage: Damage,
    /// Set where the end of the chosen run is missing.
    pub truncated: Option<Truncation>,
    /// Set where its middle is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// How many records were counted and not kept, since they repeated the turn before them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeated: Option<u64>,
    /// Why more may yet be written. The log cannot tell that, so a caller that cares sets it.
    #[serde(skip)]
    pub unfinished: Option<String>,
}

impl Reading {
    /// The times of the first and the last record.
    pub fn span(&self) -> Option<(Time, Time)> {
        let first = self.processes.iter().map(|process| process.first).min()?;
        let last = self.processes.iter().map(|process| process.last).max()?;
        Some((first, last))
    }

    /// `file:line`.
    pub fn locate(&self, place: Place) -> String {
        format!("{}:{}", self.files[place.file as usize], place.line)
    }

    /// All that the log lacks, in words.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.damage
            .describe()
            .chain(self.gap.iter().map(Gap::to_string))
            .chain(self.uncountable())
            .chain(self.truncated.iter().map(Truncation::to_string))
    }

    /// Why the number of some records is not known, though each sort of them is in the log.
    pub fn uncountable(&self) -> Option<String> {
        let records = count(self.repeated? as usize, "record");
        Some(format!(
            "the log leaves out {records} of turns that repeated the one before"
        ))
    }

    /// Why the absence of a record proves nothing, where the chosen run is truncated, has a gap or
    /// a torn line, or is unfinished.
    pub fn incomplete(&self) -> Option<String> {
        if let Some(truncation) = &self.truncated {
            return Some(truncation.to_string());
        }
        if let Some(gap) = &self.gap {
            return Some(gap.to_string());
        }
        match &self.damage.lost {
            Some(line) => Some(format!("a record was lost in the torn line {line}")),
            None => self.unfinished.clone(),
        }
    }
}

/// Folds the records that probes wrote in the picked run: calls, events and branches. A process
/// that does not belong is in no run.
///
/// Where runs begin is known only at the end. So logs that turn out to hold several are opened
/// again, and folded into a fresh state.
pub fn fold<'a, T>(
    open: impl Fn() -> Result<Vec<Input<'a>>>,
    pick: Pick,
    belongs: &dyn Fn(&Process) -> bool,
    start: impl Fn() -> T,
    mut step: impl FnMut(&mut T, &Record<'_>),
) -> Result<(T, Reading)> {
    let mut state = start();
    let reading = read_run(&open, pick, belongs, &mut |progress| match progress {
        Progress::Record(record) => step(&mut state, record),
        Progress::StartOver => state = start(),
    })?;
    Ok((state, reading))
}

enum Progress<'a> {
    Record(&'a Record<'a>),
    /// The records so far were of more runs than the picked ones, which now follow.
    StartOver,
}

/// The body of [`fold`]. It is not generic, so that the reader is compiled once.
fn read_run<'a>(
    open: &dyn Fn() -> Result<Vec<Input<'a>>>,
    pick: Pick,
    belongs: &dyn Fn(&Process) -> bool,
    visit: &mut dyn FnMut(Progress<'_>),
) -> Result<Reading> {
    let mut reading = read_all(Stream::new(open()?, None)?, visit)?;
    let run_of = runs::split(&reading.processes);
    let runs = run_of.iter().copied().max().unwrap_or(0);
    let Some(chosen) = pick.among(&reading.processes, &run_of) else {
        let holds = count(runs, "run");
        return Err(problem(
            format!("there is no run {pick}: the log holds {holds}"),
            "pass a lower number, `last` or `all`",
        ));
    };
    let only: Vec<_> = std::iter::zip(&reading.processes, &run_of)
        .map(|(process, run)| chosen.contains(run) && belongs(process))
        .collect();
    if only.contains(&false) {
        visit(Progress::StartOver);
        reading = read_all(Stream::new(open()?, Some(only))?, visit)?;
    }
    Ok(Reading {
        runs,
        chosen,
        ..reading
    })
}

fn read_all(mut stream: Stream<'_>, visit: &mut dyn FnMut(Progress<'_>)) -> Result<Reading> {
    let mut records_only = |item: Item<'_>| match item {
        Item::Record(record) => visit(Progress::Record(record)),
        Item::Process(_) | Item::Warning(_) => {}
    };
    while stream.advance(&mut records_only)? {}
    stream.finish()
}

/// Folds a log that is held in memory.
#[cfg(test)]
pub fn fold_text<T>(
    log: &str,
    start: impl Fn() -> T,
    step: impl FnMut(&mut T, &Record<'_>),
) -> (T, Reading) {
    let open = || {
        Ok(vec![Input {
            name: "log".into(),
            bytes: Box::new(log.as_bytes()),
        }])
    };
    fold(open, Pick::Last, &|_| true, start, step).unwrap()
}
