//! What a target tells beside its counters: fill, recovery, and who is connected.

use super::{Cluster, Event, Role};

pub(super) const FILL_FILES: [&str; 5] = [
    "filesfree",
    "filestotal",
    "kbytesavail",
    "kbytesfree",
    "kbytestotal",
];

impl Cluster {
    /// The value of one of [`FILL_FILES`].
    pub(super) fn fill(&self, target: usize, file: &str) -> u64 {
        let target = &self.targets[target];
        let (kbytes, files): (u64, u64) = if target.is_mdt {
            (2 << 30, 1 << 30)
        } else {
            (128 << 30, 1 << 27)
        };
        let left = |total: u64, used: f64| (total as f64 * (1.0 - used)) as u64;
        match file {
            "filesfree" => left(files, target.fill / 2.0),
            "filestotal" => files,
            "kbytesavail" => left(kbytes, target.fill + 0.01),
            "kbytesfree" => left(kbytes, target.fill),
            _ => kbytes,
        }
    }

    /// The client that a recovery gave up on and, on an MDT, the replaced connection of each OST
    /// that failed over.
    pub(super) fn evictions(&self, target: usize, now: f64) -> usize {
        let Some(stay) = self.stay(target, now) else {
            return 0;
        };
        let is_replaced = |event: &&Event| {
            matches!(**event, Event::Failover { target: peer, mounted, .. }
                if self.targets[target].is_mdt
                    && !self.targets[peer].is_mdt
                    && (stay.mounted..=now).contains(&mounted))
        };
        let replaced = self.events.iter().filter(is_replaced).count();
        replaced + usize::from(stay.follows_failover() && now >= stay.recovered)
    }

    pub(super) fn recovery_status(&self, target: usize, now: f64) -> String {
        let Some(stay) = self
            .stay(target, now)
            .filter(|stay| stay.follows_failover())
        else {
            return "status: INACTIVE\n".into();
        };
        let start = self.date(stay.mounted) / 1_000_000_000;
        let duration = stay.recovered - stay.mounted;
        let all = self.exports(target).count();
        let survivors = all - 1;
        if now >= stay.recovered {
            return format!(
                "status: COMPLETE\nrecovery_start: {start}\nrecovery_duration: {duration:.0}\n\
                 completed_clients: {survivors}/{all}\nreplayed_requests: 0\n\
                 last_transno: 4294968167\nVBR: DISABLED\nIR: ENABLED\n"
            );
        }
        // The others are back early, and then wait for the one that will be evicted.
        let progress = (1.5 * (now - stay.mounted) / duration).min(1.0);
        let connected = (survivors as f64 * progress) as usize;
        let remaining = (stay.recovered - now).ceil();
        format!(
            "status: RECOVERING\nrecovery_start: {start}\ntime_remaining: {remaining}\n\
             connected_clients: {connected}/{all}\nreq_replay_clients: 0\n\
             lock_repay_clients: 0\ncompleted_clients: {connected}\nevicted_clients: 0\n\
             replayed_requests: 0\nqueued_requests: 0\nnext_transno: 4294968168\n"
        )
    }

    /// An export's `uuid` file: a line for each connection from that NID.
    pub(super) fn uuids(&self, target: usize, client: usize) -> String {
        let here = &self.targets[target];
        let server = match self.clients[client].role {
            Role::Server(server) => server,
            Role::Loopback => here.server,
            Role::Node => {
                let mut random = fastrand::Rng::with_seed(client as u64);
                let [a, b, c, d, e] = [32, 16, 12, 12, 48].map(|bits| random.u64(..1 << bits));
                return format!("{a:08x}-{b:04x}-4{c:03x}-a{d:03x}-{e:012x}\n");
            }
        };
        let peers = self.targets.iter().filter(|peer| peer.server == server);
        peers
            .map(|peer| match peer.name.rsplit_once('-') {
                Some((_, short)) if !peer.is_mdt || peer.name == here.name => {
                    format!("{}-lwp-{short}_UUID\n", here.name)
                }
                _ => format!("{}-mdtlov_UUID\n", peer.name),
            })
            .collect()
    }
}
