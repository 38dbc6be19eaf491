//! Compares what two recorded commands printed, without noise and without the lines of cargo and
//! the test harness.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::noise::Surroundings;
use super::{LoadedRun, Pair, Question, Side};
use crate::runs::recorder::OUTPUT_LINES_KEPT;
use crate::trace::tasks;

/// A whole line that cargo, libtest or nextest prints about its own work.
static TOOL_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r" +(Adding|Checking|Compiling|Dirty|Downloaded|Fresh|Updating) \S+ v\d+\.\d+\.\d+.*",
        r" +(Blocking waiting for file lock|Downloading crates|Locking \d+ packages? to) .*",
        r" +Updating (.* index|git repository .*)",
        r" +Finished .* target\(s\) in .*",
        r" +(Executable|Running) (`.*`|.* \(.*-[0-9a-f]{16}(\.exe)?\))",
        r" +Doc-tests \S+",
        r#"\{"reason":"(compiler|build)-.*"#,
        r"warning: `.*` .* generated \d+ warnings?.*",
        r"running \d+ tests?",
        r"test result: \w+\. \d+ passed; .*",
        r"test .* has been running for over \d+ seconds",
        r"all doctests ran in .*",
        r" *(Nextest run ID|Starting \d+ tests?|Summary \[|[A-Z]+ \[ *[\d.>]+s\]) .*",
        r"─+",
    ];
    Regex::new(&format!("^(?:{})$", patterns.join("|"))).expect("the patterns are valid")
});

/// What libtest prints for its tests when it is quiet.
static DOTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[.iF]+( \d+/\d+)?$").expect("the pattern is valid"));

/// What libtest and a panic put into a line that is otherwise the program's.
static TOOL_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let test = r"^test (\S+|\S+ - .*?)( - should panic)? \.\.\. (ok$|ignored.*)?|^ok$";
    let thread_id = r"' \(\d+\) panicked";
    Regex::new(&format!("{test}|{thread_id}")).expect("the patterns are valid")
});

#[derive(Clone)]
struct Line<'t> {
    /// With its line end.
    text: &'t str,
    /// The text without its noise. Lines are compared by this.
    key: String,
}

#[derive(Clone, Copy)]
struct Stream<'t> {
    text: &'t str,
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
    Some(unmatched.map(|lines| Some(lines.get(at)?.shown())))
}

/// The lines that only one run printed, or printed to stdout, or else those in another order.
fn unmatched_lines<'t>(
    question: &Question<'_>,
    runs: Pair<&'t LoadedRun>,
) -> Option<Pair<Vec<Line<'t>>>> {
    let read = |streams: Pair<Stream<'t>>| {
        let lines = Pair::from_fn(|side| streams[side].lines(runs[side], question));
        common_window(lines, streams.map(|stream| stream.is_cut))
    };
    let both_streams = read(both_streams(runs)?);
    let unmatched = without_twins(&both_streams);
    if unmatched.any(|lines| !lines.is_empty()) {
        return Some(unmatched);
    }

    let stdouts = runs.map(stdout_alone);
    let ordered = stdouts.both().map_or(both_streams, read);
    let mut unmatched = without_twins(&ordered);
    let only_one_has_an_order = stdouts.map(|stdout| stdout.is_some()).differ();
    if unmatched.any(|lines| !lines.is_empty())
        || only_one_has_an_order
        || runs.any(|run| is_concurrent(run))
    {
        return Some(unmatched);
    }
    for (good, bad) in ordered.good.into_iter().zip(ordered.bad) {
        if good.key != bad.key {
            unmatched.good.push(good);
            unmatched.bad.push(bad);
        }
    }
    Some(unmatched)
}

/// All that the runs printed, or its last lines where one of them kept no more.
fn both_streams<'t>(runs: Pair<&'t LoadedRun>) -> Option<Pair<Stream<'t>>> {
    if let Some(printed) = runs.map(|run| run.printed.as_ref()).both() {
        return Some(printed.map(|printed| Stream {
            text: &printed.both,
            is_cut: printed.is_cut,
        }));
    }
    let last_lines = runs.map(|run| run.recorded.as_ref()?.end.as_ref()?.output.as_deref());
    Some(last_lines.both()?.map(|text| Stream {
        text,
        is_cut: text.lines().count() >= OUTPUT_LINES_KEPT,
    }))
}

fn stdout_alone<'t>(run: &'t LoadedRun) -> Option<Stream<'t>> {
    let printed = run.printed.as_ref()?;
    Some(Stream {
        text: printed.stdout.as_deref()?,
        is_cut: printed.is_cut,
    })
}

/// Each side's lines that have no equal one on the other side, wherever that stands.
fn without_twins<'t>(lines: &Pair<Vec<Line<'t>>>) -> Pair<Vec<Line<'t>>> {
    Pair::from_fn(|side| {
        let mut twins = FxHashMap::<&str, usize>::default();
        for line in &lines[side.other()] {
            *twins.entry(&line.key).or_default() += 1;
        }
        let mut unmatched = Vec::new();
        for line in &lines[side] {
            match twins.get_mut(&*line.key) {
                Some(left @ 1..) => *left -= 1,
                _ => unmatched.push(line.clone()),
            }
        }
        unmatched
    })
}

/// Where the start of one output was not kept, the start of the other is left out too.
fn common_window(lines: Pair<Vec<Line<'_>>>, is_cut: Pair<bool>) -> Pair<Vec<Line<'_>>> {
    let cut = Side::both().filter(|&side| is_cut[side]);
    let length = cut.map(|side| lines[side].len()).min();
    lines.map(|mut lines| {
        let skipped = length.map_or(0, |length| lines.len().saturating_sub(length));
        lines.split_off(skipped)
    })
}

/// Whether a scheduler may have chosen the order of the lines.
fn is_concurrent(run: &LoadedRun) -> bool {
    let mut threads = (run.tree.records()).map(|(record, _)| (record.process, record.thread));
    let first = threads.next();
    threads.any(|thread| Some(thread) != first)
        || tasks::overlap(run.tree.roots())
        || run.tree.nodes().any(tasks::proves_tasks)
}

impl Line<'_> {
    /// It keeps a line end other than the usual one.
    fn shown(&self) -> String {
        match self.text.strip_suffix('\n') {
            Some(text) => text.into(),
            None => format!("{} (with no line end)", self.text),
        }
    }
}

impl<'t> Stream<'t> {
    /// The lines that are the program's own.
    fn lines(self, run: &LoadedRun, question: &Question<'_>) -> Vec<Line<'t>> {
        let surroundings = Surroundings::of(&run.reading, question.rules.without_guesses());
        let has_tests = self.text.contains("test result: ");
        let mut lines = Vec::new();
        for text in without_warnings(self.text, self.is_cut) {
            let bare = text.trim_end_matches(['\r', '\n']);
            let own = TOOL_WORDS.replace_all(bare, "");
            let is_a_tools = TOOL_LINE.is_match(bare) || (has_tests && DOTS.is_match(bare));
            if own.is_empty() || is_a_tools || question.ignore.matches_name(bare) {
                continue;
            }
            let mut key = match surroundings.mask_text("", &own) {
                Some(masked) => masked.rest,
                None => own.into_owned(),
            };
            key.push_str(&text[bare.len()..]);
            lines.push(Line { text, key });
        }
        lines
    }
}

/// The lines, without the compiler's warnings. A warning has its place in its second line, and ends
/// at an empty one. Output that was cut may begin in the middle of one.
fn without_warnings(output: &str, is_cut: bool) -> Vec<&str> {
    let has_margin = |line: &str| line.trim() == "|";
    let first_paragraph = output.lines().take_while(|line| !line.is_empty());
    let mut is_in_warning = is_cut && first_paragraph.into_iter().any(has_margin);
    let mut kept = Vec::new();
    let mut lines = output.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let names_a_place = |next: &&str| next.trim_start().starts_with("--> ");
        is_in_warning |= line.starts_with("warning") && lines.peek().is_some_and(names_a_place);
        is_in_warning &= !line.trim().is_empty();
        if !is_in_warning {
            kept.push(line);
        }
    }
    kept
}
