//! Where records go: into the spool while the CLI collects it, and otherwise straight to the log.

use crate::packed::shape::Shape;
use crate::packed::Record;
use crate::process::Process;
use crate::site::Prepared;
use crate::spool::layout::Formatting;
use crate::spool::segments::Refusal;
use crate::spool::writer::Writer;

/// Takes the records of one thread.
pub struct Sink {
    process: &'static Process,
    thread: u32,
    own_test: String,
    /// The test that its records name instead.
    adopted_test: Option<&'static str>,
    /// `None` while the thread appends.
    writer: Option<Writer<'static>>,
}

impl Sink {
    #[cold]
    pub fn new(process: &'static Process, thread: u32) -> Self {
        let test = process.test_of_this_thread();
        let writer = process
            .spool
            .as_ref()
            .map(|spool| Writer::new(spool, thread, &test));
        Self {
            process,
            thread,
            own_test: test,
            adopted_test: None,
            writer,
        }
    }

    /// Has the following records name this test, or the thread's own for `None`.
    #[inline]
    pub fn set_test(&mut self, test: Option<&'static str>) {
        if test.map(str::as_ptr) != self.adopted_test.map(str::as_ptr) {
            self.adopt(test);
        }
    }

    #[cold]
    fn adopt(&mut self, test: Option<&'static str>) {
        self.adopted_test = test;
        if let Some(writer) = &mut self.writer {
            if let Err(Refusal::Gone) = writer.set_test(test.unwrap_or(&self.own_test)) {
                self.leave_spool();
            }
        }
    }

    #[inline]
    pub fn belongs_to(&self, process: &Process) -> bool {
        std::ptr::eq(self.process, process)
    }

    /// Whether the log is full, so that a record of this shape is not worth formatting.
    #[inline]
    pub fn would_drop(&self, shape: &Shape) -> bool {
        match &self.writer {
            Some(writer) => writer.is_full(),
            None => shape.log.is_none() && self.process.appender.was_just_full(),
        }
    }

    /// Makes sure that the collector will know the site before it meets one of its records.
    #[inline]
    pub fn announce(&mut self, site: &Prepared) {
        if let Some(writer) = &mut self.writer {
            if let Err(Refusal::Gone) = writer.announce(site.id, &site.shape, &site.spooled_by) {
                self.leave_spool();
            }
        }
    }

    /// Notes which value is being formatted, so that the collector can name it if its `Debug`
    /// hangs.
    pub fn set_formatting(&self, formatting: Option<Formatting>) {
        if let Some(writer) = &self.writer {
            writer.set_formatting(formatting);
        }
    }

    /// Whether the collector looks out for a `Debug` that hangs.
    pub fn is_watched(&self) -> bool {
        self.writer.is_some()
    }

    #[inline(always)]
    pub fn send(&mut self, record: Record<'_>) {
        if let Some(writer) = &mut self.writer {
            match writer.send(record.time, record.body) {
                Ok(()) | Err(Refusal::Full) => return,
                Err(Refusal::Gone) => self.leave_spool(),
            }
        }
        let test = self.adopted_test.unwrap_or(&self.own_test);
        self.process
            .appender
            .append(&self.process.origin, self.thread, test, record);
    }

    #[cold]
    fn leave_spool(&mut self) {
        if let Some(writer) = self.writer.take() {
            let seq = writer.seq_beyond_spool();
            self.process
                .appender
                .continue_from(&self.process.origin, seq);
        }
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        // After a fork the writer is still the parent's, which goes on writing in it.
        if !self.process.is_current() {
            std::mem::forget(self.writer.take());
        }
    }
}
