//! The rules of a log, whoever writes it: a `process` record comes first, the size has a limit, and
//! a fallback file takes over when the log cannot be written.

pub mod append;
pub mod file;
pub mod set;
#[cfg(feature = "__cli")]
pub mod tail;

use std::io;
use std::path::{Path, PathBuf};

use self::file::{Found, LogFile};
use crate::packed::line::{Author, Line};
use crate::settings::env;
use crate::sys;

/// The process that a record comes from.
pub struct Origin {
    pub pid: u32,
    /// As in [`Author`].
    pub instance: u32,
    /// Its start time, which tells it from an earlier process with the same pid.
    pub started: u64,
    /// The line of its `process` record.
    pub record: Vec<u8>,
}

/// Replaces a log with one that lacks its middle, or else says why it cannot.
pub type MakeRoom = fn(Room<'_>) -> Result<(), String>;

/// A log that is to be shortened.
#[cfg_attr(not(feature = "__cli"), allow(dead_code))]
pub struct Room<'a> {
    /// Where it is.
    pub path: &'a Path,
    /// Its limit, in bytes. It has two thirds of that, so the shorter one has room for a third.
    pub limit: u64,
    /// The `process` records of those that may write more.
    pub processes: &'a [Box<[u8]>],
}

/// A line on its way into a log.
struct Addition<'a> {
    origin: &'a Origin,
    author: Author<'a>,
    time: u64,
    at: &'a str,
    line: &'a [u8],
}

/// Where the records of a log go.
#[derive(PartialEq, Eq)]
enum Place {
    Intended,
    Fallback,
    Nowhere,
}

struct Log {
    file: LogFile,
    place: Place,
    limit: u64,
    full: bool,
    /// Set for as long as the log keeps its tail.
    make_room: Option<MakeRoom>,
    queue: Vec<u8>,
    /// The `process` records that the file or the queue holds.
    introduced: Vec<Box<[u8]>>,
    /// How many of `introduced` are in the file. `None` if they all are.
    introduced_in_file: Option<usize>,
    /// The pid and start time of the last record's process, which spares a search of `introduced`.
    last_origin: (u32, u64),
}

impl Log {
    fn new(path: PathBuf, limit: u64) -> Self {
        Self {
            file: LogFile::new(path),
            place: Place::Intended,
            limit,
            full: false,
            make_room: None,
            queue: Vec::new(),
            introduced: Vec::new(),
            introduced_in_file: None,
            last_origin: (0, 0),
        }
    }

    fn add(&mut self, addition: &Addition<'_>) {
        if self.queue.is_empty() {
            self.refresh(addition.time);
        }
        if self.full || self.place == Place::Nowhere {
            return;
        }
        let size = |log: &Self| log.file.size() + (log.queue.len() + addition.line.len()) as u64;
        if self.make_room.is_some() && size(self) > self.limit / 3 * 2 {
            self.shorten();
        }
        if size(self) > self.limit {
            return self.truncate(addition);
        }
        self.introduce(addition.origin);
        self.queue.extend_from_slice(addition.line);
    }

    /// Opens the file, or notices that it was deleted or emptied and begins it again.
    #[inline]
    fn refresh(&mut self, now: u64) {
        while self.place != Place::Nowhere {
            match self.file.refresh(now, self.limit) {
                Ok(Found::SameFile) => return,
                Ok(Found::NewFile) => {
                    self.introduced.clear();
                    self.last_origin = (0, 0);
                    self.full = false;
                    return;
                }
                Err(error) => self.fall_back(&error),
            }
        }
    }

    fn knows(&self, origin: &Origin) -> bool {
        self.introduced
            .iter()
            .any(|record| **record == *origin.record)
    }

    /// Queues the `process` record, unless the log has it.
    #[inline]
    fn introduce(&mut self, origin: &Origin) {
        if self.last_origin != (origin.pid, origin.started) {
            self.last_origin = (origin.pid, origin.started);
            if !self.knows(origin) {
                self.introduced_in_file.get_or_insert(self.introduced.len());
                self.introduced.push(origin.record.clone().into());
                self.queue.extend_from_slice(&origin.record);
            }
        }
    }

    /// Once that has failed, the log fills up as any other does.
    #[cold]
    fn shorten(&mut self) {
        self.flush();
        let room = Room {
            path: self.file.path(),
            limit: self.limit,
            processes: &self.introduced,
        };
        let made = self.make_room.map_or(Ok(()), |make_room| make_room(room));
        let reopen = |()| self.file.reopen().map_err(|error| error.to_string());
        if let Err(why) = made.and_then(reopen) {
            self.make_room = None;
            sys::warn(&format!("the log cannot keep its tail: {why}"));
        }
    }

    /// Ends the log with a `truncated` record, in place of the one that did not fit.
    #[cold]
    fn truncate(&mut self, unfit: &Addition<'_>) {
        if std::mem::replace(&mut self.full, true) {
            return;
        }
        // Another process may have got here first.
        if !self.file.ends_near(br#""kind":"truncated""#) {
            self.introduce(unfit.origin);
            self.queue.extend_from_slice(&Line::truncated(
                unfit.time,
                unfit.at,
                unfit.author,
                self.limit,
            ));
        }
        sys::warn(&format!(
            "`{}` has reached its limit of {} bytes, and later records are lost; \
             probe less, or raise {}",
            self.file.path().display(),
            self.limit,
            env::LOG_LIMIT
        ));
    }

    #[inline(always)]
    fn flush(&mut self) {
        while !self.queue.is_empty() && self.place != Place::Nowhere {
            let Err(error) = self.file.append(&self.queue) else {
                break;
            };
            self.fall_back_with_queue(&error);
        }
        self.queue.clear();
        self.introduced_in_file = None;
    }

    /// Falls back, and queues again the `process` records that went to the old file.
    #[cold]
    fn fall_back_with_queue(&mut self, error: &io::Error) {
        self.fall_back(error);
        let introduced_in_file = self
            .introduced_in_file
            .replace(0)
            .unwrap_or(self.introduced.len());
        self.queue = [
            self.introduced[..introduced_in_file].concat(),
            std::mem::take(&mut self.queue),
        ]
        .concat();
    }

    /// Moves to a file in the temporary folder, or gives up.
    #[cold]
    fn fall_back(&mut self, error: &io::Error) {
        self.file.mark_run_as_incomplete();
        let cause = format!("cannot write `{}`: {error}", self.file.path().display());
        match (self.place == Place::Intended)
            .then(|| self.file.create_fallback())
            .and_then(Result::ok)
        {
            Some(fallback) => {
                sys::warn(&format!(
                    "{cause}; records go to `{}` instead",
                    fallback.path().display()
                ));
                self.file = fallback;
                self.place = Place::Fallback;
            }
            None => {
                sys::warn(&format!("{cause}; records are lost from here on"));
                self.place = Place::Nowhere;
            }
        }
    }
}
