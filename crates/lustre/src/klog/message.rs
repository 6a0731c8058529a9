//! What one message says: its kind, and the target, NID and job that it names.

use std::net::{Ipv4Addr, Ipv6Addr};

use memchr::{memchr, memchr_iter, memrchr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    SlowReply,
    SentDelay,
    NetworkError,
    ConnectionLost,
    ConnectionRestored,
    OperationFailed,
    /// This node was evicted.
    Evicted,
    /// A server restarted and forgot this node. From the MGS, that loses nothing.
    EvictedByRestart,
    /// This server evicts the client at the NID.
    Evicting,
    Sluggish,
    DataLost,
    RecoveryStarted,
    RecoveryFinished,
    Watchdog,
    Lbug,
    OutOfDevices,
    UnknownOst,
    Other,
}

impl Kind {
    /// The name that scripts see.
    pub fn name(self) -> &'static str {
        match self {
            Self::SlowReply => "slow_reply",
            Self::SentDelay => "sent_delay",
            Self::NetworkError => "network_error",
            Self::ConnectionLost => "connection_lost",
            Self::ConnectionRestored => "connection_restored",
            Self::OperationFailed => "operation_failed",
            Self::Evicted => "evicted",
            Self::EvictedByRestart => "evicted_by_restart",
            Self::Evicting => "evicting",
            Self::Sluggish => "sluggish",
            Self::DataLost => "data_lost",
            Self::RecoveryStarted => "recovery_started",
            Self::RecoveryFinished => "recovery_finished",
            Self::Watchdog => "watchdog",
            Self::Lbug => "lbug",
            Self::OutOfDevices => "out_of_devices",
            Self::UnknownOst => "unknown_ost",
            Self::Other => "other",
        }
    }
}

/// What a message adds to its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hint {
    /// An eviction that an administrator asked for.
    ByAdministrator,
    /// An administrator deactivated the target. Activating it again logs an eviction.
    Deactivated,
    /// The target was unmounted on this server.
    Unmounted,
    /// The side that acts as the client is itself a server, such as an MDT that calls an OST.
    BetweenServers,
    /// An operation was answered, with an error such as "no space": the connection is sound.
    Answered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Message<'a> {
    /// From `Lustre:` on.
    pub text: &'a str,
    /// The prefix and the place in Lustre's source, which a `Skipped N` line repeats.
    pub origin: &'a str,
    pub kind: Kind,
    pub hint: Option<Hint>,
    /// `labfs-OST0001`, or `MGS`.
    pub target: Option<&'a str>,
    /// The other side.
    pub nid: Option<&'a str>,
    pub job: Option<&'a str>,
    /// `Some` for a `Skipped N` line, which is no event of its own.
    pub skipped: Option<u64>,
}

const PREFIXES: [&str; 4] = ["Lustre:", "LustreError:", "LNet:", "LNetError:"];

/// What mail and web pages make of a blank.
pub(super) const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

pub(super) fn starts_message(text: &[u8]) -> bool {
    PREFIXES.iter().any(|prefix| {
        let rest = text.strip_prefix(prefix.as_bytes());
        rest.is_some_and(|rest| {
            rest.first().is_none_or(u8::is_ascii_whitespace) || rest.starts_with(NO_BREAK_SPACE)
        })
    })
}

impl<'a> Message<'a> {
    /// `text` starts at the prefix, such as `LustreError:`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_ascii_end();
        let rest = PREFIXES.iter().find_map(|p| text.strip_prefix(p))?;
        let body = after_location(rest.trim_ascii_start()).unwrap_or(rest);
        let origin = &text[..text.len() - body.len()];
        let body = after_code(body.trim_ascii_start());
        let mut message = Self {
            text,
            origin,
            kind: Kind::Other,
            hint: None,
            target: None,
            nid: None,
            job: None,
            skipped: skipped(body),
        };
        if message.skipped.is_none() {
            match body.strip_prefix("@@@ ") {
                Some(request) => message.read_request(request),
                None => message.read_sentence(body),
            }
        }
        Some(message)
    }

    /// `... o3->DEVICE@NID:6/4 lens ... job:'ID'`. Users choose the id, so it is cut off first.
    fn read_request(&mut self, body: &'a str) {
        let mut dump = body;
        let opening = memchr_iter(b'\'', body.as_bytes()).find(|&at| body[..at].ends_with("job:"));
        if let Some(at) = opening {
            dump = &body[..at];
            let quoted = &body[at + 1..];
            self.job = memrchr(b'\'', quoted.as_bytes())
                .map(|end| &quoted[..end])
                .filter(|job| !job.is_empty());
        }
        if let Some(how) = dump.strip_prefix("Request sent has ") {
            if how.starts_with("timed out for slow reply") {
                self.kind = Kind::SlowReply;
            } else if how.starts_with("timed out for sent delay") {
                self.kind = Kind::SentDelay;
            } else if how.starts_with("failed due to network error") {
                self.kind = Kind::NetworkError;
            }
        }
        let arrow = memchr_iter(b'>', dump.as_bytes()).find(|&at| dump[..at].ends_with('-'));
        if let Some(at) = arrow {
            let peer = &dump[at + 1..];
            let peer = &peer[..memchr(b' ', peer.as_bytes()).unwrap_or(peer.len())];
            // On a server, what follows the arrow is the client's name and no target.
            self.target = target(peer).filter(|_| !peer.contains("_UUID"));
            self.nid = nid(peer);
            self.hint = is_server_device(peer).then_some(Hint::BetweenServers);
        }
    }

    fn read_sentence(&mut self, body: &'a str) {
        let first = &body[..memchr(b' ', body.as_bytes()).unwrap_or(body.len())];
        let (device, said) = match first.strip_suffix(':') {
            Some(device) => (device, body[first.len()..].trim_ascii_start()),
            None => ("", body),
        };
        self.kind = kind(said);
        self.target = target(device).or_else(|| target(said));
        self.nid = nid(said);
        self.hint = match self.kind {
            Kind::Evicting if said.contains("strative request") => Some(Hint::ByAdministrator),
            Kind::Evicting if said.contains("-lwp-") || said.contains("-mdtlov") => {
                Some(Hint::BetweenServers)
            }
            Kind::OperationFailed if was_answered(said) => Some(Hint::Answered),
            Kind::Other if said.ends_with("INACTIVE by administrator request") => {
                Some(Hint::Deactivated)
            }
            Kind::Other if said.starts_with("Failing over ") => Some(Hint::Unmounted),
            _ => is_server_device(device).then_some(Hint::BetweenServers),
        };
        match self.kind {
            // The NID there is the MGS's, and the path is a user's text.
            Kind::DataLost => (self.target, self.nid) = (None, None),
            Kind::EvictedByRestart if said.starts_with("Evicted from MGS") => {
                self.target = Some("MGS");
            }
            _ => {}
        }
    }
}

/// Only phrases at the start are sure to be Lustre's own words, so they are tried first.
fn kind(said: &str) -> Kind {
    let starts = |phrase| said.starts_with(phrase);
    let has = |phrase| said.contains(phrase);
    if starts("Connection restored") {
        Kind::ConnectionRestored
    } else if starts("Connection to ") && has("was lost") {
        Kind::ConnectionLost
    } else if starts("operation ") && has(" failed")
        || starts("Communicating with ") && has(" failed")
        || starts("an error occurred while communicating with ")
    {
        Kind::OperationFailed
    } else if starts("This client was evicted") {
        Kind::Evicted
    } else if starts("Evicted from ") {
        Kind::EvictedByRestart
    } else if starts("Unregistering RPCs found") || starts("RPCs in \"Unregistering\" phase") {
        Kind::Sluggish
    } else if starts("dirty page discard") {
        Kind::DataLost
    } else if starts("### lock callback timer expired")
        || starts("A client on nid ") && has("was evicted")
        || starts("haven't heard from client")
        || starts("evicting ") && has("strative request")
    {
        Kind::Evicting
    } else if starts("Will be in recovery") {
        Kind::RecoveryStarted
    } else if starts("Recovery over after") {
        Kind::RecoveryFinished
    } else if (starts("Service thread pid") || starts("service thread pid")) && has("was inactive")
    {
        Kind::Watchdog
    } else if said.ends_with("LBUG") || starts("LBUG") {
        Kind::Lbug
    } else if starts("all ") && has("increase MAX_OBD_DEVICES") {
        Kind::OutOfDevices
    } else if starts("OST index ") && has("more than OST count") {
        Kind::UnknownOst
    } else {
        Kind::Other
    }
}

/// Any result but those of a target that is away, has forgotten the client, or did not answer.
fn was_answered(said: &str) -> bool {
    let code = memrchr(b' ', said.as_bytes()).map(|at| said[at + 1..].trim_end_matches('.'));
    code.and_then(|code| code.parse::<i32>().ok())
        .is_some_and(|code| !matches!(code, -5 | -16 | -19 | -107 | -108 | -110 | -113))
}

/// Skips `149:0:(client.c:2289:ptlrpc_expire_one_request())`.
fn after_location(text: &str) -> Option<&str> {
    let digits = text
        .bytes()
        .position(|b| !b.is_ascii_digit() && b != b':')
        .filter(|&digits| digits > 0)?;
    let place = text[digits..].trim_ascii_start().strip_prefix('(')?;
    place[memchr(b')', place.as_bytes())?..].strip_prefix("))")
}

/// Skips a code such as `11-0: ` or `138-a: `.
fn after_code(text: &str) -> &str {
    let digits = text
        .bytes()
        .take(4)
        .take_while(u8::is_ascii_hexdigit)
        .count();
    match text.as_bytes()[digits..] {
        [b'-', check, b':', b' ', ..] if digits > 0 && check.is_ascii_hexdigit() => {
            &text[digits + 4..]
        }
        _ => text,
    }
}

fn skipped(body: &str) -> Option<u64> {
    let (count, rest) = body.strip_prefix("Skipped ")?.split_once(' ')?;
    // The kernel counts in an `int`, which keeps sums of these far from overflow.
    let count = count.parse::<u32>().ok()?;
    rest.starts_with("previous similar").then_some(count.into())
}

/// `fs-OST0001-osc-MDT0000`, `fs-MDT0000-lwp-OST0002` and the like.
fn is_server_device(device: &str) -> bool {
    device.contains("-osc-MDT") || device.contains("-osp-") || device.contains("-lwp-")
}

/// The first target that `text` names.
fn target(text: &str) -> Option<&str> {
    if text.starts_with("MGC") || text == "MGS" {
        return Some("MGS");
    }
    let bytes = text.as_bytes();
    memchr_iter(b'T', bytes).find_map(|at| {
        let before = bytes[..at]
            .strip_suffix(b"-OS")
            .or_else(|| bytes[..at].strip_suffix(b"-MD"))?;
        let index = bytes.get(at + 1..at + 5)?;
        let whole = index.iter().all(u8::is_ascii_hexdigit)
            && !bytes.get(at + 5).is_some_and(u8::is_ascii_alphanumeric);
        let in_name = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
        let fs = before.iter().rev().take(65).take_while(in_name).count();
        if !whole || !(1..=64).contains(&fs) {
            return None;
        }
        let name = &text[before.len() - fs..at + 5];
        // Lock namespaces and sequence servers put their role first.
        let roles = ["filter-", "mdt-", "srv-", "ctl-", "cli-"];
        let bare = roles.iter().find_map(|role| name.strip_prefix(role));
        Some(bare.filter(|bare| bare.len() > 8).unwrap_or(name))
    })
}

/// The first NID in `text` that is no part of a device name such as `MGC192.0.2.1@tcp`.
fn nid(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    memchr_iter(b'@', bytes).find_map(|at| {
        let after = bytes[at + 1..].iter().take(16);
        let network = &text[at + 1..][..after.take_while(|b| b.is_ascii_alphanumeric()).count()];
        let in_address = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'.' | b':');
        let length = bytes[..at]
            .iter()
            .rev()
            .take(48)
            .take_while(in_address)
            .count();
        let address = &text[at - length..at];
        let is_nid = match network.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "tcp" | "o2ib" | "efa" => {
                address.parse::<Ipv4Addr>().is_ok() || address.parse::<Ipv6Addr>().is_ok()
            }
            "lo" | "kfi" | "gni" | "gip" | "ptlf" | "bxi3f" => {
                address.parse::<u32>().is_ok() || address.parse::<Ipv4Addr>().is_ok()
            }
            _ => false,
        };
        is_nid.then(|| &text[at - length..=at + network.len()])
    })
}
