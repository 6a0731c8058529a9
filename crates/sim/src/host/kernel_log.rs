//! Kernel messages, which follow from outages, evictions, recoveries and slow requests.

use std::ops::Range;

use crate::model::cluster::Cluster;
use crate::model::connection::{
    EvictionReason, REPLY_TIMEOUT_S, SILENCE_TIMEOUT_S, Symptom, reaction_s,
};
use crate::model::placement::Reach;
use crate::model::solver::accepted_requests;
use crate::site::demand::Flow;
use crate::site::description::{Host, Site};
use crate::site::fault::{Fault, FaultKind};
use crate::site::names::client_uuid;

const EXPIRED: &str = "Lustre: 149:0:(client.c:2289:ptlrpc_expire_one_request())";
/// The slowest requests take this many times the mean, and are the first to time out.
const TAIL_FACTOR: f64 = 9.0;
/// Lustre repeats a message at most this often, and counts those that it skips.
const RATE_LIMIT_S: f64 = 600.0;

/// The messages of one host, each with its time.
type Messages = Vec<(f64, String)>;

/// A connection from a host to a target.
struct Connection {
    client: usize,
    target: usize,
    device: String,
}

impl Cluster {
    /// The kernel messages of all hosts until `now`, as `journalctl -o short-unix` prints them on a
    /// central log server.
    pub fn journal(&self, now: f64) -> String {
        let hosts = self
            .hosts()
            .filter_map(|name| Some((name, self.host(name)?)));
        let mut lines = Vec::new();
        for (name, host) in hosts {
            let line = |(at, text)| {
                (
                    at,
                    format!("{:.6} {name} kernel: {text}\n", self.epoch + at),
                )
            };
            lines.extend(self.messages(host, now).into_iter().map(line));
        }
        lines.sort_by(|a: &(f64, String), b| a.0.total_cmp(&b.0));
        lines.into_iter().map(|(_, line)| line).collect()
    }

    /// The messages since `host` last booted, as `dmesg` prints them.
    pub(super) fn dmesg(&self, host: Host, now: f64) -> String {
        let booted = self.booted(host, now);
        let messages = self
            .messages(host, now)
            .into_iter()
            .filter(|(at, _)| *at >= booted);
        messages
            .map(|(at, text)| format!("[{:12.6}] {text}\n", at - booted))
            .collect()
    }

    fn messages(&self, host: Host, now: f64) -> Messages {
        let mut messages = Messages::new();
        for booted in self.boots(host) {
            messages.push((
                booted,
                format!(
                    "Lustre: Lustre: Build Version: {}",
                    self.version_of(host).release()
                ),
            ));
            if self.node(host).is_some() {
                messages.push((
                    booted,
                    format!("Lustre: Mounted {}-client", Site::FILE_SYSTEM),
                ));
            }
        }
        match host {
            Host::Node(client) => {
                let connection = |target: usize| {
                    let device = self.targets[target].client_device(client);
                    Connection {
                        client,
                        target,
                        device,
                    }
                };
                for target in 0..self.targets.len() {
                    self.log_outages(&connection(target), now, &mut messages);
                }
                for flow in self.flows_from(client) {
                    self.log_slow_replies(&connection(flow.target), flow, now, &mut messages);
                }
            }
            Host::Server(server) => {
                for (target, _) in self.devices(server) {
                    self.log_mounts(server, target, &mut messages);
                    self.log_evictions(server, target, &mut messages);
                    self.log_disk_errors(server, target, &mut messages);
                    self.log_lost_osts(server, target, now, &mut messages);
                }
            }
        }
        messages.retain(|&(at, _)| at <= now && self.reach_of(host, at) == Reach::Up);
        messages.sort_by(|a, b| a.0.total_cmp(&b.0));
        messages
    }

    fn log_outages(&self, connection: &Connection, now: f64, messages: &mut Messages) {
        let Connection {
            client,
            target,
            ref device,
        } = *connection;
        let name = &self.targets[target].name;
        let outages = self.outages(client, target, now).into_iter();
        for outage in outages.filter(|it| it.is_noticed() || it.is_evicted) {
            let (noticed, restored) = (outage.noticed.min(outage.restored), outage.restored);
            if outage.is_noticed() {
                messages.push((
                    noticed,
                    self.expired_request(connection, outage.symptom, b"", noticed),
                ));
            }
            let nid = self.nid_of_target(target, outage.began);
            messages.push((noticed, format!(
                "Lustre: {device}: Connection to {name} (at {nid}) was lost; in progress operations \
                 using this service will wait for recovery to complete"
            )));
            if outage.is_evicted {
                messages.push((restored, format!(
                    "LustreError: {device}: This client was evicted by {name}; in progress operations \
                     using this service will fail."
                )));
            }
            let nid = self.nid_of_target(target, restored);
            messages.push((
                restored,
                format!("Lustre: {device}: Connection restored to {nid} (at {nid})"),
            ));
        }
    }

    /// An MDT is a client of every OST.
    fn log_lost_osts(&self, server: usize, mdt: usize, now: f64, messages: &mut Messages) {
        let client = self.as_client(Host::Server(server));
        let Some(client) = client.filter(|_| self.targets[mdt].is_mdt) else {
            return;
        };
        let mut own = Messages::new();
        for target in self.osts() {
            let device = self.targets[target].device_of_mdt(&self.targets[mdt]);
            self.log_outages(
                &Connection {
                    client,
                    target,
                    device,
                },
                now,
                &mut own,
            );
        }
        messages.extend(
            own.into_iter()
                .filter(|&(at, _)| self.holder(mdt, at) == Some(server)),
        );
    }

    /// The periods until `now` in which the slowest requests of `flow` time out.
    fn slow_periods(&self, flow: &Flow, now: f64) -> Vec<Range<f64>> {
        let lifetime = self.lifetime(flow);
        let mut periods = Vec::<Range<f64>>::new();
        for (phase, solution) in self.phases(lifetime.start..lifetime.end.min(now)) {
            let Some(route) = solution.conditions.route(self, flow) else {
                continue;
            };
            let mut latencies = accepted_requests(self, flow, &route)
                .map(|it| solution.latency(self, &route, &it.1));
            if latencies.any(|it| it.round_trip_us() * TAIL_FACTOR > REPLY_TIMEOUT_S * 1e6) {
                match periods.last_mut() {
                    Some(last) if last.end == phase.start => last.end = phase.end,
                    _ => periods.push(phase),
                }
            }
        }
        periods
    }

    fn log_slow_replies(
        &self,
        connection: &Connection,
        flow: &Flow,
        now: f64,
        messages: &mut Messages,
    ) {
        let job_id = flow
            .job
            .and_then(|job| self.job_id(job, flow.client))
            .unwrap_or_default();
        for period in self.slow_periods(flow, now) {
            let first = period.start + REPLY_TIMEOUT_S + reaction_s(flow.client);
            let times = (0..).map(|repeat| first + f64::from(repeat) * RATE_LIMIT_S);
            for at in times.take_while(|&at| at < period.end) {
                messages.push((
                    at,
                    self.expired_request(connection, Symptom::SlowReply, &job_id, at),
                ));
                if at > first {
                    messages.push((at, format!("{EXPIRED} Skipped 9 previous similar messages")));
                }
            }
        }
    }

    fn expired_request(
        &self,
        connection: &Connection,
        symptom: Symptom,
        job_id: &[u8],
        at: f64,
    ) -> String {
        let Connection {
            client,
            target,
            ref device,
        } = *connection;
        let how = match symptom {
            Symptom::NetworkError => "failed due to network error",
            Symptom::SlowReply | Symptom::Silent => "timed out for slow reply",
        };
        let (sent, deadline) = (self.date_s(at - REPLY_TIMEOUT_S), self.date_s(at));
        let xid = (deadline << 20) + ((client + target) as u64 * 64);
        let (nid, job_id) = (self.nid_of_target(target, at), job_id.escape_ascii());
        format!(
            "{EXPIRED} @@@ Request sent has {how}: [sent {sent}/real {sent}]  req@000000003b340546 x{xid}/t0(0) \
             o4->{device}@{nid}:6/4 lens 488/448 e 0 to 1 dl {deadline} ref 2 fl Rpc:XQr/0/ffffffff rc 0/-1 job:'{job_id}'"
        )
    }

    fn log_mounts(&self, server: usize, target: usize, messages: &mut Messages) {
        let name = &self.targets[target].name;
        for mount in self.mounts(target).iter().filter(|it| it.server == server) {
            if mount.has_recovery {
                let (all, evicted) = (self.exports(target).count(), mount.evicted.iter().len());
                let (recovered, took_s) = (
                    all.saturating_sub(evicted),
                    (mount.recovered - mount.mounted) as u64,
                );
                let were = if evicted == 1 { "was" } else { "were" };
                messages.push((mount.mounted, format!("Lustre: {name}: Will be in recovery for at least 2:30, or until {all} clients reconnect")));
                messages.push((mount.recovered, format!(
                    "Lustre: {name}: Recovery over after {}:{:02}, of {all} clients {recovered} recovered and {evicted} {were} evicted.",
                    took_s / 60,
                    took_s % 60
                )));
            }
            messages.push((mount.unmounted, format!("Lustre: Failing over {name}")));
        }
    }

    fn log_evictions(&self, server: usize, target: usize, messages: &mut Messages) {
        let name = &self.targets[target].name;
        let evictions = self.evictions(target).into_iter();
        for eviction in evictions.filter(|it| self.holder(target, it.at) == Some(server)) {
            let (nid, now_s) = (&self.clients[eviction.client].nid, self.date_s(eviction.at));
            let text = match eviction.reason {
                EvictionReason::LockTimeout => format!(
                    "LustreError: 705:0:(ldlm_lockd.c:237:expired_lock_main()) ### lock callback timer expired after \
                     {}s: evicting client at {nid}  ns: {}-{name}_UUID lock: 000000005ff5bc57/0xb320e130dee180cc",
                    Fault::LOCK_TIMEOUT_S,
                    if self.targets[target].is_mdt {
                        "mdt"
                    } else {
                        "filter"
                    },
                ),
                EvictionReason::Silence => format!(
                    "Lustre: {name}: haven't heard from client {} (at {nid}) in {SILENCE_TIMEOUT_S} seconds. I think it's \
                     dead, and I am evicting it. exp 00000000ec053617, cur {now_s} expire {} last {}",
                    client_uuid(eviction.client),
                    self.date_s(eviction.at - 150.0),
                    self.date_s(eviction.at - SILENCE_TIMEOUT_S),
                ),
                EvictionReason::MissedRecovery => {
                    format!("Lustre: {name}: disconnecting 1 stale clients")
                }
            };
            messages.push((eviction.at, text));
        }
    }

    fn log_disk_errors(&self, server: usize, target: usize, messages: &mut Messages) {
        for fault in self
            .faults
            .iter()
            .filter(|it| it.kind == FaultKind::FailedHealthCheck { target })
        {
            let at = fault.during.start;
            if self.holder(target, at) == Some(server) {
                let name = &self.targets[target].name;
                messages.push((at, format!(
                    "LustreError: 2210:0:(osd_handler.c:1807:osd_trans_commit_cb()) {name}: transaction commit error: rc = -30"
                )));
            }
        }
    }
}
