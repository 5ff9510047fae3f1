//! `braid ui`: its flags, and which skein it shows.

use clap::Args;

use super::browser::open_browser;
use super::{Shell, warner};
use crate::config;
use crate::error::{Kind, Result};
use crate::ops::{Pace, Session};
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
            Err(error) if error.kind == Kind::NotFound && config::node_folder()?.exists() => None,
            Err(error) if error.kind == Kind::NotFound => {
                let hint = format!("{}; to share tools, run `braid node init`", error.hint.clone().unwrap_or_default());
                return Err(error.hint(hint));
            }
            config => Some(Session::open(config?, Pace::Server, warner())?),
        };
        web::Ui::new(session, shell.folder()?, warner()).serve(&self.listen, |entrances| {
            if !self.no_browser {
                open_browser(&entrances.for_browser);
            }
            shell.out.listening(entrances.printed)
        })
    }
}
