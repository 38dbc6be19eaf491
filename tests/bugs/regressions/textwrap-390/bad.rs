#[test]
fn bad() {
    let text = "\u{1b}[1mОшибка\u{1b}[0m: файл не найден";
    assert_eq!(textwrap::fill(text, 14), "\u{1b}[1mОшибка\u{1b}[0m: файл\nне найден");
}
