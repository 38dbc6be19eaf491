//! `handoff`: the request, the patch that needs no tool, and the review of a log.

use std::io::Write;

use debug_probe_tests::{Outcome, Project, records};
use serde_json::json;

use crate::words;

#[cfg(unix)]
#[test]
#[ignore = "slow"]
fn the_patch_builds_elsewhere_without_the_tool_and_strip_takes_it_out() {
    let ours = Project::empty();
    ours.write(
        "rust/Cargo.toml",
        "[workspace]\r\nresolver = \"2\"\r\nmembers = [\"crates/*\"]\r\n",
    )
    .write(
        "rust/crates/app/Cargo.toml",
        "[package]\nname = \"handed-off\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
    )
    .write(
        "rust/crates/app/src/main.rs",
        "fn half(n: u32) -> u32 { n / 2 }\r\nfn main() { half(14); }",
    )
    .write(".gitignore", "target\n");
    let here = ["--manifest-path", "rust/Cargo.toml"];
    ours.cargo(&[&["generate-lockfile"], &here[..]].concat())
        .success();
    ours.commit_all();
    let probe = |project: &Project, line: &str| project.probe_json_in("rust", &words(line));
    probe(&ours, "handoff")
        .code(2)
        .says("there is no probe here");
    probe(&ours, "add half --no-check").success();
    ours.write("rust/.env", "PASSWORD=hunter2\n")
        .edit("rust/crates/app/src/main.rs", "14", "16");
    let index = std::fs::read(ours.path(".git/index")).unwrap();
    let objects = ours.git(&["count-objects"]).stdout;

    let request = probe(
        &ours,
        "handoff --patch --step Wait. -- cargo run -q --locked",
    )
    .success()
    .summary();

    assert_eq!(
        request["patch"]["other_changes"],
        json!(["crates/app/src/main.rs"])
    );
    assert_eq!(request["patch"]["left_out"], json!([".env"]));
    assert_eq!(request["send_back"], json!(["debug-difficult-bug.jsonl"]));
    for text in [
        "git apply probes.patch",
        "`rust` folder",
        "3. Wait.",
        "before you share it",
    ] {
        assert!(
            request["message"].as_str().unwrap().contains(text),
            "{text}: {request}"
        );
    }
    assert!(
        index == std::fs::read(ours.path(".git/index")).unwrap()
            && objects == ours.git(&["count-objects"]).stdout
    );
    let patch = ours.read("rust/.debug-probe/probes.patch");
    assert!(
        !patch.contains("hunter2") && !patch.contains("path = \"/") && !patch.contains("path = '/")
    );

    let theirs = Project::empty();
    theirs
        .git(&["clone", "-q", ours.root().to_str().unwrap(), "."])
        .success();
    let clean = theirs.snapshot();
    theirs
        .write("../probes.patch", patch)
        .git(&["apply", "../probes.patch"])
        .success();
    let mut shell = theirs.command("sh");
    shell
        .args(["-c", request["command"].as_str().unwrap()])
        .current_dir(theirs.path("rust"));
    Outcome::of(
        shell
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("CARGO_TARGET_DIR", "../target"),
    )
    .success();
    assert_eq!(
        records(&theirs.read("rust/debug-difficult-bug.jsonl"))
            .last()
            .unwrap()["data"]["ret"],
        8
    );
    let metadata = theirs
        .cargo(&[&words("metadata --no-deps --format-version 1")[..], &here].concat())
        .success();
    assert_eq!(
        records(&metadata.stdout)[0]["workspace_members"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    probe(&theirs, "check").code(1).says(".debug-probe-runtime");
    probe(&theirs, "strip").success();
    probe(&theirs, "check").success();
    theirs.edit("rust/crates/app/src/main.rs", "16", "14");
    let left: Vec<_> = theirs
        .changed_since(&clean)
        .into_iter()
        .filter(|path| !path.starts_with("rust/target"))
        .collect();
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn a_review_lists_what_is_sensitive_and_the_copy_is_still_a_log() {
    let event = |data| {
        json!({"ts": "2026-01-02T03:04:05.678901Z", "event": "login", "data": data}).to_string()
    };
    let lines = [
        event(
            json!({"user": "a@example.com", "password": "hunter2", "order": "ACME-77", "tries": 3}),
        ),
        event(
            json!({"user": "a@example.com", "peer": "192.0.2.7:80", "file": "/home/someone/notes"}),
        ),
        event(json!({"tries": 4})),
        "stray output for b@example.com".into(),
    ];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all((lines.join("\r\n") + "\r\n").as_bytes())
        .unwrap();
    let project = Project::empty();
    project.write("sent.jsonl.gz", gzip.finish().unwrap());
    let before = project.snapshot();

    project
        .probe(&words("handoff --review sent.jsonl.gz --dry-run"))
        .success()
        .says("a@example.com -> [email-1], 2 times")
        .never_says("hunter2");
    project
        .probe(&words("handoff --review sent.jsonl.gz -o ./sent.jsonl.gz"))
        .code(2)
        .says("would replace the log");
    project.assert_unchanged(&before);
    let review = project
        .probe_json(&words("handoff --review sent.jsonl.gz --also ACME-[0-9]+"))
        .success()
        .never_says("hunter2");

    let kinds: Vec<_> = review.summary()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["kind"].clone())
        .collect();
    assert_eq!(
        kinds,
        ["secret", "custom", "email", "email", "user", "address"]
    );
    let expected = [
        event(json!({
            "user": "[email-1]", "password": "[redacted]", "order": "[custom-1]", "tries": 3
        })),
        event(
            json!({"user": "[email-1]", "peer": "[address-1]:80", "file": "/home/[user-1]/notes"}),
        ),
        lines[2].clone(),
        "stray output for [email-2]\n".into(),
    ];
    assert_eq!(project.read("sent.scrubbed.jsonl"), expected.join("\n"));
    project
        .probe(&words("show sent.scrubbed.jsonl"))
        .success()
        .says("[email-1]");
    project
        .probe(&words("handoff --review sent.scrubbed.jsonl --dry-run"))
        .success()
        .says("0 sensitive-looking values");
}
