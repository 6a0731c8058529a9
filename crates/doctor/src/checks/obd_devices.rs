//! The number of OBD devices against their limit, and devices that outlive their mounts.

use std::collections::{BTreeMap, BTreeSet};

use lltop_lustre::devices::{self, Device};
use lltop_lustre::mounts::{self, Mount};
use lltop_model::check::{Metric, MetricKind, Status};

use super::Definition;
use super::mount_options::MOUNTS;
use crate::Thresholds;
use crate::evidence::{DEVICE_LIST, Evidence, IDENTITY, Unread};
use crate::findings::{Findings, count, sample};

pub const CHECK: Definition = Definition::of_nodes(
    "obd-devices",
    |_| true,
    &[IDENTITY, DEVICE_LIST, MOUNTS],
    judge,
);

const LIMIT: usize = 8192;
/// From this version on, the table grows as needed.
const FIRST_WITHOUT_LIMIT: (u32, u32) = (2, 16);
const FREE_THEM: &str = "find what holds the old mount, such as a process after `umount -l` or a \
                         container's mount namespace, and end it; otherwise reboot";

static DEVICES: Metric = Metric {
    name: "obd_devices",
    help: "OBD devices on a node",
    kind: MetricKind::Count,
};

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let table = evidence.devices()?;
    let devices = Vec::from_iter(devices::parse(&table));
    if devices.is_empty() && !table.trim().is_empty() {
        return Err(Unread::garbled(&DEVICE_LIST));
    }
    findings.measure(&DEVICES, &[("node", &evidence.node)], devices.len() as f64);
    judge_count(
        devices.len(),
        evidence.version().as_deref(),
        limits,
        findings,
    );
    judge_leftovers(&devices, evidence, findings);
    Ok(())
}

fn judge_count(
    devices: usize,
    version: Option<&str>,
    limits: &Thresholds,
    findings: &mut Findings,
) {
    let release = version.and_then(|version| {
        let mut numbers = version.split('.').map(str::parse::<u32>);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    if devices < limits.devices_warning
        || release.is_some_and(|release| release >= FIRST_WITHOUT_LIMIT)
    {
        return;
    }
    let status = if devices >= limits.devices_critical {
        Status::Critical
    } else {
        Status::Warning
    };
    let doubt = if release.is_none() {
        "; the version is unknown, and 2.16 and later have no limit"
    } else {
        ""
    };
    findings
        .add(
            status,
            format!("OBD devices are near the limit of {LIMIT}, at which mounts fail{doubt}"),
        )
        .detail(format!("{devices} in use"))
        .advise("mount no more file systems here, and unmount those not in use");
}

fn judge_leftovers(devices: &[Device], evidence: &Evidence, findings: &mut Findings) {
    let mut instances: BTreeMap<&str, BTreeMap<&str, Vec<&Device>>> = BTreeMap::new();
    for device in devices {
        if let Some((fs, instance)) = device.mount() {
            instances
                .entry(fs)
                .or_default()
                .entry(instance)
                .or_default()
                .push(device);
        }
    }
    let params = evidence.params(&IDENTITY).unwrap_or_default();
    let llite = params.iter().filter(|param| param.kind == "llite");
    let in_use =
        BTreeSet::from_iter(llite.filter_map(|param| Some(param.device.rsplit_once('-')?.1)));
    let mounts = evidence
        .text(&MOUNTS)
        .ok()
        .map(|text| Vec::from_iter(mounts::parse(text).iter().filter_map(Mount::client)));

    for (fs, instances) in instances {
        let (dead, alive): (Vec<_>, Vec<_>) = instances.iter().partition(|(instance, devices)| {
            let is_stopping = devices
                .iter()
                .all(|device| matches!(device.status, "ST" | "--"));
            is_stopping || (!in_use.is_empty() && !in_use.contains(*instance))
        });
        if !dead.is_empty() {
            let held = dead.iter().map(|(instance, devices)| {
                format!(
                    "{} of instance {instance}",
                    count(devices.len() as u64, "device", "devices")
                )
            });
            findings
                .warning("has devices whose mount is gone")
                .about(fs)
                .detail(sample(held))
                .advise(FREE_THEM);
        }
        let Some(mounts) = &mounts else { continue };
        let listed = mounts.iter().filter(|mount| mount.fs == fs).count();
        if mounts.is_empty() && !alive.is_empty() {
            // As on a host whose containers mount it.
            findings
                .note("has devices, but /proc/mounts lists no Lustre")
                .about(fs);
        } else if alive.len() > listed {
            findings
                .warning("has devices for more mounts than /proc/mounts lists")
                .about(fs)
                .detail(format!("{} against {listed}", alive.len()))
                .advise(FREE_THEM);
        }
    }
}
