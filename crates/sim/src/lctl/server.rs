//! The parameters of the targets on a server.

use super::params::{Content, Params};
use super::tally::Tally;
use crate::model::cluster::Cluster;
use crate::site::description::{Host, Site};
use crate::site::fault::FaultKind;
use crate::site::hardware::Backend;
use crate::site::version::Version;

/// How fast the changelog of each MDT grows.
const CHANGELOG_RECORDS_PER_S: f64 = 700.0;

impl Cluster {
    pub(super) fn add_server_params<'a>(
        &'a self,
        server: usize,
        now: f64,
        params: &mut Params<'a>,
    ) {
        let mut devices = Vec::new();
        let client = self.as_client(Host::Server(server));
        for (index, device) in self.devices(server) {
            if self.holder(index, now) != Some(server) {
                continue;
            }
            let target = &self.targets[index];
            devices.push(format!("{} {}", target.module(), target.name));
            self.add_target_params(index, now, params);
            self.add_osd_params(index, &device, now, params);
            if target.is_mdt {
                self.add_mdt_params(index, now, params);
                client.inspect(|&client| self.add_ost_connections(client, index, now, params));
            }
            if index == 0 {
                let quota_master = format!("{}-QMT0000", Site::FILE_SYSTEM);
                params.computed(format!("qmt.{quota_master}.dt-0x0.glb-usr"), move || {
                    self.quotas(now)
                });
                devices.push(format!("qmt {quota_master}"));
            }
        }
        client.inspect(|&client| self.add_mgs_connection(client, now, params));
        params.add_devices(devices);
    }

    fn add_target_params<'a>(&'a self, index: usize, now: f64, params: &mut Params<'a>) {
        let target = &self.targets[index];
        let name = |file| format!("{}.{}.{file}", target.module(), target.name);
        let since = self.counting_since(index, now);
        let stats = name(if target.is_mdt { "md_stats" } else { "stats" });
        params.stats(stats, &(since..now), move |text| {
            let mut tally = Tally::default();
            for client in self.exports(index) {
                tally.add_history(self, index, client, since);
            }
            for flow in self.flows_to(index) {
                self.work(flow, &(since..now), |work| tally.add_handled(self, work));
            }
            text.operations(target.is_mdt, &tally);
        });
        params.add(name("job_stats"), Content::JobStats(index));
        params.value(name("job_cleanup_interval"), self.job_cleanup_s as u32);
        params.computed(name("num_exports"), move || self.exports(index).count());
        params.computed(name("recovery_status"), move || {
            self.recovery_status(index, now)
        });
        if self.version >= Version::V2_16 {
            params.computed(name("eviction_count"), move || {
                self.eviction_count(index, now)
            });
        }
    }

    fn add_osd_params<'a>(&'a self, index: usize, device: &str, now: f64, params: &mut Params<'a>) {
        let (target, space) = (&self.targets[index], self.space(index, now));
        let name = |file| format!("{}.{file}", target.osd());
        params.value(name("kbytestotal"), space.total_kib);
        params.value(name("kbytesfree"), space.free_kib);
        params.value(name("kbytesavail"), space.available_kib);
        params.value(name("filestotal"), space.total_inodes);
        params.value(name("filesfree"), space.free_inodes);
        params.value(name("fstype"), <&str>::from(target.backend));
        params.value(name("nonrotational"), u8::from(target.disk.nonrotational));
        let mntdev = match target.backend {
            Backend::Ldiskfs => format!("/dev/{device}"),
            Backend::Zfs => format!("{device}pool/{}", target.short_name().to_lowercase()),
        };
        params.value(name("mntdev"), mntdev);
        self.add_accounting(index, now, params);
        self.add_brw_stats(index, now, params);
    }

    fn add_mdt_params<'a>(&'a self, target: usize, now: f64, params: &mut Params<'a>) {
        let name = &self.targets[target].name;
        params.value(format!("mdt.{name}.hsm_control"), "stopped");
        params.add(format!("mdt.{name}.hsm.agents"), Content::Empty);
        params.add(format!("mdt.{name}.hsm.actions"), Content::Empty);

        let mut stalls = self
            .faults
            .iter()
            .filter(|it| it.kind == FaultKind::StalledChangelog { target });
        let last_read = stalls
            .find(|it| it.is_active(now))
            .map_or(now - 1.0, |it| it.during.start);
        let record = |at: f64| 48_000_000 + ((at - self.boot) * CHANGELOG_RECORDS_PER_S) as u64;
        let (current, read, idle_s) = (record(now), record(last_read), now - last_read);
        let readers =
            format!("current_index: {current}\nID index (idle) mask\ncl1 {read} ({idle_s:.0})");
        params.value(format!("mdd.{name}.changelog_users"), readers);
    }

    /// The block quotas of the users who are over their soft limit. The grace time is a week.
    fn quotas(&self, now: f64) -> String {
        let [hard, soft, granted] = [12_u64, 10, 11].map(|tib| tib << 30);
        let mut text = "global_pool0_dt_usr\n- id:      0\n  limits:  { hard: 0, soft: 0, granted: 0, time: 604800 }".to_owned();
        for fault in self.faults.iter().filter(|fault| fault.is_active(now)) {
            if let FaultKind::OverQuota { uid } = fault.kind {
                let grace_end = self.date_s(fault.during.start + 604_800.0);
                text += &format!(
                    "\n- id:      {uid}\n  limits:  {{ hard: {hard}, soft: {soft}, granted: {granted}, time: {grace_end} }}"
                );
            }
        }
        text
    }

    /// The clients that `target` has evicted since it was mounted. An MDT also counts the old
    /// connection of each OST that was mounted again.
    fn eviction_count(&self, target: usize, now: f64) -> usize {
        let Some(mount) = self.mount(target, now) else {
            return 0;
        };
        let is_counted = |at: f64| (mount.mounted..=now).contains(&at);
        let clients = self
            .evictions(target)
            .into_iter()
            .filter(|it| is_counted(it.at));
        let ost_mounts = self
            .osts()
            .filter(|_| self.targets[target].is_mdt)
            .flat_map(|ost| self.mounts(ost));
        clients.count()
            + ost_mounts
                .filter(|it| it.has_recovery && is_counted(it.mounted))
                .count()
    }

    fn recovery_status(&self, target: usize, now: f64) -> String {
        let Some(mount) = self.mount(target, now).filter(|mount| mount.has_recovery) else {
            return "status: INACTIVE".into();
        };
        let start = self.date_s(mount.mounted);
        let duration = mount.recovered - mount.mounted;
        let all = self.exports(target).count();
        let survivors = all.saturating_sub(mount.evicted.iter().len());
        if now >= mount.recovered {
            return format!(
                "status: COMPLETE\nrecovery_start: {start}\nrecovery_duration: {duration:.0}\n\
                 completed_clients: {survivors}/{all}\nreplayed_requests: 0\n\
                 last_transno: 4294968167\nVBR: DISABLED\nIR: ENABLED"
            );
        }
        // Most clients reconnect early, and then wait for the last one.
        let progress = (1.5 * (now - mount.mounted) / duration).min(1.0);
        let connected = (all.saturating_sub(1) as f64 * progress) as usize;
        let remaining = (mount.recovered - now).ceil();
        format!(
            "status: RECOVERING\nrecovery_start: {start}\ntime_remaining: {remaining}\n\
             connected_clients: {connected}/{all}\nreq_replay_clients: 0\n\
             lock_repay_clients: 0\ncompleted_clients: {connected}\nevicted_clients: 0\n\
             replayed_requests: 0\nqueued_requests: 0\nnext_transno: 4294968168"
        )
    }
}
