//! Network identifiers: `<address>@<network>`.

use std::net::IpAddr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Nid<'a> {
    pub address: &'a str,
    pub network: &'a str,
}

impl<'a> Nid<'a> {
    pub fn parse(nid: &'a str) -> Option<Self> {
        let (address, network) = nid.split_once('@')?;
        (!address.is_empty() && !network.is_empty()).then_some(Self { address, network })
    }

    /// `o2ib` for `o2ib3`.
    pub fn network_type(&self) -> &'a str {
        self.network.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    /// The host's IP address. An `efa` address looks like one but could name any machine.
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
