//! The whole loop on popular registry crates:
//! `cargo bench -p debug-probe-tests --bench sweep [-- --resume] [--locals | --waits] [CRATE…]`.
//!
//! It prints the tables of `docs/figures/sweep.md`. Results without probes are kept in
//! `target/tmp/sweep/plain`.

mod crates;
mod locals;
mod round;
mod suite;
mod tracing;

use std::process::ExitCode;

use crate::crates::{CRATES, Crate};
use crate::locals::LocalsRound;
use crate::round::{Round, cached};
use crate::suite::Probes;
use crate::tracing::Comparison;

const FLAGS: [&str; 3] = ["--resume", "--locals", "--waits"];
const COMPARED: &[&str] = &["async-channel", "roxmltree", "semver", "slab", "walkdir"];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let [resume, with_locals, with_waits] = FLAGS.map(|flag| args.iter().any(|arg| arg == flag));
    let names = args.iter().filter(|arg| !FLAGS.contains(&arg.as_str()));
    let chosen = match names
        .map(|name| Crate::named(name).ok_or(name))
        .collect::<Result<Vec<_>, _>>()
    {
        Ok(named) if named.is_empty() => CRATES.iter().collect(),
        Ok(named) => named,
        Err(name) => {
            let known: Vec<_> = CRATES.iter().map(|krate| krate.name).collect();
            eprintln!(
                "error: `{name}` is neither a flag nor one of {}",
                known.join(", ")
            );
            return ExitCode::from(2);
        }
    };

    let faults = if with_locals {
        sweep_with_locals(&chosen, resume)
    } else if with_waits {
        sweep_with_waits(&chosen, resume)
    } else {
        let faults = sweep(&chosen, resume);
        compare_with_tracing(&chosen, resume);
        faults
    };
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

fn sweep(chosen: &[&Crate], resume: bool) -> Vec<String> {
    let headings = "eligible | compiled | ran | weakened or withdrawn | builds broken \
                    | new warnings | tests | left out as slow | results changed | files changed \
                    | ran with `--probe` | differences with `--probe`";
    table(chosen, headings, |krate| {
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
        (cells, round.faults())
    })
}

fn sweep_with_locals(chosen: &[&Crate], resume: bool) -> Vec<String> {
    let headings = "sites | sites lost | builds broken | new warnings | results changed | values \
                    | only a type's name";
    table(chosen, headings, |krate| {
        let round = cached(krate, "locals", resume, || {
            LocalsRound::play(krate, Probes::WithLocals)
        });
        let cells = [
            round.sites,
            round.lost_sites,
            usize::from(round.broken_build.is_some()),
            round.new_warnings.len(),
            round.changed_tests.len(),
            round.values.all,
            round.values.type_names.values().sum(),
        ];
        (cells, round.faults())
    })
}

fn sweep_with_waits(chosen: &[&Crate], resume: bool) -> Vec<String> {
    let headings = "functions | weakened | builds broken | new warnings | results changed";
    table(chosen, headings, |krate| {
        let round = cached(krate, "waits", resume, || {
            LocalsRound::play(krate, Probes::WithWaits)
        });
        let cells = [
            round.functions,
            round.weakened_functions,
            usize::from(round.broken_build.is_some()),
            round.new_warnings.len(),
            round.changed_tests.len(),
        ];
        (cells, round.faults())
    })
}

fn compare_with_tracing(chosen: &[&Crate], resume: bool) {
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
}

/// Prints a row for each crate as it finishes, and returns what went wrong. `play` gives a crate's
/// numbers and its faults.
fn table<const COLUMNS: usize>(
    chosen: &[&Crate],
    headings: &str,
    play: impl Fn(&Crate) -> ([usize; COLUMNS], Vec<String>),
) -> Vec<String> {
    println!(
        "| crate | {headings} |\n| --- |{}",
        " --: |".repeat(COLUMNS)
    );
    let row = |name: &str, cells: [usize; COLUMNS]| {
        println!("| {name} | {} |", cells.map(|n| n.to_string()).join(" | "))
    };
    let mut total = [0; COLUMNS];
    let mut all_faults = Vec::new();
    for krate in chosen {
        let (cells, faults) = play(krate);
        row(&format!("{} {}", krate.name, krate.version), cells);
        for (sum, cell) in total.iter_mut().zip(cells) {
            *sum += cell;
        }
        all_faults.extend(
            faults
                .iter()
                .map(|fault| format!("{}: {fault}", krate.name)),
        );
    }
    row(&format!("**{} crates**", chosen.len()), total);
    all_faults
}
