//! One run, indexed for comparison: each call, event and branch summed up in a few hashes.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::decisions::Decisions;
use super::digest::{Digester, Kinds};
use super::noise::{self, Noise, Surroundings};
use super::{Cuts, Ignore, Run, field, hash};
use crate::trace::read::Reading;
use crate::trace::record::{Json, Kind, Record};
use crate::trace::tree::{Node, Tree};
use debug_probe::__cli::marker::CUT;

pub struct Side<'t> {
    pub tree: &'t Tree,
    pub reading: &'t Reading,
    pub surroundings: Surroundings,
    prints: Vec<Print>,
}

/// A node's fingerprint. Each hash is free of noise, and takes in more than `site` does.
#[derive(Clone, Copy, Default)]
pub struct Print {
    /// The function, the event or the decision.
    pub site: u64,
    /// With the arguments, the fields or the arm: what was asked for.
    pub key: u64,
    /// With the state on entry too, apart from what is behind a lock.
    pub entry: u64,
    /// The key, with the outcome and the result.
    pub answer: u64,
    /// Everything, with all that happened inside.
    pub whole: u64,
    /// The same with its noise, to tell whether there is noise to report.
    pub raw: u32,
    /// How many records the node and its descendants wrote.
    pub records: u32,
    /// The noise in the node and its descendants.
    pub masked: Kinds,
    /// Whether the node or a descendant made an `Instant`, which may be a deadline.
    pub timed: bool,
    pub has_arguments: bool,
    pub ignored: bool,
    /// Whether the node's own records hold a cut value.
    cut: bool,
}

impl<'t> Side<'t> {
    pub fn new((tree, reading): &'t Run, decisions: &Decisions<'t>, ignore: &Ignore) -> Self {
        let surroundings = Surroundings::of(reading);
        let own = |id| {
            Print::of(
                tree.node(id),
                decisions,
                Digester::new(&surroundings, ignore),
                ignore,
            )
        };
        let mut prints: Vec<_> = (0..tree.nodes().len()).into_par_iter().map(own).collect();
        for node in tree.nodes().rev() {
            prints[node.id()] = node.children().fold(prints[node.id()], |print, child| {
                print.around(&prints[child.id()])
            });
        }
        Self {
            tree,
            reading,
            surroundings,
            prints,
        }
    }

    pub fn print(&self, node: Node<'_>) -> &Print {
        &self.prints[node.id()]
    }

    pub fn cuts(&self) -> Cuts {
        let nodes = self
            .tree
            .nodes()
            .filter(|&node| self.print(node).cut && !self.print(node).ignored);
        let has_bulk = |node: Node<'_>| {
            node.exit()
                .iter()
                .chain([&node.record()])
                .flat_map(Record::fields)
                .any(|(_, json)| field::is_cut_bulk(json))
        };
        Cuts {
            places: nodes.clone().count(),
            in_bulk: nodes.clone().any(has_bulk),
        }
    }

    /// The names of the probes that fired.
    pub fn probes(&self) -> BTreeSet<&'t str> {
        let mut sites = FxHashSet::default();
        let is_new =
            |node: &Node<'_>| !self.print(*node).ignored && sites.insert(self.print(*node).site);
        self.tree.nodes().filter(is_new).map(Node::event).collect()
    }
}

/// These nodes and all below them, each before its children.
pub fn descendants<'t>(roots: &[Node<'t>]) -> impl Iterator<Item = Node<'t>> + use<'t> {
    let mut stack: Vec<_> = roots.iter().rev().copied().collect();
    std::iter::from_fn(move || {
        stack
            .pop()
            .inspect(|node| stack.extend(node.children().rev()))
    })
}

/// The instants in a call's exit that were not in its entry.
pub fn new_instants(enter: &Record<'_>, exit: Json<'_>) -> Vec<i64> {
    if !exit.raw().contains("Instant {") {
        return Vec::new();
    }
    let old: Vec<_> = noise::instants(enter.data().raw()).collect();
    let new: BTreeSet<_> = noise::instants(exit.raw())
        .filter(|instant| !old.contains(instant))
        .collect();
    new.into_iter().collect()
}

impl Print {
    fn of<'t>(
        node: Node<'t>,
        decisions: &Decisions<'t>,
        mut digester: Digester<'_>,
        ignore: &Ignore,
    ) -> Self {
        let (record, exit) = (node.record(), node.exit());
        let mut print = Self {
            records: 1 + u32::from(exit.is_some()),
            ignored: ignore.names(record.event),
            ..Self::default()
        };
        if record.kind() == Kind::Branch {
            let taken = decisions.taken(&record);
            let site = hash((record.event, "decision", taken.decision));
            let key = hash((site, taken.arm));
            return Self {
                site,
                key,
                entry: key,
                answer: key,
                whole: key,
                ..print
            };
        }
        let mut digest = |key: &str, json| {
            let inner = field::with_value(json, |value| {
                digester.value(field::name(key, record.event), value)
            });
            let length = field::full_length(json);
            (
                hash((key, inner.whole, length)),
                hash((key, inner.private, length)),
            )
        };
        let [mut arguments, mut state, mut answer, mut all] = [0u64; 4];
        for (key, json) in record.fields() {
            let (whole, private) = digest(&key, json);
            // An argument that holds a lock is a handle on shared state.
            let is_state =
                node.is_call() && (whole != private || field::is_state(&key, exit.as_ref()));
            let sum = if is_state { &mut state } else { &mut arguments };
            *sum = sum.wrapping_add(private);
            all = all.wrapping_add(whole);
            print.has_arguments |= !is_state;
        }
        for (key, json) in exit.iter().flat_map(Record::fields) {
            let (whole, private) = digest(&key, json);
            answer = answer.wrapping_add(if field::is_answer(&key) { private } else { 0 });
            all = all.wrapping_add(hash(whole));
        }
        print.site = hash((record.event, node.is_call()));
        print.key = hash((print.site, arguments));
        print.entry = hash((print.key, state));
        print.answer = hash((print.key, node.outcome(), answer));
        print.whole = hash((print.answer, all));
        print.raw = hash((record.data(), exit.map(|exit| exit.data()))) as u32;
        print.masked = digester.masked;
        print.timed = exit.is_some_and(|exit| !new_instants(&record, exit.data()).is_empty());
        print.cut = exit
            .iter()
            .chain([&record])
            .any(|record| record.data().raw().contains(CUT));
        print
    }

    fn around(mut self, child: &Self) -> Self {
        self.records = self.records.saturating_add(child.records);
        if child.ignored {
            self.masked.insert(Noise::Ignored);
        } else {
            self.whole = hash((self.whole, child.whole));
            self.masked.0 |= child.masked.0;
            self.timed |= child.timed;
        }
        self.raw = hash((self.raw, child.raw)) as u32;
        self
    }
}
