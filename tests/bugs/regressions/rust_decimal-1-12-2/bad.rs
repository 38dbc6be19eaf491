use rust_decimal::Decimal;

#[test]
fn bad() {
    let income = Decimal::new(0, 0);
    let costs = Decimal::new(0, 0);
    let balance = income - costs;
    assert!(!balance.is_sign_negative());
}
