use vt100::Parser;

#[test]
fn good() {
    let mut parser = Parser::new(4, 6, 0);
    parser.process(b"\x1b[2;1Habcde\x1b[4;1Hstatus");
    parser.process(b"\x1b[1;3r\x1b[1;1H\x1b[L");
    assert_eq!(parser.screen().contents().trim(), "abcde\nstatus");
}
