//! A server's `health_check`.
//!
//! With `enable_health_write=1`, each read waits for a synchronous write to every OST. Before
//! Lustre 2.16 that is a build option, which cannot be read.

use std::time::Duration;

use lltop_lustre::health;
use tokio::time::Instant;

use super::sample::ServerSample;
use super::settings::SourceSettings;
use crate::driver::command::{HostCommand, Privilege};
use crate::driver::error::{ErrorCause, HostError};
use crate::driver::remedy::{HostKind, Remedy};
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, Source, SourceSpec};

/// The source's name, which is also that of its parameter.
pub(crate) const NAME: &str = "health_check";
pub(super) const WRITE_SETTING: &str = "enable_health_write";
/// A read that only looks at the devices takes milliseconds.
pub(crate) const SLOW: Duration = Duration::from_secs(2);

pub(super) struct HealthSource {
    interval: Duration,
    is_persistent: bool,
    /// The last read was quick, and showed that the check does not write.
    is_cheap: bool,
}

/// The files are world-readable, but a site may keep `lctl` from ordinary users.
pub(super) fn command() -> HostCommand {
    HostCommand::get_param("health", &[WRITE_SETTING, NAME])
        .privilege(Privilege::UserThenRoot)
        .purpose("optional: health, with sudo only if it cannot be read without")
}

/// The value of `enable_health_write` among some lines of `lctl get_param`.
pub(super) fn write_setting(lines: &[u8]) -> Option<bool> {
    let mut lines = lines.split(|&byte| byte == b'\n');
    let value = lines.find_map(|line| line.strip_prefix(b"enable_health_write="))?;
    Some(value.trim_ascii() != b"0")
}

/// The time from one read to the next, where a read may write.
fn cautious_period(interval: Duration) -> Duration {
    (interval * 10)
        .min(Duration::from_secs(60))
        .max(interval * 3)
}

impl HealthSource {
    pub fn new(settings: &SourceSettings) -> Self {
        Self {
            interval: settings.interval,
            is_persistent: settings.is_persistent,
            is_cheap: false,
        }
    }
}

impl Source for HealthSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            // Without a persistent shell, each read costs a login.
            period: match self.is_cheap && self.is_persistent {
                true => self.interval,
                false => cautious_period(self.interval),
            },
            max_bytes: 4 << 20,
            ..SourceSpec::optional(NAME, "health")
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        vec![command()]
    }
}

impl ReadSource for HealthSource {
    type Sample = ServerSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ServerSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            let start = Instant::now();
            self.is_cheap = false;
            let text = shell.output(command()).await?;
            self.is_cheap = write_setting(&text) == Some(false) && start.elapsed() <= SLOW;
            let text = String::from_utf8_lossy(&text).replace("health_check=", "\n");
            let health = health::parse(&text);
            let is_healthy = !(health.says_unhealthy || health.lbug);
            if is_healthy && !health.says_healthy {
                let remedy = Remedy::RunByHand(HostKind::Server);
                return Err(HostError::new(ErrorCause::NoData, remedy));
            }
            let period = self.spec().period;
            emit(ServerSample::Health { is_healthy, period });
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_that_may_write_is_never_made_at_every_interval() {
        let period_s = |interval_s| cautious_period(Duration::from_secs(interval_s)).as_secs();
        assert_eq!([1, 10, 120].map(period_s), [10, 60, 360]);
    }
}
