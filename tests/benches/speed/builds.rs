//! The processor time of a first build with our dependency, and of rebuilding a crate with every
//! function probed.

use debug_probe_tests::{Outcome, Project};

use crate::median;

const TRACING: &str = r#"
[dependencies]
tracing = "0.1"
tracing-subscriber = { version = "0.3", features = ["json"] }
"#;

pub fn measure() {
    let [ours, theirs] = ["ours", "theirs"].map(Project::package);
    ours.write("src/lib.rs", "").probe(&["init"]).success();
    theirs
        .write("src/lib.rs", "")
        .write("Cargo.toml", theirs.read("Cargo.toml") + TRACING);
    let [ours, theirs] = [ours, theirs].map(|project| {
        project.cargo(&["fetch"]).success();
        build(&project)
    });
    println!("| build | ours, s | theirs, s | ratio |\n| --- | --- | --- | --- |");
    println!(
        "| first, beside `tracing` | {ours:.2} | {theirs:.2} | {:.2}× |",
        ours / theirs
    );

    for (name, version) in [
        ("semver", "1.0.26"),
        ("walkdir", "2.5.0"),
        ("mini-redis", "0.4.1"),
    ] {
        let project = Project::from_registry(name, version);
        let plain = rebuild(&project);
        project.probe(&["add", "src", "--no-check"]).success();
        let probed = rebuild(&project);
        for (how, (probed, plain)) in ["after an edit", "whole"]
            .into_iter()
            .zip(probed.into_iter().zip(plain))
        {
            println!(
                "| {name}, {how}, beside unprobed | {probed:.2} | {plain:.2} | {:.2}× |",
                probed / plain
            );
        }
    }
}

/// The time after a small edit, and with nothing of the crate's own left to reuse.
fn rebuild(project: &Project) -> [f64; 2] {
    build(project);
    [false, true].map(|whole| {
        let once = |_| {
            let source = project.read("src/lib.rs");
            project.write(
                "src/lib.rs",
                format!("{source}const _: usize = {};\n", source.len()),
            );
            if whole {
                std::fs::remove_dir_all(project.path("target/debug/incremental")).unwrap();
            }
            build(project)
        };
        median((0..3).map(once).collect())
    })
}

/// Builds with cargo's defaults in a directory of the project's own. Gives the user and system
/// seconds.
fn build(project: &Project) -> f64 {
    let mut shell = project.command("sh");
    shell
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .env_remove("CARGO_PROFILE_DEV_DEBUG")
        .env_remove("CARGO_INCREMENTAL");
    let outcome = Outcome::of(shell.args(["-c", "cargo build && times"])).success();
    let seconds = |time: &str| {
        let (minutes, seconds) = time.trim_end_matches('s').split_once('m').unwrap();
        60.0 * minutes.parse::<f64>().unwrap() + seconds.parse::<f64>().unwrap()
    };
    outcome
        .stdout
        .lines()
        .last()
        .unwrap()
        .split_whitespace()
        .map(seconds)
        .sum()
}
