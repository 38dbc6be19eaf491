//! Writes the log from the program itself: one `write` for each record, so that no crash can
//! lose it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::set::Logs;
use super::Origin;
use crate::clock::{self, MILLISECOND};
use crate::packed::line::Author;
use crate::packed::Record;
use crate::settings::Settings;

/// The kernel makes writers of one file take turns anyway. Doing it here also puts the lines in the
/// order of `seq`.
pub struct Appender {
    state: Mutex<State>,
    /// When the main log was last found full, or 0.
    full_at: AtomicU64,
}

struct State {
    logs: Logs,
    seq: u64,
}

impl Appender {
    pub fn new(settings: &Settings) -> Self {
        // The log of a run holds every record, those with a named log too.
        let copies_named = settings.spool.is_some();
        let mut logs = Logs::new(settings.log.clone(), settings.log_limit, copies_named);
        logs.require_permit(settings.permit.clone());
        Self {
            state: Mutex::new(State { logs, seq: 0 }),
            full_at: AtomicU64::new(0),
        }
    }

    /// A full log is tried again now and then, in case it has been deleted.
    #[inline]
    pub fn was_just_full(&self) -> bool {
        let full_at = self.full_at.load(Ordering::Relaxed);
        full_at != 0 && clock::steady().abs_diff(full_at) < 10 * MILLISECOND
    }

    /// Numbers the records from `seq` on, for a process whose first records went to the spool. It
    /// does nothing once a record has been appended.
    #[cold]
    pub fn continue_from(&self, origin: &Origin, seq: u64) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.seq == 0 {
            state.seq = seq;
            state.logs.assume_introduced(origin);
        }
    }

    #[inline(always)]
    pub fn append(&self, origin: &Origin, thread: u32, test: &str, record: Record<'_>) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.seq += 1;
        let author = Author {
            pid: origin.pid,
            instance: origin.instance,
            thread,
            seq: state.seq,
            test: test.as_bytes(),
        };
        state.logs.add(origin, author, record);
        state.logs.flush();
        self.full_at.store(
            if state.logs.is_full() { record.time } else { 0 },
            Ordering::Relaxed,
        );
    }
}
