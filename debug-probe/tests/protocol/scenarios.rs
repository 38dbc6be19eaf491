//! Each scenario ends with the same promise: every record is in the log once, in its thread's
//! order.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::format::Kind;
use crate::log::{self, Origin};
use crate::packed::line::Author;
use crate::packed::shape::{Form, Shape};
use crate::packed::wire::{self, tag, Head};
use crate::packed::Record;
use crate::platform::{self, AtomicU64, World};
use crate::spool::layout::{segment, state, SegmentName, OPEN_SIGN};
use crate::spool::reader::Reader;
use crate::spool::segments::Spool;
use crate::spool::writer::{self, Writer};

const DIR: &str = "spool";
const SITE: u32 = 1;
const FIRST_SEGMENT: SegmentName = SegmentName {
    pid: 7,
    started: 1,
    index: 0,
};

// Sizes of segments, in words. The `process` record takes a chunk of 128 words to itself.
const PROCESS_ONLY: usize = segment::HEADER + 128;
/// Room for the shape and one record.
const TIGHT: usize = segment::HEADER + 16;
const ROOMY: usize = segment::HEADER + 32;

/// Runs a scenario in every order that has at most two preemptions, or `LOOM_MAX_PREEMPTIONS`.
fn explore(room: &'static [usize], scenario: fn(&World)) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(2);
    model.max_branches = 5_000;
    model.check(move || {
        let world = World::start(room);
        world.create_empty(Path::new(DIR).join(OPEN_SIGN));
        scenario(&world);
    });
}

/// A program with one probe.
struct Program {
    spool: Option<Spool>,
    shape: Shape,
    spooled_by: AtomicU64,
}

impl Program {
    fn start() -> Self {
        let origin = Origin {
            pid: FIRST_SEGMENT.pid,
            instance: 0,
            started: FIRST_SEGMENT.started,
            record: b"process".to_vec(),
        };
        let forms = vec![Form::new(Kind::Event, &["n"])];
        Self {
            spool: writer::join(DIR.as_ref(), &origin, u64::MAX),
            shape: Shape::new("e".into(), "a".into(), None, forms),
            spooled_by: AtomicU64::new(0),
        }
    }

    fn writer(&self, thread: u32) -> Option<Writer<'_>> {
        Some(Writer::new(self.spool.as_ref()?, thread, ""))
    }

    /// Writes a record for each number. Like the runtime's `Sink`, it appends once it is refused.
    fn write(&self, writer: &mut Option<Writer<'_>>, numbers: Range<u64>) {
        for number in numbers {
            let mut body = Vec::new();
            let head = Head {
                form: 0,
                call: 0,
                parent: 0,
                exit: None,
            };
            head.pack(SITE, &mut body);
            body.push(tag::POSITIVE);
            wire::number(&mut body, number);
            let is_spooled = writer.as_mut().is_some_and(|writer| {
                writer.announce(SITE, &self.shape, &self.spooled_by).is_ok()
                    && writer.send(number, &body).is_ok()
            });
            if !is_spooled {
                *writer = None;
                let author = Author {
                    pid: 0,
                    instance: 0,
                    thread: 0,
                    seq: 0,
                    test: &[],
                };
                log::append(
                    author,
                    Record {
                        shape: &self.shape,
                        time: number,
                        body: &body,
                    },
                );
            }
        }
    }
}

fn reader() -> Reader {
    Reader::new(DIR.as_ref(), "log".as_ref(), None)
}

/// Ends the collection on another thread, as the CLI does.
fn finish(reader: Reader) -> loom::thread::JoinHandle<()> {
    loom::thread::spawn(move || {
        platform::remove_file(&Path::new(DIR).join(OPEN_SIGN)).unwrap();
        reader.finish();
        platform::world().release_lock();
    })
}

/// Collects what a killed collector has left, unless the lock is taken, as the CLI does.
fn recover() {
    let world = platform::world();
    if world.try_lock() {
        reader().finish();
        world.release_lock();
    }
}

/// Leaves the spool as a collector does that has begun to close it, and gets no further.
fn begin_closing() {
    let first = platform::open_mapped(&FIRST_SEGMENT.path(DIR.as_ref())).unwrap();
    first[segment::STATE].store(state::CLOSING, SeqCst);
}

/// The number of each record in the log.
fn logged() -> Vec<u64> {
    let number = |line: &String| {
        let (_, number) = line.split_once(r#""n":"#).unwrap();
        number.trim_end_matches(['}', '\n']).parse().unwrap()
    };
    log::take().iter().map(number).collect()
}

/// One thread writes three records, the last two while the collector closes the spool.
fn write_while_closing(_: &World) {
    let program = Program::start();
    let mut writer = program.writer(1);
    program.write(&mut writer, 0..1);
    let collector = finish(reader());
    program.write(&mut writer, 1..3);
    drop(writer);
    collector.join().unwrap();
    assert_eq!(logged(), [0, 1, 2]);
}

#[test]
fn a_record_that_races_with_closing_is_logged_once() {
    explore(&[PROCESS_ONLY, ROOMY], write_while_closing);
}

#[test]
fn a_segment_that_is_added_during_closing_loses_nothing() {
    explore(&[PROCESS_ONLY, TIGHT, ROOMY], write_while_closing);
}

#[test]
fn a_thread_whose_spool_cannot_grow_appends_after_what_it_spooled() {
    explore(&[PROCESS_ONLY, TIGHT], write_while_closing);
}

#[test]
fn a_process_that_joins_during_closing_loses_nothing() {
    explore(&[PROCESS_ONLY + 32], |_| {
        let collector = finish(reader());
        let program = Program::start();
        program.write(&mut program.writer(1), 0..1);
        collector.join().unwrap();
        assert_eq!(logged(), [0]);
    });
}

#[test]
fn a_round_sees_whole_records_and_frees_only_segments_that_it_has_read() {
    explore(&[PROCESS_ONLY, TIGHT, ROOMY], |_| {
        let program = Program::start();
        let collector = loom::thread::spawn(|| {
            let mut reader = reader();
            reader.round(&|_| false);
            reader
        });
        program.write(&mut program.writer(1), 0..3);
        collector.join().unwrap().finish();
        assert_eq!(logged(), [0, 1, 2]);
    });
}

#[test]
fn two_threads_share_a_segment_and_a_shape() {
    explore(&[PROCESS_ONLY + 128 + 32], |_| {
        let program = Rc::new(Program::start());
        let other = loom::thread::spawn({
            let program = program.clone();
            move || program.write(&mut program.writer(2), 1..2)
        });
        program.write(&mut program.writer(1), 0..1);
        other.join().unwrap();
        reader().finish();
        assert_eq!(logged(), [0, 1]);
    });
}

/// The collector is killed while it closes the spool, and the next one races with the writer.
fn write_while_recovering(world: &World) {
    let program = Program::start();
    let mut writer = program.writer(1);
    program.write(&mut writer, 0..1);
    begin_closing();
    world.release_lock();
    let next_command = loom::thread::spawn(recover);
    program.write(&mut writer, 1..3);
    drop(writer);
    next_command.join().unwrap();
    recover();
    assert_eq!(logged(), [0, 1, 2]);
}

#[test]
fn a_record_that_races_with_a_recovery_is_logged_once() {
    explore(&[PROCESS_ONLY, ROOMY], write_while_recovering);
}

#[test]
fn a_segment_that_is_added_during_a_recovery_loses_nothing() {
    explore(&[PROCESS_ONLY, TIGHT, ROOMY], write_while_recovering);
}

/// Three threads that each have a chunk write in turn, and the collector never answers. Returns how
/// long they waited in all.
fn write_without_an_answer(world: &World) -> Duration {
    world.time_per_sleep.set(Duration::from_millis(500));
    let program = Program::start();
    let mut writers = [1, 2, 3].map(|thread| program.writer(thread));
    begin_closing();
    for (writer, first) in writers.iter_mut().zip([0, 2, 4]) {
        program.write(writer, first..first + 2);
    }
    world.now.get()
}

const THREE_CHUNKS: &[usize] = &[PROCESS_ONLY, ROOMY, ROOMY, ROOMY];

#[test]
fn nobody_waits_for_a_killed_collector_and_the_next_one_finds_every_record() {
    explore(THREE_CHUNKS, |world| {
        world.release_lock();
        assert_eq!(write_without_an_answer(world), Duration::ZERO);
        recover();
        assert_eq!(logged(), [0, 1, 2, 3, 4, 5]);
    });
}

#[test]
fn a_thread_appends_at_once_if_a_killed_collector_has_removed_the_spool() {
    explore(THREE_CHUNKS, |world| {
        let program = Program::start();
        let mut writer = program.writer(1);
        begin_closing();
        platform::remove_file(&FIRST_SEGMENT.path(DIR.as_ref())).unwrap();
        world.release_lock();
        program.write(&mut writer, 0..2);
        assert_eq!(logged(), [0, 1]);
    });
}

#[test]
fn a_process_waits_one_second_in_all_for_a_collector_that_may_be_dead() {
    explore(THREE_CHUNKS, |world| {
        world.has_locks.set(false);
        assert_eq!(write_without_an_answer(world), Duration::from_secs(1));
        assert_eq!(logged(), [0, 1, 2, 3, 4, 5]);
    });
}

#[test]
fn a_process_waits_only_once_for_a_live_collector_that_is_stuck() {
    explore(THREE_CHUNKS, |world| {
        assert_eq!(write_without_an_answer(world), Duration::from_secs(30));
        assert_eq!(logged(), [0, 1, 2, 3, 4, 5]);
    });
}
