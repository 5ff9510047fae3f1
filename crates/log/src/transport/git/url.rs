//! Checks where a git repository is said to be, and keeps a password in that out of sight.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use braid_base::error::{Result, UserError};

/// git takes any other scheme, and `NAME::`, for the name of a program to run.
const SCHEMES: [&str; 5] = ["https", "http", "ssh", "git", "file"];

/// A URL or a full path that git cannot take for an option or a command. It is displayed without its password.
#[derive(Clone)]
pub struct GitUrl(String);

impl GitUrl {
    /// Checks the form of a URL. A relative path is taken from the folder `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            return Err(invalid_url());
        }
        if let Some((scheme, rest)) = text.split_once("://") {
            let is_valid = SCHEMES.contains(&scheme) && !rest.is_empty() && !rest.starts_with('-');
            return if is_valid { Ok(Self(text.to_owned())) } else { Err(invalid_url()) };
        }

        // git reads a colon that comes before any slash as the end of a host's name, except in `C:\`.
        let before_slash = text.split('/').next().unwrap_or(text);
        match before_slash.split_once(':') {
            Some((host, path)) if !Path::new(text).is_absolute() => {
                let names_program = path.starts_with(':') && !host.contains('[');
                let may_hold_password = path.contains('@');
                if names_program || may_hold_password { Err(invalid_url()) } else { Ok(Self(text.to_owned())) }
            }
            _ => Ok(Self(std::path::absolute(base.join(text))?.display().to_string())),
        }
    }

    /// The whole URL, for git alone.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// What git or a host has said, without the password of this URL or of any other.
    pub(super) fn hide_passwords_in(&self, message: &str) -> String {
        let mut message = message.to_owned();
        if let Some(credentials) = credentials_in(&self.0) {
            message = message.replace(&self.0[credentials], "");
        }
        message.split(' ').map(without_password).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for GitUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&without_password(&self.0))
    }
}

/// It does not quote the text, which may hold a password.
fn invalid_url() -> UserError {
    UserError::new(
        "a git remote must be a remote's name, a path, USER@HOST:PATH, or an https, http, ssh, git or file URL",
    )
}

/// A URL without its password. Over HTTP the user's name goes too, since hosts take a token there.
pub fn without_password(url: &str) -> String {
    let mut shown = url.to_owned();
    if let Some(credentials) = credentials_in(url) {
        shown.replace_range(credentials, "");
    }
    shown
}

/// Where in a URL the part is that must not be shown.
fn credentials_in(url: &str) -> Option<Range<usize>> {
    let (scheme, rest) = url.split_once("://")?;
    let start = url.len() - rest.len();

    let authority = rest.split('/').next().unwrap_or(rest);
    let at_sign = match authority.rfind('@') {
        Some(at_sign) => at_sign,
        // What seems to be a port that is not a number is the start of a password with a slash in it.
        None if authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err()) => rest.rfind('@')?,
        None => return None,
    };

    if scheme.ends_with("ssh") {
        let colon = rest[..at_sign].find(':')?;
        return Some(start + colon..start + at_sign);
    }
    Some(start..start + at_sign + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<String> {
        GitUrl::parse(text, Path::new("/project")).ok().map(|url| url.to_string())
    }

    #[test]
    fn the_forms_that_git_reaches_by_itself_are_kept_as_they_are() {
        for text in ["https://host/a.git", "ssh://git@host:22/a", "git@host:team/a.git", "[::1]:a", "/srv/a b.git"] {
            assert_eq!(parse(text).as_deref(), Some(text));
        }
        assert_eq!(parse("./a.git").as_deref(), Some("/project/a.git"));
    }

    #[test]
    fn nothing_is_taken_that_git_would_run_or_read_as_an_option() {
        let commands = ["ext::sh -c id", "ext::a://b", "fd::3", "ext://id", "hg::https://host/a"];
        let options = ["--upload-pack=id", "-oProxyCommand=id:a", "ssh://-oProxyCommand=id/a"];
        for text in commands.into_iter().chain(options).chain(["", "https://host/a\nb", "me:secret@host:a"]) {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_password_or_token_is_not_shown() {
        for text in ["https://me:secret@host/a", "https://token@host/a", "https://me:se@cret@host/a"] {
            assert_eq!(without_password(text), "https://host/a");
        }
        assert_eq!(without_password("git+https://me:se/cret@host/a"), "git+https://host/a");
        assert_eq!(without_password("ssh://me:secret@host/a"), "ssh://me@host/a");
        assert_eq!(without_password("https://host:8080/@team/a"), "https://host:8080/@team/a");
    }
}
