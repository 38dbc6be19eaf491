//! A logged value as a structure, so that one field of a long `Debug` text can be found, counted or
//! compared.

mod parse;
mod shown;

use std::borrow::Cow;
use std::fmt::{self, Write};

use debug_probe::__cli::marker::CUT;
use serde_json::Value as Json;

pub use self::shown::shown;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number, a unit variant, a string with its quotes, or any text that has no structure.
    Atom(Cow<'a, str>),
    /// The start of an atom whose end was not recorded. Empty where whole items are missing from a
    /// group.
    Cut(&'a str),
    Group(Group<'a>),
}

/// `Name { key: value }`, `Name(value)`, `[value]`, `{key: value}` or `{value}`. The name may be
/// empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Group<'a> {
    pub name: &'a str,
    pub brackets: Brackets,
    pub items: Vec<Item<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Brackets {
    Round,
    Square,
    Curly,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item<'a> {
    /// A field's name, or a map's key as it was printed.
    pub key: Option<&'a str>,
    pub value: Value<'a>,
}

impl<'a> Value<'a> {
    /// Reads `Debug` text. It never fails: what has no structure is one atom.
    pub fn parse(text: &'a str) -> Self {
        parse::value(text)
    }

    /// Reads a field of a record, whose strings may hold `Debug` text.
    pub fn from_json(json: &'a Json) -> Self {
        let group = |brackets, items| {
            Self::Group(Group {
                name: "",
                brackets,
                items,
            })
        };
        let item = |key, json| Item {
            key,
            value: Self::from_json(json),
        };
        match json {
            Json::String(text) => Self::parse(text),
            Json::Array(items) => group(
                Brackets::Square,
                items.iter().map(|json| item(None, json)).collect(),
            ),
            Json::Object(fields) => group(
                Brackets::Curly,
                fields
                    .iter()
                    .map(|(key, json)| item(Some(key.as_str()), json))
                    .collect(),
            ),
            scalar => Self::Atom(scalar.to_string().into()),
        }
    }

    /// Visits each atom and each empty group with its path, such as `self.entries["a"].data`.
    pub fn leaves(&self, root: &str, visit: &mut dyn FnMut(&str, &Value<'a>)) {
        self.walk(&mut root.to_owned(), visit);
    }

    fn walk(&self, path: &mut String, visit: &mut dyn FnMut(&str, &Value<'a>)) {
        match self {
            Self::Group(group) if !group.items.is_empty() => {
                let length = path.len();
                for (index, item) in group.items.iter().enumerate() {
                    group.extend_path(path, index);
                    item.value.walk(path, visit);
                    path.truncate(length);
                }
            }
            _ => visit(path, self),
        }
    }

    /// Whether any part of the value is missing from the log.
    pub fn is_cut(&self) -> bool {
        match self {
            Self::Atom(_) => false,
            Self::Cut(_) => true,
            Self::Group(group) => group.items.iter().any(|item| item.value.is_cut()),
        }
    }
}

impl Group<'_> {
    /// Appends the step that leads to an item. A wrapper such as `Some(…)` adds none.
    pub fn extend_path(&self, path: &mut String, index: usize) {
        let dot = if path.is_empty() { "" } else { "." };
        let _ = match (self.items[index].key, self.brackets) {
            (Some(key), _) if path.is_empty() || is_field_name(key) => write!(path, "{dot}{key}"),
            (Some(key), _) => write!(path, "[{key}]"),
            (None, Brackets::Round) if self.items.len() == 1 => Ok(()),
            (None, Brackets::Round) => write!(path, "{dot}{index}"),
            (None, _) => write!(path, "[{index}]"),
        };
    }
}

fn is_field_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = match self {
            Self::Atom(text) => return f.write_str(text),
            Self::Cut(start) => return write!(f, "{start}{CUT}]"),
            Self::Group(group) => group,
        };
        let (open, close) = match group.brackets {
            Brackets::Round => ("(", ")"),
            Brackets::Square => ("[", "]"),
            Brackets::Curly if group.name.is_empty() => ("{", "}"),
            Brackets::Curly => (" { ", " }"),
        };
        write!(f, "{}{open}", group.name)?;
        for (index, item) in group.items.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            if let Some(key) = item.key {
                write!(f, "{key}: ")?;
            }
            item.value.fmt(f)?;
        }
        f.write_str(close)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn leaves(text: &str) -> Vec<String> {
        let mut found = Vec::new();
        Value::parse(text).leaves("v", &mut |path, leaf| {
            found.push(format!("{path} = {leaf}"))
        });
        found
    }

    #[test]
    fn fields_are_found_through_structs_maps_and_wrappers() {
        let text = r#"Db { entries: {"a, b: }": Entry { data: b"x\"", at: Some((1, ')')) }}, free: [], .. }"#;
        let expected = [
            r#"v.entries["a, b: }"].data = b"x\"""#,
            r#"v.entries["a, b: }"].at.0 = 1"#,
            r#"v.entries["a, b: }"].at.1 = ')'"#,
            "v.free = []",
            "v[2] = ..",
        ];
        assert_eq!(leaves(text), expected);
        assert_eq!(Value::parse(text).to_string(), text);
    }

    #[test]
    fn odd_atoms_stay_whole() {
        let text = "S { a: [::1]:80, b: PhantomData<(u8, &'a u8)>, c: <x::Y<A, B>>, d: 1..=2, e: fn(u8) -> u8 }";
        let expected = [
            "v.a = [::1]:80",
            "v.b = PhantomData<(u8, &'a u8)>",
            "v.c = <x::Y<A, B>>",
            "v.d = 1..=2",
            "v.e = fn(u8) -> u8",
        ];
        assert_eq!(leaves(text), expected);
    }

    #[test]
    fn a_key_may_have_structure() {
        assert_eq!(leaves("{(K { a: 1 }, 2): 3}"), ["v[(K { a: 1 }, 2)] = 3"]);
    }

    #[test]
    fn prose_is_one_atom() {
        for text in [
            "",
            "a, b",
            "oops (",
            "f(x) + 1",
            "[1, 2",
            "key: value",
            "(]",
            "[1, ]",
            "S {a}",
            "[\"a]",
        ] {
            assert_eq!(Value::parse(text), Value::Atom(text.into()));
        }
    }

    #[test]
    fn pretty_text_reads_like_plain_text() {
        assert_eq!(
            Value::parse("S {\n    a: [\n        1,\n    ],\n}"),
            Value::parse("S { a: [1] }")
        );
    }

    #[test]
    fn a_cut_value_keeps_what_came_before_the_cut() {
        assert_eq!(
            leaves("S { a: 1, b: [2, \"x…[cut]"),
            [
                "v.a = 1",
                "v.b[0] = 2",
                "v.b[1] = \"x…[cut]",
                "v[2] = …[cut]"
            ]
        );
        assert_eq!(Value::parse("abc…[cut: 99 bytes]"), Value::Cut("abc"));
        assert!(Value::parse("[1]…[cut]").is_cut());
        assert!(!Value::parse("[1, 2]").is_cut());
    }

    #[test]
    fn absurd_nesting_does_not_overflow_the_stack() {
        let text = "Some(".repeat(200_000) + &")".repeat(200_000);
        assert_eq!(Value::parse(&text).to_string(), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn parsing_loses_nothing(text in r#"[a1é(){}\[\]<>"'\\:, ]{0,24}"#) {
            let squeezed = |text: &str| text.replace(",)", ")");
            prop_assert_eq!(squeezed(&Value::parse(&text).to_string()), squeezed(&text));
            let cut = text + "…[cut]";
            prop_assert!(Value::parse(&cut).is_cut());
        }
    }
}
