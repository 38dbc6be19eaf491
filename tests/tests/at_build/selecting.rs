//! The flags that choose what to probe.

use debug_probe_tests::Project;
use serde_json::json;

use crate::{assert_clean, fired, probe, shop, words};

#[test]
fn a_dry_run_selects_what_add_would_and_writes_nothing() {
    let project = shop();
    project.edit("src/price.rs", "- 10", "- 20").write(
        "../panic.txt",
        "thread 'main' panicked at src/lib.rs:7:5:\n",
    );
    let before = project.snapshot();
    for selection in [
        "src/price.rs",
        "src/lib.rs:7",
        "price",
        "*::net",
        "src --skip main",
        ". --include tests",
        "--changed HEAD",
        "--from-backtrace ../panic.txt",
        "--package shop",
    ] {
        let added = project.probe_json(&words(&format!("add --dry-run {selection}")));
        let flag = if selection.starts_with("--") {
            ""
        } else {
            "--probe "
        };
        for command in ["run", "trials"] {
            let line = format!("{command} --dry-run {flag}{selection} -- cargo test");
            let lines = project.probe_json(&words(&line)).success().stdout;
            let probes = &debug_probe_tests::records(&lines)[0];
            assert_eq!(probes["reason"], "probes");
            assert_ne!(probes["probed"], json!([]), "{line}");
            assert_eq!(probes["probed"], added.summary()["probed"], "{line}");
        }
    }
    project.assert_unchanged(&before);
    assert!(!project.path("target").exists());
}

#[test]
fn a_selection_that_cannot_work_is_refused_before_the_command_starts() {
    let project = shop();
    for (flags, complaint) in [
        ("--probe shop::totl", "did you mean `shop::total`"),
        ("--probe src/nowhere.rs", "matches no function"),
        ("--probe unit", "test code"),
        ("--branches", "add `--probe SELECTOR`"),
        ("--skip net", "add `--probe SELECTOR`"),
        ("-p other", "no member of this workspace is named `other`"),
    ] {
        probe(&project, &format!("run {flags} -- touch started"))
            .code(2)
            .says(complaint);
        assert_clean(&project);
    }
    project.write("Cargo.toml", "[package");
    probe(&project, "run --probe net -- cargo test")
        .code(2)
        .says("mend the manifest");
}

#[test]
fn a_member_is_probed_from_any_folder_of_a_virtual_workspace() {
    let project = Project::empty().build_alone();
    let manifest = |name: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
    };
    let uses_core = "[dependencies]\nmy-core = { path = \"../my core\" }\n";
    project
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = [\"app\", \"my core\"]\nresolver = \"2\"\n",
        )
        .write("my core/Cargo.toml", manifest("my-core"))
        .write(
            "my core/src/lib.rs",
            "pub fn file() -> &'static str { file!() }",
        )
        .write("app/Cargo.toml", manifest("app") + uses_core)
        .write(
            "app/src/main.rs",
            "fn main() { println!(\"<{}>\", my_core::file()); }",
        );
    let run = || project.probe_in("app/src", &words("run --probe my-core -- cargo run"));
    run().success().says("<my core/src/lib.rs>");
    assert_eq!(fired(&project), ["my_core::file"]);

    project.edit("my core/src/lib.rs", "file!()", "\"edited\"");
    run().success().says("<edited>");
}
