//! A test of one field, such as `pane_id=7`. The field may be inside a value's `Debug` text.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::record::{Json, Record};
use super::value::Value;

/// The longer spellings come first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Test); 8] = [
    ("==", Test::Equal),
    ("!=", Test::Unequal),
    ("<=", Test::AtMost),
    (">=", Test::AtLeast),
    ("=", Test::Equal),
    ("<", Test::Below),
    (">", Test::Above),
    ("~", Test::Contains),
];

#[derive(Clone, Debug)]
pub struct Condition {
    /// A field's name, the end of a path such as `msg.pane_id`, or `*` for any field.
    pub field: String,
    test: Test,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
    Contains,
}

impl Condition {
    pub fn holds(&self, record: &Record<'_>) -> bool {
        self.judge(record) == Some(true)
    }

    /// `None` where the record has no such field. Where it has several, one that passes is enough,
    /// but none may be equal to the value of a `!=`.
    pub fn judge(&self, record: &Record<'_>) -> Option<bool> {
        let mut found = false;
        let mut passed = false;
        self.each_value(record, |_, text| {
            found = true;
            passed = passed || self.passes(text);
        });
        let holds = if self.test == Test::Unequal {
            !passed
        } else {
            passed
        };
        found.then_some(holds)
    }

    pub fn is_equality(&self) -> bool {
        self.test == Test::Equal
    }

    /// Whether a path, such as `self.panes[0].id`, ends in this field.
    pub fn names(&self, path: &str) -> bool {
        self.field == "*"
            || path
                .strip_suffix(&self.field)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    /// Visits the path and text of each value that this field names. A field of the record's own
    /// hides nested ones.
    pub fn each_value(&self, record: &Record<'_>, mut visit: impl FnMut(&str, &str)) {
        if self.field == "outcome"
            && let Some(outcome) = record.payload.as_exit().and_then(|exit| exit.outcome)
        {
            return visit("outcome", outcome.as_str());
        }
        if self.visit_data(record, &mut visit) {
            return;
        }
        // Two keys of the record itself can be tested too, where the data has no such field.
        match (self.field.as_str(), record.test) {
            ("test", Some(test)) => visit("test", test),
            ("thread", _) => visit("thread", &record.thread.to_string()),
            _ => {}
        }
    }

    /// Tells whether it found any value to visit.
    fn visit_data(&self, record: &Record<'_>, visit: &mut dyn FnMut(&str, &str)) -> bool {
        let mut found = false;
        let mut offer = |path: &str, text: &str| {
            if self.names(path) {
                found = true;
                visit(path, text);
            }
        };
        let mut look_into = |key: &str, json: Json<'_>| {
            offer(key, &json.text());
            if has_structure(json) {
                each_leaf(key, json, &mut offer);
            }
        };
        if let Some(own) = record.field(&self.field) {
            look_into(&self.field, own);
        } else if self.may_be_inside(record.data()) {
            for (key, json) in record.fields() {
                look_into(&key, json);
            }
        }
        found
    }

    /// A quick test that spares most records a parse: a plain name must occur in the text.
    fn may_be_inside(&self, data: Json<'_>) -> bool {
        let is_plain_name = !self.field.contains(['*', '[', '.']);
        !is_plain_name || !data.is_object() || data.raw().contains(&self.field)
    }

    /// Whether this text passes, counting `!=` as `=`.
    pub fn passes(&self, text: &str) -> bool {
        let order = || match (text.parse::<i128>(), self.value.parse::<i128>()) {
            (Ok(ours), Ok(theirs)) => Some(ours.cmp(&theirs)),
            _ => text
                .parse::<f64>()
                .ok()?
                .partial_cmp(&self.value.parse().ok()?),
        };
        // `2.0` equals `2`, but `007` is an id and does not equal `7`.
        let one_has_a_point = || text.contains('.') != self.value.contains('.');
        match self.test {
            Test::Equal | Test::Unequal => {
                bare(text) == bare(&self.value)
                    || (one_has_a_point() && order() == Some(Ordering::Equal))
            }
            Test::Below => order().is_some_and(Ordering::is_lt),
            Test::AtMost => order().is_some_and(Ordering::is_le),
            Test::Above => order().is_some_and(Ordering::is_gt),
            Test::AtLeast => order().is_some_and(Ordering::is_ge),
            Test::Contains => text.contains(bare(&self.value)),
        }
    }
}

/// Visits the path and text of each leaf of a field, through JSON objects and `Debug` text alike.
pub fn each_leaf(key: &str, json: Json<'_>, mut visit: impl FnMut(&str, &str)) {
    if has_structure(json) {
        Value::from_json(&json.to_value())
            .leaves(key, &mut |path, leaf| visit(path, &leaf.to_string()));
    } else {
        visit(key, &json.text());
    }
}

fn has_structure(json: Json<'_>) -> bool {
    json.raw()
        .bytes()
        .any(|byte| matches!(byte, b'(' | b'{' | b'['))
}

/// A string or a character without the quotes that `Debug` puts around it.
pub fn bare(text: &str) -> &str {
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    inside("\"", '"')
        .or_else(|| inside("b\"", '"'))
        .or_else(|| inside("'", '\''))
        .unwrap_or(text)
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(condition) = Self::split(text).filter(|split| !split.field.is_empty()) else {
            let expected = "expected FIELD=VALUE, or `!=`, `<`, `<=`, `>`, `>=` or `~` for the `=`; \
                            `*` is any field";
            return Err(expected.into());
        };
        let needs_a_number =
            !matches!(condition.test, Test::Equal | Test::Unequal | Test::Contains);
        let value = &condition.value;
        if needs_a_number && value.parse::<f64>().is_err() {
            return Err(format!(
                "`{value}` is not a number, so nothing is below or above it"
            ));
        }
        Ok(condition)
    }
}

impl Condition {
    /// Splits the text at its first operator.
    fn split(text: &str) -> Option<Self> {
        text.char_indices().find_map(|(at, _)| {
            let (field, rest) = text.split_at(at);
            OPERATORS.into_iter().find_map(|(operator, test)| {
                let value = rest.strip_prefix(operator)?;
                Some(Self {
                    field: field.trim().into(),
                    test,
                    value: value.trim().into(),
                })
            })
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = OPERATORS
            .into_iter()
            .rfind(|(_, test)| *test == self.test)
            .map_or("", |(operator, _)| operator);
        write!(f, "{}{operator}{}", self.field, self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::tree::Tree;

    #[test]
    fn a_field_is_found_inside_debug_text_and_wrappers() {
        let log = r#"{"ts":1,"event":"e","data":{"msg":"Resize { pane_id: Some(PaneId(7)), to: \"a b\" }","n":2.0,
            "id":"007","buf":{"len":3},"self.state":"Idle"}}"#;
        let (tree, _) = Tree::of_text(&log.replace('\n', ""));
        let judge = |text: &str| {
            text.parse::<Condition>()
                .unwrap()
                .judge(&tree.node(0).record())
        };
        for text in [
            "pane_id=7",
            "msg.pane_id>=7",
            "to=a b",
            "n=2",
            "buf.len<4",
            "state=Idle",
            "*=7",
            "msg~Resize",
        ] {
            assert_eq!(judge(text), Some(true), "{text}");
        }
        for text in ["pane_id=77", "pane_id!=7", "id=7", "n>2", "*=8"] {
            assert_eq!(judge(text), Some(false), "{text}");
        }
        assert_eq!(judge("ane_id=7"), None);
        assert_eq!(judge("other!=7"), None);
    }
}
