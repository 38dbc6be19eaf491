use jiff::tz::{TimeZone, offset};

#[test]
fn bad() {
    // Summer time ends on the first Sunday of April, which in 2029 is the 1st.
    let zone = TimeZone::posix("NZST-12NZDT,M9.5.0,M4.1.0/3").unwrap();
    let morning_before = "2029-03-30T20:00:00Z".parse().unwrap();
    assert_eq!(zone.to_offset(morning_before), offset(13));
}
