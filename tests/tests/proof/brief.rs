//! The report that one pastes into a pull request.

use debug_probe_tests::{Project, repository};
use serde_json::{Value, json};

use crate::{section, words};

const SOURCE: &str = "\
fn share(total: u32, people: u32) -> u32 {
    total / people
}

fn count(names: &str) -> u32 {
    let commas = names.matches(',').count() as u32;
    commas
}

fn main() {}

#[test]
fn one_person_pays_all() {
    assert_eq!(share(90, count(\"ann\")), 90);
}

#[test]
fn obsolete() {
    assert!(std::env::var(\"DEBUG_PROBE_TRIAL\").is_err());
}
";

fn report(project: &Project, flags: &str) -> Value {
    let line = format!("report {flags}");
    project.probe_json(&words(line.trim())).success().summary()
}

#[test]
fn with_no_claim_typed_it_has_the_newest_failure_and_the_suspect_that_the_fix_changes() {
    let project = Project::package("bill");
    project.write("src/main.rs", SOURCE).commit_all();
    project.probe(&words("trials -n 2 --probe . -- cargo test obsolete"));
    project.probe(&words("why -- cargo test pays")).code(1);

    let unfixed = report(&project, "");
    assert_eq!(unfixed["cause"]["function"], "bill::share");
    assert!(section(&unfixed, "Cause").contains("// total = 90, people = 0"));
    assert!(section(&unfixed, "Still unknown").contains("no proof ties it to a fix"));

    project.edit("src/main.rs", "    commas\n", "    commas + 1\n");
    project.probe(&["status"]).says("prove -- cargo test pays");
    project.probe(&words("prove -- cargo test pays")).success();
    project.probe(&["status"]).never_says("prove");
    project.probe(&["strip"]).success();
    let fixed = report(&project, "--run-checks");
    let markdown = fixed["markdown"].as_str().unwrap();
    assert!(
        markdown.len() < 2500 && !markdown.contains("obsolete"),
        "{markdown}"
    );
    for (title, text) in [
        (
            "Failure",
            "`one_person_pays_all` panicked at `src/main.rs:2`",
        ),
        ("Failure", "attempt to divide by zero"),
        ("Cause", "`bill::count` (`src/main.rs:5`) number 2"),
        ("Cause", "// commas = 0"),
        ("Fix", "-    commas\n+    commas + 1\n }"),
        ("Proof", "fails without the fix and passes with it"),
        ("Still unknown", "Whether inputs other than the test's"),
    ] {
        assert!(section(&fixed, title).contains(text), "{text}: {markdown}");
    }
    assert_eq!(fixed["complete"], true);

    // A sentence gains nothing in the text by citing a proof, and the keys mean what they did.
    let rays = "Cosmic rays flip the counter. ".repeat(40);
    for role in ["question", "contributor", "trigger", "mechanism"] {
        let grounds = if role == "question" {
            "-q"
        } else {
            "--depends-on=c3"
        };
        project
            .probe(&["claim", &rays, "--as", role, grounds])
            .success();
    }
    let stated = report(&project, "");
    let markdown = stated["markdown"].as_str().unwrap();
    assert!(
        markdown.len() < 2500 && !markdown.contains("verified"),
        "{markdown}"
    );
    assert!(markdown.lines().next().unwrap().contains("Cosmic rays"));
    assert!(!section(&stated, "Cause").contains("Cosmic"));
    let theirs = section(&stated, "In the author's words");
    assert!(theirs.contains("The mechanism, says the author: \"Cosmic"));
    assert!(theirs.contains("It cites claim c3."));
    assert_eq!(stated["root_cause"]["established"], true);
    assert_eq!(stated["unverified"], json!([]));
    let chain = report(&project, "--full");
    assert!(!section(&chain, "Evidence chain").contains("hypothesis, verified"));
    project.probe(&["claim"]).never_says("hypothesis, verified");
}

#[test]
fn evidence_of_one_failure_does_not_pass_for_that_of_another() {
    let project = Project::package("two_bugs");
    let second =
        "fn twice(n: u8) -> u8 { let password = \"hunter2-hunter2\"; n * password.len() as u8 }
        #[test] fn doubles() { twice(200); }";
    project.write("src/main.rs", [SOURCE, second].concat());
    project.commit_all();
    project.probe(&words("why -- cargo test pays")).code(1);
    project.edit("src/main.rs", "    commas\n", "    commas + 1\n");
    project.probe(&words("prove -- cargo test pays")).success();
    project.probe(&words("run --probe . -- cargo tset"));
    assert_eq!(report(&project, "")["cause"]["is_fixed"], true);

    // An edit leaves the proof stale, and then nothing is called the fix.
    project.edit("src/main.rs", "commas + 1", "commas + 2");
    project
        .probe(&["report"])
        .never_says("## Fix")
        .never_says("The fix changes");

    project.edit("src/main.rs", "commas + 2", "commas + 1");
    let why = project.probe(&words("why --html target/why.html -- cargo test doubles"));
    why.code(1).says("let password").never_says("hunter2");
    let other = report(&project, "");
    assert_eq!(other["failure"]["test"], "doubles");
    assert_eq!(other["cause"]["function"], "two_bugs::twice");
    assert!(section(&other, "Still unknown").contains("the newest proof is older"));
    assert!(!other["markdown"].as_str().unwrap().contains("## Proof"));
    assert!(!(other.to_string() + &project.read("target/why.html")).contains("hunter2"));
}

#[test]
fn a_stored_explanation_and_its_proof_are_still_read() {
    let project = Project::package("bill");
    project.write("src/main.rs", SOURCE);
    for name in ["c1.json", "c2.json"] {
        let sample = repository().join("tests/samples/claim-1-why").join(name);
        project.write(
            format!(".debug-probe/claims/{name}"),
            std::fs::read(sample).unwrap(),
        );
    }
    let report = report(&project, "");
    assert_eq!(report["failure"]["kind"], "panic");
    assert_eq!(report["proof"]["fix"][0]["functions"], json!(["count"]));
    assert!(section(&report, "Cause").contains("// total = 90"));
}
