//! The consumer of `lltop record`, which has no output of its own.

use std::io;

use lltop_model::frame::Frame;
use lltop_model::hostlist;
use lltop_model::notice::by_reason;
use lltop_model::status::State;

use crate::run::{Consumer, Update};
use crate::warning::warn;

/// Warns whenever the set of missing servers changes.
#[derive(Debug, Default)]
pub struct MissingServers {
    /// The node set of the last frame.
    missing: String,
}

impl Consumer<Frame> for MissingServers {
    async fn accept(&mut self, update: Update<Frame>) -> io::Result<()> {
        if let Update::Frame(frame, _) = update {
            let now = hostlist::fold(frame.hosts_in(State::Missing).map(|server| &server.name));
            if now != self.missing {
                warn(coverage(&frame));
                self.missing = now;
            }
        }
        Ok(())
    }
}

fn coverage(frame: &Frame) -> String {
    let missing = frame.hosts_in(State::Missing);
    match by_reason(missing.map(|server| {
        (
            &*server.name,
            server.error.as_deref().unwrap_or("no response"),
        )
    })) {
        reasons if reasons.is_empty() => "no server is missing any more".to_owned(),
        reasons => format!("recording without {}", reasons.join("; ")),
    }
}
