//! What `run --probe` costs beside plain cargo, in real programs that are already built.
//!
//! `cargo bench -p debug-probe-tests --bench at_build` prints the table of
//! `docs/figures/at-build.md`.

use std::fs;

use debug_probe_tests::{Cost, Project, median};

const FIRST_RUNS: usize = 3;
const EDITS: usize = 9;

struct Subject {
    name: &'static str,
    version: &'static str,
    /// The file to probe and to edit.
    module: &'static str,
    /// The start of a statement in it that the tests reach, and a variable that is in scope there.
    statement: &'static str,
    variable: &'static str,
    /// Selects that module's tests.
    filter: &'static str,
}

const SUBJECTS: [Subject; 2] = [
    Subject {
        name: "hyperfine",
        version: "1.20.0",
        module: "src/parameter/tokenize.rs",
        statement: "let mut iter =",
        variable: "values",
        filter: "parameter::tokenize::",
    },
    Subject {
        name: "cargo-mutants",
        version: "27.1.0",
        module: "src/shard.rs",
        statement: "let parts =",
        variable: "s",
        filter: "shard::tests::shard_from_str",
    },
];

/// The samples of two things that take turns.
#[derive(Default)]
struct Pairs {
    plain: Vec<Cost>,
    probed: Vec<Cost>,
}

fn main() {
    println!(
        "| program | dependencies | step | plain cargo | with `--probe` | ratio | ratio of \
         processor time |\n| --- | --: | --- | --: | --: | --: | --: |"
    );
    for subject in &SUBJECTS {
        let project = Project::from_registry(subject.name, subject.version)
            .build_alone()
            .with_env("CARGO_PROFILE_DEV_DEBUG", "true");
        let (_, built) = Cost::of(&mut project.command("bash"), &subject.command());
        let dependencies = built.compiled().len() - 1;
        project.commit_all();
        // The runtime is built once for all projects, so that is no part of a first run.
        subject.probed(&project, subject.module);

        let row = |step: &str, pairs: Pairs| {
            let Subject { name, version, .. } = subject;
            println!(
                "| {name} {version} | {dependencies} | {step} | {} |",
                pairs.cells()
            );
        };
        row(
            "first run, one module",
            subject.first_runs(&project, subject.module),
        );
        row(
            "first run, all of `src`",
            subject.first_runs(&project, "src"),
        );
        row("edit and run, one module", subject.edits(&project));
    }
}

impl Subject {
    fn command(&self) -> [&str; 6] {
        ["cargo", "test", "--locked", "--bin", self.name, self.filter]
    }

    fn plain(&self, project: &Project) -> Cost {
        self.cost(project, &self.command())
    }

    fn probed(&self, project: &Project, selector: &str) -> Cost {
        let run = ["cargo", "debug-probe", "run", "--probe", selector, "--"];
        let cost = self.cost(project, &[&run[..], &self.command()].concat());
        project.probe(&["verify"]).success();
        cost
    }

    /// Every step must compile the program, and none of its dependencies.
    fn cost(&self, project: &Project, words: &[&str]) -> Cost {
        let (cost, outcome) = Cost::of(&mut project.command("bash"), words);
        assert_eq!(outcome.compiled(), [self.name], "{outcome}");
        cost
    }

    /// A run with nothing of ours in the project, beside a build of its own crates from nothing.
    fn first_runs(&self, project: &Project, selector: &str) -> Pairs {
        let mut pairs = Pairs::default();
        for _ in 0..FIRST_RUNS {
            project.cargo(&["clean", "--package", self.name]).success();
            // Only the program has an incremental cache, and `clean` may leave that.
            let _ = fs::remove_dir_all(project.path("target/debug/incremental"));
            pairs.plain.push(self.plain(project));
            for ours in ["target/debug-probe", ".debug-probe"] {
                fs::remove_dir_all(project.path(ours)).expect("an earlier run made it");
            }
            pairs.probed.push(self.probed(project, selector));
        }
        pairs
    }

    /// The same edit, once with a `dbg!` and once with the module probed.
    fn edits(&self, project: &Project) -> Pairs {
        let original = project.read(self.module);
        let edit = |code: String| {
            project.write(self.module, &original);
            project.edit(self.module, self.statement, &(code + self.statement));
        };
        let mut pairs = Pairs::default();
        for round in 0..=EDITS {
            let change = format!("std::hint::black_box({round}); ");
            edit(format!("{change}dbg!(&{}); ", self.variable));
            let plain = self.plain(project);
            edit(change);
            let probed = self.probed(project, self.module);
            // The first round changes more than the edit: it brings the `dbg!` and the selection.
            if round > 0 {
                pairs.plain.push(plain);
                pairs.probed.push(probed);
            }
        }
        pairs
    }
}

impl Pairs {
    fn cells(&self) -> String {
        let medians = |part: fn(&Cost) -> f64| {
            [&self.plain, &self.probed].map(|costs| median(costs.iter().map(part).collect()))
        };
        let [plain, probed] = medians(|cost| cost.seconds);
        let [plain_work, probed_work] = medians(|cost| cost.processor_seconds);
        format!(
            "{plain:.2} s | {probed:.2} s | {:.2} | {:.2}",
            probed / plain,
            probed_work / plain_work
        )
    }
}
