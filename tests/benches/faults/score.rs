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
        self.yes += usize::from(yes);
        self.of += 1;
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

/// The recorded runs of one subject.
struct Runs<'a> {
    /// An empty folder to run `diff` in.
    project: Project,
    subject: &'a Subject,
}

impl Runs<'_> {
    /// The summary that `diff` gives for the runs of these names.
    fn diff(&self, good: &str, bad: &str, baselines: &[String]) -> Value {
        let path = |run: &str| store(self.subject).join(run).display().to_string();
        let mut args = vec!["diff".into(), path(good), path(bad)];
        for run in baselines {
            args.extend(["--baseline".into(), path(run)]);
        }
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        self.project.probe_json(&args).summary()
    }
}

/// The names of `count` good runs of the clients, starting at `from` and wrapping around.
fn good_client_runs(from: usize, count: usize) -> Vec<String> {
    (0..count)
        .map(|next| format!("clients-{}", (from + next) % GOOD_CLIENT_RUNS))
        .collect()
}

impl Scores {
    pub fn add(&mut self, subject: &Subject, recording: &Recording) {
        let runs = Runs {
            project: Project::empty(),
            subject,
        };
        self.score_faults(&runs, recording);
        self.score_good_runs(&runs);
    }

    fn score_faults(&mut self, runs: &Runs<'_>, recording: &Recording) {
        let subject = runs.subject;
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
                    &runs.diff(&good, bad, &[]),
                    &case.fault,
                    &rows,
                    Some(format!("{} {good} {bad}", subject.name)),
                );
                self.panics.count(case.panic_names_it);
            }
            for (run, bad) in case.clients.iter().enumerate() {
                for baselines in 0..=MAX_BASELINES {
                    let good = good_client_runs(number + run * MAX_BASELINES, baselines + 1);
                    let rows = ["all", set].map(|set| {
                        (
                            "concurrent clients",
                            format!("{set}, {baselines} baselines"),
                        )
                    });
                    let label = (baselines == MAX_BASELINES)
                        .then(|| format!("{} {} {bad}", subject.name, good[0]));
                    self.judge(
                        &runs.diff(&good[0], bad, &good[1..]),
                        &case.fault,
                        &rows,
                        label,
                    );
                }
            }
        }
    }

    fn score_good_runs(&mut self, runs: &Runs<'_>) {
        let subject = runs.subject;
        for (a, b) in (0..GOOD_RUNS).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let [good, other] = [a, b].map(|run| format!("good-{run}"));
            self.expect_agreement(
                subject.name.into(),
                &runs.diff(&good, &other, &[]),
                &format!("{good} {other}"),
            );
        }
        for from in (0..GOOD_CLIENT_RUNS).filter(|_| subject.has_clients()) {
            for (baselines, skip) in [0, MAX_BASELINES]
                .into_iter()
                .flat_map(|baselines| (1..4).map(move |skip| (baselines, skip)))
            {
                let good = good_client_runs(from, baselines + 1);
                let other = good_client_runs(from + MAX_BASELINES + skip + 1, 1).remove(0);
                let row = format!("concurrent clients, {baselines} baselines");
                self.expect_agreement(
                    row,
                    &runs.diff(&good[0], &other, &good[1..]),
                    &format!("{} {other}", good[0]),
                );
            }
        }
    }

    /// Counts the faulty function's rank in each row. A miss is listed if `label` is given.
    fn judge(
        &mut self,
        summary: &Value,
        fault: &Fault,
        rows: &[(&'static str, String)],
        label: Option<String>,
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
        if !is_first && let Some(label) = label {
            let Fault {
                kind,
                file,
                line,
                function,
                before,
                after,
                ..
            } = fault;
            let rank = rank.map(|rank| rank + 1);
            let before = before.lines().next().unwrap_or_default();
            self.misses.push(format!(
                "{label}: {kind:?} `{before}` to `{after}` in {} ({file}:{line}), \
                 rank {rank:?}; {}",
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
            if current != *table {
                current = table;
                println!(
                    "\n| {table} | named first | among the first three |\n| --- | --- | --- |"
                );
            }
            println!("| {row} | {} | {} |", ranks.first, ranks.top_three);
        }
        println!("\n| pairs of good runs | no divergence |\n| --- | --- |");
        for (row, share) in &self.agreement {
            println!("| {row} | {share} |");
        }
        println!(
            "\n{} faults were planted. A panic's location lies in the faulty function in {}.\n",
            self.planted, self.panics
        );
        for miss in &self.misses {
            println!("- {miss}");
        }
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
