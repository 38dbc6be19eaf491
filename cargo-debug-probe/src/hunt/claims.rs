//! Stored claims: `claims/c3.json` is one claim, and `claims/sources/` holds the fingerprints that
//! they name.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::claim::{Cited, Claim, Evidence, Finding, Id};
use super::{Hunt, cite};
use crate::exit::problem;
use crate::failure::Kind;
use crate::host::console::Console;
use crate::host::files::{self, Stored};
use crate::host::workspace::Workspace;
use crate::runs::run::Run;
use crate::source::edit::Change;

/// The extension of a claim's file.
const STORED: &str = "json";
/// The extension of the empty file that marks an id as used.
const TAKEN: &str = "taken";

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
    announce(console, add_finding(workspace, finding, logs, gap));
}

/// The text that `why --wrong` last pointed at in this run. The run itself does not show it.
pub fn wrong_text_in(run: &Run, workspace: &Workspace) -> Option<String> {
    let claims = Hunt::current(workspace).ok()??.claims().list().ok()?;
    let found = claims.iter().rev().find_map(|it| it.explanation_of(run))?;
    (found.failure.kind == Kind::Output).then(|| found.failure.message.clone())
}

/// Says whether a finding has become a claim.
pub fn announce(console: &Console, added: Result<Option<Claim>>) {
    match added {
        Ok(Some(claim)) => {
            console.status("Recorded", format_args!("claim {}, for `report`", claim.id))
        }
        Ok(None) => {}
        Err(error) => console.warn(format_args!(
            "this result will not be in `report`: {error:#}"
        )),
    }
}

/// `None` where there is no hunt.
fn add_finding(
    workspace: &Workspace,
    finding: Finding,
    logs: &[PathBuf],
    gap: Option<String>,
) -> Result<Option<Claim>> {
    let Some(hunt) = Hunt::current(workspace)? else {
        return Ok(None);
    };
    let evidence = evidence_for(&hunt, &finding, logs);
    let mut claim = Claim::found(finding, evidence);
    claim.missing.extend(gap);
    hunt.claims().add(claim).map(Some)
}

/// The logs, and the line that the finding points at. Trials that kept no log cite their commands.
fn evidence_for(hunt: &Hunt, finding: &Finding, logs: &[PathBuf]) -> Vec<Evidence> {
    let mut evidence: Vec<_> = logs.iter().map(|log| cite::log::file(hunt, log)).collect();
    if let (Some(at), Some(bad_log)) = (finding.place(), evidence.last()) {
        evidence.extend(cite::line::as_logged(hunt, at, bad_log));
    }
    if evidence.is_empty() && !finding.rates().is_empty() {
        let sources = hunt.fingerprint();
        for rate in finding.rates() {
            let command = rate.command.clone();
            evidence.push(Evidence {
                cited: Cited::Command { command },
                sources: sources.clone(),
            });
        }
    }
    evidence
}

pub fn find(claims: &[Claim], id: Id) -> Result<&Claim> {
    claims.iter().find(|claim| claim.id == id).ok_or_else(|| {
        problem(
            format!("there is no claim {id}"),
            "`cargo debug-probe claim` lists them",
        )
    })
}

/// The user may remove only a claim of their own, on which nothing depends.
pub fn require_removable(claims: &[Claim], id: Id) -> Result<()> {
    if let Some(finding) = find(claims, id)?.finding() {
        let command = finding.origin().command();
        return Err(problem(
            format!("{id} is what `{command}` found, and a report leaves no finding out"),
            "add a claim that explains it",
        ));
    }
    if let Some(dependent) = dependent(claims, id) {
        return Err(problem(
            format!("{dependent} depends on {id}"),
            format!("remove {dependent} first"),
        ));
    }
    Ok(())
}

/// The first claim that depends on this one.
fn dependent(claims: &[Claim], id: Id) -> Option<Id> {
    let claim = claims.iter().find(|claim| claim.depends_on.contains(&id))?;
    Some(claim.id)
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
        let mut claims = Vec::new();
        for id in self.ids(STORED) {
            claims.extend(files::load::<Claim>(&self.path(id))?);
        }
        Ok(claims)
    }

    /// Stores a claim under the next id, and drops the findings that it replaces and nothing
    /// depends on.
    pub fn add(&self, mut claim: Claim) -> Result<Claim> {
        let older = self.list()?;
        claim.id = self.take_id()?;
        files::store(&self.path(claim.id), &claim)?;
        for old in &older {
            if claim.replaces(old) && dependent(&older, old.id).is_none() {
                self.remove(old.id)?;
            }
        }
        Ok(claim)
    }

    pub fn remove(&self, id: Id) -> Result<()> {
        files::delete(&self.path(id))
    }

    /// The file that adding a claim would write. It gives the claim the id that it would get.
    pub fn plan_add(&self, claim: &mut Claim) -> Result<Change> {
        claim.id = self.next_id();
        Ok(Change {
            path: self.path(claim.id),
            before: None,
            after: Some(files::stored_text(claim)?),
        })
    }

    /// The file that removing a claim would delete.
    pub fn plan_remove(&self, id: Id) -> Result<Change> {
        let path = self.path(id);
        Ok(Change {
            before: Some(files::read_text(&path)?),
            after: None,
            path,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.ids(STORED).is_empty()
    }

    fn next_id(&self) -> Id {
        let last = self.ids(TAKEN).into_iter().chain(self.ids(STORED)).max();
        Id(last.map_or(1, |id| id.0.saturating_add(1)))
    }

    /// An empty file takes the id against another command that records at the same moment, and
    /// stays so that an id never comes to mean another claim.
    fn take_id(&self) -> Result<Id> {
        files::create_folder(&self.dir)?;
        for id in (self.next_id().0..u32::MAX).map(Id) {
            if files::create_new_file(&self.path(id).with_extension(TAKEN))? {
                return Ok(id);
            }
        }
        anyhow::bail!("`{}` has no free claim id", self.dir.display())
    }

    fn ids(&self, extension: &str) -> Vec<Id> {
        let mut ids: Vec<Id> = files::entries(&self.dir)
            .iter()
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .filter_map(|path| path.file_stem()?.to_str()?.parse().ok())
            .collect();
        ids.sort_unstable();
        ids
    }

    fn path(&self, id: Id) -> PathBuf {
        self.dir.join(format!("{id}.{STORED}"))
    }
}
