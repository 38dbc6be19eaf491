//! What each thread and task was doing, as `run`, `why` and `show` say it.

use std::fmt::{self, Write};

use super::failure::short_place;
use crate::failure::standstill::{Claim, Doing, Doubt, Holder, Lane, Standstill};
use crate::text::limit::Limit;
use crate::text::style::{BAD, BOLD, DIM, WARN};
use crate::text::{count, inert};
use crate::trace::address::Address;

const HOLDERS_NAMED: usize = 3;
const VALUES_NAMED: usize = 3;

/// It names all of a deadlock, and `others` of the rest. Those that do the same count as one.
pub fn write(standstill: &Standstill, others: Limit, out: &mut String) -> fmt::Result {
    for sentence in &standstill.stuck_probes {
        writeln!(out, "{WARN}stuck{WARN:#}: {}", inert(sentence))?;
    }
    let (deadlock, rest) = standstill.lanes.split_at(standstill.deadlocked);
    if !deadlock.is_empty() {
        write_heading(deadlock.len(), standstill.doubt, out)?;
    }
    for lane in deadlock {
        write_lane(lane, 0, out)?;
    }

    let mut groups: Vec<(&Lane, usize)> = Vec::new();
    for lane in rest {
        let is_alike = |first: &Lane| first.at == lane.at && first.doing == lane.doing;
        match groups.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, more)) => *more += 1,
            None => groups.push((lane, 0)),
        }
    }
    let (named, unnamed) = groups.split_at(others.shown(groups.len()));
    if !named.is_empty() {
        let which = if deadlock.is_empty() {
            "each"
        } else {
            "each other"
        };
        writeln!(out, "{BOLD}what {which} thread and task was doing{BOLD:#}:")?;
    }
    for (lane, more) in named {
        write_lane(lane, *more, out)?;
    }
    if let unnamed @ 1.. = unnamed.iter().map(|(_, more)| 1 + more).sum::<usize>() {
        writeln!(
            out,
            "  {DIM}… and {unnamed} more; `show --errors --all` lists them{DIM:#}"
        )?;
    }
    Ok(())
}

fn write_heading(lanes: usize, doubt: Option<Doubt>, out: &mut String) -> fmt::Result {
    match doubt {
        Some(_) => write!(out, "{WARN}possible deadlock{WARN:#}: ")?,
        None => write!(out, "{BAD}deadlock{BAD:#}: ")?,
    }
    match lanes {
        1 => write!(out, "this waits for a lock of its own")?,
        _ => write!(out, "these {lanes} wait for each other's locks")?,
    }
    let unless = match doubt {
        Some(Doubt::HandedOn) => ", unless a guard has gone to another thread or been dropped",
        Some(Doubt::MayBeGivenUp) => ", until a `timeout` or a `select!` gives up a wait",
        None => "",
    };
    writeln!(out, "{unless}")
}

fn write_lane(lane: &Lane, more: usize, out: &mut String) -> fmt::Result {
    write!(out, "  {BOLD}{}{BOLD:#} {DIM}(", call(&lane.call))?;
    match lane.thread {
        Some(thread) => write!(out, "thread {thread}")?,
        None => write!(out, "a task")?,
    }
    if lane.spawned_by.is_some() {
        write!(out, ", spawned by {}", call(&lane.spawned_by))?;
    }
    if more > 0 {
        write!(out, "; {} alike", count(more, "other"))?;
    }
    write!(out, "){DIM:#}\n    ")?;
    let at = place(&lane.at);
    match &lane.doing {
        Doing::Spinning { unchanged } if unchanged.is_empty() => writeln!(out, "spins at {at}"),
        Doing::Spinning { unchanged } => {
            let values = unchanged[..unchanged.len().min(VALUES_NAMED)].join(", ");
            writeln!(out, "spins at {at}, always with {}", inert(&values))
        }
        Doing::Waiting { what } => writeln!(out, "waits at {at}, in `{}`", inert(what)),
        Doing::Locking { what, holders } => {
            writeln!(out, "waits at {at}, in `{}`", inert(what))?;
            write_holders(holders, out)
        }
        Doing::Unknown => writeln!(out, "is in code that records nothing, after {at}"),
    }
}

fn write_holders(holders: &[Holder], out: &mut String) -> fmt::Result {
    if holders.is_empty() {
        writeln!(out, "    no probed code is known to hold that lock")?;
    }
    for holder in holders.iter().take(HOLDERS_NAMED) {
        let claim = match holder.claim {
            Claim::Holds => "holds that lock since",
            Claim::TookLast => "was the last to take that lock, at",
            Claim::WaitsToWrite => "comes first, and waits to write at",
        };
        let (who, at) = (call(&holder.call), place(&holder.at));
        writeln!(out, "    {who} {claim} {at}, `{}`", inert(&holder.what))?;
    }
    if holders.len() > HOLDERS_NAMED {
        writeln!(out, "    and so do {} more", holders.len() - HOLDERS_NAMED)?;
    }
    Ok(())
}

fn call(address: &Option<Address>) -> String {
    let short = address.as_ref().map_or("a call".into(), Address::short);
    inert(&short).into()
}

fn place(at: &Option<String>) -> String {
    inert(at.as_deref().map_or("an unknown line", short_place)).into()
}
