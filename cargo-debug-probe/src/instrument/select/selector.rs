//! One selector from the command line, and the functions that it matches.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobMatcher};

use crate::exit::problem;
use crate::host::cargo::modules::real_path;
use crate::source::name;
use crate::source::outline::{Function, SourceFile};
use crate::text::glob::Glob;

pub struct Selector {
    text: String,
    pattern: Pattern,
}

enum Pattern {
    Everything,
    /// A file or a folder, and perhaps a line in the file.
    Place {
        path: PathBuf,
        line: Option<usize>,
    },
    /// A glob over files, relative to any of some folders.
    Files {
        glob: GlobMatcher,
        bases: Vec<PathBuf>,
    },
    /// Neighbouring parts of a name, as `::server::Handler::`.
    Parts(String),
    /// A glob over a name, or over its last parts.
    Names(Glob),
}

impl Selector {
    pub fn everything() -> Self {
        Self {
            text: "*".to_owned(),
            pattern: Pattern::Everything,
        }
    }

    /// A relative path is tried under each of `bases`.
    pub fn parse(text: &str, bases: &[PathBuf], files: &[SourceFile]) -> Result<Self> {
        let pattern = Pattern::parse(text, bases, files).map_err(|error| {
            problem(
                format!("`{text}` is not a glob: {}", error.kind()),
                "write one such as '*::Db::*'",
            )
        })?;
        Ok(Self {
            text: text.to_owned(),
            pattern,
        })
    }

    pub fn names_files(&self) -> bool {
        matches!(self.pattern, Pattern::Place { .. } | Pattern::Files { .. })
    }

    /// The file or the folder that it names.
    pub fn place(&self) -> Option<&Path> {
        match &self.pattern {
            Pattern::Place { path, .. } => Some(path),
            _ => None,
        }
    }

    /// Whether it names this file or its module, or something that holds them.
    pub fn covers(&self, file: &SourceFile) -> bool {
        match &self.pattern {
            Pattern::Everything => true,
            Pattern::Place { path, .. } => file.path.starts_with(path),
            Pattern::Files { glob, bases } => {
                let is_within = |path: &Path| path.ancestors().any(|place| glob.is_match(place));
                let is_within_from = |base| file.path.strip_prefix(base).is_ok_and(is_within);
                bases.iter().any(is_within_from) || is_within(&file.path)
            }
            Pattern::Parts(_) | Pattern::Names(_) => {
                let mut mounts = file.mounts.iter();
                mounts.any(|mount| self.matches_name(&name::join(&mount.module, "")))
            }
        }
    }

    pub fn matches(&self, file: &SourceFile, function: &Function) -> bool {
        match &self.pattern {
            Pattern::Place {
                line: Some(line), ..
            } => self.covers(file) && function.lines.contains(line),
            Pattern::Everything | Pattern::Place { .. } | Pattern::Files { .. } => {
                self.covers(file)
            }
            Pattern::Parts(_) | Pattern::Names(_) => {
                let mut names = file.names_of(function);
                // A method also answers to `Trait::method`. The `_` stands for the trait's crate.
                if let Some(implemented) = &function.implements {
                    names.push(format!("_::{implemented}::{}", function.own_name()));
                }
                names.iter().any(|name| self.matches_name(name))
            }
        }
    }

    /// The user may write `crate` for the first part of a name.
    fn matches_name(&self, full_name: &str) -> bool {
        let from_root = format!("crate{}", &full_name[name::crate_of(full_name).len()..]);
        let mut spellings = [full_name, &from_root].into_iter();
        match &self.pattern {
            Pattern::Everything => true,
            Pattern::Parts(parts) => spellings.any(|name| format!("::{name}::").contains(parts)),
            Pattern::Names(glob) => spellings.any(|name| glob.matches(name)),
            Pattern::Place { .. } | Pattern::Files { .. } => false,
        }
    }
}

impl Pattern {
    fn parse(text: &str, bases: &[PathBuf], files: &[SourceFile]) -> Result<Self, globset::Error> {
        if text == "*" {
            return Ok(Self::Everything);
        }
        let (file, line) = split_line(text);
        let looks_like_path =
            file.contains(['/', '\\']) || file.ends_with(".rs") || file.starts_with('.');
        if !text.is_empty()
            && let Some(path) = bases.iter().find_map(|base| real_path(&base.join(file)))
        {
            // A bare word such as `db` means the folder of that name only if it holds source.
            if looks_like_path || files.iter().any(|file| file.path.starts_with(&path)) {
                return Ok(Self::Place { path, line });
            }
        }
        if looks_like_path {
            let glob = GlobBuilder::new(text.trim_start_matches("./"))
                .literal_separator(true)
                .build()?;
            return Ok(Self::Files {
                glob: glob.compile_matcher(),
                bases: bases.to_vec(),
            });
        }

        let written = text.replace("r#", "");
        // The brackets of `[T]::len` are part of a name.
        let has_class = text.contains('[') && !text.contains("]::");
        if has_class || text.contains(['*', '?', '{']) {
            return Glob::strict(&written).map(Self::Names);
        }
        // A package's name stands for its crate's.
        let parts = name::of_symbol(written.trim_end_matches("()")).replace('-', "_");
        Ok(Self::Parts(format!("::{}::", parts.trim_matches(':'))))
    }
}

/// The file and the line of `src/db.rs:12` or `src/db.rs:12:5`.
fn split_line(text: &str) -> (&str, Option<usize>) {
    let Some((stem, position)) = text.split_once(".rs:") else {
        return (text, None);
    };
    let line = position.split(':').next().unwrap_or_default();
    (&text[..stem.len() + ".rs".len()], line.parse().ok())
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
