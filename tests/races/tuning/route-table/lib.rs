//! A routing table with two copies: readers use one while a single writer prepares the other.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, RwLock};

#[derive(Clone)]
pub struct Route {
    pub prefix: String,
    pub port: u16,
}

pub fn parse(text: &str) -> Vec<Route> {
    text.split_whitespace()
        .filter_map(|entry| {
            let (prefix, port) = entry.split_once('=')?;
            Some(Route {
                prefix: prefix.to_owned(),
                port: port.parse().ok()?,
            })
        })
        .collect()
}

fn longest_match(routes: &[Route], path: &str) -> Option<u16> {
    routes
        .iter()
        .filter(|route| path.starts_with(&route.prefix))
        .max_by_key(|route| route.prefix.len())
        .map(|route| route.port)
}

#[derive(Default)]
pub struct Table {
    copies: [RwLock<Vec<Route>>; 2],
    generation: AtomicUsize,
}

impl Table {
    pub fn publish(&self, routes: Vec<Route>) {
        let next = self.generation() + 1;
        let spare = &self.copies[next % 2];
        spare.write().unwrap().clear();
        spare.write().unwrap().extend(routes);
        self.generation.store(next, Ordering::SeqCst);
    }

    pub fn lookup(&self, path: &str) -> Option<u16> {
        let live = self.generation.load(Ordering::SeqCst) % 2;
        let routes = self.copies[live].read().unwrap();
        longest_match(&routes, path)
    }

    pub fn generation(&self) -> usize {
        self.generation.load(Ordering::SeqCst)
    }
}

#[derive(Default)]
pub struct Proxy {
    pub table: Table,
    hits: Mutex<HashMap<u16, usize>>,
    history: Mutex<Vec<String>>,
}

impl Proxy {
    pub fn reload(&self, text: &str) {
        let routes = parse(text);
        self.table.publish(routes);
        self.archive(text);
    }

    pub fn forward(&self, path: &str) -> Option<u16> {
        let port = self.table.lookup(path)?;
        self.count(port);
        Some(port)
    }

    pub fn forwarded(&self) -> usize {
        self.hits.lock().unwrap().values().sum()
    }

    pub fn reloads(&self) -> usize {
        self.history.lock().unwrap().len()
    }

    fn count(&self, port: u16) {
        *self.hits.lock().unwrap().entry(port).or_default() += 1;
    }

    fn archive(&self, text: &str) {
        self.history.lock().unwrap().push(text.to_owned());
    }
}
