//! Finds what in a log looks sensitive, and replaces it.
//!
//! One value always gets one placeholder, so that the scrubbed log still shows where a value went.

use std::borrow::Cow;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};

use debug_probe::__cli::{Redactor, marker};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Secret,
    /// Matched a pattern of the user's.
    Custom,
    Email,
    /// The folder under `/home` or `Users`.
    User,
    Address,
    Host,
    Card,
    /// Long, and mixed like a key.
    Token,
}

/// One value, wherever it stands.
#[derive(Debug, Serialize)]
pub struct Hit {
    pub kind: Kind,
    /// Where it is first seen.
    pub line: u64,
    pub field: String,
    pub count: u64,
    /// The value where it is safe to print, and otherwise its first characters.
    pub sample: String,
    pub replaced_by: String,
}

/// Each pattern's last group is the sensitive part.
const PATTERNS: [(Kind, &str); 7] = [
    (
        Kind::Email,
        r"([\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})",
    ),
    (
        Kind::User,
        r#"(?:/home/|/Users/|\\Users\\+)([^/\\\s"'\[][^/\\"'\n]*?)(?:[/\\"']|$|\s[^/\\]*$)"#,
    ),
    (
        Kind::Host,
        r#"[a-z][a-z0-9+]*://(?:[^/@\s]*@)?([A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+)"#,
    ),
    (
        Kind::Address,
        r"(?-u:\b)([0-9]{1,3}(?:\.[0-9]{1,3}){3})(?-u:\b)",
    ),
    (
        Kind::Address,
        r"(?-u:\b)([0-9a-fA-F]{4}:[0-9a-fA-F:]*:[0-9a-fA-F]{1,4})(?-u:\b)",
    ),
    (
        Kind::Card,
        r"(?-u:\b)([3-6][0-9]{3}(?:[ -]?[0-9]){11,12})(?-u:\b)",
    ),
    (Kind::Token, r"([A-Za-z0-9+_-]{32,}={0,2})"),
];

/// The keys of a record that say how it was logged. Their text comes from the source, but for a
/// path in `at`.
const STRUCTURE: [&str; 10] = [
    "ts", "kind", "outcome", "format", "pid", "thread", "seq", "call", "parent", "ns",
];

pub struct Scrubber {
    redactor: Redactor,
    patterns: Vec<(Kind, Regex)>,
    hits: Vec<Hit>,
    known: HashMap<(Kind, String), usize>,
    totals: HashMap<Kind, usize>,
    line: u64,
}

impl Scrubber {
    pub fn new(redactor: Redactor, custom: &[Regex]) -> Self {
        let built_in = PATTERNS
            .map(|(kind, pattern)| (kind, Regex::new(pattern).expect("the pattern is valid")));
        let patterns = custom
            .iter()
            .map(|pattern| (Kind::Custom, pattern.clone()))
            .chain(built_in)
            .collect();
        Self {
            redactor,
            patterns,
            hits: Vec::new(),
            known: HashMap::new(),
            totals: HashMap::new(),
            line: 0,
        }
    }

    /// The next line of the log, scrubbed. A line that is no record is treated as text, since it
    /// would be sent too.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        self.line += 1;
        let Ok(Value::Object(mut record)) = serde_json::from_str(line) else {
            return self.text("", line).map_or(line.into(), Cow::Owned);
        };
        let mut changed = false;
        for (key, value) in record
            .iter_mut()
            .filter(|(key, _)| !STRUCTURE.contains(&key.as_str()))
        {
            changed |= self.value(key, value);
        }
        if changed {
            Value::Object(record).to_string().into()
        } else {
            line.into()
        }
    }

    pub fn hits(mut self) -> Vec<Hit> {
        self.hits.sort_by_key(|hit| hit.kind);
        self.hits
    }

    fn value(&mut self, field: &str, value: &mut Value) -> bool {
        // Under a secret's name the whole value goes, whatever its shape.
        let whole = matches!(value, Value::Array(_) | Value::Object(_))
            && self.redactor.named(field, "x") != "x";
        let scrubbed = match value {
            Value::Array(_) | Value::Object(_) if whole => self.text(field, &value.to_string()),
            Value::Array(items) if field == "args" && items.iter().all(Value::is_string) => {
                let words: Vec<String> = items
                    .iter()
                    .filter_map(Value::as_str)
                    .map(Into::into)
                    .collect();
                let mut changed = false;
                for (item, (word, safe)) in items
                    .iter_mut()
                    .zip(words.iter().zip(self.redactor.command_line(&words)))
                {
                    if *word != safe {
                        self.note(Kind::Secret, field, word);
                        (*item, changed) = (safe.into(), true);
                    }
                    changed |= self.value(field, item);
                }
                return changed;
            }
            Value::Array(items) => {
                return items
                    .iter_mut()
                    .fold(false, |changed, item| self.value(field, item) | changed);
            }
            Value::Object(fields) => {
                let mut changed = false;
                for (key, mut value) in std::mem::take(fields) {
                    let safe = self.text("", &key);
                    changed |=
                        self.value(safe.as_ref().unwrap_or(&key), &mut value) | safe.is_some();
                    fields.insert(safe.unwrap_or(key), value);
                }
                return changed;
            }
            Value::String(text) => self.text(field, text),
            Value::Number(number) => self.text(field, &number.to_string()),
            Value::Bool(_) | Value::Null => None,
        };
        scrubbed.map(|text| *value = text.into()).is_some()
    }

    /// `None` where nothing in the text is sensitive.
    fn text(&mut self, field: &str, original: &str) -> Option<String> {
        let mut text = self.redactor.named(field, original).into_owned();
        if text != original {
            self.note(Kind::Secret, field, original);
        }
        let patterns = std::mem::take(&mut self.patterns);
        for (kind, pattern) in &patterns {
            let replace = |found: &Captures<'_>| {
                let whole = found.get_match();
                let part = found
                    .get(1)
                    .filter(|_| *kind != Kind::Custom)
                    .unwrap_or(whole);
                if !kind.applies(part.as_str()) {
                    return whole.as_str().to_owned();
                }
                let (before, after) = (
                    &text[whole.start()..part.start()],
                    &text[part.end()..whole.end()],
                );
                format!("{before}{}{after}", self.note(*kind, field, part.as_str()))
            };
            if let Cow::Owned(scrubbed) = pattern.replace_all(&text, replace) {
                text = scrubbed;
            }
        }
        self.patterns = patterns;
        (text != original).then_some(text)
    }

    /// Counts a value, and gives its placeholder.
    fn note(&mut self, kind: Kind, field: &str, value: &str) -> &str {
        let index = *self.known.entry((kind, value.into())).or_insert_with(|| {
            let number = *self
                .totals
                .entry(kind)
                .and_modify(|total| *total += 1)
                .or_insert(1);
            let (sample, replaced_by) = match kind {
                Kind::Secret => (String::new(), marker::REDACTED.into()),
                Kind::Card | Kind::Token => (
                    value.chars().take(4).chain(['…']).collect(),
                    format!("[{}-{number}]", kind.name()),
                ),
                _ => (
                    value.chars().take(80).collect(),
                    format!("[{}-{number}]", kind.name()),
                ),
            };
            self.hits.push(Hit {
                kind,
                line: self.line,
                field: field.into(),
                count: 0,
                sample,
                replaced_by,
            });
            self.hits.len() - 1
        });
        self.hits[index].count += 1;
        &self.hits[index].replaced_by
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Secret => "secret",
            Self::Custom => "custom",
            Self::Email => "email",
            Self::User => "user",
            Self::Address => "address",
            Self::Host => "host",
            Self::Card => "card",
            Self::Token => "token",
        }
    }

    /// What a pattern cannot tell.
    fn applies(self, text: &str) -> bool {
        match self {
            // `face::add` parses as one.
            Self::Address if !text.contains(|c: char| c.is_ascii_digit()) => false,
            Self::Address => text
                .parse::<IpAddr>()
                .is_ok_and(|ip| !ip.is_loopback() && ip != Ipv4Addr::UNSPECIFIED),
            Self::Card => passes_luhn(text),
            Self::Token => {
                let has = |class: fn(&u8) -> bool| text.bytes().filter(class).count() >= 3;
                let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
                has(u8::is_ascii_digit)
                    && (is_hex || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
            }
            _ => !text.is_empty(),
        }
    }
}

fn passes_luhn(number: &str) -> bool {
    let digits = number
        .chars()
        .rev()
        .filter_map(|c| c.to_digit(10))
        .enumerate();
    digits
        .map(|(place, digit)| {
            if place % 2 == 1 {
                digit * 2 / 10 + digit * 2 % 10
            } else {
                digit
            }
        })
        .sum::<u32>()
        % 10
        == 0
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scrubbed(value: Value) -> Value {
        let line = json!({"event": "e", "data": {"v": value}}).to_string();
        let line = Scrubber::new(Redactor::default(), &[])
            .line(&line)
            .into_owned();
        serde_json::from_str::<Value>(&line).unwrap()["data"]["v"].take()
    }

    #[test]
    fn each_kind_is_replaced() {
        for (text, expected) in [
            (
                "a@example.com, b@example.com, a@example.com",
                "[email-1], [email-2], [email-1]",
            ),
            ("/home/someone/app", "/home/[user-1]/app"),
            ("in /home/someone now", "in /home/[user-1] now"),
            (
                r#"Path("C:\\Users\\Some One\\app")"#,
                r#"Path("C:\\Users\\[user-1]\\app")"#,
            ),
            (
                "192.0.2.7:80 and [2001:db8::1]:80",
                "[address-1]:80 and [[address-2]]:80",
            ),
            ("https://db.corp.example/x", "https://[host-1]/x"),
            ("4111 1111 1111 1111", "[card-1]"),
            ("9fK2mQ7xLp4Rt8Vw1Zb6Nc3Hd5Js0YaEe", "[token-1]"),
        ] {
            assert_eq!(scrubbed(text.into()), expected);
        }
        assert_eq!(
            scrubbed(json!({"a@example.com": 1, "password": ["x"]})),
            json!({"[email-1]": 1, "password": "[redacted]"})
        );
    }

    #[test]
    fn ordinary_values_stay() {
        let ordinary = json!([
            "127.0.0.1:6379",
            "0.0.0.0",
            "1.2.3",
            "999.1.1.1",
            "http://localhost:3000/",
            "face::add",
            "12:30:45",
            "a_rather_long_test_name_with_1_2_3_in_it",
            "4111 1111 1111 1112",
            1_700_000_000_000_000_u64,
            true,
        ]);
        assert_eq!(scrubbed(ordinary.clone()), ordinary);
    }
}
