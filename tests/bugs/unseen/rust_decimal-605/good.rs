use rust_decimal::Decimal;

#[test]
fn good() {
    let price: Decimal = "42.700000000".parse().unwrap();
    assert!(!price.is_integer());
}
