use indextree::Arena;

#[test]
fn bad() {
    let mut arena = Arena::new();
    let folder = arena.new_node("folder");
    let file = arena.new_node("file");
    folder.append(file, &mut arena);
    file.remove(&mut arena);
    assert!(file.is_removed(&arena));
}
