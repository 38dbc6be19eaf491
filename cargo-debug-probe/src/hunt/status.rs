//! Where the hunt in a workspace stands, and what comes next.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::claim::Origin;
use super::claims::Claims;
use crate::hook;
use crate::host::git::Repo;
use crate::host::process::Status;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::logs::Log;
use crate::runs::store::{Runs, StoredRun};
use crate::verify::outdated::is_edited_since;

#[derive(Serialize)]
pub struct Overview {
    /// How many in each file.
    pub probes: BTreeMap<String, usize>,
    /// The manifests that name the runtime.
    pub dependency: Vec<String>,
    /// Those outside stored runs.
    pub logs: Vec<String>,
    /// Oldest first.
    pub runs: Vec<RunLine>,
    pub hook: HookState,
    /// `check` would find nothing.
    pub clean: bool,
    /// The command of a failing test, if the code has been edited since it ran and no proof is newer.
    #[serde(skip)]
    unproven: Option<String>,
}

#[derive(Serialize)]
pub struct RunLine {
    pub name: String,
    pub command: String,
    pub status: Option<Status>,
    /// The flags that asked for probes at build time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HookState {
    NoGit,
    Absent,
    Refuses,
    Strips,
}

/// How far the hunt has come, which decides the next step.
#[derive(Debug, PartialEq, Eq)]
pub enum Stage<'a> {
    NotBegun,
    /// Something of ours is in the tree, but no probe.
    NoProbes,
    NotRun,
    /// It has been edited since this command failed, perhaps to fix it.
    Edited {
        command: &'a str,
    },
    /// There is a log, but no pair of runs to compare.
    Recorded,
    /// The newest run that passed, and the newest that did not.
    Comparable {
        good: &'a str,
        bad: &'a str,
    },
}

impl Overview {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let survey = scan::work_tree(workspace, false)?;
        let hook = HookState::of(workspace)?;
        let runs = Runs::of(&workspace.state_dir()).list()?;
        let mut probes = BTreeMap::new();
        for source in &survey.sources {
            let count = source
                .found
                .probes
                .iter()
                .filter(|probe| probe.kind.records())
                .count();
            if count > 0 {
                probes.insert(workspace.relative(&source.path), count);
            }
        }
        Ok(Self {
            probes,
            dependency: survey
                .manifests
                .iter()
                .map(|manifest| workspace.relative(&manifest.path))
                .collect(),
            logs: survey
                .logs
                .iter()
                .map(|log| workspace.relative(&log.path))
                .collect(),
            runs: runs.iter().map(RunLine::of).collect(),
            hook,
            clean: survey.is_clean(),
            unproven: runs.last().and_then(|newest| unproven(newest, workspace)),
        })
    }

    pub fn stage(&self) -> Stage<'_> {
        if self.clean {
            return Stage::NotBegun;
        }
        if self.probes.is_empty() && self.runs.iter().all(|run| run.plan.is_empty()) {
            return Stage::NoProbes;
        }
        if self.runs.is_empty() && self.logs.is_empty() {
            return Stage::NotRun;
        }
        if let Some(command) = &self.unproven {
            return Stage::Edited { command };
        }
        let good = self.runs.iter().rfind(|run| run.passed() == Some(true));
        let bad = self.runs.iter().rfind(|run| run.passed() == Some(false));
        match (good, bad) {
            (Some(good), Some(bad)) => Stage::Comparable {
                good: &good.name,
                bad: &bad.name,
            },
            _ => Stage::Recorded,
        }
    }
}

fn unproven(newest: &StoredRun, workspace: &Workspace) -> Option<String> {
    if !newest.run.failed() {
        return None;
    }
    let log = Log::of_run(newest.clone()).ok()?;
    let claims = Claims::of(&workspace.state_dir()).list().ok()?;
    let mut later = claims.iter().filter(|it| it.recorded > newest.run.started);
    let has_proof = later.any(|claim| claim.origin() == Origin::Prove);
    (log.command_line(workspace)).filter(|_| !has_proof && is_edited_since(workspace, &log))
}

impl RunLine {
    fn of(stored: &StoredRun) -> Self {
        let run = &stored.run;
        Self {
            name: run.name.clone(),
            command: run.command_line(),
            status: run.status(),
            plan: stored.plan(),
        }
    }

    /// `None` until it has ended.
    fn passed(&self) -> Option<bool> {
        self.status.map(Status::success)
    }
}

impl HookState {
    fn of(workspace: &Workspace) -> Result<Self> {
        let Some(repo) = Repo::find(&workspace.root)? else {
            return Ok(Self::NoGit);
        };
        Ok(match hook::state(&repo)? {
            None => Self::Absent,
            Some(hook::Mode::Refuse) => Self::Refuses,
            Some(hook::Mode::Strip) => Self::Strips,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(name: &str, status: Option<Status>) -> RunLine {
        RunLine {
            name: name.into(),
            command: "cargo test".into(),
            status,
            plan: Vec::new(),
        }
    }

    #[test]
    fn the_stage_follows_the_probes_and_the_runs_that_have_ended() {
        let mut overview = Overview {
            probes: BTreeMap::new(),
            dependency: Vec::new(),
            logs: Vec::new(),
            runs: Vec::new(),
            hook: HookState::NoGit,
            clean: true,
            unproven: None,
        };
        assert_eq!(overview.stage(), Stage::NotBegun);
        overview.clean = false;
        assert_eq!(overview.stage(), Stage::NoProbes);
        overview.probes.insert("src/lib.rs".into(), 1);
        assert_eq!(overview.stage(), Stage::NotRun);
        overview.runs.push(run("a", Some(Status::Exited(0))));
        overview.runs.push(run("b", None));
        assert_eq!(overview.stage(), Stage::Recorded);
        overview.runs.push(run("c", Some(Status::Exited(1))));
        overview.runs.push(run("d", Some(Status::Exited(0))));
        assert_eq!(
            overview.stage(),
            Stage::Comparable {
                good: "d",
                bad: "c"
            }
        );
    }
}
