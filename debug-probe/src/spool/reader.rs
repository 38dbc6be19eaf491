//! The CLI's side of the spool: merges the chunks of all threads by time, numbers the records, and
//! writes the log.
//!
//! A round takes only records that are older than its own start. If one record caused another, the
//! first was committed before the second got its time, so a round that takes the second also sees
//! the first. That is why `seq` never contradicts cause and effect.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;

use super::layout::{state, SegmentName};
use super::platform;
use super::repeats::{Due, Judged};
use super::source::Source;
use crate::clock::{self, MILLISECOND, SECOND};
use crate::log::set::Logs;
use crate::log::tail::Tail;
use crate::log::MakeRoom;
use crate::packed::line::{Author, Line};
use crate::packed::shape::STUCK;
use crate::packed::wire::Input;
use crate::packed::Record;
use crate::{settings, sys};

/// The bytes of the log that are written at a time.
const BATCH: usize = 256 << 10;
/// The most that one round writes, so that segments are let go of while a backlog is worked off.
const BATCHES_PER_ROUND: usize = 64;

/// The clock may be this coarse, so a round stops this far short of its own start.
const CLOCK_TICK: u64 = MILLISECOND;

/// Turns a spool into a log, a round at a time.
pub struct Reader {
    dir: PathBuf,
    logs: Logs,
    sources: Vec<Source>,
    /// The pid and start time of each closed process. Its files are ignored if they are still
    /// there.
    retired: HashSet<(u32, u64)>,
    body: Vec<u8>,
    /// What an earlier collector wrote last, which the spool may not know to be logged.
    tail: Tail,
    /// The warnings about hangs that have been printed.
    reported: HashSet<String>,
    damaged: u64,
    /// A warning for each value that was being formatted when its process ended.
    last_values: Vec<String>,
    /// A warning for each value whose `Debug` had hung when its process ended.
    stuck: Vec<String>,
    keeps_tail: bool,
}

/// What a reader knows in the end that the log does not say.
#[derive(Default)]
pub struct Collected {
    /// Some records were damaged, or went to another file because the log could not be written.
    pub lost_records: bool,
    /// A sentence for each probe that was stuck in a `Debug` when its process ended.
    pub stuck: Vec<String>,
    last_values: Vec<String>,
}

impl Collected {
    /// For a program that has failed. A `Debug` that overflows the stack leaves no other trace.
    pub fn warn_of_last_values(&self) {
        for warning in &self.last_values {
            sys::warn(warning);
        }
    }
}

impl Reader {
    /// A reader of the spool in `dir` that appends to `log`, up to `limit` bytes or else the usual.
    pub fn new(dir: &Path, log: &Path, limit: Option<u64>) -> Self {
        Self {
            dir: dir.into(),
            logs: Logs::new(log.into(), limit.unwrap_or_else(settings::log_limit), true),
            sources: Vec::new(),
            retired: HashSet::new(),
            body: Vec::new(),
            tail: Tail::default(),
            reported: HashSet::new(),
            damaged: 0,
            last_values: Vec::new(),
            stuck: Vec::new(),
            keeps_tail: false,
        }
    }

    /// Has `make_room` shorten the log before it is full, and counts the turns that repeat.
    pub fn keep_tail(&mut self, make_room: MakeRoom) {
        self.keeps_tail = true;
        self.logs.keep_tail(make_room);
    }

    /// Takes over from a collector that was killed, perhaps between writing a batch and noting that
    /// it had.
    pub fn resume(dir: &Path, log: &Path) -> Self {
        Self {
            tail: Tail::repair_and_read(log, 16 * BATCH as u64).unwrap_or_default(),
            ..Self::new(dir, log, None)
        }
    }

    /// Logs what is ready, and lets go of the processes that have ended. Returns whether more is
    /// ready at once.
    ///
    /// A process that is wrongly said to have ended loses nothing: it goes on by appending.
    pub fn round(&mut self, has_ended: &dyn Fn(u32) -> bool) -> bool {
        self.step(clock::now().saturating_sub(CLOCK_TICK), has_ended, SECOND)
    }

    /// Logs all that is left. The caller has removed the sign that lets new processes join.
    pub fn finish(mut self) -> Collected {
        // The first round finds the processes, and later ones close them.
        self.round(&|_| false);
        while !self.sources.is_empty() {
            self.step(u64::MAX, &|_| true, 200 * MILLISECOND);
        }
        if self.damaged > 0 {
            sys::warn(&format!(
                "{} records in the spool were damaged, and are lost",
                self.damaged
            ));
        }
        self.last_values.sort();
        self.last_values.dedup();
        Collected {
            lost_records: self.damaged > 0 || self.logs.has_fallen_back(),
            last_values: self.last_values,
            stuck: self.stuck,
        }
    }

    /// Logs the records up to the time `horizon`. A `Debug` that takes longer than `patience` is
    /// reported as a hang.
    fn step(&mut self, horizon: u64, has_ended: &dyn Fn(u32) -> bool, patience: u64) -> bool {
        for source in &mut self.sources {
            source.closing = source.closing || has_ended(source.origin.pid);
            if source.closing || self.logs.is_full() {
                let next = if self.logs.is_full() {
                    state::FULL
                } else {
                    state::CLOSING
                };
                let _ = source
                    .state()
                    .compare_exchange(state::OPEN, next, SeqCst, SeqCst);
            }
        }
        self.find_segments();
        self.sources.iter_mut().for_each(Source::refresh);
        let more = self.merge(horizon);
        self.report_hangs(patience);
        self.sources.retain_mut(|source| {
            source.release();
            let finished = source.closing && source.is_drained();
            if finished {
                // A value that was reported as stuck needs no second warning.
                if self.reported.is_empty() {
                    let trouble = "ended with the program while formatting";
                    self.last_values.extend(last_values(source, trouble));
                }
                let stuck = last_values(source, STUCK).filter(|it| self.reported.contains(it));
                self.stuck.extend(stuck);
                log_overdue(source, &mut self.logs, u64::MAX);
                retire(source, &mut self.logs);
                self.retired
                    .insert((source.origin.pid, source.origin.started));
            }
            !finished
        });
        more
    }

    fn find_segments(&mut self) {
        let mut names: Vec<_> = platform::file_names(&self.dir)
            .iter()
            .filter_map(|name| SegmentName::parse(name))
            .collect();
        names.sort_unstable();
        for name in names {
            let SegmentName {
                pid,
                started,
                index,
            } = name;
            let path = name.path(&self.dir);
            match self
                .sources
                .iter_mut()
                .find(|source| source.is(pid, started))
            {
                Some(source) => source.add_segment(&path, index),
                None if index == 0 && !self.retired.contains(&(pid, started)) => {
                    self.sources.extend(Source::open(&path, pid, started));
                }
                None => {}
            }
        }
    }

    /// Logs records in the order of their times. Returns whether it stopped short of the horizon.
    fn merge(&mut self, horizon: u64) -> bool {
        let mut queue = BinaryHeap::new();
        for (index, source) in self.sources.iter_mut().enumerate() {
            let is_new = source.origin.record.is_empty();
            for cursor in 0..source.cursors.len() {
                queue.extend(
                    source
                        .next_time(cursor, &mut self.body)
                        .map(|time| Reverse((time, index, cursor))),
                );
            }
            // An earlier collector has logged records of this process.
            if is_new && source.seq > 0 {
                self.logs.assume_introduced(&source.origin);
            }
        }
        let mut batches = 0;
        let mut reached = horizon;
        while let Some(Reverse((time, source, cursor))) = queue.pop() {
            if time > horizon || batches == BATCHES_PER_ROUND {
                reached = horizon.min(time);
                break;
            }
            self.log(time, source, cursor);
            queue.extend(
                self.sources[source]
                    .next_time(cursor, &mut self.body)
                    .map(|time| Reverse((time, source, cursor))),
            );
            if self.logs.queued() >= BATCH {
                self.flush();
                batches += 1;
            }
        }
        for source in self.sources.iter_mut().filter(|_| self.keeps_tail) {
            log_overdue(source, &mut self.logs, reached);
            source.mark_logged_until(reached);
        }
        self.flush();
        batches == BATCHES_PER_ROUND
    }

    fn log(&mut self, time: u64, source: usize, cursor: usize) {
        let source = &mut self.sources[source];
        source.cursors[cursor].take(&mut self.body);
        let site = Input(&self.body).number().unwrap_or(0);
        if !source.shapes.contains_key(&site) {
            source.read_shapes_ahead();
        }
        let cursor = &source.cursors[cursor];
        source.seq += 1;
        let author = Author {
            pid: source.origin.pid,
            instance: source.origin.instance,
            thread: cursor.thread,
            seq: source.seq,
            test: &cursor.test,
        };
        if self.tail.contains(author, time) {
            return self.logs.assume_introduced(&source.origin);
        }
        let record = source.shapes.get(&site).map(|shape| Record {
            shape,
            time,
            body: &self.body,
        });
        if let (true, Some(record)) = (self.keeps_tail, record) {
            let repeats = source.repeats.entry(author.thread).or_default();
            match repeats.judge(record, author.seq, author.test) {
                Judged::Waits => return,
                Judged::Logged(Some(due)) => log_due(source, author.thread, due, &mut self.logs),
                Judged::Logged(None) => {}
            }
        }
        let added = record.is_some_and(|record| self.logs.add(&source.origin, author, record));
        self.damaged += u64::from(!added);
    }

    fn flush(&mut self) {
        self.logs.flush();
        self.sources.iter().for_each(Source::mark_logged);
    }

    fn report_hangs(&mut self, patience: u64) {
        let now = clock::now();
        for source in &mut self.sources {
            for cursor in &mut source.cursors {
                let Some(value) = cursor.stuck_value(now, patience) else {
                    continue;
                };
                let shape = source.shapes.get(&value.site.into());
                let warning = shape.and_then(|shape| shape.warning(value.form, value.field, STUCK));
                let Some(warning) = warning else {
                    continue;
                };
                if self.reported.insert(warning.clone()) {
                    sys::warn(&warning);
                }
            }
        }
    }
}

/// A warning of this trouble for each value that is being formatted.
fn last_values<'a>(source: &'a Source, trouble: &'a str) -> impl Iterator<Item = String> + 'a {
    source.cursors.iter().filter_map(move |cursor| {
        let value = cursor.formatting()?;
        let shape = source.shapes.get(&value.site.into())?;
        shape.warning(value.form, value.field, trouble)
    })
}

/// Logs the repeats that have waited too long, and forgets the threads that have ended.
fn log_overdue(source: &mut Source, logs: &mut Logs, now: u64) {
    let mut repeats = std::mem::take(&mut source.repeats);
    repeats.retain(|&thread, repeats| {
        let has_ended = source.cursors.iter().all(|it| it.thread != thread);
        if let Some(due) = repeats.overdue(if has_ended { u64::MAX } else { now }) {
            log_due(source, thread, due, logs);
        }
        !has_ended
    });
    source.repeats = repeats;
}

fn log_due(source: &Source, thread: u32, mut due: Due, logs: &mut Logs) {
    for waiting in &due.records {
        let site = Input(&waiting.body).number();
        let Some(shape) = site.and_then(|site| source.shapes.get(&site)) else {
            continue;
        };
        let author = Author {
            pid: source.origin.pid,
            instance: source.origin.instance,
            thread,
            seq: waiting.seq,
            test: &waiting.test,
        };
        let (time, body) = (waiting.time, &waiting.body);
        if let turns @ 1.. = std::mem::take(&mut due.turns) {
            let line = Line::repeated(time, &shape.at, author, due.period, turns);
            logs.add_notice(&source.origin, author, time, &line);
        }
        logs.add(&source.origin, author, Record { shape, time, body });
    }
}

/// Lets go of a process whose spool has been read for the last time.
fn retire(source: &Source, logs: &mut Logs) {
    if source.state().load(SeqCst) == state::FULL {
        logs.truncate(
            &source.origin,
            Author {
                pid: source.origin.pid,
                instance: source.origin.instance,
                thread: 1,
                seq: source.seq + 1,
                test: &[],
            },
        );
        logs.flush();
    }
    // Once a writer sees `CLOSED` it appends what we missed, so no later recovery may find it here.
    source.remove_files();
    let _ = source
        .state()
        .compare_exchange(state::CLOSING, state::CLOSED, SeqCst, SeqCst);
    logs.forget(&source.origin);
}
