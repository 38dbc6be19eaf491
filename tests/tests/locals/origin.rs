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
fn a_write_through_a_borrow_or_to_one_item_is_followed() {
    let project = program(
        "fn clear(row: &mut [u8]) {
             row[1] = 0;
         }
         fn cleared() -> Vec<u8> {
             let mut grid = vec![7; 4];
             let row = &mut grid[2..];
             clear(row);
             grid
         }
         fn doubled(mut list: Vec<u8>) -> Vec<u8> {
             for item in list.iter_mut() {
                 *item *= 2;
             }
             list
         }
         fn main() {
             let half = |n: usize| n / 2;
             half(8);
             let last = half(doubled(cleared()).len());
         }",
    );
    record(&project).success();
    let has = |question: &str, step: &str| {
        let steps = origin(&project, question);
        steps.iter().any(|it| it.starts_with(step))
    };
    assert!(has("cleared --origin ret", "assignment clear#1:2 row[1]=0"));
    assert!(has("doubled --origin ret", "assignment doubled#1:12"));
    // An earlier call of a closure has no part in a later one's result.
    assert!(has("app::main --origin last", "result main::{closure}#2"));
    assert!(!has("app::main --origin last", "result main::{closure}#1"));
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

#[test]
fn the_trail_keeps_to_the_argument_field_and_closure_that_gave_the_value() {
    let project = program(
        "#[derive(Clone, Copy)] struct Point { x: u32, y: u32 }
         fn both(a: &mut u32, b: &mut u32) {
             *a = 1;
             *b = 2;
         }
         fn main() {
             let mut point = Point { x: 0, y: 0 };
             both(&mut point.x, &mut point.y);
             let moved = Point { x: 8 + 1, ..point };
             let lent = moved.y + 1;
             let mut step = 2 + 3;
             let add = move |n: u32| n + step;
             step = 100;
             let captured = add(step - 99);
             let mut total = 1;
             let mut set = || total = 3 + 4;
             set();
             let assigned = total + 1;
             println!(\"{}\", lent + captured + assigned + moved.x);
         }",
    );
    record(&project).success();
    let has = |name: &str, step: &str| {
        let steps = origin(&project, &format!("main --origin {name}"));
        assert!(steps.iter().any(|it| it.ends_with(step)), "{steps:#?}");
        steps
    };
    assert!(!has("lent", ":4 *b=2").concat().contains("*a"));
    has("captured", ":11 step=5");
    assert!(!has("assigned", ":16 total=7").concat().contains("total=1"));
    probe(&project, "inspect main --origin moved.z").code(2);
    probe(&project, "inspect main --lines 1-2")
        .code(2)
        .says("6-20");
}

#[test]
fn a_step_that_the_log_cannot_vouch_for_says_so() {
    let project = program(
        "fn main() {
             let mut best = 0;
             for step in 0..1000 {
                 if step == 100 || step == 500 {
                     best = step * 3;
                 }
             }
             let mut pair = [0; 2];
             pair[0] = best + 1;
             pair[1] = 2;
             let first = pair[0] + 1;
             println!(\"{first}\");
         }",
    );
    record(&project).success();
    probe(&project, "inspect main --origin best")
        .says("doubt: later turns of the loop on line 3 may have set it again; DEBUG_PROBE_TURNS");
    probe(&project, "inspect main --origin first").says("doubt: another element");
    probe(
        &project,
        "run --name other --probe . --locals --state -- cargo run -q",
    )
    .success();
    probe(&project, "diff it other")
        .success()
        .says("turns of long loops were not recorded");
}

#[test]
fn a_function_is_told_from_a_method_of_its_name() {
    let project = program(
        "mod money { pub fn parse(_text: &str) -> Option<u32> { Some(3 + 4) } }
         fn main() {
             let count: u32 = \"2\".parse().unwrap();
             let each = money::parse(\"7\").ok_or_else(|| count).unwrap();
             println!(\"{each}\");
         }",
    );
    record(&project).success();
    let steps = origin(&project, "main --origin each");
    assert_eq!(steps[1], r#"result money::parse#1:1 ret="Some(7)""#);
}

#[test]
fn a_change_is_found_in_a_callee_where_its_caller_has_no_record_of_it() {
    let project = program(
        "struct Cart { goods: u32 }
         impl Cart {
             fn add(&mut self, price: u32) -> Result<(), ()> {
                 self.goods += price;
                 Ok(())
             }
         }
         fn main() {
             let mut cart = Cart { goods: 0 };
             if let Err(()) = cart.add(2 + 5) { return; }
             let total = cart.goods + 1;
             println!(\"{total}\");
         }",
    );
    record(&project).success();
    let steps = origin(&project, "main --origin total");
    assert_eq!(steps[1], "assignment Cart::add#1:4 self.goods=7");
    assert_eq!(steps.last().unwrap(), "binding main#1:9 cart.goods=0");
}
