//! `lctl get_param` on a simulated server.

use std::io::{self, Write};

use super::pattern::{Pattern, components};
use super::services::{OF_MDS, OF_OSS, Service};
use super::stats::Text;
use super::status::FILL_FILES;
use super::tally::Tally;
use super::{Cluster, Job, Version};

/// How `lctl` ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub status: u8,
    pub stderr: String,
}

impl Exit {
    pub(super) fn note_missing(&mut self, pattern: &str) {
        let path = components(pattern).join("/");
        self.status = 2;
        self.stderr +=
            &format!("error: get_param: param_path '{path}': No such file or directory\n");
    }
}

enum Param {
    Value(String),
    TargetStats(usize),
    JobStats(usize),
    BrwStats(usize),
    Service(&'static Service),
}

/// One run of `lctl`.
struct Reading<'a> {
    cluster: &'a Cluster,
    server: usize,
    now: f64,
    targets: Vec<usize>,
    /// Made when a service is first asked for.
    served: Option<Tally>,
    text: Text,
    out: &'a mut dyn Write,
}

impl Cluster {
    /// Prints what `lctl get_param PATTERNS` prints on `host` at `now`. Whether the host can be
    /// reached at all is for [`Cluster::reach`] to say.
    pub fn get_param(
        &self,
        host: &str,
        patterns: &[impl AsRef<str>],
        now: f64,
        out: &mut dyn Write,
    ) -> io::Result<Exit> {
        let unknown = || io::Error::other(format!("the simulated cluster has no server {host}"));
        let server = self.server(host).ok_or_else(unknown)?;
        let held = |target: &usize| self.holder(*target, now) == Some(server);
        let mut reading = Reading {
            cluster: self,
            server,
            now,
            targets: (0..self.targets.len()).filter(held).collect(),
            served: None,
            text: Text {
                bytes: Vec::new(),
                version: self.spec.version,
            },
            out,
        };
        let params = reading.params();
        let mut exit = Exit::default();
        for argument in patterns {
            let mut found = false;
            for pattern in Pattern::alternatives(argument.as_ref()) {
                found |= reading.print_exports(&pattern)?;
                for (name, param) in &params {
                    if pattern.matches(&components(name)) {
                        reading.print(name, param)?;
                        found = true;
                    }
                }
            }
            if !found {
                exit.note_missing(argument.as_ref());
            }
        }
        reading.out.write_all(&reading.text.bytes)?;
        Ok(exit)
    }

    fn module(&self, target: usize) -> &'static str {
        if self.targets[target].is_mdt {
            "mdt"
        } else {
            "obdfilter"
        }
    }
}

impl Reading<'_> {
    /// All but the exports' files, in a glob's order.
    fn params(&self) -> Vec<(String, Param)> {
        let (cluster, now) = (self.cluster, self.now);
        let value = |value: &dyn std::fmt::Display| Param::Value(format!("{value}\n"));
        let mut params = vec![
            ("health_check".to_owned(), value(&"healthy")),
            ("version".to_owned(), value(&cluster.spec.version.release())),
        ];
        let services = if cluster.servers[self.server].is_mds {
            OF_MDS
        } else {
            OF_OSS
        };
        params.extend(
            services
                .iter()
                .map(|it| (it.name.to_owned(), Param::Service(it))),
        );
        for &target in &self.targets {
            let (module, about) = (cluster.module(target), &cluster.targets[target]);
            let name = &about.name;
            let mut add = |file, param| params.push((format!("{module}.{name}.{file}"), param));
            add(
                if about.is_mdt { "md_stats" } else { "stats" },
                Param::TargetStats(target),
            );
            add("job_stats", Param::JobStats(target));
            add(
                "job_cleanup_interval",
                value(&(cluster.job_cleanup_s as u32)),
            );
            add("num_exports", value(&cluster.exports(target).count()));
            add(
                "recovery_status",
                Param::Value(cluster.recovery_status(target, now)),
            );
            if cluster.spec.version == Version::V2_17 {
                add("eviction_count", value(&cluster.evictions(target, now)));
            }
            params.push((
                format!("osd-ldiskfs.{name}.brw_stats"),
                Param::BrwStats(target),
            ));
            for file in FILL_FILES {
                let fill = value(&cluster.fill(target, file));
                params.push((format!("osd-ldiskfs.{name}.{file}"), fill));
            }
        }
        params.sort_by(|a, b| a.0.cmp(&b.0));
        params
    }

    fn print(&mut self, name: &str, param: &Param) -> io::Result<()> {
        let (cluster, now, text) = (self.cluster, self.now, &mut self.text);
        match *param {
            Param::Value(ref value) => text.param(&[name], |text| _ = text.put(value)),
            Param::JobStats(target) => {
                cluster.job_stats(target, now, text.put(name).put("="), self.out)?;
            }
            Param::BrwStats(target) => {
                text.param(&[name], |text| cluster.brw_stats(target, now, text));
            }
            Param::TargetStats(target) => {
                let (since, stays) = (cluster.counting_since(target, now), cluster.stays(target));
                let mut tally = Tally::default();
                for client in cluster.exports(target) {
                    cluster.add_past(&mut tally, target, client, since);
                }
                for flow in &cluster.targets[target].flows {
                    cluster.work(target, flow, &stays, &(since..now), |work| tally.add(work));
                }
                text.param(&[name], |text| {
                    text.header(cluster.date(since), cluster.date(now));
                    text.operations(cluster.targets[target].is_mdt, &tally);
                });
            }
            Param::Service(service) => {
                let served = self
                    .served
                    .get_or_insert_with(|| cluster.served_by(self.server, now));
                text.param(&[name], |text| {
                    text.header(cluster.date(Cluster::BOOT), cluster.date(now));
                    cluster.service_stats(self.server, service, served, text);
                });
            }
        }
        Ok(())
    }

    /// Returns whether any file matched.
    fn print_exports(&mut self, pattern: &Pattern) -> io::Result<bool> {
        let (cluster, now) = (self.cluster, self.now);
        let mut files = vec!["ldlm_stats", "stats", "uuid"];
        files.retain(|file| pattern.allows(4, file));
        let mut found = false;
        for &target in &self.targets {
            let (module, about) = (cluster.module(target), &cluster.targets[target]);
            if files.is_empty() || !pattern.enters(&[module, &about.name, "exports"]) {
                continue;
            }
            let (since, stays) = (cluster.counting_since(target, now), cluster.stays(target));
            let has_run = |job: &Job| job.start < now && job.end > since;
            let flows = about.flows.iter();
            let mut flows: Vec<_> = flows
                .filter(|flow| flow.job.is_none_or(|job| has_run(&cluster.jobs[job])))
                .collect();
            flows.sort_by_key(|flow| flow.client);
            for (place, client) in cluster.exports(target).enumerate() {
                let nid = cluster.clients[client].nid.as_str();
                if !pattern.allows(3, nid) {
                    continue;
                }
                let mut tally = Tally::default();
                cluster.add_past(&mut tally, target, client, since);
                let first = flows.partition_point(|flow| flow.client < client);
                for flow in flows[first..]
                    .iter()
                    .take_while(|flow| flow.client == client)
                {
                    cluster.work(target, flow, &stays, &(since..now), |work| tally.add(work));
                }
                // No two files of a real server carry the same times.
                let lag = place as u64 * 1_373;
                for &file in &files {
                    let name = [module, ".", &about.name, ".exports.", nid, ".", file];
                    self.text.param(&name, |text| {
                        if file == "uuid" {
                            text.put(&cluster.uuids(target, client));
                            return;
                        }
                        text.header(cluster.date(since) + lag / 7, cluster.date(now) + lag);
                        if file == "stats" || text.version == Version::V2_17 {
                            text.operations(about.is_mdt, &tally);
                        } else {
                            text.locks(&tally);
                        }
                    });
                }
                self.text.pass_on(self.out)?;
                found = true;
            }
        }
        Ok(found)
    }
}

impl Text {
    /// `name=`, then the body: on the same line if it is one line and, before 2.16, fits.
    fn param(&mut self, name: &[&str], body: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        for part in name {
            self.put(part);
        }
        let body_start = self.put("=\n").bytes.len();
        body(self);
        let first_end = self.bytes[body_start..]
            .iter()
            .position(|&byte| byte == b'\n');
        let one_line = first_end.is_some_and(|end| body_start + end + 1 == self.bytes.len());
        let fits = self.bytes.len() - start - "=\n".len() < 80;
        if one_line && (fits || self.version == Version::V2_17) {
            self.bytes.remove(body_start - 1);
        }
    }

    /// Writes the text out once there is enough of it.
    pub(super) fn pass_on(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.bytes.len() >= 1 << 16 {
            out.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }
}
