//! When a server's answers go through the filter, and what happens when that fails.

use std::time::Duration;

use lltop_transport::{Fault, Reply, Sections, Session};
use tokio::time::Instant;

use super::Options;
use crate::reduce::{self, Mode};

/// An answer of this size is worth reducing: about 3,000 exports, or 2,000 jobs.
const LARGE_ANSWER_BYTES: usize = 4 << 20;
const PLAIN: &str = ", so answers come as plain text";

pub(super) struct Reducer {
    mode: Mode,
    sudo: bool,
}

pub(super) enum Start {
    Running,
    /// With what to say about it.
    Failed(String),
}

impl Reducer {
    pub fn new(options: &Options) -> Self {
        let connection = options.connector.options();
        Self {
            // The filter's memory lasts only as long as its connection.
            mode: if connection.persist {
                options.reduce
            } else {
                Mode::Never
            },
            sudo: connection.sudo,
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.mode == Mode::Always
    }

    pub fn note_large_server(&mut self) {
        if self.mode == Mode::Auto {
            self.mode = Mode::Always;
        }
    }

    pub fn note_answer(&mut self, bytes: usize) {
        if bytes > LARGE_ANSWER_BYTES {
            self.note_large_server();
        }
    }

    pub async fn start(
        &mut self,
        session: &mut Session,
        patience: Duration,
    ) -> Result<Start, Fault> {
        let (script, asked) = (reduce::script(self.sudo), Instant::now());
        let mut sections = Sections::default();
        match session.ask(&script, patience, &mut sections).await {
            Ok(reply) if reply.paused => Ok(Start::Running),
            Ok(reply) => {
                let status = sections.get(reduce::ENDED).map(|ended| ended.reply.status);
                Ok(Start::Failed(self.give_up(&reply, status)))
            }
            // A session repeats its last fault while it backs off, and that is not awk's.
            Err(Fault::Timeout(_)) if asked.elapsed() >= patience => {
                self.mode = Mode::Never;
                Ok(Start::Failed(format!("awk did not start{PLAIN}")))
            }
            Err(fault) => Err(fault),
        }
    }

    /// Gives the note. `status` is awk's, if it has ended.
    pub fn give_up(&mut self, reply: &Reply, status: Option<i32>) -> String {
        self.mode = Mode::Never;
        let why = match status {
            Some(127) => "awk is not installed".to_owned(),
            Some(status) => {
                let mut reply = reply.clone();
                reply.status = status;
                format!("awk failed ({})", reply.complaint())
            }
            None => "awk's answer made no sense".to_owned(),
        };
        why + PLAIN
    }
}
