use vt100::Parser;

#[test]
fn good() {
    let mut parser = Parser::new(20, 40, 0);
    parser.process(b"\x1b[8;5H\x1b7");
    parser.screen_mut().set_size(10, 40);
    parser.process(b"\x1b8ok");
    assert_eq!(parser.screen().contents().trim(), "ok");
}
