use rust_decimal::{Decimal, MathematicalOps};

#[test]
fn bad() {
    let angle = Decimal::QUARTER_PI;
    assert_eq!(angle.sin().round_dp(3), Decimal::new(707, 3));
}
