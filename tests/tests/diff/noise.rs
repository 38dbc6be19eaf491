//! What differs between good runs is noise, and what only looks like it is not.

use serde_json::json;

use crate::log::{GAP, Log, NOON, agreement, diff, divergence, first, logs, returning};

#[test]
fn each_kind_of_noise_is_passed_over_and_named() {
    type TextOfRun = fn(u64) -> String;
    let cases: [(&str, TextOfRun); 15] = [
        ("clock", |run| {
            format!("Instant {{ tv_sec: {run}, tv_nsec: 5 }}")
        }),
        ("clock", |run| {
            format!(
                "SystemTime {{ tv_sec: {}, tv_nsec: {run} }}",
                NOON + run * GAP
            )
        }),
        ("clock", |run| {
            format!("{}", (NOON + run * GAP) * 1000 + run)
        }),
        ("clock", |run| {
            format!("started at 2025-03-01T12:{run}0:00.123Z by cron")
        }),
        ("clock", |run| {
            format!("Token {{ expires: {} }}", NOON + run * GAP + 3600)
        }),
        ("clock", |run| format!("1.20133{}ms", run + 1)),
        ("pid", |run| format!("lock held by {}", 4000 + run)),
        ("pid", |run| format!("ThreadId({run})")),
        ("address", |run| {
            format!("Node {{ next: 0x7f3a5c00{run}b20 }}")
        }),
        ("port", |run| format!("127.0.0.1:5{run}123")),
        ("descriptor", |run| format!("File {{ fd: {run} }}")),
        ("temporary_path", |run| {
            format!("/tmp/.tmpAb{run}xYz/data.db")
        }),
        ("synchronisation", |run| {
            format!("Notify {{ state: {run} }}")
        }),
        ("hash_order", |run| {
            [r#"{"a": 1, "b": {2, 3}}"#, r#"{"b": {3, 2}, "a": 1}"#][run as usize % 2].into()
        }),
        ("clock", |run| {
            format!(
                "{{(Instant {{ tv_sec: {run}, tv_nsec: 1 }}, 0): Instant {{ tv_sec: {run}, \
                 tv_nsec: 2 }}}}"
            )
        }),
    ];
    for (kind, value) in cases {
        assert_eq!(
            agreement(&returning(|log| value(log.run).into()), &[]),
            [kind],
            "{}",
            value(0)
        );
    }
    returning(|log| log.pid().into())
        .probe(&["diff", "good", "bad"])
        .success()
        .says("treated as noise: process and thread ids");
}

#[test]
fn the_name_of_a_temporary_folder_is_noise_and_that_of_a_file_in_it_is_not() {
    let project = |name: fn(&Log) -> String| {
        logs(move |log| {
            let path = format!("/tmp/work/{}/a/b", log.run);
            let name = name(log);
            log.call("part", json!({"path": path}), name);
        })
    };
    agreement(&project(|log| log.run.to_string()), &[]);
    assert_eq!(
        first(&project(|log| log.either("a", "b").into()), &[]),
        "part result the result: a -> b"
    );
}

#[test]
fn data_that_resembles_noise_is_data() {
    let cases = [
        ("2018-02-14T00:28:07Z", "2018-02-14T00:28:08Z"),
        (
            "SystemTime { tv_sec: 1518568087, tv_nsec: 0 }",
            "SystemTime { tv_sec: 1518568088, tv_nsec: 0 }",
        ),
        ("1.5s", "1.5ms"),
        ("30ms", "31ms"),
        ("3600.000000001s", "3600.000000002s"),
        ("example.com:80", "example.com:81"),
        ("10.0.0.1:50000", "10.0.0.2:50001"),
        ("0xdeadbeef", "0xdeadbeee"),
        ("/tmp/.tmpAb1xYz/a.db", "/tmp/.tmpAb2xYz/b.db"),
        ("[1, 2]", "[2, 1]"),
        ("[1, 2]", "[1,2]"),
    ];
    for (good, bad) in cases {
        diff(&returning(|log| log.either(good, bad).into()), &[]).code(1);
    }
    let lifetime = returning(|log| (NOON + log.run * GAP + log.either(3600, 60)).into());
    diff(&lifetime, &[]).code(1);
}

#[test]
fn a_loop_over_a_hash_map_may_take_its_turns_in_any_order() {
    let project = |wrong: bool| {
        logs(move |log| {
            log.enter(
                "total",
                json!({"set": log.either("{1, 2, 3}", "{3, 1, 2}")}),
            );
            let mut sum = 0;
            for n in log.either([1, 2, 3], [3, 1, 2]) {
                let weight = n + u32::from(wrong && log.is_bad() && n == 2);
                log.branch(0, "n > 1", n > 1)
                    .enter("Sum::add", json!({"self": sum, "n": n}));
                sum += n;
                log.call("weigh", json!({"n": n}), weight)
                    .exit("return", json!({"self": sum}));
            }
            log.returns(sum);
        })
    };
    assert_eq!(agreement(&project(false), &[]), ["hash_order"]);
    assert_eq!(
        first(&project(true), &[]),
        "weigh result the result: 2 -> 3"
    );
}

fn with_random_id(log: &mut Log) {
    let id = format!("id-{}", log.run);
    let total = log.either(5, 6);
    log.enter("app::serve", json!({}))
        .call("app::new_id", json!({}), id.clone());
    log.call(
        "app::sum",
        json!({"request": id}),
        format!("Reply {{ request: {id}, total: {total} }}"),
    )
    .returns(0);
}

#[test]
fn a_baseline_teaches_which_fields_vary_and_no_more() {
    let project = logs(with_random_id);
    assert_eq!(
        first(&project, &[]),
        "app::new_id result the result: id-0 -> id-1"
    );
    assert_eq!(
        first(&project, &["--baseline", "base2"]),
        "app::sum result `.total` of the result: 5 -> 6"
    );
    project
        .probe(&["diff", "good", "base3", "--baseline", "base2"])
        .success()
        .says("what varies between good runs");
    diff(&project, &["--baseline", "bad"])
        .code(2)
        .says("both the bad run and a baseline");
}

#[test]
fn ignore_names_probes_and_fields() {
    let project = logs(with_random_id);
    assert_eq!(
        first(&project, &["--ignore", "new_id", "--ignore", "req*"]),
        "app::sum result `.total` of the result: 5 -> 6"
    );
    assert_eq!(
        agreement(
            &project,
            &[
                "--ignore",
                "new_id",
                "--ignore",
                "request",
                "--ignore",
                "sum.ret.total"
            ]
        ),
        ["ignored"]
    );
    diff(&project, &["--ignore", "reqest"])
        .code(1)
        .says("`--ignore reqest` matched nothing");
}

#[test]
fn a_locked_mutex_is_unknown_but_its_neighbours_are_not() {
    let state = |log: &Log, n| {
        let mutex = std::sync::Mutex::new(1);
        let _held = log.either(false, true).then(|| mutex.lock());
        format!("S {{ m: {mutex:?}, n: {n} }}")
    };
    agreement(&returning(|log| state(log, 1).into()), &[]);
    let found = divergence(|log| {
        let value = state(log, log.either(1, 2));
        log.call("f", json!({}), value);
    });
    assert_eq!(found, "f result `.n` of the result: 1 -> 2");
}
