//! The dependency and `Cargo.lock`: in with `add` or `init`, and out again exactly.

use super::*;

fn delete_journal(project: &Project) {
    std::fs::remove_dir_all(project.path(".debug-probe")).unwrap();
}

/// A committed package whose lockfile has an older format, another `syn`, and a `quote` too old for
/// our macros.
fn with_old_lockfile(name: &str) -> Project {
    let project = library(name, ONE_FUNCTION);
    project.write(
        "Cargo.toml",
        manifest(name, "\n[dependencies]\nsyn = \"1\"\n"),
    );
    project
        .cargo(&["update", "quote", "--precise", "1.0.9"])
        .success();
    project
        .edit("Cargo.lock", "version = 4", "version = 3")
        .commit_all();
    project
}

#[test]
fn init_wires_the_dependency_for_probes_written_by_hand() {
    let project = Project::package("add-init");
    project.write("src/main.rs", "fn main() {\n}\n");
    let before = project.snapshot();
    project
        .probe(&["init", "--dry-run"])
        .success()
        .says("+[dependencies.debug-probe]");
    assert_no_trace(&project, &before);
    let summary = project.probe_json(&["init"]).success().summary();
    assert_eq!(strings(&summary, "manifests"), ["Cargo.toml"]);
    project.probe(&["init"]).success().says("Already wired");

    project.edit(
        "src/main.rs",
        "{\n",
        "{\n    debug_probe::prelude::probe!(\"hello\");\n",
    );
    project.cargo(&["run", "--locked"]).success();
    assert!(
        project
            .read("debug-difficult-bug.jsonl")
            .contains("\"event\":\"hello\"")
    );
    assert_strips_to(&project, &before);
}

#[test]
fn a_lockfile_that_we_caused_goes_even_with_the_journal_deleted() {
    let project = library("unlocked", ONE_FUNCTION);
    let before = project.snapshot();
    for keep_journal in [true, false] {
        project.probe(&["add", "--no-check", "."]).success();
        project.cargo(&["update", "--workspace"]).success();
        if !keep_journal {
            delete_journal(&project);
        }
        assert_strips_to(&project, &before);
    }
}

#[test]
fn a_lockfile_that_cargo_had_to_update_comes_back_with_or_without_the_journal() {
    let project = with_old_lockfile("updated");
    let before = project.snapshot();
    for keep_journal in [true, false] {
        project.probe(&["add", "--no-check", "."]).success();
        assert!(!project.read("Cargo.lock").contains("\"1.0.9\""));
        if !keep_journal {
            delete_journal(&project);
        }
        assert_strips_to(&project, &before);
    }
}

#[test]
fn a_lockfile_keeps_its_format_so_that_it_comes_back_with_neither_journal_nor_git() {
    let project = library("format", ONE_FUNCTION);
    project.cargo(&["generate-lockfile"]).success();
    let before = project
        .edit("Cargo.lock", "version = 4", "version = 3")
        .snapshot();
    project.probe(&["init"]).success();
    project.cargo(&["tree", "--locked"]).success();
    delete_journal(&project);
    assert_strips_to(&project, &before);
}

#[test]
fn a_dependency_added_meanwhile_stays_as_cargo_would_have_written_it() {
    for dependencies in ["", "\n[dependencies]\n", "\n[dependencies]\nsyn = \"2\"\n"] {
        let [plain, project] = [(); 2].map(|()| library("grown", ONE_FUNCTION));
        for project in [&plain, &project] {
            project
                .write("Cargo.toml", manifest("grown", dependencies))
                .cargo(&["generate-lockfile"])
                .success();
        }
        project.probe(&["add", "--no-check", "."]).success();
        for project in [&plain, &project] {
            project.cargo(&["add", "itoa@1"]).success();
        }
        assert_strips_to(&project, &plain.snapshot());
    }
}

#[test]
fn a_stash_or_another_branch_never_gets_the_journals_bytes() {
    let project = with_old_lockfile("stashed");
    let on_main = project.snapshot();
    project.git(&["switch", "-qc", "other"]).success();
    project.cargo(&["update", "quote"]).success();
    let on_other = project.commit_all().snapshot();
    project.git(&["switch", "-q", "main"]).success();

    project.probe(&["add", "--no-check", "."]).success();
    project.git(&["stash", "-q"]).success();
    project.git(&["switch", "-q", "other"]).success();
    assert_strips_to(&project, &on_other);
    project.git(&["switch", "-q", "main"]).success();
    project.git(&["stash", "pop", "-q"]).success();
    assert_strips_to(&project, &on_main);
}

#[test]
fn a_runtime_that_has_gone_from_this_machine_is_replaced() {
    let project = library("moved", ONE_FUNCTION);
    project.write("Cargo.toml", manifest("moved", "\n[dependencies]\n"));
    let before = project.snapshot();
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "debug-probe = { path = \"../../gone/debug-probe\" }\n",
    );
    project.probe(&["init"]).success();
    assert!(!project.read("Cargo.toml").contains("gone"));
    assert_strips_to(&project, &before);
}

#[test]
fn a_journal_of_format_1_is_still_read() {
    let project = Project::copy_of("tests/samples/journal");
    std::fs::rename(project.path("state"), project.path(".debug-probe")).unwrap();
    project
        .write("Cargo.toml", manifest("sample", ""))
        .write(LIB, "")
        .probe(&["strip"])
        .success();
    assert_eq!(
        project.read("Cargo.lock"),
        "version = 3\n\n[[package]]\nname = \"sample\"\nversion = \"0.1.0\"\n"
    );
}

#[test]
fn a_pending_plan_of_format_1_is_finished_unless_its_files_have_changed() {
    for (found, left, says) in [
        ("// before\n", "// after\n", "Recovered"),
        ("// edited\n", "// edited\n", "were dropped"),
    ] {
        let project = Project::copy_of("tests/samples/pending");
        std::fs::rename(project.path("state"), project.path(".debug-probe")).unwrap();
        project
            .write("Cargo.toml", manifest("sample", ""))
            .write(LIB, found)
            .probe(&["strip"])
            .success()
            .says(says);
        assert_eq!(project.read(LIB), left);
    }
}
