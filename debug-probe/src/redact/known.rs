//! The secrets that have been redacted so far, so that each stays hidden when it is passed on under
//! another name. Looking one up takes no lock.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::sys::Slot;

/// A secret is filed under this many of its first bytes. A shorter one would be found everywhere.
const PREFIX: usize = 4;
/// So would a shorter number.
const SHORTEST_NUMBER: usize = 6;
/// A shorter one counts only as a word of its own.
const SHORTEST_INSIDE_A_WORD: usize = 10;
const LONGEST: usize = 2048;
/// How many are remembered. They are never freed.
const MOST: usize = 4096;
const LIST_BITS: u32 = 12;

pub struct Known {
    lists: Slot<Vec<Slot<Entry>>>,
    count: AtomicUsize,
}

struct Entry {
    secret: Box<[u8]>,
    next: Slot<Entry>,
}

impl Known {
    pub const fn new() -> Self {
        Self {
            lists: Slot::new(),
            count: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lists.get().is_none()
    }

    pub fn remember(&self, secret: &str) {
        let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
        let shortest = if is_number { SHORTEST_NUMBER } else { PREFIX };
        if !(shortest..=LONGEST).contains(&secret.len()) {
            return;
        }
        self.add(secret.as_bytes());
        if secret.contains(['"', '\\', '\n', '\t']) {
            // This is how it reads inside `Debug` text.
            let quoted = format!("{secret:?}");
            self.add(&quoted.as_bytes()[1..quoted.len() - 1]);
        }
    }

    fn add(&self, secret: &[u8]) {
        let new_lists = || (0..1 << LIST_BITS).map(|_| Slot::new()).collect();
        let lists = self
            .lists
            .get()
            .unwrap_or_else(|| self.lists.fill(new_lists()));
        let Some(mut place) = list_of(lists, secret) else {
            return;
        };
        loop {
            let entry = match place.get() {
                Some(entry) => entry,
                None if self.count.fetch_add(1, Ordering::Relaxed) >= MOST => return,
                None => place.fill(Entry {
                    secret: secret.into(),
                    next: Slot::new(),
                }),
            };
            if *entry.secret == *secret {
                return;
            }
            place = &entry.next;
        }
    }

    /// The first secret that starts at one of these offsets; of several, the longest.
    #[inline]
    pub fn starting_in(&self, text: &[u8], mut offsets: Range<usize>) -> Option<Range<usize>> {
        let lists = self.lists.get()?;
        offsets.find_map(|start| {
            let first = list_of(lists, text.get(start..)?)?.get();
            std::iter::successors(first, |entry| entry.next.get())
                .filter(|entry| text[start..].starts_with(&entry.secret))
                .map(|entry| start..start + entry.secret.len())
                .filter(|found| found.len() >= SHORTEST_INSIDE_A_WORD || stands_alone(text, found))
                .max_by_key(|found| found.end)
        })
    }
}

fn list_of<'a>(lists: &'a [Slot<Entry>], text: &[u8]) -> Option<&'a Slot<Entry>> {
    /// 2^32 divided by the golden ratio, which spreads each bit over the higher ones.
    const SPREAD: u32 = 0x9e37_79b9;
    let prefix = u32::from_le_bytes(text.get(..PREFIX)?.try_into().ok()?);
    lists.get((prefix.wrapping_mul(SPREAD) >> (u32::BITS - LIST_BITS)) as usize)
}

fn stands_alone(text: &[u8], found: &Range<usize>) -> bool {
    let joins = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let before = &text[..found.start];
    let follows_escape = matches!(before, [.., b'\\', b'n' | b'r' | b't']);
    (follows_escape || !joins(before.last())) && !joins(text.get(found.end))
}
