//! The collector as a writer sees it: whether it is alive, and how long to wait for it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::layout::{state, SegmentName, LOCK};
use super::platform::{self, AtomicU64, Instant};

/// How long to wait for a collector that is alive and closing. It may have a backlog to write.
const LONG_WAIT: Duration = Duration::from_secs(30);
/// How long to wait for any other that is not known to be dead.
const SHORT_WAIT: Duration = Duration::from_secs(1);
const POLL_EVERY: Duration = Duration::from_micros(500);
/// A value that is no [`state`].
const NO_STATE: u64 = u64::MAX;

/// What becomes of the entries that a thread has committed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// They are in the log.
    Logged,
    /// The collector was killed. The spool is open, and the next collector will find them there.
    Kept,
    /// The collector has left without the last of them, or does not answer.
    Missed,
    /// The log is at its limit.
    Full,
}

/// What the collector's lock tells of it.
enum Health {
    Alive,
    /// It is gone, and has left the process's spool for the next one.
    Killed,
    /// It is gone, and no other will read the process's spool.
    Finished,
    /// The lock cannot be tested.
    Unknown,
}

pub struct Collector {
    lock: PathBuf,
    first_segment: PathBuf,
    /// The state in which a thread has waited in vain. No other thread waits in that state.
    timed_out_in: AtomicU64,
}

impl Collector {
    pub fn new(dir: &Path, first_segment: SegmentName) -> Self {
        Self {
            lock: dir.join(LOCK),
            first_segment: first_segment.path(dir),
            timed_out_in: AtomicU64::new(NO_STATE),
        }
    }

    /// Waits until the entries are logged, or it is clear that this collector will not log them.
    pub fn wait(&self, state: &AtomicU64, is_logged: &dyn Fn() -> bool) -> Answer {
        let began = Instant::now();
        loop {
            // The collector marks entries as logged, then closes, then lets go of its lock. Reading
            // the three in the opposite order misses nothing that it has done.
            let health = self.reopen_if_killed(state);
            let state = state.load(SeqCst);
            let patience = match (state, health) {
                (state::FULL, _) => return Answer::Full,
                (_, Health::Killed) => return Answer::Kept,
                _ if is_logged() => return Answer::Logged,
                (_, Health::Finished) => return Answer::Missed,
                (state::CLOSING, Health::Alive) => LONG_WAIT,
                (state::CLOSING | state::OPEN, _) => SHORT_WAIT,
                _ => return Answer::Missed,
            };
            if began.elapsed() >= patience || self.timed_out_in.load(Relaxed) == state {
                self.timed_out_in.store(state, Relaxed);
                return Answer::Missed;
            }
            platform::sleep(POLL_EVERY);
        }
    }

    /// Waits until the collector has logged the records up to a time, and tells whether it has. If
    /// it is gone or stuck, no later call waits before it has moved on.
    pub fn wait_until(&self, logged_until: &AtomicU64, time: u64) -> bool {
        let began = Instant::now();
        while logged_until.load(Relaxed) < time {
            let is_alive = matches!(platform::lock_shared(&self.lock), Ok(None));
            if !is_alive || began.elapsed() >= LONG_WAIT {
                logged_until.store(0, Relaxed);
                return false;
            }
            platform::sleep(POLL_EVERY);
        }
        true
    }

    /// Undoes the closing that a killed collector began. To append instead would put records ahead
    /// of those in the spool, and perhaps after half a line.
    fn reopen_if_killed(&self, state: &AtomicU64) -> Health {
        // While this is held, no new collector can start to close the spool.
        let _lock = match platform::lock_shared(&self.lock) {
            Ok(Some(lock)) => lock,
            Ok(None) => return Health::Alive,
            Err(_) => return Health::Unknown,
        };
        if !platform::exists(&self.first_segment) {
            return Health::Finished;
        }
        match state.compare_exchange(state::CLOSING, state::OPEN, SeqCst, SeqCst) {
            Ok(_) | Err(state::OPEN) => Health::Killed,
            Err(_) => Health::Finished,
        }
    }
}
