//! One difference between the runs, in words.

use std::time::Duration;

use serde::Serialize;

use crate::compare::{self, Change, Difference, Finding, Input, Weight};
use crate::text::count;
use crate::trace::read::Reading;
use crate::trace::record::{Kind, Outcome};
use crate::trace::tree::Node;

#[derive(Clone, Serialize)]
pub struct Suspect<'a> {
    /// In whose body the runs part.
    pub function: &'a str,
    pub at: Option<&'a str>,
    pub kind: What,
    /// What `good` and `bad` are the values of.
    pub subject: String,
    pub good: String,
    pub bad: String,
    /// What the function was given in the two runs. `None` outside any call.
    pub input: Option<Input>,
    /// How that differed.
    pub given: Option<Given>,
    pub confidence: Confidence,
    /// The call, then its callers.
    pub stack: Vec<Caller<'a>>,
    pub test: Option<&'a str>,
    pub process: String,
    #[serde(skip)]
    pub depth: usize,
    #[serde(skip)]
    pub arguments: Vec<(String, String)>,
    /// In how many tests the runs part here first.
    #[serde(skip)]
    pub tests: usize,
    #[serde(skip)]
    pub line: Option<String>,
    /// Text that the line at `at` holds, unless the file has changed since.
    #[serde(skip)]
    landmark: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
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

#[derive(Clone, Serialize)]
pub struct Given {
    pub field: String,
    pub good: String,
    pub bad: String,
}

#[derive(Clone, Serialize)]
pub struct Caller<'a> {
    pub function: &'a str,
    pub at: Option<&'a str>,
}

impl<'a> Suspect<'a> {
    pub fn new(finding: &Finding<'a>, readings: [&Reading; 2], most_callers: usize) -> Self {
        let (within, place) = (finding.within, finding.place);
        let (kind, subject, [good, bad]) = words(finding);
        // A call's own line is in another function, and one that only the good run has may have
        // moved.
        let shown = if place.is_call() || kind == What::Missing {
            within
        } else {
            place
        }
        .record();
        let landmark = match shown.field("cond").filter(|_| shown.kind() == Kind::Branch) {
            Some(condition) => condition
                .text()
                .split(|c: char| !c.is_alphanumeric())
                .next()
                .unwrap_or_default()
                .to_owned(),
            None => last_segments(shown.event, 1).to_owned(),
        };
        let callers = [within]
            .into_iter()
            .chain(within.ancestors())
            .take(most_callers);
        let is_in_good = kind == What::Missing && !finding.in_call;
        Self {
            function: within.event(),
            at: shown.at,
            kind,
            subject,
            good,
            bad,
            input: Some(finding.input).filter(|_| finding.in_call),
            given: finding
                .given
                .as_ref()
                .filter(|_| finding.input == Input::Different)
                .map(|change| {
                    let [good, bad] = values(change);
                    Given {
                        field: change.path.clone(),
                        good,
                        bad,
                    }
                }),
            confidence: match finding.weight {
                Weight::Firm | Weight::Given | Weight::Unpaired => Confidence::Unexplained,
                Weight::Carried => Confidence::Input,
                Weight::Effect => Confidence::Effect,
                Weight::Lead | Weight::Doubt | Weight::Unseen => Confidence::Possible,
            },
            stack: callers
                .map(|call| Caller {
                    function: call.event(),
                    at: call.record().at,
                })
                .collect(),
            test: within.record().test,
            process: readings[usize::from(!is_in_good)].processes[within.record().process]
                .name()
                .to_owned(),
            depth: within.depth(),
            arguments: if finding.in_call {
                compare::arguments(within)
            } else {
                Vec::new()
            },
            tests: finding.tests,
            line: None,
            landmark,
        }
    }

    /// The file and the line number of `at`.
    pub fn location(&self) -> Option<(&'a str, usize)> {
        let (path, line) = self.at?.rsplit_once(':')?;
        Some((path, line.parse().ok()?))
    }

    pub fn quote(&mut self, read: impl Fn(&str) -> Option<String>) {
        let line = self.location().and_then(|(path, line)| {
            Some(
                read(path)?
                    .lines()
                    .nth(line.checked_sub(1)?)?
                    .trim()
                    .to_owned(),
            )
        });
        self.line = line.filter(|line| line.contains(&self.landmark));
    }
}

fn words(finding: &Finding<'_>) -> (What, String, [String; 2]) {
    let place = finding.place;
    let field = |change: &Change| format!("`{}`", change.path);
    let name = last_segments(place.event(), 2);
    let (present, absent) = match place.record().kind() {
        Kind::Branch => ("taken", "not taken"),
        Kind::Event => ("logged", "not logged"),
        _ => ("called", "not called"),
    };
    match &finding.difference {
        Difference::Input(change) => (
            What::Input,
            format!("{} of `{name}`", field(change)),
            values(change),
        ),
        Difference::Argument(change) => (
            What::Argument,
            format!("{} passed to `{name}`", field(change)),
            values(change),
        ),
        Difference::Value(change) => (
            What::Value,
            format!("{} of `{name}`", field(change)),
            values(change),
        ),
        Difference::State(change) => (
            What::State,
            format!("{} afterwards", field(change)),
            values(change),
        ),
        Difference::Result(change) => {
            let whole = match place.outcome() {
                Some(Outcome::Err) => "the error",
                Some(Outcome::Panic) => "the panic's message",
                _ => "the result",
            };
            let part = change
                .path
                .find(['.', '['])
                .map(|at| format!("`{}` of ", &change.path[at..]));
            (
                What::Result,
                part.unwrap_or_default() + whole,
                values(change),
            )
        }
        Difference::Deadline { field, later } => {
            let by = Duration::from_millis((later.unsigned_abs() + 50_000_000) / 100_000_000 * 100);
            let bad = format!(
                "about {by:?} {}",
                if *later > 0 { "later" } else { "earlier" }
            );
            (
                What::State,
                format!("the new `Instant` in `{field}`"),
                ["a time, counted from the call".into(), bad],
            )
        }
        Difference::Outcome(calls) => (What::Outcome, "the outcome".into(), calls.map(ending)),
        Difference::Branch(branches) => (What::Branch, decision(place), branches.map(arm)),
        Difference::Unseen(name) => (
            What::Unseen,
            format!("`{name}`"),
            ["(no Debug)"; 2].map(String::from),
        ),
        Difference::Missing => (
            What::Missing,
            step(place),
            [present, absent].map(String::from),
        ),
        Difference::Extra => (
            What::Extra,
            step(place),
            [absent, present].map(String::from),
        ),
        Difference::Repeated(counts) => (
            What::Repeated,
            step(place),
            counts.map(|n| format!("{present} {}", count(n, "time"))),
        ),
        Difference::Reordered(firsts) => {
            (What::Reordered, "what comes first".into(), firsts.map(step))
        }
    }
}

fn values(change: &Change) -> [String; 2] {
    [&change.good, &change.bad].map(|value| match value.as_deref() {
        None => "(absent)".into(),
        Some(text) if text.is_empty() || text.trim() != text => format!("{text:?}"),
        Some(text) => text.into(),
    })
}

fn ending(call: Node<'_>) -> String {
    let answer = compare::answer(call);
    match (call.exit().map(|exit| exit.outcome()), answer) {
        (None, _) => "never returned".into(),
        (Some(Some(Outcome::Cancelled)), _) => "cancelled".into(),
        (Some(Some(Outcome::Panic)), message) => {
            message.map_or("panicked".into(), |message| format!("panicked: {message}"))
        }
        (Some(Some(Outcome::Ok)), value) => format!("Ok({})", value.as_deref().unwrap_or("()")),
        (Some(Some(Outcome::Err)), error) => format!("Err({})", error.as_deref().unwrap_or("..")),
        (_, value) => value.map_or("returned".into(), |value| format!("returned {value}")),
    }
}

fn decision(branch: Node<'_>) -> String {
    let text = |key| {
        branch
            .record()
            .field(key)
            .map(|value| value.text())
            .unwrap_or_default()
    };
    match &*text("decision") {
        "try" => format!("`{}?`", text("cond").trim_end_matches('?')),
        "let_else" => format!("`let {} else`", text("cond").trim_start_matches("let ")),
        keyword => format!("`{keyword} {}`", text("cond")),
    }
}

fn arm(branch: Node<'_>) -> String {
    branch
        .record()
        .field("arm")
        .map(|arm| arm.text().into_owned())
        .unwrap_or_default()
}

fn step(node: Node<'_>) -> String {
    if node.record().kind() == Kind::Branch {
        return format!("the `{}` arm of {}", arm(node), decision(node));
    }
    let arguments: Vec<_> = compare::arguments(node)
        .into_iter()
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    match last_segments(node.event(), 2) {
        name if arguments.is_empty() => format!("`{name}`"),
        name => format!("`{name}({})`", arguments.join(", ")),
    }
}

/// `Db::set` for `app::db::Db::set`.
pub fn last_segments(path: &str, segments: usize) -> &str {
    path.rmatch_indices("::")
        .nth(segments - 1)
        .map_or(path, |(at, _)| &path[at + 2..])
}
