extern crate ropey;

use ropey::Rope;

#[test]
fn bad() {
    let before = Rope::from_str(&"🦀".repeat(1500));
    let after = Rope::from_str(&format!("a{}aa", "€".repeat(1999)));
    assert!(before != after);
}
