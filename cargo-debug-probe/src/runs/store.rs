//! Stored runs: `runs/NAME/` holds `run.json`, `log.jsonl`, and the spool until it is collected.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use debug_probe::__cli::FORMAT;
use serde::Deserialize;

use super::run::Run;
use super::spool;
use crate::exit::problem;
use crate::host::files::{self, Stored};

const RECORD: &str = "run.json";

/// How many runs without a name of the user's are kept.
const UNNAMED_KEPT: usize = 20;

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
        if is_valid(name) {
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
        if is_valid(name) {
            return Ok(self.dir.join(name));
        }
        Err(problem(
            format!("`{}` cannot name a run", name.escape_debug()),
            "use up to 100 letters, digits, `-`, `_` and `.`, starting with a letter or a digit",
        ))
    }

    /// Takes the next name of the form `run-7`, and forgets the oldest such runs.
    pub fn next_name(&self) -> Result<String> {
        let numbered = |name: String| name.strip_prefix("run-")?.parse::<u32>().ok();
        let mut numbers: Vec<u64> = self
            .names()
            .into_iter()
            .filter_map(numbered)
            .map(u64::from)
            .collect();
        numbers.sort_unstable();
        for number in numbers.iter().rev().skip(UNNAMED_KEPT - 1) {
            let dir = self.dir.join(format!("run-{number}"));
            if dir.join(UNNAMED).exists() {
                fs_err::remove_dir_all(dir)?;
            }
        }
        fs_err::create_dir_all(&self.dir)?;
        let mut number = numbers.last().map_or(1, |last| last + 1);
        // Creating the folder claims the name against another `run` that starts at the same moment.
        loop {
            let name = format!("run-{number}");
            match fs_err::create_dir(self.dir.join(&name)) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
                created => {
                    created?;
                    fs_err::write(self.dir.join(&name).join(UNNAMED), "")?;
                    return Ok(name);
                }
            }
        }
    }

    /// Moves a finished run here under a name, in place of any run of that name.
    pub fn adopt(&self, mut stored: StoredRun, name: &str) -> Result<StoredRun> {
        let dir = self.dir_for(name)?;
        files::delete(&dir)?;
        fs_err::create_dir_all(&self.dir)?;
        fs_err::rename(&stored.dir, &dir)?;
        stored.dir = dir;
        stored.run.name = name.into();
        stored.save()?;
        Ok(stored)
    }

    fn names(&self) -> Vec<String> {
        let entries = fs_err::read_dir(&self.dir).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect()
    }
}

/// Marks a run that we named, so that a `--name run-3` of the user's is never forgotten.
const UNNAMED: &str = "unnamed";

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

    /// Whether no probe fired.
    pub fn is_empty(&self) -> bool {
        self.log_path()
            .metadata()
            .map_or(true, |log| log.len() == 0)
    }

    /// Stores this run as started, with no log yet. A run that had its name is set aside until this
    /// one has ended.
    pub(super) fn begin(&self) -> Result<Replaced> {
        let mut aside = OsString::from(".replaced-");
        aside.extend(self.dir.file_name());
        let replaced = Replaced {
            dir: self.dir.clone(),
            aside: self.dir.with_file_name(aside),
        };
        if self.dir.join(RECORD).exists() {
            files::delete(&replaced.aside)?;
            fs_err::rename(&self.dir, &replaced.aside)?;
        }
        if let Some(log) = self.run.log.as_ref().filter(|log| log.is_file()) {
            // Removed, not truncated: an earlier run may share the file.
            fs_err::remove_file(log)?;
        }
        self.save()?;
        Ok(replaced)
    }

    /// Stores this run as ended, with a log of its own even if the next run is sent to the same
    /// file.
    pub(super) fn end(&self, replaced: Replaced) -> Result<()> {
        self.save()?;
        if let Some(log) = self.run.log.as_ref().filter(|log| log.is_file()) {
            fs_err::hard_link(log, self.own_log())
                .or_else(|_| fs_err::copy(log, self.own_log()).map(drop))?;
        }
        files::delete(&replaced.aside)
    }

    /// Where the log is. One that `--log` sent elsewhere is also kept here once the run has ended.
    pub fn log_path(&self) -> PathBuf {
        let own = self.own_log();
        self.run
            .log
            .clone()
            .filter(|_| !own.exists())
            .unwrap_or(own)
    }

    fn own_log(&self) -> PathBuf {
        self.dir.join("log.jsonl")
    }

    pub(super) fn spool(&self) -> PathBuf {
        self.dir.join("spool")
    }
}

/// The run, if any, that a new one took its name from.
pub(super) struct Replaced {
    dir: PathBuf,
    aside: PathBuf,
}

impl Replaced {
    /// A command that could not start costs the user no run.
    pub fn restore(self) -> Result<()> {
        files::delete(&self.dir)?;
        if self.aside.exists() {
            fs_err::rename(self.aside, self.dir)?;
        }
        Ok(())
    }
}

/// Refuses a path for `--log` that holds anything but a log that our probes wrote.
pub fn require_replaceable_log(path: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct FirstRecord {
        format: String,
    }

    let Ok(metadata) = path.symlink_metadata() else {
        return Ok(());
    };
    if metadata.is_file() {
        let mut first = Vec::new();
        BufReader::new(fs_err::File::open(path)?.take(1 << 20)).read_until(b'\n', &mut first)?;
        if first.is_empty()
            || serde_json::from_slice(&first).is_ok_and(|first: FirstRecord| first.format == FORMAT)
        {
            return Ok(());
        }
    }
    Err(problem(
        format!(
            "`{}` exists and is not a debug-probe log, so it will not be overwritten",
            path.display()
        ),
        "give `--log` another path",
    ))
}

fn is_valid(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= 100
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
}
