use evalexpr::{eval, Value};

#[test]
fn bad() {
    assert_eq!(eval("4 ^ -2"), Ok(Value::Float(0.0625)));
}
