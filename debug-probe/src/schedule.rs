//! The delays of one shaken run, and the text in which the CLI hands them to the program.
//!
//! A *point* is one sort of record at one probe. Its number comes from the function's name and the
//! source text, so it stays the same when lines move.

use std::fmt;
use std::str::FromStr;

/// The word that has every visit to a point recorded, and not only those with a delay.
const LIST: &str = "list";
/// No delay is longer, in microseconds.
const LONGEST: u32 = 10_000_000;

/// Its text is a list with commas, such as `3fa9c1d2:2000,77ab01ff@3:500`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// Where several apply to one visit, the longest counts.
    pub delays: Vec<Delay>,
    /// Whether each visit to a point gets a record, so that a search learns where to delay.
    pub lists_points: bool,
}

/// `POINT[@VISIT]:MICROSECONDS`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    /// The point's number.
    pub point: u32,
    /// The one visit to delay, counted from 1 in each process. Without one, all are.
    pub visit: Option<u32>,
    /// Its length.
    pub micros: u32,
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut schedule = Self::default();
        for item in text.split(',') {
            match Delay::parse(item) {
                Some(delay) => schedule.delays.push(delay),
                None if item == LIST => schedule.lists_points = true,
                None => {
                    let item = item.escape_debug();
                    return Err(format!(
                        "`{item}` is not a delay such as `3fa9c1d2:2000`; \
                         give a schedule as `trials --shake` prints it"
                    ));
                }
            }
        }
        Ok(schedule)
    }
}

impl Delay {
    fn parse(text: &str) -> Option<Self> {
        let (place, micros) = text.split_once(':')?;
        let (point, visit) = match place.split_once('@') {
            Some((point, visit)) => (point, Some(visit.parse().ok()?)),
            None => (place, None),
        };
        Some(Self {
            point: u32::from_str_radix(point, 16).ok()?,
            visit,
            micros: micros.parse().ok().filter(|&micros| micros <= LONGEST)?,
        })
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items: Vec<_> = self.delays.iter().map(Delay::to_string).collect();
        if self.lists_points {
            items.push(LIST.into());
        }
        f.write_str(&items.join(","))
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.point)?;
        if let Some(visit) = self.visit {
            write!(f, "@{visit}")?;
        }
        write!(f, ":{}", self.micros)
    }
}
