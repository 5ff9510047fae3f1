//! Which user opened a local TCP connection, by Linux's tables of sockets. See `proc_net(5)`.

use std::net::{IpAddr, SocketAddr};
use std::{env, fs};

const ROOT_UID: u32 = 0;
/// The state of a connection that is open at both ends. One that is closing is listed as root's, whoever opened it.
const ESTABLISHED: &str = "01";
/// The tables write an IP address as words of 32 bits, each in this many hexadecimal digits.
const DIGITS_PER_WORD: usize = 8;

/// Whether a client may be another user, who could have read a secret on a browser's command line. Root does not count,
/// since nothing is secret from root anyway.
///
/// Only Linux lets other users see it. macOS hands a browser its URL without a command line, and Windows hides command
/// lines from other users.
pub fn may_be_from_another_user(client: SocketAddr, server: SocketAddr) -> bool {
    if !cfg!(target_os = "linux") {
        return false;
    }
    match owner_of_client(client, server) {
        Some(owner) => owner != ROOT_UID && Some(owner) != own_user_id(),
        // Under WSL the browser is a Windows program, whose sockets Linux does not list.
        None => !client.ip().is_loopback() || env::var_os("WSL_DISTRO_NAME").is_none(),
    }
}

fn own_user_id() -> Option<u32> {
    cfg_select! {
        unix => { fs::metadata("/proc/self").ok().map(|process| std::os::unix::fs::MetadataExt::uid(&process)) }
        windows => { None }
    }
}

/// The user id behind the client's socket. `None` if that is not on this machine.
fn owner_of_client(client: SocketAddr, server: SocketAddr) -> Option<u32> {
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        // A machine with no IPv6 lacks the second table.
        let rows = fs::read_to_string(table).unwrap_or_default();
        if let Some(owner) = rows.lines().find_map(|row| owner_if_client(row, client, server)) {
            return Some(owner);
        }
    }
    None
}

/// The user id in a row of the table, if that row is the client's end of this connection.
fn owner_if_client(row: &str, client: SocketAddr, server: SocketAddr) -> Option<u32> {
    let columns: Vec<_> = row.split_whitespace().collect();
    let [_number, local, remote, state, _queues, _timer, _retransmits, owner, ..] = columns[..] else { return None };
    let is_client = state == ESTABLISHED
        && parse_address(local)? == canonical(client)
        && parse_address(remote)? == canonical(server);
    if is_client { owner.parse().ok() } else { None }
}

/// Reads an address and port such as `0100007F:1F90`, which is 127.0.0.1:8080 on a little-endian machine. Each word of
/// the address is in the machine's own byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..words.len()).step_by(DIGITS_PER_WORD) {
        let word = u32::from_str_radix(words.get(start..start + DIGITS_PER_WORD)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    let ip = match <[u8; 4]>::try_from(bytes.as_slice()) {
        Ok(v4) => IpAddr::from(v4),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    let port = u16::from_str_radix(port, 16).ok()?;
    Some(canonical(SocketAddr::new(ip, port)))
}

/// Turns an IPv4-mapped IPv6 address into plain IPv4, so that addresses can be compared. An IPv6 socket may carry an
/// IPv4 connection, and then the two ends spell the same address differently.
fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_endian = "little")]
    fn only_the_open_socket_of_the_client_counts() {
        let client = "127.0.0.1:16".parse().unwrap();
        let server = "127.0.0.1:32".parse().unwrap();
        let owner = |sockets: &str| owner_if_client(&format!("7: {sockets} 0:0 00:0 0 1000 0 1"), client, server);
        assert_eq!(owner("0100007F:0010 0100007F:0020 01"), Some(1000));
        let mapped = "0000000000000000FFFF00000100007F";
        assert_eq!(owner(&format!("{mapped}:0010 {mapped}:0020 01")), Some(1000));

        assert_eq!(owner("0100007F:0020 0100007F:0010 01"), None, "the server's end");
        assert_eq!(owner("0100007F:0010 0100007F:0021 01"), None, "a connection to another port");
        assert_eq!(owner("0100007F:0010 0100007F:0020 06"), None, "a connection that has closed");
    }
}
