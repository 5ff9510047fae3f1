//! What the relay counts, in Prometheus's text format.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
pub struct Counter(AtomicUsize);

#[derive(Default)]
pub struct Metrics {
    pub appends: Counter,
    pub appended_bytes: Counter,
    pub refusals: Counter,
}

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count, Relaxed);
    }
}

impl Metrics {
    pub fn render(&self, connections: usize) -> String {
        let metrics = [
            ("connections", "gauge", "Clients connected now.", connections),
            ("appends_total", "counter", "Entries stored.", self.appends.0.load(Relaxed)),
            ("appended_bytes_total", "counter", "Bytes in the entries stored.", self.appended_bytes.0.load(Relaxed)),
            ("refusals_total", "counter", "Connections and frames refused.", self.refusals.0.load(Relaxed)),
        ];
        let render = |(name, kind, help, value)| {
            let name = format!("braid_relay_{name}");
            format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
        };
        metrics.map(render).concat()
    }
}
