//! The probes and fields that the user has named as noise.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::text::glob::Glob;

#[derive(Default)]
pub struct Ignore {
    patterns: Vec<Pattern>,
}

struct Pattern {
    text: String,
    glob: Glob,
    used: AtomicBool,
}

impl Ignore {
    pub fn new(patterns: &[String]) -> Self {
        let pattern = |text: &String| Pattern {
            text: text.clone(),
            glob: Glob::new(text),
            used: false.into(),
        };
        Self {
            patterns: patterns.iter().map(pattern).collect(),
        }
    }

    /// Whether a pattern names this probe, or this field wherever it stands.
    pub fn names(&self, name: &str) -> bool {
        let matching = self
            .patterns
            .iter()
            .filter(|pattern| pattern.glob.matches(name));
        matching
            .inspect(|pattern| pattern.used.store(true, Ordering::Relaxed))
            .count()
            > 0
    }

    /// Whether a pattern names the end of this path, or all of it after the probe's name.
    pub fn covers(&self, probe: &str, path: &str) -> bool {
        let mut ends = path
            .match_indices('.')
            .map(|(at, _)| &path[at + 1..])
            .chain([path]);
        !self.patterns.is_empty()
            && (ends.any(|end| self.names(end)) || self.names(&format!("{probe}.{path}")))
    }

    /// The patterns that have matched nothing so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.patterns
            .iter()
            .filter(|pattern| !pattern.used.load(Ordering::Relaxed))
            .map(|pattern| &*pattern.text)
    }
}
