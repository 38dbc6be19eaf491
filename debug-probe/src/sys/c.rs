//! The parts of the C library that the runtime uses, under their C names.
// Which of them are used depends on the platform. Each use says where its values hold.
#![allow(dead_code)]

use std::ffi::{c_char, c_int, c_void};

pub const STDERR_FILENO: c_int = 2;

pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const MAP_SHARED: c_int = 1;
pub const MAP_FAILED: *mut c_void = usize::MAX as *mut c_void;

pub const LOCK_SH: c_int = 1;
pub const LOCK_NB: c_int = 4;
pub const LOCK_UN: c_int = 8;

#[cfg(target_os = "linux")]
pub const F_DUPFD_CLOEXEC: c_int = 1030;
#[cfg(target_os = "linux")]
pub const F_SETSIG: c_int = 10;
#[cfg(target_os = "linux")]
pub const F_GETSIG: c_int = 11;
#[cfg(target_os = "macos")]
pub const F_DUPFD_CLOEXEC: c_int = 67;

pub const RLIMIT_FSIZE: c_int = 1;

/// `struct rlimit` on 64-bit Linux and macOS.
#[repr(C)]
pub struct Rlimit {
    pub current: u64,
    pub maximum: u64,
}

/// `Dl_info` on Linux and macOS.
#[repr(C)]
pub struct DlInfo {
    pub file: *const c_char,
    pub rest: [*const c_void; 3],
}

type Handler = Option<extern "C" fn()>;

extern "C" {
    pub fn mmap(
        at: *mut c_void,
        len: usize,
        access: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    pub fn munmap(at: *mut c_void, len: usize) -> c_int;
    pub fn getrlimit(resource: c_int, limit: *mut Rlimit) -> c_int;
    pub fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn flock(fd: c_int, operation: c_int) -> c_int;
    pub fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int;
    pub fn write(fd: c_int, bytes: *const c_void, len: usize) -> isize;
}
