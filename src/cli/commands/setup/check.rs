//! The doctor's check of the hosts that are set up.

use std::path::Path;

use braid_base::error::{Result, UserError};
use braid_tracker::ops::doctor::Check;
use clap::ValueEnum;

use super::changes::Changes;
use super::entry;
use super::host::Host;
use super::sandbox::StoreLocation;

/// Checks that `--write` would change no shared file of any host that is set up. So it fails if a part has been taken
/// out, if a later braid needs more, or if a rotation has given the store another folder.
pub fn check_hosts(root: &Path, store_folder: &Path) -> Check {
    Check::new("hosts", describe_hosts(root, &StoreLocation::of(Some(store_folder))))
}

fn describe_hosts(root: &Path, store: &StoreLocation) -> Result<String> {
    let mut sound = Vec::new();
    let mut problems = Vec::new();
    let mut fixes = Vec::new();

    for &host in Host::value_variants().iter().filter(|host| host.is_set_up(root)) {
        match check_host(host, root, store) {
            Ok(()) => sound.push(host.to_string()),
            Err(error) => {
                problems.push(format!("{host}: {}", error.message));
                fixes.push(format!("`braid setup {host} --write`"));
            }
        }
    }

    if !problems.is_empty() {
        return Err(UserError::new(problems.join("; ")).hint(format!("run {}", fixes.join(" and "))));
    }
    if sound.is_empty() {
        return Ok("none is set up; `braid setup HOST --write` does that".to_owned());
    }
    let mut detail = format!("set up: {}", sound.join(", "));
    if !entry::is_on_search_path() {
        detail += "; braid is not on this PATH, and must be on the host's";
    }
    if let StoreLocation::Moved(folder) = store {
        detail += &format!("; not checked: whether your own settings let a sandbox write {}", folder.display());
    }
    Ok(detail)
}

fn check_host(host: Host, root: &Path, store: &StoreLocation) -> Result<()> {
    let changes = Changes::to_write(host, root, store)?;
    // A personal file is needed only to name a store that has been moved.
    let needs_personal = matches!(store, StoreLocation::Moved(_));

    let outdated = changes.files.iter().filter(|change| needs_personal || !change.is_personal);
    let names: Vec<String> = outdated.map(|change| changes.name_of(&change.path)).collect();
    if !names.is_empty() {
        return Err(UserError::new(format!("braid's settings are missing or out of date in {}", names.join(", "))));
    }
    Ok(())
}
