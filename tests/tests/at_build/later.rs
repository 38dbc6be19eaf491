//! A run can be read after its code has changed.

use debug_probe_tests::{Project, repository};
use serde_json::json;

use crate::{probe, shop, words};

#[test]
fn verify_and_diff_go_by_the_code_that_ran() {
    let project = shop();
    probe(
        &project,
        "run --name good --probe src/price.rs --probe total --branches -- cargo run -- 200",
    )
    .success();
    project.edit("src/price.rs", "gross > 100", "gross > 300");
    probe(
        &project,
        "run --name bad --probe src/price.rs --probe total --branches -- cargo run -- 200",
    )
    .success();
    project.write("src/price.rs", "pub fn renamed() {\n    if gross {");

    probe(&project, "verify bad --all")
        .success()
        .says("src/price.rs:2  `gross > 300` was never true")
        .says("has been edited since");
    probe(&project, "verify good bad --all")
        .success()
        .says("2 of 2");
    probe(&project, "diff good bad")
        .code(1)
        .says("if gross > 300 {");
    probe(&project, "show bad")
        .success()
        .says("shop::price::net(gross: 200) → 200");
    probe(&project, "status")
        .success()
        .says("with --probe=src/price.rs --probe=total --branches")
        .says("debug-probe verify");
}

#[test]
fn version_1_of_the_stored_probes_is_read() {
    let project = Project::package("shop");
    for file in ["run.json", "log.jsonl", "probed.json"] {
        let sample = repository().join("tests/samples/probed-1").join(file);
        project.write(
            format!(".debug-probe/runs/old/{file}"),
            std::fs::read(sample).unwrap(),
        );
    }
    let summary = project.probe_json(&words("verify old")).success().summary();
    assert_eq!(summary["fired"], json!(["shop::main", "shop::total"]));
    assert_eq!(summary["silent"], json!(["shop::unused"]));
}

#[test]
fn a_probe_that_only_one_run_had_is_no_evidence() {
    let project = shop();
    for line in [
        "--name all --probe . --branches -- cargo run -- 200",
        "--name some --probe main --probe net -- cargo run -- 200",
        "--name other --probe main --probe net -- cargo run -- 300",
        "--name apart --probe total -- cargo run -- 200",
    ] {
        probe(&project, &format!("run {line}")).success();
    }

    probe(&project, "diff all some")
        .success()
        .says("left out 2 probes that not every run had");
    probe(&project, "diff all other")
        .code(1)
        .says("`gross` of `price::net`")
        .never_says("not called");
    probe(&project, "diff some apart")
        .code(3)
        .says("with the same probes");
    probe(&project, "verify some apart --never *::total").code(1);
    probe(&project, "verify some other --never *::total").code(3);
    probe(&project, "run --name idle --probe . -- cargo run").success();
    probe(&project, "verify idle --never *::net").success();
    probe(&project, "verify idle apart --never *::net")
        .code(3)
        .says("not every run had a probe");
    probe(&project, "report --full --reproduction some").says("--probe=main");
}

#[test]
fn a_copy_of_the_log_cannot_show_that_every_probe_fired() {
    let project = shop();
    probe(&project, "run --name idle --probe . -- cargo run").success();
    let log = project.read(".debug-probe/runs/idle/log.jsonl");
    project.write("../copy.jsonl", log);
    probe(&project, "verify idle --all").code(1);
    probe(&project, "verify ../copy.jsonl --all").code(3);
}
