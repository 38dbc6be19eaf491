//! Tells a reading of the clock from a date or a duration that the program parsed or computed.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::Surroundings;
use crate::trace::record::Time;
use crate::trace::value::{Group, Value};

const SECOND: i64 = 1_000_000_000;
/// How far from a record's own time a reading may be: it may be rounded, or taken a little earlier.
const SLACK: i64 = 2 * SECOND;
/// No timeout or lifetime is further from now than this.
const HORIZON: u64 = 400 * 86_400 * SECOND as u64;

static INSTANT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"Instant \{ (?:tv_sec: ([0-9]+), tv_nsec: ([0-9]+)|t: ([0-9.]+s)) \}")
        .expect("the pattern is valid")
});

impl Surroundings {
    pub(super) fn is_now(&self, time: Time) -> bool {
        (self.first.0.saturating_sub(SLACK)..=self.last.0.saturating_add(SLACK)).contains(&time.0)
    }

    pub(super) fn could_be_measured(&self, ns: i64) -> bool {
        ns.saturating_sub(SLACK) <= self.last.0.saturating_sub(self.first.0)
    }

    /// People write round durations, and clocks do not.
    pub(super) fn looks_measured(&self, ns: i64) -> bool {
        ns > 100 && ns % 1000 != 0 && self.could_be_measured(ns)
    }

    /// Whether two values that differ do so only by the clock, as "an hour from now" does. Each
    /// comes with its run and the time of its record.
    pub fn differ_by_the_clock(pair: [(&Self, Time, &Value<'_>); 2]) -> bool {
        let [(good, good_ts, good_value), (bad, bad_ts, bad_value)] = pair;
        if let (Value::Atom(a), Value::Atom(b)) = (good_value, bad_value)
            && let (Some(a), Some(b)) = (duration(a), duration(b))
            && good.could_be_measured(a)
            && bad.could_be_measured(b)
        {
            // One reading in a thousand is round by chance.
            let measured =
                |run: &Self, ragged, round| run.looks_measured(ragged) && round % 1_000_000 != 0;
            return measured(good, a, b) || measured(bad, b, a);
        }
        let (Some(a), Some(b)) = (wall_time(good_value), wall_time(bad_value)) else {
            return false;
        };
        let same_distance = |from_a: Time, from_b: Time| {
            a.0.saturating_sub(from_a.0)
                .abs_diff(b.0.saturating_sub(from_b.0))
                <= SLACK as u64
        };
        a.0.abs_diff(good_ts.0) < HORIZON
            && (same_distance(good_ts, bad_ts) || same_distance(good.first, bad.first))
    }
}

fn wall_time(value: &Value<'_>) -> Option<Time> {
    match value {
        Value::Atom(text) => date(text.trim_matches('"')).or_else(|| duration(text).map(Time)),
        Value::Group(group) if group.name == "SystemTime" => system_time(group),
        _ => None,
    }
}

/// A date in words, or as a count since 1970.
pub fn date(text: &str) -> Option<Time> {
    (text.len() >= 10 && text.starts_with(['1', '2']))
        .then(|| Time::parse(text))
        .flatten()
}

pub fn system_time(group: &Group<'_>) -> Option<Time> {
    /// From 1601 to 1970, in the 100 ns steps that Windows counts.
    const WINDOWS_EPOCH: i64 = 116_444_736_000_000_000;
    let field = |name| match &group
        .items
        .iter()
        .find(|item| item.key == Some(name))?
        .value
    {
        Value::Atom(text) => text.parse::<i64>().ok(),
        _ => None,
    };
    match field("intervals") {
        Some(steps) => steps.checked_sub(WINDOWS_EPOCH)?.checked_mul(100),
        None => field("tv_sec")?
            .checked_mul(SECOND)?
            .checked_add(field("tv_nsec")?),
    }
    .map(Time)
}

/// The nanoseconds of a `Duration`, from its `Debug` text.
pub fn duration(text: &str) -> Option<i64> {
    let units = [("ns", 0), ("µs", 3), ("ms", 6), ("s", 9)];
    let (number, places) = units
        .into_iter()
        .find_map(|(unit, places)| Some((text.strip_suffix(unit)?, places)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    format!("{}{fraction:0<places$.places$}", whole.parse::<u64>().ok()?)
        .parse()
        .ok()
}

/// Each `Instant` in a text, in nanoseconds on the machine's monotonic clock.
pub fn instants(text: &str) -> impl Iterator<Item = i64> {
    INSTANT
        .captures_iter(text)
        .filter_map(|found| match found.get(3) {
            Some(seconds) => duration(seconds.as_str()),
            None => found[1]
                .parse::<i64>()
                .ok()?
                .checked_mul(SECOND)?
                .checked_add(found[2].parse().ok()?),
        })
}

/// Text with the numbers of each `Instant` left out: they tell a reader nothing.
pub fn without_instants(text: &str) -> Cow<'_, str> {
    INSTANT.replace_all(text, "Instant { .. }")
}
