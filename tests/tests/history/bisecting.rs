//! `bisect` on histories that cargo builds.

use debug_probe_tests::listed;
use serde_json::json;

use crate::comparing::{SHOP, TEST, TIDIED};
use crate::{commit, git, package, probe, probe_json, work};

#[test]
fn it_names_the_commit_the_function_and_the_hunk_and_leaves_all_work_alone() {
    let project = package("src/lib.rs", SHOP);
    // An older failure comes before ours in cargo's order, and stays.
    commit(project.write("tests/a.rs", "#[test]\nfn later() { todo!() }\n"));
    git(&project, "switch -c side");
    let culprit = commit(project.write("src/lib.rs", TIDIED.replace(">= 5000", "> 5000")));
    commit(project.edit("src/lib.rs", "495", "4 95"));
    commit(project.edit("src/lib.rs", "4 95", "495"));
    git(&project, "switch main");
    commit(project.write("README.md", "A shop."));
    git(&project, "merge --no-edit side");
    git(&project, "bisect start");
    project.write("tests/shop.rs", TEST);
    project.edit("src/lib.rs", "rate = 7", "rate = unfinished");
    git(&project, "add src/lib.rs");
    let before = (work(&project), project.read(".git/BISECT_LOG"));

    let summary = probe_json(&project, "bisect good -- cargo test")
        .success()
        .summary();
    assert_eq!(summary["commit"], culprit);
    assert_eq!(summary["failure"]["test"], "free_postage");
    assert_eq!(summary["is_flaky"], false);
    assert!(summary["probability"].as_f64().unwrap() > 0.9);
    assert_eq!(
        listed(&summary, "suspects", "function")[0],
        "app::rates::postage"
    );
    let hunk = &summary["suspects"][0]["hunk"];
    assert_eq!(hunk["at"], "src/lib.rs:24");
    assert!(
        hunk["text"]
            .as_str()
            .unwrap()
            .contains("-    if cents >= 5000 {\n+")
    );
    assert!((work(&project), project.read(".git/BISECT_LOG")) == before);

    let run = summary["compared"]["bad"].as_str().unwrap();
    probe(&project, &format!("inspect postage#1 --run {run}"))
        .success()
        .says("cents > 5000");
    probe(&project, "report")
        .success()
        .says(&format!("has failed since commit `{culprit:.12}`"))
        .says("The runs part in `app::rates::postage`")
        .never_says("stale");
}

#[test]
fn a_commit_that_adds_an_assertion_is_blamed_only_if_that_is_wrong() {
    let source = "pub fn double(n: u8) -> u8 { n * 2 }\n\
                  #[test]\nfn doubles() {\nassert_eq!(double(2), 4);\n}\n";
    let project = package("src/lib.rs", source);
    let culprit = commit(project.edit("src/lib.rs", "n * 2", "n * n"));
    commit(project.edit("src/lib.rs", "4);", "4);\nassert_eq!(double(3), 6);"));
    let found = || probe_json(&project, "bisect good -- cargo test --lib").summary();
    assert_eq!(found()["commit"], culprit);

    commit(project.edit("src/lib.rs", "n * n", "n + n"));
    git(&project, "tag --force good");
    let wrong_test = commit(project.edit("src/lib.rs", "(3), 6", "(0), 1"));
    assert_eq!(found()["commit"], wrong_test);
}

#[test]
fn commits_that_fail_otherwise_or_do_not_build_are_not_blamed() {
    let source = "fn main() {\n    let n: u8 = 1;\n    assert!(n > 0);\n    assert!(n < 5);\n}\n";
    let project = package("src/main.rs", source);
    let with = |value: &str| commit(project.write("src/main.rs", source.replace('1', value)));
    let hiding = [with("0"), with("one"), with("7")];
    let summary = probe_json(&project, "bisect good -- cargo run -q")
        .code(3)
        .summary();
    assert_eq!(summary["commit"], json!(null));
    assert_eq!(summary["skipped"], json!(hiding[..2]));
    assert_eq!(listed(&summary, "candidates", "commit"), hiding);
}
