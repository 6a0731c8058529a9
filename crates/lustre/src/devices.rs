//! The table of OBD devices: `lctl dl`, `lctl dl -t`, or the parameter `devices`.

use crate::import::DeviceName;
use crate::mounts::split_instance;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device<'a> {
    /// `UP`, `IN` (inactive), `ST` (stopping), `AT` (attached) or `--`. `UP` is not connected.
    pub status: &'a str,
    /// `osc`, `mdt`, `obdfilter` and so on.
    pub kind: &'a str,
    pub name: &'a str,
    /// The server of a device that has one, with `-t`.
    pub nid: Option<&'a str>,
}

impl<'a> Device<'a> {
    /// For a device of a client's mount: the file system, and the instance that tells mounts apart.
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

/// Indexes have gaps, so the number of devices is the number of lines that this gives.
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
