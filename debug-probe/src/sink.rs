//! Where records go: into the spool while the CLI collects it, and otherwise straight to the log.

pub mod append;
pub mod file;
pub mod log;
pub mod spool;

use std::time::Duration;

use crate::process::Process;
use crate::record::shape::Shape;
use crate::site::Prepared;
use spool::layout::Formatting;
use spool::writer::{Lane, Refusal};

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub shape: &'a Shape,
    pub time: u64,
    /// As `record::wire` packs it.
    pub body: &'a [u8],
}

/// A process, as a log knows it.
pub struct Origin {
    pub pid: u32,
    /// Tells it from an earlier process with the same pid.
    pub started: u64,
    /// The line of its `process` record.
    pub record: Vec<u8>,
}

/// One thread's way to the sinks.
pub struct Outlet {
    process: &'static Process,
    thread: u32,
    test: String,
    lane: Option<Lane<'static>>,
}

impl Outlet {
    #[cold]
    pub fn new(process: &'static Process, thread: u32) -> Self {
        let test = process.test_of_this_thread();
        let lane = process
            .spool
            .as_ref()
            .map(|spool| Lane::new(spool, thread, &test));
        Self {
            process,
            thread,
            test,
            lane,
        }
    }

    #[inline]
    pub fn belongs_to(&self, process: &Process) -> bool {
        std::ptr::eq(self.process, process)
    }

    /// Whether the log is full, so that a record of this shape is not worth formatting.
    #[inline]
    pub fn would_drop(&self, shape: &Shape) -> bool {
        match &self.lane {
            Some(lane) => lane.is_full(),
            None => shape.log.is_none() && self.process.appender.was_just_full(),
        }
    }

    /// Makes sure that the collector will know the site before it meets one of its records.
    #[inline]
    pub fn announce(&mut self, site: &Prepared) {
        if let Some(lane) = &mut self.lane {
            lane.announce(site);
        }
    }

    /// Leaves word of the value being formatted, for the collector to find if that never ends.
    pub fn set_formatting(&self, formatting: Option<Formatting>) {
        if let Some(lane) = &self.lane {
            lane.set_formatting(formatting);
        }
    }

    #[inline(always)]
    pub fn send(&mut self, record: Record<'_>) {
        if let Some(lane) = &mut self.lane {
            match lane.send(record.time, record.body) {
                Ok(()) | Err(Refusal::Full) => return,
                Err(Refusal::Gone) => self.lane = None,
            }
        }
        self.process
            .appender
            .append(self.process, self.thread, &self.test, record);
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        // After a fork the lane is still the parent's, which goes on writing in it.
        if !self.process.is_current() {
            std::mem::forget(self.lane.take());
        }
    }
}

/// Waits for another thread without going to sleep at first. Threads that were racing would wake
/// far apart.
pub fn wait_a_moment(tries: &mut u32) {
    *tries = tries.saturating_add(1);
    if *tries < 10_000 {
        std::thread::yield_now();
    } else {
        std::thread::sleep(Duration::from_micros(100));
    }
}
