//! A running exporter, and the text that it serves.

use std::process::Command;

use crate::run::{pipe_of, stdout};
use crate::{Daemon, eventually, http, program};

/// A running `lltop export`.
pub struct Exporter {
    /// Its process.
    pub daemon: Daemon,
    /// The loopback address and port that it listens on.
    pub address: String,
}

impl Exporter {
    /// Adds `--listen` to `command`, starts it, and waits until it is listening.
    pub fn start(command: &mut Command) -> Self {
        let daemon = Daemon::start(command.args(["--listen", "127.0.0.1:0"]));
        let address = daemon.address_after("listening on http://");
        Self { daemon, address }
    }

    /// Fetches `/metrics` once.
    pub fn scrape(&self) -> String {
        http::get(&self.address, "/metrics", &[]).text()
    }

    /// Scrapes until the text satisfies `condition`, and returns that text.
    #[track_caller]
    pub fn scrape_until(&self, condition: impl Fn(&str) -> bool) -> String {
        eventually(|| {
            let text = self.scrape();
            if condition(&text) {
                Ok(text)
            } else {
                Err(text)
            }
        })
    }
}

/// The values on the lines that start with `prefix`.
pub fn values(text: &str, prefix: &str) -> Vec<f64> {
    let lines = text.lines().filter(|line| line.starts_with(prefix));
    lines
        .filter_map(|line| line.rsplit(' ').next()?.parse().ok())
        .collect()
}

/// Panics unless `promtool check metrics` accepts `text`. The check is skipped if promtool is not
/// installed.
#[track_caller]
pub fn assert_promtool_accepts(text: &str) {
    if let Some(promtool) = program("promtool") {
        let mut check = Command::new(promtool);
        stdout(check.args(["check", "metrics"]).stdin(pipe_of(text)));
    }
}
