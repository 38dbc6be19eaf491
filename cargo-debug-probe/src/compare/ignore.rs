//! The probes and fields that the user has named as noise.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::text::glob::Glob;

pub struct Ignore {
    patterns: Vec<Pattern>,
}

struct Pattern {
    text: String,
    glob: Glob,
    has_matched: AtomicBool,
}

impl Ignore {
    pub fn new(patterns: &[String]) -> Self {
        let pattern = |text: &String| Pattern {
            text: text.clone(),
            glob: Glob::new(text),
            has_matched: AtomicBool::new(false),
        };
        Self {
            patterns: patterns.iter().map(pattern).collect(),
        }
    }

    /// Whether a pattern matches the name of this probe or field.
    pub(super) fn matches_name(&self, name: &str) -> bool {
        // Every pattern is tried, so that none is reported as unused because another came first.
        let mut matches = false;
        for pattern in &self.patterns {
            if pattern.glob.matches(name) {
                pattern.has_matched.store(true, Ordering::Relaxed);
                matches = true;
            }
        }
        matches
    }

    /// Whether a pattern matches a field's path, such as `self.stats.hits`: an end of it, all of
    /// it, or all of it after the probe's name.
    pub(super) fn matches_path(&self, probe: &str, path: &str) -> bool {
        if self.patterns.is_empty() {
            return false;
        }
        let mut ends = path.match_indices('.').map(|(dot, _)| &path[dot + 1..]);
        ends.any(|end| self.matches_name(end))
            || self.matches_name(path)
            || self.matches_name(&format!("{probe}.{path}"))
    }

    /// The patterns that have matched nothing so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        self.patterns
            .iter()
            .filter(|pattern| !pattern.has_matched.load(Ordering::Relaxed))
            .map(|pattern| pattern.text.as_str())
    }
}
