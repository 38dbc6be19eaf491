use pico_args::Arguments;

#[test]
fn bad() {
    let mut args = Arguments::from_vec(vec!["-q".into(), "--force".into()]);
    assert!(!args.contains("-r"));
    assert!(args.contains("--force"));
}
