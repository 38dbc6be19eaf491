//! A function in which the runs differ, with all that the output and the stored claim say of it.

mod describe;
mod quote;

use std::path::Path;

use serde::Serialize;

use self::quote::Quote;
use super::discrepancy::{Difference, Discrepancy, Weight};
use super::field::{self, Argument};
use super::{InputMatch, LoadedRun, Pair};
use crate::text::limit::Limit;
use crate::trace::tree::Node;

#[derive(Serialize)]
pub struct Suspect<'t> {
    /// In whose body the runs part.
    pub function: &'t str,
    pub at: Option<&'t str>,
    pub kind: SuspectKind,
    /// What `values` are the values of.
    pub subject: String,
    #[serde(flatten)]
    pub values: Pair<String>,
    /// `None` outside any call.
    pub input: Option<InputMatch>,
    /// How the input differed, if it did.
    pub given: Option<Given>,
    pub confidence: Confidence,
    /// The call, then as many of its callers as the limit allows.
    pub stack: Vec<Caller<'t>>,
    pub test: Option<&'t str>,
    pub process: &'t str,
    /// How many callers the stack leaves out.
    #[serde(skip)]
    pub omitted_callers: usize,
    #[serde(skip)]
    pub arguments: Vec<Argument>,
    /// In how many tests the runs first part here.
    #[serde(skip)]
    pub tests: usize,
    #[serde(skip)]
    pub quote: Option<Quote>,
    /// A word of the line at `at`, by which to tell that the file still has that line there.
    #[serde(skip)]
    landmark: String,
    /// The file at `at`, where the run has kept it.
    #[serde(skip)]
    kept_source: Option<&'t str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SuspectKind {
    Input,
    Argument,
    Value,
    Result,
    State,
    Outcome,
    Branch,
    Missing,
    Extra,
    Repeated,
    Reordered,
    Unseen,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// Nothing in the logs explains it.
    Unexplained,
    /// It follows from the input.
    Input,
    /// It follows from an earlier difference.
    Effect,
    /// Scheduling could explain it, or the log does not show it.
    Possible,
}

#[derive(Serialize)]
pub struct Given {
    pub field: String,
    #[serde(flatten)]
    pub values: Pair<String>,
}

#[derive(Serialize)]
pub struct Caller<'t> {
    pub function: &'t str,
    pub at: Option<&'t str>,
}

impl<'t> Suspect<'t> {
    pub(super) fn new(
        found: &Discrepancy<'t>,
        runs: Pair<&'t LoadedRun<'t>>,
        limit: Limit,
    ) -> Self {
        let Discrepancy { within, place, .. } = *found;
        let kind = SuspectKind::of(&found.difference);
        let is_missing = kind == SuspectKind::Missing;
        let is_in_a_call = found.input.is_some();
        // A callee's line is in another function. The line of a missing step is known only from
        // the good run, and may have moved.
        let located_node = if place.is_call() || is_missing {
            within
        } else {
            place
        };
        let located = located_node.record();
        let run_of = |node: Node<'t>| {
            if node.is_in(&runs.good.tree) {
                runs.good
            } else {
                runs.bad
            }
        };
        let run = run_of(within);
        let given = match &found.input_change {
            Some(change) if found.input == Some(InputMatch::Different) => Some(Given {
                field: change.path.clone(),
                values: describe::changed_values(change),
            }),
            _ => None,
        };
        let stack = std::iter::once(within)
            .chain(within.ancestors().take(limit.most()))
            .map(|call| Caller {
                function: call.event(),
                at: call.record().at,
            });
        Self {
            function: within.event(),
            at: located.at,
            kind,
            subject: describe::subject(&found.difference, place),
            values: describe::values(&found.difference, place),
            input: found.input,
            given,
            confidence: Confidence::of(found.weight),
            stack: stack.collect(),
            test: within.record().test,
            process: run.reading.processes[within.record().process].name(),
            omitted_callers: limit.hidden(within.depth()),
            arguments: if is_in_a_call {
                field::arguments(within)
            } else {
                Vec::new()
            },
            tests: found.tests,
            quote: None,
            landmark: quote::landmark(&located),
            kept_source: (located.at)
                .and_then(|at| run_of(located_node).sources.get(at.rsplit_once(':')?.0))
                .map(String::as_str),
        }
    }

    pub(super) fn quote_source(&mut self, root: &Path) {
        let quote = self
            .at
            .and_then(|at| Quote::read(root, at, self.kept_source));
        self.quote = quote.filter(|quote| quote.text.contains(&self.landmark));
    }
}

impl SuspectKind {
    fn of(difference: &Difference<'_>) -> Self {
        match difference {
            Difference::Input(_) => Self::Input,
            Difference::Argument(_) => Self::Argument,
            Difference::Value(_) => Self::Value,
            Difference::Result(_) => Self::Result,
            Difference::State(_) | Difference::Deadline { .. } => Self::State,
            Difference::Outcome(_) => Self::Outcome,
            Difference::Branch(_) => Self::Branch,
            Difference::Missing => Self::Missing,
            Difference::Extra => Self::Extra,
            Difference::Repeated(_) => Self::Repeated,
            Difference::Reordered(_) => Self::Reordered,
            Difference::Unseen(_) => Self::Unseen,
        }
    }
}

impl Confidence {
    fn of(weight: Weight) -> Self {
        match weight {
            Weight::Unexplained | Weight::Input | Weight::Unpaired => Self::Unexplained,
            Weight::FromInput => Self::Input,
            Weight::Effect => Self::Effect,
            Weight::Likely | Weight::Chance | Weight::Unseen => Self::Possible,
        }
    }
}
