//! `hook install` and `hook uninstall`, beside whatever is there.

use super::*;

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_nothing() {
    let project = committed();
    project
        .probe(&["hook", "install", "--dry-run"])
        .success()
        .says("+cargo-debug-probe check --staged");
    assert!(!project.path(HOOK).exists());
    project.probe(&["hook", "install"]).success();
    let script = project.read(HOOK);
    project
        .probe(&["hook", "install"])
        .success()
        .says("already installed");
    assert_eq!(
        project
            .probe_json(&["hook", "install", "--strip"])
            .summary()["mode"],
        "strip"
    );
    assert_eq!(
        project.read(HOOK),
        script.replace("check --staged", "strip --staged")
    );
    project.probe(&["hook", "uninstall"]).success();
    assert!(!project.path(HOOK).exists());
    project
        .probe(&["hook", "uninstall"])
        .success()
        .says("not installed");
}

#[test]
fn lines_that_the_user_adds_to_our_hook_run_and_outlive_it() {
    let project = guarded(&[]);
    project.write(HOOK, project.read(HOOK) + "echo mine\n");
    commit(project.write(LIB, FIXED), &["-a"])
        .success()
        .says("mine");
    project.probe(&["hook", "uninstall"]).success();
    assert_eq!(project.read(HOOK), "#!/bin/sh\necho mine\n");
}

#[test]
fn an_existing_hook_runs_once_can_refuse_and_comes_back_unchanged() {
    let shell = "#!/bin/sh -eu\necho \"ran as ${0##*/}\"\ntest ! -e veto\ngit add src\nexit 0";
    let perl = "#!/usr/bin/env perl\nprint \"ran as pre-commit\\n\"; exit 1 if -e 'veto'; \
                exec 'git add src';\n";
    for script in [shell, perl] {
        let project = committed();
        project.write_script(HOOK, script);
        let mode = project.path(HOOK).metadata().unwrap().permissions();
        project.probe(&["hook", "install"]).success();
        project.probe(&["hook", "install"]).success();

        // The earlier hook stages the probe, so ours has to come after it.
        refused(project.write(LIB, PROBED), &["--allow-empty"]);
        let outcome = commit(project.write(LIB, FIXED), &["--allow-empty"]).success();
        assert_eq!(outcome.stderr, "ran as pre-commit\n");
        commit(project.write("veto", ""), &["--allow-empty"]).code(1);

        project.probe(&["hook", "uninstall"]).success();
        assert_eq!(
            (
                project.read(HOOK).as_str(),
                project.path(HOOK).metadata().unwrap().permissions()
            ),
            (script, mode)
        );
        assert!(
            !project
                .path(".git/hooks/pre-commit.before-debug-probe")
                .exists()
        );
    }
}

#[cfg(unix)]
#[test]
fn a_symlinked_hook_keeps_its_file_and_a_disabled_one_stays_off() {
    let project = committed();
    project.write_script("scripts/hook", "#!/bin/sh\necho linked\n");
    std::os::unix::fs::symlink("../../scripts/hook", project.path(HOOK)).unwrap();
    project.commit_all().probe(&["hook", "install"]).success();
    refused(project.write(LIB, PROBED), &["-a"]).says("linked");
    project.probe(&["hook", "uninstall"]).success();
    assert!(
        project.path(HOOK).is_symlink() && git(&project, "status --porcelain scripts").is_empty()
    );

    std::fs::remove_file(project.path(HOOK)).unwrap();
    project
        .write(HOOK, "#!/bin/sh\nexit 1\n")
        .probe(&["hook", "install"])
        .success();
    commit(project.write(LIB, FIXED), &["-a"]).success();
}

#[test]
fn the_hook_goes_where_hooks_path_says() {
    let project = committed();
    git(&project, "config core.hooksPath tools/hooks");
    Outcome::of(
        project
            .command(debug_probe_tests::binary())
            .current_dir(project.path("src"))
            .args(["hook", "install"]),
    )
    .success();
    assert!(project.path("tools/hooks/pre-commit").exists() && !project.path(HOOK).exists());
    refused(project.write(LIB, PROBED), &["-a"]);

    git(&project, "config core.hooksPath Cargo.toml");
    project
        .probe(&["hook", "install"])
        .code(2)
        .says("not a folder");
}

#[test]
fn a_shared_hooks_folder_needs_force() {
    for (scope, folder) in [
        ("--local", "../shared"),
        ("--global", "../shared"),
        ("--global", "inside"),
    ] {
        let project = committed();
        project
            .git(&[
                "config",
                scope,
                "core.hooksPath",
                project.path(folder).to_str().unwrap(),
            ])
            .success();
        project
            .probe(&["hook", "install"])
            .code(2)
            .says("shared")
            .says("--force");
        assert!(!project.path(folder).exists());
        project.probe(&["hook", "install", "--force"]).success();
        refused(project.write(LIB, PROBED), &["-a"]);
    }
}

#[test]
fn without_the_binary_the_commit_is_refused_with_a_way_out() {
    let project = guarded(&[]);
    let path = std::env::var_os("PATH").unwrap();
    let binary = debug_probe_tests::binary().file_name().unwrap();
    let path =
        std::env::join_paths(std::env::split_paths(&path).filter(|dir| !dir.join(binary).exists()))
            .unwrap();
    let mut commit = project.write(LIB, FIXED).command("git");
    let outcome = Outcome::of(commit.args(["commit", "-am", "Fix"]).env("PATH", path));
    outcome
        .code(1)
        .says("not on PATH")
        .says("cargo install")
        .says("remove the hook")
        .says(HOOK);
}
