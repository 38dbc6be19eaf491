//! Splits a name into its words, in any case and style.

pub fn has_words(name: &str) -> bool {
    words(name).next().is_some()
}

/// Whether the last words of a name are those of `listed`, in any case and style.
pub fn ends_with(name: &str, listed: &str) -> bool {
    let extra = words(name).count().checked_sub(words(listed).count());
    extra.is_some_and(|extra| {
        words(name)
            .skip(extra)
            .zip(words(listed))
            .all(|(a, b)| a.eq_ignore_ascii_case(b))
    })
}

/// The runs of letters in `snake_case`, `camelCase`, `kebab-case` or `APIKey`.
pub fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let mut rest = name.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(is_letter)?..];
        let starts_word = |at: usize| {
            let before_lower = rest.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            rest[at].is_ascii_uppercase() && (rest[at - 1].is_ascii_lowercase() || before_lower)
        };
        let end = (1..rest.len())
            .find(|&at| !is_letter(&rest[at]) || starts_word(at))
            .unwrap_or(rest.len());
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word)
    })
}

/// The end of a word in lower case, on the stack: this runs for every field of every `Debug` text.
#[derive(Clone, Copy, Default)]
pub struct Word {
    bytes: [u8; 16],
    length: usize,
}

impl Word {
    #[inline]
    pub fn new(word: &[u8]) -> Self {
        let mut bytes = [0; 16];
        let end = &word[word.len().saturating_sub(bytes.len())..];
        for (to, from) in bytes.iter_mut().zip(end) {
            *to = from.to_ascii_lowercase();
        }
        Self {
            bytes,
            length: end.len(),
        }
    }

    #[inline]
    pub fn get(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}
