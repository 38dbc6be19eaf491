//! A hunt: the runs and claims gathered for one bug, before or after `strip`.

pub mod chain;
pub mod cite;
pub mod claim;
pub mod claims;
pub mod present;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::claims::Claims;
use crate::archive;
use crate::edits::journal::JOURNAL;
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
    /// The newest that began with a probe or a claim, whether in the state folder or archived.
    pub fn current(workspace: &Workspace) -> Result<Option<Self>> {
        let live = Self::live(workspace);
        if has_begun(&live.dir)? {
            return Ok(Some(live));
        }
        let mut folders: Vec<_> = Some(live.dir)
            .filter(|dir| dir.is_dir())
            .into_iter()
            .collect();
        folders.extend(archive::hunts(workspace)?);
        let begun = folders
            .iter()
            .position(|dir| has_begun(dir).unwrap_or(true));
        folders.truncate(begun.unwrap_or(0) + 1);
        Ok(folders.pop().map(|dir| Self {
            workspace: workspace.clone(),
            dir,
            later: folders,
        }))
    }

    /// The one in the state folder, which need not exist yet.
    pub fn live(workspace: &Workspace) -> Self {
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
        let mut runs = self
            .folders()
            .map(|dir| Runs::of(dir).list())
            .collect::<Result<Vec<_>>>()?
            .concat();
        runs.sort_by_key(|stored| stored.run.started);
        Ok(runs)
    }

    pub fn run(&self, name: &str) -> Result<Option<StoredRun>> {
        Ok(self
            .runs()?
            .into_iter()
            .rfind(|stored| stored.run.name == name))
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
    Ok(dir.join(JOURNAL).exists()
        || !Claims::of(dir).is_empty()
        || Runs::of(dir).list()?.iter().any(|run| !run.is_empty()))
}
