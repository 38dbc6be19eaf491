//! Writes one record: its values are packed into a few bytes, which a sink turns into a line now or
//! later.
//!
//! On the way to the spool, threads share nothing that either of them writes, so a probe cannot
//! make them take turns.

mod bounded;
mod held;
mod thread;
mod values;

use std::time::Duration;

use crate::capture::Value;
use crate::format::{Kind, Outcome, Step};
use crate::local::{AtExit, Local};
use crate::packed::wire::{self, tag, Exit, Head};
use crate::packed::Record;
use crate::process::Process;
use crate::sink::Sink;
use crate::site::{self, Prepared, Site};
use crate::sys::{self, KeepErrno};
use held::Held;
pub use held::Window;
use thread::Thread;
use values::Packer;

/// A call whose `enter` is written.
#[derive(Clone, Copy)]
pub struct Entered {
    pub call: u64,
    pub parent: u64,
    time: u64,
    /// An argument is the name of a secret, as in `var("DB_PASSWORD")`.
    asks_for_secret: bool,
}

/// What a panic said, and where.
#[derive(Clone, Default)]
pub struct Panic {
    pub message: Option<String>,
    /// `path:line`
    pub at: Option<String>,
}

/// What [`write`] learns of a record.
struct Written {
    time: u64,
    names_a_secret: bool,
    /// What the schedule has after it.
    delay: Option<Duration>,
}

/// A thread's buffers and its sink.
#[derive(Default)]
struct Recorder {
    body: Vec<u8>,
    text: String,
    sink: Option<Sink>,
    held: Held,
}

thread_local! {
    static THREAD: Thread = const { Thread::new() };
    static RECORDER: Local<Recorder> = const { Local::new() };
    static DROP_RECORDER: AtExit = const { AtExit(end_thread) };
}

fn end_thread() {
    release_turns();
    drop(RECORDER.with(Local::take));
}

/// Returns `None`, and writes nothing, for a call that only a probe's own formatting has caused.
#[inline]
pub fn enter(site: &Site, parent: u64, values: &[Value<'_>]) -> Option<Entered> {
    let call = THREAD.with(Thread::next_call);
    let head = Head {
        form: site::ENTER,
        call,
        parent,
        exit: None,
    };
    let written = write_and_pause(site, head, [values, &[]], false)?;
    Some(Entered {
        call,
        parent,
        time: written.time,
        asks_for_secret: written.names_a_secret,
    })
}

#[inline]
pub fn exit(
    site: &Site,
    call: Entered,
    outcome: Outcome,
    ret: Value<'_>,
    panic: Option<&Panic>,
    watched: &[Value<'_>],
) {
    let ret = if matches!(ret, Value::Unit) {
        Value::Absent
    } else {
        ret
    };
    let head = Head {
        form: site::EXIT,
        call: call.call,
        parent: call.parent,
        exit: Some(Exit {
            outcome,
            began: call.time,
        }),
    };
    let message = panic.and_then(|panic| panic.message.as_deref());
    let at = panic.and_then(|panic| panic.at.as_deref());
    let [message, at] = [message, at].map(|text| text.map_or(Value::Absent, Value::Str));
    write_and_pause(
        site,
        head,
        [&[ret, message, at], watched],
        call.asks_for_secret,
    );
}

/// Makes the turn that begins now one of those that a long loop holds back.
pub fn hold_turn(call: u64, window: &mut Window) {
    with_recorder(|recorder| {
        if recorder.held.is_due(call) {
            recorder.release();
        }
        let thread = THREAD.with(Thread::number);
        recorder.held.begin_turn(thread, window);
        THREAD.with(|thread| thread.may_hold_turns.set(true));
    });
}

/// Writes the last turns of a loop that has ended, unless they are part of another's held turn.
pub fn end_loop(window: &Window) {
    with_recorder(|recorder| {
        if recorder.held.ends_with(THREAD.with(Thread::number), window) {
            recorder.release();
        }
    });
}

/// Writes the turns that this thread holds, since it may not come back to their loop.
#[inline]
pub fn release_turns() {
    if THREAD.with(|thread| thread.may_hold_turns.get()) {
        with_recorder(Recorder::release);
    }
}

#[inline]
pub fn event(site: &Site, call: u64, values: &[Value<'_>]) {
    let head = Head {
        form: site::EVENT,
        call,
        parent: 0,
        exit: None,
    };
    write_and_pause(site, head, [values, &[]], false);
}

#[inline]
pub fn branch(site: &Site, call: u64, arm: usize) {
    let head = Head {
        form: arm,
        call,
        parent: 0,
        exit: None,
    };
    write_and_pause(site, head, [&[], &[]], false);
}

/// Gives the delay that a schedule has here, since a task may spend it in another way than asleep.
pub fn wait(site: &Site, call: u64, step: Step, lock: Value<'_>) -> Option<Duration> {
    let head = Head {
        form: step as usize,
        call,
        parent: 0,
        exit: None,
    };
    write(site, head, [&[lock], &[]], false)?.delay
}

#[inline]
pub fn pause(delay: Option<Duration>) {
    if let Some(delay) = delay {
        let _errno = KeepErrno::new();
        std::thread::sleep(delay);
    }
}

/// Whether the run has a schedule of delays.
pub fn is_shaken() -> bool {
    with_recorder(|_| Process::current().settings.schedule.is_some()) == Some(true)
}

/// The test that this thread works for, to hand to what it spawns. Its name is never freed.
pub fn test() -> Option<&'static str> {
    let known = THREAD.with(|thread| thread.test.get());
    known.or_else(|| {
        let own = with_recorder(|_| &*Box::leak(Process::current().test_of_this_thread().into()));
        switch_test(own);
        own
    })
}

/// Has this thread's records name a test, or its own for `None`. Gives what they named before.
pub fn switch_test(test: Option<&'static str>) -> Option<&'static str> {
    THREAD.with(|thread| thread.test.replace(test))
}

/// Whether this thread is inside a probe.
pub fn is_recording() -> bool {
    THREAD.with(|thread| thread.recording.get())
}

#[inline]
fn write_and_pause(
    site: &Site,
    head: Head,
    values: [&[Value<'_>]; 2],
    returns_secret: bool,
) -> Option<Written> {
    let written = write(site, head, values, returns_secret)?;
    pause(written.delay);
    Some(written)
}

/// The values come as two slices, so that an exit need not copy its own and the watched ones into
/// one. Everything from here down to the `write` system call is inlined, because the processor
/// mispredicts each return that follows a system call.
#[inline(never)]
fn write(
    site: &Site,
    head: Head,
    values: [&[Value<'_>]; 2],
    returns_secret: bool,
) -> Option<Written> {
    with_recorder(|recorder| recorder.write(site, head, values, returns_secret))
}

/// A probe reached from inside another, through a `Debug` or an allocator, is no part of the
/// program's own path and does nothing.
#[inline(always)]
fn with_recorder<T>(work: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    if !sys::CAN_RECORD || THREAD.with(|thread| thread.recording.replace(true)) {
        return None;
    }
    let _errno = KeepErrno::new();
    let own = RECORDER.with(Local::take);
    // Once the thread's own recorder is destroyed, each record gets a new one.
    let is_kept = own.is_some() || AtExit::arm(&DROP_RECORDER);
    let mut recorder = own.unwrap_or_default();
    let result = work(&mut recorder);
    if is_kept {
        RECORDER.with(|place| place.put(recorder));
    } else {
        drop(recorder);
    }
    THREAD.with(|thread| thread.recording.set(false));
    Some(result)
}

impl Recorder {
    #[cold]
    fn release(&mut self) {
        // After a fork, the parent writes what it held.
        let mut sink = (self.sink.as_mut()).filter(|sink| sink.belongs_to(Process::current()));
        self.held.release(|site, body| {
            if let Some(sink) = &mut sink {
                send(sink, site, body);
            }
        });
        THREAD.with(|thread| thread.may_hold_turns.set(false));
    }

    /// Whether a record joins the held turn. If it cannot, what is held is written first.
    fn joins_held_turn(&mut self, site: &Prepared, head: Head) -> bool {
        let is_same_process = |sink: &Sink| sink.belongs_to(Process::current());
        let joins = match site.shape.forms.get(head.form).map(|form| form.kind) {
            _ if !self.sink.as_ref().is_some_and(is_same_process) => false,
            Some(Kind::Local) => self.held.may_take_local(head.call),
            Some(Kind::Branch) => self.held.may_take_arm(head.call, site.id, head.form),
            _ => false,
        };
        if !joins {
            self.release();
        }
        joins
    }

    #[inline(always)]
    fn write(
        &mut self,
        site: &Site,
        head: Head,
        values: [&[Value<'_>]; 2],
        returns_secret: bool,
    ) -> Written {
        let process = Process::current();
        let site = site.prepared(process.settings);
        let is_held = self.held.is_holding() && self.joins_held_turn(site, head);
        let sink = match &mut self.sink {
            Some(sink) if sink.belongs_to(process) => sink,
            stale => stale.insert(Sink::new(process, THREAD.with(Thread::number))),
        };
        if sink.would_drop(&site.shape) {
            return Written {
                time: THREAD.with(Thread::next_time),
                names_a_secret: true,
                delay: delay(sink, site, head),
            };
        }
        sink.set_test(THREAD.with(|thread| thread.test.get()));
        sink.announce(site);

        self.body.clear();
        head.pack(site.id, &mut self.body);
        let fields = site.fields.get(head.form).map_or(&[][..], Vec::as_slice);
        let names_a_secret = Packer {
            body: &mut self.body,
            text: &mut self.text,
            settings: process.settings,
            sink,
            site,
            head,
            returns_secret,
        }
        .pack(fields, values);

        let mut time = 0;
        if is_held {
            self.held.take(site, &self.body);
        } else {
            time = send(sink, site, &self.body);
        }
        Written {
            time,
            names_a_secret,
            delay: delay(sink, site, head),
        }
    }
}

/// The delay that the schedule has after a record. It gets a record of its own.
#[inline(always)]
fn delay(sink: &mut Sink, site: &Prepared, head: Head) -> Option<Duration> {
    let point = site.points.get(head.form)?;
    let visit = point.visit()?;
    let head = Head {
        form: site.points.len(),
        call: head.call,
        parent: 0,
        exit: None,
    };
    send_numbers(sink, site, head, [point.number, visit.number, visit.micros]);
    (visit.micros > 0).then(|| Duration::from_micros(visit.micros.into()))
}

#[cold]
fn send_numbers(sink: &mut Sink, site: &Prepared, head: Head, numbers: [u32; 3]) {
    let mut body = Vec::new();
    head.pack(site.id, &mut body);
    for number in numbers {
        body.push(tag::POSITIVE);
        wire::number(&mut body, number.into());
    }
    send(sink, site, &body);
}

/// Gives the record's time.
#[inline(always)]
fn send(sink: &mut Sink, site: &Prepared, body: &[u8]) -> u64 {
    let time = THREAD.with(Thread::next_time);
    sink.send(Record {
        shape: &site.shape,
        time,
        body,
    });
    time
}
