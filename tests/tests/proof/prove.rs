//! `prove`: its verdicts, how it tells the test from the fix, and what it leaves alone.

use debug_probe_tests::Project;
use serde_json::json;

use crate::words;

const BUG: &str = "pub fn double(n: u32) -> u32 {\n    n + 2\n}\n";
const FIXED: &str = "pub fn double(n: u32) -> u32 {\n    n * 2\n}\n";
const PROVE: &str = "prove -- cargo test --lib doubles";

fn test_of(body: &str) -> String {
    format!(
        "\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn doubles() {{\n        {body}\n    }}\n\
         }}\n"
    )
}

/// The bug is committed, and the fix and this test are not.
fn fixed_with(body: &str) -> Project {
    let project = Project::package("proven");
    project
        .write("src/lib.rs", BUG)
        .commit_all()
        .write("src/lib.rs", FIXED.to_owned() + &test_of(body));
    project
}

/// A project whose test is a script, for behaviour that does not depend on cargo.
fn scripted(script: &str) -> Project {
    let project = fixed_with("");
    project.write(
        "repro.sh",
        format!("fixed() {{ grep -q 'n \\* 2' src/lib.rs; }}\n{script}\n"),
    );
    project
}

#[test]
fn a_test_beside_its_fix_is_proven_without_probes_and_nothing_of_the_user_s_is_touched() {
    let project = fixed_with("assert_eq!(super::double(5), 10);");
    project
        .write("notes.txt", "stashed")
        .git(&["stash", "-q", "-u", "--", "notes.txt"])
        .success();
    project.git(&["add", "src/lib.rs"]).success();
    // The package lacks our dependency, so neither side builds unless these probes are removed.
    project
        .edit("src/lib.rs", "pub fn", "#[debug_probe::probe] pub fn")
        .edit("src/lib.rs", "n * 2", "probe!(\"n\", n);\n    n * 2");
    let git_state = || {
        [".git/index", ".git/logs/refs/stash", ".git/HEAD"]
            .map(|file| std::fs::read(project.path(file)).unwrap())
    };
    let tree = project.snapshot();
    let git = git_state();

    let summary = project.probe_json(&words(PROVE)).success().summary();

    assert_eq!(summary["verdict"], "proven");
    assert_eq!(
        summary["files"],
        json!([{"path": "src/lib.rs", "part": "both"}])
    );
    assert_eq!(
        summary["without_fix"]["failed_tests"],
        json!(["tests::doubles"])
    );
    assert!(
        summary["without_fix"]["output"]
            .as_str()
            .unwrap()
            .contains("left: 7")
    );
    project.assert_unchanged(&tree);
    assert!(git == git_state());

    // Cargo goes by file times, and must not take the last build for this code, which is older.
    project.edit("src/lib.rs", "n * 2", "n * 3");
    let file = std::fs::File::options()
        .write(true)
        .open(project.path("src/lib.rs"))
        .unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    project
        .probe(&words(PROVE))
        .code(1)
        .says("not proven: the test fails with the fix")
        .says("left: 15");
}

#[test]
fn a_test_that_passes_without_the_fix_is_reported_as_such() {
    let project = fixed_with("assert_eq!(super::double(2), 4);");
    project
        .probe(&words(PROVE))
        .code(1)
        .says("not proven: the test passes without the fix");
    let report = project.probe_json(&["report"]).success().summary();
    assert_eq!(report["checklist"][1]["state"], "failed");
    assert!(crate::section(&report, "Still unknown").contains("the test passes without the fix"));
}

#[test]
fn a_failed_build_or_a_filter_that_matches_nothing_is_inconclusive() {
    let project = fixed_with("assert_eq!(super::double(5), super::TEN);");
    project.edit("src/lib.rs", "pub fn", "pub const TEN: u32 = 10;\npub fn");
    project
        .probe(&words(PROVE))
        .code(3)
        .says("without the fix, the build fails")
        .says("--test PATH");
    project.edit("src/lib.rs", "super::TEN", "10");
    project
        .probe(&words("prove -- cargo test --lib misspelt"))
        .code(3)
        .says("the command runs no test");
}

#[test]
fn a_new_input_file_is_not_taken_out_to_fake_a_failure() {
    let project = fixed_with("assert!(std::fs::read(\"input.txt\").is_ok());");
    project
        .write("input.txt", "5")
        .probe(&words(PROVE))
        .code(1)
        .says("the test passes without the fix");
}

#[test]
fn a_committed_fix_needs_a_base_and_a_doctest_is_a_test() {
    let project = Project::package("documented");
    project.write("src/lib.rs", BUG).commit_all();
    project
        .write(
            "src/lib.rs",
            format!("/// ```\n/// assert_eq!(documented::double(5), 10);\n/// ```\n{FIXED}"),
        )
        .commit_all();
    project
        .probe(&words("prove -- cargo test --doc"))
        .code(2)
        .says("there is no fix to take out")
        .says("--base");
    project
        .probe(&words("prove --base HEAD~1 -- cargo test --doc"))
        .success()
        .says("fails: src/lib.rs - double");
}

#[test]
fn a_path_dependency_and_a_cargo_config_outside_the_repository_still_apply() {
    let project = Project::empty();
    let manifest = |name: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
    };
    project
        .write(".cargo/config.toml", "[env]\nFIVE = \"5\"\n")
        .write("ten/Cargo.toml", manifest("ten"))
        .write("ten/src/lib.rs", "pub const TEN: u32 = 10;\n")
        .write("the repo/größe/Cargo.toml", manifest("nested"))
        .write("the repo/größe/src/lib.rs", BUG)
        .write("the repo/.gitignore", "local.txt\n");
    for step in ["init -q", "add -A", "commit -qm Start"] {
        project
            .git(&[&["-C", "the repo"], &words(step)[..]].concat())
            .success();
    }
    let test = "#[test] fn t() { assert_eq!(nested::double(env!(\"FIVE\").parse().unwrap()), \
                ten::TEN, include_str!(\"../local.txt\")); }";
    project
        .write(
            "the repo/größe/Cargo.toml",
            manifest("nested") + "[dev-dependencies]\nten = { path = \"../../ten\" }\n",
        )
        .write("the repo/größe/src/lib.rs", FIXED)
        .write("the repo/größe/local.txt", "ignored, but needed")
        .write("the repo/größe/tests/it.rs", test);
    let manifest_path = project.path("the repo/größe/Cargo.toml");
    let command = [
        "prove",
        "--",
        "cargo",
        "test",
        "--test",
        "it",
        "--manifest-path",
        manifest_path.to_str().unwrap(),
    ];

    let summary = project
        .probe_json_in("the repo/größe/src", &command)
        .success()
        .summary();

    let parts = [
        ("Cargo.toml", "test"),
        ("src/lib.rs", "fix"),
        ("tests/it.rs", "test"),
    ];
    assert_eq!(
        summary["files"],
        json!(parts.map(|(path, part)| json!({"path": path, "part": part})))
    );
}

#[test]
fn flags_overrule_what_counts_as_the_fix() {
    let project = fixed_with("");
    project
        .write("tests/oracle.txt", "10\n")
        .write("helper.rs", "fn help() {}\n");
    let parts = |flags: &str| {
        let summary = project
            .probe_json(&words(&format!("prove --dry-run {flags} -- false")))
            .success()
            .summary();
        summary["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file["part"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(parts("-q"), ["fix", "both", "test"]);
    assert_eq!(
        parts("--fix tests --test *.rs --test ./tests/oracle.txt"),
        ["test", "test", "fix"]
    );
    project
        .probe(&words("prove --dry-run -- false"))
        .success()
        .says("-    n + 2\n+    n * 2");
    project
        .probe(&words("prove --test nowhere -- false"))
        .code(2)
        .says("matches no changed file");
    project
        .probe(&words("prove --reaches doubel -- false"))
        .code(2)
        .says("double");
    project
        .probe(&words("prove -- target/debug/app"))
        .code(2)
        .says("is already built");
    Project::package("loose")
        .write("src/lib.rs", "")
        .probe(&words(PROVE))
        .code(2)
        .says("needs git");
}

#[cfg(unix)]
#[test]
fn a_hang_is_a_failure_and_a_missing_program_is_not() {
    scripted("fixed || sleep 60")
        .probe(&words("prove --timeout 3s -- sh repro.sh"))
        .success()
        .says("hangs");
    scripted("fixed || no-such-program-here")
        .probe(&words("prove -- sh repro.sh"))
        .code(3);
}

#[cfg(unix)]
#[test]
fn what_one_side_writes_reaches_neither_the_other_nor_the_user() {
    let project = scripted("test -e seen && exit 0; touch seen; git stash -q; git add -A; exit 1");
    let tree = project.snapshot();
    let index = std::fs::read(project.path(".git/index")).unwrap();
    let summary = project
        .probe_json(&words("prove -- sh repro.sh"))
        .code(1)
        .summary();
    assert_eq!(summary["verdict"], "fails_with_fix");
    project.assert_unchanged(&tree);
    assert!(index == std::fs::read(project.path(".git/index")).unwrap());
}

#[cfg(unix)]
#[test]
fn a_test_that_fails_sometimes_must_do_so_more_often_than_chance() {
    let every = |n| {
        scripted(&format!(
            "echo >> count; fixed || test $(($(wc -l < count) % {n})) != 0"
        ))
    };
    every(10)
        .probe(&words("prove -n 20 -- sh repro.sh"))
        .code(3)
        .says("too rarely without the fix")
        .says("2 of 20");
    every(2)
        .probe(&words("prove -n 20 -- sh repro.sh"))
        .success()
        .says("fails in 10 of 20 runs");
}

#[test]
fn a_failing_test_that_the_fix_only_hides_is_not_proof() {
    let project = Project::package("hidden");
    let tests = "#[test] fn fine() {}\n#[cfg(not(feature = \"off\"))] #[test] \
                 fn doubles() { assert_eq!(double(5), 10); }\n";
    project
        .write("src/lib.rs", BUG.to_owned() + tests)
        .commit_all();
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[features]\ndefault = [\"off\"]\noff = []\n",
    );
    project
        .probe(&words("prove -- cargo test --lib"))
        .code(3)
        .says("the test that failed before is not run");
}

#[cfg(unix)]
#[test]
fn a_fix_in_a_submodule_and_a_file_that_became_a_folder_are_taken_back() {
    let inner = Project::empty();
    inner.write("rule.txt", "old\n").commit_all();
    let project = Project::package("outer");
    project
        .write("src/lib.rs", "")
        .write("shape", "file\n")
        .commit_all();
    project.add_submodule(inner.root(), "inner");
    project.commit_all();
    std::fs::remove_file(project.path("shape")).unwrap();
    project
        .write("shape/inside.txt", "folder\n")
        .write("inner/rule.txt", "new\n");
    let script =
        "cat inner/rule.txt; cat shape || cat shape/inside.txt; grep -q new inner/rule.txt";
    let summary = project
        .probe_json(&["prove", "--", "sh", "-c", script])
        .success()
        .summary();
    assert_eq!(summary["without_fix"]["output"], "old\nfile");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_can_run_the_test() {
    let project = fixed_with("assert_eq!(super::double(5), 10);");
    let summary = project
        .probe_json(&words("prove -- cargo nextest run doubles"))
        .success()
        .summary();
    assert_eq!(
        summary["without_fix"]["failed_tests"],
        json!(["tests::doubles"])
    );
    project
        .probe(&words("prove -- cargo nextest run misspelt"))
        .code(3)
        .says("the command runs no test");
}

#[cfg(unix)]
#[test]
fn reaches_is_looked_up_in_the_copy_from_the_user_s_folder_and_without_warnings() {
    let project = Project::package("proven");
    project
        .write(
            "src/lib.rs",
            format!("mod broken;\n{BUG}pub const fn one() {{}}\n"),
        )
        .write("src/broken.rs", "fn (")
        .commit_all()
        .edit("src/lib.rs", "n + 2", "n * 2");
    let prove =
        |selector: &str| project.probe_in("src", &["prove", "--reaches", selector, "--", "false"]);

    let absolute = project.path("src/lib.rs");
    for selector in ["double", "lib.rs", absolute.to_str().unwrap()] {
        prove(selector)
            .code(1)
            .says("fails with the fix")
            .never_says("warning");
    }
    prove("one")
        .code(2)
        .says("`proven::one` takes no probe: a `const fn` cannot write a log")
        .says("name a function that it calls");
    prove("broken.rs")
        .code(2)
        .says("in the code without the fix: `src/broken.rs` does not parse")
        .says("mend the file");
}
