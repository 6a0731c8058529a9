//! A loopback port for a server that must be told its number.

use std::net::Ipv4Addr;

use tokio::net::TcpSocket;

/// A socket that is bound and never listens. Linux gives its port to nobody who asks for a free
/// one, yet lets a server with `SO_REUSEADDR` listen there, and refuses connections in between.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().expect("a socket");
        socket.set_reuseaddr(true).expect("our own socket");
        let any = (Ipv4Addr::LOCALHOST, 0).into();
        socket.bind(any).expect("a free port");
        Self(socket)
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().expect("a bound socket").port()
    }
}
