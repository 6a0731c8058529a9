//! Simulated hosts inside this process. Their responses pass through the same framing as real ones.

use std::time::Duration;

use super::fault::Fault;
use super::reply::{Reply, Sink};
use super::script::Script;
use crate::framing::Decoder;
use crate::script::{FIXED_NONCE, WHOLE, mark};

/// Simulates hosts, for the demo and for tests.
pub trait Responder: Send + Sync {
    /// Returns what `host` does with a script. For a script with sections, this is called once for
    /// each section.
    fn respond(&self, host: &str, script: &str) -> Response;
}

/// What a simulated host does with a script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Response {
    /// The script runs to its end.
    Output {
        /// Its standard output.
        stdout: Vec<u8>,
        /// Its standard error.
        stderr: String,
        /// Its exit status.
        status: i32,
        /// How long it takes.
        delay: Duration,
    },
    /// The host is unreachable. The text is the error message of ssh.
    Dead(String),
    /// The script never ends.
    Hung,
}

impl Response {
    /// An immediate, successful response.
    pub fn ok(stdout: impl Into<Vec<u8>>) -> Self {
        Self::Output {
            stdout: stdout.into(),
            stderr: String::new(),
            status: 0,
            delay: Duration::ZERO,
        }
    }
}

pub(crate) async fn run<S: Sink + ?Sized>(
    responder: &dyn Responder,
    host: &str,
    script: &Script,
    timeout: Duration,
    max_bytes: u64,
    sink: &mut S,
) -> Result<Reply, Fault> {
    let mark = mark(FIXED_NONCE);
    let begin = |name: &str| format!("{mark} begin {name}\n").into_bytes();
    let end = |status: i32, stderr: &str| {
        format!("{mark} status {status}\n{stderr}\n{mark} end\n").into_bytes()
    };
    let simulate = async |text: &str| match responder.respond(host, text) {
        Response::Output {
            mut stdout,
            stderr,
            status,
            delay,
        } if delay <= timeout => {
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            stdout.extend(end(status, &stderr));
            Ok(stdout)
        }
        Response::Dead(message) => Err(Fault::Unreachable(message)),
        Response::Output { .. } | Response::Hung => {
            tokio::time::sleep(timeout).await;
            Err(Fault::Timeout(timeout))
        }
    };

    let mut decoder = Decoder::new(&mark, max_bytes);
    decoder.push(&begin(WHOLE), sink)?;
    for (name, text) in &script.sections {
        decoder.push(&begin(name), sink)?;
        let response = simulate(text).await?;
        decoder.push(&response, sink)?;
    }
    let last = if script.sections.is_empty() {
        simulate(&script.opening).await?
    } else {
        end(0, "")
    };
    decoder
        .push(&last, sink)?
        .ok_or_else(|| Fault::Lost("the response is incomplete".into()))
}
