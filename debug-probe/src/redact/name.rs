//! What a name says of its value, once the user's own lists are taken into account.

use super::rules;
use super::secrecy::Secrecy;
use super::words::{ends_with, has_words};

/// The names that the user has listed.
#[derive(Clone, Debug, Default)]
pub struct Names {
    redact: Vec<String>,
    reveal: Vec<String>,
}

impl Names {
    pub fn new(redact: &[String], reveal: &[String]) -> Self {
        // An entry without words would match every name.
        let with_words = |names: &[String]| {
            names
                .iter()
                .filter(|name| has_words(name))
                .cloned()
                .collect()
        };
        Self {
            redact: with_words(redact),
            reveal: with_words(reveal),
        }
    }

    pub fn secrecy(&self, name: &str) -> Secrecy {
        let is_in =
            |list: &[String]| !list.is_empty() && list.iter().any(|listed| ends_with(name, listed));
        if is_in(&self.reveal) {
            Secrecy::Revealed
        } else if is_in(&self.redact) {
            Secrecy::Secret
        } else {
            rules::secrecy(name)
        }
    }
}
