//! `verify`, `stats`, `diff` and `inspect` beside `jq`, on logs of 1 and 10 million records: time, and peak
//! memory on Linux.
//!
//! `cargo bench -p debug-probe-tests --bench reading [-- RECORDS…]`. The largest logs take 4.5 GB
//! of temporary files.

mod logs;

use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use debug_probe_tests::{Outcome, Project, binary};

const COUNT_BY_NAME: &str = "reduce inputs as $record ({}; .[$record.event] += 1)";

struct Cost {
    seconds: f64,
    megabytes: Option<u64>,
    output: Output,
}

impl Cost {
    /// Checks the exit code and gives the last line, since the time of a wrong answer is worthless.
    fn last_line(&self, exit_code: i32) -> serde_json::Value {
        assert_eq!(
            self.output.status.code(),
            Some(exit_code),
            "{}",
            String::from_utf8_lossy(&self.output.stderr)
        );
        debug_probe_tests::records(&String::from_utf8_lossy(&self.output.stdout))
            .pop()
            .expect("a line of JSON")
    }
}

fn main() {
    let sizes: Vec<u64> = std::env::args()
        .filter_map(|arg| arg.parse().ok())
        .collect();
    let sizes = if sizes.is_empty() {
        vec![1_000_000, 10_000_000]
    } else {
        sizes
    };
    print!(
        "{}",
        Outcome::of(Command::new("jq").arg("--version"))
            .success()
            .stdout
    );
    sizes.into_iter().for_each(compare);
}

fn compare(size: u64) {
    let project = Project::empty();
    let logs::Size { records, bytes } = logs::write(&project.path("good.jsonl"), size, false);
    logs::write(&project.path("bad.jsonl"), size, true);
    project.write(
        "flow",
        "Db::set key=user:1\nDb::get key=user:1 outcome=return\nnever * outcome=panic\n",
    );
    // Large logs are timed once, because three rounds would take minutes.
    let rounds = if size <= 1_000_000 { 3 } else { 1 };
    let best = |command: &dyn Fn() -> Command| {
        (0..rounds)
            .map(|_| measure(&mut command()))
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
            .unwrap()
    };
    let run = |program: &std::ffi::OsStr, args: &[&str]| {
        best(&|| {
            let mut command = project.command(program);
            command.args(args);
            command
        })
    };
    let jq = |args: &[&str]| run("jq".as_ref(), args);
    let ours = |args: &[&str]| {
        run(
            binary().as_os_str(),
            &[args, &["--message-format", "json"]].concat(),
        )
    };

    println!("\n{records} records, {} MB\n", bytes / 1_000_000);
    println!("| command | seconds | peak MB | times as fast as jq |\n| --- | --- | --- | --- |");
    let counting = jq(&["-cn", COUNT_BY_NAME, "good.jsonl"]);
    report("`jq`, counting by name", &counting, &counting);
    let counts = counting.last_line(0);
    // What `jq -r .event | sort | uniq -c` costs before any counting.
    let naming = jq(&["-r", ".event", "good.jsonl"]);
    report("`jq -r .event`", &naming, &counting);
    for args in [&["verify"][..], &["verify", "--flow", "flow"], &["stats"]] {
        let cost = ours(&[args, &["good.jsonl"]].concat());
        report(&format!("`{}`", args.join(" ")), &cost, &counting);
        let summary = cost.last_line(0);
        assert_eq!(summary["read"]["records"], records);
        if args != ["stats"] {
            continue;
        }
        for probe in summary["probes"].as_array().into_iter().flatten() {
            assert_eq!(
                probe["records"],
                counts[probe["event"].as_str().expect("a name")]
            );
        }
    }
    let reading = jq(&["empty", "good.jsonl", "bad.jsonl"]);
    report("`jq empty`, on both logs", &reading, &reading);
    let diff = ours(&["diff", "good.jsonl", "bad.jsonl"]);
    report("`diff`", &diff, &reading);
    assert_eq!(
        diff.last_line(1)["first_divergence"]["function"],
        logs::FAULTY
    );

    // The first look builds the index, which is no part of the times below.
    let call = diff.last_line(1)["first_divergence"]["call"].clone();
    let call = call.as_str().expect("an address");
    let inspect = ["inspect", call, "--run", "bad.jsonl"];
    let mut first = project.command(binary());
    report(
        "`inspect`, the first time",
        &measure(first.args(inspect)),
        &counting,
    );
    let full_read = ours(&["verify", "bad.jsonl"]);
    let again = ours(&inspect);
    assert_eq!(again.last_line(0)["call"], call);
    println!(
        "\nWith its index, `inspect` takes {:.3} s: 1/{:.0} of a full read by `verify`.",
        again.seconds,
        full_read.seconds / again.seconds
    );
}

fn report(name: &str, cost: &Cost, jq: &Cost) {
    let megabytes = cost
        .megabytes
        .map_or("?".into(), |megabytes| megabytes.to_string());
    println!(
        "| {name} | {:.2} | {megabytes} | {:.1} |",
        cost.seconds,
        jq.seconds / cost.seconds
    );
}

fn measure(command: &mut Command) -> Cost {
    let began = Instant::now();
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the program starts");
    let status = format!("/proc/{}/status", child.id());
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut peak = None;
            while !done.load(Ordering::Relaxed) {
                std::thread::sleep(Duration::from_millis(5));
                peak = peak.max(peak_megabytes(&status));
            }
            peak
        });
        let output = child.wait_with_output().expect("the program ends");
        let seconds = began.elapsed().as_secs_f64();
        done.store(true, Ordering::Relaxed);
        Cost {
            seconds,
            megabytes: watcher.join().expect("the watcher ends"),
            output,
        }
    })
}

/// The kernel's own high-water mark of resident memory.
fn peak_megabytes(status: &str) -> Option<u64> {
    let status = std::fs::read_to_string(status).ok()?;
    let kibibytes: u64 = status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some((kibibytes * 1024).div_ceil(1_000_000))
}
