use heapless::{Entry, FnvIndexMap};

#[test]
fn bad() {
    let mut squares: FnvIndexMap<u32, u32, 16> = FnvIndexMap::new();
    for n in 1..=15 {
        let key = n * n * 37;
        if let Entry::Vacant(slot) = squares.entry(key) {
            assert_eq!(*slot.insert(n).unwrap(), n);
        }
    }
}
