use pico_args::Arguments;

#[test]
fn a_long_flag_holds_no_short_ones() {
    let mut args = Arguments::from_vec(vec!["-q".into(), "--force".into()]);
    assert!(!args.contains("-r"));
}
