//! Which local account is at the other end of a TCP connection.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use nix::ifaddrs::{InterfaceAddress, getifaddrs};

/// The kernel's table can skip a line while other connections come and go.
const ATTEMPTS: usize = 3;

/// The two ends of a TCP connection.
#[derive(Debug, Clone, Copy)]
pub struct Connection {
    pub client: SocketAddr,
    pub server: SocketAddr,
}

impl Connection {
    /// The uid that owns the client's socket, or `None` for a client on another machine.
    pub fn local_owner(self) -> io::Result<Option<u32>> {
        let ends = [self.client, self.server].map(canonical);
        let [client, server] = ends.map(|(ip, _)| ip);
        let is_local = (client.is_loopback() || client == server)
            .then_some(true)
            .or_else(|| is_own_address(client));
        if is_local == Some(false) {
            return Ok(None);
        }
        for _ in 0..ATTEMPTS {
            // An IPv6 socket can connect to an IPv4 address, and the other way round.
            for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
                let owner = match File::open(table) {
                    Ok(file) => find_owner(BufReader::new(file), ends)?,
                    Err(_) if table.ends_with('6') => None,
                    Err(error) => return Err(io::Error::other(format!("{table}: {error}"))),
                };
                if let Some(uid) = owner {
                    return known_uid(uid).map(Some);
                }
            }
        }
        match is_local {
            Some(_) => Err(io::Error::other("its socket is not in /proc/net/tcp")),
            None => Ok(None),
        }
    }
}

fn canonical(address: SocketAddr) -> (IpAddr, u16) {
    (address.ip().to_canonical(), address.port())
}

/// `None` where a sandbox hides the interfaces.
fn is_own_address(ip: IpAddr) -> Option<bool> {
    let ip_of = |interface: InterfaceAddress| {
        let address = interface.address?;
        let v4 = address.as_sockaddr_in().map(|it| IpAddr::from(it.ip()));
        v4.or_else(|| address.as_sockaddr_in6().map(|it| it.ip().into()))
    };
    Some(getifaddrs().ok()?.filter_map(ip_of).any(|own| own == ip))
}

/// In a user namespace, every account from outside it shows as `nobody`.
fn known_uid(uid: u32) -> io::Result<u32> {
    let read = |path| std::fs::read_to_string(path).ok();
    let overflow = read("/proc/sys/kernel/overflowuid").and_then(|it| it.trim().parse().ok());
    let is_partial = |map: String| !map.split_whitespace().eq(["0", "0", "4294967295"]);
    if uid == overflow.unwrap_or(65534) && read("/proc/self/uid_map").is_some_and(is_partial) {
        return Err(io::Error::other("it is outside lltop's user namespace"));
    }
    Ok(uid)
}

fn find_owner(table: impl BufRead, ends: [(IpAddr, u16); 2]) -> io::Result<Option<u32>> {
    for line in table.lines() {
        let line = line?;
        let fields = Vec::from_iter(line.split_whitespace());
        // A socket that its process has closed has inode 0, and may show uid 0.
        if let [_, near, far, _, _, _, _, uid, _, inode, ..] = fields[..]
            && [near, far].map(parse_address) == ends.map(Some)
            && inode != "0"
        {
            return Ok(uid.parse().ok());
        }
    }
    Ok(None)
}

/// The address is in hexadecimal words of 32 bits, each in this machine's byte order.
fn parse_address(text: &str) -> Option<(IpAddr, u16)> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for at in (0..words.len()).step_by(8) {
        let word = u32::from_str_radix(words.get(at..at + 8)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    let v4 = <[u8; 4]>::try_from(&*bytes).map(IpAddr::from);
    let ip = v4.or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some((ip.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn the_owner_is_that_of_the_clients_socket() {
        let ip = |text: &str| text.parse::<IpAddr>().unwrap();
        let [host, mapped] = [[192, 0, 2, 7], [0, 0, 255, 255]].map(u32::from_ne_bytes);
        let v6 = format!("{:016}{mapped:08X}{host:08X}", 0);
        let table = format!(
            "sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout inode\n\
             0: {host:08X}:25FB {host:08X}:9C40 01 0:0 0:0 0 996 0 71 1\n\
             1: {v6}:9C40 {v6}:25FB 01 0:0 0:0 0 1234 0 72 1\n\
             2: {host:08X}:9C41 {host:08X}:25FB 05 0:0 0:0 0 0 0 0 1\n"
        );
        let owner = |port| {
            let ends = [(ip("192.0.2.7"), port), (ip("192.0.2.7"), 9723)];
            find_owner(table.as_bytes(), ends).unwrap()
        };
        assert_eq!([40000, 40001, 40002].map(owner), [Some(1234), None, None]);
    }

    #[test]
    fn a_local_client_that_has_closed_its_socket_is_neither_root_nor_remote() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let (_accepted, client) = listener.accept().unwrap();
        let connection = Connection { client, server };
        let own = nix::unistd::geteuid().as_raw();
        assert_eq!(connection.local_owner().unwrap(), Some(own));
        drop(stream);
        lltop_testkit::wait_until("it has no owner", || connection.local_owner().is_err());
    }

    #[test]
    fn a_client_on_another_machine_has_no_local_owner() {
        let connection = Connection {
            client: "203.0.113.77:40000".parse().unwrap(),
            server: "203.0.113.78:9723".parse().unwrap(),
        };
        assert_eq!(connection.local_owner().unwrap(), None);
    }
}
