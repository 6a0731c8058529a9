//! Why `lltop usage` has nothing to show.

use lltop_model::usage::{Gap, Owner};
use lltop_output::usage::page::notices;

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    /// No selected target gave its accounting.
    #[error("no accounting by {} was found for the selected targets{}", .0.name(), causes(.1, *.0))]
    NoAccounting(Owner, Vec<Gap>),
    /// No MDS lists an OST in this pool.
    #[error("no OST of the pool '{}' was found; check the name with `lfs pool_list`, and include an MDS, or in saved text its `lod.*.pools.*`{}", .0, notices(.1, Owner::User).iter().fold(String::new(), |all, it| all + "\n" + it))]
    UnknownPool(String, Vec<Gap>),
    /// The period of the recording has no sample.
    #[error("this period of the recording has no sample of usage by {}; servers are sampled every --usage-interval, so try a longer period", .0.name())]
    NotRecorded(Owner),
    /// A recording does not say which OSTs a pool has.
    #[error("a recording does not have the pools; select their OSTs with --filter target=GLOB")]
    PoolOfRecording,
}

fn causes(gaps: &[Gap], owner: Owner) -> String {
    match gaps {
        [] => format!(
            "; check --filter, and that the servers or the saved text have `lctl get_param 'osd-*.*.quota_slave.acct_{}'`",
            owner.name()
        ),
        _ => format!("\n{}", notices(gaps, owner).join("\n")),
    }
}
