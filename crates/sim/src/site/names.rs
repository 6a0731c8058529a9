//! The names that Lustre gives to mounts, devices and connections.

use super::description::Site;
use super::hardware::Target;

/// The UUID with which a node's mount connects to targets.
pub(crate) fn client_uuid(client: usize) -> String {
    let mut random = fastrand::Rng::with_seed(client as u64);
    let [a, b, c, d, e] = [32, 16, 12, 12, 48].map(|bits| random.u64(..1 << bits));
    format!("{a:08x}-{b:04x}-4{c:03x}-a{d:03x}-{e:012x}")
}

/// The kernel address that tells a node's mount from its other mounts.
pub(crate) fn mount_instance(client: usize) -> String {
    format!("ffff8880{:05x}000", 0x5b7b + client)
}

/// The name of a node's mount, as `lfs getname` prints it.
pub(crate) fn mount_name(client: usize) -> String {
    format!("{}-{}", Site::FILE_SYSTEM, mount_instance(client))
}

impl Target {
    /// Its name without the file system, such as `OST0003`.
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('-').next().unwrap_or_default()
    }

    /// The first component of its parameters on its server.
    pub(crate) fn module(&self) -> &'static str {
        if self.is_mdt { "mdt" } else { "obdfilter" }
    }

    /// The first component of its parameters on a node.
    pub(crate) fn client_module(&self) -> &'static str {
        if self.is_mdt { "mdc" } else { "osc" }
    }

    /// The device through which the node `client` reaches it.
    pub(crate) fn client_device(&self, client: usize) -> String {
        format!(
            "{}-{}-{}",
            self.name,
            self.client_module(),
            mount_instance(client)
        )
    }

    /// The device through which `mdt` reaches this OST.
    pub(crate) fn device_of_mdt(&self, mdt: &Target) -> String {
        format!("{}-osc-{}", self.name, mdt.short_name())
    }

    /// The start of the names of its backing store's parameters.
    pub(crate) fn osd(&self) -> String {
        format!("osd-{}.{}", <&str>::from(self.backend), self.name)
    }
}
