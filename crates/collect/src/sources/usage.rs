//! The targets' quota accounting, which the recorder and the exporter read every few minutes.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lltop_model::usage::{Owner, Sample};
use lltop_transport::MAX_RESPONSE_BYTES;

use super::sample::ServerSample;
use super::settings::SourceSettings;
use crate::counters::Selection;
use crate::driver::command::HostCommand;
use crate::driver::shell::HostShell;
use crate::driver::source::{Emit, ReadFuture, ReadSource, ReadTimeout, Source, SourceSpec};
use crate::reduce::Mode;
use crate::usage::{HostIntake, Sums, Wanted, check_reply, sampling_command};

/// With `--reduce auto`, a server that has sent this much is filtered from then on.
const LARGE_BYTES: usize = 1 << 20;

pub(super) struct UsageSource {
    interval: Duration,
    /// The time from the start of the last read to the next.
    period: Duration,
    selection: Selection,
    may_reduce: bool,
    is_large: bool,
}

impl UsageSource {
    pub fn new(interval: Duration, settings: &SourceSettings) -> Self {
        Self {
            interval,
            period: interval,
            selection: settings.selection.clone(),
            may_reduce: settings.is_persistent && settings.reduce != Mode::Never,
            is_large: settings.reduce == Mode::Always,
        }
    }
}

/// The time until a multiple of `interval` on the clock, and at least half of it. So servers that
/// connected at different times are read together.
fn until_next(now: Timestamp, interval: Duration) -> Duration {
    let interval_s = interval.as_secs_f64().max(1.0);
    let past_s = (now.as_duration().as_secs_f64() + interval_s / 2.0).rem_euclid(interval_s);
    Duration::from_secs_f64(1.5 * interval_s - past_s)
}

impl Source for UsageSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec {
            period: self.period,
            timeout: ReadTimeout::Fixed(Duration::from_secs(120)),
            max_bytes: MAX_RESPONSE_BYTES,
            ..SourceSpec::optional("usage", "usage by owner")
        }
    }

    fn commands(&self) -> Vec<HostCommand> {
        let reduced = self.may_reduce.then(|| sampling_command(true));
        [sampling_command(false)]
            .into_iter()
            .chain(reduced)
            .collect()
    }
}

impl ReadSource for UsageSource {
    type Sample = ServerSample;

    fn read<'a>(
        &'a mut self,
        shell: &'a mut HostShell,
        emit: Emit<'a, ServerSample>,
    ) -> ReadFuture<'a> {
        Box::pin(async move {
            self.period = until_next(Timestamp::now(), self.interval);
            let mut sums = Owner::ALL.map(|owner| {
                let selection = self.selection.clone();
                Sums::new(Wanted {
                    owner,
                    keeps: Arc::new(move |target| selection.keeps(target)),
                    ids: None,
                    ids_per_target: Sample::IDS_PER_TARGET,
                    pool: None,
                })
            });
            let (mut intake, mut bytes) = (HostIntake::default(), 0);
            let take = |_: &str, lines: &[u8]| {
                bytes += lines.len();
                intake.time = Some(Timestamp::now());
                intake.feed(lines, &mut sums);
            };
            let command = sampling_command(self.may_reduce && self.is_large);
            check_reply(&shell.run(&[command], take).await?)?;
            intake.close(&mut sums);
            self.is_large |= bytes >= LARGE_BYTES;
            emit(ServerSample::Usage(
                sums.map(|it| it.collected.reading).into(),
            ));
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_meet_at_multiples_of_the_interval() {
        let next = |second: i64| {
            let now = Timestamp::from_second(1_800_000_000 + second).unwrap();
            second + until_next(now, Duration::from_secs(900)).as_secs() as i64
        };
        assert_eq!(
            [-4, 0, 4, 449, 451, 896].map(next),
            [900, 900, 900, 900, 1800, 1800]
        );
    }
}
