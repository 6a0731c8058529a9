//! A minimal HTTP client.

use std::io::{Read, Write};
use std::net::TcpStream;

/// An HTTP response.
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The status line and the headers, in lower case.
    pub head: String,
    /// The body, exactly as it was sent.
    pub body: Vec<u8>,
}

impl Reply {
    /// The body as text. Panics if it is not UTF-8.
    pub fn text(self) -> String {
        String::from_utf8(self.body).expect("UTF-8")
    }
}

/// Sends a raw request. Returns `None` if the server closes the connection without a response.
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

/// Sends a GET request with extra header lines. Panics if there is no response.
pub fn get(address: &str, path: &str, headers: &[&str]) -> Reply {
    let headers: String = headers.iter().flat_map(|&line| [line, "\r\n"]).collect();
    send(address, &format!("GET {path} HTTP/1.0\r\n{headers}\r\n")).expect("a reply")
}
