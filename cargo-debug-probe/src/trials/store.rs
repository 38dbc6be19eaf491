//! Stored trials: `trials/NAME/` holds `trials.json`, and a numbered folder for each run.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::Result;
use chrono::Utc;

use super::Trials;
use super::by_result::{ByResult, TrialResult};
use super::observe::Observations;
use super::plan::{FIRST_ARM, Plan};
use super::rank::{RankFinding, rank};
use super::summary::Summary;
use crate::archive;
use crate::exit::problem;
use crate::host::files::{self, Stored};
use crate::host::process::Status;
use crate::host::workspace::Workspace;
use crate::runs::store::{Runs, StoredRun};
use crate::text::limit::Limit;
use crate::text::shell;

const FOLDER: &str = "trials";
const PREFIX: &str = "trials-";
const RECORD: &str = "trials.json";

impl Stored for Trials {
    const FORMAT: &'static str = "debug-probe-trials/1";
}

pub struct StoredTrials {
    /// The state folder, or a copy of it that `strip` archived.
    hunt: PathBuf,
    pub trials: Trials,
}

impl StoredTrials {
    /// Writes down a plan under the next free name. No set is ever replaced, so none can be quietly
    /// run again.
    pub fn register(hunt: &Path, plan: Plan) -> Result<Self> {
        let folder = hunt.join(FOLDER);
        files::create_folder(&folder)?;
        let mut number = last_number(hunt).map_or(1, |last| last + 1);
        while !files::create_new_folder(&folder.join(name_of(number)))? {
            number += 1;
        }
        let stored = Self {
            hunt: hunt.into(),
            trials: Trials::new(name_of(number), Utc::now(), plan),
        };
        stored.save()?;
        Ok(stored)
    }

    /// The set of this name, or else the newest, from the latest hunt that has trials.
    pub fn open(workspace: &Workspace, name: Option<&str>) -> Result<Self> {
        let mut hunts = vec![workspace.state_dir()];
        hunts.extend(archive::hunts(workspace)?);
        for hunt in hunts {
            if let Some(newest) = last_number(&hunt) {
                return Self::open_in(hunt, name, &name_of(newest));
            }
        }
        Err(problem(
            "no trials have been recorded",
            "run some, as with `cargo debug-probe trials --probe . -- cargo test`",
        ))
    }

    /// Every set of a hunt that can be read.
    pub fn all_in(hunt: &Path) -> Vec<Trials> {
        let names = (1..=last_number(hunt).unwrap_or(0)).map(name_of);
        let sets = names.filter_map(|name| Self::open_in(hunt.into(), None, &name).ok());
        sets.map(|stored| stored.trials).collect()
    }

    fn open_in(hunt: PathBuf, name: Option<&str>, newest: &str) -> Result<Self> {
        let name = name.unwrap_or(newest);
        let path = record_path(&hunt, name);
        let Some(trials) = files::load::<Trials>(&path)? else {
            return Err(problem(
                format!("there are no trials named `{name}`"),
                format!("the newest are `{newest}`"),
            ));
        };
        if !trials.is_consistent() {
            let path = path.display();
            return Err(problem(
                format!("`{path}` is damaged: its plan is not one that can be run"),
                "move it away and try again",
            ));
        }
        Ok(Self { hunt, trials })
    }

    /// It lists up to `limit` suspects.
    pub fn summary(&self, workspace: &Workspace, limit: Limit) -> Summary<'_> {
        let hunt = workspace.relative(&self.hunt);
        let record = workspace.relative(&self.path());
        Summary::new(&self.trials, hunt, record, limit)
    }

    /// Spells out the command that repeats a shaken failure. `flags` chose the probes.
    pub fn note_how_to_repeat(&mut self, flags: &[String]) {
        let Trials {
            plan, runs, shaken, ..
        } = &mut self.trials;
        let Some(order) = shaken.as_mut().and_then(|it| it.order.as_mut()) else {
            return;
        };
        let mut words = Vec::from_iter(flags.iter().map(|flag| shell::quoted(flag)));
        let last_hang = runs.iter().rfind(|trial| trial.status == Status::TimedOut);
        words.extend(last_hang.map(|it| format!("--timeout={}s", it.duration_ms.div_ceil(1000))));
        words.push(format!("--schedule={}", order.schedule));
        let command = &plan.arms[FIRST_ARM].command;
        order.repeat = format!("cargo debug-probe run {} -- {command}", words.join(" "));
    }

    /// Ranks the runs, keeps a passing and a failing one for `diff`, and saves the result. Gives
    /// the logs of the kept runs.
    pub fn finish(&mut self, observations: &Observations) -> Result<Vec<PathBuf>> {
        let mut contrast = None;
        if self.trials.plan.is_ranked() {
            let ranked = rank(observations, self.trials.plan.level);
            self.trials.ranking = Some(ranked.ranking);
            contrast = ranked.contrast;
        }
        if let (Some(shaken), Some(ranking)) = (&self.trials.shaken, &mut self.trials.ranking)
            && let Some(order) = &shaken.order
        {
            // The delays set these runs apart in many ways, of which only one was put to the test.
            ranking.suspects = order.suspects(self.trials.plan.level);
            ranking.finding = match ranking.suspects.is_empty() {
                true => RankFinding::Chance,
                false => RankFinding::Suspects,
            };
            contrast = (order.failing_trial).map(|failing| ByResult {
                passing: 0,
                failing,
            });
            contrast = contrast.filter(|_| self.trials.runs[0].result() == TrialResult::Passed);
        }
        let mut logs = Vec::new();
        for result in [TrialResult::Passed, TrialResult::Failed] {
            let preferred = contrast.map(|trials| trials[result]);
            if let Some(run) = self.keep(result, preferred)? {
                logs.push(run.log_path());
            }
        }
        self.save()?;
        Ok(logs)
    }

    pub(super) fn save(&self) -> Result<()> {
        files::store(&self.path(), &self.trials)
    }

    pub(super) fn run_dir(&self, number: usize) -> PathBuf {
        self.path().with_file_name(number.to_string())
    }

    /// A run's folder, as the record spells it.
    pub(super) fn relative(&self, dir: &Path) -> String {
        let dir = dir.strip_prefix(&self.hunt).unwrap_or(dir);
        dir.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    /// Makes a named run of the `preferred` trial if its log is there, or else of the first trial
    /// with this result.
    fn keep(&mut self, result: TrialResult, preferred: Option<usize>) -> Result<Option<StoredRun>> {
        let has_log = |&index: &usize| matches!(self.run(index), Ok(Some(run)) if !run.is_empty());
        let mut trials = self.trials.runs.iter();
        let first = trials.position(|trial| trial.result() == result);
        let Some(index) = preferred.filter(has_log).or(first) else {
            return Ok(None);
        };
        let Some(run) = self.run(index)? else {
            return Ok(None);
        };

        let (suffix, kept_name) = match result {
            TrialResult::Passed => ("pass", &mut self.trials.passing_run),
            TrialResult::Failed => ("fail", &mut self.trials.failing_run),
        };
        let name = format!("{}-{suffix}", self.trials.name);
        let run = Runs::of(&self.hunt).adopt(run, &name)?;
        *kept_name = Some(name);
        self.trials.runs[index].dir = self.relative(&run.dir);
        Ok(Some(run))
    }

    fn run(&self, index: usize) -> Result<Option<StoredRun>> {
        StoredRun::open(self.hunt.join(&self.trials.runs[index].dir))
    }

    fn path(&self) -> PathBuf {
        record_path(&self.hunt, &self.trials.name)
    }
}

fn record_path(hunt: &Path, name: &str) -> PathBuf {
    hunt.join(FOLDER).join(name).join(RECORD)
}

fn name_of(number: u64) -> String {
    format!("{PREFIX}{number}")
}

/// The number of a hunt's newest set.
fn last_number(hunt: &Path) -> Option<u64> {
    let number_of = |path: &PathBuf| {
        let name = path.file_name()?.to_str()?;
        name.strip_prefix(PREFIX)?.parse::<u32>().ok()
    };
    let sets = files::entries(&hunt.join(FOLDER));
    sets.iter().filter_map(number_of).max().map(u64::from)
}
