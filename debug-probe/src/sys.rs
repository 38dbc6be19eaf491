//! The crate's only `unsafe`: a shared mapping, a cell that survives a fork, and a few calls that
//! `std` lacks.
//!
//! A mapping is only ever seen as atomics, so the spool's protocol on top of it is safe code.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

/// A cell for a value that lives for good. Unlike `OnceLock` it never blocks, so a fork cannot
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

    /// Maps `words` words of a file that is at least that long and open for reading and writing.
    pub fn new(file: &File, words: usize) -> io::Result<Self> {
        #[cfg(all(unix, target_pointer_width = "64"))]
        {
            use std::os::fd::AsRawFd;
            let (read_write, shared) = (3, 1);
            // SAFETY: the kernel chooses the address, so no memory in use is affected.
            let start = unsafe {
                c::mmap(
                    std::ptr::null_mut(),
                    words * 8,
                    read_write,
                    shared,
                    file.as_raw_fd(),
                    0,
                )
            };
            if start as isize == -1 {
                return Err(io::Error::last_os_error());
            }
            Ok(Self {
                start: start.cast(),
                words,
            })
        }
        #[cfg(not(all(unix, target_pointer_width = "64")))]
        {
            let _ = (file, words);
            Err(io::ErrorKind::Unsupported.into())
        }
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
        unsafe { c::munmap(self.start as *mut _, self.words * 8) };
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
        let (file_size, mut limits) = (1, [u64::MAX; 2]);
        // SAFETY: here `struct rlimit` is two 64-bit numbers.
        unsafe { c::getrlimit(file_size, &mut limits) };
        limits[0]
    }
    #[cfg(not(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    )))]
    u64::MAX
}

/// Moves a file out of the low descriptors, which a program that closes them all would reuse at
/// once.
pub fn set_aside(file: File) -> File {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use std::os::fd::{AsRawFd, FromRawFd};
        // Any higher and the kernel would have to grow the table, which is slow.
        let (duplicate_cloexec, lowest) = (if cfg!(target_os = "linux") { 1030 } else { 67 }, 56);
        // SAFETY: the descriptor is open, and this command takes one integer.
        let copy = unsafe { c::fcntl(file.as_raw_fd(), duplicate_cloexec, lowest) };
        if copy >= 0 {
            // SAFETY: the descriptor is new, so nothing else owns it.
            return unsafe { File::from_raw_fd(copy) };
        }
    }
    file
}

/// Prints a warning without taking the lock of `std`'s stderr, whose holder may be waiting for us.
pub fn warn(what: &str) {
    let line = format!("debug-probe: warning: {what}\n");
    #[cfg(unix)]
    // SAFETY: the pointer and the length are those of `line`.
    let _ = unsafe { c::write(2, line.as_ptr().cast(), line.len()) };
    #[cfg(not(unix))]
    let _ = io::Write::write_all(&mut io::stderr(), line.as_bytes());
}

#[cfg(unix)]
mod c {
    use std::ffi::{c_int, c_void};

    type Handler = Option<extern "C" fn()>;

    extern "C" {
        #[cfg(target_pointer_width = "64")]
        pub fn mmap(
            at: *mut c_void,
            len: usize,
            access: c_int,
            flags: c_int,
            fd: c_int,
            offset: i64,
        ) -> *mut c_void;
        #[cfg(target_pointer_width = "64")]
        pub fn munmap(at: *mut c_void, len: usize) -> c_int;
        #[cfg(all(
            any(target_os = "linux", target_os = "macos"),
            target_pointer_width = "64"
        ))]
        pub fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        #[cfg_attr(target_os = "linux", link_name = "__errno_location")]
        #[cfg_attr(target_os = "macos", link_name = "__error")]
        pub fn errno() -> *mut c_int;
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
        pub fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int;
        pub fn write(fd: c_int, bytes: *const c_void, len: usize) -> isize;
    }
}
