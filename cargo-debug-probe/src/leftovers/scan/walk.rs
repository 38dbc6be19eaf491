//! The files of one workspace on disk, whether git ignores them or not.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use toml_edit::Document;

use super::{is_disguised, is_lockfile, is_manifest, is_rust};
use crate::archive;
use crate::host::cargo::config;
use crate::host::state::STATE_DIR;
use crate::host::workspace::Workspace;
use crate::source::manifest::VENDORED;

const NEVER_ENTERED: [&str; 9] = [
    STATE_DIR,
    VENDORED,
    ".git",
    ".history",
    ".hg",
    ".jj",
    ".svn",
    ".cargo",
    "node_modules",
];
/// A folder with one of these is build output, a vendored crate or a Python environment.
const FOREIGN_MARKERS: [&str; 4] = [
    "CACHEDIR.TAG",
    ".rustc_info.json",
    ".cargo-checksum.json",
    "pyvenv.cfg",
];

pub struct Walk {
    root: PathBuf,
    pub files: Vec<PathBuf>,
    /// The roots of the other workspaces below this one, in the same repository.
    pub nested: Vec<PathBuf>,
    /// The real paths of the places that were taken in through a link or a name.
    outside: HashSet<PathBuf>,
}

impl Walk {
    /// Everything below the root.
    pub fn below(workspace: &Workspace) -> Result<Self> {
        let mut walk = Self {
            root: workspace.root.clone(),
            files: Vec::new(),
            nested: Vec::new(),
            outside: HashSet::new(),
        };
        walk.enter(&workspace.root, false)?;
        Ok(walk)
    }

    /// Also the members, targets and `#[path]` modules that lie outside the root.
    pub fn whole(workspace: &Workspace) -> Result<Self> {
        let mut walk = Self::below(workspace)?;
        let mut named = members(workspace);
        named.extend(config::configured_lockfile(workspace));
        let mut searched = 0;
        // What is taken in may name further files.
        while searched < walk.files.len() || !named.is_empty() {
            let unsearched = walk.files[searched..].par_iter();
            let found: Vec<_> = unsearched.map(|file| named_sources(file)).collect();
            named.extend(found.into_iter().flatten());
            searched = walk.files.len();
            for path in named.drain(..) {
                walk.take_in_named(&path)?;
            }
        }
        walk.files.sort();
        walk.files.dedup();
        Ok(walk)
    }

    fn enter(&mut self, dir: &Path, in_other_repository: bool) -> Result<()> {
        let entries = match fs_err::read_dir(dir) {
            // Nobody can have put a probe in a folder that is closed to us, such as a database's
            // volume, and git cannot add it.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::NotFound
                ) =>
            {
                return Ok(());
            }
            entries => entries?.collect::<Result<Vec<_>, _>>()?,
        };
        let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
        let below_root = dir != self.root;
        let in_other_repository = in_other_repository || (below_root && has(".git"));
        if below_root && FOREIGN_MARKERS.into_iter().any(has) {
            return Ok(());
        }
        let manifest = dir.join("Cargo.toml");
        if below_root && dir.starts_with(&self.root) && manifest.is_file() {
            let owner = Workspace::find(Some(&manifest))?;
            if owner.root != self.root {
                if owner.root == dir && !in_other_repository {
                    self.nested.push(owner.root);
                }
                return Ok(());
            }
        }
        for entry in &entries {
            let path = entry.path();
            let kind = entry.file_type()?;
            let is_target =
                path.ends_with("target") && has("Cargo.toml") && !path.join("Cargo.toml").exists();
            let is_skipped = is_target
                || archive::is_archive(&path)
                || NEVER_ENTERED.iter().any(|name| path.ends_with(name));
            if is_skipped {
                continue;
            }
            if kind.is_dir() {
                self.enter(&path, in_other_repository)?;
            } else if kind.is_file() {
                self.files.push(path);
            } else if kind.is_symlink() && self.could_be_source(&path) {
                self.take_in(&path)?;
            }
        }
        Ok(())
    }

    fn could_be_source(&self, link: &Path) -> bool {
        let relative = link.strip_prefix(&self.root).unwrap_or(link);
        let in_src = relative.iter().any(|part| part == "src");
        is_rust(link) || is_manifest(link) || is_lockfile(link) || (in_src && link.is_dir())
    }

    /// Takes in a member or a source. A source's own modules lie beside it, so its whole folder is
    /// taken, unless that folder holds the workspace.
    fn take_in_named(&mut self, path: &Path) -> Result<()> {
        if is_rust(path)
            && let Some(Ok(folder)) = path.parent().map(dunce::canonicalize)
            && !self.root.starts_with(&folder)
        {
            return self.take_in(&folder);
        }
        match dunce::canonicalize(path) {
            Ok(real) => self.take_in(&real),
            Err(_) => Ok(()),
        }
    }

    /// Takes in a file or a folder, unless it is within reach already.
    fn take_in(&mut self, path: &Path) -> Result<()> {
        let Ok(real) = dunce::canonicalize(path) else {
            return Ok(());
        };
        let known = if is_disguised(path, &real) {
            self.outside.contains(&real)
        } else {
            real.ancestors()
                .any(|dir| dir == self.root || self.outside.contains(dir))
        };
        if known || self.root.starts_with(&real) {
            return Ok(());
        }
        self.outside.insert(real);
        if path.is_dir() {
            return self.enter(path, true);
        }
        if path.is_file() {
            self.files.push(path.to_path_buf());
        }
        Ok(())
    }
}

/// The folders that `[workspace] members` names. For `crates/*`, that is `crates`.
fn members(workspace: &Workspace) -> Vec<PathBuf> {
    let text = fs_err::read_to_string(workspace.manifest()).unwrap_or_default();
    let Ok(manifest) = Document::parse(text) else {
        return Vec::new();
    };
    let Some(members) = manifest
        .get("workspace")
        .and_then(|table| table.get("members")?.as_array())
    else {
        return Vec::new();
    };
    members
        .iter()
        .filter_map(|member| member.as_str())
        .map(|member| workspace.root.join(member.trim_end_matches("/*")))
        .collect()
}

/// The files that a source or a manifest names with `path = "….rs"`.
fn named_sources(file: &Path) -> Vec<PathBuf> {
    if !is_rust(file) && !is_manifest(file) {
        return Vec::new();
    }
    let bytes = fs_err::read(file).unwrap_or_default();
    memchr::memmem::find_iter(&bytes, b".rs\"")
        .filter_map(|extension| path_value(&bytes[..extension + ".rs".len()]))
        .map(|path| file.with_file_name("").join(path))
        .collect()
}

/// For a text that ends in `path = "VALUE`, the value.
fn path_value(text: &[u8]) -> Option<&str> {
    let quote = memchr::memrchr(b'"', text)?;
    let key = text[..quote].trim_ascii_end().strip_suffix(b"=")?;
    if !key.trim_ascii_end().ends_with(b"path") {
        return None;
    }
    std::str::from_utf8(&text[quote + 1..]).ok()
}
