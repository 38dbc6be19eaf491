use indextree::Arena;

#[test]
fn good() {
    let mut arena = Arena::new();
    let folder = arena.new_node("folder");
    let file = arena.new_node("file");
    folder.append(file, &mut arena);
    file.remove(&mut arena);
    assert!(arena[file].is_removed());
}
