//! Keeps each large block of memory in a nameless file.
//!
//! The comparison of two long runs needs tables as large as their logs. In files, the system can
//! write them out whenever it wants the room, and the code that uses them stays as it is.

use std::alloc::Layout;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use rustix::fs::{FallocateFlags, fallocate};

use crate::host::{files, home};

/// A smaller block stays in memory.
const LARGE: usize = 4 << 20;
/// A mapping is aligned to a page, which has at least this size.
const PAGE: usize = 4096;
/// With more than this resident, the pages of all files are handed back to the system.
const RESIDENT_BYTES: u64 = 250 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(4);

/// It is set once large blocks are to go there.
static FOLDER: OnceLock<PathBuf> = OnceLock::new();
/// The address and the size of each mapping.
static MAPPINGS: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

/// From now on, unless our home is not writable. The temporary folder may itself be memory.
pub fn spill_large_tables() {
    let folder = home::places(Path::new("")).next();
    if let Some(folder) = folder.filter(|it| files::create_folder(it).is_ok())
        && FOLDER.set(folder).is_ok()
    {
        std::thread::spawn(|| {
            while let Some(resident) = resident_bytes() {
                if resident > RESIDENT_BYTES {
                    hand_back_pages();
                }
                std::thread::sleep(BETWEEN_LOOKS);
            }
        });
    }
}

/// A zeroed block, if it is large and the disk has room for it.
#[inline]
pub fn allocate(layout: Layout) -> Option<*mut u8> {
    if layout.size() < LARGE || layout.align() > PAGE {
        return None;
    }
    map_new_file(FOLDER.get()?, layout.size())
}

/// Whether a block may be in a file, before or after it gets a new size.
#[inline]
pub fn is_involved(layout: Layout, size: usize) -> bool {
    layout.size().max(size) >= LARGE && FOLDER.get().is_some()
}

/// Frees a block if it is one of ours.
#[inline]
pub fn free(memory: *mut u8, layout: Layout) -> bool {
    if layout.size() < LARGE {
        return false;
    }
    let mut mappings = mappings();
    let found = mappings
        .iter()
        .position(|(start, _)| *start == memory as usize);
    if let Some(found) = found {
        let (_, size) = mappings.swap_remove(found);
        // SAFETY: it is a whole mapping of ours, which its owner has given up.
        unsafe { libc::munmap(memory.cast(), size) };
    }
    found.is_some()
}

#[cold]
fn map_new_file(folder: &Path, size: usize) -> Option<*mut u8> {
    let file = tempfile::tempfile_in(folder).ok()?;
    // Without its room set aside, a full disk would end the program at some later write.
    fallocate(&file, FallocateFlags::empty(), 0, size as u64).ok()?;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let anywhere = std::ptr::null_mut();
    // SAFETY: it makes a new mapping, of a file that nothing else can open.
    let start = unsafe {
        libc::mmap(
            anywhere,
            size,
            access,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        )
    };
    if start == libc::MAP_FAILED {
        return None;
    }
    mappings().push((start as usize, size));
    Some(start.cast())
}

fn hand_back_pages() {
    for &(start, size) in mappings().iter() {
        // SAFETY: the lock keeps the mapping in place. It is shared with its file, so its contents
        // stay, and come back at the next use.
        unsafe { libc::madvise(start as *mut libc::c_void, size, libc::MADV_DONTNEED) };
    }
}

/// The list itself is never large, so that to change it does not come back here.
fn mappings() -> MutexGuard<'static, Vec<(usize, usize)>> {
    MAPPINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn resident_bytes() -> Option<u64> {
    let numbers = std::fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = numbers.split(' ').nth(1)?.parse().ok()?;
    // SAFETY: it only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    Some(pages * u64::try_from(page).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_contents_as_it_grows_into_a_file_and_shrinks_out_of_it() {
        FOLDER.set(std::env::temp_dir()).unwrap();
        let is_mapped = |table: &[u32]| {
            let start = table.as_ptr() as usize;
            mappings().iter().any(|mapping| mapping.0 == start)
        };
        let mut table = Vec::new();
        (0..3_000_000).for_each(|number| table.push(number));
        assert!(is_mapped(&table));
        hand_back_pages();
        assert!(table.iter().copied().eq(0..3_000_000));

        table.truncate(1_000);
        table.shrink_to_fit();
        assert!(!is_mapped(&table));
        assert!(table.into_iter().eq(0..1_000));
    }
}
