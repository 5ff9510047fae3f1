//! A [`Suite`] is all that the runner reads from `features` and `spec`, whether embedded or in a folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cucumber::feature::Ext as _;
use cucumber::gherkin::{Feature, GherkinEnv};
use include_dir::{Dir, include_dir};
use jsonschema::Validator;
use tempfile::TempDir;

use super::error::StartError;
use super::git_twins::{TWIN_REQUIREMENT, twin_feature};
use super::requirements::Requirements;
use crate::system::files::files_under;

static EMBEDDED_FEATURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../features");
static EMBEDDED_SPEC: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../spec");

/// One copy of the suite, parsed.
pub struct Suite {
    /// The feature files in the order of their paths, with each outline expanded into its examples. Then come
    /// their twins over git.
    pub features: Vec<Feature>,
    /// The requirements that the spec defines.
    pub requirements: Requirements,
    /// The schema of a strand's record.
    pub strand_schema: Validator,
}

impl Suite {
    /// The copy that was built into this program. It is unpacked for a moment, and read like any other.
    pub fn embedded() -> Result<Self, StartError> {
        let folder = unpack_embedded().map_err(StartError::CannotUnpack)?;
        Self::read(folder.path())
    }

    /// The copy in `root`, which holds `features` and `spec`.
    pub fn read(root: &Path) -> Result<Self, StartError> {
        let features_folder = root.join("features");
        let spec_folder = root.join("spec");
        if !features_folder.is_dir() || !spec_folder.is_dir() {
            return Err(StartError::NotASuite(root.to_owned()));
        }

        let mut features = read_features(&features_folder)?;
        let requirements = read_requirements(&spec_folder)?;
        // An earlier release's copy of the suite knows nothing of git.
        if requirements.defines(TWIN_REQUIREMENT) {
            let twins: Vec<_> = features.iter().filter_map(twin_feature).collect();
            features.extend(twins);
        }
        Ok(Self { features, requirements, strand_schema: read_schema(&spec_folder.join("strand.schema.json"))? })
    }
}

fn unpack_embedded() -> io::Result<TempDir> {
    let root = TempDir::new()?;
    for (name, contents) in [("features", &EMBEDDED_FEATURES), ("spec", &EMBEDDED_SPEC)] {
        let folder = root.path().join(name);
        fs::create_dir(&folder)?;
        contents.extract(&folder)?;
    }
    Ok(root)
}

fn read_features(folder: &Path) -> Result<Vec<Feature>, StartError> {
    let mut features = Vec::new();
    for path in sorted_files(folder, "feature") {
        let feature = Feature::parse_path(path, GherkinEnv::default())?;
        features.push(feature.expand_examples()?);
    }
    Ok(features)
}

fn read_requirements(spec_folder: &Path) -> Result<Requirements, StartError> {
    let mut requirements = Requirements::default();
    for page in sorted_files(spec_folder, "md") {
        requirements.add_from_page(&read_text(&page)?);
    }
    Ok(requirements)
}

fn read_schema(path: &Path) -> Result<Validator, StartError> {
    let bad_schema = |source| StartError::BadSchema { path: path.to_owned(), source };

    let schema = serde_json::from_str(&read_text(path)?).map_err(|error| bad_schema(error.into()))?;
    jsonschema::validator_for(&schema).map_err(|error| bad_schema(error.into()))
}

fn read_text(path: &Path) -> Result<String, StartError> {
    fs::read_to_string(path).map_err(|source| StartError::UnreadableFile { path: path.to_owned(), source })
}

fn sorted_files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = files_under(folder);
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}
