//! `claim` and `report`, on runs of a script that writes a log.
#![cfg(unix)]

use debug_probe_tests::{Project, repository};
use serde_json::{Value, json};

use crate::{checklist, section, words};

const SOURCE: &str = "pub fn parse(text: &str) -> u32 {\n    text.len() as u32\n}\n";

fn log(cwd: &str, ret: u32) -> String {
    let head = |seq: u32, kind: &str| {
        let ts = format!("2026-01-02T03:04:05.00000{seq}Z");
        json!({"ts": ts, "kind": kind, "pid": 7, "thread": 1, "seq": seq})
    };
    let call = json!({"event": "app::parse", "at": "src/lib.rs:1", "call": 1});
    let records = [
        [
            head(1, "process"),
            json!({"event": "process", "format": "debug-probe/1"}),
            json!({"data": {"cwd": cwd, "exe": "/opt/app"}}),
        ],
        [
            head(2, "enter"),
            call.clone(),
            json!({"data": {"text": "12"}}),
        ],
        [
            head(3, "exit"),
            call,
            json!({"outcome": "return", "ns": 5, "data": {"ret": ret}}),
        ],
    ];
    let merged = |parts: &[Value; 3]| {
        Value::Object(
            parts
                .iter()
                .flat_map(|part| part.as_object().unwrap().clone())
                .collect(),
        )
    };
    records
        .iter()
        .map(|parts| format!("{}\n", merged(parts)))
        .collect()
}

/// A committed project with the runs `good` and `bad`. The bad one fails until the source
/// calls `text.parse`.
fn hunt() -> Project {
    let project = Project::package("app");
    project.write("src/lib.rs", SOURCE).commit_all();
    project
        .git(&["commit", "-q", "--amend", "-m", "Count the digits"])
        .success();
    project
        .write("README.md", "`parse` reads a number.\n")
        .commit_all();
    for (name, ret, end) in [
        ("good", 12, "true"),
        (
            "bad",
            2,
            "echo 'wrong ``` answer'; grep -q 'text.parse' src/lib.rs",
        ),
    ] {
        project.write(
            format!("../{name}.txt"),
            log(project.root().to_str().unwrap(), ret),
        );
        let script = format!("cat ../{name}.txt >> \"${{DEBUG_PROBE_LOG:-/dev/null}}\"; {end}");
        project
            .probe(&["run", "--name", name, "--", "sh", "-c", &script])
            .code(i32::from(name == "bad"));
    }
    project
}

#[track_caller]
fn claim(project: &Project, text: &str, flags: &str) -> Value {
    project
        .probe_json(&[&["claim", text], &words(flags)[..]].concat())
        .success()
        .summary()["claim"]
        .take()
}

fn chain(project: &Project) -> Value {
    project.probe_json(&["claim"]).success().summary()["claims"].take()
}

#[test]
fn a_citation_that_does_not_hold_records_nothing() {
    let project = hunt();
    project.write("empty.jsonl", "");
    for (flags, error) in [
        ("--run ugly", "no run and no file named `ugly`"),
        ("--run README.md", "is not a debug log"),
        ("--run empty.jsonl", "holds no records"),
        ("--run bad --event render", "has no event `render`"),
        (
            "--run bad --event parse --where ret=12",
            "with those values",
        ),
        ("--at src/lib.rs:4", "ends at line 3"),
        ("--at src/lib.rs:0", "is not `PATH:LINE`"),
        ("--at src/main.rs:1", "there is no file"),
        ("--depends-on c9", "there is no claim c9"),
        (
            "--as trigger --class product",
            "only a correction has a class",
        ),
    ] {
        project
            .probe(&[&["claim", "It is so"], &words(flags)[..]].concat())
            .code(2)
            .says(error);
    }
    project
        .probe(&["claim", "It is so", "--run", "bad", "--dry-run"])
        .success()
        .says("+  \"format\": \"debug-probe-claim/1\"");
    assert_eq!(chain(&project), json!([]));
}

#[test]
fn a_claim_is_no_better_than_what_it_rests_on() {
    let project = hunt();
    let seen = claim(
        &project,
        "It returns 2",
        "--run bad --event parse --where ret=2",
    );
    let guess = claim(
        &project,
        "It counts bytes",
        "--as mechanism --at src/lib.rs:2 --depends-on c1",
    );
    let on_guess = claim(
        &project,
        "So this line is wrong",
        "--at src/lib.rs:2 --depends-on c1,c2",
    );
    let on_that = claim(&project, "And so is this run", "--run bad --depends-on c3");
    let doubted = claim(
        &project,
        "It is the only caller",
        "--at src/lib.rs:1 --missing callers",
    );

    assert_eq!(
        (&seen["kind"], &seen["verified"]),
        (&json!("runtime"), &json!(true))
    );
    assert_eq!(
        (&guess["kind"], &guess["verified"]),
        (&json!("hypothesis"), &json!(false))
    );
    assert_eq!(
        (&on_guess["kind"], &on_guess["missing"]),
        (&json!("source"), &json!(["c2 to be verified"]))
    );
    assert_eq!(
        (&on_that["verified"], &doubted["missing"]),
        (&json!(false), &json!(["callers"]))
    );
    let report = project
        .probe_json(&["report", "--full"])
        .success()
        .summary();
    assert_eq!(report["unverified"], json!(["c2", "c3", "c4", "c5"]));
    assert!(section(&report, "Root cause").contains("(c2, **lacking support**)"));

    project
        .probe(&words("claim --remove c3"))
        .code(2)
        .says("c4 depends on c3");
    project.probe(&words("claim --remove c5")).success();
    assert_eq!(
        claim(&project, "Another", "-q")["id"],
        "c6",
        "an id is never used twice"
    );
}

#[test]
fn only_a_real_edit_makes_evidence_stale_and_it_dates_from_the_run() {
    let project = hunt();
    claim(&project, "It returns 2", "--run bad");
    claim(
        &project,
        "It should read a number",
        "--as contract --at README.md:1",
    );
    let stale = || {
        chain(&project)
            .as_array()
            .unwrap()
            .iter()
            .map(|claim| claim["stale"] == true)
            .collect::<Vec<_>>()
    };

    project.probe(&words("add parse --no-check")).success();
    project.edit("src/lib.rs", "] pub fn", "]\npub fn").edit(
        "src/lib.rs",
        "    text.len",
        "    // Hm.\n    probe!(\"here\");\n    text.len",
    );
    assert_eq!(stale(), [false, false]);
    project.probe(&["strip"]).success();
    assert_eq!(stale(), [false, false]);

    project.edit("src/lib.rs", "text.len() as u32", "text.parse().unwrap()");
    let late = claim(
        &project,
        "Cited after the edit, seen before it",
        "--run bad",
    );
    assert_eq!(late["edited_since"], json!(["src/lib.rs"]));
    assert_eq!(stale(), [true, false, true]);
    project.write("README.md", "`parse` counts.\n");
    assert_eq!(stale(), [true, true, true]);
}

#[test]
fn a_log_that_someone_sent_is_reported_not_reproduced() {
    let project = hunt();
    project
        .write("sent.jsonl", log("/srv/elsewhere", 2))
        .write("own.jsonl", log(project.root().to_str().unwrap(), 2));
    project.probe(&words("diff good sent.jsonl")).code(1);
    project
        .probe(&["report", "--full"])
        .success()
        .says("unverified, reported, not reproduced");
    project
        .probe(&["report"])
        .says("incomplete: a reproduction here of what the log reports");
    assert_eq!(
        claim(&project, "Seen here", "--run own.jsonl")["verified"],
        true
    );
    assert_eq!(
        claim(
            &project,
            "Sent from the same path",
            "--run own.jsonl --reported"
        )["reported"],
        true
    );
}

#[test]
fn reading_logs_outside_a_hunt_leaves_no_state() {
    for project in [Project::empty(), Project::package("idle")] {
        project
            .write("a.jsonl", log("/a", 12))
            .write("b.jsonl", log("/a", 2));
        let before = project.snapshot();
        project
            .probe(&words("diff a.jsonl b.jsonl"))
            .code(1)
            .never_says("Recorded");
        project.assert_unchanged(&before);
        assert!(!project.path("target").exists());
    }
}

#[test]
fn a_finding_that_cannot_be_recorded_does_not_fail_its_command() {
    let project = hunt();
    project.write(".debug-probe/claims/c1.json", "{");
    project
        .probe(&words("diff good good"))
        .success()
        .says("this result will not be in `report`");
    project
        .probe(&["report"])
        .code(2)
        .says("c1.json` is damaged");
}

#[test]
fn a_report_invents_nothing_and_blames_the_line_as_it_was() {
    Project::package("idle")
        .probe(&["report"])
        .code(2)
        .says("nothing was recorded");
    let project = hunt();
    project.probe(&words("add parse --no-check")).success();
    project.probe(&words("diff good bad")).code(1);
    project.probe(&words("diff good bad")).code(1);
    project
        .probe(&words("claim --remove c2"))
        .code(2)
        .says("leaves no finding out");
    project.edit(
        "src/lib.rs",
        "#[debug_probe",
        "pub struct Moved;\n\n#[debug_probe",
    );

    let report = project
        .probe_json(&["report", "--full"])
        .success()
        .summary();

    assert_eq!(
        report["claims"].as_array().unwrap().len(),
        1,
        "the same diff twice is one claim"
    );
    for title in ["Contract violated", "Correction", "Validation"] {
        assert_eq!(section(&report, title), "_not established_");
    }
    assert_eq!(
        section(&report, "Root cause")
            .matches("_not established_")
            .count(),
        3
    );
    assert_eq!(report["first_divergence"]["function"], "app::parse");
    assert_eq!(
        report["first_divergence"]["last_changed"]["subject"],
        "Count the digits"
    );
    assert_eq!(
        report["reproduction"]["commit"],
        project.git(&["rev-parse", "HEAD"]).stdout.trim()
    );
    assert!(section(&report, "Reproduction").ends_with("````text\nwrong ``` answer\n````"));
    assert_eq!(
        checklist(&report),
        ["not_checked", "not_checked", "failed", "not_checked"]
    );
    project
        .probe(&words("report --run-checks"))
        .code(2)
        .says("strip");
}

#[test]
fn the_checklist_is_run_after_strip_and_an_edit_undoes_it() {
    let project = hunt();
    project.probe(&["strip"]).success();
    let before = project.snapshot();
    let report = |flags: &str| {
        project
            .probe_json(&words(&format!("report {flags}")))
            .success()
            .summary()
    };
    assert_eq!(
        checklist(&report("--run-checks --check false")),
        ["failed", "not_checked", "passed", "failed"]
    );

    project.edit("src/lib.rs", "text.len() as u32", "text.parse().unwrap()");
    assert_eq!(
        checklist(&report("--run-checks --check true")),
        ["passed", "not_checked", "passed", "passed"]
    );
    claim(
        &project,
        "The check passes",
        "--as criterion --depends-on c3",
    );
    assert_eq!(
        report("--full -o target/report.md")["criteria"],
        json!([{"claim": "c5", "met": true}])
    );
    assert!(
        project
            .read("target/report.md")
            .contains("1 of the author's 1 criteria cite current evidence")
    );
    assert_eq!(
        project.changed_since(&before),
        [std::path::Path::new("src/lib.rs")]
    );
    project.probe(&["check"]).success();

    project.edit("src/lib.rs", "unwrap()", "unwrap_or(0)");
    let later = report("-q");
    assert_eq!(
        checklist(&later),
        ["not_checked", "not_checked", "passed", "not_checked"]
    );
    assert_eq!(later["criteria"][0]["met"], false);

    // A run without probes goes on with the archived hunt, and `--new` does not.
    project.probe(&words("trials -n 2 -- true")).success();
    project.probe(&["strip"]).success();
    assert_eq!(report("-q")["reproduction"]["run"], "bad");
    claim(&project, "Another bug?", "--new --as question");
    assert_eq!(
        (&report("-q")["question"], &report("-q")["reproduction"]),
        (&json!("Another bug?"), &json!(null))
    );
}

#[test]
fn claims_in_the_first_stored_format_are_still_read() {
    let project = Project::package("app");
    project.write("src/lib.rs", SOURCE);
    for (format, folder) in [("claim-1", "claims"), ("sources-1", "claims/sources")] {
        for file in std::fs::read_dir(repository().join("tests/samples").join(format))
            .unwrap()
            .map(Result::unwrap)
        {
            project.write(
                format!(".debug-probe/{folder}/{}", file.file_name().display()),
                std::fs::read(file.path()).unwrap(),
            );
        }
    }
    let report = project.probe_json(&["report"]).success().summary();
    assert_eq!(report["root_cause"]["established"], true);
    assert_eq!(
        report["suspects"][0]["function"],
        "lost_update::account::Account::deposit"
    );
    assert_eq!(report["proof"]["without_fix"]["failures"], 1);
    assert!(
        report["claims"][0]["edited_since"]
            .as_array()
            .unwrap()
            .contains(&json!("src/account.rs"))
    );
}
