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

    pub fn as_bool(self) -> Option<bool> {
        self.0.parse().ok()
    }

    /// Whether it is the `Debug` text of a `None`.
    pub fn is_none(self) -> bool {
        self.0 == "\"None\""
    }

    /// Whether it is the `Debug` text of a `Some`.
    pub fn is_some(self) -> bool {
        self.0.starts_with("\"Some(")
    }

    /// Whether it is the `Debug` text of an `Err`.
    pub fn is_err(self) -> bool {
        self.0.starts_with("\"Err(")
    }

    /// Whether it is how the runtime logs a collection: `{"len":2}`, perhaps with its `items`.
    pub fn is_collection(self) -> bool {
        self.0.starts_with(r#"{"len":"#)
    }

    pub fn is_empty_collection(self) -> bool {
        self.0.starts_with(r#"{"len":0,"#) || self.0 == r#"{"len":0}"#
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_text_tells_its_variant_and_a_collection_its_emptiness() {
        let variant = |raw| [Json::is_none, Json::is_some, Json::is_err].map(|is| is(Json(raw)));
        assert_eq!(variant(r#""None""#), [true, false, false]);
        assert_eq!(variant(r#""Some(None)""#), [false, true, false]);
        assert_eq!(variant(r#""Err(Some(1))""#), [false, false, true]);
        assert_eq!(variant(r#""Nonesuch""#), [false, false, false]);
        assert!(Json(r#"{"len":0,"items":"[]"}"#).is_empty_collection());
        assert!(Json(r#"{"len":10}"#).is_collection());
        assert!(!Json(r#"{"len":10}"#).is_empty_collection());
    }
}
