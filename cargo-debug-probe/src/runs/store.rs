//! Stored runs: `runs/NAME/` holds `run.json`, `log.jsonl`, and the spool until it is collected.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::run::Run;
use super::spool;
use crate::exit::problem;
use crate::host::files::lock::FileLock;
use crate::host::files::replace::relocate;
use crate::host::files::{self, Stored};

const RECORD: &str = "run.json";
/// A file that marks a run that we named, so that a `--name run-3` of the user's is never deleted.
const UNNAMED: &str = "unnamed";
/// How many runs without a name of the user's are kept.
const UNNAMED_KEPT: usize = 20;
const LONGEST_NAME: usize = 100;
/// While a run goes on, the file that `--log` replaced has this name in the run's folder.
const REPLACED_LOG: &str = "replaced-log";

impl Stored for Run {
    const FORMAT: &'static str = "debug-probe-run/1";
}

/// The runs of one hunt.
pub struct Runs {
    dir: PathBuf,
}

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub dir: PathBuf,
    pub run: Run,
}

impl Runs {
    /// `hunt` is the workspace's state folder, or a copy that `strip` archived. It need not exist.
    pub fn of(hunt: &Path) -> Self {
        Self {
            dir: hunt.join("runs"),
        }
    }

    pub fn get(&self, name: &str) -> Result<Option<StoredRun>> {
        if is_valid_name(name) {
            StoredRun::open(self.dir.join(name))
        } else {
            Ok(None)
        }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<StoredRun>> {
        let mut runs = Vec::new();
        for name in self.names() {
            runs.extend(self.get(&name)?);
        }
        runs.sort_by_key(|stored| stored.run.started);
        Ok(runs)
    }

    /// The folder for a run of this name, which need not exist yet.
    pub fn dir_for(&self, name: &str) -> Result<PathBuf> {
        require_valid_name(name)?;
        Ok(self.dir.join(name))
    }

    /// Ends the right of earlier runs to write to this log. It is an error if one is still going.
    pub fn take_log(&self, log: &Path) -> Result<()> {
        let log = std::path::absolute(log)?;
        for stored in self.list().unwrap_or_default() {
            if stored.run.log.as_ref() == Some(&log) {
                let _turn = take_turn(&stored.dir)?;
                files::delete(&stored.permit())?;
            }
        }
        Ok(())
    }

    /// Keeps a log that is about to be replaced and that none of these runs wrote, since it may be
    /// somebody's only copy. Gives its new place.
    pub fn keep_foreign_log(&self, log: &Path) -> Result<Option<PathBuf>> {
        let log = std::path::absolute(log)?;
        let size = |path: &Path| path.metadata().map_or(0, |found| found.len());
        let is_its_copy = |stored: &StoredRun| {
            stored.run.log.as_ref() == Some(&log) && size(&stored.own_log()) == size(&log)
        };
        if size(&log) == 0 || self.list().unwrap_or_default().iter().any(is_its_copy) {
            return Ok(None);
        }
        let folder = self.dir.with_file_name("replaced");
        files::create_folder(&folder)?;
        let kept = files::vacant(&folder.join(log.file_name().unwrap_or_default()));
        files::link_or_copy(&log, &kept)?;
        Ok(Some(kept))
    }

    /// Takes the next name of the form `run-7`, and deletes the oldest such runs.
    pub fn next_name(&self) -> Result<String> {
        let numbers = self.numbers();
        for number in numbers.iter().rev().skip(UNNAMED_KEPT - 1) {
            let dir = self.dir.join(format!("run-{number}"));
            if dir.join(UNNAMED).exists() && take_turn(&dir).is_ok() {
                files::delete(&dir)?;
            }
        }
        files::create_folder(&self.dir)?;
        let mut number = numbers.last().map_or(1, |last| last + 1);
        loop {
            let name = format!("run-{number}");
            let dir = self.dir.join(&name);
            // Creating the folder takes the name, against a `run` that starts at the same moment.
            if files::create_new_folder(&dir)? {
                files::create_empty(&dir.join(UNNAMED))?;
                return Ok(name);
            }
            number += 1;
        }
    }

    /// Moves a finished run here under a name, in place of any run of that name.
    pub fn adopt(&self, mut stored: StoredRun, name: &str) -> Result<StoredRun> {
        let dir = self.dir_for(name)?;
        let _turn = take_turn(&dir)?;
        files::delete(&dir)?;
        files::rename(&stored.dir, &dir)?;
        stored.dir = dir;
        stored.run.name = name.into();
        stored.save()?;
        Ok(stored)
    }

    /// The same under the next name of the form `run-7`.
    pub fn adopt_unnamed(&self, stored: StoredRun) -> Result<StoredRun> {
        let adopted = self.adopt(stored, &self.next_name()?)?;
        files::create_empty(&adopted.dir.join(UNNAMED))?;
        Ok(adopted)
    }

    fn names(&self) -> Vec<String> {
        files::entries(&self.dir)
            .iter()
            .filter_map(|path| path.file_name()?.to_str())
            .map(String::from)
            .collect()
    }

    /// The numbers in the names of the form `run-7`, lowest first.
    fn numbers(&self) -> Vec<u64> {
        let mut numbers: Vec<_> = self
            .names()
            .iter()
            .filter_map(|name| name.strip_prefix("run-")?.parse::<u32>().ok())
            .map(u64::from)
            .collect();
        numbers.sort_unstable();
        numbers
    }
}

impl StoredRun {
    pub fn open(dir: PathBuf) -> Result<Option<Self>> {
        Ok(files::load(&dir.join(RECORD))?.map(|run| Self { dir, run }))
    }

    pub fn save(&self) -> Result<()> {
        files::store(&self.dir.join(RECORD), &self.run)
    }

    /// The run's log, complete with whatever was still in its spool.
    pub fn log(&self) -> Result<PathBuf> {
        let log = self.log_path();
        spool::recover(&log, &self.spool())?;
        Ok(log)
    }

    /// Whether it is being recorded now. A run that was cut off has no end either.
    pub fn is_going(&self) -> bool {
        self.run.end.is_none() && spool::is_collecting(&self.spool())
    }

    /// Whether no probe fired.
    pub fn is_empty(&self) -> bool {
        self.log_path()
            .metadata()
            .map_or(true, |log| log.len() == 0)
    }

    /// Stores this run as started, with no log yet. A run that had its name is set aside until this
    /// one has ended.
    pub(super) fn begin(&self) -> Result<Replaced> {
        let replaced = Replaced {
            _turn: take_turn(&self.dir)?,
            dir: self.dir.clone(),
            aside: beside(&self.dir, ".replaced-"),
            log: self.run.log.clone(),
        };
        if self.dir.join(RECORD).exists() {
            files::delete(&replaced.aside)?;
            files::rename(&self.dir, &replaced.aside)?;
        }
        self.save()?;
        files::create_empty(&self.permit())?;
        if let Some(log) = self.outside_log() {
            // Moved, not truncated: an earlier run may share the file.
            relocate(log, &self.dir.join(REPLACED_LOG))?;
        }
        Ok(replaced)
    }

    /// Stores this run as ended, with a log of its own even if the next run is sent to the same
    /// file.
    pub(super) fn end(&self, replaced: Replaced) -> Result<()> {
        self.save()?;
        if let Some(log) = self.outside_log() {
            files::link_or_copy(log, &self.own_log())?;
        }
        files::delete(&self.dir.join(REPLACED_LOG))?;
        files::delete(&replaced.aside)
    }

    /// The run's processes may open its log while this file exists. So one that lives on cannot
    /// add to a later run, or bring back a folder that `strip` has removed.
    pub(super) fn permit(&self) -> PathBuf {
        let id = self.run.id.as_deref().unwrap_or_default();
        self.dir.join(format!("permit-{id}"))
    }

    /// Where the log is. One that `--log` sent elsewhere is also kept here once the run has ended.
    pub fn log_path(&self) -> PathBuf {
        let own = self.own_log();
        match &self.run.log {
            Some(outside) if !own.exists() => outside.clone(),
            _ => own,
        }
    }

    /// Where the user expects the log: where `--log` sent it, or else in the run's folder.
    pub fn shown_log(&self) -> PathBuf {
        self.run.log.clone().unwrap_or_else(|| self.own_log())
    }

    /// The file that `--log` named, if it exists.
    fn outside_log(&self) -> Option<&Path> {
        self.run.log.as_deref().filter(|log| log.is_file())
    }

    fn own_log(&self) -> PathBuf {
        self.dir.join("log.jsonl")
    }

    pub(super) fn spool(&self) -> PathBuf {
        self.dir.join("spool")
    }
}

/// The run and the log, if any, whose places a new run took.
pub(super) struct Replaced {
    dir: PathBuf,
    aside: PathBuf,
    log: Option<PathBuf>,
    _turn: FileLock,
}

impl Replaced {
    /// Puts them back, because the new run's command could not start.
    pub fn restore(self) -> Result<()> {
        if let Some(log) = &self.log {
            files::delete(log)?;
            let earlier = self.dir.join(REPLACED_LOG);
            if earlier.exists() {
                relocate(&earlier, log)?;
            }
        }
        files::delete(&self.dir)?;
        if self.aside.exists() {
            files::rename(&self.aside, &self.dir)?;
        }
        Ok(())
    }
}

/// The right to record in a run's folder, or to replace it.
fn take_turn(dir: &Path) -> Result<FileLock> {
    files::create_folder(&dir.with_file_name(""))?;
    FileLock::try_take(&beside(dir, ".recording-"))?.ok_or_else(|| {
        let name = dir.file_name().unwrap_or_default().display();
        problem(
            format!("another run is recording as `{name}`"),
            "wait for it to end, or give this run a `--name` and a `--log` of its own",
        )
    })
}

fn beside(dir: &Path, prefix: &str) -> PathBuf {
    let mut name = OsString::from(prefix);
    name.extend(dir.file_name());
    dir.with_file_name(name)
}

pub fn require_valid_name(name: &str) -> Result<()> {
    if is_valid_name(name) {
        return Ok(());
    }
    Err(problem(
        format!("`{}` cannot name a run", name.escape_debug()),
        "use up to 100 letters, digits, `-`, `_` and `.`, starting with a letter or a digit",
    ))
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= LONGEST_NAME
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
}
