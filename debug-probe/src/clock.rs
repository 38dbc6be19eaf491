//! The time, as nanoseconds since 1970 and as RFC 3339 text.
//!
//! One reading serves as a record's timestamp and for durations, and orders records across threads
//! and processes.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use crate::json::{ascii, digits};
use crate::sys::Slot;

pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000 * MILLISECOND;

/// The wall clock at one instant.
struct Anchor {
    instant: Instant,
    time: AtomicU64,
    /// When the wall clock was last looked at, since `instant`.
    checked: AtomicU64,
}

impl Anchor {
    /// Of a few tries, it takes the one in which the two clocks were read closest together.
    #[cold]
    fn new() -> Self {
        let tries = [(); 3].map(|()| {
            let instant = Instant::now();
            let time = now();
            (instant.elapsed(), instant, time)
        });
        let (_, instant, time) = tries.into_iter().fold(tries[0], Ord::min);
        Self {
            instant,
            time: time.into(),
            checked: 0.into(),
        }
    }

    /// The monotonic clock stands still while the machine sleeps.
    #[cold]
    fn catch_up(&self, elapsed: u64) {
        self.checked.store(elapsed, Ordering::Relaxed);
        let time = now().saturating_sub(self.instant.elapsed().as_nanos() as u64);
        if time > self.time.load(Ordering::Relaxed) + SECOND {
            self.time.fetch_max(time, Ordering::Relaxed);
        }
    }
}

/// The wall clock, except that it never steps back within a process.
#[inline]
pub fn steady() -> u64 {
    static ANCHOR: Slot<Anchor> = Slot::new();
    let anchor = ANCHOR.get().unwrap_or_else(|| ANCHOR.fill(Anchor::new()));
    let elapsed = anchor.instant.elapsed().as_nanos() as u64;
    if elapsed > anchor.checked.load(Ordering::Relaxed) + SECOND {
        anchor.catch_up(elapsed);
    }
    anchor.time.load(Ordering::Relaxed) + elapsed
}

pub fn now() -> u64 {
    let since = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    since
        .as_secs()
        .wrapping_mul(SECOND)
        .wrapping_add(u64::from(since.subsec_nanos()))
}

/// Writes timestamps, working out the date only when the second changes.
pub struct Calendar {
    second: u64,
    text: [u8; 30],
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            second: 0,
            text: *b"1970-01-01T00:00:00.000000000Z",
        }
    }
}

impl Calendar {
    pub fn text(&mut self, time: u64) -> &[u8; 30] {
        let second = time / SECOND;
        if second != self.second {
            self.set_second(second);
        }
        let nanos = time % SECOND;
        self.text[20] = b'0' + (nanos / 100_000_000) as u8;
        self.text[21..29].copy_from_slice(&ascii(digits(nanos % 100_000_000)));
        &self.text
    }

    #[cold]
    fn set_second(&mut self, second: u64) {
        self.second = second;
        // The month and the day count from 0.
        let mut year = 1970;
        let mut month = 0;
        let mut day = second / 86_400;
        while day >= days_in(year, month) {
            day -= days_in(year, month);
            month = (month + 1) % 12;
            year += u64::from(month == 0);
        }
        fill(&mut self.text[..4], year);
        let parts = [
            month as u64 + 1,
            day + 1,
            second / 3_600 % 24,
            second / 60 % 60,
            second % 60,
        ];
        for (field, part) in self.text[4..19].chunks_mut(3).zip(parts) {
            fill(&mut field[1..], part);
        }
    }
}

fn days_in(year: u64, month: usize) -> u64 {
    const DAYS: [u64; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    DAYS[month] + u64::from(month == 1 && is_leap_year)
}

/// Writes the number over the field, with leading zeros.
fn fill(field: &mut [u8], number: u64) {
    field.copy_from_slice(&ascii(digits(number))[8 - field.len()..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_right_around_leap_days_and_new_years() {
        let mut calendar = Calendar::default();
        for (time, text) in [
            (7, "1970-01-01T00:00:00.000000007Z"),
            (
                951_868_799 * SECOND + 123_456_789,
                "2000-02-29T23:59:59.123456789Z",
            ),
            (1_735_689_599 * SECOND, "2024-12-31T23:59:59.000000000Z"),
            (1_735_689_600 * SECOND, "2025-01-01T00:00:00.000000000Z"),
            (4_107_542_400 * SECOND, "2100-03-01T00:00:00.000000000Z"),
        ] {
            assert_eq!(calendar.text(time), text.as_bytes());
        }
    }
}
