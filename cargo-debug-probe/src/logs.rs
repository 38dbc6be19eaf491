//! From a `LOG` argument to the records of one run, saying what was read.

pub mod export;
mod find;
pub mod follow;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tempfile::NamedTempFile;

use crate::exit::problem;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::runs::store::StoredRun;
use crate::text::{count, inert};
use crate::trace::read::{self, Input, Pick, Reading};
use crate::trace::record::Record;
use crate::trace::tree::{Store, Tree};

/// A log smaller than this is read before a progress bar could be seen.
const PROGRESS_FROM: u64 = 32 << 20;

/// The arguments of a command that reads one run.
#[derive(Debug, Default, clap::Args)]
pub struct LogArgs {
    /// A run's name, a log's path, or `-` for stdin; several are merged [default: the newest
    /// evidence]
    #[arg(value_name = "LOG")]
    pub logs: Vec<PathBuf>,
    /// Which run to read where a log holds several: its number from 1, `last` or `all`
    #[arg(long = "run", value_name = "WHICH")]
    pub pick: Option<Pick>,
}

/// Evidence that has been found, and can be read any number of times.
pub struct Log {
    /// Such as "run `good`" or "server.jsonl, client.jsonl".
    pub label: String,
    /// Set where this is exactly one run that `run` or `trials` recorded.
    pub stored: Option<StoredRun>,
    pub files: Vec<LogFile>,
    pick: Pick,
}

pub struct LogFile {
    pub path: PathBuf,
    /// As messages name it.
    pub name: String,
    /// A pipe can be read once only, so `path` is a copy of what came through it.
    _copy: Option<NamedTempFile>,
}

impl Log {
    pub fn of_run(stored: StoredRun) -> Result<Self> {
        let file = LogFile {
            path: stored.log()?,
            name: stored.run.name.clone(),
            _copy: None,
        };
        Ok(Self {
            label: format!("run `{}`", stored.run.name),
            stored: Some(stored),
            files: vec![file],
            pick: Pick::All,
        })
    }

    fn of_files(files: Vec<LogFile>, pick: Pick) -> Self {
        let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
        let label = match names.len() {
            ..=4 => names.join(", "),
            all => format!("{} and {} more", names[..3].join(", "), all - 3),
        };
        Self {
            label,
            stored: None,
            files,
            pick,
        }
    }

    /// Streams the run's calls, events and branches through `step`. `start` may be called twice:
    /// see [`read::fold`].
    ///
    /// With a console, it shows progress, says what it read, and warns of damage and truncation.
    pub fn fold<T>(
        &self,
        console: Option<&Console>,
        start: impl Fn() -> T,
        step: impl FnMut(&mut T, &Record<'_>),
    ) -> Result<(T, Reading)> {
        let progress = self.progress(console);
        let folded = read::fold(|| self.open(&progress), self.pick, start, step);
        progress.finish_and_clear();
        if let (Some(console), Ok((_, reading))) = (console, &folded) {
            self.announce(console, reading);
        }
        folded
    }

    /// Reads the whole run into memory.
    pub fn tree(&self, console: Option<&Console>) -> Result<(Tree, Reading)> {
        let (store, reading) = self.fold(console, Store::default, Store::push)?;
        Ok((Tree::new(store), reading))
    }

    /// Says what was read, and what could not be.
    pub fn announce(&self, console: &Console, reading: &Reading) {
        let label = inert(&self.label);
        let records = count(reading.records as usize, "record");
        let processes = count(reading.processes.len(), "process");
        console.status("Read", format_args!("{label}: {records} from {processes}"));
        if reading.chosen.len() < reading.runs
            && let Some((began, _)) = reading.span()
        {
            let chosen: Vec<_> = reading.chosen.iter().map(usize::to_string).collect();
            let chosen = chosen.join(" and ");
            let runs = count(reading.runs, "run");
            let file = inert(&self.files[0].name);
            let choice = format!(
                "run {chosen} of {runs}, begun {began}; `--run N` or `{file}@N` reads another, \
                 `--run all` every one"
            );
            console.status("Chose", choice);
        }
        for warning in reading.warnings() {
            console.warn(inert(&warning));
        }
    }

    fn progress(&self, console: Option<&Console>) -> ProgressBar {
        let size_of = |file: &LogFile| file.path.metadata().map_or(0, |found| found.len());
        let size = self.files.iter().map(size_of).sum();
        match console {
            Some(console) if size >= PROGRESS_FROM => console.progress("Reading", size),
            _ => ProgressBar::hidden(),
        }
    }

    fn open(&self, progress: &ProgressBar) -> Result<Vec<Input<'static>>> {
        progress.set_position(0);
        let open = |file: &LogFile| {
            let bytes: Box<dyn io::Read> = match fs_err::File::open(&file.path) {
                // A run in which no probe fired may have no log at all.
                Err(error) if error.kind() == io::ErrorKind::NotFound && self.stored.is_some() => {
                    Box::new(io::empty())
                }
                opened => Box::new(progress.wrap_read(opened?)),
            };
            Ok(Input {
                name: file.name.clone(),
                bytes,
            })
        };
        self.files.iter().map(open).collect()
    }
}

impl LogFile {
    fn at(path: PathBuf, workspace: &Workspace) -> Result<Self> {
        let name = workspace.relative(&path);
        if path.is_file() {
            Ok(Self {
                path,
                name,
                _copy: None,
            })
        } else {
            Self::copy_of(fs_err::File::open(path)?, name)
        }
    }

    fn stdin() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Err(problem(
                "`-` reads a log from stdin, which is a terminal",
                "pipe a log in, or name its file",
            ));
        }
        Self::copy_of(io::stdin().lock(), "stdin".into())
    }

    fn copy_of(mut pipe: impl io::Read, name: String) -> Result<Self> {
        let copy = NamedTempFile::new()
            .and_then(|mut copy| io::copy(&mut pipe, copy.as_file_mut()).map(|_| copy));
        let copy = copy.with_context(|| format!("cannot copy {name} to a temporary file"))?;
        Ok(Self {
            path: copy.path().into(),
            name,
            _copy: Some(copy),
        })
    }
}
