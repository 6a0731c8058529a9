//! Parses a target's `recovery_status`.

/// The progress of a target's current or most recent recovery. Which fields Lustre prints depends
/// on the status.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RecoveryStatus {
    /// `INACTIVE` or `COMPLETE` for a healthy target. `RECOVERING`, `WAITING` and
    /// `WAITING_FOR_CLIENTS` mean that recovery has not finished.
    pub status: String,
    /// Clients that have reconnected.
    pub connected_clients: Option<u64>,
    /// Clients that have finished replaying their requests.
    pub completed_clients: Option<u64>,
    /// Clients that were connected before the target stopped.
    pub expected_clients: Option<u64>,
    /// Clients that were evicted because they did not recover.
    pub evicted_clients: Option<u64>,
    /// Seconds until the recovery times out.
    pub remaining_s: Option<u64>,
    /// When the recovery started, in Unix time.
    pub started_s: Option<u64>,
    /// How many seconds a finished recovery took.
    pub duration_s: Option<u64>,
}

impl RecoveryStatus {
    /// Parses the parameter's value. Returns `None` if it has no status.
    pub fn parse(body: &str) -> Option<Self> {
        let value = |key: &str| {
            body.lines()
                .find_map(|line| Some(line.trim().strip_prefix(key)?.strip_prefix(':')?.trim()))
        };
        let number = |key: &str| value(key)?.split('/').next()?.parse().ok();
        let out_of = |key: &str| value(key)?.split_once('/')?.1.parse::<u64>().ok();
        let completed_clients = number("completed_clients");
        // After recovery, the clients that did not complete it have been evicted.
        let not_completed = out_of("completed_clients")
            .zip(completed_clients)
            .map(|(all, done)| all.saturating_sub(done));
        Some(Self {
            status: value("status")
                .filter(|status| !status.is_empty())?
                .to_owned(),
            connected_clients: number("connected_clients"),
            completed_clients,
            expected_clients: out_of("connected_clients").or(out_of("completed_clients")),
            evicted_clients: number("evicted_clients").or(not_completed),
            remaining_s: number("time_remaining"),
            started_s: number("recovery_start"),
            duration_s: number("recovery_duration"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RecoveryStatus;

    #[test]
    fn progress_while_recovering_and_evictions_after() {
        let during = RecoveryStatus::parse("status: RECOVERING\ntime_remaining: 149\nconnected_clients: 2/4\ncompleted_clients: 1\nevicted_clients: 0").unwrap();
        assert_eq!(
            (
                during.connected_clients,
                during.expected_clients,
                during.remaining_s
            ),
            (Some(2), Some(4), Some(149))
        );
        let after = RecoveryStatus::parse("status: COMPLETE\ncompleted_clients: 3/4\n").unwrap();
        assert_eq!(after.evicted_clients, Some(1));
        assert_eq!(RecoveryStatus::parse("not supported"), None);
    }
}
