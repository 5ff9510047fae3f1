//! The [`Init`] request, and how it decides which skein the project is to use.

use std::collections::BTreeMap;
use std::path::Path;

use braid_base::error::{Context, Result};
use braid_core::{DocId, Header, IdPrefix, Time, limits};
use braid_system::clock;
use clap::Args;

use super::console::InitConsole;
use super::outcome::{InitOutcome, Initialised, SkeinOrigin};
use super::project_file;
use super::replaceable::ReplaceableFile;
use super::secret::Secret;
use super::sync_server::{choose_server, choose_server_to_join};
use crate::config::{self, Config, PROJECT_FILE, git_server, spare};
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
    /// The sync server to use: git+origin, git+URL, or a relay's URL; default none, but --join looks on origin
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
    /// The sync server to record, with any password.
    sync_server: Option<String>,
    /// The result so far: the sync server as it is shown, and what a new skein is called.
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
        let replaceable = if self.join.is_some() { ReplaceableFile::at(project) } else { None };
        if !self.print_only && replaceable.is_none() {
            project_file::refuse_existing(project)?;
        }

        let mut skein = match &self.join {
            Some(argument) => self.join_skein(argument, project, console)?,
            None => self.create_skein(project)?,
        };

        if self.print_only {
            let secret = Secret::to_share(&skein.doc_id, skein.sync_server.as_deref());
            skein.result.doc_id = Some(secret.doc_id.clone());
            return Ok(InitOutcome::PrintOnly { result: skein.result, secret });
        }

        let mut other_settings = BTreeMap::new();
        if let Some(file) = replaceable {
            if !file.gives_way_to(&skein.doc_id) {
                project_file::refuse_existing(project)?;
            }
            other_settings = file.remove()?;
            console.note(&format!("replacing {PROJECT_FILE}, whose skein has no strands here"));
        } else if let Some(warning) = earlier_skein_warning(project, &skein.doc_id) {
            console.warn(&warning);
        }
        skein.install(project, other_settings, console)
    }

    /// Makes a new doc id, and a store for it.
    fn create_skein(&self, project: &Path) -> Result<ChosenSkein> {
        let sync_server = choose_server(self.sync_server.as_deref(), project)?;

        let name = self.name.clone().unwrap_or_else(|| config::default_name(project));
        limits::NAME.check_not_blank("the name", &name)?;
        let id_prefix = self.prefix.clone().unwrap_or_default();
        let header = Header { name: name.clone(), id_prefix, created_at: Time::at(clock::now())? };

        let doc_id = DocId::from_bytes(rand::random());
        Store::create(&config::store_folder(&doc_id)?, Some(&header))?;

        let mut skein = ChosenSkein::new(doc_id, SkeinOrigin::Created { name }, sync_server);
        skein.result.name = Some(header.name);
        skein.result.id_prefix = Some(header.id_prefix);
        Ok(skein)
    }

    /// Reads the doc id that the user gave. The store is made later, by the first sync.
    fn join_skein(&self, argument: &str, project: &Path, console: &impl InitConsole) -> Result<ChosenSkein> {
        let text = console.read_doc_id(argument)?;
        let doc_id = DocId::parse(&text).context("--join")?;

        let sync_server = match &self.sync_server {
            Some(url) => choose_server(Some(url), project)?,
            None => choose_server_to_join(&text, &Config::before_joining(project, &doc_id)?, console)?,
        };

        if self.name.is_some() || self.prefix.is_some() {
            console.warn("--name and --prefix do nothing with --join: the skein has its own");
        }
        Ok(ChosenSkein::new(doc_id, SkeinOrigin::Joined, sync_server))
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
        let chosen_server = choose_server(self.sync_server.as_deref(), &lost.folder)?;

        if let Some(warning) = &lost.warning {
            console.warn(warning);
        }
        let skein = ChosenSkein::new(lost.doc_id, SkeinOrigin::Recovered, chosen_server.or(lost_server));
        skein.install(&lost.folder, lost.other_settings, console)
    }
}

impl ChosenSkein {
    fn new(doc_id: DocId, origin: SkeinOrigin, sync_server: Option<String>) -> Self {
        let result = Initialised { sync_server: sync_server.as_deref().map(git_server::shown), ..Default::default() };
        Self { doc_id, origin, sync_server, result }
    }

    /// Gives the project a `.braid.toml` for this skein, which has these settings too.
    fn install(
        mut self,
        project: &Path,
        other_settings: BTreeMap<String, String>,
        console: &impl InitConsole,
    ) -> Result<InitOutcome> {
        let mut toml = Secret::new(&self.doc_id, self.sync_server).to_toml();
        for (key, value) in other_settings {
            toml += &format!("\n{key} = {}", toml_edit::value(value));
        }

        let file = project_file::install(project, &toml, console)?;
        self.result.config_file = Some(file.path.display().to_string());
        Ok(InitOutcome::Written { result: self.result, doc_id: self.doc_id, origin: self.origin, file })
    }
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
