//! A test of one field, such as `pane_id=7`. The field may be inside a value's `Debug` text.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::record::{Json, Record};
use super::value::Value;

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
        let mut passed = None;
        self.each_value(record, |_, text| {
            passed = Some(passed == Some(true) || self.passes(text))
        });
        passed.map(|passed| passed != (self.test == Test::Unequal))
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
        if let Some(outcome) = record.outcome().filter(|_| self.field == "outcome") {
            return visit("outcome", outcome.as_str());
        }
        let mut found = false;
        let mut look_into = |key: &str, json: Json<'_>| {
            let mut offer = |path: &str, text: &str| {
                if self.names(path) {
                    found = true;
                    visit(path, text);
                }
            };
            offer(key, &json.text());
            if has_structure(json) {
                each_leaf(key, json, offer);
            }
        };
        if let Some(own) = record.field(&self.field) {
            return look_into(&self.field, own);
        }
        if self.field.contains(['*', '[', '.'])
            || record.data().raw().contains(&self.field)
            || !record.data().is_object()
        {
            record
                .fields()
                .for_each(|(key, json)| look_into(&key, json));
        }
        match self.field.as_str() {
            "test" if !found => record.test.into_iter().for_each(|test| visit("test", test)),
            "thread" if !found => visit("thread", &record.thread.to_string()),
            _ => {}
        }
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
        let is_decimal = || text.contains('.') != self.value.contains('.');
        match self.test {
            Test::Equal | Test::Unequal => {
                bare(text) == bare(&self.value)
                    || (is_decimal() && order() == Some(Ordering::Equal))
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
        let found = text.char_indices().find_map(|(at, _)| {
            let (operator, test) = OPERATORS
                .into_iter()
                .find(|(operator, _)| text[at..].starts_with(operator))?;
            Some((text[..at].trim(), test, text[at + operator.len()..].trim()))
        });
        let Some((field, test, value)) = found.filter(|(field, ..)| !field.is_empty()) else {
            return Err(
                "expected FIELD=VALUE, or `!=`, `<`, `<=`, `>`, `>=` or `~` for the `=`; `*` is any field".into()
            );
        };
        if !matches!(test, Test::Equal | Test::Unequal | Test::Contains)
            && value.parse::<f64>().is_err()
        {
            return Err(format!(
                "`{value}` is not a number, so nothing is below or above it"
            ));
        }
        Ok(Self {
            field: field.into(),
            test,
            value: value.into(),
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
