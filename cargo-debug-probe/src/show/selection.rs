//! Applies `show`'s filters to a whole run.

use rustc_hash::FxHashMap;

use super::filter::Filter;
use crate::trace::read::Reading;
use crate::trace::tree::{Node, Tree};

/// The nodes that passed a filter, and the callers that lead to them.
pub struct Selection {
    /// One for each node.
    marks: Vec<Mark>,
    /// How many nodes passed.
    pub matched: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    /// Left out, and so is everything under it.
    Skipped,
    Unmatched,
    /// Shown only because a match is under it.
    Caller,
    Match,
}

/// What the globs make of one name. They are too slow to run for each node.
#[derive(Clone, Copy)]
struct NameTest {
    is_skipped: bool,
    is_taken: bool,
}

impl Selection {
    pub fn of(tree: &Tree, reading: &Reading, filter: &Filter) -> Self {
        let mut marks = mark_matches(tree, reading, filter);
        let mut matched = 0;
        for mark in marks.iter_mut().rev().filter(|mark| **mark == Mark::Match) {
            if filter.tail.is_some_and(|tail| matched == tail as usize) {
                *mark = Mark::Unmatched;
            } else {
                matched += 1;
            }
        }
        // Children come after their parents, so going backwards carries a match up to its root.
        for node in tree.nodes().rev() {
            if marks[node.id()].is_shown()
                && let Some(parent) = node.parent()
                && marks[parent.id()] == Mark::Unmatched
            {
                marks[parent.id()] = Mark::Caller;
            }
        }
        Self { marks, matched }
    }

    pub fn matches(&self, node: Node<'_>) -> bool {
        self.marks[node.id()] == Mark::Match
    }

    /// Whether it matches, or leads to a node that does.
    pub fn shows(&self, node: Node<'_>) -> bool {
        self.marks[node.id()].is_shown()
    }
}

impl Mark {
    fn is_shown(self) -> bool {
        matches!(self, Self::Match | Self::Caller)
    }
}

fn mark_matches(tree: &Tree, reading: &Reading, filter: &Filter) -> Vec<Mark> {
    let (start, _) = reading.span().unwrap_or_default();
    let takes_process: Vec<bool> = reading
        .processes
        .iter()
        .map(|process| filter.takes_process(process))
        .collect();
    let mut names = FxHashMap::default();
    let mut marks = Vec::with_capacity(tree.nodes().len());
    for node in tree.nodes() {
        let record = node.record();
        let caller = node.parent().map(|parent| marks[parent.id()]);
        let name = *names.entry(record.event).or_insert_with(|| NameTest {
            is_skipped: filter.skips_name(record.event),
            is_taken: filter.takes_name(record.event),
        });
        if name.is_skipped || caller == Some(Mark::Skipped) || !filter.takes_depth(node.depth()) {
            marks.push(Mark::Skipped);
            continue;
        }
        let is_in_window = filter.takes_span(start, record.ts, node.end());
        let is_inside_a_match = filter.inside && caller == Some(Mark::Match);
        let passes = || name.is_taken && takes_process[record.process] && filter.takes_values(node);
        if is_in_window && (is_inside_a_match || passes()) {
            marks.push(Mark::Match);
        } else {
            marks.push(Mark::Unmatched);
        }
    }
    marks
}
