//! Which files are logs, and where they go.

use super::*;

#[test]
fn logs_go_wherever_they_landed_and_data_stays() {
    let project = committed("strip-logs");
    project.write(".gitignore", "/target\n/ignored\n");
    project
        .write("tests/data/events.jsonl", EVENTS)
        .write("tests/data/debug-sample.jsonl", LOG)
        .commit_all();
    project
        .write("tests/data/events.jsonl", EVENTS.repeat(2))
        .write("new.jsonl", EVENTS)
        .write("debug-rows.jsonl", "{\"a\":1}\n");
    project
        .write("notes.md", format!("A log starts so:\n{LOG}"))
        .write("appended.jsonl", format!("{{\"a\":1}}\n{LOG}"));
    project.write("../theirs.jsonl", EVENTS);
    let before = project.snapshot();

    project
        .write(
            LIB,
            format!("#[debug_probe::probe(file = \"../flow.bin\")] {PLAIN}"),
        )
        .write("../flow.bin", LOG);
    let torn = format!("\u{feff}{}{{\"ts\":", EVENTS.replace('\n', "\r\n"));
    let logs = [
        ("debug-difficult-bug.jsonl", ""),
        ("deep/er/debug-ipc.jsonl", &torn),
        ("ignored/a.log", LOG),
        ("staged.trace", LOG),
    ];
    for (path, text) in logs {
        project.write(path, text);
    }
    project.git(&["add", "staged.trace"]).success();
    assert_eq!(
        leftovers(&project, &[])
            .iter()
            .filter(|it| it.ends_with(" log"))
            .count(),
        5
    );

    project
        .probe(&["strip", "--dry-run"])
        .success()
        .says("appended.jsonl, debug-rows.jsonl, new.jsonl");
    let hunt = archived(&project, &[]);
    project.assert_unchanged(&before);
    assert!(!project.path("../flow.bin").exists() && project.path("../theirs.jsonl").exists());
    assert_eq!(project.git(&["diff", "--cached", "--name-only"]).stdout, "");
    for (path, text) in logs.into_iter().chain([("flow.bin", LOG)]) {
        assert_eq!(project.read(hunt.join("logs").join(path)), text);
    }
}

#[test]
fn a_log_that_git_only_intends_to_add_leaves_the_index_too() {
    let project = committed("strip-intent");
    project
        .write("trace.jsonl", LOG)
        .git(&["add", "-N", "trace.jsonl"])
        .success();
    project.probe(&["strip"]).success();
    assert_eq!(project.git(&["ls-files", "trace.jsonl"]).stdout, "");
}

#[test]
fn a_log_that_a_shell_saved_as_utf16_is_a_log() {
    let project = committed("strip-utf16");
    let utf16: Vec<_> = format!("\u{feff}{LOG}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        leftovers(project.write("sent.jsonl", utf16), &[]),
        ["sent.jsonl:1 log"]
    );
}

#[test]
fn all_jsonl_takes_new_files_and_never_committed_ones() {
    for setting in ["", "[workspace.metadata.debug-probe]\nall-jsonl = true\n"] {
        let flags = if setting.is_empty() {
            &["--all-jsonl"][..]
        } else {
            &[]
        };
        let project = committed("strip-all");
        project
            .write("Cargo.toml", project.read("Cargo.toml") + setting)
            .write(".gitignore", "/target\n/cache.jsonl\n");
        project
            .write("kept.jsonl", "1\n")
            .write("old.jsonl", "2\n")
            .commit_all()
            .write("cache.jsonl", "3\n");
        project.git(&["mv", "old.jsonl", "moved.jsonl"]).success();
        let before = project.write("kept.jsonl", "1\n1\n").snapshot();
        project
            .write("new.jsonl", "4\n")
            .git(&["add", "-A"])
            .success();

        assert_eq!(leftovers(&project, flags), ["new.jsonl:1 jsonl"]);
        assert_eq!(
            leftovers(&project, &[flags, &["--staged"]].concat()),
            ["new.jsonl:1 jsonl"]
        );
        assert_eq!(
            project.read(archived(&project, flags).join("logs/new.jsonl")),
            "4\n"
        );
        project.assert_unchanged(&before);
        assert_eq!(
            leftovers(&project, &[flags, &["--staged"]].concat()),
            [""; 0]
        );
    }
}

#[test]
fn runs_are_archived_out_of_gits_sight_and_only_the_last_hunts_are_kept() {
    let project = committed("strip-hunts");
    project.write(".gitignore", "").commit_all();
    let hunts: Vec<_> = (0..6)
        .map(|n| {
            archived(
                project.write(".debug-probe/runs/a/log.jsonl", n.to_string()),
                &[],
            )
        })
        .collect();
    assert!(!hunts[0].exists() && !project.path(".debug-probe").exists());
    assert_eq!(project.read(hunts[1].join("runs/a/log.jsonl")), "1");
    assert_eq!(project.git(&["status", "--porcelain"]).stdout, "");

    project
        .write("debug-a.jsonl", LOG)
        .probe(&["strip", "--purge"])
        .success();
    assert!(!hunts[5].parent().unwrap().exists() && !project.path("debug-a.jsonl").exists());
}

#[test]
fn keep_logs_leaves_logs_and_runs_in_place() {
    let project = committed("strip-keep");
    project
        .write(LIB, PROBED)
        .write("debug-a.jsonl", LOG)
        .write(".debug-probe/runs/a/log.jsonl", LOG);
    project.probe(&["strip", "--keep-logs"]).success();
    assert_eq!(
        leftovers(&project, &[]),
        ["debug-a.jsonl:1 log", ".debug-probe:1 state"]
    );
}

#[test]
fn an_archive_in_a_target_directory_of_another_name_is_no_leftover() {
    let project = committed("strip-target");
    project
        .write(".cargo/config.toml", "[build]\ntarget-dir = \"out\"\n")
        .write("debug-a.jsonl", LOG);
    assert!(archived(&project, &[]).starts_with(project.path("out")));
    assert_eq!(leftovers(&project, &[]), [""; 0]);
}
