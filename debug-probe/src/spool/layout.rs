//! Where everything is in a spool. The writer and the reader both go by this file alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::platform::{AtomicU64, Mapping};

/// A file that exists for as long as new processes may join the spool. Its name changes with the
/// layout, so that a runtime of another version appends instead.
pub const OPEN_SIGN: &str = "open-1";
/// A file that asks each process not to get far ahead of the collector.
pub const PACE_SIGN: &str = "pace";
/// A file that the collector keeps locked for as long as it lives.
pub const LOCK: &str = "lock";
/// A folder with an empty file for each pid that has written to the run.
pub const PIDS: &str = "pids";

/// The words at the start of a segment.
pub mod segment {
    /// Its length in words, stored last: the segment is then ready.
    pub const WORDS: usize = 0;
    /// Where its last chunk ends, with [`DONE`](super::DONE) once there will be no more.
    pub const CLAIMED: usize = 1;
    /// In a process's first segment: a [`state`](super::state). Every record reads it, so it has a
    /// cache line that is seldom written.
    pub const STATE: usize = 8;
    /// In the first segment: the bytes of segments that the collector has finished with.
    pub const RELEASED: usize = 2;
    /// In the first segment: the `seq` of the last record in the log.
    #[cfg(feature = "__cli")]
    pub const SEQ: usize = 3;
    /// In the first segment: the time up to which records are logged. It is 0 unless the process
    /// keeps pace with the collector.
    pub const LOGGED_UNTIL: usize = 4;
    pub const HEADER: usize = 16;
}

/// The words at the start of a chunk.
pub mod chunk {
    /// Its length in words.
    pub const WORDS: usize = 0;
    /// The number of the thread that writes in it.
    pub const THREAD: usize = 1;
    /// Where its last entry ends, with [`DONE`](super::DONE) once there will be no more.
    pub const COMMITTED: usize = 2;
    /// A [`Formatting`](super::Formatting), or 0.
    pub const FORMATTING: usize = 3;
    /// Where the last entry that is in the log ends.
    pub const LOGGED: usize = 4;
    pub const HEADER: usize = 5;
}

/// An entry is a word with its sort and its length in bytes, a word with its time, and its bytes.
pub mod entry {
    /// A record, packed.
    pub const RECORD: u8 = 1;
    /// The line of the `process` record.
    pub const PROCESS: u8 = 2;
    /// A site's id and shape.
    pub const SHAPE: u8 = 3;
    /// The name of the test that wrote the rest of this chunk.
    pub const TEST: u8 = 4;
    pub const HEADER: usize = 2;

    /// The length of an entry whose body has this many bytes.
    pub fn words(bytes: usize) -> usize {
        HEADER + (bytes + 7) / 8
    }
}

/// What a process is to do with its records.
pub mod state {
    /// Commit them to the spool.
    pub const OPEN: u64 = 0;
    /// The collector is reading for the last time.
    pub const CLOSING: u64 = 1;
    /// Append them: the collector has gone.
    #[cfg(feature = "__cli")]
    pub const CLOSED: u64 = 2;
    /// Drop them: the log is at its limit.
    pub const FULL: u64 = 3;
}

/// A flag on an end mark: nothing more will be added.
pub const DONE: u64 = 1 << 63;

/// The name of a segment's file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SegmentName {
    pub pid: u32,
    /// The start time of the process.
    pub started: u64,
    pub index: u32,
}

impl SegmentName {
    pub fn path(self, dir: &Path) -> PathBuf {
        dir.join(format!("{}-{}-{}", self.pid, self.started, self.index))
    }

    #[cfg(feature = "__cli")]
    pub fn parse(name: &str) -> Option<Self> {
        let (pid, rest) = name.split_once('-')?;
        let (started, index) = rest.split_once('-')?;
        Some(Self {
            pid: pid.parse().ok()?,
            started: started.parse().ok()?,
            index: index.parse().ok()?,
        })
    }
}

/// A chunk, which keeps its segment mapped.
pub struct Chunk {
    pub segment: Arc<Mapping>,
    pub start: usize,
    pub length: usize,
}

impl Chunk {
    #[inline]
    pub fn words(&self) -> &[AtomicU64] {
        &self.segment[self.start..self.start + self.length]
    }
}

/// The value whose `Debug` a thread is in.
#[derive(Clone, Copy)]
pub struct Formatting {
    pub site: u32,
    pub form: usize,
    pub field: usize,
}

impl Formatting {
    pub fn pack(self) -> u64 {
        u64::from(self.site) << 32
            | u64::from(self.form as u16) << 16
            | u64::from(self.field as u16)
    }

    #[cfg(feature = "__cli")]
    pub fn unpack(word: u64) -> Self {
        Self {
            site: (word >> 32) as u32,
            form: usize::from((word >> 16) as u16),
            field: usize::from(word as u16),
        }
    }
}
