//! The collector's position in one chunk. Every length in the chunk may be damaged.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::layout::{chunk, entry, Chunk, Formatting, DONE};

pub struct Cursor {
    chunk: Chunk,
    /// The index of the chunk's segment.
    pub segment: u32,
    pub thread: u32,
    pub test: Vec<u8>,
    /// Where the next entry starts.
    pub next: usize,
    committed: usize,
    done: bool,
    /// Entries before this were logged by a collector that has since died.
    logged_before: usize,
    last_seen: Activity,
    /// When `last_seen` last changed.
    unchanged_since: u64,
}

/// What a thread is doing. While this stays the same, the thread has made no progress.
#[derive(Clone, Copy, Default, PartialEq)]
struct Activity {
    formatting: u64,
    committed: usize,
}

pub struct EntryHeader {
    pub sort: u8,
    pub time: u64,
}

impl Cursor {
    pub fn new(chunk: Chunk, segment: u32) -> Self {
        Self {
            thread: chunk.words()[chunk::THREAD].load(Relaxed) as u32,
            logged_before: chunk.words()[chunk::LOGGED].load(Relaxed) as usize,
            chunk,
            segment,
            test: Vec::new(),
            next: chunk::HEADER,
            committed: 0,
            done: false,
            last_seen: Activity::default(),
            unchanged_since: 0,
        }
    }

    /// Learns how much of the chunk is committed.
    pub fn refresh(&mut self) {
        let committed = self.chunk.words()[chunk::COMMITTED].load(SeqCst);
        self.committed = ((committed & !DONE) as usize).min(self.chunk.length);
        self.done = committed & DONE != 0;
    }

    /// Whether all that was committed at the last refresh has been read.
    pub fn is_drained(&self) -> bool {
        self.peek().is_none()
    }

    /// Whether it is drained, and the writer has left the chunk.
    pub fn is_finished(&self) -> bool {
        self.done && self.is_drained()
    }

    /// Whether an earlier collector has logged the next entry.
    #[inline]
    pub fn next_is_logged(&self) -> bool {
        self.next < self.logged_before
    }

    #[inline]
    pub fn peek(&self) -> Option<EntryHeader> {
        match self.chunk.words().get(self.next..self.committed)? {
            [first, time, ..] => Some(EntryHeader {
                sort: first.load(Relaxed) as u8,
                time: time.load(Relaxed),
            }),
            _ => None,
        }
    }

    /// Copies out the body of the entry that [`Cursor::peek`] found, and moves past it.
    #[inline]
    pub fn take(&mut self, body: &mut Vec<u8>) {
        let words = self.chunk.words();
        let length = (words[self.next].load(Relaxed) >> 8) as usize;
        let end = (self.next + entry::words(length)).min(self.committed);
        body.clear();
        for word in &words[self.next + entry::HEADER..end] {
            body.extend_from_slice(&word.load(Relaxed).to_le_bytes());
        }
        body.truncate(length);
        self.next = end;
    }

    /// Notes in the chunk that all that was read is in the log.
    pub fn mark_logged(&self) {
        let logged = &self.chunk.words()[chunk::LOGGED];
        // A store that changes nothing would still take the cache line from the writer.
        if logged.load(Relaxed) < self.next as u64 {
            logged.store(self.next as u64, SeqCst);
        }
    }

    /// The value that the thread is formatting, or was when it died.
    pub fn formatting(&self) -> Option<Formatting> {
        let word = self.chunk.words()[chunk::FORMATTING].load(Relaxed);
        (word != 0).then(|| Formatting::unpack(word))
    }

    /// The value that the thread has been formatting for longer than `patience`, if there is one.
    pub fn stuck_value(&mut self, now: u64, patience: u64) -> Option<Formatting> {
        let activity = Activity {
            formatting: self.chunk.words()[chunk::FORMATTING].load(Relaxed),
            committed: self.committed,
        };
        if activity != self.last_seen {
            self.last_seen = activity;
            self.unchanged_since = now;
        }
        let has_stalled = now.saturating_sub(self.unchanged_since) > patience;
        (has_stalled && activity.formatting != 0).then(|| Formatting::unpack(activity.formatting))
    }
}
