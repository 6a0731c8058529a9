//! Hosts that exist only in this process. Their answers pass through the same framing.

use std::time::Duration;

use crate::framing::Decoder;
use crate::script::{FIXED_NONCE, WHOLE, mark};
use crate::{Fault, Reply, Script, Sink};

pub trait Responder: Send + Sync {
    /// Called with a script's text or, if it has sections, with the text of each in turn.
    fn respond(&self, host: &str, script: &str) -> Response;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Response {
    Answer {
        stdout: Vec<u8>,
        stderr: String,
        status: i32,
        delay: Duration,
    },
    /// Unreachable, with what ssh would say.
    Dead(String),
    Hung,
}

impl Response {
    /// Success, at once.
    pub fn ok(stdout: impl Into<Vec<u8>>) -> Self {
        Self::Answer {
            stdout: stdout.into(),
            stderr: String::new(),
            status: 0,
            delay: Duration::ZERO,
        }
    }
}

pub(crate) async fn ask<S: Sink + ?Sized>(
    responder: &dyn Responder,
    host: &str,
    script: &Script,
    patience: Duration,
    max_bytes: u64,
    sink: &mut S,
) -> Result<Reply, Fault> {
    let mark = mark(FIXED_NONCE);
    let begin = |name: &str| format!("{mark} begin {name}\n").into_bytes();
    let end = |status: i32, stderr: &str| {
        format!("{mark} status {status}\n{stderr}\n{mark} end\n").into_bytes()
    };
    let play = async |text: &str| match responder.respond(host, text) {
        Response::Answer {
            mut stdout,
            stderr,
            status,
            delay,
        } if delay <= patience => {
            if !delay.is_zero() {
                tokio::time::sleep(delay).await;
            }
            stdout.extend(end(status, &stderr));
            Ok(stdout)
        }
        Response::Dead(words) => Err(Fault::Unreachable(words)),
        Response::Answer { .. } | Response::Hung => {
            tokio::time::sleep(patience).await;
            Err(Fault::Timeout(patience))
        }
    };

    let mut decoder = Decoder::new(&mark, max_bytes);
    decoder.push(&begin(WHOLE), sink)?;
    for (name, text) in &script.sections {
        decoder.push(&begin(name), sink)?;
        let answer = play(text).await?;
        decoder.push(&answer, sink)?;
    }
    let last = if script.sections.is_empty() {
        play(&script.opening).await?
    } else {
        end(0, "")
    };
    decoder
        .push(&last, sink)?
        .ok_or_else(|| Fault::Lost("the answer has no end".into()))
}
