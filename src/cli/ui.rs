//! `braid ui`: its flags, and which skein it shows.

use braid_base::error::{FailureKind, Result};
use braid_system::environment;
use braid_tracker::ops::{Session, SessionMode};
use clap::Args;

use super::browser::open_browser;
use super::{Shell, warner};
use crate::web;

#[derive(Args)]
pub struct Ui {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Only print the URL
    #[arg(long)]
    no_browser: bool,
}

impl Ui {
    pub fn run(self, shell: &mut Shell) -> Result<()> {
        let session = match shell.config() {
            Err(error) if error.kind == FailureKind::NotFound && environment::node_folder()?.exists() => None,
            Err(error) if error.kind == FailureKind::NotFound => {
                let hint = format!("{}; to share tools, run `braid node init`", error.hint.clone().unwrap_or_default());
                return Err(error.hint(hint));
            }
            config => Some(Session::open(config?, SessionMode::Server, warner())?),
        };
        web::WebServer::new(session, shell.folder()?, warner()).serve(&self.listen, |entrances| {
            if !self.no_browser {
                open_browser(&entrances.with_ticket);
            }
            shell.out.print_listening_url(entrances.with_token)
        })
    }
}
