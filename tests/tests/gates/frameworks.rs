//! The pre-commit framework, which must be on `PATH` (`pip install pre-commit`).

use super::*;

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_framework_runs_our_published_hook() {
    let published = Project::empty();
    let hooks =
        std::fs::read(debug_probe_tests::repository().join(".pre-commit-hooks.yaml")).unwrap();
    let revision = git(
        published
            .write(".pre-commit-hooks.yaml", hooks)
            .commit_all(),
        "rev-parse HEAD",
    );

    let project = committed();
    let config = format!(
        "repos:\n- repo: {}\n  rev: {revision}  hooks:\n  - id: debug-probe\n",
        published.root().display()
    );
    project
        .write(".pre-commit-config.yaml", config)
        .commit_all();
    let run = |program, args: &[&str]| {
        Outcome::of(
            project
                .command(program)
                .args(args)
                .env("PRE_COMMIT_HOME", project.path("../cache")),
        )
    };
    run("pre-commit", &["install"]).success();

    project.write(LIB, PROBED);
    run("git", &["commit", "-am", "Probe"])
        .code(1)
        .says("--> src/lib.rs:1:1");
    git(project.write(LIB, FIXED), "add -A");
    project.write(LIB, PROBED);
    run("git", &["commit", "-m", "Fix"])
        .success()
        .says("Passed");

    // Our own hook can join the framework's, too.
    git(project.write("debug-a.jsonl", LOG), "add debug-a.jsonl");
    project.probe(&["hook", "install"]).success();
    run("git", &["commit", "-m", "Log"])
        .code(1)
        .says("Failed")
        .says("debug-a.jsonl");
}
