//! The lines of a call tree in reading order, with repeats folded so that it fits a limit.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::filter::Selection;
use crate::trace::record::Kind;
use crate::trace::tree::{Node, Tree};

/// The longest cycle of different calls that is seen as one loop.
const PERIOD: usize = 8;
/// How many lines one call's children may take, tried in turn until the tree fits.
const CROWDS: [usize; 3] = [usize::MAX, 40, 12];

pub enum Line<'t> {
    /// Starts the roots of one thread, of which this is the first.
    Thread(Node<'t>),
    Node(Node<'t>),
    /// Siblings that are left out: more turns of the loop above, or just too many.
    Folded {
        nodes: Vec<Node<'t>>,
        repeats: bool,
    },
}

/// The lines, and whether the limit cut them short. With no limit, nothing is folded.
pub fn outline<'t>(
    tree: &'t Tree,
    selection: &Selection,
    limit: Option<usize>,
) -> (Vec<Line<'t>>, bool) {
    let threads = threads(tree, selection);
    let Some(limit) = limit else {
        return walk(&threads, selection, usize::MAX, |nodes| {
            nodes.iter().copied().map(Line::Node).collect()
        });
    };
    let shapes = shapes(tree, selection);
    let mut fitted = (Vec::new(), true);
    for crowd in CROWDS {
        if fitted.1 {
            fitted = walk(&threads, selection, limit, |nodes| {
                fold(nodes, &shapes, crowd)
            });
        }
    }
    fitted
}

fn threads<'t>(tree: &'t Tree, selection: &Selection) -> Vec<Vec<Node<'t>>> {
    let (mut threads, mut ids) = (Vec::<Vec<Node<'_>>>::new(), FxHashMap::default());
    for root in tree.roots().filter(|&root| selection.shows(root)) {
        let record = root.record();
        let id = *ids
            .entry((record.process, record.thread, record.test))
            .or_insert(threads.len());
        threads.resize_with(threads.len().max(id + 1), Vec::new);
        threads[id].push(root);
    }
    threads.sort_by_key(|roots| roots[0].record().process);
    threads
}

fn walk<'t>(
    threads: &[Vec<Node<'t>>],
    selection: &Selection,
    limit: usize,
    arrange: impl Fn(&[Node<'t>]) -> Vec<Line<'t>>,
) -> (Vec<Line<'t>>, bool) {
    let mut lines = Vec::new();
    for roots in threads {
        let mut pending = arrange(roots);
        pending.reverse();
        pending.push(Line::Thread(roots[0]));
        while let Some(line) = pending.pop() {
            if lines.len() == limit {
                return (lines, true);
            }
            if let Line::Node(node) = line {
                let children: Vec<_> = node
                    .children()
                    .filter(|&child| selection.shows(child))
                    .collect();
                pending.extend(arrange(&children).into_iter().rev());
            }
            lines.push(line);
        }
    }
    (lines, false)
}

/// What a call did, leaving out its values and how often its loops turned.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Shape {
    hash: u64,
    /// Whether it holds a call that failed or never returned.
    troubled: bool,
}

fn shapes(tree: &Tree, selection: &Selection) -> Vec<Shape> {
    let mut shapes = vec![Shape::default(); tree.nodes().len()];
    for node in tree.nodes().rev().filter(|&node| selection.shows(node)) {
        let (record, exit) = (node.record(), node.exit());
        let arm = (record.kind() == Kind::Branch).then_some(record.data());
        let found_nothing =
            exit.is_some_and(|exit| exit.field("ret").is_some_and(|ret| ret.raw() == "\"None\""));
        let mut shape = Shape {
            hash: FxBuildHasher.hash_one((
                record.event,
                record.at,
                arm,
                node.outcome(),
                found_nothing,
            )),
            troubled: node.never_returned() || exit.is_some_and(|exit| exit.failed()),
        };
        let mut recent = [0; PERIOD];
        for child in node
            .children()
            .filter(|&child| selection.shows(child))
            .map(|child| shapes[child.id()])
        {
            if !recent.contains(&child.hash) {
                recent.rotate_right(1);
                recent[0] = child.hash;
                shape.hash = FxBuildHasher.hash_one((shape.hash, child.hash));
            }
            shape.troubled |= child.troubled;
        }
        shapes[node.id()] = shape;
    }
    shapes
}

/// Keeps the first and the last turn of each loop. Of more than `crowd` lines, it keeps both ends
/// and some trouble.
fn fold<'t>(nodes: &[Node<'t>], shapes: &[Shape], crowd: usize) -> Vec<Line<'t>> {
    let shapes: Vec<Shape> = nodes.iter().map(|node| shapes[node.id()]).collect();
    let mut pieces: Vec<(Range<usize>, Option<bool>)> = Vec::new();
    let mut at = 0;
    while at < nodes.len() {
        let (period, turns) = longest_loop(&shapes[at..]).unwrap_or((1, 1));
        let end = at + period * turns;
        pieces.extend((at..at + period).map(|index| (index..index + 1, None)));
        if turns > 1 {
            pieces.push((at + period..end - period, Some(true)));
            pieces.extend((end - period..end).map(|index| (index..index + 1, None)));
        }
        at = end;
    }
    if pieces.len() > crowd {
        let (middle, mut troubles) = (crowd / 2..pieces.len() - crowd / 4, 0..crowd / 4);
        for (range, folded) in &mut pieces[middle] {
            let is_kept =
                folded.is_none() && shapes[range.start].troubled && troubles.next().is_some();
            *folded = (!is_kept).then_some(false);
        }
        pieces.dedup_by(|next, last| {
            let joins = next.1.is_some() && last.1.is_some();
            if joins {
                *last = (last.0.start..next.0.end, Some(false));
            }
            joins
        });
    }
    let line = |(range, folded): (Range<usize>, _)| match folded {
        Some(repeats) => Line::Folded {
            nodes: nodes[range].to_vec(),
            repeats,
        },
        None => Line::Node(nodes[range.start]),
    };
    pieces.into_iter().map(line).collect()
}

/// The period and the turns of the loop that starts here, where folding it would save lines.
fn longest_loop(shapes: &[Shape]) -> Option<(usize, usize)> {
    let loops = (1..=PERIOD.min(shapes.len() / 3)).map(|period| {
        let same = shapes
            .iter()
            .zip(&shapes[period..])
            .take_while(|(a, b)| a == b)
            .count();
        (period, 1 + same / period)
    });
    loops
        .filter(|(period, turns)| *turns > 2 && (turns - 2) * period >= 3)
        .rev()
        .max_by_key(|(period, turns)| period * turns)
}
