//! Whether a run did what the user expected of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::coverage::Reach;
use crate::exit::Exit;
use crate::text::glob::Glob;
use crate::text::name::nearest;

/// What `--expect`, `--never` and `--all` ask for.
pub struct Expectations<'a> {
    pub expect: &'a [String],
    pub never: &'a [String],
    pub all: bool,
}

/// A name counts as fired if any probe of that name did, since `cfg` may leave its twin out of the
/// build.
#[derive(Debug, Serialize)]
pub struct Verdict {
    pub fired: BTreeSet<String>,
    pub silent: BTreeSet<String>,
    /// What did not hold.
    pub unmet: Vec<String>,
    /// What the evidence cannot tell.
    pub unknown: Vec<String>,
}

impl Verdict {
    /// `gap` says why a probe's silence proves nothing in this log.
    pub fn of(reaches: &[Reach], wanted: &Expectations<'_>, gap: Option<&str>) -> Self {
        let names = |fired| {
            reaches
                .iter()
                .filter(move |reach| reach.fired() == fired)
                .map(|r| r.event.clone())
        };
        let fired: BTreeSet<_> = names(true).collect();
        let silent = names(false).filter(|name| !fired.contains(name)).collect();
        let mut verdict = Self {
            fired,
            silent,
            unmet: Vec::new(),
            unknown: Vec::new(),
        };

        let mut absences = Vec::from_iter(
            verdict
                .fired
                .is_empty()
                .then(|| "no probe fired".to_owned()),
        );
        let everything = wanted.all.then(|| "*".to_owned());
        for pattern in wanted.expect.iter().chain(&everything) {
            let (fired, silent) = verdict.matching(pattern);
            if !silent.is_empty() {
                absences.push(format!("expected to fire, but silent: {}", listed(&silent)));
            } else if fired.is_empty() {
                absences.push(verdict.no_match(pattern));
            }
        }
        match gap {
            None => verdict.unmet = absences,
            Some(gap) => {
                verdict.unknown = absences
                    .iter()
                    .map(|absence| format!("{absence}; but {gap}"))
                    .collect()
            }
        }

        let source_is_known = reaches.iter().any(|reach| reach.in_source);
        for pattern in wanted.never {
            let (fired, silent) = verdict.matching(pattern);
            if !fired.is_empty() {
                verdict.unmet.push(format!(
                    "expected never to fire, but fired: {}",
                    listed(&fired)
                ));
            } else if let Some(gap) = gap {
                verdict
                    .unknown
                    .push(format!("`{pattern}` was not seen; but {gap}"));
            } else if silent.is_empty() && source_is_known {
                verdict.unknown.push(verdict.no_match(pattern));
            }
        }
        verdict
    }

    pub fn exit(&self) -> Exit {
        if self.unmet.is_empty() && !self.unknown.is_empty() {
            Exit::Inconclusive
        } else {
            Exit::yes_if(self.unmet.is_empty())
        }
    }

    /// The fired and the silent names that a pattern matches.
    fn matching(&self, pattern: &str) -> (Vec<String>, Vec<String>) {
        let glob = Glob::new(pattern);
        let among = |names: &BTreeSet<String>| {
            names
                .iter()
                .filter(|name| glob.matches(name))
                .cloned()
                .collect()
        };
        (among(&self.fired), among(&self.silent))
    }

    fn no_match(&self, pattern: &str) -> String {
        match nearest(pattern, self.fired.iter().chain(&self.silent)).first() {
            Some(near) => format!("no probe matches `{pattern}`; did you mean `{near}`?"),
            None => format!("no probe matches `{pattern}`"),
        }
    }
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 5;
    let shown = names
        .iter()
        .take(SHOWN)
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
