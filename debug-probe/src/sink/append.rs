//! The sink that needs no help: one `write` for each record, so that no crash can lose it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::log::Logs;
use super::Record;
use crate::clock::{self, MILLISECOND};
use crate::process::Process;
use crate::record::line::Author;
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
        let named_twins = settings.spool.is_some();
        let logs = Logs::new(settings.log.clone(), settings.log_limit, named_twins);
        Self {
            state: Mutex::new(State { logs, seq: 0 }),
            full_at: AtomicU64::new(0),
        }
    }

    /// A full log is tried again now and then, in case it has been deleted.
    #[inline]
    pub fn was_just_full(&self) -> bool {
        let full_at = self.full_at.load(Ordering::Relaxed);
        full_at != 0 && clock::now().abs_diff(full_at) < 10 * MILLISECOND
    }

    #[inline(always)]
    pub fn append(&self, process: &Process, thread: u32, test: &str, record: Record<'_>) {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let (0, Some(spool)) = (state.seq, &process.spool) {
            state.seq = spool.seq_beyond();
            state.logs.resume(&process.origin);
        }
        state.seq += 1;
        let author = Author {
            pid: process.origin.pid,
            thread,
            seq: state.seq,
            test: test.as_bytes(),
        };
        state.logs.add(&process.origin, author, record);
        state.logs.flush();
        self.full_at.store(
            if state.logs.is_full() { record.time } else { 0 },
            Ordering::Relaxed,
        );
    }
}
