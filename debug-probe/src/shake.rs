//! Decides, under a schedule, whether a thread is delayed after a record.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::schedule::{Delay, Schedule};

/// This many visits to a point all count. After that, the share that counts is halved each time
/// that their number doubles, so that a delay in a hot loop does not stall the program.
const FIRST_VISITS: u32 = 16;

/// A place at which a schedule may delay.
pub struct Point {
    pub number: u32,
    delays: Vec<Delay>,
    is_listed: bool,
    visits: AtomicU32,
}

/// A visit that gets a record.
pub struct Visit {
    pub number: u32,
    /// It may be 0 where the schedule lists points.
    pub micros: u32,
}

impl Point {
    /// The same `names` make the same point in any build.
    pub fn new(names: &[&str], schedule: &Schedule) -> Self {
        // FNV-1a, since the hashers of `std` may change between versions.
        let bytes = names.iter().flat_map(|name| name.bytes().chain([0]));
        let number = bytes.fold(0x811c_9dc5_u32, |hash, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        let delays = schedule.delays.iter().filter(|it| it.point == number);
        Self {
            number,
            delays: delays.copied().collect(),
            is_listed: schedule.lists_points,
            visits: AtomicU32::new(0),
        }
    }

    pub fn visit(&self) -> Option<Visit> {
        if self.delays.is_empty() && !self.is_listed {
            return None;
        }
        let earlier = self.visits.fetch_add(1, Ordering::Relaxed);
        let number = earlier.wrapping_add(1);
        let counts = number % (earlier / FIRST_VISITS + 1).next_power_of_two() == 0;
        let applies = |delay: &&Delay| delay.visit.map_or(counts, |visit| visit == number);
        let micros = self.delays.iter().filter(applies).map(|it| it.micros).max();
        let micros = micros.or((self.is_listed && counts).then_some(0))?;
        Some(Visit { number, micros })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delayed_visits(delay: &str, visits: u32) -> Vec<u32> {
        let number = Point::new(&["f"], &Schedule::default()).number;
        let schedule = format!("{number:x}{delay}").parse().unwrap();
        let point = Point::new(&["f"], &schedule);
        let visits = (0..visits).filter_map(|_| point.visit());
        visits.map(|visit| visit.number).collect()
    }

    #[test]
    fn a_hot_point_is_delayed_ever_more_seldom() {
        let delayed = delayed_visits(":5", 1_000_000);
        assert_eq!(delayed[14..19], [15, 16, 18, 20, 22]);
        assert!(delayed.len() < 150, "{}", delayed.len());
    }

    #[test]
    fn a_named_visit_is_the_only_one_delayed() {
        assert_eq!(delayed_visits("@37:5", 100), [37]);
    }
}
