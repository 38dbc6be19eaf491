//! `bisect` on seeded histories, beside `git bisect run`:
//! `cargo bench -p debug-probe-tests --bench bisect [-- steady | flaky]`.
//!
//! It prints the last tables of `docs/figures/regressions.md`.

use std::collections::BTreeMap;

use debug_probe_tests::{Project, median};

const COMMITS: usize = 100;
/// The chance that a commit of a history with merges starts a branch, and how long that is at most.
const BRANCHING: f64 = 0.15;
const LONGEST_BRANCH: usize = 5;
/// More runs than any search makes.
const THROWS: usize = 1000;

/// Each commit adds a file. The command fails where a given file is there and the next throw of the
/// dice says so, and it counts its own runs.
const COMMAND: &str = r#"echo >>"$0/runs"
[ -e "files/$1" ] || exit 0
exit "$(sed -n "$(wc -l <"$0/runs")p" "$0/dice")""#;

struct History {
    project: Project,
    /// For each file, the commit that adds it.
    commits: Vec<String>,
    /// Holds the dice and the count of runs.
    table: Project,
}

fn main() {
    let named: Vec<_> = std::env::args()
        .filter(|it| it == "steady" || it == "flaky")
        .collect();
    let wants = |part: &str| named.is_empty() || named.iter().any(|it| it == part);
    if wants("steady") {
        println!("| history | culprits | right | runs beyond git's and the two ends |");
        println!("| --- | --: | --: | --- |");
        steady("a line", &History::new(0.0));
        steady("with merges", &History::new(BRANCHING));
    }
    if wants("flaky") {
        println!("\n| failure rate | histories | right | wrong | cannot tell | median runs |");
        println!("| --: | --: | --: | --: | --: | --: |");
        let history = History::new(0.0);
        flaky(&history, 0.3, 100);
        flaky(&history, 0.7, 50);
    }
}

fn steady(title: &str, history: &History) {
    let mut right = 0;
    let mut beyond = BTreeMap::<_, usize>::new();
    for (culprit, commit) in history.commits.iter().enumerate() {
        let (found, runs) = history.bisect(culprit, &mut || true);
        right += usize::from(found.as_ref() == Some(commit));
        let more = runs as isize - 2 - history.runs_of_git(culprit) as isize;
        *beyond.entry(more).or_default() += 1;
    }
    let beyond = beyond
        .iter()
        .map(|(more, times)| format!("{more} for {times}"));
    let beyond = Vec::from_iter(beyond).join(", ");
    println!(
        "| {title} | {} | {right} | {beyond} |",
        history.commits.len()
    );
}

fn flaky(history: &History, rate: f64, histories: usize) {
    let mut right = 0;
    let mut undecided = 0;
    let mut all_runs = Vec::new();
    for seed in 0..histories {
        let mut random = fastrand::Rng::with_seed(1000 + seed as u64);
        let culprit = random.usize(..history.commits.len());
        let (found, runs) = history.bisect(culprit, &mut || random.f64() < rate);
        right += usize::from(found.as_ref() == Some(&history.commits[culprit]));
        undecided += usize::from(found.is_none());
        all_runs.push(runs as f64);
    }
    println!(
        "| {:.0}% | {histories} | {right} | {} | {undecided} | {} |",
        100.0 * rate,
        histories - right - undecided,
        median(all_runs)
    );
}

impl History {
    fn new(branching: f64) -> Self {
        let project = Project::package("app").build_alone();
        project.write("src/lib.rs", "pub fn nothing() {}\n");
        project.cargo(&["generate-lockfile"]).success();
        project.commit_all().git(&["tag", "good"]).success();
        let mut history = Self {
            project,
            commits: Vec::new(),
            table: Project::empty(),
        };
        let mut random = fastrand::Rng::with_seed(1);
        while history.commits.len() < COMMITS {
            if random.f64() >= branching {
                history.commit(1);
                continue;
            }
            history.git("switch -C side");
            history.commit(random.usize(1..=LONGEST_BRANCH));
            history.git("switch main");
            history.commit(random.usize(1..=LONGEST_BRANCH));
            history.git("merge --no-edit side");
        }
        history
    }

    fn commit(&mut self, count: usize) {
        for _ in 0..count {
            let file = format!("files/{}", self.commits.len());
            self.project.write(file, "").commit_all();
            self.commits.push(self.git("rev-parse HEAD").trim().into());
        }
    }

    /// The commit that is found, and how often the command ran.
    fn bisect(&self, culprit: usize, fails: &mut dyn FnMut() -> bool) -> (Option<String>, usize) {
        let summary = self.with_command(&["bisect", "good", "--"], culprit, fails, |words| {
            self.project.probe_json(words).summary()
        });
        (summary["commit"].as_str().map(String::from), self.runs())
    }

    fn runs_of_git(&self, culprit: usize) -> usize {
        self.git("bisect start main good");
        self.with_command(&["bisect", "run"], culprit, &mut || true, |words| {
            self.project.git(words).success()
        });
        self.git("bisect reset");
        self.runs()
    }

    fn with_command<T>(
        &self,
        before: &[&str],
        culprit: usize,
        fails: &mut dyn FnMut() -> bool,
        run: impl Fn(&[&str]) -> T,
    ) -> T {
        let dice: String = (0..THROWS)
            .map(|_| if fails() { "1\n" } else { "0\n" })
            .collect();
        self.table.write("dice", dice).write("runs", "");
        let table = self.table.root().to_string_lossy();
        run(&[before, &["sh", "-c", COMMAND, &table, &culprit.to_string()]].concat())
    }

    fn runs(&self) -> usize {
        self.table.read("runs").len()
    }

    fn git(&self, line: &str) -> String {
        let words: Vec<_> = line.split(' ').collect();
        self.project.git(&words).success().stdout
    }
}
