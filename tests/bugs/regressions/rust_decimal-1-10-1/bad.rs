use rust_decimal::Decimal;

#[test]
fn bad() {
    let debt = Decimal::new(-1250, 2);
    assert_eq!((-debt).to_string(), "12.50");
}
