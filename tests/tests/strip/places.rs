//! Repositories and workspaces of every shape.

use super::*;

fn package(project: &Project, folder: &str, name: &str, source: &str) {
    let manifest =
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    project
        .write(format!("{folder}/Cargo.toml"), manifest)
        .write(format!("{folder}/{LIB}"), source);
}

#[test]
fn from_a_subfolder_one_workspace_is_stripped_and_its_neighbour_is_not() {
    let project = Project::empty();
    let ours = "rust/größe 大 'q'";
    package(&project, ours, "ours", PLAIN);
    package(&project, "rust/other", "other", PLAIN);
    project
        .commit_all()
        .write(format!("{ours}/{LIB}"), PROBED)
        .write("rust/other/src/lib.rs", PROBED);
    project
        .write("debug-difficult-bug.jsonl", LOG)
        .write("rust/other/debug-a.jsonl", LOG);

    project
        .probe_in(&format!("{ours}/src"), &["check"])
        .code(1)
        .says("--> src/lib.rs:1:1")
        .says("3 leftovers");
    project
        .probe_in(&format!("{ours}/src"), &["strip"])
        .success();
    assert_eq!(project.read(format!("{ours}/{LIB}")), PLAIN);
    let others = [
        "rust/other/src/lib.rs:1 attribute",
        "rust/other/src/lib.rs:2 macro",
        "rust/other/debug-a.jsonl:1 log",
    ];
    assert_eq!(leftovers(&project, &[]), others);

    project.git(&["add", "-A"]).success();
    project
        .probe_in(ours, &["check", "--staged"])
        .code(1)
        .says("--> rust/other/src/lib.rs:1:1");
    project
        .probe(&["strip", "--manifest-path", "rust/other/Cargo.toml"])
        .success();
    assert_eq!(leftovers(&project, &[]), [""; 0]);
}

#[test]
fn a_workspace_below_is_stripped_and_another_checkout_or_a_vendored_crate_is_not() {
    let project = committed("strip-nested");
    package(&project, "fuzz", "fuzz", PLAIN);
    project
        .commit_all()
        .git(&["worktree", "add", "-q", "trees/other"])
        .success();
    package(&project, "vendor/dep", "dep", PROBED);
    project
        .write("vendor/dep/.cargo-checksum.json", "{}")
        .write("trees/other/src/lib.rs", PROBED)
        .write("target/gen.rs", PROBED);
    project.write("src/target/mod.rs", PLAIN);
    let before = project.snapshot();
    project
        .write("fuzz/src/lib.rs", PROBED)
        .write("src/target/mod.rs", PROBED);
    assert_eq!(leftovers(&project, &[]).len(), 4);
    project.probe(&["strip", "--purge"]).success();
    project.assert_unchanged(&before);
    assert_eq!(project.read("target/gen.rs"), PROBED);
}

#[test]
fn a_log_within_reach_of_two_workspaces_counts_once() {
    let project = Project::empty();
    package(&project, "rust", "outer", PLAIN);
    package(&project, "rust/fuzz", "inner", PLAIN);
    project.commit_all().write("debug-a.jsonl", LOG);
    project
        .probe_in("rust", &["check"])
        .code(1)
        .says("1 leftover in");
    project
        .probe_in("rust", &["strip"])
        .success()
        .says("removed 1 log");
    assert!(!project.path("debug-a.jsonl").exists());
}

#[test]
fn a_member_in_a_submodule_is_stripped_and_its_committed_log_is_kept() {
    let project = Project::empty();
    package(&project, "../upstream", "member", PLAIN);
    project.write("../upstream/debug-sample.jsonl", LOG);
    for args in [
        &["init", "-q"][..],
        &["add", "-A"],
        &["commit", "-qm", "First"],
    ] {
        project
            .git(&[&["-C", "../upstream"], args].concat())
            .success();
    }
    project
        .write("Cargo.toml", "[workspace]\nmembers = [\"member\"]\n")
        .commit_all();
    let upstream = project.path("../upstream");
    project.add_submodule(&upstream, "member");
    assert_eq!(leftovers(&project, &["--staged"]), [""; 0]);
    let before = project.commit_all().snapshot();
    project
        .write("member/src/lib.rs", PROBED)
        .write("member/debug-new.jsonl", LOG);
    project.probe(&["strip"]).success();
    project.assert_unchanged(&before);
}

#[test]
fn outside_git_sources_beyond_the_root_are_reached() {
    let project = Project::package("strip-outside");
    let rest = "[lib]\npath = \"code/root.rs\"\n[workspace]\nmembers = [\"../member\"]\n";
    project
        .write("Cargo.toml", project.read("Cargo.toml") + rest)
        .write("events.jsonl", EVENTS);
    project.write(
        "code/root.rs",
        "mod r#type;\n#[path = \"../../shared/y.rs\"]\nmod z;\n",
    );
    let files = [
        "code/type.rs",
        "../shared/y.rs",
        "../shared/child.rs",
        "../member/src/lib.rs",
    ];
    for path in files.into_iter().chain(["../unrelated/a.rs"]) {
        project.write(path, PROBED);
    }
    project.write("any.name", LOG).probe(&["strip"]).success();
    assert_eq!(files.map(|path| project.read(path)), [PLAIN; 4]);
    assert_eq!(project.read("../unrelated/a.rs"), PROBED);
    assert!(project.path("events.jsonl").exists() && !project.path("any.name").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn symlinks_stay_symlinks_and_a_name_need_not_be_text() {
    use std::os::unix::ffi::OsStrExt;
    let project = committed("strip-links");
    let odd = std::ffi::OsStr::from_bytes(b"src/a\xff\n-.rs");
    project
        .write("../elsewhere/mod.rs", PROBED)
        .write("src/real.rs", PROBED)
        .write(odd, PROBED);
    for (target, link) in [
        ("../../elsewhere", "src/linked"),
        ("real.rs", "src/alias.rs"),
        ("..", "src/loop"),
        ("nowhere", "src/gone.rs"),
    ] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.git(&["add", "-A"]).success();
    assert_eq!(leftovers(&project, &["--staged"]).len(), 4);
    project.probe(&["strip", "--staged"]).success();
    assert_eq!(leftovers(&project, &["--staged"]), [""; 0]);

    project.probe(&["strip"]).code(2).says("name is not UTF-8");
    std::fs::remove_file(project.path(odd)).unwrap();
    project.probe(&["strip"]).success();
    assert_eq!(
        ["src/linked/mod.rs", "src/alias.rs"].map(|path| project.read(path)),
        [PLAIN; 2]
    );
    assert!(project.path("src/alias.rs").is_symlink());
}
