//! Where traffic was measured: on the servers or on the clients.

/// The kind of host whose counters were read. It decides which keys and columns have values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum HostRole {
    /// Servers see every client, and know job ids, disks, queues and free space.
    #[default]
    Servers,
    /// A client sees only its own traffic, and knows its mounts, caches and round-trip times.
    Clients,
}

impl HostRole {
    /// The value of `--source`, which is also the plural noun for the hosts.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The heading for the hosts.
    pub fn title(self) -> &'static str {
        match self {
            Self::Servers => "Servers",
            Self::Clients => "Clients",
        }
    }
}
