use rust_decimal::Decimal;

#[test]
fn bad() {
    let price: Decimal = "42.7000000000".parse().unwrap();
    assert!(!price.is_integer());
}
