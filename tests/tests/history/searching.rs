//! How `bisect` searches, on histories that need no build.

use debug_probe_tests::Project;
use serde_json::json;

use crate::{commit, git, package, probe, with_script};

/// The file `n` holds each commit's number, from 1. It gives their ids too.
fn history(length: usize) -> (Project, Vec<String>) {
    let project = package("src/lib.rs", "pub fn nothing() {}\n");
    let ids = (1..=length).map(|n| commit(project.write("n", n.to_string())));
    let ids = ids.collect();
    (project, ids)
}

/// A script that has the number of its run in `$run` and that of its commit in `$n`.
fn counting(project: &Project, rest: &str) -> String {
    let runs = project.write("../runs", "").path("../runs");
    let runs = runs.display();
    format!("echo >>{runs}; run=$(wc -l <{runs}); n=$(cat n || echo 0); {rest}")
}

fn runs(project: &Project) -> usize {
    project.read("../runs").len()
}

#[test]
fn a_steady_failure_takes_two_runs_more_than_the_ends_and_the_halvings() {
    let (project, ids) = history(16);
    let script = counting(&project, "test $n -lt 6");
    let summary = with_script(&project, "bisect good", &script)
        .success()
        .summary();
    assert_eq!(summary["commit"], ids[5]);
    assert_eq!((&summary["runs"], runs(&project)), (&json!(8), 8));
}

#[test]
fn a_failure_in_every_third_run_is_noticed_and_weighed() {
    let (project, ids) = history(8);
    let script = counting(&project, "test $n -lt 3 || test $((run % 3)) != 0");
    let summary = with_script(&project, "bisect good", &script)
        .success()
        .summary();
    assert_eq!(
        (&summary["commit"], &summary["is_flaky"]),
        (&json!(ids[2]), &json!(true))
    );
    assert!(summary["probability"].as_f64().unwrap() > 0.99);

    let script = counting(&project, "test $((run % 3)) != 0");
    with_script(&project, "bisect good", &script)
        .code(3)
        .says("no commit is to blame");
}

#[test]
fn a_hang_and_a_text_are_failures_and_the_copy_stands_at_each_commit() {
    let (project, ids) = history(3);
    let script = counting(&project, "test $n -lt 3 || sleep 600");
    let summary = with_script(&project, "bisect good --timeout 1s", &script)
        .success()
        .summary();
    assert_eq!(
        (&summary["commit"], &summary["failure"]["kind"]),
        (&json!(ids[2]), &json!("hang"))
    );

    let line = format!("bisect good --wrong {}", ids[1]);
    let summary = with_script(&project, &line, "git log --format=%H")
        .success()
        .summary();
    assert_eq!(summary["commit"], ids[1]);
}

#[test]
fn an_interrupted_search_goes_on_where_it_was() {
    let (project, ids) = history(16);
    let script = counting(
        &project,
        "test $run != 5 || { kill -INT $PPID; sleep 600; }; test $n -lt 6",
    );
    let summary = with_script(&project, "bisect good", &script)
        .code(3)
        .says("run the same command again")
        .summary();
    assert_eq!(summary["candidates"].as_array().unwrap().len(), 4);
    let resumed = with_script(&project, "bisect good", &script)
        .success()
        .says("after 4 runs");
    assert_eq!(resumed.summary()["commit"], ids[5]);
    assert_eq!(runs(&project), 8 + 1);
}

#[test]
fn what_cannot_be_bisected_is_told_with_the_next_step() {
    let (project, _) = history(3);
    probe(&project, "bisect v9 -- false")
        .code(2)
        .says("git knows no commit `v9`");
    probe(&project, "bisect HEAD good -- false")
        .code(2)
        .says("name the older commit first");
    probe(&project, "bisect good --probe nowhere -- false")
        .code(2)
        .says("matches no function");
    probe(&project, "bisect good -- true")
        .code(3)
        .says("does not fail")
        .says("why --good HEAD");
    probe(&project, "bisect good -- false")
        .code(3)
        .says("name an older good commit");

    git(
        &project,
        &format!(
            "clone --depth 1 file://{} ../shallow",
            project.root().display()
        ),
    );
    git(&project, "-C ../shallow fetch --depth 1 origin tag good");
    project
        .probe_in("../shallow", &["bisect", "good", "--", "false"])
        .code(2)
        .says("git fetch --unshallow");
}
