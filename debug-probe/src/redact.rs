//! Keeps secrets out of records, by the name they go under and by their shape. A safety net, not a
//! guarantee.

mod flags;
mod known;
mod labelled;
mod name;
mod rules;
mod scan;
mod secrecy;
mod shape;
mod syntax;
mod url;
mod value;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use crate::format::marker::REDACTED;
use known::Known;
use name::Names;
use scan::{is_word_byte, run_end};
pub use secrecy::Secrecy;

/// Finds secrets and puts `[redacted]` in their place.
pub struct Redactor {
    names: Names,
    known: Known,
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(&[], &[])
    }
}

impl Redactor {
    /// Takes names to redact besides the usual ones, and names never to redact.
    pub fn new(redact: &[String], reveal: &[String]) -> Self {
        Self {
            names: Names::new(redact, reveal),
            known: Known::new(),
        }
    }

    /// Any text, with the secrets in it replaced.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(mut secret) = self.find(text, 0) else {
            return Cow::Borrowed(text);
        };
        let mut clean = String::with_capacity(text.len());
        let mut copied = 0;
        loop {
            let before = text.get(copied..secret.start).unwrap_or("");
            let value = text.get(secret.clone()).unwrap_or("");
            clean.push_str(before);
            if self.may_be_a_hash(before, value) {
                clean.push_str(REDACTED);
            } else {
                clean.push_str(self.hide(value));
            }
            copied = secret.end;
            match self.find(text, copied) {
                Some(next) => secret = next,
                None => return Cow::Owned(clean + text.get(copied..).unwrap_or("")),
            }
        }
    }

    /// The value of a field or variable of this name.
    pub fn named<'a>(&self, name: &str, value: &'a str) -> Cow<'a, str> {
        self.value(self.secrecy(name).of_text(value), value)
    }

    /// A command's words, with the values of secret flags and variables replaced too.
    pub fn command_line(&self, words: &[String]) -> Vec<String> {
        let mut previous = "";
        let mut clean = Vec::new();
        let mut is_mysql = false;
        for word in words {
            let is_name = |name: &str| name.bytes().all(is_word_byte);
            let is_value_of_flag =
                previous.starts_with('-') && is_name(previous) && !word.starts_with("--");
            clean.push(match (word.split_once('='), word.split_once(':')) {
                (_, Some((user, _))) if flags::takes_user(previous) => format!("{user}:{REDACTED}"),
                (Some((flag, _)), Some((user, _))) if flags::takes_user(flag) => {
                    format!("{user}:{REDACTED}")
                }
                _ if is_mysql && word.starts_with("-p") && word.len() > 2 => {
                    format!("-p{REDACTED}")
                }
                _ if is_value_of_flag => self.named(previous, word).into(),
                (Some((name, value)), _) if is_name(name) => {
                    format!("{}={}", self.text(name), self.named(name, value))
                }
                _ => self.text(word).into(),
            });
            is_mysql |= word
                .rsplit('/')
                .next()
                .is_some_and(|program| flags::is_mysql(program.as_bytes()));
            previous = word;
        }
        clean
    }

    pub(crate) fn secrecy(&self, name: &str) -> Secrecy {
        self.names.secrecy(name)
    }

    /// Whether this text, a header's name or a map's key, says that the value beside it is a
    /// secret.
    pub(crate) fn names_a_secret(&self, text: &str) -> bool {
        text.len() <= 64 && self.secrecy(text) == Secrecy::Secret
    }

    /// As [`Self::names_a_secret`], for a text that may as well be a sentence or a path.
    #[inline]
    pub(crate) fn is_name_of_secret(&self, text: &str) -> bool {
        text.len() <= 64
            && text.bytes().all(|byte| is_word_byte(byte) || byte == b'.')
            && self.names_a_secret(text)
    }

    /// Whether some source code names a secret, as `password.trim()` and `var("API_KEY")` do. Its
    /// length, or a question about it, gives nothing away.
    pub(crate) fn reads_a_secret(&self, code: &str) -> bool {
        let code = code.replace(" .", ".").replace(". ", ".");
        let mut chains = code.split(|c: char| !(c.is_alphanumeric() || "_-.".contains(c)));
        chains.any(|chain| {
            !chain.ends_with(".len") && chain.split('.').any(|name| self.names_a_secret(name))
        })
    }

    /// Whether a hexadecimal value is hidden only on suspicion, as a `key` or as the user of a URL.
    /// A hash or an id looks the same, and must not vanish from the rest of the log.
    fn may_be_a_hash(&self, before: &str, value: &str) -> bool {
        let mut words = before.rsplit(|c: char| !c.is_ascii() || !is_word_byte(c as u8));
        let label = words.find(|word| !word.is_empty()).unwrap_or("");
        value.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (before.ends_with("://") || self.secrecy(label) == Secrecy::Key)
    }

    /// Gives what stands for a secret, which from now on is known under any name.
    fn hide(&self, secret: &str) -> &'static str {
        let secret = value::unwrapped(secret);
        // A placeholder such as `"password"` would hide every label of that name.
        if !self.is_name_of_secret(secret) || secret.bytes().any(|byte| byte.is_ascii_digit()) {
            self.known.remember(secret);
        }
        REDACTED
    }

    #[inline]
    pub(crate) fn value<'a>(&self, secrecy: Secrecy, value: &'a str) -> Cow<'a, str> {
        let is_short_word = || value.len() < shape::SHORTEST_KEY && value.bytes().all(is_word_byte);
        match secrecy {
            Secrecy::Revealed => Cow::Borrowed(value),
            Secrecy::Plain if is_short_word() && self.known.is_empty() => Cow::Borrowed(value),
            _ if secrecy != Secrecy::Plain && value::is_secret(secrecy, value) => {
                Cow::Borrowed(self.hide(value))
            }
            _ => self.text(value),
        }
    }

    /// The first secret that starts at or after `from`.
    fn find(&self, text: &str, from: usize) -> Option<Range<usize>> {
        let bytes = text.as_bytes();
        let mut at = from;
        while let Some(&byte) = bytes.get(at) {
            let mut next = at + 1;
            let found = match byte {
                // In `Debug` text the `n` of `\n` is no part of the next word.
                b'\\' if matches!(bytes.get(next), Some(b'n' | b'r' | b't' | b'\\')) => {
                    next += 1;
                    None
                }
                b':' => url::credentials(bytes, at),
                b'[' => scan::byte_list(bytes, at)
                    .and_then(|(spelled, end)| self.find(&spelled, 0).map(|_| at..end)),
                _ if is_word_byte(byte) => {
                    next = run_end(bytes, at, is_word_byte);
                    let after_flag = || {
                        flags::user_password(text, at..next)
                            .or_else(|| flags::mysql_password(text, at..next))
                    };
                    shape::credential(text, at..next)
                        .or_else(|| (byte == b'-').then(after_flag)?)
                        .or_else(|| labelled::value_after(&self.names, text, at..next))
                }
                _ => None,
            };
            // A known secret may start in this word, and so come before one that the word names.
            let before = found.as_ref().map_or(next, |found| next.min(found.start));
            if let Some(secret) = self.known.starting_in(bytes, at..before).or(found) {
                return Some(secret);
            }
            at = next;
        }
        None
    }
}
