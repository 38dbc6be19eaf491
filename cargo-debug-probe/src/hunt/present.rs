//! Dates evidence against the code as it is now.

use anyhow::Result;

use super::chain::{self, Age, Link};
use super::claim::{Cited, Claim, Evidence};
use super::{Hunt, cite};
use crate::fingerprint::{self, digest::Sources};
use crate::host::files;
use crate::runs::run::Run;

/// The code as it is now.
pub struct Present<'a> {
    hunt: &'a Hunt,
    sources: Sources,
    id: String,
}

impl<'a> Present<'a> {
    pub fn of(hunt: &'a Hunt) -> Result<Self> {
        let sources = fingerprint::take(&hunt.workspace, &hunt.dir)?;
        Ok(Self {
            hunt,
            id: sources.id(),
            sources,
        })
    }

    pub fn judge(&self, claims: &[Claim]) -> Vec<Link> {
        chain::judge(claims, &|evidence| self.age(evidence))
    }

    /// Whether the code is as it was in this run.
    pub fn is_code_of(&self, run: &Run) -> bool {
        run.setting.sources.as_ref() == Some(&self.id)
    }

    fn age(&self, evidence: &Evidence) -> Age {
        let id = evidence.sources.as_deref();
        match &evidence.cited {
            // A line goes stale only with its own file.
            Cited::Line { path, text, .. } if self.was_edited(path, text, id) => {
                Age::Stale(vec![path.clone()])
            }
            Cited::Line { .. } => Age::Current,
            Cited::Log(_) | Cited::Event { .. } | Cited::Command { .. } => {
                id.map_or(Age::Unknown, |id| self.age_of_code(id))
            }
        }
    }

    fn age_of_code(&self, id: &str) -> Age {
        if id == self.id {
            return Age::Current;
        }
        match self.hunt.sources(id) {
            Some(past) => Age::Stale(self.sources.edited_since(&past)),
            None => Age::Stale(Vec::new()),
        }
    }

    /// Whether the file of a cited line was edited after the fingerprint `id`. A file that no
    /// fingerprint covers, such as a README, counts as edited once the line is gone from it.
    fn was_edited(&self, path: &str, line: &str, id: Option<&str>) -> bool {
        let past = id.and_then(|id| self.hunt.sources(id));
        if let Some(code) = past.as_ref().and_then(|past| past.code(path)) {
            return self.sources.code(path) != Some(code);
        }
        let workspace = &self.hunt.workspace;
        let source = files::read_text(&workspace.root.join(path)).unwrap_or_default();
        !cite::line::quote_all(workspace, &source)
            .iter()
            .any(|quoted| quoted == line)
    }
}
