//! Cleaning the commit and keeping the probes.

use super::*;

#[test]
fn strip_staged_commits_the_fix_alone_and_leaves_the_work_tree() {
    for has_lockfile in [false, true] {
        let project = committed();
        if has_lockfile {
            project.cargo(&["generate-lockfile"]).success();
        }
        project
            .commit_all()
            .probe(&["add", "--no-check", LIB])
            .success();
        git(
            project.edit(LIB, "1", "2").write("debug-a.jsonl", LOG),
            "add -A",
        );
        let files = project.snapshot();
        let index = git(&project, "ls-files --stage");

        project
            .probe(&["strip", "--staged", "--dry-run"])
            .success()
            .says("-#[debug_probe::probe] pub fn");
        assert_eq!(git(&project, "ls-files --stage"), index);
        project.probe(&["strip", "--staged"]).success();
        assert_eq!(git(&project, "diff --cached --name-only"), "src/lib.rs\n");
        assert_eq!(git(&project, "show :src/lib.rs"), FIXED);
        assert_eq!(project.snapshot(), files);
    }
}

#[test]
fn the_staged_text_keeps_its_mode_and_line_ends() {
    let project = committed();
    git(
        project.write(LIB, PROBED.replace('\n', "\r\n")),
        "add --chmod=+x src/lib.rs",
    );
    git(&project, "config core.autocrlf true");
    project.probe(&["strip", "--staged"]).success();
    assert!(git(&project, "ls-files --stage src").starts_with("100755"));
    assert_eq!(
        git(&project, "cat-file blob :src/lib.rs"),
        FIXED.replace('\n', "\r\n")
    );
}

#[test]
fn the_stripping_hook_cleans_every_kind_of_commit() {
    for flags in [&[][..], &["-a"], &[LIB], &["--amend"]] {
        let project = guarded(&["--strip"]);
        git(
            project.write(LIB, PROBED).write("debug-a.jsonl", LOG),
            "add -A",
        );
        commit(&project, flags).success().says("removed 1 probe");
        assert_eq!(git(&project, "show HEAD:src/lib.rs"), FIXED, "{flags:?}");
        assert_eq!(git(&project, "ls-tree --name-only HEAD debug-a.jsonl"), "");
        assert_eq!(
            (
                project.read(LIB).as_str(),
                project.read("debug-a.jsonl").as_str()
            ),
            (PROBED, LOG)
        );
    }
}

#[test]
fn the_stripping_hook_refuses_what_it_cannot_clean() {
    let project = guarded(&["--strip"]);
    project.write(
        LIB,
        "#[debug_probe::probe] fn f() { probe!(\"x\", v = q.pop()); }\n",
    );
    commit(&project, &["-a"]).code(1).says("has an effect");
    commit(
        project.write(LIB, format!("fn open() {{\n{PROBED}")),
        &["-a"],
    )
    .code(1)
    .says("does not parse");
    assert_eq!(git(&project, "show HEAD:src/lib.rs"), PLAIN);
}
