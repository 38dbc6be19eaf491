//! What the spool's protocol needs from the system: atomics, a lock, time and files.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub use std::fs::remove_file;
pub use std::sync::atomic::{AtomicBool, AtomicU64};
pub use std::sync::{Mutex, MutexGuard};
pub use std::thread::sleep;
pub use std::time::Instant;

use crate::log::file;
use crate::sys::{self, SharedLock, WORD_BYTES};
pub use crate::sys::{wait_a_moment, Mapping};

pub fn exists(path: &Path) -> bool {
    path.exists()
}

/// Gives `None` while someone holds the file's lock for themselves.
pub fn lock_shared(path: &Path) -> io::Result<Option<SharedLock>> {
    SharedLock::try_new(File::open(path)?)
}

/// Creates a file of zeros, and maps it.
pub fn create_mapped(path: &Path, words: usize) -> io::Result<Mapping> {
    let bytes = words * WORD_BYTES;
    if bytes as u64 > sys::largest_file() {
        return Err(io::ErrorKind::Other.into());
    }
    let mut file = file::private()
        .read(true)
        .write(true)
        .create_new(true)
        .open(path)?;
    // Real zeros, not a hole: a full disk is an error here, and would be a SIGBUS later.
    let zeros = vec![0; 64 << 10];
    (0..bytes)
        .step_by(zeros.len())
        .try_for_each(|at| file.write_all(&zeros[..zeros.len().min(bytes - at)]))
        .and_then(|()| Mapping::new(&file, words))
        .or_else(|error| remove_file(path).and(Err(error)))
}

/// Maps the whole of a file.
#[cfg(feature = "__cli")]
pub fn open_mapped(path: &Path) -> Option<Mapping> {
    let file = File::options().read(true).write(true).open(path).ok()?;
    let bytes = usize::try_from(file.metadata().ok()?.len()).ok()?;
    Mapping::new(&file, bytes / WORD_BYTES).ok()
}

#[cfg(feature = "__cli")]
pub fn file_names(dir: &Path) -> Vec<String> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten();
    files
        .filter_map(|file| file.file_name().into_string().ok())
        .collect()
}
