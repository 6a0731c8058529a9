//! The probes that show a node's role, devices and Lustre version.

use lltop_lustre::devices;

use super::data::{NodeData, Probe};
use super::error::ProbeError;
use super::role::Role;

/// The last three show the role where `devices` needs root.
pub const IDENTITY: Probe = Probe::lctl(
    "`lctl get_param` for the devices",
    &[
        "get_param",
        "version",
        "devices",
        "llite.*.statahead_max",
        "mdt.*.num_exports",
        "obdfilter.*.num_exports",
    ],
);

/// From 2.16 on this works without root.
pub const DEVICE_LIST: Probe =
    Probe::new("`lctl dl`", "lctl", &["dl"]).when(|data| data.identity("devices").is_none());

impl Role {
    pub(super) fn of(data: &NodeData) -> Self {
        let mut role = Self::default();
        for device in devices::parse(&data.devices().unwrap_or_default()) {
            let mount = device.mount().filter(|_| device.status == "UP");
            role.mounted.extend(mount.map(|(fs, _)| fs.to_owned()));
            role.is_mgs |= device.kind == "mgs";
            role.is_mds |= device.kind == "mdt";
            role.is_oss |= device.kind == "obdfilter";
        }
        for param in data.params(&IDENTITY).unwrap_or_default().iter() {
            role.mounted.extend(
                param
                    .fs()
                    .filter(|_| param.kind == "llite")
                    .map(str::to_owned),
            );
            role.is_mds |= param.kind == "mdt";
            role.is_oss |= param.kind == "obdfilter";
        }
        role
    }
}

impl NodeData {
    /// The text of the device table.
    pub fn devices(&self) -> Result<String, ProbeError> {
        match self.identity("devices") {
            Some(table) => Ok(table),
            None => self.text(&DEVICE_LIST).map(str::to_owned),
        }
    }

    /// The version of the loaded modules, such as `2.15.8`. Up to 2.8 the file has three lines.
    pub fn version(&self) -> Option<String> {
        let text = self.identity("version")?;
        text.split_whitespace()
            .find(|word| *word != "lustre:")
            .map(str::to_owned)
    }

    fn identity(&self, name: &str) -> Option<String> {
        self.params(&IDENTITY).ok()?.get(name).map(str::to_owned)
    }
}
