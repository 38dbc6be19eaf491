//! Records the runs in `tests/corpus/runs/` again:
//! `cargo run -p debug-probe-tests --example corpus`.

mod cases;

use std::fs::{self, File};
use std::io::{self, Write};

use cases::{GOOD_RUNS, MOVED_RUN, PROGRAMS, Program};
use debug_probe_tests::{Outcome, Project, repository, target_dir};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

const MAIN: &str = "src/main.rs";

fn main() -> io::Result<()> {
    PROGRAMS.iter().try_for_each(record_program)
}

fn record_program(program: &Program) -> io::Result<()> {
    let path = repository().join(format!("tests/corpus/programs/{}.rs", program.name));
    let source = fs::read_to_string(path)?;
    let project = Project::package(program.name);
    // Warnings would be stored with each run's output.
    project.write(MAIN, format!("#![allow(warnings)]\n{source}"));
    project
        .probe(&["add", "src", "--branches", "--state"])
        .success();
    let probed = project.read(MAIN);
    let moved = probed.replace("\n\n", "\n\n\n\n\n");

    if program.runs().exists() {
        fs::remove_dir_all(program.runs())?;
    }
    fs::create_dir_all(program.runs())?;
    for good in GOOD_RUNS {
        let source = if good == MOVED_RUN { &moved } else { &probed };
        record(&project, good, source).success();
        keep(&project, program, good)?;
    }
    for fault in program.faults {
        eprintln!("planting {} in {}", fault.name, fault.function);
        assert_eq!(probed.matches(fault.before).count(), 1, "{}", fault.name);
        let faulty = probed.replace(fault.before, fault.after);
        record(&project, fault.name, &faulty).never_says("could not compile");
        keep(&project, program, fault.name)?;
    }
    Ok(())
}

fn record(project: &Project, run: &str, source: &str) -> Outcome {
    project.write(MAIN, source);
    project.probe(&["run", "--name", run, "--", "cargo", "run", "-q"])
}

/// Copies a run into the corpus, without the recording machine's paths and environment.
fn keep(project: &Project, program: &Program, run: &str) -> io::Result<()> {
    let read = |file: &str| {
        project
            .read(format!(".debug-probe/runs/{run}/{file}"))
            .replace(&*project.root().to_string_lossy(), "/srv/app")
            .replace(&*target_dir().to_string_lossy(), "/srv/target")
    };
    let mut description: Value = serde_json::from_str(&read("run.json"))?;
    description["env"] = json!({});
    let path = program.runs().join(format!("{run}.json"));
    fs::write(path, format!("{description:#}\n"))?;

    let file = File::create(program.runs().join(format!("{run}.jsonl.gz")))?;
    let mut log = GzEncoder::new(file, Compression::best());
    log.write_all(read("log.jsonl").as_bytes())?;
    log.try_finish()
}
