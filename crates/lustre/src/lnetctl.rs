//! The YAML of `lnetctl net|peer|route|stats show`. A field that a version or a level of `-v`
//! leaves out is `None`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The health value of an interface without recent failures.
pub const FULL_HEALTH: i64 = 1000;

/// A local or a peer's network interface.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Interface {
    pub nid: String,
    /// `up` or `down`, for a local interface.
    pub status: Option<String>,
    pub statistics: Option<Traffic>,
    #[serde(rename = "health stats")]
    pub health: Option<Health>,
}

/// Counts of messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Traffic {
    pub send_count: i64,
    pub recv_count: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Health {
    #[serde(rename = "health value")]
    pub value: Option<i64>,
    pub fatal_error: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Peer {
    #[serde(rename = "primary nid")]
    pub primary_nid: String,
    #[serde(rename = "peer ni", default)]
    pub interfaces: Vec<Interface>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Route {
    pub net: String,
    pub gateway: String,
    pub state: Option<String>,
}

/// The local interfaces, without `0@lo`.
pub fn parse_interfaces(text: &str) -> Option<Vec<Interface>> {
    #[derive(Deserialize)]
    struct Net {
        #[serde(rename = "local NI(s)", default)]
        interfaces: Vec<Interface>,
    }
    let nets: Vec<Net> = under("net", text)?;
    let interfaces = nets.into_iter().flat_map(|net| net.interfaces);
    Some(
        interfaces
            .filter(|interface| interface.nid != "0@lo")
            .collect(),
    )
}

pub fn parse_peers(text: &str) -> Option<Vec<Peer>> {
    under("peer", text)
}

/// A node without routes prints nothing.
pub fn parse_routes(text: &str) -> Option<Vec<Route>> {
    if text.trim().is_empty() {
        return Some(Vec::new());
    }
    under("route", text)
}

/// Signed, since `lnetctl` prints some 32-bit counters so.
pub fn parse_counters(text: &str) -> Option<BTreeMap<String, i64>> {
    under("statistics", text)
}

fn under<T: DeserializeOwned + Default>(key: &str, text: &str) -> Option<T> {
    let mut document: BTreeMap<String, Option<T>> = serde_saphyr::from_str(text).ok()?;
    Some(document.remove(key)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str) -> Option<String> {
        Some(std::fs::read_to_string(lltop_testkit::shared(path)?).unwrap())
    }

    #[test]
    fn a_client_with_two_rails() {
        for version in ["2.15.8", "2.17.0"] {
            let folder = format!("lab/{version}/12-client-healthy/01/c2");
            let Some(text) = read(&format!("{folder}/lnetctl_net_v3.txt")) else {
                return;
            };
            let interfaces = parse_interfaces(&text).unwrap();
            let nids = Vec::from_iter(interfaces.iter().map(|interface| &interface.nid));
            assert_eq!(nids, ["192.0.2.102@tcp", "192.0.2.230@tcp1"]);
            assert_eq!(interfaces[1].health.unwrap().value, Some(FULL_HEALTH));
            let peers = parse_peers(&read(&format!("{folder}/lnetctl_peer_v3.txt")).unwrap());
            assert_eq!(peers.unwrap().len(), 3);
            let counters = parse_counters(&read(&format!("{folder}/lnetctl_stats.txt")).unwrap());
            assert_eq!(counters.unwrap()["errors"], 0);
        }
    }

    #[test]
    fn a_vendors_build() {
        let Some(text) = read("field/ddn/unknown-lnetctl-net-show-v4.txt") else {
            return;
        };
        let traffic = parse_interfaces(&text).unwrap()[0].statistics.unwrap();
        assert_eq!(traffic.send_count, 525_381);
    }

    #[test]
    fn routes_and_their_absence() {
        let text = "route:\n    - net: o2ib1\n      gateway: 192.0.2.1@tcp\n      state: down\n";
        assert_eq!(
            parse_routes(text).unwrap()[0].state.as_deref(),
            Some("down")
        );
        assert_eq!(parse_routes(""), Some(vec![]));
        assert_eq!(parse_routes("route:\n"), Some(vec![]));
        assert_eq!(parse_interfaces("show:\n  - net:\n    errno: -1\n"), None);
    }
}
