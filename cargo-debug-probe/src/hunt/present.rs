//! Dates evidence against the code as it is now.

use anyhow::Result;

use super::chain::{self, Age, Link};
use super::claim::{Cited, Claim, Evidence};
use super::{Hunt, cite};
use crate::fingerprint::{self, digest::Sources};
use crate::host::files;

/// The code as it is now.
pub struct Present<'a> {
    hunt: &'a Hunt,
    sources: Sources,
    pub id: String,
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
        chain::judge(claims, |evidence| self.age(evidence))
    }

    fn age(&self, evidence: &Evidence) -> Age {
        let id = evidence.sources.as_deref();
        let past = || self.hunt.sources(id?);
        if let Cited::Line { path, line, text } = &evidence.cited {
            let edited = match past().as_ref().and_then(|past| past.code(path)) {
                Some(code) => Some(code) != self.sources.code(path),
                None => {
                    let source =
                        files::read_text(&self.hunt.workspace.root.join(path)).unwrap_or_default();
                    cite::nearest_line(&self.hunt.workspace, &source, *line, text).is_none()
                }
            };
            return if edited {
                Age::Stale(vec![path.clone()])
            } else {
                Age::Current
            };
        }
        match id {
            None => Age::Unknown,
            Some(id) if id == self.id => Age::Current,
            Some(_) => Age::Stale(
                past()
                    .map(|past| self.sources.edited_since(&past))
                    .unwrap_or_default(),
            ),
        }
    }
}
