//! A file as shared memory. It is only ever seen as atomics, so the spool's protocol on top of it
//! is safe code.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::atomic::AtomicU64;

#[cfg(all(
    any(target_os = "linux", target_os = "macos"),
    target_pointer_width = "64"
))]
use super::c;

pub const WORD_BYTES: usize = std::mem::size_of::<AtomicU64>();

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
    /// Whether this platform has mappings. Our constants for `mmap` hold on these two, and its
    /// declaration takes `off_t` to be 64 bits wide.
    pub const AVAILABLE: bool = cfg!(all(
        any(target_os = "linux", target_os = "macos"),
        target_pointer_width = "64"
    ));

    /// Maps the first `words` words of a file that is open for reading and writing.
    pub fn new(file: &File, words: usize) -> io::Result<Self> {
        // `mmap` accepts a length beyond the end of the file, and touching that part is a SIGBUS.
        let available = file.metadata()?.len().min(isize::MAX as u64) / WORD_BYTES as u64;
        if words == 0 || words as u64 > available {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        #[cfg(all(
            any(target_os = "linux", target_os = "macos"),
            target_pointer_width = "64"
        ))]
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
        #[cfg(not(all(
            any(target_os = "linux", target_os = "macos"),
            target_pointer_width = "64"
        )))]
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

#[cfg(all(
    any(target_os = "linux", target_os = "macos"),
    target_pointer_width = "64"
))]
impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the range that `new` mapped, and no borrow of it is left.
        unsafe { c::munmap(self.start as *mut _, self.words * WORD_BYTES) };
    }
}

#[cfg(all(test, target_os = "linux", target_pointer_width = "64"))]
mod tests {
    use super::*;

    #[test]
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
