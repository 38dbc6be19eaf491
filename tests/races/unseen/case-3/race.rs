//! Two requests share a pool of one connection, and both must get their turn.

use bb8::{ManageConnection, Pool};
use std::convert::Infallible;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

struct Database;

#[derive(Default)]
struct Connection {
    rows: Vec<String>,
}

impl Connection {
    fn insert(&mut self, table: &str, count: usize) {
        self.rows
            .extend((0..count).map(|row| format!("{table}/{row}")));
    }
}

#[async_trait::async_trait]
impl ManageConnection for Database {
    type Connection = Connection;
    type Error = Infallible;

    async fn connect(&self) -> Result<Connection, Infallible> {
        Ok(Connection::default())
    }

    async fn is_valid(&self, _: &mut Connection) -> Result<(), Infallible> {
        Ok(())
    }

    fn has_broken(&self, _: &mut Connection) -> bool {
        false
    }
}

fn scenario() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_time()
        .build()
        .unwrap();
    runtime.block_on(async {
        let pool = Pool::builder()
            .max_size(1)
            .min_idle(Some(1))
            .build(Database)
            .await
            .unwrap();
        let requests = ["users", "orders"].map(|table| {
            let pool = pool.clone();
            tokio::spawn(async move { pool.get().await.unwrap().insert(table, 5_000) })
        });
        for request in requests {
            request.await.unwrap();
        }
        assert_eq!(pool.get().await.unwrap().rows.len(), 10_000);
    });
}

#[test]
fn both_requests_get_the_connection() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
