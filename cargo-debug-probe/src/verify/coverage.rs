//! Which of the source's probes a run reached, and from where.

mod matching;
mod sightings;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::matching::Matcher;
use self::sightings::Sighting;
pub use self::sightings::Sightings;
use crate::source::sites::{Decision, Site as SourceProbe};
use crate::text::glob::Glob;
use crate::text::name::last_segment;
use crate::trace::read::Reading;
use crate::trace::site::{Role, Site};

pub struct Coverage {
    /// The source's probes in order, then the events that belong to none of them.
    pub probes: Vec<Reach>,
    /// A name counts as fired if any probe of that name did.
    pub fired: BTreeSet<String>,
    pub silent: BTreeSet<String>,
}

/// One probe, and what the run did with it.
#[derive(Default, Serialize)]
pub struct Reach {
    pub event: String,
    /// `path:line`
    pub at: String,
    /// For a method, what its `impl` is for.
    #[serde(rename = "impl", skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Some events of a log have no probe in this source.
    pub in_source: bool,
    pub count: u64,
    /// How often in each process that is no test.
    pub processes: BTreeMap<String, u64>,
    /// How often in each test, or in a test binary where the test is not known.
    pub tests: BTreeMap<String, u64>,
    /// Of a function that ran.
    pub never_taken: Vec<UntakenArm>,
}

#[derive(Serialize)]
pub struct UntakenArm {
    pub at: String,
    decision: String,
    pub cond: String,
    pub arm: String,
    #[serde(skip)]
    pub kind: ArmKind,
}

#[derive(Clone, Copy)]
pub enum ArmKind {
    /// The arm of an `if` that runs when the condition has this value.
    If(bool),
    /// The early return of a `?`.
    EarlyReturn,
    LetMatched,
    LetElse,
    Match,
}

/// The probes, in the lists that `verify` prints.
#[derive(Default)]
pub struct Groups<'a> {
    pub fired: Vec<&'a Reach>,
    /// Empty unless the real program ran, since only then does it say something of a probe.
    pub missed_by_the_program: Vec<&'a Reach>,
    pub silent: Vec<&'a Reach>,
    pub only_tests_ran: bool,
}

/// What the log holds of one site.
type Logged<'a> = (Site<'a>, &'a Sighting);

impl Coverage {
    pub fn of(source: &[SourceProbe], sightings: &Sightings, reading: &Reading) -> Self {
        let matcher = Matcher::new(source);
        let mut logged_by_probe = vec![Vec::new(); source.len()];
        // In the order of their names and places.
        let mut not_in_source = BTreeMap::new();
        for (site, sighting) in sightings.0.iter() {
            if let Some(probe) = matcher.probe_of(site) {
                logged_by_probe[probe].push((site, sighting));
            } else if !sighting.by_process.is_empty() {
                let name = site.id.name;
                let at = site.at.unwrap_or_default();
                let reach = not_in_source.entry((name, at)).or_insert_with(|| Reach {
                    event: name.into(),
                    at: at.into(),
                    ..Reach::default()
                });
                reach.add(sighting, reading);
            }
        }
        let mut probes = Vec::new();
        for (probe, logged) in source.iter().zip(&logged_by_probe) {
            probes.push(Reach::of(probe, logged, reading));
        }
        probes.extend(not_in_source.into_values());

        let mut fired = BTreeSet::new();
        let mut silent = BTreeSet::new();
        for probe in &probes {
            if probe.fired() {
                fired.insert(probe.event.clone());
            } else {
                silent.insert(probe.event.clone());
            }
        }
        silent.retain(|name| !fired.contains(name));
        Self {
            probes,
            fired,
            silent,
        }
    }

    /// The probes that did not fire. One is excused if its twin did, since `cfg` may have left it
    /// out of the build. Methods of different `impl`s are no twins.
    pub fn missing(&self) -> impl Iterator<Item = &Reach> {
        let fired = self.probes.iter().filter(|probe| probe.fired());
        let fired: BTreeSet<_> = fired.map(|probe| (&probe.event, &probe.header)).collect();
        let probes = self.probes.iter();
        probes.filter(move |probe| !fired.contains(&(&probe.event, &probe.header)))
    }

    /// What to call a probe, so that it cannot be taken for another `impl`'s of the same name.
    pub fn label(&self, probe: &Reach) -> String {
        let is_namesake =
            |other: &Reach| other.event == probe.event && other.header != probe.header;
        match &probe.header {
            Some(header) if self.probes.iter().any(is_namesake) => {
                format!("`{}` of `impl {header}` ({})", probe.event, probe.at)
            }
            _ => format!("`{}`", probe.event),
        }
    }

    /// The names of the probes that fired in a test, and in no other process.
    pub fn only_in_tests(&self) -> BTreeSet<&str> {
        let probes = self.probes.iter().filter(|probe| probe.only_in_tests());
        probes.map(|probe| probe.event.as_str()).collect()
    }

    pub fn groups(&self) -> Groups<'_> {
        let program_ran = self.probes.iter().any(|probe| !probe.processes.is_empty());
        let mut groups = Groups {
            only_tests_ran: !program_ran && !self.fired.is_empty(),
            ..Groups::default()
        };
        for probe in &self.probes {
            if !probe.fired() {
                groups.silent.push(probe);
            } else if program_ran && probe.only_in_tests() {
                groups.missed_by_the_program.push(probe);
            } else {
                groups.fired.push(probe);
            }
        }
        groups
    }
}

impl Reach {
    pub fn fired(&self) -> bool {
        self.count > 0
    }

    /// It answers to its name, to its `path:line`, and as a trait's method to `Trait::method`, with
    /// or without the trait's arguments.
    pub fn answers_to(&self, glob: &Glob) -> bool {
        let header = self.header.as_deref().unwrap_or_default();
        let method = last_segment(&self.event);
        let matches_trait = |(implemented, _): (&str, &str)| {
            let bare = implemented.split('<').next().unwrap_or(implemented);
            let spellings = [implemented, bare].map(|it| format!("{it}::{method}"));
            !glob.to_string().contains('*') && spellings.iter().any(|it| glob.matches(it))
        };
        glob.matches(&self.event)
            || glob.to_string() == self.at
            || header.split_once(" for ").is_some_and(matches_trait)
    }

    fn only_in_tests(&self) -> bool {
        self.fired() && self.processes.is_empty()
    }

    fn of(probe: &SourceProbe, logged: &[Logged<'_>], reading: &Reading) -> Self {
        // The log's name is the one that the other commands know. A probe that is compiled into
        // several crates has several, and gets the first in the alphabet. One that another macro
        // has renamed keeps the name that the user wrote.
        let names = logged.iter().map(|(site, _)| site.id.name);
        let is_as_written = |name: &&str| last_segment(name) == last_segment(probe.name());
        let logged_name = names.filter(is_as_written).min();
        let mut reach = Self {
            event: logged_name.unwrap_or(probe.name()).into(),
            at: probe.at(),
            header: probe.header.clone(),
            in_source: true,
            ..Self::default()
        };
        for (_, sighting) in logged {
            reach.add(sighting, reading);
        }
        if reach.fired() {
            reach.never_taken = untaken_arms(probe, logged);
        }
        reach
    }

    fn add(&mut self, sighting: &Sighting, reading: &Reading) {
        for (&process, counts) in &sighting.by_process {
            let process = &reading.processes[process];
            if counts.in_no_test > 0 {
                let by_name = if process.test {
                    &mut self.tests
                } else {
                    &mut self.processes
                };
                *by_name.entry(process.name().into()).or_default() += counts.in_no_test;
                self.count += counts.in_no_test;
            }
            for (test, count) in &counts.by_test {
                *self.tests.entry(test.clone()).or_default() += count;
                self.count += count;
            }
        }
    }
}

fn untaken_arms(probe: &SourceProbe, logged: &[Logged<'_>]) -> Vec<UntakenArm> {
    let was_taken = |decision: u64, arm: u64| {
        logged.iter().any(|(site, sighting)| {
            site.id.role == Role::Decision(Some(decision)) && sighting.arms.contains(&arm)
        })
    };
    let mut untaken = Vec::new();
    for (id, decision) in (0..).zip(&probe.decisions) {
        for (index, arm) in (0..).zip(&decision.arms) {
            if !was_taken(id, index) {
                untaken.push(UntakenArm {
                    at: format!("{}:{}", probe.path, decision.line),
                    decision: decision.kind.clone(),
                    cond: decision.cond.clone(),
                    arm: arm.clone(),
                    kind: ArmKind::of(decision, arm),
                });
            }
        }
    }
    untaken
}

impl ArmKind {
    /// Reads the words that the log format has for decisions and arms.
    fn of(decision: &Decision, arm: &str) -> Self {
        match (decision.kind.as_str(), arm) {
            ("if", "then") => Self::If(true),
            ("if", _) => Self::If(false),
            ("try", _) => Self::EarlyReturn,
            ("let_else", "else") => Self::LetElse,
            ("let_else", _) => Self::LetMatched,
            _ => Self::Match,
        }
    }
}
