//! The full path of a file. Windows has two forms of it: the usual `C:\work`, and the *verbatim* `\\?\C:\work`, which
//! people do not expect and many programs do not accept.

use std::io;
use std::path::{Path, PathBuf};

const VERBATIM_PREFIX: &str = r"\\?\";

/// The full path of a file that exists, with links followed. Unlike [`Path::canonicalize`], it gives the usual form on
/// Windows whenever that names the same file.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    cfg_select! {
        unix => { path.canonicalize() }
        windows => { dunce::canonicalize(path) }
    }
}

/// A path from [`canonicalize`], in the form that [`Path::canonicalize`] would have given. Stored keys are made from
/// this form, so it must not change.
pub fn verbatim(path: &Path) -> PathBuf {
    if cfg!(windows) { with_verbatim_prefix(path) } else { path.to_owned() }
}

/// Adds the prefix to a path that starts with a drive, which is the only kind that [`canonicalize`] takes it from.
fn with_verbatim_prefix(path: &Path) -> PathBuf {
    let starts_with_drive = matches!(path.as_os_str().as_encoded_bytes(), [_letter, b':', b'\\', ..]);
    if !starts_with_drive {
        return path.to_owned();
    }
    let mut prefixed = PathBuf::from(VERBATIM_PREFIX);
    prefixed.as_mut_os_string().push(path);
    prefixed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_starts_with_a_drive_gets_the_verbatim_prefix() {
        assert_eq!(with_verbatim_prefix(Path::new(r"C:\work\app")).as_os_str(), r"\\?\C:\work\app");
        for path in [r"\\?\C:\work\app", r"\\?\UNC\host\share\app"] {
            assert_eq!(with_verbatim_prefix(Path::new(path)).as_os_str(), path);
        }
    }
}
