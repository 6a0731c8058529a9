//! Parses the `name=value` blocks that `lctl get_param` prints. A value may span lines, and ends
//! only where the next name starts.

use crate::name::TargetName;

/// Parameter names that have no dot. Any other `word=` without a dot is part of a value, as in
/// `hsm.agents`.
const BARE_NAMES: &[&str] = &[
    "version",
    "health_check",
    "devices",
    "timeout",
    "jobid_var",
    "jobid_name",
    "jobid_this_session",
    "at_min",
    "at_max",
    "at_history",
    "ldlm_timeout",
    "max_dirty_mb",
    "memused",
    "memused_max",
    "lnet_memused",
    "debug",
    "nis",
    "peers",
    "routes",
];

/// If `line` starts a parameter, returns the parameter's name and the first line of its value.
pub fn header(line: &[u8]) -> Option<(&str, &[u8])> {
    let line = line.trim_ascii_start();
    let end = line
        .iter()
        .position(|&b| !(b.is_ascii_alphanumeric() || b"._-@:".contains(&b)))?;
    let (name, rest) = line.split_at(end);
    let body = rest.strip_prefix(b"=")?;
    let name = std::str::from_utf8(name).ok()?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && (name.contains('.') || BARE_NAMES.contains(&name));
    is_name.then_some((name, body))
}

/// One parameter and its value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Param {
    /// The full name, such as `mdt.labfs-MDT0000.recovery_status`.
    pub name: String,
    /// All lines of the value, without the final newline.
    pub value: String,
}

/// Returns every parameter in order. If one is printed twice, the first copy is kept. This copies
/// the text, so use it only for small outputs.
pub fn parse(text: &str) -> Vec<Param> {
    let mut params: Vec<Param> = Vec::new();
    for line in text.lines() {
        match (header(line.as_bytes()), params.last_mut()) {
            (Some((name, body)), _) => params.push(Param {
                name: name.to_owned(),
                value: String::from_utf8_lossy(body).into_owned(),
            }),
            (None, Some(Param { value, .. })) => {
                if !value.is_empty() {
                    value.push('\n');
                }
                value.push_str(line);
            }
            (None, None) => {}
        }
    }
    let mut seen = std::collections::HashSet::new();
    params.retain(|param| seen.insert(param.name.clone()));
    params
}

/// The meaning of a server parameter's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerParam<'a> {
    /// One client's file on one target: `<type>.<target>.exports.<nid>.<file>`.
    Export {
        /// The target's name.
        target: &'a str,
        /// The client's NID.
        nid: &'a str,
        /// The last part of the name, such as `stats` or `ldlm_stats`.
        file: &'a str,
    },
    /// A target's own file: `obdfilter.<target>.<file>`, `mdt.<target>.<file>` or
    /// `osd-*.<target>.<file>`.
    Target {
        /// The target's name.
        target: &'a str,
        /// The rest of the name, such as `job_stats`.
        file: &'a str,
    },
    /// A service's file: `ost.OSS.<name>.<file>` or `mds.MDS.<name>.<file>`.
    Service {
        /// The service's name, such as `ost_io`.
        name: &'a str,
        /// The last part of the name, such as `stats` or `threads_max`.
        file: &'a str,
    },
    /// `health_check`.
    Health,
    /// `version`.
    Version,
}

impl<'a> ServerParam<'a> {
    /// Classifies a parameter name. Returns `None` for parameters of other kinds.
    pub fn parse(name: &'a str) -> Option<Self> {
        let Some((kind, rest)) = name.split_once('.') else {
            return match name {
                "health_check" => Some(Self::Health),
                "version" => Some(Self::Version),
                _ => None,
            };
        };
        let (target, rest) = rest.split_once('.')?;
        if matches!((kind, target), ("ost", "OSS") | ("mds", "MDS")) {
            let (name, file) = rest.rsplit_once('.')?;
            return Some(Self::Service { name, file });
        }
        // Lustre 1.8 calls an MDT `mds`.
        let is_target_type = matches!(kind, "obdfilter" | "mdt" | "mds")
            || (kind.starts_with("osd-") && rest != "stats");
        TargetName::parse(target).filter(|_| is_target_type)?;
        Some(match rest.strip_prefix("exports.") {
            Some(export) => {
                let (nid, file) = export
                    .rsplit_once('.')
                    .filter(|(nid, _)| is_nid(nid.as_bytes()))?;
                Self::Export { target, nid, file }
            }
            None => Self::Target { target, file: rest },
        })
    }
}

/// Whether `text` has the form `address@network` and fits in the 63 bytes that LNet prints.
pub fn is_nid(text: &[u8]) -> bool {
    let is_part = |part: &[u8]| {
        !part.is_empty()
            && part
                .iter()
                .all(|b| b.is_ascii_alphanumeric() || b".:_-".contains(b))
    };
    let at = memchr::memchr(b'@', text);
    text.len() < 64 && at.is_some_and(|at| is_part(&text[..at]) && is_part(&text[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_start_after_its_name_or_on_the_next_line() {
        let params = parse(
            "Welcome\nversion=2.15.8\nmdt.a.hsm.agents=\nuuid=U archive_id=1\nuuid=V\nosc.a.x=\nversion=again\n",
        );
        let pairs: Vec<_> = params
            .iter()
            .map(|param| (param.name.as_str(), param.value.as_str()))
            .collect();
        assert_eq!(
            pairs,
            [
                ("version", "2.15.8"),
                ("mdt.a.hsm.agents", "uuid=U archive_id=1\nuuid=V"),
                ("osc.a.x", "")
            ]
        );
    }

    #[test]
    fn a_nid_keeps_its_dots_and_colons() {
        for nid in ["192.0.2.1@o2ib1", "2001:db8::104@tcp2", "2049@kfi"] {
            let name = format!("obdfilter.ib-lfs-OST000a.exports.{nid}.ldlm_stats");
            let expected = ServerParam::Export {
                target: "ib-lfs-OST000a",
                nid,
                file: "ldlm_stats",
            };
            assert_eq!(ServerParam::parse(&name), Some(expected));
        }
    }

    #[test]
    fn other_devices_are_not_targets() {
        for name in [
            "mgs.MGS.exports.0@lo.stats",
            "osc.fs-OST0000-osc-MDT0000.stats",
            "mdt.fs-MDT0000.exports.clear",
            "osd-zfs.MGS.kbytesfree",
        ] {
            assert_eq!(ServerParam::parse(name), None, "{name}");
        }
    }
}
