//! A time limit that does not count the time in which it is paused.

use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// How often it asks whether it is paused.
const TICK: Duration = Duration::from_millis(100);

pub struct Clock<'a> {
    left: Option<Duration>,
    is_paused: &'a dyn Fn() -> bool,
}

impl<'a> Clock<'a> {
    pub fn new(limit: Option<Duration>, is_paused: &'a dyn Fn() -> bool) -> Self {
        Self {
            left: limit,
            is_paused,
        }
    }

    /// The next message, or `None` once the time is up.
    pub fn wait_for<T>(self, messages: &Receiver<T>) -> Option<T> {
        let Some(mut left) = self.left else {
            return messages.recv().ok();
        };
        while !left.is_zero() {
            let began = Instant::now();
            if let Ok(message) = messages.recv_timeout(left.min(TICK)) {
                return Some(message);
            }
            if !(self.is_paused)() {
                left = left.saturating_sub(began.elapsed());
            }
        }
        None
    }
}
