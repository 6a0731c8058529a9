//! Runs scripts on one host repeatedly. It connects, retries with backoff, and does not start a
//! script while an earlier one is hung.

use std::pin::pin;
use std::time::Duration;

use tokio::time::{self, Instant, sleep};

use super::connector::Connector;
use super::fault::Fault;
use super::reply::{Reply, Sink};
use super::script::Script;
use crate::connector::PERSISTENT_SHELL;
use crate::framing::Decoder;
use crate::link::Link;
use crate::overdue::{HUNG_SCRIPT_HOLDOFF, Overdue};
use crate::{responder, script, ssh};

/// A connection that is still starting after this long releases its slot to other hosts.
const SLOT_TIME: Duration = Duration::from_secs(3);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The shortest backoff after repeated refused logins. From OpenSSH 9.8 on, each one adds a 5 s
/// penalty towards blocking this whole machine (`PerSourcePenalties`). At this rate the penalties
/// never accumulate.
const REFUSED_LOGIN_BACKOFF: Duration = Duration::from_secs(10);
const CONNECT_TRIES: u32 = 4;

/// Prints the shell's process ID, and the boot ID, which shows whether the host has restarted.
const IDENTIFY: &str = r#"read -r boot </proc/sys/kernel/random/boot_id; echo "$$ $boot""#;

/// A connection to one host. Dropping the session, or an unfinished call on it, kills its child
/// process.
pub struct Session {
    connector: Connector,
    host: String,
    link: Option<Link>,
    max_response_bytes: u64,
    shell: Option<RemoteShell>,
    /// The shell whose script timed out, and when.
    abandoned: Option<(Option<RemoteShell>, Instant)>,
    overdue: Overdue,
    outage: Option<Outage>,
    /// Extra ssh options that this host turned out to need.
    workarounds: Vec<&'static str>,
    is_slow: bool,
    /// Looked up again after a failed login, because the user may have added a key since.
    host_keys: Option<ssh::HostKeys>,
}

#[derive(Clone)]
struct RemoteShell {
    pid: u32,
    boot: String,
}

struct Outage {
    since: Instant,
    retry_at: Instant,
    fault: Fault,
}

impl Connector {
    /// Creates a session for `host`. It connects when it runs its first script.
    pub fn session(&self, host: &str) -> Session {
        Session::new(self.clone(), host)
    }
}

impl Session {
    fn new(connector: Connector, host: &str) -> Self {
        Self {
            max_response_bytes: connector.options().max_response_bytes,
            connector,
            host: host.to_owned(),
            link: None,
            shell: None,
            abandoned: None,
            overdue: Overdue::default(),
            outage: None,
            workarounds: Vec::new(),
            is_slow: false,
            host_keys: None,
        }
    }

    /// The host name that the session was created with.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Runs `script`, and connects first if needed. `timeout` is the longest time allowed without
    /// output.
    ///
    /// During the backoff after a failure, this returns the last error immediately.
    pub async fn ask<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        if let Some(responder) = &self.connector.responder {
            let limit = self.max_response_bytes;
            return responder::run(responder.as_ref(), &self.host, script, timeout, limit, sink)
                .await;
        }
        if let Some(outage) = self
            .outage
            .as_ref()
            .filter(|outage| Instant::now() < outage.retry_at)
        {
            return Err(outage.fault.clone());
        }
        // The futures are boxed so that an idle session uses little memory.
        let result = if self.connector.options().persist {
            Box::pin(self.run_in_persistent_shell(script, timeout, sink)).await
        } else {
            Box::pin(self.run_in_new_connection(script, timeout, sink)).await
        };
        self.record_result(result)
    }

    /// Limits the size of the next responses. The connector's own limit still applies.
    pub fn limit_response(&mut self, max_bytes: u64) {
        self.max_response_bytes = max_bytes.min(self.connector.options().max_response_bytes);
    }

    /// Allows the next script to start even if an earlier one is still hung. Use this only if the
    /// next script is a different one.
    pub fn forget_hung_reads(&mut self) {
        (self.abandoned, self.overdue) = (None, Overdue::default());
    }

    /// Makes this session wait for connection slots in the queue for failed hosts, so that its slow
    /// scripts never delay other sessions.
    pub fn queue_apart(&mut self) {
        self.is_slow = true;
    }

    /// Whether a script has printed [`script::PAUSE`] and is waiting for [`Session::send_line`].
    pub fn is_paused(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.paused)
    }

    /// Sends one line to descriptor 3 of a paused script, and reads until it pauses again or ends.
    pub async fn send_line<S: Sink + ?Sized>(
        &mut self,
        line: &str,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        let link = self
            .link
            .take_if(|link| link.paused)
            .ok_or(Fault::NotPaused)?;
        let result = self
            .exchange(link, &format!("{line}\n"), timeout, sink)
            .await;
        self.record_result(result)
    }

    async fn run_in_persistent_shell<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        let usable = self
            .link
            .take()
            .and_then(|mut link| (!link.paused && link.is_running()).then_some(link));
        let mut link = match usable {
            Some(link) => link,
            None => self.connect(timeout).await?,
        };
        if let Some(pid) = self.hung_read(Some(&mut link), timeout).await? {
            self.link = Some(link);
            return Err(Fault::Stuck { pid });
        }
        self.exchange(link, &script::request(&script.text()), timeout, sink)
            .await
    }

    async fn exchange<S: Sink + ?Sized>(
        &mut self,
        mut link: Link,
        request: &str,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        link.decoder.set_limit(self.max_response_bytes);
        let reply = link.exchange(request, timeout, sink).await?;
        self.link = Some(link);
        Ok(reply)
    }

    async fn run_in_new_connection<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        if let Some(pid) = self.hung_read(None, timeout).await? {
            return Err(Fault::Stuck { pid });
        }
        if self.overdue.blocks_new_scripts() {
            return Err(Fault::Overdue);
        }
        let _slot = self
            .connector
            .slot(self.is_slow || self.outage.is_some())
            .await;
        let command = self.connector.fixed_command(script);
        let input = String::from_iter(script.input.iter().flat_map(|line| [line, "\n"]));
        let (link, reply) = self
            .open(&command, script::FIXED_NONCE, &input, timeout, sink)
            .await?;
        link.retire();
        Ok(reply)
    }

    async fn connect(&mut self, timeout: Duration) -> Result<Link, Fault> {
        let slot = self
            .connector
            .slot(self.is_slow || self.outage.is_some())
            .await;
        let start = Instant::now();
        let nonce = format!("{:032x}", fastrand::u128(..));
        // If the remote shell allocates a terminal, turn off its echo and prompts.
        let greeting = format!(
            "[ -t 0 ] && stty -echo -icanon; PS1= PS2=\n{}\n{}",
            script::preamble(&nonce, self.connector.options().sudo),
            script::request(IDENTIFY)
        );
        let mut identity = Vec::new();
        let (link, _) = {
            let mut opening =
                pin!(self.open(PERSISTENT_SHELL, &nonce, &greeting, timeout, &mut identity));
            let early = time::timeout(SLOT_TIME, &mut opening).await;
            drop(slot);
            match early {
                Ok(result) => result?,
                Err(_) => opening.await?,
            }
        };
        tracing::info!(host = self.host, duration = ?start.elapsed(), "connected");
        self.shell = String::from_utf8_lossy(&identity)
            .split_once(' ')
            .and_then(|(pid, boot)| {
                Some(RemoteShell {
                    pid: pid.parse().ok()?,
                    boot: boot.trim().to_owned(),
                })
            });
        Ok(link)
    }

    /// Starts the remote shell and reads its first response.
    async fn open<S: Sink + ?Sized>(
        &mut self,
        remote: &str,
        nonce: &str,
        request: &str,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<(Link, Reply), Fault> {
        let keys = match self.host_keys.take() {
            Some(keys) => keys,
            None => Box::pin(self.connector.host_keys(&self.host, timeout)).await?,
        };
        let mut tries = 0;
        loop {
            let child = self
                .connector
                .spawn(&self.host, remote, &keys, &self.workarounds)?;
            let decoder = Decoder::new(&script::mark(nonce), self.max_response_bytes);
            let mut link = Link::new(child, decoder);
            link.is_single_use = !self.connector.options().persist;
            let outcome = link.exchange(request, timeout, sink).await;
            ssh::known_hosts::report_new_key();
            let fault = match outcome {
                Ok(reply) => {
                    self.host_keys = Some(keys);
                    return Ok((link, reply));
                }
                Err(fault) => fault,
            };
            let is_remote_command =
                !self.connector.options().persist && !self.connector.is_local(&self.host);
            if is_remote_command && matches!(fault, Fault::Timeout(_)) {
                self.overdue.keep(link, self.connector.overdue_permit());
                return Err(fault);
            }
            tries += 1;
            if tries == CONNECT_TRIES || !matches!(fault, Fault::Unreachable(_)) {
                return Err(fault);
            }
            if ssh::was_turned_away(&link.final_stderr) && self.outage.is_none() {
                sleep(jitter(Duration::from_millis(300) * tries)).await;
            } else {
                let workaround = self
                    .untried_workaround(&link.final_stderr, &keys)
                    .await
                    .ok_or(fault)?;
                self.workarounds.push(workaround);
            }
        }
    }

    async fn untried_workaround(
        &mut self,
        stderr: &str,
        keys: &ssh::HostKeys,
    ) -> Option<&'static str> {
        if !self.uses_ssh() {
            return None;
        }
        let workaround = ssh::workaround(stderr, keys, &self.host).await;
        workaround.filter(|workaround| !self.workarounds.contains(workaround))
    }

    fn uses_ssh(&self) -> bool {
        self.connector.options().remote_shell.is_none()
    }

    /// The process ID of an earlier script that timed out and is still running.
    async fn hung_read(
        &mut self,
        link: Option<&mut Link>,
        timeout: Duration,
    ) -> Result<Option<u32>, Fault> {
        let Some((old, _)) = self
            .abandoned
            .as_ref()
            .filter(|(_, at)| at.elapsed() < HUNG_SCRIPT_HOLDOFF)
        else {
            return Ok(None);
        };
        let pid = match (link, old, &self.shell) {
            _ if self.connector.is_local(&self.host) => {
                // Give a process that was just killed time to exit.
                sleep(Duration::from_millis(100)).await;
                self.connector
                    .registry
                    .survivor_for(&self.host)
                    .map(|survivor| survivor.pid)
            }
            (Some(link), Some(old), Some(new)) if old.boot == new.boot && old.pid != new.pid => {
                let request = script::request(&still_busy(old.pid));
                let reply = link.exchange(&request, timeout, &mut Vec::new()).await?;
                (reply.status == 0).then_some(old.pid)
            }
            _ => None,
        };
        if pid.is_none() {
            self.abandoned = None;
        }
        Ok(pid)
    }

    fn record_result(&mut self, result: Result<Reply, Fault>) -> Result<Reply, Fault> {
        let now = Instant::now();
        let earlier = self.outage.take();
        if let Err(fault) = &result {
            if matches!(fault, Fault::Timeout(_)) {
                self.abandoned = Some((self.shell.take(), now));
            }
            // The backoff grows with the length of the outage, so a short outage is followed by a
            // quick retry.
            let since = earlier.as_ref().map_or(now, |outage| outage.since);
            let mut wait = jitter(((now - since) / 4).min(LONGEST_BACKOFF));
            let is_refused =
                matches!(fault, Fault::Unreachable(message) if ssh::was_refused(message));
            if is_refused && earlier.is_some() && self.uses_ssh() {
                wait = wait.max(REFUSED_LOGIN_BACKOFF);
            }
            tracing::debug!(
                host = self.host,
                ?wait,
                "backing off after a connection error"
            );
            self.outage = Some(Outage {
                since,
                retry_at: now + wait,
                fault: fault.clone(),
            });
        }
        result
    }
}

/// A script that succeeds if the shell `pid` is still waiting for a child. A zombie is harmless,
/// and so is a shell without children that is only waiting on a dead connection.
fn still_busy(pid: u32) -> String {
    format!(
        "kill -0 {pid} || exit 1; read -r stat </proc/{pid}/stat; case $stat in *') Z '*) exit 1;; esac; \
         list=/proc/{pid}/task/{pid}/children; [ -r $list ] || exit 0; read -r children <$list; [ -n \"$children\" ]"
    )
}

fn jitter(wait: Duration) -> Duration {
    wait.mul_f64(0.5 + fastrand::f64() / 2.0)
}
