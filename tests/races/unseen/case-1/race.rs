//! Two workers count their responses by status, and no response may go uncounted.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use std::thread;

fn respond(rows: u32) -> u16 {
    let body: String = (0..rows).map(|row| format!("<li>{row}</li>")).collect();
    if body.is_empty() {
        404
    } else {
        200
    }
}

#[test]
fn every_response_is_counted() {
    let responses = Family::<u16, Counter>::default();
    thread::scope(|scope| {
        for requests in [[300, 0, 40], [2_000, 10, 0]] {
            let responses = &responses;
            scope.spawn(move || {
                for rows in requests {
                    let status = respond(rows);
                    responses.get_or_create(&status).inc();
                }
            });
        }
    });
    assert_eq!(responses.get_or_create(&200).get(), 4);
    assert_eq!(responses.get_or_create(&404).get(), 2);
}
