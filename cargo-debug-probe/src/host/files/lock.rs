//! A lock on a file, between processes. The system releases it when its holder dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Dropping it deletes the file, and then releases the lock.
pub struct FileLock {
    path: PathBuf,
    _file: File,
}

impl FileLock {
    /// Creates and locks the file, or returns `None` if another process holds it.
    ///
    /// On a file system that has no locks, every caller succeeds.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let (file, path) = fs_err::File::create(path)?.into_parts();
        let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if is_held || !is_at(&file, &path) {
            return Ok(None);
        }
        Ok(Some(Self { path, _file: file }))
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

/// A lock that others queue for. Its file stays, since they may be waiting on it.
pub struct Turn {
    _file: File,
}

impl Turn {
    /// Creates and locks the file. If another process holds it, this calls `announce` and waits.
    pub fn wait(path: &Path, announce: &dyn Fn()) -> Result<Self> {
        let file = fs_err::File::create(path)?.into_file();
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            announce();
            file.lock()
                .with_context(|| format!("cannot lock `{}`", path.display()))?;
        }
        Ok(Self { _file: file })
    }
}

/// A lock that any number of processes can hold on a file, to show that they are at work.
pub struct SharedLock {
    _file: File,
}

impl SharedLock {
    pub fn take(path: &Path) -> Result<Self> {
        let file = fs_err::File::open(path)?.into_file();
        // This fails only where the file system has no locks.
        let _ = file.lock_shared();
        Ok(Self { _file: file })
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }
}

/// A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    match (file.metadata(), path.metadata()) {
        (Ok(held), Ok(named)) => held.ino() == named.ino(),
        _ => false,
    }
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder_and_leaves_no_file() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("lock");
        let held = FileLock::try_take(&path).unwrap();
        assert!(held.is_some());
        assert!(FileLock::try_take(&path).unwrap().is_none());
        assert!(path.exists());
        drop(held);
        assert!(!path.exists());
    }
}
