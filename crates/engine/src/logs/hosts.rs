//! Counts the kernel logs of hosts as the driver reads them.

use jiff::Timestamp;
use lltop_analyze::logs::LogOrigin;
use lltop_collect::driver::{ErrorCause, HostError};
use lltop_collect::live::{LogConsumer, LogHosts};
use lltop_collect::sources::kernel_log::LogSample;

use super::counts::{LogStream, SharedCounts};

/// Reads the hosts' logs once or, with `follow`, until it is dropped.
pub(super) async fn read(hosts: LogHosts, follow: bool, counts: SharedCounts) {
    let open = |host: &str| HostLog::open(host, &counts);
    match follow {
        true => hosts.follow(open).await,
        false => hosts.read(open).await,
    }
}

struct HostLog {
    host: String,
    counts: SharedCounts,
    stream: LogStream,
    has_lines: bool,
}

impl HostLog {
    fn open(host: &str, counts: &SharedCounts) -> Self {
        let origin = LogOrigin {
            name: host.to_owned(),
            node: Some(host.to_owned()),
            written: Timestamp::now(),
            boot_s: None,
        };
        Self {
            host: host.to_owned(),
            counts: counts.clone(),
            stream: LogStream::open(counts, origin),
            has_lines: false,
        }
    }
}

impl LogConsumer for HostLog {
    fn take(&mut self, sample: LogSample) {
        match sample {
            LogSample::Uptime(uptime_s) => {
                let now_s = Timestamp::now().as_duration().as_secs_f64();
                self.stream.log.origin.boot_s = Some((now_s - uptime_s).round() as i64);
            }
            LogSample::Lines(lines) => {
                self.has_lines = true;
                self.stream.push(&lines);
            }
        }
    }

    fn end_read(&mut self, result: Result<(), HostError>) {
        // A host that gave no log must not count as one that logged no errors.
        if result.is_ok() || self.has_lines {
            self.stream.pause();
        }
        let result = result.map_err(|error| match error.cause {
            ErrorCause::Transport(_) => error.to_string(),
            _ => format!("{error}; {}", error.remedy),
        });
        self.counts.lock().coverage.set_outcome(&self.host, result);
    }
}
