//! Which skein a command means, and who is asking.
//!
//! Each field of a [`Config`] comes from the first layer that has it: the
//! environment, the nearest `.braid.toml`, then the user's `projects.toml`.

pub mod git;
mod layer;
mod search;
pub mod servers;
pub mod spare;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use data_encoding::HEXLOWER;
use etcetera::BaseStrategy;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result, Within};
use crate::secret::DocId;
use crate::skein::limits;
use layer::Layer;
pub use layer::Place;

pub const FILE: &str = ".braid.toml";
const MARKER: &str = ".braid-project";

/// A value, and where it came from.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Setting<T> {
    pub value: T,
    pub source: String,
    /// Where it can be changed, if it is from a file.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl<T> Setting<T> {
    pub fn new(value: T, source: &str) -> Self {
        Self { value, source: source.to_owned(), place: None }
    }

    /// Whether it is from a `.braid.toml`, which may have come with a cloned folder.
    pub fn is_from_project(&self) -> bool {
        self.place.as_ref().is_some_and(Place::is_in_project)
    }

    /// Another value from the same source.
    pub fn with<U>(&self, value: U) -> Setting<U> {
        Setting { value, source: self.source.clone(), place: self.place.clone() }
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
    pub store: PathBuf,
    pub warnings: Vec<String>,
    pub project: PathBuf,
    /// As it was set. [`Config::author`] has the fallbacks.
    pub author: Option<Setting<String>>,
    found_author: OnceLock<Result<Setting<String>>>,
}

impl Config {
    pub fn load(project: &Path) -> Result<Self> {
        let mut layers = vec![Layer::environment()];
        let marker = search::nearest(project, MARKER);
        let mut file = search::nearest(project, FILE);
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
        let doc_id = DocId::parse(&written.value).within(&written.source)?;

        let sync_server = first("sync_server");
        let is_unchosen = |server: &Setting<String>| {
            let is_users_own = |other: Setting<String>| !other.is_from_project() && other.value == server.value;
            !all("sync_server").any(is_users_own) && !servers::is_chosen(&server.value)
        };
        let mut relay_token = first("relay_token");
        let withheld_token =
            relay_token.take_if(|token| !token.is_from_project() && sync_server.as_ref().is_some_and(is_unchosen));
        // A token that is in the same file as the server is that server's own.
        let relay_token = relay_token.or_else(|| all("relay_token").find(Setting::is_from_project));
        Ok(Self {
            store: store_folder(&doc_id)?,
            doc_id: written.with(doc_id),
            sync_server,
            relay_token,
            withheld_token,
            sync_timeout: sync_timeout()?,
            author: first("author"),
            found_author: OnceLock::new(),
            warnings,
            project: project.to_owned(),
        })
    }

    /// Says that the user's token is not being sent, and how to send it.
    pub fn token_warning(&self) -> Option<String> {
        let token = self.withheld_token.as_ref()?;
        let server = self.sync_server.as_ref()?;
        Some(format!(
            "the relay token from {} is not sent to the sync server that {} names, since you did not choose that \
             server; if you trust it, set BRAID_SYNC_URL to its URL, or run `braid sync --server URL` once",
            token.source, server.source
        ))
    }

    /// The same settings, for the skein that a rotation made of this one.
    pub fn succeeded_by(&self, doc_id: DocId) -> Result<Self> {
        Ok(Self { store: store_folder(&doc_id)?, doc_id: self.doc_id.with(doc_id), ..self.clone() })
    }

    /// Who is writing. It may have to ask git, so commands that only read do not call it.
    pub fn author(&self) -> Result<Setting<String>> {
        self.found_author.get_or_init(|| self.find_author()).clone()
    }

    fn find_author(&self) -> Result<Setting<String>> {
        let from = |source, value| Setting::new(value, source);
        let author = (self.author.clone())
            .or_else(|| Some(from("git user.name", git::user_name(&self.project)?)))
            .or_else(|| Some(from("the OS user", whoami::username().ok()?)))
            .unwrap_or_else(|| from("the default", "unknown".to_owned()));
        limits::NAME.check_filled("the author", &author.value).within(&author.source)?;
        self.doc_id.value.refuse_in(&author.value).within(&author.source)?;
        Ok(author)
    }
}

/// The folder that a command works from: `--project`, or the working directory.
pub fn project_folder(flag: Option<&Path>) -> Result<PathBuf> {
    let given = flag.unwrap_or(Path::new("."));
    given.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        Error::new(format!("{} is not a folder", given.display())).hint("give --project the project's folder")
    })
}

/// The top of the project that a folder is in.
pub fn project_root(folder: &Path) -> &Path {
    folder.ancestors().find(|top| [FILE, MARKER, ".git"].iter().any(|name| top.join(name).exists())).unwrap_or(folder)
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
    HEXLOWER.encode(&doc_id.derive("braid 1 store folder")[..16])
}

pub fn stores_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("skeins"))
}

/// The names of this machine's stores, in order.
pub fn store_names() -> Result<Vec<String>> {
    let folder = stores_folder()?;
    if !folder.try_exists().within(folder.display())? {
        return Ok(Vec::new());
    }
    let mut names = Vec::new();
    for entry in folder.read_dir().within(folder.display())? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    // A store is built under a hidden name.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

pub fn node_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("node"))
}

pub fn data_folder() -> Result<PathBuf> {
    Ok(match env::var_os("BRAID_DATA_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => std::path::absolute(folder)?,
        None => user_folders()?.data_dir().join("braid"),
    })
}

/// A variable's value; an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn user_folders() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy()
        .map_err(|_| Error::new("cannot find the home folder").hint("set HOME, or BRAID_DATA_DIR"))
}

pub fn sync_timeout() -> Result<Setting<Duration>> {
    const NAME: &str = "BRAID_SYNC_TIMEOUT";
    let Some(text) = variable(NAME) else {
        return Ok(Setting::new(Duration::from_secs(5), "the default"));
    };
    Ok(Setting::new(seconds(&text).within(NAME)?, NAME))
}

/// A time to wait. One of over a year is as good as a year, and cannot overflow a clock.
pub fn seconds(text: &str) -> Result<Duration> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = time.ok_or_else(|| Error::new(format!("{text:?} is not a number of seconds")).hint("try 5 or 0.5"))?;
    Ok(time.min(Duration::from_hours(365 * 24)))
}
