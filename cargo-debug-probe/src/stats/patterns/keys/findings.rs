//! From what happened to each key, at most one finding of each pattern for each store.

use std::cmp::Reverse;

use super::history::History;
use super::{Key, Stores};
use crate::stats::patterns::citation::Citer;
use crate::stats::patterns::{Pattern, PatternFinding};
use crate::text::count;
use crate::text::time::duration;

/// How many keys a mismatch shows on each side.
const EXAMPLES: usize = 3;

pub(super) fn of(stores: &Stores, citer: &Citer<'_>) -> Vec<PatternFinding> {
    let mut keys_by_store = vec![Vec::new(); stores.all.len()];
    for key in &stores.keys {
        keys_by_store[key.store as usize].push(key);
    }
    let mut findings = Vec::new();
    for (store, keys) in stores.all.iter().zip(&keys_by_store) {
        findings.extend(ghost(&store.name, keys, citer));
        findings.extend(race(&store.name, keys, citer));
        findings.extend(mismatch(&store.name, keys, citer));
    }
    findings
}

/// Cites the key that was missed first.
fn ghost(store: &str, keys: &[&Key], citer: &Citer<'_>) -> Option<PatternFinding> {
    let ghosts = keys_with(keys, History::ghost);
    let (key, ghost) = ghosts.iter().min_by_key(|(_, ghost)| ghost.read.ts)?;
    let times = count(ghost.reads as usize, "time");
    let others = likewise(ghosts.len() - 1);
    Some(PatternFinding {
        pattern: Pattern::GhostData,
        subject: store.into(),
        count: ghosts.iter().map(|(_, ghost)| ghost.reads).sum(),
        summary: format!(
            "`{key}` in `{store}` was written, cleared, and then looked for {times}{others}"
        ),
        events: vec![
            citer.cite(
                ghost.write,
                &format!("{store}.write"),
                &format!("writes `{key}`"),
            ),
            citer.cite(ghost.clear, &format!("{store}.clear"), "clears it"),
            citer.cite(ghost.read, &format!("{store}.read"), "looks for it"),
        ],
    })
}

/// Cites the key that was overwritten most often.
fn race(store: &str, keys: &[&Key], citer: &Citer<'_>) -> Option<PatternFinding> {
    let races = keys_with(keys, History::race);
    let (key, race) = races.iter().min_by_key(|(_, race)| Reverse(race.times))?;
    let rival = if race.lost_write.thread.process == race.winning_write.thread.process {
        "thread"
    } else {
        "process"
    };
    let times = count(race.times as usize, "time");
    let period = duration(race.latest.since(race.lost_write.ts));
    let others = likewise(races.len() - 1);
    let event = format!("{store}.write");
    Some(PatternFinding {
        pattern: Pattern::SingleSlotRace,
        subject: store.into(),
        count: races.iter().map(|(_, race)| race.times).sum(),
        summary: format!(
            "`{key}` in `{store}` was overwritten by another {rival} before anyone read it, \
             {times} in {period}{others}"
        ),
        events: vec![
            citer.cite(race.lost_write, &event, &format!("writes `{key}`")),
            citer.cite(race.winning_write, &event, "overwrites it, unread"),
        ],
    })
}

fn mismatch(store: &str, keys: &[&Key], citer: &Citer<'_>) -> Option<PatternFinding> {
    let unwritten = keys_with(keys, History::reads_without_a_write);
    let unread = keys_with(keys, History::write_without_a_read);

    let (example, _) = unwritten.first()?;
    let asked = count(unwritten.len(), "key");
    let mut summary =
        format!("`{store}` was asked for {asked} that nobody wrote, such as `{example}`");
    if let Some((example, _)) = unread.first() {
        let given = count(unread.len(), "key");
        summary += &format!("; it was given {given} that nobody read, such as `{example}`");
    }
    if citer.reading.incomplete().is_some() {
        summary += " (inconclusive: the write may be in the part of the log that is missing)";
    }

    let mut events = Vec::new();
    for (key, reads) in unwritten.iter().take(EXAMPLES) {
        let what = format!("looks for `{key}`, which nobody wrote");
        events.push(citer.cite(reads.first, &format!("{store}.read"), &what));
    }
    for &(key, write) in unread.iter().take(EXAMPLES) {
        let what = format!("writes `{key}`, which nobody read");
        events.push(citer.cite(*write, &format!("{store}.write"), &what));
    }
    Some(PatternFinding {
        pattern: Pattern::ProducerConsumerMismatch,
        subject: store.into(),
        count: unwritten.iter().map(|(_, reads)| reads.count).sum(),
        summary,
        events,
    })
}

/// The text of each key that has a symptom, with the symptom.
fn keys_with<'k, T>(
    keys: &[&'k Key],
    symptom: fn(&History) -> Option<&T>,
) -> Vec<(&'k str, &'k T)> {
    keys.iter()
        .filter_map(|key| Some((&*key.text, symptom(&key.history)?)))
        .collect()
}

fn likewise(other_keys: usize) -> String {
    match other_keys {
        0 => String::new(),
        _ => format!("; likewise {}", count(other_keys, "other key")),
    }
}
