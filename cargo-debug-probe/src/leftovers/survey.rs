//! Everything of ours that was found in a tree of files: what `check` reports and `strip` removes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::source::find::{self, Found, Probe};
use crate::source::manifest::Entry;
use crate::source::text::line_around;

/// All paths are absolute.
#[derive(Debug, Default)]
pub struct Survey {
    /// Only the files that hold probes.
    pub sources: Vec<Source>,
    pub manifests: Vec<Wired>,
    pub lockfiles: Vec<Wired>,
    /// Whether files that `allow` names need the dependency, so that it stays in `Cargo.lock`.
    pub dependency_is_allowed: bool,
    pub logs: Vec<Log>,
    /// New `.jsonl` files that are not provably logs.
    pub other_jsonl: Vec<PathBuf>,
    /// Our own folders.
    pub folders: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// If not, `text` is only near enough to search.
    pub is_utf8: bool,
    pub found: Found,
}

/// A manifest or a lockfile that names the runtime.
#[derive(Debug)]
pub struct Wired {
    pub path: PathBuf,
    pub text: String,
    pub is_utf8: bool,
    /// The names that the workspace's root manifest gives the runtime.
    pub inherited: Vec<String>,
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub struct Log {
    pub path: PathBuf,
    /// If not, it is taken for a log because of `--all-jsonl`.
    pub proven: bool,
    /// The commit that added it, if a later one removed or replaced it.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Attribute,
    Macro,
    Import,
    Helper,
    HelperCall,
    Dependency,
    Lock,
    Log,
    Jsonl,
    State,
}

#[derive(Clone, Debug, Serialize)]
pub struct Leftover {
    pub path: String,
    pub line: usize,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Its first line, and its bytes in that line.
    #[serde(skip)]
    pub excerpt: Option<(String, Range<usize>)>,
}

/// How a path is printed.
pub type Shown<'a> = &'a dyn Fn(&Path) -> String;

impl Survey {
    pub fn leftovers(&self, shown: Shown) -> Vec<Leftover> {
        let mut all = Vec::new();
        for source in &self.sources {
            all.extend(
                source
                    .found
                    .probes
                    .iter()
                    .map(|probe| source.leftover(probe, shown)),
            );
        }
        for (files, kind) in [
            (&self.manifests, Kind::Dependency),
            (&self.lockfiles, Kind::Lock),
        ] {
            for Wired {
                path,
                text,
                entries,
                ..
            } in files
            {
                all.extend(
                    entries
                        .iter()
                        .map(|entry| in_text(shown(path), entry.line, kind, text, &entry.range)),
                );
            }
        }
        let whole = |path, kind, commit| Leftover {
            path: shown(path),
            line: 1,
            kind,
            commit,
            excerpt: None,
        };
        for Log {
            path,
            proven,
            commit,
        } in &self.logs
        {
            all.push(whole(
                path,
                if *proven { Kind::Log } else { Kind::Jsonl },
                commit.clone(),
            ));
        }
        all.extend(
            self.folders
                .iter()
                .map(|path| whole(path, Kind::State, None)),
        );
        all
    }

    /// A log outside all workspaces is within reach of each, and counts for the first.
    pub fn forget_logs_in(&mut self, earlier: &Self) {
        self.logs
            .retain(|log| earlier.logs.iter().all(|known| known.path != log.path));
        self.other_jsonl
            .retain(|path| !earlier.other_jsonl.contains(path));
    }

    pub fn has_code(&self) -> bool {
        !(self.sources.is_empty() && self.manifests.is_empty() && self.lockfiles.is_empty())
    }

    pub fn is_clean(&self) -> bool {
        !self.has_code() && self.logs.is_empty() && self.folders.is_empty()
    }
}

impl Source {
    pub fn leftover(&self, probe: &Probe, shown: Shown) -> Leftover {
        let kind = match probe.kind {
            find::Kind::Attribute => Kind::Attribute,
            find::Kind::Macro => Kind::Macro,
            find::Kind::Import => Kind::Import,
            find::Kind::Helper => Kind::Helper,
            find::Kind::HelperCall => Kind::HelperCall,
        };
        in_text(
            shown(&self.path),
            probe.line,
            kind,
            &self.text,
            &probe.range,
        )
    }
}

fn in_text(path: String, line: usize, kind: Kind, text: &str, range: &Range<usize>) -> Leftover {
    let around = line_around(text, range.start);
    let shown = text[around.clone()].trim_end();
    let within = |offset: usize| (offset - around.start).min(shown.len());
    let excerpt = Some((shown.to_owned(), within(range.start)..within(range.end)));
    Leftover {
        path,
        line,
        kind,
        commit: None,
        excerpt,
    }
}

/// Bytes in any encoding, near enough to text to be searched: without a BOM, and without the zero
/// bytes of UTF-16.
pub fn near_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches(['\u{feff}', char::REPLACEMENT_CHARACTER])
        .replace('\0', "")
}

/// How much of a file [`is_debug_log`] should be given.
pub const LOG_HEAD: u64 = 256 * 1024;

pub fn is_jsonl(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
}

#[derive(PartialEq)]
enum Line {
    Process,
    Event,
    /// JSON, but somebody's data.
    Data,
    Torn,
}

/// Whether a file that starts so is provably a debug log.
///
/// It has our `process` record with nobody's data before it, or it is named `debug-*.jsonl` and
/// holds events, or it is a log that `show` wrote out as a page or a trace.
pub fn is_debug_log(path: &Path, head: &[u8]) -> bool {
    let head = near_text(head);
    if is_export(&head) {
        return true;
    }
    let lines = || {
        head.lines()
            .filter(|line| !line.trim().is_empty())
            .map(classify)
    };
    let precedes_process =
        |line: &Line| *line == Line::Event || (*line == Line::Torn && is_jsonl(path));
    if lines().find(|line| !precedes_process(line)) == Some(Line::Process) {
        return true;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !(name.starts_with("debug-") && is_jsonl(path)) {
        return false;
    }
    let count = |kind| lines().filter(|line| *line == kind).count();
    count(Line::Event) > count(Line::Data)
        || (name == "debug-difficult-bug.jsonl" && count(Line::Data) == 0)
}

/// What a page or a trace from `show` names as its maker, before any logged value.
pub const EXPORTER: &str = "cargo debug-probe show";

fn is_export(head: &str) -> bool {
    let page = format!("<meta name=\"generator\" content=\"{EXPORTER}\">");
    let is_page =
        head.starts_with("<!doctype html>") && head.lines().take(5).any(|line| line == page);
    is_page || head.starts_with(&format!("{{\"generator\":\"{EXPORTER}\","))
}

fn classify(line: &str) -> Line {
    let Ok(record) = serde_json::from_str::<Value>(line) else {
        return Line::Torn;
    };
    if record["kind"] == "process"
        && record["format"]
            .as_str()
            .is_some_and(|it| it.starts_with("debug-probe/"))
    {
        Line::Process
    } else if ["ts", "event", "data"]
        .iter()
        .all(|key| record.get(key).is_some())
    {
        Line::Event
    } else {
        Line::Data
    }
}
