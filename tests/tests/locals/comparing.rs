//! `diff` and `trials` on runs with locals.

use debug_probe_tests::Project;
use serde_json::json;

use crate::{probe, program, summary};

const SOURCE: &str = "\
struct Bill { net: u32, tax: u32, items: u32 }

fn bill(price: u32) -> Bill {
    let items = 3;
    let net = price * items;
    let unused = net + 1;
    Bill { net, tax: net / 10, items }
}

fn main() {
    let _ = [10].map(|price| bill(price).items);
}
";

fn record_as(project: &Project, name: &str) {
    let line = format!("run --name {name} --probe . --locals -- cargo run -q");
    probe(project, &line).success();
}

#[test]
fn diff_names_the_line_of_the_first_wrong_value_and_every_field() {
    let project = program(SOURCE);
    record_as(&project, "good");
    project.edit(
        "src/main.rs",
        "let net = price * items;",
        "let extra = 1;\n    let net = price + items;",
    );
    record_as(&project, "bad");

    let first = &summary(&project, "diff good bad")["first_divergence"];
    assert_eq!(first["function"], "app::bill");
    assert_eq!(first["call"], "app::bill#1");
    assert_eq!(first["at"], "src/main.rs:6");
    assert_eq!(
        first["local"],
        json!({"field": "net", "good": "30", "bad": "13"})
    );
    let fields = json!([
        {"field": "ret.net", "good": "30", "bad": "13"},
        {"field": "ret.tax", "good": "3", "bad": "1"},
    ]);
    assert_eq!(first["fields"], fields);
    probe(&project, "diff good bad")
        .says("let net = price + items;")
        .says("`ret.tax`")
        .says("inspect 'app::bill#1' --run bad");
}

#[test]
fn a_local_that_changes_no_result_is_no_divergence_and_no_agreement() {
    let project = program(SOURCE);
    record_as(&project, "good");
    project.edit(
        "src/main.rs",
        "let items = 3;",
        "let new = 0;\n    let items = 3;",
    );
    record_as(&project, "tidied");
    probe(&project, "diff good tidied").success();

    project.edit("src/main.rs", "net + 1", "net + 2");
    record_as(&project, "other");
    probe(&project, "diff good other")
        .code(3)
        .says("only in local variables")
        .says("`unused`: 31 → 32");
    probe(&project, "run --name plain --probe . -- cargo run -q").success();
    probe(&project, "diff good plain").success();
}

#[test]
fn a_local_explains_output_that_no_call_does_and_a_closure_stands_for_its_function() {
    let source = "fn main() {\n    let size = 2 + 2;\n    println!(\"{size} {:?}\", ());\n    \
                  let _ = [1].map(|n| n + 5);\n}\n";
    let project = program(source);
    record_as(&project, "good");
    project.edit("src/main.rs", "2 + 2", "2 + 3");
    record_as(&project, "printed");
    let first = &summary(&project, "diff good printed")["first_divergence"];
    assert_eq!(
        [&first["at"], &first["subject"]],
        ["src/main.rs:2", "`size`"]
    );

    project.write("src/main.rs", source.replace("n + 5", "n + 6"));
    record_as(&project, "closure");
    let first = &summary(&project, "diff good closure")["first_divergence"];
    assert_eq!(
        [&first["function"], &first["call"]],
        ["app::main", "app::main::{closure}#1"]
    );
}

#[test]
fn only_a_type_that_the_user_could_show_is_an_unseen_suspect() {
    let project = program(
        "struct Own(u8);
         fn own() -> Own { Own(1) }
         fn same<T>(value: T) -> T { value }
         fn code() -> Box<dyn Fn() -> u8> { Box::new(|| 1) }
         fn check(all: (Own, String, Box<dyn Fn() -> u8>)) -> u8 { all.0.0 + 1 }
         fn main() { check((own(), same(String::new()), code())); }",
    );
    probe(
        &project,
        "run --name good --probe . --shallow -- cargo run -q",
    )
    .success();
    project.edit("src/main.rs", "+ 1", "+ 2");
    probe(
        &project,
        "run --name bad --probe . --shallow -- cargo run -q",
    )
    .success();
    let summary = summary(&project, "diff good bad");
    let suspects = debug_probe_tests::listed(&summary, "suspects", "function");
    assert_eq!(suspects, ["app::check", "app::own"]);
}

#[test]
fn trials_try_the_values_of_locals() {
    let project = program(
        "fn main() {
             let trial: u32 = std::env::var(\"DEBUG_PROBE_TRIAL\").unwrap().parse().unwrap();
             let lane = trial % 3;
             std::process::exit(i32::from(lane == 1));
         }",
    );
    probe(&project, "trials -n 30 --probe . --locals -- cargo run -q")
        .code(1)
        .says("`lane` at `app::main` is 1");
}
