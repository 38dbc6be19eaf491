//! What sets one failure apart, so that it is known again with another input or in another version
//! of the code.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Failure, Kind, printed};
use crate::logs::sources::path_and_line;
use crate::runs::test_output::{Attempt, Ending};

/// How many words of an error's message tell it from another error.
const TELLING_WORDS: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Symptom {
    pub failure: Failure,
    /// One `unwrap` or one exit status may stand for many errors. These words tell which it is.
    pub words: Vec<String>,
    /// The source text of the line at which it failed.
    line: Option<String>,
}

/// How a run stands to a symptom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Showing {
    Passed,
    /// It failed in the same way.
    Failed,
    /// It failed in another way, or came to no verdict.
    Other,
}

/// Gives the text of a source file, by the path that a panic has for it.
pub type Source<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Symptom {
    /// `wrong` is a text by which the user knows the failure. `None` if the run shows none.
    pub fn of(attempt: &Attempt, wrong: Option<&str>) -> Option<Self> {
        let failure = match wrong {
            Some(text) => Some(Failure::of_wrong(text)).filter(|_| attempt.output.contains(text)),
            None => failures(attempt).into_iter().next(),
        }?;
        Some(Self {
            words: telling_words(&failure, &attempt.output),
            ..Self::of_failure(failure)
        })
    }

    /// For a failure that is only to be told from a pass.
    pub fn of_failure(failure: Failure) -> Self {
        Self {
            failure,
            words: Vec::new(),
            line: None,
        }
    }

    /// Lines move, so the place goes by its text.
    pub fn for_other_versions(mut self, source: Source<'_>) -> Self {
        self.line = place(&self.failure, source).map(|place| place.line);
        self
    }

    /// For a run of the same code.
    pub fn with_input(&self, attempt: &Attempt) -> Showing {
        self.judge(attempt, &|other| other.at == self.failure.at)
    }

    /// For a run of the version that `source` reads.
    pub fn in_version(&self, attempt: &Attempt, source: Source<'_>) -> Showing {
        self.judge(attempt, &|other| self.is_same_place(other, source))
    }

    /// Whether a run that shows it has other values or words in its message.
    pub fn is_worded_otherwise_in(&self, attempt: &Attempt) -> bool {
        let is_the_programs = matches!(
            self.failure.kind,
            Kind::Panic | Kind::Assertion | Kind::Error
        );
        is_the_programs
            && failures(attempt)
                .iter()
                .all(|it| it.message != self.failure.message)
    }

    /// Whether the output names tests, and the one that failed is not among them.
    fn misses_its_test(&self, attempt: &Attempt) -> bool {
        let ran = &attempt.tests.passed() | &attempt.tests.failed();
        let test = self.failure.test.as_ref();
        test.is_some_and(|test| !ran.is_empty() && !ran.contains(test))
    }

    fn judge(&self, attempt: &Attempt, is_same_place: &dyn Fn(&Failure) -> bool) -> Showing {
        let is_it = |other: &Failure| {
            let told_in = match other.kind {
                Kind::Exit => &attempt.output,
                _ => &other.message,
            };
            other.is_like_but_for_its_place(&self.failure)
                && is_same_place(other)
                && self.words.iter().all(|word| told_in.contains(word))
        };
        let shows = match self.failure.kind {
            Kind::Output => attempt.output.contains(&self.failure.message),
            _ => failures(attempt).iter().any(is_it),
        };
        let test = self.failure.test.as_ref();
        let its_test_passed = test.is_some_and(|test| {
            attempt.tests.passed().contains(test) && !attempt.tests.failed().contains(test)
        });
        let all_passed = attempt.ending == Ending::Passed && !self.misses_its_test(attempt);
        if shows {
            Showing::Failed
        } else if its_test_passed || all_passed {
            Showing::Passed
        } else {
            Showing::Other
        }
    }

    fn is_same_place(&self, other: &Failure, source: Source<'_>) -> bool {
        let (Some(line), Some(theirs)) = (&self.line, place(other, source)) else {
            return file_name(other) == file_name(&self.failure);
        };
        // A version that has our line, and fails at another, fails in another way.
        if theirs.file.lines().any(|it| it.trim() == line) {
            return theirs.line == *line;
        }
        let opening = |failure: &Failure| first_words(&failure.message);
        other.kind == Kind::Assertion
            || (file_name(other) == file_name(&self.failure)
                && opening(other) == opening(&self.failure))
    }
}

fn failures(attempt: &Attempt) -> Vec<Failure> {
    match attempt.ending {
        Ending::Failed | Ending::Hung => printed::failures(&attempt.output, attempt.status),
        Ending::Passed | Ending::Neither(_) => Vec::new(),
    }
}

/// The source text at a failure.
struct Place {
    file: String,
    line: String,
}

fn place(failure: &Failure, source: Source<'_>) -> Option<Place> {
    let (path, number) = path_and_line(failure.at.as_ref()?)?;
    let file = source(path)?;
    let line = file.lines().nth(number.checked_sub(1)?)?.trim().to_owned();
    Some(Place { file, line })
}

fn file_name(failure: &Failure) -> Option<&std::ffi::OsStr> {
    Path::new(path_and_line(failure.at.as_ref()?)?.0).file_name()
}

fn telling_words(failure: &Failure, output: &str) -> Vec<String> {
    // Cargo and rustc indent what they say, but for a warning's first line.
    let is_the_programs = |line: &&str| {
        line.starts_with(char::is_alphabetic)
            && !line.starts_with("warning")
            && !line.starts_with("error: process didn't exit")
    };
    let text = match failure.kind {
        Kind::Error => Some(&*failure.message),
        Kind::Panic => unwrapped_error(&failure.message),
        Kind::Exit if failure.test.is_none() => output.lines().rfind(is_the_programs),
        _ => None,
    };
    text.map(first_words).unwrap_or_default()
}

/// `unwrap` and `expect` end their message with a colon and the error. A colon between backticks is
/// part of a quoted value.
fn unwrapped_error(message: &str) -> Option<&str> {
    let (before, error) = message.split_once(": ")?;
    let is_quoted = before.matches('`').count() % 2 == 1;
    (!is_quoted).then_some(error)
}

/// Without numbers, and up to where the text quotes something.
fn first_words(text: &str) -> Vec<String> {
    let text = text.trim_start_matches('"');
    let unquoted = text.split(['"', '\'', '`', '/', '\n']).next();
    let words = unquoted
        .unwrap_or_default()
        .split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic));
    words.take(TELLING_WORDS).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::process::Status;
    use crate::runs::test_output::Starts;

    fn ended(code: i32, output: &str) -> Attempt {
        Attempt::read(Status::Exited(code), output.into(), Starts::Unknown)
    }

    fn panicked(line: usize, message: &str) -> Attempt {
        let output = format!("thread 'main' panicked at src/a.rs:{line}:5:\n{message}\n");
        ended(101, &output)
    }

    #[test]
    fn another_error_at_the_same_unwrap_is_another_failure() {
        let unwrap = |error| panicked(3, &format!("called `unwrap()` on an `Err` value: {error}"));
        let symptom = Symptom::of(&unwrap(r#"BadKey("colour", 120)"#), None).unwrap();
        let same = unwrap(r#"BadKey("c", 0)"#);
        assert_eq!(symptom.with_input(&same), Showing::Failed);
        assert_eq!(symptom.with_input(&unwrap("EarlyEnd")), Showing::Other);
        assert_eq!(symptom.with_input(&ended(0, "")), Showing::Passed);
    }

    #[test]
    fn an_input_that_the_message_quotes_may_change() {
        let slicing = |text| panicked(3, &format!("byte index 9 is out of bounds of `{text}`"));
        let symptom = Symptom::of(&slicing("colour: red"), None).unwrap();
        assert_eq!(symptom.with_input(&slicing("c")), Showing::Failed);
    }

    #[test]
    fn an_exit_status_goes_with_the_last_thing_that_the_program_said() {
        let symptom = Symptom::of(&ended(1, "error: bad checksum 7\n  at byte 9\n"), None).unwrap();
        let showing = |output| symptom.with_input(&ended(1, output));
        assert_eq!(showing("error: bad checksum 0\n"), Showing::Failed);
        assert_eq!(showing("error: empty file\n"), Showing::Other);
    }

    #[test]
    fn a_place_may_move_or_be_reworded_but_not_give_way_to_another() {
        let file = |text: &'static str| move |_: &str| Some(text.to_owned());
        let symptom = Symptom::of(&panicked(1, "attempt to divide by zero"), None).unwrap();
        let symptom = symptom.for_other_versions(&file("a / b"));
        let showing = |line, text| {
            symptom.in_version(&panicked(line, "attempt to divide by zero"), &file(text))
        };
        assert_eq!(showing(2, "c / d\n  a / b"), Showing::Failed);
        assert_eq!(showing(1, "total / b"), Showing::Failed);
        assert_eq!(showing(1, "c / d\n  a / b"), Showing::Other);
    }
}
