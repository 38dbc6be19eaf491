//! What `--locals` records, and that the program does not notice.

use debug_probe_tests::Project;
use serde_json::{Value, json};

use crate::{end, fixture, log, probe, program, record, summary, values_of};

#[test]
fn nothing_is_moved_worked_out_twice_or_dropped_at_another_time() {
    for edition in ["2021", "2024"] {
        let project = program(&fixture("shapes"));
        project.edit("Cargo.toml", "2021", edition);
        let plain = project.cargo(&["run", "-q"]).success();
        let probed = record(&project).success().never_says("warning");
        assert_eq!(probed.stdout, plain.stdout, "{edition}");
        assert_eq!(values_of(&project, "counting[0]"), [6, 6, 6]);
    }
}

#[test]
fn add_writes_locals_that_a_plain_build_takes_and_strip_removes() {
    // In the shared build directory, a plain build finds the macros' dependencies.
    let project = Project::package("added_locals");
    project.write("src/main.rs", fixture("shapes"));
    let plain = project.cargo(&["run", "-q"]).success();
    project.commit_all();
    let before = project.snapshot();
    probe(&project, "add . --locals").success();
    let added = project.snapshot();
    assert_eq!(summary(&project, "add . --locals")["probed"], json!([]));
    project.assert_unchanged(&added);

    assert_eq!(project.cargo(&["run", "-q"]).success().stdout, plain.stdout);
    probe(&project, "inspect drops")
        .success()
        .says("total = 15");
    probe(&project, "strip").success();
    project.assert_unchanged(&before);
}

#[test]
fn each_kind_of_step_has_its_record() {
    let project = program(
        "fn fill(into: &mut Vec<u8>) { into.push(9) }
         fn main() {
             let (mut list, limit) = (Vec::new(), 1);
             list.push(1);
             fill(&mut list);
             let mut size;
             size = list.len();
             size *= 2;
             if size > limit && list.contains(&9) {}
             if let Ok(number) = \"x\".parse::<u8>() { list.push(number); }
             for item in list.iter().map(|it| it + 1).take(1) { let _ = item; }
             let mut pair = (vec![size], 0);
             let first = std::mem::take(&mut pair.0);
             let mut first = first.into_iter();
             if let Some(first) = first.next() { let _ = first; }
             let pair = std::mem::take(&mut pair);
         }",
    );
    record(&project).success();
    let step = |record: &Value| {
        let line = record["at"].as_str()?.rsplit(':').next()?;
        let data = &record["data"];
        let value = data["value"].get("items").unwrap_or(&data["value"]);
        let (how, name) = (data["how"].as_str()?, data["name"].as_str()?);
        Some(format!("{line} {how} {name} {value}"))
    };
    let steps: Vec<_> = log(&project).iter().filter_map(step).collect();
    let expected = [
        r#"3 bind list "[]""#,
        "3 bind limit 1",
        r#"4 change list "[1]""#,
        r#"1 change into "[1, 9]""#,
        r#"5 change list "[1, 9]""#,
        "7 assign size 2",
        "8 assign size 4",
        "9 operand size 4",
        "9 operand limit 1",
        "9 operand list.contains(&9) true",
        r#"10 tested "x".parse::<u8>() "Err(ParseIntError { kind: InvalidDigit })""#,
        "11 turn turn 1",
        "11 bind item 2",
        r#"12 bind pair "([4], 0)""#,
        r#"13 change pair "([], 0)""#,
        r#"13 bind first "[4]""#,
        r#"14 bind first "IntoIter([4])""#,
        // A variable that has just lost its name to another is not read.
        r#"15 tested first.next() "Some(4)""#,
        "15 bind first 4",
        r#"16 bind pair "([], 0)""#,
    ];
    assert_eq!(steps, expected);
    probe(&project, "show").says("app::main::{closure}(it: 1) → 2");
}

#[test]
#[ignore = "slow"]
fn an_async_block_is_a_call_and_an_async_trait_method_has_its_locals() {
    let project = program(
        "use std::task::{Context, Waker};
         #[async_trait::async_trait]
         trait Count { async fn add(&mut self, more: u8) -> usize; }
         struct Tally(Vec<u8>);
         #[async_trait::async_trait]
         impl Count for Tally {
             async fn add(&mut self, more: u8) -> usize {
                 self.0.push(more);
                 let twice = async { more * 2 }.await;
                 let mut words = vec![twice];
                 let first = words.leak();
                 first.len()
             }
         }
         fn main() {
             let mut tally = Tally(Vec::new());
             let _ = tally.add(4).as_mut().poll(&mut Context::from_waker(Waker::noop()));
         }",
    );
    let manifest = project.read("Cargo.toml") + "[dependencies]\nasync-trait = \"0.1\"\n";
    project.write("Cargo.toml", manifest);
    record(&project).success();
    assert_eq!(end(&project)["weakened"], Value::Null);
    assert_eq!(end(&project)["dropped"][0]["name"], "words");
    probe(&project, "inspect Tally::add")
        .success()
        .says("self.0 = [4]")
        .says("add::{async}#1 → 8")
        .says("twice = 8");
}

#[test]
fn a_site_that_does_not_compile_is_dropped_alone() {
    let project = program(
        "fn edge(items: &mut [u8]) -> &mut u8 { &mut items[0] }
         fn main() {
             let (mut left, mut right) = ([1], [2]);
             let one = edge(&mut left); let other = edge(&mut right);
             *one += *other;
             let sum = left[0];
             println!(\"{sum}\");
         }",
    );
    record(&project)
        .success()
        .says("2 values cannot be recorded");
    let dropped = &end(&project)["dropped"];
    assert_eq!(
        [&dropped[0]["name"], &dropped[1]["name"]],
        ["left", "right"]
    );
    assert_eq!(end(&project)["weakened"], Value::Null);
    assert_eq!(values_of(&project, "one"), [1]);
    assert_eq!(values_of(&project, "sum"), [3]);

    probe(&project, "add main --locals").success();
    assert!(
        project
            .read("src/main.rs")
            .contains("(locals, skip_sites(2, 4))] fn main")
    );
    probe(&project, "run -- cargo run").success();
}

#[test]
fn beside_unsafe_code_only_what_is_safe_to_read_is_recorded() {
    let project = program(
        "fn main() {
             let mut words: Vec<String> = Vec::with_capacity(1);
             let start = words.as_mut_ptr();
             unsafe { start.cast::<usize>().write_bytes(0xAB, 3) };
             unsafe { words.set_len(1) };
             words.truncate(1);
             let unset = unsafe { &*start };
             let size = unsafe { size_of_val(&*unset) };
             let alias = unset;
             unsafe { words.set_len(0) };
             println!(\"{size}\");
         }",
    );
    record(&project).success().says("24");
    assert_eq!(values_of(&project, "size"), [24]);
    assert_eq!(values_of(&project, "unset"), [0; 0]);
    assert_eq!(values_of(&project, "alias"), [0; 0]);
    assert_eq!(values_of(&project, "words").len(), 1);
}

#[test]
fn a_future_stays_send_for_the_crate_that_uses_it() {
    let project = program("fn spawn(_: impl Send) {}\nfn main() { spawn(app::work()) }");
    project.write(
        "src/lib.rs",
        "pub async fn work() {
             let (shared, mut count) = (std::rc::Rc::new(1), 0);
             drop(shared);
             let pointer = std::ptr::null::<u8>();
             count += usize::from(pointer.is_null());
             std::future::ready(count).await;
         }",
    );
    record(&project).success().never_says("warning");
}

#[test]
fn without_the_option_there_is_no_new_kind_of_record_and_a_panic_has_its_line() {
    let project = program(
        "fn main() {
             let sizes: Vec<_> = [1].iter().map(|it| it + 1).collect();
             println!(\"{}\", sizes[3]);
         }",
    );
    probe(
        &project,
        "run --name it --probe . --branches --state -- cargo run",
    )
    .code(101);
    let log = log(&project);
    let kinds: Vec<_> = log.iter().map(|record| &record["kind"]).collect();
    assert_eq!(kinds, ["process", "enter", "exit"]);
    assert_eq!(log[2]["data"]["panic_at"], "src/main.rs:3");
    probe(&project, "show").never_says("panic_at");
    probe(&project, "stats").never_says("panic_at");
}
