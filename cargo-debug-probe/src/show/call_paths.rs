//! Who calls whom: each path of calls once, with how often it was taken.

use rustc_hash::FxHashMap;

use super::{Excerpt, View};
use crate::trace::record::{Exit, Payload};
use crate::trace::tree::Node;

/// The calls or events of one name that were reached through the same callers.
#[derive(Clone, Copy, Default)]
pub struct CallPath<'a> {
    /// Processes of one name count as one.
    pub process: &'a str,
    pub event: &'a str,
    pub at: Option<&'a str>,
    pub depth: usize,
    pub times: u64,
    pub failed: u64,
    pub never_returned: u64,
}

/// In reading order: by process, and each path before those that go on from it.
pub fn of<'a>(view: &View<'a>) -> Excerpt<CallPath<'a>> {
    let mut paths = Paths::default();
    let mut path_of_node = vec![0; view.tree.nodes().len()];
    for node in view.shown_nodes() {
        let record = node.record();
        match record.payload {
            Payload::Enter(_) | Payload::Exit(_) | Payload::Event(_) => {}
            Payload::Branch(_) | Payload::Local(_) | Payload::Wait(_) => continue,
        }
        let caller = node.parent().map(|parent| path_of_node[parent.id()]);
        let process = view.reading.processes[record.process].name();
        let id = paths.find_or_add(caller, process, node);
        path_of_node[node.id()] = id;

        let path = &mut paths.all[id];
        path.times += 1;
        path.failed += u64::from(node.ending().is_some_and(Exit::failed));
        path.never_returned += u64::from(node.never_returned());
    }

    let processes = &view.reading.processes;
    let mut pending = paths.roots;
    pending.sort_by_key(|&root| {
        let name = paths.all[root].process;
        processes.iter().position(|process| process.name() == name)
    });
    pending.reverse();
    let mut in_order = Vec::new();
    while let Some(id) = pending.pop() {
        in_order.push(paths.all[id]);
        pending.extend(paths.callees[id].iter().rev());
    }
    Excerpt::first(in_order, view.detail.limit())
}

#[derive(Default)]
struct Paths<'a> {
    all: Vec<CallPath<'a>>,
    roots: Vec<usize>,
    /// For each path, those that go on from it.
    callees: Vec<Vec<usize>>,
    ids: FxHashMap<PathKey<'a>, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct PathKey<'a> {
    caller: Option<usize>,
    process: &'a str,
    event: &'a str,
}

impl<'a> Paths<'a> {
    fn find_or_add(&mut self, caller: Option<usize>, process: &'a str, node: Node<'a>) -> usize {
        let event = node.event();
        // A function that calls itself stays on one path, however deep it goes.
        if let Some(caller) = caller
            && self.all[caller].event == event
        {
            return caller;
        }
        let key = PathKey {
            caller,
            process,
            event,
        };
        *self.ids.entry(key).or_insert_with(|| {
            let id = self.all.len();
            self.all.push(CallPath {
                process,
                event,
                at: node.record().at,
                depth: caller.map_or(0, |caller| self.all[caller].depth + 1),
                ..CallPath::default()
            });
            self.callees.push(Vec::new());
            match caller {
                Some(caller) => self.callees[caller].push(id),
                None => self.roots.push(id),
            }
            id
        })
    }
}
