//! The `name=value` blocks of `lctl get_param`. Nothing ends a block but the next name.

use crate::name::TargetName;

/// Parameters without a dot. Any other bare `word=` is part of a body, as in `hsm.agents`.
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

/// Splits a line that starts a block into its name and the first line of its body.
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    /// Its lines, without the last newline.
    pub value: String,
}

/// Every parameter of a small output, in order. One that is printed twice counts once.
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

/// The server parameters that say something about load, by what their names mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServerParam<'a> {
    /// `<type>.<target>.exports.<nid>.<file>`
    Export {
        target: &'a str,
        nid: &'a str,
        file: &'a str,
    },
    /// `obdfilter.<target>.<file>`, `mdt.<target>.<file>` or `osd-*.<target>.<file>`
    Target {
        target: &'a str,
        file: &'a str,
    },
    /// `ost.OSS.<service>.stats` or `mds.MDS.<service>.stats`
    Service(&'a str),
    Health,
    Version,
}

impl<'a> ServerParam<'a> {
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
            return rest.strip_suffix(".stats").map(Self::Service);
        }
        // Lustre 1.8 calls an MDT `mds`.
        let serves = matches!(kind, "obdfilter" | "mdt" | "mds")
            || (kind.starts_with("osd-") && rest != "stats");
        TargetName::parse(target).filter(|_| serves)?;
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

/// One `@` between an address and a network, in at most the 63 bytes that LNet prints.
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
    fn values_stand_on_the_names_line_or_below_it() {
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
