//! Many calls at once, each with the origins of its values, for a page that cannot ask later.
//!
//! A large run has too many, so they are taken in order until a fixed amount of work is done. The
//! same run always gives the same batch.

use std::collections::{BTreeMap, HashSet, VecDeque};

use anyhow::Result;

use super::Inspector;
use super::listing::{Listing, Note};
use super::origin::{Breadth, Origin};
use crate::text::limit::Limit;
use crate::trace::address::Address;
use crate::trace::record::{Outcome, RESULT};

/// A reader goes further by following a link to the last call on the trail.
const HOPS_OF_A_VALUE: Limit = Limit::new(16);
const HOPS_IN_ALL: usize = 40_000;
const ORIGINS_IN_A_CALL: usize = 300;
const CALLS_IN_ALL: usize = 3_000;
/// Origins are followed until this many records have been read, and calls listed until twice that.
const RECORDS_FOR_ORIGINS: usize = 500_000;

pub struct ListedCall {
    pub listing: Listing,
    /// By the number of a line, and the index of a note on it.
    pub origins: BTreeMap<(usize, usize), Origin>,
}

/// The calls that the values of the `urgent` ones came through go before the `others`.
pub fn calls(
    inspector: &Inspector,
    urgent: Vec<Address>,
    mut others: impl Iterator<Item = Address>,
) -> Result<Vec<ListedCall>> {
    let mut urgent = VecDeque::from(urgent);
    let mut taken = HashSet::new();
    let mut calls = Vec::new();
    let mut hops = 0;
    while calls.len() < CALLS_IN_ALL && inspector.index.lines_read() < 2 * RECORDS_FOR_ORIGINS {
        let is_urgent = !urgent.is_empty();
        let Some(address) = urgent.pop_front().or_else(|| others.next()) else {
            break;
        };
        if !taken.insert(address.clone()) {
            continue;
        }
        let listing = Listing::of(inspector, &address.into(), false)?;
        let mut origins = BTreeMap::new();
        if hops < HOPS_IN_ALL {
            origins = origins_in(&listing, inspector)?;
        }
        for hop in origins.values().flat_map(|origin| &origin.hops) {
            hops += 1;
            if is_urgent {
                urgent.push_back(hop.call.clone());
            }
        }
        calls.push(ListedCall { listing, origins });
    }
    Ok(calls)
}

fn origins_in(
    listing: &Listing,
    inspector: &Inspector,
) -> Result<BTreeMap<(usize, usize), Origin>> {
    let mut origins = BTreeMap::new();
    // The last lines are the nearest to how the call ended.
    for row in listing.rows.iter().rev() {
        for (index, note) in row.notes.iter().enumerate() {
            let has_read_enough = inspector.index.lines_read() >= RECORDS_FOR_ORIGINS;
            if has_read_enough || origins.len() == ORIGINS_IN_A_CALL {
                return Ok(origins);
            }
            let origin = origin_of(note, listing, inspector)?.filter(|it| !it.hops.is_empty());
            origins.extend(origin.map(|origin| ((row.number, index), origin)));
        }
    }
    Ok(origins)
}

fn origin_of(note: &Note, listing: &Listing, inspector: &Inspector) -> Result<Option<Origin>> {
    match note {
        Note::Values { name, logged, .. } => {
            Origin::of_record(inspector, *logged, variable_in(name), HOPS_OF_A_VALUE).map(Some)
        }
        Note::Ended(ending) if ending.outcome != Outcome::Panic => {
            let call = listing.call.clone().into();
            Origin::of(inspector, &call, RESULT, Breadth::Shown, HOPS_OF_A_VALUE).map(Some)
        }
        Note::Ended(_) | Note::Turns { .. } | Note::Arms(_) | Note::Calls(_) => Ok(None),
    }
}

/// A changed item, such as `self.jobs[2]`, is followed as its collection.
fn variable_in(name: &str) -> &str {
    let is_in_a_path = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    match name.split_once('[') {
        Some((path, index)) if path.chars().all(is_in_a_path) && is_literal(index) => path,
        _ => name,
    }
}

fn is_literal(index: &str) -> bool {
    index.starts_with(|c: char| c.is_ascii_digit() || c == '"')
}
