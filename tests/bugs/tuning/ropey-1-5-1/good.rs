extern crate ropey;

use ropey::Rope;

#[test]
fn good() {
    let before = Rope::from_str(&"crab".repeat(1500));
    let after = Rope::from_str(&format!("a{}aa", "€".repeat(1999)));
    assert!(before != after);
}
