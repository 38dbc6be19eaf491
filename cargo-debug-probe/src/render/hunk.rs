//! What was edited in a suspect function.

use std::fmt::{self, Write};

use super::failure::short_place;
use crate::source::counterparts::Hunk;
use crate::text::limit::Limit;
use crate::text::style::{BAD, BOLD, DIM, GOOD};
use crate::text::{clip, count, inert};

const WIDTH: usize = 80;

pub fn write(hunk: &Hunk, limit: Limit, out: &mut String) -> fmt::Result {
    writeln!(
        out,
        "\n{BOLD}edited{BOLD:#} at {}",
        inert(short_place(&hunk.at))
    )?;
    let signed = hunk.text.lines().filter_map(|it| it.split_at_checked(1));
    let lines: Vec<_> = signed.collect();
    let indents = lines
        .iter()
        .map(|(_, it)| it.len() - it.trim_start_matches([' ', '\t']).len());
    let indent = indents.min().unwrap_or(0);
    for &(sign, text) in lines.iter().take(limit.most()) {
        let style = match sign {
            "-" => BAD,
            "+" => GOOD,
            _ => DIM,
        };
        let text = clip(&text[indent..], WIDTH).replace('\t', "    ");
        writeln!(out, "  {style}{sign} {}{style:#}", inert(&text))?;
    }
    match limit.hidden(lines.len()) {
        0 => Ok(()),
        more => writeln!(out, "  {DIM}and {}{DIM:#}", count(more, "more line")),
    }
}
