//! As much of an HTTP client as the tests need.

use std::io::{Read, Write};
use std::net::TcpStream;

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn text(self) -> String {
        String::from_utf8(self.body).expect("UTF-8")
    }
}

/// `None` if the server hangs up without a reply.
pub fn send(address: &str, request: &str) -> Option<Reply> {
    let mut stream = TcpStream::connect(address).ok()?;
    let mut bytes = Vec::new();
    // A server that refuses a request may reset the connection after its reply.
    let _ = stream.write_all(request.as_bytes());
    let _ = stream.read_to_end(&mut bytes);
    let end = bytes.windows(4).position(|four| four == b"\r\n\r\n")?;
    let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
    Some(Reply {
        status: head.split(' ').nth(1)?.parse().ok()?,
        head,
        body: bytes.split_off(end + 4),
    })
}

pub fn get(address: &str, path: &str, headers: &[&str]) -> Reply {
    let headers: String = headers.iter().flat_map(|&line| [line, "\r\n"]).collect();
    send(address, &format!("GET {path} HTTP/1.0\r\n{headers}\r\n")).expect("a reply")
}
