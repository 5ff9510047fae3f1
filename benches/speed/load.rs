//! Many MCP servers that each make one call after another, against one relay.

use std::thread;
use std::time::{Duration, Instant};

use crate::relay::{Relay, time_confirmed_create};
use crate::server::Server;
use crate::skein::{Skein, words};

const LOAD_DURATION: Duration = Duration::from_secs(5);

/// How the writers fared together.
pub struct Writes {
    pub per_second: f64,
    /// The time of each write, shortest first.
    times: Vec<Duration>,
}

/// Prints a table of how many writes one relay confirms, when each writer has a skein of its own.
pub fn print_table() {
    println!("\n| Writers and skeins | Confirmed writes a second | Median | p99 |\n|---:|---:|---:|---:|");
    for count in [1, 16, 128] {
        let Writes { per_second, times } = confirmed_writes(count, count, count);
        let median_time = times[times.len() / 2];
        let p99_time = times[times.len() * 99 / 100];
        println!("| {count} | {per_second:.0} | {median_time:.1?} | {p99_time:.1?} |");
    }
}

/// Runs writers against a new relay. They are spread evenly over the stores. If there are more stores than skeins, the
/// extra ones are replicas of the first skein.
pub fn confirmed_writes(writer_count: usize, store_count: usize, skein_count: usize) -> Writes {
    let relay = Relay::start();
    let mut stores: Vec<Skein> = (0..skein_count).map(|_| Skein::empty(&relay.url)).collect();
    while stores.len() < store_count {
        stores.push(stores[0].replica());
    }

    let mut writers = Vec::new();
    for store in stores.iter().cycle().take(writer_count) {
        let mut writer = Server::start(store.braid(&words("mcp")));
        writer.wait_until_caught_up();
        writers.push(writer);
    }

    let (mut times, per_second) = repeat_in_parallel(writers, time_confirmed_create);
    times.sort();
    Writes { per_second, times }
}

/// Has every server do `work` again and again for [`LOAD_DURATION`], and then stops them. Returns all the results, and
/// how many there were a second.
pub fn repeat_in_parallel<T: Send>(mut servers: Vec<Server>, work: fn(&mut Server) -> T) -> (Vec<T>, f64) {
    let started = Instant::now();
    let repeat = |server: &mut Server| {
        let mut results = Vec::new();
        while started.elapsed() < LOAD_DURATION {
            results.push(work(server));
        }
        results
    };
    let results: Vec<T> = thread::scope(|scope| {
        let threads: Vec<_> = servers.iter_mut().map(|server| scope.spawn(|| repeat(server))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let per_second = results.len() as f64 / started.elapsed().as_secs_f64();

    for server in servers {
        server.stop();
    }
    (results, per_second)
}
