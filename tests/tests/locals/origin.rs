//! `inspect CALL --origin NAME`.

use debug_probe_tests::Project;

use crate::{fixture, probe, program, record, summary};

/// Each step as `how call:line name=value`, nearest first.
fn origin(project: &Project, question: &str) -> Vec<String> {
    let summary = summary(project, &format!("inspect {question}"));
    let steps = summary["origin"].as_array().unwrap().iter().map(|step| {
        let text = |key: &str| step[key].as_str().unwrap().trim_start_matches("app::");
        let (how, call, name) = (text("how"), text("call"), text("name"));
        format!("{how} {call}:{} {name}={}", step["line"], step["value"])
    });
    steps.collect()
}

#[test]
fn a_value_is_followed_through_arguments_results_fields_and_decisions() {
    let project = program(&fixture("order"));
    record(&project).success();

    assert_eq!(
        origin(&project, "report --origin again"),
        [
            "binding report#1:40 again=7",
            "argument report#1:38 id=7",
            "binding main#1:55 parsed=7",
            "result parse#1:33 ret=7",
            "binding parse#1:33 number=3",
            r#"decision parse#1:32 match text.parse::<u32>()="Ok(number)""#,
            r#"argument parse#1:31 text="3""#,
        ]
    );
    assert_eq!(
        origin(&project, "total --origin rebate")[..6],
        [
            "binding Order::total#1:22 rebate=5",
            "argument Order::total#1:21 self.rebate=5",
            "change main#1:60 order.rebate=5",
            "assignment Order::grant#1:17 self.rebate=5",
            r#"decision Order::grant#1:16 if self.count > 2="then""#,
            "argument Order::grant#1:15 percent=10",
        ]
    );
    let of_the_sum = origin(&project, "total --origin sum");
    assert_eq!(of_the_sum[0], "assignment Order::total#1:25 sum=60");
    assert_eq!(of_the_sum[1], "binding Order::total#1:23 sum=0");
    probe(&project, "inspect total --origin self.count")
        .says("Self { count, rebate: 0 }")
        .says("ends: it is written in the source");

    assert_eq!(
        origin(&project, "consume --origin received")[..4],
        [
            "binding consume#1:50 received=8888",
            "equal_value produce#1:45 ticket=8888",
            "argument produce#1:44 seed=8",
            "binding main#1:64 seed=8",
        ]
    );
    probe(&project, "inspect consume --origin received").says("only an equal value");
}

#[test]
fn where_the_trail_ends_it_names_the_flag_that_would_extend_it() {
    let project = program(&fixture("order"));
    probe(&project, "run --probe . -- cargo run").success();
    probe(&project, "inspect report --origin id").says("ends: `--locals` would record `passed`");
    probe(&project, "inspect report --origin copy")
        .code(2)
        .says("--locals");
    probe(&project, "run --probe report --locals -- cargo run").success();
    probe(&project, "inspect report --origin copy").says("`--probe` that caller");
}

#[test]
fn a_variable_that_has_gone_out_of_scope_and_a_second_call_on_a_line_are_told_apart() {
    let project = program(
        "fn twice(n: u8) -> u8 { n * 2 }
         fn main() {
             let size = 1 + 2;
             {
                 let size = 50 + 50;
                 println!(\"{size}\");
             }
             let (_, second) = (twice(9), twice(size));
             println!(\"{second}\");
         }",
    );
    record(&project).success();
    assert_eq!(
        origin(&project, "main --origin second"),
        [
            "binding main#1:8 second=6",
            "result twice#2:1 ret=6",
            "argument twice#2:1 n=3",
            "binding main#1:3 size=3",
        ]
    );
}
