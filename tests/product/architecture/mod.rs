//! Holds the code to what `docs/architecture.md` says of it: which crate may use which, and no circles of files.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use toml_edit::DocumentMut;

use imports::Crate;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The folder of each crate under `crates/`, by the folder's name.
fn library_crates() -> BTreeMap<String, PathBuf> {
    let mut crates = BTreeMap::new();
    for entry in fs::read_dir(repository().join("crates")).unwrap() {
        let entry = entry.unwrap();
        crates.insert(entry.file_name().into_string().unwrap(), entry.path());
    }
    crates
}

fn dependencies_of(package_folder: &Path) -> BTreeSet<String> {
    let manifest: DocumentMut = read(package_folder.join("Cargo.toml")).parse().unwrap();
    let table = manifest["dependencies"].as_table().unwrap();
    table.iter().map(|(name, _)| name.to_owned()).collect()
}

/// The last column of a crate's row in the page's table of crates, as package names.
fn documented_dependencies_of(name: &str) -> BTreeSet<String> {
    let page = read("docs/architecture.md");
    let row_start = format!("| `crates/{name}` |");
    let row = page.lines().find(|line| line.starts_with(&row_start)).expect("a row for each crate");
    let last_cell = row.trim_end_matches('|').rsplit('|').next().unwrap();

    let quoted_word = Regex::new(r"`(\w+)`").unwrap();
    quoted_word.captures_iter(last_cell).map(|word| format!("braid-{}", &word[1])).collect()
}

#[test]
fn each_crate_uses_the_crates_that_the_page_says() {
    for (name, folder) in library_crates() {
        let mut used = dependencies_of(&folder);
        used.retain(|dependency| dependency.starts_with("braid"));

        assert_eq!(used, documented_dependencies_of(&name), "the dependencies of crates/{name}");
    }
}

#[test]
fn the_doors_know_nothing_of_sql_or_loro() {
    let dependencies = dependencies_of(repository());

    assert!(!dependencies.contains("rusqlite"));
    assert!(!dependencies.contains("loro"));
}

#[test]
fn the_core_has_no_files_clock_or_randomness() {
    let forbidden = ["std::fs", "std::env", "std::net", "std::process", "std::time", "jiff::Timestamp::now", "rand"];
    let core = Crate::read(&repository().join("crates/core/src/lib.rs"));

    for (file, path) in core.paths_named() {
        let is_forbidden = forbidden.iter().any(|name| path == *name || path.starts_with(&format!("{name}::")));
        assert!(!is_forbidden, "{} uses {path}", file.display());
    }
}

#[test]
fn the_doors_do_not_use_each_other() {
    let source = repository().join("src");
    let uses = Crate::read(&source.join("lib.rs")).uses();
    // The command line starts the two servers, so it alone may use the other doors.
    let forbidden = [("mcp", "web"), ("mcp", "cli"), ("web", "mcp"), ("web", "cli")];

    for (user, used_files) in &uses {
        for used in used_files {
            let is_forbidden = forbidden
                .iter()
                .any(|(from, to)| user.starts_with(source.join(from)) && used.starts_with(source.join(to)));
            assert!(!is_forbidden, "{} uses {}", user.display(), used.display());
        }
    }
}

#[test]
fn only_the_platform_module_knows_which_system_it_is_on() {
    let platform_folder = repository().join("crates/system/src/platform");
    let mut libraries = library_crates();
    // The suite's runner is no part of the product, and runs only on Unix.
    libraries.remove("conformance");

    let mut packages = vec![repository().to_owned()];
    packages.extend(libraries.into_values());

    let mut findings = Vec::new();
    for package in packages {
        for file in Crate::read(&package.join("src/lib.rs")).uses().into_keys() {
            if !file.starts_with(&platform_folder) {
                findings.extend(platform_code_in(&read(&file)).map(|code| format!("{}: {code}", file.display())));
            }
        }
    }
    assert!(findings.is_empty(), "use braid_system::platform for these: {findings:#?}");
}

/// The first code in a file that depends on the system. That includes two calls which go wrong only on Windows: the
/// standard `canonicalize` gives paths like `\\?\C:\work`, and `persist` fails if the old file is being read.
fn platform_code_in(source: &str) -> Option<&str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"\bcfg(_attr|!)?\([^\]{;]*\b(unix|windows|target_os|target_family|target_vendor)\b",
            r"\bcfg_select!|\bos::(unix|windows|linux|macos|fd)\b|\bconsts::(OS|FAMILY)\b|\b(rustix|libc|etcetera)::",
            r"\.canonicalize\(\)|\bfs::canonicalize\b|\.persist\(",
        ];
        Regex::new(&patterns.join("|")).unwrap()
    });
    PATTERN.find(source).map(|found| found.as_str())
}

#[test]
fn platform_code_is_found_in_each_of_its_forms() {
    for code in ["#[cfg(not(unix))]", "if cfg!(windows) {", r#"#[cfg(all(test, target_os = "linux"))]"#, "os::unix::fs"]
    {
        assert!(platform_code_in(code).is_some(), "{code}");
    }
    assert_eq!(platform_code_in("#[cfg(test)] fn f() { platform::canonicalize(bytes.windows(2)) }"), None);
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    let mut roots = vec![
        repository().join("src/lib.rs"),
        repository().join("tests/product/main.rs"),
        repository().join("benches/speed/main.rs"),
    ];
    for folder in library_crates().values() {
        roots.push(folder.join("src/lib.rs"));
    }

    let mut circles = Vec::new();
    for root in roots {
        circles.extend(Crate::read(&root).circles());
    }
    assert!(circles.is_empty(), "these files use each other: {circles:#?}");
}

#[test]
fn a_circle_is_found_behind_a_re_export_and_in_a_path_with_no_import() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::create_dir(file("inner")).unwrap();
    fs::write(file("lib.rs"), "mod inner; mod outer;").unwrap();
    fs::write(file("inner/mod.rs"), "mod deep; pub use deep::Deep as Renamed;").unwrap();
    fs::write(file("outer.rs"), "use crate::inner::{self, Renamed}; pub fn run() {}").unwrap();

    fs::write(file("inner/deep.rs"), "pub struct Deep;").unwrap();
    assert!(Crate::read(&file("lib.rs")).circles().is_empty());

    fs::write(file("inner/deep.rs"), "pub struct Deep; fn call() { super::super::outer::run() }").unwrap();
    let circle = BTreeSet::from([file("inner/deep.rs"), file("outer.rs")]);
    assert_eq!(Crate::read(&file("lib.rs")).circles(), BTreeSet::from([circle]));
}

#[test]
fn every_source_file_that_the_docs_name_exists() {
    let file_name = Regex::new(r"[`(](?:\.\./)?((?:src|crates|tests|benches|features)/[\w/.-]*)[`)]").unwrap();

    for page in ["README.md", "docs/architecture.md"] {
        let text = read(page);
        let named: Vec<_> = file_name.captures_iter(&text).map(|found| found[1].to_owned()).collect();

        assert!(!named.is_empty(), "{page} names no file");
        for path in named {
            assert!(repository().join(&path).exists(), "{page} names {path}");
        }
    }
}
