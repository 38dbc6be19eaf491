//! What has changed since a commit, asked of git in ways that do not refresh its index.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::entry::{Changed, TreeEntry};
use super::{Scratch, copy, relocate};
use crate::host::files;
use crate::host::git::{Repo, fields, path_from};

// Git's modes.
const ABSENT: &str = "000000";
const EXECUTABLE: &str = "100755";
const SYMLINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// A path as a commit has it, or lacks it.
pub struct Committed {
    mode: String,
    object: String,
    /// What is there in the version that it was compared with, if that is a commit.
    later_object: Option<String>,
}

/// The tracked paths that may differ from `base`: one that was only touched is among them.
pub fn changed_paths(repo: &Repo, base: &str) -> Result<BTreeMap<PathBuf, Committed>> {
    differences(repo, &["diff-index", base])
}

fn differences(repo: &Repo, question: &[&str]) -> Result<BTreeMap<PathBuf, Committed>> {
    let format = [
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--ignore-submodules=none",
        "--",
    ];
    let listing = repo.run(question.iter().chain(&format))?;
    let mut fields = fields(&listing);
    let mut paths = BTreeMap::new();
    while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
        // `:old-mode new-mode old-object new-object status`
        let header = String::from_utf8_lossy(header);
        let words: Vec<_> = header.trim_start_matches(':').split(' ').collect();
        if let [mode, later_mode, object, later_object, ..] = words[..] {
            let committed = Committed {
                mode: mode.into(),
                object: object.into(),
                later_object: (later_mode != ABSENT).then(|| later_object.into()),
            };
            paths.insert(path_from(path), committed);
        }
    }
    Ok(paths)
}

impl Committed {
    pub fn is_submodule(&self) -> bool {
        self.mode == SUBMODULE
    }

    /// As a checkout would write it, with its line ends and filters.
    pub fn read(&self, repo: &Repo, path: &Path) -> Result<Option<TreeEntry>> {
        match &*self.mode {
            ABSENT | SUBMODULE => Ok(None),
            SYMLINK => {
                let target = repo.run(["cat-file", "blob", &self.object])?;
                Ok(Some(TreeEntry::Link(path_from(&target))))
            }
            mode => {
                let mut named = OsString::from("--path=");
                named.push(path);
                let object = OsString::from(&self.object);
                Ok(Some(TreeEntry::File {
                    bytes: repo.run(["cat-file".into(), "--filters".into(), named, object])?,
                    executable: cfg!(unix) && mode == EXECUTABLE,
                }))
            }
        }
    }
}

/// What each path held at a commit, by its path from the top of the outermost repository.
type OldEntries = BTreeMap<PathBuf, Option<TreeEntry>>;

impl Scratch {
    /// Each path that may have changed since `base`, in submodules too, in the order of the paths.
    pub fn changes(&self, base: &str) -> Result<Vec<Changed>> {
        self.beside_the_copy(self.old_entries(&self.original, Path::new(""), base, None)?)
    }

    /// The same for the paths that differ between `base` and `head`. It does not look at the user's
    /// files, which may have changed since they were copied.
    pub fn committed_changes(&self, base: &str, head: &str) -> Result<Vec<Changed>> {
        self.beside_the_copy(self.old_entries(&self.original, Path::new(""), base, Some(head))?)
    }

    fn beside_the_copy(&self, entries: OldEntries) -> Result<Vec<Changed>> {
        let pristine = Some(self.pristine()).filter(|it| files::exists(it));
        let copied = pristine.as_ref().unwrap_or(&self.root);
        let mut changes = Vec::new();
        for (path, old) in entries {
            // Where git does not ignore the target directory, the copy has our own in its place.
            if !self.is_in_target_dir(&self.original.root.join(&path)) {
                let new = copy::read(&copied.join(&path))?;
                changes.push(Changed { path, old, new });
            }
        }
        Ok(changes)
    }

    /// `repo` is the original, or the submodule at `prefix` in it. With no `head`, `base` is compared
    /// with the work tree.
    fn old_entries(
        &self,
        repo: &Repo,
        prefix: &Path,
        base: &str,
        head: Option<&str>,
    ) -> Result<OldEntries> {
        let mut entries = OldEntries::new();
        let changed = match head {
            Some(head) => differences(repo, &["diff-tree", "-r", base, head])?,
            None => {
                for untracked in repo.paths(["ls-files", "-z", "--others", "--exclude-standard"])? {
                    entries.insert(prefix.join(untracked), None);
                }
                changed_paths(repo, base)?
            }
        };
        for (path, committed) in changed {
            let root = repo.root.join(&path);
            let from_top = prefix.join(&path);
            if committed.is_submodule() && files::exists(&root.join(".git")) {
                let head = head.and(committed.later_object.as_deref());
                let submodule = Repo { root };
                entries.extend(self.old_entries(&submodule, &from_top, &committed.object, head)?);
            } else {
                let original = repo.root.join(&path);
                let from = &self.original.root;
                let for_copy = |old| relocate::entry(old, &original, from, &self.root);
                entries.insert(from_top, committed.read(repo, &path)?.map(for_copy));
            }
        }
        Ok(entries)
    }
}
