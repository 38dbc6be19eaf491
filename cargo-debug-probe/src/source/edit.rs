//! Edits as values: splices in a text, and the changes to files that make up a plan.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::PathBuf;

use similar::TextDiff;

/// New text in place of a range of bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }
}

/// Makes the splices, given in any order, and keeps every other byte.
///
/// A splice that lies inside another is dropped with the text around it, and deletions that overlap
/// join.
pub fn splice(text: &str, mut splices: Vec<Splice>) -> String {
    // At one offset, an insertion comes first, and then the longest replacement.
    splices
        .sort_by_key(|Splice { range, .. }| (range.start, !range.is_empty(), Reverse(range.end)));
    let mut out = String::with_capacity(text.len());
    let mut done = 0;
    for Splice { range, text: new } in splices {
        let is_inside_another = range.start < done && range.end <= done;
        if is_inside_another {
            continue;
        }
        out.push_str(&text[done..range.start.max(done)]);
        out.push_str(&new);
        done = range.end;
    }
    out + &text[done..]
}

/// Where an offset of the spliced text is in the original. One inside a splice moves to its start.
/// The splices must not overlap.
pub fn offset_before(mut offset: usize, mut splices: Vec<Splice>) -> usize {
    splices.sort_by_key(|splice| splice.range.start);
    for Splice { range, text } in splices {
        if offset < range.start + text.len() {
            return offset.min(range.start);
        }
        offset = offset + range.len() - text.len();
    }
    offset
}

/// One file's part in a plan. A plan is a list of these, in the order in which they are safe to
/// make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Absolute.
    pub path: PathBuf,
    /// What the plan was made from; `None` where there was no file.
    pub before: Option<String>,
    /// `None` deletes the file.
    pub after: Option<String>,
}

impl Change {
    /// The change from one text to another, where they differ.
    pub fn rewrite(path: impl Into<PathBuf>, before: &str, after: String) -> Option<Self> {
        (before != after).then(|| Self {
            path: path.into(),
            before: Some(before.to_owned()),
            after: Some(after),
        })
    }

    /// The change as a unified diff that `git apply` takes. The diff calls the file `name`.
    pub fn diff(&self, name: &str) -> String {
        let header = |text: &Option<String>, prefix: &str| match text {
            // The tab tells `patch` where a name with spaces ends.
            Some(_) if name.contains(' ') => format!("{prefix}/{name}\t"),
            Some(_) => format!("{prefix}/{name}"),
            None => "/dev/null".to_owned(),
        };
        let before = self.before.as_deref().unwrap_or_default();
        let after = self.after.as_deref().unwrap_or_default();
        TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&header(&self.before, "a"), &header(&self.after, "b"))
            .to_string()
    }

    /// The change that takes this one back.
    pub fn reversed(self) -> Self {
        Self {
            path: self.path,
            before: self.after,
            after: self.before,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splices_apply_in_any_order_and_may_nest_or_overlap() {
        assert_eq!(
            splice(
                "abcdef",
                vec![Splice::insert(6, "!"), Splice::replace(0..1, "A")]
            ),
            "Abcdef!"
        );
        assert_eq!(
            splice(
                "abcdef",
                vec![Splice::replace(2..3, "x"), Splice::replace(1..5, "-")]
            ),
            "a-f"
        );
        assert_eq!(
            splice("abcdef", vec![Splice::delete(1..3), Splice::delete(2..5)]),
            "af"
        );
        assert_eq!(
            splice("abc", vec![Splice::delete(1..2), Splice::insert(1, "x")]),
            "axc"
        );
    }
}
