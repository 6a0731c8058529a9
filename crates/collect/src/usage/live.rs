//! Reads the accounting of many servers once.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use lltop_model::target::Target;
use lltop_model::usage::Gap;
use lltop_transport::{Connector, MAX_RESPONSE_BYTES, Reply};
use tokio::time::Instant;

use super::commands::{accounting_command, pools_command};
use super::intake::{Collected, HostIntake, Sums, Wanted};
use crate::driver::read_error::read_error;
use crate::driver::single::Call;
use crate::driver::{
    ErrorCause, HostCommand, HostError, HostKind, HostShell, Remedy, for_each_host,
};

/// Each server in progress holds one table and its own sums.
const MAX_SERVERS_AT_ONCE: usize = 32;
/// The time for a login, beside that for the command.
const LOGIN_TIME: Duration = Duration::from_secs(15);

/// Reads every host. Each has `timeout`, and one that fails adds nothing but a gap.
pub async fn read_servers(
    connector: &Connector,
    hosts: &[String],
    wanted: &Wanted,
    is_reduced: bool,
    timeout: Duration,
) -> Collected {
    read_all(
        connector,
        hosts,
        wanted,
        &accounting_command(wanted.owner, is_reduced),
        timeout,
    )
    .await
}

/// The OSTs of the wanted pool, and the hosts that could not be asked.
pub async fn read_pool(
    connector: &Connector,
    hosts: &[String],
    wanted: &Wanted,
    timeout: Duration,
) -> (BTreeSet<Target>, Vec<Gap>) {
    let collected = read_all(connector, hosts, wanted, &pools_command(), timeout).await;
    (collected.pool_members, collected.gaps)
}

async fn read_all(
    connector: &Connector,
    hosts: &[String],
    wanted: &Wanted,
    command: &HostCommand,
    timeout: Duration,
) -> Collected {
    let mut all = Sums::new(wanted.clone()).collected;
    let (mut hosts, mut wanted) = (hosts.to_vec(), wanted.clone());
    while !hosts.is_empty() {
        let visit = |host: &String| {
            let deadline = Instant::now() + timeout + LOGIN_TIME;
            let shell = HostShell::with_deadline(connector, host, deadline);
            let (host, command, wanted) = (host.clone(), command.clone(), wanted.clone());
            async move {
                let result = read_one(&host, shell, command, wanted, timeout).await;
                Some((host, result))
            }
        };
        let mut overlapping = Vec::new();
        for_each_host(&hosts, MAX_SERVERS_AT_ONCE, visit, |done| {
            match done.take() {
                Some((host, Ok(collected))) => {
                    overlapping.extend((!all.merge(collected)).then_some(host))
                }
                Some((host, Err(error))) => all.gaps.push(Gap::Server {
                    host,
                    cause: error.to_string(),
                    remedy: error.remedy.to_string(),
                }),
                None => {}
            }
        })
        .await;
        // In a failover, two servers can report one target. A server's sums cannot be taken apart,
        // so it is read again without the targets that are already counted.
        let (counted, keeps) = (
            BTreeSet::from_iter(all.reading.targets.keys().cloned()),
            wanted.keeps,
        );
        wanted.keeps = Arc::new(move |it| keeps(it) && !counted.contains(it));
        hosts = overlapping;
    }
    all.gaps.sort();
    all.gaps.dedup();
    all
}

async fn read_one(
    host: &str,
    mut shell: HostShell,
    command: HostCommand,
    wanted: Wanted,
    timeout: Duration,
) -> Result<Collected, HostError> {
    let mut call = Call {
        as_root: false,
        timeout,
        max_bytes: MAX_RESPONSE_BYTES,
    };
    loop {
        let (mut intake, mut sums) = (HostIntake::default(), [Sums::new(wanted.clone())]);
        let take = |lines: &[u8]| {
            intake.time = Some(Timestamp::now());
            intake.feed(lines, &mut sums);
        };
        let reply = shell.call(&command, call, take).await;
        match reply.and_then(|reply| check_reply(&reply).map(|()| read_error(&reply))) {
            Ok(error) => {
                intake.close(&mut sums);
                let [mut sums] = sums;
                sums.collected
                    .gaps
                    .extend(error.map(|cause| Gap::Parameter {
                        host: host.to_owned(),
                        cause,
                    }));
                return Ok(sums.collected);
            }
            Err(error) if call.as_root || !shell.may_try_root || !error.is_from_command() => {
                return Err(error);
            }
            Err(_) => call.as_root = true,
        }
    }
}

/// The exit status says little, since most servers lack some of the parameters and a standby server
/// lacks all. So only a denial fails the whole reply. After another error, the rest of it is good.
pub(crate) fn check_reply(reply: &Reply) -> Result<(), HostError> {
    HostError::check_complete(reply, HostKind::Server)?;
    let is_denied = ["Permission denied", "not permitted"]
        .iter()
        .any(|it| reply.stderr.contains(it));
    match reply.status != 0 && is_denied {
        true => Err(HostError::new(
            ErrorCause::CommandFailed(reply.clone().into()),
            Remedy::RunByHand(HostKind::Server),
        )),
        false => Ok(()),
    }
}
