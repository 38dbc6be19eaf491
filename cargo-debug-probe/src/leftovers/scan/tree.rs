//! One way to read files, whether they are on disk, in the index or in a commit.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::files;
use crate::host::git::Snapshot;
use crate::leftovers::survey::near_text;

#[derive(Clone, Copy)]
pub enum Tree<'a> {
    /// With the files that a walk found.
    Disk(&'a [PathBuf]),
    Git(&'a Snapshot),
}

/// A file's text, and whether it was UTF-8.
pub struct Text {
    pub text: String,
    pub is_utf8: bool,
}

impl<'a> Tree<'a> {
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

    /// Up to `limit` bytes of a file, or `None` if there is no such file.
    pub fn read(self, path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Disk(_) => files::read_start(path, limit),
            Self::Git(snapshot) => snapshot.read(path, limit),
        }
    }

    /// A file in another encoding still has to be searched.
    pub fn text(self, path: &Path) -> Result<Option<Text>> {
        Ok(self
            .read(path, u64::MAX)?
            .map(|bytes| match String::from_utf8(bytes) {
                Ok(text) => Text {
                    text,
                    is_utf8: true,
                },
                Err(error) => Text {
                    text: near_text(error.as_bytes()),
                    is_utf8: false,
                },
            }))
    }
}
