//! The files of one workspace on disk, whether git ignores them or not.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use toml_edit::Document;

use super::is_rust;
use crate::archive;
use crate::host::workspace::{STATE_DIR, Workspace};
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
const MARKERS: [&str; 4] = [
    "CACHEDIR.TAG",
    ".rustc_info.json",
    ".cargo-checksum.json",
    "pyvenv.cfg",
];

pub struct Walk {
    root: PathBuf,
    pub files: Vec<PathBuf>,
    /// The other workspaces below this one, in the same repository.
    pub nested: Vec<Workspace>,
    /// The real paths of the places outside the root that were taken in.
    outside: HashSet<PathBuf>,
}

impl Walk {
    /// Everything below the root.
    pub fn below(workspace: &Workspace) -> Result<Self> {
        let root = workspace.root.clone();
        let mut walk = Self {
            root,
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
        let (mut named, mut searched) = (members(workspace), 0);
        while searched < walk.files.len() || !named.is_empty() {
            let fresh = walk.files[searched..]
                .par_iter()
                .filter(|file| is_rust(file) || file.ends_with("Cargo.toml"));
            named.par_extend(fresh.flat_map_iter(|file| named_sources(file)));
            searched = walk.files.len();
            for path in named.drain(..) {
                // A module's own modules lie beside it.
                let folder = path
                    .parent()
                    .filter(|_| is_rust(&path))
                    .and_then(|dir| dunce::canonicalize(dir).ok());
                let place = folder
                    .filter(|folder| !walk.root.starts_with(folder))
                    .or(dunce::canonicalize(&path).ok());
                place.map_or(Ok(()), |place| walk.take_in(&place))?;
            }
        }
        walk.files.sort();
        walk.files.dedup();
        Ok(walk)
    }

    fn enter(&mut self, dir: &Path, in_other_repository: bool) -> Result<()> {
        let entries = match fs_err::read_dir(dir) {
            // Such as a database's volume. Nobody can have put a probe there, and git cannot add
            // it.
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
        if below_root && MARKERS.into_iter().any(has) {
            return Ok(());
        }
        if below_root && dir.starts_with(&self.root) && dir.join("Cargo.toml").is_file() {
            let owner = Workspace::find(Some(&dir.join("Cargo.toml")))?;
            if owner.root != self.root {
                self.nested
                    .extend((!in_other_repository && owner.root == dir).then_some(owner));
                return Ok(());
            }
        }
        for entry in &entries {
            let (path, kind) = (entry.path(), entry.file_type()?);
            let is_target =
                path.ends_with("target") && has("Cargo.toml") && !path.join("Cargo.toml").exists();
            if is_target
                || archive::is_archive(&path)
                || NEVER_ENTERED.iter().any(|name| path.ends_with(name))
            {
                continue;
            } else if kind.is_dir() {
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
        let in_src = link
            .strip_prefix(&self.root)
            .unwrap_or(link)
            .iter()
            .any(|part| part == "src");
        is_rust(link) || link.ends_with("Cargo.toml") || (in_src && link.is_dir())
    }

    /// Takes in a file or a folder, unless it is within reach already.
    fn take_in(&mut self, path: &Path) -> Result<()> {
        let Ok(real) = dunce::canonicalize(path) else {
            return Ok(());
        };
        let known = real
            .ancestors()
            .any(|dir| dir == self.root || self.outside.contains(dir));
        if known || self.root.starts_with(&real) {
            return Ok(());
        }
        self.outside.insert(real);
        if path.is_dir() {
            return self.enter(path, true);
        }
        self.files
            .extend(path.is_file().then(|| path.to_path_buf()));
        Ok(())
    }
}

/// The folders that `[workspace] members` names. For `crates/*`, that is `crates`.
fn members(workspace: &Workspace) -> Vec<PathBuf> {
    let text = fs_err::read_to_string(workspace.manifest()).unwrap_or_default();
    let Ok(manifest) = Document::parse(text) else {
        return Vec::new();
    };
    let listed = manifest
        .get("workspace")
        .and_then(|table| table.get("members")?.as_array())
        .into_iter()
        .flatten();
    listed
        .filter_map(|member| Some(workspace.root.join(member.as_str()?.trim_end_matches("/*"))))
        .collect()
}

/// The files that a source or a manifest names with `path = "….rs"`.
fn named_sources(file: &Path) -> Vec<PathBuf> {
    let bytes = fs_err::read(file).unwrap_or_default();
    let named = |end: usize| {
        let quote = memchr::memrchr(b'"', &bytes[..end])?;
        let is_path = bytes[..quote]
            .trim_ascii_end()
            .strip_suffix(b"=")?
            .trim_ascii_end()
            .ends_with(b"path");
        Some(
            file.with_file_name("").join(
                std::str::from_utf8(&bytes[quote + 1..end + 3])
                    .ok()
                    .filter(|_| is_path)?,
            ),
        )
    };
    memchr::memmem::find_iter(&bytes, b".rs\"")
        .filter_map(named)
        .collect()
}
