//! Parses a node's imports, which are its connections to targets.
//!
//! Which files are readable depends on the version and the user, so [`parse`] combines any mix of
//! `import`, `state`, `active`, `*conn_uuid`, `*server_uuid` and `lctl dl -t`.

use std::collections::HashMap;

pub use crate::devices::DeviceName;
use crate::devices::{self, DEVICE_TYPES};
use crate::nid::Nid;

/// An import's state, with Lustre's many states grouped by what they mean for users.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    /// `FULL`, or `IDLE`: an unused connection that was closed and reopens on demand.
    Connected,
    /// Not connected. This is normal for a moment after `IDLE`, and a fault if it persists.
    Disconnected,
    /// Replaying requests and locks after a reconnection.
    Recovering,
    /// The server has evicted this node.
    Evicted,
    /// Shut down, or not set up.
    Closed,
}

impl Health {
    /// Classifies a state such as `FULL`. Returns `None` for an unknown state.
    pub fn of(state: &str) -> Option<Self> {
        Some(match state {
            "FULL" | "IDLE" => Self::Connected,
            "CONNECTING" | "DISCONN" | "NEW" => Self::Disconnected,
            "REPLAY" | "REPLAY_LOCKS" | "REPLAY_WAIT" | "RECOVER" => Self::Recovering,
            "EVICTED" => Self::Evicted,
            "CLOSED" => Self::Closed,
            _ => return None,
        })
    }
}

/// One connection. A field is `None` or empty if the text did not have it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Import {
    /// The device name, such as `labfs-OST0000-osc-ffff888005b7b000` or `MGC192.0.2.10@tcp`.
    pub device: String,
    /// The state as Lustre prints it, such as `FULL`, `IDLE` or `DISCONN`.
    pub state: Option<String>,
    /// Earlier states with their Unix times, oldest first.
    pub history: Vec<(i64, String)>,
    /// An administrator has deactivated the target, so this is not an outage.
    pub deactivated: bool,
    /// The servers that can serve the target, including the current one.
    pub failover_nids: Vec<String>,
    /// The server's NID. While disconnected, it is only the server that is being tried.
    pub current_connection: Option<String>,
    /// The NID that labels the connection. It may be on a network that this node is not on.
    pub conn_uuid: Option<String>,
}

impl Import {
    /// The parts of the device name, or `None` for the connection to the MGS.
    pub fn name(&self) -> Option<DeviceName<'_>> {
        DeviceName::parse(&self.device)
    }

    /// The target's name, or the device name for the connection to the MGS.
    pub fn target(&self) -> &str {
        self.name().map_or(&self.device, |name| name.target)
    }

    /// The meaning of the state, if the state is known.
    pub fn health(&self) -> Option<Health> {
        Health::of(self.state.as_deref()?)
    }

    /// The server's NID, from the best source that was read.
    pub fn nid(&self) -> Option<&str> {
        self.current_connection
            .as_deref()
            .or(self.conn_uuid.as_deref())
    }

    fn read(&mut self, file: &str, line: &str) {
        match file {
            "import" => self.read_import(line),
            "state" => self.read_state(line),
            "active" => self.deactivated |= line == "0",
            _ if file.ends_with("conn_uuid") => {
                self.conn_uuid = nid(line).or(self.conn_uuid.take())
            }
            _ if file.ends_with("server_uuid") => {
                let mut words = line.split_whitespace().skip(1);
                if let Some(state) = words.next().filter(|state| Health::of(state).is_some()) {
                    self.state = Some(state.to_owned());
                    self.deactivated |= words.next() == Some("DEACTIVATED");
                }
            }
            _ => {}
        }
    }

    fn read_import(&mut self, line: &str) {
        let Some((key, value)) = line.split_once(": ") else {
            return;
        };
        let value = value.trim();
        match key {
            "state" => self.state = Some(value.to_owned()),
            "import_flags" => self.deactivated |= list(value).any(|flag| flag == "deactive"),
            "failover_nids" => self.failover_nids = list(value).filter_map(nid).collect(),
            "current_connection" => self.current_connection = nid(value),
            _ => {}
        }
    }

    fn read_state(&mut self, line: &str) {
        if let Some(state) = line.strip_prefix("current_state:") {
            self.state = Some(state.trim().to_owned());
            self.history.clear();
        } else if let Some(entry) = line.strip_prefix("- ")
            && let [time, state] = list(entry).collect::<Vec<_>>()[..]
            && let Ok(time) = time.parse()
        {
            self.history.push((time, state.to_owned()));
        }
    }
}

/// Returns one import for each device in the text, in order of first appearance. Other lines are
/// skipped.
pub fn parse(text: &str) -> Vec<Import> {
    let mut imports: Vec<Import> = Vec::new();
    let mut indexes = HashMap::new();
    let mut index_of = |device, imports: &mut Vec<Import>| {
        *indexes.entry(device).or_insert_with(|| {
            imports.push(Import {
                device: String::from(device),
                ..Import::default()
            });
            imports.len() - 1
        })
    };
    let mut current = None;
    for mut line in text.lines().map(str::trim) {
        if let Some((name, value)) = line.split_once('=').filter(|(name, _)| !name.contains(' ')) {
            current =
                split_parameter(name).map(|(device, file)| (index_of(device, &mut imports), file));
            line = value;
        } else if let Some(device) = devices::parse(line).find(|it| DEVICE_TYPES.contains(&it.kind))
        {
            let index = index_of(device.name, &mut imports);
            let import = &mut imports[index];
            import.deactivated |= device.status == "IN";
            import.conn_uuid = device.nid.and_then(nid).or(import.conn_uuid.take());
            current = None;
        }
        if let Some((index, file)) = current {
            imports[index].read(file, line);
        }
    }
    imports
}

/// Splits `osc.DEVICE.import` into the device and the file. An MGC's name contains dots.
fn split_parameter(name: &str) -> Option<(&str, &str)> {
    let (_, rest) = name
        .split_once('.')
        .filter(|(kind, _)| DEVICE_TYPES.contains(kind))?;
    let is_read = |file: &str| {
        matches!(file, "import" | "state" | "active")
            || file.ends_with("conn_uuid")
            || file.ends_with("server_uuid")
    };
    rest.rsplit_once('.').filter(|(_, file)| is_read(file))
}

fn list(value: &str) -> impl Iterator<Item = &str> {
    value
        .trim_matches(['[', ']'])
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// Parses a NID. Lustre quotes NIDs from 2.16 on, and prints `<none>` if there is none.
fn nid(value: &str) -> Option<String> {
    let value = value.trim_matches('"');
    let value = value.strip_suffix("_UUID").unwrap_or(value);
    Nid::parse(value)
        .filter(|_| !value.contains(' '))
        .map(|_| value.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_of_one_device_are_gathered() {
        let imports = parse(
            r#"osc.my-fs-OST000a-osc-ffff888005b7b000.ost_conn_uuid=
192.0.2.21@tcp
osc.my-fs-OST000a-osc-ffff888005b7b000.import=
import:
    state: DISCONN
    import_flags: [ invalid, deactive, replayable ]
    connection:
       failover_nids: [ "2001:db8::21@tcp2", "2001:db8::22@tcp2" ]
       nids_stats:
          "2001:db8::21@tcp2": { connects: 2, replied: 2, uptodate: uptodate, sec_ago: 492 }
       current_connection: "2001:db8::22@tcp2"
       idle: 461 sec
    rpcs:
       timeouts: 3
       avg_waittime: 68410 usecs
ldlm.services.ldlm_cbd.stats=
timeouts: 9
mgc.MGC192.0.2.10@tcp.state=
current_state: FULL
state_history:
 - [ 1798173000, EVICTED ]
mgc.MGC192.0.2.10@tcp.conn_uuid=<none>
"#,
        );
        let [ost, mgc] = &imports[..] else {
            panic!("{imports:?}")
        };
        assert_eq!(
            (ost.target(), ost.health(), ost.deactivated),
            ("my-fs-OST000a", Some(Health::Disconnected), true)
        );
        assert_eq!(
            ost.failover_nids,
            ["2001:db8::21@tcp2", "2001:db8::22@tcp2"]
        );
        assert_eq!(
            (ost.nid(), ost.conn_uuid.as_deref()),
            (Some("2001:db8::22@tcp2"), Some("192.0.2.21@tcp"))
        );
        assert_eq!((mgc.target(), mgc.nid()), ("MGC192.0.2.10@tcp", None));
        assert_eq!(mgc.history, [(1_798_173_000, "EVICTED".to_owned())]);
    }

    #[test]
    fn the_device_list_gives_servers_and_inactive_targets() {
        let imports = parse(
            "  1 UP lov labfs-clilov-ffff888005b7b000 4621 4\n  8 IN osc labfs-OST0003-osc-ffff888005b7b000 4621 5 192.0.2.22@tcp\n",
        );
        let [ost] = &imports[..] else {
            panic!("{imports:?}")
        };
        assert_eq!(
            (ost.nid(), ost.deactivated, ost.health()),
            (Some("192.0.2.22@tcp"), true, None)
        );
    }

    #[test]
    fn the_devices_of_a_server_have_no_instance() {
        let instance = |device| DeviceName::parse(device).map(|name| name.instance);
        assert_eq!(
            instance("labfs-MDT0001-mdc-00000000a1b2c3d4"),
            Some(Some("00000000a1b2c3d4"))
        );
        assert_eq!(instance("labfs-OST0000-osc-MDT0000"), Some(None));
        assert_eq!(instance("labfs-clilov-ffff888005b7b000"), None);
    }
}
