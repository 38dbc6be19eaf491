//! Writes one record: its values are packed into a few bytes, which a sink turns into a line now or
//! later.
//!
//! On the way to the spool, threads share nothing that either of them writes, so a probe cannot
//! make them take turns.

mod bounded;
pub mod json;
pub mod line;
pub mod shape;
mod values;
pub mod wire;

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::capture::Value;
use crate::clock;
use crate::format::Outcome;
use crate::process::Process;
use crate::sink::{Outlet, Record};
use crate::site::{self, Site};
use crate::sys::KeepErrno;
use values::Packer;
use wire::Head;

/// A thread takes this many call ids at a time.
const CALL_IDS: u64 = 1_000;

/// A call whose `enter` is written.
#[derive(Clone, Copy)]
pub struct Entered {
    pub call: u64,
    pub parent: u64,
    time: u64,
}

/// What a thread must know to its very end, and so has no destructor.
struct Thread {
    recording: Cell<bool>,
    number: Cell<u32>,
    last_call: Cell<u64>,
    last_time: Cell<u64>,
}

/// A thread's buffers and its way to the sink.
#[derive(Default)]
struct Desk {
    body: Vec<u8>,
    text: String,
    outlet: Option<Outlet>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread { recording: Cell::new(false), number: Cell::new(0), last_call: Cell::new(0), last_time: Cell::new(0) }
    };
    static DESK: Cell<Option<Box<Desk>>> = const { Cell::new(None) };
}

/// Returns `None`, and writes nothing, for a call that only a probe's own formatting has caused.
#[inline]
pub fn enter(site: &Site, parent: u64, values: &[Value<'_>]) -> Option<Entered> {
    let call = THREAD.with(Thread::next_call);
    let time = write(
        site,
        Head {
            form: site::ENTER,
            call,
            parent,
            end: None,
        },
        [values, &[]],
    )?;
    Some(Entered { call, parent, time })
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
        end: Some((outcome, call.time)),
    };
    write(
        site,
        head,
        [&[ret, panic.map_or(Value::Absent, Value::Str)], watched],
    );
}

#[inline]
pub fn event(site: &Site, call: u64, values: &[Value<'_>]) {
    write(
        site,
        Head {
            form: 0,
            call,
            parent: 0,
            end: None,
        },
        [values, &[]],
    );
}

#[inline]
pub fn branch(site: &Site, call: u64, arm: usize) {
    write(
        site,
        Head {
            form: arm,
            call,
            parent: 0,
            end: None,
        },
        [&[], &[]],
    );
}

/// Whether this thread is inside a probe.
pub fn is_recording() -> bool {
    THREAD.with(|thread| thread.recording.get())
}

/// Returns the record's time. A probe reached from inside another, through a `Debug` or an
/// allocator, is no part of the program's own path and writes nothing.
///
/// All the way down to `write` is inlined here: after a system call, the processor mispredicts
/// every return.
#[inline(never)]
fn write(site: &Site, head: Head, values: [&[Value<'_>]; 2]) -> Option<u64> {
    if THREAD.with(|thread| thread.recording.replace(true)) {
        return None;
    }
    let _errno = KeepErrno::new();
    // Once the thread's own desk is destroyed, each record gets a new one.
    let mut desk = DESK.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let time = desk.write(site, head, values);
    let _ = DESK.try_with(|place| place.set(Some(desk)));
    THREAD.with(|thread| thread.recording.set(false));
    Some(time)
}

impl Thread {
    fn number(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if self.number.get() == 0 {
            self.number.set(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        self.number.get()
    }

    fn next_call(&self) -> u64 {
        static TAKEN: AtomicU64 = AtomicU64::new(0);
        let last = self.last_call.get();
        let call = 1 + if last % CALL_IDS == 0 {
            TAKEN.fetch_add(CALL_IDS, Ordering::Relaxed)
        } else {
            last
        };
        self.last_call.set(call);
        call
    }

    /// Later than this thread's last record even where the clock is coarse or is set back: the
    /// spool sorts by it.
    fn next_time(&self) -> u64 {
        self.last_time
            .set(clock::now().max(self.last_time.get() + 1));
        self.last_time.get()
    }
}

impl Desk {
    #[inline(always)]
    fn write(&mut self, site: &Site, head: Head, values: [&[Value<'_>]; 2]) -> u64 {
        let process = Process::current();
        let outlet = match &mut self.outlet {
            Some(outlet) if outlet.belongs_to(process) => outlet,
            stale => stale.insert(Outlet::new(process, THREAD.with(Thread::number))),
        };
        let site = site.prepared(process.settings);
        if outlet.would_drop(&site.shape) {
            return THREAD.with(Thread::next_time);
        }
        outlet.announce(site);

        self.body.clear();
        head.pack(site.id, &mut self.body);
        let fields = site.fields.get(head.form).map_or(&[][..], Vec::as_slice);
        Packer {
            body: &mut self.body,
            text: &mut self.text,
            settings: process.settings,
            outlet,
            site: site.id,
            head,
        }
        .pack(fields, values);

        let time = THREAD.with(Thread::next_time);
        outlet.send(Record {
            shape: &site.shape,
            time,
            body: &self.body,
        });
        time
    }
}
