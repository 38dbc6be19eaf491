//! Which of the source's probes a run reached, and from where.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::source::sites::Site;
use crate::text::name::last_segment;
use crate::trace::read::Reading;
use crate::trace::record::{Kind, Record};

/// What a run's records say, gathered in one pass, by event name and then by `path:line`.
#[derive(Default)]
pub struct Sightings(FxHashMap<String, FxHashMap<String, Sighting>>);

#[derive(Default)]
struct Sighting {
    /// By process, then by test; no test is the empty name.
    counts: FxHashMap<usize, FxHashMap<String, u64>>,
    /// Each decision's id, with the index of an arm that ran.
    arms: BTreeSet<(u64, u64)>,
}

/// One probe, and what the run did with it.
#[derive(Debug, Serialize)]
pub struct Reach {
    pub event: String,
    /// `path:line`
    pub at: String,
    /// Some events of a log have no probe in this source.
    pub in_source: bool,
    pub count: u64,
    /// How often in each process that is no test.
    pub processes: BTreeMap<String, u64>,
    /// How often in each test, or in a test binary where the test is not known.
    pub tests: BTreeMap<String, u64>,
    /// Of a function that ran.
    pub never_taken: Vec<Arm>,
}

#[derive(Debug, Serialize)]
pub struct Arm {
    pub at: String,
    pub decision: &'static str,
    pub cond: String,
    pub arm: String,
}

impl Reach {
    pub fn fired(&self) -> bool {
        self.count > 0
    }

    pub fn only_in_tests(&self) -> bool {
        self.fired() && self.processes.is_empty()
    }

    fn new(event: &str, at: String, in_source: bool) -> Self {
        let (processes, tests) = Default::default();
        Self {
            event: event.into(),
            at,
            in_source,
            count: 0,
            processes,
            tests,
            never_taken: Vec::new(),
        }
    }

    fn add(&mut self, sighting: &Sighting, reading: &Reading) {
        for (&process, by_test) in &sighting.counts {
            let Some(process) = reading.processes.get(process) else {
                continue;
            };
            for (test, count) in by_test {
                let place = match (test.as_str(), process.test) {
                    ("", false) => self.processes.entry(process.name().into()),
                    ("", true) => self.tests.entry(process.name().into()),
                    _ => self.tests.entry(test.clone()),
                };
                *place.or_default() += count;
                self.count += count;
            }
        }
    }
}

impl Sightings {
    pub fn see(&mut self, record: &Record<'_>) {
        if record.kind() == Kind::Exit {
            return;
        }
        let sighting = slot(
            slot(&mut self.0, record.event),
            record.at.unwrap_or_default(),
        );
        if record.kind() == Kind::Branch {
            let number = |key| record.data().get(key)?.as_u64();
            sighting.arms.extend(number("id").zip(number("index")));
        } else {
            *slot(
                sighting.counts.entry(record.process).or_default(),
                record.test.unwrap_or_default(),
            ) += 1;
        }
    }

    /// Every site in order, then the events that belong to none.
    pub fn against(&self, sites: &[Site], reading: &Reading) -> Vec<Reach> {
        let mut by_last_segment = FxHashMap::<&str, Vec<usize>>::default();
        for (index, site) in sites.iter().enumerate() {
            by_last_segment
                .entry(last_segment(site.name()))
                .or_default()
                .push(index);
        }
        let mut reaches: Vec<_> = sites
            .iter()
            .map(|site| Reach::new(site.name(), format!("{}:{}", site.path, site.line), true))
            .collect();
        let mut taken = vec![BTreeSet::new(); sites.len()];
        let mut strangers = BTreeMap::new();
        for (event, places) in &self.0 {
            let candidates = by_last_segment
                .get(last_segment(event))
                .map_or(&[][..], Vec::as_slice);
            for (at, sighting) in places {
                let closeness = |&index: &usize| Some((distance(&sites[index], event, at)?, index));
                if let Some((_, index)) = candidates.iter().filter_map(closeness).min() {
                    let reach = &mut reaches[index];
                    if !reach.fired() || *event < reach.event {
                        reach.event.clone_from(event);
                    }
                    reach.add(sighting, reading);
                    taken[index].extend(&sighting.arms);
                } else if !sighting.counts.is_empty() {
                    strangers
                        .entry((event, at))
                        .or_insert(Reach::new(event, at.clone(), false))
                        .add(sighting, reading);
                }
            }
        }
        for ((reach, site), taken) in reaches
            .iter_mut()
            .zip(sites)
            .zip(&taken)
            .filter(|((r, _), _)| r.fired())
        {
            reach.never_taken = never_taken(site, taken);
        }
        reaches.extend(strangers.into_values());
        reaches
    }
}

/// Looks a name up without allocating, except the first time.
fn slot<'a, T: Default>(map: &'a mut FxHashMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.into(), T::default());
    }
    map.get_mut(name).expect("the entry was just made")
}

/// How far a record is from being this site's; `None` if it cannot be.
///
/// Lines move, and several probes can share a name. An `impl` for a type alias runs under another
/// name than it reads.
fn distance(site: &Site, event: &str, at: &str) -> Option<(bool, bool, usize, usize)> {
    let (file, line) = at
        .rsplit_once(':')
        .and_then(|(f, l)| Some((f, l.parse().ok()?)))
        .unwrap_or((at, 0));
    let same_file = file.ends_with(&site.path);
    let same_name = site.names.iter().any(|name| name == event);
    let outside = site
        .lines
        .start()
        .saturating_sub(line)
        .max(line.saturating_sub(*site.lines.end()));
    (same_name || same_file && outside == 0).then_some((
        !same_name,
        !same_file,
        outside,
        site.line.abs_diff(line),
    ))
}

fn never_taken(site: &Site, taken: &BTreeSet<(u64, u64)>) -> Vec<Arm> {
    let mut arms = Vec::new();
    for (id, decision) in (0..).zip(&site.decisions) {
        for (_, arm) in (0..)
            .zip(&decision.arms)
            .filter(|(index, _)| !taken.contains(&(id, *index)))
        {
            let at = format!("{}:{}", site.path, decision.line);
            arms.push(Arm {
                at,
                decision: decision.kind,
                cond: decision.cond.clone(),
                arm: arm.clone(),
            });
        }
    }
    arms
}
