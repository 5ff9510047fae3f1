//! The [`Init`] request, and how it decides which skein and which sync server the project is to use.

use std::path::Path;

use braid_base::error::{Context, Result};
use braid_core::{DocId, Header, IdPrefix, Time, limits};
use braid_log::transport::RelayUrl;
use braid_system::clock;
use clap::Args;

use super::console::InitConsole;
use super::outcome::{InitOutcome, Initialised, SkeinOrigin};
use super::project_file;
use super::secret::Secret;
use crate::config::{self, Config, PROJECT_FILE, servers, spare};
use crate::ops::recover::find_lost_settings;
use crate::store::Store;

/// A request to create, join or recover a skein for a project.
#[derive(Args, Default)]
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
    // The outer option is the flag, and the inner one is its value.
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

/// The skein that a project is about to use.
struct ChosenSkein {
    doc_id: DocId,
    origin: SkeinOrigin,
    /// The result so far: the sync server, and what a new skein is called.
    result: Initialised,
}

impl Init {
    /// The request for a folder that has no skein, when there is nobody to ask. It recovers the skein that the folder
    /// has lost, since an empty one would hide that. Otherwise it creates one.
    pub fn unattended(project: &Path) -> Self {
        let has_had_skein = spare::project_around(project).is_some();
        Self { recover: has_had_skein.then_some(None), ..Self::default() }
    }

    /// Sets up the folder `project`. A recovered file goes back where it was, which may be in another folder.
    pub fn run(self, project: &Path, console: &impl InitConsole) -> Result<InitOutcome> {
        if let Some(store_name) = &self.recover {
            return self.recover_skein(project, store_name.as_deref(), console);
        }
        if !self.print_only {
            project_file::refuse_existing(project)?;
        }

        let mut skein = match &self.join {
            Some(argument) => self.join_skein(argument, console)?,
            None => self.create_skein(project)?,
        };
        let secret = Secret::new(&skein.doc_id, skein.result.sync_server.clone());

        if self.print_only {
            skein.result.doc_id = Some(secret.doc_id.clone());
            return Ok(InitOutcome::PrintOnly { result: skein.result, secret });
        }

        if let Some(warning) = earlier_skein_warning(project, &skein.doc_id) {
            console.warn(&warning);
        }
        skein.install(project, &secret.to_toml(), console)
    }

    /// Makes a new doc id, and a store for it.
    fn create_skein(&self, project: &Path) -> Result<ChosenSkein> {
        let sync_server = choose_server(self.sync_server.as_deref())?;

        let name = self.name.clone().unwrap_or_else(|| config::default_name(project));
        limits::NAME.check_not_blank("the name", &name)?;
        let id_prefix = self.prefix.clone().unwrap_or_default();
        let header = Header { name: name.clone(), id_prefix, created_at: Time::at(clock::now())? };

        let doc_id = DocId::from_bytes(rand::random());
        Store::create(&config::store_folder(&doc_id)?, Some(&header))?;

        let result = Initialised {
            name: Some(header.name),
            id_prefix: Some(header.id_prefix),
            sync_server,
            ..Default::default()
        };
        Ok(ChosenSkein { doc_id, origin: SkeinOrigin::Created { name }, result })
    }

    /// Reads the doc id that the user gave. The store is made later, by the first sync.
    fn join_skein(&self, argument: &str, console: &impl InitConsole) -> Result<ChosenSkein> {
        let text = console.read_doc_id(argument)?;
        let doc_id = DocId::parse(&text).context("--join")?;

        let sync_server = match &self.sync_server {
            Some(url) => choose_server(Some(url))?,
            None => choose_server_named_in(&text, console)?,
        };

        if self.name.is_some() || self.prefix.is_some() {
            console.warn("--name and --prefix do nothing with --join: the skein has its own");
        }
        Ok(ChosenSkein {
            doc_id,
            origin: SkeinOrigin::Joined,
            result: Initialised { sync_server, ..Default::default() },
        })
    }

    /// Writes a lost `.braid.toml` again, from the spare copy that braid keeps outside the project. `store_name` says
    /// which skein to recover. By default it is the one that the project used last.
    fn recover_skein(
        &self,
        project: &Path,
        store_name: Option<&str>,
        console: &impl InitConsole,
    ) -> Result<InitOutcome> {
        let mut lost = find_lost_settings(project, store_name)?;
        project_file::refuse_existing(&lost.folder)?;

        // Only a server given with `--sync-server` goes through `choose_server`. The lost file may have come with a
        // clone, so the server that it named does not count as chosen by the user.
        let lost_server = lost.other_settings.remove("sync_server");
        let chosen_server = choose_server(self.sync_server.as_deref())?;
        let sync_server = chosen_server.or(lost_server);

        let mut toml = Secret::new(&lost.doc_id, sync_server.clone()).to_toml();
        for (key, value) in lost.other_settings {
            toml += &format!("\n{key} = {}", toml_edit::value(value));
        }

        if let Some(warning) = &lost.warning {
            console.warn(warning);
        }
        let result = Initialised { sync_server, ..Default::default() };
        let skein = ChosenSkein { doc_id: lost.doc_id, origin: SkeinOrigin::Recovered, result };
        skein.install(&lost.folder, &toml, console)
    }
}

impl ChosenSkein {
    /// Gives the project a `.braid.toml` with this text.
    fn install(mut self, project: &Path, toml: &str, console: &impl InitConsole) -> Result<InitOutcome> {
        let file = project_file::install(project, toml, console)?;
        self.result.config_file = Some(file.path.display().to_string());
        Ok(InitOutcome::Written { result: self.result, doc_id: self.doc_id, origin: self.origin, file })
    }
}

/// Checks a URL that the user gave, and records that they chose that server, which allows the relay token to be sent to
/// it. A blank URL counts as none.
fn choose_server(url: Option<&str>) -> Result<Option<String>> {
    let url = url.unwrap_or_default();
    if url.trim().is_empty() {
        return Ok(None);
    }

    RelayUrl::parse(url.trim()).context("--sync-server")?;
    servers::record_choice(url);
    Ok(Some(url.to_owned()))
}

/// Chooses the server that came with a doc id, if the user pasted all that `braid secret` printed.
fn choose_server_named_in(pasted: &str, console: &impl InitConsole) -> Result<Option<String>> {
    let named_server = Secret::parse(pasted).and_then(|secret| secret.sync_server);
    let sync_server = choose_server(named_server.as_deref())?;

    if pasted.contains("sync_server") {
        match &sync_server {
            Some(url) => console.note(&format!("using the sync server that came with the doc id: {url}")),
            None => console.warn("the sync_server in that text cannot be read: run `braid sync --server URL`"),
        }
    }
    Ok(sync_server)
}

/// A warning that says how to go back to the folder's earlier skein, if it has one. That is either a skein that the
/// folder now uses through another settings file, or one whose `.braid.toml` was lost.
fn earlier_skein_warning(project: &Path, new_doc_id: &DocId) -> Option<String> {
    let new_file = project.join(PROJECT_FILE);

    if let Ok(config) = Config::load(project)
        && let Some(location) = config.doc_id.location
    {
        return Some(format!(
            "this folder was using the skein in {}; remove {} to go back to it",
            location.file.display(),
            new_file.display()
        ));
    }

    let lost = find_lost_settings(project, None).ok()?;
    let lost_store = config::store_name(&lost.doc_id);
    if lost_store == config::store_name(new_doc_id) {
        return None;
    }
    Some(format!(
        "this folder had another skein; to go back to it, remove {} and run `braid init --recover {lost_store}`",
        new_file.display()
    ))
}
