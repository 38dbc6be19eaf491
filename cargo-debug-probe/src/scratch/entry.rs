//! A file or a link as a value, and how one path differs between two versions of the code.

use std::path::{Path, PathBuf};

use crate::fingerprint::digest::code_digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File { bytes: Vec<u8>, executable: bool },
    Link(PathBuf),
}

impl Entry {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::File { bytes, .. } => str::from_utf8(bytes).ok(),
            Self::Link(_) => None,
        }
    }
}

/// One path at the base commit and now, both without probes. `None` where it does not exist.
#[derive(Clone, Debug)]
pub struct Changed {
    /// From the top of the repository.
    pub path: PathBuf,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// Whether two versions differ in nothing that a build would notice.
pub fn same(path: &Path, a: &Option<Entry>, b: &Option<Entry>) -> bool {
    match (a, b) {
        (
            Some(Entry::File {
                bytes: a,
                executable: x,
            }),
            Some(Entry::File {
                bytes: b,
                executable: y,
            }),
        ) => x == y && (a == b || code_digest(path, a) == code_digest(path, b)),
        _ => a == b,
    }
}
