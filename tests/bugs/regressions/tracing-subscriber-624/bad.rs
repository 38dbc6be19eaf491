use std::sync::atomic::{AtomicUsize, Ordering};

use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::{EnvFilter, Registry};

static EVENTS: AtomicUsize = AtomicUsize::new(0);

struct Counter;

impl<S: Subscriber> Layer<S> for Counter {
    fn on_event(&self, _: &Event<'_>, _: Context<'_, S>) {
        EVENTS.fetch_add(1, Ordering::SeqCst);
    }
}

#[test]
fn bad() {
    // The longer target decides, wherever it is in the list.
    let filter = EnvFilter::new("shop::cart=debug,shop=warn");
    let subscriber = Registry::default().with(Counter).with(filter);
    tracing::subscriber::with_default(subscriber, || {
        tracing::debug!(target: "shop::cart", "added an item");
    });
    assert_eq!(EVENTS.load(Ordering::SeqCst), 1);
}
