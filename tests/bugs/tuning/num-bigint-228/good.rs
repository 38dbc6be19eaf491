use num_bigint::BigUint;

#[test]
fn good() {
    let one = BigUint::from(1u32);
    let n = (&one << 600) + &one;
    let expected = (&one << 1200) + (&one << 601) + &one;
    assert_eq!(&n * &n, expected);
}
