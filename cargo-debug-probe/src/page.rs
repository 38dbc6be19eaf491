//! Gathers what the HTML page holds: the rows of a run, and as many of its calls with their source
//! as there is room for, those nearest to the failure first.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::explain::Answer;
use crate::host::cargo::modules;
use crate::host::console::Console;
use crate::host::workspace::Workspace;
use crate::inspect::Inspector;
use crate::inspect::batch::{self, ListedCall};
use crate::logs::Log;
use crate::show::filter::went_wrong;
use crate::show::{View, outline};
use crate::trace::address::Address;
use crate::trace::record::{Exit, Outcome};
use crate::trace::tree::Node;

/// How many of the calls at which something went wrong are listed before all others.
const TROUBLES_FIRST: usize = 30;
/// The same for the callers of the failing call.
const CALLERS_FIRST: usize = 30;

pub struct Page<'a> {
    pub view: &'a View<'a>,
    pub log: &'a Log,
    /// What `why` makes of the run, if it failed.
    pub answer: Option<&'a Answer>,
    /// In the tree's reading order.
    pub rows: Vec<Node<'a>>,
    /// The index of the row to open on.
    pub focus: Option<usize>,
    pub calls: Vec<ListedCall>,
    row_of_call: FxHashMap<Address, usize>,
}

impl<'a> Page<'a> {
    pub fn of(
        view: &'a View<'a>,
        log: &'a Log,
        answer: Option<&'a Answer>,
        workspace: &Workspace,
        console: &Console,
    ) -> Result<Self> {
        let rows = outline::page_rows(view)?;
        let addresses = rows.iter().enumerate();
        let addresses = addresses.filter_map(|(index, node)| Some((node.address()?, index)));
        let mut page = Self {
            view,
            log,
            answer,
            row_of_call: addresses.collect(),
            rows,
            focus: None,
            calls: Vec::new(),
        };
        let urgent = page.urgent_calls();
        page.focus = urgent.first().and_then(|call| page.row_of(call));
        // An index is of one log.
        if log.files.len() == 1 {
            let others = page.other_calls();
            let calls = modules::parsers()?.install(|| {
                let inspector = Inspector::open(log, workspace, &Console::hidden())?;
                batch::calls(&inspector, urgent, others.into_iter())
            });
            match calls {
                Ok(calls) => page.calls = calls,
                Err(error) => console.warn(format_args!("the page has no source: {error:#}")),
            }
        }
        Ok(page)
    }

    /// `None` for a call that the filters left out.
    pub fn row_of(&self, call: &Address) -> Option<usize> {
        self.row_of_call.get(call).copied()
    }

    /// The suspects, the failing call with its callers, and the calls in which an error began.
    fn urgent_calls(&self) -> Vec<Address> {
        let suspects = self.answer.iter().flat_map(|answer| &answer.suspects);
        let stack = self.view.failing_call().into_iter().flat_map(Node::stack);
        let troubles = self.rows.iter().copied();
        let troubles = troubles.filter(|&node| went_wrong(node) && !passes_on(node));
        let nodes = stack
            .take(CALLERS_FIRST)
            .chain(troubles.take(TROUBLES_FIRST));
        let calls = suspects.map(|suspect| suspect.call.clone());
        calls
            .chain(nodes.filter_map(Node::address))
            .filter(|call| self.row_of(call).is_some())
            .collect()
    }

    /// Every call, nearest to the focus first, but with one call of each function before any second.
    fn other_calls(&self) -> Vec<Address> {
        let focus = self.focus.unwrap_or(0);
        let mut calls: Vec<_> = self.row_of_call.iter().collect();
        calls.sort_by_key(|&(_, &row)| (row.abs_diff(focus), row));
        let mut functions = FxHashSet::default();
        let (firsts, rest): (Vec<_>, Vec<_>) = calls
            .into_iter()
            .map(|(call, _)| call)
            .partition(|call| functions.insert(&call.function));
        firsts.into_iter().chain(rest).cloned().collect()
    }
}

/// Whether a call ended badly only because its last callee to do so did, in the same way.
pub fn passes_on(call: Node<'_>) -> bool {
    let is_bad_callee = |it: &Node<'_>| it.is_call() && it.spawner().is_none() && went_wrong(*it);
    if !call.is_call() || !went_wrong(call) {
        return false;
    }
    let Some(callee) = call.children().rfind(is_bad_callee) else {
        return false;
    };
    let error = |node: Node<'_>| Some(node.ending().and_then(Exit::result)?.text().into_owned());
    match (call.outcome(), callee.outcome()) {
        (Some(Outcome::Err), Some(Outcome::Err)) => match (error(call), error(callee)) {
            (Some(outer), Some(inner)) => outer.contains(&inner),
            _ => false,
        },
        (outer, inner) => outer == inner,
    }
}
