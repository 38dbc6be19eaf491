//! Pages are served while a user changes plan. Afterwards, the new plan must show.

use race::{Plan, Profiles};
use std::sync::mpsc;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

fn scenario() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .build()
        .unwrap();
    runtime.block_on(async {
        let profiles = Arc::new(Profiles::default());
        let ada = profiles.register("Ada").await;
        let ben = profiles.register("Ben").await;
        let pages = tokio::spawn({
            let profiles = profiles.clone();
            async move {
                for user in [ada, ben, ada, ben] {
                    assert!(profiles.banner(user).await.unwrap().starts_with("Hello"));
                }
            }
        });
        let billing = tokio::spawn({
            let profiles = profiles.clone();
            async move { profiles.change_plan(ada, Plan::Team).await }
        });
        pages.await.unwrap();
        assert!(billing.await.unwrap());
        assert_eq!(profiles.banner(ada).await.unwrap(), "Hello, Ada (Team)");
        assert_eq!(profiles.banner(ben).await.unwrap(), "Hello, Ben (Free)");
        assert_eq!(profiles.lookups(), 6);
        assert_eq!(profiles.invoices().await, 1);
    });
}

#[test]
fn the_new_plan_shows() {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        scenario();
        done.send(()).unwrap();
    });
    finished
        .recv_timeout(Duration::from_secs(3))
        .expect("the scenario hung or panicked");
}
