//! The kernel's own log, on this machine or on others.

use std::time::Duration;

use jiff::Timestamp;
use lltop_analyze::logs::Origin;
use lltop_lustre::klog;
use lltop_transport::{Connector, Options, Script, Sink, script};
use tokio::task::JoinSet;

use super::intake::{Shared, Stream};

const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_secs(5);
const CLOCK: &str = "lltop-clock";

/// Nodes that are reached the same way.
pub struct Readers {
    pub connector: Connector,
    hosts: Vec<String>,
    patience: Duration,
}

impl Readers {
    pub fn local(connector: &Connector, timeout: Option<Duration>) -> Self {
        let here = ["sh", "-c", r#"eval "$2""#, "sh"];
        let options = Options {
            remote_shell: Some(here.map(String::from).into()),
            sudo: connector.options().sudo,
            ..Options::default()
        };
        let name = nix::unistd::gethostname()
            .ok()
            .and_then(|name| name.into_string().ok());
        let name = name.filter(|name| lltop_transport::hosts::check(name).is_ok());
        Self {
            connector: Connector::new(options),
            hosts: vec![name.unwrap_or_else(|| "localhost".into())],
            patience: timeout.unwrap_or(PATIENCE),
        }
    }

    pub fn remote(connector: Connector, hosts: Vec<String>, timeout: Option<Duration>) -> Self {
        Self {
            connector,
            hosts,
            patience: timeout.unwrap_or(PATIENCE),
        }
    }

    pub fn start(&self, follow: bool, intake: &Shared, tasks: &mut JoinSet<()>) {
        let script = Script::new(format!(
            "echo \"{CLOCK} $(date +%s) $(cat /proc/uptime)\"\ndmesg 2>/dev/null || {}",
            script::as_root("dmesg", &[""; 0])
        ));
        for host in &self.hosts {
            let mut session = self.connector.session(host);
            let (script, patience, intake) = (script.clone(), self.patience, intake.clone());
            let origin = Origin {
                name: host.clone(),
                node: Some(host.clone()),
                written: Timestamp::now(),
                boot_s: None,
            };
            tasks.spawn(async move {
                let mut ring = Ring::new(Stream::open(&intake, origin));
                loop {
                    let outcome = match session.ask(&script, patience, &mut ring).await {
                        Ok(reply) if reply.status == 0 => Ok(()),
                        // Lockdown leaves the log alone, so it is not the cause here.
                        Ok(reply) if reply.ran_as_root() => Err(format!(
                            "{}; dmesg already ran as root, so a container without CAP_SYSLOG or a security module may be blocking it: read the log on the host itself, or give a saved log",
                            reply.complaint()
                        )),
                        Ok(reply) => Err(format!(
                            "{}; reading the kernel log takes root, sudo for dmesg, or a saved log",
                            reply.complaint()
                        )),
                        Err(fault) => Err(fault.to_string()),
                    };
                    ring.end_answer(outcome.is_ok());
                    intake.lock().coverage.set_outcome(session.host(), outcome);
                    if !follow {
                        return;
                    }
                    tokio::time::sleep(POLL).await;
                }
            });
        }
    }
}

/// Takes one node's ring buffer again and again, and passes on what is new in it.
pub struct Ring {
    stream: Stream,
    /// The node's uptime at its last answer, in seconds.
    uptime_s: f64,
    /// The stamp of the last line passed on, in this answer and before it.
    newest_us: Option<u64>,
    known_us: Option<u64>,
    is_new: bool,
}

impl Ring {
    pub fn new(stream: Stream) -> Self {
        Self {
            stream,
            uptime_s: 0.0,
            newest_us: None,
            known_us: None,
            is_new: true,
        }
    }

    fn set_clock(&mut self, words: &str) -> Option<()> {
        let mut numbers = words.split_whitespace().map(str::parse::<f64>);
        let (date_s, uptime_s) = (numbers.next()?.ok()?, numbers.next()?.ok()?);
        if uptime_s < std::mem::replace(&mut self.uptime_s, uptime_s) {
            (self.newest_us, self.known_us, self.is_new) = (None, None, true);
        }
        self.stream.log.origin.boot_s = Some((date_s - uptime_s).round() as i64);
        Some(())
    }

    pub fn end_answer(&mut self, is_whole: bool) {
        // A node that did not answer is no witness that all is well.
        if is_whole || self.newest_us.is_some() {
            self.stream.pause();
            (self.known_us, self.is_new) = (self.newest_us, false);
        }
    }
}

impl Sink for Ring {
    fn lines(&mut self, lines: &[u8]) {
        let mut new = Vec::new();
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            if let Some(words) = line.strip_prefix(CLOCK.as_bytes()) {
                self.set_clock(&String::from_utf8_lossy(words));
                continue;
            }
            let stamp = klog::stamp(line).uptime_us;
            self.is_new |= stamp > self.known_us;
            if self.is_new {
                self.newest_us = self.newest_us.max(stamp);
                new.extend_from_slice(line);
            }
        }
        self.stream.push(&new);
    }
}
