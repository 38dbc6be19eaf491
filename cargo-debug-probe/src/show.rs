//! Decides what of a run `show` shows, and how it is arranged.

pub mod call_paths;
pub mod filter;
pub mod live;
pub mod outline;
mod selection;
pub mod timeline;
pub mod tracks;
pub mod trail;

use self::filter::Filter;
use self::selection::Selection;
use crate::failure::Scene;
use crate::failure::standstill::Standstill;
use crate::text::limit::Limit;
use crate::trace::read::Reading;
use crate::trace::record::Outcome;
use crate::trace::tree::{Node, Tree};

/// How many steps a diagram in a report has room for.
const OVERVIEW_STEPS: Limit = Limit::new(40);
/// How many calls that panicked or never returned are named under a brief view.
const STUCK_CALLS: Limit = Limit::new(8);

/// A run with the filters applied. Every format is made from one.
pub struct View<'a> {
    pub tree: &'a Tree,
    pub reading: &'a Reading,
    pub selection: Selection,
    pub detail: Detail,
    /// How the run failed, where that is known.
    pub scene: Option<Scene<'a>>,
    /// What its threads and tasks were doing, for a run that hung or is still going.
    pub standstill: Option<Standstill>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// At most this many lines, with repeats folded and long values shortened.
    Brief(Limit),
    Full,
}

/// The part of a list that there is room for.
pub struct Excerpt<T> {
    pub items: Vec<T>,
    pub omitted: usize,
}

impl<'a> View<'a> {
    pub fn new(tree: &'a Tree, reading: &'a Reading, filter: &Filter, detail: Detail) -> Self {
        Self {
            tree,
            reading,
            selection: Selection::of(tree, reading, filter),
            detail,
            scene: None,
            standstill: None,
        }
    }

    /// The whole run, as briefly as a report needs it.
    pub fn overview(tree: &'a Tree, reading: &'a Reading) -> Self {
        let detail = Detail::Brief(OVERVIEW_STEPS);
        Self::new(tree, reading, &Filter::default(), detail)
    }

    /// The nodes that pass the filters, and the callers that lead to them.
    pub fn shown_nodes(&self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.tree.nodes().filter(|&node| self.selection.shows(node))
    }

    /// The call that is nearest to the failure, if there is one and the filters show it.
    pub fn failing_call(&self) -> Option<Node<'a>> {
        let call = match &self.scene {
            Some(scene) => scene.last_call(),
            None => self.stuck_calls().items.first().copied(),
        };
        call.filter(|&call| self.selection.shows(call))
    }

    /// The innermost calls that panicked, then those that never returned. A crash or a hang is
    /// there.
    pub fn stuck_calls(&self) -> Excerpt<Node<'a>> {
        let is_stuck =
            |node: Node<'_>| node.never_returned() || node.outcome() == Some(Outcome::Panic);
        let is_stuck_callee = |node: Node<'_>| is_stuck(node) && node.spawner().is_none();
        let (hung, mut calls): (Vec<_>, Vec<_>) = self
            .tree
            .nodes()
            .filter(|&node| self.selection.matches(node))
            .filter(|&node| is_stuck(node) && !node.children().any(is_stuck_callee))
            .partition(|node| node.never_returned());
        calls.extend(hung);
        match self.detail {
            Detail::Brief(_) => Excerpt::first(calls, STUCK_CALLS),
            Detail::Full => Excerpt::first(calls, Limit::ALL),
        }
    }
}

impl Detail {
    pub fn limit(self) -> Limit {
        match self {
            Self::Brief(limit) => limit,
            Self::Full => Limit::ALL,
        }
    }
}

impl<T> Excerpt<T> {
    fn first(mut items: Vec<T>, limit: Limit) -> Self {
        let omitted = limit.hidden(items.len());
        items.truncate(limit.most());
        Self { items, omitted }
    }
}
