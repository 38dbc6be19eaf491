//! From what happened to each key, at most one finding of each pattern for each store.

use std::cmp::Reverse;

use super::{Key, State};
use crate::stats::patterns::{Finding, Pattern, Witness};
use crate::text::count;
use crate::text::time::duration;

/// How many keys a mismatch shows on each side.
const EXAMPLES: usize = 3;

pub(super) fn of(state: &State, witness: &Witness<'_>) -> Vec<Finding> {
    let mut keys = vec![Vec::new(); state.stores.len()];
    state
        .keys
        .iter()
        .for_each(|key| keys[key.store as usize].push(key));
    let stores = state.stores.iter().zip(&keys);
    stores
        .flat_map(|(store, keys)| {
            [ghost, race, mismatch].map(|find| find(&store.name, keys, witness))
        })
        .flatten()
        .collect()
}

fn ghost(store: &str, keys: &[&Key], witness: &Witness<'_>) -> Option<Finding> {
    let ghosts = keys
        .iter()
        .filter_map(|key| Some((&key.text, key.trouble.as_ref()?.ghost.as_ref()?)));
    let ghosts: Vec<_> = ghosts
        .filter(|(_, ghost)| ghost.let_down || ghost.waiting.is_some())
        .collect();
    let (key, ghost) = ghosts.iter().min_by_key(|(_, ghost)| ghost.first[2].ts)?;
    let ([written, cleared, read], times) = (ghost.first, count(ghost.reads as usize, "time"));
    Some(Finding {
        pattern: Pattern::GhostData,
        subject: store.into(),
        count: ghosts.iter().map(|(_, ghost)| ghost.reads).sum(),
        summary: format!(
            "`{key}` in `{store}` was written, cleared, and then looked for {times}{}",
            others(ghosts.len())
        ),
        events: vec![
            witness.cite(written, format!("{store}.write"), format!("writes `{key}`")),
            witness.cite(cleared, format!("{store}.clear"), "clears it"),
            witness.cite(read, format!("{store}.read"), "looks for it"),
        ],
    })
}

fn race(store: &str, keys: &[&Key], witness: &Witness<'_>) -> Option<Finding> {
    let races: Vec<_> = keys
        .iter()
        .filter_map(|key| Some((&key.text, key.trouble.as_ref()?.race.as_ref()?)))
        .collect();
    let (key, race) = races.iter().min_by_key(|(_, race)| Reverse(race.times))?;
    let [lost, winner] = race.first;
    let other = if lost.process == winner.process {
        "thread"
    } else {
        "process"
    };
    let rate = format!(
        "{} in {}",
        count(race.times as usize, "time"),
        duration(race.last.since(lost.ts))
    );
    Some(Finding {
        pattern: Pattern::SingleSlotRace,
        subject: store.into(),
        count: races.iter().map(|(_, race)| race.times).sum(),
        summary: format!(
            "`{key}` in `{store}` was overwritten by another {other} before anyone read it, {rate}{}",
            others(races.len())
        ),
        events: vec![
            witness.cite(lost, format!("{store}.write"), format!("writes `{key}`")),
            witness.cite(winner, format!("{store}.write"), "overwrites it, unread"),
        ],
    })
}

fn mismatch(store: &str, keys: &[&Key], witness: &Witness<'_>) -> Option<Finding> {
    let unwritten = keys
        .iter()
        .filter(|key| key.written.is_none() && !key.ever_found);
    let unwritten: Vec<_> = unwritten
        .filter_map(|key| Some((&key.text, key.trouble.as_ref()?.unwritten?)))
        .collect();
    let unread: Vec<_> = keys
        .iter()
        .filter(|key| !key.ever_read)
        .filter_map(|key| Some((&key.text, key.written?)))
        .collect();
    let mut summary = format!(
        "`{store}` was asked for {} that nobody wrote, such as `{}`",
        count(unwritten.len(), "key"),
        unwritten.first()?.0
    );
    if let Some((key, _)) = unread.first() {
        summary += &format!(
            "; it was given {} that nobody read, such as `{key}`",
            count(unread.len(), "key")
        );
    }
    if witness.reading.incomplete().is_some() {
        summary += " (inconclusive: the write may be in the part of the log that is missing)";
    }
    let reads = unwritten.iter().take(EXAMPLES).map(|(key, (seen, _))| {
        witness.cite(
            *seen,
            format!("{store}.read"),
            format!("looks for `{key}`, which nobody wrote"),
        )
    });
    let writes = unread.iter().take(EXAMPLES).map(|(key, seen)| {
        witness.cite(
            *seen,
            format!("{store}.write"),
            format!("writes `{key}`, which nobody read"),
        )
    });
    Some(Finding {
        pattern: Pattern::ProducerConsumerMismatch,
        subject: store.into(),
        count: unwritten.iter().map(|(_, (_, reads))| reads).sum(),
        summary,
        events: reads.chain(writes).collect(),
    })
}

fn others(keys: usize) -> String {
    if keys > 1 {
        format!("; likewise {}", count(keys - 1, "other key"))
    } else {
        String::new()
    }
}
