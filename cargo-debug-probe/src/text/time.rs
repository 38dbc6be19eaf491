//! Lengths of time, as users write them and as we print them.

use std::time::Duration;

const NANOS_IN_A_MILLISECOND: f64 = 1e6;
const MILLIS_IN_A_YEAR: f64 = 365.0 * 86_400_000.0;

/// The nanoseconds in a time with a unit, such as `500ms`, `1.5m` or `1h 30m`.
pub fn nanos(text: &str) -> Option<f64> {
    let nanos = float_with_unit(text).or_else(|| by_humantime(text))?;
    (nanos >= 0.0).then_some(nanos)
}

fn by_humantime(text: &str) -> Option<f64> {
    Some(humantime::parse_duration(text).ok()?.as_nanos() as f64)
}

/// Before a single unit any float will do, such as `.5` or `1e3`, which humantime refuses.
fn float_with_unit(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    Some(number.trim().parse::<f64>().ok()? * by_humantime(&format!("1{unit}"))?)
}

/// Parses a `--timeout`. A number with no unit counts seconds.
pub fn time_limit(text: &str) -> Result<Duration, String> {
    let nanos = nanos(text).or_else(|| nanos(&format!("{text}s")));
    match nanos.map(|nanos| nanos / NANOS_IN_A_MILLISECOND) {
        Some(millis) if (1.0..=MILLIS_IN_A_YEAR).contains(&millis) => {
            Ok(Duration::from_millis(millis.round() as u64))
        }
        _ => Err("write a time of at least a millisecond, such as `500ms`, `30s` or `5m`".into()),
    }
}

/// Three significant digits: `840 ns`, `1.25 ms`, `2 s`.
pub fn duration(ns: u64) -> String {
    let units = [
        (999_500_000, 1e9, "s"),
        (999_500, 1e6, "ms"),
        (1_000, 1e3, "µs"),
    ];
    let Some((_, size, unit)) = units.into_iter().find(|(from, ..)| ns >= *from) else {
        return format!("{ns} ns");
    };
    let number = ns as f64 / size;
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    let digits = format!("{number:.decimals$}");
    if decimals == 0 {
        return format!("{digits} {unit}");
    }
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    format!("{digits} {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_digits() {
        let shown = [999, 1_000, 12_340, 100_000, 999_700, 2_000_000_000].map(duration);
        assert_eq!(
            shown,
            ["999 ns", "1 µs", "12.3 µs", "100 µs", "1 ms", "2 s"]
        );
    }

    #[test]
    fn a_time_is_any_float_with_a_unit() {
        for (text, expected) in [
            ("7ns", 7.0),
            ("2us", 2e3),
            ("2µs", 2e3),
            ("200ms", 2e8),
            (".5s", 5e8),
            ("5.s", 5e9),
            ("+1e3 ms", 1e9),
            ("1.5m", 90e9),
            ("2min", 120e9),
            ("2h", 7200e9),
            ("0s", 0.0),
            ("1m 30s", 90e9),
        ] {
            assert_eq!(nanos(text), Some(expected), "{text}");
        }
        for text in ["", "s", "5", "-1s", "NaNs", "5 parsecs", "12:00"] {
            assert_eq!(nanos(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_limit_counts_seconds_and_lies_between_a_millisecond_and_a_year() {
        assert_eq!(time_limit("90"), Ok(Duration::from_secs(90)));
        assert_eq!(time_limit(" 0.25 "), Ok(Duration::from_millis(250)));
        assert_eq!(time_limit("0.001s"), Ok(Duration::from_millis(1)));
        for text in ["0", "0.5ms", "9000h", "inf", "soon"] {
            assert!(time_limit(text).is_err(), "{text}");
        }
    }
}
