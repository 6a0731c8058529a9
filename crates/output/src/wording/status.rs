//! The messages about the state of servers and targets.

use lltop_model::observation::{
    Change, Observation, RecentChange, RecoveryProgress, StatusEvidence,
};

use super::phrase::{count, first_three, node_set, seconds};

/// What a target did, without its name.
pub fn change(change: &Change) -> String {
    match change {
        Change::Failover { from, to } => format!("failed over from {from} to {to}"),
        Change::Recovered => "finished recovery".into(),
        Change::Evicted { clients } => format!("evicted {}", count(*clients, "client", "clients")),
        Change::Dropped { connections: 1 } => {
            "dropped 1 connection (of a server or a client)".into()
        }
        Change::Dropped { connections } => {
            format!("dropped {connections} connections (of servers or clients)")
        }
    }
}

/// The message for this area's evidence.
pub fn message(evidence: &StatusEvidence, notice: &Observation) -> String {
    match evidence {
        StatusEvidence::ServersUnhealthy => format!(
            "Lustre's health_check fails on {}",
            node_set(&notice.places)
        ),
        StatusEvidence::TargetsRecovering { targets } => {
            format!("Recovery: {}", first_three(targets.iter().map(recovery)))
        }
        StatusEvidence::RecentChanges { changes } => first_three(changes.iter().map(recent_change)),
    }
}

fn recovery(progress: &RecoveryProgress) -> String {
    let status = progress.status.to_lowercase().replace('_', " ");
    let mut text = format!("{} {status}", progress.target);
    if let Some((connected, expected)) = progress.connected_clients.zip(progress.expected_clients) {
        text += &format!(", {connected}/{expected} clients connected");
    }
    if let Some(left) = progress.remaining_s {
        text += &format!(", {} left", seconds(left));
    }
    text
}

fn recent_change(recent: &RecentChange) -> String {
    let ago = recent.age_s.map(|age| format!(" {} ago", seconds(age)));
    format!(
        "{} {}{}",
        recent.target,
        change(&recent.change),
        ago.unwrap_or_default()
    )
}
