//! Reads a server's `health_check`, apart from its counters.
//!
//! With `enable_health_write=1`, each read waits for a synchronous write to every OST. Before
//! Lustre 2.16 that is a build option, which cannot be read.

use std::sync::Arc;
use std::time::Duration;

use lltop_lustre::health;
use lltop_transport::sudo::Obstacle;
use lltop_transport::{Fault, Reply, Script, Session};
use tokio::time::Instant;

use super::Options;
use super::background::Read;
use super::plan::{self, Call};
use super::report::{Report, Reporter};

const PATIENCE: Duration = Duration::from_secs(30);
/// A read that only looks at the devices takes milliseconds.
pub(super) const SLOW: Duration = Duration::from_secs(2);
const MAX_BYTES: usize = 64 << 10;

/// The files are world-readable, but a site may keep `lctl` from ordinary users.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Access {
    Untried,
    AsUser,
    AsRoot,
}

pub(super) struct Health {
    session: Session,
    is_lasting: bool,
    interval: Duration,
    access: Access,
    asked: Option<Instant>,
    /// `enable_health_write`, if it is known.
    writes: Option<bool>,
    is_slow: bool,
    /// Whether the last read was slow, until the sampler takes it.
    pub was_slow: Option<bool>,
    /// The least time until the server's next round.
    pub rest: Duration,
    /// As [`super::reader::Reader::ignores_input`].
    pub ignores_input: bool,
    /// The server's sudoers rules are recent enough to have this read.
    pub may_use_sudo: bool,
}

/// The value of `enable_health_write` among some lines of `lctl get_param`.
pub(super) fn write_setting(lines: &[u8]) -> Option<bool> {
    let mut lines = lines.split(|&byte| byte == b'\n');
    let value = lines.find_map(|line| line.strip_prefix(b"enable_health_write="))?;
    Some(value.trim_ascii() != b"0")
}

/// From one read to the next, where a read may write.
fn cautious_period(interval: Duration) -> Duration {
    (interval * 10)
        .min(Duration::from_secs(60))
        .max(interval * 3)
}

impl Health {
    pub fn new(name: &Arc<str>, options: &Options) -> Self {
        Self {
            session: options.connector.session(name),
            is_lasting: options.connector.options().persist,
            interval: options.interval,
            access: Access::Untried,
            asked: None,
            writes: None,
            is_slow: false,
            was_slow: None,
            rest: Duration::ZERO,
            ignores_input: false,
            may_use_sudo: true,
        }
    }

    fn period(&self) -> Duration {
        // Without a lasting shell, each read costs a login.
        if self.writes == Some(false) && !self.is_slow && self.is_lasting {
            self.interval
        } else {
            cautious_period(self.interval)
        }
    }

    pub fn is_due(&self) -> bool {
        let due = self.period() - self.interval / 2;
        self.asked.is_none_or(|asked| asked.elapsed() >= due)
    }

    /// Returns whether the server is healthy, if it says, and how the read ended.
    async fn ask(&mut self, as_root: bool) -> Result<(Option<bool>, Reply), Fault> {
        let (name, call) = match as_root {
            true => (plan::HEALTH_AS_ROOT, Call::health().command()),
            false => (plan::HEALTH, Call::health().unprivileged()),
        };
        let script = match self.is_lasting {
            true => Script::default().section(name, call),
            false => plan::fixed_script_for(&[name], self.ignores_input),
        };
        let mut answer = Answer::default();
        self.session.ask(&script, PATIENCE, &mut answer).await?;
        self.writes = write_setting(&answer.text);
        let text = String::from_utf8_lossy(&answer.text).replace("health_check=", "\n");
        let health = health::parse(&text);
        let is_sick = health.says_unhealthy || health.lbug;
        let is_healthy = (is_sick || health.says_healthy).then_some(!is_sick);
        Ok((is_healthy, answer.reply))
    }

    async fn read(&mut self, report: Reporter<'_>) -> Result<Option<bool>, Fault> {
        let (mut is_healthy, mut reply) = self.ask(self.access == Access::AsRoot).await?;
        if self.access == Access::Untried {
            self.access = Access::AsUser;
            if is_healthy.is_none() && self.may_use_sudo {
                (is_healthy, reply) = self.ask(true).await?;
                if is_healthy.is_some() {
                    self.access = Access::AsRoot;
                }
            }
        }
        if matches!(Obstacle::of(&reply), Some(Obstacle::SudoRefused(_))) {
            self.access = Access::AsUser;
            report(Report::Notice(format!(
                "health is unknown; add this sudoers rule and restart lltop: {}",
                Call::health().rule_for(&reply)
            )));
        }
        Ok(is_healthy)
    }
}

impl Read for Health {
    fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    async fn run(&mut self, report: Reporter<'_>) -> bool {
        let asked = *self.asked.insert(Instant::now());
        let result = self.read(report).await;
        let has_timed_out = result.as_ref().is_err_and(Fault::is_timeout);
        self.is_slow = has_timed_out || asked.elapsed() > SLOW;
        self.was_slow = Some(self.is_slow);
        match result {
            Ok(Some(is_healthy)) => report(Report::Health {
                is_healthy,
                valid_for: self.period() + self.rest + (self.interval * 2).max(SLOW),
            }),
            Ok(None) => report(Report::HealthUnknown(None)),
            Err(fault) => report(Report::HealthUnknown(Some(fault.to_string()))),
        }
        has_timed_out
    }
}

#[derive(Default)]
struct Answer {
    text: Vec<u8>,
    reply: Reply,
}

impl lltop_transport::Sink for Answer {
    fn lines(&mut self, lines: &[u8]) {
        if self.text.len() < MAX_BYTES {
            self.text.extend_from_slice(lines);
        }
    }

    fn section_ended(&mut self, _: &str, reply: Reply) {
        self.reply = reply;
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
