//! The bundled lost update, from "fails sometimes" to a report and a clean `check`.
#![cfg(unix)]

use debug_probe_tests::{Outcome, Project, binary, target_dir};
use serde_json::json;

use crate::{checklist, section, words};

const DEPOSIT: &str = "lost_update::account::Account::deposit";
const TEST: &str = "
#[cfg(test)]
mod tests {
    use std::{sync::Barrier, thread};

    #[test]
    fn overlapping_deposits_both_count() {
        let account = &super::Account::default();
        let both = &Barrier::new(2);
        thread::scope(|scope| {
            for amount in [30, 12] {
                scope.spawn(move || account.deposit(amount, || _ = both.wait()));
            }
        });
        assert_eq!(account.balance(), 42);
    }
}
";

#[test]
#[ignore = "slow"]
fn a_lost_update_goes_from_fails_sometimes_to_a_report_and_a_clean_check() {
    let project = Project::copy_of("examples/lost-update");
    // Another test builds the example too, and packages of one name share a build.
    let targets = "[lib]\nname = \"lost_update\"\n\n[workspace]";
    project
        .edit("Cargo.toml", "lost-update", "closing")
        .edit("Cargo.toml", "[workspace]", targets);
    project.edit("Cargo.lock", "lost-update", "closing");
    project.commit_all();
    let start = project.snapshot();
    let claim = |text: &str, flags: &str| {
        project
            .probe_json(&[&["claim", text], &words(flags)[..]].concat())
            .success()
            .summary()
    };
    claim("Why does a deposit sometimes vanish?", "--as question");

    project.probe(&words("add src --no-check")).success();
    let trials = project
        .probe_json(&words("trials -n 60 -- cargo run -q"))
        .code(1)
        .summary();
    assert_eq!(trials["suspects"][0]["function"], DEPOSIT);
    let [good, bad] = ["passing_run", "failing_run"].map(|key| trials[key].as_str().unwrap());
    project
        .probe(&["verify", bad, "--expect", "*::deposit"])
        .success();
    project.probe(&["diff", good, bad]).code(1);
    claim("No deposit is lost", "--as contract --at src/main.rs:37");
    let trigger = claim(
        "Two deposits overlap",
        &format!("--as trigger --kind runtime --run {bad} --event deposit --depends-on c2"),
    );
    let reading = claim(
        "The balance is read under one lock and written under another",
        "--at src/account.rs:21 --at src/account.rs:23",
    );

    std::fs::copy(
        project.path("target/debug-probe/build/debug/closing"),
        project.path("../before"),
    )
    .unwrap();
    project.edit(
        "src/account.rs",
        "        let balance = self.balance();\n",
        "",
    );
    project.edit(
        "src/account.rs",
        "self.set_balance(balance + amount);",
        "*self.balance.lock().unwrap() += amount;",
    );
    project.probe(&words("run -- cargo build -q")).success();
    let arms = "--arm before=../before --arm after=target/debug-probe/build/debug/closing";
    assert_eq!(
        project
            .probe_json(&words(&format!("trials -n 60 {arms}")))
            .success()
            .summary()["verdict"],
        "supported"
    );
    let grounds = format!(
        "c8,{},{}",
        trigger["id"].as_str().unwrap(),
        reading["id"].as_str().unwrap()
    );
    claim(
        "The second write undoes the first",
        &format!("--as mechanism --depends-on {grounds}"),
    );

    project.write("src/account.rs", project.read("src/account.rs") + TEST);
    // The target directory outlives this test, so that the macros are not built each time.
    let kept = target_dir().join("tmp/prove");
    let prove = |function: &str| {
        let line = format!("prove --reaches {function} -- cargo test --lib overlapping");
        let mut command = project.command(binary());
        command
            .args(["--message-format", "json"])
            .args(words(&line));
        Outcome::of(command.env("CARGO_TARGET_DIR", &kept))
    };
    let astray = prove("audit").code(1).summary();
    assert_eq!(astray["verdict"], "does_not_reach");
    let proof = prove("Account::deposit").success().summary();
    assert_eq!(proof["reaches"][0]["entered"], json!([DEPOSIT]));

    project.probe(&["strip"]).success();
    claim(
        "Add under one lock",
        &format!(
            "--as correction --class product --depends-on {}",
            proof["claim"].as_str().unwrap()
        ),
    );
    let report = project
        .probe_json(&[
            "report",
            "--full",
            "--run-checks",
            "--check",
            "cargo test --lib",
        ])
        .success()
        .summary();
    let brief = project.probe(&["report"]).success();
    assert!(brief.stdout.len() < 2500, "{brief}");
    brief
        .says("# Why does a deposit sometimes vanish?\n")
        .says(" of 60 runs.")
        .says("The fix changes this function.")
        .never_says("verified");

    assert_eq!(
        checklist(&report),
        ["passed"; 4],
        "{}",
        report["markdown"].as_str().unwrap()
    );
    assert_eq!(
        (&report["complete"], &report["root_cause"]["established"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(report["unverified"], json!([astray["claim"]]));
    assert!(
        section(&report, "Closing checklist").contains(" runs ("),
        "one clean run does not clear a race"
    );
    for (title, text) in [
        ("Reproduction", "money is missing"),
        ("Evidence chain", "stale (`src/account.rs` edited since)"),
        ("Flow", "deposit"),
        ("Hard numbers", "| `cargo run -q` |"),
        ("Ordering", &format!("enter  {DEPOSIT}")),
        ("First divergence", "Commit everything"),
        ("Correction", "Class: product"),
        ("Validation", "is supported"),
    ] {
        assert!(
            section(&report, title).contains(text),
            "{title}: {}",
            section(&report, title)
        );
    }
    assert!(
        !report["markdown"]
            .as_str()
            .unwrap()
            .contains(project.root().to_str().unwrap())
    );
    project.probe(&["check"]).success();
    assert_eq!(
        project.changed_since(&start),
        [std::path::Path::new("src/account.rs")]
    );
}

#[test]
fn a_failure_that_is_pure_chance_is_reported_as_such() {
    let project = Project::package("coin");
    // The probed work varies with the trial's parity, and the failure with something that no probe
    // sees.
    let source = "fn work(n: u32) -> u32 { if n == 0 { 1 } else { 2 } }
        fn main() {
            let trial: u32 = std::env::var(\"DEBUG_PROBE_TRIAL\").unwrap().parse().unwrap();
            work(trial % 2);
            std::process::exit(i32::from(trial % 3 == 0));
        }";
    project
        .write("src/main.rs", source)
        .commit_all()
        .probe(&words("add work --branches --no-check"))
        .success();

    let trials = project
        .probe_json(&words("trials -n 36 -- cargo run -q"))
        .code(1)
        .summary();
    let report = project
        .probe_json(&["report", "--full"])
        .success()
        .summary();

    assert_eq!(
        (&trials["finding"], &trials["suspects"]),
        (&json!("chance"), &json!([]))
    );
    assert!(
        section(&report, "Evidence chain")
            .contains("Nothing that was recorded separates the failures from chance")
    );
    assert!(section(&report, "Still unverified").contains("The root cause is not established"));
}
