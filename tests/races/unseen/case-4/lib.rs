//! User profiles in a store, with a read-through cache in front of it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use tokio::sync::{Mutex, RwLock};

#[derive(Clone, Copy, Debug)]
pub enum Plan {
    Free,
    Team,
}

#[derive(Clone)]
struct Profile {
    name: String,
    plan: Plan,
}

#[derive(Default)]
struct Store {
    rows: RwLock<Vec<Profile>>,
}

impl Store {
    async fn insert(&self, profile: Profile) -> usize {
        let mut rows = self.rows.write().await;
        rows.push(profile);
        rows.len() - 1
    }

    async fn select(&self, user: usize) -> Option<Profile> {
        self.rows.read().await.get(user).cloned()
    }

    async fn set_plan(&self, user: usize, plan: Plan) -> bool {
        let mut rows = self.rows.write().await;
        rows.get_mut(user).map(|row| row.plan = plan).is_some()
    }
}

fn sign(text: &str) -> u64 {
    text.bytes()
        .cycle()
        .take(30_000)
        .fold(17, |hash: u64, byte| {
            hash.wrapping_mul(31) ^ u64::from(byte)
        })
}

#[derive(Default)]
pub struct Profiles {
    store: Store,
    cache: RwLock<HashMap<usize, Profile>>,
    invoices: Mutex<Vec<(String, u64)>>,
    lookups: AtomicUsize,
}

impl Profiles {
    pub async fn register(&self, name: &str) -> usize {
        let profile = Profile {
            name: name.to_owned(),
            plan: Plan::Free,
        };
        self.store.insert(profile).await
    }

    pub async fn banner(&self, user: usize) -> Option<String> {
        let Profile { name, plan } = self.get(user).await?;
        Some(format!("Hello, {name} ({plan:?})"))
    }

    pub async fn change_plan(&self, user: usize, plan: Plan) -> bool {
        self.bill(user, plan).await;
        let changed = self.store.set_plan(user, plan).await;
        self.evict(user).await;
        changed
    }

    pub fn lookups(&self) -> usize {
        self.lookups.load(Ordering::Relaxed)
    }

    pub async fn invoices(&self) -> usize {
        self.invoices.lock().await.len()
    }

    async fn get(&self, user: usize) -> Option<Profile> {
        self.lookups.fetch_add(1, Ordering::Relaxed);
        match self.cached(user).await {
            Some(profile) => Some(profile),
            None => self.fill(user).await,
        }
    }

    async fn cached(&self, user: usize) -> Option<Profile> {
        self.cache.read().await.get(&user).cloned()
    }

    async fn fill(&self, user: usize) -> Option<Profile> {
        let profile = self.store.select(user).await?;
        self.cache.write().await.insert(user, profile.clone());
        Some(profile)
    }

    async fn evict(&self, user: usize) {
        self.cache.write().await.remove(&user);
    }

    async fn bill(&self, user: usize, plan: Plan) {
        let text = format!("user {user} moves to {plan:?}");
        let signature = sign(&text);
        self.invoices.lock().await.push((text, signature));
    }
}
