//! What the driver needs to know about one kind of data on a host.

use std::pin::Pin;
use std::time::Duration;

use lltop_model::source_status::SourceCondition;

use super::command::HostCommand;
use super::error::HostError;
use super::shell::HostShell;

/// One kind of data that is read from a host. Each host has its own instance.
pub trait Source: Send + 'static {
    /// Its name and limits. The period and the timeout may change from read to read.
    fn spec(&self) -> SourceSpec;

    /// Every command that it may run. `--dry-run` and the sudoers rules are made from these.
    fn commands(&self) -> Vec<HostCommand>;

    /// What the user should know about its data, apart from a failed read.
    fn conditions(&self) -> Vec<SourceCondition> {
        Vec::new()
    }
}

/// A source that makes its own requests and parses their output. The others are attached to a
/// server's read of its exports, and share its parser.
pub trait ReadSource: Source {
    /// What a read produces.
    type Sample: Send + 'static;

    /// Runs its commands and passes what they printed to `emit`.
    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, Self::Sample>,
    ) -> ReadFuture<'a>;

    /// False after a first read that is only a baseline.
    fn has_rates(&self) -> bool {
        true
    }
}

/// Takes each sample as soon as it is ready.
pub type Emit<'a, S> = &'a mut (dyn FnMut(S) + Send + 'a);

/// A read in progress. It is boxed so that different sources fit into one list.
pub type ReadFuture<'a> = Pin<Box<dyn Future<Output = Result<(), HostError>> + Send + 'a>>;

/// The name and the limits of a source.
#[derive(Debug, Clone, Copy)]
pub struct SourceSpec {
    /// Its name in frames and in the diagnostic log.
    pub name: &'static str,
    /// What is unknown without it, as a singular noun: "disk latency".
    pub subject: &'static str,
    /// A site may leave it out of its sudoers rules, so a refusal is retried only every hour.
    pub is_optional: bool,
    /// The time from the start of one read to the next. Zero means every interval.
    pub period: Duration,
    /// How long the host may stay silent.
    pub timeout: ReadTimeout,
    /// The largest response that is accepted.
    pub max_bytes: u64,
}

impl SourceSpec {
    /// An optional source that is read at every interval, with a timeout of 30 s and a limit of
    /// 16 MiB.
    pub fn optional(name: &'static str, subject: &'static str) -> Self {
        Self {
            name,
            subject,
            is_optional: true,
            period: Duration::ZERO,
            timeout: ReadTimeout::Fixed(Duration::from_secs(30)),
            max_bytes: 16 << 20,
        }
    }

    /// A source that a view cannot do without. It is read at every interval.
    pub fn required(name: &'static str, subject: &'static str, timeout: ReadTimeout) -> Self {
        Self {
            is_optional: false,
            timeout,
            max_bytes: lltop_transport::MAX_RESPONSE_BYTES,
            ..Self::optional(name, subject)
        }
    }

    /// Whether a read that last started `age` ago belongs to this tick rather than the next.
    pub(crate) fn is_due(&self, age: Option<Duration>, interval: Duration) -> bool {
        age.is_none_or(|age| age >= self.period.saturating_sub(interval / 2))
    }
}

/// The longest silence that a read may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadTimeout {
    /// The same for every read.
    Fixed(Duration),
    /// It starts at this value and doubles with repeated timeouts, so that a slow host gets through.
    Growing(Duration),
}

impl ReadTimeout {
    /// The timeout does not grow beyond this.
    pub(crate) const LONGEST: Duration = Duration::from_secs(120);

    pub(crate) fn after(self, timeouts: u32) -> Duration {
        match self {
            Self::Fixed(timeout) => timeout,
            Self::Growing(least) => {
                let factor = 1 << timeouts.saturating_sub(1).min(4);
                least.saturating_mul(factor).min(Self::LONGEST.max(least))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_growing_timeout_doubles_from_the_second_timeout_up_to_two_minutes() {
        let timeout = ReadTimeout::Growing(Duration::from_secs(10));
        let seconds = [0, 1, 2, 3, 4, 5, u32::MAX].map(|count| timeout.after(count).as_secs());
        assert_eq!(seconds, [10, 10, 20, 40, 80, 120, 120]);
    }
}
