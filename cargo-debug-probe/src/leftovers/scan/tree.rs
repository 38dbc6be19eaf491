//! One way to read files, whether they are on disk, in the index or in a commit.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::files;
use crate::host::git::Snapshot;
use crate::leftovers::survey::searchable_text;

#[derive(Clone, Copy)]
pub enum FileTree<'a> {
    /// With the files that a walk found.
    Disk(&'a [PathBuf]),
    Git(&'a Snapshot),
}

pub struct FileText {
    pub text: String,
    /// If not, `text` can be searched but must not be written back.
    pub is_utf8: bool,
}

impl<'a> FileTree<'a> {
    pub fn files_under(self, dir: &Path) -> Vec<&'a PathBuf> {
        match self {
            Self::Disk(files) => files.iter().filter(|path| path.starts_with(dir)).collect(),
            Self::Git(snapshot) => snapshot
                .files
                .keys()
                .filter(|path| path.starts_with(dir))
                .collect(),
        }
    }

    pub fn has(self, path: &Path) -> bool {
        match self {
            Self::Disk(_) => path.exists(),
            Self::Git(snapshot) => snapshot.files.contains_key(path),
        }
    }

    /// Up to `limit` bytes of a file, or `None` if there is no such file.
    pub fn read(self, path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Disk(_) => files::read_start(path, limit),
            Self::Git(snapshot) => snapshot.read(path, limit),
        }
    }

    /// A file in any encoding, or `None` if there is no such file.
    pub fn text(self, path: &Path) -> Result<Option<FileText>> {
        let Some(bytes) = self.read(path, u64::MAX)? else {
            return Ok(None);
        };
        let decoded = String::from_utf8(bytes);
        Ok(Some(FileText {
            is_utf8: decoded.is_ok(),
            text: decoded.unwrap_or_else(|error| searchable_text(error.as_bytes())),
        }))
    }
}
