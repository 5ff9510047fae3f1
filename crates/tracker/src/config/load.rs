//! Builds a [`Config`] from the layers that apply in a folder.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use braid_base::error::UserError;
use braid_core::{Agent, DocId, limits};
use braid_system::environment;

use super::agent::{AGENT_VARIABLE, AgentOrigin, default_agent};
use super::error::{ConfigError, RecoveryOption};
use super::folders::{store_folder, store_names};
use super::git_server::{self, GitServer};
use super::layer::{FETCH_INTERVAL, Layer};
use super::setting::{PROJECT_FILE, PROJECT_NAME_FILE, Setting};
use super::{git, search, servers, spare};

/// The source of a value that nobody has set.
const DEFAULT_SOURCE: &str = "the default";
const DEFAULT_FETCH_INTERVAL: Duration = Duration::from_secs(30);

/// All the settings that apply in one folder.
#[derive(Clone)]
pub struct Config {
    /// Which skein is meant, and the secret that opens it.
    pub doc_id: Setting<DocId>,
    /// The URL of the relay, or `git+` and a remote. `None` for a skein that is only local.
    pub sync_server: Option<Setting<String>>,
    /// The token to send to that server.
    pub relay_token: Option<Setting<String>>,
    /// The user's own token, if it is not to be sent because they did not choose that server.
    pub withheld_token: Option<Setting<String>>,
    /// How long to wait for the relay while sync makes no progress.
    pub sync_timeout: Setting<Duration>,
    /// How long commands go by the last fetch from a git remote.
    pub fetch_interval: Setting<Duration>,
    /// The folder of this skein's store.
    pub store_folder: PathBuf,
    /// What is wrong with the settings, though not so wrong that they cannot be used.
    pub warnings: Vec<String>,
    /// The folder that the settings were loaded for.
    pub project_folder: PathBuf,
    /// The author, if one is set. [`Config::author`] adds the fallbacks.
    pub author: Option<Setting<String>>,
    /// Whether a write counts as failed unless the relay confirms it, as with `--require-sync`.
    pub requires_sync: bool,
    /// Counts the calls to this machine's shared tools that await approval. The tracker knows nothing of sharing, so a
    /// door that wants the count in briefings sets this.
    pub count_awaited_approvals: fn() -> usize,
    /// What [`Config::author`] found, so that git is run at most once.
    checked_author: OnceLock<Setting<String>>,
    /// How the present request reached braid.
    agent_origin: AgentOrigin,
    /// What [`Config::agent`] found for that origin.
    checked_agent: OnceLock<Setting<Agent>>,
}

impl Config {
    /// Reads the settings that apply in the folder `project`.
    pub fn load(project: &Path) -> Result<Self, ConfigError> {
        Self::from_layers(&Layers::read(project)?, project)
    }

    /// The settings that a folder will have once it has a `.braid.toml` with nothing but this doc id.
    pub fn before_joining(project: &Path, doc_id: &DocId) -> Result<Self, ConfigError> {
        let by_priority = vec![Layer::with_doc_id(doc_id), Layer::from_environment()];
        Self::from_layers(&Layers { by_priority, project_file: None }, project)
    }

    fn from_layers(layers: &Layers, project: &Path) -> Result<Self, ConfigError> {
        let Some(doc_id_text) = layers.first("doc_id") else {
            return Err(layers.no_skein_error(project));
        };
        let doc_id = DocId::parse(&doc_id_text.value).map_err(|cause| invalid_value(&doc_id_text, cause))?;

        let withheld_token = layers.token_to_withhold();
        let relay_token = match withheld_token {
            // The user's own token is withheld from a server that only `.braid.toml` names. If that file has a token
            // too, it is meant for that server, and is sent instead.
            Some(_) => layers.all("relay_token").find(Setting::is_from_project_file),
            None => layers.first("relay_token"),
        };

        Ok(Self {
            store_folder: store_folder(&doc_id)?,
            doc_id: doc_id_text.with_value(doc_id),
            sync_server: layers.first("sync_server"),
            relay_token,
            withheld_token,
            sync_timeout: sync_timeout()?,
            fetch_interval: layers.fetch_interval()?,
            warnings: layers.warnings(),
            project_folder: project.to_owned(),
            author: layers.first("author"),
            requires_sync: false,
            count_awaited_approvals: || 0,
            checked_author: OnceLock::new(),
            agent_origin: AgentOrigin::default(),
            checked_agent: OnceLock::new(),
        })
    }

    /// The sync server as it is set, if there is one. It may hold a password.
    pub fn server_url(&self) -> Option<&str> {
        self.sync_server.as_ref().map(|server| server.value.as_str())
    }

    /// The sync server as it may be shown.
    pub fn shown_server(&self) -> Option<String> {
        self.server_url().map(git_server::shown)
    }

    /// The sync server, if it is a git remote.
    pub fn git_server(&self) -> Option<GitServer> {
        GitServer::named(self.server_url()?, self.skein_folder())
    }

    /// The folder whose checkout has the skein's git remotes. A command may be run in a submodule, which has others.
    pub fn skein_folder(&self) -> &Path {
        let project_file = self.doc_id.location.as_ref().filter(|location| location.is_project_file());
        project_file.and_then(|location| location.file.parent()).unwrap_or(&self.project_folder)
    }

    /// Whether a host's hook is running this process.
    pub fn is_for_hook(&self) -> bool {
        matches!(self.agent_origin, AgentOrigin::Hook(_))
    }

    /// False only if a `.braid.toml` names a sync server that the user has never chosen.
    pub fn is_server_chosen(&self) -> bool {
        let Some(server) = self.sync_server.as_ref().filter(|server| server.is_from_project_file()) else {
            return true;
        };
        match self.git_server() {
            Some(server) => server.resolve().is_ok_and(|resolved| resolved.is_chosen()),
            None => servers::is_chosen(&server.value),
        }
    }

    /// If the user's token is withheld, a warning that says so and says how to send it.
    pub fn withheld_token_warning(&self) -> Option<String> {
        let token = self.withheld_token.as_ref()?;
        // A git remote has no use for the token.
        let server = self.sync_server.as_ref().filter(|_| self.git_server().is_none())?;
        Some(format!(
            "the relay token from {} is not sent to the sync server that {} names, since you did not choose that \
             server; if you trust it, set BRAID_SYNC_URL to its URL, or run `braid sync --server URL` once",
            token.source, server.source
        ))
    }

    /// The same settings with another doc id: that of the skein that a rotation made of this one.
    pub fn for_successor(&self, doc_id: DocId) -> Result<Self, ConfigError> {
        let mut successor = self.clone();
        successor.store_folder = store_folder(&doc_id)?;
        successor.doc_id.value = doc_id;
        Ok(successor)
    }

    /// Who changes are credited to. The first call may have to run git, so commands that only read avoid it.
    pub fn author(&self) -> Result<Setting<String>, ConfigError> {
        if let Some(author) = self.checked_author.get() {
            return Ok(author.clone());
        }

        let author = self.find_author();
        limits::NAME.check_not_blank("the author", &author.value).map_err(|cause| invalid_value(&author, cause))?;
        self.doc_id.value.check_absent_from(&author.value).map_err(|cause| invalid_value(&author, cause))?;

        let remembered = self.checked_author.get_or_init(|| author);
        Ok(remembered.clone())
    }

    /// Says how requests reach braid from now on. A server calls it for each request, since it may have many clients.
    pub fn set_agent_origin(&mut self, origin: AgentOrigin) {
        if origin != self.agent_origin {
            self.agent_origin = origin;
            self.checked_agent = OnceLock::new();
        }
    }

    /// Which of the author's agents is asking.
    pub fn agent(&self) -> Result<&Setting<Agent>, ConfigError> {
        if let Some(agent) = self.checked_agent.get() {
            return Ok(agent);
        }

        let agent = match environment::variable(AGENT_VARIABLE) {
            Some(name) => chosen_agent(&Setting::new(name, AGENT_VARIABLE))?,
            None => default_agent(&self.agent_origin, &self.project_folder).map_err(ConfigError::Environment)?,
        };
        Ok(self.checked_agent.get_or_init(|| agent))
    }

    fn find_author(&self) -> Setting<String> {
        if let Some(author) = &self.author {
            return author.clone();
        }
        if let Some(name) = git::user_name(&self.project_folder) {
            return Setting::new(name, "git user.name");
        }
        match whoami::username() {
            Ok(name) => Setting::new(name, "the OS user"),
            Err(_) => Setting::new("unknown".to_owned(), DEFAULT_SOURCE),
        }
    }
}

/// Checks a name that the user gave the agent. It may hold no doc id, whether this skein's, an earlier one or another's.
fn chosen_agent(name: &Setting<String>) -> Result<Setting<Agent>, ConfigError> {
    for doc_id in DocId::find_all_in(&name.value) {
        doc_id.check_absent_from(&name.value).map_err(|cause| invalid_value(name, cause))?;
    }
    let agent = Agent::try_from(name.value.clone()).map_err(|cause| invalid_value(name, cause))?;
    Ok(name.with_value(agent))
}

fn invalid_value(setting: &Setting<String>, cause: impl Into<UserError>) -> ConfigError {
    ConfigError::InvalidValue { origin: setting.source.clone(), cause: cause.into() }
}

fn sync_timeout() -> Result<Setting<Duration>, ConfigError> {
    match environment::sync_timeout().map_err(ConfigError::Environment)? {
        Some(timeout) => Ok(Setting::new(timeout, environment::SYNC_TIMEOUT_VARIABLE)),
        None => Ok(Setting::new(environment::DEFAULT_SYNC_TIMEOUT, DEFAULT_SOURCE)),
    }
}

/// The layers that apply in a folder.
struct Layers {
    /// An earlier layer overrides a later one.
    by_priority: Vec<Layer>,
    /// The `.braid.toml` that one of them was read from.
    project_file: Option<PathBuf>,
}

impl Layers {
    /// Finds and reads the layers. It also updates the spare copy of `.braid.toml`, from which a lost file is
    /// recovered.
    fn read(project: &Path) -> Result<Self, ConfigError> {
        let environment_layer = Layer::from_environment();
        let name_file = search::nearest(project, PROJECT_NAME_FILE);
        let mut project_file = search::nearest(project, PROJECT_FILE);

        let has_no_source = project_file.is_none() && name_file.is_none() && environment_layer.get("doc_id").is_none();
        if has_no_source {
            project_file = search::project_file_of_sibling_worktree(project)?;
        }

        let mut by_priority = vec![environment_layer];
        if let Some(file) = &project_file {
            let layer = Layer::from_project_file(file)?;
            // A failure is ignored, since a query must work on a read-only disk. `init` and `doctor` do report it.
            spare::save_layer(file, &layer).ok();
            by_priority.push(layer);
        }
        if let Some(name_file) = &name_file {
            let user_folders = environment::user_folders().map_err(ConfigError::Environment)?;
            let user_file = user_folders.settings.join("braid").join("projects.toml");
            by_priority.push(Layer::from_user_file(&user_file, name_file)?);
        }

        Ok(Self { by_priority, project_file })
    }

    /// Every layer's value for a key, starting with the one in force.
    fn all(&self, key: &str) -> impl Iterator<Item = Setting<String>> {
        self.by_priority.iter().filter_map(move |layer| layer.get(key))
    }

    /// The value in force for a key.
    fn first(&self, key: &str) -> Option<Setting<String>> {
        self.all(key).next()
    }

    fn fetch_interval(&self) -> Result<Setting<Duration>, ConfigError> {
        let Some(text) = self.first(FETCH_INTERVAL) else {
            return Ok(Setting::new(DEFAULT_FETCH_INTERVAL, DEFAULT_SOURCE));
        };
        let interval = environment::parse_seconds(&text.value).map_err(|cause| invalid_value(&text, cause))?;
        Ok(text.with_value(interval))
    }

    fn warnings(&self) -> Vec<String> {
        self.by_priority.iter().flat_map(|layer| layer.warnings.clone()).collect()
    }

    /// The relay token in force, if it must not be sent: it is the user's own, and they have not chosen the server.
    ///
    /// A `.braid.toml` may have come with a cloned folder, and could name a server that is there to collect tokens.
    fn token_to_withhold(&self) -> Option<Setting<String>> {
        let token = self.first("relay_token")?;
        let server = self.first("sync_server")?;
        if token.is_from_project_file() || self.is_chosen_server(&server.value) {
            return None;
        }
        Some(token)
    }

    /// Whether the user names this server in their environment or their own file, or has chosen it before.
    fn is_chosen_server(&self, url: &str) -> bool {
        let is_named_by_user = self.all("sync_server").any(|named| named.value == url && !named.is_from_project_file());
        is_named_by_user || servers::is_chosen(url)
    }

    fn no_skein_error(&self, project: &Path) -> ConfigError {
        let mut clues = Vec::new();
        if let Some(file) = &self.project_file {
            clues.push(format!("{} has no doc_id", file.display()));
        }
        clues.extend(self.warnings());

        let is_clone = git_server::of_main_remote(project).is_some();
        ConfigError::NoSkein { project: project.to_owned(), clues, recovery: recovery_option(project), is_clone }
    }
}

/// What `braid init --recover` could bring back for a folder that has no skein.
fn recovery_option(project: &Path) -> RecoveryOption {
    if let Some((_, record)) = spare::project_around(project) {
        return RecoveryOption::LostProjectFile { is_replaced: record.has_project_file(), folder: record.folder };
    }
    match store_names() {
        Ok(names) if !names.is_empty() => RecoveryOption::OtherStores,
        _ => RecoveryOption::Nothing,
    }
}
