//! What a fix changed in one file, as a proof keeps it for the report.

use debug_probe::__cli::Redactor;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use crate::scratch::entry::{Changed, TreeEntry};
use crate::source::outline::{self, Function};
use crate::source::secrets::redacted;
use crate::trace::address::definer;

const DIFF_LINES_KEPT: usize = 40;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FixedFile {
    pub path: String,
    /// Those that were there before and have been edited, named from the file's module down.
    pub functions: Vec<String>,
    /// The first lines of the change, each after a `-`, a `+` or a space. Empty unless it is Rust,
    /// since another file may be a place for secrets.
    pub diff: Vec<String>,
}

impl FixedFile {
    /// It needs a thread with room to parse.
    pub fn of(path: &str, change: &Changed, redactor: &Redactor) -> Self {
        let rust = |entry: &Option<TreeEntry>| {
            let text = entry.as_ref().and_then(TreeEntry::text);
            text.filter(|_| path.ends_with(".rs")).map(String::from)
        };
        let old = rust(&change.old).unwrap_or_default();
        let new = rust(&change.new).unwrap_or_default();
        let diff = TextDiff::from_lines(&old, &new);

        let edits = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        // These count from 0. For an insertion it is the empty range before a line.
        let edited: Vec<_> = edits.map(|op| op.old_range()).collect();
        let is_edited = |function: &&Function| {
            let (first, last) = (function.line, *function.lines.end());
            edited.iter().any(|it| it.start < last && it.end >= first)
        };
        let functions = outline::of(&old).unwrap_or_default().functions;
        let functions = functions.iter().filter(is_edited);

        let [old, new] = [&old, &new].map(|text| redacted(text, redactor));
        let diff = TextDiff::from_lines(&old, &new);
        let hunks = diff.grouped_ops(1);
        let lines = hunks.iter().flatten().flat_map(|op| diff.iter_changes(op));
        let lines = lines.map(|line| format!("{}{}", line.tag(), line.value().trim_end()));
        Self {
            path: path.into(),
            functions: functions.map(|function| function.path.clone()).collect(),
            diff: lines.take(DIFF_LINES_KEPT).collect(),
        }
    }

    /// `function` is a full name, and `at` a `path:line` in it.
    pub fn changes(&self, function: &str, at: &str) -> bool {
        let is_it = |own: &String| definer(function).ends_with(&format!("::{own}"));
        at.rsplit_once(':')
            .is_some_and(|(path, _)| path == self.path)
            && self.functions.iter().any(is_it)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "fn a() {\n    1;\n}\n\nimpl T {\n    fn b() {\n        2;\n    }\n}\n";

    fn fixed(path: &str, from: &str, to: &str) -> FixedFile {
        let entry = |text: &str| TreeEntry::File {
            bytes: text.into(),
            executable: false,
        };
        let change = Changed {
            path: path.into(),
            old: Some(entry(OLD)),
            new: Some(entry(&OLD.replace(from, to))),
        };
        FixedFile::of(path, &change, &Redactor::default())
    }

    #[test]
    fn a_function_is_changed_by_an_edit_inside_it_and_not_by_a_new_neighbour() {
        assert_eq!(fixed("a.rs", "1;", "3;").functions, ["a"]);
        assert_eq!(fixed("a.rs", "2;", "2;\n        4;").functions, ["T::b"]);
        let beside = fixed("a.rs", "\nimpl", "fn c() {}\n\nimpl");
        assert_eq!(beside.functions, [""; 0]);

        let file = fixed("a.rs", "2;", "5;");
        assert!(file.changes("app::T::b::{closure}", "a.rs:7"));
        assert!(!file.changes("app::T::b", "b.rs:7"));
        assert!(!file.changes("app::OtherT::b", "a.rs:7"));
    }

    #[test]
    fn only_rust_is_quoted() {
        assert_eq!(fixed("a.rs", "1;", "3;").diff[1..3], ["-    1;", "+    3;"]);
        assert_eq!(fixed(".env", "1;", "3;").diff, [""; 0]);
    }
}
