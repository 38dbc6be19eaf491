//! Probes in source files and manifests.

use debug_probe_tests::listed;

use super::*;

#[test]
fn strip_keeps_a_fix_made_inside_a_probed_function() {
    let project = committed("strip-fix");
    project.probe(&["add", "--no-check", LIB]).success();
    project.edit(
        LIB,
        "    1\n",
        "    probe!(\"seen\", n = 1);\n    2 // the fix\n",
    );
    let kinds: Vec<_> = leftovers(&project, &[])
        .iter()
        .map(|it| it.split(' ').nth(1).unwrap().to_owned())
        .collect();
    assert_eq!(
        kinds,
        ["attribute", "macro", "dependency", "dependency", "state"]
    );

    project.probe(&["strip"]).success().says("removed 2 probes");
    assert_eq!(
        project.read(LIB),
        "pub fn one() -> u8 {\n    2 // the fix\n}\n"
    );
    assert_eq!(
        project
            .git(&["status", "--porcelain", "--ignored", ":!target"])
            .stdout,
        " M src/lib.rs\n"
    );
    project.probe(&["check"]).success().says("clean");
    project
        .probe(&["strip"])
        .success()
        .says("nothing to remove");
}

#[test]
fn hand_written_probes_compile_before_and_the_rest_compiles_after() {
    let project = Project::with_runtime("strip-by-hand");
    let main = r#"#![deny(warnings)]
use debug_probe::{prelude::probe as note, probe};
mod child;
macro_rules! seen { ($e:expr) => { note!("macro", v = $e) }; }
fn debug_bug(event: &str, n: u8) {
    let _ = (event, n);
}
#[cfg_attr(debug_assertions, probe(skip(n)), inline)]
fn pick(n: u8) -> u8 {
    match n { 0 => probe!("zero"), _ => println!("work") }
    #[cfg(debug_assertions)]
    note!(
        "multi",
        n,
    );
    debug_bug("pick", n);
    let () = seen!(n);
    n + child::one()
}
fn main() {
    println!("{}", pick(0) + pick(1));
}
"#;
    project.write("src/main.rs", main).write(
        "src/child.rs",
        "pub fn one() -> u8 {\n    crate::debug_bug(\"one\", 1);\n    1\n}\n",
    );
    let with_probes = project.cargo(&["run", "-q"]).success().stdout;
    project
        .probe(&["strip"])
        .success()
        .says("debug-difficult-bug.jsonl");
    assert_eq!(
        project.cargo(&["run", "-q", "--locked"]).success().stdout,
        with_probes
    );
    assert!(project.read("src/main.rs").contains("0 => (),"));
    assert_eq!(leftovers(&project, &[]), [""; 0]);
    assert!(
        !project.read("Cargo.toml").contains("debug-probe")
            && !project.read("Cargo.lock").contains("syn")
    );
}

#[test]
fn the_archived_patch_puts_hand_written_probes_back() {
    let project = committed("strip-back");
    project.write(LIB, PROBED);
    let hunt = archived(&project, &[]);
    assert_eq!(project.read(LIB), PLAIN);
    project
        .git(&["apply", hunt.join("probes.diff").to_str().unwrap()])
        .success();
    assert_eq!(project.read(LIB), PROBED);
}

#[test]
fn a_probe_with_an_effect_is_left_and_named_until_forced() {
    let project = Project::with_runtime("strip-effect");
    let effect = "#[debug_probe::probe] fn f(queue: &mut Vec<u8>) {\n    \
                  probe!(\"x\", v = queue.pop());\n}\n";
    project.write(LIB, format!("{effect}{PROBED}"));
    project
        .probe(&["strip"])
        .code(1)
        .says("src/lib.rs:2:5")
        .says("`v = queue.pop()` has an effect")
        .says("--force");
    assert_eq!(project.read(LIB), format!("{effect}{PLAIN}"));
    assert!(project.read("Cargo.toml").contains("debug-probe"));

    project.probe(&["strip", "--force"]).success();
    assert_eq!(
        project.read(LIB),
        format!("fn f(queue: &mut Vec<u8>) {{\n}}\n{PLAIN}")
    );
    assert_eq!(leftovers(&project, &[]), [""; 0]);
}

#[test]
fn what_only_the_helper_used_is_named_and_kept() {
    let project = Project::package("strip-unused");
    let manifest = project.read("Cargo.toml")
        + "[dependencies]\nchrono = \"0.4\"\nserde_json = \"1\"\nregex = \"1\"\nidle = \"1\"\n";
    let imports = "use chrono::Utc;\nuse std::io::Write;\n";
    let helper = "\nfn debug_bug(e: &str) {\n    writeln!(out(), \"{}\", \
                  serde_json::json!([Utc::now(), regex::escape(e)]));\n}\n";
    project
        .write("Cargo.toml", &manifest)
        .write(LIB, format!("{imports}{helper}"))
        .write("src/a.rs", "use regex::Regex;\n");

    let summary = project.probe_json(&["strip"]).success().summary();
    assert_eq!(
        listed(&summary, "unused_dependencies", "name"),
        ["chrono", "serde_json"]
    );
    assert_eq!(listed(&summary, "unused_imports", "name"), ["Utc", "Write"]);
    assert_eq!(
        (project.read("Cargo.toml"), project.read(LIB)),
        (manifest, imports.to_owned())
    );
}

#[test]
fn the_helpers_own_constants_and_functions_are_named_with_what_they_use() {
    let project = Project::package("strip-support");
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[dependencies]\nchrono = \"0.4\"\n",
    );
    let support = "use std::sync::Mutex;\nstatic LOCK: Mutex<()> = Mutex::new(());\n\
                   const FORMAT: &str = \"%+\";\n\
                   fn now() -> String { chrono::Utc::now().format(FORMAT).to_string() }\n\
                   fn shared() {}\nfn idle() {}\npub fn api() { shared() }\n";
    project.write(
        LIB,
        format!(
            "{support}fn debug_bug(e: &str) {{ let _g = LOCK.lock(); now(); shared(); api() }}\n"
        ),
    );

    let summary = project
        .probe_json(&["strip", "--workspace"])
        .success()
        .summary();
    assert_eq!(
        listed(&summary, "unused_items", "name"),
        ["LOCK", "now", "FORMAT"]
    );
    assert_eq!(
        [
            listed(&summary, "unused_imports", "name"),
            listed(&summary, "unused_dependencies", "name")
        ],
        [["Mutex"], ["chrono"]]
    );
    assert_eq!(project.read(LIB), support);
    assert_eq!(leftovers(&project, &["--workspace"]), [""; 0]);
}

#[test]
fn somebody_elses_probe_macro_is_no_leftover() {
    let project = committed("strip-theirs");
    project.write(
        LIB,
        "#[macro_use]\nmod macros;\nmod user;\n// #[debug_probe::probe]\n",
    );
    project
        .write("src/macros.rs", "macro_rules! probe { ($e:expr) => {} }\n")
        .commit_all();
    project.write(
        "src/user.rs",
        "fn f() {\n    probe!(\"debug_bug(1)\");\n}\n",
    );
    project.git(&["add", "-A"]).success();
    let before = project.snapshot();
    assert_eq!(
        [leftovers(&project, &[]), leftovers(&project, &["--staged"])].concat(),
        [""; 0]
    );
    project.probe(&["strip"]).success();
    project.assert_unchanged(&before);
}

#[test]
fn an_import_in_one_file_and_a_renamed_dependency_reach_the_others() {
    let project = Project::package("strip-renamed");
    let manifest = project.read("Cargo.toml") + "[dependencies]\n";
    project.write(
        "Cargo.toml",
        format!("{manifest}my-dp = {{ package = \"debug-probe\", path = \"../dp\" }}\n"),
    );
    project
        .write(LIB, "pub use my_dp::prelude::*;\nmod a;\n")
        .write("src/a.rs", "use crate::*;\nfn f() { probe!(\"a\"); }\n");
    assert_eq!(
        leftovers(&project, &[]),
        [
            "src/a.rs:2 macro",
            "src/lib.rs:1 import",
            "Cargo.toml:6 dependency"
        ]
    );
    project.probe(&["strip"]).success();
    assert_eq!(
        [LIB, "src/a.rs", "Cargo.toml"].map(|path| project.read(path)),
        ["mod a;\n", "use crate::*;\nfn f() { }\n", &manifest]
    );
}

#[test]
fn allowed_probes_stay_with_the_dependency_that_they_need() {
    let project = Project::with_runtime("strip-allowed");
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "\n[workspace.metadata.debug-probe]\nallow = [\"examples\"]\n",
    );
    project.write(
        "Cargo.lock",
        "version = 4\n\n[[package]]\nname = \"debug-probe\"\nversion = \"0.1.0\"\n",
    );
    project
        .write("examples/demo.rs", PROBED)
        .write("examples/debug-demo.jsonl", LOG)
        .write(LIB, PLAIN);
    let before = project.snapshot();
    project.write(LIB, PROBED).git(&["init", "-q"]).success();
    project.git(&["add", "-A"]).success();
    for flags in [&[][..], &["--staged"]] {
        assert_eq!(
            leftovers(&project, flags),
            ["src/lib.rs:1 attribute", "src/lib.rs:2 macro"]
        );
    }
    project
        .probe(&["strip"])
        .success()
        .says("the index still holds probes");
    project.assert_unchanged(&before);
}

#[test]
fn a_dry_run_prints_the_patch_that_strip_would_apply() {
    let project = Project::with_runtime("strip-dry");
    project
        .write(LIB, PROBED)
        .commit_all()
        .write("debug-a.jsonl", EVENTS);
    let before = project.snapshot();
    let patch = project
        .probe(&["strip", "--dry-run"])
        .success()
        .says("would remove 1 log")
        .stdout;
    project.assert_unchanged(&before);
    assert!(!project.path("target").exists());
    project
        .write("../patch", patch)
        .git(&["apply", "../patch"])
        .success();
    assert_eq!(leftovers(&project, &[]), ["debug-a.jsonl:1 log"]);
}

#[test]
fn check_shows_a_bounded_number_of_snippets_and_the_command_that_mends_them() {
    let project = Project::package("strip-many");
    project
        .write(LIB, format!("/* \u{1b}[2J大 */ {}", PROBED.repeat(40)))
        .write("debug-a.jsonl", EVENTS);
    let outcome = project
        .probe(&["check"])
        .code(1)
        .says("81 leftovers")
        .says("--> src/lib.rs:2:5")
        .says("^^^^^^^^^^^^^");
    let outcome = outcome
        .says("debug-a.jsonl")
        .says("run `cargo debug-probe strip`")
        .says("--limit 0");
    assert_eq!(outcome.stdout.matches("error: leftover").count(), 10);
    assert_eq!(
        project
            .probe(&["check", "--limit", "0"])
            .stdout
            .matches("error: leftover")
            .count(),
        81
    );
    project
        .probe(&["check", "--color", "always"])
        .never_says("\u{1b}[2J");
}

#[test]
fn the_runtime_that_a_handoff_patch_brought_goes_too() {
    let project = committed("strip-handoff");
    let before = project.snapshot();
    project
        .write(".debug-probe-runtime/debug-probe/src/lib.rs", PROBED)
        .git(&["add", "-A"])
        .success();
    for flags in [&[][..], &["--staged"]] {
        assert_eq!(leftovers(&project, flags), [".debug-probe-runtime:1 state"]);
        project.probe(&[&["strip"], flags].concat()).success();
        assert_eq!(leftovers(&project, flags), [""; 0]);
    }
    project.assert_unchanged(&before);
}
