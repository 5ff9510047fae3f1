//! A secret that may go on a browser's command line.
//!
//! Every user of a Linux machine can read that line, and could use what it holds before the browser has started. So
//! a ticket works only over a connection that this same user opened. It also works only once, and not for long,
//! which is all the protection that it has on a system that cannot say who opened a connection.
//!
//! A private file that redirects would not do: browsers in a snap or a flatpak cannot read it, and a page that is
//! reached from a file is not sent a `SameSite=Strict` cookie.

use std::time::{Duration, Instant};

use data_encoding::HEXLOWER;
use parking_lot::Mutex;

use super::secrets::is_same_secret;
use super::server::Endpoints;

/// Time enough for a browser's first start on a slow machine.
const LIFETIME: Duration = Duration::from_secs(120);

/// A secret that lets one connection of this user's in, once.
pub struct Ticket {
    secret: String,
    /// `None` once it has been used.
    expires_at: Mutex<Option<Instant>>,
}

impl Ticket {
    /// Makes a new ticket, whose lifetime starts now.
    pub fn issue() -> Self {
        let secret = HEXLOWER.encode(&rand::random::<[u8; 24]>());
        Self { secret, expires_at: Mutex::new(Some(Instant::now() + LIFETIME)) }
    }

    /// The text that goes in the browser's URL.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// Whether `given` lets this connection in. An attempt that fails does not use the ticket up.
    pub fn redeem(&self, given: &str, connection: Endpoints) -> bool {
        if !is_same_secret(given.as_bytes(), &self.secret) || !is_from_this_user(connection) {
            return false;
        }
        let expires_at = self.expires_at.lock().take();
        expires_at.is_some_and(|expires_at| Instant::now() < expires_at)
    }
}

/// Whether the client's socket belongs to this user, or to root, from whom nothing is secret anyway.
#[cfg(target_os = "linux")]
fn is_from_this_user(connection: Endpoints) -> bool {
    use std::os::unix::fs::MetadataExt;

    const ROOT_UID: u32 = 0;

    let Ok(this_process) = std::fs::metadata("/proc/self") else { return false };
    match super::socket_owner::of_client(connection) {
        Some(owner) => owner == this_process.uid() || owner == ROOT_UID,
        // Under WSL the browser is a Windows program, whose sockets Linux does not list.
        None => connection.client.ip().is_loopback() && std::env::var_os("WSL_DISTRO_NAME").is_some(),
    }
}

/// Other systems need no check, because other users cannot see the ticket. macOS hands a browser its URL without a
/// command line, and Windows hides command lines from other users.
#[cfg(not(target_os = "linux"))]
fn is_from_this_user(_: Endpoints) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_ticket_that_has_run_out_lets_nobody_in() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let connection = Endpoints { client: client.local_addr().unwrap(), server: client.peer_addr().unwrap() };

        let fresh = Ticket::issue();
        assert!(fresh.redeem(fresh.secret(), connection));
        let old = Ticket { expires_at: Mutex::new(Some(Instant::now())), ..Ticket::issue() };
        assert!(!old.redeem(old.secret(), connection));
    }
}
