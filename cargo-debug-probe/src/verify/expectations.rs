//! Judges `--expect`, `--never` and `--all` by the probes that fired.

use std::collections::BTreeSet;

use super::Conclusion;
use super::coverage::{Coverage, Reach};
use crate::text::glob::Glob;
use crate::text::limit::Limit;
use crate::text::name::nearest;

const NAMES_LISTED: Limit = Limit::new(5);

pub struct Expectations<'a> {
    pub expect: &'a [Glob],
    pub never: &'a [Glob],
    pub all: bool,
}

impl Expectations<'_> {
    pub fn are_any(&self) -> bool {
        self.all || !self.expect.is_empty() || !self.never.is_empty()
    }

    /// Whether a probe bears on the answer.
    pub fn are_about(&self, probe: &Reach) -> bool {
        let mut globs = self.expect.iter().chain(self.never);
        self.all || globs.any(|glob| probe.answers_to(glob))
    }

    /// `gap` says why a probe's silence proves nothing in this log.
    pub fn judge(&self, coverage: &Coverage, gap: Option<&str>) -> Conclusion {
        let mut conclusion = Conclusion::default();
        for absence in self.absences(coverage) {
            match gap {
                Some(gap) => conclusion.unknown.push(format!("{absence}; but {gap}")),
                None => conclusion.unmet.push(absence),
            }
        }

        let source_is_known = coverage.probes.iter().any(|probe| probe.in_source);
        if self.all && !source_is_known && conclusion.is_verified() {
            let unknown = "neither the source nor a stored run says which probes the program had";
            conclusion.unknown.push(unknown.to_owned());
        }
        for glob in self.never {
            let fired = matching(
                glob,
                coverage.probes.iter().filter(|it| it.fired()),
                coverage,
            );
            if !fired.is_empty() {
                let unmet = format!("expected never to fire, but fired: {}", listed(&fired));
                conclusion.unmet.push(unmet);
            } else if let Some(gap) = gap {
                let unknown = format!("`{glob}` was not seen; but {gap}");
                conclusion.unknown.push(unknown);
            } else if source_is_known && !matches_any(glob, coverage) {
                conclusion.unknown.push(no_match(glob, coverage));
            }
        }
        conclusion
    }

    /// What should have fired and is not in the log, in sentences.
    fn absences(&self, coverage: &Coverage) -> Vec<String> {
        let mut absences = Vec::new();
        if coverage.fired.is_empty() {
            absences.push("no probe fired".to_owned());
        }
        let everything = self.all.then(|| Glob::new("*"));
        for glob in self.expect.iter().chain(&everything) {
            // A probe that is named by its place is not excused by a twin.
            let place = glob.to_string();
            let at_that_place = coverage.probes.iter().filter(|probe| probe.at == place);
            let missing = (coverage.missing()).chain(at_that_place.filter(|it| !it.fired()));
            let silent = matching(glob, missing, coverage);
            if !silent.is_empty() {
                absences.push(format!("expected to fire, but silent: {}", listed(&silent)));
            } else if !matches_any(glob, coverage) {
                absences.push(no_match(glob, coverage));
            }
        }
        absences
    }
}

/// The labels of those among some probes that a glob matches.
fn matching<'c>(
    glob: &Glob,
    probes: impl Iterator<Item = &'c Reach>,
    coverage: &Coverage,
) -> BTreeSet<String> {
    let matched = probes.filter(|probe| probe.answers_to(glob));
    matched.map(|probe| coverage.label(probe)).collect()
}

fn matches_any(glob: &Glob, coverage: &Coverage) -> bool {
    coverage.probes.iter().any(|probe| probe.answers_to(glob))
}

fn no_match(glob: &Glob, coverage: &Coverage) -> String {
    let names = coverage.fired.iter().chain(&coverage.silent);
    match nearest(&glob.to_string(), names).first() {
        Some(near) => format!("no probe matches `{glob}`; did you mean `{near}`?"),
        None => format!("no probe matches `{glob}`"),
    }
}

fn listed(labels: &BTreeSet<String>) -> String {
    let quoted: Vec<_> = labels.iter().take(NAMES_LISTED.most()).cloned().collect();
    match NAMES_LISTED.hidden(labels.len()) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
