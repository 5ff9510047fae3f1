//! `braid init`: makes a skein's store and the file that points a project at it.

use std::io::Write;
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_core::{DocId, Header, IdPrefix, Time, limits};
use braid_log::OFFLINE_WARNING_PREFIX;
use braid_system::clock::now;
use braid_system::environment;
use braid_tracker::config::{self, Config, PROJECT_FILE, git};
use braid_tracker::ops::recover::{self, Recovered};
use braid_tracker::ops::rotation_notice;
use braid_tracker::ops::sync::SyncNow;
use braid_tracker::store::Store;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::output::{Output, diagnose};
use super::render::lines;
use super::settings::Secret;
use super::{input, sync};

#[derive(Args)]
pub struct Init {
    /// The skein's name; default the folder's
    #[arg(long)]
    name: Option<String>,
    /// The start of every new id; default br
    #[arg(long)]
    prefix: Option<IdPrefix>,
    /// Use the skein that has this doc id; takes all that `braid secret` prints, and - for stdin
    #[arg(long, value_name = "DOC_ID")]
    join: Option<String>,
    /// Bring back a lost .braid.toml: this project's, or that of a store from `braid stores`
    #[arg(long, value_name = "STORE", conflicts_with_all = ["name", "prefix", "join", "print_only"])]
    recover: Option<Option<String>>,
    /// The sync server to use; default none
    #[arg(long, value_name = "URL")]
    sync_server: Option<String>,
    /// Print the settings, doc id included, and write no .braid.toml
    #[arg(long)]
    print_only: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialised {
    /// Absent when joining or recovering.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Absent when joining or recovering.
    #[serde(skip_serializing_if = "Option::is_none")]
    id_prefix: Option<IdPrefix>,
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
        if let Some(store) = &self.recover {
            return self.recover(recover::find(project, store.as_deref())?, out);
        }
        if !self.print_only {
            refuse_existing(project)?;
        }
        let joined = self.join.as_deref().map(input::secret).transpose()?;
        let doc_id = match &joined {
            Some(text) => DocId::parse(text).context("--join")?,
            None => DocId::from_bytes(rand::random()),
        };
        let sync_server = self.sync_server.clone().or_else(|| Secret::sync_server_in(joined.as_ref()?));
        let secret = Secret::new(&doc_id, choose_server(sync_server)?);
        if self.sync_server.is_none() && joined.is_some_and(|text| text.contains("sync_server")) {
            match &secret.sync_server {
                Some(url) => diagnose("note", &format!("using the sync server that came with the doc id: {url}")),
                None => {
                    diagnose("warning", "the sync_server in that text cannot be read: run `braid sync --server URL`")
                }
            }
        }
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

        warn_of_earlier_skein(project, &doc_id);
        let done = result.name.as_ref().map_or("joined the skein".to_owned(), |name| format!("created skein {name}"));
        out.guard(doc_id);
        set_up(project, &secret.toml(), result, &done, out)
    }

    fn recover(&self, recovered: Recovered, out: &mut Output) -> Result<()> {
        let Recovered { folder, doc_id, mut settings, warning } = recovered;
        refuse_existing(&folder)?;
        // The server in the spare came from the lost file, so recovering it is not choosing it.
        let spare_server = settings.remove("sync_server");
        let sync_server = choose_server(self.sync_server.clone())?.or(spare_server);
        let mut toml = Secret::new(&doc_id, sync_server.clone()).toml();
        for (key, value) in settings {
            toml += &format!("\n{key} = {}", toml_edit::value(value));
        }
        warning.iter().for_each(|warning| diagnose("warning", warning));
        let result = Initialised { name: None, id_prefix: None, config_file: None, doc_id: None, sync_server };
        out.guard(doc_id);
        set_up(&folder, &toml, result, "recovered the skein", out)
    }

    /// What a new skein says of itself. A joined one has said it already.
    fn header(&self, project: &Path) -> Result<Option<Header>> {
        if self.join.is_some() {
            if self.name.is_some() || self.prefix.is_some() {
                diagnose("warning", "--name and --prefix do nothing with --join: the skein has its own");
            }
            return Ok(None);
        }
        let name = self.name.clone().unwrap_or_else(|| config::default_name(project));
        limits::NAME.check_not_blank("the name", &name)?;
        let id_prefix = self.prefix.clone().unwrap_or_default();
        Ok(Some(Header { name, id_prefix, created_at: Time::at(now())? }))
    }
}

fn refuse_existing(project: &Path) -> Result<()> {
    let file = project.join(PROJECT_FILE);
    if file.symlink_metadata().is_ok() {
        return Err(UserError::new(format!("{} already exists", file.display()))
            .hint("it may hold the only copy of a doc id; to start again, move it aside first"));
    }
    Ok(())
}

/// Checks a URL that the user gave, and notes that they chose it.
fn choose_server(url: Option<String>) -> Result<Option<String>> {
    let Some(url) = url.filter(|url| !url.trim().is_empty()) else { return Ok(None) };
    braid_log::parse_relay_url(url.trim()).context("--sync-server")?;
    config::servers::record_choice(&url);
    Ok(Some(url))
}

/// Warns if the new file hides a skein that the folder is using, or takes the place of one that was lost.
fn warn_of_earlier_skein(project: &Path, doc_id: &DocId) {
    let file = project.join(PROJECT_FILE);
    if let Some(place) = Config::load(project).ok().and_then(|config| config.doc_id.location) {
        let other = place.file.display();
        let warning = format!("this folder was using the skein in {other}; remove {} to go back to it", file.display());
        return diagnose("warning", &warning);
    }
    let lost = recover::find(project, None).map(|lost| config::store_name(&lost.doc_id));
    if let Some(store) = lost.ok().filter(|store| *store != config::store_name(doc_id)) {
        let way_back = format!("remove {} and run `braid init --recover {store}`", file.display());
        diagnose("warning", &format!("this folder had another skein; to go back to it, {way_back}"));
    }
}

/// Writes the project's file and its spare, and brings the skein into use.
fn set_up(project: &Path, toml: &str, mut result: Initialised, done: &str, out: &mut Output) -> Result<()> {
    let file = project.join(PROJECT_FILE);
    write_private(project, &file, toml).context(format_args!("cannot write {}", file.display()))?;
    result.config_file = Some(file.display().to_string());
    if let Err(error) = config::spare::save_spare_of_file(&file) {
        diagnose(
            "warning",
            &format!("{}; keep a copy of {PROJECT_FILE} yourself, since `git clean` deletes it", error.message),
        );
    }
    let excluded = git::add_to_exclude_file(project, PROJECT_FILE).unwrap_or_else(|error| {
        diagnose("warning", &format!("could not add {PROJECT_FILE} to git's exclude file: {error}"));
        None
    });
    if environment::variable("BRAID_DOC_ID").is_some() {
        diagnose("warning", &format!("BRAID_DOC_ID is set, and commands will use it before {PROJECT_FILE}"));
    } else if let Err(error) = first_sync(project) {
        diagnose("warning", &error.message);
    }
    out.result(&result, || {
        let excluded = excluded.map(|path| format!(" (git already skips it here, by {})", path.display()));
        lines([
            format!("{done}, and wrote {}", file.display()),
            format!("{PROJECT_FILE} holds the skein's secret: add it to .gitignore{}", excluded.unwrap_or_default()),
        ])
    })
}

/// Uploads a new skein, or fetches a joined one, so that it can be used elsewhere or offline at once.
fn first_sync(project: &Path) -> Result<()> {
    let config = braid_tracker::ops::settings::load(project)?;
    config.withheld_token_warning().iter().for_each(|warning| diagnose("warning", warning));
    let outcome = match config.sync_server {
        Some(_) => sync::waiting("syncing", |report| SyncNow::default().run(config.clone(), report)).map(drop),
        None => Ok(()),
    };
    if let Some(notice) = rotation_notice(&config) {
        return Err(UserError::new(notice.on_one_line()));
    }
    outcome.map_err(|error| {
        UserError::new(format!("{OFFLINE_WARNING_PREFIX}: {}", error.message.trim_start_matches("cannot sync: ")))
    })
}

/// Writes a file of mode 0600, whole or not at all, and never over another.
fn write_private(folder: &Path, file: &Path, text: &str) -> std::io::Result<()> {
    let mut aside = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(aside, "# The doc id is a secret: whoever has it can read and write this skein.\n{text}")?;
    aside.as_file().sync_all()?;
    aside.persist_noclobber(file)?;
    Ok(())
}
