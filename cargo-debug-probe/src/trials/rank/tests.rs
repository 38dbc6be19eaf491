//! Simulated programs whose cause is known.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::trace::read::fold_text;
use crate::trials::by_result::TrialResult;
use crate::trials::observe::PendingLog;

/// Writes the log of one run. Times are in microseconds.
#[derive(Default)]
struct Program {
    text: String,
    thread: u64,
    now: u64,
    calls: u64,
    stack: Vec<u64>,
}

impl Program {
    fn on_thread(&mut self, thread: u64, now: u64) -> &mut Self {
        self.thread = thread;
        self.now = now;
        self
    }

    fn write(&mut self, kind: &str, event: &str, data: Value, outcome: Option<&str>) {
        self.now += 1;
        let ts = format!("2026-01-01T00:00:00.{:06}{:03}Z", self.now, self.thread);
        let mut record = json!({
            "ts": ts, "event": event, "kind": kind, "at": "src/lib.rs:1",
            "pid": 1, "thread": self.thread, "data": data,
        });
        for (key, call) in ["call", "parent"].into_iter().zip(self.stack.iter().rev()) {
            record[key] = json!(call);
        }
        if let Some(outcome) = outcome {
            record["outcome"] = json!(outcome);
        }
        writeln!(self.text, "{record}").unwrap();
    }

    fn enter(&mut self, function: &str, data: Value) {
        self.calls += 1;
        self.stack.push(self.calls);
        self.write("enter", function, data, None);
    }

    fn exit(&mut self, function: &str, outcome: &str, data: Value) {
        self.write("exit", function, data, Some(outcome));
        self.stack.pop();
    }

    fn call(&mut self, function: &str, outcome: &str, ret: impl Serialize) {
        self.enter(function, json!({}));
        self.exit(function, outcome, json!({ "ret": ret }));
    }

    fn event(&mut self, event: &str, data: Value) {
        self.write("event", event, data, None);
    }

    /// The check that fails, last of all.
    fn audit(&mut self, failed: bool) -> bool {
        self.on_thread(9, 900_000)
            .call("app::audit", if failed { "panic" } else { "return" }, 0);
        failed
    }
}

/// `run` writes a log and says whether the run failed.
fn hunt(seed: u64, runs: usize, mut run: impl FnMut(&mut Program, &mut Rng) -> bool) -> Ranking {
    let mut observations = Observations::default();
    let mut random = Rng::with_seed(seed);
    for trial in 0..runs {
        let mut program = Program::default();
        let result = if run(&mut program, &mut random) {
            TrialResult::Failed
        } else {
            TrialResult::Passed
        };
        let (log, _) = fold_text(&program.text, PendingLog::default, |log, record| {
            observations.see(log, record);
        });
        observations.add(log, trial, result);
    }
    rank(&observations, 0.95).ranking
}

#[track_caller]
fn assert_top(ranking: &Ranking, function: &str, what: &str) {
    let top = ranking.suspects.first().map(|top| {
        (
            top.seen.function.as_str(),
            top.seen.what.as_str(),
            top.effect,
        )
    });
    assert_eq!(top, Some((function, what, false)), "{ranking:#?}");
}

/// Two threads read, wait and write. Only the functions named in `probed` leave records.
fn lost_update(probed: &[&str], program: &mut Program, random: &mut Rng) -> bool {
    let starts = [random.u64(..2000), random.u64(..2000)];
    let lost = starts[0].abs_diff(starts[1]) < 300;
    let has = |name| probed.contains(&name);
    for (index, amount) in [30, 12].into_iter().enumerate() {
        let read = if lost || starts[index] < starts[1 - index] {
            0
        } else {
            42 - amount
        };
        program
            .on_thread(index as u64 + 1, 0)
            .enter("app::serve", json!({ "amount": amount }));
        program.call("app::wait", "return", starts[index]);
        program.now += starts[index];
        program.enter("app::deposit", json!({ "amount": amount }));
        if has("read") {
            program.call("app::read", "return", read);
        }
        if has("confirm") {
            program.enter("app::confirm", json!({}));
        }
        program.now += 300;
        if has("confirm") {
            program.exit("app::confirm", "return", json!({}));
        }
        if has("write") {
            program.call("app::write", "return", read + amount);
        }
        program.exit("app::deposit", "return", json!({}));
        program.exit("app::serve", "return", json!({}));
    }
    program
        .on_thread(9, 800_000)
        .call("app::total", "return", if lost { 30 } else { 42 });
    program.audit(lost)
}

#[test]
fn a_lost_update_is_named_by_its_ordering_above_the_wrong_total() {
    for seed in 0..5 {
        let ranking = hunt(seed, 50, |program, random| {
            lost_update(&["read", "confirm", "write"], program, random)
        });
        assert_top(
            &ranking,
            "app::deposit",
            "between `read` and `write`, another thread reaches `write`",
        );
        assert!(
            ranking
                .suspects
                .iter()
                .any(|suspect| suspect.seen.function == "app::total" && suspect.effect)
        );
        assert_eq!(ranking.symptoms[0].seen.what, "`audit` panics");
    }
}

#[test]
fn with_fewer_probes_the_race_is_still_placed_in_its_function() {
    for probed in [&[][..], &["confirm"]] {
        let ranking = hunt(1, 50, |program, random| {
            lost_update(probed, program, random)
        });
        assert_top(&ranking, "app::deposit", "two calls of `deposit` overlap");
    }
}

#[test]
fn in_a_tight_loop_the_race_is_placed_in_the_function_that_reads_and_writes() {
    let ranking = hunt(1, 30, |program, random| {
        let side_by_side = random.u8(..3) == 0;
        let second_start = if side_by_side {
            random.u64(..2) * 6
        } else {
            1000
        };
        for (thread, start) in [(1, 0), (2, second_start)] {
            program.on_thread(thread, start);
            for count in 0..10 {
                program.enter("app::bump", json!({}));
                program.call("app::get", "return", count);
                program.call("app::put", "return", count + 1);
                program.exit("app::bump", "return", json!({}));
            }
        }
        program.audit(side_by_side)
    });
    assert_top(
        &ranking,
        "app::bump",
        "between `get` and `put`, another thread reaches `put`",
    );
}

#[test]
fn among_many_overlaps_the_one_on_the_same_key_is_found() {
    let ranking = hunt(1, 50, |program, random| {
        let keys = [random.u8(..4), random.u8(..4)];
        for (thread, key) in (1..).zip(keys) {
            program
                .on_thread(thread, 0)
                .enter("app::update", json!({ "key": key }));
            program.now += 100;
            program.exit("app::update", "return", json!({}));
        }
        program.audit(keys[0] == keys[1])
    });
    assert_top(
        &ranking,
        "app::update",
        "two calls of `update` with the same `key` overlap",
    );
}

#[test]
fn tasks_that_interleave_on_one_thread_race_too() {
    let ranking = hunt(1, 50, |program, random| {
        let starts = [10 * random.u64(..60), 10 * random.u64(..60) + 5];
        for start in starts {
            program
                .on_thread(1, start)
                .enter("app::register", json!({}));
            program.event("name.free", json!({}));
            program.now += 100;
            program.event("name.taken", json!({}));
            program.exit("app::register", "return", json!({}));
        }
        program.audit(starts[0].abs_diff(starts[1]) < 100)
    });
    let what = "between `name.free` and `name.taken`, another thread reaches `name.taken`";
    assert_top(&ranking, "app::register", what);
}

#[test]
fn tasks_that_one_call_joins_race_too() {
    let ranking = hunt(1, 50, |program, random| {
        let starts = [10 * random.u64(1..60), 10 * random.u64(1..60) + 5];
        program.enter("app::join", json!({}));
        for start in starts {
            program.now = start;
            program.enter("app::register", json!({}));
            program.now += 100;
            program.exit("app::register", "return", json!({}));
        }
        program.now = 1000;
        program.exit("app::join", "return", json!({}));
        program.audit(starts[0].abs_diff(starts[1]) < 100)
    });
    assert_top(&ranking, "app::register", "two calls of `register` overlap");
}

#[test]
fn two_separate_causes_both_stand_above_their_common_effect() {
    let ranking = hunt(1, 100, |program, random| {
        let disk = random.u8(..6) == 0;
        let net = random.u8(..6) == 0;
        program.call("app::disk", if disk { "err" } else { "ok" }, 0);
        program.call("app::net", if net { "err" } else { "ok" }, 0);
        program.call("app::healthy", "return", !(disk || net));
        disk || net
    });
    let mut listed: Vec<_> = ranking
        .suspects
        .iter()
        .map(|found| (found.seen.function.as_str(), found.effect))
        .collect();
    listed[..2].sort_unstable();
    assert_eq!(
        listed,
        [
            ("app::disk", false),
            ("app::net", false),
            ("app::healthy", true)
        ],
        "{ranking:#?}"
    );
}

#[test]
fn a_deadlock_is_one_suspect_whichever_side_began() {
    let ranking = hunt(1, 40, |program, random| {
        let starts = [10 * random.u64(1..60), 10 * random.u64(1..60) + 5];
        let stuck = starts[0].abs_diff(starts[1]) < 100;
        for (thread, function, start) in [
            (1, "app::main", 0),
            (2, "app::save", starts[0]),
            (3, "app::load", starts[1]),
        ] {
            program.on_thread(thread, start).enter(function, json!({}));
            program.now += if thread == 1 { 1000 } else { 100 };
            if !stuck {
                program.exit(function, "return", json!({}));
            }
            program.stack.clear();
        }
        stuck
    });
    assert_top(&ranking, "app::save", "calls of `save` and `load` overlap");
    let symptoms: Vec<_> = ranking
        .symptoms
        .iter()
        .map(|symptom| &symptom.seen.what)
        .collect();
    assert_eq!(symptoms, ["`save` never returns", "`load` never returns"]);
}

#[test]
fn a_use_before_another_thread_is_ready_is_named_by_its_order() {
    let ranking = hunt(1, 50, |program, random| {
        let ready = 10 * random.u64(..100);
        let used = 10 * random.u64(30..100) + 5;
        program
            .on_thread(1, ready)
            .event("config.loaded", json!({}));
        program.on_thread(2, used).call(
            "app::connect",
            if used < ready { "err" } else { "ok" },
            "",
        );
        program.audit(used < ready)
    });
    assert_top(
        &ranking,
        "app::connect",
        "`connect` is called before another thread reaches `config.loaded`",
    );
}

#[test]
fn a_branch_that_is_only_sometimes_fatal_stands_above_the_error_that_always_is() {
    let ranking = hunt(1, 100, |program, random| {
        let (missed, failed) =
            [(true, true), (true, false), (false, false), (false, false)][random.usize(..4)];
        program.enter("app::lookup", json!({}));
        let arm = if missed { "else" } else { "then" };
        let arm = json!({ "id": 0, "cond": "cached", "arm": arm, "index": u8::from(missed) });
        program.write("branch", "app::lookup", arm, None);
        program.exit("app::lookup", "return", json!({}));
        program.call("app::reply", if failed { "err" } else { "ok" }, 0);
        failed
    });
    assert_top(
        &ranking,
        "app::lookup",
        "the `else` arm of `cached` is taken",
    );
    let error = ranking
        .suspects
        .iter()
        .find(|suspect| suspect.kind == SuspectKind::Outcome)
        .unwrap();
    assert!(error.effect && error.seen.passing[0] == 0, "{ranking:#?}");
}

#[test]
fn a_threshold_is_found_inside_debug_text() {
    let ranking = hunt(1, 100, |program, random| {
        let size = 10 * random.u32(..10);
        program.call(
            "app::plan",
            "return",
            format!("Batch {{ id: {}, size: {size} }}", random.u32(..)),
        );
        program.audit(size >= 80)
    });
    assert_top(
        &ranking,
        "app::plan",
        "`ret.size` on exit from `plan` is 80 or more",
    );
}

#[test]
fn a_step_that_one_call_of_many_skips_is_found() {
    let ranking = hunt(1, 40, |program, random| {
        let skipped = random.usize(..15);
        for index in 0..5 {
            program.enter("app::save", json!({}));
            if index != skipped {
                program.call("app::flush", "return", 0);
            }
            program.exit("app::save", "return", json!({}));
        }
        program.audit(skipped < 5)
    });
    assert_top(
        &ranking,
        "app::save",
        "`save` returns without reaching `flush`",
    );
}

#[test]
fn an_event_that_never_fires_is_found_where_the_run_goes_on_without_it() {
    let ranking = hunt(1, 40, |program, random| {
        let failed = random.u8(..3) == 0;
        if !failed {
            program.event("lease.renewed", json!({}));
        }
        program.event("request.sent", json!({}));
        failed
    });
    assert_top(&ranking, "lease.renewed", "`lease.renewed` never fires");
}

#[test]
fn an_error_handler_is_not_mistaken_for_a_race() {
    let ranking = hunt(1, 50, |program, random| {
        let failed = random.u8(..3) == 0;
        program.on_thread(1, 0).enter("app::listen", json!({}));
        program
            .on_thread(1, 500)
            .exit("app::listen", "return", json!({}));
        program
            .on_thread(2, 100)
            .call("app::parse", if failed { "err" } else { "ok" }, 0);
        if failed {
            program.call("app::complain", "return", 0);
        }
        failed
    });
    assert_top(&ranking, "app::parse", "`parse` returns `Err`");
    assert!(
        ranking
            .suspects
            .iter()
            .all(|suspect| suspect.kind != SuspectKind::Ordering),
        "{ranking:#?}"
    );
}

/// Threads that interleave at random and record random values, none of which matters.
fn noise(program: &mut Program, random: &mut Rng) {
    for thread in 1..=2 {
        program.on_thread(thread, random.u64(..10));
        for _ in 0..3 {
            let outcome = if random.u8(..4) == 0 { "err" } else { "ok" };
            program.call(
                ["app::a", "app::b", "app::c"][random.usize(..3)],
                outcome,
                random.u8(..20),
            );
        }
    }
}

#[test]
fn pure_chance_yields_a_suspect_no_more_often_than_the_level_allows() {
    const HUNTS: u64 = 200;
    let by_chance = |program: &mut Program, random: &mut Rng| {
        noise(program, random);
        program.audit(random.u8(..3) == 0)
    };
    let rankings: Vec<_> = (0..HUNTS).map(|seed| hunt(seed, 30, by_chance)).collect();
    let fooled = rankings
        .iter()
        .filter(|ranking| ranking.finding == RankFinding::Suspects)
        .count() as u64;
    let fewest = rankings
        .iter()
        .map(|ranking| ranking.predicates)
        .min()
        .unwrap();
    println!(
        "pure chance: a suspect in {fooled} of {HUNTS} hunts, each of {fewest} predicates or more"
    );
    assert!(fooled <= HUNTS / 20 && fewest > 100, "{fooled}, {fewest}");
}

#[test]
fn what_a_crash_cuts_off_is_not_its_cause() {
    let ranking = hunt(1, 60, |program, random| {
        let crashes = random.u8(..3) == 0;
        noise(program, random);
        program.on_thread(1, 1000).enter("app::work", json!({}));
        if !crashes {
            program.exit("app::work", "return", json!({}));
            program.call("app::tidy", "return", 0);
        }
        crashes
    });
    assert_eq!(ranking.finding, RankFinding::Chance, "{ranking:#?}");
    assert_eq!(ranking.symptoms[0].seen.what, "`work` never returns");
}

#[test]
fn a_clock_is_not_blamed_for_failures_that_come_late() {
    let mut clock = 0;
    let ranking = hunt(1, 40, |program, _| {
        clock += 1;
        program.call("app::now", "return", clock);
        clock > 30
    });
    assert_eq!(ranking.finding, RankFinding::Chance, "{ranking:#?}");
}

#[test]
fn one_failure_is_too_few() {
    let mut runs = 0;
    let ranking = hunt(1, 100, |program, _| {
        runs += 1;
        program.call("app::odd", "return", runs == 100);
        runs == 100
    });
    assert_eq!(ranking.finding, RankFinding::TooFewRuns);
}
