//! How the user names one call of a run: `FUNCTION#N`.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::text::name::last_two_segments;

/// What follows a function's name in that of a closure or an `async` block inside it.
const INNER: &str = "::{";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub function: String,
    /// Among that function's calls, in the order in which they began, from 1.
    pub number: u32,
}

impl Address {
    /// With only the end of the function's path.
    pub fn short(&self) -> String {
        format!("{}#{}", last_two_segments(&self.function), self.number)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.function, self.number)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether it names a closure or an `async` block.
pub fn is_inner(event: &str) -> bool {
    event.contains(INNER)
}

/// The function that defines a closure or an `async` block. Any other name stays as it is.
pub fn definer(event: &str) -> &str {
    event.split(INNER).next().unwrap_or(event)
}
