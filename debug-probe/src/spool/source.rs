//! One process's part of the spool, as the collector follows it. Nothing in it is trusted: a crash
//! may have left anything.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::Arc;

use super::cursor::{Cursor, EntryHeader};
use super::layout::{chunk, entry, segment, Chunk, DONE};
use super::platform::{self, AtomicU64, Mapping};
use super::repeats::Repeats;
use crate::log::Origin;
use crate::packed::line::Line;
use crate::packed::shape::Shape;
use crate::packed::wire::Input;

pub struct Source {
    pub origin: Origin,
    pub shapes: BTreeMap<u64, Shape>,
    pub cursors: Vec<Cursor>,
    pub seq: u64,
    /// The collector is letting go of the process, which appends whatever it commits too late.
    pub closing: bool,
    /// By thread, where the log keeps its tail.
    pub repeats: BTreeMap<u32, Repeats>,
    first: Arc<Mapping>,
    /// By index. A segment that has been read but whose file is kept stays as `None`, so that it is
    /// not read again.
    segments: BTreeMap<u32, Option<Segment>>,
    paths: BTreeMap<u32, PathBuf>,
}

struct Segment {
    mapping: Arc<Mapping>,
    /// Where the first chunk that has no cursor yet starts.
    scanned: usize,
    /// The process will claim no more chunks in it.
    done: bool,
    /// It holds shapes or the `process` record, which a later recovery would need.
    is_needed_later: bool,
}

impl Source {
    /// Gives `None` while the first segment is not ready.
    pub fn open(path: &Path, pid: u32, started: u64) -> Option<Self> {
        let first = map(path)?;
        let mut source = Self {
            origin: Origin {
                pid,
                instance: 0,
                started,
                record: Vec::new(),
            },
            shapes: BTreeMap::new(),
            cursors: Vec::new(),
            seq: first[segment::SEQ].load(Relaxed),
            closing: false,
            repeats: BTreeMap::new(),
            first,
            segments: BTreeMap::new(),
            paths: BTreeMap::new(),
        };
        source.add_segment(path, 0);
        Some(source)
    }

    pub fn state(&self) -> &AtomicU64 {
        &self.first[segment::STATE]
    }

    pub fn is(&self, pid: u32, started: u64) -> bool {
        self.origin.pid == pid && self.origin.started == started
    }

    pub fn add_segment(&mut self, path: &Path, index: u32) {
        if self.segments.contains_key(&index) {
            return;
        }
        let mapping = match index {
            0 => Some(self.first.clone()),
            _ => map(path),
        };
        if let Some(mapping) = mapping {
            let segment = Segment {
                mapping,
                scanned: segment::HEADER,
                done: false,
                is_needed_later: index == 0,
            };
            self.segments.insert(index, Some(segment));
            self.paths.insert(index, path.into());
        }
    }

    /// Finds new chunks, and how much of each is committed.
    pub fn refresh(&mut self) {
        for (&index, segment) in &mut self.segments {
            let Some(segment) = segment else { continue };
            let claimed = segment.mapping[segment::CLAIMED].load(SeqCst);
            let end = ((claimed & !DONE) as usize).min(segment.mapping.len());
            while segment.scanned + chunk::HEADER <= end {
                let start = segment.scanned;
                let length = (segment.mapping[start + chunk::WORDS].load(Relaxed) as usize)
                    .clamp(chunk::HEADER, end - start);
                let chunk = Chunk {
                    segment: segment.mapping.clone(),
                    start,
                    length,
                };
                self.cursors.push(Cursor::new(chunk, index));
                segment.scanned += length;
            }
            segment.done = claimed & DONE != 0;
        }
        self.cursors.iter_mut().for_each(Cursor::refresh);
    }

    /// Moves a cursor to its next record that is not in the log, and gives that record's time. On
    /// the way it reads shapes, the test's name and the `process` record.
    pub fn next_time(&mut self, cursor: usize, body: &mut Vec<u8>) -> Option<u64> {
        let cursor = &mut self.cursors[cursor];
        loop {
            let EntryHeader { sort, time } = cursor.peek()?;
            if sort == entry::RECORD && !cursor.next_is_logged() {
                return Some(time);
            }
            cursor.take(body);
            match sort {
                entry::TEST => cursor.test.clone_from(body),
                entry::PROCESS => {
                    self.origin.record.clone_from(body);
                    self.origin.instance = Line::instance_in(body);
                }
                entry::SHAPE => self.shapes.extend(unpack_shape(body)),
                _ => continue,
            }
            if let (entry::PROCESS | entry::SHAPE, Some(Some(segment))) =
                (sort, self.segments.get_mut(&cursor.segment))
            {
                segment.is_needed_later = true;
            }
        }
    }

    /// With a coarse clock, a record can sort before the shape that another thread sent for it.
    #[cold]
    pub fn read_shapes_ahead(&mut self) {
        let mut body = Vec::new();
        for cursor in &mut self.cursors {
            let next = cursor.next;
            while let Some(header) = cursor.peek() {
                cursor.take(&mut body);
                if header.sort == entry::SHAPE {
                    self.shapes.extend(unpack_shape(&body));
                }
            }
            cursor.next = next;
        }
    }

    /// Notes in the spool that all that was read is in the log.
    pub fn mark_logged(&self) {
        self.first[segment::SEQ].store(self.seq, SeqCst);
        self.cursors.iter().for_each(Cursor::mark_logged);
    }

    /// Lets the process go on, if it waits for the records up to this time to be logged.
    pub fn mark_logged_until(&self, time: u64) {
        self.first[segment::LOGGED_UNTIL].store(time, Relaxed);
    }

    /// Lets go of the chunks and segments that are read to their end.
    pub fn release(&mut self) {
        self.cursors.retain(|cursor| !cursor.is_finished());
        self.segments.retain(|index, place| {
            let Some(segment) = place else { return true };
            // Each cursor holds the mapping too, and so does `self.first`.
            let holders_without_cursors = if *index == 0 { 2 } else { 1 };
            if !segment.done || Arc::strong_count(&segment.mapping) > holders_without_cursors {
                return true;
            }
            self.first[segment::RELEASED].fetch_add(segment.mapping.len() as u64 * 8, Relaxed);
            let must_stay = segment.is_needed_later;
            *place = None;
            let remove = |path: PathBuf| platform::remove_file(&path).is_ok();
            must_stay || !self.paths.remove(index).is_some_and(remove)
        });
    }

    pub fn is_drained(&self) -> bool {
        self.cursors.iter().all(Cursor::is_drained)
    }

    /// The first segment goes first: without it the others are never read again.
    pub fn remove_files(&self) {
        for path in self.paths.values() {
            let _ = platform::remove_file(path);
        }
    }
}

fn unpack_shape(body: &[u8]) -> Option<(u64, Shape)> {
    let mut input = Input(body);
    Some((input.number()?, Shape::unpack(&mut input)?))
}

/// Gives `None` for a segment that is not ready.
fn map(path: &Path) -> Option<Arc<Mapping>> {
    let mapping = platform::open_mapped(path)?;
    let words = mapping.len();
    let is_ready = words >= segment::HEADER && mapping[segment::WORDS].load(SeqCst) == words as u64;
    is_ready.then(|| Arc::new(mapping))
}
