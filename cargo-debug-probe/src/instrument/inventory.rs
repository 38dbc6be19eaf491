//! Lists the probes in a workspace's source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::host::cargo::{Cargo, ProjectFlags, modules};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;
use crate::source::find::ProbeKind;
use crate::source::sites::{self, Site};

/// In the order of their paths and lines.
pub fn in_source(workspace: &Workspace, flags: &ProjectFlags) -> Result<Vec<Site>> {
    if !workspace.manifest().is_file() {
        return Ok(Vec::new());
    }
    let sources = scan::work_tree(workspace, false)?.sources;
    // Cargo and the module tree are slow, and are needed only for the names of probed functions.
    let has_attributes = sources
        .iter()
        .flat_map(|source| &source.found.probes)
        .any(|probe| probe.kind == ProbeKind::Attribute);
    let files = if has_attributes {
        modules::walk(&Cargo::new(workspace, flags).metadata()?.packages)?
    } else {
        Vec::new()
    };
    let parsers = modules::parsers()?;
    let mut all = Vec::new();
    for source in &sources {
        let path = workspace.relative(&source.path);
        all.extend(sites::events(&path, &source.text, &source.found));
        let resolved = dunce::canonicalize(&source.path)?;
        if let Some(file) = files
            .iter()
            .find(|file| file.path == resolved && file.text == source.text)
        {
            all.extend(parsers.install(|| sites::functions(&path, file, &source.found)));
        }
    }
    all.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(all)
}

/// The first file with probes that changed after a log was written.
///
/// A log counts as written at its last record or when its files last changed, whichever is earlier.
pub fn newer_than(
    workspace: &Workspace,
    sites: &[Site],
    last_record: DateTime<Utc>,
    logs: &[PathBuf],
) -> Option<String> {
    let written = match logs.iter().filter_map(|log| modified(log)).max() {
        Some(last_change) => last_change.min(last_record),
        None => last_record,
    };
    let paths: BTreeSet<_> = sites.iter().map(|site| &site.path).collect();
    paths
        .into_iter()
        .find(|path| modified(&workspace.root.join(path)).is_some_and(|time| time > written))
        .cloned()
}

fn modified(path: &Path) -> Option<DateTime<Utc>> {
    files::modified(path).map(DateTime::from)
}
