//! Parses the table of OBD devices from `lctl dl`, `lctl dl -t` or the `devices` parameter.

use crate::mounts::{is_instance, split_instance};
use crate::name::TargetName;

/// The types of device that connect to a target or to the MGS.
pub(crate) const DEVICE_TYPES: [&str; 5] = ["osc", "mdc", "mgc", "osp", "lwp"];

/// The parts of the name of a device that connects to a target, such as
/// `labfs-OST0000-osc-ffff888005b7b000`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DeviceName<'a> {
    /// The target's full name, such as `labfs-OST0000`.
    pub target: &'a str,
    /// The parts of the target's name.
    pub name: TargetName<'a>,
    /// The mount's instance ID. It is `None` on a server, where the name ends in a target such as
    /// `MDT0000`.
    pub instance: Option<&'a str>,
}

impl<'a> DeviceName<'a> {
    /// Parses a device name. Returns `None` for a device that does not connect to a target.
    pub fn parse(device: &'a str) -> Option<Self> {
        let (rest, owner) = device.rsplit_once('-')?;
        let (target, _) = rest
            .rsplit_once('-')
            .filter(|(_, kind)| DEVICE_TYPES.contains(kind))?;
        Some(Self {
            target,
            name: TargetName::parse(target)?,
            instance: is_instance(owner).then_some(owner),
        })
    }
}

/// One line of the device table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device<'a> {
    /// `UP`, `IN` (inactive), `ST` (stopping), `AT` (attached) or `--`. `UP` does not mean that the
    /// device is connected.
    pub status: &'a str,
    /// The device type, such as `osc`, `mdt` or `obdfilter`.
    pub kind: &'a str,
    /// The device name, such as `labfs-OST0000-osc-ffff888005b7b000`.
    pub name: &'a str,
    /// The NID of the server that the device connects to. Only `lctl dl -t` prints it.
    pub nid: Option<&'a str>,
}

impl<'a> Device<'a> {
    /// Returns the file system name and the mount's instance ID, if the device belongs to a client
    /// mount.
    pub fn mount(&self) -> Option<(&'a str, &'a str)> {
        if let Some(device) = DeviceName::parse(self.name) {
            return Some((device.name.fs, device.instance?));
        }
        let (rest, instance) = split_instance(self.name)?;
        let fs = rest
            .strip_suffix("-clilov")
            .or(rest.strip_suffix("-clilmv"))?;
        Some((fs, instance))
    }
}

/// Returns every device in the table. Device indexes have gaps, so count these to get the number of
/// devices.
pub fn parse(text: &str) -> impl Iterator<Item = Device<'_>> {
    text.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        words.next()?.parse::<u32>().ok()?;
        Some(Device {
            status: words.next().filter(|status| status.len() == 2)?,
            kind: words.next()?,
            name: words.next()?,
            nid: words.nth(2),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clients_devices_belong_to_a_mount() {
        let text = "  0 UP mgc MGC192.0.2.10@tcp be6f 4
  1 UP lov my-fs-clilov-ffff888005b7c000 df0d 3
  7 IN osc my-fs-OST0003-osc-ffff888005b7c000 df0d 4 192.0.2.22@tcp
 16 UP osp my-fs-OST0000-osc-MDT0001 my-fs-MDT0001-mdtlov_UUID 5
hint: the kernel modules may not be loaded";
        let mount = Some(("my-fs", "ffff888005b7c000"));
        let read = Vec::from_iter(parse(text).map(|device| (device.status, device.mount())));
        assert_eq!(
            read,
            [("UP", None), ("UP", mount), ("IN", mount), ("UP", None)]
        );
    }
}
