//! A flow file: the sequence that the user expects of a run, in a few plain lines.
//!
//! ```text
//! server.start
//! Db::set key=foo
//! not Db::purge
//! Db::get key=foo ret=bar 2 times
//! never * outcome=panic
//! ```

mod check;
mod parse;
mod verdict;
mod walk;

use std::path::Path;

use anyhow::{Context, Result};

pub use self::check::Checker;
pub use self::verdict::{FlowAnswer, FlowVerdict};
use crate::host::files;
use crate::text::glob::Glob;
use crate::trace::condition::Condition;

pub struct Flow {
    /// In the file's order.
    rules: Vec<Rule>,
}

/// One line.
struct Rule {
    line: usize,
    text: String,
    /// Whether it takes its turn in the sequence, or is about the whole run.
    is_ordered: bool,
    event: Glob,
    stage: Stage,
    conditions: Vec<Condition>,
    /// Whether it is about a return, and may need what the call was given.
    reads_arguments: bool,
    count: Count,
}

/// How often a line must happen.
#[derive(Clone, Copy)]
struct Count {
    least: u64,
    most: Option<u64>,
}

/// Which record of a call a line stands for. An event has only one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Start,
    Return,
    Branch,
}

impl Flow {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?)
            .with_context(|| format!("cannot read the flow in `{}`", path.display()))
    }

    pub fn checker(&self) -> Checker<'_> {
        Checker::new(&self.rules)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::read::fold_text;

    /// Each word of `run` is an event, with a value for `n` after a `:`.
    fn check(flow: &str, run: &str) -> FlowVerdict {
        let line = |(ts, word): (usize, &str)| {
            let (event, n) = word.split_once(':').unwrap_or((word, "0"));
            let kind = if event == "CUT" { "truncated" } else { "event" };
            format!(
                "{{\"ts\":{ts},\"event\":\"{event}\",\"kind\":\"{kind}\",\"data\":{{\"n\":{n}}}}}\n"
            )
        };
        check_log(
            flow,
            &run.split(' ').enumerate().map(line).collect::<String>(),
        )
    }

    fn check_log(flow: &str, log: &str) -> FlowVerdict {
        let flow = Flow::parse(&flow.replace("; ", "\n")).unwrap();
        let (checker, reading) = fold_text(log, || flow.checker(), Checker::see);
        checker.finish(&reading)
    }

    /// The flow's line, and the log's line where the run departs from it.
    fn departure(flow: &str, run: &str) -> (usize, Option<String>) {
        let verdict = check(flow, run);
        assert_eq!(verdict.answer, FlowAnswer::Departed, "{flow}: {verdict}");
        let departure = verdict.departure.unwrap();
        (departure.line, departure.found.map(|found| found.log))
    }

    #[test]
    fn a_run_follows_a_flow_whatever_else_happens_between() {
        for flow in [
            "a; b n=1; c",
            "a; b 2 times; c; b once",
            "a; not c; b",
            "a; b at least 1 time; b; c",
            "b 1 to 2 times; c",
            "total b 3 times; never z; never b n>5",
            "a; z at most 2 times; c # a comment",
            "b once; b once; c",
        ] {
            assert_eq!(
                check(flow, "a x b:1 b:2 c b:3").answer,
                FlowAnswer::Followed,
                "{flow}"
            );
        }
    }

    #[test]
    fn the_first_departure_is_located() {
        let at = |line: usize, log_line: u32| (line, Some(format!("log:{log_line}")));
        assert_eq!(departure("a; b n=2; c", "a b:1 c"), at(2, 2));
        assert_eq!(departure("a; b; c", "a c"), at(2, 2));
        assert_eq!(departure("a; b; c", "a c b"), at(3, 2));
        assert_eq!(departure("a; b 2 times; c", "a b b b c"), at(2, 4));
        assert_eq!(departure("a; b 2 times; c", "a b c"), at(2, 3));
        assert_eq!(departure("a; not x; c", "x a x c"), at(2, 3));
        assert_eq!(departure("a; not x; not y; c", "a y c"), at(3, 2));
        assert_eq!(departure("a; b; not x", "a b x"), at(3, 3));
        assert_eq!(departure("a; b n=2; never x", "a b:1 x"), at(2, 2));
        assert_eq!(departure("a; b n=2; never x", "x a b:1"), at(3, 1));
        assert_eq!(departure("a; b", "a x"), (2, None));
        assert_eq!(departure("total a 2 times", "a"), (1, None));
    }

    #[test]
    fn a_truncated_log_decides_only_what_it_holds() {
        assert_eq!(check("a; b", "a b CUT").answer, FlowAnswer::Followed);
        assert_eq!(check("a; not x; b", "a b CUT").answer, FlowAnswer::Followed);
        assert_eq!(check("a; b", "a CUT").answer, FlowAnswer::Inconclusive);
        assert_eq!(
            check("a; never x", "a CUT").answer,
            FlowAnswer::Inconclusive
        );
        assert_eq!(check("a once", "a CUT").answer, FlowAnswer::Inconclusive);
        assert_eq!(
            check("a; b; never x", "a x CUT").answer,
            FlowAnswer::Departed
        );
    }

    #[test]
    fn a_return_is_judged_with_its_arguments_and_threads_by_time() {
        let log = r#"
            {"ts":2,"event":"app::get","kind":"enter","pid":1,"thread":1,"call":1,"data":{"key":"a b"}}
            {"ts":3,"event":"app::get","kind":"branch","pid":1,"thread":1,"call":1,"data":{"arm":"else"}}
            {"ts":4,"event":"app::get","kind":"exit","pid":1,"thread":1,"call":1,"outcome":"ok","data":{"ret":"None","self":"S { outcome: Draw }"}}
            {"ts":1,"event":"set","pid":1,"thread":2,"data":{}}"#;
        let flow = "set; get once; get arm=else; get key=\"a b\" ret=None outcome=ok once";
        assert_eq!(check_log(flow, log).answer, FlowAnswer::Followed);
        let wrong = check_log("get key='a b' ret=7", log).to_string();
        assert!(
            wrong.contains("ret is None, not ret=7") && wrong.contains("log:4"),
            "{wrong}"
        );
    }

    #[test]
    fn a_bad_line_is_refused_with_its_number() {
        for (flow, cause) in [
            ("a\nb twice daily", "line 2: `twice`"),
            ("never", "line 1: no event"),
            ("a n=\"1", "line 1: a quote"),
            ("never a 2 times", "line 1: `never` takes no count"),
            ("a 3 to 2 times", "line 1: no count is"),
            ("# nothing", "expects nothing"),
        ] {
            let error = Flow::parse(flow).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
