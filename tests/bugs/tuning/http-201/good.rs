extern crate http;

use http::header::{HeaderMap, HeaderValue};

#[test]
fn good() {
    let mut headers = HeaderMap::new();
    headers.append("vary", HeaderValue::from_static("origin"));
    headers.append("age", HeaderValue::from_static("30"));
    headers.insert("vary", HeaderValue::from_static("accept"));
    let mut names: Vec<&str> = headers.keys().map(|name| name.as_str()).collect();
    names.sort();
    assert_eq!(names, ["age", "vary"]);
}
