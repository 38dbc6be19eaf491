//! What the copy does without: builds, logs, our own state, and anything large that git ignores.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Scratch;
use crate::host::console::Console;
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::leftovers::scan;

/// An ignored file or folder is copied up to this size, on the chance that a test reads it.
const MOST_BYTES: u64 = 64 << 20;
const MOST_FILES: usize = 5_000;

/// Paths in the original.
pub struct LeftOut(BTreeSet<PathBuf>);

impl LeftOut {
    pub fn holds(&self, path: &Path) -> bool {
        self.0.contains(path) || path.ends_with(".git") || files::exists(&path.join("CACHEDIR.TAG"))
    }

    /// Whether what would be copied of this file or folder is over the limits.
    fn is_large(&self, path: &Path) -> bool {
        let mut bytes = 0;
        let mut file_count = 0;
        let mut unvisited = vec![path.to_path_buf()];
        while let Some(path) = unvisited.pop() {
            if self.holds(&path) {
                continue;
            }
            let Ok(found) = path.symlink_metadata() else {
                continue;
            };
            if found.is_dir() {
                unvisited.extend(files::entries(&path));
                continue;
            }
            bytes += found.len();
            file_count += 1;
            if bytes > MOST_BYTES || file_count > MOST_FILES {
                return true;
            }
        }
        false
    }
}

impl Scratch {
    /// `workspace` is the original's. It warns of each large path that `also` does not name.
    pub(super) fn left_out(
        &self,
        workspace: &Workspace,
        also: &[PathBuf],
        console: &Console,
    ) -> Result<LeftOut> {
        let mut left_out = LeftOut(scan::logs(workspace)?.into_iter().collect());
        left_out.0.extend(self.target_dirs.clone());
        left_out
            .0
            .extend([workspace.state_dir(), self.home.clone()]);

        let mut wanted = Vec::new();
        for path in also {
            wanted.push(dunce::simplified(&fs_err::canonicalize(path)?).to_path_buf());
        }
        let ignored = self.original.paths([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])?;
        let mut large = Vec::new();
        for path in ignored {
            let path = self.original.root.join(path);
            let overlaps = |other: &PathBuf| other.starts_with(&path) || path.starts_with(other);
            if !wanted.iter().any(overlaps) && left_out.is_large(&path) {
                let shown = workspace.relative(&path);
                console.warn(format_args!(
                    "`{shown}` is large and ignored by git, so the copy lacks it; `--copy` takes it"
                ));
                large.push(path);
            }
        }
        left_out.0.extend(large);
        Ok(left_out)
    }
}
