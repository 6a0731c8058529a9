//! When a server's responses go through the awk filter, and what happens when the filter fails.

use lltop_model::source_status::{FilterFailure, SourceCondition};
use lltop_transport::{Fault, Reply, Sections};
use tokio::time::Instant;

use crate::driver::shell::HostShell;
use crate::reduce::{self, Decoder, Mode};
use crate::sources::settings::SourceSettings;

/// A response of this size is worth reducing: about 3,000 exports, or 2,000 jobs.
const LARGE_RESPONSE_BYTES: usize = 4 << 20;

pub(crate) struct FilterControl {
    mode: Mode,
    failure: Option<FilterFailure>,
}

impl FilterControl {
    pub fn new(settings: &SourceSettings) -> Self {
        Self {
            // The filter's memory lasts only as long as its connection.
            mode: match settings.is_persistent {
                true => settings.reduce,
                false => Mode::Never,
            },
            failure: None,
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.mode == Mode::Always
    }

    pub fn condition(&self) -> Option<SourceCondition> {
        self.failure
            .clone()
            .map(|failure| SourceCondition::NotReduced { failure })
    }

    pub fn note_large_server(&mut self) {
        if self.mode == Mode::Auto {
            self.mode = Mode::Always;
        }
    }

    pub fn note_plain_response(&mut self, bytes: usize) {
        if bytes > LARGE_RESPONSE_BYTES {
            self.note_large_server();
        }
    }

    /// Starts the filter, and returns its decoder unless awk does not work.
    pub async fn start(&mut self, shell: &mut HostShell) -> Result<Option<Decoder>, Fault> {
        let (script, start) = (reduce::script(shell.has_sudo()), Instant::now());
        let mut sections = Sections::default();
        match shell.send(&script, &mut sections).await {
            Ok(reply) if reply.paused => return Ok(Some(Decoder::default())),
            Ok(reply) => {
                let status = sections.get(reduce::ENDED).map(|ended| ended.reply.status);
                self.note_exit(reply, status);
            }
            // A session repeats its last error while it backs off, and that one is not awk's.
            Err(Fault::Timeout(_)) if start.elapsed() >= shell.timeout() => {
                self.give_up(FilterFailure::NotStarted);
            }
            Err(fault) => return Err(fault),
        }
        Ok(None)
    }

    /// The filter gave no usable response. `status` is awk's, if it has ended.
    pub fn note_exit(&mut self, reply: Reply, status: Option<i32>) {
        self.give_up(match status {
            Some(127) => FilterFailure::NotInstalled,
            Some(status) => FilterFailure::Exited {
                message: Reply { status, ..reply }.complaint(),
            },
            None => FilterFailure::BadOutput,
        });
    }

    fn give_up(&mut self, failure: FilterFailure) {
        tracing::info!(?failure, "reading without the awk filter");
        (self.mode, self.failure) = (Mode::Never, Some(failure));
    }
}
