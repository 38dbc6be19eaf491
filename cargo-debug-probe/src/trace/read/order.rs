//! Puts what a stream gives into time order. A log orders the lines of each thread, but not one
//! thread's against another's.

use std::vec::Drain;

use crate::trace::record::Time;

/// How many items later than its time an item may arrive, and still be put right.
const WINDOW: usize = 1 << 15;

pub struct InOrder<T> {
    waiting: Vec<(Time, T)>,
    /// The time of the last item that was given back.
    given: Option<Time>,
    too_late: bool,
}

impl<T> Default for InOrder<T> {
    fn default() -> Self {
        Self {
            waiting: Vec::new(),
            given: None,
            too_late: false,
        }
    }
}

impl<T> InOrder<T> {
    /// Takes an item, and now and then gives back the oldest ones.
    #[inline]
    pub fn push(&mut self, time: Time, item: T) -> Drain<'_, (Time, T)> {
        self.too_late |= Some(time) < self.given;
        self.waiting.push((time, item));
        if self.waiting.len() < 2 * WINDOW {
            self.waiting.drain(..0)
        } else {
            self.oldest(WINDOW)
        }
    }

    pub fn rest(&mut self) -> Drain<'_, (Time, T)> {
        self.oldest(self.waiting.len())
    }

    /// Why the order that was given cannot be trusted, if so.
    pub fn failure(&self) -> Option<String> {
        let reason = "lines of the log are too far out of time order to be put right; \
                      `sort -s -t, -k1,1` does it";
        self.too_late.then(|| reason.into())
    }

    fn oldest(&mut self, count: usize) -> Drain<'_, (Time, T)> {
        self.waiting.sort_by_key(|(time, _)| *time);
        self.given = self.waiting[..count].last().map(|(time, _)| *time);
        self.waiting.drain(..count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_item_is_put_right_or_else_reported() {
        for (lateness, is_put_right) in [(WINDOW, true), (2 * WINDOW, false)] {
            let mut queue = InOrder::default();
            let mut given = Vec::new();
            for time in (1..=lateness as i64)
                .chain([0])
                .chain(1 << 20..(1 << 20) + 2 * WINDOW as i64)
            {
                given.extend(queue.push(Time(time), ()));
            }
            given.extend(queue.rest());
            assert_eq!(
                (given.is_sorted(), queue.failure().is_none()),
                (is_put_right, is_put_right)
            );
        }
    }
}
