#[test]
fn bad() {
    let mut vertex = [0.0; 5];
    glam::Vec3::new(4.0, 5.0, 6.0).write_to_slice(&mut vertex);
    assert_eq!(vertex, [4.0, 5.0, 6.0, 0.0, 0.0]);
}
