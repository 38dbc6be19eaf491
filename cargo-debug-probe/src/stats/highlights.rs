//! Chooses the numbers that matter most, where there is no room for all of them.

use std::cmp::Reverse;

use super::patterns::PatternFinding;
use super::{FieldStats, ProbeStats, Stats};
use crate::text::limit::Limit;

/// A probe drowns the others if it has this share of the log, and at least this many records.
const NOISY_SHARE: f64 = 0.2;
const NOISY_RECORDS: u64 = 200;
/// How many numbers of each kind a report gives.
const REPORTED: usize = 5;

/// What `stats` lists within its limit.
pub struct Listing<'a> {
    /// The largest share of the log first.
    pub probes: Vec<&'a ProbeStats>,
    pub omitted_probes: usize,
    /// Those of `probes` that are worth leaving out of the next run.
    pub noisy: Vec<&'a ProbeStats>,
    pub fields: Vec<ProbeField<'a>>,
    pub omitted_fields: usize,
    pub patterns: &'a [PatternFinding],
    pub omitted_patterns: usize,
}

/// What a report says of a run. Each list has the most telling first.
pub struct Highlights<'a> {
    pub patterns: &'a [PatternFinding],
    pub failing: Vec<&'a ProbeStats>,
    /// Fields that are at times empty, `None` or zero.
    pub blank_fields: Vec<ProbeField<'a>>,
}

#[derive(Clone, Copy)]
pub struct ProbeField<'a> {
    pub probe: &'a ProbeStats,
    pub field: &'a FieldStats,
}

impl<'a> Listing<'a> {
    pub fn of(stats: &'a Stats, limit: Limit) -> Self {
        let (probes, omitted) = choose_probes(&stats.probes, limit);
        let drowns_the_others = |probe: &&ProbeStats| {
            probes.len() > 1 && probe.share >= NOISY_SHARE && probe.records >= NOISY_RECORDS
        };
        let noisy = probes.iter().copied().filter(drowns_the_others).collect();

        let mut fields = fields_by_interest(&[&probes[..], &omitted].concat());
        let omitted_fields = limit.hidden(fields.len());
        fields.truncate(limit.most());
        Self {
            probes,
            omitted_probes: omitted.len(),
            noisy,
            fields,
            omitted_fields,
            patterns: &stats.patterns[..limit.shown(stats.patterns.len())],
            omitted_patterns: limit.hidden(stats.patterns.len()),
        }
    }
}

impl<'a> Highlights<'a> {
    pub fn of(stats: &'a Stats) -> Self {
        let mut probes: Vec<_> = stats.probes.iter().collect();
        let mut blank_fields = fields_by_interest(&probes);
        blank_fields.retain(|ProbeField { field, .. }| field.count > 1 && field.has_blanks());
        blank_fields.truncate(REPORTED);

        let failures_per_mille = |probe: &ProbeStats| probe.failures() * 1000 / probe.calls.max(1);
        probes.retain(|probe| probe.failures() > 0);
        probes.sort_by_key(|probe| Reverse(failures_per_mille(probe)));
        probes.truncate(REPORTED);
        Self {
            patterns: &stats.patterns[..stats.patterns.len().min(REPORTED)],
            failing: probes,
            blank_fields,
        }
    }
}

/// The probes that are listed, and those that are not.
///
/// Half the room goes to the busiest. In the other half those that fail come first, since a quiet
/// probe that fails matters more than a busy one that does not.
fn choose_probes(probes: &[ProbeStats], limit: Limit) -> (Vec<&ProbeStats>, Vec<&ProbeStats>) {
    let room = limit.shown(probes.len());
    let (busiest, rest) = probes.split_at(room.div_ceil(2));
    let failing = rest.iter().filter(|probe| probe.failures() > 0).count();
    let mut room_for_failing = failing.min(room / 2);
    let mut room_for_others = room / 2 - room_for_failing;

    let mut listed: Vec<_> = busiest.iter().collect();
    let mut omitted = Vec::new();
    for probe in rest {
        let room = if probe.failures() > 0 {
            &mut room_for_failing
        } else {
            &mut room_for_others
        };
        if *room > 0 {
            *room -= 1;
            listed.push(probe);
        } else {
            omitted.push(probe);
        }
    }
    (listed, omitted)
}

/// Fields that are often empty or `None` come first. A zero is more often meant, and so is a blank
/// in a program's state or deep inside a value.
fn fields_by_interest<'a>(probes: &[&'a ProbeStats]) -> Vec<ProbeField<'a>> {
    let mut fields = Vec::new();
    for &probe in probes {
        fields.extend(probe.fields.iter().map(|field| ProbeField { probe, field }));
    }
    fields.sort_by_cached_key(|ProbeField { probe, field }| {
        let watches_it = |other: &FieldStats| other.is_watched() && other.root() == field.root();
        let is_state = field.root() == "self" || probe.fields.iter().any(watches_it);
        let is_deep = field.name.matches('.').count() > 1;
        let missing = field.empty + field.none;
        (is_state, is_deep, Reverse(missing), Reverse(field.zero))
    });
    fields
}
