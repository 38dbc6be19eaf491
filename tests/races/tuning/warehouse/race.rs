//! Two customers and a clerk use one warehouse, and the stock must add up.

use race::Warehouse;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

fn scenario() {
    let warehouse = Warehouse::default();
    warehouse.restock("bolt", 50);
    warehouse.set_price("bolt", 12);
    let early = warehouse.place("bolt", 5).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            assert!(warehouse.quote("bolt", 6).is_some());
            let id = warehouse.place("bolt", 6).unwrap();
            assert_eq!(warehouse.ship(id), 6);
        });
        scope.spawn(|| {
            warehouse.restock("nut", 20);
            warehouse.set_price("nut", 4);
            warehouse.restock("bolt", 10);
        });
        scope.spawn(|| {
            assert!(warehouse.open_orders() >= 1);
            let takings: u32 = (1..=50_000).map(|receipt| receipt % 100).sum();
            assert_eq!(takings, 2_475_000);
            assert!(warehouse.cancel(early));
        });
    });
    assert_eq!(warehouse.available("bolt"), 54);
    assert_eq!(warehouse.open_orders(), 0);
    assert_eq!(warehouse.journal_len(), 9);
}

#[test]
fn the_stock_adds_up() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
