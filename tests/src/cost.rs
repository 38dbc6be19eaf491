//! The time that a command takes, for the benchmarks. It needs bash.

use std::process::Command;
use std::time::Instant;

use crate::Outcome;

/// What a command took, with all the processes that it waited for.
#[derive(Clone, Copy)]
pub struct Cost {
    /// In user and in system code.
    pub processor_seconds: f64,
    /// On the clock.
    pub seconds: f64,
}

impl Cost {
    /// Has `bash` run a program with its arguments, which must succeed.
    pub fn of(bash: &mut Command, words: &[&str]) -> (Self, Outcome) {
        bash.args(["-c", r#"TIMEFORMAT='%U %S'; time "$@""#, "bash"])
            .args(words)
            .env("LC_ALL", "C");
        let began = Instant::now();
        let outcome = Outcome::of(bash).success();
        let seconds = began.elapsed().as_secs_f64();
        let times = outcome
            .stderr
            .lines()
            .last()
            .expect("bash prints the times");
        let parse = |time: &str| time.parse::<f64>().expect("a time is a number");
        let cost = Self {
            processor_seconds: times.split(' ').map(parse).sum(),
            seconds,
        };
        (cost, outcome)
    }
}
