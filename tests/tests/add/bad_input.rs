//! Each of these gets an error that names the cause, exit code 2, and an unchanged tree.

use super::*;

#[test]
fn no_manifest_or_a_broken_one() {
    let project = Project::empty();
    refused(&project, &["add", "."]).says("could not find `Cargo.toml`");
    project.write("Cargo.toml", "[package\n");
    refused(&project, &["init"])
        .says("cargo cannot read this workspace")
        .says("Cargo.toml:1");
}

#[test]
fn a_selected_file_that_does_not_parse_or_is_not_utf8() {
    let project = library("unreadable", "mod half;\nmod latin;\nfn fine() {}\n");
    project
        .write("src/half.rs", "\nfn half( {\n")
        .write("src/latin.rs", b"// gr\xf6\xdfe\nfn f() {}\n");
    refused(&project, &["add", "src/lib.rs", "src/half.rs"])
        .says("`src/half.rs` does not parse: line 2");
    refused(&project, &["add", "latin"]).says("`src/latin.rs` is not UTF-8");
    refused(&project, &["add", "absent"]).says("note: `src/half.rs` does not parse");
    project.write("tests/odd.rs", "impl !Odd {}");
    refused(&project, &["add", "tests"]).says("`tests/odd.rs` does not parse");
    let skipping = [
        "add",
        "--dry-run",
        ".",
        "--skip",
        "half",
        "--skip",
        "src/latin.rs",
    ];
    assert_eq!(probed(project.probe_json(&skipping)), ["unreadable::fine"]);
}

#[test]
fn a_read_only_file() {
    for file in [LIB, "Cargo.toml", "Cargo.lock"] {
        let project = library("frozen", ONE_FUNCTION);
        project.cargo(&["generate-lockfile"]).success();
        let mut permissions = project.path(file).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(project.path(file), permissions).unwrap();
        refused(&project, &["add", "."]).says(&format!("`{file}` is read-only"));
    }
}

#[test]
fn a_second_copy_running() {
    let project = library("busy", ONE_FUNCTION);
    project
        .write(".debug-probe/.gitignore", "*\n")
        .write(".debug-probe/lock", "");
    let lock = std::fs::File::open(project.path(".debug-probe/lock")).unwrap();
    lock.lock().unwrap();
    let before = project.snapshot();
    project
        .probe(&["add", "."])
        .code(2)
        .says("another `cargo debug-probe` is editing");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn an_unknown_package_or_a_bad_glob() {
    let project = library("only", ONE_FUNCTION);
    refused(&project, &["add", "one", "-p", "other"]).says("the members are `only`");
    refused(&project, &["add", "{one"]).says("is not a glob");
}

#[test]
fn a_dependency_entry_that_ours_cannot_stand_beside() {
    let project = library("taken", ONE_FUNCTION);
    for (entry, says) in [
        ("package = \"itoa\"", "calls another crate"),
        ("optional = true", "only in some builds"),
    ] {
        project.write(
            "Cargo.toml",
            manifest(
                "taken",
                &format!("[dependencies]\ndebug-probe = {{ version = \"1\", {entry} }}\n"),
            ),
        );
        refused(&project, &["add", "."]).says(says);
    }
}

#[cfg(unix)]
#[test]
fn a_toolchain_older_than_the_runtime_needs() {
    let project = library("dated", ONE_FUNCTION);
    project.write_script(
        "../rustc",
        "#!/bin/sh\n[ \"$1\" = -V ] && exec echo 'rustc 1.63.0 (0000000 2022-08-08)'\n\
         exec rustc \"$@\"\n",
    );
    let before = project.snapshot();
    let mut add = project.command(debug_probe_tests::binary());
    Outcome::of(
        add.args(["add", "."])
            .env("RUSTC", project.path("../rustc")),
    )
    .code(2)
    .says("builds with Rust 1.63.0");
    assert_no_trace(&project, &before);
}
