extern crate num_bigint;

use num_bigint::BigInt;

#[test]
fn bad() {
    let n = BigInt::from(8_388_608);
    assert_eq!(BigInt::from_signed_bytes_be(&n.to_signed_bytes_be()), n);
}
