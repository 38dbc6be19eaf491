//! The numbers that a thread gives its records: its own, those of its calls, and the time.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::clock;

/// A thread takes this many call ids at a time, so that threads seldom touch the shared counter.
const CALL_IDS: u64 = 1_000;

/// It has no destructor, so it can still be used while the thread exits.
pub struct Thread {
    /// The thread is inside a probe.
    pub recording: Cell<bool>,
    /// Its recorder may be holding back turns of a loop.
    pub may_hold_turns: Cell<bool>,
    /// The test of the call that spawned what it runs, in place of its own.
    pub test: Cell<Option<&'static str>>,
    number: Cell<u32>,
    last_call: Cell<u64>,
    last_time: Cell<u64>,
}

impl Thread {
    pub const fn new() -> Self {
        Self {
            recording: Cell::new(false),
            may_hold_turns: Cell::new(false),
            test: Cell::new(None),
            number: Cell::new(0),
            last_call: Cell::new(0),
            last_time: Cell::new(0),
        }
    }

    #[inline]
    pub fn number(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if self.number.get() == 0 {
            self.number.set(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        self.number.get()
    }

    #[inline]
    pub fn next_call(&self) -> u64 {
        static TAKEN: AtomicU64 = AtomicU64::new(0);
        let last = self.last_call.get();
        let call = 1 + if last % CALL_IDS == 0 {
            TAKEN.fetch_add(CALL_IDS, Ordering::Relaxed)
        } else {
            last
        };
        self.last_call.set(call);
        call
    }

    /// Later than this thread's last record even where the clock is coarse: the spool sorts by it.
    #[inline]
    pub fn next_time(&self) -> u64 {
        self.last_time
            .set(clock::steady().max(self.last_time.get() + 1));
        self.last_time.get()
    }
}
