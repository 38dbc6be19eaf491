//! What a signal to us means while a command of the user's runs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

type Stop = Box<dyn Fn() + Send>;

enum Reaction {
    /// No command runs.
    Idle,
    /// A command has just ended.
    Ignore,
    /// The child with this id runs in the foreground.
    Forward(u32),
    /// Commands run in the background, and these stop them. Each goes by its process's id.
    Call(BTreeMap<u32, Stop>),
}

static REACTION: Mutex<Reaction> = Mutex::new(Reaction::Idle);

static DEFERRED: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on, a first Ctrl-C between two commands is only noted, for [`interrupted`].
pub fn defer_interrupts() {
    DEFERRED.store(true, Ordering::SeqCst);
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

fn die_unless_deferred(signal: i32) {
    if !DEFERRED.load(Ordering::SeqCst) || INTERRUPTED.swap(true, Ordering::SeqCst) {
        die_by(signal);
    }
}

/// A command that starts in the same moment is stopped too.
fn stop_all(stops: &BTreeMap<u32, Stop>) {
    INTERRUPTED.fetch_or(DEFERRED.load(Ordering::SeqCst), Ordering::SeqCst);
    stops.values().for_each(|stop| stop());
}

fn react(change: impl FnOnce(&mut Reaction)) {
    static LISTEN: Once = Once::new();
    change(&mut REACTION.lock().unwrap_or_else(PoisonError::into_inner));
    LISTEN.call_once(system::listen);
}

/// Passes signals on to this child, which decides what they mean, until the returned watch is
/// dropped. The Ctrl-C that ended the child may reach us later still, and must not stop us from
/// saving its run.
pub fn forward_to(child: u32) -> Watch {
    react(|reaction| *reaction = Reaction::Forward(child));
    Watch { child }
}

/// Calls `stop` instead of dying, until the returned watch is dropped.
pub fn on_interrupt(child: u32, stop: Stop) -> Watch {
    react(|reaction| {
        if interrupted() {
            stop();
        }
        match reaction {
            Reaction::Call(stops) => drop(stops.insert(child, stop)),
            _ => *reaction = Reaction::Call([(child, stop)].into()),
        }
    });
    Watch { child }
}

pub struct Watch {
    child: u32,
}

impl Drop for Watch {
    fn drop(&mut self) {
        react(|reaction| match reaction {
            Reaction::Call(stops) if stops.len() > 1 => drop(stops.remove(&self.child)),
            Reaction::Call(_) => *reaction = Reaction::Idle,
            _ => *reaction = Reaction::Ignore,
        });
    }
}

pub use system::die_by;

#[cfg(unix)]
mod system {
    use rustix::process::{Resource, Rlimit, Signal, setrlimit};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;
    use signal_hook::low_level::emulate_default_handler;
    use signal_hook::low_level::siginfo::Origin;

    use super::{PoisonError, REACTION, Reaction};
    use crate::host::process::unix;

    pub fn listen() {
        // A signal that we were told to ignore stays so, for us and for every command.
        let mut wanted = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        wanted.retain(|&signal| !unix::is_ignored(signal));
        let Ok(mut signals) = SignalsInfo::<WithOrigin>::new(wanted) else {
            return;
        };
        std::thread::spawn(move || {
            for origin in &mut signals {
                match &*REACTION.lock().unwrap_or_else(PoisonError::into_inner) {
                    Reaction::Idle => super::die_unless_deferred(origin.signal),
                    Reaction::Forward(child) if !was_typed(&origin) => send(*child, origin.signal),
                    Reaction::Forward(_) | Reaction::Ignore => {}
                    Reaction::Call(stops) => super::stop_all(stops),
                }
            }
        });
    }

    /// The terminal sends Ctrl-C and Ctrl-\ to the whole foreground group, so the child has them
    /// already. Only on Linux can they be told by their lack of a sender.
    fn was_typed(origin: &Origin) -> bool {
        let is_from_terminal = if cfg!(target_os = "linux") {
            origin.process.is_none_or(|sender| sender.pid == 0)
        } else {
            unix::is_in_foreground()
        };
        matches!(origin.signal, SIGINT | SIGQUIT) && is_from_terminal
    }

    fn send(child: u32, signal: i32) {
        if let Some(signal) = Signal::from_named_raw(signal) {
            unix::send(child, signal);
        }
    }

    /// Ends this process by a signal, leaving no core dump that could replace the command's.
    pub fn die_by(signal: i32) {
        let _ = setrlimit(
            Resource::Core,
            Rlimit {
                current: Some(0),
                maximum: Some(0),
            },
        );
        let _ = emulate_default_handler(signal);
    }
}

#[cfg(not(unix))]
mod system {
    use super::{PoisonError, REACTION, Reaction};

    const SIGINT: i32 = 2;

    pub fn listen() {
        let _ = ctrlc::set_handler(|| {
            match &*REACTION.lock().unwrap_or_else(PoisonError::into_inner) {
                Reaction::Idle => super::die_unless_deferred(SIGINT),
                // The console sends Ctrl-C to every process attached to it.
                Reaction::Forward(_child) => {}
                Reaction::Ignore => {}
                Reaction::Call(stops) => super::stop_all(stops),
            }
        });
    }

    pub fn die_by(signal: i32) {
        std::process::exit(128 + signal);
    }
}
