extern crate slab;

use slab::Slab;

#[test]
fn good() {
    let mut seats: Slab<&str> = vec![(0, "ann"), (1, "bob")].into_iter().collect();
    seats.insert("cy");
    seats.insert("dee");
    seats.insert("eve");
    assert_eq!(seats.len(), 5);
}
