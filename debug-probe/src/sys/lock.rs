//! A shared `flock`, which `std` lacks in the oldest Rust that the runtime supports.

use std::fs::File;
use std::io;

#[cfg(any(target_os = "linux", target_os = "macos"))]
use super::c;

/// Keeps others from locking the file for themselves, until it is dropped.
pub struct SharedLock(File);

enum Operation {
    TryShared,
    Unlock,
}

impl SharedLock {
    /// Gives `None` if someone holds an exclusive lock.
    pub fn try_new(file: File) -> io::Result<Option<Self>> {
        match flock(&file, Operation::TryShared) {
            Ok(()) => Ok(Some(Self(file))),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for SharedLock {
    fn drop(&mut self) {
        // Closing the file would not release the lock if another thread has just forked.
        let _ = flock(&self.0, Operation::Unlock);
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn flock(file: &File, operation: Operation) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    let operation = match operation {
        Operation::TryShared => c::LOCK_SH | c::LOCK_NB,
        Operation::Unlock => c::LOCK_UN,
    };
    // SAFETY: the descriptor is open, and the call touches no memory.
    match unsafe { c::flock(file.as_raw_fd(), operation) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn flock(_: &File, _: Operation) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
