//! Stored claims: `claims/c3.json` is one claim, and `claims/sources/` holds the fingerprints that
//! they name.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::claim::{Cited, Claim, Evidence, Finding, Id};
use super::{Hunt, cite};
use crate::host::console::Console;
use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;

impl Stored for Claim {
    const FORMAT: &'static str = "debug-probe-claim/1";
}

/// Adds what a command found in these logs to the hunt in progress, if there is one. Failing to is
/// only a warning.
///
/// `gap` says why the finding is not conclusive, where it is not.
pub fn record(
    console: &Console,
    workspace: &Workspace,
    finding: Finding,
    logs: &[PathBuf],
    gap: Option<String>,
) {
    if !workspace.state_dir().is_dir() {
        return;
    }
    let recorded = Hunt::current(workspace).and_then(|hunt| {
        let Some(hunt) = hunt else { return Ok(None) };
        let evidence = evidence_for(&hunt, &finding, logs)?;
        let claim = Claim {
            missing: gap.into_iter().collect(),
            ..Claim::found(finding, evidence)
        };
        hunt.claims().add(claim).map(Some)
    });
    match recorded {
        Ok(Some(claim)) => {
            console.status("Recorded", format_args!("claim {}, for `report`", claim.id))
        }
        Ok(None) => {}
        Err(error) => console.warn(format_args!(
            "this result will not be in `report`: {error:#}"
        )),
    }
}

fn evidence_for(hunt: &Hunt, finding: &Finding, logs: &[PathBuf]) -> Result<Vec<Evidence>> {
    let mut evidence = logs
        .iter()
        .map(|log| cite::log_file(hunt, log))
        .collect::<Result<Vec<_>>>()?;
    if let Some((at, bad)) = finding.place().zip(evidence.last()) {
        evidence.extend(cite::line_as_logged(hunt, at, bad));
    }
    if evidence.is_empty() && !finding.rates().is_empty() {
        let sources = hunt.fingerprint();
        let cited = finding.rates().iter().map(|rate| Cited::Command {
            command: rate.command.clone(),
        });
        evidence.extend(cited.map(|cited| Evidence {
            cited,
            sources: sources.clone(),
        }));
    }
    Ok(evidence)
}

/// The claims of one hunt.
pub struct Claims {
    dir: PathBuf,
}

impl Claims {
    /// `hunt` is the workspace's state folder, or a copy that `strip` archived. It need not exist.
    pub fn of(hunt: &Path) -> Self {
        Self {
            dir: hunt.join("claims"),
        }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<Claim>> {
        self.ids("json")
            .into_iter()
            .filter_map(|id| files::load(&self.path(id)).transpose())
            .collect()
    }

    /// Stores a claim under the next id, and drops the findings that it replaces and nothing
    /// depends on.
    pub fn add(&self, mut claim: Claim) -> Result<Claim> {
        let older = self.list()?;
        claim.id = self.take_id()?;
        files::store(&self.path(claim.id), &claim)?;
        let needed = |id| older.iter().any(|other| other.depends_on.contains(&id));
        for old in older
            .iter()
            .filter(|old| claim.replaces(old) && !needed(old.id))
        {
            self.remove(old.id)?;
        }
        Ok(claim)
    }

    pub fn remove(&self, id: Id) -> Result<()> {
        match fs_err::remove_file(self.path(id)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids("json").is_empty()
    }

    pub fn next_id(&self) -> Id {
        let last = self.ids("taken").into_iter().chain(self.ids("json")).max();
        Id(last.map_or(1, |id| id.0.saturating_add(1)))
    }

    /// An empty file takes the id against another command that records at the same moment, and
    /// stays so that an id never comes to mean another claim.
    fn take_id(&self) -> Result<Id> {
        fs_err::create_dir_all(&self.dir)?;
        for id in (self.next_id().0..u32::MAX).map(Id) {
            match fs_err::File::create_new(self.path(id).with_extension("taken")) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return Ok(created.map(|_| id)?),
            }
        }
        anyhow::bail!("`{}` has no free claim id", self.dir.display())
    }

    fn ids(&self, extension: &str) -> Vec<Id> {
        let paths = fs_err::read_dir(&self.dir)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let named = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
        let mut ids: Vec<Id> = named
            .filter_map(|path| path.file_stem()?.to_str()?.parse().ok())
            .collect();
        ids.sort_unstable();
        ids
    }

    pub fn path(&self, id: Id) -> PathBuf {
        self.dir.join(format!("{id}.json"))
    }
}
