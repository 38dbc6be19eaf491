//! Files that git stores in another form than they have on disk, as Git LFS and git-crypt do.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::{Repo, cannot_start, line, path_from};

impl Repo {
    /// Those of these paths that have a `filter` attribute.
    pub(super) fn filtered(&self, paths: &[&PathBuf]) -> Result<HashSet<PathBuf>> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let names: String = paths.iter().map(|path| self.name_of(path) + "\0").collect();
        let listing = self.feed(["check-attr", "-z", "--stdin", "filter"], names.as_bytes())?;
        let fields: Vec<_> = listing.split(|&byte| byte == 0).collect();
        let mut filtered = HashSet::new();
        for entry in fields.chunks_exact(3) {
            if let [path, _, value] = entry
                && !matches!(*value, b"unspecified" | b"unset")
            {
                filtered.insert(self.root.join(path_from(path)));
            }
        }
        Ok(filtered)
    }

    /// Up to `limit` bytes of a blob, as a checkout would write it at this path.
    pub(super) fn smudged(&self, path: &Path, id: &str, limit: u64) -> Result<Vec<u8>> {
        let args = [
            "cat-file".into(),
            "--filters".into(),
            self.path_flag(path),
            id.into(),
        ];
        let mut child = self
            .command(args)
            .env_remove("GIT_LFS_SKIP_SMUDGE")
            .stderr(Stdio::null())
            .spawn()
            .map_err(cannot_start)?;
        let mut bytes = Vec::new();
        let stdout = child.stdout.take().context("git has no stdout")?;
        stdout.take(limit).read_to_end(&mut bytes)?;
        let succeeded = child.wait()?.success();
        // Git fails if we close the pipe before the end of the file.
        ensure!(
            succeeded || bytes.len() as u64 == limit,
            "git's filter cannot give the contents of `{}`",
            self.name_of(path)
        );
        Ok(bytes)
    }

    /// Stores a text as `git add` would at this path, and gives the blob's id.
    pub(super) fn store_cleaned(&self, path: &Path, text: &str) -> Result<String> {
        let args = [
            "hash-object".into(),
            "-w".into(),
            self.path_flag(path),
            "--stdin".into(),
        ];
        Ok(line(&self.feed(args, text.as_bytes())?))
    }

    fn path_flag(&self, path: &Path) -> OsString {
        format!("--path={}", self.name_of(path)).into()
    }
}
