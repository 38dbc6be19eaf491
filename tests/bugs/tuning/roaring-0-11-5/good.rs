use roaring::RoaringTreemap;

#[test]
fn good() {
    let high = 1u64 << 32;
    let ids: RoaringTreemap = [3, 70, 900, high + 8, high + 60].into_iter().collect();
    let mut cursor = ids.iter();
    assert_eq!(cursor.next(), Some(3));
    cursor.advance_to(100);
    assert_eq!(cursor.next(), Some(900));
}
