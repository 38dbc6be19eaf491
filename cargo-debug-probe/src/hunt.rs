//! A hunt: the runs and claims gathered for one bug, before or after `strip`.

pub mod chain;
pub mod cite;
pub mod claim;
pub mod claims;
pub mod draft;
mod flaky;
pub mod present;
pub mod status;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::claim::Claim;
use self::claims::Claims;
use crate::archive;
use crate::edits::journal::JOURNAL;
use crate::exit::problem;
use crate::fingerprint::{self, digest::Sources};
use crate::host::workspace::Workspace;
use crate::runs::store::{Runs, StoredRun};

pub struct Hunt {
    pub workspace: Workspace,
    /// Where its claims are.
    pub dir: PathBuf,
    /// Newer folders that only hold runs without probes, such as one that confirms the fix after
    /// `strip`.
    later: Vec<PathBuf>,
}

impl Hunt {
    /// The newest hunt that began with a probe or a claim, whether in the state folder or
    /// archived. Where none did, it is the newest folder.
    pub fn current(workspace: &Workspace) -> Result<Option<Self>> {
        let live = Self::live(workspace);
        if has_begun(&live.dir)? {
            return Ok(Some(live));
        }
        let mut newest_first = archive::hunts(workspace)?;
        if live.dir.is_dir() {
            newest_first.insert(0, live.dir);
        }
        if newest_first.is_empty() {
            return Ok(None);
        }
        // A folder that cannot be read is chosen too, so that its damage is reported.
        let begun = newest_first
            .iter()
            .position(|dir| has_begun(dir).unwrap_or(true))
            .unwrap_or(0);
        Ok(Some(Self {
            workspace: workspace.clone(),
            dir: newest_first[begun].clone(),
            later: newest_first[..begun].to_vec(),
        }))
    }

    /// The current one, or else a new one in the state folder.
    pub fn current_or_live(workspace: &Workspace) -> Result<Self> {
        Ok(Self::current(workspace)?.unwrap_or_else(|| Self::live(workspace)))
    }

    /// A new one in the state folder, even if an archived one is current.
    pub fn begin_new(workspace: &Workspace) -> Result<Self> {
        let live = Self::live(workspace);
        if !live.claims().is_empty() {
            return Err(problem(
                "a hunt is in progress",
                "end it with `cargo debug-probe strip`, or leave out `--new`",
            ));
        }
        Ok(live)
    }

    /// The one in the state folder, which need not exist yet.
    fn live(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.clone(),
            dir: workspace.state_dir(),
            later: Vec::new(),
        }
    }

    /// The current one, or else a new one that leaves nothing in the work tree.
    pub fn current_or_archived(workspace: &Workspace) -> Result<Self> {
        match Self::current(workspace)? {
            Some(hunt) => Ok(hunt),
            None => Ok(Self {
                dir: archive::create(workspace)?,
                ..Self::live(workspace)
            }),
        }
    }

    pub fn is_live(&self) -> bool {
        self.dir == self.workspace.state_dir()
    }

    pub fn claims(&self) -> Claims {
        Claims::of(&self.dir)
    }

    /// Oldest first.
    pub fn runs(&self) -> Result<Vec<StoredRun>> {
        let mut runs = Vec::new();
        for dir in self.folders() {
            runs.extend(Runs::of(dir).list()?);
        }
        runs.sort_by_key(|stored| stored.run.started);
        Ok(runs)
    }

    /// The newest run of this name.
    pub fn run(&self, name: &str) -> Result<Option<StoredRun>> {
        let runs = self.runs()?;
        Ok(runs.into_iter().rfind(|stored| stored.run.name == name))
    }

    /// Stores a claim. The first one may be what begins the hunt.
    pub fn add(&self, claim: Claim) -> Result<Claim> {
        if self.is_live() && !self.dir.exists() {
            self.workspace.ensure_state_dir()?;
            // The claim names a fingerprint that had no folder to be kept in until now.
            self.fingerprint();
        }
        self.claims().add(claim)
    }

    /// As [`fingerprint::record`]. A hunt that has no folder yet gets none from this.
    pub fn fingerprint(&self) -> Option<String> {
        fingerprint::record(&self.workspace, &self.dir)
    }

    /// The code that a fingerprint's id stands for, if this hunt has kept it.
    pub fn sources(&self, id: &str) -> Option<Sources> {
        self.folders().find_map(|dir| fingerprint::load(dir, id))
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.dir].into_iter().chain(&self.later)
    }
}

fn has_begun(dir: &Path) -> Result<bool> {
    if dir.join(JOURNAL).exists() || !Claims::of(dir).is_empty() {
        return Ok(true);
    }
    Ok(Runs::of(dir).list()?.iter().any(|run| !run.is_empty()))
}
