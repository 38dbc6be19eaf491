//! A hunt leaves the user's manifests, versions, lints and folders working as they did.

use debug_probe_tests::{Outcome, Project, binary};

use crate::{LIB, ONE_FUNCTION, assert_strips_to, library, manifest, refused};

#[test]
fn a_line_typed_at_the_end_of_a_wired_manifest_survives() {
    let project = Project::empty();
    let root = "[workspace]\nresolver = \"2\"\nmembers = [\"inner\"]\n";
    project
        .write("Cargo.toml", root)
        .write("inner/Cargo.toml", manifest("add-typed", ""))
        .write("inner/src/lib.rs", ONE_FUNCTION);
    project.probe(&["add", "one", "--no-check"]).success();
    let line = "default-members = [\"inner\"]\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + line);
    project.probe(&["strip"]).success();
    assert_eq!(project.read("Cargo.toml"), root.to_owned() + line);
}

#[test]
fn a_lockfile_keeps_its_line_ends_during_the_hunt() {
    let project = library("add-crlf-lock", ONE_FUNCTION);
    project.cargo(&["generate-lockfile"]).success();
    let crlf = project.read("Cargo.lock").replace('\n', "\r\n");
    let before = project.write("Cargo.lock", crlf).snapshot();
    project.probe(&["add", "one", "--no-check"]).success();
    let locked = project.read("Cargo.lock");
    assert!(locked.contains("debug-probe"));
    assert_eq!(locked.matches('\n').count(), locked.matches("\r\n").count());
    assert_strips_to(&project, &before);
}

#[test]
fn a_lockfile_that_the_configuration_moves_is_restored() {
    let project = library("add-moved-lock", ONE_FUNCTION);
    project.cargo(&["generate-lockfile"]).success();
    let plain = project.read("Cargo.lock");
    project.probe(&["init"]).success();
    // A cargo that knows the setting would have written this.
    project.write("locks/Cargo.lock", project.read("Cargo.lock"));
    let setting = "[resolver]\nlockfile-path = \"locks/Cargo.lock\"\n";
    project.write(".cargo/config.toml", setting);
    project.probe(&["strip"]).success();
    assert_eq!(project.read("locks/Cargo.lock"), plain);
}

#[test]
fn a_members_glob_never_meets_our_state_folder() {
    let project = Project::empty();
    let root = "[workspace]\nresolver = \"2\"\nmembers = [\"*\"]\nexclude = [\"target\"]\n";
    project
        .write("Cargo.toml", root)
        .write("inner/Cargo.toml", manifest("add-globbed", ""))
        .write("inner/src/lib.rs", ONE_FUNCTION);
    let before = project.snapshot();
    project.probe(&["add", "one", "--no-check"]).success();
    project
        .probe(&["run", "--", "cargo", "metadata", "--no-deps"])
        .success();
    project.probe(&["status"]).says("run-1");
    assert_strips_to(&project, &before);
}

#[test]
fn a_target_directory_that_we_create_is_tagged_as_cargo_would() {
    let project = library("add-tagged", ONE_FUNCTION);
    project.probe(&["run", "--", "true"]).success();
    let tag = project.read("target/CACHEDIR.TAG");
    assert!(tag.starts_with("Signature: 8a477f597d28d172789f06886806bc55"));
}

#[test]
fn no_lint_of_the_users_stops_the_runtime_from_building() {
    let project = library("add-lints", "//! A.\n/// One.\npub fn one() {}\n").build_in("lints");
    let help = Outcome::of(project.command("rustc").args(["-W", "help"])).stdout;
    let mut flags = "-Awarnings -Aunknown-lints".to_owned();
    for line in help.lines() {
        // The second of these judges how the probed package uses its dependencies.
        if let [lint, "allow", ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && lint != "unused-crate-dependencies"
        {
            flags += &format!(" -D{lint}");
        }
    }
    assert!(flags.contains("-Dunreachable-pub"), "{flags}");
    let mut add = project.command(binary());
    Outcome::of(add.args(["add", "one"]).env("RUSTFLAGS", flags))
        .success()
        .never_says("warning");
    assert!(project.read(LIB).contains("probe]"));
}

#[test]
fn cargo_fmt_leaves_the_runtime_alone() {
    let project = library("add-formatted", ONE_FUNCTION);
    project.probe(&["init"]).success();
    project.write("rustfmt.toml", "max_width = 40\n");
    project.cargo(&["fmt", "--all", "--check"]).success();
}

#[test]
fn source_that_nests_past_the_limit_is_refused() {
    let depth = 20_000;
    let deep = format!("fn f() {{ {}{} }}", "[".repeat(depth), "]".repeat(depth));
    refused(&library("add-deep", &deep), &["add", LIB]).says("nests deeper than the limit");
}

#[test]
fn cargo_fix_mends_the_users_code_under_a_probe() {
    let source = "pub fn half(n: Option<u8>) -> Option<u8> { let n = (n?); Some(n / 2) }\n";
    let project = library("add-fixed", source);
    project
        .probe(&["add", "half", "--branches", "--no-check"])
        .success();
    project.cargo(&["fix", "--allow-no-vcs"]).success();
    project.probe(&["strip"]).success();
    assert_eq!(
        project.read(LIB).replace(" ;", ";"),
        source.replace("(n?)", "n?")
    );
}
