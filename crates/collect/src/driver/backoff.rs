//! Waits before repeating a command that a host refused. sudo logs each refusal, and may mail it
//! to root.

use std::time::Duration;

use tokio::time::Instant;

use super::error::HostError;

/// How long an optional command is left alone after the host refused it.
pub(super) const OPTIONAL_BACKOFF: Duration = Duration::from_secs(3600);
const LONGEST_REQUIRED_BACKOFF: Duration = Duration::from_secs(900);

#[derive(Default)]
pub(super) struct RefusalBackoff(Option<Refusal>);

struct Refusal {
    error: HostError,
    since: Instant,
    retry_at: Instant,
}

impl RefusalBackoff {
    /// Starts or extends the backoff, and returns how long the next try must wait.
    pub fn refuse(&mut self, error: &HostError, is_optional: bool) -> Duration {
        let now = Instant::now();
        let since = self.0.take().map_or(now, |earlier| earlier.since);
        let wait = match is_optional {
            true => OPTIONAL_BACKOFF,
            // The wait starts short and grows, so that a rule that is added soon is used soon.
            false => ((now - since) / 2).min(LONGEST_REQUIRED_BACKOFF),
        };
        self.0 = Some(Refusal {
            error: error.clone(),
            since,
            retry_at: now + wait,
        });
        wait
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }

    /// Fails with the last refusal until it is time to try again.
    pub fn check(&self) -> Result<(), HostError> {
        let active = self.0.as_ref().filter(|it| Instant::now() < it.retry_at);
        active.map_or(Ok(()), |it| Err(it.error.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How often a command that is always refused runs in a day, at an interval of 10 s.
    async fn tries_in_a_day(is_optional: bool) -> u32 {
        let (mut backoff, mut tries) = (RefusalBackoff::default(), 0);
        for _ in 0..8640 {
            if backoff.check().is_ok() {
                tries += 1;
                backoff.refuse(&HostError::lockdown(), is_optional);
            }
            tokio::time::advance(Duration::from_secs(10)).await;
        }
        tries
    }

    #[tokio::test(start_paused = true)]
    async fn a_day_has_about_a_hundred_refusals_or_24_of_an_optional_command() {
        assert!((96..120).contains(&tries_in_a_day(false).await));
        assert_eq!(tries_in_a_day(true).await, 24);
    }
}
