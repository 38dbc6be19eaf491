//! A function in which the runs differ, with all that the output and the stored claim say of it.

mod describe;
mod quote;

use serde::{Deserialize, Serialize};

use self::quote::Quote;
use super::change::Change;
use super::discrepancy::{Difference, Discrepancy, Weight};
use super::field::{self, Argument};
use super::{InputMatch, Pair, Question, Standing, versions};
use crate::logs::sources::Sources;
use crate::source::counterparts::Hunk;
use crate::text::name::last_two_segments;
use crate::trace::address::{Address, definer};
use crate::trace::tree::Node;

#[derive(Serialize)]
pub struct Suspect<'t> {
    /// In whose body the runs part.
    pub function: &'t str,
    /// In the bad run.
    pub call: Option<Address>,
    pub at: Option<&'t str>,
    pub kind: SuspectKind,
    /// What `values` are the values of.
    pub subject: String,
    #[serde(flatten)]
    pub values: Pair<String>,
    /// Each field that differs, where the difference is in a value.
    pub fields: Vec<Given>,
    /// The first variable of the call that differs. `at` is then its line.
    pub local: Option<Given>,
    /// `None` outside any call.
    pub input: Option<InputMatch>,
    /// How the input differed, if it did.
    pub given: Option<Given>,
    pub confidence: Confidence,
    /// Between two versions of the code, what was edited in the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunk: Option<Hunk>,
    #[serde(skip)]
    pub standing: Option<Standing>,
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
    /// Those of the run that `at` is from.
    #[serde(skip)]
    sources: &'t Sources,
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

/// A field that differs.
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
        local: Option<(Node<'t>, Change)>,
        question: &Question<'t>,
    ) -> Self {
        let Question { runs, limit, .. } = *question;
        let Discrepancy { place, helper, .. } = *found;
        let within = found.suspect();
        let local = local.filter(|_| helper.is_none());
        let mut subject = describe::subject(&found.difference, place);
        if helper.is_some() {
            subject += &format!(
                ", in its caller `{}`",
                last_two_segments(found.within.event())
            );
        }
        let kind = SuspectKind::of(&found.difference);
        let is_missing = kind == SuspectKind::Missing;
        let is_in_a_call = found.input.is_some();
        // A callee's line is in another function. The line of a missing step is known only from
        // the good run, and may have moved.
        let located_node = match &local {
            Some((local, _)) => *local,
            None if place.is_call() || is_missing || helper.is_some() => within,
            None => place,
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
        let line = Some(located_node).filter(|it| !it.is_call());
        let versions = question.versions.filter(|_| within.is_in(&runs.bad.tree));
        let input_differs = found.input == Some(InputMatch::Different);
        let given = found.input_change.as_ref().filter(|_| input_differs);
        let changes = found.difference.change().into_iter();
        let stack = std::iter::once(within)
            .chain(within.ancestors().take(limit.most()))
            .map(|call| Caller {
                function: call.event(),
                at: call.record().at,
            });
        Self {
            function: definer(within.event()),
            call: within.address().filter(|_| within.is_in(&runs.bad.tree)),
            at: located.at,
            kind,
            subject,
            hunk: versions.and_then(|versions| versions::hunk(versions, within, line)),
            values: describe::values(&found.difference, place),
            input: found.input,
            fields: changes.chain(&found.other_changes).map(Given::of).collect(),
            local: local.map(|(_, change)| Given::of(&change)),
            given: given.map(Given::of),
            confidence: match (found.standing, Confidence::of(found.weight)) {
                (Some(Standing::PassesItOn), _) => Confidence::Effect,
                (Some(standing), Confidence::Unexplained) if standing != Standing::Answerable => {
                    Confidence::Possible
                }
                (_, confidence) => confidence,
            },
            standing: found.standing,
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
            sources: &run_of(located_node).sources,
        }
    }

    pub(super) fn quote_source(&mut self) {
        let quote = self.at.and_then(|at| Quote::read(self.sources, at));
        self.quote = quote.filter(|quote| quote.text.contains(&self.landmark));
    }
}

/// Where a bad run first differs from a good one, as a claim keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Divergence {
    pub function: String,
    /// `path:line`
    pub at: Option<String>,
    /// What differs, such as "the return value".
    pub what: String,
    pub good: String,
    pub bad: String,
}

impl Divergence {
    pub fn of(first: &Suspect<'_>) -> Self {
        Self {
            function: first.function.into(),
            at: first.at.map(String::from),
            what: first.subject.clone(),
            good: first.values.good.clone(),
            bad: first.values.bad.clone(),
        }
    }
}

impl Given {
    fn of(change: &Change) -> Self {
        Self {
            field: change.path.clone(),
            values: describe::changed_values(change),
        }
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
