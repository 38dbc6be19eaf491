//! The main log and the named ones, and which of them a record goes to.

use std::path::PathBuf;

use super::{Addition, Log, Origin, Place};
use crate::clock;
use crate::packed::line::{Author, Line};
use crate::packed::Record;

pub struct Logs {
    main: Log,
    named: Vec<(PathBuf, Log)>,
    /// Whether a record with a named log goes to the main log as well.
    copies_named: bool,
    line: Line,
}

impl Logs {
    pub fn new(main: PathBuf, limit: u64, copies_named: bool) -> Self {
        Self {
            main: Log::new(main, limit),
            named: Vec::new(),
            copies_named,
            line: Line::default(),
        }
    }

    /// The main log is opened only while this file exists.
    pub fn require_permit(&mut self, permit: Option<PathBuf>) {
        self.main.file.permit = permit;
    }

    /// Queues a record for [`Logs::flush`]. Returns false if it is damaged.
    pub fn add(&mut self, origin: &Origin, author: Author<'_>, record: Record<'_>) -> bool {
        let Some(line) = self.line.of(record, author) else {
            return false;
        };
        let addition = Addition {
            origin,
            author,
            time: record.time,
            at: &record.shape.at,
            line,
        };
        let named = record.shape.log.as_ref();
        if named.is_none() || self.copies_named {
            self.main.add(&addition);
        }
        if let Some(path) = named {
            let known = self
                .named
                .iter()
                .position(|(known, _)| known.as_os_str() == path.as_os_str());
            let index = known.unwrap_or_else(|| {
                self.named
                    .push((path.clone(), Log::new(path.clone(), self.main.limit)));
                self.named.len() - 1
            });
            self.named[index].1.add(&addition);
        }
        true
    }

    #[inline(always)]
    pub fn flush(&mut self) {
        self.main.flush();
        self.named.iter_mut().for_each(|(_, log)| log.flush());
    }

    /// Whether the main log takes no more records.
    pub fn is_full(&self) -> bool {
        self.main.full || self.main.place == Place::Nowhere
    }

    /// Notes that another writer has begun this process's records in the main log.
    pub fn assume_introduced(&mut self, origin: &Origin) {
        if self.main.queue.is_empty() {
            self.main.refresh(clock::now());
        }
        if self.main.file.size() > 0 && !self.main.knows(origin) {
            self.main.introduced.push(origin.record.clone().into());
        }
    }
}

#[cfg(feature = "__cli")]
impl Logs {
    /// The bytes queued for the main log.
    pub fn queued(&self) -> usize {
        self.main.queue.len()
    }

    pub fn keep_tail(&mut self, make_room: super::MakeRoom) {
        self.main.make_room = Some(make_room);
    }

    /// Queues a line that no probe wrote, for the main log.
    pub fn add_notice(&mut self, origin: &Origin, author: Author<'_>, time: u64, line: &[u8]) {
        self.main.add(&Addition {
            origin,
            author,
            time,
            at: "",
            line,
        });
    }

    pub fn has_fallen_back(&self) -> bool {
        self.main.place != Place::Intended
    }

    /// Ends the main log as if it had reached its limit.
    pub fn truncate(&mut self, origin: &Origin, author: Author<'_>) {
        self.main.truncate(&Addition {
            origin,
            author,
            time: clock::now(),
            at: "",
            line: &[],
        });
    }

    /// Frees what is kept of a process that will write no more.
    pub fn forget(&mut self, origin: &Origin) {
        for log in self
            .named
            .iter_mut()
            .map(|(_, log)| log)
            .chain([&mut self.main])
        {
            log.introduced.retain(|record| **record != *origin.record);
        }
    }
}
