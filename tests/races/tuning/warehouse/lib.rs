//! A warehouse that keeps its stock, its open orders and a journal behind one lock each.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, RwLock};

struct Order {
    item: String,
    count: u32,
}

#[derive(Default)]
pub struct Warehouse {
    stock: Mutex<BTreeMap<String, u32>>,
    orders: Mutex<BTreeMap<u32, Order>>,
    prices: RwLock<BTreeMap<String, u32>>,
    journal: Mutex<Vec<String>>,
    last_id: AtomicU32,
}

impl Warehouse {
    pub fn restock(&self, item: &str, count: u32) {
        let mut stock = self.stock.lock().unwrap();
        *stock.entry(item.to_owned()).or_default() += count;
        self.note(format!("restocked {count} {item}"));
    }

    pub fn set_price(&self, item: &str, cents: u32) {
        self.prices.write().unwrap().insert(item.to_owned(), cents);
        self.note(format!("{item} costs {cents}"));
    }

    pub fn quote(&self, item: &str, count: u32) -> Option<u32> {
        let price = *self.prices.read().unwrap().get(item)?;
        (self.available(item) >= count).then_some(price * count)
    }

    pub fn available(&self, item: &str) -> u32 {
        let stock = self.stock.lock().unwrap();
        stock.get(item).copied().unwrap_or(0)
    }

    pub fn place(&self, item: &str, count: u32) -> Option<u32> {
        let id = self.next_id();
        let item = item.to_owned();
        self.note(format!("order {id} asks for {count} {item}"));
        let mut stock = self.stock.lock().unwrap();
        let left = stock.get_mut(&item)?;
        *left = left.checked_sub(count)?;
        let mut orders = self.orders.lock().unwrap();
        orders.insert(id, Order { item, count });
        Some(id)
    }

    pub fn ship(&self, id: u32) -> u32 {
        let order = self.orders.lock().unwrap().remove(&id);
        self.note(format!("order {id} shipped"));
        order.map_or(0, |order| order.count)
    }

    pub fn cancel(&self, id: u32) -> bool {
        self.note(format!("order {id} cancelled"));
        let mut open = self.orders.lock().unwrap();
        let Some(order) = open.remove(&id) else {
            return false;
        };
        let mut shelves = self.stock.lock().unwrap();
        *shelves.entry(order.item).or_default() += order.count;
        true
    }

    pub fn open_orders(&self) -> usize {
        self.orders.lock().unwrap().len()
    }

    pub fn journal_len(&self) -> usize {
        self.journal.lock().unwrap().len()
    }

    fn next_id(&self) -> u32 {
        self.last_id.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn note(&self, line: String) {
        self.journal.lock().unwrap().push(line);
    }
}
