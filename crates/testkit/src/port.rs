//! Reserves a loopback port for a server that cannot choose a free one itself.

use std::net::Ipv4Addr;

use tokio::net::TcpSocket;

/// A socket that is bound but never listens. Linux does not assign its port to anyone else, but
/// still allows a server with `SO_REUSEADDR` to listen on it. While no server does, connections are
/// refused.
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
