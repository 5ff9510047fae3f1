//! Which skein a command means, and who is asking.
//!
//! Each field of a [`Config`] comes from the first layer that has it: the
//! environment, the nearest `.braid.toml`, then the user's `projects.toml`.

pub mod git;
mod layer;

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

    /// Another value from the same source.
    pub fn with<U>(&self, value: U) -> Setting<U> {
        Setting { value, source: self.source.clone(), place: self.place.clone() }
    }
}

#[derive(Clone)]
pub struct Config {
    pub doc_id: Setting<DocId>,
    pub sync_server: Option<Setting<String>>,
    pub relay_token: Option<Setting<String>>,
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
        let file = nearest(project, FILE);
        layers.extend(file.as_deref().map(Layer::project_file).transpose()?);
        if let Some(marker) = nearest(project, MARKER) {
            layers.push(Layer::named_project(&marker, &user_folders()?.config_dir().join("braid/projects.toml"))?);
        }
        let first = |key| layers.iter().find_map(|layer| layer.get(key));
        let warnings: Vec<_> = layers.iter().flat_map(Layer::warnings).collect();

        let Some(written) = first("doc_id") else {
            let unfilled = file.map(|file| format!("{} has no doc_id", file.display()));
            let causes: String = unfilled.iter().chain(&warnings).map(|warning| format!("; {warning}")).collect();
            return Err(Error::not_found(format!(
                "no skein here: no doc id in BRAID_DOC_ID, or in the nearest {FILE} at or above {}{causes}",
                project.display()
            ))
            .hint("run `braid init` to start a skein, or `braid init --join DOC_ID` to use one that exists"));
        };
        let doc_id = DocId::parse(&written.value).within(&written.source)?;
        Ok(Self {
            store: store_folder(&doc_id)?,
            doc_id: written.with(doc_id),
            sync_server: first("sync_server"),
            relay_token: first("relay_token"),
            sync_timeout: sync_timeout()?,
            author: first("author"),
            found_author: OnceLock::new(),
            warnings,
            project: project.to_owned(),
        })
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

/// Where a skein's store is kept. Every clone of a project finds the same one.
pub fn store_folder(doc_id: &DocId) -> Result<PathBuf> {
    Ok(data_folder()?.join("skeins").join(HEXLOWER.encode(&doc_id.derive("braid 1 store folder")[..16])))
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

/// The nearest file of this name. At the top of a linked git worktree, the search
/// takes in the main worktree before it goes further up.
fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    let found_in = |folder: &Path| Some(folder.join(name)).filter(|file| file.exists());
    start.ancestors().find_map(|folder| {
        found_in(folder).or_else(|| {
            let main = git::main_worktree(folder)?;
            start.strip_prefix(folder).ok()?.ancestors().find_map(|inside| found_in(&main.join(inside)))
        })
    })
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
