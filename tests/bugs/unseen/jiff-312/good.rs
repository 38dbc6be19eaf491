use jiff::civil::{date, Weekday};

#[test]
fn good() {
    let day = date(2024, 5, 10).nth_weekday_of_month(4, Weekday::Friday);
    assert_eq!(day.unwrap(), date(2024, 5, 24));
}
