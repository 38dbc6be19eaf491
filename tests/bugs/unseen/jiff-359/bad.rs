use jiff::fmt::rfc2822;

#[test]
fn bad() {
    assert!(rfc2822::parse("Sat  ").is_err());
}
