//! `braid init`: makes a skein's store and the file that points a project at it.

use std::io::Write;
use std::path::Path;

use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::output::{Output, diagnose};
use super::render::lines;
use super::settings::Secret;
use super::sync;
use crate::config::{self, Config, FILE, git};
use crate::error::{Error, Result, Within};
use crate::ops::sync::SyncNow;
use crate::secret::DocId;
use crate::skein::{Header, Prefix, Time, limits};
use crate::store::Store;
use crate::sync::OFFLINE;
use crate::system::now;

#[derive(Args)]
pub struct Init {
    /// The skein's name; default the folder's
    #[arg(long)]
    name: Option<String>,
    /// The start of every new id; default br
    #[arg(long)]
    prefix: Option<Prefix>,
    /// Use the skein that has this doc id
    #[arg(long, value_name = "DOC_ID")]
    join: Option<String>,
    /// The sync server to use; default none
    #[arg(long, value_name = "URL")]
    sync_server: Option<String>,
    /// Print the settings, doc id included, and write no .braid.toml
    #[arg(long)]
    print_only: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialised {
    /// Absent when joining.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Absent when joining.
    #[serde(skip_serializing_if = "Option::is_none")]
    id_prefix: Option<Prefix>,
    /// Absent with `--print-only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    config_file: Option<String>,
    /// Only with `--print-only`.
    #[serde(skip_serializing_if = "Option::is_none")]
    doc_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sync_server: Option<String>,
}

impl Init {
    pub fn run(self, project: &Path, out: &mut Output) -> Result<()> {
        let file = project.join(FILE);
        if !self.print_only && file.symlink_metadata().is_ok() {
            return Err(Error::new(format!("{} already exists", file.display()))
                .hint("it may hold the only copy of a doc id; to start again, move it aside first"));
        }
        let doc_id = match &self.join {
            Some(text) => DocId::parse(text).within("--join")?,
            None => DocId::from_bytes(rand::random()),
        };
        let secret = Secret::new(&doc_id, self.sync_server.clone().filter(|url| !url.trim().is_empty()));
        secret
            .sync_server
            .iter()
            .try_for_each(|url| crate::relay::locate(url.trim()).map(drop))
            .within("--sync-server")?;
        let hidden = Config::load(project).ok().and_then(|config| config.doc_id.place);
        let header = self.header(project)?;
        if let Some(header) = &header {
            Store::create(&config::store_folder(&doc_id)?, Some(header))?;
        }
        let (name, id_prefix) = header.map(|header| (header.name, header.id_prefix)).unzip();
        let mut result =
            Initialised { name, id_prefix, config_file: None, doc_id: None, sync_server: secret.sync_server.clone() };
        if self.print_only {
            result.doc_id = Some(secret.doc_id.clone());
            return secret.print(&result, out);
        }

        out.guard(doc_id);
        write_private(project, &file, &secret.toml()).within(format_args!("cannot write {}", file.display()))?;
        result.config_file = Some(file.display().to_string());
        let excluded = git::exclude(project, FILE).unwrap_or_else(|error| {
            diagnose("warning", &format!("could not add {FILE} to git's exclude file: {error}"));
            None
        });
        if let Some(place) = hidden {
            let (file, other) = (file.display(), place.file.display());
            diagnose("warning", &format!("this folder was using the skein in {other}; remove {file} to go back to it"));
        }
        if config::variable("BRAID_DOC_ID").is_some() {
            diagnose("warning", &format!("BRAID_DOC_ID is set, and commands will use it before {FILE}"));
        } else if let Err(error) = first_sync(project) {
            diagnose("warning", &format!("{OFFLINE}: {}", error.message.trim_start_matches("cannot sync: ")));
        }
        out.result(&result, || {
            let done =
                result.name.as_ref().map_or("joined the skein".to_owned(), |name| format!("created skein {name}"));
            let excluded = excluded.map(|path| format!(" (git already skips it here, by {})", path.display()));
            lines([
                format!("{done}, and wrote {}", file.display()),
                format!("{FILE} holds the skein's secret: add it to .gitignore{}", excluded.unwrap_or_default()),
            ])
        })
    }

    /// What a new skein says of itself. A joined one has said it already.
    fn header(&self, project: &Path) -> Result<Option<Header>> {
        if self.join.is_some() {
            if self.name.is_some() || self.prefix.is_some() {
                diagnose("warning", "--name and --prefix do nothing with --join: the skein has its own");
            }
            return Ok(None);
        }
        let folder = || project.file_name().map_or("braid".into(), |name| name.to_string_lossy().into_owned());
        let name = self.name.clone().unwrap_or_else(folder);
        limits::NAME.check_filled("the name", &name)?;
        let id_prefix = self.prefix.clone().map_or_else(|| "br".parse(), Ok)?;
        Ok(Some(Header { name, id_prefix, created_at: Time::at(now())? }))
    }
}

/// Uploads a new skein, or fetches a joined one, so that it can be used elsewhere or offline at once.
fn first_sync(project: &Path) -> Result<()> {
    let config = Config::load(project)?;
    if config.sync_server.is_some() {
        sync::waiting("syncing", |report| SyncNow::default().run(config, report))?;
    }
    Ok(())
}

/// Writes a file of mode 0600, whole or not at all, and never over another.
fn write_private(folder: &Path, file: &Path, text: &str) -> std::io::Result<()> {
    let mut aside = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(aside, "# The doc id is a secret: whoever has it can read and write this skein.\n{text}")?;
    aside.as_file().sync_all()?;
    aside.persist_noclobber(file)?;
    Ok(())
}
