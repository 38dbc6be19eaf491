//! The lines of a call tree in reading order, with repeats folded so that it fits a limit.

mod fold;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use self::fold::Shapes;
use super::tracks::Track;
use super::{Detail, View};
use crate::exit::problem;
use crate::text::limit::Limit;
use crate::trace::tree::Node;

/// How many lines the children of one call may take. Each is tried in turn until the tree fits.
const SIBLING_LIMITS: [usize; 3] = [usize::MAX, 40, 12];
/// On the way to a failure: how many levels are shown below each call on it, and how many of the
/// last siblings. Each is tried in turn until the tree fits.
const SURROUNDINGS: [(usize, usize); 5] = [(4, 8), (3, 6), (2, 6), (1, 6), (1, 2)];
/// A browser cannot scroll through many more rows.
const PAGE_ROW_LIMIT: usize = 750_000;

#[derive(Default)]
pub struct Outline<'t> {
    pub lines: Vec<Line<'t>>,
    /// Whether the limit cut the lines short.
    pub is_cut: bool,
}

pub enum Line<'t> {
    /// Stands above the roots of one thread, and holds the first of them.
    Thread(Node<'t>),
    Node(Node<'t>),
    /// Siblings that are left out.
    Folded(Vec<Node<'t>>, Fold),
}

/// Why siblings are left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    /// They are more turns of the loop above.
    Repeats,
    TooMany,
}

impl<'t> Outline<'t> {
    pub fn of(view: &View<'t>) -> Self {
        match view.detail {
            Detail::Brief(limit) => Self::folded(view, limit),
            Detail::Full => Self::unfolded(view),
        }
    }

    fn unfolded(view: &View<'t>) -> Self {
        let one_line_each = |nodes: &[Node<'t>]| nodes.iter().copied().map(Line::Node).collect();
        Self::walk(view, &roots_by_thread(view), Limit::ALL, &one_line_each)
    }

    fn folded(view: &View<'t>, limit: Limit) -> Self {
        let threads = roots_by_thread(view);
        let shapes = Shapes::of(view);
        let mut outline = Self::default();
        for most in SIBLING_LIMITS {
            outline = Self::walk(view, &threads, limit, &|nodes| shapes.fold(nodes, most));
            if !outline.is_cut {
                return outline;
            }
        }
        match view.failing_call() {
            Some(call) => Self::toward(view, threads, call, limit),
            None => outline,
        }
    }

    /// The callers of one call, each with what it did last before.
    fn toward(
        view: &View<'t>,
        mut threads: Vec<Vec<Node<'t>>>,
        call: Node<'t>,
        limit: Limit,
    ) -> Self {
        let path: FxHashSet<_> = call.ancestors().chain([call]).map(Node::id).collect();
        let is_on_path = |node: &Node<'t>| path.contains(&node.id());
        threads.retain(|roots| roots.iter().any(is_on_path));
        let mut outline = Self::default();
        for (levels, siblings) in SURROUNDINGS {
            let arrange = |nodes: &[Node<'t>]| {
                let level = nodes
                    .first()
                    .and_then(|it| it.ancestors().position(|it| is_on_path(&it)));
                let is_too_deep = nodes
                    .first()
                    .is_some_and(|it| level.unwrap_or(it.depth()) >= levels);
                let end = nodes
                    .iter()
                    .position(is_on_path)
                    .map_or(nodes.len(), |at| at + 1);
                let start = if is_too_deep {
                    end
                } else {
                    end.saturating_sub(siblings)
                };
                let folded = |nodes: &[Node<'t>]| {
                    (!nodes.is_empty()).then(|| Line::Folded(nodes.to_vec(), Fold::TooMany))
                };
                let shown = nodes[start..end].iter().copied().map(Line::Node);
                folded(&nodes[..start])
                    .into_iter()
                    .chain(shown)
                    .chain(folded(&nodes[end..]))
                    .collect()
            };
            outline = Self::walk(view, &threads, limit, &arrange);
            if !outline.is_cut {
                break;
            }
        }
        Self {
            is_cut: true,
            ..outline
        }
    }

    /// Goes depth first. `arrange` makes the lines of one list of siblings.
    fn walk(
        view: &View<'t>,
        threads: &[Vec<Node<'t>>],
        limit: Limit,
        arrange: &dyn Fn(&[Node<'t>]) -> Vec<Line<'t>>,
    ) -> Self {
        let mut outline = Self::default();
        for roots in threads {
            // The next line is the last of these.
            let mut pending = arrange(roots);
            pending.reverse();
            pending.push(Line::Thread(roots[0]));
            while let Some(line) = pending.pop() {
                if outline.lines.len() == limit.most() {
                    outline.is_cut = true;
                    return outline;
                }
                if let Line::Node(node) = line {
                    let children: Vec<_> = shown_children(view, node).collect();
                    pending.extend(arrange(&children).into_iter().rev());
                }
                outline.lines.push(line);
            }
        }
        outline
    }
}

/// Every node that is shown, in reading order, unless they are too many for a web page.
pub fn page_rows<'t>(view: &View<'t>) -> Result<Vec<Node<'t>>> {
    let lines = Outline::unfolded(view).lines;
    let rows = lines.len();
    if rows > PAGE_ROW_LIMIT {
        return Err(problem(
            format!("the page would have {rows} rows, and the limit is {PAGE_ROW_LIMIT}"),
            "narrow it with `--since`, `--event`, `--skip` or `--depth`, \
             or use `--format perfetto`",
        ));
    }
    let nodes = lines.into_iter().filter_map(|line| match line {
        Line::Node(node) => Some(node),
        Line::Thread(_) | Line::Folded(..) => None,
    });
    Ok(nodes.collect())
}

/// By process, and then in the order in which the threads began. No list is empty.
fn roots_by_thread<'t>(view: &View<'t>) -> Vec<Vec<Node<'t>>> {
    let mut threads = Vec::<Vec<Node<'t>>>::new();
    let mut indexes = FxHashMap::default();
    for root in view.tree.roots().filter(|&root| view.selection.shows(root)) {
        let thread = Track::thread_of(&root.record());
        let index = *indexes.entry(thread).or_insert(threads.len());
        if index == threads.len() {
            threads.push(Vec::new());
        }
        threads[index].push(root);
    }
    threads.sort_by_key(|roots| roots[0].record().process);
    threads
}

fn shown_children<'t>(view: &View<'t>, node: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    node.children().filter(|&child| view.selection.shows(child))
}
