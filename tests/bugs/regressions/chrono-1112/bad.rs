use chrono::NaiveDate;

#[test]
fn bad() {
    // `%e` pads the day with a space.
    let day = NaiveDate::from_ymd_opt(2022, 3, 7).unwrap();
    let text = day.format("%b %e %Y").to_string();
    assert_eq!(NaiveDate::parse_from_str(&text, "%b %e %Y"), Ok(day));
}
