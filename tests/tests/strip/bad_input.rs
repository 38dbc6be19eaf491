//! What `strip` refuses, and what `check` reads all the same.

use super::*;

/// A project in which `strip` has work to do.
fn probed() -> Project {
    let project = Project::with_runtime("strip-bad");
    project.write(LIB, PROBED).write("debug-a.jsonl", LOG);
    project
}

#[track_caller]
fn refused(project: &Project, args: &[&str]) -> Outcome {
    let before = project.snapshot();
    let outcome = project.probe(args).code(2).says("help:");
    project.assert_unchanged(&before);
    assert!(!project.path("target").exists());
    outcome
}

#[test]
fn a_missing_manifest_or_repository_is_named() {
    refused(&Project::empty(), &["strip"]).says("Cargo.toml");
    let project = probed();
    for args in [
        "strip --staged",
        "strip --all-jsonl",
        "check --staged",
        "check --base main",
        "hook install",
        "hook uninstall",
    ] {
        refused(&project, &args.split(' ').collect::<Vec<_>>()).says("not in a git repository");
    }
    refused(project.commit_all(), &["check", "--base", "nowhere"]).says("no commit `nowhere`");
}

#[test]
fn a_file_that_is_mid_edit_is_reported_and_not_stripped() {
    let project = probed();
    project.write("src/a.rs", format!("\nconst S: &str = \"open;\n{PROBED}"));
    assert_eq!(
        leftovers(&project, &[])[..2],
        ["src/a.rs:3 attribute", "src/a.rs:4 macro"]
    );
    refused(&project, &["strip"])
        .says("`src/a.rs`")
        .says("line 2");

    project
        .write(
            "src/a.rs",
            format!("fn unfinished() {{ let = ; }}\n{PROBED}"),
        )
        .write("src/b.rs", "fn no_probe( {");
    project.probe(&["strip"]).success();
    assert_eq!(
        project.read("src/a.rs"),
        format!("fn unfinished() {{ let = ; }}\n{PLAIN}")
    );
}

#[test]
fn a_file_in_another_encoding_is_reported_and_not_stripped() {
    let latin1 = [b"// gr\xf6\xdfe\n", PROBED.as_bytes()].concat();
    let utf16 = format!("\u{feff}\n{PROBED}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [latin1, utf16] {
        let project = probed();
        assert_eq!(
            leftovers(project.write("src/a.rs", bytes), &[])[0],
            "src/a.rs:2 attribute"
        );
        refused(&project, &["strip"])
            .says("`src/a.rs`")
            .says("not UTF-8");
    }
}

#[test]
fn a_manifest_that_is_mid_edit_is_reported_and_not_stripped() {
    let project = probed();
    project.write("Cargo.toml", project.read("Cargo.toml") + "[oops\n");
    assert!(leftovers(&project, &[]).contains(&"Cargo.toml:7 dependency".to_owned()));
    refused(&project, &["strip"])
        .says("Cargo.toml")
        .says("not valid TOML");
}

#[test]
fn a_misspelt_setting_is_named() {
    let project = probed();
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[workspace.metadata.debug-probe]\nall_jsonl = true\n",
    );
    refused(&project, &["check"])
        .says("`all_jsonl`")
        .says("`all-jsonl`");
}

#[test]
fn a_read_only_file_stops_everything() {
    let project = probed();
    let mut permissions = project.path("Cargo.toml").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(project.path("Cargo.toml"), permissions).unwrap();
    refused(&project, &["strip"]).says("`Cargo.toml` is read-only");
}

#[test]
fn a_second_copy_is_turned_away() {
    let project = probed();
    project
        .write(".debug-probe/lock", "")
        .write(".debug-probe/.gitignore", "*\n");
    let lock = std::fs::File::open(project.path(".debug-probe/lock")).unwrap();
    lock.lock().unwrap();
    refused(&project, &["strip"]).says("another `cargo debug-probe`");
}
