//! What the hook costs beside `git diff --cached`, and `add` and `strip` beside
//! `cargo fmt --check`.
//!
//! `cargo bench -p debug-probe-tests --bench scale [-- LINES…]`

mod workspace;

use std::time::Instant;

use debug_probe_tests::{Outcome, Project, median};

const STAGED_FILES: usize = 20;
const HOOK_ROUNDS: usize = 31;
const EDIT_ROUNDS: usize = 3;

fn main() {
    let mut sizes: Vec<usize> = std::env::args()
        .filter_map(|word| word.parse().ok())
        .collect();
    if sizes.is_empty() {
        sizes = vec![20_000, 200_000];
    }
    for lines in sizes {
        let project = workspace::generate(lines);
        println!("{lines} lines");
        edits(&project);
        hook(&project, lines / 10_000);
    }
}

fn edits(project: &Project) {
    let before = project.snapshot();
    let mut fmt = Vec::new();
    let mut add = Vec::new();
    let mut check = Vec::new();
    let mut strip = Vec::new();
    for _ in 0..EDIT_ROUNDS {
        fmt.push(timed(|| {
            project.cargo(&["fmt", "--all", "--check"]).success()
        }));
        add.push(timed(|| {
            project
                .probe(&["add", "--no-check", "--workspace", "*"])
                .success()
        }));
        check.push(timed(|| project.probe(&["check"]).code(1)));
        strip.push(timed(|| project.probe(&["strip"]).success()));
        assert!(
            project.changed_since(&before).is_empty(),
            "strip gives back every byte"
        );
    }
    let [fmt, add, check, strip] = [fmt, add, check, strip].map(median);
    println!("  cargo fmt --check   {fmt:8.0} ms");
    for (name, time) in [
        ("add --no-check", add),
        ("check", check),
        ("strip", strip),
        ("add and strip", add + strip),
    ] {
        println!(
            "  {name:19} {time:8.0} ms  {:.2} of cargo fmt --check",
            time / fmt
        );
    }
}

fn hook(project: &Project, packages: usize) {
    project.probe(&["hook", "install"]).success();
    let cases = [
        ("accepts", "> 1", "> 2", 0),
        ("refuses", "pub fn", "#[debug_probe::probe] pub fn", 1),
    ];
    for (verdict, from, to, code) in cases {
        for file in 0..STAGED_FILES {
            project.edit(&workspace::source(file % packages, file), from, to);
        }
        project.git(&["add", "-A"]).success();
        let mut diff = Vec::new();
        let mut hook = Vec::new();
        for _ in 0..HOOK_ROUNDS {
            diff.push(timed(|| project.git(&["diff", "--cached"]).success()));
            hook.push(timed(|| {
                Outcome::of(project.command("sh").arg(".git/hooks/pre-commit")).code(code)
            }));
        }
        let diff = median(diff);
        let hook = median(hook);
        println!(
            "  hook that {verdict}   {hook:8.1} ms  git diff --cached {diff:.1} ms, {:+.1} ms",
            hook - diff
        );
    }
}

/// How many milliseconds a command takes.
fn timed(run: impl FnOnce() -> Outcome) -> f64 {
    let start = Instant::now();
    run();
    start.elapsed().as_secs_f64() * 1000.0
}
