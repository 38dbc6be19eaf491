extern crate slab;

use slab::Slab;

#[test]
fn bad() {
    let mut seats: Slab<&str> = vec![(0, "ann"), (2, "bob")].into_iter().collect();
    seats.insert("cy");
    seats.insert("dee");
    seats.insert("eve");
    assert_eq!(seats.len(), 5);
}
