//! Finds a file system's servers in the parameters of this client's connections.

use lltop_lustre::import;
use lltop_transport::{Fault, denial, local};

use super::error::Error;
use super::file_system::{DEADLINE, FileSystem};
use super::topology::Topology;
use crate::nid_map::NidMap;

/// The arguments for the local `lctl`, tried in turn until one names the servers. Without root, 2.17 shows no
/// `import`, and 2.15 no device list.
const REQUESTS: [&[&str]; 3] = [
    &[
        "get_param",
        "osc.*.ost_conn_uuid",
        "mdc.*.mds_conn_uuid",
        "osc.*.active",
        "mdc.*.active",
        "osc.*.import",
        "mdc.*.import",
    ],
    &["get_param", "osc.*.conn_uuid", "mdc.*.conn_uuid"],
    &["dl", "-t"],
];

/// Where the targets of `fs` are now. It sends no request to any server.
pub async fn discover(fs: &FileSystem, nid_map: &NidMap) -> Result<Topology, Error> {
    let no_servers = |cause| Error::NoServers {
        fs: fs.name.clone(),
        cause,
    };
    let mut text = String::new();
    let mut complaint = None;
    for args in REQUESTS {
        let output = local::run("lctl", args, DEADLINE)
            .await
            .map_err(|fault| match fault {
                Fault::Timeout(_) => no_servers(format!("lctl {fault}")),
                fault => no_servers(fault.to_string()),
            })?;
        text.push_str(&output.text());
        text.push('\n');
        let topology = Topology::new(fs, &fs.devices(import::parse(&text)), nid_map);
        if !topology.servers.is_empty() {
            return Ok(topology);
        }
        if shows_lockdown(&output.reply.stderr) {
            complaint = Some(lockdown());
        } else if !output.reply.stderr.is_empty() {
            complaint.get_or_insert_with(|| output.reply.complaint());
        }
    }
    Err(no_servers(complaint.unwrap_or_else(|| {
        "lctl shows no connection to it".to_owned()
    })))
}

fn shows_lockdown(stderr: &str) -> bool {
    denial::shows_lockdown(stderr.lines(), nix::unistd::geteuid().is_root())
}

fn lockdown() -> String {
    format!("{}; {}", denial::LOCKDOWN, denial::LOCKDOWN_REMEDY)
}

/// Why the local `lctl` shows no `import`, which alone names the failover partners.
pub async fn why_no_imports() -> String {
    let output = local::run("lctl", &["get_param", "osc.*.import"], DEADLINE).await;
    if output.is_ok_and(|output| shows_lockdown(&output.reply.stderr)) {
        return lockdown();
    }
    let hint = match nix::unistd::geteuid().is_root() {
        true => denial::ROOT_REMEDY,
        false => "Lustre 2.17 keeps it for root",
    };
    format!("`lctl get_param osc.*.import` shows nothing; {hint}")
}
