extern crate ini;

use ini::Ini;

#[test]
fn bad() {
    let mut settings = Ini::load_from_str("[window]\nwidth=640\n").unwrap();
    settings.with_section(Some("window")).set("width", "800");
    assert_eq!(settings.get_from(Some("window"), "width"), Some("800"));
}
