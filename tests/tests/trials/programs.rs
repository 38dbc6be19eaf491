//! Real programs, built by cargo.

use debug_probe_tests::{Outcome, Project, binary};
use serde_json::json;

use crate::project;

#[test]
fn a_real_lost_update_is_named_by_its_ordering_and_its_runs_are_ready_for_diff() {
    let project = Project::copy_of("examples/lost-update");
    // Another test builds the example too, and packages of one name share a build.
    project.edit("Cargo.toml", "name = \"lost-update\"", "name = \"tellers\"");
    project.edit("src/main.rs", "lost_update::", "tellers::");
    project
        .probe(&["add", "src", "--branches", "--state", "--no-check"])
        .success();
    project.probe(&["run", "--", "cargo", "build"]).success();
    let summary = project
        .probe_json(&[
            "trials",
            "-n",
            "80",
            "--",
            "target/debug-probe/build/debug/tellers",
        ])
        .code(1)
        .summary();
    let top = &summary["suspects"][0];
    assert_eq!(
        (&top["function"], &top["kind"]),
        (
            &json!("tellers::account::Account::deposit"),
            &json!("ordering")
        ),
        "{summary:#}"
    );
    let suspects = summary["suspects"].as_array().unwrap();
    assert!(
        suspects
            .iter()
            .any(|suspect| suspect["kind"] == "value" && suspect["effect"] == true),
        "{summary:#}"
    );
    assert_eq!(summary["symptoms"][0]["function"], "tellers::audit");
    project
        .probe(&["diff", "trials-1-pass", "trials-1-fail"])
        .code(1);
}

#[test]
fn a_failure_that_is_pure_chance_is_reported_as_such() {
    let project = Project::with_runtime("coin");
    project.write(
        "src/main.rs",
        r#"
        fn draw(stream: u64) -> u64 {
            let run: u64 = std::env::var("DEBUG_PROBE_TRIAL").unwrap().parse().unwrap();
            let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mix(mix(mix(run * 100 + stream))) >> 32
        }
        #[debug_probe::probe(branches)]
        fn step(n: u64) -> Result<u64, u64> { if n % 3 == 0 { Err(n) } else { Ok(n / 2) } }
        #[debug_probe::probe]
        fn finish() { assert!(draw(0) % 3 != 0) }
        #[debug_probe::probe]
        fn main() {
            (1..6).for_each(|stream| { let _ = step(draw(stream) % 50); });
            finish();
            let _ = step(99);
        }"#,
    );
    project.probe(&["run", "--", "cargo", "build"]).success();
    let summary = project
        .probe_json(&[
            "trials",
            "-n",
            "40",
            "--",
            "target/debug-probe/build/debug/coin",
        ])
        .code(1)
        .summary();
    assert_eq!(
        (&summary["finding"], &summary["suspects"]),
        (&json!("chance"), &json!([])),
        "{summary:#}"
    );
    project
        .probe(&["trials", "--show"])
        .code(1)
        .says("the failure is chance")
        .says("`finish` panics");
}

#[test]
fn a_failed_build_or_a_filter_that_matches_nothing_is_not_a_trial() {
    let project = Project::package("unbuildable");
    project.write("src/lib.rs", "pub fn answer() -> u8 { \"no\" }");
    for command in [
        &["--", "cargo", "test"][..],
        &["--", "sh", "-c", "cargo test"],
        &["--arm", "a=cargo test", "--arm", "b=true"],
    ] {
        let outcome = project
            .probe_json(&[&["trials", "-n", "5"], command].concat())
            .code(2);
        assert!(
            outcome
                .says("not a failing trial")
                .says("mismatched types")
                .summary()["arms"]
                .is_null()
        );
    }
    project.write("src/lib.rs", "#[test] fn works() {}");
    project
        .probe(&["trials", "--", "cargo", "test", "--lib", "wroks"])
        .code(2)
        .says("runs no test");
}

#[test]
fn two_copies_of_one_package_do_not_share_a_build() {
    let project = project();
    for (copy, body) in [("old", "panic!()"), ("new", "")] {
        project.write(
            format!("{copy}/Cargo.toml"),
            "[package]\nname = \"twin\"\nedition = \"2021\"\n[workspace]\n",
        );
        project.write(
            format!("{copy}/src/main.rs"),
            format!("fn main() {{ {body} }}"),
        );
    }
    let mut command = project.command(binary());
    command.args([
        "trials",
        "-n",
        "4",
        "--arm",
        "old=cd old && cargo run",
        "--arm",
        "new=cd new && cargo run",
    ]);
    Outcome::of(command.env_remove("CARGO_BUILD_BUILD_DIR"))
        .success()
        .says("old: 4 of 4")
        .says("new: 0 of 4");
}
