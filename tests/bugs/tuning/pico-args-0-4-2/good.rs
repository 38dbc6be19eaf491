use pico_args::Arguments;

#[test]
fn good() {
    let mut args = Arguments::from_vec(vec!["-q".into(), "--all".into()]);
    assert!(!args.contains("-r"));
    assert!(args.contains("--all"));
}
