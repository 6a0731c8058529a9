//! The open handles of every client of one MDS.

use std::time::Duration;

use lltop_lustre::open_files::{self, Export};
use lltop_transport::Connector;
use tokio::time::Instant;

use crate::driver::read_error::read_error;
use crate::driver::single::Call;
use crate::driver::{ErrorCause, HostCommand, HostError, HostKind, HostShell, Privilege, Remedy};

/// About 2.5 million handles.
const MAX_BYTES: u64 = 64 << 20;

/// The command for an MDS. It needs root from Lustre 2.17 on.
pub fn open_files_command() -> HostCommand {
    HostCommand::get_param("open-files", &["mdt.*.exports.*.open_files"])
        .purpose("The files that each client has open; as root only if it fails without")
        .privilege(Privilege::UserThenRoot)
}

/// Reads them once. The host gets `timeout` for each try. If only some clients' lists could be
/// read, lctl's message comes with them.
pub async fn open_files(
    connector: &Connector,
    host: &str,
    timeout: Duration,
    deadline: Instant,
) -> Result<(Vec<Export>, Option<String>), HostError> {
    let (mut shell, command) = (
        HostShell::with_deadline(connector, host, deadline),
        open_files_command(),
    );
    let mut call = Call {
        as_root: false,
        timeout,
        max_bytes: MAX_BYTES,
    };
    loop {
        let mut exports = Vec::new();
        let reply = shell
            .call(&command, call, |lines| {
                open_files::parse_into(&mut exports, lines)
            })
            .await?;
        // An export that goes away during the read also gives an error status.
        if reply.status == 0 || !exports.is_empty() {
            return Ok((exports, read_error(&reply)));
        }
        if call.as_root || !shell.may_try_root {
            let remedy = match call.as_root {
                true => Remedy::RunByHand(HostKind::Server),
                false => Remedy::AddRule(command.rule_after(None)),
            };
            return Err(HostError::new(
                ErrorCause::CommandFailed(reply.into()),
                remedy,
            ));
        }
        call.as_root = true;
    }
}
