//! Asking one host again and again: connecting, retrying, and not piling up reads that hang.

use std::pin::pin;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use crate::connector::LASTING_SHELL;
use crate::framing::Decoder;
use crate::link::Link;
use crate::overdue::{CAUTION, Overdue};
use crate::{Connector, Fault, Reply, Script, Sink, responder, script, ssh};

/// After this a connection that is still being set up counts as hung, and frees its slot.
const SLOT_TIME: Duration = Duration::from_secs(3);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// From OpenSSH 9.8, each refused login counts 5 s towards shutting out this whole machine
/// (`PerSourcePenalties`). At this pace they never add up.
const AFTER_REFUSALS: Duration = Duration::from_secs(10);
const CONNECT_TRIES: u32 = 4;

/// Prints the shell's pid and, to tell a restarted host, the boot id.
const IDENTIFY: &str = r#"read -r boot </proc/sys/kernel/random/boot_id; echo "$$ $boot""#;

/// Dropping a session, or an unfinished call on it, kills its child.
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
    /// The further options that this host needs of ssh.
    cures: Vec<&'static str>,
    is_slow: bool,
    /// Looked up again after a failed login, which the user may answer by adding a key.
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

impl Session {
    pub(crate) fn new(connector: Connector, host: &str) -> Self {
        Self {
            max_response_bytes: connector.options().max_answer_bytes,
            connector,
            host: host.to_owned(),
            link: None,
            shell: None,
            abandoned: None,
            overdue: Overdue::default(),
            outage: None,
            cures: Vec::new(),
            is_slow: false,
            host_keys: None,
        }
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// Runs `script`, connecting first if need be. `patience` is the longest silence allowed.
    /// While it backs off from a host that is down, it repeats the last fault at once.
    pub async fn ask<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        if let Some(responder) = &self.connector.responder {
            let limit = self.max_response_bytes;
            return responder::ask(
                responder.as_ref(),
                &self.host,
                script,
                patience,
                limit,
                sink,
            )
            .await;
        }
        if let Some(outage) = self
            .outage
            .as_ref()
            .filter(|outage| Instant::now() < outage.retry_at)
        {
            return Err(outage.fault.clone());
        }
        // Boxed, so that a session that only waits stays small.
        let result = if self.connector.options().persist {
            Box::pin(self.ask_lasting(script, patience, sink)).await
        } else {
            Box::pin(self.ask_once(script, patience, sink)).await
        };
        self.note(result)
    }

    /// Limits the size of the next responses. The connector's own limit still applies.
    pub fn limit_response(&mut self, max_bytes: u64) {
        self.max_response_bytes = max_bytes.min(self.connector.options().max_answer_bytes);
    }

    /// Lets the next script start whatever still hangs, for a caller that does not repeat itself.
    pub fn forget_hung_reads(&mut self) {
        (self.abandoned, self.overdue) = (None, Overdue::default());
    }

    /// From now on it waits for a connection slot among the hosts that failed, so that its slow
    /// scripts never keep the others waiting.
    pub fn queue_apart(&mut self) {
        self.is_slow = true;
    }

    /// Whether a script has printed [`script::PAUSE`] and waits for [`Session::send_line`].
    pub fn is_paused(&self) -> bool {
        self.link.as_ref().is_some_and(|link| link.paused)
    }

    /// Gives a paused script one line on descriptor 3, and reads up to its next pause or its end.
    pub async fn send_line<S: Sink + ?Sized>(
        &mut self,
        line: &str,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        let link = self
            .link
            .take_if(|link| link.paused)
            .ok_or(Fault::NotPaused)?;
        let result = self
            .exchange(link, &format!("{line}\n"), patience, sink)
            .await;
        self.note(result)
    }

    async fn ask_lasting<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        let usable = self
            .link
            .take()
            .and_then(|mut link| (!link.paused && link.is_running()).then_some(link));
        let mut link = match usable {
            Some(link) => link,
            None => self.connect(patience).await?,
        };
        if let Some(pid) = self.hung_read(Some(&mut link), patience).await? {
            self.link = Some(link);
            return Err(Fault::Stuck { pid });
        }
        self.exchange(link, &script::request(&script.text()), patience, sink)
            .await
    }

    async fn exchange<S: Sink + ?Sized>(
        &mut self,
        mut link: Link,
        request: &str,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        link.decoder.set_limit(self.max_response_bytes);
        let reply = link.exchange(request, patience, sink).await?;
        self.link = Some(link);
        Ok(reply)
    }

    async fn ask_once<S: Sink + ?Sized>(
        &mut self,
        script: &Script,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        if let Some(pid) = self.hung_read(None, patience).await? {
            return Err(Fault::Stuck { pid });
        }
        if self.overdue.forbids_another() {
            return Err(Fault::Overdue);
        }
        let _slot = self
            .connector
            .slot(self.is_slow || self.outage.is_some())
            .await;
        let command = self.connector.fixed_command(script);
        let input = String::from_iter(script.input.iter().flat_map(|line| [line, "\n"]));
        let (link, reply) = self
            .open(&command, script::FIXED_NONCE, &input, patience, sink)
            .await?;
        link.retire();
        Ok(reply)
    }

    async fn connect(&mut self, patience: Duration) -> Result<Link, Fault> {
        let slot = self
            .connector
            .slot(self.is_slow || self.outage.is_some())
            .await;
        let nonce = format!("{:032x}", fastrand::u128(..));
        // A remote shell that gives us a terminal would echo and prompt.
        let greeting = format!(
            "[ -t 0 ] && stty -echo -icanon; PS1= PS2=\n{}\n{}",
            script::preamble(&nonce, self.connector.options().sudo),
            script::request(IDENTIFY)
        );
        let mut identity = Vec::new();
        let (link, _) = {
            let mut opening =
                pin!(self.open(LASTING_SHELL, &nonce, &greeting, patience, &mut identity));
            let early = timeout(SLOT_TIME, &mut opening).await;
            drop(slot);
            match early {
                Ok(result) => result?,
                Err(_) => opening.await?,
            }
        };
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

    /// Starts the remote shell and reads its first answer.
    async fn open<S: Sink + ?Sized>(
        &mut self,
        remote: &str,
        nonce: &str,
        request: &str,
        patience: Duration,
        sink: &mut S,
    ) -> Result<(Link, Reply), Fault> {
        let keys = match self.host_keys.take() {
            Some(keys) => keys,
            None => Box::pin(self.connector.host_keys(&self.host, patience)).await?,
        };
        let mut tries = 0;
        loop {
            let child = self
                .connector
                .spawn(&self.host, remote, &keys, &self.cures)?;
            let decoder = Decoder::new(&script::mark(nonce), self.max_response_bytes);
            let mut link = Link::new(child, decoder);
            link.is_single_use = !self.connector.options().persist;
            let outcome = link.exchange(request, patience, sink).await;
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
                self.overdue.keep(link, &self.connector);
                return Err(fault);
            }
            tries += 1;
            if tries == CONNECT_TRIES || !matches!(fault, Fault::Unreachable(_)) {
                return Err(fault);
            }
            if ssh::was_turned_away(&link.farewell) && self.outage.is_none() {
                sleep(jitter(Duration::from_millis(300) * tries)).await;
            } else {
                let cure = self
                    .untried_cure(&link.farewell, &keys)
                    .await
                    .ok_or(fault)?;
                self.cures.push(cure);
            }
        }
    }

    async fn untried_cure(&mut self, stderr: &str, keys: &ssh::HostKeys) -> Option<&'static str> {
        if !self.uses_ssh() {
            return None;
        }
        let cure = ssh::cure(stderr, keys, &self.host).await;
        cure.filter(|cure| !self.cures.contains(cure))
    }

    fn uses_ssh(&self) -> bool {
        self.connector.options().remote_shell.is_none()
    }

    /// The pid behind a read that timed out and is still there.
    async fn hung_read(
        &mut self,
        link: Option<&mut Link>,
        patience: Duration,
    ) -> Result<Option<u32>, Fault> {
        let Some((old, _)) = self
            .abandoned
            .as_ref()
            .filter(|(_, at)| at.elapsed() < CAUTION)
        else {
            return Ok(None);
        };
        let pid = match (link, old, &self.shell) {
            _ if self.connector.is_local(&self.host) => {
                // What was killed a moment ago needs that moment to die.
                sleep(Duration::from_millis(100)).await;
                self.connector
                    .registry
                    .remains(&self.host)
                    .map(|survivor| survivor.pid)
            }
            (Some(link), Some(old), Some(new)) if old.boot == new.boot && old.pid != new.pid => {
                let request = script::request(&still_busy(old.pid));
                let reply = link.exchange(&request, patience, &mut Vec::new()).await?;
                (reply.status == 0).then_some(old.pid)
            }
            _ => None,
        };
        if pid.is_none() {
            self.abandoned = None;
        }
        Ok(pid)
    }

    fn note(&mut self, result: Result<Reply, Fault>) -> Result<Reply, Fault> {
        let now = Instant::now();
        let earlier = self.outage.take();
        if let Err(fault) = &result {
            if matches!(fault, Fault::Timeout(_)) {
                self.abandoned = Some((self.shell.take(), now));
            }
            // The wait grows with the outage, so a host that is soon back is soon seen.
            let since = earlier.as_ref().map_or(now, |outage| outage.since);
            let mut wait = jitter(((now - since) / 4).min(LONGEST_BACKOFF));
            let is_refused = matches!(fault, Fault::Unreachable(words) if ssh::was_refused(words));
            if is_refused && earlier.is_some() && self.uses_ssh() {
                wait = wait.max(AFTER_REFUSALS);
            }
            self.outage = Some(Outage {
                since,
                retry_at: now + wait,
                fault: fault.clone(),
            });
        }
        result
    }
}

/// Succeeds while the shell `pid` waits for a script. One that is a zombie, or has no child and
/// only waits on a dead connection, does no harm.
fn still_busy(pid: u32) -> String {
    format!(
        "kill -0 {pid} || exit 1; read -r stat </proc/{pid}/stat; case $stat in *') Z '*) exit 1;; esac; \
         list=/proc/{pid}/task/{pid}/children; [ -r $list ] || exit 0; read -r children <$list; [ -n \"$children\" ]"
    )
}

fn jitter(wait: Duration) -> Duration {
    wait.mul_f64(0.5 + fastrand::f64() / 2.0)
}
