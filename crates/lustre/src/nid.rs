//! Network identifiers: `<address>@<network>`.

use std::net::IpAddr;

/// An LNet network identifier, such as `192.0.2.1@o2ib3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Nid<'a> {
    /// The part before the `@`.
    pub address: &'a str,
    /// The part after the `@`, including the network number.
    pub network: &'a str,
}

impl<'a> Nid<'a> {
    /// Splits a NID at its `@`. Returns `None` unless both parts are present.
    pub fn parse(nid: &'a str) -> Option<Self> {
        let (address, network) = nid.split_once('@')?;
        (!address.is_empty() && !network.is_empty()).then_some(Self { address, network })
    }

    /// The network without its number: `o2ib` for `o2ib3`.
    pub fn network_type(&self) -> &'a str {
        self.network.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    /// The host's IP address, on networks that use one. An `efa` address looks like an IP address
    /// but is not the host's, so it gives `None`.
    pub fn ip(&self) -> Option<IpAddr> {
        matches!(self.network_type(), "tcp" | "o2ib")
            .then(|| self.address.parse().ok())
            .flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tcp_and_o2ib_carry_ip_addresses() {
        let ip = |nid| Nid::parse(nid).unwrap().ip().map(|ip| ip.to_string());
        assert_eq!(ip("192.0.2.1@o2ib3").as_deref(), Some("192.0.2.1"));
        assert_eq!(ip("2001:db8::7@tcp").as_deref(), Some("2001:db8::7"));
        for nid in ["192.0.2.1@efa", "2049@kfi", "2049@gni1", "0@lo"] {
            assert_eq!(ip(nid), None, "{nid}");
        }
    }
}
