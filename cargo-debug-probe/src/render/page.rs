//! A run as one self-contained web page. Logged text and source reach it as JSON, and its scripts
//! only ever set text.

mod calls;
mod rows;

use std::fmt;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::calls::Call;
use self::rows::Rows;
use super::failure::short_place;
use super::why;
use crate::explain::Answer;
use crate::page::Page;
use crate::text::style::unstyled;
use crate::text::time::duration;
use crate::text::{count, inert, shell};
use crate::trace::read::Reading;

const MARKUP: &str = include_str!("page/assets/page.html");
const STYLE: &str = include_str!("page/assets/page.css");
const SCRIPTS: [&str; 7] = [
    include_str!("page/assets/run.js"),
    include_str!("page/assets/search.js"),
    include_str!("page/assets/summary.js"),
    include_str!("page/assets/tree.js"),
    include_str!("page/assets/timeline.js"),
    include_str!("page/assets/details.js"),
    include_str!("page/assets/main.js"),
];

/// What `run.js` reads.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PageData<'a> {
    title: String,
    facts: String,
    warnings: Vec<String>,
    files: &'a [String],
    /// What `inspect --run` takes for this log, as a word for the shell.
    run_argument: Option<String>,
    verdict: Option<Verdict>,
    focus: Option<usize>,
    #[serde(flatten)]
    rows: Rows,
    /// By their rows.
    calls: FxHashMap<usize, Call>,
    texts: Vec<String>,
}

/// What `why` says.
#[derive(Serialize)]
struct Verdict {
    failure: String,
    suspects: Vec<Suspect>,
    notes: String,
}

#[derive(Serialize)]
struct Suspect {
    function: String,
    at: String,
    reason: String,
    row: Option<usize>,
    /// Those that support the suspicion, the most telling first.
    lines: Vec<usize>,
}

/// Each name, place and line of source once, since many rows and calls share them.
#[derive(Default)]
struct Texts {
    all: Vec<String>,
    indexes: FxHashMap<String, Text>,
}

/// An index into the texts.
#[derive(Clone, Copy, Serialize)]
struct Text(usize);

impl Texts {
    fn add(&mut self, text: &str) -> Text {
        if let Some(&known) = self.indexes.get(text) {
            return known;
        }
        let index = Text(self.all.len());
        self.all.push(printable(text));
        self.indexes.insert(text.into(), index);
        index
    }
}

pub fn html(page: &Page<'_>) -> Result<String> {
    // With no `<` in it, nothing in the data can end its element or open a comment.
    let data = serde_json::to_string(&PageData::of(page)?)?.replace('<', "\\u003c");
    let script = SCRIPTS.join("\n");
    Ok(format!(
        "{MARKUP}<style>\n{STYLE}</style>\n\
         <script id=\"run\" type=\"application/json\">{data}</script>\n\
         <script>\n\"use strict\";\n{script}</script>\n"
    ))
}

impl<'a> PageData<'a> {
    fn of(page: &Page<'a>) -> Result<Self> {
        let reading = page.view.reading;
        let mut texts = Texts::default();
        let failed = page.answer.filter(|answer| answer.failure.is_some());
        Ok(Self {
            title: page.log.label.replace('`', ""),
            facts: facts(reading),
            warnings: reading.warnings().collect(),
            files: &reading.files,
            run_argument: match &page.log.files[..] {
                [only] => Some(shell::quoted(&only.name)),
                _ => None,
            },
            verdict: failed.map(|it| Verdict::of(it, page)).transpose()?,
            focus: page.focus,
            rows: Rows::of(page, &mut texts),
            calls: calls::by_row(page, &mut texts),
            texts: texts.all,
        })
    }
}

impl Verdict {
    fn of(answer: &Answer, page: &Page<'_>) -> Result<Self, fmt::Error> {
        let mut failure = String::new();
        why::write_failure(answer, why::RICHEST, &mut failure)?;
        let mut notes = String::new();
        why::write_notes(answer, &mut notes)?;
        let suspects = answer.suspects.iter().map(|suspect| Suspect {
            function: printable(&suspect.function),
            at: printable(short_place(&suspect.at)),
            reason: suspect.reason.clone(),
            row: page.row_of(&suspect.call),
            // The page opens at the first, and a closing brace would show nothing of the function.
            lines: (suspect.lines.iter().filter(|line| line.source != "}"))
                .map(|line| line.line)
                .collect(),
        });
        Ok(Self {
            failure: unstyled(failure.trim()),
            suspects: suspects.collect(),
            notes: unstyled(notes.trim()),
        })
    }
}

fn facts(reading: &Reading) -> String {
    let records = count(reading.records as usize, "record");
    let processes = count(reading.processes.len(), "process");
    let (first, last) = reading.span().unwrap_or_default();
    let length = duration(last.since(first));
    format!("{records} from {processes}, {length} from {first}")
}

fn printable(text: &str) -> String {
    inert(text).into_owned()
}
