//! A call's source with its values, in as much detail as fits the limit.

use std::fmt::{self, Write};

use super::{Inspected, size};
use crate::inspect::Ending;
use crate::inspect::listing::{Listing, Note, Row, Shown};
use crate::render::show;
use crate::text::style::{BAD, BOLD, DIM, NOTE};
use crate::text::{clip, count, inert};
use crate::trace::record::{Json, Outcome};
use crate::trace::value::shown;

/// Notes start at this column, or after a longer line.
const NOTES_FROM: usize = 44;
/// Notes that would go past this column each get a line of their own.
const LINE_WIDTH: usize = 140;

#[derive(Clone, Copy)]
struct Detail {
    /// The characters of one value.
    width: usize,
    /// How many of a line's first values are shown, and how many of its last.
    at_an_end: usize,
    rows: Rows,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rows {
    All,
    ThatMayHaveRun,
    WithNotes,
    /// The first, and those that have this many of the newest notes.
    Newest(usize),
}

const WHOLE: Detail = Detail {
    width: usize::MAX / 4,
    at_an_end: usize::MAX / 4,
    rows: Rows::All,
};

/// From the richest to the barest.
fn details(rows: usize) -> impl Iterator<Item = Detail> {
    let first = [
        (200, 5, Rows::All),
        (90, 3, Rows::All),
        (90, 3, Rows::ThatMayHaveRun),
        (60, 3, Rows::WithNotes),
        (40, 2, Rows::WithNotes),
    ];
    let fewer = (0..rows).rev().map(|rows| (30, 2, Rows::Newest(rows)));
    let all = first.into_iter().chain(fewer);
    all.map(|(width, at_an_end, rows)| Detail {
        width,
        at_an_end,
        rows,
    })
}

pub fn write(inspected: &Inspected<'_>, out: &mut String) -> fmt::Result {
    let listing = inspected.listing;
    let rows = listing
        .rows
        .iter()
        .filter(|row| inspected.takes(row.number));
    let rows: Vec<_> = rows.collect();
    if inspected.limit.is_all() {
        return Printer::new(listing, WHOLE, out).write(&rows);
    }
    let mut text = String::new();
    for detail in details(rows.iter().filter(|row| !row.notes.is_empty()).count()) {
        text.clear();
        Printer::new(listing, detail, &mut text).write(&rows)?;
        if size(&text) <= inspected.limit.most() {
            break;
        }
    }
    out.write_str(&text)
}

/// One note by itself, for a place where lines can wrap.
pub fn note_text(listing: &Listing, note: &Note) -> String {
    let detail = Detail {
        width: 200,
        at_an_end: 5,
        rows: Rows::All,
    };
    Printer::new(listing, detail, &mut String::new()).note(note)
}

struct Printer<'a> {
    listing: &'a Listing,
    detail: Detail,
    out: &'a mut String,
    /// Something has been left out.
    is_cut: bool,
}

impl<'a> Printer<'a> {
    fn new(listing: &'a Listing, detail: Detail, out: &'a mut String) -> Self {
        Self {
            listing,
            detail,
            out,
            is_cut: listing.unread > 0,
        }
    }

    fn write(mut self, rows: &[&Row]) -> fmt::Result {
        self.heading()?;
        let margin = rows.last().map_or(1, |row| row.number.to_string().len());
        let indents = rows.iter().filter(|row| !row.text.trim().is_empty());
        let indent = indents.map(|row| row.text.len() - row.text.trim_start().len());
        let indent = indent.min().unwrap_or(0);
        let shown = self.shown_rows(rows);
        let marked: Vec<_> = rows.iter().zip(shown).collect();
        for stretch in marked.chunk_by(|a, b| a.1 == b.1) {
            if stretch[0].1 {
                for (row, _) in stretch {
                    self.row(row, margin, indent)?;
                }
            } else {
                let has_run = stretch.iter().any(|(row, _)| row.may_have_run);
                let remark = if has_run { "" } else { " (not run)" };
                writeln!(self.out, "{DIM}{:>margin$} ⋮{remark}{DIM:#}", "")?;
                self.is_cut = true;
            }
        }
        self.footer()
    }

    fn heading(&mut self) -> fmt::Result {
        let Listing {
            call, calls, line, ..
        } = self.listing;
        let call = call.to_string();
        let path = inert(&self.listing.path);
        writeln!(
            self.out,
            "{BOLD}{}{BOLD:#} of {calls}  {DIM}{path}:{line}{DIM:#}",
            inert(&call)
        )?;
        if let Some(spawner) = &self.listing.spawned_by {
            writeln!(self.out, "spawned by {}", inert(&spawner.short()))?;
        }
        if let Some(caller) = &self.listing.caller {
            writeln!(self.out, "called by {}", inert(&caller.short()))?;
        }
        if let Some(test) = &self.listing.test {
            writeln!(self.out, "in the test {}", inert(test))?;
        }
        writeln!(self.out)
    }

    fn shown_rows(&self, rows: &[&Row]) -> Vec<bool> {
        let noted = rows.iter().filter(|row| !row.notes.is_empty());
        let mut times: Vec<_> = noted.map(|row| row.last_seen).collect();
        times.sort_unstable();
        let is_shown = |(index, row): (usize, &&Row)| match self.detail.rows {
            Rows::All => true,
            Rows::ThatMayHaveRun => row.may_have_run && !row.text.trim_start().starts_with("//"),
            Rows::WithNotes => index == 0 || !row.notes.is_empty(),
            Rows::Newest(count) => {
                let oldest = times.get(times.len() - count);
                index == 0
                    || (!row.notes.is_empty() && oldest.is_some_and(|it| row.last_seen >= *it))
            }
        };
        rows.iter().enumerate().map(is_shown).collect()
    }

    fn row(&mut self, row: &Row, margin: usize, indent: usize) -> fmt::Result {
        let Row { number, .. } = row;
        let mut text = row
            .text
            .get(indent..)
            .unwrap_or_default()
            .replace('\t', "    ");
        if self.detail.rows >= Rows::WithNotes {
            let depth = text.len() - text.trim_start().len();
            text = " ".repeat(depth / 4) + &clip(text.trim_start(), 2 * NOTES_FROM);
        }
        let text = inert(text.trim_end());
        if !row.may_have_run {
            return writeln!(self.out, "{DIM}{number:>margin$} · {text}{DIM:#}");
        }
        write!(self.out, "{DIM}{number:>margin$} |{DIM:#} {text}")?;
        let notes: Vec<_> = row.notes.iter().map(|note| self.note(note)).collect();
        let used = text.chars().count();
        let gap = match self.detail.rows {
            Rows::All => NOTES_FROM.saturating_sub(used).max(2),
            _ => 2,
        };
        let joined = notes.join("  ");
        if notes.is_empty() {
            writeln!(self.out)
        } else if used + gap + size(&joined) <= LINE_WIDTH || notes.len() == 1 {
            writeln!(self.out, "{:gap$}{DIM}//{DIM:#} {joined}", "")
        } else {
            writeln!(self.out)?;
            let mut notes = notes.iter();
            notes
                .try_for_each(|note| writeln!(self.out, "{DIM}{:margin$} |   //{DIM:#} {note}", ""))
        }
    }

    fn note(&mut self, note: &Note) -> String {
        let width = self.detail.width;
        match note {
            // The last turns wait in memory, where the end of the process may have found them.
            Note::Turns { ran, .. } if self.listing.ending.is_none() => {
                format!("at least {}", count(*ran as usize, "turn"))
            }
            Note::Turns { ran, logged } if ran == logged => count(*ran as usize, "turn"),
            Note::Turns { ran, logged } => format!("{ran} turns, {logged} of them here"),
            Note::Values { name, values, .. } => {
                let text = |value: &Shown, width| match value {
                    Shown::Whole(json) => shown(Json::from_raw(json), width),
                    Shown::Field(text) => clip(text, width).into_owned(),
                };
                // The first and the last are the likeliest to matter.
                let texts = values.iter().map(|value| {
                    let is_at_an_end = [values.first(), values.last()].contains(&Some(value));
                    text(value, if is_at_an_end { width } else { width / 3 })
                });
                let texts = self.folded(texts.collect());
                format!("{NOTE}{}{NOTE:#} = {texts}", inert(&clip(name, width)))
            }
            Note::Arms(arms) => {
                // Brackets keep the alternatives of one pattern apart from the next turn's.
                let text = |arm: &String| match clip(arm, width / 2) {
                    arm if arm.contains(" | ") && arms.len() > 1 => format!("({arm})"),
                    arm => arm.into_owned(),
                };
                let arms = arms.iter().map(text);
                format!("→ {}", self.folded(arms.collect()))
            }
            Note::Calls(calls) => {
                let texts = calls.iter().enumerate().map(|(index, (address, ending))| {
                    let name = match index {
                        0 => address.short(),
                        _ => format!("#{}", address.number),
                    };
                    match answer(ending.as_ref(), width / 2) {
                        answer if answer.is_empty() => name,
                        answer => format!("{name} → {answer}"),
                    }
                });
                self.folded(texts.collect())
            }
            Note::Ended(ending) => {
                let text = answer(Some(ending), width.max(LINE_WIDTH));
                self.is_cut |= text.contains('…');
                match ending.outcome {
                    Outcome::Panic => format!("{BAD}{}{BAD:#}", inert(&text)),
                    _ => format!("{BOLD}returns{BOLD:#} {}", inert(&text)),
                }
            }
        }
    }

    /// A line's values in turn. Repeats are counted, and the middle of a long list is left out.
    fn folded(&mut self, texts: Vec<String>) -> String {
        let runs = texts.chunk_by(|a, b| a == b).map(|run| match run.len() {
            1 => run[0].clone(),
            times => format!("{} ×{times}", run[0]),
        });
        let mut runs: Vec<_> = runs.collect();
        let at_an_end = self.detail.at_an_end;
        if runs.len() > 2 * at_an_end + 1 {
            runs.splice(at_an_end..runs.len() - at_an_end, ["…".to_owned()]);
        }
        let text = runs.join(", ");
        self.is_cut |= text.contains('…');
        inert(&text).into_owned()
    }

    fn footer(&mut self) -> fmt::Result {
        let listing = self.listing;
        let mut lines = Vec::new();
        let most = self.detail.at_an_end.saturating_mul(2);
        for note in listing.elsewhere.iter().take(most) {
            lines.push(format!("also: {}", self.note(note)));
        }
        self.is_cut |= listing.elsewhere.len() > most;
        match &listing.ending {
            None => lines.push(format!("{BAD}it never returned{BAD:#}")),
            Some(Ending {
                panic_at: Some(at), ..
            }) => lines.push(format!("the panic began at {}", inert(at))),
            Some(ending) if ending.outcome == Outcome::Cancelled => {
                lines.push("it was cancelled".into())
            }
            Some(_) => {}
        }
        if listing.rows.iter().any(|row| !row.may_have_run) && self.detail.rows == Rows::All {
            lines.push(format!("{DIM}lines with `·` did not run{DIM:#}"));
        }
        if listing.unread > 0 {
            let records = count(listing.unread, "record");
            lines.push(format!(
                "{DIM}{records} in the middle of the call were not read{DIM:#}"
            ));
        }
        if self.is_cut && self.detail.width < WHOLE.width {
            lines.push(format!(
                "{DIM}for more: `--lines FIRST-LAST`, or `--limit 0` for all{DIM:#}"
            ));
        }
        if !lines.is_empty() {
            writeln!(self.out, "\n{}", lines.join("\n"))?;
        }
        Ok(())
    }
}

/// How a call ended: `Ok(3)`, `panicked: oops`. Empty for one that returned nothing.
fn answer(ending: Option<&Ending>, width: usize) -> String {
    match ending {
        Some(ending) => show::answer(Some(ending.outcome), ending.answer(), width),
        None => "never returned".into(),
    }
}
