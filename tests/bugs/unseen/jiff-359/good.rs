use jiff::fmt::rfc2822;

#[test]
fn good() {
    assert!(rfc2822::parse("Sat, ").is_err());
}
