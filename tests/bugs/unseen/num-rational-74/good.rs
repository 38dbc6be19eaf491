extern crate num_rational;
extern crate num_traits;

use num_rational::Ratio;
use num_traits::CheckedDiv;

#[test]
fn good() {
    let hits = Ratio::new(2i32, 7);
    let total = Ratio::new(0i32, 3);
    assert_eq!(hits.checked_div(&total), None);
}
