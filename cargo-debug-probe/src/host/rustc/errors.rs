//! Reads where a compiler's error points.

use std::iter::successors;
use std::path::PathBuf;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

pub struct BuildError {
    pub code: Option<String>,
    pub message: String,
    /// `path:line` in the user's source, where there is one.
    pub at: Option<String>,
    /// Each file and offset that it mentions, the main one first.
    pub places: Vec<Mention>,
}

pub struct Mention {
    pub path: PathBuf,
    pub offset: usize,
    /// It is of code that a macro wrote, and placed there.
    pub is_generated: bool,
}

/// A source file that an error names.
pub struct SourcePlace {
    /// Absolute, with symlinks resolved.
    pub path: PathBuf,
    /// As messages give it.
    pub shown: String,
}

impl BuildError {
    /// `None` for a diagnostic that is no error. Places in a file that `find` does not know are
    /// left out.
    pub fn of(diagnostic: &Diagnostic, find: &dyn Fn(&str) -> Option<SourcePlace>) -> Option<Self> {
        let is_error = matches!(
            diagnostic.level,
            DiagnosticLevel::Error | DiagnosticLevel::Ice
        );
        if !is_error || diagnostic.message.starts_with("aborting due to") {
            return None;
        }
        let mut error = Self::nowhere(diagnostic.message.clone());
        error.code = diagnostic.code.as_ref().map(|code| code.code.clone());
        let mut spans: Vec<_> = diagnostic.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        spans.extend(diagnostic.children.iter().flat_map(|note| &note.spans));
        for span in spans {
            // Code that a macro wrote is traced back to where the macro was used.
            for span in successors(Some(span), |span| Some(&span.expansion.as_ref()?.span)) {
                if let Some(SourcePlace { path, shown }) = find(&span.file_name) {
                    error
                        .at
                        .get_or_insert_with(|| format!("{shown}:{}", span.line_start));
                    error.places.push(Mention {
                        path,
                        offset: span.byte_start as usize,
                        is_generated: span.expansion.is_some(),
                    });
                }
            }
        }
        Some(error)
    }

    /// An error that points at no source.
    pub fn nowhere(message: String) -> Self {
        Self {
            code: None,
            message,
            at: None,
            places: Vec::new(),
        }
    }
}
