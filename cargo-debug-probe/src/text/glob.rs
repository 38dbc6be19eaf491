//! The one pattern over the names of functions, events and fields, for every command.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use globset::GlobMatcher;
use regex::Regex;

use super::name::tails;

/// A pattern with `*`, `?`, `{get,set}` and `[a-z]`. It may leave out the start of a path, so
/// `Db::set` matches `mini_redis::db::Db::set`.
///
/// Brackets and braces also match themselves, because names hold them: `[T]::len`, `items[0]`.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    /// The reading in which only `*` and `?` are special. `None` if it is too large to compile.
    wildcards: Option<Regex>,
    /// The reading with alternatives, classes and escapes, where it has any and they are valid.
    choices: Option<GlobMatcher>,
}

impl Glob {
    /// Any text is a pattern: a bracket that is never closed just matches itself.
    pub fn new(text: &str) -> Self {
        let wildcards = regex::escape(text).replace(r"\*", ".*").replace(r"\?", ".");
        let choices = text
            .contains(['{', '[', '\\'])
            .then(|| globset::Glob::new(text).ok())
            .flatten();
        Self {
            text: text.into(),
            wildcards: Regex::new(&format!("(?s)(?:^|::){wildcards}$")).ok(),
            choices: choices.map(|glob| glob.compile_matcher()),
        }
    }

    /// As [`Self::new`], but a malformed alternative or class is an error.
    pub fn strict(text: &str) -> Result<Self, globset::Error> {
        globset::Glob::new(text).map(|_| Self::new(text))
    }

    pub fn matches(&self, name: &str) -> bool {
        let by_wildcards = match &self.wildcards {
            Some(regex) => regex.is_match(name),
            None => name == self.text,
        };
        let by_choices = |glob: &GlobMatcher| tails(name).any(|tail| glob.is_match(tail));
        by_wildcards || self.choices.as_ref().is_some_and(by_choices)
    }
}

impl FromStr for Glob {
    type Err = Infallible;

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

    #[test]
    fn alternatives_and_classes_choose_among_names() {
        for glob in ["Db::{get,set}", "{Db,Cache}::*", "[gs]et", "Db::[!g]et"] {
            assert!(Glob::new(glob).matches("app::Db::set"), "{glob}");
            assert!(!Glob::new(glob).matches("app::Pool::reset"), "{glob}");
        }
    }

    #[test]
    fn brackets_and_braces_in_a_name_match_themselves() {
        for (glob, name) in [
            ("[T]::len", "app::[T]::len"),
            ("items[*].id", "items[12].id"),
            ("main::{{closure}}", "app::main::{{closure}}"),
            ("half[open", "half[open"),
            ("gr?ße", "größe"),
        ] {
            assert!(Glob::new(glob).matches(name), "{glob}");
        }
        assert!(Glob::strict("half[open").is_err());
    }
}
