//! `braid relay`: reads its flags and the environment, and starts the server in [`braid_relay`].

use std::num::NonZeroU32;
use std::time::Duration;

use braid_base::error::Result;
use braid_log::wire;
use braid_relay::{Limits, Options, Storage};
use braid_system::environment;
use clap::{Args, value_parser};

use crate::cli::context::CommandContext;

/// With a shorter idle timeout than this, the relay would do little but send pings.
const SHORTEST_IDLE_TIMEOUT: Duration = Duration::from_millis(10);

/// The flags of `braid relay`.
#[derive(Args)]
pub struct RelayArgs {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7733")]
    listen: String,
    /// An SQLite file or a postgres:// URL; default BRAID_RELAY_DATABASE, then relay.db in the data folder
    #[arg(long, value_name = "PATH|URL")]
    database: Option<String>,
    /// The largest entry accepted; braid writes entries of just over 1 MiB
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

pub fn run(context: &mut CommandContext, args: RelayArgs) -> Result<()> {
    let limits = Limits { max_entry_bytes: args.max_entry_bytes as usize, max_log_bytes: args.max_log_bytes };
    let options = Options {
        listen_address: args.listen,
        database: choose_database(args.database)?,
        token: environment::variable("BRAID_RELAY_TOKEN"),
        limits,
        max_connections: args.max_connections.get() as usize,
        idle_timeout: args.idle_timeout.max(SHORTEST_IDLE_TIMEOUT),
    };
    braid_relay::serve(options, |url| context.out.print_listening_url(url))
}

/// The database that the flag names, or else the environment, or else a file in the data folder.
fn choose_database(flag: Option<String>) -> Result<String> {
    if let Some(database) = flag {
        if Storage::has_password(&database) {
            tracing::warn!("other users can read the password in --database; put the URL in BRAID_RELAY_DATABASE");
        }
        return Ok(database);
    }
    if let Some(database) = environment::variable("BRAID_RELAY_DATABASE") {
        return Ok(database);
    }
    let file = environment::data_path("relay.db")?;
    Ok(file.display().to_string())
}
