//! Narrows a test command to the test that failed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsString;

use regex::Regex;

use crate::runs::build::runs_tests;

/// How many passing tests run beside it, to show what is done without harm.
const NEIGHBOURS: usize = 6;
#[rustfmt::skip]
const TARGET_FLAGS: [&str; 11] = [
    "--all-targets", "--bench", "--benches", "--bin", "--bins", "--doc", "--example", "--examples",
    "--lib", "--test", "--tests",
];

/// The passing tests whose names start most like the failing one's.
pub fn neighbours(test: &str, passed: BTreeSet<String>) -> Vec<String> {
    let shared = |name: &String| {
        name.chars()
            .zip(test.chars())
            .take_while(|(a, b)| a == b)
            .count()
    };
    let mut near: Vec<_> = passed
        .into_iter()
        .filter(|name| !is_doctest(name))
        .collect();
    near.sort_by_key(|name| Reverse(shared(name)));
    near.truncate(NEIGHBOURS);
    near
}

/// The same command for these tests alone. `output` is what it printed when one of them failed.
pub fn command(whole: &[OsString], output: &str, tests: &[String]) -> Option<Vec<OsString>> {
    let words: Vec<_> = whole
        .iter()
        .map(|it| it.to_string_lossy().into_owned())
        .collect();
    if !runs_tests(&words) || tests.is_empty() || tests.iter().any(|name| is_doctest(name)) {
        return None;
    }
    let split = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    let mut alone = whole[..split].to_vec();
    let is_target_flag =
        |word: &String| TARGET_FLAGS.contains(&word.split('=').next().unwrap_or(word));
    if !words[..split].iter().any(is_target_flag) {
        alone.extend(failed_target(output).into_iter().map(OsString::from));
    }
    alone.push("--".into());
    alone.extend(
        whole
            .iter()
            .skip(split + 1)
            .filter(|word| *word != "--exact")
            .cloned(),
    );
    alone.push("--exact".into());
    alone.extend(tests.iter().map(OsString::from));
    Some(alone)
}

/// The same for a command that is all text.
pub fn words(whole: &[String], output: &str, tests: &[String]) -> Option<Vec<String>> {
    let whole: Vec<_> = whole.iter().map(OsString::from).collect();
    let alone = command(&whole, output, tests)?;
    Some(alone.iter().map(|it| it.to_string_lossy().into()).collect())
}

/// The flag by which cargo names the one target that failed. With it, no other is built.
fn failed_target(output: &str) -> Vec<&str> {
    let hint = Regex::new(r"(?m)^error: test failed, to rerun pass `(?:-p \S+ )?(--.+)`");
    let hint = hint.expect("the pattern is valid");
    let flags: Vec<_> = hint
        .captures_iter(output)
        .map(|it| it.extract::<1>().1[0])
        .collect();
    match flags[..] {
        [only] => only.split(' ').collect(),
        _ => Vec::new(),
    }
}

fn is_doctest(name: &str) -> bool {
    name.contains(' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn alone(line: &str) -> Option<String> {
        let whole: Vec<_> = line.split(' ').map(OsString::from).collect();
        let output = "error: test failed, to rerun pass `-p app --test db`\n";
        let words = command(&whole, output, &["a::b".into()])?;
        Some(words.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn the_users_own_flags_stay() {
        assert_eq!(
            alone("cargo test --release").unwrap(),
            "cargo test --release --test db -- --exact a::b"
        );
        assert_eq!(
            alone("cargo test --test=db a -- --exact --ignored").unwrap(),
            "cargo test --test=db a -- --ignored --exact a::b"
        );
        assert_eq!(alone("make test"), None);
    }
}
