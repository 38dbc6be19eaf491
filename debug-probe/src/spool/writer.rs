//! Writes one thread's entries into the spool. An entry takes no lock and no system call, unless
//! its chunk is full.

use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::collector::Answer;
use super::layout::{chunk, entry, state, Chunk, Formatting, DONE};
use super::platform::AtomicU64;
use super::segments::{Refusal, Spool};
use crate::log::Origin;
use crate::packed::shape::Shape;
use crate::packed::wire;

// Sizes in words. They start small, for the many threads that write little.
const FIRST_CHUNK: usize = 1 << 7;
const LARGEST_CHUNK: usize = 1 << 13;

/// Gives the process a share of the spool in `dir`, which starts with its `process` record. Gives
/// `None` if the process has to append instead.
pub fn join(dir: &Path, origin: &Origin, limit: u64) -> Option<Spool> {
    let spool = Spool::create(dir, origin, limit)?;
    let introduced = Writer::new(&spool, 0, "").push(entry::PROCESS, 0, &origin.record);
    (!matches!(introduced, Err(Refusal::Gone))).then_some(spool)
}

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
        // If the spool refuses, the record will ask again.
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
        self.spool.bytes()
    }

    /// Sends a site's shape, unless `spooled_by` says that a thread of this process has done so.
    /// If the spool is gone, no record may follow.
    #[inline]
    pub fn announce(
        &mut self,
        site: u32,
        shape: &Shape,
        spooled_by: &AtomicU64,
    ) -> Result<(), Refusal> {
        if spooled_by.load(Acquire) == self.spool.started {
            return Ok(());
        }
        self.send_shape(site, shape, spooled_by)
    }

    #[cold]
    fn send_shape(
        &mut self,
        site: u32,
        shape: &Shape,
        spooled_by: &AtomicU64,
    ) -> Result<(), Refusal> {
        let mut body = Vec::new();
        wire::number(&mut body, site.into());
        shape.pack(&mut body);
        let sent = self.push(entry::SHAPE, 0, &body);
        if !matches!(sent, Err(Refusal::Gone)) {
            spooled_by.store(self.spool.started, Release);
        }
        sent
    }

    /// Has the following records name this test.
    pub fn set_test(&mut self, test: &str) -> Result<(), Refusal> {
        if *self.test == *test.as_bytes() {
            return Ok(());
        }
        self.test = test.as_bytes().into();
        self.push(entry::TEST, 0, test.as_bytes())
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

    #[inline]
    fn push(&mut self, sort: u8, time: u64, body: &[u8]) -> Result<(), Refusal> {
        let length = entry::words(body.len());
        if !matches!(&self.chunk, Some(chunk) if self.end + length <= chunk.length) {
            self.take_new_chunk(length)?;
        }
        self.commit(sort, time, body);
        if self.spool.state().load(SeqCst) == state::OPEN {
            return Ok(());
        }
        self.confirm_last_entry()
    }

    /// Finds out whether an entry counts that was committed while the spool was not open.
    #[cold]
    fn confirm_last_entry(&mut self) -> Result<(), Refusal> {
        match self.ask_collector() {
            Answer::Logged | Answer::Kept => Ok(()),
            Answer::Missed => Err(Refusal::Gone),
            Answer::Full => Err(Refusal::Full),
        }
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
        let next = loop {
            let next = self.spool.claim(self.thread, needed, wanted);
            if !matches!(next, Err(Refusal::Gone)) {
                break next;
            }
            // What this thread appends must come after what it has spooled, so it waits for that.
            let is_open_again = self.ask_collector() == Answer::Kept;
            if !(is_open_again && self.spool.can_grow()) {
                break next;
            }
        };
        self.leave_chunk();
        self.chunk = Some(next?);
        self.end = chunk::HEADER;
        if !self.test.is_empty() {
            self.commit(entry::TEST, 0, &self.test.clone());
        }
        Ok(())
    }

    /// Learns what becomes of the entries in the chunk, and leaves it unless the spool is open.
    #[cold]
    fn ask_collector(&mut self) -> Answer {
        let answer = self.spool.ask_collector(&|| match &self.chunk {
            Some(chunk) => chunk.words()[chunk::LOGGED].load(SeqCst) >= self.end as u64,
            None => true,
        });
        if answer != Answer::Kept {
            self.leave_chunk();
        }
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
