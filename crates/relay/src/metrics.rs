//! What the relay counts, and its answer to `GET /metrics` in Prometheus's text format.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Totals since the relay started.
#[derive(Default)]
pub(crate) struct Metrics {
    appends: AtomicUsize,
    appended_bytes: AtomicUsize,
    refusals: AtomicUsize,
}

impl Metrics {
    pub(crate) fn count_append(&self, entry_bytes: usize) {
        self.appends.fetch_add(1, Ordering::Relaxed);
        self.appended_bytes.fetch_add(entry_bytes, Ordering::Relaxed);
    }

    pub(crate) fn count_refusal(&self) {
        self.refusals.fetch_add(1, Ordering::Relaxed);
    }

    /// The body of the answer to `GET /metrics`. `connections` is the number of clients that are connected now.
    pub(crate) fn render(&self, connections: usize) -> String {
        let appends = self.appends.load(Ordering::Relaxed);
        let appended_bytes = self.appended_bytes.load(Ordering::Relaxed);
        let refusals = self.refusals.load(Ordering::Relaxed);

        let metrics = [
            render_metric("connections", "gauge", "Clients connected now.", connections),
            render_metric("appends_total", "counter", "Entries stored.", appends),
            render_metric("appended_bytes_total", "counter", "Bytes in the entries stored.", appended_bytes),
            render_metric("refusals_total", "counter", "Connections and frames refused.", refusals),
        ];
        metrics.concat()
    }
}

fn render_metric(short_name: &str, kind: &str, help: &str, value: usize) -> String {
    let name = format!("braid_relay_{short_name}");
    format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
}
