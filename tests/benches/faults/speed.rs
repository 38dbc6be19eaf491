//! Times `diff` on long logs, beside `jq` merely reading them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use debug_probe_tests::{Outcome, Project, binary};

/// How the bad run differs from the good one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    OneLateFault,
    EveryRequestDiffers,
}

pub fn measure() {
    let sizes = std::env::var("RECORDS").unwrap_or("100000,1000000".into());
    println!(
        "| records in each log | bad run | diff | jq empty | ratio |\n\
         | --- | --- | --- | --- | --- |"
    );
    for records in sizes
        .split(',')
        .map(|size| size.parse::<u64>().expect("RECORDS is a list of numbers"))
    {
        let project = Project::empty();
        let time = |program: &Path, args: &[&str], code| {
            let start = Instant::now();
            Outcome::of(project.command(program).args(args)).code(code);
            start.elapsed().as_secs_f64()
        };
        write_log(&project.path("good.jsonl"), records, None);
        let mut jq = None;
        for shape in [Shape::OneLateFault, Shape::EveryRequestDiffers] {
            write_log(&project.path("bad.jsonl"), records, Some(shape));
            let ours = time(binary(), &["diff", "good.jsonl", "bad.jsonl"], 1);
            let jq = *jq.get_or_insert_with(|| {
                time("jq".as_ref(), &["empty", "good.jsonl", "bad.jsonl"], 0)
            });
            println!(
                "| {records} | {shape:?} | {ours:.2} s | {jq:.2} s | {:.2} |",
                ours / jq
            );
        }
    }
}

/// Requests of five records each: a call with a branch and an inner call, whose values hold a port
/// and a struct.
fn write_log(path: &Path, records: u64, shape: Option<Shape>) {
    let mut file = BufWriter::new(File::create(path).expect("the folder is writable"));
    let requests = records / 5;
    let port = if shape.is_some() { 40001 } else { 50002 };
    for request in 0..requests {
        let is_wrong = match shape {
            None => false,
            Some(Shape::OneLateFault) => request + 1 == requests,
            Some(Shape::EveryRequestDiffers) => true,
        };
        let decision = r#""decision":"if","id":0,"cond":"id > 0","arm":"then","index":0"#;
        let outer = 2 * request + 1;
        let inner = 2 * request + 2;
        let size = request % 97 + u64::from(is_wrong);
        let entry = format!("Some(Entry {{ size: {size}, stale: false }})");
        let returned = format!(r#""outcome":"return","ns":900,"data":{{"ret":"{entry}"}}"#);
        let lines = [
            (
                "handle",
                "enter",
                format!(r#""call":{outer},"data":{{"id":{request},"peer":"127.0.0.1:{port}"}}"#),
            ),
            (
                "handle",
                "branch",
                format!(r#""call":{outer},"data":{{{decision}}}"#),
            ),
            (
                "lookup",
                "enter",
                format!(r#""call":{inner},"parent":{outer},"data":{{"key":"user:{request}"}}"#),
            ),
            (
                "lookup",
                "exit",
                format!(r#""call":{inner},"parent":{outer},{returned}"#),
            ),
            (
                "handle",
                "exit",
                format!(r#""call":{outer},"outcome":"ok","ns":4000,"data":{{"ret":{size}}}"#),
            ),
        ];
        for (seq, (function, kind, rest)) in (5 * request + 1..).zip(lines) {
            let ts = format!(
                "2025-03-01T12:00:{:02}.{:06}000Z",
                seq / 1_000_000,
                seq % 1_000_000
            );
            let head = format!(r#""ts":"{ts}","event":"app::server::{function}","kind":"{kind}""#);
            let place = r#""at":"src/server.rs:40","pid":7,"thread":1"#;
            writeln!(file, r#"{{{head},{place},"seq":{seq},{rest}}}"#).expect("the disk has room");
        }
    }
    file.flush().expect("the disk has room");
}
