//! Runs `diff` on the recorded runs, and prints the tables.

use std::collections::BTreeMap;
use std::fmt;

use debug_probe_tests::Project;
use serde_json::Value;

use crate::mutate::Fault;
use crate::record::{GOOD_CLIENT_RUNS, GOOD_RUNS, Recording, store};
use crate::subjects::Subject;

const MAX_BASELINES: usize = 3;

#[derive(Default)]
pub struct Scores {
    /// By the table, then by the row.
    ranks: BTreeMap<(&'static str, String), Ranks>,
    agreement: BTreeMap<String, Share>,
    panics: Share,
    planted: usize,
    misses: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    yes: usize,
    of: usize,
}

#[derive(Default)]
struct Ranks {
    first: Share,
    top_three: Share,
}

impl Share {
    fn count(&mut self, yes: bool) {
        *self = Self {
            yes: self.yes + usize::from(yes),
            of: self.of + 1,
        };
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} ({:.0}%)",
            self.yes,
            self.of,
            100.0 * self.yes as f64 / self.of.max(1) as f64
        )
    }
}

impl Scores {
    pub fn add(&mut self, subject: &Subject, recording: &Recording) {
        let project = Project::empty();
        let diff = |good: &str, bad: &str, baselines: &[String]| {
            let path = |run: &str| store(subject).join(run).display().to_string();
            let mut args = vec!["diff".into(), path(good), path(bad)];
            args.extend(
                baselines
                    .iter()
                    .flat_map(|run| ["--baseline".into(), path(run)]),
            );
            project
                .probe_json(&args.iter().map(String::as_str).collect::<Vec<_>>())
                .summary()
        };
        // Good runs of the clients, from this one on.
        let clients = |from: usize, count| {
            (0..count)
                .map(|next| format!("clients-{}", (from + next) % GOOD_CLIENT_RUNS))
                .collect::<Vec<_>>()
        };

        self.planted += recording.planted;
        for (number, case) in recording.cases.iter().enumerate() {
            let set = if case.unseen { "unseen" } else { "tuning" };
            if let Some(bad) = &case.suite {
                let good = format!("good-{}", number % GOOD_RUNS);
                let rows = [
                    (
                        "crate",
                        format!("{} {}, {set}", subject.name, subject.version),
                    ),
                    ("faults", set.into()),
                    ("faults", "all".into()),
                    ("kind", format!("{:?}", case.fault.kind)),
                ];
                self.judge(
                    &diff(&good, bad, &[]),
                    &case.fault,
                    &rows,
                    &format!("{} {good} {bad}", subject.name),
                );
                self.panics.count(case.panic_names_it);
            }
            for (run, bad) in case.clients.iter().enumerate() {
                for baselines in 0..=MAX_BASELINES {
                    let good = clients(number + run * MAX_BASELINES, baselines + 1);
                    let rows = ["all", set].map(|set| {
                        (
                            "concurrent clients",
                            format!("{set}, {baselines} baselines"),
                        )
                    });
                    let label = if baselines == MAX_BASELINES {
                        format!("{} {} {bad}", subject.name, good[0])
                    } else {
                        String::new()
                    };
                    self.judge(&diff(&good[0], bad, &good[1..]), &case.fault, &rows, &label);
                }
            }
        }
        for (a, b) in (0..GOOD_RUNS).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let [good, other] = [a, b].map(|run| format!("good-{run}"));
            self.expect_agreement(
                subject.name.into(),
                &diff(&good, &other, &[]),
                &format!("{good} {other}"),
            );
        }
        for from in (0..GOOD_CLIENT_RUNS).filter(|_| subject.has_clients()) {
            for (baselines, skip) in [0, MAX_BASELINES]
                .into_iter()
                .flat_map(|baselines| (1..4).map(move |skip| (baselines, skip)))
            {
                let (good, other) = (
                    clients(from, baselines + 1),
                    clients(from + MAX_BASELINES + skip + 1, 1).remove(0),
                );
                let row = format!("concurrent clients, {baselines} baselines");
                self.expect_agreement(
                    row,
                    &diff(&good[0], &other, &good[1..]),
                    &format!("{} {other}", good[0]),
                );
            }
        }
    }

    /// A miss is listed if it has a label.
    fn judge(
        &mut self,
        summary: &Value,
        fault: &Fault,
        rows: &[(&'static str, String)],
        label: &str,
    ) {
        let names_it = |suspect: &Value| {
            let function = suspect["function"].as_str().unwrap_or_default();
            function.ends_with(&format!("::{}", fault.function.name))
                && fault.holds(suspect["stack"][0]["at"].as_str().unwrap_or_default())
        };
        let is_first = names_it(&summary["first_divergence"]);
        let rank = summary["suspects"]
            .as_array()
            .expect("diff ran")
            .iter()
            .position(names_it);
        for row in rows {
            let ranks = self.ranks.entry(row.clone()).or_default();
            ranks.first.count(is_first);
            ranks.top_three.count(rank.is_some_and(|rank| rank < 3));
        }
        if !is_first && !label.is_empty() {
            let Fault {
                kind,
                file,
                line,
                function,
                before,
                after,
                ..
            } = fault;
            let (rank, before) = (
                rank.map(|rank| rank + 1),
                before.lines().next().unwrap_or_default(),
            );
            self.misses.push(format!(
                "{label}: {kind:?} `{before}` to `{after}` in {} ({file}:{line}), rank {rank:?}; {}",
                function.name,
                named(summary)
            ));
        }
    }

    fn expect_agreement(&mut self, row: String, summary: &Value, label: &str) {
        let agrees = summary["verdict"] == "agreed";
        if !agrees {
            self.misses.push(format!(
                "{row}, {label}: false divergence; {}",
                named(summary)
            ));
        }
        self.agreement.entry(row).or_default().count(agrees);
    }

    pub fn print(&self) {
        let mut current = "";
        for ((table, row), ranks) in &self.ranks {
            if std::mem::replace(&mut current, table) != *table {
                println!(
                    "\n| {table} | named first | among the first three |\n| --- | --- | --- |"
                );
            }
            println!("| {row} | {} | {} |", ranks.first, ranks.top_three);
        }
        println!("\n| pairs of good runs | no divergence |\n| --- | --- |");
        self.agreement
            .iter()
            .for_each(|(row, share)| println!("| {row} | {share} |"));
        println!(
            "\n{} faults were planted. A panic's location lies in the faulty function in {}.\n",
            self.planted, self.panics
        );
        self.misses.iter().for_each(|miss| println!("- {miss}"));
    }
}

fn named(summary: &Value) -> String {
    match &summary["first_divergence"] {
        Value::Null => format!("verdict {}", summary["verdict"]),
        first => format!(
            "named {} ({}, input {})",
            first["function"], first["kind"], first["input"]
        ),
    }
}
