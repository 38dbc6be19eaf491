//! Reads failures from what a program, libtest, nextest and cargo print.

use std::sync::LazyLock;

use regex::Regex;

use super::{Failure, Kind};
use crate::host::process::Status;
use crate::runs::suites::Tests;

pub const STACK_OVERFLOW: &str = "its stack overflowed";
const MESSAGE_LINES: usize = 30;
/// A line that starts so is no part of the panic's message above it.
#[rustfmt::skip]
const AFTER_A_MESSAGE: [&str; 11] = [
    "note: ", "stack backtrace:", "thread '", "---- ", "failures:", "test ", "Error: ", "FAILED",
    "error: test ", "error: doctest ", "error: process ",
];
/// What a thread's panic says when another thread's is to blame.
#[rustfmt::skip]
const ECHOES: [&str; 6] = [
    "Any { .. }", "JoinError", "PoisonError", "RecvError", "SendError", "a scoped thread panicked",
];
/// The number of `SIGABRT`.
pub const ABORT: i32 = 6;
/// Cargo's status after a failed test, and a program's after a panic.
const PANICKED: Status = Status::Exited(101);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Before Rust 1.73 the message came first, in quotes.
static PANIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)thread '(?<thread>.*?)'(?: \(\d+\))? panicked at ",
        r"(?:'(?s:(?<quoted>.*?))', )?(?<at>[^'\n].*?:\d+):\d+:?\r?$",
    ))
});
static OVERFLOW: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"thread '(.*?)'(?: \(\d+\))? has overflowed its stack"));
static ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*Error: (.+?)\r?$"));
static UNMET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"note: (test did not panic as expected)(?: at (.+:\d+):\d+)?"));
/// How cargo says that a program of its own has ended.
static ENDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"process didn't exit successfully: .*\((signal|exit status|exit code): ([^()]+)\)")
});

struct Panic<'a> {
    thread: &'a str,
    failure: Failure,
}

/// The output is that of a command which failed.
pub fn failures(output: &str, status: Status) -> Vec<Failure> {
    let tests = Tests::read(output);
    let mut failures = Vec::new();
    for test in tests.failed() {
        let failure = of_test(output, &test);
        failures.push(Failure {
            test: Some(test),
            ..failure.unwrap_or_else(|| Failure::new(Kind::Exit, "it printed no reason"))
        });
    }
    // What ended the whole process comes first. libtest never came to describe the others.
    let mut ending = of_ending(output, status);
    if failures.is_empty() || ending.kind != Kind::Exit || ENDED.is_match(output) {
        if failures.is_empty() && ending.kind != Kind::Hang && !ending.is_stack_overflow() {
            ending = of_program(output, status).unwrap_or(ending);
        }
        ending.test = ending.test.or(tests.unfinished().map(String::from));
        failures.retain(|failure| failure.test != ending.test);
        failures.insert(0, ending);
    }
    failures
}

fn of_test(output: &str, test: &str) -> Option<Failure> {
    let Some(own) = section(output, test) else {
        // Without a section, only the name of a thread tells whose a panic is. An error has none.
        let panic = panics(output).into_iter().rfind(|it| it.thread == test);
        let is_only_error = ERROR.find_iter(output).count() == 1;
        return panic
            .map(|it| it.failure)
            .or(error(output).filter(|_| is_only_error));
    };
    if let Some(found) = UNMET.captures(own) {
        return Some(Failure {
            at: found.get(2).map(|at| at.as_str().into()),
            ..Failure::new(Kind::Assertion, &found[1])
        });
    }
    // A doctest runs on `main`. In any other test, that is the thread of a program which it quotes.
    let panics = panics(own);
    let last_of = |thread: &str| panics.iter().rposition(|panic| panic.thread == thread);
    let last = last_of(test).or_else(|| last_of("main"));
    let Some(last) = last.filter(|_| !ends_with_an_error(own)) else {
        return error(own);
    };
    let mut failure = first_cause(&panics[..=last]);
    if let Some((_, expected)) = own.split_once("expected substring: ") {
        let expected = expected.lines().next().unwrap_or_default();
        failure.message += &format!("\nbut it was to panic with {expected}");
    }
    Some(failure)
}

/// Then any panic before it was caught.
fn ends_with_an_error(own: &str) -> bool {
    let last_line = own.lines().rfind(|line| !line.trim().is_empty());
    last_line.is_some_and(|line| line.starts_with("Error: "))
}

/// What libtest or nextest prints of one test that has failed.
fn section<'a>(output: &'a str, test: &str) -> Option<&'a str> {
    let test = regex::escape(test);
    let start = format!(r"(?m)^---- {test}(?: \(line \d+\))? stdout ----|^ +FAIL \[.* {test}\r?$");
    let rest = &output[pattern(&start).find(output)?.end()..];
    let end =
        pattern(r"(?m)^---- .* stdout ----|^failures:|^ +(?:FAIL|PASS|Summary) \[").find(rest);
    Some(&rest[..end.map_or(rest.len(), |end| end.start())])
}

/// A program that ends with a panic or an error has an exit status of its own for each, or aborts.
fn of_program(output: &str, status: Status) -> Option<Failure> {
    let panics = panics(output);
    if status == Status::Signalled(ABORT) || output.contains("SIGABRT") {
        // A second panic aborts too, but only once the first has begun to unwind.
        let has_aborted = !["cannot unwind", "during cleanup", "while panicking"]
            .iter()
            .any(|it| output.contains(it));
        return panics.first().map(|first| Failure {
            has_aborted,
            ..first.failure.clone()
        });
    }
    match status {
        PANICKED => Some(first_cause(
            &panics[..=panics.iter().rposition(|it| it.thread == "main")?],
        )),
        Status::Exited(1) => error(output),
        _ => None,
    }
}

fn of_ending(output: &str, status: Status) -> Failure {
    if let Some(found) = OVERFLOW.captures(output) {
        let is_in_a_test = Tests::read(output).failed().contains(&found[1]);
        return Failure {
            test: is_in_a_test.then(|| found[1].into()),
            ..Failure::new(Kind::Crash, STACK_OVERFLOW)
        };
    }
    let ended = ENDED.captures(output);
    match (status, ended.as_ref().map(|found| found.extract().1)) {
        (Status::TimedOut, _) => Failure::new(Kind::Hang, "it was still running at the time limit"),
        (Status::CTRL_C, _) => Failure::new(Kind::Hang, "it was still running at Ctrl-C"),
        (Status::Signalled(_), _) => Failure::new(Kind::Crash, &status.to_string()),
        (_, Some(["signal", which])) => Failure::new(Kind::Crash, &format!("signal {which}")),
        (_, Some([_, code])) => Failure::new(Kind::Exit, &format!("exit status {code}")),
        (_, None) => Failure::new(Kind::Exit, &status.to_string()),
    }
}

fn error(output: &str) -> Option<Failure> {
    let last = ERROR.captures_iter(output).last()?;
    Some(Failure::new(Kind::Error, &last[1]))
}

/// The last of these panics, unless it only passes on that of another thread.
fn first_cause(panics: &[Panic<'_>]) -> Failure {
    let last = &panics[panics.len() - 1];
    let is_echo = ECHOES.iter().any(|it| last.failure.message.contains(it));
    let earlier = panics.iter().find(|it| is_echo && it.thread != last.thread);
    earlier.unwrap_or(last).failure.clone()
}

fn panics(output: &str) -> Vec<Panic<'_>> {
    let mut panics = Vec::new();
    for found in PANIC.captures_iter(output) {
        let whole = found.get_match();
        let message = match found.name("quoted") {
            Some(quoted) => quoted.as_str().to_owned(),
            None => {
                // nextest indents all that a test has printed.
                let line = output[..whole.start()].rsplit('\n').next().unwrap_or("");
                message_in(
                    &output[whole.end()..],
                    line.trim().is_empty().then_some(line),
                )
            }
        };
        panics.push(Panic {
            thread: found.name("thread").map_or("", |it| it.as_str()),
            failure: Failure::of_panic(&message, Some(&found["at"])),
        });
    }
    panics
}

/// `rest` starts at the end of the line above the message.
fn message_in(rest: &str, indent: Option<&str>) -> String {
    let lines = rest.lines().skip(1);
    let lines = lines.map(|line| indent.and_then(|it| line.strip_prefix(it)).unwrap_or(line));
    let goes_on = |&(number, line): &(usize, &str)| {
        number == 0 || !AFTER_A_MESSAGE.iter().any(|it| line.starts_with(it))
    };
    let lines = lines.enumerate().take_while(goes_on).take(MESSAGE_LINES);
    let lines: Vec<_> = lines.map(|(_, line)| line).collect();
    lines.join("\n").trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(output: &str, code: i32) -> Failure {
        failures(output, Status::Exited(code)).remove(0)
    }

    #[test]
    fn a_panic_reads_the_same_from_an_old_compiler() {
        let new = "thread 'main' (7) panicked at src/a.rs:3:5:\nit's\nover\nnote: run with it\n";
        let old = "thread 'main' panicked at 'it's\nover', src/a.rs:3:5\nnote: run with it\n";
        let expected = Failure::of_panic("it's\nover", Some("src/a.rs:3"));
        assert_eq!(first(new, 101), expected);
        assert_eq!(first(old, 101), expected);
    }

    #[test]
    fn a_panic_that_a_join_passes_on_is_not_the_cause() {
        let output = "thread '<unnamed>' panicked at src/a.rs:3:5:\nfirst\n\n\
                      thread 'main' panicked at src/main.rs:9:1:\n\
                      called `Result::unwrap()` on an `Err` value: Any { .. }\n";
        assert_eq!(first(output, 101).at.unwrap(), "src/a.rs:3");
    }

    #[test]
    fn a_panic_that_the_program_survived_is_not_its_failure() {
        let output = "thread 'worker' panicked at src/a.rs:3:5:\nfirst\nError: NoInput\n";
        assert_eq!(first(output, 1), Failure::new(Kind::Error, "NoInput"));
        assert_eq!(first(output, 4), Failure::new(Kind::Exit, "exit status 4"));
    }
}
