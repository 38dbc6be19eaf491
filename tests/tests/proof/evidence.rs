//! `prove` exits 0 only for a test that it saw fail and then pass, and works in its copy alone.

use debug_probe_tests::{Outcome, Project, binary, target_dir};

use crate::words;

/// The "fix" only switches off the test that fails.
fn switched_off() -> Project {
    let project = Project::package("proven");
    let features = "\n[features]\ndefault = [\"strict\"]\nstrict = []\n";
    let tests = "#[cfg(feature = \"strict\")]\n#[test]\nfn fails() { panic!() }\n\
                 #[test]\nfn passes() {}\n";
    project
        .write("Cargo.toml", project.read("Cargo.toml") + features)
        .write("src/lib.rs", "")
        .write("tests/all.rs", tests)
        .commit_all()
        .edit("Cargo.toml", "[\"strict\"]", "[]");
    project
}

/// The bug is committed, and its fix is not.
fn fixed(test: &str) -> Project {
    let project = Project::package("proven");
    project
        .write("src/lib.rs", "pub fn answer() -> u8 { 41 }\n")
        .commit_all()
        .edit("src/lib.rs", "41", "42")
        .write("tests/all.rs", test);
    project
}

#[test]
fn a_test_that_the_fix_switches_off_proves_nothing_however_quiet_the_output() {
    let project = switched_off();
    project.write_script("check", "#!/bin/sh\ncargo test --quiet --test all\n");
    for command in ["cargo test --test all -- --format terse", "./check"] {
        project
            .probe(&words(&format!("prove -- {command}")))
            .code(3)
            .says("not seen to pass");
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn retries_hide_neither_a_missing_test_nor_a_flaky_one() {
    let nextest = "-- cargo nextest run --retries 1 --test all";
    switched_off()
        .probe(&words(&format!("prove {nextest}")))
        .code(3);
    let flaky = "#[test]\nfn flaky() { assert!(std::env::var(\"NEXTEST_ATTEMPT\").unwrap() > \
                 \"1\".into()) }\n";
    let summary = fixed(flaky)
        .probe_json(&words(&format!("trials -n 2 {nextest}")))
        .summary();
    assert_eq!(summary["arms"][0]["failures"], 2, "{summary}");
}

#[test]
fn a_test_that_trials_saw_to_be_flaky_needs_repeats() {
    let project = fixed("");
    let script = "test $((${DEBUG_PROBE_TRIAL:-1} % 2)) = 0 && exit 1; grep -q 42 src/lib.rs";
    project.write("check", script);
    project.probe(&words("prove -- sh check")).success();
    project.probe(&words("trials -n 4 -- sh check"));
    project
        .probe(&words("prove -- sh check"))
        .code(3)
        .says("it failed 2 of 4 runs");
    project
        .probe(&words("prove --repeat 10 -- sh check"))
        .success();
}

#[test]
fn a_claim_does_not_turn_too_few_runs_into_chance() {
    let project = Project::with_runtime("proof-few");
    let source = "fn main() {\n    debug_probe::prelude::probe!(\"start\");\n    \
                  assert_ne!(std::env::var(\"DEBUG_PROBE_TRIAL\").unwrap(), \"1\");\n}\n";
    project.write("src/main.rs", source);
    project.probe(&words("trials -n 2 -- cargo run"));
    project
        .probe(&["claim"])
        .says("Too few runs")
        .never_says("chance");
}

#[test]
fn git_sees_the_copy_as_it_sees_the_original() {
    fixed("")
        .probe(&words("prove -- git grep -q 42 -- src"))
        .success();
}

#[test]
#[cfg(unix)]
fn a_reach_check_follows_a_pools_thread_and_writes_to_no_file_outside() {
    let outside = Project::empty();
    outside.write("shared.rs", "pub fn same(n: u8) -> u8 { n }\n");
    let before = outside.snapshot();
    let test = "#[test]\nfn pooled() {\n    let pool = std::thread::Builder::new().name(\"pool\".into());\n    \
                assert_eq!(pool.spawn(proven::answer).unwrap().join().unwrap(), 42);\n}\n";
    let project = Project::package("proven");
    let library = "mod shared;\npub fn answer() -> u8 { shared::same(41) }\n";
    project.write("src/lib.rs", library);
    std::os::unix::fs::symlink(outside.path("shared.rs"), project.path("src/shared.rs")).unwrap();
    project
        .commit_all()
        .edit("src/lib.rs", "41", "42")
        .write("tests/all.rs", test);
    let mut prove = project.command(binary());
    prove.args(words("prove --reaches same -- cargo test --test all"));
    // The runtime is already built there.
    Outcome::of(prove.env("CARGO_TARGET_DIR", target_dir().join("tmp/prove"))).success();
    outside.assert_unchanged(&before);
}

#[test]
#[cfg(unix)]
fn a_script_that_hides_cargos_output_proves_nothing_by_a_failed_build() {
    let project = fixed("#[test]\nfn new() { proven::added() }\n");
    project
        .edit("src/lib.rs", "pub fn", "pub fn added() {}\npub fn")
        .write("examples/new.rs", "fn main() { proven::added() }\n");
    let prove = |script| project.probe(&["prove", "--", "sh", "-c", script]).code(3);
    prove("cargo run --example new 2>/dev/null").says("without the fix, the build fails");
    prove("cargo test --test all >log 2>&1").says("hides which tests ran");
}

#[test]
fn neither_a_file_from_the_first_side_nor_a_new_expectation_is_a_fix() {
    let test = "#[test]\nfn warm() { std::fs::File::create_new(concat!(env!(\"CARGO_TARGET_TMPDIR\"), \
                \"/a\")).unwrap_err(); }\n\
                #[test]\nfn golden() { assert_eq!(include_str!(\"../wanted\"), \"new\") }\n";
    let project = fixed(test);
    project.write("wanted", "old").commit_all();
    project
        .write("wanted", "new")
        .edit("src/lib.rs", "42", "43");
    for (test, verdict) in [("warm", "fails_with_fix"), ("golden", "passes_without_fix")] {
        let prove = format!("prove -- cargo test --test all {test}");
        assert_eq!(
            project.probe_json(&words(&prove)).summary()["verdict"],
            verdict
        );
    }
}

#[test]
#[cfg(unix)]
fn a_step_that_fails_after_passing_tests_is_no_failing_test() {
    let script = "cargo test --test all && grep -q 42 src/lib.rs";
    fixed("#[test]\nfn passes() {}\n")
        .probe(&["prove", "--", "sh", "-c", script])
        .code(3)
        .says("none of its tests does");
}

#[test]
#[cfg(unix)]
fn a_command_that_runs_no_test_or_swallows_its_failure_is_no_trial() {
    let project = fixed("#[test]\nfn fails() { panic!() }\n");
    for (command, why) in [
        (
            words("cargo test --test all -- --thread 1"),
            "could not be started",
        ),
        (words("cargo test --test all -- --list"), "runs no test"),
        (vec!["sh", "-c", "cargo test --test all | cat"], "yet"),
    ] {
        let trials = [words("trials -n 2 --"), command].concat();
        project.probe(&trials).code(2).says(why);
    }
}
