//! Everything of ours that was found in a tree of files: what `check` reports and `strip` removes.

pub mod debug_log;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::source::find::{Found, Probe, ProbeKind};
use crate::source::manifest::Mention;
use crate::source::text::line_around;

/// All paths are absolute.
#[derive(Default)]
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
    /// Why git could not tell which of the logs are committed.
    pub git_failure: Option<String>,
}

pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// If not, `text` can be searched but must not be written back.
    pub is_utf8: bool,
    pub found: Found,
}

/// A manifest or a lockfile that names the runtime.
pub struct Wired {
    pub path: PathBuf,
    pub text: String,
    pub is_utf8: bool,
    /// The names that the workspace's root manifest gives the runtime.
    pub inherited: Vec<String>,
    pub mentions: Vec<Mention>,
}

pub struct Log {
    pub path: PathBuf,
    /// If not, it is taken for a log because of `--all-jsonl`.
    pub proven: bool,
    /// The commit that added it, if a later one removed or replaced it.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LeftoverKind {
    Attribute,
    Macro,
    Import,
    Helper,
    HelperCall,
    Dependency,
    Lock,
    Log,
    /// A new `.jsonl` file that is not provably a log.
    Jsonl,
    /// One of our own folders.
    State,
}

#[derive(Clone, Serialize)]
pub struct Leftover {
    pub path: String,
    pub line: usize,
    pub kind: LeftoverKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// The first line of a leftover.
#[derive(Clone)]
pub struct Excerpt {
    pub line: String,
    /// The leftover's bytes in that line.
    pub span: Range<usize>,
}

impl Survey {
    /// `shown` gives the name to print for a path.
    pub fn leftovers(&self, shown: &dyn Fn(&Path) -> String) -> Vec<Leftover> {
        let mut all = Vec::new();
        for source in &self.sources {
            for probe in &source.found.probes {
                all.push(source.leftover(probe, shown(&source.path)));
            }
        }
        for (files, kind) in [
            (&self.manifests, LeftoverKind::Dependency),
            (&self.lockfiles, LeftoverKind::Lock),
        ] {
            for file in files {
                for mention in &file.mentions {
                    all.push(Leftover {
                        line: mention.line,
                        excerpt: Some(Excerpt::of(&file.text, &mention.range)),
                        ..Leftover::whole_file(shown(&file.path), kind)
                    });
                }
            }
        }
        for log in &self.logs {
            let kind = if log.proven {
                LeftoverKind::Log
            } else {
                LeftoverKind::Jsonl
            };
            all.push(Leftover {
                commit: log.commit.clone(),
                ..Leftover::whole_file(shown(&log.path), kind)
            });
        }
        for folder in &self.folders {
            all.push(Leftover::whole_file(shown(folder), LeftoverKind::State));
        }
        all
    }

    /// The paths of the logs and of the other `.jsonl` files.
    pub fn possible_logs(&self) -> Vec<PathBuf> {
        let logs = self.logs.iter().map(|log| &log.path);
        logs.chain(&self.other_jsonl).cloned().collect()
    }

    /// Forgets the logs, and the other `.jsonl` files, whose paths `forget` accepts.
    pub fn forget_files(&mut self, forget: &dyn Fn(&Path) -> bool) {
        self.logs.retain(|log| !forget(&log.path));
        self.other_jsonl.retain(|path| !forget(path));
    }

    /// Each workspace finds a log that lies outside all of them. It counts only for the first.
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
    pub fn has(&self, kind: ProbeKind) -> bool {
        self.found.probes.iter().any(|probe| probe.kind == kind)
    }

    /// One of this file's probes. `path` is the name to print for the file.
    pub fn leftover(&self, probe: &Probe, path: String) -> Leftover {
        let kind = match probe.kind {
            ProbeKind::Attribute => LeftoverKind::Attribute,
            ProbeKind::Macro => LeftoverKind::Macro,
            ProbeKind::Import => LeftoverKind::Import,
            ProbeKind::Helper => LeftoverKind::Helper,
            ProbeKind::HelperCall => LeftoverKind::HelperCall,
        };
        Leftover {
            line: probe.line,
            excerpt: Some(Excerpt::of(&self.text, &probe.range)),
            ..Leftover::whole_file(path, kind)
        }
    }
}

impl Leftover {
    fn whole_file(path: String, kind: LeftoverKind) -> Self {
        Self {
            path,
            line: 1,
            kind,
            commit: None,
            excerpt: None,
        }
    }
}

impl Excerpt {
    fn of(text: &str, range: &Range<usize>) -> Self {
        let around = line_around(text, range.start);
        let line = text[around.clone()].trim_end();
        let in_line = |offset: usize| (offset - around.start).min(line.len());
        Self {
            line: line.to_owned(),
            span: in_line(range.start)..in_line(range.end),
        }
    }
}

/// Bytes in any encoding, as text that is good enough to search: without a BOM, and without the
/// zero bytes of UTF-16.
pub fn searchable_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches(['\u{feff}', char::REPLACEMENT_CHARACTER])
        .replace('\0', "")
}
