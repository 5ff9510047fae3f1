//! The rule for the names of people and nodes.

use braid_base::error::UserError;

const MAX_NAME_BYTES: usize = 64;
/// What a name may hold besides letters and digits.
const ALLOWED_PUNCTUATION: &str = " -_.@'";

/// Text that [`check_name`] refused.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} cannot be a name")]
pub struct InvalidName(String);

impl From<InvalidName> for UserError {
    fn from(error: InvalidName) -> Self {
        Self::new(error.to_string()).hint(format!(
            "start with a letter or digit, continue with letters, digits, spaces or - _ . @ ', and keep within {MAX_NAME_BYTES} bytes"
        ))
    }
}

/// Checks a name. It has to be plain, since it goes into commands, lists of names and the names of tools.
pub fn check_name(name: &str) -> Result<(), InvalidName> {
    let has_allowed_characters = name.chars().all(|c| c.is_alphanumeric() || ALLOWED_PUNCTUATION.contains(c));
    let has_allowed_ends = name.starts_with(char::is_alphanumeric) && !name.ends_with(' ');

    if has_allowed_characters && has_allowed_ends && name.len() <= MAX_NAME_BYTES {
        Ok(())
    } else {
        Err(InvalidName(name.to_owned()))
    }
}
