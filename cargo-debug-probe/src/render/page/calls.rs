//! The calls that the page can show as source, with the origins of their values.
//!
//! There are many lines, notes and hops, so each is an array. `details.js` names its items.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Text, Texts};
use crate::inspect::batch::ListedCall;
use crate::inspect::listing::{self, Source};
use crate::inspect::origin::{self, Origin};
use crate::page::Page;
use crate::render::failure::short_place;
use crate::render::inspect::{link_words, note_text};
use crate::text::count;
use crate::text::style::unstyled;
use crate::trace::record::Json;
use crate::trace::value::shown;

const VALUE_WIDTH: usize = 120;

#[derive(Serialize)]
pub struct Call {
    lines: Vec<Line>,
    /// What belongs to no line, and what the reader should know of the source.
    remarks: Vec<Text>,
}

/// Its number, its source, whether it may have run, and what happened on it.
#[derive(Serialize)]
struct Line(usize, Text, bool, Vec<Note>);

/// Its text, and where a click on it leads.
#[derive(Serialize)]
struct Note(Text, Option<Lead>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Lead {
    /// The row of a callee.
    Row(usize),
    #[serde(rename_all = "camelCase")]
    Origin { hops: Vec<Hop>, is_cut: bool },
    /// The name of a value whose origin there was no room for.
    Unfollowed(Text),
}

/// The hop that it explains; its name with its value; how it got that; its call, and that call's
/// row; its line, with that line's source; and any doubt or end of the trail.
#[derive(Serialize)]
struct Hop(
    Option<usize>,
    Text,
    Text,
    Text,
    Option<usize>,
    usize,
    Text,
    Vec<Text>,
);

pub(super) fn by_row(page: &Page<'_>, texts: &mut Texts) -> FxHashMap<usize, Call> {
    let mut writer = Writer { page, texts };
    let with_its_row = |call: &ListedCall| {
        let row = page.row_of(&call.listing.call)?;
        Some((row, writer.call(call)))
    };
    page.calls.iter().filter_map(with_its_row).collect()
}

struct Writer<'a> {
    page: &'a Page<'a>,
    texts: &'a mut Texts,
}

impl Writer<'_> {
    fn call(&mut self, call: &ListedCall) -> Call {
        let listing = &call.listing;
        let elsewhere = listing.elsewhere.iter();
        let mut remarks: Vec<_> = elsewhere
            .map(|note| format!("Also: {}", unstyled(&note_text(listing, note))))
            .collect();
        let path = short_place(&listing.path);
        match listing.source {
            Source::Kept => {}
            Source::Current => {
                remarks.push(format!(
                    "The run did not keep {path}. This is how it is now."
                ));
            }
            Source::Missing => {
                remarks.push(format!("{path} is gone, or no longer has this function."));
            }
        }
        if listing.unread > 0 {
            let records = count(listing.unread, "record");
            remarks.push(format!("{records} in the middle are only in the tree."));
        }
        Call {
            lines: (listing.rows.iter().map(|row| self.line(call, row))).collect(),
            remarks: remarks.iter().map(|it| self.texts.add(it)).collect(),
        }
    }

    fn line(&mut self, call: &ListedCall, row: &listing::Row) -> Line {
        let mut notes = Vec::new();
        for (index, note) in row.notes.iter().enumerate() {
            let lead = match (note, call.origins.get(&(row.number, index))) {
                (_, Some(origin)) => Some(self.origin(origin)),
                (listing::Note::Calls(calls), None) => {
                    let last = calls.last().and_then(|(call, _)| self.page.row_of(call));
                    last.map(Lead::Row)
                }
                (listing::Note::Values { name, .. }, None) => {
                    Some(Lead::Unfollowed(self.texts.add(name)))
                }
                (_, None) => None,
            };
            let text = unstyled(&note_text(&call.listing, note));
            notes.push(Note(self.texts.add(&text), lead));
        }
        let source = self.texts.add(row.text.replace('\t', "    ").trim_end());
        Line(row.number, source, row.may_have_run, notes)
    }

    fn origin(&mut self, origin: &Origin) -> Lead {
        Lead::Origin {
            hops: origin.hops.iter().map(|hop| self.hop(hop)).collect(),
            is_cut: origin.is_cut,
        }
    }

    fn hop(&mut self, hop: &origin::Hop) -> Hop {
        let value = shown(Json::from_raw(&hop.value.to_string()), VALUE_WIDTH);
        let (sign, how) = link_words(hop.how);
        let doubt = hop.doubt.iter().map(|doubt| format!("doubt: {doubt}"));
        let remarks = doubt.chain(hop.ends.iter().map(|why| format!("ends: {why}")));
        let remarks = remarks.map(|remark| self.texts.add(&remark)).collect();
        Hop(
            hop.explains,
            self.texts.add(&format!("{} {sign} {value}", hop.name)),
            self.texts.add(how),
            self.texts.add(&hop.call.short()),
            self.page.row_of(&hop.call),
            hop.line,
            self.texts.add(&hop.source),
            remarks,
        )
    }
}
