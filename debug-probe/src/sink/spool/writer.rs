//! The program's side of the spool. A record takes no lock and no system call, unless its chunk is
//! full.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::{Duration, Instant};

use super::layout::{
    chunk, entry, segment, segment_name, state, Chunk, Formatting, DONE, OPEN_SIGN,
};
use crate::record::wire;
use crate::settings::env;
use crate::sink::{file, wait_a_moment, Origin};
use crate::site::Prepared;
use crate::sys::{self, Mapping};

// Sizes in words. They start small, for the many processes and threads that write little.
const FIRST_SEGMENT: usize = 1 << 13;
const LARGEST_SEGMENT: usize = 1 << 17;
const FIRST_CHUNK: usize = 1 << 7;
const LARGEST_CHUNK: usize = 1 << 13;
/// Chunks start on a cache line of their own.
const ALIGNMENT: usize = 8;
/// Bytes that may wait in the spool beyond the log's limit, since half-empty chunks take room too.
const SLACK: u64 = 16 << 20;

/// Why the spool did not take an entry.
pub enum Refusal {
    /// The log is at its limit.
    Full,
    /// The collector has left, or the spool cannot grow: append from now on.
    Gone,
}

/// A process's share of the spool.
pub struct Spool {
    first: Arc<Mapping>,
    started: u64,
    limit: u64,
    abandoned: AtomicBool,
    segments: Mutex<Segments>,
}

struct Segments {
    dir: PathBuf,
    pid: u32,
    newest: Arc<Mapping>,
    count: u32,
    bytes: u64,
}

impl Spool {
    /// Gives `None` where nobody collects in `dir`, or a file there cannot be mapped.
    pub fn join(dir: &Path, origin: &Origin, limit: u64) -> Option<Self> {
        let is_open = || dir.join(OPEN_SIGN).exists();
        if !Mapping::AVAILABLE || !is_open() {
            return None;
        }
        let first = create_segment(
            &dir.join(segment_name(origin.pid, origin.started, 0)),
            FIRST_SEGMENT,
        )
        .ok()?;
        // The collector takes the sign down before its last look at the folder.
        is_open().then_some(())?;
        let bytes = first.len() as u64 * 8;
        let segments = Mutex::new(Segments {
            dir: dir.into(),
            pid: origin.pid,
            newest: first.clone(),
            count: 1,
            bytes,
        });
        let spool = Self {
            first,
            started: origin.started,
            limit,
            abandoned: false.into(),
            segments,
        };
        let introduced = Lane::new(&spool, 0, "").push(entry::PROCESS, 0, &origin.record);
        (!matches!(introduced, Err(Refusal::Gone))).then_some(spool)
    }

    /// A `seq` beyond any that the collector can give to this process's records.
    pub fn seq_beyond(&self) -> u64 {
        self.lock().bytes
    }

    #[inline]
    fn state(&self) -> &AtomicU64 {
        &self.first[segment::STATE]
    }

    fn lock(&self) -> MutexGuard<'_, Segments> {
        let mut tries = 0;
        loop {
            match self.segments.try_lock() {
                Ok(segments) => return segments,
                Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => wait_a_moment(&mut tries),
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
            state::OPEN if !self.abandoned.load(Relaxed) => {}
            _ => return Err(Refusal::Gone),
        }
        if claimed(&segments) + needed > segments.newest.len() {
            self.grow(&mut segments, needed)?;
        }
        let start = claimed(&segments);
        let length = round_up(wanted.max(needed), ALIGNMENT).min(segments.newest.len() - start);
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
            .max(round_up(segment::HEADER + needed, 512));
        let path = segments
            .dir
            .join(segment_name(segments.pid, self.started, segments.count));
        let Ok(next) = create_segment(&path, words) else {
            self.abandoned.store(true, Relaxed);
            return Err(Refusal::Gone);
        };
        std::mem::replace(&mut segments.newest, next)[segment::CLAIMED].fetch_or(DONE, Release);
        segments.count += 1;
        segments.bytes += words as u64 * 8;
        Ok(())
    }
}

fn round_up(number: usize, step: usize) -> usize {
    (number + step - 1) / step * step
}

fn create_segment(path: &Path, words: usize) -> io::Result<Arc<Mapping>> {
    if words as u64 * 8 > sys::largest_file() {
        return Err(io::ErrorKind::Other.into());
    }
    let mut file = file::private()
        .read(true)
        .write(true)
        .create_new(true)
        .open(path)?;
    // Real zeros, not a hole: a full disk is an error now, and would be a SIGBUS later.
    let zeros = vec![0; FIRST_SEGMENT * 8];
    let filled = (0..words)
        .step_by(FIRST_SEGMENT)
        .try_for_each(|at| file.write_all(&zeros[..(words - at).min(FIRST_SEGMENT) * 8]));
    let mapping = filled
        .and_then(|()| Mapping::new(&file, words))
        .or_else(|error| fs::remove_file(path).and(Err(error)))?;
    mapping[segment::CLAIMED].store(segment::HEADER as u64, Relaxed);
    mapping[segment::WORDS].store(words as u64, SeqCst);
    Ok(Arc::new(mapping))
}

/// One thread's place in the spool.
pub struct Lane<'a> {
    spool: &'a Spool,
    thread: u32,
    test: Box<[u8]>,
    chunk: Option<Chunk>,
    /// Where the next entry goes.
    end: usize,
}

impl<'a> Lane<'a> {
    pub fn new(spool: &'a Spool, thread: u32, test: &str) -> Self {
        let mut lane = Self {
            spool,
            thread,
            test: test.as_bytes().into(),
            chunk: None,
            end: 0,
        };
        // Now, so that a `Debug` that hangs in the first record can be reported. A refusal comes
        // again with the record.
        let _ = lane.move_on(0);
        lane
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.spool.state().load(Relaxed) == state::FULL
    }

    #[inline]
    pub fn announce(&mut self, site: &Prepared) {
        if site.spooled_by.load(Acquire) != self.spool.started {
            self.send_shape(site);
        }
    }

    #[cold]
    fn send_shape(&mut self, site: &Prepared) {
        let mut body = Vec::new();
        wire::number(&mut body, site.id.into());
        site.shape.pack(&mut body);
        if !matches!(self.push(entry::SHAPE, 0, &body), Err(Refusal::Gone)) {
            site.spooled_by.store(self.spool.started, Release);
        } else {
            // No record may follow without its shape.
            self.leave_chunk();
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
        if self
            .chunk
            .as_ref()
            .map_or(true, |chunk| self.end + length > chunk.length)
        {
            self.move_on(length)?;
        }
        self.commit(sort, time, body);
        if self.spool.state().load(SeqCst) == state::OPEN {
            return Ok(());
        }
        self.settle()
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
            last.store(
                rest.iter()
                    .rev()
                    .fold(0, |word, &byte| word << 8 | u64::from(byte)),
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

    /// Takes a new chunk with room for `length` words.
    #[cold]
    fn move_on(&mut self, length: usize) -> Result<(), Refusal> {
        let wanted = self
            .chunk
            .as_ref()
            .map_or(FIRST_CHUNK, |chunk| (chunk.length * 4).min(LARGEST_CHUNK));
        let needed = chunk::HEADER + entry::words(self.test.len()) + length;
        let next = self.spool.claim(self.thread, needed, wanted);
        if matches!(next, Err(Refusal::Gone)) {
            // What this thread appends must come after what it has spooled.
            let _ = self.settle();
        }
        self.leave_chunk();
        (self.chunk, self.end) = (Some(next?), chunk::HEADER);
        if !self.test.is_empty() {
            self.commit(entry::TEST, 0, &self.test.clone());
        }
        Ok(())
    }

    /// Waits to learn whether the collector has taken the last entry.
    #[cold]
    fn settle(&mut self) -> Result<(), Refusal> {
        let began = Instant::now();
        let answer = loop {
            let state = self.spool.state().load(SeqCst);
            let logged = self
                .chunk
                .as_ref()
                .map(|chunk| chunk.words()[chunk::LOGGED].load(SeqCst));
            // A collector that was killed gives no answer.
            let patience = Duration::from_secs(if state == state::CLOSING { 30 } else { 1 });
            match (state, logged) {
                (state::FULL, _) => break Err(Refusal::Full),
                (_, Some(logged)) if logged >= self.end as u64 => break Ok(()),
                (state::OPEN | state::CLOSING, Some(_)) if began.elapsed() < patience => {}
                _ => break Err(Refusal::Gone),
            }
            std::thread::sleep(Duration::from_micros(500));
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

impl Drop for Lane<'_> {
    fn drop(&mut self) {
        self.leave_chunk();
    }
}
