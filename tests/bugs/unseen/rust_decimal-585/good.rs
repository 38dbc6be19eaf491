use rust_decimal::{Decimal, MathematicalOps};

#[test]
fn good() {
    let angle = Decimal::new(7853, 4);
    assert_eq!(angle.sin().round_dp(3), Decimal::new(707, 3));
}
