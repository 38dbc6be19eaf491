//! The source files that a log's records point into.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use debug_probe::__cli::Redactor;

use super::Log;
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::runs::recorder;
use crate::source::{remove, secrets};

#[derive(Default)]
pub struct Sources {
    /// The files as the run had them, by their paths.
    kept: BTreeMap<String, String>,
    root: PathBuf,
    redactor: Redactor,
}

impl Sources {
    pub fn of(log: &Log, workspace: &Workspace) -> Result<Self> {
        let mut kept = BTreeMap::new();
        for stored in log.runs().iter().flatten() {
            kept.extend(stored.probed()?.into_iter().flat_map(|it| it.sources));
        }
        Ok(Self {
            kept,
            root: workspace.root.clone(),
            // A log can be read where the manifest cannot.
            redactor: recorder::redactor(workspace).unwrap_or_default(),
        })
    }

    pub fn is_kept(&self, path: &str) -> bool {
        self.kept.contains_key(path)
    }

    /// A file without its probes and secrets. One that the run did not keep is read as it is now.
    pub fn text(&self, path: &str) -> Option<String> {
        let text = (self.kept.get(path).cloned()).or_else(|| self.in_workspace(path))?;
        let stripped = remove::stripped(&text);
        // Taking out a probe that has a line of its own would move the lines below it.
        let lines_stay = stripped.lines().count() == text.lines().count();
        let text = if lines_stay { stripped } else { text };
        Some(secrets::redacted(&text, &self.redactor))
    }

    fn in_workspace(&self, path: &str) -> Option<String> {
        // The path comes from a log, so it must not lead out of the workspace.
        let mut parts = Path::new(path).components();
        let is_inside = parts.all(|part| matches!(part, Component::Normal(_)));
        if !is_inside || !path.ends_with(".rs") {
            return None;
        }
        files::read_text(&self.root.join(path)).ok()
    }
}

/// The two parts of `path:line`.
pub fn path_and_line(at: &str) -> Option<(&str, usize)> {
    let (path, line) = at.rsplit_once(':')?;
    Some((path, line.parse().ok()?))
}
