//! The processor time of `cargo install --locked`, beside that of cargo-mutants, a tool of about
//! our size that also parses Rust and drives cargo.
//!
//! `cargo bench -p debug-probe-tests --bench install`. It needs bash.

use std::process::Command;

use debug_probe_tests::{Cost, repository};

fn main() {
    println!("| crate | processor seconds | seconds | ratio |\n| --- | --- | --- | --- |");
    let model = install(&["cargo-mutants"]);
    report("cargo-mutants", &model, &model);
    let path = repository().join("cargo-debug-probe");
    let ours = install(&["--path", path.to_str().expect("the path is UTF-8")]);
    report("cargo-debug-probe", &ours, &model);
}

/// Installs into an empty folder, with nothing built beforehand.
fn install(source: &[&str]) -> Cost {
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let target = scratch.path().join("target");
    let mut bash = Command::new("bash");
    bash.current_dir(scratch.path())
        .env("CARGO_TARGET_DIR", &target)
        .env("CARGO_BUILD_BUILD_DIR", &target);
    let install = ["cargo", "install", "--locked", "--root", "."];
    Cost::of(&mut bash, &[&install, source].concat()).0
}

fn report(name: &str, cost: &Cost, model: &Cost) {
    let ratio = cost.processor_seconds / model.processor_seconds;
    println!(
        "| {name} | {:.0} | {:.0} | {ratio:.2} |",
        cost.processor_seconds, cost.seconds
    );
}
