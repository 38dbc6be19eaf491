//! From a `LOG` argument to the records of one run, saying what was read.

mod file;
mod find;
pub mod follow;
pub mod sources;

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::ProgressBar;

pub use self::file::LogFile;
use crate::host::console::Console;
use crate::host::process::{is_running, programs_with_variable};
use crate::host::workspace::Workspace;
use crate::runs::store::StoredRun;
use crate::text::{count, inert, shell};
use crate::trace::read::{self, Input, Pick, Process, Reading};
use crate::trace::record::Record;
use crate::trace::tree::{Store, Tree};
use debug_probe::__cli::{env, marker};

/// A log smaller than this is read before a progress bar could be seen.
const PROGRESS_FROM: u64 = 32 << 20;

/// A build starts it as a daemon, and it runs none of the user's code.
const COMPILER_CACHE: &str = "sccache";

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

impl LogArgs {
    /// The same arguments for another command, each after a space.
    pub fn words(&self) -> String {
        let word = |log: &PathBuf| format!(" {}", shell::quoted(&log.to_string_lossy()));
        let pick = self.pick.map(|pick| match pick {
            Pick::Last | Pick::LastOfEach => " --run last".into(),
            Pick::Number(number) => format!(" --run {number}"),
            Pick::All => " --run all".into(),
        });
        self.logs.iter().map(word).chain(pick).collect()
    }
}

/// Evidence that has been found, and can be read any number of times.
pub struct Log {
    /// Such as "run `good`" or "server.jsonl, client.jsonl".
    pub label: String,
    /// Set where this is exactly one run that `run` or `trials` recorded.
    pub stored: Option<StoredRun>,
    pub files: Vec<LogFile>,
    pub pick: Pick,
}

impl Log {
    pub fn of_run(stored: StoredRun) -> Result<Self> {
        let file = LogFile::named(stored.log()?, stored.run.name.clone());
        Ok(Self {
            label: format!("run `{}`", stored.run.name),
            stored: Some(stored),
            files: vec![file],
            pick: Pick::All,
        })
    }

    /// The command that would record it again from the working directory, if that is known.
    pub fn command_line(&self, workspace: &Workspace) -> Option<String> {
        let run = &self.stored.as_ref()?.run;
        let here = dunce::canonicalize(".").ok()?;
        let is_here = dunce::canonicalize(workspace.root.join(&run.cwd)).ok()? == here;
        Some(run.command_line()).filter(|line| is_here && !line.contains(marker::REDACTED))
    }

    /// Has every reading of a run that is still going take the same file, though the run may put a
    /// shorter one in its place.
    pub fn pinned(mut self) -> Self {
        if self.stored.as_ref().is_some_and(StoredRun::is_going) {
            self.files.iter_mut().for_each(LogFile::pin);
        }
        self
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
        let open = || self.open(&progress);
        let belongs = |process: &Process| self.has_process(process);
        let folded = read::fold(open, self.pick, &belongs, start, step);
        progress.finish_and_clear();
        if let (Some(console), Ok((_, reading))) = (console, &folded) {
            self.announce(console, reading);
        }
        folded
    }

    /// For each file, the stored run that it is the log of, if there is one.
    pub fn runs(&self) -> Vec<Option<StoredRun>> {
        if self.stored.is_some() {
            return vec![self.stored.clone()];
        }
        let run_of = |file: &LogFile| {
            let stored = StoredRun::open(file.path.parent()?.to_owned()).ok()??;
            (stored.log_path() == file.path).then_some(stored)
        };
        self.files.iter().map(run_of).collect()
    }

    /// Whether the two are the same records, however each was named.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let real_paths = |log: &Self| -> Option<Vec<_>> {
            let paths = log.files.iter().map(|file| file.path.canonicalize().ok());
            paths.collect()
        };
        let is_whole = |log: &Self| log.stored.is_some();
        let paths = real_paths(self);
        paths.is_some()
            && paths == real_paths(other)
            && (self.pick == other.pick || is_whole(self) || is_whole(other))
    }

    /// A file that `run --log` named is open to anyone, also after the run has ended.
    fn has_process(&self, process: &Process) -> bool {
        let run = self.stored.as_ref().map(|stored| &stored.run);
        run.filter(|run| run.log.is_some())
            .is_none_or(|run| run.may_have_started(process.run.as_deref(), process.first.to_utc()))
    }

    /// Why this log may not hold all that the run did, or will do.
    pub fn why_unfinished(&self, reading: &Reading) -> Option<String> {
        let label = &self.label;
        match self.stored.as_ref().map(|stored| &stored.run.end) {
            Some(None) => return Some(format!("{label} is still going, or was cut off")),
            Some(Some(end)) if end.lost_records => {
                return Some(format!("some records of {label} could not be written"));
            }
            _ => {}
        }
        let is_alive = |process: &&Process| match (process.pid, &process.exe) {
            (Some(pid), Some(exe)) => is_running(pid, exe.as_ref()),
            _ => false,
        };
        if let Some(alive) = reading.processes.iter().find(is_alive) {
            return Some(format!("{} is still running", alive.label()));
        }
        // A process that has recorded nothing may yet do so, or start one that does.
        let id = self.stored.as_ref()?.run.id.as_ref()?;
        let mut programs = programs_with_variable(&format!("{}={id}", env::RUN)).into_iter();
        let alive = programs.find(|program| !program.ends_with(COMPILER_CACHE))?;
        let alive = alive.display();
        Some(format!(
            "`{alive}`, which {label} started, is still running"
        ))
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
            let file = shell::quoted(&self.files[0].name);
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

    /// The size of its files.
    pub fn bytes(&self) -> u64 {
        let size_of = |file: &LogFile| {
            let found = file.open().and_then(|file| file.metadata());
            found.map_or(0, |found| found.len())
        };
        self.files.iter().map(size_of).sum()
    }

    fn progress(&self, console: Option<&Console>) -> ProgressBar {
        let size = self.bytes();
        match console {
            Some(console) if size >= PROGRESS_FROM => console.progress("Reading", size),
            _ => ProgressBar::hidden(),
        }
    }

    fn open(&self, progress: &ProgressBar) -> Result<Vec<Input<'static>>> {
        progress.set_position(0);
        let open = |file: &LogFile| {
            let bytes: Box<dyn io::Read> = match file.open() {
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
