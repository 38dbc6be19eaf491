use cookie::{Cookie, CookieJar, Key};

#[test]
fn good() {
    let key = Key::from(&[7; 64]);
    let mut jar = CookieJar::new();
    jar.add_original(Cookie::new("greeting", "day".repeat(20)));
    assert!(jar.signed(&key).get("greeting").is_none());
}
