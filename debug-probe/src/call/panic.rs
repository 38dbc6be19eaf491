//! Learns a panic's message and line, for the `exit` records of the calls that it unwinds.
//!
//! A hook in front of the program's own does this. Catching and resuming the panic would show in
//! backtraces, and would turn a foreign exception into an abort.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use super::current::current;
use crate::local::{AtExit, Local};
use crate::record::{self, Panic};
use crate::sys::{self, KeepErrno};

const FATAL_DEBUG: &str = "debug-probe: that panic came from a `Debug` that a probe called; \
                           leave the value out with `skip(…)` or `skip_ret`, \
                           or the function with `add --skip`";

static LISTENING: AtomicBool = AtomicBool::new(false);

struct Unwinding {
    /// The call that the panic has reached. `resume_unwind` runs no hook, and must not inherit an
    /// older message.
    call: u64,
    panic: Panic,
}

thread_local! {
    static UNWINDING: Local<Unwinding> = const { Local::new() };
    static DROP_UNWINDING: AtExit = const { AtExit(|| drop(UNWINDING.with(Local::take))) };
}

/// Our hook owns this. It is dropped when the program replaces the hook, and the next probe then
/// installs ours again.
struct Listener;

impl Listener {
    fn note(&self, payload: &(dyn std::any::Any + Send), place: Option<&panic::Location<'_>>) {
        let message = || match payload.downcast_ref::<&str>() {
            Some(text) => Some((*text).to_owned()),
            None => payload.downcast_ref::<String>().cloned(),
        };
        if let Some(call) = current().filter(|&call| call != 0) {
            let at = place.map(|at| format!("{}:{}", at.file().replace('\\', "/"), at.line()));
            let panic = Panic {
                message: message(),
                at,
            };
            let noted = Unwinding { call, panic };
            if AtExit::arm(&DROP_UNWINDING) {
                drop(UNWINDING.with(Local::take));
                UNWINDING.with(|place| place.put(Box::new(noted)));
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        LISTENING.store(false, Ordering::Relaxed);
    }
}

/// Makes sure that our hook is installed.
#[inline]
pub(super) fn listen() {
    if sys::CAN_RECORD && !LISTENING.load(Ordering::Relaxed) {
        install();
    }
}

#[cold]
fn install() {
    // A panicking thread may not change the hook.
    if thread::panicking() || LISTENING.swap(true, Ordering::Relaxed) {
        return;
    }
    let _errno = KeepErrno::new();
    let listener = Listener;
    let theirs = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !record::is_recording() {
            listener.note(info.payload(), info.location());
            // The panic may abort the program.
            record::release_turns();
            theirs(info);
        } else if cfg!(panic = "abort") || format!("{info:?}").contains("can_unwind: false") {
            // This panic will end the program. Any other from a `Debug` under a probe is caught,
            // and shows only in the record.
            theirs(info);
            let _ = writeln!(io::stderr(), "{FATAL_DEBUG}");
        }
    }));
}

/// The panic that is leaving `call`, which from now on belongs to `caller`.
pub(super) fn pass_on(call: u64, caller: u64) -> Option<Panic> {
    let mut unwinding = UNWINDING.with(Local::take)?;
    let mut panic = None;
    if unwinding.call == call {
        unwinding.call = caller;
        panic = Some(unwinding.panic.clone());
    }
    UNWINDING.with(|place| place.put(unwinding));
    panic
}
