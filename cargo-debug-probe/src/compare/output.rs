//! Compares what two recorded commands printed, without noise and without the lines of cargo and
//! the test harness.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::noise::Surroundings;
use super::{LoadedRun, Pair, Question, Side};
use crate::runs::recorder::OUTPUT_LINES_KEPT;
use crate::runs::run::End;
use crate::trace::tasks;

/// A whole line that cargo, libtest or nextest prints about its own work.
static TOOL_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r" *(Adding|Blocking|Checking|Compiling|Dirty|Download(ed|ing)|Fresh|Locking|Updating) .*",
        r" +(Doc-tests|Executable|Finished|Running) .*",
        r"warning: `.*` .* generated \d+ warnings?.*",
        r"running \d+ tests?",
        r"test result: \w+\. \d+ passed; .*",
        r"test .* has been running for over \d+ seconds",
        r"all doctests ran in .*",
        r"[.iF]+( \d+/\d+)?",
        r" *(Nextest run ID|Starting \d+ tests?|Summary \[|[A-Z]+ \[ *[\d.>]+s\]) .*",
        r"─+",
    ];
    Regex::new(&format!("^(?:{})$", patterns.join("|"))).expect("the patterns are valid")
});

/// What libtest and a panic put into a line that is otherwise the program's.
static TOOL_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let test = r"^test (\S+|\S+ - .*?)( - should panic)? \.\.\. (ok$|ignored.*)?|^ok$";
    let thread_id = r"' \(\d+\) panicked";
    Regex::new(&format!("{test}|{thread_id}")).expect("the patterns are valid")
});

#[derive(Clone)]
struct Line<'t> {
    text: &'t str,
    /// The text without its noise. Lines are compared by this.
    key: String,
}

/// The lines that a program printed.
struct Printed<'t> {
    lines: Vec<Line<'t>>,
    /// Whether earlier lines were not kept.
    is_cut: bool,
}

/// The first line that differs between the runs, and not between good runs. There is none where the
/// output of either was not recorded.
pub fn difference(question: &Question<'_>) -> Option<Pair<Option<String>>> {
    let unmatched = unmatched_lines(question, question.runs)?;
    let mut varying = BTreeSet::new();
    let mut most_new_lines = 0;
    for baseline in question.baselines {
        if let Some(lines) = unmatched_lines(question, Pair::new(question.runs.good, baseline)) {
            varying.extend(lines.good.into_iter().map(|line| line.key));
            most_new_lines = most_new_lines.max(lines.bad.len());
        }
    }
    // A line that varies has another text in every run, so the bad run's can only be counted.
    let is_usual = unmatched
        .good
        .iter()
        .all(|line| varying.contains(&line.key))
        && unmatched.bad.len() <= most_new_lines;
    if is_usual {
        return None;
    }
    let unusual = (unmatched.good.iter()).position(|line| !varying.contains(&line.key));
    let at = unusual.unwrap_or(most_new_lines);
    Some(unmatched.map(|lines| Some(lines.get(at)?.text.to_owned())))
}

/// The lines that only one run printed, or else those that the runs printed in another order.
fn unmatched_lines<'t>(
    question: &Question<'_>,
    runs: Pair<&'t LoadedRun<'t>>,
) -> Option<Pair<Vec<Line<'t>>>> {
    let ends = runs.map(|run| run.recorded?.end.as_ref()).both()?;
    let read = |stream: fn(&'t End) -> Option<&'t str>| {
        let texts = ends.map(stream).both()?;
        let printed = Pair::from_fn(|side| Printed::read(texts[side], runs[side], question));
        Some(common_window(printed))
    };
    let both_streams = read(|end| end.output.as_deref())?;
    let mut unmatched = both_streams.clone();
    unmatched.good.retain(|line| {
        let twin = unmatched.bad.iter().position(|it| it.key == line.key);
        twin.map(|at| unmatched.bad.remove(at)).is_none()
    });
    if unmatched.any(|lines| !lines.is_empty()) || runs.any(|run| is_concurrent(run)) {
        return Some(unmatched);
    }
    let in_order = if ends.any(|end| end.stdout.is_some()) {
        read(|end| end.stdout.as_deref())?
    } else {
        both_streams
    };
    for (good, bad) in in_order.good.into_iter().zip(in_order.bad) {
        if good.key != bad.key {
            unmatched.good.push(good);
            unmatched.bad.push(bad);
        }
    }
    Some(unmatched)
}

/// Where the start of one output was not kept, the start of the other is left out too.
fn common_window(printed: Pair<Printed<'_>>) -> Pair<Vec<Line<'_>>> {
    let cut = Side::both().filter(|&side| printed[side].is_cut);
    let length = cut.map(|side| printed[side].lines.len()).min();
    printed.map(|mut printed| {
        let skipped = length.map_or(0, |length| printed.lines.len().saturating_sub(length));
        printed.lines.split_off(skipped)
    })
}

/// Whether a scheduler may have chosen the order of the lines.
fn is_concurrent(run: &LoadedRun<'_>) -> bool {
    let mut threads = (run.tree.records()).map(|(record, _)| (record.process, record.thread));
    let first = threads.next();
    threads.any(|thread| Some(thread) != first)
        || tasks::overlap(run.tree.roots())
        || run.tree.nodes().any(tasks::proves_tasks)
}

impl<'t> Printed<'t> {
    fn read(output: &'t str, run: &LoadedRun<'_>, question: &Question<'_>) -> Self {
        let surroundings = Surroundings::of(&run.reading, question.rules.without_guesses());
        let is_cut = output.lines().count() >= OUTPUT_LINES_KEPT;
        let mut lines = Vec::new();
        for text in without_warnings(output, is_cut) {
            let own = TOOL_WORDS.replace_all(text, "");
            if own.is_empty() || TOOL_LINE.is_match(text) || question.ignore.matches_name(text) {
                continue;
            }
            let key = match surroundings.mask_text("", &own) {
                Some(masked) => masked.rest,
                None => own.into_owned(),
            };
            lines.push(Line { text, key });
        }
        Self { lines, is_cut }
    }
}

/// The lines, without the compiler's warnings. A warning has its place in its second line, and ends
/// at an empty one. Output that was cut may begin in the middle of one.
fn without_warnings(output: &str, is_cut: bool) -> Vec<&str> {
    let has_margin = |line: &str| line.trim() == "|";
    let first_paragraph = output.lines().take_while(|line| !line.is_empty());
    let mut is_in_warning = is_cut && first_paragraph.into_iter().any(has_margin);
    let mut kept = Vec::new();
    let mut lines = output.lines().peekable();
    while let Some(line) = lines.next() {
        let names_a_place = |next: &&str| next.trim_start().starts_with("--> ");
        is_in_warning |= line.starts_with("warning") && lines.peek().is_some_and(names_a_place);
        is_in_warning &= !line.is_empty();
        if !is_in_warning {
            kept.push(line);
        }
    }
    kept
}
