//! The runtime is built once, and serves every project.

use std::path::{Path, PathBuf};

use debug_probe_tests::{Outcome, Project};

use crate::{fired, probe, shop, start, with_own_home};

fn libraries(project: &Project, home: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut find = project.command("find");
    let found = Outcome::of(find.arg(home).args(["-name", pattern])).success();
    found.stdout.lines().map(PathBuf::from).collect()
}

#[test]
fn vendored_sources_need_neither_the_network_nor_syn() {
    let project = shop();
    let manifest = project.read("Cargo.toml") + "\n[dependencies]\nstrsim = \"0.11\"\n";
    project
        .write("Cargo.toml", manifest)
        .write("src/main.rs", "fn main() { strsim::jaro(\"a\", \"b\"); }");
    let config = project.cargo(&["vendor"]).success().stdout;
    project.write(".cargo/config.toml", config).commit_all();
    let (project, _) = with_own_home(project);

    probe(
        &project,
        "run --offline --probe strsim::jaro --probe main -- cargo run --frozen",
    )
    .success()
    .never_says("Building");
    assert_eq!(fired(&project), ["shop::main", "strsim::jaro"]);
    crate::assert_clean(&project);
}

#[test]
#[ignore = "slow"]
fn a_damaged_runtime_is_built_again_once_however_many_need_it() {
    let (project, home) = with_own_home(shop());
    probe(&project, "run --probe net -- cargo run -- 1").success();
    for library in libraries(&project, &home, "*.rlib") {
        let mut bytes = std::fs::read(&library).unwrap();
        bytes.truncate(bytes.len() / 2);
        std::fs::write(library, bytes).unwrap();
    }

    let outcomes = std::thread::scope(|scope| {
        let runs = ["net", "total"].map(|name| {
            let mut run = start(
                &project,
                &format!("run --name {name} --probe {name} -- cargo run -- 1"),
            );
            scope.spawn(move || Outcome::of(&mut run).success())
        });
        runs.map(|run| run.join().unwrap())
    });

    let builders = outcomes
        .iter()
        .filter(|it| it.stderr.contains("Building the probes' runtime"));
    assert_eq!(builders.count(), 1);
    probe(&project, "verify net --all").success();
    probe(&project, "verify total --all").success();
}

#[test]
fn with_neither_a_cache_nor_the_network_the_error_says_what_is_needed() {
    let project = shop();
    let home = project.root().with_file_name("home");
    let project = project.with_env("CARGO_HOME", home);
    probe(&project, "run --offline --probe net -- cargo run")
        .code(2)
        .says("cannot build the probes' macros")
        .says("with the network");
}
