extern crate num_bigint;

use num_bigint::BigInt;

#[test]
fn good() {
    let n = BigInt::from(8_388_609);
    assert_eq!(BigInt::from_signed_bytes_be(&n.to_signed_bytes_be()), n);
}
