//! Takes and keeps fingerprints of the workspace's code, by which evidence is dated.

pub mod digest;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rayon::prelude::*;

use self::digest::{Digests, Sources, code_digest, digest, is_source};
use crate::host::cargo::modules;
use crate::host::files::{self, Stored, modified};
use crate::host::workspace::Workspace;

impl Stored for Sources {
    const FORMAT: &'static str = "debug-probe-sources/1";
}

/// Takes a fingerprint, keeps it in the hunt's folder if that exists, and gives its id. `None`
/// where the code cannot be read.
pub fn record(workspace: &Workspace, hunt: &Path) -> Option<String> {
    let sources = take(workspace, hunt).ok()?;
    let id = sources.id();
    if hunt.is_dir() {
        // Without the file the id still tells that evidence is stale, though not for which edit.
        let _ = files::store(&path_of(hunt, &id), &sources);
    }
    Some(id)
}

/// A fingerprint that [`record`] kept in this folder of a hunt.
pub fn load(hunt: &Path, id: &str) -> Option<Sources> {
    files::load(&path_of(hunt, id)).ok()?
}

/// When a source file was last written, probes included.
pub fn last_written(workspace: &Workspace) -> Option<SystemTime> {
    source_files(workspace)
        .iter()
        .filter_map(|path| modified(path))
        .max()
}

/// The code as it is now. Files that the hunt has seen as they are need no parsing.
pub fn take(workspace: &Workspace, hunt: &Path) -> Result<Sources> {
    let known = newest(hunt).unwrap_or_default();
    let digests = |path: &PathBuf| {
        let name = workspace.relative(path);
        let text = fs_err::read(path).ok()?;
        let bytes = digest(&text);
        let code = match known.files.get(&name) {
            Some(known) if known.bytes == bytes => known.code.clone(),
            _ => code_digest(path, &text),
        };
        Some((name, Digests { bytes, code }))
    };
    let paths = source_files(workspace);
    Ok(Sources {
        files: modules::parsers()?.install(|| paths.par_iter().filter_map(digests).collect()),
    })
}

/// Leaves out build output, and hidden folders such as our state folder.
fn source_files(workspace: &Workspace) -> Vec<PathBuf> {
    let target = workspace.root.join("target");
    let mut walk = ignore::WalkBuilder::new(&workspace.root);
    walk.filter_entry(move |entry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_build_output =
            is_dir && (entry.path() == target || entry.path().join("CACHEDIR.TAG").exists());
        !is_build_output
    });
    walk.build()
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| is_source(path) && path.is_file())
        .collect()
}

fn newest(hunt: &Path) -> Option<Sources> {
    let kept = files::entries(&folder(hunt));
    let newest = kept.iter().max_by_key(|path| modified(path))?;
    files::load(newest).ok()?
}

fn folder(hunt: &Path) -> PathBuf {
    hunt.join("claims").join("sources")
}

fn path_of(hunt: &Path, id: &str) -> PathBuf {
    folder(hunt).join(format!("{id}.json"))
}
