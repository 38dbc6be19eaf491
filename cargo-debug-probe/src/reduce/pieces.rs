//! Where an input can be cut: between its lines, its tokens and its characters, and at its brackets.

use std::ops::Range;

/// How far a closing bracket looks for its opening one, among those that are still open.
const UNCLOSED_BRACKETS: usize = 8;

/// The offsets at which lines start, and the end.
pub fn line_starts(input: &[u8]) -> Vec<usize> {
    let line_ends = memchr::memchr_iter(b'\n', input).map(|offset| offset + 1);
    let mut starts: Vec<_> = [0]
        .into_iter()
        .chain(line_ends)
        .chain([input.len()])
        .collect();
    starts.dedup();
    starts
}

/// The same for characters. In what is not text, each byte is one.
pub fn character_starts(input: &[u8]) -> Vec<usize> {
    match str::from_utf8(input) {
        Ok(text) => (0..=text.len())
            .filter(|&it| text.is_char_boundary(it))
            .collect(),
        Err(_) => (0..=input.len()).collect(),
    }
}

/// The same for words, numbers, runs of white space, and each other character.
pub fn token_starts(input: &[u8]) -> Vec<usize> {
    let joins = |before: u8, after: u8| {
        (is_in_a_word(before) && is_in_a_word(after))
            || (before.is_ascii_whitespace() && after.is_ascii_whitespace())
    };
    let mut starts = character_starts(input);
    starts.retain(|&it| it == 0 || it == input.len() || !joins(input[it - 1], input[it]));
    starts
}

pub fn is_in_a_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// What lies between each two neighbouring offsets.
pub fn between(starts: &[usize]) -> impl Iterator<Item = Range<usize>> {
    starts.windows(2).map(|two| two[0]..two[1])
}

/// What a pair of brackets, quotes or tags holds.
pub struct Group {
    /// With the brackets.
    pub outer: Range<usize>,
    pub inner: Range<usize>,
    /// Those directly inside it, by their indices.
    pub children: Vec<usize>,
}

/// Each comes after its children, and the last is the whole input. A bracket with no partner is
/// plain text.
pub fn groups(input: &[u8]) -> Vec<Group> {
    let mut pairs = Vec::new();
    let mut open: Vec<(&[u8], Range<usize>)> = Vec::new();
    let mut offset = 0;
    while offset < input.len() {
        let (mark, length) = mark_at(&input[offset..]);
        let here = offset..offset + length;
        offset = here.end;
        match mark {
            Mark::Opens(name) => open.push((name, here)),
            Mark::Closes(name) => {
                let mut recent = open.iter().enumerate().rev().take(UNCLOSED_BRACKETS);
                if let Some((index, (_, opening))) = recent.find(|(_, it)| it.0 == name) {
                    pairs.push((opening.start..here.end, opening.end..here.start));
                    open.truncate(index);
                }
            }
            Mark::Encloses => pairs.push((here.clone(), here.start + 1..here.end - 1)),
            Mark::Nothing => {}
        }
    }
    pairs.push((0..input.len(), 0..input.len()));

    let mut groups = Vec::<Group>::new();
    let mut outermost = Vec::<usize>::new();
    for (outer, inner) in pairs {
        let before_it = outermost.partition_point(|&it| groups[it].outer.start < outer.start);
        let children = outermost.split_off(before_it);
        outermost.push(groups.len());
        groups.push(Group {
            outer,
            inner,
            children,
        });
    }
    groups
}

enum Mark<'a> {
    Opens(&'a [u8]),
    Closes(&'a [u8]),
    /// A whole string, or a tag with no content.
    Encloses,
    Nothing,
}

/// What the text starts with, and how long that is.
fn mark_at(text: &[u8]) -> (Mark<'_>, usize) {
    let found = match text[0] {
        b'(' | b'[' | b'{' => Some((Mark::Opens(&text[..1]), 1)),
        b')' => Some((Mark::Closes(b"("), 1)),
        b']' => Some((Mark::Closes(b"["), 1)),
        b'}' => Some((Mark::Closes(b"{"), 1)),
        b'"' => string_length(text).map(|length| (Mark::Encloses, length)),
        b'<' => tag(text),
        _ => None,
    };
    found.unwrap_or((Mark::Nothing, 1))
}

/// A quote with no partner on its line starts no string.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.get(length)? {
            b'"' => return Some(length + 1),
            b'\n' => return None,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

fn tag(text: &[u8]) -> Option<(Mark<'_>, usize)> {
    let end = 1 + memchr::memchr2(b'<', b'>', &text[1..])?;
    let inside = Some(&text[1..end]).filter(|_| text[end] == b'>')?;
    let named = inside.strip_prefix(b"/").unwrap_or(inside);
    let name = named.split(u8::is_ascii_whitespace).next()?;
    let mark = match name.first().filter(|it| it.is_ascii_alphabetic())? {
        _ if inside.starts_with(b"/") => Mark::Closes(name),
        _ if inside.ends_with(b"/") => Mark::Encloses,
        _ => Mark::Opens(name),
    };
    Some((mark, end + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_quotes_and_tags_nest_and_a_stray_one_is_text() {
        let text = r#"<a k="v">f("x)", [1) <br> <b/></a> }"#;
        let groups = groups(text.as_bytes());
        let outer: Vec<_> = groups.iter().map(|it| &text[it.outer.clone()]).collect();
        let element = text.trim_end_matches([' ', '}']);
        assert_eq!(outer, [r#""x)""#, r#"("x)", [1)"#, "<b/>", element, text]);
        assert_eq!(groups[3].children, [1, 2]);
    }
}
