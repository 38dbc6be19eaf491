//! A file or a link as a value, and how one path differs between two versions of the code.

use std::path::{Path, PathBuf};

use crate::fingerprint::digest::code_digest;

#[derive(Clone, PartialEq, Eq)]
pub enum TreeEntry {
    File { bytes: Vec<u8>, executable: bool },
    Link(PathBuf),
}

impl TreeEntry {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::File { bytes, .. } => str::from_utf8(bytes).ok(),
            Self::Link(_) => None,
        }
    }

    pub fn is_executable(&self) -> bool {
        matches!(
            self,
            Self::File {
                executable: true,
                ..
            }
        )
    }
}

/// One path at the base commit and now, both without probes. `None` where it does not exist.
#[derive(Clone, PartialEq, Eq)]
pub struct Changed {
    /// From the top of the repository.
    pub path: PathBuf,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

/// Whether two versions differ in nothing that a build would notice.
pub fn same(path: &Path, a: &Option<TreeEntry>, b: &Option<TreeEntry>) -> bool {
    if a == b {
        return true;
    }
    let (Some(a), Some(b)) = (a, b) else {
        return false;
    };
    match (a, b) {
        (TreeEntry::File { bytes: left, .. }, TreeEntry::File { bytes: right, .. }) => {
            a.is_executable() == b.is_executable()
                && code_digest(path, left) == code_digest(path, right)
        }
        _ => false,
    }
}
