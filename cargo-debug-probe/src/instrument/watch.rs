//! `--watch FILE:LINE=EXPR`: a `probe!` of one expression, before a statement.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use crate::exit::problem;
use crate::host::cargo::modules::real_path;
use crate::source::locals;
use crate::source::outline::SourceFile;

/// The name of each such event.
pub const EVENT: &str = "watch";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// As the user gave it.
    file: String,
    pub line: usize,
    pub expression: String,
}

impl FromStr for Watch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = || {
            let (place, expression) = text.split_once('=')?;
            let (file, line) = place.rsplit_once(':')?;
            Some((file, line.trim().parse().ok()?, expression.trim()))
        };
        let (file, line, expression) =
            parts().ok_or("expected FILE:LINE=EXPR, as in `src/db.rs:120=self.entries.len()`")?;
        // A second line would move the source below it, and a comment would swallow its own line.
        let is_one_line = !expression.contains('\n');
        let parses = |code: &str| syn::parse_str::<Expr>(code).is_ok();
        if !is_one_line || !parses(expression) || !parses(&format!("({expression})")) {
            return Err(format!(
                "`{expression}` is not a Rust expression on one line"
            ));
        }
        Ok(Self {
            file: file.into(),
            line,
            expression: expression.into(),
        })
    }
}

impl fmt::Display for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.selector(), self.expression)
    }
}

impl Watch {
    /// Selects the function that it is in.
    pub fn selector(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// The index of its file. A relative path is tried from each of the `bases`.
    pub fn file_among(&self, files: &[SourceFile], bases: &[PathBuf]) -> Result<usize> {
        let mut paths = bases
            .iter()
            .filter_map(|it| real_path(&it.join(&self.file)));
        let found = paths.find_map(|path| files.iter().position(|file| file.path == path));
        found.ok_or_else(|| {
            problem(
                format!("`--watch {self}` names no source file"),
                "give the file's path from here, or from the workspace's root",
            )
        })
    }

    /// The statement that records it. `runtime` is the path of that crate.
    pub fn statement(&self, runtime: &str) -> String {
        let Self { expression, .. } = self;
        format!("{runtime}::prelude::probe!({EVENT:?}, {expression:?} = {expression}); ")
    }

    /// Where the first statement on its line starts. It needs a thread with room to parse.
    pub fn offset_in(&self, file: &SourceFile) -> Result<usize> {
        let mut functions = file.outline.functions.iter();
        let mut starts = Starts::default();
        if let Some(function) = functions.rfind(|it| it.lines.contains(&self.line))
            && let Some(parsed) = locals::parse(&file.text, function)
        {
            starts.first_line = locals::first_line(&file.text, function);
            starts.first_offset = function.start;
            starts.visit_block(&parsed.block);
        }
        starts.by_line.get(&self.line).copied().ok_or_else(|| {
            let before = starts.by_line.range(..self.line).next_back();
            let after = starts.by_line.range(self.line..).next();
            let near = before.into_iter().chain(after);
            let near: Vec<_> = near.map(|(line, _)| line.to_string()).collect();
            problem(
                format!("`--watch {self}`: no statement starts on that line"),
                match near.is_empty() {
                    true => "name a line in a function's body".into(),
                    false => format!("the nearest start on line {}", near.join(" and ")),
                },
            )
        })
    }
}

/// The offset of the first statement on each line.
#[derive(Default)]
struct Starts {
    first_line: usize,
    first_offset: usize,
    by_line: BTreeMap<usize, usize>,
}

impl Visit<'_> for Starts {
    fn visit_stmt(&mut self, statement: &Stmt) {
        if !matches!(statement, Stmt::Item(_)) {
            let span = statement.span();
            let line = self.first_line + span.start().line - 1;
            let offset = self.first_offset + span.byte_range().start;
            self.by_line.entry(line).or_insert(offset);
            visit::visit_stmt(self, statement);
        }
    }
}
