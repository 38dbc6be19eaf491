//! Stands in for the runtime's `log`: it keeps the records that the collector writes in memory.

use std::cell::RefCell;

use crate::packed::line::{Author, Line};
use crate::packed::Record;

thread_local! {
    // Loom runs all threads of a model on one real thread, so they share this.
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Writes a record to the log at once, as a program does when the spool refuses it.
pub fn append(author: Author<'_>, record: Record<'_>) {
    LINES.with(|lines| lines.borrow_mut().extend(line(author, record)));
}

/// Empties the log, and returns its lines.
pub fn take() -> Vec<String> {
    LINES.with(RefCell::take)
}

fn line(author: Author<'_>, record: Record<'_>) -> Option<String> {
    String::from_utf8(Line::default().of(record, author)?.to_vec()).ok()
}

pub struct Origin {
    pub pid: u32,
    pub instance: u32,
    pub started: u64,
    pub record: Vec<u8>,
}

pub type MakeRoom = fn();

pub mod set {
    use std::path::PathBuf;

    use super::{line, Author, Origin, Record, LINES};

    /// As in the real one, a record reaches the log only when it is flushed.
    pub struct Logs {
        queue: Vec<String>,
    }

    impl Logs {
        pub fn new(_: PathBuf, _: u64, _: bool) -> Self {
            Self { queue: Vec::new() }
        }

        pub fn add(&mut self, _: &Origin, author: Author<'_>, record: Record<'_>) -> bool {
            line(author, record)
                .map(|line| self.queue.push(line))
                .is_some()
        }

        pub fn flush(&mut self) {
            LINES.with(|lines| lines.borrow_mut().append(&mut self.queue));
        }

        pub fn queued(&self) -> usize {
            self.queue.len()
        }

        pub fn is_full(&self) -> bool {
            false
        }

        pub fn has_fallen_back(&self) -> bool {
            false
        }

        pub fn truncate(&mut self, _: &Origin, _: Author<'_>) {
            panic!("this log has no limit");
        }

        pub fn keep_tail(&mut self, _: super::MakeRoom) {}

        pub fn add_notice(&mut self, _: &Origin, _: Author<'_>, _: u64, _: &[u8]) {
            panic!("no scenario repeats itself");
        }

        pub fn assume_introduced(&mut self, _: &Origin) {}

        pub fn forget(&mut self, _: &Origin) {}
    }
}

pub mod tail {
    use std::io;
    use std::path::Path;

    use crate::packed::line::Author;

    /// No scenario takes over from an earlier collector.
    #[derive(Default)]
    pub struct Tail(());

    impl Tail {
        pub fn repair_and_read(_: &Path, _: u64) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn contains(&self, _: Author<'_>, _: u64) -> bool {
            false
        }
    }
}
