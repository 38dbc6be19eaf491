//! The CLI's side of the spool: merges the chunks of all threads by time, numbers the records, and
//! writes the log.
//!
//! A round takes only records that are older than the round itself. Whatever happened before such a
//! record was committed before the round looked, so `seq` never contradicts cause and effect.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::SeqCst;

use super::layout::{parse_segment_name, state};
use super::source::Source;
use crate::clock::{self, Calendar, MILLISECOND, SECOND};
use crate::record::line::Author;
use crate::record::wire::Input;
use crate::sink::log::Logs;
use crate::sink::Record;
use crate::{settings, sys};

/// The bytes of the log that are written at a time.
const BATCH: usize = 256 << 10;
/// The most that one round writes, so that segments are let go of while a backlog is worked off.
const BATCHES_A_ROUND: usize = 64;

/// Two readings this close may be equal, whichever came first.
const CLOCK_TICK: u64 = MILLISECOND;

/// Turns a spool into a log, a round at a time.
pub struct Reader {
    dir: PathBuf,
    logs: Logs,
    sources: Vec<Source>,
    /// Never taken up again, even if their files could not be removed.
    retired: HashSet<(u32, u64)>,
    body: Vec<u8>,
    /// The pid, thread and timestamp of the log's last records, if an earlier collector wrote them.
    logged: HashSet<(u32, u32, Vec<u8>)>,
    reported: HashSet<String>,
    damaged: u64,
}

impl Reader {
    /// A reader of the spool in `dir` that appends to `log`.
    pub fn new(dir: &Path, log: &Path) -> Self {
        Self {
            dir: dir.into(),
            logs: Logs::new(log.into(), settings::log_limit(), true),
            sources: Vec::new(),
            retired: HashSet::new(),
            body: Vec::new(),
            logged: HashSet::new(),
            reported: HashSet::new(),
            damaged: 0,
        }
    }

    /// Takes over from a collector that was killed, perhaps between writing a batch and noting that
    /// it had.
    pub fn resume(dir: &Path, log: &Path) -> Self {
        Self {
            logged: last_records(log).unwrap_or_default(),
            ..Self::new(dir, log)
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
    pub fn finish(mut self) {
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
    }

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
        self.sources.iter_mut().for_each(Source::look);
        let more = self.merge(horizon);
        self.report_hangs(patience);
        self.sources.retain_mut(|source| {
            source.release();
            let finished = source.closing && source.is_drained();
            if finished {
                retire(source, &mut self.logs);
                self.retired
                    .insert((source.origin.pid, source.origin.started));
            }
            !finished
        });
        more
    }

    fn find_segments(&mut self) {
        let files = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let mut found: Vec<_> = files
            .filter_map(|file| Some((parse_segment_name(file.file_name().to_str()?)?, file.path())))
            .collect();
        found.sort_unstable_by_key(|(name, _)| *name);
        for ((pid, started, index), path) in found {
            match self
                .sources
                .iter_mut()
                .find(|source| (source.origin.pid, source.origin.started) == (pid, started))
            {
                Some(source) => source.add_segment(&path, index),
                None if index == 0 && !self.retired.contains(&(pid, started)) => {
                    self.sources.extend(Source::open(&path, pid, started));
                }
                None => {}
            }
        }
    }

    /// Returns whether it stopped short of the horizon.
    fn merge(&mut self, horizon: u64) -> bool {
        let mut queue = BinaryHeap::new();
        for (index, source) in self.sources.iter_mut().enumerate() {
            let known = !source.origin.record.is_empty();
            for cursor in 0..source.cursors.len() {
                queue.extend(
                    source
                        .next_time(cursor, &mut self.body)
                        .map(|time| Reverse((time, index, cursor))),
                );
            }
            if !known && source.seq > 0 {
                self.logs.resume(&source.origin);
            }
        }
        let mut batches = 0;
        while let Some(Reverse((time, source, cursor))) = queue.pop() {
            if time > horizon || batches == BATCHES_A_ROUND {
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
        self.flush();
        batches == BATCHES_A_ROUND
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
            thread: cursor.thread,
            seq: source.seq,
            test: &cursor.test,
        };
        let is_repeat = !self.logged.is_empty()
            && self.logged.contains(&(
                author.pid,
                author.thread,
                Calendar::default().text(time).to_vec(),
            ));
        if is_repeat {
            return self.logs.resume(&source.origin);
        }
        let record = source.shapes.get(&site).map(|shape| Record {
            shape,
            time,
            body: &self.body,
        });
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
                let Some((value, _)) = cursor
                    .formatting(now)
                    .filter(|&(_, since)| since > patience)
                else {
                    continue;
                };
                let Some(shape) = source.shapes.get(&value.site.into()) else {
                    continue;
                };
                let Some(key) = shape
                    .forms
                    .get(value.form)
                    .and_then(|form| form.keys.get(value.field))
                else {
                    continue;
                };
                let (event, at, key) = (&shape.event, &shape.at, key.trim_matches(['"', ':']));
                let warning = format!(
                    "the probe `{event}` at {at} is stuck formatting `{key}`, whose `Debug` may be waiting for a lock; \
                     leave that value out, as with `{}`",
                    if key == "ret" { "skip_ret".into() } else { format!("skip({key})") }
                );
                if self.reported.insert(warning.clone()) {
                    sys::warn(&warning);
                }
            }
        }
    }
}

fn retire(source: &Source, logs: &mut Logs) {
    if source.state().load(SeqCst) == state::FULL {
        logs.truncate(
            &source.origin,
            Author {
                pid: source.origin.pid,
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

/// Who wrote the log's last records, and when. Half a line at its end, which the spool still holds
/// whole, is removed.
fn last_records(log: &Path) -> io::Result<HashSet<(u32, u32, Vec<u8>)>> {
    let mut file = File::options().read(true).write(true).open(log)?;
    let start = file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(16 * BATCH as u64),
    ))?;
    let mut end = Vec::new();
    file.read_to_end(&mut end)?;
    let whole = end
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |last| last + 1);
    if whole < end.len() && (whole > 0 || start == 0) {
        file.set_len(start + whole as u64)?;
    }
    let identify = |line: &str| {
        let time = line.strip_prefix(r#"{"ts":""#)?.split('"').next()?;
        let (pid, rest) = line
            .split_once(r#","pid":"#)?
            .1
            .split_once(r#","thread":"#)?;
        Some((
            pid.parse().ok()?,
            rest.split(',').next()?.parse().ok()?,
            time.into(),
        ))
    };
    Ok(String::from_utf8_lossy(&end[..whole])
        .lines()
        .filter_map(identify)
        .collect())
}
