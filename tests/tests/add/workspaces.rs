//! `add` in workspaces of several shapes, and with the flags that choose packages.

use debug_probe_tests::{binary, repository};

use super::*;

/// A virtual workspace in `folder`, whose `app` inherits a renamed, target-specific dependency on
/// its `core`.
fn virtual_workspace(project: &Project, folder: &str, prefix: &str) {
    let root = format!(
        "[workspace]\nresolver = \"2\"\nmembers = [\"crates/*\"]\n\n[workspace.dependencies]\n\
         kernel = {{ package = \"{prefix}-core\", path = \"crates/core\" }}\n"
    );
    let inherited = "\n[target.'cfg(all())'.dependencies]\nkernel.workspace = true\n";
    for (path, text) in [
        ("Cargo.toml", root),
        (
            "crates/core/Cargo.toml",
            manifest(&format!("{prefix}-core"), ""),
        ),
        ("crates/core/src/lib.rs", ONE_FUNCTION.to_owned()),
        (
            "crates/app/Cargo.toml",
            manifest(&format!("{prefix}-app"), inherited),
        ),
        (
            "crates/app/src/lib.rs",
            "pub fn two() -> u8 { kernel::one() + 1 }\n#[test]\n\
             fn adds() { assert_eq!(two(), 2); }\n"
                .to_owned(),
        ),
    ] {
        project.write(format!("{folder}/{path}"), text);
    }
}

#[test]
fn package_flags_mean_what_they_mean_in_cargo() {
    let project = Project::empty();
    virtual_workspace(&project, ".", "w");
    let select = |folder, args: &[&str]| {
        probed(project.probe_json_in(folder, &[&["add", "--dry-run"], args].concat())).join(" ")
    };
    assert_eq!(select(".", &["*"]), "w_app::two w_core::one");
    assert_eq!(select(".", &["-p", "w-core"]), "w_core::one");
    assert_eq!(
        select(".", &["--workspace", "--exclude", "*-core"]),
        "w_app::two"
    );
    assert_eq!(
        select(".", &["*", "--manifest-path", "crates/app/Cargo.toml"]),
        "w_app::two"
    );
    assert_eq!(select("crates/app/src", &["*"]), "w_app::two");
    assert_eq!(
        select("crates/app/src", &["lib.rs", "one"]),
        "w_app::two w_core::one"
    );
    refused(&project, &["add", "one", "-p", "w-app"]).says("pass `-p w-core`");
}

#[test]
fn one_of_several_workspaces_deep_in_a_repository_with_an_awkward_path() {
    let project = Project::empty();
    let folder = "my code/größe 大";
    virtual_workspace(&project, folder, "add-deep");
    virtual_workspace(&project, "neighbour", "neighbour");
    let before = project
        .write(".gitignore", "target\n")
        .commit_all()
        .snapshot();
    let app = format!("{folder}/crates/app");

    assert_eq!(
        probed(project.probe_json_in(&app, &["add", "src"])),
        ["add_deep_app::two"]
    );
    assert_eq!(
        probed(project.probe_json_in(&app, &["add", "one", "--offline"])),
        ["add_deep_core::one"]
    );
    assert!(
        project
            .changed_since(&before)
            .iter()
            .all(|path| path.starts_with(folder))
    );
    project
        .probe_json_in(
            &app,
            &[
                "run",
                "--",
                "cargo",
                "test",
                "--lib",
                "--locked",
                "--offline",
            ],
        )
        .success();
    project.probe_json_in(&app, &["verify", "--all"]).success();
    project.probe_json_in(&app, &["strip"]).success();
    std::fs::remove_dir_all(project.path(format!("{folder}/target"))).unwrap();
    assert_no_trace(&project, &before);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_runs_probed_tests() {
    let project = Project::empty();
    virtual_workspace(&project, ".", "add-nextest");
    project.probe(&["add", "--no-check", "."]).success();
    project
        .probe(&["run", "--", "cargo", "nextest", "run"])
        .success();
    project.probe(&["verify", "--all"]).success().says("adds");
}

#[test]
fn a_member_in_a_submodule() {
    let member = library("inner", ONE_FUNCTION);
    member.commit_all();
    let project = Project::empty();
    project
        .write(
            "Cargo.toml",
            "[workspace]\nresolver = \"2\"\nmembers = [\"inner\"]\n",
        )
        .write(".gitignore", "/target\n")
        .commit_all();
    project.add_submodule(member.root(), "inner");
    let before = project
        .commit_all()
        .edit("inner/src/lib.rs", "pub fn", "fn new() {}\npub fn")
        .snapshot();
    assert_eq!(
        probed(project.probe_json(&["add", "--no-check", "--changed"])),
        ["inner::new"]
    );
    assert_strips_to(&project, &before);
}

#[test]
fn the_users_own_entry_for_the_runtime_is_used_under_its_name_and_then_removed() {
    let project = Project::empty();
    let root =
        "[workspace]\nresolver = \"2\"\nmembers = [\"a\", \"b\"]\n[workspace.dependencies]\n";
    project
        .write("Cargo.toml", root)
        .write("a/Cargo.toml", manifest("add-renamed", "[dependencies]\n"));
    project
        .write("b/Cargo.toml", manifest("add-sibling", ""))
        .write("a/src/lib.rs", ONE_FUNCTION)
        .write("b/src/lib.rs", ONE_FUNCTION);
    project.cargo(&["generate-lockfile"]).success();
    let before = project.snapshot();
    let runtime = repository().join("debug-probe");
    project.write(
        "Cargo.toml",
        format!(
            "{root}dp = {{ package = \"debug-probe\", path = '{}' }}\n",
            runtime.display()
        ),
    );
    project.write(
        "a/Cargo.toml",
        project.read("a/Cargo.toml") + "dp.workspace = true\n",
    );

    assert_eq!(
        probed(project.probe_json(&["add", "one"])),
        ["add_renamed::one", "add_sibling::one"]
    );
    assert!(
        project
            .read("a/src/lib.rs")
            .starts_with("#[dp::probe(crate = dp)] ")
    );
    assert_strips_to(&project, &before);
}

#[test]
fn locked_is_refused_only_while_the_dependency_is_missing() {
    let project = library("pinned", &format!("{ONE_FUNCTION}fn two() {{}}\n"));
    project.cargo(&["generate-lockfile"]).success();
    refused(&project, &["add", "one", "--locked"]).says("run this once without `--locked`");
    project.probe(&["add", "--no-check", "one"]).success();
    project
        .probe(&["add", "--no-check", "two", "--locked"])
        .success();
}

#[test]
fn offline_with_an_empty_cache_says_what_is_missing() {
    let project = library("unplugged", ONE_FUNCTION);
    let before = project.snapshot();
    let mut add = project.command(binary());
    add.args(["add", ".", "--offline"])
        .env("CARGO_HOME", project.root().with_file_name("home"));
    Outcome::of(&mut add)
        .code(2)
        .says("run this command once with the network");
    assert_no_trace(&project, &before);
}

#[test]
fn vendored_sources_are_told_the_command_that_adds_what_the_macros_need() {
    let project = library("vendored", ONE_FUNCTION);
    project
        .write(
            "Cargo.toml",
            manifest("vendored", "[dependencies]\nitoa = \"1\"\n"),
        )
        .cargo(&["vendor"])
        .success();
    project.write(
        ".cargo/config.toml",
        "[source.crates-io]\nreplace-with = \"kept\"\n[source.kept]\ndirectory = \"vendor\"\n",
    );
    let help = refused(&project, &["add", "--no-check", "."])
        .says("cargo vendor --sync '")
        .stderr;
    project
        .cargo(&["vendor", "--sync", help.rsplit('\'').nth(1).unwrap()])
        .success();
    let before = project.snapshot();
    project.probe(&["add", "--no-check", "."]).success();
    assert_strips_to(&project, &before);
}
