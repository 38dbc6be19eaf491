//! The program's allocator. It turns running out of memory into an error message, where Rust's own
//! answer is to abort, and it can keep large tables on the disk.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod spill;

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

#[cfg(target_os = "linux")]
pub use self::spill::spill_large_tables;

/// Only Linux has it.
#[cfg(not(target_os = "linux"))]
pub fn spill_large_tables() {}

#[cfg(not(target_os = "linux"))]
mod spill {
    pub fn allocate(_: std::alloc::Layout) -> Option<*mut u8> {
        None
    }

    pub fn is_involved(_: std::alloc::Layout, _: usize) -> bool {
        false
    }

    pub fn free(_: *mut u8, _: std::alloc::Layout) -> bool {
        false
    }
}

const MESSAGE: &str = "error: out of memory\n\
    help: `show` and `diff` hold a whole run, and `verify` and `stats` do not; \
    record less with fewer probes, or with `DEBUG_PROBE_LOG_LIMIT`\n";

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: a block is either a zeroed mapping of at least its size and alignment, which `spill`
// knows by its address, or the system allocator's, which gets the arguments that came with it.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        spill::allocate(layout).unwrap_or_else(|| granted(unsafe { System.alloc(layout) }))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        spill::allocate(layout).unwrap_or_else(|| granted(unsafe { System.alloc_zeroed(layout) }))
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !spill::is_involved(layout, size) {
            return granted(unsafe { System.realloc(memory, layout, size) });
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            std::ptr::copy_nonoverlapping(memory, moved, size.min(layout.size()));
            self.dealloc(memory, layout);
            moved
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        if !spill::free(memory, layout) {
            unsafe { System.dealloc(memory, layout) }
        }
    }
}

fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        give_up();
    }
    memory
}

#[cold]
fn give_up() -> ! {
    let _ = std::io::stderr().write_all(MESSAGE.as_bytes());
    std::process::exit(2)
}
