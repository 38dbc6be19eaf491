//! Has git write a patch, in an index and an object store that are not the user's.
//!
//! Through git, line ends, filters, modes and binary files come out as `git apply` expects them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;

use crate::host::files;
use crate::host::git::Repo;

/// Settings of the user's that would write to their repository, or refuse a file, are turned off.
const SETTINGS: [&str; 3] = [
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.safecrlf=false",
];

pub struct Staging<'a> {
    repo: &'a Repo,
    env: Vec<(&'static str, PathBuf)>,
    _dir: TempDir,
}

impl<'a> Staging<'a> {
    pub fn new(repo: &'a Repo) -> Result<Self> {
        let dir = TempDir::new()?;
        let objects = dir.path().join("objects");
        // As an alternate, the user's store is read and never written.
        let users_objects = repo
            .root
            .join(repo.text(["rev-parse", "--git-path", "objects"])?);
        files::write_private(
            &objects.join("info/alternates"),
            users_objects.as_os_str().as_encoded_bytes(),
        )?;
        let env = vec![
            ("GIT_INDEX_FILE", dir.path().join("index")),
            ("GIT_OBJECT_DIRECTORY", objects),
        ];
        Ok(Self {
            repo,
            env,
            _dir: dir,
        })
    }

    /// The diff from `base` to these paths of the work tree and these texts.
    pub fn diff(
        &self,
        base: &str,
        paths: &[PathBuf],
        texts: &BTreeMap<PathBuf, String>,
    ) -> Result<Vec<u8>> {
        self.git("read-tree", &[base], &[])?;
        self.stage_paths(paths)?;
        self.stage_texts(texts)?;
        let args = [
            "--cached",
            "--patch",
            "--binary",
            "--no-renames",
            base,
            "--",
        ];
        self.git("diff-index", &args, &[])
    }

    fn stage_paths(&self, paths: &[PathBuf]) -> Result<()> {
        let mut listed = Vec::new();
        for path in paths {
            listed.extend(path.as_os_str().as_encoded_bytes());
            listed.push(b'\0');
        }
        let args = ["--add", "--remove", "--replace", "-z", "--stdin"];
        self.git("update-index", &args, &listed)?;
        Ok(())
    }

    fn stage_texts(&self, texts: &BTreeMap<PathBuf, String>) -> Result<()> {
        let mut entries = String::new();
        for (path, text) in texts {
            let name = self.repo.name_of(path);
            let args = ["-w", "--stdin", &format!("--path={name}")];
            let object = self.git("hash-object", &args, text.as_bytes())?;
            let object = String::from_utf8_lossy(&object);
            entries += &format!("100644 {}\t{name}\0", object.trim());
        }
        self.git("update-index", &["-z", "--index-info"], entries.as_bytes())?;
        Ok(())
    }

    fn git(&self, command: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        for setting in SETTINGS {
            all.extend(["-c", setting]);
        }
        all.push(command);
        all.extend(args);
        self.repo.feed_with(&self.env, all, input)
    }
}
