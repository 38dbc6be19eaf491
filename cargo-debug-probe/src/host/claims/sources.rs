//! Takes and keeps fingerprints of the workspace's code, and dates evidence by them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use super::{Hunt, cite};
use crate::evidence::claim::chain::{self, Age, Link};
use crate::evidence::claim::sources::{Digests, Sources, code_digest, digest, is_source};
use crate::evidence::claim::{Cited, Claim, Evidence};
use crate::host::files::{self, Stored};
use crate::host::modules;
use crate::host::workspace::Workspace;

impl Stored for Sources {
    const FORMAT: &'static str = "debug-probe-sources/1";
}

/// The id of the code as it is now, which is kept in the hunt. `None` where the code cannot be
/// read.
pub fn fingerprint(workspace: &Workspace, hunt: &Path) -> Option<String> {
    let sources = take(workspace, hunt).ok()?;
    if hunt.is_dir() {
        // Without the file the id still tells that evidence is stale, though not for which edit.
        let _ = files::store(&path_of(hunt, &sources.id()), &sources);
    }
    Some(sources.id())
}

/// The code as it is now.
pub struct Present<'a> {
    hunt: &'a Hunt,
    sources: Sources,
    pub id: String,
}

impl<'a> Present<'a> {
    pub fn of(hunt: &'a Hunt) -> Result<Self> {
        let sources = take(&hunt.workspace, &hunt.dir)?;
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
        let past = || past(self.hunt, id?);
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

pub(super) fn past(hunt: &Hunt, id: &str) -> Option<Sources> {
    hunt.folders()
        .find_map(|dir| files::load(&path_of(dir, id)).ok()?)
}

/// When a source file was last written, probes included.
pub(super) fn last_written(workspace: &Workspace) -> Option<SystemTime> {
    source_files(workspace)
        .iter()
        .filter_map(|path| modified(path))
        .max()
}

fn take(workspace: &Workspace, hunt: &Path) -> Result<Sources> {
    let known = newest(hunt).unwrap_or_default();
    let digests = |path: &PathBuf| {
        let (name, text) = (workspace.relative(path), fs_err::read(path).ok()?);
        let bytes = digest(&text);
        let known = known.files.get(&name).filter(|known| known.bytes == bytes);
        let code = known.map_or_else(|| code_digest(path, &text), |known| known.code.clone());
        Some((name, Digests { bytes, code }))
    };
    let paths = source_files(workspace);
    Ok(Sources {
        files: modules::parsers()?.install(|| paths.par_iter().filter_map(digests).collect()),
    })
}

/// Hidden folders are passed over, and ours are hidden.
fn source_files(workspace: &Workspace) -> Vec<PathBuf> {
    let target = workspace.root.join("target");
    let mut walk = ignore::WalkBuilder::new(&workspace.root);
    walk.filter_entry(move |entry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        !(is_dir && (entry.path() == target || entry.path().join("CACHEDIR.TAG").exists()))
    });
    walk.build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| is_source(path) && path.is_file())
        .collect()
}

fn newest(hunt: &Path) -> Option<Sources> {
    let kept = fs_err::read_dir(folder(hunt))
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    files::load(&kept.max_by_key(|path| modified(path))?).ok()?
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn folder(hunt: &Path) -> PathBuf {
    hunt.join("claims").join("sources")
}

fn path_of(hunt: &Path, id: &str) -> PathBuf {
    folder(hunt).join(format!("{id}.json"))
}
