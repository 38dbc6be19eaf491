//! The program's side of the spool. A record takes no lock and no system call, unless its chunk is
//! full.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, TryLockError};
use std::time::Duration;

use super::layout::{chunk, entry, segment, state};
use super::layout::{Chunk, Formatting, SegmentName, DONE, LOCK, OPEN_SIGN};
use super::platform::{self, AtomicBool, AtomicU64, Instant, Mapping, Mutex, MutexGuard};
use crate::log::Origin;
use crate::packed::shape::Shape;
use crate::packed::wire;
use crate::settings::env;
use crate::sys;

// Sizes in words. They start small, for the many processes and threads that write little.
const FIRST_SEGMENT: usize = 1 << 13;
const LARGEST_SEGMENT: usize = 1 << 17;
const FIRST_CHUNK: usize = 1 << 7;
const LARGEST_CHUNK: usize = 1 << 13;
/// Chunks start on a cache line of their own.
const CACHE_LINE: usize = 8;
/// Segments are whole pages.
const PAGE: usize = 512;
/// Bytes that may wait in the spool beyond the log's limit, since half-empty chunks take room too.
const SLACK: u64 = 16 << 20;

/// How long to wait for a collector that is alive and closing. It may have a backlog to write.
const LONG_WAIT: Duration = Duration::from_secs(30);
/// How long to wait for any other that is not known to be dead.
const SHORT_WAIT: Duration = Duration::from_secs(1);
const POLL_EVERY: Duration = Duration::from_micros(500);
/// A value that is no [`state`].
const NO_STATE: u64 = u64::MAX;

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
    started: u64,
    limit: u64,
    /// A segment could not be created, so no more chunks are handed out.
    cannot_grow: AtomicBool,
    /// The state in which a thread has waited in vain for the collector. No other waits in it again.
    timed_out_in: AtomicU64,
    segments: Mutex<Segments>,
}

struct Segments {
    newest: Arc<Mapping>,
    count: u32,
    bytes: u64,
}

impl Spool {
    /// Gives `None` where nobody collects in `dir`, or a file there cannot be mapped.
    pub fn join(dir: &Path, origin: &Origin, limit: u64) -> Option<Self> {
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
        let segments = Mutex::new(Segments {
            newest: first.clone(),
            count: 1,
            bytes: first.len() as u64 * 8,
        });
        let spool = Self {
            dir: dir.into(),
            first,
            pid: origin.pid,
            started: origin.started,
            limit,
            cannot_grow: AtomicBool::new(false),
            timed_out_in: AtomicU64::new(NO_STATE),
            segments,
        };
        let introduced = Writer::new(&spool, 0, "").push(entry::PROCESS, 0, &origin.record);
        (!matches!(introduced, Err(Refusal::Gone))).then_some(spool)
    }

    #[inline]
    fn state(&self) -> &AtomicU64 {
        &self.first[segment::STATE]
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
    fn claim(&self, thread: u32, needed: usize, wanted: usize) -> Result<Chunk, Refusal> {
        let mut segments = self.lock();
        let claimed =
            |segments: &Segments| segments.newest[segment::CLAIMED].load(Relaxed) as usize;
        match self.state().load(SeqCst) {
            state::FULL => return Err(Refusal::Full),
            state::OPEN if !self.cannot_grow.load(Relaxed) => {}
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

    fn grow(&self, segments: &mut Segments, needed: usize) -> Result<(), Refusal> {
        let waiting = segments
            .bytes
            .saturating_sub(self.first[segment::RELEASED].load(Relaxed));
        if waiting > self.limit.saturating_add(SLACK) {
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

    /// Waits until the collector has logged a chunk up to `end`, or it is clear that it will not.
    fn wait_until_logged(&self, chunk: &Chunk, end: usize) -> Result<(), Refusal> {
        let began = Instant::now();
        loop {
            // This comes first, so that the loads below see all that a dead collector has stored.
            let is_alive = platform::is_locked(&self.dir.join(LOCK)).ok();
            let state = self.state().load(SeqCst);
            if state == state::FULL {
                return Err(Refusal::Full);
            }
            if chunk.words()[chunk::LOGGED].load(SeqCst) >= end as u64 {
                return Ok(());
            }
            let patience = match (state, is_alive) {
                (_, Some(false)) => return Err(Refusal::Gone),
                (state::CLOSING, Some(true)) => LONG_WAIT,
                (state::CLOSING | state::OPEN, _) => SHORT_WAIT,
                _ => return Err(Refusal::Gone),
            };
            if began.elapsed() >= patience || self.timed_out_in.load(Relaxed) == state {
                self.timed_out_in.store(state, Relaxed);
                return Err(Refusal::Gone);
            }
            platform::sleep(POLL_EVERY);
        }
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

/// Writes one thread's entries.
pub struct Writer<'a> {
    spool: &'a Spool,
    thread: u32,
    test: Box<[u8]>,
    chunk: Option<Chunk>,
    /// Where the next entry goes.
    end: usize,
}

impl<'a> Writer<'a> {
    pub fn new(spool: &'a Spool, thread: u32, test: &str) -> Self {
        let mut writer = Self {
            spool,
            thread,
            test: test.as_bytes().into(),
            chunk: None,
            end: 0,
        };
        // Claim a chunk at once, so that a `Debug` that hangs in the first record can be reported.
        // If the spool refuses, it will refuse the record too.
        let _ = writer.take_new_chunk(0);
        writer
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.spool.state().load(Relaxed) == state::FULL
    }

    /// A `seq` beyond any that the collector can give to this process's records, since each of them
    /// takes more than a byte.
    pub fn seq_beyond_spool(&self) -> u64 {
        self.spool.lock().bytes
    }

    /// Sends a site's shape, unless `spooled_by` says that a thread of this process has done so.
    #[inline]
    pub fn announce(&mut self, site: u32, shape: &Shape, spooled_by: &AtomicU64) {
        if spooled_by.load(Acquire) != self.spool.started {
            self.send_shape(site, shape, spooled_by);
        }
    }

    #[cold]
    fn send_shape(&mut self, site: u32, shape: &Shape, spooled_by: &AtomicU64) {
        let mut body = Vec::new();
        wire::number(&mut body, site.into());
        shape.pack(&mut body);
        match self.push(entry::SHAPE, 0, &body) {
            Ok(()) | Err(Refusal::Full) => spooled_by.store(self.spool.started, Release),
            // No record may follow without its shape.
            Err(Refusal::Gone) => self.leave_chunk(),
        }
    }

    pub fn set_formatting(&self, formatting: Option<Formatting>) {
        if let Some(chunk) = &self.chunk {
            chunk.words()[chunk::FORMATTING].store(formatting.map_or(0, Formatting::pack), Relaxed);
        }
    }

    #[inline]
    pub fn send(&mut self, time: u64, body: &[u8]) -> Result<(), Refusal> {
        self.push(entry::RECORD, time, body)
    }

    fn push(&mut self, sort: u8, time: u64, body: &[u8]) -> Result<(), Refusal> {
        let length = entry::words(body.len());
        if !matches!(&self.chunk, Some(chunk) if self.end + length <= chunk.length) {
            self.take_new_chunk(length)?;
        }
        self.commit(sort, time, body);
        if self.spool.state().load(SeqCst) == state::OPEN {
            return Ok(());
        }
        self.await_collector()
    }

    #[inline]
    fn commit(&mut self, sort: u8, time: u64, body: &[u8]) {
        let Some(words) = self.chunk.as_ref().map(Chunk::words) else {
            return;
        };
        let place = &words[self.end..self.end + entry::words(body.len())];
        place[0].store(u64::from(sort) | (body.len() as u64) << 8, Relaxed);
        place[1].store(time, Relaxed);
        let whole = body.chunks_exact(8);
        if let (rest @ [_, ..], Some(last)) = (whole.remainder(), place.last()) {
            let bytes = rest.iter().rev();
            last.store(
                bytes.fold(0, |word, &byte| word << 8 | u64::from(byte)),
                Relaxed,
            );
        }
        for (word, bytes) in place[entry::HEADER..].iter().zip(whole) {
            word.store(
                u64::from_le_bytes(bytes.try_into().unwrap_or_default()),
                Relaxed,
            );
        }
        self.end += place.len();
        words[chunk::COMMITTED].store(self.end as u64, SeqCst);
    }

    /// The new chunk has room for an entry of `length` words.
    #[cold]
    fn take_new_chunk(&mut self, length: usize) -> Result<(), Refusal> {
        let wanted = self
            .chunk
            .as_ref()
            .map_or(FIRST_CHUNK, |chunk| (chunk.length * 4).min(LARGEST_CHUNK));
        let needed = chunk::HEADER + entry::words(self.test.len()) + length;
        let next = self.spool.claim(self.thread, needed, wanted);
        if matches!(next, Err(Refusal::Gone)) {
            // What this thread appends must come after what it has spooled.
            let _ = self.await_collector();
        }
        self.leave_chunk();
        self.chunk = Some(next?);
        self.end = chunk::HEADER;
        if !self.test.is_empty() {
            self.commit(entry::TEST, 0, &self.test.clone());
        }
        Ok(())
    }

    /// Learns whether the collector has logged the last entry, and leaves the chunk.
    #[cold]
    fn await_collector(&mut self) -> Result<(), Refusal> {
        let answer = match &self.chunk {
            Some(chunk) => self.spool.wait_until_logged(chunk, self.end),
            None => Err(Refusal::Gone),
        };
        self.leave_chunk();
        answer
    }

    fn leave_chunk(&mut self) {
        if let Some(chunk) = self.chunk.take() {
            chunk.words()[chunk::COMMITTED].fetch_or(DONE, Release);
        }
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.leave_chunk();
    }
}
