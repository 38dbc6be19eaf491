//! Runs the user's formatting code so that it can neither run away nor unwind into the program.

use std::fmt::{self, Write};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::capture::Page;
use crate::clock::{self, MILLISECOND, SECOND};

/// The stack that formatting may use. A cycle of `Rc`s would take all there is.
const STACK: usize = 192 << 10;
/// The time that a `Debug` goes on after the cut is the *overrun*. One that is shorter than this is
/// ignored.
const LONG_OVERRUN: u64 = MILLISECOND / 2;
/// Once the overruns of consecutive records add up to this, the value is no longer formatted.
const MOST_OVERRUN: u64 = 250 * MILLISECOND;
/// After an overrun of this length, the `Debug` is taken never to end.
const ENDLESS: u64 = SECOND;
/// During an overrun, the clock is read once in this many writes.
const WRITES_PER_READING: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Whole,
    Cut,
    Panicked,
    TooSlow,
}

/// A writer that drops what it has no room for. Failing would be quicker, but a `Debug` that
/// unwraps the error would panic, and poison any lock that it holds. So it fails only to stop a
/// `Debug` that would never return.
pub struct Bounded<'a> {
    text: &'a mut String,
    room: usize,
    stack_start: usize,
    /// The time at which it ran out of room.
    cut_at: Option<u64>,
    dropped_writes: u32,
    has_failed: bool,
    on_endless: &'a dyn Fn(),
}

/// Replaces `text` with at most `room` bytes of what `show` writes. `on_endless` is called before
/// giving up on it, since it may not return even then.
pub fn format(
    text: &mut String,
    room: usize,
    overrun: &AtomicU64,
    on_endless: &dyn Fn(),
    show: &dyn Fn(&mut Bounded<'_>) -> fmt::Result,
) -> Ending {
    text.clear();
    let before = overrun.load(Ordering::Relaxed);
    if before > MOST_OVERRUN {
        return Ending::TooSlow;
    }
    let mut out = Bounded {
        text,
        room,
        stack_start: stack_position(),
        cut_at: None,
        dropped_writes: 0,
        has_failed: false,
        on_endless,
    };
    let result = catch_unwind(AssertUnwindSafe(|| show(&mut out)));
    let late = out
        .cut_at
        .map_or(0, |time| clock::steady().saturating_sub(time));
    if late > LONG_OVERRUN {
        // One long pause may be the scheduler's doing, and must not be enough.
        overrun.store(before + late.min(MOST_OVERRUN * 2 / 3), Ordering::Relaxed);
    } else if before > 0 {
        overrun.store(0, Ordering::Relaxed);
    }
    match result {
        Ok(Ok(())) if out.cut_at.is_none() => Ending::Whole,
        Ok(_) => Ending::Cut,
        Err(payload) => {
            // Its destructor is the user's code too.
            std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
            // Some impls unwrap the error that we gave them.
            if out.has_failed {
                Ending::Cut
            } else {
                Ending::Panicked
            }
        }
    }
}

/// The longest start of `text` that has at most `length` bytes.
pub fn start_of(text: &str, length: usize) -> &str {
    (0..=length.min(text.len()))
        .rev()
        .find_map(|end| text.get(..end))
        .unwrap_or("")
}

impl Page for Bounded<'_> {
    fn room(&self) -> usize {
        match self.cut_at {
            Some(_) => 0,
            None => self.room,
        }
    }
}

impl Write for Bounded<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if stack_position().abs_diff(self.stack_start) >= STACK {
            self.cut_at.get_or_insert_with(clock::steady);
            self.has_failed = true;
        }
        match self.cut_at {
            _ if self.has_failed => return Err(fmt::Error),
            None if text.len() <= self.room => {
                self.room -= text.len();
                self.text.push_str(text);
            }
            None => {
                self.text.push_str(start_of(text, self.room));
                self.cut_at = Some(clock::steady());
            }
            Some(cut_at) => {
                self.dropped_writes = (self.dropped_writes + 1) % WRITES_PER_READING;
                if self.dropped_writes == 0 && clock::steady() > cut_at + ENDLESS {
                    (self.on_endless)();
                    self.has_failed = true;
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::addr_of!(local) as usize
}
