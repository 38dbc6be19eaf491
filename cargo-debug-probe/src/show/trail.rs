//! Follows one value through a run: from its producer, through the state that holds it, to its
//! consumers.
//!
//! A long id is followed under any name. A short value such as `7` turns up by chance, so under
//! another name it counts only in a call that was given it, in a store's `key`, or in state that it
//! was seen to enter.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::filter::Selection;
use crate::stats::patterns::Access;
use crate::trace::condition::{Condition, bare, each_leaf};
use crate::trace::record::{Json, Kind, Record};
use crate::trace::tree::{Node, Tree};

pub struct Hop<'t> {
    pub node: Node<'t>,
    pub role: Role,
    /// Where in the record the value is, such as `msg.pane_id`.
    pub path: String,
    /// How often the same happened before the state next changed.
    pub times: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Producer,
    /// A call that hands it to another.
    Passes,
    Stored,
    Removed,
    Returned,
    Consumer,
    /// A read that did not find it.
    Missed,
}

impl Hop<'_> {
    fn changes_state(&self) -> bool {
        matches!(self.role, Role::Stored | Role::Removed)
    }
}

/// Where a field has the value, and whether under the name that the user gave.
struct Spot {
    path: String,
    named: bool,
}

struct Follower<'c> {
    subject: &'c Condition,
    is_distinctive: bool,
    /// The calls that were given the value.
    given: FxHashSet<usize>,
    /// The paths in state where it was put.
    homes: FxHashSet<String>,
}

pub fn follow<'t>(tree: &'t Tree, selection: &Selection, subject: &Condition) -> Vec<Hop<'t>> {
    let value = bare(&subject.value);
    let is_distinctive = value.len() >= 6 || (value.len() >= 3 && value.parse::<f64>().is_err());
    let is_distinctive = is_distinctive && !["None", "true", "false", "null"].contains(&value);
    let mut follower = Follower {
        subject,
        is_distinctive,
        given: FxHashSet::default(),
        homes: FxHashSet::default(),
    };
    let (mut hops, mut maker) = (Vec::new(), None);
    for (record, node) in tree.records().filter(|(_, node)| selection.matches(*node)) {
        let hop = |(role, path)| Hop {
            node,
            role,
            path,
            times: 1,
        };
        match record.kind() {
            Kind::Enter | Kind::Event => hops.extend(follower.start(&record, node).map(hop)),
            Kind::Exit => {
                hops.extend(follower.state_change(&record, node).map(hop));
                match record
                    .field("ret")
                    .and_then(|ret| follower.spots("ret", ret).into_iter().next())
                {
                    Some(spot) if follower.counts(&spot, node) => {
                        hops.push(hop((Role::Returned, spot.path)))
                    }
                    // The last call to return it before its name appears is where it most likely
                    // came from.
                    Some(spot) if hops.is_empty() => maker = Some(hop((Role::Returned, spot.path))),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    if !hops.is_empty() {
        hops.splice(..0, maker);
    }
    name_roles(&mut hops);
    fold(hops)
}

impl Follower<'_> {
    fn start(&mut self, record: &Record<'_>, node: Node<'_>) -> Option<(Role, String)> {
        let access = Access::of(record.event)
            .filter(|_| record.kind() == Kind::Event)
            .map(|(_, access)| access);
        let is_state = |key: &str| {
            node.exit()
                .is_some_and(|exit| exit.watched().any(|(watched, _)| watched == key))
        };
        let spots = record.fields().flat_map(|(key, json)| {
            let spots = self.spots(&key, json);
            if spots.is_empty() || !is_state(&key) {
                spots
            } else {
                Vec::new()
            }
        });
        let counted = spots
            .filter(|spot| self.counts(spot, node) || (access.is_some() && spot.path == "key"));
        let spot = counted.min_by_key(|spot| !spot.named)?;
        self.given.insert(node.id());
        let role = match access {
            Some(Access::Write) if record.field("key").is_some() => Role::Stored,
            Some(Access::Clear) => Role::Removed,
            Some(Access::Read)
                if record
                    .field("found")
                    .is_some_and(|found| found.raw() == "false") =>
            {
                Role::Missed
            }
            _ => Role::Consumer,
        };
        Some((role, spot.path))
    }

    fn state_change(&mut self, exit: &Record<'_>, node: Node<'_>) -> Option<(Role, String)> {
        exit.watched().find_map(|(key, after)| {
            let before = node
                .record()
                .field(&key)
                .filter(|before| *before != after)?;
            let (before, after) = (self.spots(&key, before), self.spots(&key, after));
            // An item's index changes as others come and go, so the paths are compared by how many
            // there are.
            let (role, more, fewer) = if after.len() > before.len() {
                (Role::Stored, after, before)
            } else {
                (Role::Removed, before, after)
            };
            let is_change = more.len() > fewer.len();
            let mut changed = more
                .into_iter()
                .filter(|spot| is_change && fewer.iter().all(|other| other.path != spot.path));
            let spot =
                changed.find(|spot| self.counts(spot, node) || self.homes.contains(&spot.path))?;
            self.homes.insert(spot.path.clone());
            Some((role, spot.path))
        })
    }

    fn counts(&self, spot: &Spot, node: Node<'_>) -> bool {
        let was_given = |node: Node<'_>| self.given.contains(&node.id());
        spot.named || self.is_distinctive || was_given(node) || node.parent().is_some_and(was_given)
    }

    /// Where a field has the value: as a leaf, or as the key of a map.
    fn spots(&self, key: &str, json: Json<'_>) -> Vec<Spot> {
        let (subject, value) = (self.subject, bare(&self.subject.value));
        let mut spots = Vec::<Spot>::new();
        if subject.is_equality() && !json.raw().contains(value) && !json.raw().contains('\\') {
            return spots;
        }
        let as_key = [
            format!("[{value}]"),
            format!("[\"{value}\"]"),
            format!("({value})]"),
        ];
        // `[7]` in a path may also be the eighth item of a list.
        let is_map_key = json.raw().contains(&format!("{value}: "))
            || json.raw().contains(&format!("{value}): "))
            || json.raw().contains(&format!("{value}\\\": "));
        each_leaf(key, json, |path, leaf| {
            let entry = as_key
                .iter()
                .filter(|_| is_map_key)
                .find_map(|step| Some(&path[..path.find(step)? + step.len()]));
            let named = subject.names(path) && subject.passes(leaf);
            let path = entry.filter(|_| !named).unwrap_or(path);
            let is_there =
                named || (subject.is_equality() && (entry.is_some() || subject.passes(leaf)));
            if is_there && spots.last().is_none_or(|last| last.path != path) {
                spots.push(Spot {
                    path: path.into(),
                    named,
                });
            }
        });
        spots
    }
}

fn name_roles(hops: &mut Vec<Hop<'_>>) {
    // That a call was given what it stores goes without saying.
    hops.dedup_by(|next, given| {
        let is_one_step = given.role == Role::Consumer
            && next.node.id() == given.node.id()
            && next.changes_state();
        if is_one_step {
            std::mem::swap(given, next);
        }
        is_one_step
    });
    let mut above = FxHashSet::default();
    for hop in &*hops {
        hop.node
            .ancestors()
            .take_while(|caller| above.insert(caller.id()))
            .for_each(drop);
    }
    for (index, hop) in hops.iter_mut().enumerate() {
        hop.role = match hop.role {
            Role::Consumer | Role::Returned if index == 0 => Role::Producer,
            Role::Consumer if above.contains(&hop.node.id()) => Role::Passes,
            role => role,
        };
    }
}

fn fold(hops: Vec<Hop<'_>>) -> Vec<Hop<'_>> {
    let (mut folded, mut recent) = (Vec::<Hop<'_>>::new(), FxHashMap::<_, usize>::default());
    for hop in hops {
        let key = (
            hop.node.event(),
            hop.node.record().process,
            hop.role,
            hop.node.outcome(),
        );
        if let Some(&index) = recent.get(&key) {
            folded[index].times += 1;
            continue;
        }
        if hop.changes_state() {
            recent.clear();
        }
        recent.insert(key, folded.len());
        folded.push(hop);
    }
    folded
}
