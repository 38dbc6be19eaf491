//! Writes one record: its values are packed into a few bytes, which a sink turns into a line now or
//! later.
//!
//! On the way to the spool, threads share nothing that either of them writes, so a probe cannot
//! make them take turns.

mod bounded;
mod thread;
mod values;

use crate::capture::Value;
use crate::format::Outcome;
use crate::local::{AtExit, Local};
use crate::packed::wire::{Exit, Head};
use crate::packed::Record;
use crate::process::Process;
use crate::sink::Sink;
use crate::site::{self, Site};
use crate::sys::{self, KeepErrno};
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

/// What [`write`] learns of a record.
struct Written {
    time: u64,
    names_a_secret: bool,
}

/// A thread's buffers and its sink.
#[derive(Default)]
struct Recorder {
    body: Vec<u8>,
    text: String,
    sink: Option<Sink>,
}

thread_local! {
    static THREAD: Thread = const { Thread::new() };
    static RECORDER: Local<Recorder> = const { Local::new() };
    static DROP_RECORDER: AtExit = const { AtExit(|| drop(RECORDER.with(Local::take))) };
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
    let written = write(site, head, [values, &[]], false)?;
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
    panic: Option<&str>,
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
    write(
        site,
        head,
        [&[ret, panic.map_or(Value::Absent, Value::Str)], watched],
        call.asks_for_secret,
    );
}

#[inline]
pub fn event(site: &Site, call: u64, values: &[Value<'_>]) {
    let head = Head {
        form: site::EVENT,
        call,
        parent: 0,
        exit: None,
    };
    write(site, head, [values, &[]], false);
}

#[inline]
pub fn branch(site: &Site, call: u64, arm: usize) {
    let head = Head {
        form: arm,
        call,
        parent: 0,
        exit: None,
    };
    write(site, head, [&[], &[]], false);
}

/// Whether this thread is inside a probe.
pub fn is_recording() -> bool {
    THREAD.with(|thread| thread.recording.get())
}

/// A probe reached from inside another, through a `Debug` or an allocator, is no part of the
/// program's own path and writes nothing.
///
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
    if !sys::CAN_RECORD || THREAD.with(|thread| thread.recording.replace(true)) {
        return None;
    }
    let _errno = KeepErrno::new();
    let own = RECORDER.with(Local::take);
    // Once the thread's own recorder is destroyed, each record gets a new one.
    let is_kept = own.is_some() || AtExit::arm(&DROP_RECORDER);
    let mut recorder = own.unwrap_or_default();
    let written = recorder.write(site, head, values, returns_secret);
    if is_kept {
        RECORDER.with(|place| place.put(recorder));
    } else {
        drop(recorder);
    }
    THREAD.with(|thread| thread.recording.set(false));
    Some(written)
}

impl Recorder {
    #[inline(always)]
    fn write(
        &mut self,
        site: &Site,
        head: Head,
        values: [&[Value<'_>]; 2],
        returns_secret: bool,
    ) -> Written {
        let process = Process::current();
        let sink = match &mut self.sink {
            Some(sink) if sink.belongs_to(process) => sink,
            stale => stale.insert(Sink::new(process, THREAD.with(Thread::number))),
        };
        let site = site.prepared(process.settings);
        if sink.would_drop(&site.shape) {
            return Written {
                time: THREAD.with(Thread::next_time),
                names_a_secret: true,
            };
        }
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

        let time = THREAD.with(Thread::next_time);
        sink.send(Record {
            shape: &site.shape,
            time,
            body: &self.body,
        });
        Written {
            time,
            names_a_secret,
        }
    }
}
