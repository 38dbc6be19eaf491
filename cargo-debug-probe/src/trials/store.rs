//! Stored trials: `trials/NAME/` holds `trials.json`, and a numbered folder for each run.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Utc;

use super::{Plan, Trials};
use crate::archive;
use crate::exit::problem;
use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;
use crate::runs::store::{Runs, StoredRun};

const FOLDER: &str = "trials";
const PREFIX: &str = "trials-";
const RECORD: &str = "trials.json";

impl Stored for Trials {
    const FORMAT: &'static str = "debug-probe-trials/1";
}

pub struct StoredTrials {
    pub hunt: PathBuf,
    pub trials: Trials,
}

impl StoredTrials {
    /// Writes down a plan under the next free name. No set is ever replaced, so none can be quietly
    /// run again.
    pub fn register(hunt: &Path, plan: Plan) -> Result<Self> {
        fs_err::create_dir_all(hunt.join(FOLDER))?;
        let mut number = last_number(hunt).map_or(1, |last| u64::from(last) + 1);
        while let Err(error) =
            fs_err::create_dir(hunt.join(FOLDER).join(format!("{PREFIX}{number}")))
        {
            if error.kind() != ErrorKind::AlreadyExists {
                return Err(error.into());
            }
            number += 1;
        }
        let stored = Self {
            hunt: hunt.into(),
            trials: Trials::new(format!("{PREFIX}{number}"), Utc::now(), plan),
        };
        stored.save()?;
        Ok(stored)
    }

    /// The set of this name, or else the newest, from the latest hunt that has trials. `strip` may
    /// have archived it.
    pub fn open(workspace: &Workspace, name: Option<&str>) -> Result<Self> {
        let mut hunts = [workspace.state_dir()]
            .into_iter()
            .chain(archive::hunts(workspace)?);
        let Some((newest, hunt)) =
            hunts.find_map(|hunt| Some((format!("{PREFIX}{}", last_number(&hunt)?), hunt)))
        else {
            return Err(problem(
                "no trials have been recorded",
                "run some with `cargo debug-probe trials -- COMMAND`",
            ));
        };
        let name = name.unwrap_or(&newest);
        let path = hunt.join(FOLDER).join(name).join(RECORD);
        let Some(trials) = files::load::<Trials>(&path)? else {
            return Err(problem(
                format!("there are no trials named `{name}`"),
                format!("the newest are `{newest}`"),
            ));
        };
        if !trials.is_consistent() {
            let message = format!(
                "`{}` is damaged: its plan is not one that can be run",
                path.display()
            );
            return Err(problem(message, "move it away and try again"));
        }
        Ok(Self { hunt, trials })
    }

    pub fn path(&self) -> PathBuf {
        self.hunt.join(FOLDER).join(&self.trials.name).join(RECORD)
    }

    pub fn save(&self) -> Result<()> {
        files::store(&self.path(), &self.trials)
    }

    /// Names a passing and a failing run for `diff`: the `preferred` ones if their logs are there,
    /// else the first.
    pub fn keep_pair(&mut self, preferred: Option<[usize; 2]>) -> Result<Vec<StoredRun>> {
        let mut kept = Vec::new();
        for (side, suffix) in ["pass", "fail"].into_iter().enumerate() {
            let first = self
                .trials
                .runs
                .iter()
                .position(|trial| trial.status.success() == (side == 0));
            let has_log = |index: &usize| {
                self.run(*index)
                    .is_ok_and(|run| run.is_some_and(|run| !run.is_empty()))
            };
            let Some(index) = preferred.map(|pair| pair[side]).filter(has_log).or(first) else {
                continue;
            };
            let Some(run) = self.run(index)? else {
                continue;
            };
            let name = format!("{}-{suffix}", self.trials.name);
            let run = Runs::of(&self.hunt).adopt(run, &name)?;
            self.trials.runs[index].dir = self.relative(&run.dir);
            *(if side == 0 {
                &mut self.trials.passing_run
            } else {
                &mut self.trials.failing_run
            }) = Some(name);
            kept.push(run);
        }
        Ok(kept)
    }

    fn run(&self, index: usize) -> Result<Option<StoredRun>> {
        StoredRun::open(self.hunt.join(&self.trials.runs[index].dir))
    }

    pub(super) fn next_run_dir(&self) -> PathBuf {
        self.path()
            .with_file_name((self.trials.runs.len() + 1).to_string())
    }

    pub(super) fn relative(&self, dir: &Path) -> String {
        dir.strip_prefix(&self.hunt)
            .unwrap_or(dir)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }
}

fn last_number(hunt: &Path) -> Option<u32> {
    let entries = fs_err::read_dir(hunt.join(FOLDER)).ok()?.flatten();
    entries
        .filter_map(|entry| {
            entry
                .file_name()
                .to_str()?
                .strip_prefix(PREFIX)?
                .parse()
                .ok()
        })
        .max()
}
