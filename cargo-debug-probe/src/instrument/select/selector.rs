//! One selector from the command line, and the functions that it fits.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobMatcher};

use super::backtrace::without_generics;
use crate::exit::problem;
use crate::source::outline::{Function, SourceFile};
use crate::text::glob::Glob;

pub struct Selector {
    text: String,
    kind: Kind,
}

enum Kind {
    /// A file or a folder, and perhaps a line in the file.
    Place(PathBuf, Option<usize>),
    /// A glob over files, relative to any of some folders.
    Files(GlobMatcher, Vec<PathBuf>),
    /// Neighbouring parts of a path, as `::server::Handler::`.
    Name(String),
    /// A glob over a path, or over its last parts.
    Names(Glob),
}

impl Selector {
    /// A file name is tried under each of `bases`, through `locate`, which gives the real path of
    /// one that exists.
    pub fn parse(
        text: &str,
        bases: &[PathBuf],
        files: &[SourceFile],
        locate: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Result<Self> {
        let (file, line) = match text.split_once(".rs:") {
            Some((stem, rest)) => (
                &text[..stem.len() + 3],
                rest.split(':').next().and_then(|line| line.parse().ok()),
            ),
            None => (text, None),
        };
        let found = bases
            .iter()
            .filter(|_| !text.is_empty())
            .find_map(|base| locate(&base.join(file)));
        let holds_source = |place: &PathBuf| files.iter().any(|file| file.path.starts_with(place));
        let is_file_name =
            file.contains(['/', '\\']) || file.ends_with(".rs") || file.starts_with('.');
        let is_glob = text.contains(['*', '?', '{']) || text.contains('[') && !text.contains("]::");
        let not_a_glob = |error: globset::Error| {
            problem(
                format!("`{text}` is not a glob: {}", error.kind()),
                "write one such as '*::Db::*'",
            )
        };
        let name = text.replace("r#", "");
        let kind = match found {
            Some(place) if is_file_name || holds_source(&place) => Kind::Place(place, line),
            _ if is_file_name => {
                let glob = GlobBuilder::new(text.trim_start_matches("./"))
                    .literal_separator(true)
                    .build();
                Kind::Files(glob.map_err(not_a_glob)?.compile_matcher(), bases.to_vec())
            }
            _ if is_glob => Kind::Names(Glob::strict(&name).map_err(not_a_glob)?),
            _ => Kind::Name(format!(
                "::{}::",
                without_generics(name.trim_end_matches("()"))
                    .trim_matches(':')
                    .replace('-', "_")
            )),
        };
        Ok(Self {
            text: text.to_owned(),
            kind,
        })
    }

    pub fn names_files(&self) -> bool {
        matches!(self.kind, Kind::Place(..) | Kind::Files(..))
    }

    /// Whether it takes in the whole file.
    pub fn covers(&self, file: &SourceFile) -> bool {
        match &self.kind {
            Kind::Place(place, _) => file.path.starts_with(place),
            Kind::Files(glob, bases) => {
                let mut names = bases
                    .iter()
                    .filter_map(|base| file.path.strip_prefix(base).ok())
                    .chain([&*file.path]);
                names.any(|name| name.ancestors().any(|place| glob.is_match(place)))
            }
            Kind::Name(_) | Kind::Names(_) => file
                .mounts
                .iter()
                .any(|mount| self.fits(&format!("{}::", mount.module))),
        }
    }

    pub fn matches(&self, (file, function): (&SourceFile, &Function)) -> bool {
        match &self.kind {
            Kind::Place(_, Some(line)) => self.covers(file) && function.lines.contains(line),
            Kind::Place(..) | Kind::Files(..) => self.covers(file),
            Kind::Names(_) if self.text == "*" => true,
            Kind::Name(_) | Kind::Names(_) => {
                let name = function.path.rsplit("::").next().unwrap_or_default();
                let by_trait = function
                    .implements
                    .iter()
                    .map(|of| format!("_::{of}::{name}"));
                file.paths(function)
                    .chain(by_trait)
                    .any(|path| self.fits(&path))
            }
        }
    }

    fn fits(&self, path: &str) -> bool {
        let from_root = format!("crate{}", &path[path.find("::").unwrap_or(path.len())..]);
        match &self.kind {
            Kind::Name(name) => [path, &from_root]
                .iter()
                .any(|path| format!("::{path}::").contains(name)),
            Kind::Names(glob) => glob.matches(path) || glob.matches(&from_root),
            Kind::Place(..) | Kind::Files(..) => false,
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
