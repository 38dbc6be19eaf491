//! Which tests ran in a command, and how each ended, from what libtest or nextest printed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, Default)]
pub struct Tests {
    suites: Vec<Suite>,
    /// Whether a test failed and was then tried again, so that the command may yet have succeeded.
    pub retried: bool,
    /// Cargo said that a test or a benchmark failed.
    cargo_saw_failure: bool,
    in_list_of_failures: bool,
}

/// One test binary under libtest, or a whole run of nextest.
#[derive(Clone, Debug, Default)]
struct Suite {
    /// The name of its target, where cargo printed that.
    target: Option<String>,
    /// How many tests it said it would run. `None` for a harness that we do not know.
    announced: Option<u64>,
    /// How many it ran, if it came to its end.
    total: Option<u64>,
    ignored: u64,
    /// Those that have a line of their own, whatever their result.
    ran: BTreeSet<Test>,
    failed: BTreeSet<Test>,
    /// The test whose result has yet to be printed.
    running: Option<Test>,
    /// Cargo named this suite as one that failed.
    is_blamed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    name: String,
    /// nextest's name for its binary.
    binary: Option<String>,
}

/// The lines that tell something. The first pattern that matches decides.
#[derive(Clone, Copy)]
enum Line {
    Target,
    Start,
    Total,
    Result,
    JsonResult,
    Stuck,
    Blame,
    NextestResult,
}

const PATTERNS: [(Line, &str); 12] = [
    (
        Line::Target,
        r"^ +Running .*[/\\]([^/\\]+)-[0-9a-f]{16}(?:\.exe)?\)$",
    ),
    (Line::Target, r"^ +(Doc-tests \S+)$"),
    (Line::Start, r"^running (\d+) tests?$"),
    (Line::Start, r"^ +Starting (\d+) tests? across"),
    (
        Line::Total,
        r"^test result: \w+\. (\d+) passed; (\d+) failed; \d+ ignored; (\d+) measured",
    ),
    (Line::Total, r"^ +Summary \[[^\]]*\] (\d+)\S* tests? run"),
    (
        Line::NextestResult,
        r"^ +(TRY \d+ )?([A-Z][A-Z +-]*?)(?: \d+/\d+)? \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$",
    ),
    // With `--nocapture`, what another test prints may come first on the line.
    (
        Line::Result,
        r"test (\S+|\S+ - .*?)(?: - should panic| - compile(?: fail)?)? \.\.\. ?(.*)$",
    ),
    (
        Line::JsonResult,
        r#"^\{ "type": "test", "name": "([^"]+)", "event": "(ok|failed)""#,
    ),
    (Line::Stuck, r"^test (\S+) has been running for over"),
    (
        Line::Stuck,
        r"^thread '([\w:]+)'.* has overflowed its stack",
    ),
    (
        Line::Blame,
        r"^error: (?:test|bench) failed, to rerun pass `.*?(?:--\w+ ([\w-]+))?`$",
    ),
];

static LINES: LazyLock<Vec<(Line, Regex)>> = LazyLock::new(|| {
    let compile = |(line, pattern)| (line, Regex::new(pattern).expect("the pattern is valid"));
    PATTERNS.map(compile).into()
});

impl Tests {
    pub fn read(output: &str) -> Self {
        let mut tests = Self::default();
        for line in output.lines() {
            if tests.in_list_of_failures
                && let Some(name) = line.strip_prefix("    ")
            {
                tests.suite().failed.insert(Test::named(name));
            } else {
                tests.in_list_of_failures = line == "failures:";
                tests.read_line(line);
            }
        }
        for suite in &mut tests.suites {
            // The harness died or hung in this test.
            if suite.total.is_none() {
                suite.failed.extend(suite.running.clone());
            }
        }
        tests
    }

    fn read_line(&mut self, text: &str) {
        let mut lines = LINES.iter();
        let Some((line, found)) = lines.find_map(|(line, it)| Some((*line, it.captures(text)?)))
        else {
            return;
        };
        let group = |index: usize| found.get(index).map_or("", |it| it.as_str());
        let number = |index: usize| group(index).parse::<u64>().unwrap_or(0);
        match line {
            Line::Target => self.suites.push(Suite {
                target: Some(group(1).into()),
                ..Suite::default()
            }),
            Line::Start => {
                if self.suite().announced.is_some() {
                    self.suites.push(Suite::default());
                }
                self.suite().announced = Some(number(1));
            }
            Line::Total => {
                let total = (1..=3).map(number).fold(0, u64::saturating_add);
                let sum = self.suite().total.get_or_insert(0);
                *sum = sum.saturating_add(total);
            }
            Line::Result => self.suite().add_result(Test::named(group(1)), group(2)),
            Line::JsonResult => {
                let suite = self.suite();
                suite.total = Some(suite.total.unwrap_or(0) + 1);
                suite.add_result(Test::named(group(1)), &group(2).replace("failed", "FAILED"));
            }
            Line::Stuck if group(1) == "main" => {}
            Line::Stuck => self.suite().running = Some(Test::named(group(1))),
            Line::Blame => {
                self.cargo_saw_failure = true;
                let named = Some(group(1).replace('-', "_")).filter(|name| !name.is_empty());
                let suite = self.suite();
                suite.is_blamed = true;
                suite.target = suite.target.take().or(named);
            }
            Line::NextestResult => {
                let test = Test {
                    name: group(4).into(),
                    binary: Some(group(3).into()),
                };
                self.add_nextest_result(test, group(2), !group(1).is_empty());
            }
        }
    }

    fn add_nextest_result(&mut self, test: Test, status: &str, is_a_try: bool) {
        match status {
            "START" | "SLOW" | "SKIP" | "RETRY" | "DELAY" | "TERMINATING" | "TRMNTG" => {}
            "PASS" | "LEAK" | "TIMEOUT-PASS" | "TMPASS" if !is_a_try => {
                self.suite().ran.insert(test);
            }
            // Only a test that has failed once is given a second try.
            _ => {
                self.retried |= is_a_try || status == "FLAKY";
                self.suite().failed.insert(test);
            }
        }
    }

    fn suite(&mut self) -> &mut Suite {
        if self.suites.is_empty() {
            self.suites.push(Suite::default());
        }
        self.suites.last_mut().expect("there is one now")
    }

    pub fn failed(&self) -> BTreeSet<String> {
        let failed = self.suites.iter().flat_map(|suite| &suite.failed);
        failed.map(|test| test.name.clone()).collect()
    }

    /// The test in which a harness died or hung, if it printed that.
    pub fn unfinished(&self) -> Option<&str> {
        let broken = self.suites.iter().rfind(|suite| suite.total.is_none())?;
        Some(&broken.running.as_ref()?.name)
    }

    /// The names of the tests that were seen to pass.
    pub fn passed(&self) -> BTreeSet<String> {
        let passed = self.suites.iter().flat_map(Suite::passed);
        passed.map(|test| test.name.clone()).collect()
    }

    /// How many tests ran, where a harness counted them.
    pub fn count(&self) -> Option<u64> {
        let totals = self.suites.iter().filter_map(|suite| suite.total);
        totals.reduce(u64::saturating_add)
    }

    /// Whether the output names a target or says how many tests will run.
    pub fn any_suite(&self) -> bool {
        let is_named = |suite: &Suite| suite.target.is_some() || suite.announced.is_some();
        self.suites.iter().any(is_named)
    }

    /// Whether tests ran, and none of them failed, crashed or hung.
    pub fn all_passed(&self) -> bool {
        let has_failure = |suite: &Suite| !suite.failed.is_empty() || suite.has_nameless_failure();
        self.count() > Some(0) && !self.suites.iter().any(has_failure)
    }

    /// Whether a harness began to run at least one test.
    pub fn any_started(&self) -> bool {
        let has_begun = |suite: &Suite| suite.announced.max(suite.total) > Some(0);
        self.cargo_saw_failure || self.suites.iter().any(has_begun)
    }

    /// Whether all that failed in an earlier run is seen to pass in this one.
    pub fn pass_where_failed(&self, earlier: &Self) -> bool {
        earlier.suites.iter().all(|failed| {
            let mut same_target = self.suites.iter().filter(|it| it.may_be(failed));
            let passes = |test: &Test| {
                let mut passed = same_target.clone().flat_map(Suite::passed);
                passed.any(|it| it.name == test.name && agree(&it.binary, &test.binary))
            };
            failed.failed.iter().all(passes)
                && (!failed.has_nameless_failure() || same_target.any(|it| it.runs_all_of(failed)))
        })
    }
}

impl Suite {
    fn add_result(&mut self, test: Test, result: &str) {
        if result.starts_with("ignored") {
            self.ignored += 1;
            return;
        }
        // On one thread, libtest prints a test's name before it runs it.
        if result.ends_with("FAILED") {
            self.failed.insert(test.clone());
        } else if !result.ends_with("ok") {
            self.running = Some(test.clone());
        } else if self.running.as_ref() == Some(&test) {
            self.running = None;
        }
        self.ran.insert(test);
    }

    /// A test that ends the whole process with exit code 0 has not passed.
    fn passed(&self) -> impl Iterator<Item = &Test> + Clone {
        let has_ended = self.total.is_some();
        self.ran.difference(&self.failed).filter(move |_| has_ended)
    }

    fn may_be(&self, other: &Self) -> bool {
        agree(&self.target, &other.target)
    }

    /// It crashed or hung in some test, or has a harness of its own.
    fn has_nameless_failure(&self) -> bool {
        let broke_off = self.announced.is_some() && self.total.is_none();
        self.failed.is_empty() && (broke_off || self.is_blamed)
    }

    /// Without a name to look for, every test that the other may have been running has to pass.
    fn runs_all_of(&self, other: &Self) -> bool {
        match other.announced {
            Some(announced) => self.total >= Some(announced.saturating_sub(other.ignored)),
            None => true,
        }
    }
}

impl Test {
    /// A doctest's name holds its line, which the fix may move.
    fn named(shown: &str) -> Self {
        Self {
            name: shown.split(" (line ").next().unwrap_or(shown).trim().into(),
            binary: None,
        }
    }
}

/// Whether two names are the same, as far as they are known.
fn agree(a: &Option<String>, b: &Option<String>) -> bool {
    a.is_none() || b.is_none() || a == b
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `cargo test` prints for a target, with `total` tests counted if it came to an end.
    fn suite(target: &str, announced: u64, lines: &str, total: Option<u64>) -> String {
        let end = total.map(|total| {
            format!("test result: ok. {total} passed; 0 failed; 0 ignored; 0 measured\n")
        });
        format!(
            "     Running tests/{target}.rs (target/debug/deps/{target}-0123456789abcdef)\n\n\
             running {announced} tests\n{lines}\n{}",
            end.unwrap_or_default()
        )
    }

    fn is_mended(before: &str, after: &str) -> bool {
        Tests::read(after).pass_where_failed(&Tests::read(before))
    }

    #[test]
    fn the_test_that_failed_has_to_pass_under_its_name_and_in_its_target() {
        let before = suite("a", 2, "test t ... FAILED\ntest u ... ok", Some(2));
        let after = |target, lines| suite(target, 2, lines, Some(2));
        assert!(is_mended(&before, &after("a", "test t ... ok")));
        assert!(is_mended(
            &before,
            &after("a", "noise test t ... noise\nok")
        ));
        assert!(!is_mended(&before, &after("b", "test t ... ok")));
        assert!(!is_mended(&before, &after("a", "test t ... ignored")));
        assert!(!is_mended(&before, &after("a", "..")));
        assert!(!is_mended(&before, &suite("a", 2, "test t ... ", None)));
    }

    #[test]
    fn after_a_crash_or_a_hang_no_test_of_that_target_may_go_missing() {
        let before = suite("a", 3, "test u ... ok\ntest i ... ignored", None);
        assert!(is_mended(&before, &suite("a", 3, "", Some(2))));
        assert!(!is_mended(&before, &suite("a", 2, "", Some(1))));
        assert!(!is_mended(&before, &suite("b", 3, "", Some(3))));

        let on_one_thread = suite("a", 3, "test u ... ok\ntest t ... ", None);
        assert_eq!(
            Tests::read(&on_one_thread).failed(),
            ["t".to_owned()].into()
        );
    }

    #[test]
    fn a_harness_of_the_users_own_has_to_run_again() {
        let running = |target| format!("     Running x.rs (target/{target}-0123456789abcdef)\n");
        let before = running("own") + "error: test failed, to rerun pass `--test own`\n";
        assert!(is_mended(&before, &running("own")));
        assert!(!is_mended(&before, &running("other")));
    }

    #[test]
    fn a_test_that_nextest_tries_again_has_failed() {
        let tests = Tests::read(
            "    Starting 2 tests across 1 binary\n\
             \x20       PASS [   0.004s] (1/2) app steady\n\
             \x20 TRY 1 FAIL [   0.005s] (───) app flaky\n\
             \x20 TRY 2 PASS [   0.005s] (2/2) app flaky\n\
             \x20    Summary [   0.006s] 2 tests run: 2 passed (1 flaky), 0 skipped\n",
        );
        assert!(tests.retried);
        assert_eq!(tests.failed(), ["flaky".to_owned()].into());
        assert_eq!(tests.passed(), ["steady".to_owned()].into());
    }
}
