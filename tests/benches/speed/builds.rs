//! The processor time of a first build with our dependency, and of rebuilding a crate with every
//! function probed.

use debug_probe_tests::{Outcome, Project, median};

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
        for (how, probed, plain) in [
            ("after an edit", probed.incremental, plain.incremental),
            ("whole", probed.whole, plain.whole),
        ] {
            println!(
                "| {name}, {how}, beside unprobed | {probed:.2} | {plain:.2} | {:.2}× |",
                probed / plain
            );
        }
    }
}

/// The seconds that a build takes after a small edit.
struct Rebuild {
    incremental: f64,
    /// Without the incremental cache, so that the whole crate is compiled again.
    whole: f64,
}

fn rebuild(project: &Project) -> Rebuild {
    build(project);
    let edit = || {
        let source = project.read("src/lib.rs");
        let constant = format!("const _: usize = {};\n", source.len());
        project.write("src/lib.rs", source + &constant);
    };
    let incremental = |_| {
        edit();
        build(project)
    };
    let whole = |_| {
        edit();
        std::fs::remove_dir_all(project.path("target/debug/incremental")).unwrap();
        build(project)
    };
    Rebuild {
        incremental: median((0..3).map(incremental).collect()),
        whole: median((0..3).map(whole).collect()),
    }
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
