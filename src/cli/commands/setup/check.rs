//! The doctor's check of the hosts that are set up.

use std::path::Path;

use braid_base::error::{Result, UserError};
use braid_tracker::config::{Config, project_root, spare};
use braid_tracker::ops::doctor::Check;
use clap::ValueEnum;

use super::changes::Changes;
use super::edit::Settings;
use super::host::Host;
use super::record::Record;
use super::sandbox::StoreLocation;
use super::saved_file::SavedFile;
use super::{entry, switches};

/// Checks that `--write` would change no shared file of any host that is set up. So it fails if a part has been taken
/// out, if a later braid needs more, or if a rotation has given the store another folder. It fails too if a file is
/// broken, or switches a part off.
pub fn check_hosts(config: &Config) -> Check {
    Check::new("hosts", describe_hosts(project_root(&config.project_folder), &StoreLocation::of(config)))
}

fn describe_hosts(root: &Path, store: &StoreLocation) -> Result<String> {
    let mut findings = Vec::new();
    let mut problems = Vec::new();
    let mut fixes = Vec::new();

    for &host in Host::value_variants() {
        match describe_host(host, root, store) {
            Ok(finding) => findings.extend(finding),
            Err(error) => {
                problems.push(format!("{host}: {}", error.message));
                fixes.extend(error.hint);
            }
        }
    }

    if !problems.is_empty() {
        fixes.dedup();
        return Err(UserError::new(problems.join("; ")).hint(fixes.join("; ")));
    }
    if findings.is_empty() {
        return Ok("none is set up; `braid setup HOST --write` does that".to_owned());
    }
    if !entry::is_on_search_path() {
        findings.push("braid is not on this PATH, and must be on the host's".to_owned());
    }
    if let StoreLocation::Moved(folder) = store {
        findings.push(format!("not checked: whether your own settings let a sandbox write {}", folder.display()));
    }
    Ok(findings.join("; "))
}

/// How far this host is set up. `None` if the project has nothing of braid's for it.
fn describe_host(host: Host, root: &Path, store: &StoreLocation) -> Result<Option<String>> {
    let write = format!("`braid setup {host} --write`");
    let needs_repair = |error: UserError| error.hint(format!("put that file right, and then run {write}"));
    check_files_parse(host, root).map_err(needs_repair)?;

    let switches: Vec<String> = switches::turned_off(host, root).iter().map(|switch| switch.describe()).collect();
    if !host.is_set_up(root) {
        let mut findings = vec![format!("{host} has only the server entry, and {write} adds the rest")];
        findings.extend(switches);
        return Ok(entry::exists(host, root).then(|| findings.join("; ")));
    }
    if let StoreLocation::Rotated(notice) = store {
        return Err(notice.clone());
    }
    if !switches.is_empty() {
        let hint = format!("change that, or run `braid setup {host} --remove`");
        return Err(UserError::new(switches.join("; ")).hint(hint));
    }

    let changes = Changes::to_write(host, root, store).map_err(needs_repair)?;
    // A personal file is needed only to name a store that has been moved.
    let needs_personal = matches!(store, StoreLocation::Moved(_));

    let outdated = changes.files.iter().filter(|change| needs_personal || !change.is_personal);
    let names: Vec<String> = outdated.map(|change| changes.name_of(&change.path)).collect();
    if !names.is_empty() {
        let error = UserError::new(format!("braid's settings are missing or out of date in {}", names.join(", ")));
        return Err(error.hint(format!("run {write}")));
    }
    if !changes.outside.is_empty() {
        return Ok(Some(format!(
            "{host} is set up; not checked, as outside the project: {}",
            changes.outside.join(", ")
        )));
    }
    Ok(Some(format!("{host} is set up")))
}

/// Checks the files that show whether a host is set up. A broken one is a problem only if something says that the
/// host uses braid: the entry, the record, or what is left of the file.
fn check_files_parse(host: Host, root: &Path) -> Result<()> {
    let Ok(files) = host.files(root) else { return Ok(()) };
    let record: Record = spare::setup_record(root).unwrap_or_default();
    let uses_braid = entry::exists(host, root) || record.hosts.get(host.name()) == Some(&true);

    // opencode's hook is a program, and has no settings to parse.
    for name in [files.servers, files.hooks].into_iter().filter(|name| !name.ends_with(".js")) {
        let text = SavedFile::read(&root.join(name)).map(|saved| saved.text);
        let names_braid = text.as_ref().is_ok_and(|text| text.contains(entry::SERVER));
        if let Err(error) = text.and_then(|text| Settings::parse(name, &text))
            && (uses_braid || names_braid)
        {
            return Err(error.context(name));
        }
    }
    Ok(())
}
