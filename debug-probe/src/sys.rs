//! The crate's only `unsafe`: a shared mapping, a cell that survives a fork, and a few calls that
//! `std` lacks.
//!
//! A mapping is only ever seen as atomics, so the spool's protocol on top of it is safe code.
#![allow(unsafe_code)]

#[cfg(unix)]
mod c;

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::time::Duration;

pub const WORD_BYTES: usize = std::mem::size_of::<AtomicU64>();

/// A cell for a value that is never freed. Unlike `OnceLock` it never blocks, so a fork cannot
/// leave it stuck.
pub struct Slot<T: 'static>(AtomicPtr<T>, PhantomData<&'static T>);

impl<T> Slot<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or `fill` published it from a box that is never freed or
        // written again.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// Stores the value unless another thread was quicker, and returns whichever was stored.
    pub fn fill(&self, value: T) -> &'static T {
        let ours = Box::into_raw(Box::new(value));
        let stored = self.0.compare_exchange(
            std::ptr::null_mut(),
            ours,
            Ordering::AcqRel,
            Ordering::Acquire,
        );
        // SAFETY: either pointer comes from a box that is never freed or written again.
        unsafe { &*stored.err().unwrap_or(ours) }
    }

    /// Forgets the value. References to it stay good.
    pub fn clear(&self) {
        self.0.store(std::ptr::null_mut(), Ordering::Release);
    }
}

/// The start of a file, shared with every process that maps it. Nothing may shorten the file while
/// it is mapped.
pub struct Mapping {
    start: *const AtomicU64,
    words: usize,
}

// SAFETY: it owns a slice of atomics, as a `Box<[AtomicU64]>` does.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Whether this platform has mappings. The declaration of `mmap` takes `off_t` to be 64 bits
    /// wide.
    pub const AVAILABLE: bool = cfg!(all(unix, target_pointer_width = "64"));

    /// Maps the first `words` words of a file that is open for reading and writing.
    pub fn new(file: &File, words: usize) -> io::Result<Self> {
        // `mmap` accepts a length beyond the end of the file, and touching that part is a SIGBUS.
        let available = file.metadata()?.len().min(isize::MAX as u64) / WORD_BYTES as u64;
        if words == 0 || words as u64 > available {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        #[cfg(all(unix, target_pointer_width = "64"))]
        {
            use std::os::fd::AsRawFd;

            // SAFETY: the kernel chooses the address, so no memory in use is affected.
            let start = unsafe {
                c::mmap(
                    std::ptr::null_mut(),
                    words * WORD_BYTES,
                    c::PROT_READ | c::PROT_WRITE,
                    c::MAP_SHARED,
                    file.as_raw_fd(),
                    0,
                )
            };
            if start == c::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            Ok(Self {
                start: start.cast(),
                words,
            })
        }
        #[cfg(not(all(unix, target_pointer_width = "64")))]
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Deref for Mapping {
    type Target = [AtomicU64];

    #[inline]
    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the pages are aligned and stay mapped while `self` lives, and any bits are a
        // valid atomic.
        unsafe { std::slice::from_raw_parts(self.start, self.words) }
    }
}

#[cfg(all(unix, target_pointer_width = "64"))]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and no borrow of it is left.
        unsafe { c::munmap(self.start as *mut _, self.words * WORD_BYTES) };
    }
}

/// Puts `errno` back when dropped: the program may be about to read it.
pub struct KeepErrno(#[cfg(any(target_os = "linux", target_os = "macos"))] std::ffi::c_int);

#[cfg(any(target_os = "linux", target_os = "macos"))]
impl KeepErrno {
    #[inline]
    pub fn new() -> Self {
        // SAFETY: the C library returns the address of this thread's `errno`.
        Self(unsafe { *c::errno() })
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
impl Drop for KeepErrno {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { *c::errno() = self.0 };
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl KeepErrno {
    pub fn new() -> Self {
        Self()
    }
}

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

/// Whether someone else holds an exclusive `flock` on the file. The only way to find out is to take
/// a shared lock for an instant.
pub fn is_locked(file: &File) -> io::Result<bool> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use std::os::fd::AsRawFd;
        // SAFETY: the descriptor is open, and the call touches no memory.
        let flock = |operation| unsafe { c::flock(file.as_raw_fd(), operation) };
        if flock(c::LOCK_SH | c::LOCK_NB) == 0 {
            // Closing the file would not release the lock if another thread has just forked.
            flock(c::LOCK_UN);
            return Ok(false);
        }
        match io::Error::last_os_error() {
            error if error.kind() == io::ErrorKind::WouldBlock => Ok(true),
            error => Err(error),
        }
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    {
        let _ = file;
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// One step of a wait for another thread. It yields at first and sleeps only later, because sleeping
/// would pull apart threads that were racing, and so hide the race.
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
    let _ = io::Write::write_all(&mut io::stderr(), line.as_bytes());
}

#[cfg(all(test, any(target_os = "linux", target_os = "macos")))]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn a_mapping_must_lie_inside_its_file() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(4 * 8 + 7).unwrap();
        assert_eq!(Mapping::new(&file, 4).unwrap().len(), 4);
        // The last would wrap around to one word, if it were multiplied unchecked.
        for words in [0, 5, usize::MAX, (1 << 61) + 1] {
            let error = Mapping::new(&file, words).err().unwrap();
            assert_eq!(error.kind(), io::ErrorKind::InvalidInput, "{words}");
        }
    }
}
