//! JSON text that was checked once, and is then read in place.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::escape::unescape;
use super::scanner::Scanner;

/// One well-formed JSON value, as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub const EMPTY: Json<'static> = Json("{}");

    /// Takes back text that [`Self::raw`] gave.
    pub fn from_raw(raw: &'a str) -> Self {
        Self(raw)
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn as_u64(self) -> Option<u64> {
        self.0.parse().ok()
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        Some(if inside.contains('\\') {
            unescape(inside).into()
        } else {
            inside.into()
        })
    }

    /// A string without its quotes and escapes; any other value as it was written.
    pub fn text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or(self.0.into())
    }

    /// An object's members in order. Other values have none.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut scanner = Scanner::new(self.0);
        let mut more = scanner.eat(b'{');
        std::iter::from_fn(move || {
            if !more {
                return None;
            }
            let key = scanner.key().ok()?;
            let value = scanner.value().ok()?;
            more = scanner.eat(b',');
            Some((key.text(), value))
        })
    }

    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    /// A record's data by name. Data that is not an object is one field, `value`.
    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let is_bare = !self.is_object() && self.0 != "null";
        self.members()
            .chain(is_bare.then(|| ("value".into(), self)))
    }

    pub fn field(self, name: &str) -> Option<Json<'a>> {
        self.fields()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }

    /// The value as a tree. What `serde_json` refuses, such as `1e999`, stays text.
    pub fn to_value(self) -> serde_json::Value {
        serde_json::from_str(self.0).unwrap_or_else(|_| {
            if self.is_object() {
                let members = self.members();
                members
                    .map(|(key, value)| (key, value.to_value()))
                    .collect()
            } else {
                self.text().into()
            }
        })
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}
