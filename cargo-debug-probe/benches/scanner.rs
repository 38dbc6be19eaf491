//! Our scanner beside `serde_json` with `RawValue`, each reading the keys of real log lines. Ours
//! is worth its lines only while it is at least 1.5 times as fast.
//!
//! `cargo bench -p cargo-debug-probe --bench scanner -- LOG…`

// The CLI has no library to link, so its files are compiled in here, and most of them go unused.
#[allow(dead_code, unused_imports)]
#[path = "../src/trace"]
mod trace {
    pub mod calls;
    pub mod record;
}

use std::borrow::Cow;
use std::hint::black_box;
use std::time::Instant;

use serde::Deserialize;
use serde_json::value::RawValue;
use trace::record::{Kind, Line, Outcome, Place, Time, Unescaped};

const LINES_PER_ROUND: usize = 1_000_000;
const ROUNDS: usize = 7;

/// The same keys as [`Line`], borrowed wherever serde can.
#[derive(Deserialize)]
#[allow(dead_code)]
struct SerdeLine<'a> {
    ts: &'a str,
    #[serde(borrow)]
    event: Cow<'a, str>,
    kind: Option<&'a str>,
    data: Option<&'a RawValue>,
    pid: Option<u64>,
    thread: Option<u64>,
    seq: Option<u64>,
    at: Option<&'a str>,
    test: Option<&'a str>,
    call: Option<u64>,
    parent: Option<u64>,
    outcome: Option<&'a str>,
    ns: Option<u64>,
    format: Option<&'a str>,
}

fn main() -> anyhow::Result<()> {
    let mut text = String::new();
    for path in std::env::args().skip(1).filter(|arg| arg != "--bench") {
        text += &fs_err::read_to_string(path)?;
    }
    anyhow::ensure!(!text.is_empty(), "name some logs, by their absolute paths");
    let lines: Vec<_> = text.lines().cycle().take(LINES_PER_ROUND).collect();

    let mut room = Unescaped::default();
    let mut ours = f64::MAX;
    let mut serde = f64::MAX;
    for _ in 0..ROUNDS {
        ours = ours.min(nanos_per_line(&lines, |line| with_ours(line, &mut room)));
        serde = serde.min(nanos_per_line(&lines, with_serde));
    }
    let ratio = serde / ours;
    println!("ours {ours:.0} ns a line, serde_json {serde:.0} ns: {ratio:.2} times as fast");
    Ok(())
}

fn nanos_per_line(lines: &[&str], mut read: impl FnMut(&str)) -> f64 {
    let began = Instant::now();
    for line in lines {
        read(line);
    }
    began.elapsed().as_nanos() as f64 / lines.len() as f64
}

fn with_ours(text: &str, room: &mut Unescaped) {
    let line = Line::parse(text, room, Time::default(), Place::default());
    black_box(&line.expect("each line is a record"));
}

fn with_serde(text: &str) {
    let line: SerdeLine<'_> = serde_json::from_str(text).expect("each line is a record");
    black_box(Time::parse(line.ts));
    black_box(line.kind.and_then(Kind::parse));
    black_box(line.outcome.and_then(Outcome::parse));
    black_box(&line);
}
