//! What has happened to one key, as far as the patterns need to know.

use crate::stats::patterns::citation::{Seen, Thread};
use crate::trace::record::Time;

#[derive(Default)]
pub struct History {
    last_write: Option<Seen>,
    value_hash: Option<u64>,
    /// Whether the last write was neither read nor cleared yet.
    is_unread: bool,
    ever_read: bool,
    ever_found: bool,
    /// The first clear since the last write.
    cleared: Option<Seen>,
    /// Most keys have none, and the box keeps those small.
    symptoms: Option<Box<Symptoms>>,
}

#[derive(Default)]
struct Symptoms {
    early_reads: Option<EarlyReads>,
    ghost: Option<Ghost>,
    race: Option<Race>,
}

/// The reads that found nothing before any write.
pub struct EarlyReads {
    pub first: Seen,
    pub count: u64,
}

/// The reads that found nothing after a write and a clear.
pub struct Ghost {
    /// These three are of the first such read.
    pub write: Seen,
    pub clear: Seen,
    pub read: Seen,
    pub reads: u64,
    /// The first and the last reader to miss the key since it was cleared. If it is a cache, one
    /// of them writes the key again.
    waiting_readers: Option<[Actor; 2]>,
    was_refilled_by_another: bool,
}

/// The writes that replaced another thread's value before anyone read it.
pub struct Race {
    /// These two are of the first time.
    pub lost_write: Seen,
    pub winning_write: Seen,
    pub latest: Time,
    pub times: u64,
}

/// Who reads or writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Actor {
    pub thread: Thread,
    pub call: Option<u64>,
}

impl History {
    pub fn write(&mut self, seen: Seen, writer: Actor, value_hash: Option<u64>) {
        let is_same_value = value_hash.is_some() && value_hash == self.value_hash;
        if let Some(previous) = self.last_write
            && previous.thread != seen.thread
            && self.is_unread
            && !is_same_value
        {
            let race = self.symptoms().race.get_or_insert(Race {
                lost_write: previous,
                winning_write: seen,
                latest: seen.ts,
                times: 0,
            });
            race.latest = seen.ts;
            race.times += 1;
        }
        if let Some(symptoms) = &mut self.symptoms
            && let Some(ghost) = &mut symptoms.ghost
            && let Some(readers) = ghost.waiting_readers.take()
        {
            ghost.was_refilled_by_another |= !readers.contains(&writer);
        }
        self.last_write = Some(seen);
        self.value_hash = value_hash;
        self.is_unread = true;
        self.cleared = None;
    }

    pub fn read(&mut self, seen: Seen, reader: Actor, found: Option<bool>) {
        self.is_unread = false;
        self.ever_read = true;
        // Whatever the log says of the key, code with no probe may have put it there.
        if found == Some(true) {
            self.ever_found = true;
            return;
        }
        match (self.last_write, self.cleared) {
            (None, _) => {
                let reads = self.symptoms().early_reads.get_or_insert(EarlyReads {
                    first: seen,
                    count: 0,
                });
                reads.count += 1;
            }
            (Some(write), Some(clear)) => {
                let ghost = self.symptoms().ghost.get_or_insert(Ghost {
                    write,
                    clear,
                    read: seen,
                    reads: 0,
                    waiting_readers: None,
                    was_refilled_by_another: false,
                });
                ghost.reads += 1;
                let [_, last] = ghost.waiting_readers.get_or_insert([reader; 2]);
                *last = reader;
            }
            (Some(_), None) => {}
        }
    }

    pub fn clear(&mut self, seen: Seen) {
        self.is_unread = false;
        self.cleared.get_or_insert(seen);
    }

    /// `None` also if the readers wrote the key again each time, as they do in a cache.
    pub fn ghost(&self) -> Option<&Ghost> {
        let ghost = self.symptoms.as_ref()?.ghost.as_ref()?;
        let is_cache = !ghost.was_refilled_by_another && ghost.waiting_readers.is_none();
        (!is_cache).then_some(ghost)
    }

    pub fn race(&self) -> Option<&Race> {
        self.symptoms.as_ref()?.race.as_ref()
    }

    /// The reads of a key that was never written and never found.
    pub fn reads_without_a_write(&self) -> Option<&EarlyReads> {
        if self.last_write.is_some() || self.ever_found {
            return None;
        }
        self.symptoms.as_ref()?.early_reads.as_ref()
    }

    /// The last write of a key that was never read.
    pub fn write_without_a_read(&self) -> Option<&Seen> {
        if self.ever_read {
            return None;
        }
        self.last_write.as_ref()
    }

    fn symptoms(&mut self) -> &mut Symptoms {
        self.symptoms.get_or_insert_default()
    }
}
