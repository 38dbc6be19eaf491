//! What `inspect` found: a call's source with its values, or the origin of one value.

mod listing;
mod origin;

use std::collections::HashMap;
use std::fmt;

use serde::{Serialize, Serializer};

pub use self::listing::note_text;
pub use self::origin::{Traced, link_words};
use crate::host::console::Message;
use crate::inspect::Ending;
use crate::inspect::listing::{Listing, ValueAt};
use crate::source::body::Lines;
use crate::text::limit::Limit;
use crate::trace::address::{Address, definer};

/// Of the values that one name takes on one line, JSON has this many of the first and of the last.
/// The same goes for the callees.
const AT_AN_END: usize = 10;

pub struct Inspected<'a> {
    pub listing: &'a Listing,
    /// The most bytes of text.
    pub limit: Limit,
    pub lines: Option<Lines>,
}

impl Message for Inspected<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        listing::write(self, out)
    }
}

/// The keys of the JSON, which `docs/reference/inspect.md` describes.
#[derive(Serialize)]
pub struct Summary<'a> {
    function: &'a str,
    call: &'a Address,
    at: String,
    calls: u32,
    caller: Option<&'a Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spawned_by: Option<&'a Address>,
    callees: Vec<&'a Address>,
    ending: Option<&'a Ending>,
    values: Vec<&'a ValueAt>,
    not_run: Vec<usize>,
    omitted: usize,
}

impl Inspected<'_> {
    fn takes(&self, line: usize) -> bool {
        self.lines
            .as_ref()
            .is_none_or(|lines| lines.contains(&line))
    }

    fn summary(&self) -> Summary<'_> {
        let listing = self.listing;
        let asked = listing.values.iter().filter(|it| self.takes(it.line));
        let values = self.ends_of_each(asked.clone(), |it| (it.line, &it.name));
        let callees = self.ends_of_each(listing.callees.iter(), |it| (0, &it.function));
        let left_out = asked.count() - values.len() + listing.callees.len() - callees.len();
        let not_run = listing.rows.iter().filter(|row| !row.may_have_run);
        Summary {
            function: definer(&listing.call.function),
            call: &listing.call,
            at: format!("{}:{}", listing.path, listing.line),
            calls: listing.calls,
            caller: listing.caller.as_ref(),
            spawned_by: listing.spawned_by.as_ref(),
            callees,
            ending: listing.ending.as_ref(),
            values,
            not_run: not_run.map(|row| row.number).collect(),
            omitted: left_out + listing.unread,
        }
    }

    /// The first and the last of the items that have each key.
    fn ends_of_each<'a, T>(
        &self,
        items: impl Iterator<Item = &'a T> + Clone,
        key: fn(&'a T) -> (usize, &'a String),
    ) -> Vec<&'a T> {
        let mut counts = HashMap::<_, (usize, usize)>::new();
        for item in items.clone() {
            counts.entry(key(item)).or_default().1 += 1;
        }
        let is_at_an_end = |item: &&'a T| {
            let (seen, all) = counts.entry(key(item)).or_default();
            *seen += 1;
            self.limit.is_all() || *seen <= AT_AN_END || *seen + AT_AN_END > *all
        };
        items.filter(is_at_an_end).collect()
    }
}

impl Serialize for Inspected<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.summary().serialize(serializer)
    }
}

/// How many bytes a text has without its colours.
pub(super) fn size(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(str::len).sum()
}
