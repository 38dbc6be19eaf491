use roaring::RoaringTreemap;

#[test]
fn bad() {
    let high = 1u64 << 32;
    let ids: RoaringTreemap = [3, 70, 900, high + 8, high + 60].into_iter().collect();
    let mut cursor = ids.iter();
    assert_eq!(cursor.next(), Some(3));
    cursor.advance_to(high + 20);
    assert_eq!(cursor.next(), Some(high + 60));
}
