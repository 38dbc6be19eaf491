//! The ways in which an input is made smaller. Each lists its edits from the input's start on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::pieces::{self, Group, between};
use super::records;

type ListOfSize = fn(&[u8], usize) -> Vec<Edit>;
type List = fn(&[u8]) -> Vec<Edit>;

/// Each of these takes about `size` bytes out at a time. They are tried in this order.
pub const BY_SIZE: [ListOfSize; 6] = [
    whole_records,
    lines,
    outer_groups,
    items,
    tokens,
    characters,
];
/// These are for an input from which those take no more. The cheapest is first.
pub const LAST: [List; 8] = [
    brackets,
    headings,
    pairs_of_groups,
    repeated_tokens,
    stretches,
    plainer_characters,
    pairs_of_characters,
    shorter_stretches,
];

/// `stretches` lists about this many edits at most.
const MOST_STRETCHES: usize = 600;
const MOST_INSERTIONS: usize = 32;
/// The edits that grow with the square of the length are for inputs up to this many characters, or
/// this many groups side by side.
const FEW_CHARACTERS: usize = 24;
const FEW_GROUPS: usize = 12;

/// Ranges in order, each with the bytes that take its place.
pub struct Edit(Vec<(Range<usize>, Vec<u8>)>);

impl Edit {
    fn delete(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self::replace(ranges, b"")
    }

    fn replace(ranges: impl IntoIterator<Item = Range<usize>>, with: &[u8]) -> Self {
        Self(ranges.into_iter().map(|it| (it, with.to_vec())).collect())
    }

    pub fn apply(&self, input: &[u8]) -> Vec<u8> {
        let mut output = Vec::with_capacity(input.len());
        let mut done = 0;
        for (range, with) in &self.0 {
            output.extend_from_slice(&input[done..range.start]);
            output.extend_from_slice(with);
            done = range.end;
        }
        output.extend_from_slice(&input[done..]);
        output
    }

    /// How many bytes of the input it touches.
    pub fn extent(&self) -> usize {
        self.0.iter().map(|(range, _)| range.len()).sum()
    }
}

pub fn everything(input: &[u8]) -> Vec<Edit> {
    vec![Edit::delete(Some(0..input.len()))]
}

/// These make it one character longer. The characters are the first that the original has.
pub fn insertions(input: &[u8], original: &[u8]) -> Vec<Edit> {
    let places = pieces::character_starts(input);
    let mut seen = BTreeSet::new();
    let letters = (original.iter()).filter(|&&byte| byte.is_ascii() && seen.insert(byte));
    let everywhere = |&letter: &u8| {
        let from_the_end = places.iter().rev();
        from_the_end.map(move |&place| Edit::replace(Some(place..place), &[letter]))
    };
    letters.flat_map(everywhere).take(MOST_INSERTIONS).collect()
}

fn whole_records(input: &[u8], size: usize) -> Vec<Edit> {
    deletions(chunks(&records::starts(input), size))
}

fn lines(input: &[u8], size: usize) -> Vec<Edit> {
    deletions(chunks(&pieces::line_starts(input), size))
}

fn tokens(input: &[u8], size: usize) -> Vec<Edit> {
    deletions(chunks(&pieces::token_starts(input), size))
}

fn characters(input: &[u8], size: usize) -> Vec<Edit> {
    deletions(chunks(&pieces::character_starts(input), size))
}

/// Puts a group in the place of the one around it.
fn outer_groups(input: &[u8], size: usize) -> Vec<Edit> {
    let groups = pieces::groups(input);
    let mut edits = Vec::new();
    for group in groups.iter().rev() {
        let children = group.children.iter().map(|&index| &groups[index]);
        if let Some(largest) = children.max_by_key(|it| it.outer.len())
            && group.outer.len() >= size
        {
            let (around, kept) = (&group.outer, &largest.outer);
            edits.push(Edit::delete([
                around.start..kept.start,
                kept.end..around.end,
            ]));
        }
    }
    edits
}

/// Takes neighbouring items out of a group, so that its brackets stay balanced.
fn items(input: &[u8], size: usize) -> Vec<Edit> {
    let groups = pieces::groups(input);
    let mut ranges = Vec::new();
    for group in groups.iter().rev().filter(|it| it.inner.len() >= size) {
        for mut chunk in chunks(&item_starts(input, group, &groups), size) {
            // A list may not end with a comma.
            if chunk.end == group.inner.end && input[..chunk.start].ends_with(b",") {
                chunk.start -= 1;
            }
            ranges.push(chunk);
        }
    }
    deletions(ranges)
}

/// Items end at commas, if the group has any of its own. Otherwise they end with a line, a
/// statement or a block.
fn item_starts(input: &[u8], group: &Group, groups: &[Group]) -> Vec<usize> {
    let mut after_commas = Vec::new();
    let mut others = Vec::new();
    let mut children = group
        .children
        .iter()
        .map(|&it| &groups[it].outer)
        .peekable();
    let mut offset = group.inner.start;
    while offset < group.inner.end {
        let child = children.next_if(|child| child.start == offset);
        offset = child.map_or(offset + 1, |child| child.end);
        match input[offset - 1] {
            b',' => after_commas.push(offset),
            b'\n' | b';' => others.push(offset),
            b'}' | b'>' if child.is_some() => others.push(offset),
            _ => {}
        }
    }
    let is_a_list = 4 * after_commas.len() > others.len();
    let mut starts = if is_a_list { after_commas } else { others };
    starts.insert(0, group.inner.start);
    starts.push(group.inner.end);
    starts.dedup();
    starts
}

/// Takes out a group's two brackets, or the whole of it.
fn brackets(input: &[u8]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Group { outer, inner, .. } in pieces::groups(input) {
        edits.push(Edit::delete([
            outer.start..inner.start,
            inner.end..outer.end,
        ]));
        edits.push(Edit::delete([outer]));
    }
    edits
}

/// Takes out a group's brackets with all that leads up to them, as in `mod m { … }`.
fn headings(input: &[u8]) -> Vec<Edit> {
    let groups = pieces::groups(input);
    let mut edits = Vec::new();
    for parent in &groups {
        for Group { outer, inner, .. } in parent.children.iter().map(|&it| &groups[it]) {
            let heading = parent.inner.start..inner.start;
            edits.push(Edit::delete([heading, inner.end..outer.end]));
        }
    }
    edits
}

/// Some groups can go only together, as a template's `{% if … %}` and `{% endif %}` do.
fn pairs_of_groups(input: &[u8]) -> Vec<Edit> {
    let groups = pieces::groups(input);
    let small = groups.iter().filter(|it| it.children.len() <= FEW_GROUPS);
    let children =
        |parent: &Group| Vec::from_iter(parent.children.iter().map(|&it| groups[it].outer.clone()));
    small.flat_map(|parent| pairs(&children(parent))).collect()
}

/// Takes out or shortens a token wherever it stands, since a name may have to match another.
fn repeated_tokens(input: &[u8]) -> Vec<Edit> {
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for token in between(&pieces::token_starts(input)) {
        places.entry(&input[token.clone()]).or_default().push(token);
    }
    let mut edits = Vec::new();
    for (token, places) in places {
        edits.push(Edit::delete(places.clone()));
        if token.len() > 1 {
            let first = &token[..usize::from(token[0].is_ascii())];
            let shorter = [first, b"a", b"0"].into_iter();
            edits.extend(shorter.map(|it| Edit::replace(places.clone(), it)));
        }
    }
    edits
}

/// Takes out the characters between any two places, or as many of the short stretches as is cheap.
fn stretches(input: &[u8]) -> Vec<Edit> {
    let mut ranges = Vec::new();
    for starts in [pieces::token_starts(input), pieces::character_starts(input)] {
        let longest = (MOST_STRETCHES / starts.len()).max(3);
        for (index, &start) in starts.iter().enumerate() {
            let ends = starts[index + 1..].iter().take(longest).rev();
            ranges.extend(ends.map(|&end| start..end));
        }
    }
    deletions(ranges)
}

/// A plainer character may let others go, as a lower length or count does.
fn plainer_characters(input: &[u8]) -> Vec<Edit> {
    let is_text = str::from_utf8(input).is_ok();
    let mut edits = Vec::new();
    for place in between(&pieces::character_starts(input)) {
        let plainer: &[&[u8]] = match input[place.start] {
            _ if place.len() > 1 => &[b"a", "\u{80}".as_bytes(), "\u{800}".as_bytes()],
            _ if !is_text => &[&[0], &[1]],
            b'1'..=b'9' => &[b"0"],
            _ => &[],
        };
        edits.extend(plainer.iter().map(|it| Edit::replace([place.clone()], it)));
    }
    edits
}

/// Some characters can go only together, as two quotes do.
fn pairs_of_characters(input: &[u8]) -> Vec<Edit> {
    let all: Vec<_> = between(&pieces::character_starts(input)).collect();
    match all.len() {
        ..=FEW_CHARACTERS => pairs(&all),
        _ => Vec::new(),
    }
}

/// Takes out each two of these.
fn pairs(all: &[Range<usize>]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, first) in all.iter().enumerate() {
        let pair = |second: &Range<usize>| Edit::delete([first.clone(), second.clone()]);
        edits.extend(all[index + 1..].iter().map(pair));
    }
    edits
}

/// Puts one character in the place of several.
fn shorter_stretches(input: &[u8]) -> Vec<Edit> {
    let starts = pieces::character_starts(input);
    let mut edits = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        for &end in starts.iter().skip(index + 2).take(2) {
            let shorter = [b"0", b"a"].into_iter();
            edits.extend(shorter.map(|it| Edit::replace(Some(start..end), it)));
        }
    }
    edits.retain(|_| starts.len() <= 2 * FEW_CHARACTERS);
    edits
}

/// Joins neighbouring pieces until each chunk has `size` bytes. A last one may have half of that, and
/// a piece that has as many stands alone.
fn chunks(starts: &[usize], size: usize) -> Vec<Range<usize>> {
    let mut chunks = Vec::new();
    let mut start = starts[0];
    for (index, &end) in starts.iter().enumerate().skip(1) {
        let least = if index + 1 == starts.len() {
            size / 2
        } else {
            size
        };
        if end - starts[index - 1] >= size {
            start = starts[index - 1];
        }
        if end - start >= least {
            chunks.push(start..end);
            start = end;
        }
    }
    chunks
}

fn deletions(ranges: Vec<Range<usize>>) -> Vec<Edit> {
    ranges.into_iter().map(|it| Edit::delete([it])).collect()
}
