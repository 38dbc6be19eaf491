//! The stretches in which two versions of a function differ.

use serde::Serialize;
use similar::{Algorithm, DiffOp, DiffTag};

use super::code::{Code, Line};

const CONTEXT: usize = 2;

#[derive(Clone, Serialize)]
pub struct Hunk {
    /// The `path:line` of its first change, in the new version.
    pub at: String,
    /// Its lines as in a unified diff, without blank ones and comments.
    pub text: String,
    /// The new version's lines that differ. Where some are gone, it is the line in their place.
    #[serde(skip)]
    pub(super) changed: Vec<usize>,
}

impl Hunk {
    pub(super) fn distance_to(&self, line: usize) -> usize {
        let distances = self.changed.iter().map(|it| it.abs_diff(line));
        distances.min().unwrap_or(usize::MAX)
    }
}

/// A function with no `old` version is one hunk.
pub fn between(old: Option<&Code<'_>>, new: &Code<'_>) -> Vec<Hunk> {
    let old_lines = old.map_or(&[][..], |old| &old.lines);
    let spelled = |lines: &[Line<'_>]| Vec::from_iter(lines.iter().map(|it| it.tokens.join(" ")));
    let steps =
        similar::capture_diff_slices(Algorithm::Myers, &spelled(old_lines), &spelled(&new.lines));
    let groups = similar::group_diff_ops(steps, CONTEXT).into_iter();
    groups
        .filter_map(|group| hunk(&group, old_lines, new))
        .collect()
}

fn hunk(steps: &[DiffOp], old_lines: &[Line<'_>], new: &Code<'_>) -> Option<Hunk> {
    let mut text = String::new();
    let mut write = |sign: char, lines: &[Line<'_>]| {
        for line in lines {
            text += &format!("{sign}{}\n", line.text.trim_end());
        }
    };
    let mut changed = Vec::new();
    for step in steps {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        let new_lines = &new.lines[new_range.clone()];
        if tag == DiffTag::Equal {
            write(' ', new_lines);
            continue;
        }
        write('-', &old_lines[old_range]);
        write('+', new_lines);
        let in_their_place = new.lines.get(new_range.start).or(new.lines.last());
        let lines = in_their_place.into_iter().chain(new_lines.iter().skip(1));
        changed.extend(lines.map(|line| line.number));
    }
    Some(Hunk {
        at: format!("{}:{}", new.path, changed.first()?),
        text,
        changed,
    })
}
