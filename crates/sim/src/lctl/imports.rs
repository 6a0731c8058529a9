//! The state of each connection to a target, as its client sees it.

use super::params::Params;
use crate::model::cluster::Cluster;
use crate::site::description::Host;
use crate::site::fault::FaultKind;
use crate::site::hardware::Role;

/// Lustre keeps this many changes of state.
const HISTORY_LEN: usize = 16;
const ENOSPC: i32 = -28;

impl Cluster {
    /// Adds `import`, `state` and `active` for the connection that `device` names.
    pub(super) fn add_connection<'a>(
        &'a self,
        device: &str,
        client: usize,
        target: usize,
        now: f64,
        params: &mut Params<'a>,
    ) {
        let uuid = format!("{}_UUID", self.targets[target].name);
        params.computed(format!("{device}.import"), move || {
            self.import(&uuid, client, target, now)
        });
        params.computed(format!("{device}.state"), move || {
            let changes = self.state_changes(client, target, now);
            let recent = changes[changes.len().saturating_sub(HISTORY_LEN)..].iter();
            let history = String::from_iter(
                recent.map(|&(at, state)| format!("\n - [ {}, {state} ]", self.date_s(at))),
            );
            format!(
                "current_state: {}\nstate_history:{history}",
                self.import_state(client, target, now)
            )
        });
        params.value(format!("{device}.active"), 1);
    }

    /// Adds the connections of `mdt` to every OST. `client` is the MDS.
    pub(super) fn add_ost_connections<'a>(
        &'a self,
        client: usize,
        mdt: usize,
        now: f64,
        params: &mut Params<'a>,
    ) {
        for target in self.osts() {
            let device = format!(
                "osp.{}",
                self.targets[target].device_of_mdt(&self.targets[mdt])
            );
            self.add_connection(&device, client, target, now, params);
            params.computed(format!("{device}.prealloc_status"), move || {
                let space = self.space(target, now);
                if space.available_kib.min(space.free_inodes) == 0 {
                    ENOSPC
                } else {
                    0
                }
            });
            let is_drained = self.has_fault(FaultKind::DrainedTarget { target }, now);
            params.value(
                format!("{device}.max_create_count"),
                if is_drained { 0 } else { 20_000 },
            );
        }
    }

    /// Adds a server's connection to the MGS, which is mounted with the first MDT.
    pub(super) fn add_mgs_connection<'a>(
        &'a self,
        client: usize,
        now: f64,
        params: &mut Params<'a>,
    ) {
        let name = format!("mgc.MGC{}.import", self.servers[0].nid);
        params.computed(name, move || self.import("MGS", client, 0, now));
    }

    /// The state of a connection, such as `FULL`.
    pub(super) fn import_state(&self, client: usize, target: usize, now: f64) -> &'static str {
        self.state_changes(client, target, now)
            .last()
            .map_or("NEW", |change| change.1)
    }

    fn import(&self, uuid: &str, client: usize, target: usize, now: f64) -> String {
        let (state, nid) = (
            self.import_state(client, target, now),
            self.nid_of_target(target, now),
        );
        format!(
            "import:\n    target: {uuid}\n    state: {state}\n    connection:\n       current_connection: {nid}"
        )
    }

    /// Each state that a connection has entered since its client booted, with the time.
    fn state_changes(&self, client: usize, target: usize, now: f64) -> Vec<(f64, &'static str)> {
        let host = match self.clients[client].role {
            Role::Server(server) => Host::Server(server),
            Role::Node | Role::Loopback => Host::Node(client),
        };
        let booted = self.booted(host, now);
        let mut changes = vec![(booted, "CONNECTING"), (booted, "FULL")];
        let outages = self.outages(client, target, now).into_iter();
        for outage in
            outages.filter(|it| it.restored > booted && (it.is_noticed() || it.is_evicted))
        {
            let noticed = outage.noticed.min(outage.restored).max(booted);
            changes.extend([(noticed, "DISCONN"), (noticed, "CONNECTING")]);
            if outage.is_evicted {
                changes.push((outage.restored, "EVICTED"));
            } else if outage.reconnected < outage.restored {
                changes.extend(
                    ["REPLAY", "REPLAY_LOCKS", "REPLAY_WAIT"].map(|it| (outage.reconnected, it)),
                );
            }
            changes.extend([(outage.restored, "RECOVER"), (outage.restored, "FULL")]);
        }
        changes.retain(|&(at, _)| at <= now);
        changes
    }
}
