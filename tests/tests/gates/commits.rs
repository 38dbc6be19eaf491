//! The hook checks a commit however it is made.

use super::*;

#[test]
fn a_staged_probe_is_refused_though_it_is_gone_from_the_work_tree() {
    let project = guarded(&[]);
    git(project.write(LIB, PROBED), "add -A");
    refused(project.write(LIB, FIXED), &[])
        .says("--> src/lib.rs:1:1")
        .says("cargo debug-probe strip --staged");
}

#[test]
fn a_staged_fix_is_accepted_though_the_work_tree_holds_probes() {
    let project = guarded(&[]);
    git(project.write(LIB, FIXED), "add -A");
    commit(project.write(LIB, PROBED).write("debug-a.jsonl", LOG), &[]).success();
    assert_eq!(git(&project, "show HEAD:src/lib.rs"), FIXED);
}

#[test]
fn the_first_commit_is_checked() {
    let project = Project::package("gates");
    git(project.write(LIB, PROBED), "init -q");
    project.probe(&["hook", "install"]).success();
    git(&project, "add -A");
    refused(&project, &[]);
    commit(project.write(LIB, FIXED), &["-a"]).success();
}

#[test]
fn commit_all_commit_path_and_amend_are_judged_by_their_own_index() {
    let project = guarded(&[]);
    project.write(LIB, PROBED);
    for flags in [&["-a"][..], &[LIB], &["--amend", "-a"], &["--include", LIB]] {
        refused(&project, flags);
    }
    git(project.write("notes.txt", "a"), "add -A");
    commit(&project, &["notes.txt"]).success();
    refused(&project, &["--amend"]);
}

#[test]
fn neither_a_rename_nor_an_attribute_nor_an_odd_name_hides_a_probe() {
    let project = guarded(&[]);
    project.write(".gitattributes", "*.rs -diff\n").commit_all();
    commit(project.write(LIB, PROBED), &["-a", "--no-verify"]).success();
    project.git(&["mv", LIB, "src/größe 大.rs"]).success();
    refused(&project, &[]).says("src/größe 大.rs:1:1");
}

#[test]
fn a_merge_is_refused_for_a_probe_and_not_for_the_other_sides_data() {
    let project = guarded(&[]);
    project
        .write(
            "Cargo.toml",
            project.read("Cargo.toml") + "[workspace.metadata.debug-probe]\nall-jsonl = true\n",
        )
        .commit_all();
    git(&project, "switch -qc side");
    git(
        project
            .write(LIB, PLAIN.replace('1', "3"))
            .write("data.jsonl", "1\n")
            .write("debug-sample.jsonl", LOG),
        "add -A",
    );
    commit(&project, &["--no-verify"]).success();
    git(&project, "switch -q main");
    project
        .write(LIB, FIXED)
        .commit_all()
        .git(&["merge", "side"])
        .code(1);
    refused(project.write(LIB, PROBED), &["-a"]).says("1 leftover in");
    project.probe(&["strip"]).success().never_says("jsonl");
    commit(project.write(LIB, FIXED), &["-a"]).success();
}

#[test]
fn a_linked_worktree_shares_the_hook_and_has_its_own_index() {
    let project = committed();
    git(&project, "worktree add -q ../linked");
    project
        .probe(&["hook", "install", "--manifest-path", "../linked/Cargo.toml"])
        .success();
    assert!(project.path(HOOK).exists());
    project
        .write("../linked/src/lib.rs", PROBED)
        .git(&["-C", "../linked/src", "commit", "-am", "Probe"])
        .code(1)
        .says("leftover");
    commit(project.write(LIB, FIXED), &["-a"]).success();
}

#[test]
fn the_dependency_logs_and_state_are_refused_in_a_package_below_the_root() {
    let project = Project::empty();
    project
        .write("rust/app/Cargo.toml", "[package]\nname = \"app\"\n")
        .write("rust/app/data.jsonl", LOG)
        .commit_all();
    project.probe(&["hook", "install"]).success();
    project.write(
        "rust/app/Cargo.toml",
        "[package]\nname = \"app\"\n[dependencies]\ndebug-probe = \"0.1\"\n[oops",
    );
    project
        .write("debug-a.jsonl", LOG)
        .write("rust/app/.debug-probe/journal.json", "{}")
        .write("rust/app/data.jsonl", LOG.repeat(2));
    git(&project, "add -A");
    refused(&project, &[])
        .says("rust/app/Cargo.toml:4")
        .says("debug-a.jsonl")
        .says("rust/app/.debug-probe")
        .says("3 leftovers");
}

#[test]
fn a_submodule_gets_a_hook_of_its_own() {
    let project = committed();
    let upstream = committed();
    project.add_submodule(upstream.root(), "sub");
    project
        .probe(&["hook", "install", "--manifest-path", "sub/Cargo.toml"])
        .success();
    assert!(!project.path(HOOK).exists());
    project
        .write("sub/src/lib.rs", PROBED)
        .git(&["-C", "sub", "commit", "-am", "Probe"])
        .code(1)
        .says("leftover");
}
