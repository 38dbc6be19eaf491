//! The probes in a source file, by the names that their records will have.

use std::ops::RangeInclusive;

use super::find::{self, Found, Kind, Probe};
use super::outline::{Function, Obstacle, SourceFile};

debug_probe::__private::__decisions_module!();

/// A probed function, or a `probe!`.
#[derive(Clone, Debug)]
pub struct Site {
    /// A function has one in each crate that compiles it. Never empty.
    pub names: Vec<String>,
    /// Relative to the workspace root.
    pub path: String,
    pub line: usize,
    pub lines: RangeInclusive<usize>,
    /// What `branches` records in it, by id.
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub kind: &'static str,
    pub line: usize,
    pub cond: String,
    pub arms: Vec<String>,
}

impl Site {
    pub fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// What a stored run keeps of this probe, to tell later whether it was there.
    pub fn inventory(&self) -> impl Iterator<Item = String> + use<> {
        let branches = (!self.decisions.is_empty()).then(|| format!("{} (branches)", self.name()));
        [self.name().to_owned()].into_iter().chain(branches)
    }
}

/// The `probe!` and helper calls whose event is written out.
pub fn events<'a>(
    path: &'a str,
    text: &'a str,
    found: &'a Found,
) -> impl Iterator<Item = Site> + 'a {
    found
        .probes
        .iter()
        .filter(|probe| matches!(probe.kind, Kind::Macro | Kind::HelperCall))
        .filter_map(move |probe| {
            let lines = probe.line..=probe.line + text[probe.range.clone()].matches('\n').count();
            Some(Site {
                names: vec![probe.name.clone()?],
                path: path.into(),
                line: probe.line,
                lines,
                decisions: vec![],
            })
        })
}

/// The functions that have a probe of their own, or are covered by one on an `impl`, a trait or a
/// module.
pub fn functions<'a>(
    path: &'a str,
    file: &'a SourceFile,
    found: &'a Found,
) -> impl Iterator<Item = Site> + 'a {
    let attributes: Vec<_> = found
        .probes
        .iter()
        .filter(|probe| probe.kind == Kind::Attribute)
        .collect();
    file.outline.functions.iter().filter_map(move |function| {
        let within = |place: &std::ops::Range<usize>| {
            let first = attributes.partition_point(|probe| probe.range.start < place.start);
            attributes
                .get(first)
                .copied()
                .filter(|probe| place.contains(&probe.range.start))
        };
        let own = within(&function.attributes());
        let coverable = !matches!(
            function.obstacle,
            Some(Obstacle::Const | Obstacle::Allocator)
        );
        let innermost = function
            .covered_by
            .iter()
            .filter_map(within)
            .max_by_key(|probe| probe.range.start);
        let probe = own.or(innermost.filter(|_| coverable))?;
        let names = match (&probe.name, function.path.rsplit("::").next()) {
            (Some(prefix), Some(method)) if own.is_none() => vec![format!("{prefix}::{method}")],
            (Some(name), _) => vec![name.clone()],
            (None, _) => file.paths(function).collect(),
        };
        let decisions = decisions_of(&file.text, function, probe);
        Some(Site {
            names,
            path: path.into(),
            line: function.line,
            lines: function.lines.clone(),
            decisions,
        })
    })
}

fn decisions_of(text: &str, function: &Function, probe: &Probe) -> Vec<Decision> {
    if !find::words_used(&text[probe.range.clone()]).contains(&"branches") {
        return Vec::new();
    }
    let body = &text[function.body.clone()];
    let Ok(block) = syn::parse_str(body) else {
        return Vec::new();
    };
    let first_line = function.lines.end() - body.matches('\n').count();
    let listed = decisions::list(&block).into_iter();
    listed
        .map(|d| Decision {
            kind: d.kind,
            line: first_line + d.span.start().line - 1,
            cond: d.cond,
            arms: d.arms,
        })
        .collect()
}
