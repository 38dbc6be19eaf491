//! Signals and process groups, where `std` has nothing for them.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Starts the command in a process group of its own, which Ctrl-C and `kill 0` do not cross.
pub fn in_own_group(command: &mut Command) {
    command.process_group(0);
    if terminal().is_none() {
        return;
    }
    // Such a group is in the background, where touching the terminal would stop it. With these two
    // ignored it can write and change settings as in the foreground, and a read fails at once.
    let ignore_stops = || {
        for signal in [libc::SIGTTOU, libc::SIGTTIN] {
            // SAFETY: ignoring a signal installs no handler.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(())
    };
    // SAFETY: `signal` is async-signal-safe, and the closure does nothing else.
    unsafe { command.pre_exec(ignore_stops) };
}

/// Whether whoever started us has switched this signal off, as `nohup` does.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Whether a key that is pressed at the terminal sends its signal to our process group.
pub fn is_in_foreground() -> bool {
    let foreground = terminal().and_then(|it| rustix::termios::tcgetpgrp(it).ok());
    foreground == Some(rustix::process::getpgrp())
}

fn terminal() -> Option<File> {
    File::open("/dev/tty").ok()
}

pub fn send(process: u32, signal: Signal) {
    if let Some(process) = pid(process) {
        let _ = kill_process(process, signal);
    }
}

pub fn send_to_group(leader: u32, signal: Signal) {
    if let Some(leader) = pid(leader) {
        let _ = kill_process_group(leader, signal);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn exists(process: u32) -> bool {
    pid(process).is_some_and(|it| rustix::process::test_kill_process(it).is_ok())
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
