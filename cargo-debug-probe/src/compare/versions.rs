//! What a comparison does otherwise if the two runs are of different versions of the code.
//!
//! An edit changes a function's course, and most edits do no harm. So what counts is how calls end:
//! the suspect is the innermost that was given the same, and ended otherwise.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Pair;
use super::discrepancy::{Discrepancy, Fate, InputMatch, Standing};
use super::index::descendants;
use crate::logs::sources::path_and_line;
use crate::runs::probed::Probed;
use crate::runs::store::StoredRun;
use crate::source::counterparts::{Code, Counterparts, Edit, Hunk};
use crate::trace::address::{definer, is_inner};
use crate::trace::tree::Node;

/// `None` unless the code differs, and both runs have kept their source.
pub fn of(runs: Pair<&StoredRun>) -> Result<Option<Counterparts>> {
    if !runs.map(|it| it.run.setting.sources.as_ref()).differ() {
        return Ok(None);
    }
    let Some(probed) = Pair::new(runs.good.probed()?, runs.bad.probed()?).both() else {
        return Ok(None);
    };
    // With other selectors, a function that lacks its probe would pass for a new one.
    let selectors = probed.as_ref().map(Probed::selectors);
    if selectors.differ() && !selectors.good.contains(&"*") {
        return Ok(None);
    }
    let Pair { good, bad } = probed.as_ref().map(functions);
    Ok(Some(Counterparts::between(&good, &bad)))
}

fn functions(probed: &Probed) -> Vec<Code<'_>> {
    let mut functions = Vec::new();
    for (path, text) in &probed.sources {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let starts = Vec::from_iter([0].into_iter().chain(line_ends));
        let start_of = |line: usize| *starts.get(line.saturating_sub(1)).unwrap_or(&text.len());
        for site in probed.inserted.iter().filter(|site| site.path == *path) {
            let own = text.get(start_of(site.line)..start_of(site.lines.end() + 1));
            let code = |name| Code::new(name, path, site.line, own.unwrap_or_default());
            functions.extend(site.names.iter().map(|name| code(name)));
        }
    }
    functions
}

/// Whether it is a call that the other version cannot have made. A closure goes by its place in a
/// function, which an edit may change.
pub fn is_one_sided(versions: &Counterparts, node: Node<'_>) -> bool {
    node.is_call() && (is_inner(node.event()) || versions.one_sided.contains(definer(node.event())))
}

/// A body as if each such call had been written out in it, without its decisions.
pub fn inlined<'t>(versions: &Counterparts, mut body: Vec<Node<'t>>) -> Vec<Node<'t>> {
    let mut steps = Vec::new();
    body.reverse();
    while let Some(node) = body.pop() {
        if is_one_sided(versions, node) {
            let is_shared = |it: &Node<'_>| it.is_call() || is_inner(node.event());
            body.extend(node.children().rev().filter(is_shared));
        } else {
            steps.push(node);
        }
    }
    steps
}

/// What was edited in the function of a call of the bad run.
pub fn edit_in<'v>(versions: &'v Counterparts, call: Node<'_>) -> Option<&'v Edit> {
    versions.edits.get(call.record().at?)
}

/// The hunk that is nearest to the line at `place`, or else to any that the call ran.
pub fn hunk(versions: &Counterparts, call: Node<'_>, place: Option<Node<'_>>) -> Option<Hunk> {
    let line = |node: Node<'_>| Some(path_and_line(node.record().at?)?.1);
    let lines: Vec<_> = match place.and_then(line) {
        Some(line) => vec![line],
        None => (call.children().filter(|it| !it.is_call()).filter_map(line)).collect(),
    };
    edit_in(versions, call)?.hunk_near(&lines).cloned()
}

/// Refines an order of discrepancies, and adds the new functions that a suspect handed work to.
pub fn rank<'t>(versions: &Counterparts, found: &mut Vec<Discrepancy<'t>>) {
    let is_edited = |call| edit_in(versions, call).is_some();
    let is_answerable = |one: &Discrepancy<'t>| {
        // Without an edit, only a constant, a macro or a dependency can have changed.
        let nothing_else_explains_it =
            || one.input == Some(InputMatch::Same) && !descendants(&[one.within]).any(is_edited);
        one.fate == Fate::EndsOtherwise
            && one.input != Some(InputMatch::Different)
            && (is_edited(one.within) || nothing_else_explains_it())
    };
    let answerable = found.iter().filter(|one| is_answerable(one));
    let above_one = answerable.flat_map(|one| one.within.ancestors());
    let above_one: FxHashSet<_> = above_one.map(Node::id).collect();
    for one in found.iter_mut() {
        one.standing = Some(match (one.fate, is_edited(one.within)) {
            (Fate::Harmless, _) => Standing::Harmless,
            (_, true) if above_one.contains(&one.within.id()) => Standing::PassesItOn,
            _ if is_answerable(one) && !above_one.contains(&one.within.id()) => {
                Standing::Answerable
            }
            (Fate::EndsOtherwise, true) => Standing::EditedAndEndsOtherwise,
            (Fate::Unseen, true) => Standing::Edited,
            (_, false) => Standing::Unedited,
        });
    }
    // In an edited function, a step more or less says less than how the function ended.
    found.sort_by_key(|one| (one.standing, one.difference.rests_on_absence()));
    *found = (found.iter().flat_map(|one| with_helpers(versions, one))).collect();
}

/// A new or edited function that has no call to be compared with shares the suspicion of its caller.
/// Among them, the one with more fresh lines comes first.
fn with_helpers<'t>(versions: &Counterparts, one: &Discrepancy<'t>) -> Vec<Discrepancy<'t>> {
    let Some(counterpart) = one.counterpart else {
        return vec![one.clone()];
    };
    let is_answerable = one.standing == Some(Standing::Answerable);
    // Only the answerable are worth this search, which may cover much of the run.
    let called_before: Option<FxHashSet<_>> =
        is_answerable.then(|| descendants(&[counterpart]).map(Node::event).collect());
    let is_unpaired = |call: &Node<'t>| {
        let is_new_here = (called_before.as_ref()).is_some_and(|it| !it.contains(call.event()));
        is_one_sided(versions, *call) || (call.is_call() && is_new_here)
    };
    let mut all = vec![one.clone()];
    let mut names = FxHashSet::default();
    let mut callers = vec![one.within];
    while let Some(caller) = callers.pop() {
        for call in caller.children().filter(is_unpaired) {
            callers.push(call);
            let is_edited = !is_inner(call.event()) && edit_in(versions, call).is_some();
            if is_edited && names.insert(call.event()) {
                all.push(Discrepancy {
                    helper: Some(call),
                    ..one.clone()
                });
            }
        }
    }
    let fresh_lines = |one: &Discrepancy<'_>| {
        edit_in(versions, one.suspect()).map_or(0, |edit| edit.fresh_lines.len())
    };
    all.sort_by_key(|one| std::cmp::Reverse(fresh_lines(one)));
    let has_one_author = all.iter().filter(|one| fresh_lines(one) > 0).count() == 1;
    if is_answerable && all.len() > 1 {
        let (others, standing) = match has_one_author {
            true => (&mut all[1..], Standing::PassesItOn),
            false => (&mut all[..], Standing::JointlyAnswerable),
        };
        for other in others {
            other.standing = Some(standing);
        }
    }
    all
}
