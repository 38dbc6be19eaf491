//! What has changed since a commit, asked of git in ways that do not refresh its index.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::entry::{Changed, Entry};
use super::{Scratch, copy};
use crate::host::git::{Repo, fields, path_from};

/// A path as a commit has it. The mode is all zeros where the commit lacks it.
pub struct Committed {
    mode: String,
    object: String,
}

/// The tracked paths that may differ from `base`: one that was only touched is among them.
pub fn changed_paths(repo: &Repo, base: &str) -> Result<BTreeMap<PathBuf, Committed>> {
    let listing = repo.run([
        "diff-index",
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--ignore-submodules=none",
        base,
        "--",
    ])?;
    let mut fields = fields(&listing);
    let mut paths = BTreeMap::new();
    while let Some((header, path)) = fields.next().zip(fields.next()) {
        if let [mode, _, object, ..] = String::from_utf8_lossy(&header[1..])
            .split(' ')
            .collect::<Vec<_>>()[..]
        {
            paths.insert(
                path_from(path),
                Committed {
                    mode: mode.into(),
                    object: object.into(),
                },
            );
        }
    }
    Ok(paths)
}

impl Committed {
    pub fn is_submodule(&self) -> bool {
        self.mode == "160000"
    }

    /// As a checkout would write it, with its line ends and filters.
    pub fn read(&self, repo: &Repo, path: &Path) -> Result<Option<Entry>> {
        Ok(match &*self.mode {
            "000000" | "160000" => None,
            "120000" => Some(Entry::Link(path_from(&repo.run([
                "cat-file",
                "blob",
                &self.object,
            ])?))),
            mode => {
                let mut named = OsString::from("--path=");
                named.push(path);
                let bytes = repo.run([
                    "cat-file".into(),
                    "--filters".into(),
                    named,
                    self.object.clone().into(),
                ])?;
                Some(Entry::File {
                    bytes,
                    executable: cfg!(unix) && mode == "100755",
                })
            }
        })
    }
}

impl Scratch {
    /// Each path that may have changed since `base`, in submodules too. Ask before the first
    /// [`Self::check_out`].
    pub fn changes(&self, base: &str) -> Result<Vec<Changed>> {
        let mut changes = Vec::new();
        let mut repos = vec![(self.repo.clone(), PathBuf::new(), base.to_owned())];
        while let Some((repo, prefix, base)) = repos.pop() {
            let untracked = repo.paths(["ls-files", "-z", "--others", "--exclude-standard"])?;
            let mut old: BTreeMap<_, _> = untracked.into_iter().map(|path| (path, None)).collect();
            for (path, committed) in changed_paths(&repo, &base)? {
                let root = repo.root.join(&path);
                if committed.is_submodule() && root.join(".git").exists() {
                    repos.push((Repo { root }, prefix.join(path), committed.object));
                } else {
                    let entry = committed.read(&repo, &path)?;
                    let entry = entry
                        .map(|entry| copy::relocated(entry, &path, &self.repo.root, &self.root));
                    old.insert(path, entry);
                }
            }
            for (path, old) in old {
                let path = prefix.join(path);
                // Where git does not ignore the target directory, the copy has our own in its
                // place.
                if !self
                    .target_dirs
                    .iter()
                    .any(|dir| self.repo.root.join(&path).starts_with(dir))
                {
                    changes.push(Changed {
                        new: copy::read(&self.root.join(&path))?,
                        path,
                        old,
                    });
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}
