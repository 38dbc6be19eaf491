//! Finds what in a log looks sensitive, and replaces it.
//!
//! One value always gets one placeholder, so that the scrubbed log still shows where a value went.

mod rules;

use std::borrow::Cow;
use std::collections::HashMap;

use debug_probe::__cli::{Redactor, marker};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Map, Value};

use self::rules::{RULES, Rule};

/// The keys of a record that say how it was logged, and hold nothing of the program's.
const BOOKKEEPING_KEYS: [&str; 10] = [
    "ts", "kind", "outcome", "format", "pid", "thread", "seq", "call", "parent", "ns",
];
/// The field that holds a process's command line.
const COMMAND_LINE: &str = "args";
/// How many characters of a value are listed.
const SAMPLE_WIDTH: usize = 80;
/// The same, for a value that would be of use to whoever saw it.
const CREDENTIAL_SAMPLE_WIDTH: usize = 4;

/// What a sensitive value seems to be. A review lists them in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// What the runtime's redactor finds.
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
#[derive(Serialize)]
pub struct Hit {
    pub kind: Category,
    /// Where it is first seen.
    pub line: u64,
    pub field: String,
    pub count: u64,
    /// The value where it is safe to print, and otherwise its first characters.
    pub sample: String,
    pub replaced_by: String,
}

pub struct Scrubber {
    redactor: Redactor,
    /// The user's, then ours.
    patterns: Vec<Pattern>,
    found: FoundValues,
}

enum Pattern {
    Custom(Regex),
    BuiltIn(Regex, &'static Rule),
}

/// The sensitive values that were seen so far.
#[derive(Default)]
struct FoundValues {
    hits: Vec<Hit>,
    /// For each value of a category, its index in `hits`.
    indices: HashMap<Category, HashMap<String, usize>>,
    /// The number of the line that is being read.
    line: u64,
}

impl Scrubber {
    pub fn new(redactor: Redactor, custom: &[Regex]) -> Self {
        let mut patterns: Vec<_> = custom.iter().cloned().map(Pattern::Custom).collect();
        for rule in &RULES {
            patterns.push(Pattern::BuiltIn(rule.regex(), rule));
        }
        Self {
            redactor,
            patterns,
            found: FoundValues::default(),
        }
    }

    /// The next line of the log, scrubbed. A line that is no record is treated as text, since it
    /// would be sent too.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        self.found.line += 1;
        let Ok(Value::Object(mut record)) = serde_json::from_str(line) else {
            return self.text("", line).map_or(line.into(), Cow::Owned);
        };
        let mut changed = false;
        for (key, value) in &mut record {
            if !BOOKKEEPING_KEYS.contains(&key.as_str()) {
                changed |= self.value(key, value);
            }
        }
        if changed {
            Value::Object(record).to_string().into()
        } else {
            line.into()
        }
    }

    pub fn hits(self) -> Vec<Hit> {
        let mut hits = self.found.hits;
        hits.sort_by_key(|hit| hit.kind);
        hits
    }

    /// Scrubs a value in place, and says whether it changed.
    fn value(&mut self, field: &str, value: &mut Value) -> bool {
        let scrubbed = match value {
            // Under a secret's name the whole value goes, whatever its shape.
            Value::Array(_) | Value::Object(_) if self.is_name_of_secret(field) => {
                self.text(field, &value.to_string())
            }
            Value::Array(items) => return self.array(field, items),
            Value::Object(fields) => return self.object(fields),
            Value::String(text) => self.text(field, text),
            Value::Number(number) => self.text(field, &number.to_string()),
            Value::Bool(_) | Value::Null => None,
        };
        let Some(scrubbed) = scrubbed else {
            return false;
        };
        *value = scrubbed.into();
        true
    }

    /// Whether the redactor hides even a harmless value under this name.
    fn is_name_of_secret(&self, field: &str) -> bool {
        const HARMLESS: &str = "x";
        self.redactor.named(field, HARMLESS) != HARMLESS
    }

    fn array(&mut self, field: &str, items: &mut [Value]) -> bool {
        let mut safe_words = self.redacted_command_line(field, items).into_iter();
        let mut changed = false;
        for item in items {
            if let (Value::String(word), Some(safe)) = (&mut *item, safe_words.next())
                && *word != safe
            {
                self.found.note(Category::Secret, field, word);
                *word = safe;
                changed = true;
            }
            changed |= self.value(field, item);
        }
        changed
    }

    /// A command line is redacted as a whole, since a word such as `--password` makes a secret of
    /// the next. Empty for any other array.
    fn redacted_command_line(&self, field: &str, items: &[Value]) -> Vec<String> {
        if field != COMMAND_LINE || !items.iter().all(Value::is_string) {
            return Vec::new();
        }
        let words: Vec<_> = items
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect();
        self.redactor.command_line(&words)
    }

    /// The keys are scrubbed too, since those of a map are the program's data.
    fn object(&mut self, fields: &mut Map<String, Value>) -> bool {
        let mut changed = false;
        for (mut key, mut value) in std::mem::take(fields) {
            if let Some(scrubbed) = self.text("", &key) {
                key = scrubbed;
                changed = true;
            }
            changed |= self.value(&key, &mut value);
            fields.insert(key, value);
        }
        changed
    }

    /// `None` where nothing in the text is sensitive.
    fn text(&mut self, field: &str, original: &str) -> Option<String> {
        let mut text = self.redactor.named(field, original).into_owned();
        if text != original {
            self.found.note(Category::Secret, field, original);
        }
        for pattern in &self.patterns {
            let replace = |captures: &Captures<'_>| {
                let whole = captures.get_match();
                let Some((category, part)) = pattern.sensitive_part(captures) else {
                    return whole.as_str().to_owned();
                };
                let before = &text[whole.start()..part.start()];
                let placeholder = self.found.note(category, field, part.as_str());
                let after = &text[part.end()..whole.end()];
                format!("{before}{placeholder}{after}")
            };
            if let Cow::Owned(scrubbed) = pattern.regex().replace_all(&text, replace) {
                text = scrubbed;
            }
        }
        (text != original).then_some(text)
    }
}

impl Pattern {
    fn regex(&self) -> &Regex {
        match self {
            Self::Custom(regex) | Self::BuiltIn(regex, _) => regex,
        }
    }

    /// The part of a match to replace, if any.
    fn sensitive_part<'t>(&self, captures: &Captures<'t>) -> Option<(Category, regex::Match<'t>)> {
        match self {
            Self::Custom(_) => {
                let whole = captures.get_match();
                (!whole.is_empty()).then_some((Category::Custom, whole))
            }
            Self::BuiltIn(_, rule) => {
                let part = captures.get(1)?;
                (rule.confirm)(part.as_str()).then_some((rule.category, part))
            }
        }
    }
}

impl FoundValues {
    /// Counts a value, and gives its placeholder.
    fn note(&mut self, category: Category, field: &str, value: &str) -> &str {
        let indices = self.indices.entry(category).or_default();
        let next_number = indices.len() + 1;
        let index = *indices.entry(value.into()).or_insert_with(|| {
            self.hits.push(Hit {
                kind: category,
                line: self.line,
                field: field.into(),
                count: 0,
                sample: category.sample(value),
                replaced_by: category.placeholder(next_number),
            });
            self.hits.len() - 1
        });
        let hit = &mut self.hits[index];
        hit.count += 1;
        &hit.replaced_by
    }
}

impl Category {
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

    /// As much of a value as is safe to print.
    fn sample(self, value: &str) -> String {
        let start = |width| value.chars().take(width).collect::<String>();
        match self {
            Self::Secret => String::new(),
            Self::Card | Self::Token => start(CREDENTIAL_SAMPLE_WIDTH) + "…",
            Self::Custom | Self::Email | Self::User | Self::Address | Self::Host => {
                start(SAMPLE_WIDTH)
            }
        }
    }

    /// What replaces the value of this number, counting from 1.
    fn placeholder(self, number: usize) -> String {
        match self {
            Self::Secret => marker::REDACTED.into(),
            _ => format!("[{}-{number}]", self.name()),
        }
    }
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
    fn only_the_keys_that_say_how_a_record_was_logged_are_passed_over() {
        let is_scrubbed = |key: &str| {
            let line = json!({ key: 4111_1111_1111_1111_u64 }).to_string();
            Scrubber::new(Redactor::default(), &[]).line(&line) != line
        };
        for key in BOOKKEEPING_KEYS {
            assert!(!is_scrubbed(key), "{key}");
        }
        for key in ["event", "at", "test", "data"] {
            assert!(is_scrubbed(key), "{key}");
        }
    }

    #[test]
    fn a_flag_makes_a_secret_of_the_next_word_of_a_command_line() {
        assert_eq!(
            scrubbed(json!({"args": ["app", "--password", "x", "a@example.com"]})),
            json!({"args": ["app", "--password", "[redacted]", "[email-1]"]})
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
