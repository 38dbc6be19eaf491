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
        Self::of_utc(text.as_bytes())
            .or_else(|| Self::of_count(text))
            .or_else(|| {
                let without_zone = || {
                    text.trim_end_matches(" UTC")
                        .replacen(' ', "T", 1)
                        .parse::<NaiveDateTime>()
                };
                let time = text
                    .parse::<DateTime<Utc>>()
                    .or_else(|_| without_zone().map(|time| time.and_utc()));
                time.ok()?.timestamp_nanos_opt().map(Self)
            })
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

    /// The runtime's own spelling, read without chrono's general parser.
    fn of_utc(text: &[u8]) -> Option<Self> {
        let (head, tail) = text.split_first_chunk::<19>()?;
        let fraction = match tail {
            [b'.', digits @ .., b'Z'] | [b'.', digits @ .., b'+', b'0', b'0', b':', b'0', b'0'] => {
                digits
            }
            _ => return None,
        };
        if [head[4], head[7], head[10], head[13], head[16]] != *b"--T::" {
            return None;
        }
        let number = |digits: &[u8]| {
            digits.iter().try_fold(0, |sum, digit| {
                digit
                    .is_ascii_digit()
                    .then(|| sum * 10 + u32::from(digit - b'0'))
            })
        };
        let scale = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000]
            .get(9usize.checked_sub(fraction.len())?)?;
        let date = NaiveDate::from_ymd_opt(
            number(&head[..4])? as i32,
            number(&head[5..7])?,
            number(&head[8..10])?,
        )?;
        let (hour, minute, second) = (
            number(&head[11..13])?,
            number(&head[14..16])?,
            number(&head[17..])?,
        );
        date.and_hms_nano_opt(hour, minute, second, number(fraction)? * scale)?
            .and_utc()
            .timestamp_nanos_opt()
            .map(Self)
    }

    /// The size of a count tells its unit, for any date from 1973 on.
    fn of_count(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let (whole, fraction) = (
            whole.parse::<i64>().ok()?,
            format!("0.{fraction}").parse::<f64>().ok()?,
        );
        let unit = match whole {
            ..100_000_000_000 => 1_000_000_000,
            100_000_000_000..100_000_000_000_000 => 1_000_000,
            100_000_000_000_000..100_000_000_000_000_000 => 1_000,
            _ => 1,
        };
        whole
            .checked_mul(unit)?
            .checked_add((fraction * unit as f64).round() as i64)
            .map(Self)
    }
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
