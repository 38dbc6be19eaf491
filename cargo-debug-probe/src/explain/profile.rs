//! What each function did on the way to a failure.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::failure::Scene;
use crate::logs::sources::path_and_line;
use crate::source::counterparts::{Counterparts, Edit};
use crate::source::sites::Site;
use crate::text::name::{last_segment, tails};
use crate::trace::address::{definer, is_inner};
use crate::trace::record::Payload;
use crate::trace::tree::Node;

pub struct Profile<'t> {
    /// By name. A closure counts for the function that defines it.
    pub functions: BTreeMap<&'t str, Function<'t>>,
    /// There is a test or a run that passed, to compare with.
    pub has_passing: bool,
}

#[derive(Default)]
pub struct Function<'t> {
    /// In the order in which they began.
    calls: Vec<Node<'t>>,
    pub is_test: bool,
    pub is_main: bool,
    pub is_in_dependency: bool,
    /// The fewest other functions that stood between it and the test or `main`.
    pub depth: usize,
    /// Each different thing that it did, and whether a passing test or run did that too.
    pub steps: BTreeMap<Step<'t>, bool>,
}

/// One thing that a function does, whatever the values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step<'t> {
    Start,
    /// It set or compared a value on the line at this place.
    Line(&'t str),
    /// The decision at this place took this arm.
    Arm(&'t str, u64),
    /// It called this function.
    Call(&'t str),
}

impl<'t> Profile<'t> {
    /// `sites` are the run's probes, as far as they are known.
    pub fn of(scene: &Scene<'t>, sites: &[Site]) -> Self {
        let mut functions = BTreeMap::<_, Function<'t>>::new();
        for node in scene.nodes() {
            if node.record().payload.as_enter().is_some() {
                functions
                    .entry(definer(node.event()))
                    .or_default()
                    .calls
                    .push(node);
            }
            for (name, step) in steps_of(node) {
                if let Some(function) = functions.get_mut(name) {
                    function.steps.insert(step, false);
                }
            }
        }
        let in_tests = sites.iter().filter(|site| site.is_test);
        let in_tests: BTreeSet<&str> = in_tests.flat_map(|it| &it.names).map(|it| &**it).collect();
        for (name, function) in &mut functions {
            let is_the_test = tails(name).any(|it| Some(it) == scene.failure.test.as_deref());
            let is_root = function.calls.iter().all(|call| call.depth() == 0);
            function.is_main = last_segment(name) == "main" && function.calls[0].depth() == 0;
            let at = function.calls.first().and_then(|call| call.record().at);
            function.is_in_dependency = at.is_some_and(|at| Path::new(at).is_absolute());
            function.is_test =
                in_tests.contains(name) || (sites.is_empty() && is_the_test && is_root);
        }
        let mut profile = Self {
            functions,
            has_passing: false,
        };
        profile.find_depths(scene);
        profile
    }

    fn find_depths(&mut self, scene: &Scene<'t>) {
        // For each call, the depth that its callees have.
        let mut below = HashMap::new();
        let mut depths = BTreeMap::new();
        for call in scene.nodes().filter(|node| node.is_call()) {
            let name = definer(call.event());
            let caller = call.parent();
            let inherited = caller
                .and_then(|it| below.get(&it.id()))
                .copied()
                .unwrap_or(0);
            let is_main = self.functions.get(name).is_some_and(|it| it.is_main);
            let adds_nothing = is_main
                || self.is_test(name)
                || caller.is_some_and(|it| definer(it.event()) == name);
            below.insert(call.id(), inherited + usize::from(!adds_nothing));
            // `main` mostly hands on what others have worked out.
            let depth = if is_main { 1 } else { inherited };
            depths
                .entry(name)
                .and_modify(|it: &mut usize| *it = depth.min(*it))
                .or_insert(depth);
        }
        for (name, function) in &mut self.functions {
            function.depth = depths.get(name).copied().unwrap_or(0);
        }
    }

    /// Notes what was also done where nothing went wrong.
    pub fn add_passing(&mut self, nodes: impl Iterator<Item = Node<'t>>) {
        for (name, step) in nodes.flat_map(steps_of) {
            if let Some(is_shared) = self
                .functions
                .get_mut(name)
                .and_then(|it| it.steps.get_mut(&step))
            {
                *is_shared = true;
                self.has_passing = true;
            }
        }
    }

    pub fn is_test(&self, function: &str) -> bool {
        self.functions.get(function).is_some_and(|it| it.is_test)
    }
}

impl<'t> Function<'t> {
    /// What has been edited in it since another version. Of namesakes, only those that ran count.
    pub fn edit<'v>(&self, versions: &'v Counterparts) -> Option<&'v Edit> {
        let mut places = self.calls.iter().filter_map(|call| call.record().at);
        places.find_map(|at| versions.edits.get(at))
    }

    /// The numbers of the lines on which it set a value or made a decision.
    pub fn lines(&self) -> Vec<usize> {
        let line = |step: &Step<'_>| match step {
            Step::Line(at) | Step::Arm(at, _) => Some(path_and_line(at)?.1),
            Step::Start | Step::Call(_) => None,
        };
        self.steps.keys().filter_map(line).collect()
    }

    /// The last of the calls that did the most.
    pub fn busiest_call(&self) -> Option<Node<'t>> {
        let own = self.calls.iter().filter(|it| !is_inner(it.event()));
        own.max_by_key(|call| call.children().len())
            .or(self.calls.last())
            .copied()
    }
}

/// The steps that a node shows, each with its function.
fn steps_of(node: Node<'_>) -> impl Iterator<Item = (&str, Step<'_>)> {
    let record = node.record();
    let name = definer(record.event);
    let at = record.at.unwrap_or_default();
    let caller = node.parent().map(|it| definer(it.event()));
    let steps = match record.payload {
        Payload::Enter(_) | Payload::Exit(_) => {
            let call = caller
                .filter(|&it| it != name)
                .map(|it| (it, Step::Call(name)));
            [Some((name, Step::Start)), call]
        }
        Payload::Branch(it) => [
            Some((name, Step::Arm(at, it.arm_index().unwrap_or(0)))),
            None,
        ],
        Payload::Local(_) => [Some((name, Step::Line(at))), None],
        Payload::Event(_) | Payload::Wait(_) => [None, None],
    };
    steps.into_iter().flatten()
}
