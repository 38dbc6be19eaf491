//! Finds the probe in the source that wrote the records of a site.
//!
//! The two may not agree exactly: lines move after a run, and several probes can share a name.

use rustc_hash::FxHashMap;

use crate::source::sites::Site as SourceProbe;
use crate::text::name::last_segment;
use crate::trace::site::{Role, Site};

/// How a site fits a probe, from the best fit to the worst.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It has the probe's name, and is within the probe's lines.
    SameSite,
    /// It has the probe's name and file, and is this many lines outside the probe.
    LinesMoved(usize),
    /// It has only the probe's name. Its line is this far outside the probe's.
    OtherFile(usize),
    /// It is within the probe's lines, under a name that only ends the same. An `impl` for a type
    /// alias runs under the name of the real type.
    OtherName,
}

/// A probe that a site may belong to. The least one wins, so the fields are in order of preference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    fit: Fit,
    lines_from_its_start: usize,
    index: usize,
}

pub struct Matcher<'s> {
    probes: &'s [SourceProbe],
    by_last_segment: FxHashMap<&'s str, Vec<usize>>,
}

impl<'s> Matcher<'s> {
    pub fn new(probes: &'s [SourceProbe]) -> Self {
        let mut by_last_segment = FxHashMap::<_, Vec<_>>::default();
        for (index, probe) in probes.iter().enumerate() {
            let segment = last_segment(probe.name());
            by_last_segment.entry(segment).or_default().push(index);
        }
        Self {
            probes,
            by_last_segment,
        }
    }

    /// The index of the probe that fits a site best, if any does.
    pub fn probe_of(&self, site: Site<'_>) -> Option<usize> {
        let name = site.id.name;
        let (file, line) = file_and_line(site.at.unwrap_or_default());
        let candidate = |&index: &usize| {
            let probe = &self.probes[index];
            Some(Candidate {
                fit: Fit::of(probe, name, file, line)?,
                lines_from_its_start: probe.line.abs_diff(line),
                index,
            })
        };
        let namesakes = self.by_last_segment.get(last_segment(name));
        let best = namesakes.into_iter().flatten().filter_map(candidate).min();
        // Another macro may have renamed the function, as bon makes `__orig_greet` of `greet`.
        let is_renamed = |probe: &SourceProbe| {
            name.contains(last_segment(probe.name()))
                && Fit::of(probe, name, file, line) == Some(Fit::OtherName)
        };
        let is_function = site.id.role != Role::Event;
        best.map(|best| best.index).or_else(|| {
            self.probes
                .iter()
                .rposition(|it| is_function && is_renamed(it))
        })
    }
}

impl Fit {
    fn of(probe: &SourceProbe, name: &str, file: &str, line: usize) -> Option<Self> {
        let same_name = probe.names.iter().any(|known| known == name);
        // The compiler may have been given a longer path than the one from the workspace's root.
        let same_file = file.ends_with(&probe.path);
        let lines_above = probe.lines.start().saturating_sub(line);
        let lines_below = line.saturating_sub(*probe.lines.end());
        let lines_outside = lines_above.max(lines_below);
        if same_file && lines_outside == 0 {
            Some(if same_name {
                Self::SameSite
            } else {
                Self::OtherName
            })
        } else if !same_name {
            None
        } else if same_file {
            Some(Self::LinesMoved(lines_outside))
        } else {
            Some(Self::OtherFile(lines_outside))
        }
    }
}

/// The line is 0 where the text names none.
fn file_and_line(at: &str) -> (&str, usize) {
    if let Some((file, line)) = at.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        return (file, line);
    }
    (at, 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::site::{Role, SiteId};

    fn probe(name: &str, path: &str, line: usize) -> SourceProbe {
        SourceProbe {
            is_event: false,
            names: vec![name.into()],
            path: path.into(),
            line,
            lines: line..=line + 4,
            header: None,
            decisions: Vec::new(),
            locals: None,
            is_test: false,
        }
    }

    #[test]
    fn a_site_goes_to_the_probe_that_fits_it_best() {
        let site = Site {
            id: SiteId {
                name: "app::Db::get",
                role: Role::Function,
            },
            at: Some("/checkout/src/db.rs:22"),
        };
        let never = [
            probe("app::Db::set", "src/db.rs", 20),
            probe("app::Cache::get", "src/db.rs", 40),
        ];
        let worst_to_best = [
            probe("app::Alias::get", "src/db.rs", 20),
            probe("app::Db::get", "src/other.rs", 20),
            probe("app::Db::get", "src/db.rs", 90),
            probe("app::Db::get", "src/db.rs", 23),
            probe("app::Db::get", "src/db.rs", 18),
            probe("app::Db::get", "src/db.rs", 20),
        ];
        let mut probes = never.to_vec();
        assert_eq!(Matcher::new(&probes).probe_of(site), None);
        for better in worst_to_best {
            probes.push(better);
            assert_eq!(Matcher::new(&probes).probe_of(site), Some(probes.len() - 1));
        }
    }
}
