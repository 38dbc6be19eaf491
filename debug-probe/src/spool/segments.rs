//! A process's segments, from which its threads claim their chunks.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::{Arc, TryLockError};

use super::collector::{Answer, Collector};
use super::layout::{chunk, segment, state, Chunk, SegmentName, DONE, OPEN_SIGN, PACE_SIGN};
use super::platform::{self, AtomicBool, AtomicU64, Mapping, Mutex, MutexGuard};
use crate::log::Origin;
use crate::settings::env;
use crate::{clock, sys};

// Sizes in words. They start small, for the many processes that write little.
const FIRST_SEGMENT: usize = 1 << 13;
const LARGEST_SEGMENT: usize = 1 << 17;
/// Chunks start on a cache line of their own.
const CACHE_LINE: usize = 8;
/// Segments are whole pages.
const PAGE: usize = 512;
/// Bytes that may wait in the spool beyond the log's limit, since half-empty chunks take room too.
const SLACK: u64 = 16 << 20;

/// Where the log keeps its tail, a process waits for the collector each time that it has written
/// this many bytes.
const STRIDE: u64 = 1 << 20;

/// Why the spool did not take an entry.
pub enum Refusal {
    /// The log is at its limit.
    Full,
    /// The collector has left, or the spool cannot grow: append from now on.
    Gone,
}

/// A process's share of the spool.
pub struct Spool {
    dir: PathBuf,
    first: Arc<Mapping>,
    pid: u32,
    pub started: u64,
    limit: u64,
    /// A segment could not be created, so no more chunks are handed out.
    cannot_grow: AtomicBool,
    collector: Collector,
    segments: Mutex<Segments>,
}

struct Segments {
    newest: Arc<Mapping>,
    count: u32,
    bytes: u64,
    /// The size and the time at which the last stride began.
    stride: (u64, u64),
}

impl Spool {
    /// Gives `None` where nobody collects in `dir`, or a file there cannot be mapped.
    pub fn create(dir: &Path, origin: &Origin, limit: u64) -> Option<Self> {
        let is_open = || platform::exists(&dir.join(OPEN_SIGN));
        if !Mapping::AVAILABLE || !is_open() {
            return None;
        }
        let name = SegmentName {
            pid: origin.pid,
            started: origin.started,
            index: 0,
        };
        let first = create_segment(&name.path(dir), FIRST_SEGMENT)?;
        // The collector removes the sign before it lists the folder for the last time. So if the
        // sign is still there, the collector will find this segment.
        if !is_open() {
            return None;
        }
        if platform::exists(&dir.join(PACE_SIGN)) {
            first[segment::LOGGED_UNTIL].store(1, Relaxed);
        }
        let segments = Mutex::new(Segments {
            newest: first.clone(),
            count: 1,
            bytes: first.len() as u64 * 8,
            stride: (0, 0),
        });
        Some(Self {
            dir: dir.into(),
            first,
            pid: origin.pid,
            started: origin.started,
            limit,
            cannot_grow: AtomicBool::new(false),
            collector: Collector::new(dir, name),
            segments,
        })
    }

    #[inline]
    pub fn state(&self) -> &AtomicU64 {
        &self.first[segment::STATE]
    }

    pub fn can_grow(&self) -> bool {
        !self.cannot_grow.load(Relaxed)
    }

    /// The size of all the segments that the process has made.
    pub fn bytes(&self) -> u64 {
        self.lock().bytes
    }

    /// Waits to learn what becomes of a thread's entries, once the spool has stopped taking them.
    pub fn ask_collector(&self, is_logged: &dyn Fn() -> bool) -> Answer {
        self.collector.wait(self.state(), is_logged)
    }

    /// Spins, because a thread that slept on the lock would fall out of any race that it is in.
    fn lock(&self) -> MutexGuard<'_, Segments> {
        let mut tries = 0;
        loop {
            match self.segments.try_lock() {
                Ok(segments) => return segments,
                Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => platform::wait_a_moment(&mut tries),
            }
        }
    }

    /// A chunk of `wanted` words, or of fewer down to `needed` where that uses up a segment.
    pub fn claim(&self, thread: u32, needed: usize, wanted: usize) -> Result<Chunk, Refusal> {
        let mut segments = self.lock();
        let claimed =
            |segments: &Segments| segments.newest[segment::CLAIMED].load(Relaxed) as usize;
        match self.state().load(SeqCst) {
            state::FULL => return Err(Refusal::Full),
            state::OPEN if self.can_grow() => {}
            _ => return Err(Refusal::Gone),
        }
        if claimed(&segments) + needed > segments.newest.len() {
            self.grow(&mut segments, needed)?;
        }
        let start = claimed(&segments);
        let length = round_up(wanted.max(needed), CACHE_LINE).min(segments.newest.len() - start);
        let claim = Chunk {
            segment: segments.newest.clone(),
            start,
            length,
        };
        let words = claim.words();
        words[chunk::WORDS].store(length as u64, Relaxed);
        words[chunk::THREAD].store(thread.into(), Relaxed);
        claim.segment[segment::CLAIMED].store((start + length) as u64, SeqCst);
        Ok(claim)
    }

    /// After a stride, waits until the one before it is logged. Tells whether the collector asks
    /// for that, and keeps up.
    fn keep_pace(&self, segments: &mut Segments) -> bool {
        let logged_until = &self.first[segment::LOGGED_UNTIL];
        let (bytes, time) = segments.stride;
        if logged_until.load(Relaxed) == 0 {
            return false;
        }
        if segments.bytes - bytes < STRIDE {
            return true;
        }
        let has_caught_up = self.collector.wait_until(logged_until, time);
        if has_caught_up {
            segments.stride = (segments.bytes, clock::now());
        }
        has_caught_up
    }

    fn grow(&self, segments: &mut Segments, needed: usize) -> Result<(), Refusal> {
        let waiting = segments
            .bytes
            .saturating_sub(self.first[segment::RELEASED].load(Relaxed));
        if !self.keep_pace(segments) && waiting > self.limit.saturating_add(SLACK) {
            self.state().store(state::FULL, SeqCst);
            sys::warn(&format!(
                "the spool has outgrown {}, and later records are lost",
                env::LOG_LIMIT
            ));
            return Err(Refusal::Full);
        }
        let words = (segments.newest.len() * 4)
            .min(LARGEST_SEGMENT)
            .max(round_up(segment::HEADER + needed, PAGE));
        let name = SegmentName {
            pid: self.pid,
            started: self.started,
            index: segments.count,
        };
        let Some(next) = create_segment(&name.path(&self.dir), words) else {
            self.cannot_grow.store(true, Relaxed);
            return Err(Refusal::Gone);
        };
        segments.newest[segment::CLAIMED].fetch_or(DONE, Release);
        segments.count += 1;
        segments.bytes += next.len() as u64 * 8;
        segments.newest = next;
        Ok(())
    }
}

fn round_up(number: usize, step: usize) -> usize {
    (number + step - 1) / step * step
}

fn create_segment(path: &Path, words: usize) -> Option<Arc<Mapping>> {
    let mapping = platform::create_mapped(path, words).ok()?;
    mapping[segment::CLAIMED].store(segment::HEADER as u64, Relaxed);
    mapping[segment::WORDS].store(mapping.len() as u64, SeqCst);
    Some(Arc::new(mapping))
}
