//! Asks sudo less and less often while it refuses: it logs each refusal, and may mail it to root.

use std::time::Duration;

use lltop_transport::Reply;
use lltop_transport::sudo::Obstacle;
use tokio::time::Instant;

use crate::live::Trouble;

const LONGEST_REST: Duration = Duration::from_secs(900);

#[derive(Default)]
pub(crate) struct Refusals(Option<Refusal>);

struct Refusal {
    trouble: Trouble,
    since: Instant,
    retry_at: Instant,
}

impl Refusals {
    /// Takes the reply to a read of counters, and what was wrong with it.
    pub fn note(&mut self, reply: &Reply, trouble: Option<&Trouble>) {
        let now = Instant::now();
        let since = self.0.take().map_or(now, |earlier| earlier.since);
        let is_refused = matches!(Obstacle::of(reply), Some(Obstacle::SudoRefused(_)));
        // The rest grows with the wait so far, so a rule that is soon added is soon used.
        self.0 = trouble.filter(|_| is_refused).map(|trouble| Refusal {
            trouble: trouble.clone(),
            since,
            retry_at: now + ((now - since) / 2).min(LONGEST_REST),
        });
    }

    /// The last refusal, until it is time to ask again.
    pub fn check(&self) -> Result<(), Trouble> {
        let standing = self.0.as_ref().filter(|it| Instant::now() < it.retry_at);
        standing.map_or(Ok(()), |it| Err(it.trouble.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_day_of_refusals_is_about_a_hundred_and_other_faults_have_no_rest() {
        let day = |stderr: &str| {
            let (status, stderr) = (1, stderr.to_owned());
            let reply = Reply {
                status,
                stderr,
                ..Reply::default()
            };
            async move {
                let (mut refusals, mut asked) = (Refusals::default(), 0);
                for _ in 0..8640 {
                    if refusals.check().is_ok() {
                        asked += 1;
                        refusals.note(&reply, Some(&Trouble::new("no", "")));
                    }
                    tokio::time::advance(Duration::from_secs(10)).await;
                }
                asked
            }
        };
        assert!((96..120).contains(&day("sudo: a password is required").await));
        assert_eq!(day("lctl: not found").await, 8640);
    }
}
