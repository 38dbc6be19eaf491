//! The origin of a value, with each step below the one that it explains.

use std::fmt::{self, Write};

use serde::Serialize;

use super::{Inspected, Summary, size};
use crate::host::console::Message;
use crate::inspect::origin::{Hop, Link, Origin};
use crate::text::limit::Limit;
use crate::text::style::{BOLD, DIM, NOTE, WARN};
use crate::text::{clip, inert};
use crate::trace::record::Json;
use crate::trace::value::shown;

const VALUE_WIDTH: usize = 70;
const SOURCE_WIDTH: usize = 90;

#[derive(Serialize)]
pub struct Traced<'a> {
    #[serde(flatten)]
    call: Summary<'a>,
    origin: &'a [Hop],
    /// The limit ended the walk.
    origin_is_cut: bool,
    #[serde(skip)]
    limit: Limit,
}

impl<'a> Traced<'a> {
    pub fn new(inspected: &'a Inspected<'a>, origin: &'a Origin) -> Self {
        Self {
            call: inspected.summary(),
            origin: &origin.hops,
            origin_is_cut: origin.is_cut,
            limit: inspected.limit,
        }
    }

    /// Writes the nearest `count` hops.
    fn write(&self, count: usize, out: &mut String) -> fmt::Result {
        let hops = &self.origin[..count];
        let mut pending = vec![(0, 0)];
        while let Some((index, depth)) = pending.pop() {
            self.write_hop(&hops[index], depth, out)?;
            let causes = (0..count).filter(|&cause| hops[cause].explains == Some(index));
            let causes: Vec<_> = causes.collect();
            // A plain chain needs no indentation.
            let depth = depth + usize::from(causes.len() > 1 || depth > 0);
            pending.extend(causes.into_iter().rev().map(|cause| (cause, depth)));
        }
        if self.origin_is_cut || count < self.origin.len() {
            writeln!(
                out,
                "{DIM}the trail goes on: `--limit 0` follows all of it{DIM:#}"
            )?;
        }
        Ok(())
    }

    fn write_hop(&self, hop: &Hop, depth: usize, out: &mut String) -> fmt::Result {
        let indent = "  ".repeat(depth);
        let arrow = if hop.explains.is_some() { "← " } else { "" };
        let width = if self.limit.is_all() {
            usize::MAX
        } else {
            VALUE_WIDTH
        };
        let value = shown(Json::from_raw(&hop.value.to_string()), width);
        let (sign, remark) = link_words(hop.how);
        let style = if hop.how == Link::EqualValue {
            WARN
        } else {
            DIM
        };
        writeln!(
            out,
            "{indent}{arrow}{NOTE}{}{NOTE:#} {sign} {BOLD}{}{BOLD:#}  {style}{remark}{style:#} {}",
            inert(&clip(&hop.name, width)),
            inert(&value),
            inert(&hop.call.short()),
        )?;
        let file = hop.at.rsplit('/').next().unwrap_or_default();
        let source = clip(&hop.source, SOURCE_WIDTH);
        writeln!(
            out,
            "{indent}    {DIM}{}{DIM:#}  {}",
            inert(file),
            inert(&source)
        )?;
        if let Some(doubt) = &hop.doubt {
            writeln!(out, "{indent}    {WARN}doubt{WARN:#}: {doubt}")?;
        }
        let mut ends = hop.ends.iter();
        ends.try_for_each(|why| writeln!(out, "{indent}    {DIM}ends: {}{DIM:#}", inert(why)))
    }
}

/// The sign between a hop's name and its value, and the words that stand before its call.
pub fn link_words(how: Link) -> (&'static str, &'static str) {
    match how {
        Link::Argument => ("=", "an argument of"),
        Link::Binding | Link::Use => ("=", "in"),
        Link::Assignment => ("=", "assigned in"),
        Link::Change => ("=", "changed in"),
        Link::Result => ("=", "the result of"),
        Link::Decision => ("→", "decided in"),
        Link::EqualValue => ("=", "only an equal value, in"),
    }
}

impl Message for Traced<'_> {
    fn human(&self, out: &mut String) -> fmt::Result {
        let mut text = String::new();
        for count in (1..=self.origin.len()).rev() {
            text.clear();
            self.write(count, &mut text)?;
            if size(&text) <= self.limit.most() {
                break;
            }
        }
        out.write_str(&text)
    }
}
