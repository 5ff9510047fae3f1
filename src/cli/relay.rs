//! `braid relay`: its flags.

use std::num::NonZeroU32;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::wire;
use braid_relay::{Limits, Options, Storage};
use braid_system::environment;
use clap::{Args, value_parser};

use super::output::{Output, diagnose};

#[derive(Args)]
pub struct Relay {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7733")]
    listen: String,
    /// An SQLite file or a postgres:// URL; default BRAID_RELAY_DATABASE, then relay.db in the data folder
    #[arg(long, value_name = "PATH|URL")]
    database: Option<String>,
    /// The largest entry; braid's own reach a little over 1 MiB
    #[arg(long, value_name = "N", default_value_t = 2 << 20)]
    #[arg(value_parser = value_parser!(u32).range(1..=wire::MAX_ENTRY_BYTES as i64))]
    max_entry_bytes: u32,
    /// The most that one log may hold
    #[arg(long, value_name = "N", default_value_t = 1 << 30, value_parser = value_parser!(i64).range(1..))]
    max_log_bytes: i64,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value = "10000")]
    max_connections: NonZeroU32,
    /// Drop a client that is silent, or takes no data, for this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = environment::parse_seconds)]
    idle_timeout: Duration,
}

impl Relay {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if self.database.as_deref().is_some_and(Storage::has_password) {
            diagnose("warning", "other users can read the password in --database; put the URL in BRAID_RELAY_DATABASE");
        }
        let database = match self.database.or_else(|| environment::variable("BRAID_RELAY_DATABASE")) {
            Some(database) => database,
            None => environment::data_folder()?.join("relay.db").display().to_string(),
        };
        let options = Options {
            listen: self.listen,
            database,
            token: environment::variable("BRAID_RELAY_TOKEN"),
            limits: Limits { entry_bytes: self.max_entry_bytes as usize, log_bytes: self.max_log_bytes },
            connections: self.max_connections.get() as usize,
            idle: self.idle_timeout.max(Duration::from_millis(10)),
        };
        braid_relay::serve(options, |trouble| diagnose("warning", trouble), |url| out.print_listening_url(url))
    }
}
