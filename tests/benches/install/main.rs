//! The processor time of `cargo install --locked`, beside that of cargo-mutants, a tool of about
//! our size that also parses Rust and drives cargo.
//!
//! `cargo bench -p debug-probe-tests --bench install`. It needs bash.

use std::process::Command;
use std::time::Instant;

use debug_probe_tests::{Outcome, repository};

fn main() {
    println!("| crate | processor seconds | seconds | ratio |\n| --- | --- | --- | --- |");
    let model = install(&["cargo-mutants"]);
    report("cargo-mutants", &model, &model);
    let path = repository().join("cargo-debug-probe");
    let ours = install(&["--path", path.to_str().expect("the path is UTF-8")]);
    report("cargo-debug-probe", &ours, &model);
}

struct Cost {
    processor_seconds: f64,
    seconds: f64,
}

/// Installs into an empty folder, with nothing built beforehand.
fn install(source: &[&str]) -> Cost {
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let target = scratch.path().join("target");
    let mut command = Command::new("bash");
    command
        .current_dir(scratch.path())
        .args(["-c", r#"TIMEFORMAT='%U %S'; time "$@""#, "bash"])
        .args(["cargo", "install", "--locked", "--root", "."])
        .args(source)
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        .env("LC_ALL", "C");
    let began = Instant::now();
    let stderr = Outcome::of(&mut command).success().stderr;
    let seconds = began.elapsed().as_secs_f64();
    let user_and_system = stderr.lines().last().expect("bash prints the times");
    let processor_seconds = user_and_system
        .split(' ')
        .map(|time| time.parse::<f64>().expect("a time is a number"))
        .sum();
    Cost {
        processor_seconds,
        seconds,
    }
}

fn report(name: &str, cost: &Cost, model: &Cost) {
    let ratio = cost.processor_seconds / model.processor_seconds;
    println!(
        "| {name} | {:.0} | {:.0} | {ratio:.2} |",
        cost.processor_seconds, cost.seconds
    );
}
