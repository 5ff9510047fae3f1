//! Which skein a command means, and who is asking.
//!
//! Each field of a [`Config`] comes from the first layer that has it: the
//! environment, the nearest `.braid.toml`, then the user's `projects.toml`.

pub mod git;
mod layer;
mod search;
pub mod servers;
pub mod spare;

use braid_system::environment::{self, data_folder, user_folders, variable};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use braid_base::error::{Context, Result, UserError};
use braid_core::{DocId, limits};
use data_encoding::HEXLOWER;
use etcetera::BaseStrategy;
use schemars::JsonSchema;
use serde::Serialize;

use layer::Layer;
pub use layer::SettingLocation;

pub const PROJECT_FILE: &str = ".braid.toml";
const MARKER: &str = ".braid-project";

/// A value, and where it came from.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Setting<T> {
    pub value: T,
    pub source: String,
    /// Where it can be changed, if it is from a file.
    #[serde(skip)]
    pub location: Option<SettingLocation>,
}

impl<T> Setting<T> {
    pub fn new(value: T, source: &str) -> Self {
        Self { value, source: source.to_owned(), location: None }
    }

    /// Whether it is from a `.braid.toml`, which may have come with a cloned folder.
    pub fn is_from_project_file(&self) -> bool {
        self.location.as_ref().is_some_and(SettingLocation::is_project_file)
    }

    /// Another value from the same source.
    pub fn with_value<U>(&self, value: U) -> Setting<U> {
        Setting { value, source: self.source.clone(), location: self.location.clone() }
    }
}

#[derive(Clone)]
pub struct Config {
    pub doc_id: Setting<DocId>,
    pub sync_server: Option<Setting<String>>,
    /// The token to send to that server.
    pub relay_token: Option<Setting<String>>,
    /// The user's token, if the server is one that they did not choose.
    pub withheld_token: Option<Setting<String>>,
    pub sync_timeout: Setting<Duration>,
    /// The folder of this skein's store.
    pub store_folder: PathBuf,
    pub warnings: Vec<String>,
    pub project_folder: PathBuf,
    /// As it was set. [`Config::author`] has the fallbacks.
    pub author: Option<Setting<String>>,
    found_author: OnceLock<Result<Setting<String>>>,
}

impl Config {
    pub fn load(project: &Path) -> Result<Self> {
        let mut layers = vec![Layer::environment()];
        let marker = search::nearest(project, MARKER);
        let mut file = search::nearest(project, PROJECT_FILE);
        if file.is_none() && marker.is_none() && layers[0].get("doc_id").is_none() {
            file = search::in_sibling_worktree(project)?;
        }
        if let Some(file) = &file {
            let layer = Layer::project_file(file)?;
            // A query must work where nothing can be written. `init` and `doctor` report this failure.
            spare::keep(file, &layer).ok();
            layers.push(layer);
        }
        if let Some(marker) = marker {
            layers.push(Layer::named_project(&marker, &user_folders()?.config_dir().join("braid/projects.toml"))?);
        }
        let all = |key| layers.iter().filter_map(move |layer| layer.get(key));
        let first = |key| all(key).next();
        let warnings: Vec<_> = layers.iter().flat_map(Layer::warnings).collect();

        let Some(written) = first("doc_id") else {
            let unfilled = file.map(|file| format!("{} has no doc_id", file.display()));
            return Err(search::no_skein(project, &Vec::from_iter(unfilled.into_iter().chain(warnings))));
        };
        let doc_id = DocId::parse(&written.value).context(&written.source)?;

        let sync_server = first("sync_server");
        let is_unchosen = |server: &Setting<String>| {
            let is_users_own = |other: Setting<String>| !other.is_from_project_file() && other.value == server.value;
            !all("sync_server").any(is_users_own) && !servers::is_chosen(&server.value)
        };
        let mut relay_token = first("relay_token");
        let withheld_token =
            relay_token.take_if(|token| !token.is_from_project_file() && sync_server.as_ref().is_some_and(is_unchosen));
        // A token that is in the same file as the server is that server's own.
        let relay_token = relay_token.or_else(|| all("relay_token").find(Setting::is_from_project_file));
        Ok(Self {
            store_folder: store_folder(&doc_id)?,
            doc_id: written.with_value(doc_id),
            sync_server,
            relay_token,
            withheld_token,
            sync_timeout: sync_timeout()?,
            author: first("author"),
            found_author: OnceLock::new(),
            warnings,
            project_folder: project.to_owned(),
        })
    }

    /// Says that the user's token is not being sent, and how to send it.
    pub fn withheld_token_warning(&self) -> Option<String> {
        let token = self.withheld_token.as_ref()?;
        let server = self.sync_server.as_ref()?;
        Some(format!(
            "the relay token from {} is not sent to the sync server that {} names, since you did not choose that \
             server; if you trust it, set BRAID_SYNC_URL to its URL, or run `braid sync --server URL` once",
            token.source, server.source
        ))
    }

    /// The same settings, for the skein that a rotation made of this one.
    pub fn for_successor(&self, doc_id: DocId) -> Result<Self> {
        Ok(Self { store_folder: store_folder(&doc_id)?, doc_id: self.doc_id.with_value(doc_id), ..self.clone() })
    }

    /// Who is writing. It may have to ask git, so commands that only read do not call it.
    pub fn author(&self) -> Result<Setting<String>> {
        self.found_author.get_or_init(|| self.find_author()).clone()
    }

    fn find_author(&self) -> Result<Setting<String>> {
        let from = |source, value| Setting::new(value, source);
        let author = (self.author.clone())
            .or_else(|| Some(from("git user.name", git::user_name(&self.project_folder)?)))
            .or_else(|| Some(from("the OS user", whoami::username().ok()?)))
            .unwrap_or_else(|| from("the default", "unknown".to_owned()));
        limits::NAME.check_not_blank("the author", &author.value).context(&author.source)?;
        self.doc_id.value.check_absent_from(&author.value).context(&author.source)?;
        Ok(author)
    }
}

/// The folder that a command works from: `--project`, or the working directory.
pub fn project_folder(flag: Option<&Path>) -> Result<PathBuf> {
    let given = flag.unwrap_or(Path::new("."));
    given.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        UserError::new(format!("{} is not a folder", given.display())).hint("give --project the project's folder")
    })
}

/// The top of the project that a folder is in.
pub fn project_root(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|top| [PROJECT_FILE, MARKER, ".git"].iter().any(|name| top.join(name).exists()))
        .unwrap_or(folder)
}

/// What a skein in this folder is called, unless it is given a name.
pub fn default_name(project: &Path) -> String {
    project.file_name().map_or("braid".into(), |name| name.to_string_lossy().into_owned())
}

/// Where a skein's store is kept. Every clone of a project finds the same one.
pub fn store_folder(doc_id: &DocId) -> Result<PathBuf> {
    Ok(stores_folder()?.join(store_name(doc_id)))
}

/// It gives away nothing of the doc id.
pub fn store_name(doc_id: &DocId) -> String {
    HEXLOWER.encode(&doc_id.derive_key("braid 1 store folder")[..16])
}

pub fn stores_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("skeins"))
}

/// The names of this machine's stores, in order.
pub fn store_names() -> Result<Vec<String>> {
    let folder = stores_folder()?;
    if !folder.try_exists().context(folder.display())? {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for entry in folder.read_dir().context(folder.display())? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    // A store is built under a hidden name.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

fn sync_timeout() -> Result<Setting<Duration>> {
    Ok(match environment::sync_timeout()? {
        Some(timeout) => Setting::new(timeout, environment::SYNC_TIMEOUT_VARIABLE),
        None => Setting::new(environment::DEFAULT_SYNC_TIMEOUT, "the default"),
    })
}
