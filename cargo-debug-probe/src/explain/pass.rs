//! The probes of one pass, and how those of the next follow from what it recorded.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::Recorded;
use super::request::Request;
use crate::failure::{Cause, Scene};
use crate::host::workspace::{Workspace, here};
use crate::instrument::{Include, ProbePlan, Watch};
use crate::runs::store::StoredRun;
use crate::source::sites::Site;
use crate::trace::address::definer;
use crate::trace::tree::Node;

/// Locals are recorded in about this many calls at most, and in this many functions.
const CALLS_WITH_LOCALS: usize = 10_000;
const FUNCTIONS_WITH_LOCALS: usize = 400;
/// A function with fewer calls is never taken for hot.
const HOT_CALLS: usize = 100;

#[derive(Clone)]
pub struct Pass {
    pub plan: ProbePlan,
    /// A full log then loses its middle. That costs time, since probes go on recording.
    pub keeps_tail: bool,
    /// The names of the functions that were called too often.
    pub left_out: Vec<String>,
    /// Its run is compared with another, which may be of code whose lines have moved.
    is_for_comparison: bool,
    /// What a site's path needs in front to be a selector, which starts where the user is.
    root: PathBuf,
}

/// A probed function, and how often it was called.
struct Count<'a> {
    site: &'a Site,
    calls: usize,
}

impl Pass {
    /// Calls and waits, in all the workspace or in what the user has selected.
    pub fn first(request: &Request<'_>) -> Self {
        let mut pass = match request.good {
            Some(_) => Self::for_comparison(request.chosen, request.workspace),
            None => Self::of_calls(request.chosen, request.workspace),
        };
        pass.plan.detail.waits = true;
        pass.keeps_tail = request.is_once;
        pass
    }

    /// All that a comparison can use.
    pub fn for_comparison(chosen: Option<&ProbePlan>, workspace: &Workspace) -> Self {
        let mut pass = Self::of_calls(chosen, workspace).with_locals();
        pass.plan.detail.branches = true;
        pass.is_for_comparison = true;
        pass
    }

    fn of_calls(chosen: Option<&ProbePlan>, workspace: &Workspace) -> Self {
        let mut plan = chosen.cloned().unwrap_or_default();
        plan.is_throwaway = true;
        if chosen.is_none() {
            plan.select_everything();
            plan.include.push(Include::Fmt);
        }
        let root = Some(&workspace.root).filter(|&root| here().ok().as_ref() != Some(root));
        Self {
            plan,
            keeps_tail: false,
            left_out: Vec::new(),
            is_for_comparison: false,
            root: root.cloned().unwrap_or_default(),
        }
    }

    /// If the run filled its log, has the next record less. Tells whether it will.
    pub fn make_room_in(&mut self, run: &StoredRun) -> Result<bool> {
        let recorded = Recorded::read(run.clone(), None)?;
        Ok(recorded.lacks_its_end() && self.record_less(&recorded))
    }

    /// A comparison first does without locals, and then without the hot functions. Tells whether
    /// anything could go.
    pub fn record_less(&mut self, recorded: &Recorded) -> bool {
        let had_locals = self.is_for_comparison && std::mem::take(&mut self.plan.detail.locals);
        had_locals || self.leave_out_hot(recorded)
    }

    pub fn with_locals(mut self) -> Self {
        self.plan.detail.locals = true;
        self.plan.detail.state = true;
        self
    }

    /// Locals, in the functions that led to this run's failure. `None` if there are none.
    pub fn closer(&self, recorded: &Recorded, scene: &Scene<'_>) -> Option<Self> {
        let needed = needed(scene);
        let newest = newest_functions(scene);
        let is_in =
            |names: &BTreeSet<&str>, site: &Site| site.names.iter().any(|it| names.contains(&**it));
        let mut closer = self.clone().with_locals();
        closer.is_for_comparison = false;
        closer.plan.changed = None;
        closer.plan.backtrace = None;
        closer.plan.skips.clear();
        closer.plan.selectors.clear();

        let mut room = CALLS_WITH_LOCALS;
        for Count { site, calls } in counts(scene.nodes(), &recorded.sites).into_iter().rev() {
            let fits = calls <= room.max(HOT_CALLS);
            if is_in(&needed, site) || (fits && is_in(&newest, site)) {
                room = room.saturating_sub(calls);
                closer.plan.selectors.push(self.selector(site));
            } else if !fits {
                closer.left_out.push(site.name().into());
            }
        }
        let has_any = !closer.plan.selectors.is_empty();
        closer
            .plan
            .selectors
            .extend(self.plan.watches.iter().map(Watch::selector));
        has_any.then_some(closer)
    }

    /// Leaves out the functions that made nine tenths of a run's calls. Tells whether any did.
    fn leave_out_hot(&mut self, recorded: &Recorded) -> bool {
        let mut hot = hot_functions(recorded);
        hot.retain(|site| !self.plan.skips.contains(&self.selector(site)));
        for site in &hot {
            self.plan.skips.push(self.selector(site));
            self.left_out.push(site.name().into());
        }
        !hot.is_empty()
    }

    /// Takes away what most often changes a run: the `Debug` impls that only `--state` and
    /// specialisation call, and then the time and stack of hot functions, or the probe at which it
    /// broke off.
    pub fn lighten(&mut self, recorded: &Recorded) {
        self.plan.is_shallow = true;
        self.plan.detail.state = false;
        if !self.leave_out_hot(recorded)
            && recorded.sites.len() > 1
            && let Some(Cause::Open(call)) = recorded.scene().map(|scene| scene.cause)
        {
            let is_its = |site: &&Site| Some(&*site.at()) == call.record().at && !site.is_test;
            let skips = recorded
                .sites
                .iter()
                .filter(is_its)
                .map(|site| self.selector(site));
            self.plan.skips.extend(Vec::from_iter(skips));
        }
    }

    fn selector(&self, site: &Site) -> String {
        match self.is_for_comparison {
            true => site.name().into(),
            false => self.root.join(site.at()).to_string_lossy().into(),
        }
    }
}

/// One function always stays.
fn hot_functions(recorded: &Recorded) -> Vec<&Site> {
    let counts = counts(recorded.tree.nodes(), &recorded.sites);
    let mut left: usize = counts.iter().map(|count| count.calls).sum();
    let enough = left / 10;
    let mut hot = Vec::new();
    for count in &counts[..counts.len().saturating_sub(1)] {
        if left > enough && count.calls >= HOT_CALLS {
            left -= count.calls;
            hot.push(count.site);
        }
    }
    hot
}

/// The most called comes first.
fn counts<'a, 't>(nodes: impl Iterator<Item = Node<'t>>, sites: &'a [Site]) -> Vec<Count<'a>> {
    let mut by_place = BTreeMap::<_, usize>::new();
    for call in nodes.filter(|node| node.is_call()) {
        *by_place
            .entry(call.record().at.unwrap_or_default())
            .or_default() += 1;
    }
    let count = |site: &'a Site| {
        let calls = *by_place.get(&*site.at())?;
        Some(Count { site, calls })
    };
    let mut counts: Vec<_> = sites.iter().filter_map(count).collect();
    counts.sort_by_key(|count| Reverse(count.calls));
    counts
}

/// The functions of the failure itself, which are kept however hot they are.
fn needed<'t>(scene: &Scene<'t>) -> BTreeSet<&'t str> {
    let call = scene.last_call();
    let callers = call.into_iter().flat_map(Node::ancestors);
    let calls = call
        .into_iter()
        .chain(callers)
        .chain(scene.repeated_calls())
        .chain(
            scene
                .stalled_calls()
                .into_iter()
                .flat_map(|(_, call)| call.stack()),
        );
    calls.map(|call| definer(call.event())).collect()
}

/// Those that ran last are the nearest to the failure.
fn newest_functions<'t>(scene: &Scene<'t>) -> BTreeSet<&'t str> {
    let mut calls: Vec<_> = scene.nodes().filter(|node| node.is_call()).collect();
    calls.sort_by_cached_key(|call| Reverse(call.end()));
    let mut names = BTreeSet::new();
    for call in calls {
        names.insert(definer(call.event()));
        if names.len() == FUNCTIONS_WITH_LOCALS {
            break;
        }
    }
    names
}
