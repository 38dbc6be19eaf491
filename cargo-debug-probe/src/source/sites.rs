//! The probes in a source file, by the names that their records will have.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::find::{self, Found, ProbeKind};
use super::outline::{Function, Obstacle, SourceFile};
use super::shared::decisions;
use super::{locals, name};

/// A probed function, or a `probe!`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// A function has one in each crate that compiles it. Never empty.
    pub names: Vec<String>,
    /// For a method, what its `impl` is for. It tells apart methods of one name.
    pub header: Option<String>,
    /// Relative to the workspace root, where it is inside.
    pub path: String,
    pub line: usize,
    pub lines: RangeInclusive<usize>,
    /// What `branches` records in it, by id.
    pub decisions: Vec<Decision>,
    /// How many sites `locals` has in it, if it has that argument.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locals: Option<usize>,
    /// It is in a test, or in code that only tests use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_test: bool,
    /// It is a `probe!`. A run does not store that.
    #[serde(skip)]
    pub is_event: bool,
}

/// What a probe records of its function's body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Calls,
    Branches,
    Locals,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub kind: String,
    pub line: usize,
    pub cond: String,
    pub arms: Vec<String>,
}

impl Site {
    /// The probe that a function of this file has, or will have. `path` is the file's.
    pub fn of_function(path: &str, file: &SourceFile, function: &Function, depth: Depth) -> Self {
        Self {
            names: file.names_of(function),
            header: function.header.clone(),
            path: path.into(),
            line: function.line,
            lines: function.lines.clone(),
            decisions: if depth >= Depth::Branches {
                decisions_of(&file.text, function)
            } else {
                Vec::new()
            },
            locals: (depth == Depth::Locals).then(|| locals::of(&file.text, function).len()),
            is_test: function.is_test || file.is_only_for_tests(),
            is_event: false,
        }
    }

    pub fn of_event(path: &str, name: &str, lines: RangeInclusive<usize>) -> Self {
        Self {
            names: vec![name.into()],
            header: None,
            path: path.into(),
            line: *lines.start(),
            lines,
            decisions: Vec::new(),
            locals: None,
            is_test: false,
            is_event: true,
        }
    }

    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// What tells it from every other probe. Probes sort by it as they stand in the source.
    pub fn place(&self) -> (String, usize, Vec<String>) {
        (self.path.clone(), self.line, self.names.clone())
    }

    /// `path:line`
    pub fn at(&self) -> String {
        format!("{}:{}", self.path, self.line)
    }

    /// What a stored run keeps of this probe, to tell later whether it was there.
    pub fn inventory(&self) -> impl Iterator<Item = String> + use<> {
        let mut entries = vec![self.name().to_owned()];
        if !self.decisions.is_empty() {
            entries.push(with_branches(self.name()));
        }
        entries.extend(self.locals.map(|_| with_locals(self.name())));
        entries.into_iter()
    }
}

/// How an inventory says that a function's decisions are recorded.
pub fn with_branches(function: &str) -> String {
    format!("{function} (branches)")
}

/// The same for its locals and closures.
pub fn with_locals(function: &str) -> String {
    format!("{function} (locals)")
}

/// The `probe!` and helper calls whose event has a literal name.
pub fn events(path: &str, text: &str, found: &Found) -> Vec<Site> {
    let mut sites = Vec::new();
    for probe in &found.probes {
        let (ProbeKind::Macro | ProbeKind::HelperCall, Some(name)) = (probe.kind, &probe.name)
        else {
            continue;
        };
        let last_line = probe.line + text[probe.range.clone()].matches('\n').count();
        sites.push(Site::of_event(path, name, probe.line..=last_line));
    }
    sites
}

/// The functions that have a probe of their own, or are covered by one on an `impl`, a trait or a
/// module.
pub fn functions(path: &str, file: &SourceFile, found: &Found) -> Vec<Site> {
    let mut sites = Vec::new();
    for function in &file.outline.functions {
        let own = function.own_probe(&found.probes);
        // An attribute on a whole block passes over these functions.
        let inherited = match function.obstacle {
            Some(Obstacle::Const | Obstacle::Allocator) => None,
            _ => function.inherited_probe(&found.probes),
        };
        let Some(probe) = own.or(inherited) else {
            continue;
        };
        let words = find::words_used(&file.text[probe.range.clone()]);
        let depth = if words.contains(&"locals") {
            Depth::Locals
        } else if words.contains(&"branches") {
            Depth::Branches
        } else {
            Depth::Calls
        };
        let mut site = Site::of_function(path, file, function, depth);
        match &probe.name {
            None => {}
            Some(given) if own.is_some() => site.names = vec![given.clone()],
            Some(prefix) => site.names = vec![name::join(prefix, function.own_name())],
        }
        sites.push(site);
    }
    sites
}

fn decisions_of(text: &str, function: &Function) -> Vec<Decision> {
    let body = &text[function.body.clone()];
    let Ok(block) = syn::parse_str(body) else {
        return Vec::new();
    };
    // The body is parsed alone, so its spans count lines from its opening brace.
    let first_line = function.lines.end() - body.matches('\n').count();
    decisions::list(&block)
        .into_iter()
        .map(|decision| Decision {
            kind: decision.kind.to_owned(),
            line: first_line + decision.span.start().line - 1,
            cond: decision.cond,
            arms: decision.arms,
        })
        .collect()
}
