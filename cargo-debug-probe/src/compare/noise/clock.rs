//! Tells a reading of the clock from a date or a duration that the program parsed or computed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Sample, Surroundings};
use crate::compare::{Pair, Side, shape};
use crate::trace::record::{Json, Time};
use crate::trace::value::{Group, Value};

const MICROSECOND: i64 = 1_000;
const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;
/// How far from a record's own time a reading may be: it may be rounded, or taken a little earlier.
const SLACK: i64 = 2 * SECOND;
/// A date further than this from its record is not taken for a timeout or a lifetime.
const LONGEST_LIFETIME: i64 = 400 * DAY;
/// A duration of no more nanoseconds than this is not taken for a measurement.
const TOO_SHORT_TO_MEASURE: i64 = 100;

/// The `Debug` text of an `Instant`, on Unix or on Windows.
static INSTANT: LazyLock<Regex> = LazyLock::new(|| {
    let unix = "tv_sec: (?<seconds>[0-9]+), tv_nsec: (?<nanoseconds>[0-9]+)";
    let windows = "t: (?<duration>[0-9.]+s)";
    Regex::new(&format!(r"Instant \{{ (?:{unix}|{windows}) \}}")).expect("the pattern is valid")
});

impl Surroundings {
    pub(super) fn is_during_the_run(&self, time: Time) -> bool {
        let earliest = self.start.0.saturating_sub(SLACK);
        let latest = self.end.0.saturating_add(SLACK);
        (earliest..=latest).contains(&time.0)
    }

    pub(super) fn fits_in_the_run(&self, ns: i64) -> bool {
        ns.saturating_sub(SLACK) <= self.end.0.saturating_sub(self.start.0)
    }

    /// A duration in the source is a round number, and a measured one seldom is.
    pub(super) fn looks_measured(&self, ns: i64) -> bool {
        ns > TOO_SHORT_TO_MEASURE && ns % MICROSECOND != 0 && self.fits_in_the_run(ns)
    }
}

/// Whether one duration looks measured, and the other is not a whole number of milliseconds. One
/// measurement in a thousand is a whole number of microseconds by chance.
pub fn are_both_measured(samples: Pair<Sample<'_>>) -> bool {
    let Some(ns) = durations_that_fit(samples) else {
        return false;
    };
    Side::both().any(|side| {
        samples[side].run.looks_measured(ns[side]) && ns[side.other()] % MILLISECOND != 0
    })
}

/// Whether two dates lie equally far from their records, or from the starts of their runs, as "an
/// hour from now" does.
pub fn are_equally_far_off(samples: Pair<Sample<'_>>) -> bool {
    if durations_that_fit(samples).is_some() {
        return false;
    }
    let Some(dates) = samples.map(|sample| date_in(sample.value)).both() else {
        return false;
    };
    let are_equally_far_from = |origins: Pair<Time>| {
        let distances = Pair::from_fn(|side| dates[side].0.saturating_sub(origins[side].0));
        distances.good.abs_diff(distances.bad) <= SLACK as u64
    };
    let is_near = dates.good.0.abs_diff(samples.good.time.0) < LONGEST_LIFETIME as u64;
    is_near
        && (are_equally_far_from(samples.map(|sample| sample.time))
            || are_equally_far_from(samples.map(|sample| sample.run.start)))
}

/// The nanoseconds of two durations, each of which could have been measured in its run.
fn durations_that_fit(samples: Pair<Sample<'_>>) -> Option<Pair<i64>> {
    let ns = |sample: Sample<'_>| match sample.value {
        Value::Atom(text) => duration(text).filter(|&ns| sample.run.fits_in_the_run(ns)),
        _ => None,
    };
    samples.map(ns).both()
}

/// A value as a date, in any form. A duration counts from 1970.
fn date_in(value: &Value<'_>) -> Option<Time> {
    match value {
        Value::Atom(text) => date(text.trim_matches('"')).or_else(|| duration(text).map(Time)),
        Value::Group(group) => system_time(group),
        Value::Cut(_) => None,
    }
}

/// A recent date, written out or as a count since 1970.
pub fn date(text: &str) -> Option<Time> {
    // Both `2025-03-01` and `1740830400` have ten characters, and start with one of these digits.
    let may_be_recent = text.len() >= 10 && text.starts_with(['1', '2']);
    if may_be_recent {
        Time::parse(text)
    } else {
        None
    }
}

pub fn system_time(group: &Group<'_>) -> Option<Time> {
    /// Windows counts intervals of 100 ns from 1601.
    const INTERVAL_NS: i64 = 100;
    const INTERVALS_UNTIL_1970: i64 = 116_444_736_000_000_000;
    if group.name != "SystemTime" {
        return None;
    }
    let field = |name| match shape::member(group, name)? {
        Value::Atom(text) => text.parse::<i64>().ok(),
        _ => None,
    };
    let ns = match field("intervals") {
        Some(intervals) => {
            let since_1970 = intervals.checked_sub(INTERVALS_UNTIL_1970)?;
            since_1970.checked_mul(INTERVAL_NS)?
        }
        None => total_ns(field("tv_sec")?, field("tv_nsec")?)?,
    };
    Some(Time(ns))
}

/// The nanoseconds of a `Duration`, from its `Debug` text.
///
/// It must be exact, and take no other spelling, since the last digits tell a measured duration.
pub fn duration(text: &str) -> Option<i64> {
    let decimal_places = [("ns", 0), ("µs", 3), ("ms", 6), ("s", 9)];
    let (number, places) = decimal_places
        .into_iter()
        .find_map(|(unit, places)| Some((text.strip_suffix(unit)?, places)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let whole: u64 = whole.parse().ok()?;
    // Pad or shorten the fraction to that many places, and leave out the point.
    format!("{whole}{fraction:0<places$.places$}").parse().ok()
}

/// The distinct `Instant`s that `after` holds and `before` does not, in nanoseconds on the
/// machine's monotonic clock.
pub fn new_instants(before: Json<'_>, after: Json<'_>) -> BTreeSet<i64> {
    if !after.raw().contains("Instant {") {
        return BTreeSet::new();
    }
    let old: Vec<_> = instants(before.raw()).collect();
    instants(after.raw())
        .filter(|instant| !old.contains(instant))
        .collect()
}

/// Text with the numbers of each `Instant` left out: they tell a reader nothing.
pub fn without_instants(text: &str) -> Cow<'_, str> {
    INSTANT.replace_all(text, "Instant { .. }")
}

fn instants(text: &str) -> impl Iterator<Item = i64> {
    INSTANT.captures_iter(text).filter_map(|instant| {
        if let Some(text) = instant.name("duration") {
            return duration(text.as_str());
        }
        let number = |name: &str| instant[name].parse().ok();
        total_ns(number("seconds")?, number("nanoseconds")?)
    })
}

fn total_ns(seconds: i64, nanoseconds: i64) -> Option<i64> {
    seconds.checked_mul(SECOND)?.checked_add(nanoseconds)
}
