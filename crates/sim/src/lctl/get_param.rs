//! One run of `lctl get_param`.

use std::io::{self, Write};

use super::params::{Content, Params};
use super::pattern::{Pattern, components};
use super::text::Text;
use crate::model::cluster::Cluster;
use crate::site::description::Host;
use crate::site::fault::FaultKind;
use crate::site::hardware::Backend;
use crate::site::version::Version;

/// How `lctl` ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    /// 0, or 2 if a pattern matched nothing.
    pub status: u8,
    /// A line for each pattern that matched nothing.
    pub stderr: String,
}

impl Cluster {
    /// Writes what `lctl get_param PATTERNS` prints on the server or node `host` at `now`.
    ///
    /// It does not check that the host is up; [`Site::reach`](crate::Site::reach) does. It fails if
    /// there is no such host, or if `out` fails.
    pub fn get_param(
        &self,
        host: &str,
        patterns: &[impl AsRef<str>],
        now: f64,
        out: &mut dyn Write,
    ) -> io::Result<Exit> {
        let unknown = || {
            io::Error::new(
                io::ErrorKind::NotFound,
                format!("the simulated cluster has no host {host}"),
            )
        };
        let host = self.host(host).ok_or_else(unknown)?;
        let params = self.params(host, now);
        let paths = Vec::from_iter(params.list.iter().map(|(name, _)| components(name)));
        let (mut text, mut exit) = (Text::new(self.version_of(host)), Exit::default());
        for argument in patterns {
            let mut has_match = false;
            for pattern in Pattern::alternatives(argument.as_ref()) {
                if let Host::Server(server) = host {
                    has_match |= self.print_exports(server, &pattern, now, &mut text, out)?;
                }
                let matches = params
                    .list
                    .iter()
                    .zip(&paths)
                    .filter(|(_, path)| pattern.matches(path));
                for ((name, content), _) in matches {
                    has_match = true;
                    match *content {
                        Content::Body(ref print) => text.param(&[name], print),
                        Content::JobStats(target) => {
                            self.job_stats(target, now, text.put(name).put("="), out)?
                        }
                        Content::Empty => {}
                    }
                }
            }
            if !has_match {
                let path = components(argument.as_ref()).join("/");
                exit.status = 2;
                exit.stderr +=
                    &format!("error: get_param: param_path '{path}': No such file or directory\n");
            }
        }
        out.write_all(&text.bytes)?;
        Ok(exit)
    }

    /// The parameters of `host`, in the order in which a glob lists them.
    fn params(&self, host: Host, now: f64) -> Params<'_> {
        let mut params = Params::new(self);
        params.value("version", self.version_of(host).release());
        params.computed("health_check", move || self.health_check(host, now));
        match host {
            Host::Node(node) => self.add_client_params(node, now, &mut params),
            Host::Server(server) => {
                self.add_server_params(server, now, &mut params);
                self.add_service_params(server, now, &mut params);
            }
        }
        params.list.sort_by(|a, b| a.0.cmp(&b.0));
        // Lustre 2.16.1 has the file in two places, and `lctl` prints both.
        if let (Host::Server(server), Version::V2_16) = (host, self.version) {
            let is_ldiskfs = |target: &usize| self.targets[*target].backend == Backend::Ldiskfs;
            for target in self.targets_on(server, now).into_iter().filter(is_ldiskfs) {
                self.add_brw_stats(target, now, &mut params);
            }
        }
        params
    }

    fn health_check(&self, host: Host, now: f64) -> String {
        let unhealthy = String::from_iter(self.active_faults(now).filter_map(|kind| match kind {
            FaultKind::FailedHealthCheck { target }
                if self.holder(target, now).map(Host::Server) == Some(host) =>
            {
                Some(format!(
                    "device {} reported unhealthy\n",
                    self.targets[target].name
                ))
            }
            _ => None,
        }));
        if unhealthy.is_empty() {
            "healthy".to_owned()
        } else {
            unhealthy + "NOT HEALTHY"
        }
    }
}
