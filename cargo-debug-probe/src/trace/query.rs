//! Picks out records and calls: by name, by the value of a field, and by `show`'s filters.

mod condition;
mod filter;
mod live;
pub mod trail;

use std::fmt;
use std::str::FromStr;

pub use condition::{Condition, bare, each_leaf};
pub use filter::{Filter, Selection};
pub use live::Live;
use regex::Regex;

/// A pattern over event names, with `*` and `?`. It may leave out the start of a path: `Db::set`
/// matches `mini_redis::db::Db::set`.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    /// `None` for a pattern too large to compile, which then matches only itself.
    regex: Option<Regex>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        let pattern = regex::escape(text).replace(r"\*", ".*").replace(r"\?", ".");
        Self {
            text: text.into(),
            regex: Regex::new(&format!("(?s)(?:^|::){pattern}$")).ok(),
        }
    }

    pub fn matches(&self, event: &str) -> bool {
        self.regex
            .as_ref()
            .map_or(event == self.text, |regex| regex.is_match(event))
    }
}

impl FromStr for Glob {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self::new(text))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_whole_segments_from_the_end() {
        for glob in [
            "Db::set",
            "*::Db::set",
            "set",
            "app::*",
            "Db::s?t",
            "app::db::Db::set",
        ] {
            assert!(Glob::new(glob).matches("app::db::Db::set"), "{glob}");
        }
        for glob in ["b::set", "Db", "Db::se", "Db..set", ""] {
            assert!(!Glob::new(glob).matches("app::db::Db::set"), "{glob}");
        }
    }
}
