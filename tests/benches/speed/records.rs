//! Probes beside a bare `write`, a hand-written helper and `tracing`, each in a process of its own.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use debug_probe_tests::{Outcome, Project, binary, median};

const LOG: &str = "out.jsonl";
const LOCALS_IN_A_CALL: u32 = 16;
const ROUNDS: usize = 7;

struct Bench {
    project: Project,
    program: PathBuf,
}

struct Sample {
    /// Nanoseconds for each event, as the program measured them.
    inside: f64,
    /// Nanoseconds for each event, from the start of the command to the finished log.
    overall: f64,
    peak_kib: f64,
}

pub fn measure() {
    let mut bench = Bench {
        project: Project::copy_of("tests/fixtures/speed"),
        program: PathBuf::new(),
    };
    bench.project.probe(&["init"]).success();
    for (profile, folder) in [("dev", "debug"), ("release", "release")] {
        bench
            .project
            .cargo(&["build", "--profile", profile])
            .success();
        bench.program = bench.project.path(format!("target/{folder}/speed"));
        println!("## {profile}\n");
        bench.compare();
    }
    bench.scale();
}

impl Bench {
    fn compare(&self) {
        self.appended("event", 50_000);
        self.project.write(
            "line",
            format!("{}\n", self.project.read(LOG).lines().last().unwrap()),
        );
        let round = |_| {
            [
                self.appended("write", 100_000),
                self.appended("event", 100_000),
                self.appended("helper", 10_000),
                self.appended("tracing-event", 20_000),
                self.spooled("event", 1_000_000),
                self.appended("tracing-call", 10_000),
                self.spooled("call", 500_000),
                self.spooled("locals", 1_000_000 / LOCALS_IN_A_CALL),
            ]
        };
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let medians = |of: fn(&Sample) -> f64| {
            std::array::from_fn(|way| median(rounds.iter().map(|round| of(&round[way])).collect()))
        };
        let [
            write,
            append,
            helper,
            tracing,
            spool,
            instrument,
            call,
            locals,
        ] = medians(|sample| sample.inside);
        let [.., spool_overall, _, call_overall, _]: [f64; 8] = medians(|sample| sample.overall);

        println!("| comparison | ours, ns | theirs, ns | ratio |\n| --- | --- | --- | --- |");
        println!(
            "| append, bare `write` | {append:.0} | {write:.0} | {:.2}× its time |",
            append / write
        );
        // The two records of the call itself are counted against its locals.
        let local = locals / f64::from(LOCALS_IN_A_CALL);
        println!(
            "| spool, an integer local, our own event | {local:.0} | {spool:.0} | {:.2}× its time |",
            local / spool
        );
        for (name, ours, theirs) in [
            ("append, helper", append, helper),
            ("spool, `tracing`", spool, tracing),
            ("spool, call, `#[instrument(ret)]`", call, instrument),
            ("spool end to end, `tracing`", spool_overall, tracing),
            (
                "spool end to end, call, `#[instrument(ret)]`",
                call_overall,
                instrument,
            ),
        ] {
            println!(
                "| {name} | {ours:.0} | {theirs:.0} | {:.1}× as fast |",
                theirs / ours
            );
        }
        println!();
    }

    fn scale(&self) {
        println!("| events | peak memory, append | peak memory, spool |\n| --- | --- | --- |");
        for count in [100_000, 10_000_000] {
            let [append, spool] = [self.appended("event", count), self.spooled("event", count)]
                .map(|sample| sample.peak_kib);
            println!("| {count} | {append} KiB | {spool} KiB |");
        }
        println!("\n| value | 1 KB, ns | 100 MB, ns |\n| --- | --- | --- |");
        for kind in ["string", "bytes"] {
            let cost = |length| {
                median(
                    (0..3)
                        .map(|_| self.appended(&format!("{kind}-{length}"), 20_000).inside)
                        .collect(),
                )
            };
            println!("| {kind} | {:.0} | {:.0} |", cost(1_000), cost(100_000_000));
        }
        println!();
    }

    fn appended(&self, way: &str, count: u32) -> Sample {
        self.sample(
            self.project
                .command(&self.program)
                .env("DEBUG_PROBE_LOG", LOG),
            way,
            count,
        )
    }

    fn spooled(&self, way: &str, count: u32) -> Sample {
        let mut run = self.project.command(binary());
        self.sample(
            run.args(["run", "--name", "speed", "--log", LOG, "--"])
                .arg(&self.program),
            way,
            count,
        )
    }

    fn sample(&self, command: &mut Command, way: &str, count: u32) -> Sample {
        let _ = std::fs::remove_file(self.project.path(LOG));
        let began = Instant::now();
        let outcome = Outcome::of(
            command
                .args([way, &count.to_string()])
                .env("DEBUG_PROBE_LOG_LIMIT", "4G"),
        );
        let overall = began.elapsed().as_nanos() as f64 / f64::from(count);
        let outcome = outcome.success().never_says("debug-probe: warning");
        let (inside, peak) = outcome.stdout.trim().split_once(' ').unwrap();
        Sample {
            inside: inside.parse().unwrap(),
            overall,
            peak_kib: peak.parse().unwrap(),
        }
    }
}
