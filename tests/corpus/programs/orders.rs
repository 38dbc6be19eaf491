//! Orders that are filled from a stock. Each order has a random id, which only a baseline can
//! tell from data, and its items are visited in hash order.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

#[derive(Debug)]
struct Order {
    id: u32,
    items: HashMap<&'static str, u32>,
}

#[derive(Debug)]
struct Receipt {
    order_id: u32,
    cents: u32,
}

#[derive(Debug)]
struct Stock {
    shelves: HashMap<&'static str, u32>,
}

impl Stock {
    fn take(&mut self, item: &str, count: u32) {
        let left = self.shelves.get_mut(item).unwrap();
        *left -= count;
    }
}

fn place(items: &[(&'static str, u32)]) -> Order {
    Order {
        id: RandomState::new().hash_one(0) as u32,
        items: items.iter().copied().collect(),
    }
}

fn price(item: &str, count: u32) -> u32 {
    let each = match item {
        "tea" => 350,
        "jam" => 420,
        _ => 100,
    };
    each * count
}

fn postage(cents: u32) -> u32 {
    if cents >= 2000 {
        return 0;
    }
    490
}

fn fill(stock: &mut Stock, order: &Order) -> Receipt {
    let mut cents = 0;
    for (item, count) in &order.items {
        stock.take(item, *count);
        cents += price(item, *count);
    }
    Receipt {
        order_id: order.id,
        cents: cents + postage(cents),
    }
}

fn main() {
    let mut stock = Stock {
        shelves: HashMap::from([("tea", 20), ("jam", 20), ("bun", 30)]),
    };
    let small = place(&[("tea", 1), ("jam", 2), ("bun", 3)]);
    let large = place(&[("tea", 4), ("bun", 6)]);
    for order in [small, large] {
        println!("{}", fill(&mut stock, &order).cents);
    }
}
