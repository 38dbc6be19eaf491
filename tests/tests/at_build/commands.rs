//! Every way of calling cargo gets the probes, and leaves the tree as it was.

use debug_probe_tests::Outcome;

use crate::{assert_clean, calls, fired, has_probes, probe, run_script, shop, start};

const NET: &str = "shop::price::net";

#[test]
fn tests_doctests_examples_and_benches_are_probed() {
    let project = shop();
    let call = "fn main() { shop::total(&[3]); }";
    let bench = "\n[[bench]]\nname = \"sum\"\nharness = false\n";
    project
        .write("examples/one.rs", call)
        .write("benches/sum.rs", call)
        .write(
            "tests/outer.rs",
            "#[test] fn outer() { shop::total(&[4]); }",
        )
        .write("Cargo.toml", project.read("Cargo.toml") + bench)
        .commit_all();
    for command in [
        "test --locked --lib",
        "test --frozen --test outer",
        "test --doc",
        "run --example one",
        "bench --bench sum",
        "run --release -- 5",
    ] {
        probe(
            &project,
            &format!("run --name it --probe net -- cargo {command}"),
        )
        .success();
        assert_eq!(calls(&project, "it"), [NET], "cargo {command}");
        assert_clean(&project);
    }
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_is_probed() {
    let project = shop();
    probe(&project, "run --probe net -- cargo nextest run").success();
    assert_eq!(fired(&project), [NET]);
}

#[test]
fn a_script_finds_its_programs_in_the_target_directory_that_it_is_given() {
    let project = shop();
    let script = "cd src && cargo build && $CARGO_TARGET_DIR/debug/shop 1 2";
    run_script(&project, "--name it --probe net", script).success();
    assert_eq!(calls(&project, "it"), [NET, NET]);
}

#[test]
fn a_script_that_builds_elsewhere_gets_no_probes_until_that_is_asked_for() {
    let project = shop();
    let script = "#!/bin/sh\nexport CARGO_TARGET_DIR=target\ncargo build && target/debug/shop 1\n";
    project.write_script("go.sh", script);
    let program = || std::fs::read(project.path("target/debug/shop")).unwrap();

    probe(&project, "run --probe net -- ./go.sh")
        .success()
        .says("built none of the selected code")
        .says("--shared-target");
    assert!(!has_probes(&program()));
    probe(&project, "verify --never net").code(3);

    probe(&project, "run --probe net --shared-target -- ./go.sh").success();
    assert_eq!(fired(&project), [NET]);
    project.cargo(&["build"]).success().never_says("Compiling");
    assert!(!has_probes(&program()));
}

#[test]
fn a_target_directory_on_the_command_line_is_used() {
    let project = shop();
    probe(
        &project,
        "run --probe net -- cargo run --target-dir target/other -- 1",
    )
    .success()
    .says("target/other/debug/shop");
    assert_eq!(fired(&project), [NET]);
}

#[test]
#[ignore = "slow"]
fn an_explicit_target_and_an_aborting_profile_get_a_runtime_to_match() {
    let project = shop();
    let host = Outcome::of(project.command("rustc").args(["--print", "host-tuple"])).stdout;
    let profile = "\n[profile.release]\npanic = \"abort\"\nlto = true\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + profile);
    let line = format!(
        "run --probe net -- cargo run --release --target {} -- 1",
        host.trim()
    );
    probe(&project, &line).success().never_says("warning");
    assert_eq!(fired(&project), [NET]);
}

#[test]
fn trials_rank_what_the_inserted_probes_saw() {
    let project = shop();
    let main = "fn main() {
        let trial: u32 = std::env::var(\"DEBUG_PROBE_TRIAL\").unwrap().parse().unwrap();
        let item = 100 + trial % 2;
        assert_eq!(shop::total(&[item]), item);
    }";
    project.write("src/main.rs", main).commit_all();
    let line = "trials --message-format json -n 24 --probe net --branches -- cargo run -q";
    let summary = probe(&project, line).code(1).summary();
    assert_eq!(summary["suspects"][0]["function"], NET);
    let failing = summary["failing_run"].as_str().unwrap();
    probe(&project, &format!("verify {failing} --all")).success();
    assert_clean(&project);
}

#[test]
fn probes_in_the_source_fire_once_beside_the_inserted_ones() {
    let project = shop();
    probe(&project, "add net --no-check").success();
    project.edit(
        "src/price.rs",
        "    gross\n",
        "    probe!(\"cheap\", gross);\n    gross\n",
    );
    let before = project.read("src/price.rs");

    probe(
        &project,
        "run --name it --probe src --branches -- cargo run -- 7",
    )
    .success();

    assert_eq!(calls(&project, "it"), ["shop::main", "shop::total", NET]);
    assert_eq!(project.read("src/price.rs"), before);
    // One runtime sees the whole stack.
    let shown = probe(&project, "show it").success();
    shown
        .says("\n      shop::price::net(gross: 7)")
        .says("if gross > 100 → else")
        .says("cheap");
    probe(&project, "verify --all").success().says("4 of 4");
}

#[test]
fn two_runs_with_other_probes_share_a_tree() {
    let project = shop();
    // Each waits with its program built until the other has got as far.
    let script = "#!/bin/sh\ncargo build -q && touch ../$1\n\
                  for _ in $(seq 1200); do [ -e ../$2 ] && break; sleep 0.1; done\n\
                  $CARGO_TARGET_DIR/debug/shop 1\n";
    project.write_script("meet.sh", script);
    let runs = [
        "run --name a --probe net -- ./meet.sh a b",
        "run --name b --probe total -- ./meet.sh b a",
    ];
    std::thread::scope(|scope| {
        for line in runs {
            let mut command = start(&project, line);
            scope.spawn(move || Outcome::of(&mut command).success());
        }
    });
    assert_eq!(calls(&project, "a"), [NET]);
    assert_eq!(calls(&project, "b"), ["shop::total"]);
}

#[test]
#[ignore = "slow"]
fn a_command_may_delete_the_target_directory() {
    let project = shop();
    let script = "rm -rf target; cargo run -- 1";
    run_script(&project, "--probe net", script).success();
    assert_eq!(fired(&project), ["shop::price::net"]);
    probe(&project, "add total").success();
    run_script(&project, "--name added", script).success();
    assert_eq!(fired(&project), ["shop::total"]);
}

#[test]
fn a_moved_project_gets_the_probes_that_are_asked_for_there() {
    let project = shop();
    probe(&project, "run --probe main -- cargo run -- 1").success();
    let moved = project.root().with_file_name("moved");
    std::fs::rename(project.root(), &moved).unwrap();
    std::os::unix::fs::symlink(moved, project.root()).unwrap();
    probe(&project, "run --probe . -- cargo run -- 1").success();
    probe(&project, "verify --all").success().says("3 of 3");
}

#[test]
fn a_command_that_installs_its_program_is_told_that_the_probes_stay() {
    let project = shop();
    let line = "run --probe net -- cargo install --debug --path . --root ../installed";
    probe(&project, line).success().says("keep their probes");
    probe(
        &project,
        "run --probe net -- cargo test --lib -- --skip target-dir",
    )
    .success()
    .never_says("keep their probes");
}

#[test]
fn an_arm_that_runs_another_copy_is_said_to_have_no_probes() {
    let project = shop();
    project.git(&["worktree", "add", "../copy"]).success();
    let arms = ["here=cargo run -- 1", "there=cd ../copy && cargo run -- 1"];
    project
        .probe(&[
            "trials", "-n", "2", "--probe", "net", "--arm", arms[0], "--arm", arms[1],
        ])
        .says("no probe fired in a run");
}
