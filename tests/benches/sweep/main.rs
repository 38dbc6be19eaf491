//! The whole loop on popular registry crates:
//! `cargo bench -p debug-probe-tests --bench sweep [-- --resume] [CRATE…]`.
//!
//! It prints the tables of `docs/figures/sweep.md`. Results without probes are kept in
//! `target/tmp/sweep/plain`.

mod crates;
mod round;
mod suite;
mod tracing;

use std::process::ExitCode;

use crate::crates::{CRATES, Crate};
use crate::round::{Round, cached};
use crate::tracing::Comparison;

/// How many numbers a crate's row has.
const COLUMNS: usize = 12;
const COMPARED: &[&str] = &["async-channel", "roxmltree", "semver", "slab", "walkdir"];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let resume = args.iter().any(|arg| arg == "--resume");
    let names = args.iter().filter(|arg| *arg != "--resume");
    let chosen = match names
        .map(|name| Crate::named(name).ok_or(name))
        .collect::<Result<Vec<_>, _>>()
    {
        Ok(named) if named.is_empty() => CRATES.iter().collect(),
        Ok(named) => named,
        Err(name) => {
            let known: Vec<_> = CRATES.iter().map(|krate| krate.name).collect();
            eprintln!(
                "error: `{name}` is neither `--resume` nor one of {}",
                known.join(", ")
            );
            return ExitCode::from(2);
        }
    };

    let faults = sweep(&chosen, resume);
    println!(
        "\n| crate | functions | `#[tracing::instrument(ret)]` fails to compile on |\n\
         | --- | --: | --: |"
    );
    for krate in chosen.iter().filter(|krate| COMPARED.contains(&krate.name)) {
        let Comparison {
            functions,
            failures,
        } = cached(krate, "tracing", resume, || Comparison::of(krate));
        println!(
            "| {} {} | {functions} | {failures} |",
            krate.name, krate.version
        );
    }
    println!();
    for fault in &faults {
        println!("- {fault}");
    }
    if faults.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Prints a row for each crate as it finishes, and returns what went wrong.
fn sweep(chosen: &[&Crate], resume: bool) -> Vec<String> {
    println!(
        "| crate | eligible | compiled | ran | weakened or withdrawn | builds broken \
         | new warnings | tests | left out as slow | results changed | files changed \
         | ran with `--probe` | differences with `--probe` |\n\
         | --- |{}",
        " --: |".repeat(COLUMNS)
    );
    let row = |name: &str, cells: [usize; COLUMNS]| {
        println!("| {name} | {} |", cells.map(|n| n.to_string()).join(" | "))
    };
    let mut total = [0; COLUMNS];
    let mut faults = Vec::new();
    for krate in chosen {
        let round = cached(krate, "probed", resume, || Round::play(krate));
        let cells = [
            round.eligible,
            round.compiled,
            round.entered,
            round.weakened.len(),
            usize::from(round.broken_build.is_some()),
            round.new_warnings.len(),
            round.tests,
            round.slow_tests,
            round.changed_tests.len(),
            round.changed_files.len(),
            round.entered_at_build,
            round.otherwise_at_build.len(),
        ];
        row(&format!("{} {}", krate.name, krate.version), cells);
        for (sum, cell) in total.iter_mut().zip(cells) {
            *sum += cell;
        }
        faults.extend(
            round
                .faults()
                .into_iter()
                .map(|fault| format!("{}: {fault}", krate.name)),
        );
    }
    row(&format!("**{} crates**", chosen.len()), total);
    faults
}
