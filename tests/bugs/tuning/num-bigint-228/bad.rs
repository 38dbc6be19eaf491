use num_bigint::BigUint;

#[test]
fn bad() {
    let one = BigUint::from(1u32);
    let n = (&one << 6000) + &one;
    let expected = (&one << 12000) + (&one << 6001) + &one;
    assert_eq!(&n * &n, expected);
}
