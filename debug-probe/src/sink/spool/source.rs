//! One process's part of the spool, as the collector follows it. Nothing in it is trusted: a crash
//! may have left anything.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::Arc;

use super::layout::{chunk, entry, segment, Chunk, Formatting, DONE};
use crate::record::shape::Shape;
use crate::record::wire::Input;
use crate::sink::Origin;
use crate::sys::Mapping;

pub struct Source {
    pub origin: Origin,
    pub shapes: BTreeMap<u64, Shape>,
    pub cursors: Vec<Cursor>,
    pub seq: u64,
    /// Its state was set before this round's look, so nothing that it commits later is ours to
    /// read.
    pub closing: bool,
    first: Arc<Mapping>,
    /// By index. One that is finished with stays as `None` for as long as its file does.
    segments: BTreeMap<u32, Option<Segment>>,
    paths: BTreeMap<u32, PathBuf>,
}

struct Segment {
    mapping: Arc<Mapping>,
    /// Where the first chunk that has no cursor yet starts.
    scanned: usize,
    done: bool,
    /// A later recovery would need the shapes in it.
    has_shapes: bool,
}

/// How far a chunk has been read.
pub struct Cursor {
    chunk: Chunk,
    segment: u32,
    pub thread: u32,
    pub test: Vec<u8>,
    next: usize,
    committed: usize,
    done: bool,
    /// Entries before this were logged by a collector that has since died.
    logged_before: usize,
    /// What the thread was last seen formatting, after which entry, and since when.
    formatting: (u64, usize, u64),
}

impl Source {
    /// Gives `None` while the first segment is not ready.
    pub fn open(path: &Path, pid: u32, started: u64) -> Option<Self> {
        let first = map(path)?;
        let mut source = Self {
            origin: Origin {
                pid,
                started,
                record: Vec::new(),
            },
            shapes: BTreeMap::new(),
            cursors: Vec::new(),
            seq: first[segment::SEQ].load(Relaxed),
            closing: false,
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

    pub fn add_segment(&mut self, path: &Path, index: u32) {
        if self.segments.contains_key(&index) {
            return;
        }
        if let Some(mapping) = if index == 0 {
            Some(self.first.clone())
        } else {
            map(path)
        } {
            let segment = Segment {
                mapping,
                scanned: segment::HEADER,
                done: false,
                has_shapes: index == 0,
            };
            self.segments.insert(index, Some(segment));
            self.paths.insert(index, path.into());
        }
    }

    /// Finds new chunks, and how much of each is committed.
    pub fn look(&mut self) {
        for (&index, segment) in &mut self.segments {
            let Some(segment) = segment else { continue };
            let claimed = segment.mapping[segment::CLAIMED].load(SeqCst);
            let end = ((claimed & !DONE) as usize).min(segment.mapping.len());
            while segment.scanned + chunk::HEADER <= end {
                let start = segment.scanned;
                let length = (segment.mapping[start + chunk::WORDS].load(Relaxed) as usize)
                    .clamp(chunk::HEADER, end - start);
                self.cursors.push(Cursor::new(
                    Chunk {
                        segment: segment.mapping.clone(),
                        start,
                        length,
                    },
                    index,
                ));
                segment.scanned += length;
            }
            segment.done = claimed & DONE != 0;
        }
        for cursor in &mut self.cursors {
            let committed = cursor.chunk.words()[chunk::COMMITTED].load(SeqCst);
            cursor.committed = ((committed & !DONE) as usize).min(cursor.chunk.length);
            cursor.done = committed & DONE != 0;
        }
    }

    /// Takes in what stands before a cursor's next new record, and gives that record's time.
    pub fn next_time(&mut self, cursor: usize, body: &mut Vec<u8>) -> Option<u64> {
        let cursor = &mut self.cursors[cursor];
        loop {
            let (sort, time) = cursor.peek()?;
            if sort == entry::RECORD && cursor.next >= cursor.logged_before {
                return Some(time);
            }
            cursor.take(body);
            match sort {
                entry::TEST => cursor.test.clone_from(body),
                entry::PROCESS => self.origin.record.clone_from(body),
                entry::SHAPE => self.shapes.extend(unpack_shape(body)),
                _ => continue,
            }
            if let (entry::PROCESS | entry::SHAPE, Some(Some(segment))) =
                (sort, self.segments.get_mut(&cursor.segment))
            {
                segment.has_shapes = true;
            }
        }
    }

    /// With a coarse clock, a record can sort before the shape that another thread sent for it.
    #[cold]
    pub fn read_shapes_ahead(&mut self) {
        let mut body = Vec::new();
        for cursor in &mut self.cursors {
            let next = cursor.next;
            while let Some((sort, _)) = cursor.peek() {
                cursor.take(&mut body);
                self.shapes.extend(
                    (sort == entry::SHAPE)
                        .then(|| unpack_shape(&body))
                        .flatten(),
                );
            }
            cursor.next = next;
        }
    }

    /// Notes in the spool that all that was read is in the log.
    pub fn mark_logged(&self) {
        self.first[segment::SEQ].store(self.seq, SeqCst);
        for cursor in &self.cursors {
            let logged = &cursor.chunk.words()[chunk::LOGGED];
            // A store that changes nothing would still take the cache line from the writer.
            if logged.load(Relaxed) < cursor.next as u64 {
                logged.store(cursor.next as u64, SeqCst);
            }
        }
    }

    /// Lets go of the chunks and segments that are read to their end.
    pub fn release(&mut self) {
        self.cursors
            .retain(|cursor| !(cursor.done && cursor.is_drained()));
        let (first, paths) = (&self.first, &mut self.paths);
        self.segments.retain(|index, place| {
            let in_use = |segment: &Segment| {
                Arc::strong_count(&segment.mapping) > 1 + usize::from(*index == 0)
            };
            if place
                .as_ref()
                .map_or(true, |segment| !segment.done || in_use(segment))
            {
                return true;
            }
            let Some(segment) = place.take() else {
                return true;
            };
            first[segment::RELEASED].fetch_add(segment.mapping.len() as u64 * 8, Relaxed);
            segment.has_shapes
                || paths
                    .remove(index)
                    .map_or(true, |path| fs::remove_file(path).is_err())
        });
    }

    pub fn is_drained(&self) -> bool {
        self.cursors.iter().all(Cursor::is_drained)
    }

    /// The first segment goes first: without it the others are never read again.
    pub fn remove_files(&self) {
        for path in self.paths.values() {
            let _ = fs::remove_file(path);
        }
    }
}

impl Cursor {
    fn new(chunk: Chunk, segment: u32) -> Self {
        let word = |index: usize| chunk.words()[index].load(Relaxed);
        let (thread, logged_before) = (word(chunk::THREAD) as u32, word(chunk::LOGGED) as usize);
        let (test, next, formatting) = (Vec::new(), chunk::HEADER, (0, 0, 0));
        Self {
            chunk,
            segment,
            thread,
            test,
            next,
            committed: 0,
            done: false,
            logged_before,
            formatting,
        }
    }

    fn is_drained(&self) -> bool {
        self.peek().is_none()
    }

    /// The sort and time of the next entry.
    fn peek(&self) -> Option<(u8, u64)> {
        match self.chunk.words().get(self.next..self.committed)? {
            [first, time, ..] => Some((first.load(Relaxed) as u8, time.load(Relaxed))),
            _ => None,
        }
    }

    /// Copies out the entry that [`Source::next_time`] found.
    pub fn take(&mut self, body: &mut Vec<u8>) {
        let words = self.chunk.words();
        let length = (words[self.next].load(Relaxed) >> 8) as usize;
        let end = (self.next + entry::words(length)).min(self.committed);
        body.clear();
        for word in &words[self.next + entry::HEADER..end] {
            body.extend_from_slice(&word.load(Relaxed).to_le_bytes());
        }
        body.truncate(length);
        self.next = end;
    }

    /// The value that the thread is formatting, and for how long we have seen it at that.
    pub fn formatting(&mut self, now: u64) -> Option<(Formatting, u64)> {
        let word = self.chunk.words()[chunk::FORMATTING].load(Relaxed);
        if (word, self.committed) != (self.formatting.0, self.formatting.1) {
            self.formatting = (word, self.committed, now);
        }
        (word != 0).then(|| {
            (
                Formatting::unpack(word),
                now.saturating_sub(self.formatting.2),
            )
        })
    }
}

fn unpack_shape(body: &[u8]) -> Option<(u64, Shape)> {
    let mut input = Input(body);
    Some((input.number()?, Shape::unpack(&mut input)?))
}

/// Gives `None` for a segment that is not ready.
fn map(path: &Path) -> Option<Arc<Mapping>> {
    let file = OpenOptions::new().read(true).write(true).open(path).ok()?;
    let words = usize::try_from(file.metadata().ok()?.len() / 8)
        .ok()
        .filter(|&words| words >= segment::HEADER)?;
    let mapping = Mapping::new(&file, words).ok()?;
    (mapping[segment::WORDS].load(SeqCst) == words as u64).then(|| Arc::new(mapping))
}
