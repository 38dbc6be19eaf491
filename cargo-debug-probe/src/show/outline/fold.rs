//! Folds a list of siblings: first the middle turns of each loop, then whatever is still too much.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::{Fold, Line, shown_children};
use crate::show::View;
use crate::trace::condition::each_leaf;
use crate::trace::record::{Exit, Json};
use crate::trace::site::Site;
use crate::trace::tree::Node;

/// The longest cycle of different calls that is seen as one loop.
const LONGEST_PERIOD: usize = 8;
/// A loop keeps its first and its last turn, so one with fewer turns has nothing to fold.
const FEWEST_TURNS: usize = 3;
/// Folding fewer lines than this is not worth the line that says so.
const FEWEST_FOLDED: usize = 3;

/// The shape of each node of a tree.
pub struct Shapes(Vec<Shape>);

/// What a call did and which fields it changed, leaving out its values and how often its loops
/// turned.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Shape {
    hash: u64,
    /// Whether it, or a call under it, failed or never returned.
    has_failure: bool,
}

/// The siblings that make one line. Only a folded line has more than one.
struct Piece {
    siblings: Range<usize>,
    fold: Option<Fold>,
}

#[derive(Clone, Copy)]
struct Loop {
    /// How many siblings make one turn.
    period: usize,
    turns: usize,
}

impl Shapes {
    pub fn of(view: &View<'_>) -> Self {
        let mut shapes = vec![Shape::default(); view.tree.nodes().len()];
        // Children come after their parents, so going backwards settles each before its parent.
        for node in view.shown_nodes().rev() {
            let mut shape = Shape::without_children(node);
            // A child like one of the last few is another turn of a loop, and adds nothing.
            let mut recent = [0; LONGEST_PERIOD];
            for child in shown_children(view, node) {
                let child = shapes[child.id()];
                if !recent.contains(&child.hash) {
                    recent.rotate_right(1);
                    recent[0] = child.hash;
                    shape.hash = FxBuildHasher.hash_one((shape.hash, child.hash));
                }
                shape.has_failure |= child.has_failure;
            }
            shapes[node.id()] = shape;
        }
        Self(shapes)
    }

    /// The lines for these siblings, thinned out if there would be more than `most`.
    pub fn fold<'t>(&self, siblings: &[Node<'t>], most: usize) -> Vec<Line<'t>> {
        let shapes: Vec<Shape> = siblings.iter().map(|node| self.0[node.id()]).collect();
        let mut pieces = fold_loops(&shapes);
        if pieces.len() > most {
            thin_out(&mut pieces, &shapes, most);
        }
        let line = |piece: Piece| match piece.fold {
            Some(fold) => Line::Folded(siblings[piece.siblings].to_vec(), fold),
            None => Line::Node(siblings[piece.siblings.start]),
        };
        pieces.into_iter().map(line).collect()
    }
}

impl Shape {
    fn without_children(node: Node<'_>) -> Self {
        let record = node.record();
        let ending = node.ending();
        let arm = record.payload.as_branch().map(|branch| branch.data);
        let found_nothing = ending.is_some_and(Exit::result_is_none);
        let course = (Site::of(&record), arm, node.outcome(), found_nothing);
        Self {
            hash: FxBuildHasher.hash_one((course, changed_fields(node))),
            has_failure: node.never_returned() || ending.is_some_and(Exit::failed),
        }
    }
}

/// The paths of the watched fields that a call changed. A collection counts as one field.
fn changed_fields(call: Node<'_>) -> Vec<String> {
    let (Some(enter), Some(exit)) = (call.record().payload.as_enter(), call.ending()) else {
        return Vec::new();
    };
    let mut changed = Vec::new();
    for (name, after) in exit.watched() {
        if let Some(before) = enter.arguments.field(&name)
            && before != after
        {
            let before = hash_of_each_field(&name, before);
            let mut after = hash_of_each_field(&name, after);
            after.retain(|path, hash| before.get(path) != Some(hash));
            changed.push(name.into_owned());
            changed.extend(after.into_keys());
        }
    }
    changed
}

fn hash_of_each_field(name: &str, value: Json<'_>) -> BTreeMap<String, u64> {
    let mut hashes = BTreeMap::new();
    each_leaf(name, value, |path, text| {
        let field = path.split('[').next().unwrap_or(path);
        let hash = hashes.entry(field.to_owned()).or_default();
        *hash = FxBuildHasher.hash_one((*hash, path, text));
    });
    hashes
}

/// Keeps the first and the last turn of each loop.
fn fold_loops(shapes: &[Shape]) -> Vec<Piece> {
    let unfolded = |index: usize| Piece {
        siblings: index..index + 1,
        fold: None,
    };
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < shapes.len() {
        let Some(Loop { period, turns }) = longest_loop(&shapes[start..]) else {
            pieces.push(unfolded(start));
            start += 1;
            continue;
        };
        let end = start + period * turns;
        pieces.extend((start..start + period).map(unfolded));
        pieces.push(Piece {
            siblings: start + period..end - period,
            fold: Some(Fold::Repeats),
        });
        pieces.extend((end - period..end).map(unfolded));
        start = end;
    }
    pieces
}

/// The loop that starts here and covers the most siblings, if it is worth folding. Of two that
/// cover the same, it is the one with the shorter turn.
fn longest_loop(shapes: &[Shape]) -> Option<Loop> {
    let with_period = |period: usize| {
        let pairs = shapes.iter().zip(&shapes[period..]);
        let repeated = pairs.take_while(|(shape, next)| shape == next).count();
        let turns = 1 + repeated / period;
        Loop { period, turns }
    };
    (1..=LONGEST_PERIOD.min(shapes.len() / FEWEST_TURNS))
        .map(with_period)
        .filter(|found| found.turns.saturating_sub(2) * found.period >= FEWEST_FOLDED)
        .min_by_key(|found| Reverse(found.period * found.turns))
}

/// Gives half of `most` lines to the first pieces, a quarter to the last, and a quarter to the
/// failures between them. The rest are folded.
fn thin_out(pieces: &mut Vec<Piece>, shapes: &[Shape], most: usize) {
    let middle = most / 2..pieces.len() - most / 4;
    let mut room_for_failures = most / 4;
    for piece in &mut pieces[middle] {
        let is_failure = piece.fold.is_none() && shapes[piece.siblings.start].has_failure;
        if is_failure && room_for_failures > 0 {
            room_for_failures -= 1;
        } else {
            piece.fold = Some(Fold::TooMany);
        }
    }
    pieces.dedup_by(|next, previous| {
        let both_are_folded = previous.fold.is_some() && next.fold.is_some();
        if both_are_folded {
            previous.siblings.end = next.siblings.end;
            previous.fold = Some(Fold::TooMany);
        }
        both_are_folded
    });
}
