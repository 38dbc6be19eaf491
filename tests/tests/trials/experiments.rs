//! Experiments, which compare two arms to test a hypothesis.

use debug_probe_tests::records;
use serde_json::{Value, json};

use crate::{assert_interval, project, record};

#[test]
fn the_verdict_sets_the_exit_code() {
    let project = project();
    let experiment = |flags: &[&str]| {
        project.probe_json(
            &[
                &[
                    "trials",
                    "-n",
                    "10",
                    "--arm",
                    "before=false",
                    "--arm",
                    "after=true",
                ],
                flags,
            ]
            .concat(),
        )
    };
    let summary = experiment(&[]).success().summary();
    assert_eq!(
        (&summary["verdict"], &summary["effect"]),
        (&json!("supported"), &json!(1.0))
    );
    assert_interval(&summary["interval"], [0.5128, 1.0]);
    assert_eq!(
        (&summary["arms"][1]["name"], &summary["arms"][1]["failures"]),
        (&json!("after"), &json!(0))
    );
    assert_eq!(
        experiment(&["--direction", "more"]).code(1).summary()["verdict"],
        "contradicted"
    );
    assert_eq!(
        experiment(&["--min-effect", "60%"]).code(3).summary()["verdict"],
        "inconclusive"
    );
}

#[test]
fn an_inconclusive_result_names_a_number_of_trials_that_settles_it() {
    let project = project();
    let experiment =
        |n: &str| project.probe_json(&["trials", "-n", n, "--arm", "a=false", "--arm", "b=true"]);
    let advised = experiment("2").code(3).summary()["settled_by"]["trials"].to_string();
    experiment(&advised).success();
    project
        .probe(&["trials", "-n", "5", "--arm", "a=true", "--arm", "b=true"])
        .code(3)
        .says("would rule out one of 5 points");
}

#[test]
fn the_plan_is_on_disk_before_the_first_run() {
    let project = project();
    let look = "test -e seen.json || cp .debug-probe/trials/trials-1/trials.json seen.json";
    let flags = [
        "--hypothesis",
        "the lock helps",
        "--min-effect",
        "10%",
        "--seed",
        "5",
        "--confidence",
        "0.99",
        "--reset",
        look,
    ];
    let outcome = project
        .probe_json(
            &[
                &["trials", "-n", "2", "--arm", "a=true", "--arm", "b=true"],
                &flags[..],
            ]
            .concat(),
        )
        .code(3);
    let seen: Value = serde_json::from_str(&project.read("seen.json")).unwrap();
    let hypothesis = json!({
        "statement": "the lock helps", "direction": "less", "min_effect": 0.1, "stop": "fixed",
        "seed": 5
    });
    assert_eq!(
        (&seen["plan"]["hypothesis"], &seen["runs"]),
        (&hypothesis, &json!([]))
    );
    assert_eq!(
        (&seen["plan"]["trials"], &seen["plan"]["level"]),
        (&json!(2), &json!(0.99))
    );
    assert_eq!(record(&project)["plan"], seen["plan"]);
    assert_eq!(records(&outcome.stdout)[0]["hypothesis"], hypothesis);
}

#[test]
fn arms_are_interleaved_by_the_seed_with_a_reset_between_and_every_run_is_kept() {
    let order = |seed| {
        let project = project();
        let arms = [
            "--arm",
            "a=printf a >> order",
            "--arm",
            "b=printf b >> order",
            "--reset",
            "printf . >> order",
        ];
        project
            .probe(&[&["trials", "-n", "8", "--seed", seed], &arms[..]].concat())
            .code(3);
        let record = record(&project);
        let runs = record["runs"].as_array().unwrap();
        assert!(runs.iter().all(|run| {
            project
                .path(".debug-probe")
                .join(run["dir"].as_str().unwrap())
                .join("run.json")
                .exists()
        }));
        let recorded: String = runs
            .iter()
            .map(|run| if run["arm"] == 0 { ".a" } else { ".b" })
            .collect();
        assert_eq!(recorded, project.read("order"));
        recorded
    };
    let first = order("1");
    let pairs: Vec<_> = first.as_bytes().chunks(4).collect();
    assert!(
        pairs.len() == 8 && pairs.iter().all(|pair| pair[1] != pair[3]),
        "{first}"
    );
    assert!(pairs.iter().any(|pair| *pair != pairs[0]), "{first}");
    assert_eq!(order("1"), first);
    assert_ne!(order("2"), first);
}

#[test]
fn early_stopping_ends_at_the_first_planned_look_with_a_verdict() {
    let args = [
        "trials", "-n", "50", "--stop", "early", "--arm", "a=false", "--arm", "b=true",
    ];
    assert_eq!(
        project().probe_json(&args).success().summary()["arms"][0]["trials"],
        10
    );
}

#[test]
fn an_experiment_that_is_stopped_while_ahead_has_no_verdict() {
    let stop = "test $DEBUG_PROBE_TRIAL -le 20 || { kill -INT $PPID; sleep 600; }";
    let summary = project()
        .probe_json(&[
            "trials", "--reset", stop, "--arm", "a=false", "--arm", "b=true",
        ])
        .code(3)
        .summary();
    assert_eq!(
        (&summary["verdict"], &summary["arms"][0]["failures"]),
        (&json!("inconclusive"), &json!(10))
    );
}
