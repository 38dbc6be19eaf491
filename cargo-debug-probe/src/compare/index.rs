//! One run, prepared for comparison: the digest of each call, event and branch.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::decisions::Decisions;
use super::digest::Digest;
use super::locals::Locals;
use super::noise::{Rules, Surroundings};
use super::unseen::Unseen;
use super::{Ignore, LoadedRun, field};
use crate::trace::record::{Outcome, Record};
use crate::trace::tree::Node;

pub struct Index<'t> {
    pub run: &'t LoadedRun,
    pub surroundings: Surroundings,
    /// By the node's id.
    digests: Vec<Digest>,
    /// The names of the probes that fired.
    pub probes: BTreeSet<&'t str>,
}

/// The values of a run that the log holds only in part.
#[derive(Clone, Copy, Default)]
pub struct Cuts {
    /// How many calls and events hold one.
    pub places: usize,
    /// Whether one is a string or a collection, and not just the later fields of a struct.
    pub in_string_or_collection: bool,
}

impl<'t> Index<'t> {
    pub fn new(
        run: &'t LoadedRun,
        decisions: &Decisions<'t>,
        ignore: &Ignore,
        rules: Rules,
        locals: Locals,
    ) -> Self {
        let surroundings = Surroundings::of(&run.reading, rules);
        let mut digests: Vec<_> = (0..run.tree.nodes().len())
            .into_par_iter()
            .map(|id| match run.tree.node(id) {
                node if locals == Locals::Hidden && node.is_local() => Digest::hidden(),
                node => Digest::of(node, decisions, &surroundings, ignore),
            })
            .collect();
        // Children come after their parents, so going backwards completes each before its parent.
        for node in run.tree.nodes().rev() {
            let mut digest = digests[node.id()];
            for child in node.children() {
                digest.add_child(&digests[child.id()]);
            }
            digests[node.id()] = digest;
        }
        let mut sites = FxHashSet::default();
        let firsts = run.tree.nodes().filter(|node| {
            let digest = &digests[node.id()];
            !digest.is_ignored && !digest.is_hidden && sites.insert(digest.site)
        });
        Self {
            run,
            surroundings,
            probes: firsts.map(Node::event).collect(),
            digests,
        }
    }

    pub fn digest(&self, node: Node<'_>) -> &Digest {
        &self.digests[node.id()]
    }

    pub fn is_truncated(&self) -> bool {
        self.run.reading.truncated.is_some()
    }

    pub fn cuts(&self) -> Cuts {
        let mut cuts = Cuts::default();
        for node in self.nodes_that_count() {
            if self.digest(node).is_cut {
                cuts.places += 1;
                cuts.in_string_or_collection = cuts.in_string_or_collection
                    || records(node)
                        .flat_map(|record| record.fields())
                        .any(|(_, json)| field::is_cut_string_or_collection(json));
            }
        }
        cuts
    }

    pub fn unseen(&self) -> Unseen<usize> {
        let mut unseen = Unseen::default();
        for node in self.nodes_that_count() {
            unseen.add(self.digest(node).unseen);
        }
        unseen
    }

    /// The first of these probes that fired other than in a task that was cancelled or left
    /// unfinished. How far such a task gets is up to the scheduler.
    pub fn first_to_finish(&self, probes: &[&'t str]) -> Option<&'t str> {
        let mut unvisited: Vec<_> = self.run.tree.roots().rev().collect();
        while let Some(node) = unvisited.pop() {
            if self.digest(node).is_ignored || node.outcome() == Some(Outcome::Cancelled) {
                continue;
            }
            if !node.never_returned() && probes.contains(&node.event()) {
                return Some(node.event());
            }
            unvisited.extend(node.children().rev());
        }
        None
    }

    fn nodes_that_count(&self) -> impl Iterator<Item = Node<'t>> {
        let nodes = self.run.tree.nodes();
        nodes.filter(|&node| !self.digest(node).is_ignored)
    }
}

/// A node's first record, and a call's exit.
pub fn records(node: Node<'_>) -> impl Iterator<Item = Record<'_>> {
    std::iter::once(node.record()).chain(node.exit())
}

pub fn is_branch(node: Node<'_>) -> bool {
    node.record().payload.as_branch().is_some()
}

/// These nodes and all below them, each before its children.
pub fn descendants<'t>(roots: &[Node<'t>]) -> impl Iterator<Item = Node<'t>> + use<'t> {
    let mut stack: Vec<_> = roots.iter().rev().copied().collect();
    std::iter::from_fn(move || {
        let node = stack.pop()?;
        stack.extend(node.children().rev());
        Some(node)
    })
}
