//! The crate's only `unsafe`: what the runtime needs from the system and `std` lacks.
#![allow(unsafe_code)]

#[cfg(unix)]
mod c;
mod errno;
mod library;
mod lock;
mod mapping;
mod pinned;
mod slot;

use std::fs::File;
use std::time::Duration;

pub use errno::KeepErrno;
pub use library::library;
pub use lock::SharedLock;
pub use mapping::{Mapping, WORD_BYTES};
pub use pinned::Beside;
pub use slot::Slot;

/// WebAssembly has no process id, and may have no clock and no files. Probes do nothing there.
pub const CAN_RECORD: bool = !cfg!(target_family = "wasm");

/// Has `handler` run in the child of every later fork.
pub fn after_fork(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the handler is a function, which lives as long as the code that registers it.
    let _ = unsafe { c::pthread_atfork(None, None, Some(handler)) };
    #[cfg(not(unix))]
    let _ = handler;
}

/// The size beyond which a write would kill this process with `SIGXFSZ`.
pub fn largest_file() -> u64 {
    #[cfg(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    ))]
    {
        let mut limit = c::Rlimit {
            current: u64::MAX,
            maximum: u64::MAX,
        };
        // SAFETY: `Rlimit` has the layout of `struct rlimit` on these platforms.
        unsafe { c::getrlimit(c::RLIMIT_FSIZE, &mut limit) };
        limit.current
    }
    #[cfg(not(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    )))]
    u64::MAX
}

/// Moves a file out of the low descriptors, which a program that closes them all would reuse at
/// once.
pub fn with_high_descriptor(file: File) -> File {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use std::os::fd::{AsRawFd, FromRawFd};
        // Any higher and the kernel would have to grow the table, which is slow.
        const LOWEST: std::ffi::c_int = 56;
        // SAFETY: the descriptor is open, and this command takes one integer.
        let copy = unsafe { c::fcntl(file.as_raw_fd(), c::F_DUPFD_CLOEXEC, LOWEST) };
        if copy >= 0 {
            // SAFETY: the descriptor is new, so nothing else owns it.
            return unsafe { File::from_raw_fd(copy) };
        }
    }
    file
}

/// Linux keeps a signal number with each open file. It has no effect without `O_ASYNC`, and is far
/// quicker to read than a file's metadata, so it serves to know our own files again.
#[cfg(target_os = "linux")]
const MARK: std::ffi::c_int = 59;

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn mark(file: &File) {
    // SAFETY: this command takes one integer, and only stores it.
    #[cfg(target_os = "linux")]
    unsafe {
        c::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), c::F_SETSIG, MARK);
    }
}

/// Whether the descriptor is still one that [`mark`] was given. Always false except on Linux.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
#[inline]
pub fn is_marked(file: &File) -> bool {
    // SAFETY: this command takes no argument, and changes nothing.
    #[cfg(target_os = "linux")]
    return unsafe { c::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), c::F_GETSIG) } == MARK;
    #[cfg(not(target_os = "linux"))]
    return false;
}

/// One step of a wait for another thread. It yields at first and sleeps only later, because
/// sleeping would pull apart threads that were racing, and so hide the race.
pub fn wait_a_moment(tries: &mut u32) {
    *tries = tries.saturating_add(1);
    if *tries < 10_000 {
        std::thread::yield_now();
    } else {
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Prints a warning without taking the lock of `std`'s stderr, whose holder may be waiting for us.
pub fn warn(what: &str) {
    let line = format!("debug-probe: warning: {what}\n");
    #[cfg(unix)]
    // SAFETY: the pointer and the length are those of `line`.
    let _ = unsafe { c::write(c::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
    #[cfg(not(unix))]
    let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
}
