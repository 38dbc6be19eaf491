//! A record's time, and the spellings of it that logs hold.

use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, Utc};
use serde::{Serialize, Serializer};

/// Nanoseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    /// RFC 3339, the same without a zone, or a count of seconds, milli-, micro- or nanoseconds
    /// since 1970.
    pub fn parse(text: &str) -> Option<Self> {
        Self::of_runtime(text.as_bytes())
            .or_else(|| Self::of_count(text))
            .or_else(|| Self::of_date(text))
    }

    /// Nanoseconds since an earlier time, or 0 where that is later.
    pub fn since(self, earlier: Self) -> u64 {
        if self > earlier {
            self.0.abs_diff(earlier.0)
        } else {
            0
        }
    }

    pub fn to_utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(self.0)
    }

    /// The runtime's own spelling, `2026-03-01T09:30:00.000012000Z`. Every record has one, and
    /// chrono's general parser would take most of the time of reading it.
    fn of_runtime(text: &[u8]) -> Option<Self> {
        let (head, tail) = text.split_first_chunk::<19>()?;
        if [head[4], head[7], head[10], head[13], head[16]] != *b"--T::" {
            return None;
        }
        let fraction = tail.strip_prefix(b".")?;
        let fraction = fraction
            .strip_suffix(b"Z")
            .or_else(|| fraction.strip_suffix(b"+00:00"))?;
        if !(3..=9).contains(&fraction.len()) {
            return None;
        }
        let nanos = number(fraction)? * 10u32.pow(9 - fraction.len() as u32);
        let part = |at: usize| number(&head[at..at + 2]);
        let year = number(&head[..4])? as i32;
        let date = NaiveDate::from_ymd_opt(year, part(5)?, part(8)?)?;
        let time = date.and_hms_nano_opt(part(11)?, part(14)?, part(17)?, nanos)?;
        time.and_utc().timestamp_nanos_opt().map(Self)
    }

    /// The size of a count tells its unit, for any date from 1973 on.
    fn of_count(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let whole: i64 = whole.parse().ok()?;
        let fraction: f64 = format!("0.{fraction}").parse().ok()?;
        let nanos_per_unit = match whole {
            ..100_000_000_000 => 1_000_000_000,
            100_000_000_000..100_000_000_000_000 => 1_000_000,
            100_000_000_000_000..100_000_000_000_000_000 => 1_000,
            _ => 1,
        };
        let rest = (fraction * nanos_per_unit as f64).round() as i64;
        whole
            .checked_mul(nanos_per_unit)?
            .checked_add(rest)
            .map(Self)
    }

    /// Any other RFC 3339 time. One with no zone is taken for UTC.
    fn of_date(text: &str) -> Option<Self> {
        let time = text.parse::<DateTime<Utc>>().ok().or_else(|| {
            let bare = text.trim_end_matches(" UTC").replacen(' ', "T", 1);
            Some(bare.parse::<NaiveDateTime>().ok()?.and_utc())
        })?;
        time.timestamp_nanos_opt().map(Self)
    }
}

/// The value of at most nine digits.
#[inline]
fn number(digits: &[u8]) -> Option<u32> {
    let mut number = 0;
    for &digit in digits {
        if !digit.is_ascii_digit() {
            return None;
        }
        number = number * 10 + u32::from(digit - b'0');
    }
    Some(number)
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_utc().to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_reads_the_same() {
        for text in [
            "2025-03-01T12:00:00.250000Z",
            "2025-03-01T12:00:00.250000000+00:00",
            "2025-03-01T12:00:00.25Z",
            "2025-03-01T14:00:00.250+02:00",
            "2025-03-01 12:00:00.250 UTC",
            "2025-03-01 12:00:00.250",
            "1740830400.25",
            "1740830400250",
            "1740830400250000",
            "1740830400250000000",
        ] {
            assert_eq!(
                Time::parse(text),
                Some(Time(1_740_830_400_250_000_000)),
                "{text}"
            );
        }
        assert_eq!(Time::parse("2025-13-01T12:00:00.250000Z"), None);
    }
}
