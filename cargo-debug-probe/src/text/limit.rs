//! How many items of a list to print.

use std::num::ParseIntError;
use std::str::FromStr;

/// The value of a `--limit`, where 0 means all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(usize);

impl Limit {
    pub const ALL: Self = Self(usize::MAX);

    pub const fn new(most: usize) -> Self {
        if most == 0 { Self::ALL } else { Self(most) }
    }

    pub fn is_all(self) -> bool {
        self == Self::ALL
    }

    /// A number to `take` or to `truncate` to.
    pub fn most(self) -> usize {
        self.0
    }

    /// How many items of so many are printed.
    pub fn shown(self, total: usize) -> usize {
        total.min(self.0)
    }

    /// How many items of so many are left out.
    pub fn hidden(self, total: usize) -> usize {
        total - self.shown(total)
    }
}

impl FromStr for Limit {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::new)
    }
}
