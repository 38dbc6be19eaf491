//! A quick part of the sweep: a crate of edition 2015, and a `no_std` one with `unsafe`.

#[path = "../../benches/sweep/crates.rs"]
mod crates;
#[path = "../../benches/sweep/locals.rs"]
mod locals;
#[path = "../../benches/sweep/round.rs"]
mod round;
#[path = "../../benches/sweep/suite.rs"]
mod suite;

#[test]
#[ignore = "slow"]
fn registry_crates_pass_their_tests_fully_probed_and_strip_to_the_same_bytes() {
    for name in ["strsim", "slab"] {
        let round = round::Round::play(crates::Crate::named(name).unwrap());
        assert_eq!(round.faults(), Vec::<String>::new(), "{name}");
        assert!(
            round.compiled >= 20 && round.entered >= 20 && round.tests >= 20,
            "{name}: {round:?}"
        );
        assert_eq!(round.entered_at_build, round.entered, "{name}");
    }
}

#[test]
fn registry_crates_pass_their_tests_with_locals() {
    for name in ["strsim", "slab"] {
        let round = locals::LocalsRound::play(
            crates::Crate::named(name).unwrap(),
            suite::Probes::WithLocals,
        );
        assert_eq!(round.faults(), Vec::<String>::new(), "{name}");
        assert_eq!(round.setbacks, Vec::<String>::new(), "{name}");
        let unseen: usize = round.values.type_names.values().sum();
        assert!(
            round.sites > 200 && round.values.all > 100 * unseen,
            "{name}: {round:?}"
        );
    }
}

#[test]
#[ignore = "builds the crate's tests twice"]
fn a_registry_crate_passes_its_tests_with_waits() {
    let krate = crates::Crate::named("async-channel").unwrap();
    let round = locals::LocalsRound::play(krate, suite::Probes::WithWaits);
    assert_eq!(round.faults(), Vec::<String>::new());
    assert!(round.functions >= 20, "{round:?}");
}
