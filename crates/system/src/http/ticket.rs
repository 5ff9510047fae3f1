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
use crate::platform::may_be_from_another_user;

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
        if !is_same_secret(given.as_bytes(), &self.secret)
            || may_be_from_another_user(connection.client, connection.server)
        {
            return false;
        }
        let expires_at = self.expires_at.lock().take();
        expires_at.is_some_and(|expires_at| Instant::now() < expires_at)
    }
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
